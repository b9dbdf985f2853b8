"""Blames a doubtful fit on infinite, huge or tiny data, where they are its cause."""

from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting import search
from curvewright.fitting.extremes import (
    LARGEST,
    at_infinity,
    check_infinite_x,
    check_magnitudes,
    check_squares_of_y,
)
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import FitResult, Status
from curvewright.fitting.solvers import AUTOMATIC, linear

_DECISIVE = 25.0
"""A rise in cost of five standard deviations."""


def check_doubtful(problem: Problem, result: FitResult) -> None:
    """Raises ``FitError`` if extreme data have spoiled the fit. A good fit costs nothing."""
    data = problem.cost.data
    if result.failed:
        check_magnitudes(data)
    elif result.chi2 < LARGEST**-2 and data.sigma is None:
        check_squares_of_y(data)
    if (result.failed or result.findings) and not linear.applies(problem):
        _check_without_infinite_x(problem, problem.point(result.values))


def _check_without_infinite_x(problem: Problem, point: Floats) -> None:
    """A growing exponential has no value at x = ∞, so the search makes do with one that decays."""
    data, model = problem.cost.data, problem.cost.model
    finite = np.flatnonzero(~at_infinity(data))
    if not len(point) < len(finite) < len(data):
        return
    rest = replace(problem, request=replace(problem.request, solver=AUTOMATIC)).on_subset(finite)
    best = search.best_fit(rest)
    value = best.verdict.local.value
    is_decisive = rest.value(point) - value > _DECISIVE * rest.unit(value)
    if is_decisive and best.verdict.status == Status.CONVERGED:
        check_infinite_x(data, ~np.isfinite(model.evaluate(data.x, rest.values(best.point))))
