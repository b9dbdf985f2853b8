"""The bias of a fit with errors in x, which does not shrink as points are added.

A point that is displaced along a bent curve lands on the outside of the bend, and draws the curve
after it. Simulated points show how far.
"""

import math
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.linearisation import lengths_of
from curvewright.fitting.problem import Problem
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.stand_ins import spread_out
from curvewright.models.derivatives import derivative

_PAIRS = 2000
_PAIRS_FOR_EACH_POINT = 8


def bias_from_bending(problem: Problem, point: Floats, scatter: float) -> Floats:
    """How far each free parameter is expected to lie above its true value, or 0 if unclear."""
    model, count = problem.cost.model, len(problem.cost.data)
    if not len(point) or not derivative(model.expression, 0).varies:
        return np.zeros(len(point))
    pairs, values = min(_PAIRS, _PAIRS_FOR_EACH_POINT * count), problem.values(point)
    data = problem.cost.data.subset(np.tile(spread_out(count, pairs), 2))
    assert data.sigma_x is not None
    assert data.sigma is not None
    # In opposite pairs, the noise cancels and leaves the bias.
    noise = scatter * np.random.default_rng(0).standard_normal((2, pairs))
    across, up = np.hstack([noise, -noise])
    x = (data.x[0] + across * data.sigma_x, *data.x[1:])
    drawn = replace(data, x=x, y=model.curve(data.x, values) + up * data.sigma)
    is_defined = np.isfinite(model.curve(x, values).reshape(2, -1).sum(axis=0))
    if not is_defined.any():
        return np.zeros(len(point))
    refit = problem.on_data(drawn.subset(np.flatnonzero(np.tile(is_defined, 2))))
    tolerance = 0.2 * math.sqrt(len(drawn) / count)
    end, local = descend(refit, point, tolerance=tolerance, max_steps=10)
    # Very many points have errors smaller than those of this simulation.
    root, there = local.spectrum().inverse_root, refit.values(end)
    pushes = root.T @ (refit.cost.weighted_jacobian(there, refit.free) * refit.cost.pulls(there))
    by_pair = (root @ pushes).reshape(len(point), 2, -1).sum(axis=1)
    return np.where(np.abs(end - point) > 3.5 * lengths_of(by_pair), end - point, 0.0)
