"""Measurements that never took place: a model's curve, with seeded noise on it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.fitting.holdout import generator_for
from curvewright.fitting.request import check_parameter_name
from curvewright.fitting.verdict.wording import figure, listed
from curvewright.models.model import Model

MOST_POINTS = 10_000_000
_MOST_COUNTS = 1e15


@dataclass(frozen=True)
class NoiseSetup:
    """Gaussian with σ = ``constant`` + ``percent`` of the curve, or else Poisson counts."""

    constant: float = 0.0
    percent: float = 0.0
    counts: bool = False
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Simulated:
    y: Floats
    sigma: Floats | None
    """None for counts, and for points with no noise."""
    truth: Floats
    """The curve without the noise."""


def spaced(low: float, high: float, count: int, *, log: bool = False) -> Floats:
    if not 2 <= count <= MOST_POINTS:
        raise InputError(f"The number of points must be from 2 to {MOST_POINTS:,}.")
    if not (low < high and math.isfinite(high - low)):
        raise InputError("The range of x must be finite, and end above its start.")
    if log and low <= 0:
        raise InputError("Logarithmic steps need a range of x above zero.")
    return np.asarray((np.geomspace if log else np.linspace)(low, high, count), float)


def simulated(
    model: Model, values: Mapping[str, float], x: Sequence[Floats], noise: NoiseSetup
) -> Simulated:
    """The same seed gives the same draws. A row with no x gets no y."""
    for name in values:
        check_parameter_name(model, name)
    if missing := [name for name in model.parameters if name not in values]:
        raise InputError(f"A true value is needed for {listed(missing)}.")
    if not (0 <= noise.constant < math.inf and 0 <= noise.percent < math.inf):
        raise InputError("The noise must be zero or more.")
    generator = generator_for(noise.seed)
    placed = ~np.logical_or.reduce([np.isnan(each) for each in x])
    truth = np.full(len(placed), np.nan)
    truth[placed] = model.evaluate([each[placed] for each in x], values)
    possible = (truth >= 0) & (truth < _MOST_COUNTS) if noise.counts else np.isfinite(truth)
    if (bad := placed & ~possible).any():
        where = f"{model.variables[0]} = {figure(x[0][bad][0], 4)}"
        fault = "cannot be a mean count" if noise.counts else "is not finite"
        raise InputError(f"With these values, the model {fault} at {where}.")
    if noise.counts:
        counts = np.where(placed, generator.poisson(np.nan_to_num(truth)), np.nan)
        return Simulated(counts, None, truth)
    sigma = noise.constant + noise.percent / 100 * np.abs(truth)
    y = truth + sigma * generator.standard_normal(len(truth))
    return Simulated(y, sigma if noise.constant or noise.percent else None, truth)
