"""Shows the maps of a surface and its cuts. A drag crops it, and a click moves the cuts."""

from functools import partial

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from curvewright.gui import theme
from curvewright.gui.plot.painting import paint_mark
from curvewright.gui.plot.pane_view import PaneView, Tool
from curvewright.gui.plot.plot_canvas import PlotCanvas
from curvewright.plotting.chart import Chart, Panel
from curvewright.plotting.layout.axes import Size, colour_ticks, within
from curvewright.plotting.layout.marks import Grip, Pane, Picture
from curvewright.plotting.layout.panes import lay_out
from curvewright.plotting.layout.scales import Range
from curvewright.plotting.style import DATA

_BAR = 9
_BAR_LABEL = "−00000"
_SMALLEST_BOX = 5
_BESIDE_A_MAP, _CELL_STEP, _FEWEST_CELLS = 60, 32, 128
_WIDE = 2.0
"""The ratio of width to height, from which three maps stand in a row."""


class MapsView(QWidget):
    cropped = Signal(object)
    """Carries the ranges across and up."""
    cut_moved = Signal(object, object)
    """Carries the point, and an object that is the same throughout one drag."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAccessibleName("Maps")
        self.setMinimumSize(240, 160)
        self.chart = Chart(())
        self.panes: list[Pane] = []
        self.canvases: list[PlotCanvas] = []
        """One for each panel, so that each can have its own proportions."""
        self._grip: Grip | None = None

    def show_chart(self, chart: Chart) -> None:
        self.chart = chart
        while len(self.canvases) < len(chart.panels):
            canvas = PlotCanvas(self, stacked=False)
            canvas.setAccessibleName(f"Maps: panel {len(self.canvases) + 1}")
            canvas.view_added.connect(partial(self._listen_to, len(self.canvases)))
            self.canvases.append(canvas)
        for index, canvas in enumerate(self.canvases):
            canvas.setVisible(index < len(chart.panels))
        shown = zip(self.canvases, chart.panels, self._rooms(), strict=False)
        self.panes = [self._show_panel(*each) for each in shown]
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_chart(self.chart)

    def cells_for(self, is_alone: bool) -> int:
        """Along a side of a map. With more than it has pixels, a small spot could vanish."""
        side = min(self.width(), self.height()) // (1 if is_alone else 2) - _BESIDE_A_MAP
        return max(side // _CELL_STEP * _CELL_STEP, _FEWEST_CELLS)

    def _rooms(self) -> list[QRect]:
        """For each panel. The two cuts come last."""
        count, (width, height) = len(self.chart.panels), self.size().toTuple()
        shares = [(0.0, 0.0, 1.0, 1.0)]
        if count == 3:
            shares = [(0, 0, 0.6, 1), (0.6, 0, 0.4, 0.5), (0.6, 0.5, 0.4, 0.5)]
        elif count == 5 and width > _WIDE * height:
            shares = [(at * 0.26, 0, 0.26, 1) for at in range(3)]
            shares += [(0.78, 0, 0.22, 0.5), (0.78, 0.5, 0.22, 0.5)]
        elif count == 5:
            shares = [(0, 0, 0.5, 0.5), (0.5, 0, 0.5, 0.5), (0, 0.5, 0.5, 0.5)]
            shares += [(0.5, 0.5, 0.25, 0.5), (0.75, 0.5, 0.25, 0.5)]
        return [
            QRectF(x * width, y * height, w * width, h * height).toRect() for x, y, w, h in shares
        ]

    def _show_panel(self, canvas: PlotCanvas, panel: Panel, room: QRect) -> Pane:
        """The canvas shrinks until its pane has the panel's proportions."""
        alone = Chart([panel])
        if panel.colours:
            room = room.adjusted(0, 0, -self.fontMetrics().horizontalAdvance(_BAR_LABEL) - _BAR, 0)
        if not canvas.plots:
            canvas.setGeometry(room)
        # The numbers on an axis take their room only once they are shown.
        for _ in range(3):
            (size,) = canvas.arrange(alone)
            beside, above = canvas.width() - size.width, canvas.height() - size.height
            free = Size(max(room.width() - beside, 10), max(room.height() - above, 10))
            wanted = within(panel, free)
            place = QRect(0, 0, round(wanted.width + beside), round(wanted.height + above))
            place.moveCenter(room.center())
            canvas.setGeometry(place)
            (pane,) = lay_out(alone, sizes := canvas.arrange(alone))
            canvas.show_panes([pane])
            if canvas.arrange(alone) == sizes:
                break
        canvas.set_tool(Tool.SELECT if panel.colours else Tool.PAN)
        return pane

    def paintEvent(self, event: QPaintEvent) -> None:
        """The colour bars, each beside its map."""
        colours, line = theme.current(), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.background)
            painter.setPen(colours.text)
            for canvas, pane in zip(self.canvases, self.panes, strict=False):
                if (scale := pane.panel.colours) is None:
                    continue
                top = canvas.y() + canvas.mapFromScene(canvas.views[0].scenePos()).y()
                bar = QRectF(canvas.geometry().right() + 1, top, _BAR, pane.frame.y.pixels)
                paint_mark(painter, Picture(DATA, (0, _BAR), (0, bar.height()), scale.bar), bar)
                ticks = colour_ticks(scale, bar.height(), line)
                for up, label in zip(ticks.values, ticks.labels, strict=True):
                    level = bar.bottom() - up
                    painter.fillRect(QRectF(bar.right(), int(level), 2, 1), colours.muted)
                    area = QRectF(bar.right() + 4, level - line, self.width(), 2 * line)
                    painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, label)

    def _listen_to(self, index: int, view: PaneView) -> None:
        view.boxed.connect(lambda _, across, up, __: self._crop(index, across, up))
        view.clicked.connect(lambda _, x, y, __: self._move_cut(index, x, y, None))
        view.grip_taken.connect(self._take_grip)
        view.grip_dragged.connect(partial(self._drag_grip, index))

    def _crop(self, index: int, across: Range, up: Range) -> None:
        pane = self.panes[index]
        if pane.panel.colours and min(across[1] - across[0], up[1] - up[0]) > _SMALLEST_BOX:
            sides = zip(pane.frame, (across, up), strict=True)
            self.cropped.emit(tuple(scale.part(*ends).range for scale, ends in sides))

    def _take_grip(self, grip: Grip) -> None:
        self._grip = grip

    def _drag_grip(self, index: int, across: float, up: float) -> None:
        """Each moves its own line, and lies on that one alone."""
        if (held := self._grip) is not None and (grips := self.panes[index].find(Grip)):
            x, y = (grips[0].x, held.y + up) if held.term else (held.x + across, grips[1].y)
            self._move_cut(index, x, y, held)

    def _move_cut(self, index: int, x: float, y: float, gesture: object) -> None:
        if index < len(self.panes) > 1 and (pane := self.panes[index]).panel.colours:
            place = float(pane.frame.x.from_pixels(x)), float(pane.frame.y.from_pixels(y))
            self.cut_moved.emit(place, gesture)
