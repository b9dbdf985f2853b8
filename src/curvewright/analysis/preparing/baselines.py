"""A polynomial through the parts of a curve that have no peaks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.ndimage import uniform_filter1d

from curvewright.analysis.preparing.curves import Curves, Linear, sparse
from curvewright.arrays import Floats, Mask

_MAD_TO_SD = 1.4826
_ROUNDS = 30
_SEARCHED_POINTS = 2000
_CLEAR_GAIN = 1.2
"""How many times as many points a higher degree must bring down to the noise."""


def baseline(curves: Curves, degree: int, ranges: Sequence[tuple[float, float]] = ()) -> Linear:
    """Fitted to the points within the ranges of x. With none, it finds the peaks itself."""
    count, terms = len(curves.row_x), degree + 1
    nothing = np.empty(0), np.empty(0, np.intp), np.empty(0, np.intp)
    lefts: list[tuple[Any, ...]] = [nothing]
    rights = lefts.copy()
    cuts = np.arange(1, len(curves.starts) - 1)
    present, used = (
        np.split(rows, np.searchsorted(curves.row_curve[rows], cuts))
        for rows in (curves.present, curves.used)
    )
    for curve, (own, rows) in enumerate(zip(present, used, strict=True)):
        x = curves.row_x[rows]
        if ranges:
            rows = rows[np.any([(x >= low) & (x <= high) for low, high in ranges], axis=0)]
        elif np.count_nonzero(np.diff(x)) > degree:
            rows = rows[_without_peaks(x, curves.row_y[rows], degree)[0]]
        if len(rows) and np.count_nonzero(np.diff(x := curves.row_x[rows])) >= degree:
            slots = curve * terms + np.arange(terms)
            values, fitted = _basis(curves.row_x[own], x, degree), _basis(x, x, degree)
            lefts.append((values.ravel(), own.repeat(terms), np.tile(slots, len(own))))
            weights = np.linalg.pinv(fitted).ravel()
            rights.append((weights, slots.repeat(len(rows)), np.tile(rows, terms)))
    left, right = (
        [np.concatenate(it) for it in zip(*each, strict=True)] for each in (lefts, rights)
    )
    back = sparse(left[0], left[1], left[2], (count, terms * len(used)))
    return curves.by_few(sparse(right[0], right[1], right[2], back.shape[::-1]), back)


def best_degree(curves: Curves) -> int:
    """A straight line, unless a bend clearly suits the longest curve better."""
    longest = np.diff(curves.starts).argmax()
    x, y = (each[curves.curve == longest] for each in (curves.x, curves.y))
    best, most = 1, 0
    for degree in (each for each in (1, 2, 3) if len(x) >= 10 * each):
        if (level := _without_peaks(x, y, degree)[1]) > _CLEAR_GAIN * most:
            best, most = degree, level
    return best


def _basis(x: Floats, fitted: Floats, degree: int) -> Floats:
    low, high = fitted[0], fitted[-1]
    return np.asarray(chebvander((2 * x - low - high) / (high - low or 1), degree), float)


def _without_peaks(x: Floats, y: Floats, degree: int) -> tuple[Mask, int]:
    """The points of the baseline, and how many searched points lie on it within their noise.

    A polynomial sinks to the foot of the peaks, whichever way they point. A peak is then a stretch
    that stays on one side of it, and somewhere stands clear of the noise.
    """
    block = np.arange(len(x)) // (1 + len(x) // _SEARCHED_POINTS)
    x, y = (np.bincount(block, each) / np.bincount(block) for each in (x, y))
    basis, window = _basis(x, x, degree), 1 + 2 * (len(x) // 100)
    fewest = max(degree + 2, len(x) // 10)
    noise = _MAD_TO_SD * np.median(abs(np.diff(y, 2))) / np.sqrt(6 * window) if len(y) > 2 else 0.0

    def residuals(kept: Mask) -> Floats:
        return np.asarray(
            uniform_filter1d(y - basis @ np.linalg.lstsq(basis[kept], y[kept])[0], window)
        )

    def sunk(sign: int) -> Mask:
        kept = np.ones(len(y), bool)
        for _ in range(_ROUNDS):
            heights = sign * residuals(kept)
            below = heights[heights <= 0]
            now = heights <= max(2 * noise, np.sqrt(np.sum(below**2) / max(len(below), 1)))
            if now.sum() < fewest or (now == kept).all():
                break
            kept = now
        return kept

    kept = min(map(sunk, (1, -1)), key=lambda it: float(np.quantile(abs(residuals(it)), 0.3)))
    for _ in range(3):
        heights = residuals(kept)
        is_clear = abs(heights) > 4 * max(noise, _MAD_TO_SD * np.median(abs(heights[kept])))
        stretch = np.r_[0, np.diff(heights > 0).cumsum()]
        now = np.bincount(stretch, is_clear)[stretch] == 0
        kept = now if now.sum() >= fewest else kept
    return kept[block], int(np.count_nonzero(abs(residuals(kept)) <= 3 * noise))
