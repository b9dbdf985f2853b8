"""Whether one model is a special case of another, as a test between them needs.

Comparing the two texts would miss that ``A*exp(k*x)`` is a case of ``B*exp(-x/tau) + c``. So the
larger formula is asked to reproduce, exactly, curves that the smaller one draws.
"""

from collections.abc import Mapping, Sequence
from enum import Enum, auto

import numpy as np

from curvewright.analysis.comparison.refits import Refit, WholeFit
from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.fitting.joint.tangents import Tangents
from curvewright.fitting.monitor import CancelFlag, Monitor
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import MemberPoint, Problem
from curvewright.fitting.request import FitRequest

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
    """At the smaller model, a parameter of the larger has no effect."""


def nesting(smaller: WholeFit, larger: WholeFit, cancelled: CancelFlag | None = None) -> Nesting:
    """Both are fits of the same points. Locks, limits, ties and sharing are part of a model."""
    if (extra := larger.free_count - smaller.free_count) < 1:
        return Nesting.NONE
    if only_shares_more(smaller, larger):
        return Nesting.REGULAR
    generator = np.random.default_rng(0)
    is_pointwise = not any(each.data.has_outputs for each in smaller.requests)
    places = [
        _places(each.data, generator) if is_pointwise else each.data.x for each in smaller.requests
    ]
    with fitting_numerics():
        found = []
        # The fitted curves could be special ones, so others that the formula draws are tried too.
        for values in ([fit.values for _, fit in smaller.members], _nudged(smaller, generator)):
            exact = []
            for request, x, own in zip(smaller.requests, places, values, strict=True):
                finite = np.isfinite(curve := request.model.evaluate(x, own))
                exact.append(Observations(tuple(each[finite] for each in x), curve[finite]))
            found.append(_embedding(larger, exact, values, extra, Monitor(cancelled=cancelled)))
            if found[-1] == Nesting.NONE:
                return Nesting.NONE
    return found[0]


def only_shares_more(smaller: WholeFit, larger: WholeFit) -> bool:
    def model_of(request: FitRequest) -> tuple[object, ...]:
        return request.model.tree, request.fixed, request.limits, request.ties

    is_same = [*map(model_of, smaller.requests)] == [*map(model_of, larger.requests)]
    return is_same and set(smaller.shared) > set(larger.shared)


def _nudged(fit: WholeFit, generator: np.random.Generator) -> list[dict[str, float]]:
    """Each member's values, about an error away from the fitted ones."""
    found, shared = [], dict[str, float]()
    for request, result in fit.members:
        problem = Problem.of(request)
        errors, fitted = np.nan_to_num(problem.point(result.errors)), problem.point(result.values)
        nudge = np.maximum(errors, 1e-4 * np.abs(fitted)) * generator.uniform(0.5, 1, len(fitted))
        values = problem.named(problem.clipped(fitted + nudge)) | shared
        shared |= {name: values[name] for name in fit.shared if name in values}
        found.append(problem.named(problem.point(values)))
    return found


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
    larger: WholeFit,
    exact: Sequence[Observations],
    namesakes: Sequence[Mapping[str, float]],
    extra: int,
    monitor: Monitor,
) -> Nesting:
    size = max(float(np.std(each.y)) + 1e-4 * float(np.abs(each.y).max()) for each in exact)
    tolerance = sum(map(len, exact)) * (_EXACT * size) ** 2
    alike, fitted = [], []
    try:
        for (large, fit), data, values in zip(larger.members, exact, namesakes, strict=True):
            held = large.fixed, large.limits
            request = FitRequest(
                large.model, data, {}, *held, ties=large.ties, shared=large.shared, search_rounds=2
            )
            problem = Problem.of(request, monitor.silent())
            alike.append(
                MemberPoint(problem, problem.clipped(problem.point({**fit.values, **values})))
            )
            fitted.append(MemberPoint(problem, problem.point(fit.values)))
        for start in (alike, fitted):
            refit = Refit.of(start, larger.shared, monitor)
            if refit.cost > tolerance and start is fitted:
                refit = Refit.of(refit.parts, larger.shared, monitor, is_searched=True)
            if refit.cost <= tolerance:
                return _kind(refit, fitted, extra)
    except InputError:
        pass
    return Nesting.NONE


def _kind(special: Refit, fitted: Sequence[MemberPoint], extra: int) -> Nesting:
    """Wilks's theorem needs every parameter to keep its grip on the curve at the special case."""
    usual = Tangents.at(fitted, [problem.linearise(point, exact=True) for problem, point in fitted])
    here, there = (each.design(special.shared) for each in (special.tangents, usual))
    own, scale = (np.linalg.norm(each, axis=0) for each in (here, there))
    if not (np.isfinite(here).all() and np.isfinite(there).all() and own.all() and scale.all()):
        return Nesting.DEGENERATE
    if _weakest(here / own) < _LOST * _weakest(there / scale):
        return Nesting.DEGENERATE
    if (own < _LOST * scale).any():
        # If it is the only further one, it has run to infinity, as a mixed inhibitor's second
        # constant does for a competitive one. That is a limit of its reciprocal.
        return Nesting.AT_LIMIT if extra == 1 else Nesting.DEGENERATE
    for (problem, point), (_, best) in zip(special.parts, fitted, strict=True):
        room = np.minimum(point - problem.lower, problem.upper - point)
        if (room <= 1e-6 * (np.abs(point) + np.abs(best))).any():
            return Nesting.AT_LIMIT
    return Nesting.REGULAR


def _weakest(matrix: Floats) -> float:
    return float(np.linalg.svd(matrix, compute_uv=False)[-1])
