"""Finds where raw values start or end abruptly, as at a detector's threshold."""

import math

import numpy as np

from curvewright.arrays import Floats

_FEWEST = 150
_MOST_STRAYS = 0.05
_JUMP = 6
"""The least ratio of the values just above a threshold to those in thrice that width below."""
_STRAY_COST, _CONVINCING = 3.0, 8.0
"""In ln(likelihood): of calling one value a stray, and what leaving out strays must gain."""


def abrupt_end(ordered: Floats, side: int, step: float) -> float | None:
    """The last value before the density drops, on the low side (−1) or the high one (1).

    None for a tail. ``step`` is that of the lattice that the values are on, if any.
    """
    if len(ordered) < _FEWEST or ordered[0] == ordered[-1]:
        return None
    values = ordered if side < 0 else -ordered[::-1]
    with np.errstate(all="ignore"):
        first = _rise(values, step)
        if step and (second := _after_part_filled(values[first or 0 :], step)):
            first = (first or 0) + second
    return None if first is None else -side * float(values[first])


def _rise(values: Floats, step: float) -> int | None:
    """The first index with next to nothing below it, and a level density above it."""
    places = np.flatnonzero(np.diff(values[: int(_MOST_STRAYS * len(values))], prepend=-np.inf))
    starts = values[places]
    reach = np.maximum(values[places + 2 * math.isqrt(len(values))] - starts, 3 * step)
    marks = [np.searchsorted(values, starts + n * reach - step / 2) for n in (-1, 1 / 3, 1, 2)]
    below, at_once, near = places - marks[0], marks[1] - places, marks[2] - places
    further = marks[3] - marks[2]
    is_level = (4.5 * at_once > near) & (near < 4 * further) & (further < 1.6 * near)
    if not (is_abrupt := is_level & (_JUMP * below < at_once)).any():
        return None
    density = (near / reach)[is_abrupt][0]
    gains = density * (starts - values[0]) - _STRAY_COST * places
    best = int(np.argmax(np.where(is_abrupt, gains, -np.inf)))
    if gains[best] > _CONVINCING:
        return int(places[best])
    return 0 if is_abrupt[0] else None


def _after_part_filled(values: Floats, step: float) -> int:
    """The size of the first level, if it is too low for the decay after it. Otherwise 0.

    Rounded times are so: only those from 0 to 0.5 give a 0.
    """
    levels = np.rint((values - values[0]) / step)
    if step == 1 and levels.var() < (1.1 + 4 / math.sqrt(len(levels))) * levels.mean():
        return 0  # As narrow as Poisson counts, whose lowest level is rightly low.
    span = max(2.0, levels[int(0.3 * len(levels))])
    first, *rest = np.searchsorted(levels, [0.5, 1.5, span + 0.5, 2 * span + 0.5])
    second, near, further = rest[0] - first, rest[1] - first, rest[2] - rest[1]
    if not (near / 10 < further < 1.3 * near and second > 0.8 * near / span):
        return 0
    expected = near / np.mean((further / near) ** (np.arange(1, min(span, 1e4) + 1) / span)) / span
    return int(first) if first < expected - max(0.15 * expected, 3 * math.sqrt(expected)) else 0
