"""The program's line icons, which take their colour from the theme whenever they are drawn."""

from functools import cache, lru_cache

from PySide6.QtCore import QByteArray, QRect, QSize, Qt
from PySide6.QtGui import QIcon, QIconEngine, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from curvewright.gui import theme
from curvewright.resources import resource


@lru_cache(maxsize=256)
def _drawn(name: str, colour: str, width: int, height: int) -> QPixmap:
    source = resource("icons", f"{name}.svg").read_text(encoding="utf-8")
    pixmap = QPixmap(width, height)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(source.replace("currentColor", colour).encode())).render(painter)
    return pixmap


def paint_icon(painter: QPainter, name: str, area: QRect, colour: str) -> None:
    size = area.size() * painter.device().devicePixelRatioF()
    painter.drawPixmap(area, _drawn(name, colour, size.width(), size.height()))


class _ThemedIcon(QIconEngine):
    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._name, self._colour = name, colour

    def clone(self) -> QIconEngine:
        return _ThemedIcon(self._name, self._colour)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        paint_icon(painter, self._name, rect, self._colour_in(mode))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        return QPixmap(_drawn(self._name, self._colour_in(mode), size.width(), size.height()))

    def _colour_in(self, mode: QIcon.Mode) -> str:
        name = "excluded" if mode == QIcon.Mode.Disabled else self._colour
        return str(getattr(theme.current(), name))


@cache
def icon(name: str, colour: str = "text") -> QIcon:
    """``name`` is a file in ``resources/icons``, and ``colour`` a field of ``Theme``."""
    return QIcon(_ThemedIcon(name, colour))
