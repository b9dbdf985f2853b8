"""Draws many markers as copies of one small picture, which is far quicker than one by one."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF

from curvewright.arrays import Floats
from curvewright.gui import theme
from curvewright.plotting.scene.overlay import Look

_fragments = PrimitiveArray(QPainter.PixmapFragment, 10)


def stamp(painter: QPainter, places: Floats, shape: str, size: float, colour: str) -> None:
    """Places are rows of x, y in the painter's pixels."""
    ratio = painter.device().devicePixelRatioF()
    repeat(painter, places, _sprite(shape, round(size), colour, ratio))


def repeat(painter: QPainter, places: Floats, sprite: QPixmap) -> None:
    if not len(places):
        return
    side, ratio = sprite.width(), painter.device().devicePixelRatioF()
    _fragments.resize(len(places))
    fragments = _fragments.ndarray()
    fragments[:, :2] = np.floor(places) + 0.5
    fragments[:, 2:] = 0, 0, side, side, 1 / ratio, 1 / ratio, 0, 1
    first, count = _fragments.drawargs()
    painter.drawPixmapFragments(first, count, sprite)


@contextmanager
def _painting(room: int, ratio: float) -> Iterator[tuple[QPixmap, QPainter]]:
    """With the origin in the middle of a pixel."""
    side = round((room | 1) * ratio)
    sprite = QPixmap(side, side)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        painter.scale(ratio, -ratio)
        yield sprite, painter


@lru_cache(maxsize=256)
def look_sprite(look: Look, size: int, dark: bool, ratio: float) -> QPixmap:
    """The marker of a data set in an overlay."""
    colour, ground = QColor(look.colour(dark)), (theme.DARK if dark else theme.LIGHT).background
    with _painting(size * 3 // 2 + 4, ratio) as (sprite, painter):
        painter.setPen(QPen(colour, 1.2) if look.hollow else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(QColor(ground) if look.hollow else colour)
        painter.drawPolygon(QPolygonF([QPointF(*corner) * (size / 2) for corner in look.corners]))
    return sprite


@lru_cache(maxsize=256)
def _sprite(shape: str, size: int, colour: str, ratio: float) -> QPixmap:
    r = size / 2
    with _painting(size + 4, ratio) as (sprite, painter):
        painter.setPen(QPen(QColor(colour), 2 if shape == "halo" else 1.4))
        if shape in ("dot", "left", "right"):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
        if shape in ("dot", "ring", "halo"):
            painter.drawEllipse(QPointF(), r, r)
        elif shape == "cross":
            r -= 1
            painter.drawLines([QLineF(-r, -r, r, r), QLineF(-r, r, r, -r)])
        elif shape == "plus":
            painter.drawLines([QLineF(-r, 0, r, 0), QLineF(0, -r, 0, r)])
        else:
            corners = {
                "left": [(-r, 0), (r, r), (r, -r)],
                "right": [(r, 0), (-r, r), (-r, -r)],
                "diamond": [(-r, 0), (0, r), (r, 0), (0, -r)],
                "square": [(-r, -r), (-r, r), (r, r), (r, -r)],
            }[shape]
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
    return sprite
