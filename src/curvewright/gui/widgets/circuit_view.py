"""Draws an equivalent circuit, with the name of each element above its symbol."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from curvewright.gui import theme
from curvewright.models.language.circuits import Circuit, Element, as_text, elements_of

# Lengths are in units of which a line of text is ten high.
_LINE, _LETTER, _SYMBOL, _LEAD = 10.0, 5.2, 16.0, 4.0
_HALF_HEIGHT, _GAP = 4.0, 2.5
_MOST_LINES = 9
"""Of text. A taller drawing is made smaller."""


class _Extent(NamedTuple):
    width: float
    above: float
    below: float
    """Of the wire that leads in and out."""


@lru_cache(maxsize=256)
def _extent(circuit: Circuit) -> _Extent:
    if isinstance(circuit, Element):
        width = max(_SYMBOL + 2 * _LEAD, _LETTER * len(circuit.name) + 2 * _LEAD)
        return _Extent(width, _HALF_HEIGHT + _LINE, _HALF_HEIGHT + _GAP)
    widths, above, below = zip(*map(_extent, circuit.parts), strict=True)
    if not circuit.is_parallel:
        return _Extent(sum(widths), max(above), max(below))
    levels = _levels(circuit.parts)
    return _Extent(max(widths) + 2 * _LEAD, above[0] - levels[0], below[-1] + levels[-1])


def _levels(branches: Sequence[Circuit]) -> list[float]:
    """How far below the common wire each branch runs."""
    levels = [0.0]
    for upper, lower in pairwise(branches):
        levels.append(levels[-1] + _extent(upper).below + _extent(lower).above)
    return [level - levels[-1] / 2 for level in levels]


def _through(path: QPainterPath, *corners: tuple[float, float]) -> None:
    path.addPolygon(QPolygonF([QPointF(*each) for each in corners]))


def _symbol(symbol: str) -> tuple[QPainterPath, float]:
    """About the origin, with how far it reaches to each side."""
    path, up, side = QPainterPath(), _HALF_HEIGHT, _SYMBOL / 2
    if symbol == "C":
        for x in (-1.5, 1.5):
            _through(path, (x, -up), (x, up))
        return path, 1.5
    if symbol in ("CPE", "Q"):
        for x in (-1.5, 1.5):
            _through(path, (x - 2.5, -up), (x, 0), (x - 2.5, up))
        return path, 1.5
    if symbol == "L":
        path.moveTo(-side, 0)
        for turn in range(4):
            path.arcTo(QRectF(-side + turn * side / 2, -up * 0.8, side / 2, up * 1.6), 180, -180)
    elif symbol.startswith("W"):
        _through(path, (-side, 0), (-6, 0), (-6, -up), (-3, up), (0, -up / 2), (3, up), (6, -up))
        _through(path, (6, -up), (6, 0), (side, 0))
    elif symbol == "R":
        path.addRect(QRectF(-side, -up * 0.7, _SYMBOL, up * 1.4))
    else:
        path.addRoundedRect(QRectF(-side, -up, _SYMBOL, 2 * up), up, up)
    return path, side


class CircuitView(QWidget):
    """Hidden while there is no circuit."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.circuit: Circuit | None = None
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setAccessibleName("Circuit")
        self.hide()

    def show_circuit(self, circuit: Circuit | None) -> None:
        self.circuit = circuit
        elements = elements_of(circuit) if circuit else []
        self.setToolTip("\n".join(f"{each.name}: {each.kind.title}" for each in elements))
        self.setAccessibleDescription(as_text(circuit) if circuit else "")
        self.setVisible(circuit is not None)
        self.updateGeometry()
        self.update()

    def _scale(self, width: float, height: float) -> float:
        """Pixels for each unit of length."""
        across, above, below = _extent(self.circuit) if self.circuit else (1, 1, 0)
        natural = self.fontMetrics().height() / _LINE
        return min(natural, width / (across + 2 * _LEAD), height / (above + below))

    def heightForWidth(self, width: int) -> int:
        _, above, below = _extent(self.circuit) if self.circuit else (0, 0, 0)
        return round(
            (above + below) * self._scale(width, _MOST_LINES * self.fontMetrics().height())
        )

    def sizeHint(self) -> QSize:
        return QSize(self.width(), self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.circuit is None or not self.height():
            return
        (width, above, below), font = _extent(self.circuit), self.font()
        scale = self._scale(self.width(), self.height())
        font.setPixelSize(round(0.8 * _LINE))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(self.width() / 2, self.height() / 2)
            painter.scale(scale, scale)
            painter.setFont(font)
            pen = QPen(QColor(theme.current().text), 0.75)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            painter.setPen(pen)
            level = (above - below) / 2
            _draw(painter, self.circuit, -width / 2, width / 2, level)
            for end in (-width / 2 - 1.5, width / 2 + 1.5):
                painter.drawEllipse(QPointF(end, level), 1.5, 1.5)


def _draw(painter: QPainter, circuit: Circuit, left: float, right: float, y: float) -> None:
    def wire(*ends: float) -> None:
        painter.drawLine(QPointF(*ends[:2]), QPointF(*ends[2:]))

    if isinstance(circuit, Element):
        (path, reach), middle = _symbol(circuit.symbol), (left + right) / 2
        wire(left, y, middle - reach, y)
        wire(middle + reach, y, right, y)
        painter.drawPath(path.translated(middle, y))
        label = QRectF(left - _LEAD, y - _HALF_HEIGHT - _LINE, right - left + 2 * _LEAD, _LINE)
        painter.drawText(label, Qt.AlignmentFlag.AlignCenter, circuit.name)
    elif circuit.is_parallel:
        levels = [y + each for each in _levels(circuit.parts)]
        for end, rail in ((left, left + _LEAD), (right, right - _LEAD)):
            wire(end, y, rail, y)
            wire(rail, levels[0], rail, levels[-1])
        for part, level in zip(circuit.parts, levels, strict=True):
            _draw(painter, part, left + _LEAD, right - _LEAD, level)
    else:
        stretch = (right - left) / _extent(circuit).width
        for part in circuit.parts:
            end = left + stretch * _extent(part).width
            _draw(painter, part, left, end, y)
            left = end
