"""What a sum is built from: the catalogue's peaks without their offsets, and baselines."""

import math
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.models import catalogue
from curvewright.models.catalogue import Entry, families
from curvewright.models.expression import Node, transformed, variable
from curvewright.models.language import sums
from curvewright.models.model import parse_model
from curvewright.models.structure import is_linear, skeleton, terms

GAUSSIAN, LORENTZIAN, PSEUDO_VOIGT = "gaussian", "lorentzian", "pseudo-voigt"
USUAL_SHAPES = (GAUSSIAN, LORENTZIAN, PSEUDO_VOIGT)
RARER_SHAPES = ("pearson-vii", "voigt", "tailed-gaussian", "split-pseudo-voigt", "super-gaussian")
HIGHEST_DEGREE = 8
POLYNOMIALS: tuple[str, ...] = ("constant", "line", "quadratic", "cubic")
POLYNOMIALS += tuple(f"poly{n}" for n in range(len(POLYNOMIALS), HIGHEST_DEGREE + 1))
"""By degree."""
EXPONENTIALS = ("exponential", "exponential-offset")
BASELINES = {
    "none": "No baseline",
    **dict(zip(POLYNOMIALS, ("Constant", "Straight line", "Quadratic", "Cubic"), strict=False)),
    **{name: f"Degree {degree}" for degree, name in enumerate(POLYNOMIALS) if degree > 3},
    **dict(zip(EXPONENTIALS, ("Exponential", "Exponential + constant"), strict=True)),
}
"""Each name with its title."""


def without_offset(entry: Entry) -> Entry:
    """A sum needs only one constant term."""
    model = parse_model(entry.formula)
    offsets = [index for index, term in enumerate(terms(model.tree)) if term.op == "parameter"]
    return replace(entry, formula=sums.without_terms(model, offsets) or entry.formula)


@cache
def shapes() -> dict[str, Entry]:
    """The catalogue's single peaks."""
    peaks = (without_offset(each) for each in catalogue.curves() if each.group == "Peaks")
    return {
        each.name: replace(each, title=each.title.replace(" peak", ""))
        for each in peaks
        if len(terms(parse_model(each.formula).tree)) == 1
    }


def shape(name: str) -> Entry:
    if name not in shapes():
        raise InputError(f"There is no peak shape “{name}”. Use one of {', '.join(shapes())}.")
    return shapes()[name]


@lru_cache(maxsize=512)
def form_of(term: Node) -> Node:
    """The same node for terms that differ only in their names."""
    plain = transformed(term, lambda n: variable("x", 0) if n.op == "variable" else n)
    return skeleton(plain, term.parameters)[0]


@lru_cache(maxsize=512)
def shape_of(term: Node) -> str | None:
    """The shape that the term is, whatever its parameters are called."""
    form = form_of(term)
    known = shapes().items()
    return next(
        (name for name, each in known if form_of(parse_model(each.formula).tree) is form), None
    )


def origin_near(place: float, span: float) -> float:
    return round(place, 1 - math.floor(math.log10(span))) if span else 0.0


def distance_from(place: float, span: float) -> str:
    """The distance of x from a round number near that place."""
    origin = origin_near(place, span)
    return f"(x {'-' if origin > 0 else '+'} {abs(origin):.15g})" if origin else "x"


def baseline(name: str, x: Floats) -> str:
    """The formula, written so that its coefficients have modest sizes over these x."""
    x = x[np.isfinite(x)]
    start, span = (float(x.min()), float(np.ptp(x))) if len(x) else (0.0, 0.0)
    if name in POLYNOMIALS:
        degree = POLYNOMIALS.index(name)
        if degree > 1 and 1e-12 < span < 1e12:
            return families.powers(degree, distance_from(start + span / 2, span), "b")
        return families.polynomial_on(degree, x)
    if name in EXPONENTIALS:
        decay = f"B*exp(-{distance_from(start, span)}/L)"
        return decay if name == EXPONENTIALS[0] else f"{decay} + c0"
    if name != "none":
        raise InputError(f"There is no baseline “{name}”. Use one of {', '.join(BASELINES)}.")
    return ""


def baseline_of(parts: list[Node]) -> str | None:
    """The name of the baseline that these terms make up, if they make up one."""
    if not parts:
        return "none"
    curved = [part for part in parts if not is_linear(part, part.parameters)]
    if not curved:
        degree = families.degree_of(sums.model_of_terms(parts))
        return POLYNOMIALS[degree] if degree is not None and degree <= HIGHEST_DEGREE else None
    rest = [part for part in parts if part is not curved[0]]
    is_decay = curved[0].op == "mul" and curved[0].args[1].op == "exp"
    if is_decay and len(curved[0].parameters) == 2 and [p.op for p in rest] in ([], ["parameter"]):
        return EXPONENTIALS[len(rest)]
    return None
