"""A pane's frame, ticks, numbers and titles, and its colour bar."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from curvewright.plotting.chart import Axis
from curvewright.plotting.colours import INK, on_paper
from curvewright.plotting.drawing.canvas import Canvas, Placed, Words
from curvewright.plotting.drawing.pane_drawing import (
    PIXEL,
    draw_marks,
    series_regions,
    shade_outside_fit,
)
from curvewright.plotting.layout.axes import colour_ticks, x_ticks, y_ticks
from curvewright.plotting.layout.marks import Pane, Stamps, Stroke
from curvewright.plotting.layout.scales import BREAK, Frame, Scale, Ticks
from curvewright.plotting.regions import Pick, Rect, Region, Target
from curvewright.project.figure_parts import Theme
from curvewright.wording.text import with_powers

# Lengths are in points, for the usual size of lettering.
FONT, SMALL_FONT = 9.0, 8.0
_TITLE_FONT = 10.0
_PAD = 4.0
_MAJOR, _MINOR, _ON_MAP = 3.5, 2.0, 2.0
_BAR_GAP, _BAR_WIDTH = 4.0, 6.0
_GRID = "#dedede"
_MOST_TITLE_LINES = 4


class Sides(NamedTuple):
    """What is written along a pane's axes. A neighbour that shares one may carry it."""

    x_numbers: bool = True
    x_title: bool = True
    y_numbers: bool = True
    y_title: bool = True


class _Upright(NamedTuple):
    """The numbers of a y axis or a colour bar."""

    ticks: Ticks
    numbers: list[Words]

    @property
    def width(self) -> float:
        return max((each.width for each in self.numbers), default=0.0)


class FramedPane:
    """A pane, stretched to a rectangle of about the size that it was laid out for."""

    def __init__(
        self, pane: Pane, rect: Rect, sides: Sides, theme: Theme, zoom: float, *, stacked: bool
    ) -> None:
        self.pane, self.rect, self._sides = pane, rect, sides
        self._theme, self._zoom, self._stacked = theme, zoom, stacked
        self._unit = PIXEL * zoom
        self.parts: list[Placed] = []
        self._axes: list[tuple[Axis, list[Placed]]] = []
        panel, line = pane.panel, 1.33 * FONT / PIXEL
        x, y = self.frame_in(1 / self._unit)
        self._x, self._break = x_ticks(panel.x, x, 0.65 * FONT / PIXEL), x.break_pixel
        self._y = self._upright(y_ticks(panel.y, y, line), "right", shown=sides.y_numbers)
        self._twin = self._bar = None
        self._tint = _only_colour(pane.twin) if pane.twin else INK
        if twin := pane.twin:
            found = y_ticks(twin.panel.y, replace(twin.frame.y, pixels=y.pixels), line)
            self._twin = self._upright(found, "left", self._tint)
        if panel.colours:
            self._bar = self._upright(colour_ticks(panel.colours, y.pixels, line), "left")
        self._is_inward = theme.ticks_inside and not panel.colours
        self._major = (_ON_MAP if panel.colours else _MAJOR) * zoom
        self._pad = _PAD * zoom if self._is_inward else self._major + 0.7 * _PAD * zoom

    def frame_in(self, pixels_to_a_point: float) -> Frame:
        sizes = zip(self.pane.frame, self.rect[2:], strict=True)
        return Frame(*(replace(scale, pixels=side * pixels_to_a_point) for scale, side in sizes))

    def _upright(self, ticks: Ticks, align: str, colour: str = INK, shown: bool = True) -> _Upright:
        size, labels = FONT * self._zoom, ticks.labels if shown else []
        return _Upright(ticks, [Words.number(it, size, align=align, color=colour) for it in labels])

    @property
    def indent(self) -> float:
        """From the frame to the far side of the y axis's numbers."""
        return self._pad + self._y.width if self._y.numbers else 0.0

    def _across(self, pixels: Sequence[float]) -> list[float]:
        return [self.rect.left + each * self._unit for each in pixels]

    def _up(self, pixels: Sequence[float]) -> list[float]:
        return [self.rect.bottom - each * self._unit for each in pixels]

    def letter(self, indent: float) -> None:
        """Places the numbers and titles. The y title keeps this far off, to be in line."""
        rect, panel, pad = self.rect, self.pane.panel, _PAD * self._zoom
        left = list(self._beside(self._y, rect.left - self._pad, 1))
        if self._sides.y_title and (title := self._y_title(panel.y)):
            left.append(self._centred(title, rect.left - indent - 0.8 * pad - title.width))
        self._axes = [(panel.x, list(self._beneath())), (panel.y, left)]
        if self._twin and (twin := self.pane.twin):
            right = list(self._beside(self._twin, rect.right + self._pad, 0))
            if title := self._y_title(twin.panel.y, self._tint):
                right.append(self._centred(title, rect.right + self._pad + self._twin.width + pad))
            self._axes.append((twin.panel.y, right))
        self.parts = [part for _, parts in self._axes for part in parts]
        if self._bar:
            self.parts += self._beside(self._bar, self._bar_rect.right + pad, 0)
        if panel.title.strip():
            name = Words(panel.title, FONT * self._zoom, rect.width + 2 * pad, 3, align="center")
            middle = rect.left + (rect.width - name.width) / 2
            self.parts.append(Placed(name, middle, rect.top - pad / 2 - name.height))

    def _beside(self, side: _Upright, edge: float, share: float) -> Iterator[Placed]:
        """That share of each number lies left of the edge."""
        heights = zip(side.numbers, self._up(side.ticks.values), strict=False)
        return _apart([Placed(it, edge - share * it.width, y - it.height / 2) for it, y in heights])

    def _centred(self, title: Words, left: float) -> Placed:
        return Placed(title, left, self.rect.top + (self.rect.height - title.height) / 2)

    def _y_title(self, axis: Axis, colour: str = INK) -> Words | None:
        size, length = _TITLE_FONT * self._zoom, self.rect.height
        if self.pane.panel.height < 1 and (length := 1.15 * length) < 62 * self._zoom:
            size = SMALL_FONT * self._zoom
        return _title(axis, size, max(length, 6.3 * size), turned=True, colour=colour)

    def _beneath(self) -> Iterator[Placed]:
        rect, axis, size = self.rect, self.pane.panel.x, FONT * self._zoom
        foot, labels = rect.bottom, self._x.labels
        if self._sides.x_numbers:
            numbers = [Words.number(each, size, align="center") for each in labels]
            if axis.names and any((it.width + size) * len(numbers) > rect.width for it in numbers):
                numbers = [Words.number(it, size, align="right", turned=True) for it in labels]
            places = zip(numbers, self._across(self._x.values), strict=False)
            top = foot + self._pad + 0.1 * size
            yield from _apart([Placed(it, x - it.width / 2, top) for it, x in places])
            foot = top + max((each.height for each in numbers), default=0.0)
        size = _TITLE_FONT * self._zoom
        if self._sides.x_title and (title := _title(axis, size, rect.width + size)):
            yield Placed(title, rect.left + (rect.width - title.width) / 2, foot + 0.5 * size)

    @property
    def _bar_rect(self) -> Rect:
        left = self.rect.right + _BAR_GAP * self._zoom
        return self.rect._replace(left=left, width=_BAR_WIDTH * self._zoom)

    @property
    def ink(self) -> Rect:
        rect, out = self.rect, 0 if self._is_inward else self._major
        ticked = Rect(rect.left - out, rect.top, rect.width + out, rect.height + out)
        return Rect.around([ticked, *(each.rect for each in self.parts)])

    @property
    def claims(self) -> list[Rect]:
        """Its ink, and a space beyond each end of a y title, lest it run on into the next."""
        titles = (it.rect for it in self.parts if it.block.height > self.rect.height)
        return [self.ink, *(each.grown(_PAD * self._zoom / 2) for each in titles)]

    def draw(self, canvas: Canvas, subplot: str) -> None:
        rect, panel = self.rect, self.pane.panel
        canvas.rectangle(rect, "white")
        canvas.regions.append(Region(Pick(Target.SUBPLOT, subplot), self.ink))
        for axis, parts in self._axes:
            if parts:
                pick = Pick(Target.AXIS, subplot, axis.key)
                canvas.regions.append(Region(pick, self._strip(parts)))
        shade_outside_fit(canvas, self.pane, rect)
        rules = [(x, rect.top, x, rect.bottom) for x in self._across(self._ruled(panel.x, self._x))]
        levels = self._up(self._ruled(panel.y, self._y.ticks))
        if self._twin and self.pane.twin and self.pane.twin.panel.y.grid:
            levels += self._up(self._twin.ticks.values)
        rules += [(rect.left, y, rect.right, y) for y in levels]
        canvas.lines(rules, _GRID, 0.5 * self._zoom, gid="grid")
        for pane in filter(None, (self.pane, self.pane.twin)):
            draw_marks(canvas, pane, rect, self._zoom)
            canvas.regions += series_regions(pane, rect, subplot)
        self._draw_frame(canvas)
        if self._bar and panel.colours:
            bar, out = self._bar_rect, _ON_MAP * self._zoom
            canvas.image(bar, (1, 1), panel.colours.bar, (0, 1, 0, 1))
            canvas.rectangle(bar, "none", INK, 0.7 * self._zoom)
            ticks = [(bar.right, y, bar.right + out, y) for y in self._up(self._bar.ticks.values)]
            canvas.lines(ticks, INK, 0.8 * self._zoom)
        canvas.put(*self.parts)

    def _strip(self, parts: Sequence[Placed]) -> Rect:
        """An axis's lettering, and its side of the frame with the ticks."""
        rect, words = self.rect, Rect.around(each.rect for each in parts)
        depth = _MAJOR * self._zoom
        if words.top > rect.bottom:
            return Rect.around([words, rect._replace(top=rect.bottom - depth, height=depth)])
        left = rect.left if words.left < rect.left else rect.right - depth
        return Rect.around([words, rect._replace(left=left, width=depth)])

    def _ruled(self, axis: Axis, ticks: Ticks) -> list[float]:
        return ticks.values if (self._theme.grid if axis.grid is None else axis.grid) else []

    def _draw_frame(self, canvas: Canvas) -> None:
        rect, panel, zoom, twin = self.rect, self.pane.panel, self._zoom, self.pane.twin
        is_boxed = self._theme.boxed or bool(panel.colours)
        is_mirrored, sign = is_boxed and self._is_inward, 1 if self._is_inward else -1
        levels = [rect.bottom, rect.top] if is_boxed else [rect.bottom]
        uprights = [rect.left, rect.right] if is_boxed or twin else [rect.left]
        ends, cut = [rect.left, rect.right], BREAK * self._unit
        if self._break is not None:
            (at,) = self._across([self._break])
            ends[1:1] = at - cut, at + cut
            slashes = [
                (x - cut / 2, y + 1.5 * cut, x + cut / 2, y - 1.5 * cut)
                for x in ends[1:3]
                for y in levels
            ]
            canvas.lines(slashes, INK, 0.7 * zoom, gid="axis-break")
        frame = [(a, y, b, y) for y in levels for a, b in zip(ends[::2], ends[1::2], strict=True)]
        frame += [(x, rect.top, x, rect.bottom) for x in uprights]
        canvas.lines(frame, INK, 0.7 * zoom, solid_capstyle="projecting", gid="frame")
        for is_minor, length, width in ((False, self._major, 0.8), (True, _MINOR * zoom, 0.6)):
            step = sign * length
            across = self._across(self._ticks(panel.x, self._x, is_minor))
            up = self._up(self._ticks(panel.y, self._y.ticks, is_minor))
            ticks = [(x, rect.bottom, x, rect.bottom - step) for x in across]
            ticks += [(rect.left, y, rect.left + step, y) for y in up]
            if is_mirrored:
                ticks += [(x, rect.top, x, rect.top + step) for x in across]
            if twin and self._twin:
                up = self._up(self._ticks(twin.panel.y, self._twin.ticks, is_minor))
            if twin or is_mirrored:
                right = [(rect.right, y, rect.right - step, y) for y in up]
                canvas.lines(right, self._tint, width * zoom, gid="ticks")
            canvas.lines(ticks, INK, width * zoom, gid="ticks")

    def _ticks(self, axis: Axis, ticks: Ticks, is_minor: bool) -> list[float]:
        if not is_minor:
            return ticks.values
        has_minor = (self._stacked or axis.log) if axis.minor is None else axis.minor
        return ticks.minor if has_minor else []


def is_same(one: Scale, other: Scale) -> bool:
    return replace(one, pixels=1) == replace(other, pixels=1)


def _title(
    axis: Axis, size: float, length: float, *, turned: bool = False, colour: str = INK
) -> Words | None:
    if not axis.title.strip():
        return None
    text = with_powers(axis.title)
    return Words(text, size, length, _MOST_TITLE_LINES, align="center", turned=turned, color=colour)


def _apart(numbers: list[Placed]) -> Iterator[Placed]:
    """Every so many of them, where the user's own ticks are too close for all."""
    for stride in range(1, len(numbers) + 1):
        if not any(a.rect.grown(0.5).overlaps(b.rect) for a, b in pairwise(numbers[::stride])):
            yield from numbers[::stride]
            return


def _only_colour(pane: Pane) -> str:
    """That of its one series, if it has no other."""
    drawn = [
        (layer.key or layer.label, on_paper(mark.style.colour))
        for layer, marks in pane.layers.items()
        for mark in marks[:1]
        if isinstance(mark, Stamps | Stroke)
    ]
    keys, colours = {key for key, _ in drawn}, [it for _, it in drawn if it != INK]
    return colours[0] if colours and (len(keys) == 1 or len(set(colours)) == 1) else INK
