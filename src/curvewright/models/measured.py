"""What a formula needs to know of the data, other than the names and units of its variables."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Floats, Mask
from curvewright.data.complex_columns import is_negated
from curvewright.data.scales import DEGREES, RADIANS, is_decibels, unit_meant
from curvewright.data.table import Column


class Part(StrEnum):
    """Which real number a column holds of a complex one."""

    REAL = "real"
    IMAGINARY = "imaginary"
    MINUS_IMAGINARY = "minus-imaginary"
    MAGNITUDE = "magnitude"
    DECIBELS = "decibels"
    DEGREES = "degrees"
    MINUS_DEGREES = "minus-degrees"
    RADIANS = "radians"
    MINUS_RADIANS = "minus-radians"

    @property
    def sign(self) -> int:
        return -1 if self.startswith("minus") else 1

    @property
    def turn(self) -> float:
        """A whole one, in the unit of a phase. 0 for any other part."""
        return 360.0 if self.endswith("degrees") else 2 * math.pi * self.endswith("radians")


def complex_from(parts: Sequence[Part], first: Floats, second: Floats) -> NDArray[np.complex128]:
    with np.errstate(all="ignore"):
        if not parts[1].turn:
            return np.asarray(first + 1j * parts[1].sign * second)
        size = 10 ** (first / 20) if parts[0] == Part.DECIBELS else first
        return np.asarray(size * np.exp(2j * math.pi * parts[1].sign / parts[1].turn * second))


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
class Phases:
    """The measured ones in order of x, which tell which turn each stretch of x is on."""

    edges: Floats = field(compare=False)
    """Halfway between each x and the next."""
    values: Floats = field(compare=False)
    turn: float
    digest: str

    @staticmethod
    def of(x: Floats, values: Floats, turn: float) -> "Phases | None":
        known = np.isfinite(x) & np.isfinite(values)
        x, first = np.unique(x[known], return_index=True)
        both = Response.of("", x, values[known][first])
        return Phases((x[1:] + x[:-1]) / 2, both.values, turn, both.digest) if len(x) else None

    def nearest(self, phase: Floats, x: Floats) -> Floats:
        """With the whole turns that bring it within half a turn of the data."""
        measured = self.values.take(np.searchsorted(self.edges, x), mode="clip")
        return np.asarray(phase + self.turn * np.rint((measured - phase) / self.turn))


@dataclass(frozen=True)
class Measured:
    names: tuple[str, ...] = ()
    """Of the Y columns, which a model's statements may be named after."""
    parts: tuple[Part, ...] = ()
    """Those of a complex quantity. If there is one name for the two, Y is fitted alone."""
    responses: tuple[Response, ...] = ()
    start: float = 0.0
    """The x at which rate equations start, if the model gives no initial value."""
    phases: Phases | None = None

    @property
    def is_complex(self) -> bool:
        return bool(self.parts and self.names[1:])


NOTHING_MEASURED = Measured()
COMPLEX = Measured(("re", "im"), (Part.REAL, Part.IMAGINARY))
_FAR = 5
_MOST_RADIANS = 6.5
"""A phase with no unit is in degrees if it goes beyond this."""


def parts_of(first: Column, second: Column, *, is_phase: bool) -> tuple[Part, Part]:
    """What two columns hold of a complex quantity, going by their titles."""
    minus = "minus-" if is_negated(second) else ""
    if not is_phase:
        return Part.REAL, Part(minus + Part.IMAGINARY)
    unit = unit_meant(second.name, second.unit)
    if unit not in (DEGREES, RADIANS):
        is_large = second.is_numeric and (np.abs(second.values) > _MOST_RADIANS).any()
        unit = DEGREES if is_large else RADIANS
    size = Part.DECIBELS if is_decibels(unit_meant(first.name, first.unit)) else Part.MAGNITUDE
    return size, Part(minus + (Part.DEGREES if unit == DEGREES else Part.RADIANS))


def measured_for(
    formula: str,
    names: Sequence[str],
    x: Floats,
    parts: Sequence[Part] = (),
    responses: Mapping[str, Floats] | None = None,
    rows: Mask | slice = slice(None),
    second: Floats | None = None,
) -> Measured:
    """With only what can matter to the formula. ``rows`` of x are those of the responses, and
    of the values of the ``second`` of the parts."""
    has_rates = _may_have_rates(formula)
    if not (has_rates or names[1:] or responses or parts):
        return NOTHING_MEASURED
    turn = parts[1].turn if parts and names[1:] else 0
    return Measured(
        tuple(names),
        tuple(parts),
        tuple(Response.of(name, x[rows], each) for name, each in (responses or {}).items()),
        _start_of(x) if has_rates else 0.0,
        Phases.of(x[rows], second, turn) if turn and second is not None else None,
    )


@lru_cache(maxsize=256)
def _may_have_rates(formula: str) -> bool:
    """It errs towards yes. A name may be that of such a model in the catalogue."""
    return re.search(r"['’′″→⇌⟶↔⟷⇄⇋⇆]|->|<=>|\bd\S* ?/ ?d|^[\w -]{3,}$", formula) is not None


def _start_of(x: Floats) -> float:
    """Zero, unless the points lie many times further from it than they are wide, as years do."""
    low, high = np.fmin.reduce(x, initial=np.inf), np.fmax.reduce(x, initial=-np.inf)
    return float(low) if math.isfinite(low) and abs(low) > _FAR * (high - low) else 0.0
