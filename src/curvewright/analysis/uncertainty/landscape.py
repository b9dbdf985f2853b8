"""The cost over two parameters, far and wide, with the others held where the fit left them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvewright.analysis.needs import require
from curvewright.analysis.uncertainty.study import Study
from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.problem import MemberPoint
from curvewright.fitting.ranges import slider_ranges
from curvewright.fitting.reduction.points import spread_out
from curvewright.fitting.reduction.problems import on_random_sample
from curvewright.fitting.solvers import AUTOMATIC

Range = tuple[float, float]

_SIZE = 64
_SAMPLE = 2000
_MOST_PARTNERS = 12
"""Other data sets of a global fit that stand for the rest."""
_FARTHEST = 1e100


@dataclass(frozen=True, eq=False)
class Landscape:
    names: tuple[str, str]
    x: Floats
    y: Floats
    cost: Floats
    """One row for each y. Infinite where the model is not finite."""
    end: tuple[float, float]
    path: Floats
    """The solver's steps, as rows of x and y."""
    sampled: bool
    """Whether the cost is estimated from a sample of the points."""


def landscape(
    study: Study, names: Sequence[str], ranges: Sequence[Range] | None = None, size: int = _SIZE
) -> Landscape:
    """Also of a fit that failed. By default it takes in the solver's whole path."""
    require("landscape", study.result)
    study.pair(names)
    if not np.isfinite(study.best).all():
        raise InputError("The fit ended with no values to draw a landscape around.")
    result = study.result
    columns = [result.model.parameters.index(name) for name in names]
    path = result.trace.values[:, columns] if len(result.trace.chi2) else np.empty((0, 2))
    with fitting_numerics():
        if ranges is None:
            ranges = [_range(study, name, steps) for name, steps in zip(names, path.T, strict=True)]
        x, y = (np.linspace(low, high, size) for low, high in ranges)
        cost, is_sampled = _costs(study, names, x, y)
    end = result.values[names[0]], result.values[names[1]]
    return Landscape((names[0], names[1]), x, y, cost, end, path, is_sampled)


def _costs(study: Study, names: Sequence[str], x: Floats, y: Floats) -> tuple[Floats, bool]:
    """The cost on the grid, and whether it is estimated from a sample."""
    own, *partners = study.parts
    shared = study.result.joint.shared if study.result.joint else ()
    moved = [name if name in shared else "" for name in names]
    following = [each for each in partners if not set(moved).isdisjoint(each.problem.names)]
    count = min(len(following), _MOST_PARTNERS)
    chosen: list[int] = spread_out(len(following), count).tolist() if count else []
    terms = [
        (own, names, 1.0),
        *((following[i], moved, len(following) / len(chosen)) for i in chosen),
    ]
    cost, at_best, is_sampled = (
        np.zeros((len(y), len(x))),
        np.zeros(3),
        len(chosen) < len(following),
    )
    for done, (part, varied, share) in enumerate(terms):
        problem, weight = on_random_sample(part.problem, max(_SAMPLE // len(terms), 200))
        first, second = (np.array([each == name for each in problem.names]) for name in varied)
        point, is_sampled = part.point.copy(), is_sampled or weight > 1
        grid = np.empty((len(y) if second.any() else 1, len(x) if first.any() else 1))
        for row, column in np.ndindex(grid.shape):
            if not column:
                study.advance((done + row / len(grid)) / len(terms))
            point[first], point[second] = x[column], y[row]
            grid[row, column] = problem.value(point)
        cost += share * weight * grid
        at_best += share * weight * _height_and_slopes(MemberPoint(problem, part.point), varied)
    if (is_sampled or partners) and math.isfinite(study.result.chi2):
        # A sample's own minimum lies elsewhere, so it gets the height and slope of the whole.
        whole = _height_and_slopes(own, names) + sum(_height_and_slopes(p, moved) for p in partners)
        height, along_x, along_y = whole - at_best
        centre = [study.result.values[name] for name in names]
        cost += height + along_x * (x - centre[0]) + along_y * (y - centre[1])[:, None]
    return cost, is_sampled


def _height_and_slopes(part: MemberPoint, names: Sequence[str]) -> Floats:
    local = part.problem.linearise(part.point)
    slopes = dict(zip(part.problem.names, -2 * local.downhill, strict=True))
    return np.array([local.value, *(slopes.get(name, 0.0) for name in names)])


def _range(study: Study, name: str, steps: Floats) -> Range:
    request, result = study.request, study.result
    value, error = result.values[name], np.nan_to_num(result.errors[name])
    low, high = slider_ranges(result.model, request.data, result.values)[name]
    places = [low, high, value - 4 * error, value + 4 * error]
    # The search leaps between trial values of any size, which would dwarf the valley.
    if request.solver != AUTOMATIC:
        places += steps[np.abs(steps) < _FARTHEST].tolist()
    spare = 0.05 * (max(places) - min(places))
    lowest, highest = request.limits.get(name, (-math.inf, math.inf))
    return max(min(places) - spare, lowest), min(max(places) + spare, highest)
