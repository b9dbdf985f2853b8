"""The box of values as a part of the page: in a shape that suits its place, and in a frame."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnchoredOffsetbox, OffsetBox

from curvewright.plotting.colours import RULE
from curvewright.plotting.composition import Cell
from curvewright.plotting.drawing.axis_drawing import SMALL_FONT
from curvewright.plotting.drawing.canvas import Canvas
from curvewright.plotting.drawing.grid import GAP
from curvewright.plotting.drawing.movable import Movable
from curvewright.plotting.drawing.pane_drawing import thicken
from curvewright.plotting.drawing.summary_box import SummaryBox
from curvewright.plotting.drawing.vacancy import Vacancy
from curvewright.plotting.regions import Pick, Rect, Target
from curvewright.project.figure_parts import Place
from curvewright.project.pages import Part

_PADDING, _UNFRAMED_PADDING = 5.0, 1.5
_LEAST_PLOT = 108.0
"""The width that a box at the side must leave, with the plot's lettering."""
_SHAPES = ((0.5, False), (0.33, False), (0.7, True), (0.92, True))
"""Its share of the plot's width, and whether its values stand side by side."""
_SIDE_SHAPES = ((0.3, False, 1.0), (0.44, True, 0.85), (0.44, True, 0.68))
"""The last is its lettering, which gives way before the plot does."""
_LEAST_SHRUNK, _MOST_SHRUNK = 0.85, 0.68
_SMALLEST_FONT = 6.0
"""In points, as journals allow."""
_STEP = 6.0
"""Widths are rounded down to this, so that a box is not set again for each nudge of the plot."""


class Box(NamedTuple):
    content: OffsetBox
    width: float
    height: float
    padding: float
    edge: float
    """The width of its frame's line."""

    def draw(self, canvas: Canvas, rect: Rect) -> None:
        if self.edge:
            canvas.rectangle(rect, "white", RULE, self.edge)
        anchored = AnchoredOffsetbox(
            "upper left",
            pad=0,
            borderpad=0,
            child=self.content,
            frameon=False,
            bbox_to_anchor=(rect.left + self.padding, rect.top + self.padding),
            bbox_transform=canvas.transform,
        )
        canvas.add(anchored)


class MovableBox(Movable):
    fallback = Place.BENEATH
    may_shrink = False
    """Whether it takes smaller lettering to stay inside the plot."""

    def __init__(
        self,
        cell: Cell,
        hidden: Collection[Part],
        canvas: Canvas,
        zoom: float,
        room: tuple[float, float | None],
    ) -> None:
        super().__init__(cell.subplot.box, Pick(Target.BOX, cell.subplot.id), zoom, room)
        is_framed, chart = self.asked.framed is not False, cell.chart
        self._padding = zoom * (_PADDING if is_framed else _UNFRAMED_PADDING)
        self._edge = 0.6 * zoom if is_framed else 0.0
        self._measure, self._made = canvas.size_of, dict[object, Box]()
        size, widest = SMALL_FONT * zoom, room[0] - 2 * self._padding
        self._summary = None
        if chart.summary:
            self._summary = SummaryBox(
                chart.summary, canvas.size_of, size, hidden, widest, chart.panels
            )
        if not (self._summary and self._summary.has_content):
            self.place = Place.NOWHERE

    def inside(self, vacancy: Vacancy) -> Iterator[Box]:
        across = vacancy.rect.width
        shapes = [(share * across, columns) for share, columns in _SHAPES]
        widest = across - 2 * GAP * self._zoom
        for width, columns in shapes:
            if (box := self._shaped(width, columns)).width <= widest:
                yield box
        least = min(max(_SMALLEST_FONT / (SMALL_FONT * self._zoom), _MOST_SHRUNK), 1)
        for shrink in ((1 + least) / 2, least) if self.may_shrink else ():
            for width, columns in shapes:
                full = self._shaped(width, columns)
                if vacancy.best(shrink * full.width, shrink * full.height)[1]:
                    yield self._shaped(shrink * width, columns, shrink)
        if self.is_pinned:
            yield self._within(widest, False)

    def in_rows(self, width: float, widest: float) -> Box:
        tallest = (self._room[1] or math.inf) / 2
        box = self._shaped(width - 2 * self._padding, True)
        if box.width > width or box.height > tallest:
            box = self._within(widest, True)
        return self._within(widest, True, _LEAST_SHRUNK) if box.height > tallest else box

    def beside(self, height: float) -> Box | None:
        """Only one that was sent there may be higher than the plot."""
        width, narrow = self._room[0], None
        widest = min(width / 2, width - _LEAST_PLOT * self._zoom)
        for share, columns, shrink in _SIDE_SHAPES:
            shrink = max(shrink, min(_LEAST_SHRUNK / self._zoom, 1))
            if (box := self._shaped(share * width, columns, shrink)).width < widest:
                if box.height <= height:
                    return box
                narrow = box
        return narrow if self.asked.place == Place.BESIDE or self.asked.spot else None

    def _shaped(self, width: float, columns: bool, shrink: float = 1.0) -> Box:
        """Wrapped to about this width where it can be. ``columns`` sets values side by side."""
        assert self._summary is not None
        shape = max(width // _STEP, 1) * _STEP, self.asked.columns or columns, round(shrink, 2)
        if shape not in self._made:
            content = self._summary.box(shape[0], columns=shape[1], shrink=shape[2])
            for sample in content.findobj(Line2D):
                thicken(sample, self._zoom)
            wide, tall = (side + 2 * self._padding for side in self._measure(content))
            self._made[shape] = Box(content, wide, tall, self._padding, self._edge)
        return self._made[shape]

    def _within(self, width: float, columns: bool, shrink: float = 1.0) -> Box:
        """No wider than this, if need be in smaller lettering."""
        inner = width - 2 * self._padding
        while (box := self._shaped(inner, columns, shrink)).width > width and shrink > 0.2:
            shrink *= max(min(inner / (box.width - 2 * self._padding), 0.95), 0.7)
        return box
