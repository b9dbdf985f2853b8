"""A row for each of many fits: its name, its verdict, and each value with its error."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView, QWidget

from curvewright.fitting.result import Status
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.notice import Tone
from curvewright.gui.widgets.plain import plain_tip
from curvewright.project.batch.results import ValueColumn, headings_in
from curvewright.project.batch.rows import BatchRow
from curvewright.wording.rounding import chi2_text, quantity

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


def _values(row: BatchRow) -> str:
    texts = (
        f"{name} = {quantity(value, row.errors[name], row.units.get(name, ''))}"
        for name, value in row.values.items()
    )
    return _remark(row) if tone_of_row(row) == Tone.BAD else ",  ".join(texts)


def _cost(row: BatchRow) -> str:
    """Without uncertainties, the number is a sum of squares with no scale of its own."""
    return "" if not row.values else "Misfit" if row.p_value is None else "χ²"


def _titles(headings: Sequence[ValueColumn], shared: Collection[ValueColumn]) -> list[str]:
    """Models are numbered only where nothing else tells their columns apart."""
    uses = Counter(each.title for each in headings)
    models = list(dict.fromkeys(each.formula for each in headings))
    return [
        each.title
        + (f", model {models.index(each.formula) + 1}" if uses[each.title] > 1 else "")
        + ", shared" * (each in shared)
        for each in headings
    ]


class _Rows(QAbstractTableModel):
    ticked = Signal(int, bool)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: Sequence[BatchRow] = ()
        self.headings: list[ValueColumn] = []
        self.costs: Sequence[str] = ()
        """For each row, what its misfit is called. Each such name has a column."""
        self.cost_titles: list[str] = []
        self.titles: list[str] = []
        self.ticks: Collection[int] | None = None
        self.spanned, self.current = True, -1

    def is_number(self, column: int) -> bool:
        return 0 <= column - _FIRST_VALUE < len(self.headings) + len(self.cost_titles)

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.titles)

    def headerData(self, section: int, side: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if side != Qt.Orientation.Horizontal:
            return None
        if role == _Role.TextAlignmentRole:
            is_number = self.is_number(section)
            across = Qt.AlignmentFlag.AlignRight if is_number else Qt.AlignmentFlag.AlignLeft
            return across | Qt.AlignmentFlag.AlignVCenter
        if role == _Role.ToolTipRole and 0 <= section - _FIRST_VALUE < len(self.headings):
            return plain_tip(self.headings[section - _FIRST_VALUE].formula)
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
            return self._text(row, column, self.costs[index.row()])
        if role == _Role.DecorationRole and column == 1:
            tone = tone_of_row(row)
            return icon(
                tone.icon_name, "background" if index.row() == self.current else tone.colour_name
            )
        if role == _Role.CheckStateRole and column == 0 and self.ticks is not None:
            return Qt.CheckState.Checked if index.row() in self.ticks else Qt.CheckState.Unchecked
        if role == _Role.TextAlignmentRole and row.status and self.is_number(column):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == _Role.ToolTipRole:
            return plain_tip(f"{row.path or row.name}\n{row.message}")
        return None

    def _text(self, row: BatchRow, column: int, cost: str) -> str:
        if column < _FIRST_VALUE:
            return _verdict(row) if column else row.name
        if not row.status:
            # The reason spans the values' columns, but must not set the width of the first.
            return row.message if column == _FIRST_VALUE and self.spanned else ""
        if not self.is_number(column):
            return _values(row) if self.titles[column] == "Values" else _remark(row)
        if column - _FIRST_VALUE < len(self.headings):
            value, error = self.headings[column - _FIRST_VALUE].quotable(row)
            return "" if math.isnan(value) else quantity(value, error)
        is_own = self.cost_titles[column - _FIRST_VALUE - len(self.headings)] == cost
        return chi2_text(row.chi2) if is_own and math.isfinite(row.chi2) else ""


class RowsTable(QTableView):
    picked = Signal(int)
    """The user has moved to this row, by mouse or by key."""

    def __init__(self, heading: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.cells, self._heading = _Rows(self), heading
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
        shared: Sequence[Collection[str]] = (),
        costs: Sequence[str] | None = None,
    ) -> None:
        """The current row and the scroll position stay while only the cells change.

        Rows that need not be of one model come with ``costs``, the title of each one's misfit.
        """
        cells, headings = self.cells, headings_in(rows, by_model=costs is not None)
        formulas = [row.formula for row in rows if row.values]
        # Where no two rows have the same model, a column for each parameter would be nearly empty.
        is_mixed = costs is not None and len(set(formulas)) == len(formulas) > 1
        costs = list(map(_cost, rows)) if costs is None else costs
        cost_titles = list(dict.fromkeys(filter(None, costs))) or ["Misfit"]
        headings, cost_titles = ([], []) if is_mixed else (headings, cost_titles)
        in_common = [
            each
            for each in headings
            if any(
                each.name in own and each.has(row) for row, own in zip(rows, shared, strict=False)
            )
        ]
        titles = [self._heading, "Verdict", *_titles(headings, in_common), *cost_titles]
        titles += ["Values"] if is_mixed else []
        titles += ["Remarks"] * any(map(_remark, rows))
        is_reshaped = titles != cells.titles or len(rows) != len(cells.rows)
        if is_reshaped:
            cells.beginResetModel()
        cells.rows, cells.titles, cells.ticks = rows, titles, ticks
        cells.headings, cells.costs, cells.cost_titles = headings, costs, cost_titles
        if is_reshaped:
            cells.endResetModel()
            cells.current = -1
        self.clearSpans()
        cells.spanned = False
        for column in range(len(titles)):
            wanted = max(self.sizeHintForColumn(column), self._title_width(column)) + 8
            kept = 0 if is_reshaped else self.columnWidth(column)
            self.setColumnWidth(
                column,
                max(
                    min(
                        wanted,
                        _WIDEST
                        * (1 + 2 * (not cells.is_number(column) and column >= _FIRST_VALUE)),
                    ),
                    kept,
                ),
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
