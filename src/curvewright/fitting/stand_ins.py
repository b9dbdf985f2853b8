"""Two ways for few points to stand in for many: a choice of them, or their averages."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.models.model import BLOCK, blocks

BINS = 4096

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


def binned(x: Floats) -> Iterator[tuple[slice, Indices]]:
    """Each block of points, with their places among ``BINS`` equal ranges of x.

    It finds neighbours far sooner than a sort does, but gives nothing unless x has a finite span.
    """
    low, high = float(x.min()), float(x.max())
    for block in blocks(len(x), 4 * BLOCK) if 1e-300 < high - low < math.inf else ():
        places = x[block] - low
        places *= (BINS - 0.5) / (high - low)
        yield block, places.astype(np.intp)


def averaged_in_bins(
    points_in: Callable[[slice], Points], x: Floats
) -> tuple[Floats, Floats, Floats]:
    """As ``averaged``, for points in any order."""
    sums = np.zeros((3, BINS))
    for block, bins in binned(x):
        xs, ys, weights = points_in(block)
        squares = 1.0 if weights is None else np.square(weights)
        for total, amounts in zip(sums, (xs * squares, ys * squares, squares), strict=True):
            np.add.at(total, bins, amounts)
    x_sums, y_sums, total = sums[:, sums[2] > 0]
    return x_sums / total, y_sums / total, np.sqrt(total)
