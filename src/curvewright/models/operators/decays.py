"""An exponential convolved with a response, at only the places that are asked for.

The sum R(n) = Σ r(i)·qⁿ⁻ⁱ obeys R(n) = q·R(n − 1) + r(n). So it is carried from the end of one
block of the response to the next, and only the last few terms are added for each place. That
gives what a Fourier transform would, in a tenth of the time.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.models.operators.responses import EvenResponse

_BLOCK = 16
_LAGS = np.arange(_BLOCK + 1.0)


@lru_cache(maxsize=8)
def _terms(response: EvenResponse, size: int) -> Floats:
    """For each place, the response from there back to the start of its block. One block of zeros
    comes first, so place n has the row n + ``_BLOCK``."""
    padded = np.zeros((size // _BLOCK + 3) * _BLOCK)
    padded[_BLOCK : _BLOCK + len(response.values)] = response.values
    rows, lags = np.arange(len(padded))[:, None], np.arange(_BLOCK)
    terms: Floats = padded[rows - lags] * (lags <= rows % _BLOCK)
    return terms


def at_steps(
    response: EvenResponse, rate: Any, shift: Floats, steps: Indices, size: int
) -> tuple[Any, Any, Any, Any]:
    """The convolution of exp(rate·lag) at these steps and at the next ones, and the derivative of
    each by the shift. Each has a row for each rate and shift, which are columns in steps."""
    terms, rows = _terms(response, 2 * size), np.arange(len(rate))[:, None]
    powers = np.exp(rate * _LAGS)
    real_powers = powers[:, :_BLOCK, None].view(float)

    def summed(some: Floats) -> Any:
        return (some @ real_powers).view(powers.dtype)[..., 0]

    whole = np.floor(np.clip(np.nan_to_num(shift), -size - 1, size + 1)).astype(np.intp)
    first = np.hstack([steps - whole, -whole - 1]) + (_BLOCK - 1)
    first, second, third = (np.maximum(first + more, 0) for more in range(3))
    carried = summed(terms[_BLOCK - 1 : first.max() + _BLOCK : _BLOCK])
    factor, reach = powers[:, _BLOCK:], 1
    while reach < carried.shape[1]:
        carried[:, reach:] += factor * carried[:, :-reach]
        factor, reach = factor * factor, 2 * reach
    before = carried[rows, np.maximum(first // _BLOCK - 1, 0)] * powers[rows, first % _BLOCK + 1]
    q, (r0, r1, r2) = powers[:, 1:2], (terms[each, 0] for each in (first, second, third))
    sums0 = summed(terms.take(first, axis=0)) + before
    sums1 = q * sums0 + r1
    # The trapezoid rule halves the term of no lag.
    late, middle, early = (
        each[:, :-1] for each in (sums0 - r0 / 2, sums1 - r1 / 2, q * sums1 + r2 / 2)
    )
    here, by_shift = middle, late - middle
    ahead, ahead_by_shift = early, middle - early
    if (whole < 0).any():
        # What a negative shift moves to before the first x is lost. That is the last column.
        fading = np.exp(rate * (steps + 1))
        lost, less = fading * sums1[:, -1:], fading * (sums0[:, -1:] - sums1[:, -1:])
        here, by_shift = here - lost, by_shift - less
        ahead, ahead_by_shift = ahead - q * lost, ahead_by_shift - q * less
    share = np.clip(shift - whole, 0, 1)
    return here + share * by_shift, ahead + share * ahead_by_shift, by_shift, ahead_by_shift
