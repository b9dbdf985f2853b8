"""Shows one pane in a pyqtgraph view, with what the pointer can take hold of."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from curvewright.arrays import Floats
from curvewright.gui import theme
from curvewright.gui.plot.painting import colour_of, paint_mark
from curvewright.gui.theme import tinted
from curvewright.plotting.layout.marks import Grip, Pane, Stamps
from curvewright.plotting.layout.scales import BREAK, Range
from curvewright.plotting.style import Ink, Shape, marker

_GRIP_RADIUS = 4.5


class PaneItem(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, view: Any) -> None:
        super().__init__()
        self.setParentItem(view)
        self.pane: Pane | None = None
        self.fit_range: Range | None = None
        """The pane's, or where it is being dragged to."""
        self.selected: Floats = np.empty((0, 2))
        self.hovered: Floats = np.empty((0, 2))
        self.chosen_peak: int | None = None
        self._grid: tuple[list[float], list[float]] = [], []
        self._area = QRectF()

    def show_pane(self, pane: Pane, grid: tuple[list[float], list[float]]) -> None:
        self.prepareGeometryChange()
        self.pane, self.fit_range, self._grid = pane, pane.fit_range, grid
        self.hovered = np.empty((0, 2))
        self._area = QRectF(0, 0, pane.frame.x.pixels, pane.frame.y.pixels)
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: object) -> None:
        if (pane := self.pane) is None:
            return
        painter.setFont(self.getViewWidget().font())
        self._paint_ground(painter, self._area.width(), self._area.height())
        size = max((each.size for each in pane.points), default=5) + 6
        selected = Stamps(marker(Ink.SELECTION, Shape.CIRCLE, size), self.selected)
        hovered = Stamps(marker(Ink.DATA, Shape.CIRCLE, size + 2), self.hovered)
        for mark in (*pane.marks, selected, hovered):
            paint_mark(painter, mark, self._area)
        if (gap := pane.frame.x.break_pixel) is not None:
            self._paint_break(painter, gap)
        for grip in pane.find(Grip):
            self._paint_grip(painter, grip)

    def _paint_ground(self, painter: QPainter, width: float, height: float) -> None:
        """The grid, and the fit range with a handle on each edge."""
        colours = theme.current()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for x in self._grid[0]:
            painter.fillRect(QRectF(int(x), 0, 1, height), QColor(colours.grid))
        for y in self._grid[1]:
            painter.fillRect(QRectF(0, int(height - y), width, 1), QColor(colours.grid))
        if self.fit_range is None:
            return
        start, end = (round(each) for each in self.fit_range)
        for left, right in ((0, start), (end, width)):
            if right > left:
                painter.fillRect(QRectF(left, 0, right - left, height), tinted(colours.muted, 0.13))
        for edge in (start, end):
            painter.fillRect(QRectF(edge, 0, 1, height), QColor(colours.muted))
            painter.fillRect(QRectF(edge - 2, 0, 5, 18), QColor(colours.muted))

    def _paint_break(self, painter: QPainter, middle: float) -> None:
        """A clear strip from top to bottom, between 0 and the rest of a log axis."""
        colours, height = theme.current(), self._area.height()
        painter.fillRect(QRectF(middle - BREAK, 0, 2 * BREAK, height), QColor(colours.background))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(tinted(colours.muted, 0.35), 1, Qt.PenStyle.DotLine))
        for x in (middle - BREAK, middle + BREAK):
            painter.drawLine(QPointF(x, 0), QPointF(x, height))

    def _paint_grip(self, painter: QPainter, grip: Grip) -> None:
        """A disc moves a peak and a square widens it. Those of the chosen peak are filled."""
        colour, centre = colour_of(grip.style), QPointF(grip.x, self._area.height() - grip.y)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour, 1.8))
        is_chosen = grip.term == self.chosen_peak
        painter.setBrush(colour if is_chosen else QColor(theme.current().background))
        if grip.side:
            painter.drawRect(QRectF(centre - QPointF(3, 3), centre + QPointF(3, 3)))
        else:
            painter.drawEllipse(centre, _GRIP_RADIUS, _GRIP_RADIUS)
