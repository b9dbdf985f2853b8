"""Chooses a raw column and its bins, with the histogram drawn as it will be."""

import math
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QVBoxLayout,
    QWidget,
)

from curvewright.analysis.histogram import Histogram, histogram
from curvewright.data.table import Column, Role
from curvewright.document.analysis_edits import histogram_dataset
from curvewright.document.inputs import included_rows
from curvewright.document.state import Dataset
from curvewright.errors import InputError
from curvewright.export.analysis_charts import histogram_panel
from curvewright.export.chart import Chart
from curvewright.gui.engine import Engine
from curvewright.gui.widgets.chart_view import ChartView
from curvewright.gui.widgets.number_field import NumberField, positive
from curvewright.gui.widgets.plain import plain_label


class HistogramDialog(QDialog):
    made = Signal(object)
    """Carries the data set of the counts."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Histogram of a Column")
        self.resize(640, 420)
        self._dataset = Dataset()
        self._counts: Dataset | None = None
        self._engine = Engine(self)
        self.column = QComboBox(self)
        self.column.activated.connect(self._start_afresh)
        self.bin_width = NumberField(self, optional=True, check=positive)
        self.low, self.high = (NumberField(self, optional=True, digits=12) for _ in range(2))
        row = QHBoxLayout()
        self._fields = {"Bin width": self.bin_width, "From": self.low, "to": self.high}
        for caption, control in {"Column": self.column, **self._fields}.items():
            control.setAccessibleName(caption)
            row.addWidget(plain_label(caption, self))
            row.addWidget(control, 1)
        for field in self._fields.values():
            field.committed.connect(self._count)
        self.chart = ChartView(self, "Histogram")
        self.note = plain_label("", self, wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, self)
        self.make_button = buttons.addButton(
            "Fit the Counts", QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.make_button.setToolTip("Add the counts as a data set, with Poisson errors")
        buttons.accepted.connect(self._make)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.addLayout(row)
        column.addWidget(self.chart, 1)
        column.addWidget(self.note)
        column.addWidget(buttons)

    def open_for(self, dataset: Dataset) -> None:
        self._dataset, y = dataset, dataset.column(Role.Y)
        self.column.clear()
        for index, column in enumerate(dataset.table.columns):
            if column.is_numeric:
                self.column.addItem(column.title, index)
            if column is y:
                self.column.setCurrentIndex(self.column.count() - 1)
        self._start_afresh()
        self.open()

    def _start_afresh(self) -> None:
        for field in self._fields.values():
            field.set_value(None)
        self._count()

    def _count(self) -> None:
        self.make_button.setEnabled(False)
        if self.column.currentData() is None:
            self._refuse(InputError("No column holds numbers."))
            return
        dataset, low, high = self._dataset, self.low.value, self.high.value
        column, width = dataset.table.columns[self.column.currentData()], self.bin_width.value
        within = -math.inf if low is None else low, math.inf if high is None else high
        self._engine.submit(
            lambda _: histogram(column.values[included_rows(dataset)], width, within),
            partial(self._show, column),
            refused=self._refuse,
        )

    def _show(self, column: Column, bins: Histogram) -> None:
        self._counts = histogram_dataset(column, bins)
        self.chart.show_chart(Chart([histogram_panel(bins, column.title)]))
        shown = bins.width, bins.edges[0], bins.edges[-1]
        for field, value in zip(self._fields.values(), shown, strict=True):
            field.setPlaceholderText(f"{value:g}")
        counted = f"{bins.counts.sum():,.0f} values in {len(bins.counts):,} bins of {bins.width:g}."
        self.note.setText(counted + f" {bins.outside:,} lie outside them." * bool(bins.outside))
        self.make_button.setEnabled(True)

    def _refuse(self, error: InputError) -> None:
        self.chart.show_chart(None)
        self.note.setText(str(error))

    def _make(self) -> None:
        self.accept()
        self.made.emit(self._counts)
