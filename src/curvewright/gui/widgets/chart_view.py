"""Shows a chart. The wheel zooms, a drag pans, and the context menu exports it."""

import html
import math
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QFontMetricsF,
    QImage,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QVBoxLayout, QWidget

from curvewright.export import chart_layout as layout
from curvewright.export.chart import Chart, Panel, Shape
from curvewright.export.scene.scales import Frame, Range
from curvewright.gui import theme
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.chart_requests import requests_for
from curvewright.gui.widgets.pane_item import tinted
from curvewright.gui.widgets.plot_canvas import PaneView
from curvewright.gui.widgets.stamper import Stamper

_NARROWEST_PANEL = 170
_CROWD = 200


class ChartView(QWidget):
    """Put ``export_action`` on a button, so that it can be found without the context menu."""

    clicked = Signal(int, float, float)
    """The panel's index, and the values under the pointer."""
    zoomed = Signal(object)
    """Carries the ``Frame`` that the user has moved a panel to."""

    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent)
        self.chart: Chart | None = None
        self.plots: list[_Plot] = []
        self.name = name
        self._columns = self._count = 0
        self.setAccessibleName(name)
        self.canvas = pg.GraphicsLayoutWidget(self)
        self.canvas.setAccessibleName(f"{name}: plot")
        self.canvas.setMinimumSize(120, 90)
        self.canvas.ci.setContentsMargins(2, 4, 10, 0)
        self._key = _Key(self)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self._key)
        column.addWidget(self.canvas, 1)
        tip = "Save this plot as PDF, PNG or SVG"
        self.export_action: QAction = command(self, "Export…", self._export, tip=tip)
        self.copy_action = command(self, "Copy", self._copy, tip="Copy this plot as an image")
        self.addActions([self.export_action, self.copy_action])
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.show_chart(None)

    def show_chart(
        self, chart: Chart | None, *, keep_zoom: bool = False, only: int | None = None
    ) -> None:
        """``only`` picks one panel for the screen. An export still has them all."""
        self.chart = chart
        if chart and only is not None:
            chart = Chart(chart.panels[only : only + 1])
        panels = chart.panels if chart else ()
        self._count, is_new_grid = len(panels), len(panels) != self._count
        for action in self.actions():
            action.setEnabled(bool(panels))
        while len(self.plots) < len(panels):
            self.plots.append(_Plot(self))
            self.plots[-1].clicked.connect(partial(self.clicked.emit, len(self.plots) - 1))
            self.plots[-1].zoomed.connect(self.zoomed)
        self._arrange(force=is_new_grid)
        for plot, panel in zip(self.plots, panels, strict=False):
            plot.show_panel(panel, keep_zoom)
        self._key.show_key(chart)
        self._key.update()
        self.canvas.setBackground(theme.current().background)
        if requests := requests_for(self):
            requests.chart_changed.emit()

    def place_of(self, panel: int, x: float, y: float) -> QPoint:
        """Where these values are in ``canvas.viewport()``."""
        plot = self.plots[panel]
        along = QPointF(float(plot.frame.x.to_pixels(x)), float(plot.frame.y.to_pixels(y)))
        return QPoint(self.canvas.mapFromScene(plot.vb.mapViewToScene(along)))

    def refresh_theme(self) -> None:
        self.canvas.setBackground(theme.current().background)
        for plot in self.plots:
            plot.redraw()
        self._key.update()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.plots:
            self.refresh_theme()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(force=False)

    def _arrange(self, *, force: bool) -> None:
        count = self._count
        rows = math.ceil(count / max(self.width() // _NARROWEST_PANEL, 1)) or 1
        if count > 2 and self.height() / (rows + 1) > 0.75 * self.width() * rows / count:
            rows += 1
        columns = math.ceil(count / rows)
        if force or columns != self._columns:
            self._columns = columns
            self.canvas.ci.clear()
            for index, plot in enumerate(self.plots[:count]):
                self.canvas.addItem(plot, *divmod(index, columns))

    def _export(self) -> None:
        if requests := requests_for(self):
            requests.export_wanted.emit(self)

    def _copy(self) -> None:
        if requests := requests_for(self):
            requests.copy_wanted.emit(self)


class _Plot(pg.PlotItem):  # type: ignore[misc]
    clicked = Signal(float, float)
    zoomed = Signal(object)

    def __init__(self, owner: QWidget) -> None:
        super().__init__(viewBox=PaneView(lower=False), enableMenu=False)
        self._font = owner.font()
        self._panel: Panel | None = None
        self._zoomed = False
        self._drawing = _Drawing(self.vb)
        self.hideButtons()
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickLength=4, tickTextOffset=4, hideOverlappingLabels=False)
            axis.setStyle(textFillLimits=[(0, 10)], tickFont=self._font, tickAlpha=255)
        self.vb.sigResized.connect(self.redraw)
        self.vb.moved.connect(self._move)
        self.vb.reset.connect(self._reset)
        self.vb.clicked.connect(self._click)

    def show_panel(self, panel: Panel, keep_zoom: bool) -> None:
        self._panel, self._zoomed = panel, self._zoomed and keep_zoom
        self._show(self.frame if self._zoomed else layout.frame_of(panel))

    def redraw(self) -> None:
        if (panel := self._panel) is None:
            return
        colours, metrics = theme.current(), QFontMetricsF(self._font)
        letter, line = metrics.horizontalAdvance("0"), metrics.height()
        width, height = max(self.vb.width(), 10), max(self.vb.height(), 10)
        across = layout.ticks_of(panel.x, self.frame.x, width, 2.5 * letter, letter)
        up = layout.ticks_of(panel.y, self.frame.y, height, 1.5 * line)
        for side, title, found in (("bottom", panel.x.title, across), ("left", panel.y.title, up)):
            axis = self.getAxis(side)
            axis.setPen(colours.muted)
            axis.setTextPen(colours.text)
            axis.setLabel(html.escape(title), color=colours.text)
            axis.label.setFont(self._font)
            major = list(zip(found.values, found.labels, strict=True))
            axis.setTicks([major, [(at, "") for at in found.minor]])
        widest = max(map(metrics.horizontalAdvance, ["00", *up.labels]))
        self.getAxis("left").setWidth(widest + 12 + line * bool(panel.y.title))
        self.getAxis("bottom").setHeight(line + 10 + line * bool(panel.x.title))
        self.setTitle(html.escape(panel.title) or None, color=colours.text)
        self.titleLabel.item.setFont(self._font)
        # A long title must not widen its panel.
        self.titleLabel.setMinimumWidth(0)
        self.titleLabel._sizeHint[Qt.SizeHint.MinimumSize] = 0, line
        self.titleLabel._sizeHint[Qt.SizeHint.PreferredSize] = 0, line
        self.titleLabel.updateGeometry()
        self._drawing.grid = across.values, up.values
        self._drawing.prepareGeometryChange()
        self._drawing.update()

    def _show(self, frame: Frame) -> None:
        assert self._panel is not None
        self.frame = frame
        self._drawing.marks = layout.marks_of(self._panel, frame)
        self.redraw()

    def _move(self, across: Range | None, up: Range | None) -> None:
        self._zoomed = True
        sides = zip(self.frame, (across, up), (self.vb.width(), self.vb.height()), strict=True)
        moved = (s.part(ends[0] / size, ends[1] / size) if ends else s for s, ends, size in sides)
        self._show(Frame(*moved))
        self.zoomed.emit(self.frame)

    def _reset(self) -> None:
        if self._panel is not None:
            self.show_panel(self._panel, keep_zoom=False)

    def _click(self, _lower: bool, x: float, y: float, _adding: bool) -> None:
        across, up = x / self.vb.width(), y / self.vb.height()
        self.clicked.emit(
            float(self.frame.x.from_pixels(across)), float(self.frame.y.from_pixels(up))
        )


class _Drawing(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self, view: Any) -> None:
        super().__init__()
        self.setParentItem(view)
        self.marks: list[layout.Mark] = []
        self.grid: tuple[list[float], list[float]] = [], []

    def boundingRect(self) -> QRectF:
        view = self.parentItem()
        return QRectF(0, 0, view.width(), view.height()) if view else QRectF()

    def paint(self, painter: QPainter, *_: object) -> None:
        area = self.boundingRect()
        width, height = area.width(), area.height()
        painter.setPen(QColor(theme.current().grid))
        for x in self.grid[0]:
            painter.drawLine(QLineF(x * width, 0, x * width, height))
        for y in self.grid[1]:
            painter.drawLine(QLineF(0, (1 - y) * height, width, (1 - y) * height))
        for mark in self.marks:
            _paint(painter, mark, area)


class _Key(QWidget):
    """In rows above the panels, where it hides nothing."""

    _SAMPLE = 22

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._entries: dict[str, layout.Mark] = {}

    def show_key(self, chart: Chart | None) -> None:
        self._entries = {
            name: layout.key_mark(each) for name, each in (chart.key if chart else {}).items()
        }
        self.setAccessibleName(", ".join(self._entries))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.current().background)
            for (name, mark), place in zip(self._entries.items(), self._places(), strict=True):
                x, y = np.array([0.5]), np.array([0.5])
                if isinstance(mark, layout.Stroke):
                    x, y = np.arange(2.0), np.full(2, 0.5)
                elif isinstance(mark, layout.Fill):
                    x, y = np.array([0, 0, 1.0, 1]), np.array([0.2, 0.8, 0.8, 0.2])
                sample = QRectF(place.x(), place.y(), self._SAMPLE - 4, place.height())
                _paint(painter, mark._replace(x=x, y=y), sample)
                painter.setPen(theme.current().text)
                painter.drawText(place.adjusted(self._SAMPLE, 0, 0, 0), 0, name)

    def _places(self) -> list[QRect]:
        metrics, places = self.fontMetrics(), []
        left, top = 10, 2
        for name in self._entries:
            width = self._SAMPLE + metrics.horizontalAdvance(name) + 12
            if left > 10 and left + width > self.width() + 10:
                left, top = 10, top + metrics.height()
            places.append(QRect(left, top, width, metrics.height()))
            left += width
        return places

    def _fit(self) -> None:
        self.setFixedHeight(max((place.bottom() + 1 for place in self._places()), default=0))


def _paint(painter: QPainter, mark: layout.Mark, area: QRectF) -> None:
    colour = getattr(theme.current(), mark.ink)
    x, y = area.left() + mark.x * area.width(), area.bottom() - mark.y * area.height()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    match mark:
        case layout.Stroke():
            # On a long line, Qt is many times as slow with a wide pen.
            pen = QPen(QColor(colour), mark.width if len(x) < 2000 else 0)
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            if mark.dashes:
                pen.setDashPattern(mark.dashes)
            painter.setPen(pen)
            painter.drawPath(pg.arrayToQPath(x, y, connect="finite"))
        case layout.Fill():
            painter.fillPath(pg.arrayToQPath(x, y), tinted(colour, mark.opacity))
        case layout.Stamp(shape=Shape.DOT) if len(x) > _CROWD:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            Stamper().stamp(painter, np.column_stack([x, y]), "dot", mark.size, colour)
        case layout.Stamp():
            _stamp(painter, mark, x.tolist(), y.tolist(), QColor(colour))
        case layout.Raster():
            alpha = (255 * mark.opacity[::-1]).astype(np.uint32)
            pixels = np.ascontiguousarray(alpha << 24 | QColor(colour).rgb() & 0xFFFFFF)
            rows, columns = pixels.shape
            image = QImage(pixels.data, columns, rows, QImage.Format.Format_ARGB32)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(QPointF(x[0], y[1]), QPointF(x[1], y[0])), image)
        case layout.Words():
            box = QFontMetricsF(painter.font()).boundingRect(mark.text).adjusted(-3, 0, 3, 0)
            box.moveCenter(QPointF(x[0], y[0]))
            painter.fillRect(box, tinted(theme.current().background, 0.75))
            painter.setPen(QColor(colour))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, mark.text)


def _stamp(
    painter: QPainter, mark: layout.Stamp, across: list[float], down: list[float], colour: QColor
) -> None:
    r = mark.size / 2
    places = [QPointF(x, y) for x, y in zip(across, down, strict=True)]
    if mark.shape == Shape.DOT:
        painter.setPen(QPen(colour, mark.size, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(QPolygonF(places))
        return
    painter.setPen(QPen(colour, 1.6))
    slanted = mark.shape in (Shape.CROSS, Shape.SQUARE)
    a, b = (QPointF(r, r), QPointF(r, -r)) if slanted else (QPointF(r, 0), QPointF(0, r))
    for place in places:
        if mark.shape == Shape.RING:
            painter.drawEllipse(place, r, r)
        elif mark.shape in (Shape.CROSS, Shape.PLUS):
            painter.drawLines([QLineF(place - a, place + a), QLineF(place - b, place + b)])
        else:
            painter.drawPolygon(QPolygonF([place + a, place + b, place - a, place - b]))
