"""Names the data as the cause where they are infinite, or too large or small to be squared.

Such values are not refused outright, since many fits cope with them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.fitting import search
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import FitError, FitResult, Remedy, Status
from curvewright.fitting.solvers import AUTOMATIC, linear

_LIMIT = 1e150
"""Floats reach from 1e−308 to 1e308, and must hold sums of squares."""
_DECISIVE = 25.0
"""A rise in cost of five standard deviations."""


def check_squares_of_y(data: Observations) -> None:
    """Raises ``FitError`` if squared errors in the units of y cannot be held."""
    _check_squares(data, "y", [data.y])


def check_magnitudes(data: Observations) -> None:
    """Raises ``FitError`` if the size of x or y is reason enough for a failure."""
    check_squares_of_y(data)
    _check_squares(data, "x", data.x)


def _check_squares(data: Observations, name: str, columns: Sequence[Floats]) -> None:
    for column in columns:
        sizes = np.abs(np.nan_to_num(column, posinf=0, neginf=0))
        if (too_large := sizes > _LIMIT).any():
            advice = "Correct the values, or give them in a larger unit."
            raise data.refusal(too_large, f"{name} is too large to square (over 10¹⁵⁰)", advice)
        if 0 < sizes.max() < 1 / _LIMIT:
            raise FitError(
                f"{name} is too small to square (under 10⁻¹⁵⁰). Give it in a smaller unit."
            )


def _at_infinity(data: Observations) -> Mask:
    return reduce(np.logical_or, map(np.isinf, data.x))


def check_infinite_x(data: Observations, undefined: Mask) -> None:
    """Raises ``FitError`` if x is infinite in any of the rows where the model is ``undefined``."""
    if (at_fault := undefined & _at_infinity(data)).any():
        advice = "This model has no value there, so correct x or exclude the point."
        raise data.refusal(at_fault, "x is infinite", advice)


def not_finite(
    data: Observations, undefined: Mask, complaint: str, remedy: Remedy | None = None
) -> FitError:
    """Why a fit cannot start. The ``complaint`` about the model holds if the data are sound."""
    try:
        check_infinite_x(data, undefined)
        check_magnitudes(data)
    except FitError as error:
        return error
    if not undefined.any():
        return FitError(f"{complaint}: its values or slopes are too large.", remedy)
    refusal = data.refusal(undefined, complaint)
    return FitError(str(refusal), remedy or refusal.remedy, refusal.rows)


def check_doubtful(problem: Problem, result: FitResult) -> None:
    """Raises ``FitError`` if extreme data have spoiled the fit. A good fit costs nothing."""
    data = problem.cost.data
    if result.failed:
        check_magnitudes(data)
    elif result.chi2 < _LIMIT**-2 and data.sigma is None:
        check_squares_of_y(data)
    if (result.failed or result.findings) and not linear.applies(problem):
        _check_without_infinite_x(problem, problem.point(result.values))


def _check_without_infinite_x(problem: Problem, point: Floats) -> None:
    """A growing exponential has no value at x = ∞, so the search makes do with one that decays."""
    data, model = problem.cost.data, problem.cost.model
    finite = np.flatnonzero(~_at_infinity(data))
    if not len(point) < len(finite) < len(data):
        return
    rest = replace(problem, request=replace(problem.request, solver=AUTOMATIC)).on_subset(finite)
    best = search.best_fit(rest)
    value = best.verdict.local.value
    is_decisive = rest.value(point) - value > _DECISIVE * rest.unit(value)
    if is_decisive and best.verdict.status == Status.CONVERGED:
        check_infinite_x(data, ~np.isfinite(model.evaluate(data.x, rest.values(best.point))))
