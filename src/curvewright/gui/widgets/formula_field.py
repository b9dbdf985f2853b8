"""A field for a formula, which grows with it and underlines its mistakes."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QMimeData, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QFontDatabase,
    QKeyEvent,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QTextEdit, QWidget

from curvewright.gui import theme
from curvewright.gui.events import delay
from curvewright.gui.theme import tinted
from curvewright.gui.widgets.number_field import is_undo_shortcut
from curvewright.models.language.tokens import FormulaError

_PAUSE_MS = 450
_MOST_LINES, _MOST_TYPED_LINES = 3, 5
"""One long line wraps to so many, and several lines may take more."""


class FormulaField(QTextEdit):
    typed = Signal(str)
    paused = Signal(str)
    finished = Signal(str)
    """On Enter, and on leaving the field, if anything was typed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.modified = False
        """Whether the user is in the middle of typing."""
        self._mistakes: Sequence[FormulaError] = ()
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.setFont(font)
        self.setTabChangesFocus(True)
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.setUndoRedoEnabled(False)
        self.setAcceptDrops(False)
        self._pause = delay(self, _PAUSE_MS, lambda: self.paused.emit(self.toPlainText()))
        self.textChanged.connect(self._on_typed)
        self.document().documentLayout().documentSizeChanged.connect(self._fit_height)
        self._fit_height(QSizeF())

    def set_formula(self, text: str) -> None:
        self._pause.stop()
        self.modified = False
        if text != self.toPlainText():
            self.blockSignals(True)
            self.setPlainText(text)
            self.moveCursor(QTextCursor.MoveOperation.End)
            self.verticalScrollBar().setValue(0)
            self.blockSignals(False)

    @property
    def position(self) -> int:
        """Of the cursor, in the text."""
        units = self.toPlainText().encode("utf-16-le")[: 2 * self.textCursor().position()]
        return len(units.decode("utf-16-le", "ignore"))

    def select(self, start: int, end: int) -> None:
        self.setTextCursor(self._cursor_over(start, end))
        self.setFocus()

    def mark(self, mistakes: Sequence[FormulaError]) -> None:
        """Underlines each, or the character before one that is empty."""
        self._mistakes, length = mistakes, len(self.toPlainText())
        style, colour = QTextCharFormat(), QColor(theme.current().bad)
        style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        style.setUnderlineColor(colour)
        style.setBackground(tinted(colour, 0.22))
        marks = [QTextEdit.ExtraSelection() for _ in mistakes]
        for mark, each in zip(marks, mistakes, strict=True):
            end = min(max(each.end, each.start + 1), length)
            mark.cursor, mark.format = (
                self._cursor_over(max(min(each.start, end - 1), 0), end),
                style,
            )
        self.setExtraSelections(marks)

    def _cursor_over(self, start: int, end: int) -> QTextCursor:
        # Qt counts in UTF-16, where a pasted 𝑥 is two characters.
        text, cursor = self.toPlainText(), self.textCursor()
        start, end = (len(text[:at].encode("utf-16-le")) // 2 for at in (start, end))
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def finish(self) -> None:
        if self.modified:
            self._pause.stop()
            self.modified = False
            self.finished.emit(self.toPlainText())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.PaletteChange and getattr(self, "_mistakes", None):
            self.mark(self._mistakes)
        if is_undo_shortcut(event) and not self.isUndoRedoEnabled():
            return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & (
            Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.AltModifier
        ):
            self._break_line()
        else:
            self.finish()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = self.createStandardContextMenu()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addSeparator()
        menu.addActions(self.actions())
        menu.addAction("&New Line\tShift+Enter", self._break_line)
        menu.popup(event.globalPos())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.finish()

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.insertPlainText("\n".join(source.text().splitlines()).strip("\n"))
        self.ensureCursorVisible()

    def _break_line(self) -> None:
        self.insertPlainText("\n")
        self.ensureCursorVisible()

    def _on_typed(self) -> None:
        self.modified = True
        self._pause.start()
        self.typed.emit(self.toPlainText())

    def _fit_height(self, size: QSizeF) -> None:
        line, margin = self.fontMetrics().lineSpacing(), self.document().documentMargin()
        most = _MOST_TYPED_LINES if self.document().blockCount() > 1 else _MOST_LINES
        height = max(size.height(), line + 2 * margin)
        if height > (most + 0.5) * line + 2 * margin:
            height = most * line + margin  # In a margin below, the top of the next line would show.
        self.setFixedHeight(math.ceil(height) + 2 * self.frameWidth())
