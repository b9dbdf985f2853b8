"""A slider over any range of real numbers."""

import math

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QWidget

from curvewright.gui import theme

_STEPS = 1000
_EDGE = 0.03
_RADIUS, _MARGIN = 6, 10


class ValueSlider(QSlider):
    """Its range never shifts under the hand. It follows a value that was set by other means, and
    makes room once the handle has been let go at one of its ends.
    """

    slid = Signal(float, object)
    """The value, and a token that stays the same throughout one drag."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self.span = (0.0, 0.0)
        self._number = 0.0
        self._grip = 0.0
        self._by_hand = False
        self._gesture = object()
        self.setRange(0, _STEPS)
        self.setSingleStep(_STEPS // 200)
        self.setPageStep(_STEPS // 10)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(self._report)

    def set_number(self, number: float) -> None:
        if number != self._number:
            self._number, self._by_hand = number, False
            self._place_handle()

    def offer_span(self, low: float, high: float, *, insist: bool = False) -> None:
        at_an_end = not _EDGE < self.value() / _STEPS < 1 - _EDGE
        if not self.isSliderDown() and (insist or at_an_end or not self._by_hand):
            self.span, self._by_hand = (low, high), False
            self._place_handle()

    def sizeHint(self) -> QSize:
        return QSize(120, 2 * _MARGIN + 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click on the groove takes the handle there. One on the handle changes nothing yet."""
        if event.button() == Qt.MouseButton.LeftButton:
            self._gesture = object()
            self.setSliderDown(True)
            self._grip = event.position().x() - self.handle_centre().x()
            if abs(self._grip) > _MARGIN:
                self._grip = 0.0
                self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            share = (event.position().x() - self._grip - _MARGIN) / (self.width() - 2 * _MARGIN)
            self.setValue(round(_STEPS * share))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._gesture = object()
            self.setSliderDown(False)

    def handle_centre(self) -> QPointF:
        x = _MARGIN + (self.width() - 2 * _MARGIN) * self.value() / _STEPS
        return QPointF(x, self.height() / 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        """The groove is not filled, since its left end stands for nothing in particular."""
        colours, centre = theme.current(), self.handle_centre()
        handle = QColor(colours.fit if self.isEnabled() else colours.excluded)
        groove = QRectF(_MARGIN - 2, centre.y() - 2, self.width() - 2 * _MARGIN + 4, 4)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self.palette().mid())
            painter.drawRoundedRect(groove, 2, 2)
            painter.setBrush(handle)
            painter.drawEllipse(centre, _RADIUS, _RADIUS)
            if self.hasFocus():
                painter.setOpacity(0.25)
                painter.drawEllipse(centre, _MARGIN, _MARGIN)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling through a list of parameters must not change them."""
        event.ignore()

    def _place_handle(self) -> None:
        low, high = self.span
        share = (self._number - low) / (high - low) if high > low else 0.5
        self.blockSignals(True)
        self.setValue(round(_STEPS * min(max(share, 0.0), 1.0)))
        self.blockSignals(False)

    def _report(self, position: int) -> None:
        low, high = self.span
        if (step := (high - low) / _STEPS) > 0:
            number = round(low + step * position, -math.floor(math.log10(step)))
            self._number = {0: low, _STEPS: high}.get(position, min(max(number, low), high))
            self._by_hand = True
            self.slid.emit(self._number, self._gesture)
