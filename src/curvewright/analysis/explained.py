"""R²: the share of the variation in y that the curve accounts for."""

import math

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.costs.bins import bin_averaged
from curvewright.fitting.observations import Observations
from curvewright.fitting.result import FitResult


def share_explained(y: Floats, curve: Floats, sigma: Floats | None = None) -> float:
    """1 − Σw(y − curve)²/Σw(y − ȳ)², with w = 1/σ². NaN if y does not vary."""
    with np.errstate(all="ignore"):
        weights = np.ones(len(y)) if sigma is None else (sigma.min() / sigma) ** 2
        size = np.ptp(y) if len(y) else math.nan
        centred, left = (y - weights @ y / weights.sum()) / size, (y - curve) / size
        share = float(1 - weights @ left**2 / (weights @ centred**2))
    return share if math.isfinite(share) else math.nan


def r_squared(data: Observations, result: FitResult) -> float:
    """Of a member's own points, with the weights that the fit gave to their y."""
    data = data if result.has_sandwich else data.as_weighted_in(result)
    model = bin_averaged(result.model, data.bin_width) if data.bin_width else result.model
    sigma = data.sigma if data.sigma is not None and data.sigma.all() else None
    return share_explained(data.y, model.evaluate(data.x, result.values), sigma)
