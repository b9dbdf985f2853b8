"""The empty window, which invites a file, typing or pasting, and offers the examples."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractButton,
    QGridLayout,
    QLabel,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from curvewright.gui import theme
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.layouts import hbox
from curvewright.gui.widgets.plain import bold, mute, plain_label
from curvewright.project.examples import Example
from curvewright.resources import resource

_CENTRE = Qt.AlignmentFlag.AlignCenter
_ACROSS, _MOST_EXAMPLES = 3, 6


class _ExampleCard(QAbstractButton):
    def __init__(self, example: Example, parent: QWidget) -> None:
        super().__init__(parent)
        self.setText(example.title)
        self.setAccessibleDescription(example.description)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(36 * metrics.averageCharWidth() + 24, 3 * metrics.lineSpacing() + 26)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme.current(), self.fontMetrics().lineSpacing()
        lit = self.underMouse() or self.hasFocus()
        inside = self.rect().adjusted(12, 10, -12, -8)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.fit if lit else colours.grid))
            painter.setBrush(QColor(colours.background))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
            painter.setPen(QColor(colours.muted))
            below = inside.adjusted(0, line + 4, 0, 0)
            painter.drawText(below, Qt.TextFlag.TextWordWrap, self.accessibleDescription())
            painter.setFont(bold(self.font()))
            painter.setPen(QColor(colours.fit if lit else colours.text))
            painter.drawText(QRect(inside), Qt.AlignmentFlag.AlignTop, self.text())


class _DropZone(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours.excluded), 1.2, Qt.PenStyle.DashLine))
            painter.setBrush(QColor(colours.background))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 12, 12)


class Welcome(QWidget):
    example_chosen = Signal(object)

    def __init__(self, examples: Sequence[Example], parent: QWidget | None = None) -> None:
        super().__init__(parent)
        zone = self._make_zone()
        grid = QGridLayout()
        grid.setSpacing(10)
        self.cards = [_ExampleCard(example, self) for example in examples[:_MOST_EXAMPLES]]
        for index, (card, example) in enumerate(zip(self.cards, examples, strict=False)):
            card.clicked.connect(partial(self._choose, example))
            grid.addWidget(card, *divmod(index, _ACROSS))
        column = QVBoxLayout()
        column.addStretch(2)
        column.addWidget(zone)
        column.addSpacing(18)
        column.addWidget(mute(plain_label("Or start from an example", self)))
        column.addLayout(grid)
        column.addStretch(3)
        self.setLayout(hbox(None, column, None))

    def _make_zone(self) -> QWidget:
        zone = _DropZone(self)
        logo = QLabel(zone)
        logo.setPixmap(QIcon(str(resource("icons", "curvewright.svg"))).pixmap(64, 64))
        title = plain_label("Drop a measurement file here", zone)
        font = title.font()
        font.setPointSizeF(1.8 * font.pointSizeF())
        title.setFont(font)
        kinds = "CSV, text or a spreadsheet, just as your instrument saved it"
        self.open_button = QPushButton(icon("open"), " Open a file…", zone)
        self.paste_button = QPushButton(icon("copy"), " Paste a table", zone)
        self.type_button = QPushButton(icon("table"), " Type the data", zone)
        buttons = self.open_button, self.paste_button, self.type_button
        for button in buttons:
            button.setMinimumSize(button.sizeHint() + QSize(24, 10))
        column = QVBoxLayout(zone)
        column.setContentsMargins(24, 36, 24, 36)
        column.setSpacing(10)
        for label in (logo, title, mute(plain_label(kinds, zone))):
            column.addWidget(label, alignment=_CENTRE)
        column.addSpacing(10)
        column.addLayout(hbox(None, *buttons, None))
        return zone

    def _choose(self, example: Example, _checked: bool = False) -> None:
        self.example_chosen.emit(example)
