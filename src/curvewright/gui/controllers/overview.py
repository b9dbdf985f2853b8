"""Puts the plots for several X or Y columns in the place of the ordinary one."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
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
        self._drawn: tuple[Dataset, int] | None = None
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
        self.chart_view.installEventFilter(self)
        fit.changed.connect(self._redraw)
        self._redraw()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self._drawn and self._drawn[1] != self._room:
            self._redraw()
        return False

    @property
    def _room(self) -> int:
        """The number of panels that are still large enough to read."""
        line, view = self.chart_view.fontMetrics().height(), self.chart_view
        across, down = view.width() // (12 * line), view.height() // (9 * line)
        return min(max(across, 2), 4) * min(max(down, 1), 3)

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
        wanted = dataset, self._room
        if view == overview.POINTS or wanted == self._drawn or is_imminent or self._engine.busy:
            return
        self._engine.submit(
            lambda _: overview.overview_chart(*wanted, live=True),
            partial(self._show, wanted),
            refused=lambda _: self._show(wanted, Chart(())),
        )

    def _show(self, drawn: tuple[Dataset, int], chart: Chart) -> None:
        self._drawn = drawn
        self.chart_view.show_chart(chart)
        self._redraw()
