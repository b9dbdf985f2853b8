"""What gives a curve other rows: bins along x, and the frequencies of a spectrum."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from curvewright.analysis.preparing.curves import Curves, Linear, sparse, spread_by
from curvewright.arrays import Floats, Indices
from curvewright.fitting.linear_map import LinearMap

_ON_THE_EDGE = 1e-9
"""Of a bin. So 0.3 falls in the bin that starts there, though 0.3/0.1 is just below 3."""
_USUAL_BINS, _FEWEST_IN_A_BIN = 200, 4
_MOST_FILLED = 4
"""How many times as many samples a curve may have once its gaps are filled."""
_DRAWS = 200


class Bins(NamedTuple):
    x: Floats
    """The mean in each that holds a point."""
    curve: Indices
    of_row: Indices
    """The bin of each row of the source, or -1."""
    blur: float
    """The width of an even spread that has the variance of x within the bins."""


class Frequencies(NamedTuple):
    x: Floats
    curve: Indices
    times: Floats
    """The evenly spaced x at which the source is sampled."""
    starts: Indices
    """Of each curve among the times."""


def bins(curves: Curves, width: float) -> Bins:
    """Their edges are multiples of the width, so they stay put as rows are added."""
    rows = curves.used
    number, curve = np.floor(curves.row_x[rows] / width + _ON_THE_EDGE), curves.row_curve[rows]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (np.diff(number) != 0) | (np.diff(curve) != 0)
    of_row = np.full(len(curves.row_x), -1)
    own = of_row[rows] = is_new.cumsum() - 1
    x = curves.row_x[rows]
    means = np.bincount(own, x) / np.bincount(own)
    squares = np.sum((x - means[own]) ** 2)
    blur = float(np.sqrt(12 * squares / max(len(x), 1)))
    return Bins(means, curve[is_new], of_row, blur)


def usual_width(curves: Curves) -> float:
    """1, 2 or 5 times a power of ten."""
    count = np.clip(np.diff(curves.starts).max() / _FEWEST_IN_A_BIN, 1, _USUAL_BINS)
    least = (np.ptp(curves.x) if len(curves.x) else 0) / count or 1.0
    power = int(np.floor(np.log10(least)))
    return next(it for digit in (1, 2, 5, 10) if (it := float(f"{digit}e{power}")) >= least * 0.99)


def binned(where: Bins, curves: Curves) -> Linear:
    rows = curves.used[where.of_row[curves.used] >= 0]
    own = where.of_row[rows]
    means = sparse(1 / np.bincount(own)[own], own, rows, (len(where.x), len(curves.row_x)))
    return Linear(spread_by(means, curves.row_y), lambda it: it.then(means))


def frequencies(curves: Curves) -> Frequencies:
    """From one cycle in the whole record up to half the sampling rate."""
    times, found = [], []
    for x in np.split(curves.x, curves.starts[1:-1]):
        count = len(x)
        if count > 1:
            steps = np.rint(np.diff(x) / np.median(np.diff(x)))
            is_regular = steps.min() >= 1 and steps.sum() <= _MOST_FILLED * count
            count = int(steps.sum()) + 1 if is_regular else count
        times.append(np.linspace(x[0], x[-1], count) if count > 1 else x)
        found.append(np.fft.rfftfreq(count, np.ptp(x) / (count - 1))[1:] if count > 1 else x[:0])
    curve = np.repeat(np.arange(len(found)), [*map(len, found)])
    starts = np.cumsum([0, *map(len, times)])
    return Frequencies(np.concatenate(found), curve, np.concatenate(times), starts)


def spectrum(
    where: Frequencies, curves: Curves
) -> tuple[Floats, Callable[[LinearMap, Floats], Floats]]:
    """The amplitude of the sine at each frequency. A curve that lacks its ends has none.

    The function gives their variances, from how y moves with a source and from that source's σ.
    """
    sizes = np.diff(where.starts)
    curve = np.repeat(np.arange(len(sizes)), sizes)
    between = curves.between(where.times, curve)

    def transformed(samples: Floats) -> NDArray[np.complex128]:
        parts = (np.fft.rfft(samples[a:b])[1:] for a, b in pairwise(where.starts) if b > a)
        return np.concatenate([np.empty(0, complex), *parts])

    found = transformed(spread_by(between, curves.y))
    # The highest frequency of an even count has no mirror image to add.
    scales = 2 / sizes[where.curve]
    scales[(sizes // 2).cumsum()[(sizes > 0) & (sizes % 2 == 0)] - 1] /= 2
    factors = scales * np.exp(-1j * np.angle(found))

    def variances(moves: LinearMap, sigma: Floats) -> Floats:
        errors = moves.then(between @ curves.to_nodes).in_units_of(sigma)
        if errors.read.nnz:  # An integral's covariance is full, so its spectrum is simulated.
            rng = np.random.default_rng(0)
            draws = (errors.apply(rng.standard_normal(len(sigma))) for _ in range(_DRAWS))
            return sum(((factors * transformed(it)).real ** 2 for it in draws), 0 * scales) / _DRAWS
        # What the rows have in common, such as a blank, has next to no part above zero frequency.
        pairs = (errors.direct @ errors.direct.T).tocoo()
        within = curve[pairs.row] == curve[pairs.col]
        row, column, covariance = pairs.row[within], pairs.col[within], pairs.data[within]
        start, size = where.starts[curve[row]], sizes[curve[row]]
        by_lag, by_sum = (
            transformed(np.bincount(start + at % size, covariance, len(curve)).astype(float))
            for at in (row - column, row + column - 2 * start)
        )
        return np.asarray((scales**2 * by_lag + factors**2 * by_sum).real.clip(0) / 2)

    return scales * abs(found), variances
