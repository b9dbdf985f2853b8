"""Finds an empty part of a pane, for a legend, a box or an inset."""

import math

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.plotting.layout.labels import corners_of
from curvewright.plotting.layout.marks import (
    Fill,
    Mark,
    Pane,
    Picture,
    PlacedPoints,
    Segments,
    Stamps,
    Stroke,
    Text,
)

_CELL = 4.0
_CLEARANCE = 8.0
_WORDS = 20
_CUTS = 32


class Room:
    """Which parts of a pane have anything in them. Lengths are in its pixels."""

    def __init__(self, pane: Pane) -> None:
        self._shape = np.array([max(int(scale.pixels / _CELL), 1) for scale in pane.frame])
        boxes = (_boxes(mark) for each in (pane, pane.twin) if each for mark in each.marks)
        self._weights = self._covered(np.concatenate([np.empty((0, 4)), *boxes])).astype(int)

    def take(self, corners: Floats) -> None:
        """Words count for more than data, where something has to be hidden."""
        self._weights[self._covered(corners.reshape(1, 4))] = _WORDS

    def take_line(self, path: Floats) -> None:
        self._weights += self._covered(_along(path))

    def hidden_by(self, corners: Floats) -> int:
        return int(self._weights[self._covered(corners.reshape(1, 4))].sum())

    def best(self, width: float, height: float) -> tuple[Floats, bool]:
        """The lower left corner at which this would hide least, and whether that is nothing.

        Of equal places, it is the nearest to a corner of the pane.
        """
        needed = [math.ceil((side + 2 * _CLEARANCE) / _CELL) for side in (width, height)]
        across, up = np.minimum(needed, self._shape)
        sums = np.pad(self._weights.cumsum(0).cumsum(1), [(1, 0), (1, 0)])
        hidden = sums[across:, up:] - sums[:-across, up:] - sums[across:, :-up]
        hidden += sums[:-across, :-up]
        x, y = np.nonzero(hidden == hidden.min())
        right, top = hidden.shape[0] - 1 - x, hidden.shape[1] - 1 - y
        best = (np.minimum(x + 0.5, right) + np.minimum(y + 1, top)).argmin()
        is_free = not hidden.min() and [across, up] == needed
        return np.array([x[best], y[best]]) * _CELL + _CLEARANCE, is_free

    def _covered(self, boxes: Floats) -> Mask:
        """Rows of two opposite corners, painted into the grid by summing marks at their corners."""
        shape, boxes = self._shape, boxes[np.isfinite(boxes).all(axis=1)] / _CELL
        first = np.floor(np.minimum(boxes[:, :2], boxes[:, 2:])).clip(0, shape).astype(int)
        last = (np.floor(np.maximum(boxes[:, :2], boxes[:, 2:])) + 1).clip(0, shape).astype(int)
        corners = np.zeros(shape + 1, int)
        for x, y, by in ((first, first, 1), (first, last, -1), (last, first, -1), (last, last, 1)):
            np.add.at(corners, (x[:, 0], y[:, 1]), by)
        covered: Mask = corners.cumsum(0).cumsum(1)[:-1, :-1] > 0
        return covered


def _boxes(mark: Mark) -> Floats:
    """Rows of two opposite corners, which together hold its ink."""
    match mark:
        case PlacedPoints():
            return np.column_stack([mark.x, mark.y] * 2)
        case Stamps():
            return np.hstack([mark.places - mark.style.size / 2, mark.places + mark.style.size / 2])
        case Segments():
            return mark.ends
        case Stroke():
            return _along(mark.path)
        case Fill():
            return np.hstack([mark.path, mark.path[::-1]])
        case Picture():
            return np.column_stack([mark.x, mark.y]).reshape(1, 4)
        case Text():
            return np.array([corners_of(mark)])
    return np.empty((0, 4))


def _along(path: Floats) -> Floats:
    """A long slanting step is cut up, or it would take all the room beside it."""
    steps = np.hstack([path[:-1], path[1:]])
    steps = steps[np.isfinite(steps).all(axis=1)]
    is_long = np.abs(steps[:, 2:] - steps[:, :2]).min(axis=1) > 3 * _CELL
    cuts = np.linspace(steps[is_long, :2], steps[is_long, 2:], _CUTS + 1)
    return np.vstack([steps[~is_long], np.dstack([cuts[:-1], cuts[1:]]).reshape(-1, 4)])
