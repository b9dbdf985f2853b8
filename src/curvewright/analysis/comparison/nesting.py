"""Whether one model is a special case of another, as a test between them needs.

Comparing the two texts would miss that ``A*exp(k*x)`` is a case of ``B*exp(-x/tau) + c``. So the
larger formula is asked to reproduce, exactly, curves that the smaller one draws.
"""

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from curvewright.arrays import Floats
from curvewright.errors import Cancelled, InputError
from curvewright.fitting.monitor import CancelFlag, Monitor
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import FitResult, Status
from curvewright.fitting.run import run_fit
from curvewright.fitting.solvers.levenberg_marquardt import descend

Fitted = tuple[FitRequest, FitResult]

_MOST_POINTS = 1500
_EXACT = 1e-8
"""Of the curve's variation."""
_LOST = 1e-3
"""A direction with this share of the grip that it has in the fit itself has none."""


class Nesting(Enum):
    NONE = auto()
    REGULAR = auto()
    AT_LIMIT = auto()
    """The smaller model is the larger one with a parameter at one of its limits."""
    DEGENERATE = auto()
    """At the smaller model, a parameter of the larger has no effect or is infinite."""


def nesting(smaller: Fitted, larger: Fitted, cancelled: CancelFlag | None = None) -> Nesting:
    """Both are fits of the same points. Locks, limits and ties count as part of a model."""
    (small, small_fit), (large, large_fit) = smaller, larger
    if len(small.free) >= len(large.free):
        return Nesting.NONE
    generator = np.random.default_rng(0)
    is_pointwise = small.model.permits.thinning and large.model.permits.thinning
    x = _places(small.data, generator) if is_pointwise else list(small.data.x)
    with fitting_numerics():
        own = Problem.of(small)
        errors = np.nan_to_num(own.point(small_fit.errors))
        fitted = own.point(small_fit.values)
        # The fitted curve could be a special one, so another that the formula draws is tried too.
        nudge = np.maximum(errors, 1e-4 * np.abs(fitted)) * generator.uniform(0.5, 1, len(fitted))
        found = []
        for point in (fitted, own.clipped(fitted + nudge)):
            values = own.named(point)
            curve = small.model.evaluate(x, values)
            finite = np.isfinite(curve)
            exact = Observations(tuple(each[finite] for each in x), curve[finite])
            found.append(_embedding(large, large_fit, exact, values, cancelled))
            if found[-1] == Nesting.NONE:
                return Nesting.NONE
    return found[0]


def _places(data: Observations, generator: np.random.Generator) -> list[Floats]:
    """The points' own x, and places between them, where a polynomial could not follow."""
    count = len(data)
    own = np.arange(count) if count <= _MOST_POINTS else generator.integers(0, count, _MOST_POINTS)
    first, second = generator.integers(0, count, (2, 60))
    share = generator.random(60)
    with np.errstate(invalid="ignore"):
        x = [np.r_[each[own], share * each[first] + (1 - share) * each[second]] for each in data.x]
    finite = np.isfinite(x).all(axis=0)
    return [each[finite] for each in x]


def _embedding(
    large: FitRequest,
    fit: FitResult,
    exact: Observations,
    namesakes: Mapping[str, float],
    cancelled: CancelFlag | None,
) -> Nesting:
    try:
        request = FitRequest(
            large.model, exact, fixed=large.fixed, limits=large.limits, ties=large.ties
        )
    except InputError:
        return Nesting.NONE
    problem = Problem.of(request, Monitor(cancelled=cancelled))
    size = float(np.std(exact.y)) + 1e-4 * float(np.abs(exact.y).max())
    tolerance = len(exact) * (_EXACT * size) ** 2
    fitted = problem.point(fit.values)
    for start in (problem.clipped(problem.point({**fit.values, **namesakes})), fitted):
        point, local = descend(problem, start, tolerance=1e-10, max_steps=150)
        if local.value <= tolerance:
            return _kind(problem, point, fitted)
    try:
        searched = run_fit(replace(request, search_rounds=2), cancelled=cancelled)
    except InputError:
        return Nesting.NONE
    if searched.status == Status.CANCELLED:
        raise Cancelled
    if not searched.chi2 <= tolerance:
        return Nesting.NONE
    return _kind(problem, problem.point(searched.values), fitted)


def _kind(problem: Problem, point: Floats, fitted: Floats) -> Nesting:
    """Wilks's theorem needs every parameter to keep its grip on the curve at the special case."""
    here, there = (
        problem.cost.weighted_jacobian(problem.values(each), problem.free)
        for each in (point, fitted)
    )
    scale = np.linalg.norm(there, axis=1, keepdims=True)
    if not (np.isfinite(here).all() and np.isfinite(there).all() and scale.all()):
        return Nesting.DEGENERATE
    weakest, usual = (np.linalg.svd(each / scale, compute_uv=False)[-1] for each in (here, there))
    if weakest < _LOST * usual:
        return Nesting.DEGENERATE
    room = np.minimum(point - problem.lower, problem.upper - point)
    is_at_limit = (room <= 1e-6 * (np.abs(point) + np.abs(fitted))).any()
    return Nesting.AT_LIMIT if is_at_limit else Nesting.REGULAR
