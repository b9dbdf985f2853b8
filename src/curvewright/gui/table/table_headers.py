"""The table's headers.

They paint themselves, because Qt's own ask for every cell of a selected column, which takes
seconds at a million rows.
"""

import re
from functools import lru_cache

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QHeaderView, QWidget

from curvewright.data.table import Role
from curvewright.gui import theme
from curvewright.gui.table.table_model import ROLE_CHIPS, TableModel
from curvewright.gui.theme import tinted
from curvewright.gui.widgets.cells import elided
from curvewright.gui.widgets.plain import bold
from curvewright.wording.text import one_line
from curvewright.wording.units import raised, unit_symbol

_CENTRE = Qt.AlignmentFlag.AlignCenter
_ARROW, _MARGINS = 9, 8
_MOST_LINES, _UNBROKEN, _WIDEST = 3, 8, 14
"""Of a name: its lines, the width in digits up to which it keeps to one, and that of any line."""
_WORD = re.compile(r"[^ _/]+[ _/]*|[ _/]+")
_LONGEST_NAME = 120


@lru_cache(maxsize=4096)
def _in_print(name: str, unit: str, is_computed: bool) -> tuple[str, str]:
    name = raised(one_line(name[:_LONGEST_NAME]))
    unit = unit and f"({unit_symbol(one_line(unit[:_LONGEST_NAME]))})"
    return f"ƒ\N{NO-BREAK SPACE}{name}" if is_computed else name, unit


def _wrapped(name: str, metrics: QFontMetrics, room: int) -> list[str]:
    """A word that is too long for any line is broken where the line ends."""
    lines, width = [""], metrics.horizontalAdvance
    for word in _WORD.findall(name):
        for piece in [word] if width(word.rstrip()) <= room else word:
            if lines[-1] and width((lines[-1] + piece).rstrip()) > room:
                lines.append("")
            lines[-1] += piece
    return lines


@lru_cache(maxsize=4096)
def _lines(name: str, unit: str, font: QFont, room: int) -> tuple[str, ...]:
    """Those of the name, and then the unit's."""
    metrics = QFontMetrics(font)
    lines = [name] if metrics.horizontalAdvance(name) <= room else _wrapped(name, metrics, room)
    lines[_MOST_LINES - 1 :] = ["".join(lines[_MOST_LINES - 1 :]), unit]
    return tuple(elided(each.strip(), metrics, room) for each in lines if each.strip())


@lru_cache(maxsize=4096)
def _room_for_title(name: str, unit: str, font: QFont, room: int) -> int:
    """At least ``room``, and enough for whole words on two lines unless that is very wide."""
    metrics = QFontMetrics(font)
    width, digit = metrics.horizontalAdvance, metrics.horizontalAdvance("0")
    if max(width(name), width(unit)) <= room:
        return room
    words = [name] if width(name) <= _UNBROKEN * digit else _WORD.findall(name)
    longest = max(width(each.rstrip()) for each in (*words, unit))
    least, most = max(room, min(longest, _WIDEST * digit)), max(room, _WIDEST * digit)
    return next((n for n in range(least, most, digit) if not _wrapped(name, metrics, n)[2:]), most)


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
        self.setMinimumSectionSize(32)
        self._line_count = 1
        self._chip_font = self.font()
        self._chip_font.setPointSizeF(0.88 * self._chip_font.pointSizeF())
        self._chip_metrics = QFontMetrics(self._chip_font)

    def sizeHint(self) -> QSize:
        return QSize(0, self._chip_top + self._chip_metrics.height() + 7)

    @property
    def _chip_top(self) -> int:
        return self._line_count * self._line_height + 7

    @property
    def _line_height(self) -> int:
        return self.fontMetrics().height() - 2

    def _title(self, section: int) -> tuple[str, str]:
        dataset = self._model.dataset
        column = dataset.table.columns[section]
        return _in_print(column.name, column.unit, column.name in dataset.computed)

    def lines(self, section: int) -> tuple[str, ...]:
        return _lines(*self._title(section), self.font(), self.sectionSize(section) - _MARGINS)

    def lay_out(self) -> None:
        """Takes the height of its tallest title."""
        self._line_count = max([1, *(len(self.lines(each)) for each in range(self.count()))])
        self.viewport().update()

    def room_for(self, section: int, cells: int) -> int:
        """The width of a column whose cells need so much, and whose header can be read whole."""
        room = max(cells, self._chip_width(section) + 4) - _MARGINS
        return _room_for_title(*self._title(section), self.font(), room) + _MARGINS

    def _chip_width(self, section: int) -> int:
        text = self._chip_metrics.horizontalAdvance(self._model.chip(section))
        return max(text, 14) + _ARROW + (2 if self._is_aside(section) else 10)

    def _is_aside(self, section: int) -> bool:
        """Whether the fit makes no direct use of the column, whose button then has no frame."""
        model = self._model
        return model.use(section) is not None or model.chip(section) == ROLE_CHIPS[Role.NONE]

    def chip_rect(self, section: int) -> QRect:
        size = self.sectionSize(section)
        width = min(self._chip_width(section), size - 4)
        left = self.sectionViewportPosition(section) + (size - width) // 2
        return QRect(left, self._chip_top, width, self._chip_metrics.height() + 3)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        if section >= len(self._model.dataset.roles):
            return
        _paint_ground(self, painter, rect)
        role, colours = self._model.dataset.roles[section], theme.current()
        chip = self._model.chip(section)
        is_unused = chip == ROLE_CHIPS[Role.NONE]
        lines, has_unit = self.lines(section), bool(self._title(section)[1])
        line = QRect(rect.left(), 3, rect.width() - 1, self.fontMetrics().height())
        line &= self.viewport().rect()
        for count, text in enumerate(lines, 1):
            is_unit = has_unit and count == len(lines)
            painter.setPen(QColor(colours.muted if is_unused or is_unit else colours.text))
            painter.drawText(line, _CENTRE, elided(text, self.fontMetrics(), line.width()))
            line.translate(0, self._line_height)
        is_axis = role in (Role.X, Role.Y, Role.FURTHER_Y) and chip != ROLE_CHIPS[Role.REPLICATE]
        colour = QColor(colours.muted if is_unused or role == Role.LABEL else colours.fit)
        self._paint_chip(painter, section, colour, is_axis=is_axis)

    def _paint_chip(
        self, painter: QPainter, section: int, colour: QColor, *, is_axis: bool
    ) -> None:
        colours, chip, text = theme.current(), self.chip_rect(section), self._model.chip(section)
        ink = QColor(colours.background) if is_axis else colour
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not self._is_aside(section):
            painter.setPen(colour)
            painter.setBrush(colour if is_axis else QColor(colours.background))
            painter.drawRoundedRect(QRectF(chip).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        font = bold(self._chip_font, is_axis)
        painter.setFont(font)
        painter.setPen(QPen(ink, 1.3))
        text = elided(text, QFontMetrics(font), chip.width() - _ARROW)
        painter.drawText(chip.adjusted(0, 0, -_ARROW * self._editable, 0), _CENTRE, text)
        if self._editable:
            x, y = chip.right() - (3 if self._is_aside(section) else 6), chip.center().y() + 1
            painter.drawPolyline(
                [QPointF(x - 2.5, y - 1.5), QPointF(x, y + 1), QPointF(x + 2.5, y - 1.5)]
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
        digits = len(str(self._model.rowCount()))
        return QSize(self.fontMetrics().horizontalAdvance("×" + "0" * digits) + 7, 0)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        _paint_ground(self, painter, rect)
        inside, middle = rect.adjusted(2, 0, -4, 0), Qt.AlignmentFlag.AlignVCenter
        painter.setPen(QColor(theme.current().muted))
        number = self._model.headerData(section, Qt.Orientation.Vertical)
        painter.drawText(inside, middle | Qt.AlignmentFlag.AlignRight, number)
        if self._model.is_excluded(section):
            painter.setPen(QColor(theme.current().bad))
            painter.drawText(inside, middle | Qt.AlignmentFlag.AlignLeft, "×")
