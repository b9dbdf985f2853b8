"""One subplot on the page: its panes, and all that goes in or around them."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from curvewright.plotting.colours import MUTED_TEXT
from curvewright.plotting.composition import Cell
from curvewright.plotting.drawing.annotations import PlacedAnnotation
from curvewright.plotting.drawing.axis_drawing import FONT, SMALL_FONT
from curvewright.plotting.drawing.box import Box, Boxes
from curvewright.plotting.drawing.canvas import Block, Canvas, Placed, Words
from curvewright.plotting.drawing.grid import GAP, MOST_ROUNDS, Reach
from curvewright.plotting.drawing.legend import Entry, Legend, entries_of
from curvewright.plotting.drawing.panes import LEAST_PANE, Panes
from curvewright.plotting.drawing.vacancy import Vacancy
from curvewright.plotting.regions import Pick, Rect, Target
from curvewright.project.figure_parts import Place, Placement
from curvewright.project.pages import PageSetup, Part

_INSET_ZOOM = 0.78
_SHAPES = ((0.5, False), (0.33, False), (0.7, True), (0.92, True))
"""Of the box: its share of the plot's width, and whether its values stand side by side."""
_SIDE_SHAPES = ((0.3, False, 1.0), (0.44, True, 0.85), (0.44, True, 0.68))
"""The last is its lettering, which gives way before the plot does."""
_LEAST_SHRUNK = 0.85
_SMALLEST_FONT = 6.0
"""In points, as journals allow."""
_CORNERS = {
    Place.UPPER_LEFT: (0, 0),
    Place.UPPER_RIGHT: (1, 0),
    Place.LOWER_LEFT: (0, 1),
    Place.LOWER_RIGHT: (1, 1),
}


class SubplotLayout:
    """``room`` is about what it has of the page. With no height, the page grows to suit."""

    def __init__(
        self,
        cell: Cell,
        setup: PageSetup,
        canvas: Canvas,
        zoom: float,
        room: tuple[float, float | None],
        insets: Sequence[Cell] = (),
    ) -> None:
        self.cell, self.id, self._setup = cell, cell.subplot.id, setup
        self._zoom, self._room = zoom, room
        self.panes = Panes(cell, setup.theme, zoom, room)
        self.insets = [
            SubplotLayout(each, setup, canvas, zoom * _INSET_ZOOM, (room[0] * inset.width, None))
            for each in insets
            if (inset := each.subplot.inset)
        ]
        subplot, self._boxes = cell.subplot, None
        self.legend_place, self.box_place = self._place(subplot.legend), self._place(subplot.box)
        if cell.chart.summary and self.box_place != Place.NOWHERE:
            self._boxes = Boxes(cell.chart, subplot.box, setup.hidden, canvas, zoom, room[0])
        if not (self._boxes and self._boxes.has_content):
            self.box_place = Place.NOWHERE
        self.is_among_others = False
        self.box_prefers_side = False
        self._outside: list[Placed] = []
        self._inside: list[Placed] = []
        self._annotations: list[PlacedAnnotation] = []
        self._zoomed: list[Rect] = []
        self.notices: list[str] = []

    def _place(self, placement: Placement) -> Place | None:
        """None for one that was dragged. An inset has only what is asked for."""
        if placement.spot and placement.place != Place.NOWHERE:
            return None
        is_spared = self.cell.subplot.inset and placement.place == Place.AUTOMATIC
        return Place.NOWHERE if is_spared else placement.place

    @cached_property
    def entries(self) -> list[Entry]:
        """Of its legend, once its panes are laid out."""
        found = [] if Part.KEY in self._setup.hidden else entries_of(self.panes.laid_out)
        is_needless = [it.label for it in found] == [
            "Data"
        ] and self.legend_place == Place.AUTOMATIC
        return [] if is_needless else found

    def legend(self, room: float, columns: int, *, inside: bool = False) -> Legend:
        asked = self.cell.subplot.legend
        look = {"framed": bool(asked.framed), "opaque": inside and asked.framed is None}
        return Legend(self.entries, self.id, self._zoom, room, asked.columns or columns, **look)

    def has(self, place: Place) -> bool:
        """Whether its legend or its box is there."""
        return self.box_place == place or (bool(self.entries) and self.legend_place == place)

    @property
    def ink(self) -> Rect:
        return Rect.around([self.panes.ink, *(each.rect for each in self._outside)])

    def surround(self, corner: float = 0.0) -> None:
        """Places what goes outside the panes. A letter takes so much of the upper left corner."""
        frames, ink, gap = self.panes.frames, self.panes.ink, GAP * self._zoom
        legend, box = Pick(Target.LEGEND, self.id), Pick(Target.BOX, self.id)
        self._outside, beside = [], list[tuple[Block, Pick]]()
        if self.entries and self.legend_place == Place.BESIDE:
            columns = math.ceil(self.legend(self._room[0] / 3, 1).height / ink.height)
            beside.append((self.legend(self._room[0] * min(columns, 1.3) / 3, columns), legend))
        if self.box_place == Place.BESIDE:
            if side_box := self._side_box(ink.height - sum(it.height + gap for it, _ in beside)):
                beside.append((side_box, box))
            else:
                self.box_place = Place.BENEATH
        tall = sum(block.height + gap for block, _ in beside) - gap
        top = max(min(frames.top, ink.bottom - tall), ink.top)
        for block, pick in beside:
            self._outside.append(Placed(block, ink.right + 1.5 * gap, top, pick))
            top += block.height + gap
        foot = ink.bottom + gap
        for block, pick in self._in_rows(Place.BENEATH, frames.width, frames.right - ink.left):
            left = max(min(frames.left, frames.right - block.width), ink.left)
            self._outside.append(Placed(block, left, foot, pick))
            foot += block.height + gap
        left = max(frames.left, ink.left + corner)
        has_titles = any(panel.title for panel in self.cell.chart.panels)
        top, width = ink.top if has_titles else frames.top, frames.right - left
        above = list(self._in_rows(Place.ABOVE, width, width))
        if (title := self.cell.subplot.title).strip():
            words = Words(title, (FONT + 1) * self._zoom, width, 3)
            above.append((words, Pick(Target.SUBPLOT, self.id)))
        for block, pick in above:
            top -= block.height + gap / (2 if isinstance(block, Box) else 4)
            self._outside.append(Placed(block, left, top, pick))

    def _in_rows(self, place: Place, width: float, widest: float) -> Iterator[tuple[Block, Pick]]:
        """What goes above or beneath the panes, the nearest first."""
        if self.entries and self.legend_place == place:
            yield self.legend(width, len(self.entries)), Pick(Target.LEGEND, self.id)
        if self._boxes and self.box_place == place:
            most = (self._room[1] or math.inf) / 2
            box = self._boxes.shaped(width - 2 * GAP * self._zoom, columns=True)
            for shrink in (1.0, _LEAST_SHRUNK):
                if box.width > width or box.height > most:
                    box = self._boxes.within(widest, shrink=shrink)
                    width = widest
            yield box, Pick(Target.BOX, self.id)

    def _side_box(self, height: float) -> Box | None:
        """None if it leaves the plot too little, or was not asked for and is higher than it."""
        assert self._boxes is not None
        width, is_asked = self._room[0], self.cell.subplot.box.place == Place.BESIDE
        widest = min(width / 2, width - 2.4 * LEAST_PANE * self._zoom)
        narrow = None
        for share, columns, shrink in _SIDE_SHAPES:
            shrink = max(shrink, min(_LEAST_SHRUNK / self._zoom, 1))
            box = self._boxes.shaped(share * width, columns=columns, shrink=shrink)
            if box.width < widest and box.height <= height:
                return box
            narrow = box if box.width < widest else narrow
        return narrow if is_asked else None

    def furnish(self, page: Rect) -> bool:
        """Places what goes inside the panes: first what the user has placed, and then the rest.

        False if something found no room, and is now to go outside.
        """
        self._inside, self._annotations, self._zoomed, self.notices = [], [], [], []
        framed, subplot = self.panes.framed, self.cell.subplot
        vacancies = [Vacancy(each) for each in framed]
        for at, note in enumerate(subplot.annotations):
            if not (math.isnan(note.x) and math.isnan(note.y)):
                pane, pick = (
                    min(note.pane, len(framed) - 1),
                    Pick(Target.ANNOTATION, self.id, str(at)),
                )
                placed = PlacedAnnotation(note, pick, framed[pane], vacancies[pane], self._zoom)
                self._annotations.append(placed)
        self.notices += [each.notice for each in self._annotations if not each.is_in_view]
        first = vacancies[0]
        if self.entries and self.legend_place in (None, *_CORNERS):
            legend = next(self._legends_inside(first.rect))
            self._pin(legend, Target.LEGEND, subplot.legend, first, page)
        if self._boxes and self.box_place in (None, *_CORNERS):
            share, columns = _SHAPES[0]
            box = self._boxes.shaped(share * first.rect.width, columns=columns)
            if box.width > (widest := first.rect.width - 2 * GAP * self._zoom):
                box = self._boxes.within(widest, columns=columns)
            self._pin(box, Target.BOX, subplot.box, first, page)
        for inset in sorted(self.insets, key=lambda it: not it._is_pinned):
            self._place_inset(inset, first, page)
        before = self.legend_place, self.box_place
        if self.box_place == Place.AUTOMATIC and not self._tuck(
            self._boxes_inside(first), Target.BOX, first
        ):
            self.box_place = Place.BESIDE if self.box_prefers_side else Place.BENEATH
        is_loose = self.entries and self.legend_place == Place.AUTOMATIC
        if is_loose and not self._tuck(self._legends_inside(first.rect), Target.LEGEND, first):
            self.legend_place = Place.ABOVE
        return before == (self.legend_place, self.box_place)

    def _legends_inside(self, pane: Rect) -> Iterator[Legend]:
        room, count = pane.grown(-GAP * self._zoom), len(self.entries)
        fewest = math.ceil(self.legend(room.width, 1).height / max(room.height, 1))
        for columns in dict.fromkeys((fewest, max(fewest, 2), count)):
            yield self.legend(room.width, columns, inside=True)

    def _boxes_inside(self, vacancy: Vacancy) -> Iterator[Box]:
        assert self._boxes is not None
        shapes = [(share * vacancy.rect.width, columns) for share, columns in _SHAPES]
        for width, columns in shapes:
            yield self._boxes.shaped(width, columns=columns)
        # One box beneath its panel would push a whole row down.
        least = min(max(_SMALLEST_FONT / (SMALL_FONT * self._zoom), 0.75), 1)
        for shrink in ((1 + least) / 2, least) if self.is_among_others else ():
            for width, columns in shapes:
                full = self._boxes.shaped(width, columns=columns)
                if vacancy.best(shrink * full.width, shrink * full.height)[1]:
                    yield self._boxes.shaped(shrink * width, columns=columns, shrink=shrink)

    def _tuck(self, shapes: Iterator[Block], target: Target, vacancy: Vacancy) -> bool:
        """Puts the first shape that can hide nothing in its empty place."""
        for block in shapes:
            rect, is_free = vacancy.best(block.width, block.height)
            if is_free:
                self._inside.append(Placed(block, rect.left, rect.top, Pick(target, self.id)))
                vacancy.take(rect)
                return True
        return False

    def _pin(
        self, block: Block, target: Target, asked: Placement, vacancy: Vacancy, page: Rect
    ) -> None:
        pane = vacancy.rect
        if spot := asked.spot:
            left, top = pane.left + spot.x * pane.width, pane.bottom - spot.y * pane.height
        else:
            room, (across, down) = pane.grown(-GAP * self._zoom), _CORNERS[asked.place]
            left = room.left + across * (room.width - block.width)
            top = room.top + down * (room.height - block.height)
            for other in self._inside:
                if other.rect.overlaps(Rect(left, top, block.width, block.height)):
                    gap = GAP * self._zoom / 2
                    top = other.top - gap - block.height if down else other.rect.bottom + gap
        self._inside.append(Placed(block, left, top, Pick(target, self.id)).within(page))
        vacancy.take(self._inside[-1].rect)

    @property
    def _is_pinned(self) -> bool:
        return bool(self.cell.subplot.inset and self.cell.subplot.inset.corner)

    def _fill(self, frames: Rect) -> None:
        """Sets an inset, whose frames do not give way to their lettering."""
        for _ in range(MOST_ROUNDS):
            self.panes.lay_out(frames)
            self.panes.frame()
            if self.panes.letter():
                break
        self.surround()

    def _place_inset(self, inset: "SubplotLayout", vacancy: Vacancy, page: Rect) -> None:
        asked, pane = inset.cell.subplot.inset, vacancy.rect
        assert asked is not None
        frames = Rect(0, 0, asked.width * pane.width, asked.height * pane.height)
        inset._fill(frames)
        if zoomed := self._zoomed_by(inset):
            self._zoomed.append(zoomed)
            vacancy.take(zoomed)
        ink, reach = inset.ink, Reach.of(frames, [inset.ink])
        if corner := asked.corner:
            left = pane.left + corner.x * pane.width - reach.left
            top = pane.bottom - corner.y * pane.height - frames.height - reach.top
            ink = ink._replace(left=left, top=top)
        else:
            ink, is_free = vacancy.best(ink.width, ink.height)
            if not is_free:
                self.notices.append("The inset finds no empty place. Make it smaller, or move it")
        ink = ink.within(page)
        left, top = ink.left - inset.ink.left, ink.top - inset.ink.top
        inset._fill(frames._replace(left=left, top=top))
        inset.furnish(page)
        vacancy.take(ink)

    def _zoomed_by(self, inset: "SubplotLayout") -> Rect | None:
        """The part of the first pane that the inset shows larger, if that is what it does."""
        host, near = self.panes.framed[0], inset.panes.framed[0].pane
        panels = host.pane.panel, near.panel
        keys = [{layer.key for layer in each.layers if layer.key} for each in panels]
        if not keys[0] & keys[1] or len({(each.x.key, each.y.key) for each in panels}) > 1:
            return None
        rect, (x, y) = host.rect, host.frame_in(1)
        across = rect.left + x.to_pixels(near.frame.x.range).clip(0, rect.width)
        down = rect.bottom - y.to_pixels(near.frame.y.range).clip(0, rect.height)
        part = Rect.through(np.column_stack([across, down]))
        return part if 0 < part.width * part.height < 0.6 * rect.width * rect.height else None

    def draw(self, canvas: Canvas) -> None:
        self.panes.draw(canvas)
        canvas.put(*self._outside)
        for rect in self._zoomed:
            canvas.rectangle(rect, "none", MUTED_TEXT, 0.6 * self._zoom)

    def draw_over(self, canvas: Canvas) -> None:
        """What may have been dragged over another subplot."""
        for inset in self.insets:
            inset.draw(canvas)
            inset.draw_over(canvas)
        canvas.put(*self._inside)
        for each in self._annotations:
            each.draw(canvas)
