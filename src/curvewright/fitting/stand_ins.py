"""Two ways for few points to stand in for many: a choice of them, or their averages."""

import math
from collections.abc import Callable

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.models.model import BLOCK, blocks

Points = tuple[Floats, Floats, Floats | None]
"""x, y, and 1/σ unless all are equal."""


def spread_out(count: int, size: int) -> Indices:
    """One position from each stretch, at a place that never repeats, so that nothing is aliased."""
    stretches = np.arange(size)
    places = (stretches + stretches**2 * (math.sqrt(5) - 1) / 2 % 1) * (count / size)
    return np.asarray(places, np.intp)


def averaged(
    points_in: Callable[[slice], Points], count: int, width: int
) -> tuple[Floats, Floats, Floats]:
    """The weighted means of each ``width`` points in a row, and their weights.

    The few points that are left over stay as they are.
    """
    groups = count // width
    x, y, total = means = np.empty((3, groups + count % width))
    ones = np.ones(width)
    for some in blocks(groups, 1 + 4 * BLOCK // width):
        xs, ys, weights = points_in(slice(some.start * width, some.stop * width))
        xs, ys = xs.reshape(-1, width), ys.reshape(-1, width)
        if weights is None:
            total[some], x[some], y[some] = width, xs @ ones, ys @ ones
        else:
            squares = np.square(weights).reshape(-1, width)
            total[some], x[some], y[some] = (
                squares @ ones,
                (squares * xs) @ ones,
                (squares * ys) @ ones,
            )
    means[:2, :groups] /= total[:groups]
    np.sqrt(total[:groups], out=total[:groups])
    x[groups:], y[groups:], weights = points_in(slice(groups * width, count))
    total[groups:] = 1 if weights is None else weights
    return x, y, total
