"""The table's headers.

They paint themselves, because Qt's own ask for every cell of a selected column, which takes
seconds at a million rows.
"""

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QHeaderView, QWidget

from curvewright.data.table import Role
from curvewright.gui import theme
from curvewright.gui.table.table_model import ROLE_CHIPS, TableModel
from curvewright.gui.theme import tinted
from curvewright.gui.widgets.plain import bold

_CENTRE = Qt.AlignmentFlag.AlignCenter
_ARROW = 10


def _paint_ground(header: QHeaderView, painter: QPainter, rect: QRect) -> None:
    painter.fillRect(rect, header.palette().window())
    painter.setPen(tinted(theme.current().muted, 0.3))
    painter.drawLine(rect.topRight(), rect.bottomRight())
    painter.drawLine(rect.bottomLeft(), rect.bottomRight())


class ColumnHeader(QHeaderView):
    """Each column's name and unit, above a button that shows its role."""

    role_clicked = Signal(int, QPoint)

    def __init__(self, model: TableModel, parent: QWidget, *, editable: bool) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._model, self._editable = model, editable
        self.setSectionsClickable(True)
        self.setMinimumSectionSize(48)

    def sizeHint(self) -> QSize:
        return QSize(0, 2 * self.fontMetrics().height() + 16)

    def title(self, section: int) -> str:
        dataset = self._model.dataset
        column = dataset.table.columns[section]
        return f"ƒ {column.title}" if column.name in dataset.computed else column.title

    def room_for_chip(self, section: int) -> int:
        """The least width of a column whose role can be read whole."""
        return self.fontMetrics().horizontalAdvance(self._model.chip(section)) + 8 + _ARROW

    def chip_rect(self, section: int) -> QRect:
        text = self._model.chip(section)
        size, metrics = self.sectionSize(section), self.fontMetrics()
        width = min(max(metrics.horizontalAdvance(text), 16) + 14 + _ARROW, size - 4)
        left = self.sectionViewportPosition(section) + (size - width) // 2
        return QRect(left, metrics.height() + 8, width, metrics.height() + 3)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        if section >= len(self._model.dataset.roles):
            return
        _paint_ground(self, painter, rect)
        role, colours = self._model.dataset.roles[section], theme.current()
        chip = self._model.chip(section)
        role = Role.SIGMA_Y if role == Role.NONE and chip != ROLE_CHIPS[role] else role
        role = Role.REPLICATE if chip == ROLE_CHIPS[Role.REPLICATE] else role
        painter.setPen(QColor(colours.muted if role == Role.NONE else colours.text))
        line = QRect(rect.left() + 3, 4, rect.width() - 6, self.fontMetrics().height())
        title = self.fontMetrics().elidedText(
            self.title(section), Qt.TextElideMode.ElideMiddle, line.width()
        )
        painter.drawText(line, _CENTRE, title)
        self._paint_chip(painter, self.chip_rect(section), role, chip)

    def _paint_chip(self, painter: QPainter, chip: QRect, role: Role, text: str) -> None:
        colours = theme.current()
        is_axis = role in (Role.X, Role.Y, Role.FURTHER_Y)
        colour = QColor(colours.muted if role in (Role.NONE, Role.LABEL) else colours.fit)
        ink = QColor(colours.background) if is_axis else colour
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if role != Role.NONE:
            painter.setPen(colour)
            painter.setBrush(colour if is_axis else QColor(colours.background))
            painter.drawRoundedRect(QRectF(chip).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        font = bold(self.font(), is_axis)
        painter.setFont(font)
        painter.setPen(QPen(ink, 1.3))
        text = QFontMetrics(font).elidedText(
            text, Qt.TextElideMode.ElideRight, chip.width() - _ARROW
        )
        painter.drawText(chip.adjusted(0, 0, -_ARROW * self._editable, 0), _CENTRE, text)
        if self._editable:
            x, y = chip.right() - 7, chip.center().y() + 1
            painter.drawPolyline(
                [QPointF(x - 3, y - 1.5), QPointF(x, y + 1.5), QPointF(x + 3, y - 1.5)]
            )
        painter.restore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        section = self.logicalIndexAt(point)
        on_chip = self._editable and section >= 0 and self.chip_rect(section).contains(point)
        if on_chip and event.button() == Qt.MouseButton.LeftButton:
            self.role_clicked.emit(section, self.mapToGlobal(self.chip_rect(section).bottomLeft()))
        else:
            super().mousePressEvent(event)


class RowHeader(QHeaderView):
    """Row numbers, with a cross for each row that is left out of the fit."""

    def __init__(self, model: TableModel, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        self._model = model
        self.setSectionsClickable(True)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setDefaultSectionSize(self.fontMetrics().height() + 6)

    def sizeHint(self) -> QSize:
        digits = max(len(str(self._model.rowCount())), 2)
        return QSize(self.fontMetrics().horizontalAdvance("×" + "0" * digits) + 8, 0)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        _paint_ground(self, painter, rect)
        inside, middle = rect.adjusted(2, 0, -4, 0), Qt.AlignmentFlag.AlignVCenter
        painter.setPen(QColor(theme.current().muted))
        number = self._model.headerData(section, Qt.Orientation.Vertical)
        painter.drawText(inside, middle | Qt.AlignmentFlag.AlignRight, number)
        if self._model.is_excluded(section):
            painter.setPen(QColor(theme.current().bad))
            painter.drawText(inside, middle | Qt.AlignmentFlag.AlignLeft, "×")
