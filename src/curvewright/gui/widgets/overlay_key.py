"""The key to an overlay, above the plot. A click on a name makes that data set the active one."""

from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from curvewright.export.scene.overlay import Look
from curvewright.gui import theme

_SAMPLE = 16


@lru_cache(maxsize=256)
def look_sprite(look: Look, size: int, dark: bool, ratio: float) -> QPixmap:
    side = round(((size * 3 // 2 + 4) | 1) * ratio)
    sprite = QPixmap(side, side)
    sprite.fill(Qt.GlobalColor.transparent)
    colour, ground = QColor(look.colour(dark)), (theme.DARK if dark else theme.LIGHT).background
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        painter.scale(ratio, -ratio)
        painter.setPen(QPen(colour, 1.2) if look.hollow else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(QColor(ground) if look.hollow else colour)
        painter.drawPolygon(QPolygonF([QPointF(*corner) * (size / 2) for corner in look.corners]))
    return sprite


class OverlayKey(QWidget):
    chosen = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.entries: list[tuple[int, str, Look | None]] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setToolTip("Click a name to work on that data set. The residuals are the bold one's.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def show_key(self, entries: list[tuple[int, str, Look | None]]) -> None:
        if entries != self.entries:
            self.entries = entries
            self.setAccessibleName(", ".join(name for _, name, _ in entries))
            self.setVisible(bool(entries))
            self._fit()
            self.update()

    def places(self) -> list[QRect]:
        metrics, places = QFontMetrics(self._font(bold=True)), []
        left, top = 10, 3
        for _, name, _ in self.entries:
            width = _SAMPLE + metrics.horizontalAdvance(name) + 6
            if left > 10 and left + width > self.width():
                left, top = 10, top + metrics.height()
            places.append(QRect(left, top, width, metrics.height()))
            left += width
        return places

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for (index, _, _), place in zip(self.entries, self.places(), strict=True):
            if place.contains(event.position().toPoint()):
                self.chosen.emit(index)
                return

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, ratio = theme.current(), self.devicePixelRatioF()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.background)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for (_, name, look), place in zip(self.entries, self.places(), strict=True):
                centre = QPointF(place.left() + 6.5, place.center().y() + 1.5)
                if look is None:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(colours.data))
                    painter.drawEllipse(centre, 4, 4)
                else:
                    sprite = QPixmap(look_sprite(look, 8, colours.dark, ratio))
                    sprite.setDevicePixelRatio(ratio)
                    half = sprite.width() / ratio / 2
                    painter.drawPixmap(centre - QPointF(half, half), sprite)
                painter.setPen(QColor(colours.text))
                painter.setFont(self._font(bold=look is None))
                painter.drawText(place.adjusted(_SAMPLE, 0, 0, 0), Qt.TextFlag.TextSingleLine, name)

    def _font(self, *, bold: bool) -> QFont:
        font = self.font()
        font.setBold(bold)
        return font

    def _fit(self) -> None:
        self.setFixedHeight(max((place.bottom() + 1 for place in self.places()), default=0))
