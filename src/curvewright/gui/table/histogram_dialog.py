"""Chooses a raw column and its bins, with the histogram drawn as it will be."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QWidget

from curvewright.analysis.histogram import Histogram
from curvewright.errors import InputError
from curvewright.gui.widgets.chart_view import ChartView
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.dialogs import DialogButtons
from curvewright.gui.widgets.layouts import hbox, vbox
from curvewright.gui.widgets.number_field import NumberField, positive
from curvewright.gui.widgets.plain import plain_label
from curvewright.plotting.analysis_charts import histogram_panel
from curvewright.plotting.chart import Chart


class HistogramDialog(QDialog):
    bins_changed = Signal()

    def __init__(self, parent: QWidget, columns: Mapping[int, str], chosen: int) -> None:
        super().__init__(parent)
        self.setWindowTitle("Histogram of a Column")
        self.resize(640, 420)
        self.column = Chooser(self, "Column", columns, narrow=True)
        self.column.show_choice(chosen)
        self.column.chosen.connect(self._start_afresh)
        self.bin_width = NumberField(self, "Bin width", optional=True, check=positive)
        self.low = NumberField(self, "From", optional=True, digits=12)
        self.high = NumberField(self, "To", optional=True, digits=12)
        self._fields = self.bin_width, self.low, self.high
        for field in self._fields:
            field.committed.connect(self.bins_changed)
        self.chart = ChartView(self, "Histogram")
        self.note = plain_label("", self, wrap=True)
        buttons = DialogButtons(self, "Fit the Counts")
        self.make_button = buttons.ok_button
        self.make_button.setToolTip("Add the counts as a data set, with Poisson errors")
        bins = "Bin width", self.bin_width, "From", self.low, "to", self.high
        top = hbox("Column", self.column, *bins, grow=(1, 3, 5, 7))
        self.setLayout(vbox(top, self.chart, self.note, buttons, grow=[1]))

    def show_bins(self, bins: Histogram, title: str) -> None:
        self.chart.show_chart(Chart([histogram_panel(bins, title)]))
        shown = bins.width, bins.edges[0], bins.edges[-1]
        for field, value in zip(self._fields, shown, strict=True):
            field.setPlaceholderText(f"{value:g}")
        text = f"{bins.counts.sum():,.0f} values in {len(bins.counts):,} bins of {bins.width:g}."
        outside = f"{bins.outside:,} lie outside them." if bins.outside else ""
        self.note.setText(f"{text} {bins.note or outside}".strip())
        self.make_button.setEnabled(True)

    def show_refusal(self, error: InputError) -> None:
        self.chart.show_chart(None)
        self.note.setText(str(error))

    def _start_afresh(self) -> None:
        for field in self._fields:
            field.set_value(None)
        self.bins_changed.emit()
