"""Looks for patterns in residuals over two variables, which may cancel along either one.

The residuals are summed in cells, and then in cells twice as wide, and so on. At each size, two
tests are made: whether neighbouring cells agree, as under a ring or fringes, and whether any one
square stands out, as under a side lobe. Both measure a sum against its own terms, so noise that
varies over the surface does not mislead them.
"""

import math

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.lattice import Lattice, block_sums
from curvewright.fitting.numerics import special

_FEWEST_POINTS = 25


def has_pattern(x: Floats, y: Floats, pulls: Floats, false_alarm: float) -> bool:
    """The tests share ``false_alarm`` equally (Bonferroni). The time goes as the points."""
    if len(pulls) < _FEWEST_POINTS or not 0 < (largest := np.abs(pulls).max()) < math.inf:
        return False
    lattice, pulls = Lattice.of(x, y) or _cells(x, y), pulls / largest
    sums, squares = lattice.sums(pulls), lattice.sums(pulls * pulls)
    # A patch of empty bins has small residuals of one sign, which are no evidence.
    expected = lattice.sums() * (squares.sum() / len(pulls))
    sizes = max(math.ceil(math.log2(max(sums.shape))) - 1, 1)
    alarm = false_alarm / sizes / 2
    for size in range(sizes):
        if _agreement(sums) > -special().ndtri(alarm):
            return True
        # A few pixels cannot stand out far against their own squares, and are outliers if they do.
        if size and _stands_out(sums, squares, expected, alarm):
            return True
        sums, squares, expected = (block_sums(each, 2, 2) for each in (sums, squares, expected))
    return False


def _cells(x: Floats, y: Floats) -> Lattice:
    """For scattered points: strips with equal shares of them, with about one to a cell."""
    count = math.isqrt(len(x))
    shares = np.arange(1, count) / count
    edges = [np.unique(np.quantile(each, shares, method="lower")) for each in (x, y)]
    column, row = np.searchsorted(edges[0], x), np.searchsorted(edges[1], y)
    across, up = (np.append(each, math.inf) for each in edges)
    return Lattice(across, up, row * len(across) + column)


def _agreement(sums: Floats) -> float:
    """Of each cell with the next across and the next up, in standard normal units."""
    terms = [(sums[1:] * sums[:-1]).ravel(), (sums[:, 1:] * sums[:, :-1]).ravel()]
    spread = math.sqrt(sum(each @ each for each in terms))
    return float(sum(each.sum() for each in terms)) / spread if spread else 0.0


def _stands_out(sums: Floats, squares: Floats, expected: Floats, alarm: float) -> bool:
    """Of the squares of four cells, which overlap so that a lobe is near the middle of one."""

    def in_fours(cells: Floats) -> Floats:
        pairs = cells[1:] + cells[:-1]
        return pairs[:, 1:] + pairs[:, :-1]

    totals, variances = in_fours(sums), np.maximum(in_fours(squares), in_fours(expected))
    limit = special().ndtri(alarm / 2 / max(totals.size, 1))
    return bool((totals * totals > limit**2 * variances).any())
