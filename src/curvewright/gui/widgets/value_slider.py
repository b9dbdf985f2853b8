"""A slider over any range of real numbers."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyle, QWidget

_STEPS = 1000
_EDGE = 0.03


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

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click on the groove takes the handle there, and goes on as a drag."""
        self._gesture = object()
        handle = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)
        travel, x = self.width() - handle, round(event.position().x() - handle / 2)
        here = QStyle.sliderPositionFromValue(0, _STEPS, self.value(), travel)
        if event.button() == Qt.MouseButton.LeftButton and abs(x - here) >= handle // 2:
            self.setValue(QStyle.sliderValueFromPosition(0, _STEPS, x, travel))
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._gesture = object()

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
