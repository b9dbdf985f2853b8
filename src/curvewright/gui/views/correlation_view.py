"""The correlations between the parameters, as a map with the number in every cell."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QHBoxLayout, QStackedWidget, QTableView, QWidget

from curvewright.arrays import Floats
from curvewright.gui import theme
from curvewright.gui.widgets.plain import mute, plain_label
from curvewright.gui.widgets.readout import placeholder

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_STRONG = 0.9


def _coefficient(value: float) -> str:
    """With enough digits to tell 0.999 from 1."""
    if abs(value) < 0.005:
        return "0.00"
    return f"{value:+.{3 if abs(value) >= 0.99 else 2}f}".replace("-", "−")


class _Matrix(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._names: Sequence[str] = ()
        self._matrix: Floats = np.empty((0, 0))

    def replace(self, names: Sequence[str], matrix: Floats) -> None:
        self.beginResetModel()
        self._names, self._matrix = names, matrix
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._names)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return self.rowCount(parent)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        return self._names[section] if role == _Role.DisplayRole else None

    def data(self, index: _Index, role: int = 0) -> object:
        value = float(self._matrix[index.row(), index.column()])
        diagonal, colours = index.row() == index.column(), theme.current()
        match role:
            case _Role.DisplayRole:
                return "1" if diagonal else _coefficient(value)
            case _Role.TextAlignmentRole:
                return Qt.AlignmentFlag.AlignCenter
            case _Role.ForegroundRole if diagonal:
                return QColor(colours.excluded)
            case _Role.BackgroundRole if not diagonal:
                colour = QColor(colours.fit if value > 0 else colours.bad)
                colour.setAlphaF(0.5 * abs(value) ** 1.5)
                return colour
        return None


class CorrelationView(QStackedWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.placeholder, page = placeholder(self), QWidget(self)
        self._matrix = _Matrix(self)
        self.table = QTableView(page)
        self.table.setModel(self._matrix)
        self.table.setAccessibleName("Correlations between the parameters")
        self.table.setFrameShape(QFrame.Shape.NoFrame)
        self.table.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.table.setTabKeyNavigation(False)
        metrics = self.fontMetrics()
        self.table.horizontalHeader().setDefaultSectionSize(
            metrics.horizontalAdvance("−0.999") + 18
        )
        self.table.verticalHeader().setMinimumSectionSize(metrics.height())
        self.table.verticalHeader().setDefaultSectionSize(metrics.height() + 6)
        self.summary = mute(plain_label("", page, wrap=True))
        self.summary.setFixedWidth(metrics.averageCharWidth() * 28)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.summary.setMargin(4)
        row = QHBoxLayout(page)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.table, 1)
        row.addWidget(self.summary)
        self.addWidget(self.placeholder)
        self.addWidget(page)

    def show_nothing(self, reason: str) -> None:
        self.placeholder.setText(reason)
        self.setCurrentIndex(0)

    def show_matrix(self, names: Sequence[str], matrix: Floats) -> None:
        """Of two parameters or more, all with errors."""
        self._matrix.replace(names, matrix)
        row, column = divmod(int(np.argmax(np.abs(matrix) - 2 * np.eye(len(names)))), len(names))
        value = float(matrix[row, column])
        text = f"Strongest: {names[row]} and {names[column]}, {_coefficient(value)}."
        if abs(value) >= _STRONG:
            text += "\n\nOne can make up for the other, so their errors are not independent."
        self.summary.setText(text)
        self.setCurrentIndex(1)
