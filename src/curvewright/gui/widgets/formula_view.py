"""A typeset formula, broken into lines. Typesetting is slow, so it happens on a thread."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from curvewright.gui.engine import Channel, Engine
from curvewright.gui.events import delay
from curvewright.models.language.rewriting import as_equation, reading_of
from curvewright.models.language.typeset import LONGEST_TERM, model_to_latex
from curvewright.models.model import Model
from curvewright.plotting.mathtext import render_formula

Ink = NDArray[np.uint8]

_MOST_LINES = 3
_MOST_EQUATIONS = 6
_GAP = 4
_TALLEST = 6
"""In lines of text. The parameters below need the room more."""
_SMALLEST, _ILLEGIBLE = 0.7, 0.55
"""Of the type's size. Dots stand for what would make it smaller, or plain text for all of it."""
_SQUEEZE = 1.15
"""A line may be this much too wide, and is then shrunk: that reads better than a break."""

_rendered = lru_cache(maxsize=256)(render_formula)


def paint_ink(painter: QPainter, ink: Ink, area: QRectF, colour: QColor) -> None:
    pixels = ink.astype(np.uint32) << 24 | np.uint32(colour.rgb() & 0xFFFFFF)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(
        area, QImage(pixels.data, ink.shape[1], ink.shape[0], QImage.Format.Format_ARGB32)
    )


def typeset_lines(
    equations: Sequence[Sequence[str]],
    size: float,
    width: float,
    channel: Channel,
    most_lines: int = _MOST_LINES,
) -> list[Ink]:
    """Nothing if the formula cannot be typeset. It fits all the same."""
    try:
        lines = [
            line for terms in equations for line in _broken(terms, size, width, channel, most_lines)
        ]
        return [_rendered(" ".join(line), size) for line in lines]
    except (ValueError, RecursionError):
        return []


def _abridged(
    equations: Sequence[Sequence[str]],
    size: float,
    room: QSizeF,
    keeps_last: bool,
    channel: Channel,
) -> list[Ink]:
    """Dots stand for the equations that would make the others too small to read."""
    counts = range(min(len(equations), _MOST_EQUATIONS), min(len(equations), 2) - 1, -1)
    ways = [(each, _MOST_LINES) for each in counts]
    for count, most_lines in [*ways, *((counts[-1], n) for n in range(_MOST_LINES - 1, 0, -1))]:
        shown = equations
        if count < len(equations):
            shown = [*equations[: count - keeps_last], [r"\cdots"], *equations[-1:][:keeps_last]]
        lines = typeset_lines(shown, size, room.width(), channel, most_lines)
        if _SMALLEST * sum(ink.shape[0] for ink in lines) <= room.height():
            break
    height, width = sum(it.shape[0] for it in lines), max((it.shape[1] for it in lines), default=0)
    is_legible = _ILLEGIBLE * width <= room.width() and _ILLEGIBLE * height <= room.height()
    return lines if is_legible else []


def _broken(
    terms: Sequence[str], size: float, width: float, channel: Channel, most_lines: int
) -> list[list[str]]:
    lines: list[list[str]] = [[]]
    used = 0.0
    for index, term in enumerate(terms, 1):
        channel.checkpoint()
        if len(term) > LONGEST_TERM:
            raise ValueError("The term is too long to typeset.")
        extent = _rendered(term, size).shape[1] + size / 3 if len(terms) > 1 else 0
        if lines[-1] and used + extent > width * _SQUEEZE:
            if len(lines) == most_lines:
                is_short_end = index == len(terms) and used + extent <= width / _SMALLEST
                dots = r"+ \cdots" if term[0] in "+-" else r"\cdots"
                lines[-1].append(term if is_short_end else dots)
                break
            lines.append([])
            used = 0.0
        lines[-1].append(term)
        used += extent
    return lines


class FormulaView(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.lines: list[Ink] = []
        self.plain = ""
        """Stands in for the lines, if the formula cannot be typeset."""
        self._typed = ""
        self._terms: Sequence[Sequence[str]] = ()
        self._faded, self._ends_in_result = False, True
        self._engine = Engine(self)
        self._rewrap = delay(self, 100, self._request)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_model(self, model: Model | None, subject: str = "y") -> None:
        self.set_faded(False)
        terms = model_to_latex(model, subject, summed=True) if model else []
        if terms != self._terms:
            self._terms = terms
            if model is not None:
                self._typed = as_equation(model, subject)
                self._ends_in_result = not reading_of(model).system
            self._request()

    def set_faded(self, faded: bool) -> None:
        """For the last formula that made sense, while the one being typed does not."""
        self._faded = faded
        self.update()

    def sizeHint(self) -> QSize:
        height = sum(ink.shape[0] * self._scale() + _GAP for ink in self.lines)
        return QSize(200, max(round(height) + _GAP, 3 * self.fontMetrics().height()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._terms and event.size().width() != event.oldSize().width():
            self._rewrap.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour, scale = self.palette().color(QPalette.ColorRole.WindowText), self._scale()
        sizes = [QSizeF(ink.shape[1], ink.shape[0]) * scale for ink in self.lines]
        top = (self.height() + _GAP - sum(size.height() + _GAP for size in sizes)) / 2
        with QPainter(self) as painter:
            painter.setOpacity(0.3 if self._faded else 1.0)
            if self.plain:
                room = 2 * self.width()  # Two lines' worth, so that it wraps to three at most.
                text = self.fontMetrics().elidedText(self.plain, Qt.TextElideMode.ElideRight, room)
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect(), flags, text)
            for ink, size in zip(self.lines, sizes, strict=True):
                left = round((self.width() - size.width()) / 2)
                paint_ink(
                    painter, ink, QRectF(left, round(top), size.width(), size.height()), colour
                )
                top += size.height() + _GAP

    def _scale(self) -> float:
        widest = max((ink.shape[1] for ink in self.lines), default=1) + 2 * _GAP
        height = sum(ink.shape[0] for ink in self.lines) or 1
        return min(1 / self.devicePixelRatioF(), self.width() / widest, self._room() / height)

    def _room(self) -> float:
        return (_TALLEST + min(len(self._terms) - 1, 3) * 2 / 3) * self.fontMetrics().height()

    def _request(self) -> None:
        if not self._terms:
            self._engine.drop()
            self._show([])
            return
        ratio = self.devicePixelRatioF()
        size = 1.25 * self.fontInfo().pixelSize() * ratio
        room = QSizeF(self.width(), self._room()) * ratio
        self._engine.submit(
            partial(_abridged, self._terms, size, room, self._ends_in_result), self._show
        )

    def _show(self, lines: list[Ink]) -> None:
        self.lines = lines
        self.plain = self._typed if self._terms and not lines else ""
        self.updateGeometry()
        self.update()
