"""Draws many markers as copies of one small picture, which is far quicker than one by one."""

import numpy as np
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF

from curvewright.arrays import Floats


class Stamper:
    """Places are rows of x, y in the painter's pixels."""

    def __init__(self) -> None:
        self._sprites: dict[tuple[object, ...], QPixmap] = {}
        self._fragments = PrimitiveArray(QPainter.PixmapFragment, 10)

    def stamp(
        self, painter: QPainter, places: Floats, shape: str, size: float, colour: str
    ) -> None:
        key = shape, round(size), colour, painter.device().devicePixelRatioF()
        if key not in self._sprites:
            self._sprites[key] = _sprite(*key)
        self.repeat(painter, places, self._sprites[key])

    def repeat(self, painter: QPainter, places: Floats, sprite: QPixmap) -> None:
        if not len(places):
            return
        side, ratio = sprite.width(), painter.device().devicePixelRatioF()
        self._fragments.resize(len(places))
        fragments = self._fragments.ndarray()
        fragments[:, :2] = np.floor(places) + 0.5
        fragments[:, 2:] = 0, 0, side, side, 1 / ratio, 1 / ratio, 0, 1
        first, count = self._fragments.drawargs()
        painter.drawPixmapFragments(first, count, sprite)


def _sprite(shape: str, size: int, colour: str, ratio: float) -> QPixmap:
    side = round(((size + 4) | 1) * ratio)
    sprite = QPixmap(side, side)
    sprite.fill(Qt.GlobalColor.transparent)
    r = size / 2
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        painter.scale(ratio, ratio)
        painter.setPen(QPen(QColor(colour), 2 if shape == "halo" else 1.4))
        if shape in ("dot", "left", "right"):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
        if shape in ("dot", "ring", "halo"):
            painter.drawEllipse(QPointF(), r, r)
        elif shape == "cross":
            r -= 1
            painter.drawLines([QLineF(-r, -r, r, r), QLineF(-r, r, r, -r)])
        else:
            corners = {
                "left": [(-r, 0), (r, r), (r, -r)],
                "right": [(r, 0), (-r, r), (-r, -r)],
                "diamond": [(-r, 0), (0, r), (r, 0), (0, -r)],
                "square": [(-r, -r), (-r, r), (r, r), (r, -r)],
            }[shape]
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
    return sprite
