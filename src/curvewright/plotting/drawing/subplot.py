"""One subplot on the page: its panes, and all that goes in or around them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from curvewright.plotting.chart import Axis
from curvewright.plotting.colours import MUTED_TEXT
from curvewright.plotting.composition import Cell
from curvewright.plotting.drawing.annotations import PlacedAnnotation
from curvewright.plotting.drawing.axis_drawing import FONT, FramedPane, Sides
from curvewright.plotting.drawing.box import MovableBox
from curvewright.plotting.drawing.canvas import Block, Canvas, Placed, Words
from curvewright.plotting.drawing.grid import GAP, MOST_ROUNDS
from curvewright.plotting.drawing.legend import MovableLegend, entries_of
from curvewright.plotting.drawing.movable import Movable
from curvewright.plotting.drawing.panes import Panes
from curvewright.plotting.drawing.vacancy import Vacancy
from curvewright.plotting.regions import Pick, Rect, Target
from curvewright.project.figure_parts import Inset, Place
from curvewright.project.pages import PageSetup, Part

_INSET_ZOOM = 0.78
_INSET_SIZES = 1.0, 0.88, 0.76, 0.65
_MOST_ZOOMED = 0.6
"""Of the host's area. An inset that shows more than this is no closer look."""


class SubplotLayout:
    """``room`` is about what it has of the page. With no height, the page grows to suit."""

    def __init__(
        self,
        cell: Cell,
        setup: PageSetup,
        canvas: Canvas,
        zoom: float,
        room: tuple[float, float | None],
    ) -> None:
        self.cell, self.id, self._zoom = cell, cell.subplot.id, zoom
        self._setup, self._canvas, self._room = setup, canvas, room
        self.panes = Panes(cell, setup.theme, zoom, room)
        self.legend = MovableLegend(cell.subplot.legend, Pick(Target.LEGEND, self.id), zoom, room)
        self.box = MovableBox(cell, setup.hidden, canvas, zoom, room)
        self.insets: list[InsetLayout] = []
        self.notices: list[str] = []
        self._outside: list[Placed] = []
        self._inside: list[Placed] = []
        self._annotations: list[PlacedAnnotation] = []

    def add_inset(self, cell: Cell, asked: Inset) -> None:
        zoom, room = self._zoom * _INSET_ZOOM, (self._room[0] * asked.width, None)
        self.insets.append(InsetLayout(cell, self._setup, self._canvas, zoom, room, asked))

    def list_entries(self) -> None:
        """Of its legend, once its panes are laid out."""
        found = [] if Part.KEY in self._setup.hidden else entries_of(self.panes.laid_out)
        is_plain = [each.label for each in found] == ["Data"]
        self.legend.entries = [] if is_plain and self.legend.place == Place.AUTOMATIC else found

    @property
    def _movables(self) -> list[Movable]:
        return [self.legend, self.box] if self.legend.entries else [self.box]

    def at(self, place: Place) -> list[Movable]:
        return [each for each in self._movables if each.place == place]

    @property
    def ink(self) -> Rect:
        return Rect.around([self.panes.ink, *(each.rect for each in self._outside)])

    def surround(self, corner: float = 0.0) -> None:
        """Places what goes outside the panes. A letter takes so much of the upper left corner."""
        for each in self._movables:
            each.dock(self.panes.framed[0].rect, self.panes.frames)
        self._outside = [*self._beside(), *self._beneath(), *self._above(corner)]

    def _beside(self) -> Iterator[Placed]:
        ink, gap, blocks = self.panes.ink, GAP * self._zoom, dict[Movable, Block]()
        spare = ink.height
        for each in self.at(Place.BESIDE):
            if block := each.beside(spare):
                blocks[each], spare = block, spare - block.height - gap
            else:
                each.place = Place.BENEATH
        top = max(min(self.panes.frames.top, ink.top + spare + gap), ink.top)
        for each, block in blocks.items():
            if spot := each.spot_in(self.panes.framed[0].rect):
                top = max(top, min(spot[1], ink.bottom - block.height))
            yield Placed(block, ink.right + 1.5 * gap, top, each.pick)
            top += block.height + gap

    def _beneath(self) -> Iterator[Placed]:
        frames, ink = self.panes.frames, self.panes.ink
        foot = ink.bottom
        for each in self.at(Place.BENEATH):
            block = each.in_rows(frames.width, frames.right - ink.left)
            foot += GAP * self._zoom
            yield Placed(block, self._along(each, block, ink.left), foot, each.pick)
            foot += block.height

    def _above(self, corner: float) -> Iterator[Placed]:
        frames, ink, gap = self.panes.frames, self.panes.ink, GAP * self._zoom
        left = max(frames.left, ink.left + corner)
        has_titles = any(panel.title for panel in self.cell.chart.panels)
        top, width = ink.top if has_titles else frames.top, frames.right - left
        for each in self.at(Place.ABOVE):
            block = each.in_rows(width, width)
            top -= block.height + gap / (2 if each is self.box or each.asked.framed else 4)
            yield Placed(block, self._along(each, block, left), top, each.pick)
        if (title := self.cell.subplot.title).strip():
            words = Words(title, (FONT + 1) * self._zoom, width, 3)
            yield Placed(words, left, top - words.height - gap / 3, Pick(Target.SUBPLOT, self.id))

    def _along(self, movable: Movable, block: Block, least: float) -> float:
        """The left side of what goes above or beneath the frames."""
        frames, spot = self.panes.frames, movable.spot_in(self.panes.framed[0].rect)
        return max(min(spot[0] if spot else frames.left, frames.right - block.width), least)

    def furnish(self, page: Rect) -> bool:
        """Places what goes inside the panes: first what the user has placed, and then the rest.

        False if something found no room, and is now to go outside.
        """
        vacancies = [Vacancy(each) for each in self.panes.framed]
        first, had_room = vacancies[0], True
        self._annotations, self._inside = list(self._placed_annotations(vacancies)), []
        self.notices = [each.notice for each in self._annotations if not each.is_in_view]
        if self.box.asked.place == Place.BESIDE and self.box.place == Place.BENEATH:
            self.notices.append("The box is too wide to go beside the plot, so it is beneath it")
        for each in (it for it in self._movables if it.is_pinned):
            self._inside.append(each.pinned(first, page, [it.rect for it in self._inside]))
            first.take(self._inside[-1].rect)
        for inset in sorted(self.insets, key=lambda it: it.asked.corner is None):
            inset.place_in(self, first, page)
        # The box is the larger, and the harder to fit in.
        for each in reversed(self.at(Place.AUTOMATIC)):
            if placed := each.tucked(first):
                self._inside.append(placed)
                first.take(placed.rect)
            else:
                each.place, had_room = each.fallback, False
        return had_room

    def _placed_annotations(self, vacancies: Sequence[Vacancy]) -> Iterator[PlacedAnnotation]:
        for at, note in enumerate(self.cell.subplot.annotations):
            if not (math.isnan(note.x) or math.isnan(note.y)):
                pane = min(note.pane, len(vacancies) - 1)
                pick, framed = Pick(Target.ANNOTATION, self.id, str(at)), self.panes.framed[pane]
                yield PlacedAnnotation(note, pick, framed, vacancies[pane], self._zoom)

    def draw(self) -> None:
        self.panes.draw(self._canvas)
        self._canvas.put(*self._outside)

    def draw_over(self) -> None:
        """What may have been dragged over another subplot."""
        for inset in self.insets:
            inset.draw()
            inset.draw_over()
        self._canvas.put(*self._inside)
        for each in self._annotations:
            each.draw(self._canvas)


class InsetLayout(SubplotLayout):
    """It has a legend or a box only on request, and no axis title that its host has."""

    def __init__(
        self,
        cell: Cell,
        setup: PageSetup,
        canvas: Canvas,
        zoom: float,
        room: tuple[float, float | None],
        asked: Inset,
    ) -> None:
        super().__init__(cell, setup, canvas, zoom, room)
        self.asked = asked
        for each in (self.legend, self.box):
            each.place = Place.NOWHERE if each.place == Place.AUTOMATIC else each.place

    def place_in(self, host: SubplotLayout, vacancy: Vacancy, page: Rect) -> None:
        pane, corner = vacancy.rect, self.asked.corner
        own, known = self.cell.chart.panels, host.cell.chart.panels
        self.panes.sides = Sides(
            x_title=_says_more([it.x for it in own], [it.x for it in known]),
            y_title=_says_more([it.y for it in own], [it.y for it in known]),
        )
        frames = Rect(0, 0, self.asked.width * pane.width, self.asked.height * pane.height)
        self._fill(frames)
        if (over := np.subtract(self.ink[2:], page[2:]).clip(0)).any():
            self._fill(frames := Rect(0, 0, *np.subtract(frames[2:], 1.05 * over).clip(1).tolist()))
        self._zoomed = self._part_of(host.panes.framed[0])
        if self._zoomed:
            vacancy.take(self._zoomed)
        if corner:
            left = pane.left + corner.x * pane.width
            top = pane.bottom - corner.y * pane.height - frames.height
            ink, is_free = self.ink, True
            goal = ink._replace(left=ink.left + left, top=ink.top + top)
        else:
            frames, goal, is_free = self._emptiest(frames, vacancy)
        goal, ink = goal.within(page), self.ink
        self._fill(frames._replace(left=goal.left - ink.left, top=goal.top - ink.top))
        self.furnish(page)
        if not is_free:
            self.notices.append("It finds no empty place. Make it smaller, or drag it")
        vacancy.take(goal)
        # The host's own frame and ticks stay whole behind the lettering.
        self._backing = goal.grown(self._zoom).cut_to(pane.grown(-GAP * self._zoom))

    def _emptiest(self, full: Rect, vacancy: Vacancy) -> tuple[Rect, Rect, bool]:
        """Its frames, its place, and whether that is empty. Only the usual size gives way."""
        is_usual = self.asked == Inset(self.asked.host)
        # Or a tick of the host would look like a minus sign before the inset's numbers.
        gap = GAP * self._zoom
        for share in _INSET_SIZES if is_usual else _INSET_SIZES[:1]:
            self._fill(frames := Rect(0, 0, share * full.width, share * full.height))
            goal, is_free = vacancy.best(self.ink.width + gap, self.ink.height)
            if is_free:
                break
        return frames, goal._replace(left=goal.left + gap, width=goal.width - gap), is_free

    def _fill(self, frames: Rect) -> None:
        for _ in range(MOST_ROUNDS):
            self.panes.lay_out(frames)
            self.panes.frame()
            if self.panes.letter():
                break
        self.list_entries()
        self.surround()

    def _part_of(self, host: FramedPane) -> Rect | None:
        """That which it shows larger, if that is what it does."""
        own = self.panes.framed[0].pane
        panels = host.pane.panel, own.panel
        keys = [{layer.key for layer in each.layers if layer.key} for each in panels]
        if not keys[0] & keys[1] or len({(each.x.key, each.y.key) for each in panels}) > 1:
            return None
        rect, (x, y) = host.rect, host.frame_in(1)
        across = rect.left + x.to_pixels(own.frame.x.range).clip(0, rect.width)
        down = rect.bottom - y.to_pixels(own.frame.y.range).clip(0, rect.height)
        part = Rect.through(np.column_stack([across, down]))
        share = part.width * part.height / (rect.width * rect.height)
        return part if 0 < share < _MOST_ZOOMED else None

    def draw(self) -> None:
        if self._zoomed:
            self._canvas.rectangle(self._zoomed, "none", MUTED_TEXT, 0.8 * self._zoom)
        self._canvas.rectangle(self._backing, "white")
        super().draw()


def _says_more(own: Sequence[Axis], hosts: Sequence[Axis]) -> bool:
    """An axis's key is the title that it has until the user types another."""
    known = {name for each in hosts for name in (each.title, each.key)}
    return any(each.title not in known for each in own)
