"""Fits from the user's starting values, with the solver that they chose."""

import math
from dataclasses import replace
from operator import mul

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting import search
from curvewright.fitting.extremes import not_finite
from curvewright.fitting.noise.uneven import uneven_noise
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.points import WORTH_REDUCING
from curvewright.fitting.result import Remedy, Status
from curvewright.fitting.solvers import AUTOMATIC, SOLVERS, linear
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.verdict.poor_start import with_start_blamed
from curvewright.fitting.verdict.status import USE_AUTOMATIC, Verdict, judge

NOT_FINITE_AT_START = "At the starting values, the model is not finite"


def from_guess(problem: Problem) -> tuple[Floats, Verdict]:
    """Where the solver ends, and the verdict on that."""
    start, solver = completed_guess(problem), problem.request.solver
    # Levenberg–Marquardt only goes downhill, and many points are worth sparing a pass.
    is_spared = solver == "lm" and len(problem.request.data) >= WORTH_REDUCING
    start_value = math.inf
    if not is_spared:
        start_value = require_finite(problem, start, NOT_FINITE_AT_START, USE_AUTOMATIC)
    if solver == "lm" and problem.request.weights and (weighted := _weighted_from(problem, start)):
        return weighted
    point = SOLVERS[solver].solve(problem, start) if len(start) else start
    if is_spared and problem.linearise(point).value == math.inf:
        require_finite(problem, start, NOT_FINITE_AT_START, USE_AUTOMATIC)
    point = _with_signs_of(start, problem, point)
    verdict = judge(problem, point, start_value)
    return point, with_start_blamed(problem, verdict, lambda: _searched(problem))


def _weighted_from(problem: Problem, start: Floats) -> tuple[Floats, Verdict] | None:
    """Where the start shows the noise law already, a fit without weights could only lose the
    weak parts of the curve to the noise of the strong ones.
    """
    if (uneven := uneven_noise(problem, start)) is None:
        return None
    point = descend(uneven.problem.silent(), uneven.point, tolerance=1e-5)[0]
    verdict = judge(uneven.problem, point)
    is_sound = verdict.status == Status.CONVERGED and uneven_noise(problem, point)
    return (_with_signs_of(start, problem, point), verdict) if is_sound else None


def _searched(problem: Problem) -> Verdict:
    request = replace(problem.request, solver=AUTOMATIC, start={})
    return search.best_fit(replace(problem.silent(), request=request)).verdict


def _with_signs_of(start: Floats, problem: Problem, point: Floats) -> Floats:
    """Turns back a parameter that crossed zero if its sign means nothing, as a width's does."""
    crossed = [index for index, it in enumerate(map(mul, start.tolist(), point.tolist())) if it < 0]
    if not crossed or linear.applies(problem):
        return point
    for index in crossed:
        turned = problem.value_with(point, index, -point[index])
        if turned == problem.value(point):
            point = point.copy()
            point[index] *= -1
    return point


def completed_guess(problem: Problem) -> Floats:
    guess = problem.clipped(problem.guess)
    if math.isnan(guess.dot(guess)):
        given = ~np.isnan(guess)
        guess[~given] = search.estimate(problem.holding(given, guess))
    return guess


def require_finite(
    problem: Problem, point: Floats, complaint: str, remedy: Remedy | None = None
) -> float:
    value = problem.linearise(point).value
    if value == math.inf:
        undefined = ~np.isfinite(problem.cost.pulls(problem.values(point)))
        raise not_finite(problem.cost.data, undefined, complaint, remedy)
    return value
