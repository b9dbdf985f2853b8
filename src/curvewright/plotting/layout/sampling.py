"""Follows a curve across a frame, to within a pixel."""

from collections.abc import Callable

import numpy as np

from curvewright.arrays import Floats, Indices, stretches
from curvewright.plotting.layout.scales import Frame, Range

Function = Callable[[Floats], Floats]

_PER_PIXEL = 4
_SPLIT = 6
_ROUNDS = 5
_MOST_SPLIT = 600
"""More rough intervals than this mean an oscillation, which is drawn by its envelope."""
_BISECTIONS = 24
_OVERSHOOT = 12.0
_GOLDEN = 0.6180339887498949


def sample(
    function: Function, frame: Frame, landmarks: Floats, span: Range
) -> tuple[Floats, Floats]:
    """Pixels across the span, and the function's values there. A NaN value breaks the line.

    ``landmarks`` are values of x that must not be stepped over, as a narrow peak may stand there.
    """

    def at(pixels: Floats) -> Floats:
        values = function(frame.x.from_pixels(pixels))
        return np.where(np.isfinite(values), values, np.nan)

    start, end = span
    count = int((end - start) * _PER_PIXEL) + 1
    marked = frame.x.to_pixels(landmarks)
    even = start + (np.arange(count) + _jitter(count)) * ((end - start) / count)
    x = np.sort(np.concatenate([span, even, marked[(marked > start) & (marked < end)]]))
    x = x[np.diff(x, prepend=-1) > 0]
    y = at(x)
    with np.errstate(all="ignore"):
        for _ in range(_ROUNDS):
            rough = _rough_intervals(x, heights(y, frame))
            if not len(rough):
                break
            steps = np.arange(_SPLIT) + _jitter(len(rough) * _SPLIT).reshape(-1, _SPLIT)
            extra = (x[rough, None] + (x[rough + 1] - x[rough])[:, None] * steps / _SPLIT).ravel()
            places = np.repeat(rough + 1, _SPLIT)
            x, y = np.insert(x, places, extra), np.insert(y, places, at(extra))
            if len(rough) > _MOST_SPLIT:
                break
        # Far from the origin, samples this close can be one and the same number.
        distinct = np.diff(frame.x.from_pixels(x), prepend=-np.inf) != 0
        x, y = _broken_at_poles(at, x[distinct], y[distinct], frame)
    kept = _outline(x, y)
    return x[kept], y[kept]


def band_polygons(x: Floats, low: Floats, high: Floats) -> list[Floats]:
    """One for each stretch where all three are finite."""
    return [
        np.column_stack([np.r_[x[a:b], x[a:b][::-1]], np.r_[low[a:b], high[a:b][::-1]]])
        for a, b in stretches(np.isfinite(x + low + high))
    ]


def heights(values: Floats, frame: Frame) -> Floats:
    """In pixels, and held just outside the frame, since painters choke on huge coordinates."""
    return np.clip(frame.y.to_pixels(values), -_OVERSHOOT, frame.y.pixels + _OVERSHOOT)


def _jitter(count: int) -> Floats:
    """Uneven steps, so that a fast oscillation cannot alias into a slow one."""
    index = np.arange(1, count + 1)
    phase: Floats = index * index * _GOLDEN
    return 0.05 + 0.9 * (phase - np.floor(phase))


def _rough_intervals(x: Floats, y: Floats) -> Indices:
    """Those beside a bend of more than a fraction of a pixel, or at the end of the domain."""
    chord = y[:-2] + (y[2:] - y[:-2]) * (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    bent = np.abs(y[1:-1] - chord) > 0.3
    rough = np.isnan(y[1:]) != np.isnan(y[:-1])
    rough[1:] |= bent
    rough[:-1] |= bent
    return np.flatnonzero(rough)


def _broken_at_poles(at: Function, x: Floats, y: Floats, frame: Frame) -> tuple[Floats, Floats]:
    """A pole is a leap against the slope on both sides, which halving does not make smaller."""
    rise = np.diff(y)
    against = (rise[1:-1] * rise[:-2] < 0) & (rise[1:-1] * rise[2:] < 0)
    leaps = 1 + np.flatnonzero(against & (np.abs(np.diff(heights(y, frame)))[1:-1] > 1))
    ends = np.array([x[leaps], y[leaps], x[leaps + 1], y[leaps + 1]])
    for _ in range(_BISECTIONS):
        if not len(leaps):
            return x, y
        left, before, right, after = ends
        middle = (left + right) / 2
        value = at(middle)
        in_left_half = np.abs(value - before) > np.abs(after - value)
        ends = np.where(in_left_half, [left, before, middle, value], [middle, value, right, after])
        persists = ~(np.abs(ends[3] - ends[1]) < np.abs(after - before))
        leaps, ends = leaps[persists], ends[:, persists]
    left, before, right, after = ends
    places = np.repeat(leaps + 1, 3)
    gap = np.column_stack([before, np.full(len(leaps), np.nan), after]).ravel()
    return np.insert(x, places, np.repeat(left, 3)), np.insert(y, places, gap)


def _outline(x: Floats, y: Floats) -> Indices:
    """The lowest and highest sample of each column of pixels, and the samples at each break."""
    gap = np.isnan(y)
    opens = np.diff(np.floor(x), prepend=-1) > 0
    opens[1:] |= gap[1:] != gap[:-1]
    starts, group = np.flatnonzero(opens), np.cumsum(opens) - 1
    kept = np.zeros(len(x), bool)
    for extreme in (np.minimum, np.maximum):
        hits = np.flatnonzero(y == extreme.reduceat(y, starts)[group])
        kept[hits[np.diff(group[hits], prepend=-1) > 0]] = True
    # Where the curve runs straight on into the next column, that column's first sample will do.
    kept[1:-1] &= opens[1:-1] | ~(
        ((y[:-2] < y[1:-1]) & (y[1:-1] < y[2:])) | ((y[:-2] > y[1:-1]) & (y[1:-1] > y[2:]))
    )
    edges = np.flatnonzero(gap[1:] != gap[:-1])
    kept[edges] = kept[edges + 1] = kept[[0, -1]] = True
    return np.flatnonzero(kept)
