"""The table, with its name above it and its messages below."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QAction, QPalette
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from curvewright.document.state import Dataset
from curvewright.gui.views.table_grid import TableGrid
from curvewright.gui.widgets.chooser_button import ChooserButton
from curvewright.gui.widgets.plain import plain_label, plain_tip
from curvewright.gui.widgets.task_bar import TaskBar


class DataPanel(QWidget):
    start_requested = Signal()
    """The user wants an empty table to type into."""
    cell_menu_requested = Signal(QPoint)
    column_menu_requested = Signal(QPoint)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.title = ChooserButton(self)
        self.title.setAccessibleName("Data set")
        self.summary = plain_label("", self)
        self.summary.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.grid = TableGrid(self)
        self.task_bar = TaskBar(self, narrow=True)
        self._invitation = self._build_invitation()
        self._heading = QHBoxLayout()
        self._heading.setSpacing(0)
        self._heading.addWidget(self.title, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 2, 2, 4)
        column.setSpacing(3)
        column.addLayout(self._heading)
        column.addWidget(self.grid, 1)
        column.addWidget(self._invitation, 1)
        column.addWidget(self.task_bar)
        column.addWidget(self.summary)
        self._offer_menus()
        self.set_dataset(Dataset())

    def sizeHint(self) -> QSize:
        return QSize(300, 500)

    def _build_invitation(self) -> QWidget:
        page = QWidget(self)
        text = plain_label("Open a file, or paste cells from a spreadsheet.", page, wrap=True)
        text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        text.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.start_button = QPushButton("Type in a Table", page)
        self.start_button.clicked.connect(self.start_requested)
        column = QVBoxLayout(page)
        column.addStretch()
        column.addWidget(text)
        column.addWidget(self.start_button, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addStretch()
        return page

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
            button = QToolButton(self, autoRaise=True)
            button.setDefaultAction(action)
            self._heading.addWidget(button)

    def set_dataset(self, dataset: Dataset, *, afresh: bool = False) -> None:
        has_table, rows = bool(dataset.table.columns), dataset.table.row_count
        self.grid.set_dataset(dataset, afresh=afresh)
        self.grid.setVisible(has_table)
        self._invitation.setVisible(not has_table)
        self.title.setText(dataset.name)
        hint = "Click to add, choose or rename data sets, or to fit a batch"
        self.title.setToolTip(plain_tip(f"{dataset.source or dataset.name}\n{hint}"))
        counts = [f"{rows:,} row{'s' * (rows != 1)}"]
        if dataset.excluded is not None:
            counts.append(f"{int(dataset.excluded.sum()):,} excluded")
        self.summary.setText(", ".join(counts) if has_table else "")
