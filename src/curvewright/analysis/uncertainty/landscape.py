"""The cost over two parameters, far and wide, with the others held where the fit left them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvewright.analysis.uncertainty.study import Study
from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.ranges import slider_ranges
from curvewright.fitting.reduction.problems import on_random_sample
from curvewright.fitting.solvers import AUTOMATIC

Range = tuple[float, float]

_SIZE = 64
_SAMPLE = 2000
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
    study.require_single_fit()
    indices = list(study.pair(names))
    if not np.isfinite(study.best).all():
        raise InputError("The fit ended with no values to draw a landscape around.")
    result = study.result
    columns = [result.model.parameters.index(name) for name in names]
    path = result.trace.values[:, columns] if len(result.trace.chi2) else np.empty((0, 2))
    with fitting_numerics():
        if ranges is None:
            ranges = [_range(study, name, steps) for name, steps in zip(names, path.T, strict=True)]
        x, y = (np.linspace(low, high, size) for low, high in ranges)
        problem, weight = on_random_sample(study.problem, _SAMPLE)
        point, cost = study.best.copy(), np.empty((size, size))
        for row, column in np.ndindex(size, size):
            if not column:
                study.advance(row / size)
            point[indices] = x[column], y[row]
            cost[row, column] = weight * problem.value(point)
        if weight > 1 and math.isfinite(result.chi2):
            # The sample's own minimum lies elsewhere, so it gets the height and slope of the whole.
            own, whole = problem.linearise(study.best), study.problem.linearise(study.best)
            tilt = 2 * (weight * own.downhill - whole.downhill)[indices]
            cost += whole.value - weight * own.value
            cost += tilt[0] * (x - study.best[indices[0]])
            cost += tilt[1] * (y - study.best[indices[1]])[:, None]
    end = result.values[names[0]], result.values[names[1]]
    return Landscape((names[0], names[1]), x, y, cost, end, path, weight > 1)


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
