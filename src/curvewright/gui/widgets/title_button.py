"""A title that opens a menu."""

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QSizePolicy,
    QStyle,
    QStyleOptionToolButton,
    QToolButton,
    QWidget,
)

_ARROW_ROOM = 18


class TitleButton(QToolButton):
    """Its text stays plain, and gives way in its middle, since names differ at their ends."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, autoRaise=True)
        self._detail = ""
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def setText(self, text: str, /) -> None:
        super().setText(text)
        self.setShortcut(QKeySequence())

    def set_detail(self, detail: str) -> None:
        """Muted, after the text, if there is room."""
        self._detail = detail
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(120, self.fontMetrics().height() + 6)

    def paintEvent(self, event: QPaintEvent) -> None:
        option, metrics, palette = QStyleOptionToolButton(), self.fontMetrics(), self.palette()
        self.initStyleOption(option)
        option.text, option.features = "", QStyleOptionToolButton.ToolButtonFeature.None_
        detail, room = f"  {self._detail}", self.width() - _ARROW_ROOM - 4
        if not self._detail or metrics.horizontalAdvance(self.text() + detail) > room:
            detail = ""
        text = metrics.elidedText(self.text(), Qt.TextElideMode.ElideMiddle, room)
        level = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
        with QPainter(self) as painter:
            self.style().drawComplexControl(
                QStyle.ComplexControl.CC_ToolButton, option, painter, self
            )
            left = 2
            for part, brush in ((text, palette.windowText()), (detail, palette.placeholderText())):
                painter.setPen(brush.color())
                painter.drawText(self.rect().adjusted(left, 0, 0, 0), level, part)
                left += metrics.horizontalAdvance(part)
            tip = QPointF(left + 10, self.height() / 2 + 2.5)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(palette.windowText(), 1.3))
            painter.drawPolyline([tip - QPointF(3.5, 3.5), tip, tip + QPointF(3.5, -3.5)])
