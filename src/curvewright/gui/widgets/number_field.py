"""A field for one number of any size. A spin box cannot hold 1e-12 and 1e12 alike."""

import math
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLineEdit, QStyle, QStyleOptionFrame, QToolTip, QWidget

from curvewright.data.cells import parse_number
from curvewright.gui import theme
from curvewright.gui.clipboard import local_decimal
from curvewright.gui.widgets.cells import number_text
from curvewright.gui.widgets.plain import plain_tip
from curvewright.project.table.cell_text import decimal_mark

OPEN_ENDS = -math.inf, math.inf
_MARGIN = 4


def _anything(_: float) -> str:
    return ""


def is_undo_shortcut(event: QEvent) -> bool:
    """Whether a text field is about to claim Undo or Redo, which are the whole project's."""
    return (
        event.type() == QEvent.Type.ShortcutOverride
        and isinstance(event, QKeyEvent)
        and any(map(event.matches, (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)))
    )


class _UndoFilter(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return (
            isinstance(watched, QLineEdit) and is_undo_shortcut(event) and not watched.isModified()
        )


def positive(value: float) -> str:
    """A ``check`` for a ``NumberField``."""
    return "" if value > 0 else "It must be above zero."


def not_negative(value: float) -> str:
    return "" if value >= 0 else "It cannot be negative."


def whole(low: int, high: float, value: float) -> str:
    if low <= value <= high and value == round(value):
        return ""
    return f"It must be a whole number from {low}" + (f" to {high}." if high < math.inf else " up.")


class NumberField(QLineEdit):
    """Shows a value rounded, and keeps it exact unless the user types another.

    ``check`` returns what is wrong with a number, or an empty string. An ``optional`` field may
    be emptied, which commits None. ``name`` is for a screen reader.
    """

    committed = Signal(object)

    def __init__(
        self,
        parent: QWidget,
        name: str,
        *,
        optional: bool = False,
        check: Callable[[float], str] = _anything,
        digits: int = 6,
    ) -> None:
        super().__init__(parent)
        self.value: float | None = None
        self.complaint = ""
        self._optional, self._check, self._digits = optional, check, digits
        self.setAccessibleName(name)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        # A file that is dropped on it is for the window to open.
        self.setAcceptDrops(False)
        self.editingFinished.connect(self._commit)
        self._undo_filter = _UndoFilter(self)

    def set_value(self, value: float | None) -> None:
        """Leaves alone what the user is in the middle of typing."""
        self.value = value
        if not (self.hasFocus() and self.isModified()):
            self._show_value()

    def set_digits(self, digits: int) -> None:
        """How many significant digits the next value is shown with."""
        self._digits = digits

    def sizeHint(self) -> QSize:
        width = self.fontMetrics().horizontalAdvance("-0.00000e-00") + 10
        return QSize(width, super().sizeHint().height())

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Overriding ``event`` would send every event of hundreds of fields through Python."""
        super().focusInEvent(event)
        self.installEventFilter(self._undo_filter)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and (self.isModified() or self.complaint):
            self._show_value()
        else:
            super().keyPressEvent(event)
        # The next number that is typed must replace this one, and not join it.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.complaint:
            self.selectAll()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.removeEventFilter(self._undo_filter)
        if self.complaint:
            self._show_value()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.value is not None and not (self.hasFocus() or self._fits(self.text())):
            self._paint_rounded(self.value)
        else:
            super().paintEvent(event)
        if self.complaint:
            with QPainter(self) as painter:
                painter.setPen(QPen(QColor(theme.current().bad), 2))
                painter.drawRect(QRectF(self.rect()).adjusted(1, 1, -1, -1))

    def _fits(self, text: str) -> bool:
        return self.fontMetrics().horizontalAdvance(text) <= self.width() - 2 * _MARGIN

    def _paint_rounded(self, value: float) -> None:
        """Qt would cut off the end, where the power of ten is."""
        self.initStyleOption(frame := QStyleOptionFrame())
        with QPainter(self) as painter:
            self.style().drawPrimitive(
                QStyle.PrimitiveElement.PE_PanelLineEdit, frame, painter, self
            )
            painter.setPen(self.palette().text().color())
            area = self.rect().adjusted(0, 0, -_MARGIN, 0)
            side = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(area, side, number_text(value, self._digits, self._fits))

    def _show_value(self) -> None:
        self.complaint = ""
        was_selected = self.hasFocus() and self.hasSelectedText()
        self.setText("" if self.value is None else f"{self.value:.{self._digits}g}")
        self.setCursorPosition(0)
        if was_selected:
            self.selectAll()

    def _commit(self) -> None:
        if not self.isModified():
            return
        text = self.text().strip()
        value = parse_number(text, decimal_mark([text], local_decimal()))
        if value is not None and math.isfinite(value):
            self.complaint = self._check(value)
        elif self._optional and (not text or (value is not None and math.isinf(value))):
            value, self.complaint = None, ""
        else:
            self.complaint = f"“{text}” is not a finite number." if text else "Type a number."
        self.update()
        if self.complaint:
            QToolTip.showText(
                self.mapToGlobal(self.rect().center()), plain_tip(self.complaint), self
            )
            return
        self.value = value
        self._show_value()
        self.committed.emit(value)


def ends_in(low: NumberField, high: NumberField) -> tuple[float, float]:
    """An empty field is an open end."""
    return (
        -math.inf if low.value is None else low.value,
        math.inf if high.value is None else high.value,
    )


def show_ends(low: NumberField, high: NumberField, ends: tuple[float, float] | None) -> None:
    for field, end in zip((low, high), ends or OPEN_ENDS, strict=True):
        field.set_value(end if math.isfinite(end) else None)
