"""How far the points lie from the curve, and what that makes of the errors."""

import math
from typing import NamedTuple, TypeVar

from curvewright.arrays import Floats
from curvewright.fitting.costs.base import Expectation
from curvewright.fitting.numerics import special
from curvewright.fitting.observations import Noise
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import ErrorSource
from curvewright.fitting.solvers.levenberg_marquardt import descend

_ROUNDS = 40
_SETTLED = 1e-8
"""Of a unit of cost: the last refit moved by less than 10⁻⁴ standard deviations."""
_LACK_OF_FIT = 0.02
_BEYOND_DOUBT, _NO_EVIDENCE = 1e-4, 0.2
UNEQUAL_CHANCE = 0.15
"""Below this p-value, a test takes variances to be unequal. It is lenient, since taking them as
equal by mistake gives false alarms, while the opposite mistake costs only a little power."""
_Problem = TypeVar("_Problem", bound=Problem)


class Calibration(NamedTuple):
    """As the fields of these names in ``FitResult``."""

    scatter: float
    p_value: float | None
    rise: float
    pooled_dof: float


def calibration(problem: Problem, values: Floats, chi2: float) -> Calibration:
    cost, request = problem.cost, problem.request
    expected = cost.expectation(values, problem.free)
    pooled_dof = 0.0
    if request.needs_scatter:
        scatter = problem.scatter if problem.dof > 0 else math.nan
    elif request.data.replicates is not None:
        scatter, pooled_dof = pooled_scatter(problem, chi2, problem.dof)
    else:
        scatter = _implied(problem, chi2, expected)
    rise = cost.rise(values, problem.free)
    if rise is None:
        rise = 1.0 if request.error_source == ErrorSource.GIVEN else scatter**2
    p_value = None if expected is None else expected.p_value(chi2)
    return Calibration(scatter, p_value, rise, pooled_dof)


def pooled_scatter(problem: Problem, chi2: float, dof: float) -> tuple[float, float]:
    """Of the points and their replicates together, and the degrees of freedom that those add."""
    within, extra = problem.cost.pure_error()
    if not is_poolable(chi2, dof, within, extra):
        within = extra = 0.0
    return math.sqrt((chi2 + within) / (dof + extra)) if dof + extra > 0 else math.nan, extra


def is_poolable(chi2: float, dof: float, within: float, extra: float) -> bool:
    """Whether replicates scatter as their means do. Repeated readings of one sample do not."""
    if not (extra and dof > 0):
        return True
    chance = special().fdtrc(dof, extra, chi2 / dof * extra / within)
    return bool(_LACK_OF_FIT < chance < 1 - _LACK_OF_FIT)


def bartlett_limit(dofs: Floats, chance: float) -> float:
    """The gain in 2 ln L, from a variance for each, that equal variances pass by this chance."""
    if (extra := len(dofs) - 1) < 1:
        return math.inf
    correction = 1 + ((1 / dofs).sum() - 1 / dofs.sum()) / (3 * extra)
    return float(correction * special().chdtri(extra, chance))


def are_alike(p_value: float, other: float) -> bool:
    """Whether two tests give one answer at any usual level. The textbook's is then the one to
    quote, since anybody can check it, and no approximation is good so far out in a tail."""
    return max(p_value, other) < _BEYOND_DOUBT or min(p_value, other) > _NO_EVIDENCE


def settle(problem: _Problem, point: Floats) -> tuple[_Problem, Floats]:
    """Refits until what the cost assumes of the noise agrees with its own minimum."""
    if problem.follows_curve:
        problem, point = _settle_weights(problem, point)
    return _settle_scatter(problem, point) if problem.request.needs_scatter else (problem, point)


def _settle_weights(problem: _Problem, point: Floats) -> tuple[_Problem, Floats]:
    """Iteratively reweighted least squares. A curve far from the points may never settle, and
    then keeps the weights that it began with."""
    weighted, at = problem, point
    for _ in range(_ROUNDS):
        weighted = weighted.reweighted([p.about_own_curve(p.data) for p in weighted.parts(at)])
        before = weighted.linearise(at)
        at, local = descend(weighted.silent(), at, tolerance=1e-5)
        if local.value == math.inf:
            break
        if before.value - local.value <= _SETTLED * weighted.unit(local.value):
            return weighted, at
    return problem, point


def _settle_scatter(problem: _Problem, point: Floats) -> tuple[_Problem, Floats]:
    for _ in range(_ROUNDS):
        cost, values = problem.cost, problem.values(point)
        if problem.request.data.noise == Noise.GAUSSIAN:
            scatter = cost.scatter(values, problem.dof)
        else:
            scatter = _implied(problem, cost.value(values), cost.expectation(values, problem.free))
        if not scatter > 0 or abs(scatter / problem.scatter - 1) < 1e-6:
            break
        problem = problem.reweighted([part.data for part in problem.parts(point)], scatter)
        point = descend(problem.silent(), point, tolerance=1e-6)[0]
    return problem, point


def _implied(problem: Problem, chi2: float, expected: Expectation | None) -> float:
    """The scatter that the size of the cost implies."""
    if expected is not None:
        return math.sqrt(chi2 / expected.mean)
    if problem.request.data.noise != Noise.GAUSSIAN:
        return 1.0
    return math.sqrt(chi2 / problem.dof) if problem.dof > 0 else math.nan
