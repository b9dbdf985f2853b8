"""Keeps users' text as text, where Qt would otherwise read markup in it."""

import html
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from curvewright.files import readable
from curvewright.gui.widgets.cells import elided
from curvewright.wording.direction import in_order

Label = TypeVar("Label", bound=QLabel)


def plain_label(text: str, parent: QWidget | None = None, *, wrap: bool = False) -> QLabel:
    label = QLabel(parent)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    label.setText(text)
    return label


def plain_tip(text: str) -> str:
    """For ``setToolTip``."""
    return (
        "<qt>" + html.escape(in_order(readable(text))).replace("\n", "<br>") + "</qt>"
        if text
        else ""
    )


def plain_caption(text: str) -> str:
    """For a button or a menu, where ``&`` would mark a shortcut."""
    return text.replace("&", "&&")


def mute(label: Label) -> Label:
    """For text that is there to be consulted rather than read."""
    label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def bold(font: QFont, is_bold: bool = True) -> QFont:
    font = QFont(font)
    font.setBold(is_bold)
    return font


class ElidedLabel(QLabel):
    """One line that gives way to its neighbours, and ends in … where it is cut.

    With ``takes_rest``, it has only the room that they leave.
    """

    def __init__(self, parent: QWidget, text: str = "", *, takes_rest: bool = False) -> None:
        super().__init__(parent, textFormat=Qt.TextFormat.PlainText)
        self.setText(text)
        if takes_rest:
            self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_with_tip(self, text: str) -> None:
        """The tooltip has all of it."""
        self.setText(text)
        self.setToolTip(plain_tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = elided(self.text(), self.fontMetrics(), self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)
