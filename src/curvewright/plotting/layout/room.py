"""Finds an empty part of a pane, for the box of results."""

import math

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.plotting.layout.scales import Frame
from curvewright.plotting.scene.picture import Pane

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
    for marks in pane.marks:
        boxes += [marks.bars, np.column_stack([marks.x, marks.y] * 2)]
    for each in pane.others:
        boxes += [
            each.bars,
            np.hstack([each.markers] * 2),
            np.hstack([each.path[:-1], each.path[1:]]),
        ]
    boxes += [np.hstack([thin.path[:-1], thin.path[1:]]) for thin in pane.thin_curves]
    for line in pane.lines:
        ends = (line.path[:-1], line.path[1:]) if line.joined else (line.path, line.path)
        boxes.append(np.hstack(ends))
        if line.label:
            boxes.append(np.array([line.label.corners]))
    for polygon in (*pane.bands, *pane.prediction_bands):
        boxes.append(np.hstack([polygon, polygon[::-1]]))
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
