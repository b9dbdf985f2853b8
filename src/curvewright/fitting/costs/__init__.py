"""What a fit minimises. Solvers and analyses see only the interface in ``base``."""

import numpy as np

from curvewright.fitting.costs.base import Checkpoint, Cost
from curvewright.fitting.costs.bins import bin_averaged
from curvewright.fitting.costs.blockwise import BlockwiseCost
from curvewright.fitting.costs.constraints import Constrained, SharedErrors
from curvewright.fitting.costs.counts import Binomial, Poisson
from curvewright.fitting.costs.least_squares import GeneralisedLeastSquares, LeastSquares
from curvewright.fitting.costs.robust import LOSSES, Robust, rough_pulls, typical_size
from curvewright.fitting.costs.x_errors import XErrors
from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.reduction.points import strided
from curvewright.fitting.request import FitRequest
from curvewright.models.model import Model

__all__ = ["Cost", "cost_for", "first_scatter"]

_MOST_FOR_SCATTER = 60_000


def _noise_cost(data: Observations) -> type[BlockwiseCost]:
    if data.noise != Noise.GAUSSIAN:
        return Poisson if data.noise == Noise.POISSON else Binomial
    if data.covariance is not None:
        return GeneralisedLeastSquares
    return LeastSquares if data.sigma_x is None else XErrors


def cost_for(
    request: FitRequest, data: Observations, scatter: float, checkpoint: Checkpoint
) -> Cost:
    """``scatter`` is how many times its σ a typical point is off: see ``request.needs_scatter``."""

    def cost_of(model: Model) -> Cost:
        model = bin_averaged(model, data.bin_width) if data.bin_width else model
        plain = _noise_cost(data)(model, data, checkpoint)
        return plain if request.loss is None else Robust(plain, LOSSES[request.loss], scatter)

    model = request.model if request.tied is None else request.tied.model
    if data.shared_offset or data.shared_scale:
        cost: Cost = SharedErrors(model, data, cost_of, scatter)
    else:
        cost = cost_of(model)
    return Constrained(cost, request.constraints, scatter) if request.constraints else cost


def first_scatter(request: FitRequest) -> float:
    """An estimate from the data alone, which the fit then improves on."""
    data = request.data
    if not request.needs_scatter or (data.has_uncertainties and request.loss is None):
        return 1.0
    if len(data) >= _MOST_FOR_SCATTER:
        data = data.subset(np.arange(len(data))[strided(len(data), _MOST_FOR_SCATTER)])
    pulls = rough_pulls(data)
    return typical_size(pulls) or float(abs(pulls).mean()) or 1.0
