"""The bias of a fit with errors in x, which does not shrink as points are added.

A point that is displaced along a bent curve lands on the outside of the bend, and draws the curve
after it. Simulated points show how far.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.linearisation import lengths_of
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.points import spread_out
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.models.derivatives import derivative

_PAIRS, _MOST_PAIRS = 2000, 40_000
_PAIRS_FOR_EACH_POINT = 8
_TELLING = 0.5
"""Standard deviations. A smaller bias leaves an interval a coverage of 62% or more."""
_CLEAR = 3.0
_REFINEMENTS = 2


class Bias(NamedTuple):
    values: Floats
    """How far each free parameter is expected to lie above its true value."""
    root: Floats
    """F such that F·Fᵀ is the covariance of that estimate."""


def bias_from_bending(problem: Problem, point: Floats, root: Floats, scatter: float) -> Bias | None:
    """None if it is too small to matter. ``root`` is that of the fit's own covariance."""
    model = problem.cost.model
    if not (len(point) and derivative(model.expression, 0).varies):
        return None
    errors, pairs = lengths_of(root), min(_PAIRS, _PAIRS_FOR_EACH_POINT * len(problem.cost.data))
    bias = _simulated(problem, point, scatter, pairs)
    if bias is None:
        return None
    # Very many points have errors smaller than those of this simulation.
    least = np.maximum(_TELLING * errors, _CLEAR * lengths_of(bias.root))
    if not (np.abs(bias.values) > least).any():
        return None
    # The bias is that of the true curve, which is known better once most of it is taken off.
    pairs = min(_MOST_PAIRS, max(_PAIRS, 2 * len(problem.cost.data)))
    for _ in range(_REFINEMENTS):
        bias = _simulated(problem, problem.clipped(point - bias.values), scatter, pairs) or bias
    return bias._replace(values=point - problem.clipped(point - bias.values))


def _simulated(problem: Problem, point: Floats, scatter: float, pairs: int) -> Bias | None:
    model, count = problem.cost.model, len(problem.cost.data)
    values = problem.values(point)
    data = problem.cost.data.subset(np.tile(spread_out(count, pairs), 2))
    assert data.sigma_x is not None
    assert data.sigma is not None
    # In opposite pairs, the noise cancels and leaves the bias.
    noise = scatter * np.random.default_rng(0).standard_normal((2, pairs))
    across, up = np.hstack([noise, -noise])
    if (shared := data.xy_correlation) is not None:
        up = shared * across + np.sqrt(1 - shared**2) * up
    x = (data.x[0] + across * data.sigma_x, *data.x[1:])
    drawn = replace(data, x=x, y=model.curve(data.x, values) + up * data.sigma)
    is_defined = np.isfinite(model.curve(x, values).reshape(2, -1).sum(axis=0))
    if not is_defined.any():
        return None
    refit = problem.on_data(drawn.subset(np.flatnonzero(np.tile(is_defined, 2))))
    tolerance = 0.05 * math.sqrt(len(drawn) / count)
    end, local = descend(refit, point, tolerance=tolerance, max_steps=10)
    root, there = local.spectrum().inverse_root, refit.values(end)
    pushes = root.T @ (refit.cost.weighted_jacobian(there, refit.free) * refit.cost.pulls(there))
    by_pair = (root @ pushes).reshape(len(point), 2, -1).sum(axis=1)
    is_finite = math.isfinite(local.value + by_pair.sum())
    return Bias(end - point, np.asarray(np.linalg.qr(by_pair.T, mode="r")).T) if is_finite else None
