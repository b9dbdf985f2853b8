"""Shortens text to its room, in tables and labels, so that no number reads as another one."""

import math
import re
from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QAbstractItemView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from curvewright.wording.direction import in_order

Index = QModelIndex | QPersistentModelIndex

CUT = "…"
ALL_DIGITS = 15
_FEWEST_DIGITS = 3
_MARGINS = 6
"""What the style leaves free on the two sides of a cell's text."""
_QUANTITY = re.compile(
    r"(?:± ?)?[(+−-]*\d(?:[\d\s()±×+−\-⁰¹²³⁴-⁹⁻]|[.,](?=\d)|e(?=[-+−\d])|to\b)*"
    r"(?:[^\W\d_]|[/·°%⁻])*"
)
"""A number with all that says how large it is: its error or other end, its power, and its unit."""


def elided(text: str, metrics: QFontMetrics, room: int) -> str:
    """For painting. It ends before a quantity that does not fit whole."""
    if metrics.horizontalAdvance(text) <= room:
        return in_order(text)
    short = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
    end = max(len(short) - 1, 0)
    split = (each.start() for each in _QUANTITY.finditer(text) if each.start() < end < each.end())
    return short and in_order(text[: next(split, end)].rstrip() + CUT)


def plain_number(text: str) -> str:
    """Python's ``-1e-05`` as −1e−5."""
    return text.replace("e+0", "e").replace("e-0", "e-").replace("e+", "e").replace("-", "−")


def number_text(value: float, digits: int, fits: Callable[[str], bool] = bool) -> str:
    """To so many significant digits, or to fewer if those do not fit."""
    if math.isnan(value):
        return ""
    fewer = range(digits, min(digits, _FEWEST_DIGITS) - 1, -1)
    return next(filter(fits, (plain_number(f"{value:.{n}g}") for n in fewer)), CUT)


class Cells(QStyledItemDelegate):
    """Fits the text to the part of its cell that is in view, which the view's edge may cut."""

    def __init__(self, view: QAbstractItemView) -> None:
        super().__init__(view)
        self._view = view
        view.horizontalScrollBar().valueChanged.connect(self._repaint)

    def _repaint(self) -> None:
        self._view.viewport().update()

    def shortened(self, option: QStyleOptionViewItem, index: Index, room: int) -> str:
        return elided(option.text, option.fontMetrics, room)

    def as_shown(self, option: QStyleOptionViewItem, index: Index) -> QStyleOptionViewItem:
        shown, view = QStyleOptionViewItem(option), self._view
        self.initStyleOption(shown, index)
        area = shown.rect
        area.setLeft(max(area.left(), 0))
        area.setRight(min(area.right(), view.viewport().width() - 1))
        shown.rect = area
        area = view.style().subElementRect(QStyle.SubElement.SE_ItemViewItemText, shown, view)
        shown.text = self.shortened(shown, index, area.width() - _MARGINS)
        shown.textElideMode = Qt.TextElideMode.ElideNone
        return shown

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item = QStyle.ControlElement.CE_ItemViewItem
        self._view.style().drawControl(item, self.as_shown(option, index), painter, self._view)
