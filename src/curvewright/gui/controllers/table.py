"""Edits the table as a spreadsheet would."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from curvewright.data.table import Column, Table
from curvewright.document.opening import dataset_from
from curvewright.gui.store import Store
from curvewright.gui.views.data_panel import DataPanel


class TableController(QObject):
    def __init__(self, store: Store, panel: DataPanel, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self.edit_actions: list[QAction] = []
        self.data_actions: list[QAction] = []

    def start_empty_table(self) -> None:
        import numpy as np

        table = Table((Column("x", np.empty(0)), Column("y", np.empty(0))))
        self._store.edit("New table", lambda _: dataset_from(table, "Untitled"))
