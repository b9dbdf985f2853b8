"""Finds the empty places of a pane on the page, and keeps track of those that get taken."""

from functools import cached_property

import numpy as np

from curvewright.arrays import Floats
from curvewright.plotting.drawing.axis_drawing import FramedPane
from curvewright.plotting.layout.room import Room
from curvewright.plotting.regions import Rect


class Vacancy:
    """A ``Room``, in the page's points."""

    def __init__(self, framed: FramedPane) -> None:
        self._pane, self.rect = framed.pane, framed.rect
        x, y = framed.pane.frame
        self._scale = np.array([x.pixels / self.rect.width, -y.pixels / self.rect.height])
        self._origin = np.array([self.rect.left, self.rect.bottom])

    @cached_property
    def _room(self) -> Room:
        return Room(self._pane)

    def _pixels(self, places: Floats) -> Floats:
        pixels: Floats = (places - self._origin) * self._scale
        return pixels

    def _corners(self, rect: Rect) -> Floats:
        return self._pixels(np.array([[rect.left, rect.bottom], [rect.right, rect.top]])).ravel()

    def take(self, rect: Rect) -> None:
        self._room.take(self._corners(rect))

    def take_line(self, path: Floats) -> None:
        self._room.take_line(self._pixels(path))

    def hidden_by(self, rect: Rect) -> int:
        return self._room.hidden_by(self._corners(rect))

    def best(self, width: float, height: float) -> tuple[Rect, bool]:
        """Where this would hide least, and whether that is nothing."""
        corner, is_free = self._room.best(*np.abs(self._scale * (width, height)))
        left, bottom = (corner / self._scale + self._origin).tolist()
        return Rect(left, bottom - height, width, height), is_free
