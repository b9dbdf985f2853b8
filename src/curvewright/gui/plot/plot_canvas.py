"""The main plot above its residuals. It shows whichever picture it is given."""

import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFontMetricsF
from PySide6.QtWidgets import QWidget

from curvewright.gui import theme
from curvewright.gui.events import on_event
from curvewright.gui.plot.pane_view import PaneView, Tool, plot_around, title_axis
from curvewright.plotting.layout.scales import Scale, ticks
from curvewright.plotting.scene.content import Content
from curvewright.plotting.scene.picture import Picture, Size

_LINES_FOR_RESIDUALS = 11
"""Of text. A lower canvas is left to the main plot."""
_OVERHANG, _ELIDE = 12, Qt.TextElideMode.ElideMiddle


class PlotCanvas(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    resized = Signal()
    hovered = Signal(object)
    """Carries (whether in the residuals, x, y), or None once the pointer has left."""

    def __init__(self, parent: QWidget) -> None:
        self.views: tuple[PaneView, ...] = ()
        super().__init__(parent)
        self.setAccessibleName("Plot")
        self.views = (PaneView(lower=False), PaneView(lower=True))
        self.plots = [plot_around(view, self.font()) for view in self.views]
        self._titles: dict[tuple[int, str], str] = {}
        self._has_residuals = True
        self.ci.setContentsMargins(4, 6, 10, 2)
        self.ci.setSpacing(6)
        for row, plot in enumerate(self.plots):
            self.addItem(plot, row, 0)
            plot.vb.sigResized.connect(self.resized)
        self.scene().sigMouseMoved.connect(self._follow_pointer)
        self._follow_theme()
        on_event(self, self._follow_theme, QEvent.Type.PaletteChange)

    @property
    def has_room_for_residuals(self) -> bool:
        return bool(self.height() >= _LINES_FOR_RESIDUALS * self.fontMetrics().height())

    def set_tool(self, tool: Tool) -> None:
        for view in self.views:
            view.tool = tool

    def arrange(self, content: Content) -> Size:
        """Makes room for the titles and the residuals. Returns what is left for the panes."""
        residuals = content.compared is not None and self.has_room_for_residuals
        if residuals != self._has_residuals:
            self._has_residuals = residuals
            if residuals:
                self.addItem(self.plots[1], 1, 0)
            else:
                self.removeItem(self.plots[1])
            self.plots[1].setVisible(residuals)
        line = self.fontMetrics().height()
        for index, plot in enumerate(self.plots):
            lowest = index == residuals
            axis = plot.getAxis("bottom")
            if axis.style["showValues"] != lowest:
                axis.setStyle(showValues=lowest)
            if axis.fixedHeight != (height := 2 * line + 10 if lowest else 4):
                axis.setHeight(height)
            self._set_title(index, "bottom", content.x_title if lowest else "")
        self.plots[1].setMinimumHeight(
            height := max(0.2 * self.height(), 2.5 * line) + 2 * line + 10
        )
        self.plots[1].setMaximumHeight(height)
        self.ci.layout.activate()
        for plot in self.plots:
            plot.layout.activate()
        main, lower = self.views
        self._title_upright_axes(content)
        return Size(*(max(each, 10.0) for each in (main.width(), main.height(), lower.height())))

    def show_picture(self, picture: Picture) -> None:
        metrics = QFontMetricsF(self.font())
        letter, line = metrics.horizontalAdvance("0"), metrics.height()
        widest = 4 * letter
        for plot, pane in zip(self.plots, (picture.main, picture.residuals), strict=True):
            plot.vb.item.show_pane(pane, picture.fit_range)
            if pane is not None:
                x, y = pane.frame
                plot.vb.item.grid = (
                    _set_ticks(plot.getAxis("bottom"), x, 5 * letter, letter)[0],
                    (upright := _set_ticks(plot.getAxis("left"), y, _gap(y, line), 0))[0],
                )
                widest = max([widest, *map(metrics.horizontalAdvance, upright[1])])
        width = math.ceil(widest / letter) * letter + line + 14
        for plot in self.plots:
            if plot.getAxis("left").fixedWidth != width:
                plot.getAxis("left").setWidth(width)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hovered.emit(None)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self.views:
            self.resized.emit()

    def _follow_theme(self) -> None:
        self.setBackground(theme.current().background)
        for (index, side), title in self._titles.items():
            title_axis(self.plots[index].getAxis(side), title, self.font())

    def _title_upright_axes(self, content: Content) -> None:
        """Where the two titles would meet, the residuals' loses the unit that the other has."""
        metrics, (main, lower) = self.fontMetrics(), self.views
        title, below, room = content.y_title, content.residual_title, main.height() + _OVERHANG
        if self._has_residuals:
            both = main.height() + lower.height()
            if metrics.horizontalAdvance(title + below) > both - metrics.height():
                below = below.partition(" (")[0]
            room = min(room, both - metrics.horizontalAdvance(below))
        self._set_title(0, "left", metrics.elidedText(title, _ELIDE, round(room)))
        self._set_title(1, "left", below)

    def _set_title(self, index: int, side: str, title: str) -> None:
        if self._titles.get((index, side)) != title:
            self._titles[index, side] = title
            title_axis(self.plots[index].getAxis(side), title, self.font())

    def _follow_pointer(self, position: QPointF) -> None:
        for view in self.views:
            if view.isVisible() and view.sceneBoundingRect().contains(position):
                x, y = view.pixel(position)
                shape = Qt.CursorShape.ArrowCursor
                if grip := view.grip_near(x, y):
                    shapes = Qt.CursorShape
                    shape = shapes.SizeHorCursor if grip.side else shapes.SizeAllCursor
                elif view.edge_near(x) is not None or view.tool == Tool.RANGE:
                    shape = Qt.CursorShape.SplitHCursor
                elif view.tool != Tool.PAN:
                    shape = Qt.CursorShape.CrossCursor
                self.viewport().setCursor(shape)
                self.hovered.emit((view.lower, x, y))
                return
        self.viewport().unsetCursor()
        self.hovered.emit(None)


def _gap(scale: Scale, line: float) -> float:
    """A low pane needs its ticks closer, to have three of them."""
    return min(1.8 * line, max(scale.pixels / 6, 0.8 * line))


def _set_ticks(axis: Any, scale: Scale, gap: float, letter: float) -> tuple[list[float], list[str]]:
    """Returns the pixel and the label of each major tick."""
    found = ticks(scale, gap, letter)
    major, minor = (scale.to_pixels(each).tolist() for each in (found.values, found.minor))
    levels = [
        [(at / scale.pixels, label) for at, label in zip(major, found.labels, strict=True)],
        [(at / scale.pixels, "") for at in minor if scale.log],
    ]
    # New ticks make pyqtgraph lay the axis out again, which is a fifth of a frame's work.
    if levels != getattr(axis, "shown_levels", None):
        axis.shown_levels = levels
        axis.setTicks(levels)
    return major, found.labels
