"""The larger editor for a model of many lines: its text, each line typeset, and its names."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QMargins, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QDialog, QFormLayout, QPushButton, QSplitter, QTextEdit, QWidget

from curvewright.gui import theme
from curvewright.gui.widgets.formula_constants import ConstantOffer
from curvewright.gui.widgets.formula_field import FormulaField
from curvewright.gui.widgets.formula_lines import FormulaLines, Row
from curvewright.gui.widgets.layouts import hbox, holding, vbox
from curvewright.gui.widgets.notice import Notice
from curvewright.gui.widgets.plain import mute, plain_label
from curvewright.models.language.outline import Outline
from curvewright.models.language.tokens import FormulaError
from curvewright.models.language.typeset import equation_to_latex
from curvewright.wording.text import shortened

_EXAMPLES = """\
w = 2 pi f          # a helper
A' = -k*A           # a rate equation
A(0) = A0           # its initial value
A + B -> C, k       # a reaction
u = a*x*exp(-u)     # solved for u"""
_AROUND, _LARGEST = QMargins(70, 35, 70, 35), QSize(1300, 800)
_LONGEST_LIST = 300
_MOST_CONSTANTS = 5


class _Gutter(QWidget):
    def __init__(self, field: QTextEdit) -> None:
        super().__init__(field)
        self._field = field
        field.verticalScrollBar().valueChanged.connect(lambda: self.update())
        field.document().documentLayout().update.connect(lambda: self.update())

    def paintEvent(self, event: QPaintEvent) -> None:
        document, scrolled = self._field.document(), self._field.verticalScrollBar().value()
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.current().muted))
            for number in range(document.blockCount()):
                block = document.findBlockByNumber(number)
                top = document.documentLayout().blockBoundingRect(block).top() - scrolled
                area = QRectF(0, top, self.width() - 6, self.fontMetrics().height())
                painter.drawText(area, Qt.AlignmentFlag.AlignRight, str(number + 1))


class _LargeField(FormulaField):
    """Its lines are numbered, Enter starts a new one, and Undo goes back through the typing."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setUndoRedoEnabled(True)
        self._gutter = _Gutter(self)
        self.setViewportMargins(self.fontMetrics().horizontalAdvance("0000"), 0, 0, 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._break_line()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        inside = self.contentsRect()
        self._gutter.setGeometry(
            inside.x(), inside.y(), self.viewportMargins().left(), inside.height()
        )

    def _fit_height(self, size: QSizeF) -> None:
        """It fills the room that it is given."""


class FormulaEditor(QDialog):
    constant_chosen = Signal(str, str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Formula Editor")
        self.field = _LargeField(self)
        self.field.setAccessibleName("Formula")
        self.field.setPlaceholderText(_EXAMPLES)
        self.lines = FormulaLines(self)
        self.mistake = Notice(self)
        self.names: dict[str, str] = {}
        self.constants = [ConstantOffer(self) for _ in range(_MOST_CONSTANTS)]
        self._names = QFormLayout(verticalSpacing=2, horizontalSpacing=12)
        self._names.setContentsMargins(0, 0, 0, 0)
        self._known = holding(self, vbox(self._names, *self.constants, margins=0, spacing=3))
        self.close_button = QPushButton("Close", self, autoDefault=False)
        hint = mute(plain_label("The fit follows as you type.", self))
        left = holding(self, vbox(self.field, self.mistake, self._known, grow=[0], margins=0))
        halves = QSplitter(self, childrenCollapsible=False, handleWidth=8)
        halves.addWidget(left)
        halves.addWidget(self.lines)
        halves.setSizes([1000, 1000])
        self.setLayout(vbox(halves, hbox(hint, self.close_button, grow=[0]), grow=[0]))
        self.resize(parent.window().size().shrunkBy(_AROUND).boundedTo(_LARGEST))

        self.close_button.clicked.connect(self.accept)
        self.lines.chosen.connect(self.field.select)
        self.field.cursorPositionChanged.connect(lambda: self.lines.follow(self.field.position))
        for each in self.constants:
            each.chosen.connect(self.constant_chosen)

    def show_lines(self, outline: Outline, mistakes: Sequence[FormulaError], subject: str) -> None:
        """A statement with a mistake in it shows that instead."""
        text = outline.text

        def row(start: int, end: int, words: str, terms: Sequence[str] = ()) -> Row:
            return Row(text.count("\n", 0, start) + 1, start, end, words, tuple(terms))

        rows = [row(each.start, each.end, str(each)) for each in mistakes]
        rows += (
            row(
                it.start,
                it.end,
                text[it.start : it.end],
                equation_to_latex(it, outline, subject, summed=True),
            )
            for it in outline.equations
            if not any(it.start <= each.start < it.end for each in mistakes)
        )
        self.lines.show_rows(sorted(rows, key=lambda each: each.start))

    def show_names(self, names: Mapping[str, Sequence[str]] | None) -> None:
        """By what they are. With None they stay, greyed, while the formula has a mistake."""
        self._known.setEnabled(names is not None)
        listed = {
            title: shortened(", ".join(it), _LONGEST_LIST) for title, it in (names or {}).items()
        }
        if names is None or listed == self.names:
            return
        self.names = listed
        while self._names.rowCount():
            self._names.removeRow(0)
        for title, text in listed.items():
            self._names.addRow(mute(plain_label(title)), plain_label(text, wrap=True))

    def show_constants(self, units: Mapping[str, str], taken: Mapping[str, str]) -> None:
        """Those that could be used, and those that the formula has, each with its unit."""
        shown = [*{**taken, **units}.items(), *[("", "")] * _MOST_CONSTANTS]
        for each, (name, unit) in zip(self.constants, shown, strict=False):
            each.offer(name, unit, is_taken=name in taken)
