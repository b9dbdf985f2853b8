"""Arrays of numbers from whatever a program hands over."""

from datetime import date, timedelta
from typing import Any

import numpy as np

from curvewright.arrays import Floats
from curvewright.errors import InputError


def as_numbers(name: str, given: Any) -> Floats:
    """Durations become seconds, as in a file. A masked value or NaT becomes NaN."""
    if type(given) is np.ndarray and given.dtype == np.float64:
        return given
    try:
        values = np.asarray(given)
        first = values.flat[0] if values.dtype.kind == "O" and values.size else None
        if values.dtype.kind == "M" or isinstance(first, date | np.datetime64):
            # A fit and its predictions would each count from their own first date.
            raise InputError(
                f"{name} holds dates. Subtract the one that is to be zero, as in t - t[0]: "
                "durations are taken in seconds."
            )
        if values.dtype.kind == "c":
            raise InputError(f"{name} is complex. Fit its real part, imaginary part or modulus.")
        if isinstance(first, timedelta | np.timedelta64):
            values = values.astype("timedelta64[us]")
        if values.dtype.kind == "m":
            values = values / np.timedelta64(1, "s")
        numbers = np.asarray(given if values.dtype.kind == "O" else values, dtype=np.float64)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}.") from error
    if isinstance(given, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(given), np.nan, numbers)
    return numbers
