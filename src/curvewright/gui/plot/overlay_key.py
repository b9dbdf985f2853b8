"""The key to an overlay, above the plot. A click on a name makes that data set the active one."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QWidget

from curvewright.gui import theme
from curvewright.gui.plot import stamper
from curvewright.gui.widgets.plain import bold
from curvewright.gui.widgets.wrapped_key import WrappedKey
from curvewright.plotting.scene.overlay import Look

_SAMPLE = 16


class OverlayKey(WrappedKey):
    chosen = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.entries: list[tuple[int, str, Look | None]] = []
        self.setToolTip("Click a name to work on that data set. The residuals are the bold one's.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def show_key(self, entries: list[tuple[int, str, Look | None]]) -> None:
        if entries != self.entries:
            self.entries = entries
            names, metrics = [name for _, name, _ in entries], QFontMetrics(bold(self.font()))
            self.make_room(names, (_SAMPLE + metrics.horizontalAdvance(each) + 6 for each in names))
            self.setVisible(bool(entries))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for (index, _, _), place in zip(self.entries, self.places, strict=True):
            if place.contains(event.position().toPoint()):
                self.chosen.emit(index)
                return

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, ratio = theme.current(), self.devicePixelRatioF()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.background)
            for (_, name, look), place in zip(self.entries, self.places, strict=True):
                centre = np.array([[place.left() + 6, place.center().y() + 1]])
                if look is None:
                    stamper.stamp(painter, centre, "dot", 8, colours.data)
                else:
                    stamper.repeat(
                        painter, centre, stamper.look_sprite(look, 8, colours.dark, ratio)
                    )
                painter.setPen(QColor(colours.text))
                painter.setFont(bold(self.font(), look is None))
                painter.drawText(place.adjusted(_SAMPLE, 0, 0, 0), Qt.TextFlag.TextSingleLine, name)
