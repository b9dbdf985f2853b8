"""The grid of cells, with a spreadsheet's keys."""

import math
from collections.abc import Sequence
from weakref import ref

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
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPalette
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QLineEdit,
    QStyle,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from curvewright.arrays import Indices
from curvewright.data.table import Column, Role
from curvewright.gui.table.digits import telling_rows
from curvewright.gui.table.table_headers import ColumnHeader, RowHeader
from curvewright.gui.table.table_model import TableModel
from curvewright.gui.widgets.cells import CUT, Cells, Index
from curvewright.project.dataset import Dataset
from curvewright.project.edits.cell_edits import CellRange

_MOST_RANGES = 100
"""Qt searches its selection for every cell that it paints."""
_PADDING = 10
_FEW, _LONGEST_TEXT = 3, 500
_USUAL, _WIDEST_TEXT = 7, 16
"""Widths in digits: of a column that is empty or one of few, and of a column of text."""
_HAS_TEXT = QStyleOptionViewItem.ViewItemFeature.HasDisplay
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_SELECT = QItemSelectionModel.SelectionFlag
_HINT = QAbstractItemDelegate.EndEditHint
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class _Cells(Cells):
    def __init__(self, grid: "TableGrid") -> None:
        super().__init__(grid)
        self._model, self._grid = grid.cells, grid

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        """Qt's own asks the model for seven roles of each cell, which slows the scrolling."""
        model, cell = self._model, self._model.cell(index)
        option.features |= _HAS_TEXT
        if isinstance(cell, str):
            option.text = cell[:_LONGEST_TEXT].replace("\n", " ")
        else:
            option.displayAlignment = _RIGHT
        if model.is_marked(index.row()):
            option.state |= QStyle.StateFlag.State_Selected
        if model.is_computed(index.column()):
            option.backgroundBrush = option.palette.alternateBase()
        if model.is_struck(index):
            option.font.setStrikeOut(True)
            option.palette.setBrush(QPalette.ColorRole.Text, option.palette.placeholderText())

    def shortened(self, option: QStyleOptionViewItem, index: Index, room: int) -> str:
        row, column = index.row(), index.column()
        if not isinstance(cell := self._model.cell(index), float):
            return super().shortened(option, index, room)
        if math.isnan(cell) or (digits := self._model.digits[column]) is None:
            return ""
        if room < self._grid.columnWidth(column) - _PADDING:
            return CUT  # The view's edge cuts the column, whose digits would otherwise vary.
        width = option.fontMetrics.horizontalAdvance
        whole = self._grid.is_sized_by_hand(column)
        return digits.text(row, lambda text: width(text) <= room, whole=whole)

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
    room_wanted = Signal(int)
    """The width that would show every column, whenever that changes with the table."""

    def __init__(self, parent: QWidget, *, editable: bool = True) -> None:
        super().__init__(parent)
        self._quiet = False
        self._first_tabbed: int | None = None
        self._widths: dict[str, tuple[ref[Column], int]] = {}
        """By title, with the column that was measured. They only grow, so that nothing jumps."""
        self._own_widths: dict[str, int] = {}
        """Those that the user has set."""
        self.cells = TableModel(self, editable=editable)
        self.header = ColumnHeader(self.cells, self, editable=editable)
        self.setHorizontalHeader(self.header)
        self.setVerticalHeader(RowHeader(self.cells, self))
        self.setModel(self.cells)
        self.setItemDelegate(_Cells(self))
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
            self._own_widths.clear()
        if afresh or dataset.table.row_count != self.cells.dataset.table.row_count:
            self.cells.marked = self.cells.marked[:0]
        length = self.header.length()
        self.cells.set_dataset(dataset)
        self._size_columns()
        if afresh or length != self.header.length():
            frame = self.verticalHeader().sizeHint() + self.verticalScrollBar().sizeHint()
            self.room_wanted.emit(self.header.length() + frame.width() + 2 * self.frameWidth())
        if afresh:
            self.bring_y_into_view()
        self.header.viewport().update()
        self.verticalHeader().viewport().update()
        self._quiet = False

    def bring_y_into_view(self) -> None:
        """Skips unused columns at the left, such as an instrument's counters, that push it out."""
        roles = self.cells.dataset.roles
        self.horizontalScrollBar().setValue(0)
        if Role.Y in roles:
            y = roles.index(Role.Y)
            if self.header.sectionPosition(y) + self.columnWidth(y) > self.viewport().width():
                first = next(n for n, role in enumerate(roles) if role != Role.NONE)
                self.updateGeometries()
                self.horizontalScrollBar().setValue(first)

    def _size_columns(self) -> None:
        columns = self.cells.dataset.table.columns
        least = (_USUAL * self.fontMetrics().horizontalAdvance("0") + _PADDING) * (
            len(columns) <= _FEW
        )
        for index, column in enumerate(columns):
            measured, width = self._widths.get(column.title, (None, 0))
            if measured is None or measured() is not column:
                width = max(width, self._room_for_cells(index))
                self._widths[column.title] = ref(column), width
            width = self._own_widths.get(column.title) or self.header.room_for(
                index, max(width, least)
            )
            self.setColumnWidth(index, width)
        self.header.lay_out()
        self.updateGeometries()

    def is_sized_by_hand(self, index: int) -> bool:
        return self.cells.dataset.table.columns[index].title in self._own_widths

    def _remember_width(self, index: int, _old: int, width: int) -> None:
        if not self._quiet:
            self._own_widths[self.cells.dataset.table.columns[index].title] = width
            self.header.lay_out()
            self.updateGeometries()

    def _room_for_cells(self, index: int, *, whole: bool = False) -> int:
        column, digits = self.cells.dataset.table.columns[index], self.cells.digits[index]
        rows, width = (
            telling_rows(column, self.currentIndex().row()),
            self.fontMetrics().horizontalAdvance,
        )
        texts = (
            digits.text(it, whole=whole) if digits else column.values[it][:_LONGEST_TEXT]
            for it in rows
        )
        needed = max(map(width, texts), default=0) or _USUAL * width("0")
        return (needed if digits or whole else min(needed, _WIDEST_TEXT * width("0"))) + _PADDING

    def sizeHintForColumn(self, column: int) -> int:
        """For a double-click on the header's edge: room for every digit."""
        return self.header.room_for(column, self._room_for_cells(column, whole=True))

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

    def show_selection(self, rows: Indices, columns: Sequence[int] = ()) -> None:
        """Selects whole rows, as when points are picked in the plot, or only these columns."""
        self._quiet = True
        breaks = np.flatnonzero(np.diff(rows) > 1)
        selection, last = QItemSelection(), self.cells.columnCount() - 1
        if len(rows) and len(breaks) < _MOST_RANGES:
            tops, bottoms = rows[[0, *(breaks + 1)]], rows[[*breaks, -1]]
            for top, bottom in zip(tops.tolist(), bottoms.tolist(), strict=True):
                for left, right in zip(columns or [0], columns or [last], strict=True):
                    selection.select(self.cells.index(top, left), self.cells.index(bottom, right))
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
