"""Puts the plots for several X or Y columns in the place of the ordinary one."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QComboBox

from curvewright.document import plot_edits
from curvewright.document.state import Dataset
from curvewright.export import overview
from curvewright.export.chart import Chart
from curvewright.gui.controllers.fit import FitController
from curvewright.gui.engine import Engine
from curvewright.gui.store import Store
from curvewright.gui.views.plot_panel import PlotPanel
from curvewright.gui.widgets.chart_view import ChartView


class OverviewController(QObject):
    def __init__(self, store: Store, fit: FitController, panel: PlotPanel, parent: QObject) -> None:
        super().__init__(parent)
        self._store, self._fit, self._panel = store, fit, panel
        self._engine = Engine(self)
        self._views: dict[str, str] = {}
        self._drawn: Dataset | None = None
        self.chart_view = ChartView(panel, "Overview")
        # The window's own commands export it, with the results under it.
        self.chart_view.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.chooser = QComboBox(panel)
        self.chooser.setAccessibleName("Plot to show")
        self.chooser.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.chooser.activated.connect(self._choose)
        panel.add_alternative(self.chooser, self.chart_view)
        fit.changed.connect(self._redraw)
        self._redraw()

    def _choose(self) -> None:
        figure = replace(self._store.dataset.figure, view=self.chooser.currentData())
        self._store.edit("Choose the plot", partial(plot_edits.set_figure, figure=figure))

    def _redraw(self) -> None:
        dataset = self._store.dataset
        views, view = overview.views_of(dataset), overview.view_of(dataset)
        if views != self._views:
            self._views = views
            self.chooser.clear()
            for name, title in views.items():
                self.chooser.addItem(title, name)
        self.chooser.setCurrentIndex(self.chooser.findData(view))
        self.chooser.setVisible(bool(views))
        # Beside the ordinary plot's tools, there is little room.
        self.chooser.setMinimumContentsLength(10 if view == overview.POINTS else 32)
        self._panel.show_alternative(view != overview.POINTS)
        # A quick fit is waited for, so that its plots are not drawn twice.
        is_imminent = self._fit.running and not self._fit.slow and self.chart_view.chart is not None
        if view == overview.POINTS or dataset is self._drawn or is_imminent or self._engine.busy:
            return
        self._engine.submit(
            lambda _: overview.overview_chart(dataset, live=True),
            partial(self._show, dataset),
            refused=lambda _: self._show(dataset, Chart(())),
        )

    def _show(self, dataset: Dataset, chart: Chart) -> None:
        self._drawn = dataset
        self.chart_view.show_chart(chart)
        self._redraw()
