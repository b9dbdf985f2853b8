"""The table, with its name above it, and its messages and buttons below."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QHeaderView,
    QWidget,
)

from curvewright.gui.table.table_grid import TableGrid
from curvewright.gui.widgets.actions import action_button
from curvewright.gui.widgets.layouts import hbox, vbox
from curvewright.gui.widgets.plain import ElidedLabel, mute, plain_tip
from curvewright.gui.widgets.task_bar import TaskBar
from curvewright.gui.widgets.title_button import TitleButton
from curvewright.project.dataset import Dataset
from curvewright.wording.text import counted


class DataPanel(QWidget):
    cell_menu_requested = Signal(QPoint)
    column_menu_requested = Signal(QPoint)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.title = TitleButton(self)
        self.title.setAccessibleName("Data set")
        self.summary = mute(ElidedLabel(self, takes_rest=True))
        self.grid = TableGrid(self)
        self.task_bar = TaskBar(self, narrow=True)
        self._footer = hbox(self.summary, grow=[0], spacing=0)
        parts = self.title, self.grid, self.task_bar, self._footer
        self._column = vbox(*parts, grow=[1], margins=(6, 2, 2, 4), spacing=3)
        self.setLayout(self._column)
        self._offer_menus()

    def put_on_top(self, widget: QWidget) -> None:
        self._column.insertWidget(0, widget)

    def sizeHint(self) -> QSize:
        return QSize(300, 500)

    def _offer_menus(self) -> None:
        grid = self.grid
        for widget in (grid, grid.header, grid.verticalHeader()):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        grid.customContextMenuRequested.connect(self._on_cell_menu)
        grid.header.customContextMenuRequested.connect(self._on_column_menu)
        grid.verticalHeader().customContextMenuRequested.connect(self._on_row_menu)

    def _on_cell_menu(self, point: QPoint) -> None:
        self.cell_menu_requested.emit(self.grid.viewport().mapToGlobal(point))

    def _on_row_menu(self, point: QPoint) -> None:
        header: QHeaderView = self.grid.verticalHeader()
        if (row := header.logicalIndexAt(point)) not in self.grid.selected_rows():
            self.grid.selectRow(row)
        self.cell_menu_requested.emit(header.mapToGlobal(point))

    def _on_column_menu(self, point: QPoint) -> None:
        index = self.grid.header.logicalIndexAt(point)
        is_whole = len(self.grid.selected_rows()) == self.grid.cells.dataset.table.row_count
        if not (is_whole and index in self.grid.selected_columns()):
            self.grid.selectColumn(index)
        self.column_menu_requested.emit(self.grid.header.mapToGlobal(point))

    def set_buttons(self, actions: Sequence[QAction]) -> None:
        for action in actions:
            self._footer.addWidget(action_button(self, action, flat=True))

    def set_dataset(self, dataset: Dataset, *, afresh: bool = False) -> None:
        self.grid.set_dataset(dataset, afresh=afresh)
        self.title.setText(dataset.name)
        hint = "Click to add, choose or rename data sets, or to fit a batch"
        self.title.setToolTip(plain_tip(f"{dataset.source.path or dataset.name}\n{hint}"))
        counts = [counted(dataset.table.row_count, "row")]
        if dataset.excluded is not None:
            counts.append(f"{int(dataset.excluded.sum()):,} excluded")
        self.summary.show_with_tip(", ".join(counts))
