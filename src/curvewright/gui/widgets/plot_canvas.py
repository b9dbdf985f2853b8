"""The two pyqtgraph plots, and the mouse gestures on them.

The canvas keeps no ranges of its own. It reports each gesture in pixels from a pane's lower left
corner, and shows whichever picture comes back.
"""

import html
import math
from enum import Enum
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetricsF, QPen
from PySide6.QtWidgets import QGraphicsRectItem, QWidget

from curvewright.export.scene.content import Content
from curvewright.export.scene.picture import Picture, Size
from curvewright.export.scene.scales import Range, Scale, ticks
from curvewright.export.scene.thin_curves import Grip
from curvewright.gui import theme
from curvewright.gui.widgets.pane_item import PaneItem, tinted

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
    """One pane. ``lower`` tells the residuals from the main pane."""

    moved = Signal(object, object)
    """The pixels across and up that should fill the pane. None leaves an axis alone."""
    clicked = Signal(bool, float, float, bool)
    boxed = Signal(bool, object, object, bool)
    """These two carry ``lower``, the place, and whether to add to the selection."""
    range_dragged = Signal(object, object)
    """The new pixel of each end. None leaves that end where it is."""
    reset = Signal()
    peak_wanted = Signal(float, float)
    grip_taken = Signal(object)
    grip_dragged = Signal(float, float)
    """How far, since it was taken."""

    def __init__(self, lower: bool) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.setRange(xRange=(0, 1), yRange=(0, 1))
        self.lower = lower
        self.tool = Tool.PAN
        self.item = PaneItem(self)
        self._box = QGraphicsRectItem(self)
        self._box.hide()
        self._held_edge: int | None = None
        self._other_edge = 0.0
        self._held_grip: Grip | None = None

    def pixel(self, scene_position: QPointF) -> tuple[float, float]:
        local = self.mapFromScene(scene_position)
        return local.x(), self.height() - local.y()

    def edge_near(self, x: float) -> int | None:
        distances = [abs(x - edge) for edge in self.item.fit_range or ()]
        return distances.index(min(distances)) if min(distances, default=math.inf) < _GRIP else None

    def grip_near(self, x: float, y: float) -> Grip | None:
        grips = self.item.pane.grips if self.item.pane else []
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
            elif self.tool == Tool.PEAKS and not self.lower:
                if not event.double():
                    self._click_for_peak(*self.pixel(event.scenePos()))
            else:
                adding = bool(event.modifiers() & _ADDING)
                self.clicked.emit(self.lower, *self.pixel(event.scenePos()), adding)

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
            self.boxed.emit(self.lower, across, (max(up[0], 0), min(up[1], self.height())), adding)
        elif finished and min(across[1] - across[0], up[1] - up[0]) > _GRIP:
            self._move(across, up, None)

    def _move(self, across: Range, up: Range, axis: int | None) -> None:
        """On an axis, only that one moves. The residuals always choose their own height."""
        upright = axis != 0 and not self.lower
        self.moved.emit(None if axis == 1 else across, up if upright else None)


def _ordered(one: float, other: float) -> Range:
    return min(one, other), max(one, other)


class PlotCanvas(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    resized = Signal()
    hovered = Signal(object)
    """Carries (whether in the residuals, x, y), or None once the pointer has left."""

    def __init__(self, parent: QWidget) -> None:
        self.views: tuple[PaneView, ...] = ()
        super().__init__(parent)
        self.setAccessibleName("Plot")
        self.views = (PaneView(lower=False), PaneView(lower=True))
        self.plots = [pg.PlotItem(viewBox=view, enableMenu=False) for view in self.views]
        self._titles: dict[tuple[int, str], str] = {}
        self._has_residuals = True
        self.ci.setContentsMargins(4, 6, 10, 2)
        self.ci.setSpacing(6)
        for row, plot in enumerate(self.plots):
            self.addItem(plot, row, 0)
            plot.hideButtons()
            plot.vb.sigResized.connect(self.resized)
            for side in ("left", "bottom"):
                axis = plot.getAxis(side)
                axis.enableAutoSIPrefix(False)
                axis.setStyle(tickLength=4, tickTextOffset=4, hideOverlappingLabels=False)
                axis.setStyle(textFillLimits=[(0, 10)], tickFont=self.font(), tickAlpha=255)
        self.scene().sigMouseMoved.connect(self._follow_pointer)
        self.refresh_theme()

    def refresh_theme(self) -> None:
        colours = theme.current()
        self.setBackground(colours.background)
        self._titles.clear()
        for plot in self.plots:
            for side in ("left", "bottom"):
                plot.getAxis(side).setPen(colours.muted)
                plot.getAxis(side).setTextPen(colours.text)

    def set_tool(self, tool: Tool) -> None:
        for view in self.views:
            view.tool = tool

    def arrange(self, content: Content) -> Size:
        """Makes room for the titles and the residuals. Returns what is left for the panes."""
        residuals = content.compared is not None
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
        self.plots[1].setMinimumHeight(height := max(0.2 * self.height(), 56) + 2 * line + 10)
        self.plots[1].setMaximumHeight(height)
        self._set_title(0, "left", content.y_title)
        self._set_title(1, "left", content.residual_title)
        self.ci.layout.activate()
        for plot in self.plots:
            plot.layout.activate()
        main, lower = self.views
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

    def _set_title(self, index: int, side: str, title: str) -> None:
        if self._titles.get((index, side)) != title:
            self._titles[index, side] = title
            axis = self.plots[index].getAxis(side)
            axis.setLabel(html.escape(title), color=theme.current().text)
            axis.label.setFont(self.font())
            axis.showLabel(bool(title))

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
