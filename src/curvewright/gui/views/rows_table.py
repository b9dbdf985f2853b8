"""A row for each of many fits: its name, its verdict, and each value with its error."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView, QWidget

from curvewright.document.batch.results import parameters_in, quotable
from curvewright.document.state import BatchRow
from curvewright.export.rounding import chi2_text, quantity
from curvewright.fitting.result import Status
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.notice import Tone
from curvewright.gui.widgets.plain import plain_tip

WAITING = "waiting"
"""The status of a row that has no fit yet. Its message says why."""

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_FIRST_VALUE = 2
_WIDEST = 240


def tone_of_row(row: BatchRow) -> Tone:
    if row.status in (WAITING, Status.CANCELLED):
        return Tone.WAITING
    if row.status != Status.CONVERGED:
        return Tone.BAD
    return Tone.WARNING if row.doubtful else Tone.GOOD


def _verdict(row: BatchRow) -> str:
    if row.status == WAITING:
        return row.message
    words = {"": "Not fitted", Status.CANCELLED: "Stopped"}
    is_doubtful = tone_of_row(row) == Tone.WARNING
    return "Doubtful" if is_doubtful else words.get(row.status, row.status.capitalize())


def _remark(row: BatchRow) -> str:
    return "" if tone_of_row(row) in (Tone.GOOD, Tone.WAITING) else row.message


class _Rows(QAbstractTableModel):
    ticked = Signal(int, bool)

    def __init__(self, heading: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._heading = heading
        self.rows: Sequence[BatchRow] = ()
        self.names: list[str] = []
        self.titles: list[str] = []
        self.ticks: Collection[int] | None = None
        self.spanned, self.current = True, -1

    def titles_for(self, rows: Sequence[BatchRow], shared: Collection[str]) -> list[str]:
        values = [
            name + f" ({unit})" * bool(unit) + ", shared" * (name in shared)
            for name, unit in parameters_in(rows).items()
        ]
        # Without uncertainties, the number is a sum of squares with no scale of its own.
        misfit = "χ²" if any(row.p_value is not None for row in rows) else "Misfit"
        remarks = ["Remarks"] * any(map(_remark, rows))
        return [self._heading, "Verdict", *values, misfit, *remarks]

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.titles)

    def headerData(self, section: int, side: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if side != Qt.Orientation.Horizontal:
            return None
        if role == _Role.TextAlignmentRole:
            is_number = 0 <= section - _FIRST_VALUE <= len(self.names)
            across = Qt.AlignmentFlag.AlignRight if is_number else Qt.AlignmentFlag.AlignLeft
            return across | Qt.AlignmentFlag.AlignVCenter
        return self.titles[section] if role == _Role.DisplayRole else None

    def flags(self, index: _Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        has_box = self.ticks is not None and index.column() == 0
        return flags | Qt.ItemFlag.ItemIsUserCheckable if has_box else flags

    def setData(self, index: _Index, value: Any, role: int = _Role.EditRole) -> bool:
        if role == _Role.CheckStateRole:
            self.ticked.emit(index.row(), Qt.CheckState(value) == Qt.CheckState.Checked)
        return False

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        row, column = self.rows[index.row()], index.column()
        if role == _Role.DisplayRole:
            return self._text(row, column)
        if role == _Role.DecorationRole and column == 1:
            tone = tone_of_row(row)
            return icon(
                tone.icon_name, "background" if index.row() == self.current else tone.colour_name
            )
        if role == _Role.CheckStateRole and column == 0 and self.ticks is not None:
            return Qt.CheckState.Checked if index.row() in self.ticks else Qt.CheckState.Unchecked
        is_number = row.status and 0 <= column - _FIRST_VALUE <= len(self.names)
        if role == _Role.TextAlignmentRole and is_number:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == _Role.ToolTipRole:
            return plain_tip(f"{row.path or row.name}\n{row.message}")
        return None

    def _text(self, row: BatchRow, column: int) -> str:
        if column < _FIRST_VALUE:
            return _verdict(row) if column else row.name
        if not row.status:
            # The reason spans the values' columns, but must not set the width of the first.
            return row.message if column == _FIRST_VALUE and self.spanned else ""
        if column - _FIRST_VALUE < len(self.names):
            value, error = quotable(row, self.names[column - _FIRST_VALUE])
            return "" if math.isnan(value) else quantity(value, error)
        if column > _FIRST_VALUE + len(self.names):
            return _remark(row)
        return chi2_text(row.chi2) if math.isfinite(row.chi2) else ""


class RowsTable(QTableView):
    picked = Signal(int)
    """The user has moved to this row, by mouse or by key."""

    def __init__(self, heading: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.cells = _Rows(heading, self)
        self._quiet = False
        self.setModel(self.cells)
        self.setAccessibleName(f"A row for each {heading.lower()}")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(20)
        self.selectionModel().currentRowChanged.connect(self._on_current)

    def show_rows(
        self,
        rows: Sequence[BatchRow],
        ticks: Collection[int] | None = None,
        shared: Collection[str] = (),
    ) -> None:
        """The current row and the scroll position stay while only the cells change."""
        cells, titles = self.cells, self.cells.titles_for(rows, shared)
        is_reshaped = titles != cells.titles or len(rows) != len(cells.rows)
        if is_reshaped:
            cells.beginResetModel()
        cells.rows, cells.titles, cells.ticks = rows, titles, ticks
        cells.names = list(parameters_in(rows))
        if is_reshaped:
            cells.endResetModel()
            cells.current = -1
        self.clearSpans()
        cells.spanned = False
        for column in range(len(titles)):
            wanted = max(self.sizeHintForColumn(column), self._title_width(column)) + 8
            kept = 0 if is_reshaped else self.columnWidth(column)
            self.setColumnWidth(
                column, max(min(wanted, _WIDEST * (1 + 2 * (titles[column] == "Remarks"))), kept)
            )
        cells.spanned = True
        for index in (index for index, row in enumerate(rows) if not row.status):
            self.setSpan(index, _FIRST_VALUE, 1, len(titles) - _FIRST_VALUE)
        self.viewport().update()

    def mark(self, row: int) -> None:
        """Without ``picked``."""
        if row != self.currentIndex().row():
            self._quiet = True
            self.setCurrentIndex(self.cells.index(row, 0))
            self._quiet = False

    def _title_width(self, column: int) -> int:
        return self.horizontalHeader().sectionSizeHint(column)

    def _on_current(self, index: QModelIndex) -> None:
        self.cells.current = index.row()
        if index.isValid() and not self._quiet:
            self.picked.emit(index.row())
