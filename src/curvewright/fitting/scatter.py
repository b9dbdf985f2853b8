"""How far the points lie from the curve, and what that makes of the errors."""

import math
from typing import NamedTuple, TypeVar

from curvewright.arrays import Floats
from curvewright.fitting.costs.base import Expectation
from curvewright.fitting.observations import Noise
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import ErrorSource
from curvewright.fitting.solvers.levenberg_marquardt import descend

_ROUNDS = 40
_Problem = TypeVar("_Problem", bound=Problem)


class Calibration(NamedTuple):
    """As the fields of these names in ``FitResult``."""

    scatter: float
    p_value: float | None
    rise: float


def calibration(problem: Problem, values: Floats, chi2: float) -> Calibration:
    cost, request = problem.cost, problem.request
    expected = cost.expectation(values, problem.free)
    if request.needs_scatter:
        scatter = problem.scatter if problem.dof > 0 else math.nan
    else:
        scatter = _implied(problem, chi2, expected)
    rise = cost.rise(values, problem.free)
    if rise is None:
        rise = 1.0 if request.error_source == ErrorSource.GIVEN else scatter**2
    return Calibration(scatter, None if expected is None else expected.p_value(chi2), rise)


def settle_scatter(problem: _Problem, point: Floats) -> tuple[_Problem, Floats]:
    """Refits until the scatter that the cost assumes is the scatter about its own minimum."""
    for _ in range(_ROUNDS):
        cost, values = problem.cost, problem.values(point)
        if problem.request.data.noise == Noise.GAUSSIAN:
            scatter = cost.scatter(values, problem.dof)
        else:
            scatter = _implied(problem, cost.value(values), cost.expectation(values, problem.free))
        if not scatter > 0 or abs(scatter / problem.scatter - 1) < 1e-6:
            break
        problem = problem.with_scatter(scatter)
        point = descend(problem.silent(), point, tolerance=1e-6)[0]
    return problem, point


def _implied(problem: Problem, chi2: float, expected: Expectation | None) -> float:
    """The scatter that the size of the cost implies."""
    if expected is not None:
        return math.sqrt(chi2 / expected.mean)
    if problem.request.data.noise != Noise.GAUSSIAN:
        return 1.0
    return math.sqrt(chi2 / problem.dof) if problem.dof > 0 else math.nan
