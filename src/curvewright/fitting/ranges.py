"""The range over which it makes sense to vary a parameter by hand."""

import math
from collections.abc import Mapping

import numpy as np

from curvewright.fitting.observations import Observations
from curvewright.fitting.reduction.points import strided, x_at
from curvewright.models.model import Model
from curvewright.models.parameter_kinds import is_position, phase_period
from curvewright.models.structure import is_linear

_MOST_POINTS = 800


def slider_ranges(
    model: Model, data: Observations, values: Mapping[str, float]
) -> dict[str, tuple[float, float]]:
    """Ranges that hold the values, whatever the units, in a time that no data size changes.

    A phase gets one turn and a position the span of the data. An amplitude gets enough to move
    the curve across the data, and anything else runs from zero to a few times its value.
    """
    some = strided(len(data), _MOST_POINTS)

    def range_of(name: str, reach: float) -> tuple[float, float]:
        value = values[name]
        if period := phase_period(model, name, values):
            centre = period * round(value / period)
            return centre - period / 2, centre + period / 2
        if (variable := is_position(model, name)) is not None:
            x = data.x[variable][some]
            x = x[np.isfinite(x)]
            low, high = float(x.min(initial=value)), float(x.max(initial=value))
            if high > low:
                return low - (high - low) / 10, high + (high - low) / 10
        if value and not is_linear(model.expression, [name]):
            return min(0.0, 3 * value), max(0.0, 3 * value)
        half = reach if 1e-12 * abs(value) < reach < math.inf else abs(value) or 1.0
        return value - half, value + half

    with np.errstate(all="ignore"):
        curve = model.evaluate(x_at(data, some), values)
        misfit = np.nan_to_num(data.y[some] - curve)
        distance = np.ptp(data.y[some]) + 2 * np.median(np.abs(misfit))
        slopes = np.abs(model.jacobian(x_at(data, some), values))
        reaches = distance / slopes.max(axis=1, initial=0.0, where=np.isfinite(slopes))
        pairs = zip(model.parameters, reaches.tolist(), strict=True)
        return {name: range_of(name, reach) for name, reach in pairs}
