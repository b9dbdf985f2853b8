"""A key in rows above a plot, where it hides nothing."""

from collections.abc import Iterable

from PySide6.QtCore import QRect
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

_INDENT = 10


class WrappedKey(QWidget):
    """Finds each entry a place. A subclass paints them."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._widths: list[int] = []
        self.places: list[QRect] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(0)

    def make_room(self, names: Iterable[str], widths: Iterable[int]) -> None:
        self._widths = list(widths)
        self.setAccessibleName(", ".join(names))
        self._wrap()
        self.update()

    def fits_one_row(self, width: int) -> bool:
        return sum(self._widths) + _INDENT // 2 <= width

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._wrap()

    def _wrap(self) -> None:
        self.places, line = [], self.fontMetrics().height()
        left, top = _INDENT, 2
        for width in self._widths:
            if left > _INDENT and left + width > self.width() + _INDENT // 2:
                left, top = _INDENT, top + line
            self.places.append(QRect(left, top, width, line))
            left += width
        self.setFixedHeight(top + line if self.places else 0)
