"""The grid of cells, with a spreadsheet's keys."""

import numpy as np
from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from curvewright.arrays import Indices
from curvewright.data.table import Role
from curvewright.gui.table.table_headers import ColumnHeader, RowHeader
from curvewright.gui.table.table_model import Index, TableModel, number_text
from curvewright.project.dataset import Dataset
from curvewright.project.edits.cell_edits import CellRange

_MOST_RANGES = 100
"""Qt searches its selection for every cell that it paints."""
_PADDING, _MARGINS = 10, 6
_UNFITTED = Role.NONE, Role.LABEL
_SELECT = QItemSelectionModel.SelectionFlag
_HINT = QAbstractItemDelegate.EndEditHint
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class _Cells(QStyledItemDelegate):
    def __init__(self, model: TableModel, grid: QTableView) -> None:
        super().__init__(grid)
        self._model, self._grid = model, grid

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if self._model.is_marked(index.row()):
            option.state |= QStyle.StateFlag.State_Selected
        if isinstance(cell := self._model.cell(index), float):
            digit = option.fontMetrics.horizontalAdvance("0")
            text = number_text(cell, (option.rect.width() - _PADDING) // digit)
            # A number that the pane's edge cuts would read as another one.
            option.rect.setRight(min(option.rect.right(), self._grid.viewport().width() - 1))
            fits = option.fontMetrics.horizontalAdvance(text) <= option.rect.width() - _MARGINS
            option.text = text if fits or not text else "…"
            option.textElideMode = Qt.TextElideMode.ElideNone
            option.displayAlignment = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = QLineEdit(parent, frame=False)
        editor.setAccessibleName("Cell")
        return editor

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        """Qt defers what Enter does, so a busy window would add the next keys to this cell."""
        is_enter = isinstance(event, QKeyEvent) and event.key() in _ENTER_KEYS
        if is_enter and event.type() == QEvent.Type.KeyPress:
            self.commitData.emit(editor)
            self.closeEditor.emit(editor, _HINT.SubmitModelCache)
            return True
        return super().eventFilter(editor, event)


class TableGrid(QTableView):
    rows_picked = Signal(object)
    """The user selected these rows."""

    def __init__(self, parent: QWidget, *, editable: bool = True) -> None:
        super().__init__(parent)
        self._quiet = False
        self._first_tabbed: int | None = None
        self._widths: dict[str, tuple[int, int]] = {}
        """By title, the least and the best. They are the same once the user has set one."""
        self.cells = TableModel(self, editable=editable)
        self.header = ColumnHeader(self.cells, self, editable=editable)
        self.setHorizontalHeader(self.header)
        self.setVerticalHeader(RowHeader(self.cells, self))
        self.setModel(self.cells)
        self.setItemDelegate(_Cells(self.cells, self))
        self.setAccessibleName("Data table")
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        # Half a column at the left edge would show numbers without their first digits.
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerItem)
        self.header.sectionResized.connect(self._remember_width)

    def set_dataset(self, dataset: Dataset, *, afresh: bool = False) -> None:
        self._quiet = True
        if afresh:
            self.reset()
            self.scrollToTop()
            self._widths.clear()
        if afresh or dataset.table.row_count != self.cells.dataset.table.row_count:
            self.cells.marked = self.cells.marked[:0]
        self.cells.set_dataset(dataset)
        for index, column in enumerate(dataset.table.columns):
            if column.title not in self._widths:
                self._widths[column.title] = self._widths_for(index)
        self.updateGeometries()
        self._fit_columns()
        if afresh:
            self._skip_unused_columns()
        self.header.viewport().update()
        self.verticalHeader().viewport().update()
        self._quiet = False

    def _skip_unused_columns(self) -> None:
        """Where those at the left, such as an instrument's counters, push Y out of sight."""
        roles = self.cells.dataset.roles
        if Role.Y in roles:
            y = roles.index(Role.Y)
            if self.header.sectionPosition(y) + self.columnWidth(y) > self.viewport().width():
                first = next(n for n, role in enumerate(roles) if role != Role.NONE)
                self.updateGeometries()
                self.horizontalScrollBar().setValue(first)

    def _fit_columns(self) -> None:
        """Columns narrow, as far as their numbers allow, until those of the fit are in sight."""
        dataset = self.cells.dataset
        widths = [self._widths.get(column.title, (0, 0)) for column in dataset.table.columns]
        fitted = (n for n, role in enumerate(dataset.roles, 1) if role not in _UNFITTED)
        count = max(fitted, default=0)
        excess = sum(best for _, best in widths[:count]) - self.viewport().width()
        slack = sum(best - least for least, best in widths[:count])
        share = min(max(excess, 0) / max(slack, 1), 1)
        was_quiet, self._quiet = self._quiet, True
        for index, (least, best) in enumerate(widths):
            width = int(best - share * (best - least) * (index < count))
            is_response = dataset.roles[index] == Role.RESPONSE
            self.setColumnWidth(index, max(width, is_response and self.header.room_for_chip(index)))
        self._quiet = was_quiet

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()
        super().resizeEvent(event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if dx:  # Another column is now the one that the edge cuts.
            self.viewport().update()

    def _remember_width(self, index: int, _old: int, width: int) -> None:
        if not self._quiet:
            self._widths[self.cells.dataset.table.columns[index].title] = width, width

    def _widths_for(self, index: int) -> tuple[int, int]:
        metrics, column = self.fontMetrics(), self.cells.dataset.table.columns[index]
        digit = metrics.horizontalAdvance("0")
        cells = column.values[:: 1 + len(column.values) // 12].tolist()
        if column.is_numeric:
            # Enough digits to tell neighbours apart, as in a time stamp.
            close = np.unique(column.values[:5]).tolist()
            usual = max([6, *(len(number_text(value, 8)) for value in cells)])
            apart = (
                n for n in range(usual, 18) if len({number_text(v, n) for v in close}) == len(close)
            )
            least = needed = digit * next(apart, 8)
        else:
            needed = min(max(map(metrics.horizontalAdvance, cells), default=0), 20 * digit)
            least = 8 * digit
        title = min(metrics.horizontalAdvance(self.header.title(index)), 14 * digit)
        return least + _PADDING, max(needed, title, 8 * digit) + _PADDING

    def sizeHintForColumn(self, column: int) -> int:
        """For a double-click on the header's edge: room for every digit."""
        return max(*self._widths_for(column), 18 * self.fontMetrics().horizontalAdvance("0"))

    def areas(self) -> list[CellRange]:
        """The selected cells. The spare row at the end is not among them."""
        count = self.cells.dataset.table.row_count
        if len(self.cells.marked):
            return [CellRange(self.cells.marked, range(self.cells.columnCount()))]
        return [
            CellRange(
                np.arange(r.top(), min(r.bottom() + 1, count)), range(r.left(), r.right() + 1)
            )
            for r in self.selectionModel().selection().toList()
        ]

    def selected_rows(self) -> Indices:
        areas = self.areas()
        if len(areas) == 1:
            return areas[0].rows
        chosen = np.zeros(self.cells.dataset.table.row_count, bool)
        for area in areas:
            chosen[area.rows] = True
        return np.flatnonzero(chosen)

    def selected_columns(self) -> list[int]:
        return sorted({index for area in self.areas() for index in area.columns})

    def show_selection(self, rows: Indices) -> None:
        """Selects whole rows, as when points are picked in the plot."""
        self._quiet = True
        breaks = np.flatnonzero(np.diff(rows) > 1)
        selection, last = QItemSelection(), self.cells.columnCount() - 1
        if len(rows) and len(breaks) < _MOST_RANGES:
            tops, bottoms = rows[[0, *(breaks + 1)]], rows[[*breaks, -1]]
            for top, bottom in zip(tops.tolist(), bottoms.tolist(), strict=True):
                selection.select(self.cells.index(top, 0), self.cells.index(bottom, last))
        self.cells.marked = rows if selection.isEmpty() else rows[:0]
        self.selectionModel().select(selection, _SELECT.ClearAndSelect)
        if len(rows):
            first = self.cells.index(int(rows[0]), max(self.currentIndex().column(), 0))
            self.selectionModel().setCurrentIndex(first, _SELECT.NoUpdate)
            self.scrollTo(first)
        self.viewport().update()
        self._quiet = False

    def reveal_column(self, column: int) -> None:
        self.scrollTo(self.cells.index(max(self.rowAt(0), 0), column))

    def go_to(self, row: int, column: int) -> None:
        index = self.cells.index(row, column)
        if index.isValid():
            self.selectionModel().setCurrentIndex(index, _SELECT.ClearAndSelect)
            self.scrollTo(index)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if not self._quiet:
            self.cells.marked = self.cells.marked[:0]
            self.viewport().update()
            self.rows_picked.emit(self.selected_rows())

    def finish_typing(self) -> None:
        if (editor := self.indexWidget(self.currentIndex())) is not None:
            self.commitData(editor)
            self.closeEditor(editor, _HINT.NoHint)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        super().closeEditor(editor, _HINT.NoHint)
        if hint == _HINT.SubmitModelCache:
            self._step_down()
        elif hint in (_HINT.EditNextItem, _HINT.EditPreviousItem):
            self._step_along(1 if hint == _HINT.EditNextItem else -1)

    def _step_down(self) -> None:
        """After a run of Tabs, Enter goes back to the column where the run began."""
        index, start = self.currentIndex(), self._first_tabbed
        self._first_tabbed = None
        self.go_to(index.row() + 1, index.column() if start is None else start)

    def _step_along(self, step: int) -> bool:
        index, width = self.currentIndex(), self.cells.columnCount()
        row, column = divmod(index.row() * width + index.column() + step, max(width, 1))
        if self._first_tabbed is None and step > 0:
            self._first_tabbed = index.column()
        if row != index.row():
            self._first_tabbed = None
        self.go_to(row, column)
        return index.isValid() and self.currentIndex() != index

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab moves along the row, and leaves the table from the spare row or after Escape."""
        is_inside = self.currentIndex().row() < self.cells.dataset.table.row_count
        if self.hasFocus() and is_inside and self._step_along(1 if forward else -1):
            return True
        return super().focusNextPrevChild(forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER_KEYS:
            self._step_down()
            return
        if event.key() == Qt.Key.Key_Escape:
            self.setCurrentIndex(QModelIndex())
            self.show_selection(self.cells.marked[:0])
            self.rows_picked.emit(self.selected_rows())
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up, Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._first_tabbed = None
            if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up):
                self.finish_typing()
        super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._first_tabbed = None
        on_marked = self.cells.is_marked(self.rowAt(event.position().toPoint().y()))
        if not (on_marked and event.button() == Qt.MouseButton.RightButton):
            super().mousePressEvent(event)
