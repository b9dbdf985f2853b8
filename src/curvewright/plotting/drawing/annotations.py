"""The user's notes, arrows and reference lines."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
from matplotlib.patches import Polygon

from curvewright.arrays import Floats
from curvewright.plotting.colours import INK, MUTED_TEXT, RULE
from curvewright.plotting.drawing.axis_drawing import FONT, FramedPane
from curvewright.plotting.drawing.canvas import Canvas, Placed, Words
from curvewright.plotting.drawing.vacancy import Vacancy
from curvewright.plotting.regions import Pick, Rect, Region, Target
from curvewright.plotting.style import DASH_DOT, DASHED, DOTTED, SOLID
from curvewright.project.figure_parts import Annotation, AnnotationKind, Dash
from curvewright.wording.text import one_line, shortened

_DASHES = {Dash.SOLID: SOLID, Dash.DASHED: DASHED, Dash.DOTTED: DOTTED, Dash.DASH_DOT: DASH_DOT}
_NOUNS = {AnnotationKind.TEXT: "text", AnnotationKind.ARROW: "arrow"}
# Lengths are in points, for the usual size of lettering.
_LINE = 0.8
_HEAD = 6.0, 2.0
_CLEAR = 2.5
_FROM_FRAME = 5.0
_GRIP = 4.0
_MOST_LINES = 12


class PlacedAnnotation:
    """One that is out of view waits at the pane's edge, where only the preview shows it."""

    def __init__(
        self, note: Annotation, pick: Pick, framed: FramedPane, vacancy: Vacancy, zoom: float
    ) -> None:
        self._note, self._pick, self._zoom = note, pick, zoom
        self._rect = rect = framed.rect
        self._frame, self._vacancy = framed.frame_in(1), vacancy
        if note.on_right and (twin := framed.pane.twin):
            self._frame = self._frame._replace(y=replace(twin.frame.y, pixels=rect.height))
        is_arrow = note.kind == AnnotationKind.ARROW and note.tip is not None
        self._tip, self._line = None, None
        (x, has_x), (y, has_y) = self._across(note.x), self._down(note.y)
        seen = {AnnotationKind.VERTICAL: has_x, AnnotationKind.HORIZONTAL: has_y}
        self.is_in_view = seen.get(note.kind, has_x and has_y)
        if is_arrow and note.tip:
            # An arrow still points at its place when only its tail is out of view.
            (tip_x, has_x), (tip_y, has_y) = self._across(note.tip[0]), self._down(note.tip[1])
            self._tip, self.is_in_view = np.array([tip_x, tip_y]), has_x and has_y
        usual = MUTED_TEXT if note.kind in seen else INK
        self._colour = (note.colour or usual) if self.is_in_view else RULE
        self._dash = note.line or (Dash.DASHED if note.kind in seen else Dash.SOLID)
        inside = rect.grown(-_FROM_FRAME * zoom)
        self._label: Placed | None = None
        if note.kind == AnnotationKind.VERTICAL:
            self._line = np.array([[x, rect.top], [x, rect.bottom]])
            self._set_label(max(x - inside.left, inside.right - x), inside, self._by_upright)
        elif note.kind == AnnotationKind.HORIZONTAL:
            self._line = np.array([[rect.left, y], [rect.right, y]])
            self._set_label(inside.width, inside, self._by_level)
        else:
            self._set_label(inside.width, inside, lambda w, h: [(x - w / 2, y - h / 2)])
            if self._tip is not None:
                self._line = np.array([self._tail(np.array([x, y]), self._tip), self._tip])
        self._needs_halo = False
        if self.is_in_view and self._label:
            self._needs_halo = vacancy.hidden_by(self._label.rect) > 0
            vacancy.take(self._label.rect)
        if self.is_in_view and self._line is not None:
            vacancy.take_line(self._line)

    @property
    def notice(self) -> str:
        noun, text = _NOUNS.get(self._note.kind, "line"), one_line(self._note.text).strip()
        name = f"The {noun} “{shortened(text, 40)}”" if text else f"One {noun}"
        return f"{name} is out of view, and is left out. The preview has it in grey, at the edge"

    def _across(self, value: float) -> tuple[float, bool]:
        along, is_seen = _held(float(self._frame.x.to_pixels(value)), self._rect.width)
        return self._rect.left + along, is_seen

    def _down(self, value: float) -> tuple[float, bool]:
        along, is_seen = _held(float(self._frame.y.to_pixels(value)), self._rect.height)
        return self._rect.bottom - along, is_seen

    def _set_label(
        self,
        length: float,
        inside: Rect,
        corners: Callable[[float, float], list[tuple[float, float]]],
    ) -> None:
        """At the first of the upper left corners that hide least."""
        if not self._note.text.strip():
            return
        size = FONT * self._zoom * (self._note.size or 1)
        colour = (self._note.colour or INK) if self.is_in_view else RULE
        most = max(min(int(inside.height / (1.25 * size)), _MOST_LINES), 1)
        length = max(length - _CLEAR * self._zoom, size)
        words = Words(self._note.text, size, length, most, align="center", color=colour)
        places = [Placed(words, *at, self._pick) for at in corners(words.width, words.height)]
        fitting = [each for each in places if each.within(inside) == each] or places[:1]
        if len(fitting) > 1:
            fitting.sort(key=lambda each: self._vacancy.hidden_by(each.rect))
        self._label = fitting[0].within(self._rect.grown(-self._zoom))

    def _by_upright(self, width: float, height: float) -> list[tuple[float, float]]:
        assert self._line is not None
        x, clear, edge = self._line[0, 0], _CLEAR * self._zoom, 1.01 * _FROM_FRAME * self._zoom
        tops = _ends_first(self._rect.top + edge, self._rect.bottom - edge - height)
        return [(left, top) for top in tops for left in (x + clear, x - clear - width)]

    def _by_level(self, width: float, height: float) -> list[tuple[float, float]]:
        assert self._line is not None
        y, clear, edge = self._line[0, 1], _CLEAR * self._zoom / 2, 1.01 * _FROM_FRAME * self._zoom
        lefts = _ends_first(self._rect.right - edge - width, self._rect.left + edge)
        return [(left, top) for left in lefts for top in (y - clear - height, y + clear)]

    def _tail(self, start: Floats, tip: Floats) -> Floats:
        """Where the arrow leaves its text."""
        if self._label is None:
            return start
        box = self._label.rect.grown(_CLEAR * self._zoom / 2)
        half = np.array([box.width, box.height]) / 2
        middle = half + np.array(box[:2])
        tail: Floats = middle + (tip - middle) / max(np.abs((tip - middle) / half).max(), 1)
        return tail

    def draw(self, canvas: Canvas) -> None:
        with nullcontext() if self.is_in_view else canvas.as_hint():
            if (line := self._line) is not None:
                self._draw_line(canvas, line)
                canvas.regions.append(Region(self._pick, Rect.through(line), line, joined=True))
            if self._label:
                if self._needs_halo and isinstance(words := self._label.block, Words):
                    words.draw_halo(canvas, self._label.rect)
                canvas.put(self._label)
        if self._tip is not None:
            grip = Rect.through(self._tip[None]).grown(_GRIP * self._zoom)
            canvas.regions.append(Region(self._pick._replace(target=Target.TIP), grip))

    def _draw_line(self, canvas: Canvas, line: Floats) -> None:
        start, end = line
        if self._tip is not None and (length := math.dist(start, end)) > 0:
            along = (end - start) / length * self._zoom
            base, side = end - _HEAD[0] * along, _HEAD[1] * along[::-1] * (1, -1)
            canvas.add(Polygon([end, base + side, base - side], color=self._colour, linewidth=0))
            end = base + along / 2 if length > _HEAD[0] * self._zoom else start
        if self._dash != Dash.NONE:
            dashes = (0, _DASHES[self._dash]) if _DASHES[self._dash] else "-"
            width = _LINE * self._zoom
            canvas.lines([*start, *end], self._colour, width, linestyle=dashes, gid="annotation")


def _held(along: float, length: float) -> tuple[float, bool]:
    """Within the pane, and whether it was so."""
    return min(max(along, 0.0), length), -0.5 <= along <= length + 0.5


def _ends_first(first: float, last: float) -> list[float]:
    return [first + share * (last - first) for share in (0, 1, 0.2, 0.8, 0.4, 0.6)]
