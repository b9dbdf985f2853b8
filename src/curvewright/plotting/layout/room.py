"""Finds an empty part of a pane, for the box of results."""

import math

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.plotting.layout.labels import corners_of
from curvewright.plotting.layout.marks import (
    Fill,
    Pane,
    Picture,
    PlacedPoints,
    Segments,
    Stamps,
    Stroke,
    Text,
)
from curvewright.plotting.layout.scales import Frame

_CELL = 4.0
_CLEARANCE = 8.0


def free_place(pane: Pane, width: float, height: float) -> tuple[float, float] | None:
    """The lower left pixel of an empty area of this size, as near a corner as can be.

    None if every place would hide a point, a bar or a curve.
    """
    ink = _ink(pane)
    across, up = (math.ceil((side + 2 * _CLEARANCE) / _CELL) for side in (width, height))
    if across > ink.shape[0] or up > ink.shape[1]:
        return None
    sums = np.pad(ink.cumsum(0).cumsum(1), [(1, 0), (1, 0)])
    covered = sums[across:, up:] - sums[:-across, up:] - sums[across:, :-up] + sums[:-across, :-up]
    x, y = np.nonzero(covered == 0)
    if not len(x):
        return None
    right, top = covered.shape[0] - 1 - x, covered.shape[1] - 1 - y
    best = (np.minimum(x + 0.5, right) + np.minimum(y + 1, top)).argmin()
    return float(x[best] * _CELL + _CLEARANCE), float(y[best] * _CELL + _CLEARANCE)


def _ink(pane: Pane) -> Mask:
    """Which cells of the pane have anything drawn in them."""
    boxes = [np.empty((0, 4))]
    for mark in pane.marks:
        match mark:
            case PlacedPoints():
                boxes.append(np.column_stack([mark.x, mark.y] * 2))
            case Stamps():
                boxes.append(np.hstack([mark.places] * 2))
            case Segments():
                boxes.append(mark.ends)
            case Stroke():
                boxes.append(np.hstack([mark.path[:-1], mark.path[1:]]))
            case Fill():
                boxes.append(np.hstack([mark.path, mark.path[::-1]]))
            case Picture():
                boxes.append(np.column_stack([mark.x, mark.y]).reshape(1, 4))
            case Text():
                boxes.append(np.array([corners_of(mark)]))
    return _covered(np.concatenate(boxes), pane.frame)


def _covered(boxes: Floats, frame: Frame) -> Mask:
    """Rows of two opposite corners, painted into a grid by summing marks at their corners."""
    shape = np.array([int(scale.pixels / _CELL) for scale in frame])
    boxes = boxes[np.isfinite(boxes).all(axis=1)] / _CELL
    first = np.floor(np.minimum(boxes[:, :2], boxes[:, 2:])).clip(0, shape).astype(int)
    last = (np.floor(np.maximum(boxes[:, :2], boxes[:, 2:])) + 1).clip(0, shape).astype(int)
    corners = np.zeros(shape + 1, int)
    for x, y, sign in ((first, first, 1), (first, last, -1), (last, first, -1), (last, last, 1)):
        np.add.at(corners, (x[:, 0], y[:, 1]), sign)
    covered: Mask = corners.cumsum(0).cumsum(1)[:-1, :-1] > 0
    return covered
