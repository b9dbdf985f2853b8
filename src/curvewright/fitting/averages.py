"""A problem on averages of neighbouring points, which keep all they know of a smooth curve."""

from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.costs.least_squares import LeastSquares
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction import WORTH_A_STAND_IN

_SMOOTH = 2e-3
"""Averaging then loses a twelfth of this share of what the points know about a parameter."""


class _Averages(LeastSquares):
    """Its rises are those of all the points, but its own size does not tell their scatter."""

    known_unit: float | None = None

    def unit(self, value: float, dof: int) -> float:
        return self.known_unit or super().unit(value, dof)


def can_average(problem: Problem) -> bool:
    cost = problem.cost
    return cost.is_plain and len(cost.data.x) == 1 and cost.count >= WORTH_A_STAND_IN


def on_averages(problem: Problem, point: Floats, unit: float | None = None) -> Problem | None:
    """For curves like the one at this point. None where that bends too much within a group."""
    cost = problem.cost
    assert isinstance(cost, LeastSquares)
    x, y, weights = cost.averages
    # An average lies off the curve by what the curve bends within its group.
    curve = cost.model.curve([x], problem.values(point))
    share = (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    sag = np.zeros(len(x))
    sag[1:-1] = np.nan_to_num(curve[:-2] + share * (curve[2:] - curve[:-2]) - curve[1:-1]) / 12
    averages = _Averages(cost.model, Observations((x,), y - sag, 1 / weights), cost.checkpoint)
    averages.known_unit = unit
    coarse = replace(problem.silent(), cost=averages)
    is_slight = np.abs(sag * weights).max() ** 2 < coarse.unit(coarse.linearise(point).value)
    return coarse if is_slight else None


def is_faithful(coarse: Problem, point: Floats) -> bool:
    """Whether each parameter has an effect, which changes little from one average to the next."""
    slopes = coarse.cost.model.expansion(coarse.cost.data.x, coarse.values(point), coarse.free)[:-1]
    changes, sizes = (np.vecdot(each, each) for each in (np.diff(slopes), slopes))
    return bool((changes < _SMOOTH * sizes).all())


def to_explore(problem: Problem, point: Floats, value: float) -> Problem:
    """A valley takes hundreds of passes to follow, so faithful averages stand in where they can."""
    coarse = on_averages(problem, point, problem.unit(value)) if can_average(problem) else None
    return coarse if coarse and is_faithful(coarse, point) else problem.silent()
