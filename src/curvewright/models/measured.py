"""What a formula needs to know of the data, other than the names and units of its variables."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.data.scales import RADIANS, is_decibels, unit_meant
from curvewright.data.table import Column


class Part(StrEnum):
    """Which real number a column holds of a complex one."""

    REAL = "real"
    IMAGINARY = "imaginary"
    MINUS_IMAGINARY = "minus-imaginary"
    MAGNITUDE = "magnitude"
    DECIBELS = "decibels"
    DEGREES = "degrees"
    RADIANS = "radians"


@dataclass(frozen=True)
class Response:
    """An instrument's response, at every x of its table."""

    name: str
    x: Floats = field(compare=False)
    values: Floats = field(compare=False)
    digest: str = ""

    @staticmethod
    def of(name: str, x: Floats, values: Floats) -> "Response":
        both = np.ascontiguousarray([x, values], "<f8")
        return Response(
            name, both[0], both[1], hashlib.sha1(both.data, usedforsecurity=False).hexdigest()
        )


@dataclass(frozen=True)
class Measured:
    names: tuple[str, ...] = ()
    """Of the Y columns, which a model's statements may be named after."""
    parts: tuple[Part, ...] = ()
    """One for each of them, if together they hold one complex quantity."""
    responses: tuple[Response, ...] = ()
    start: float = 0.0
    """The x at which rate equations start, if the model gives no initial value."""


NOTHING_MEASURED = Measured()


def parts_of(first: Column, second: Column, *, is_phase: bool) -> tuple[Part, Part]:
    """What two columns hold of a complex quantity, going by their titles."""
    if is_phase:
        is_radians = (second.unit or unit_meant(second.name)) in ("rad", RADIANS)
        size = Part.DECIBELS if is_decibels(first.unit) else Part.MAGNITUDE
        return size, Part.RADIANS if is_radians else Part.DEGREES
    return Part.REAL, Part.MINUS_IMAGINARY if second.name[:1] in "-−" else Part.IMAGINARY


def measured_for(
    formula: str,
    names: Sequence[str],
    x: Floats,
    parts: Sequence[Part] = (),
    responses: Mapping[str, Floats] | None = None,
    rows: Mask | slice = slice(None),
) -> Measured:
    """With only what can matter to the formula. ``rows`` of x are those of the responses."""
    has_rates = _may_have_rates(formula)
    if not (has_rates or names[1:] or responses):
        return NOTHING_MEASURED
    return Measured(
        tuple(names),
        tuple(parts),
        tuple(Response.of(name, x[rows], each) for name, each in (responses or {}).items()),
        _start_of(x) if has_rates else 0.0,
    )


@lru_cache(maxsize=256)
def _may_have_rates(formula: str) -> bool:
    """It errs towards yes. A name may be that of such a model in the catalogue."""
    return re.search(r"['′″→⇌]|->|<=>|\bd\S* ?/ ?d|^[\w -]{3,}$", formula) is not None


def _start_of(x: Floats) -> float:
    """Zero, unless the points lie further from it than they are wide, as years do."""
    low, high = np.fmin.reduce(x, initial=np.inf), np.fmax.reduce(x, initial=-np.inf)
    return float(low) if math.isfinite(low) and abs(low) > high - low else 0.0
