"""Finds stray points by Rosner's method: the worst is set aside and judged against the rest, and
so on, since a few of them can hide one another."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats

FEW_POINTS = 150
ENOUGH_FOR_A_FEATURE = 40
_MOST = 25
_WIDEST_SPIKE = 3


class Strays(NamedTuple):
    positions: list[int]
    distance: float
    """Of the worst, in units of the scatter of the points that remain."""
    share: float
    """Of the sum of squares that is theirs."""

    @staticmethod
    def united(each: Sequence["Strays | None"]) -> "Strays | None":
        """Of several outputs. The share is that in the output where it is largest."""
        if not (found := [it for it in each if it]):
            return None
        positions, distances, shares = zip(*found, strict=True)
        return Strays([at for own in positions for at in own], max(distances), max(shares))


def find_strays(
    pulls: Floats, tangents: Floats | None, dof: int, least_scatter: float, false_alarm: float
) -> Strays | None:
    """``tangents`` has orthonormal rows that span what the parameters can do to the pulls.

    With few points it is needed, because one of them can drag the curve towards itself and so
    hide. ``least_scatter`` is 1 where σ is given, so that no point within its σ is a stray.
    """
    from scipy.special import stdtrit

    total = float(pulls @ pulls)
    most = max(1, min(max(3, len(pulls) // 20), (dof - 3) // 3, _MOST))
    removals = _largest(pulls, most) if tangents is None else _refitted(pulls, tangents, most)
    found, positions, worst = None, [], 0.0
    for count, (position, size, rest) in enumerate(removals, 1):
        positions.append(position)
        worst = max(worst, size)
        scatter = max(math.sqrt(max(rest, 1e-24 * total) / (dof - count)), least_scatter)
        chance = false_alarm / 2 / len(pulls) / (1 if count == 1 else 8)
        if size > -scatter * float(stdtrit(dof - count, chance)):
            found = Strays(positions.copy(), worst / scatter, 1 - rest / total)
        if rest < 1e-22 * total:
            break
    return found


def standing_alone(strays: Strays, x: Floats, pulls: Floats) -> Strays | None:
    """Without those that their neighbours lead up to, which are a feature that the model lacks."""
    order = np.argsort(x)
    ranks = np.flatnonzero(np.isin(order, strays.positions))
    ordinary = 2.5 * float(np.abs(pulls[strays.positions]).max()) / strays.distance
    kept: list[int] = []
    breaks = (np.diff(ranks) > 1) | (np.diff(np.sign(pulls[order[ranks]])) != 0)
    for run in np.split(ranks, np.flatnonzero(breaks) + 1):
        own = pulls[order[run]]
        least, most = np.abs(own).min(), np.abs(own).max()
        beside = order[[rank for rank in (run[0] - 1, run[-1] + 1) if 0 <= rank < len(x)]]
        drops = pulls[beside] * np.sign(own[0]) < max(least / 3, ordinary)
        # A longer run is a dropout if it is level, and ends at once on both sides.
        if drops.any() if len(run) <= _WIDEST_SPIKE else drops.all() and least > most / 2:
            kept += order[run].tolist()
    if not kept:
        return None
    sizes, before = np.abs(pulls[kept]), np.abs(pulls[strays.positions])
    share = strays.share * float(sizes @ sizes / (before @ before))
    return Strays(kept, strays.distance * float(sizes.max() / before.max()), share)


def _largest(pulls: Floats, most: int) -> Iterator[tuple[int, float, float]]:
    """Each point's position and size, and the sum of squares that is left without it."""
    squares = pulls**2
    far = np.argpartition(squares, -most)[-most:]
    far = far[np.argsort(-squares[far])]
    squares[far] = 0
    rests = squares.sum() + np.cumsum(pulls[far[::-1]] ** 2)[::-1] - pulls[far] ** 2
    yield from zip(far.tolist(), np.abs(pulls[far]).tolist(), rests.tolist(), strict=True)


def _refitted(pulls: Floats, tangents: Floats, most: int) -> Iterator[tuple[int, float, float]]:
    """As ``_largest``, with the linearised fit redone after each point goes."""
    leftover = np.eye(len(pulls)) - tangents.T @ tangents
    for _ in range(most):
        freedom = leftover.diagonal()
        sizes = np.where(freedom > 0.01, np.abs(pulls) / np.sqrt(freedom), 0)
        position = int(sizes.argmax())
        if not sizes[position] > 0:
            return
        column = leftover[position] / freedom[position]
        pulls = pulls - column * pulls[position]
        leftover = leftover - np.outer(column, leftover[position])
        yield position, float(sizes[position]), float(pulls @ pulls)
