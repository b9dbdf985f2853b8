"""Shows a chart. The wheel zooms, a drag pans, and the context menu exports it."""

import html
import math
from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QLineF, QObject, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QColor,
    QFontMetricsF,
    QPainter,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from curvewright.gui import theme
from curvewright.gui.events import on_event
from curvewright.gui.plot.pane_view import PaneView, plot_around, title_axis
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.chart_painting import ChartKey, paint_mark
from curvewright.gui.widgets.chart_requests import requests_for
from curvewright.gui.widgets.layouts import vbox
from curvewright.plotting import chart_layout as layout
from curvewright.plotting.chart import Chart, Panel
from curvewright.plotting.layout.scales import Frame, Range

_NARROWEST_PANEL = 170
_LINES_FOR_LONG_KEY = 11
"""Of text. In a lower chart, a key of several rows would leave little of the plot."""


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
        self._key = ChartKey(self)
        self.setLayout(vbox(self._key, self.canvas, grow=[1], margins=0, spacing=0))
        tip = "Save this plot as PDF, PNG or SVG"
        self.export_action: QAction = command(self, "Export…", self._export, tip=tip)
        self.copy_action = command(self, "Copy", self._copy, tip="Copy this plot as an image")
        self.addActions([self.export_action, self.copy_action])
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.show_chart(None)
        self._follow_theme()
        on_event(self, self._follow_theme, QEvent.Type.PaletteChange)

    def show_chart(self, chart: Chart | None, *, only: int | None = None) -> None:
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
        self._key.show_key(chart.key if chart else {})
        self._arrange(force=is_new_grid)
        for plot, panel in zip(self.plots, panels, strict=False):
            plot.show_panel(panel)
        if requests := requests_for(self):
            requests.chart_changed.emit()

    def _follow_theme(self) -> None:
        self.canvas.setBackground(theme.current().background)
        for plot in self.plots:
            plot.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange(force=False)

    def _arrange(self, *, force: bool) -> None:
        is_low = self.height() < _LINES_FOR_LONG_KEY * self.fontMetrics().height()
        self._key.setVisible(not is_low or self._key.fits_one_row(self.width()))
        count = self._count
        rows = math.ceil(count / max(self.width() // _NARROWEST_PANEL, 1)) or 1
        if count > 2 and self.height() / (rows + 1) > 0.75 * self.width() * rows / count:
            rows += 1
        columns = math.ceil(count / rows)
        if force or columns != self._columns:
            self._columns = columns
            self.canvas.ci.clear()
            for index, plot in enumerate(self.plots[:count]):
                self.canvas.addItem(plot.item, *divmod(index, columns))

    def _export(self) -> None:
        if requests := requests_for(self):
            requests.export_wanted.emit(self)

    def _copy(self) -> None:
        if requests := requests_for(self):
            requests.copy_wanted.emit(self)


class _Plot(QObject):
    clicked = Signal(float, float)
    zoomed = Signal(object)

    def __init__(self, owner: QWidget) -> None:
        super().__init__(owner)
        self._font = owner.font()
        self._panel: Panel | None = None
        self.vb = PaneView(lower=False)
        self.item = plot_around(self.vb, self._font)
        self._drawing = _Drawing(self.vb)
        self.vb.sigResized.connect(self.redraw)
        self.vb.moved.connect(self._move)
        self.vb.reset.connect(self._reset)
        self.vb.clicked.connect(self._click)

    def show_panel(self, panel: Panel) -> None:
        self._panel = panel
        self._show(layout.frame_of(panel))

    def redraw(self) -> None:
        if (panel := self._panel) is None:
            return
        colours, metrics = theme.current(), QFontMetricsF(self._font)
        letter, line = metrics.horizontalAdvance("0"), metrics.height()
        width, height = max(self.vb.width(), 10), max(self.vb.height(), 10)
        across = layout.ticks_of(panel.x, self.frame.x, width, 2.5 * letter, letter)
        up = layout.ticks_of(panel.y, self.frame.y, height, 1.5 * line)
        upright = metrics.elidedText(panel.y.title, Qt.TextElideMode.ElideMiddle, height + 8)
        for side, title, found in (("bottom", panel.x.title, across), ("left", upright, up)):
            title_axis(axis := self.item.getAxis(side), title, self._font)
            major = list(zip(found.values, found.labels, strict=True))
            axis.setTicks([major, [(at, "") for at in found.minor]])
        widest = max(map(metrics.horizontalAdvance, ["00", *up.labels]))
        self.item.getAxis("left").setWidth(widest + 12 + line * bool(panel.y.title))
        self.item.getAxis("bottom").setHeight(line + 10 + line * bool(panel.x.title))
        self.item.setTitle(html.escape(panel.title) or None, color=colours.text)
        self.item.titleLabel.item.setFont(self._font)
        # A long title must not widen its panel.
        self.item.titleLabel.setMinimumWidth(0)
        self.item.titleLabel._sizeHint[Qt.SizeHint.MinimumSize] = 0, line
        self.item.titleLabel._sizeHint[Qt.SizeHint.PreferredSize] = 0, line
        self.item.titleLabel.updateGeometry()
        self._drawing.grid = across.values, up.values
        self._drawing.prepareGeometryChange()
        self._drawing.update()

    def _show(self, frame: Frame) -> None:
        assert self._panel is not None
        self.frame = frame
        self._drawing.marks = layout.marks_of(self._panel, frame)
        self.redraw()

    def _move(self, across: Range | None, up: Range | None) -> None:
        sides = zip(self.frame, (across, up), (self.vb.width(), self.vb.height()), strict=True)
        moved = (s.part(ends[0] / size, ends[1] / size) if ends else s for s, ends, size in sides)
        self._show(Frame(*moved))
        self.zoomed.emit(self.frame)

    def _reset(self) -> None:
        if self._panel is not None:
            self.show_panel(self._panel)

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
            paint_mark(painter, mark, area)
