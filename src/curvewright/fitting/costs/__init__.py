"""What a fit minimises. Solvers and analyses see only the interface in ``base``."""

from curvewright.fitting.costs.base import Cost
from curvewright.fitting.costs.least_squares import LeastSquares
from curvewright.fitting.observations import Observations
from curvewright.fitting.request import FitRequest

__all__ = ["Cost", "cost_for"]


def cost_for(request: FitRequest, data: Observations | None = None) -> Cost:
    """The request's cost, on its own points or on others."""
    return LeastSquares(request.model, request.data if data is None else data)
