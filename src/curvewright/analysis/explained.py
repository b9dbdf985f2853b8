"""R²: the share of the variation in y that the curve accounts for."""

import math
from collections.abc import Iterable

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.bins import bin_averaged
from curvewright.fitting.observations import Observations
from curvewright.fitting.result import FitResult


def share_explained(
    y: Floats,
    curve: Floats,
    sigma: Floats | None = None,
    outputs: Iterable[Indices | slice] = (slice(None),),
) -> float:
    """1 − Σw(y − curve)²/Σw(y − ȳ)², with w = 1/σ² and each output's own ȳ. NaN for a flat y."""
    with np.errstate(all="ignore"):
        weights = np.ones(len(y)) if sigma is None else (sigma.min() / sigma) ** 2
        size = np.ptp(y) if len(y) else math.nan
        centred, left = np.empty(len(y)), (y - curve) / size
        for own in outputs:
            centred[own] = (y[own] - weights[own] @ y[own] / weights[own].sum()) / size
        share = float(1 - weights @ left**2 / (weights @ centred**2))
    return share if math.isfinite(share) else math.nan


def r_squared(data: Observations, result: FitResult) -> float:
    """Of a member's own points, with the weights that the fit gave to their y."""
    data = data if result.has_sandwich else data.as_weighted_in(result)
    model = bin_averaged(result.model, data.bin_width) if data.bin_width else result.model
    sigma = data.sigma if data.sigma is not None and data.sigma.all() else None
    outputs = data.outputs.values() if data.has_outputs else [slice(None)]
    return share_explained(data.y, model.evaluate(data.x, result.values), sigma, outputs)
