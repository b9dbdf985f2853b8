"""Information criteria: how well a fit does, less what its parameters cost. Lower is better."""

import math
from typing import NamedTuple

import numpy as np

from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.result import ErrorSource, FitResult

_DIGITS = 1e-11
"""Residuals below this share of y are rounding, on which no model should win."""


class Criteria(NamedTuple):
    """Only differences between fits of the same points and errors mean anything."""

    aicc: float
    """Infinite where there are too few points for so many parameters."""
    bic: float


def free_count(result: FitResult) -> int:
    return len(result.model.parameters) - len({*result.fixed, *result.ties})


def rounding_floor(data: Observations) -> float:
    """The χ² of a curve that goes through every point, as far as floats can tell."""
    weighted = data.y if data.sigma is None or data.noise != Noise.GAUSSIAN else data.y / data.sigma
    return float(np.square(_DIGITS * weighted).sum()) + 1e-300


def criteria(result: FitResult, floor: float = 1e-300, count: int | None = None) -> Criteria:
    """A scatter that comes from the fit is one more parameter.

    ``count`` is that of the free parameters, where the result stands for several members.
    """
    count = free_count(result) if count is None else count
    points = result.dof + count
    # An outside value counts as a point, but has a σ of its own and none of the units of y.
    outside = points - result.points
    if result.error_source == ErrorSource.GIVEN:
        misfit = result.chi2
    elif result.loss is not None:
        variance = max(result.scatter**2, floor / points)
        misfit, count = result.chi2 / variance + result.points * math.log(variance), count + 1
    else:
        variance = max(result.chi2, floor) / points
        misfit, count = outside + result.points * math.log(variance), count + 1
    if not math.isfinite(misfit):
        return Criteria(math.inf, math.inf)
    spare = points - count - 1
    aicc = misfit + 2 * count + 2 * count * (count + 1) / spare if spare > 0 else math.inf
    return Criteria(aicc, misfit + count * math.log(points))
