"""Names the data as the cause where they are infinite, or too large or small to be squared.

Such values are not refused outright, since many fits cope with them.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.fitting.observations import Observations
from curvewright.fitting.result import FitError, Remedy

LARGEST = 1e150
"""Floats reach from 1e−308 to 1e308, and must hold sums of squares."""


def check_squares_of_y(data: Observations) -> None:
    """Raises ``FitError`` if squared errors in the units of y cannot be held."""
    _check_squares(data, "y", [data.y])


def check_magnitudes(data: Observations) -> None:
    """Raises ``FitError`` if the size of x or y is reason enough for a failure."""
    check_squares_of_y(data)
    _check_squares(data, "x", data.x)


def _check_squares(data: Observations, name: str, columns: Sequence[Floats]) -> None:
    for column in columns:
        sizes = np.abs(np.nan_to_num(column, posinf=0, neginf=0))
        if (too_large := sizes > LARGEST).any():
            advice = "Correct the values, or give them in a larger unit."
            raise data.refusal(too_large, f"{name} is too large to square (over 10¹⁵⁰)", advice)
        if 0 < sizes.max() < 1 / LARGEST:
            raise FitError(
                f"{name} is too small to square (under 10⁻¹⁵⁰). Give it in a smaller unit."
            )


def at_infinity(data: Observations) -> Mask:
    return reduce(np.logical_or, map(np.isinf, data.x))


def check_infinite_x(data: Observations, undefined: Mask) -> None:
    """Raises ``FitError`` if x is infinite in any of the rows where the model is ``undefined``."""
    if (at_fault := undefined & at_infinity(data)).any():
        advice = "This model has no value there, so correct x or exclude the point."
        raise data.refusal(at_fault, "x is infinite", advice)


def not_finite(
    data: Observations, undefined: Mask, complaint: str, remedy: Remedy | None = None
) -> FitError:
    """Why a fit cannot start. The ``complaint`` about the model holds if the data are sound."""
    try:
        check_infinite_x(data, undefined)
        check_magnitudes(data)
    except FitError as error:
        return error
    if not undefined.any():
        return FitError(f"{complaint}: its values or slopes are too large.", remedy)
    refusal = data.refusal(undefined, complaint)
    return FitError(str(refusal), remedy or refusal.remedy, refusal.rows)
