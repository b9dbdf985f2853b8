"""The cells of a text or a sheet as they stand, with those of the table marked."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from curvewright.data.options import Extent
from curvewright.gui import theme
from curvewright.gui.widgets.cells import Index

if TYPE_CHECKING:
    from curvewright.data.scanning.grid import Grid

_ROLE = Qt.ItemDataRole
_LONGEST = 300
_LINES_ABOVE = 3


class _Lines(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.grid: Grid | None = None
        self.extent = Extent()
        self.tags: Mapping[int, str] = {}

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self.grid.height if self.grid and not parent.isValid() else 0

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return max(self.grid.width, 1) if self.grid and not parent.isValid() else 0

    def is_taken(self, row: int) -> bool:
        rows = self.extent.rows
        return (at := bisect_left(rows, row)) < len(rows) and rows[at] == row

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        row, column = index.row(), index.column()
        if self.grid is None:
            return None
        if role == _ROLE.DisplayRole:
            return "".join(self.grid.cells(row)[column : column + 1])[:_LONGEST]
        if role not in (_ROLE.BackgroundRole, _ROLE.ForegroundRole):
            return None
        colours, is_header = theme.current(), row in self.extent.header_rows
        is_used = column in self.extent.columns and (is_header or self.is_taken(row))
        if role == _ROLE.ForegroundRole:
            return QColor(colours.text if is_used else colours.muted)
        return theme.tinted(colours.fit, 0.3 if is_header else 0.1) if is_used else None

    def headerData(self, at: int, way: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        if way == Qt.Orientation.Horizontal:
            return str(at + 1) if role == _ROLE.DisplayRole else None
        if role == _ROLE.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return f"{self.tags.get(at, '')}  {at + 1}" if role == _ROLE.DisplayRole else None


class SourceView(QTableView):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, wordWrap=False, cornerButtonEnabled=False)
        self.setAccessibleName("The file as it stands")
        self.lines = _Lines(self)
        self.setModel(self.lines)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        rows, metrics = self.verticalHeader(), self.fontMetrics()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(metrics.height() + 4)
        rows.sectionPressed.connect(lambda row: self._go_to(row, self.currentIndex().column()))
        columns = self.horizontalHeader()
        columns.setDefaultSectionSize(metrics.horizontalAdvance("0" * 13))
        columns.setStretchLastSection(True)
        columns.sectionPressed.connect(lambda at: self._go_to(self.currentIndex().row(), at))
        self.verticalScrollBar().valueChanged.connect(self._widen_text)

    def show_cells(self, grid: "Grid | None", extent: Extent, tags: Mapping[int, str]) -> None:
        """``tags`` stand beside the numbers of some rows."""
        lines, is_new = self.lines, grid is not self.lines.grid
        if is_new:
            lines.beginResetModel()
            lines.grid = grid
            lines.endResetModel()
        lines.extent, lines.tags = extent, tags
        widest = f"Header  {lines.rowCount()}  "
        self.verticalHeader().setFixedWidth(self.fontMetrics().horizontalAdvance(widest) + 6)
        self.verticalHeader().viewport().update()
        self.viewport().update()
        if is_new:
            self.show_start()

    def show_start(self) -> None:
        extent = self.lines.extent
        top = int(min([*extent.header_rows, *extent.rows[:1]], default=0))
        start = self.lines.index(max(top - _LINES_ABOVE, 0) if top > 4 * _LINES_ABOVE else 0, 0)
        self.scrollTo(start, QTableView.ScrollHint.PositionAtTop)
        self._widen_text()

    def _go_to(self, row: int, column: int) -> None:
        self.setCurrentIndex(self.lines.index(max(row, 0), max(column, 0)))

    def _widen_text(self) -> None:
        """The last words of a line that is no row run on over its empty cells, as in a sheet."""
        self.clearSpans()
        if (grid := self.lines.grid) is None:
            return
        top = max(self.rowAt(0), 0)
        for row in range(top, min(top + 80, grid.height)):
            if not (self.lines.is_taken(row) or row in self.lines.extent.header_rows):
                last = max((at for at, cell in enumerate(grid.cells(row)) if cell), default=0)
                if grid.width - last > 1:
                    self.setSpan(row, last, 1, grid.width - last)
