"""Data ▸ Histogram of a Column: counts raw values into bins, and adds the counts as a data set."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from curvewright.analysis.histogram import Histogram, histogram
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.gui.engine import Engine
from curvewright.gui.store import Store
from curvewright.gui.table.histogram_dialog import HistogramDialog
from curvewright.gui.widgets.dialogs import open_once
from curvewright.gui.widgets.number_field import ends_in
from curvewright.project import inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import histogram_dataset


class HistogramController(QObject):
    made = Signal(object)
    """Carries the data set of the counts."""

    def __init__(self, store: Store, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._window = store, window
        self._engine = Engine(self)
        self._counts: Dataset | None = None
        self.dialog: HistogramDialog | None = None

    def open(self) -> None:
        """Raises ``InputError``."""
        dataset = self._store.dataset
        columns = {i: each.title for i, each in enumerate(dataset.table.columns) if each.is_numeric}
        if not columns:
            raise InputError("No column holds numbers.")
        chosen = next((i for i in columns if dataset.roles[i] == Role.Y), min(columns))
        dialog = self.dialog = HistogramDialog(self._window, columns, chosen)
        dialog.bins_changed.connect(partial(self._count, dialog, dataset))
        dialog.finished.connect(self._finish)
        self._count(dialog, dataset)
        open_once(dialog)

    def _count(self, dialog: HistogramDialog, dataset: Dataset) -> None:
        column = dataset.table.columns[dialog.column.currentData()]
        width, within = dialog.bin_width.value, ends_in(dialog.low, dialog.high)

        def done(bins: Histogram) -> None:
            self._counts = histogram_dataset(column, bins)
            dialog.show_bins(bins, column.title)

        dialog.make_button.setEnabled(False)
        self._engine.submit(
            lambda _: histogram(column.values[inputs.included_rows(dataset)], width, within),
            done,
            refused=dialog.show_refusal,
        )

    def _finish(self, accepted: int) -> None:
        self._engine.drop()
        if accepted:
            self.made.emit(self._counts)
