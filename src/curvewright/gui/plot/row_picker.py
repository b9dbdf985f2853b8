"""Reads, selects and excludes rows on the Nyquist and Bode plots, whose points are whole rows."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QToolButton, QWidget

from curvewright.arrays import Indices
from curvewright.data.table import Role
from curvewright.gui.plot.pane_view import PaneView, Tool
from curvewright.gui.store import Store
from curvewright.gui.widgets.chart_view import ChartView
from curvewright.gui.widgets.layouts import hbox
from curvewright.gui.widgets.plain import ElidedLabel, mute
from curvewright.plotting.chart import Scatter
from curvewright.plotting.layout.scales import Range
from curvewright.project.edits import plot_edits
from curvewright.wording.direction import in_order
from curvewright.wording.rounding import rounded
from curvewright.wording.text import counted
from curvewright.wording.units import unit_symbol

_REACH = 12
"""How near a point the pointer must be, in pixels."""
_HINT = "Click a point or drag a box to exclude. Do it again to include."


class RowPicker(QWidget):
    """It acts only while it is shown."""

    def __init__(self, store: Store, chart: ChartView, parent: QWidget) -> None:
        super().__init__(parent)
        self._store, self._chart = store, chart
        self.exclude = QToolButton(self, autoRaise=True)
        self.exclude.setText(Tool.EXCLUDE.value)
        self.exclude.setCheckable(True)
        self.exclude.setToolTip(_HINT)
        self.exclude.toggled.connect(self._choose_tool)
        self.readout = mute(ElidedLabel(self))
        self.setLayout(hbox(self.exclude, self.readout, grow=[1], margins=0))
        chart.canvas.for_each_view(self._listen_to)
        chart.canvas.hovered.connect(self._read_out)
        chart.drawn.connect(self._ring_selection)
        store.selection_changed.connect(self._ring_selection)
        store.leaving.connect(partial(self.exclude.setChecked, False))

    def offer(self, is_offered: bool) -> None:
        self.setVisible(is_offered)
        self.exclude.setChecked(is_offered and self.exclude.isChecked())

    def _listen_to(self, view: PaneView) -> None:
        view.clicked.connect(self._click)
        view.boxed.connect(self._box)

    def _choose_tool(self, is_excluding: bool) -> None:
        self._chart.canvas.set_tool(Tool.EXCLUDE if is_excluding else Tool.PAN)
        self._read_out(None)

    def _places(self, index: int) -> tuple[Indices, np.ndarray]:
        """The row and the pixel of each of the data set's own points in a pane."""
        rows, places = [np.empty(0, np.intp)], [np.empty((0, 2))]
        for pane in self._chart.panes[index : index + 1] if not self.isHidden() else ():
            for each in pane.points:
                rows.append(each.rows)
                places.append(np.column_stack([each.x, each.y]))
        return np.concatenate(rows), np.concatenate(places)

    def _nearest(self, index: int, x: float, y: float) -> Indices:
        rows, places = self._places(index)
        distances = np.hypot(*(places - (x, y)).T)
        return rows[np.flatnonzero(distances <= distances.min(initial=_REACH))[:1]]

    def _click(self, index: int, x: float, y: float, adding: bool) -> None:
        rows = self._nearest(index, x, y)
        if self.exclude.isChecked():
            self._switch(rows)
        elif not self.isHidden():
            self._store.select(np.setxor1d(self._store.selection, rows) if adding else rows)

    def _box(self, index: int, across: Range, up: Range, _adding: bool) -> None:
        if self.exclude.isChecked():
            pane, found = self._chart.panes[index], [np.empty(0, np.intp)]
            own = (it for it in pane.layers if isinstance(it, Scatter) and it.depth >= 0)
            found += [each.points.rows_within(pane.frame, across, up) for each in own]
            self._switch(np.unique(np.concatenate(found)))

    def _switch(self, rows: Indices) -> None:
        if len(rows):
            dataset = self._store.dataset
            excluded = not plot_edits.all_cells_excluded(dataset, dataset.series.measured, rows)
            label = f"{'Exclude' if excluded else 'Include'} {counted(len(rows))}"
            edit = partial(plot_edits.set_rows_excluded, rows=rows, excluded=excluded)
            self._store.edit(label, edit)

    def _ring_selection(self) -> None:
        for index, view in enumerate(self._chart.canvas.views):
            rows, places = self._places(index)
            view.item.selected = places[np.isin(rows, self._store.selection)]
            view.item.update()

    def _read_out(self, place: tuple[int, float, float] | None) -> None:
        """A Nyquist plot has no axis for the frequency, so it is told here."""
        text, x = _HINT * self.exclude.isChecked(), self._store.dataset.column(Role.X)
        for row in self._nearest(*place).tolist() if place else ():
            if x and x.is_numeric and row < len(x.values):
                value = rounded(x.values[row], digits=10)
                text = f"Row {row + 1:,}:  {x.name} = {value} {unit_symbol(x.unit)}"
        self.readout.setText(in_order(text))
