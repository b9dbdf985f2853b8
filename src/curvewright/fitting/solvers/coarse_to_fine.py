"""Levenberg–Marquardt for any number of points: most of its steps are taken on stand-ins.

A few thousand of the points lead close to the minimum. Averages of neighbouring points, which keep
all that the data know, then lead to within a small part of a standard deviation. Where there
are no such averages, a larger subset helps. That leaves one or two passes over all the data, which
alone decide the result.
"""

import math
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.costs.least_squares import LeastSquares
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.stand_ins import averaged, spread_out
from curvewright.models.parameter_kinds import places_and_phases
from curvewright.models.structure import is_linear, linear_parameters

_FIRST_SUBSET = 1200
_AVERAGES = 4000
_THINNING = 24
LARGE = 8 * _FIRST_SUBSET


def solve(problem: Problem, start: Floats) -> Floats:
    near = by_subsets(problem, start)
    start = _levelled(problem, start) if near is None else near
    return descend(problem, nearer(problem, start))[0]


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


def by_subsets(problem: Problem, start: Floats) -> Floats | None:
    """Near the minimum, if the points are many and a few of them can tell where it is."""
    count, size = len(problem.cost.data), _FIRST_SUBSET
    while 8 * size <= count:
        subset = _subset(problem, size)
        if subset.linearise(start).norms.all():
            point = descend(subset, _levelled(subset, start), tolerance=0.1, max_steps=300)[0]
            if _is_decisive(subset, point):
                return point
        size *= 12
    return None


def _subset(problem: Problem, size: int) -> Problem:
    count = len(problem.cost.data)
    subset = problem.on_subset(spread_out(count, size))
    return replace(subset, monitor=problem.monitor.scaled(count / size))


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


def nearer(problem: Problem, start: Floats) -> Floats:
    """From near the minimum to nearer still, where the points are many."""
    data = problem.cost.data
    if len(data) < LARGE:
        return start
    if type(problem.cost) is LeastSquares and len(data.x) == 1 and data.is_ordered:
        coarse, tolerance = _on_averages(problem, start), 2e-3
    elif len(data) >= 4 * _THINNING * _FIRST_SUBSET:
        # A subset's own minimum is about this far off, so a start that is nearer stays.
        tolerance = math.sqrt(2 * len(start) + 6)
        coarse = _subset(problem, len(data) // _THINNING).silent()
    else:
        return start
    if coarse is None or len(coarse.linearise(start).spectrum().null_directions):
        return start
    point = descend(coarse, start, tolerance=tolerance, max_steps=6)[0]
    return point if _is_decisive(coarse, point) else start


def _on_averages(problem: Problem, start: Floats) -> Problem | None:
    """None where the curve bends too much within a group."""
    cost, data = problem.cost, problem.cost.data
    x, y, weights = averaged(
        lambda block: (data.x[0][block], data.y[block], cost.weights_in(block)),
        len(data),
        max(len(data) // _AVERAGES, 8),
    )
    # An average lies off the curve by what the curve bends within its group.
    curve = cost.model.curve([x], problem.values(start))
    share = (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    sag = np.nan_to_num(curve[:-2] + share * (curve[2:] - curve[:-2]) - curve[1:-1]) / 12
    y[1:-1] -= sag
    coarse = problem.on_data(Observations((x,), y, 1 / weights))
    is_slight = np.abs(sag * weights[1:-1]).max() ** 2 < coarse.unit(coarse.linearise(start).value)
    return coarse if is_slight else None
