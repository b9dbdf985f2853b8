"""Puts the plots for several X or Y columns in the place of the ordinary one."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt

from curvewright.gui.engine import Engine
from curvewright.gui.events import on_event
from curvewright.gui.maps.maps import MapsController
from curvewright.gui.maps.maps_panel import MapsPanel
from curvewright.gui.model.fit import FitController
from curvewright.gui.plot.plot_panel import PlotPanel
from curvewright.gui.plot.row_picker import RowPicker
from curvewright.gui.store import Store
from curvewright.gui.widgets.chart_view import ChartView
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.layouts import hbox, holding, vbox
from curvewright.plotting import complex_charts, overview
from curvewright.plotting.chart import Chart
from curvewright.plotting.maps.charts import MAP_VIEWS
from curvewright.project.dataset import Dataset
from curvewright.project.edits import plot_edits


class OverviewController(QObject):
    def __init__(self, store: Store, fit: FitController, panel: PlotPanel, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._fit, self._panel = store, fit, panel
        self._engine = Engine(self)
        self._drawn: tuple[Dataset, int] | None = None
        self.chart_view = ChartView(panel, "Overview")
        # The window's own commands export it, with the results under it.
        self.chart_view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.chooser = Chooser(panel, "Plot to show", narrow=True)
        self.chooser.chosen.connect(self._choose)
        self.maps = MapsController(store, MapsPanel(panel), self)
        both = vbox(self.chart_view, self.maps.panel, margins=0)
        self.picker = RowPicker(store, self.chart_view, panel)
        controls = holding(panel, hbox(self.chooser, self.picker, margins=0))
        panel.add_alternative(controls, holding(panel, both))
        on_event(self.chart_view, self._follow_size, QEvent.Type.Resize)
        fit.changed.connect(self._redraw)
        self._redraw()

    def _follow_size(self) -> None:
        if self._drawn and self._drawn[1] != self._room:
            self._redraw()

    @property
    def _room(self) -> int:
        """The number of panels that are still large enough to read."""
        line, view = self.chart_view.fontMetrics().height(), self.chart_view
        across, down = view.width() // (12 * line), view.height() // (9 * line)
        return min(max(across, 2), 4) * min(max(down, 1), 3)

    def _choose(self, view: str) -> None:
        figure = replace(self._store.dataset.figure, view=view)
        self._store.edit("Choose the plot", partial(plot_edits.set_figure, figure=figure))

    def _redraw(self) -> None:
        dataset = self._store.dataset
        views, view = overview.views_of(dataset), overview.view_of(dataset)
        self.chooser.offer(views)
        self.chooser.show_choice(view)
        self.chooser.setVisible(bool(views))
        # Beside the ordinary plot's tools, there is little room.
        self.chooser.setMinimumContentsLength(10 if view == overview.POINTS else 32)
        self.picker.offer(view in complex_charts.VIEWS)
        self._panel.show_alternative(view != overview.POINTS)
        # A quick fit is waited for, so that its plots are not drawn twice.
        is_imminent = self._fit.running and not self._fit.slow and self.chart_view.chart is not None
        wanted, is_mapped = (dataset, self._room), view in MAP_VIEWS
        self.chart_view.setVisible(not is_mapped)
        self.maps.panel.setVisible(is_mapped)
        self.maps.follow(is_mapped)
        if is_mapped or view == overview.POINTS:
            return
        if wanted == self._drawn or is_imminent or self._engine.busy:
            return
        self._engine.submit(
            lambda _: overview.overview_chart(*wanted, live=True),
            partial(self._show, wanted),
            refused=lambda _: self._show(wanted, Chart(())),
        )

    def _show(self, drawn: tuple[Dataset, int], chart: Chart) -> None:
        self._drawn = drawn
        self.chart_view.show_chart(chart, keeps_zoom=not self.picker.isHidden())
        self._redraw()
