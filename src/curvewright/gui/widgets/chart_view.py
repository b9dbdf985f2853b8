"""Shows a chart. The wheel zooms, a drag pans, and the context menu exports it."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from curvewright.gui.events import delay
from curvewright.gui.plot.legend import Legend
from curvewright.gui.plot.pane_view import PaneView
from curvewright.gui.plot.plot_canvas import PlotCanvas
from curvewright.gui.widgets.actions import command
from curvewright.gui.widgets.chart_requests import requests_for
from curvewright.gui.widgets.layouts import vbox
from curvewright.plotting.chart import Chart, Panel
from curvewright.plotting.layout.axes import Size
from curvewright.plotting.layout.marks import Pane, legend_of
from curvewright.plotting.layout.panes import lay_out
from curvewright.plotting.layout.scales import Frame, Range

_LINES_FOR_LONG_LEGEND = 11
"""Of text. In a lower chart, a legend of several rows would leave little of the plot."""


class ChartView(QWidget):
    """Put ``export_action`` on a button, so that it can be found without the context menu."""

    clicked = Signal(int, float, float)
    """The panel's index, and the values under the pointer."""
    zoomed = Signal(object)
    """Carries the ``Frame`` that the user has moved a panel to."""
    drawn = Signal()

    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent)
        self.chart: Chart | None = None
        self.panes: list[Pane] = []
        self.name = name
        self._panels: list[Panel] = []
        self._zooms: dict[int, Panel] = {}
        self._sizes: list[Size] = []
        self.setAccessibleName(name)
        self.canvas = PlotCanvas(self, stacked=False)
        self.canvas.setAccessibleName(f"{name}: plot")
        self.canvas.setMinimumSize(120, 90)
        self.canvas.view_added.connect(self._listen_to)
        self.canvas.resized.connect(delay(self, 0, self._follow_size).start)
        self._legend = Legend(self)
        self.setLayout(vbox(self._legend, self.canvas, grow=[1], margins=0, spacing=0))
        tip = "Save this plot as a figure"
        self.export_action: QAction = command(self, "Export…", self._export, tip=tip)
        self.copy_action = command(self, "Copy", self._copy, tip="Copy this plot as an image")
        self.addActions([self.export_action, self.copy_action])
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.show_chart(None)

    def show_chart(
        self, chart: Chart | None, *, only: int | None = None, keeps_zoom: bool = False
    ) -> None:
        """``only`` picks one panel for the screen. An export still has them all.

        ``keeps_zoom`` holds for each panel whose axes have the same titles as before.
        """
        zooms = self._zooms if keeps_zoom else {}
        self.chart, self._zooms, self._panels = chart, {}, list(chart.panels if chart else ())
        if only is not None:
            self._panels = self._panels[only : only + 1]
        for index, new in enumerate(self._panels):
            if (old := zooms.get(index)) and (old.x.title, old.y.title) == (
                new.x.title,
                new.y.title,
            ):
                self._zooms[index] = replace(new, x=old.x, y=old.y)
        for action in self.actions():
            action.setEnabled(bool(self._panels))
        self._draw()
        self._legend.show_entries(legend_of(self.panes))
        if requests := requests_for(self):
            requests.chart_changed.emit()

    def _draw(self) -> None:
        shown = Chart([self._zooms.get(index, each) for index, each in enumerate(self._panels)])
        self._sizes = self.canvas.arrange(shown)
        self.panes = lay_out(shown, self._sizes)
        self.canvas.show_panes(self.panes)
        self.drawn.emit()

    def _follow_size(self) -> None:
        is_low = self.height() < _LINES_FOR_LONG_LEGEND * self.fontMetrics().height()
        self._legend.setVisible(not is_low or self._legend.fits_one_row(self.width()))
        if self.canvas.arrange(Chart(self._panels)) != self._sizes:
            self._draw()

    def _listen_to(self, view: PaneView) -> None:
        index = self.canvas.views.index(view)
        view.moved.connect(partial(self._move, index))
        view.reset.connect(partial(self._reset, index))
        view.clicked.connect(partial(self._click, index))

    def _move(self, index: int, across: Range | None, up: Range | None) -> None:
        panel, (x, y) = self._panels[index], self.panes[index].frame
        x, y = x.part(*across) if across else x, y.part(*up) if up else y
        axes = replace(panel.x, range=x.range), replace(panel.y, range=y.range)
        self._zooms[index] = replace(panel, x=axes[0], y=axes[1])
        self._draw()
        self.zoomed.emit(Frame(x, y))

    def _reset(self, index: int) -> None:
        self._zooms.pop(index, None)
        self._draw()

    def _click(self, index: int, _lower: bool, x: float, y: float, _adding: bool) -> None:
        frame = self.panes[index].frame
        self.clicked.emit(index, float(frame.x.from_pixels(x)), float(frame.y.from_pixels(y)))

    def _export(self) -> None:
        if requests := requests_for(self):
            requests.export_wanted.emit(self)

    def _copy(self) -> None:
        if requests := requests_for(self):
            requests.copy_wanted.emit(self)
