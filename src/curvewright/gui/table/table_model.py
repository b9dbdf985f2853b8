"""A data set as Qt's item views see it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtWidgets import QWidget

from curvewright.arrays import Indices
from curvewright.data.table import Column, Role
from curvewright.gui.table.digits import Digits, digits_of
from curvewright.gui.widgets.cells import Index
from curvewright.gui.widgets.plain import plain_tip
from curvewright.models.measured import Part
from curvewright.project.complex_series import second_part
from curvewright.project.dataset import Dataset
from curvewright.project.error_inputs import companions, sigmas_beside_y
from curvewright.project.table.cell_text import texts_of
from curvewright.project.table.uses import Use, uses_of

ROLE_CHIPS = {
    Role.X: "X",
    Role.Y: "Y",
    Role.FURTHER_Y: "also Y",
    Role.REPLICATE: "rep.",
    Role.OUTPUT: "and Y",
    Role.IMAGINARY: "Im Y",
    Role.PHASE: "Phase",
    Role.RESPONSE: "Response",
    Role.SIGMA_Y: "±Y",
    Role.SIGMA_X: "±X",
    Role.TRIALS: "Trials",
    Role.LABEL: "Label",
    Role.GROUP: "Group",
    Role.NONE: "unused",
}
_PART_CHIPS = {
    Part.IMAGINARY: "Im Y",
    Part.MINUS_IMAGINARY: "−Im Y",
    Part.DEGREES: "Phase °",
    Part.MINUS_DEGREES: "−Phase °",
    Part.RADIANS: "Phase rad",
    Part.MINUS_RADIANS: "−Phase rad",
}
"""They show how the title was read."""

_ROOT = QModelIndex()
_DATA = Qt.ItemDataRole
_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable


def _has(rows: Indices | None, row: int) -> bool:
    return rows is not None and row in rows[(place := rows.searchsorted(row)) : place + 1]


class TableModel(QAbstractTableModel):
    """Holds no state of its own: typing is reported, and comes back as a new data set."""

    typed = Signal(int, int, str)

    def __init__(self, parent: QWidget, *, editable: bool) -> None:
        super().__init__(parent)
        self.dataset = Dataset.of()
        self.marked: Indices = np.empty(0, np.intp)
        """Rows drawn as selected, where they are too scattered for Qt's own selection."""
        self.digits: list[Digits | None] = []
        self._editable = editable
        self._uses: dict[str, Use] = {}
        self._companions: dict[Column, str] = {}
        self._excluded_cells: Mapping[str, Indices] = {}
        self._locked = False
        self._rows = self._columns = 0

    def chip(self, section: int) -> str:
        """The column's role. The other side of an error bar, or its n, has none but is in use."""
        column, role = self.dataset.table.columns[section], self.dataset.roles[section]
        if role == Role.FURTHER_Y:
            own = self.dataset.with_output(column.name).series.roles[column.name]
            role = own if own == Role.REPLICATE else role
        if role in (Role.IMAGINARY, Role.PHASE) and (parts := self.dataset.measured.parts):
            return _PART_CHIPS[parts[1]]
        use = self.use(section)
        return use.word if use else self._companions.get(column) or ROLE_CHIPS[role]

    def use(self, section: int) -> Use | None:
        """Of a column that is in use, though not by this fit directly."""
        column = self.dataset.table.columns[section]
        is_fitted = self.dataset.roles[section] != Role.NONE or column in self._companions
        return None if is_fitted else self._uses.get(column.name)

    def set_dataset(self, dataset: Dataset) -> None:
        """Resizes rather than resets, so that the cursor and the scroll position stay."""
        self.dataset, self._companions = dataset, companions(dataset)
        for each in dataset.further if dataset.series.roles else ():
            self._companions |= dict.fromkeys(each.columns(Role.SIGMA_Y), ROLE_CHIPS[Role.SIGMA_Y])
        beside_y = [*dataset.series.named(Role.OUTPUT), *second_part(dataset.series)]
        for column in sigmas_beside_y(dataset, beside_y):
            self._companions[column] = ROLE_CHIPS[Role.SIGMA_Y]
        self._excluded_cells = dataset.excluded_in_all_groups
        self._uses, self.digits = uses_of(dataset), digits_of(dataset)
        columns = len(dataset.table.columns)
        rows = dataset.table.row_count + (self._editable and columns > 0)
        if rows < self._rows:
            self.beginRemoveRows(_ROOT, rows, self._rows - 1)
            self._rows = rows
            self.endRemoveRows()
        if columns < self._columns:
            self.beginRemoveColumns(_ROOT, columns, self._columns - 1)
            self._columns = columns
            self.endRemoveColumns()
        if columns > self._columns:
            self.beginInsertColumns(_ROOT, self._columns, columns - 1)
            self._columns = columns
            self.endInsertColumns()
        if rows > self._rows:
            self.beginInsertRows(_ROOT, self._rows, rows - 1)
            self._rows = rows
            self.endInsertRows()
        if rows and columns:
            self.dataChanged.emit(self.index(0, 0), self.index(rows - 1, columns - 1))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._columns

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _EDITABLE if self._editable and not self._locked else _READ_ONLY

    def set_locked(self, locked: bool) -> None:
        """While rows may be about to move, a cell that is being typed in could become another."""
        self._locked = locked

    def cell(self, index: Index) -> float | str:
        table, row, column = self.dataset.table, index.row(), index.column()
        if not (0 <= column < len(table.columns) and 0 <= row < table.row_count):
            return ""
        value: float | str = table.columns[column].values.item(row)
        return value

    def is_excluded(self, row: int) -> bool:
        return _has(self.dataset.series.excluded, row)

    def is_struck(self, index: Index) -> bool:
        columns = self.dataset.table.columns
        name = columns[index.column()].name if index.column() < len(columns) else ""
        return self.is_excluded(index.row()) or _has(self._excluded_cells.get(name), index.row())

    def is_marked(self, row: int) -> bool:
        return _has(self.marked, row)

    def data(self, index: Index, role: int = _DATA.DisplayRole) -> Any:
        if role in (_DATA.DisplayRole, _DATA.EditRole):
            cell = self.cell(index)
            return cell if isinstance(cell, str) else texts_of(np.array([cell]))[0]
        if role == _DATA.ToolTipRole and len(text := self.data(index)) > 2:
            return plain_tip(text[:500])
        return None

    def is_computed(self, index: int) -> bool:
        sheet = self.dataset.sheet
        name = sheet.table.columns[index].name if index < len(sheet.table.columns) else ""
        return name in sheet.computed or name in sheet.copied

    def setData(self, index: Index, value: Any, role: int = _DATA.EditRole) -> bool:
        if value != self.data(index):
            self.typed.emit(index.row(), index.column(), value)
        return True

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _DATA.DisplayRole
    ) -> Any:
        table = self.dataset.table
        if orientation == Qt.Orientation.Vertical:
            if role == _DATA.DisplayRole:
                return str(section + 1) if section < table.row_count else "+"
            if role == _DATA.ToolTipRole and self.is_excluded(section):
                return "Left out of the fit"
        elif section < len(table.columns):
            column = table.columns[section]
            if role == _DATA.DisplayRole:
                return f"{column.title}, {self.chip(section)}"
            if role == _DATA.ToolTipRole:
                lines = [column.title]
                if how := self.dataset.computed.get(column.name):
                    lines.append(f"= {how.formula}" if how.formula else "Propagated errors")
                if (use := self.use(section)) and not (how and use.word == "result"):
                    lines.append(use.reason)
                if self.chip(section) in _PART_CHIPS.values():
                    lines.append("Fitted with Y if the model is complex. The title gives its sign.")
                if self._editable:
                    lines.append("Click the role to change it. Double-click to rename.")
                return plain_tip("\n".join(lines))
        return None
