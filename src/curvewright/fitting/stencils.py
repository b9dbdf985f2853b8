"""Weights of the fourth order for a derivative and an integral, at any spacing of x.

A fit compares such a column with the exact curve. Central differences and trapezoids would show
it a peak that is too wide.
"""

from typing import TYPE_CHECKING

import numpy as np

from curvewright.arrays import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def derivative_weights(x: Floats) -> "csr_array":
    """The slope at each x of the polynomial through five points. x rises strictly."""
    return _weights(x, 5, is_integral=False)


def interval_weights(x: Floats) -> "csr_array":
    """The area from the x before to each x, under the cubic through four points."""
    return _weights(x, 4, is_integral=True)


def _weights(x: Floats, points: int, *, is_integral: bool) -> "csr_array":
    from scipy.sparse import csr_array

    count, points = len(x), min(points, len(x))
    rows = np.arange(count)
    columns = (rows - points // 2).clip(0, count - points)[:, None] + np.arange(points)
    offsets = (x[columns] - x[:, None]).T
    weights = np.zeros((count, points))
    step = np.diff(x, prepend=x[:1])
    for own in range(points if points > 1 else 0):
        # Lagrange's polynomial for this point, in rising powers of the offset.
        powers = np.zeros((points, count))
        powers[0] = 1
        for other in np.delete(offsets, own, axis=0):
            powers = (np.roll(powers, 1, axis=0) - other * powers) / (offsets[own] - other)
        if is_integral:
            weights[:, own] = -sum(it * (-step) ** n / n for n, it in enumerate(powers, 1))
        else:
            weights[:, own] = powers[1]
    starts = np.arange(count + 1) * points
    return csr_array((weights.ravel(), columns.ravel(), starts), shape=(count, count))
