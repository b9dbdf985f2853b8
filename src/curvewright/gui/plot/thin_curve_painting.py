"""Paints components, pinned fits and the grips of peaks over one pane."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPainterPath, QPen, QPixmap

from curvewright.arrays import Floats
from curvewright.gui import theme
from curvewright.gui.theme import tinted
from curvewright.plotting.chart import Ink
from curvewright.plotting.scene.thin_curves import Grip, ThinCurve

_GRIP_RADIUS = 4.5
SWATCH = QSize(26, 12)


def dashed_pen(colour: QColor, dashes: Sequence[float], width: float) -> QPen:
    pen = QPen(colour, width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    if dashes:
        pen.setDashPattern(list(dashes))
    return pen


def ink_pen(ink: Ink, dashes: Sequence[float], width: float) -> QPen:
    return dashed_pen(QColor(getattr(theme.current(), ink)), dashes, width)


def swatch(ink: Ink, dashes: Sequence[float], ratio: float) -> QIcon:
    pixmap = QPixmap(SWATCH * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setPen(ink_pen(ink, dashes, 2))
        painter.drawLine(0, SWATCH.height() // 2, SWATCH.width(), SWATCH.height() // 2)
    return QIcon(pixmap)


def paint_thin_curves(
    painter: QPainter, thin_curves: Sequence[ThinCurve], path_of: Callable[[Floats], QPainterPath]
) -> None:
    for thin in thin_curves:
        pen = ink_pen(thin.ink, thin.dashes, 1.7 if thin.is_pinned else 1)
        if thin.area is not None:
            painter.fillPath(path_of(thin.area), tinted(pen.color(), 0.16))
        painter.strokePath(path_of(thin.path), pen)


def paint_tags(painter: QPainter, thin_curves: Sequence[ThinCurve], height: float) -> None:
    painter.setPen(QColor(theme.current().text))
    for text, x, y in (thin.tag for thin in thin_curves if thin.tag):
        painter.drawText(
            QRectF(x - 20, height - y - 10, 40, 20), Qt.AlignmentFlag.AlignCenter, text
        )


def paint_grips(
    painter: QPainter, grips: Sequence[Grip], chosen: int | None, height: float
) -> None:
    """A disc moves a peak and a square widens it. Those of the chosen peak are filled."""
    for grip in grips:
        pen, centre = ink_pen(grip.ink, (), 1.8), QPointF(grip.x, height - grip.y)
        painter.setPen(pen)
        painter.setBrush(pen.color() if grip.term == chosen else QColor(theme.current().background))
        if grip.side:
            painter.drawRect(QRectF(centre - QPointF(3, 3), centre + QPointF(3, 3)))
        else:
            painter.drawEllipse(centre, _GRIP_RADIUS, _GRIP_RADIUS)
