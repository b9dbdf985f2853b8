"""The points of a table as curves in the order of x, and their smoothing, slope and area."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array

from curvewright.arrays import Floats, Indices, Mask
from curvewright.data.groups import MOST_GROUPS
from curvewright.errors import InputError
from curvewright.fitting.linear_map import LinearMap
from curvewright.fitting.stencils import derivative_weights, interval_weights

MOST_WEIGHTS = 3 * 10**7
"""Rows times the points in a window."""
_BLOCK_CELLS = 2**16
_SHORTEST_SWEEP = 5
_WINDOWS = (5, 7, 9, 11, 15, 21, 29, 41, 61, 91, 131, 201)
_TRIED_POINTS = 4000


class Linear(NamedTuple):
    """Values that are a linear map of y, or were linearised."""

    values: Floats
    step: Callable[[LinearMap], LinearMap]
    """From how y moves with some errors to how the values do."""


def sparse(weights: Floats, rows: Indices, columns: Indices, shape: tuple[int, int]) -> csr_array:
    return csr_array((weights, (rows, columns)), shape=shape)


def selection(columns: Indices, width: int) -> csr_array:
    """Each row takes the value at its index, or nothing where that is -1."""
    taken = columns >= 0
    parts = np.ones(taken.sum()), columns[taken], np.r_[0, taken.cumsum()]
    return csr_array(parts, shape=(len(columns), width))


def spread_by(matrix: csr_array, values: Floats) -> Floats:
    """Their product. A row of the matrix that is empty has no value."""
    return np.where(np.diff(matrix.indptr) > 0, matrix @ values, np.nan)


class Curves:
    """The distinct x of each curve are its nodes. Rows that repeat an x are averaged there.

    ``curve`` numbers the curve of each row, or is -1. A row that is not ``used`` adds nothing, but
    is given the value that the others have at its x.
    """

    def __init__(self, x: Floats, y: Floats, used: Mask, curve: Indices) -> None:
        self.row_x, self.row_y, self.row_curve = x, y, curve
        present = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & (curve >= 0))
        self.present = present[np.lexsort((x[present], curve[present]))]
        """The rows that have a point, in order."""
        rows = self.used = self.present[used[self.present]]
        is_new = np.ones(len(rows), bool)
        is_new[1:] = (np.diff(x[rows]) != 0) | (np.diff(curve[rows]) != 0)
        self.x, self.curve = x[rows[is_new]], curve[rows[is_new]]
        self.starts = np.searchsorted(self.curve, np.arange(curve.max(initial=0) + 2))
        firsts = np.r_[np.flatnonzero(is_new), len(rows)]
        shares = np.repeat(1 / np.diff(firsts), np.diff(firsts))
        self.to_nodes: csr_array = csr_array((shares, rows, firsts), shape=(len(self.x), len(x)))
        self.y: Floats = self.to_nodes @ y

    def between(self, x: Floats, curve: Indices) -> csr_array:
        """From the nodes to these places, along straight lines. Outside a curve, a row is empty."""
        count = len(self.x)
        if not count:
            return csr_array((len(x), 0))
        # Complex numbers sort by their real part first.
        upper = np.searchsorted(self.curve + 1j * self.x, curve + 1j * x).clip(max=count - 1)
        lower = np.where(self.x[upper] == x, upper, (upper - 1).clip(0))
        inside = (self.curve[lower] == curve) & (self.curve[upper] == curve)
        inside &= (self.x[lower] <= x) & (x <= self.x[upper])
        on, off = (np.flatnonzero(inside & it) for it in (lower == upper, lower != upper))
        share = (x[off] - self.x[lower[off]]) / (self.x[upper[off]] - self.x[lower[off]])
        weights, nodes = (
            np.r_[np.ones(len(on)), share, 1 - share],
            np.r_[upper[on], upper[off], lower[off]],
        )
        return sparse(weights, np.r_[on, off, off], nodes, (len(x), count))

    @cached_property
    def to_rows(self) -> csr_array:
        return self.between(self.row_x, np.where(np.isnan(self.row_y), -1, self.row_curve))

    def each(self, weights_of: Callable[[Floats], csr_array]) -> csr_array:
        """The weights that every curve has for its own nodes."""
        return csr_array(block_diag([*map(weights_of, np.split(self.x, self.starts[1:-1]))]))

    def by(self, weights: csr_array) -> Linear:
        """A weighted sum of the nodes for each row. A row with no weights has no value."""
        return Linear(spread_by(weights, self.y), lambda it: it.then(self.to_nodes).then(weights))

    def by_few(self, take: csr_array, spread: csr_array) -> Linear:
        """By way of a few numbers for each curve, which ``take`` makes of the rows."""
        return Linear(spread_by(spread, take @ self.row_y), lambda it: it.common(take, spread))


def with_sweeps_apart(x: Floats, curve: Indices) -> Indices:
    """Where x goes up and down, as in a hysteresis loop, each sweep is a curve of its own."""
    rows = np.flatnonzero(np.isfinite(x) & (curve >= 0))
    rows = rows[np.argsort(curve[rows], kind="stable")]
    is_within, steps = np.diff(curve[rows]) == 0, np.sign(np.diff(x[rows]))
    moves = np.flatnonzero(is_within & (steps != 0))
    is_same_curve = np.diff(curve[rows[moves]]) == 0
    turns = np.flatnonzero(is_same_curve & (np.diff(steps[moves]) != 0)) + 1
    # The first and the last sweep of a curve may be cut short.
    lengths = np.diff(turns)[np.diff(curve[rows[moves[turns]]]) == 0]
    is_swept = 0 < len(turns) <= min(MOST_GROUPS, len(moves) / (2 * _SHORTEST_SWEEP))
    if not is_swept or (lengths < _SHORTEST_SWEEP).any():
        return curve
    is_first = np.r_[False, ~is_within]
    is_first[moves[turns] + 1] = True
    apart = np.full(len(x), -1)
    apart[rows] = is_first.cumsum()
    return apart


def _parabolas(curves: Curves, points: int, nodes: Indices, *, slopes: bool) -> csr_array:
    """At each node, the value or the slope of the least-squares parabola through its window.

    With even steps this is the filter of Savitzky and Golay (1964). Orthogonal polynomials keep it
    accurate where the steps span decades.
    """
    start, size = curves.starts[curves.curve[nodes]], np.diff(curves.starts)[curves.curve[nodes]]
    points = min(points, size.max(initial=1))
    if points * len(nodes) > MOST_WEIGHTS:
        raise InputError(
            f"With {len(nodes):,} rows, a window may have {MOST_WEIGHTS // len(nodes):,} points "
            "at most. To smooth more than that, bin the points first."
        )
    widths = np.minimum(points, size)
    firsts = np.clip(nodes - points // 2, start, start + size - widths)
    weights, places = np.empty((len(nodes), points)), np.empty((len(nodes), points), np.int32)
    for low in range(0, len(nodes), step := max(1, _BLOCK_CELLS // points)):
        block, offsets = slice(low, low + step), np.arange(points)[:, None]
        width, inside = widths[block], offsets < widths[block]
        at = firsts[block] + np.minimum(offsets, width - 1)
        span = np.where(width > 1, curves.x[at[-1]] - curves.x[at[0]], np.nan)
        d = (curves.x[at] - curves.x[nodes[block]]) / span * inside
        a = d.sum(axis=0) / width
        line = (d - a) * inside
        norm = (line**2).sum(axis=0)
        b, c = (d * line**2).sum(axis=0) / norm, norm / width
        bend = ((d - b) * line - c) * inside
        bend /= np.where(width > 2, (bend**2).sum(axis=0), np.inf)
        if slopes:
            found = (line / norm - (a + b) * bend) / span
        else:
            found = inside / width + np.nan_to_num((a * b - c) * bend - a * line / norm)
        weights[block], places[block] = found.T, at.T
    starts = np.arange(len(nodes) + 1) * points
    return csr_array((weights.ravel(), places.ravel(), starts), shape=(len(nodes), len(curves.x)))


def smoothed(curves: Curves, points: int, *, sharp: bool = False) -> Linear:
    """``sharp`` is for a fit, here and below: it gets what blurs the curve least."""
    if sharp:
        own = selection(
            np.where(np.isnan(curves.row_y), -1, np.arange(len(curves.row_y))), len(curves.row_y)
        )
        return Linear(curves.row_y, lambda it: it.then(own))
    return _at_rows(curves, _parabolas(curves, points, np.arange(len(curves.x)), slopes=False))


def derivative(curves: Curves, points: int = 3, *, sharp: bool = False) -> Linear:
    if sharp:
        return _at_rows(curves, curves.each(derivative_weights))
    return _at_rows(curves, _parabolas(curves, points, np.arange(len(curves.x)), slopes=True))


def _at_rows(curves: Curves, weights: csr_array) -> Linear:
    def step(errors: LinearMap) -> LinearMap:
        return errors.then(curves.to_nodes).then(weights).then(curves.to_rows)

    return Linear(spread_by(curves.to_rows, weights @ curves.y), step)


def best_window(curves: Curves) -> int:
    """The one that predicts the points best, by generalised cross-validation."""
    count = len(curves.x)
    widest = min(np.diff(curves.starts).max() / 3, MOST_WEIGHTS / max(count, 1))
    nodes = np.arange(0, count, 1 + count // _TRIED_POINTS)

    def score(points: int) -> float:
        local = _parabolas(curves, points, nodes, slopes=False)
        own = local.multiply(selection(nodes, count)).sum() / len(nodes)
        return float(np.mean((curves.y[nodes] - local @ curves.y) ** 2) / (1 - own) ** 2)

    return min((each for each in _WINDOWS if each <= widest), key=score, default=_WINDOWS[0])


def best_window_for_slopes(curves: Curves) -> int:
    """Three points, unless noise would be more than a tenth of the slopes that they give."""
    window, count = best_window(curves), len(curves.x)
    nodes = np.arange(0, count, 1 + count // _TRIED_POINTS)
    plain, calm = (_parabolas(curves, it, nodes, slopes=True) @ curves.y for it in (3, window))
    is_noisy = np.nansum((plain - calm) ** 2) > np.nansum(calm**2) / 100
    return window if is_noisy and np.diff(curves.starts).max() >= 3 * window else 3


def integral(curves: Curves, *, sharp: bool = False) -> Linear:
    """By trapezoids, from the lowest x of each curve."""
    is_first = np.diff(curves.curve, prepend=-1) != 0
    later, count = np.flatnonzero(~is_first), len(curves.x)
    halves = np.tile(np.diff(curves.x)[later - 1] / 2, 2)
    strips = sparse(halves, np.tile(later, 2), np.r_[later - 1, later], (count, count))
    strips = curves.each(interval_weights) if sharp else strips
    sums = [part.cumsum() for part in np.split(strips @ curves.y, curves.starts[1:-1])]

    def step(errors: LinearMap) -> LinearMap:
        return errors.then(strips @ curves.to_nodes).summed(is_first).then(curves.to_rows)

    return Linear(spread_by(curves.to_rows, np.concatenate(sums)), step)


def area(curves: Curves, low: float = -np.inf, high: float = np.inf) -> Linear:
    """Under the straight lines between the points, in every row of their curve."""
    left = np.flatnonzero(np.diff(curves.curve) == 0)
    x0, x1 = curves.x[left], curves.x[left + 1]
    a, b = np.clip(low, x0, x1), np.clip(high, x0, x1)
    share = ((a - x0) + (b - x0)) / 2 / (x1 - x0)
    weights, nodes = np.r_[(b - a) * (1 - share), (b - a) * share], np.r_[left, left + 1]
    count = len(curves.starts) - 1
    sums = sparse(weights, curves.curve[nodes], nodes, (count, len(curves.x)))
    sums.eliminate_zeros()
    has_area = np.r_[np.diff(sums.indptr) > 0, False][curves.row_curve]
    back = selection(np.where(has_area, curves.row_curve, -1), count)
    return curves.by_few(sums @ curves.to_nodes, back)


def interpolated(curves: Curves, x: Floats, curve: Indices) -> tuple[Linear, Floats]:
    """With the slope at each of these places."""
    between = curves.between(x, curve)
    slopes = _parabolas(curves, 3, np.arange(len(curves.x)), slopes=True) @ curves.y
    return curves.by(between), between @ slopes
