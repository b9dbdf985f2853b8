"""Finds the place along a curve where its label hides the fewest points."""

from collections.abc import Sequence

import numpy as np

from curvewright.arrays import Floats
from curvewright.plotting.layout.marks import Backing, PlacedPoints, Text
from curvewright.plotting.layout.scales import Frame
from curvewright.plotting.style import Style

_LETTER_WIDTH = 8.5
_HALF_HEIGHT = 14.0
_PLACES = 21
_MOST_OBSTACLES = 600
_FAVOURITE = 0.62
"""Of the frame's width."""


def place_label(
    text: str,
    style: Style,
    path: Floats,
    frame: Frame,
    points: Sequence[PlacedPoints],
    taken: Sequence[Text],
) -> Text | None:
    """A curve that misses the frame is labelled as such, even if it needs no label otherwise."""
    width, height = frame.x.pixels, frame.y.pixels
    x, y = path.T
    seen = frame.y.covers(y)
    seen[1:] |= np.abs(np.diff(y)) > height
    if seen.any() and not text:
        return None
    across = np.linspace(0, width, _PLACES)
    if seen.any():
        across = across.clip(x[seen].min(), x[seen].max())
        order = np.argsort(x[seen])
        up = np.interp(across, x[seen][order], y[seen][order])
    else:
        text = f"{text or 'Fit'}: out of view"
        up = np.full(_PLACES, 0.0 if (y < 0).any() else height)
    half = _half_width(text)
    shifts = np.array([0, 1.3, -1.3, 2.2, -2.2])[:, None] * _HALF_HEIGHT
    across = np.clip(across + 0 * shifts, half, width - half)
    up = np.clip(up + shifts, _HALF_HEIGHT + 2, height - _HALF_HEIGHT - 2)
    cost = (np.abs(across / width - _FAVOURITE) + np.abs(shifts) / 60) / 2
    for each in points:
        step = len(each.x) // _MOST_OBSTACLES + 1
        beside = np.abs(each.x[::step] - across[..., None]) < half
        cost += (beside & (np.abs(each.y[::step] - up[..., None]) < _HALF_HEIGHT + 4)).sum(axis=-1)
    for other in taken:
        beside = np.abs(other.x - across) < half + _half_width(other.text)
        cost += 1e6 * (beside & (np.abs(other.y - up) < 2 * _HALF_HEIGHT))
    best = cost.argmin()
    return Text(style, text, float(across.flat[best]), float(up.flat[best]), Backing.FLAG)


def corners_of(label: Text) -> tuple[float, float, float, float]:
    half = _half_width(label.text)
    return label.x - half, label.y - _HALF_HEIGHT, label.x + half, label.y + _HALF_HEIGHT


def _half_width(text: str) -> float:
    return _LETTER_WIDTH * len(text) / 2 + 12
