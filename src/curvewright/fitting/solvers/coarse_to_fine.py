"""Levenberg–Marquardt for any number of points: most of its steps are taken on stand-ins.

A few thousand of the points lead close to the minimum. Averages of neighbouring points, which keep
all that the data know, then lead to within a small part of a standard deviation. That leaves one
or two passes over all the data, which alone decide the result.
"""

import math
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.costs.least_squares import LeastSquares
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.models.model import BLOCK, blocks
from curvewright.models.parameter_kinds import places_and_phases
from curvewright.models.structure import is_linear, linear_parameters

_FIRST_SUBSET = 1200
_AVERAGES = 4000
LARGE = 8 * _FIRST_SUBSET


def solve(problem: Problem, start: Floats) -> Floats:
    near = _by_subsets(problem, start)
    start = _levelled(problem, start) if near is None else near
    return descend(problem, by_averages(problem, start))[0]


def _levelled(problem: Problem, start: Floats) -> Floats:
    """Where the guess is worse than a flat line, its amplitudes and offsets move first.

    While the curve is at the wrong height, the other parameters would be bent to make up for that.
    """
    local, cost = problem.linearise(start), problem.cost
    if not math.inf > local.value > cost.flat_value:
        return start
    linear = linear_parameters(cost.model.expression, problem.names)
    moving = np.array([name in linear for name in problem.names], bool)
    # An amplitude would shrink to nothing wherever the shape is misplaced, and take it along.
    levelled = problem.clipped(start + local.spectrum(moving).newton_step)
    kept = problem.linearise(levelled)
    if kept.value < local.value and (kept.norms > 1e-3 * local.norms).all():
        problem.step(start, local.value)
        return levelled
    return start


def _by_subsets(problem: Problem, start: Floats) -> Floats | None:
    count, size = len(problem.cost.data), _FIRST_SUBSET
    while 8 * size <= count:
        # One point from each stretch, at a place that never repeats, so that nothing is aliased.
        stretches = np.arange(size)
        places = (stretches + stretches**2 * (math.sqrt(5) - 1) / 2 % 1) * (count / size)
        subset = problem.on_subset(places.astype(np.intp))
        subset = replace(subset, monitor=problem.monitor.scaled(count / size))
        if subset.linearise(start).norms.all():
            point = descend(subset, _levelled(subset, start), tolerance=0.1, max_steps=300)[0]
            if _is_decisive(subset, point):
                return point
        size *= 12
    return None


def _is_decisive(problem: Problem, point: Floats) -> bool:
    """Whether the cost is a clean bowl. On a subset that misses a weak feature, it is not."""
    local = problem.linearise(point)
    spectrum = local.spectrum()
    if len(spectrum.null_directions):
        return False
    errors = spectrum.errors * math.sqrt(problem.unit(local.value))
    for index in (errors > 0.12 * np.abs(point)).nonzero()[0].tolist():
        name, model = problem.names[index], problem.cost.model
        if not (is_linear(model.expression, [name]) or name in places_and_phases(model)):
            return False
        if not 0.5 < sum(problem.rises(point, local, spectrum, index, 3)) / 2 < 4:
            return False
    return True


def by_averages(problem: Problem, start: Floats) -> Floats:
    """From near the minimum to nearer still, where the points are many and in order."""
    cost, data = problem.cost, problem.cost.data
    is_plain = type(cost) is LeastSquares and len(data.x) == 1
    if not is_plain or len(data) < LARGE or not data.is_ordered:
        return start
    width = max(len(data) // _AVERAGES, 8)
    averages = _averaged(data, width)
    # An average lies off the curve by what the curve bends within its group.
    x, values = averages.x[0], problem.values(start)
    curve = cost.model.curve([x], values)
    share = (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    sag = np.nan_to_num(curve[:-2] + share * (curve[2:] - curve[:-2]) - curve[1:-1]) / 12
    assert averages.sigma is not None
    averages.y[1:-1] -= sag
    coarse = problem.on_data(averages)
    if not np.abs(sag / averages.sigma[1:-1]).max() ** 2 < coarse.unit(
        coarse.linearise(start).value
    ):
        return start
    if len(coarse.linearise(start).spectrum().null_directions):
        return start
    point = descend(coarse, start, tolerance=2e-3, max_steps=6)[0]
    return point if _is_decisive(coarse, point) else start


def _averaged(data: Observations, width: int) -> Observations:
    """Weighted means of each ``width`` points in a row. The few left over stay as they are."""
    groups = len(data) // width
    total, x, y = np.empty((3, groups))
    ones = np.ones(width)
    for some in blocks(groups, 1 + 4 * BLOCK // width):
        block = slice(some.start * width, some.stop * width)
        xs, ys = data.x[0][block].reshape(-1, width), data.y[block].reshape(-1, width)
        if data.sigma is None:
            total[some], x[some], y[some] = width, xs @ ones, ys @ ones
        else:
            squares = np.square(data.sigma[block]).reshape(-1, width)
            np.reciprocal(squares, out=squares)
            total[some] = squares @ ones
            x[some], y[some] = np.vecdot(squares, xs), np.vecdot(squares, ys)
    rest = slice(groups * width, None)
    sigma = np.ones(len(data.y[rest])) if data.sigma is None else data.sigma[rest]
    return Observations(
        (np.concatenate([x / total, data.x[0][rest]]),),
        np.concatenate([y / total, data.y[rest]]),
        np.concatenate([total**-0.5, sigma]),
    )
