"""Paints the marks of a pane with Qt.

pyqtgraph's own scatter and error bar items take too long to refill on every frame, and do not
follow a log axis. Its ``PrimitiveArray`` is undocumented, but Qt's own ways to take many shapes
from Python are three to five times as slow.
"""

from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QIcon,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPolygonF,
)

from curvewright.arrays import Floats
from curvewright.gui import theme
from curvewright.gui.theme import tinted
from curvewright.gui.widgets.plain import bold
from curvewright.plotting.layout.marks import (
    Backing,
    Fill,
    Mark,
    Picture,
    Raster,
    Segments,
    Stamps,
    Stroke,
    Text,
)
from curvewright.plotting.style import Face, Ink, Shape, Style

SWATCH = QSize(26, 12)
_SMOOTH = QPainter.RenderHint.Antialiasing
_rectangles = PrimitiveArray(QRectF, 4)
_fragments = PrimitiveArray(QPainter.PixmapFragment, 10)


def colour_of(style: Style) -> QColor:
    colours, own = theme.current(), style.colour
    return tinted(
        getattr(colours, own) if isinstance(own, Ink) else own[colours.dark], style.opacity
    )


def pen_of(style: Style) -> QPen:
    pen = QPen(colour_of(style), style.width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    if style.dashes:
        pen.setDashPattern(list(style.dashes))
    return pen


def swatch(style: Style, ratio: float) -> QIcon:
    """A piece of line, for a list."""
    pixmap, middle = QPixmap(SWATCH * ratio), SWATCH.height() // 2
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setPen(pen_of(Style(style.colour, style.dashes)))
        painter.drawLine(0, middle, SWATCH.width(), middle)
    return QIcon(pixmap)


def paint_mark(painter: QPainter, mark: Mark, area: QRectF) -> None:
    """The mark's pixels count from the area's lower left corner."""

    def placed(pixels: Floats) -> Floats:
        """Pairs of x, y, with y counted from the top as Qt does."""
        found = np.array(pixels, float)
        found[:, 0::2] += area.left()
        found[:, 1::2] = area.bottom() - found[:, 1::2]
        return found

    def path_of(pixels: Floats) -> QPainterPath:
        path: QPainterPath = pg.arrayToQPath(*placed(pixels).T, connect="finite")
        return path

    match mark:
        case Stroke():
            pen = pen_of(mark.style)
            # On a long line, Qt is many times as slow with a wide pen.
            pen.setWidthF(0 if mark.hairline else mark.style.width)
            painter.setRenderHint(_SMOOTH, mark.smooth)
            painter.strokePath(path_of(mark.path), pen)
        case Fill():
            painter.setRenderHint(_SMOOTH)
            painter.fillPath(path := path_of(mark.path), colour_of(mark.style))
            if mark.edge:
                painter.strokePath(path, pen_of(mark.edge))
        case Segments() if len(mark.ends):
            _paint_segments(painter, placed(mark.ends), mark.style)
        case Stamps() if len(mark.places):
            _stamp(painter, placed(mark.places), mark.style)
        case Raster():
            alpha = (255 * mark.opacity[::-1]).astype(np.uint32)
            pixels = np.ascontiguousarray(alpha << 24 | colour_of(mark.style).rgb() & 0xFFFFFF)
            rows, columns = pixels.shape
            image = QImage(pixels.data, columns, rows, QImage.Format.Format_ARGB32)
            corners = placed(np.column_stack([mark.x, mark.y[::-1]])).tolist()
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(QPointF(*corners[0]), QPointF(*corners[1])), image)
            painter.restore()
        case Picture():
            cells = np.ascontiguousarray(mark.colours[::-1])
            rows, columns = cells.shape[:2]
            image = QImage(cells.data, columns, rows, QImage.Format.Format_RGBA8888)
            corners = placed(np.column_stack([mark.x, mark.y[::-1]])).tolist()
            painter.drawImage(QRectF(QPointF(*corners[0]), QPointF(*corners[1])), image)
        case Text():
            painter.save()
            _paint_text(painter, mark, area)
            painter.restore()


def _paint_segments(painter: QPainter, ends: Floats, style: Style) -> None:
    corners = np.floor(ends[:, [0, 3, 2, 1]] + 0.5 - style.width / 2)
    corners[:, 2:] += style.width - corners[:, :2]
    _rectangles.resize(len(corners))
    _rectangles.ndarray()[:] = corners
    painter.setRenderHint(_SMOOTH, False)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour_of(style))
    painter.drawRects(*_rectangles.drawargs())


def _paint_text(painter: QPainter, mark: Text, area: QRectF) -> None:
    colours, colour = theme.current(), colour_of(mark.style)
    is_flag = mark.backing == Backing.FLAG
    is_alarm = is_flag and mark.style.colour == Ink.BAD
    text = f"✕ {mark.text}" if is_alarm else mark.text
    painter.setFont(bold(painter.font(), is_alarm))
    box = QFontMetricsF(painter.font()).boundingRect(text)
    box.adjust(*((-6, -2, 6, 2) if is_flag else (-3, 0, 3, 0)))
    box.moveCenter(QPointF(area.left() + mark.x, area.bottom() - mark.y))
    painter.setRenderHint(_SMOOTH)
    if is_flag:
        inside = area.adjusted(4, 4, -4, -4)
        box.moveLeft(max(inside.left(), min(box.left(), inside.right() - box.width())))
        box.moveTop(max(inside.top(), min(box.top(), inside.bottom() - box.height())))
        painter.setPen(QColor(colour.rgb()))
        painter.setBrush(colour if is_alarm else tinted(colours.background, 0.85))
        painter.drawRoundedRect(box, 4, 4)
        colour = QColor(colours.background if is_alarm else colours.text)
    elif mark.backing == Backing.BACKGROUND:
        painter.fillRect(box, tinted(colours.background, 0.75))
    painter.setPen(colour)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _stamp(painter: QPainter, places: Floats, style: Style) -> None:
    """As copies of one small picture, which is far quicker than drawing them one by one."""
    ratio, colours = (
        painter.device().devicePixelRatioF(),
        (colour_of(style).name(), theme.current().background),
    )
    sprite = _sprite(style.shape, style.face, round(style.size), *colours, ratio)
    _fragments.resize(len(places))
    fragments = _fragments.ndarray()
    fragments[:, :2] = np.floor(places) + 0.5
    fragments[:, 2:] = 0, 0, sprite.width(), sprite.width(), 1 / ratio, 1 / ratio, 0, style.opacity
    first, count = _fragments.drawargs()
    painter.setRenderHint(_SMOOTH, False)
    painter.drawPixmapFragments(first, count, sprite)


@lru_cache(maxsize=256)
def _sprite(shape: Shape, face: Face, size: int, colour: str, ground: str, ratio: float) -> QPixmap:
    """An odd number of pixels wide, so that its centre is in the middle of one."""
    side = round(((size * 3 // 2 if shape.value else size) + 4 | 1) * ratio)
    sprite = QPixmap(side, side)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(_SMOOTH)
        painter.translate(side / 2, side / 2)
        painter.scale(ratio, -ratio)
        outline = QPen(QColor(colour), 1.3 if size < 9 else 1.7)
        painter.setPen(QPen(Qt.PenStyle.NoPen) if face == Face.FILLED else outline)
        if face != Face.CLEAR:
            painter.setBrush(QColor(colour if face == Face.FILLED else ground))
        if shape.value:
            painter.drawPolygon(QPolygonF([QPointF(*at) * (size / 2) for at in shape.value]))
        else:
            painter.drawEllipse(QPointF(), size / 2, size / 2)
    return sprite
