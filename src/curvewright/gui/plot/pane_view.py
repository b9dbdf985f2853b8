"""One pane of a plot, and the mouse gestures on it.

It keeps no ranges of its own, and reports each gesture in pixels from its lower left corner.
"""

import math
from enum import Enum
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPen
from PySide6.QtWidgets import QGraphicsRectItem

from curvewright.gui import theme
from curvewright.gui.plot.pane_item import PaneItem
from curvewright.gui.theme import tinted
from curvewright.plotting.layout.marks import Grip
from curvewright.plotting.layout.scales import Range

_GRIP = 6
_ZOOM_PER_NOTCH = 1.25
_ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class Tool(Enum):
    PAN = "Pan"
    SELECT = "Select"
    EXCLUDE = "Exclude"
    RANGE = "Range"
    PEAKS = "Peaks"


_PANNING = (Tool.PAN, Tool.PEAKS)


class PaneView(pg.ViewBox):  # type: ignore[misc]
    """One pane. ``index`` is its place among the canvas's."""

    moved = Signal(object, object)
    """The pixels across and up that should fill the pane. None leaves an axis alone."""
    clicked = Signal(int, float, float, bool)
    boxed = Signal(int, object, object, bool)
    """These two carry ``index``, the place, and whether to add to the selection."""
    range_dragged = Signal(object, object)
    """The new pixel of each end. None leaves that end where it is."""
    reset = Signal()
    peak_wanted = Signal(float, float)
    grip_taken = Signal(object)
    grip_dragged = Signal(float, float)
    """How far, since it was taken."""

    def __init__(self, index: int) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.setRange(xRange=(0, 1), yRange=(0, 1))
        self.index = index
        self.tool = Tool.PAN
        self.item = PaneItem(self)
        self._box = QGraphicsRectItem(self)
        self._box.hide()
        self._held_edge: int | None = None
        self._other_edge = 0.0
        self._held_grip: Grip | None = None

    @property
    def has_residuals(self) -> bool:
        pane = self.item.pane
        return bool(self.index and pane and pane.panel.height < 1)

    def pixel(self, scene_position: QPointF) -> tuple[float, float]:
        local = self.mapFromScene(scene_position)
        return local.x(), self.height() - local.y()

    def edge_near(self, x: float) -> int | None:
        distances = [abs(x - edge) for edge in self.item.fit_range or ()]
        return distances.index(min(distances)) if min(distances, default=math.inf) < _GRIP else None

    def grip_near(self, x: float, y: float) -> Grip | None:
        grips = self.item.pane.find(Grip) if self.item.pane else []
        nearest = min(grips, key=lambda grip: math.hypot(grip.x - x, grip.y - y), default=None)
        return nearest if nearest and math.hypot(nearest.x - x, nearest.y - y) < 2 * _GRIP else None

    def _click_for_peak(self, x: float, y: float) -> None:
        """A shoulder often stands just where its neighbour has the grip of a flank."""
        if (grip := self.grip_near(x, y)) and not grip.side:
            self.grip_taken.emit(grip)
        else:
            self.peak_wanted.emit(x, y)

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        factor = _ZOOM_PER_NOTCH ** (-event.delta() / 120)
        x, y = self.pixel(event.scenePos())
        across = x - x * factor, x + (self.width() - x) * factor
        self._move(across, (y - y * factor, y + (self.height() - y) * factor), axis)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            if event.double() and self.tool == Tool.PAN:
                self.reset.emit()
            elif self.tool == Tool.PEAKS and not self.index:
                if not event.double():
                    self._click_for_peak(*self.pixel(event.scenePos()))
            else:
                adding = bool(event.modifiers() & _ADDING)
                self.clicked.emit(self.index, *self.pixel(event.scenePos()), adding)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            return
        event.accept()
        start, now = self.pixel(event.buttonDownScenePos()), self.pixel(event.scenePos())
        in_pane = axis is None and event.button() == Qt.MouseButton.LeftButton
        adding = bool(event.modifiers() & _ADDING)
        if event.isStart():
            self._held_edge = self.edge_near(start[0]) if in_pane else None
            if self._held_edge is not None and self.item.fit_range:
                self._other_edge = self.item.fit_range[1 - self._held_edge]
            self._held_grip = self.grip_near(*start) if in_pane else None
            if self._held_grip is not None:
                self.grip_taken.emit(self._held_grip)
        if self._held_grip is not None:
            self.grip_dragged.emit(now[0] - start[0], now[1] - start[1])
        elif self._held_edge is not None:
            ends = (now[0], None) if self._held_edge == 0 else (None, now[0])
            self._drag_range(_ordered(self._other_edge, now[0]), ends, event.isFinish())
        elif in_pane and self.tool == Tool.RANGE:
            self._drag_range(_ordered(start[0], now[0]), (start[0], now[0]), event.isFinish())
        elif in_pane and (self.tool not in _PANNING or adding or self._box.isVisible()):
            self._drag_box(start, now, adding, event.isFinish())
        elif not event.isFinish():
            last = self.pixel(event.lastScenePos())
            dx, dy = last[0] - now[0], last[1] - now[1]
            self._move((dx, self.width() + dx), (dy, self.height() + dy), axis)

    def _drag_range(self, shown: Range, ends: tuple[float | None, ...], finished: bool) -> None:
        self.item.fit_range = shown
        self.item.update()
        if finished:
            self.range_dragged.emit(*ends)

    def _drag_box(self, start: Range, now: Range, adding: bool, finished: bool) -> None:
        across, up = _ordered(start[0], now[0]), _ordered(start[1], now[1])
        colour = theme.current().selection
        self._box.setPen(QPen(QColor(colour), 1, Qt.PenStyle.DashLine))
        self._box.setBrush(tinted(colour, 0.12))
        corners = (QPointF(x, self.height() - y) for x, y in (start, now))
        self._box.setRect(QRectF(*corners).normalized())
        self._box.setVisible(not finished)
        if finished and self.tool not in _PANNING:
            across = max(across[0], 0), min(across[1], self.width())
            self.boxed.emit(self.index, across, (max(up[0], 0), min(up[1], self.height())), adding)
        elif finished and min(across[1] - across[0], up[1] - up[0]) > _GRIP:
            self._move(across, up, None)

    def _move(self, across: Range, up: Range, axis: int | None) -> None:
        """On an axis, only that one moves. The residuals always choose their own height."""
        upright = axis != 0 and not self.has_residuals
        self.moved.emit(None if axis == 1 else across, up if upright else None)


def _ordered(one: float, other: float) -> Range:
    return min(one, other), max(one, other)
