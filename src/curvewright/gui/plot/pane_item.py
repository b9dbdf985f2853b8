"""Paints one pane of a picture into a pyqtgraph view.

pyqtgraph's own scatter and error bar items take too long to refill on every frame, and do not
follow a log axis.
"""

from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from curvewright.arrays import Floats
from curvewright.gui import theme
from curvewright.gui.plot import stamper
from curvewright.gui.plot.thin_curve_painting import (
    dashed_pen,
    paint_grips,
    paint_tags,
    paint_thin_curves,
)
from curvewright.gui.theme import tinted
from curvewright.gui.widgets.plain import bold
from curvewright.plotting.layout.scales import Range
from curvewright.plotting.layout.thinning import Marks
from curvewright.plotting.scene.content import DASHES, Style
from curvewright.plotting.scene.overlay import Series
from curvewright.plotting.scene.picture import Line, Pane
from curvewright.plotting.scene.points import Kind

_SMOOTH = QPainter.RenderHint.Antialiasing
_SHAPES = {
    Kind.USED: "dot",
    Kind.OUTSIDE: "ring",
    Kind.EXCLUDED: "cross",
    Kind.DISCOUNTED: "diamond",
    Kind.HELD_OUT: "square",
    Kind.FAR_LEFT: "left",
    Kind.FAR_RIGHT: "right",
}


class PaneItem(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, view: Any) -> None:
        super().__init__()
        self.setParentItem(view)
        self.pane: Pane | None = None
        self.fit_range: Range | None = None
        self.selected: Floats = np.empty((0, 2))
        self.hovered: Floats = np.empty((0, 2))
        self.grid: tuple[list[float], list[float]] = [], []
        self.chosen_peak: int | None = None
        self._area = QRectF()
        self._rectangles = PrimitiveArray(QRectF, 4)

    def show_pane(self, pane: Pane | None, fit_range: Range | None) -> None:
        self.prepareGeometryChange()
        self.pane, self.fit_range, self.hovered = pane, fit_range, np.empty((0, 2))
        if pane is not None:
            self._area = QRectF(0, 0, pane.frame.x.pixels, pane.frame.y.pixels)
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: object) -> None:
        if (pane := self.pane) is None:
            return
        colours = theme.current()
        self._paint_grid(painter)
        self._paint_fit_range(painter)
        painter.setRenderHint(_SMOOTH)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for path, merit in pane.candidates:
            painter.setPen(QPen(tinted(colours.candidate, 0.06 + 0.55 * merit**3), 0))
            painter.drawPath(self._path(path))
        for series in pane.others:
            self._paint_series(painter, series)
        for line in pane.lines:
            if line.solid:
                self._paint_line(painter, line)
        for marks in pane.marks:
            self._paint_marks(painter, marks)
        painter.setRenderHint(_SMOOTH)
        painter.setPen(QPen(tinted(colours.band, 0.7), 1, Qt.PenStyle.DashLine))
        painter.setBrush(tinted(colours.band, 0.08))
        for polygon in pane.prediction_bands:
            painter.drawPath(self._path(polygon))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tinted(colours.band, 0.22))
        for polygon in pane.bands:
            painter.drawPath(self._path(polygon))
        paint_thin_curves(painter, pane.thin_curves, self._path)
        for line in pane.lines:
            if not line.solid:
                self._paint_line(painter, line)
        # A few points are each worth seeing, so they go over the curve. A crowd would bury it.
        for marks in pane.marks:
            if marks.size > 5:
                self._paint_markers(painter, marks)
        size = max((marks.size for marks in pane.marks), default=5) + 6
        self._stamp(painter, self.selected, "halo", size, colours.selection)
        self._stamp(painter, self.hovered, "ring", size + 2, colours.text)
        self._paint_labels(painter, pane)
        paint_tags(painter, pane.thin_curves, self._area.height())
        paint_grips(painter, pane.grips, self.chosen_peak, self._area.height())

    def _paint_grid(self, painter: QPainter) -> None:
        lines = [(x, 0.0, x, self._area.height()) for x in self.grid[0]]
        lines += [(0, y, self._area.width(), y) for y in self.grid[1]]
        self._fill(painter, np.array(lines), 1, QColor(theme.current().grid))

    def _paint_fit_range(self, painter: QPainter) -> None:
        if self.fit_range is None:
            return
        colours, width, height = theme.current(), self._area.width(), self._area.height()
        start, end = (round(each) for each in self.fit_range)
        for left, right in ((0, start), (end, width)):
            if right > left:
                painter.fillRect(QRectF(left, 0, right - left, height), tinted(colours.muted, 0.13))
        for edge in (start, end):
            painter.fillRect(QRectF(edge, 0, 1, height), QColor(colours.muted))
            painter.fillRect(QRectF(edge - 2, 0, 5, 18), QColor(colours.muted))

    def _paint_series(self, painter: QPainter, series: Series) -> None:
        dark, ratio = theme.current().dark, painter.device().devicePixelRatioF()
        colour = series.look.colour(dark)
        self._fill(painter, series.bars, 1, tinted(colour, 0.45))
        if len(series.markers):
            sprite = stamper.look_sprite(series.look, round(series.size), dark, ratio)
            stamper.repeat(painter, self._flipped(series.markers), sprite)
        if len(series.path):
            painter.setRenderHint(_SMOOTH)
            painter.setPen(QPen(QColor(colour), 0))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPath(self._path(series.path))

    def _paint_marks(self, painter: QPainter, marks: Marks) -> None:
        colour = _colour_of(marks) if marks.cloud is None else theme.current().cloud
        opacity = 0.8 if marks.size > 5 else 0.4
        self._fill(painter, marks.bars, marks.bar_width, tinted(colour, opacity))
        if marks.cloud is not None:
            self._fill(painter, marks.cloud, marks.size, QColor(colour))
        if marks.size <= 5:
            self._paint_markers(painter, marks)

    def _paint_markers(self, painter: QPainter, marks: Marks) -> None:
        size = marks.size if marks.cloud is None else marks.size + 1
        self._stamp(painter, marks.markers(), _SHAPES[marks.kind], size, _colour_of(marks))

    def _paint_line(self, painter: QPainter, line: Line) -> None:
        colour = _line_colour(line.style)
        if not line.joined:
            shape = "diamond" if line.style == Style.FIT else "square"
            self._stamp(painter, line.path, shape, 9, colour)
            return
        # On a long line, Qt is many times as slow with a wide pen.
        painter.setRenderHint(_SMOOTH, not line.solid)
        width = 0 if line.busy else 1.2 if len(line.path) == 2 else 2
        painter.setPen(
            dashed_pen(tinted(colour, 0.55 if line.solid else 1), DASHES[line.style], width)
        )
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPath(self._path(line.path))

    def _path(self, places: Floats) -> Any:
        return pg.arrayToQPath(places[:, 0], self._area.height() - places[:, 1], connect="finite")

    def _flipped(self, places: Floats) -> Floats:
        """Pairs of x, y, with y counted from the top as Qt does."""
        flipped = np.array(places, float)
        flipped[:, 1::2] = self._area.height() - flipped[:, 1::2]
        return flipped

    def _fill(self, painter: QPainter, segments: Floats, width: float, colour: QColor) -> None:
        if not len(segments):
            return
        corners = np.floor(self._flipped(segments)[:, [0, 3, 2, 1]] + 0.5 - width / 2)
        corners[:, 2:] += width - corners[:, :2]
        self._rectangles.resize(len(corners))
        self._rectangles.ndarray()[:] = corners
        painter.setRenderHint(_SMOOTH, False)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawRects(*self._rectangles.drawargs())

    def _stamp(
        self, painter: QPainter, places: Floats, shape: str, size: float, colour: str
    ) -> None:
        stamper.stamp(painter, self._flipped(places), shape, size, colour)

    def _paint_labels(self, painter: QPainter, pane: Pane) -> None:
        painter.setRenderHint(_SMOOTH)
        area = self._area.adjusted(4, 4, -4, -4)
        for line in pane.lines:
            if (label := line.label) is None:
                continue
            failed = line.style == Style.FAILED
            font = bold(self.getViewWidget().font(), failed)
            text = f"✕ {label.text}" if failed else label.text
            box = QFontMetricsF(font).boundingRect(text).adjusted(-6, -2, 6, 2)
            box.moveCenter(QPointF(label.x, self._area.height() - label.y))
            box.moveLeft(max(area.left(), min(box.left(), area.right() - box.width())))
            box.moveTop(max(area.top(), min(box.top(), area.bottom() - box.height())))
            colour, background = _line_colour(line.style), theme.current().background
            painter.setPen(QColor(colour))
            painter.setBrush(QColor(colour) if failed else tinted(background, 0.85))
            painter.drawRoundedRect(box, 4, 4)
            painter.setFont(font)
            painter.setPen(QColor(background if failed else theme.current().text))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _colour_of(marks: Marks) -> str:
    colours = theme.current()
    if marks.kind == Kind.HELD_OUT:
        return colours.selection
    if marks.kind == Kind.DISCOUNTED:
        return colours.bad
    if marks.kind in (Kind.OUTSIDE, Kind.EXCLUDED):
        return colours.excluded
    return colours.data if marks.size > 3.5 else colours.muted


def _line_colour(style: Style) -> str:
    colours = theme.current()
    return {
        Style.FIT: colours.fit,
        Style.FAILED: colours.bad,
        Style.STALE: colours.muted,
        Style.GUESS: colours.guess,
        Style.TRUTH: colours.candidate,
    }[style]
