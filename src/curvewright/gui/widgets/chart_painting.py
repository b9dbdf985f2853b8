"""Paints the marks of a chart, and its key."""

from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from curvewright.gui import theme
from curvewright.gui.plot import stamper
from curvewright.gui.plot.thin_curve_painting import ink_pen
from curvewright.gui.theme import tinted
from curvewright.gui.widgets.wrapped_key import WrappedKey
from curvewright.plotting import chart_layout as layout
from curvewright.plotting.chart import Layer

_SAMPLE = 22


def paint_mark(painter: QPainter, mark: layout.Mark, area: QRectF) -> None:
    colour = getattr(theme.current(), mark.ink)
    x, y = area.left() + mark.x * area.width(), area.bottom() - mark.y * area.height()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    match mark:
        case layout.Stroke():
            # On a long line, Qt is many times as slow with a wide pen.
            painter.setPen(ink_pen(mark.ink, mark.dashes, mark.width if len(x) < 2000 else 0))
            painter.drawPath(pg.arrayToQPath(x, y, connect="finite"))
        case layout.Fill():
            painter.fillPath(pg.arrayToQPath(x, y), tinted(colour, mark.opacity))
        case layout.Stamp():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            stamper.stamp(painter, np.column_stack([x, y]), mark.shape, mark.size, colour)
        case layout.Raster():
            alpha = (255 * mark.opacity[::-1]).astype(np.uint32)
            pixels = np.ascontiguousarray(alpha << 24 | QColor(colour).rgb() & 0xFFFFFF)
            rows, columns = pixels.shape
            image = QImage(pixels.data, columns, rows, QImage.Format.Format_ARGB32)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(QPointF(x[0], y[1]), QPointF(x[1], y[0])), image)
        case layout.Words():
            box = QFontMetricsF(painter.font()).boundingRect(mark.text).adjusted(-3, 0, 3, 0)
            box.moveCenter(QPointF(x[0], y[0]))
            painter.fillRect(box, tinted(theme.current().background, 0.75))
            painter.setPen(QColor(colour))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, mark.text)


class ChartKey(WrappedKey):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._entries: dict[str, layout.Mark] = {}

    def show_key(self, layers: Mapping[str, Layer]) -> None:
        self._entries = {name: layout.key_mark(layer) for name, layer in layers.items()}
        widths = map(self.fontMetrics().horizontalAdvance, layers)
        self.make_room(layers, (_SAMPLE + width + 12 for width in widths))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.current().background)
            for (name, mark), place in zip(self._entries.items(), self.places, strict=True):
                x, y = np.array([0.5]), np.array([0.5])
                if isinstance(mark, layout.Stroke):
                    x, y = np.arange(2.0), np.full(2, 0.5)
                elif isinstance(mark, layout.Fill):
                    x, y = np.array([0, 0, 1.0, 1]), np.array([0.2, 0.8, 0.8, 0.2])
                sample = QRectF(place.x(), place.y(), _SAMPLE - 4, place.height())
                paint_mark(painter, mark._replace(x=x, y=y), sample)
                painter.setPen(theme.current().text)
                painter.drawText(place.adjusted(_SAMPLE, 0, 0, 0), 0, name)
