"""A peak's line in the list of parameters, which opens to show that peak's own."""

import math

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QStyle, QStyleOptionToolButton, QToolButton, QWidget

from curvewright.gui.widgets.cells import elided
from curvewright.gui.widgets.plain import bold

_INDENT, _GAP = 18, 8
_LEVEL = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


class PeakHeading(QToolButton):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, autoRaise=True)
        self.setCheckable(True)
        self.number, self.shape, self.place = 0, "", ""
        self.setToolTip("Show or hide the parameters of this peak")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_peak(self, number: int, shape: str, place: str) -> None:
        if (number, shape, place) != (self.number, self.shape, self.place):
            self.number, self.shape, self.place = number, shape, place
            self.setText(f"Peak {number}")
            self.setAccessibleDescription(f"{shape} {place}")
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(120, math.ceil(1.15 * self.fontMetrics().height()))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.initStyleOption(option := QStyleOptionToolButton())
        option.text = ""
        palette, area = self.palette(), self.rect().adjusted(_INDENT, 0, -4, 0)
        with QPainter(self) as painter:
            button = QStyle.ComplexControl.CC_ToolButton
            self.style().drawComplexControl(button, option, painter, self)
            painter.setFont(bold(self.font()))
            painter.setPen(QPen(palette.windowText(), 1.3))
            area.setLeft(painter.drawText(area, _LEVEL, self.text()).right() + _GAP)
            painter.setFont(self.font())
            place = elided(self.place, self.fontMetrics(), area.width())
            area.setRight(
                painter.drawText(area, _LEVEL | Qt.AlignmentFlag.AlignRight, place).left()
            )
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.save()
            painter.translate(8, self.height() / 2)
            painter.rotate(90 * self.isChecked())
            painter.drawPolyline([QPointF(-2, -3.5), QPointF(1.5, 0), QPointF(-2, 3.5)])
            painter.restore()
            painter.setPen(palette.placeholderText().color())
            painter.drawText(
                area, _LEVEL, elided(self.shape, self.fontMetrics(), area.width() - _GAP)
            )
