"""The range over which it makes sense to vary a parameter by hand."""

import math
from collections.abc import Mapping

import numpy as np

from curvewright.fitting.observations import Observations
from curvewright.models.model import Model
from curvewright.models.parameter_kinds import is_position, phase_period
from curvewright.models.structure import is_linear

_SAMPLE = 400


def slider_range(
    model: Model, data: Observations, values: Mapping[str, float], name: str
) -> tuple[float, float]:
    """A range that holds the value, whatever the units, in a time that no data size changes.

    A phase gets one turn and a position the span of the data. An amplitude gets enough to move
    the curve across the data, and anything else runs from zero to a few times its value.
    """
    sample = data.subset(np.arange(0, len(data), max(1, len(data) // _SAMPLE)))
    value = values[name]
    with np.errstate(all="ignore"):
        if period := phase_period(model, name, values):
            centre = period * round(value / period)
            return centre - period / 2, centre + period / 2
        if (variable := is_position(model, name)) is not None:
            x = sample.x[variable][np.isfinite(sample.x[variable])]
            low, high = float(x.min(initial=value)), float(x.max(initial=value))
            if high > low:
                return low - (high - low) / 10, high + (high - low) / 10
        if value and not is_linear(model.expression, [name]):
            return min(0.0, 3 * value), max(0.0, 3 * value)
        own = np.array([model.parameters.index(name)])
        response, curve = model.expansion(sample.x, model.vector(values), own)
        misfit = sample.y - curve
        distance = np.ptp(sample.y) + 2 * np.median(np.abs(np.nan_to_num(misfit)))
        half = float(distance / np.abs(response[np.isfinite(response)]).max(initial=0.0))
    if not 1e-12 * abs(value) < half < math.inf:
        half = abs(value) or 1.0
    return value - half, value + half
