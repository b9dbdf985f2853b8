"""Thins and averages arrays of points."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.observations import Noise, Observations
from curvewright.models.model import BLOCK, blocks

WORTH_REDUCING = 9600
"""Points. With fewer, thinning or averaging them saves nothing."""
BINS = 4096
_CROWDED = 20 / BINS
"""The share of the points in one bin beyond which its mean hides too much."""
_NARROWEST_GROUP = 8

Points = tuple[Floats, Floats, Floats | None]
"""x, y, and 1/σ unless all are equal."""


def spread_out(count: int, size: int) -> Indices:
    """One position from each stretch, at a place that never repeats, so that nothing is aliased."""
    stretches = np.arange(size)
    places = (stretches + stretches**2 * (math.sqrt(5) - 1) / 2 % 1) * (count / size)
    return np.asarray(places, np.intp)


def strided(count: int, most: int) -> slice:
    """Every nth of ``count`` points, ``most`` at most. It copies nothing, but may alias a wave."""
    return slice(0, count, 1 + count // most)


def x_at(data: Observations, some: Indices | slice) -> list[Floats]:
    return [each[some] for each in data.x]


def thinned(data: Observations, size: int) -> Observations:
    """``size`` points spread over the data, or all of them if they are few."""
    return data if len(data) <= size else data.subset(spread_out(len(data), size))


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


def binned(x: Floats) -> Iterator[tuple[slice, Indices]] | None:
    """Each block of points, with their places among ``BINS`` equal ranges of x.

    This finds neighbours far sooner than a sort does. None where a range would be crowded, as the
    first is when x spans many decades.
    """
    low, high = float(x.min()), float(x.max())

    def bins_of(some: Floats) -> Indices:
        places = some - low
        places *= (BINS - 0.5) / (high - low)
        return np.asarray(places, np.intp)

    if not 1e-300 < high - low < math.inf:
        return None
    counts = np.bincount(bins_of(x[strided(len(x), 2 * BINS)]))
    if counts.max() > _CROWDED * counts.sum():
        return None
    return ((block, bins_of(x[block])) for block in blocks(len(x), 4 * BLOCK))


def _averaged_in_bins(
    points_in: Callable[[slice], Points], places: Iterator[tuple[slice, Indices]]
) -> tuple[Floats, Floats, Floats]:
    """As ``averaged``, for points in any order that have been ``binned``."""
    sums = np.zeros((3, BINS))
    for block, bins in places:
        xs, ys, weights = points_in(block)
        squares = 1.0 if weights is None else np.square(weights)
        for total, amounts in zip(sums, (xs * squares, ys * squares, squares), strict=True):
            np.add.at(total, bins, amounts)
    x_sums, y_sums, total = sums[:, sums[2] > 0]
    return x_sums / total, y_sums / total, np.sqrt(total)


def neighbour_averages(
    data: Observations, points_in: Callable[[Indices | slice], Points]
) -> tuple[Floats, Floats, Floats]:
    """The x, y and weight of a few thousand groups of neighbours, for rows in any order."""
    width = max(len(data) // BINS, _NARROWEST_GROUP)
    if data.is_ordered:
        return averaged(points_in, len(data), width)
    if places := binned(data.x[0]):
        return _averaged_in_bins(points_in, places)
    order = np.argsort(data.x[0])
    return averaged(lambda block: points_in(order[block]), len(data), width)


def run_means(data: Observations, weights: Floats | None, count: int) -> Observations:
    """The means of about ``count`` runs of ordered points. Unlike ``averaged``, it suits counts."""
    starts = np.arange(0, len(data), -(-len(data) // count))
    # Weights that come from the counts themselves would pull each mean down.
    is_even = weights is None or data.noise != Noise.GAUSSIAN
    shares = np.ones(len(data)) if weights is None or is_even else weights**2
    total = np.add.reduceat(shares, starts)
    x, y = (np.add.reduceat(each * shares, starts) / total for each in (data.x[0], data.y))
    variances = shares**2 if weights is None else (shares / weights) ** 2
    sigma = np.sqrt(np.add.reduceat(variances, starts)) / total
    return Observations((x,), y, sigma, relative=True)
