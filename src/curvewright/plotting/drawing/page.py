"""Sets a composition on a page of the size that was asked for. Use it within ``paper.drawing``."""

import math
from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from curvewright.errors import InputError
from curvewright.plotting.chart import Chart
from curvewright.plotting.colours import ALARM
from curvewright.plotting.composition import Composition
from curvewright.plotting.drawing import lettering, paper
from curvewright.plotting.drawing.axis_drawing import FONT, SMALL_FONT, Sides, is_same
from curvewright.plotting.drawing.canvas import Canvas, Placed, Words
from curvewright.plotting.drawing.grid import GAP, MOST_ROUNDS, Grid, LastRow, Reach
from curvewright.plotting.drawing.legend import MovableLegend, merged
from curvewright.plotting.drawing.panes import USUAL_REACH, columns_for
from curvewright.plotting.drawing.proof import proof_of
from curvewright.plotting.drawing.subplot import SubplotLayout
from curvewright.plotting.regions import Pick, Proof, Rect, Target
from curvewright.project.figure_parts import Letters, Place
from curvewright.project.pages import PageSetup, Part

# Lengths are in points, for the usual size of lettering.
_MARGIN = 3.0
_LETTER_FONT = 11.0
_ROOMY_CELL = 150.0
_TALLEST = 640.0
"""What a journal's page has room for."""
_LANDSCAPE = 1.5
_PLOT_SHARE = 0.35
"""Of a given height, that a box leaves to the plots."""


def _columns_of(setup: PageSetup, charts: Sequence[Chart]) -> int:
    asked, zoom, count = setup.arrangement, paper.zoom_of(setup), len(charts)
    width, height = setup.width * paper.MM / zoom, setup.height and setup.height * paper.MM / zoom
    if asked.columns:
        return min(asked.columns, count)
    if not height and any(len(each.panels) > 1 and not each.stacked for each in charts):
        # A chart that is itself a grid needs the whole width.
        return 1
    if asked.share_y and not asked.share_x:
        return math.ceil(count / math.ceil(count / max(int(1.5 * width / _ROOMY_CELL), 1)))
    is_stack = asked.share_x and not asked.share_y and count * 60 < (height or _TALLEST)
    if is_stack or (count < 4 and not height and width < 2 * _ROOMY_CELL):
        return 1
    if count in (5, 6) and not (height or asked.share_y) and width < 4 * _ROOMY_CELL:
        return min(columns_for(count, width, None), 2)
    return columns_for(count, width, height)


def letter_of(index: int, letters: Letters) -> str:
    turn, at = divmod(index, len(ascii_lowercase))
    letter = ascii_lowercase[at] * (turn + 1)
    forms = {Letters.LOWER: letter, Letters.UPPER: letter.upper(), Letters.BRACKETED: f"({letter})"}
    return forms.get(letters, "")


class Page:
    """The frames take what their lettering leaves, which is found in a few rounds of measuring.

    The page grows beyond a given height only if its plots could not be read at it.
    """

    def __init__(self, composition: Composition, *, keeps_letters: bool = False) -> None:
        """``keeps_letters`` is as in ``lettering.lettered``."""
        self._setup = setup = composition.setup
        self._zoom, self._canvas = paper.zoom_of(setup), Canvas()
        self._width = setup.width * paper.MM
        self._height = (setup.height or 0) * paper.MM
        with lettering.lettered(setup.theme.font, keeps_letters=keeps_letters) as unwritten:
            self._begin(composition)
            # Each turn but the last moves a legend or a box out of its plot, for good.
            while True:
                self._settle()
                bounds = Rect(0, 0, self._width, self._height).grown(-self._zoom)
                had_room = [each.furnish(bounds) for each in self.subplots]
                if all(had_room):
                    break
            self._draw()
        self.notices = list(dict.fromkeys([*composition.notices, *self._notices(), *unwritten]))
        """What the figure cannot show."""
        self.figure = self._canvas.figure

    def proof(self, dpi: float) -> Proof:
        subplots = [each for host in self.subplots for each in (host, *host.insets)]
        panes = {each.id: each.panes.framed for each in subplots}
        return proof_of(self._canvas, panes, self.notices, dpi)

    def _begin(self, composition: Composition) -> None:
        setup, zoom, asked = self._setup, self._zoom, self._setup.arrangement
        drawn = [each for each in composition.cells if each.chart.panels]
        if not (cells := [each for each in drawn if not each.subplot.inset]):
            raise InputError("There is nothing to draw.")
        usual = Reach(*(zoom * each for each in USUAL_REACH))
        columns = _columns_of(setup, [each.chart for each in cells])
        self._grid = grid = Grid([usual] * len(cells), columns, zoom)
        if not (asked.share_x or asked.share_y):
            grid.last_row = LastRow.CENTRED
        width = (self._width - 2 * _MARGIN * zoom) / grid.columns
        height = (self._height - 4 * FONT * zoom) / grid.rows if setup.height else None
        is_wide = setup.height and width * grid.rows / self._height > _LANDSCAPE
        is_wide_stack = len(cells) > 1 and grid.columns == 1 and width > 2 * _ROOMY_CELL * zoom
        room = width, height
        self.subplots = [SubplotLayout(each, setup, self._canvas, zoom, room) for each in cells]
        for subplot in self.subplots:
            # One box beneath its plot would push a whole row down.
            subplot.box.may_shrink = len(cells) > 1
            subplot.box.fallback = Place.BESIDE if is_wide or is_wide_stack else Place.BENEATH
            for cell in drawn:
                if (inset := cell.subplot.inset) and inset.host == subplot.id:
                    subplot.add_inset(cell, inset)
        count = len(cells) if len(cells) > 1 and asked.letters != Letters.NONE else 0
        self._letters = [
            Words(letter_of(at, asked.letters), _LETTER_FONT * zoom, weight="bold")
            for at in range(count)
        ]
        self._legend: MovableLegend | None = None
        """The one above all the subplots."""
        self._has_legends = self._letters_beside = False
        self._around: list[Placed] = []

    def _settle(self) -> None:
        grid, subplots = self._grid, self.subplots
        for _ in range(MOST_ROUNDS):
            self._frames = self._arranged()
            for each, frame in zip(subplots, self._frames, strict=True):
                each.panes.lay_out(frame)
            had_legends, self._has_legends = self._has_legends, True
            if not had_legends:
                self._share_legend()
            has_settled = [had_legends or not self._legend, self._share_axes()]
            for each in subplots:
                each.panes.frame()
            reaches = []
            for at, each in enumerate(subplots):
                column = (
                    [each] if self._is_off_grid(at) else subplots[at % grid.columns :: grid.columns]
                )
                has_settled.append(each.panes.letter(max(it.panes.indent for it in column)))
                reaches.append(self._surrounded(at))
            if grid.settle(reaches) and all(has_settled):
                break
        for each, frame in zip(subplots, self._frames, strict=True):
            if frame.width < each.panes.least_size()[0]:
                raise InputError(paper.TOO_SMALL)

    def _is_off_grid(self, index: int) -> bool:
        grid = self._grid
        return grid.last_row == LastRow.CENTRED and index >= grid.count - grid.count % grid.columns

    def _surrounded(self, index: int) -> Reach:
        """With room for the letter, above the lettering or else to its left."""
        subplot, frame, pad = self.subplots[index], self._frames[index], GAP * self._zoom / 2
        letter = self._letters[index] if self._letters else None
        subplot.surround(letter.width + pad if letter and not self._letters_beside else 0)
        reach, grid = Reach.of(frame, [subplot.ink]), self._grid
        is_over_gap = index + grid.columns >= grid.count and index < (grid.rows - 1) * grid.columns
        if is_over_gap and grid.last_row == LastRow.IN_COLUMNS:
            reach = reach._replace(bottom=max(reach.bottom - self._frames[-1].height, 0))
        if letter and self._letters_beside:
            band = Rect(0, frame.top, frame.left, letter.height + pad)
            words = (it.rect for pane in subplot.panes.framed for it in pane.parts)
            nearest = min((it.left for it in words if it.overlaps(band)), default=frame.left)
            return reach._replace(left=max(reach.left, frame.left - nearest + letter.width + pad))
        if letter:
            clear = frame.top - subplot.panes.ink.top + letter.height
            return reach._replace(top=max(reach.top, clear))
        return reach

    def _arranged(self) -> list[Rect]:
        """The frames, between the page's heading and its footnotes."""
        grid, margin = self._grid, _MARGIN * self._zoom
        reach = grid.reach
        left = margin + reach.left
        width = self._width - margin - reach.right - left
        if grid.frame_width(width) < 2 * FONT * self._zoom:
            raise InputError(paper.TOO_SMALL)
        self._around, top = [], margin
        for part in self._heading(left, self._width - margin - left):
            self._around.append(part._replace(top=top))
            top += part.block.height + margin
        notes = list(self._footnotes())
        taken = top + reach.top + sum(grid.gaps_down()) + reach.bottom + margin
        taken += sum(each.height + 1.3 * margin for each in notes)
        heights = self._row_heights(grid.frame_width(width), taken)
        self._height = taken + sum(heights)
        whole = Rect(left, top + reach.top, width, sum(heights) + sum(grid.gaps_down()))
        foot = whole.bottom + reach.bottom
        for words in notes:
            self._around.append(Placed(words, margin, foot + 1.3 * margin))
            foot = self._around[-1].rect.bottom
        frames = grid.frames(whole, heights)
        if grid.columns > 1 and not self._setup.height:
            pairs = zip(frames, self.subplots, strict=True)
            return [
                it._replace(height=min(it.height, own.panes.tallest(it.width))) for it, own in pairs
            ]
        return frames

    def _row_heights(self, width: float, taken: float) -> list[float]:
        """Of the frames, where all else takes so much of the page's height."""
        grid, setup = self._grid, self._setup
        crowding = grid.rows**-0.45 if grid.columns == 1 else 1.0
        rows = [self.subplots[at : at + grid.columns] for at in range(0, grid.count, grid.columns)]
        least = [max(each.panes.least_size()[1] for each in row) for row in rows]
        natural = [max(it.panes.natural_height(width, crowding) for it in row) for row in rows]
        if setup.height:
            asked = setup.height * paper.MM
            has_boxes = any(it.box.place in (Place.ABOVE, Place.BENEATH) for it in self.subplots)
            total = max(asked - taken, sum(least), _PLOT_SHARE * asked if has_boxes else 0)
        else:
            # The plots do not give way to boxes, or ever fewer of those would fit inside them.
            lettered = grid.rows * (USUAL_REACH.bottom + 2.5 * FONT) * self._zoom
            tallest = max(_TALLEST, _TALLEST * self._zoom, 1.35 * self._width) - lettered
            total = sum(natural) if grid.rows == 1 else min(sum(natural), tallest)
            total = max(total, 0.7 * sum(natural), sum(least))
        # What is beyond the least that each row needs goes by what it would like.
        wishes = [max(own - low, 1.0) for own, low in zip(natural, least, strict=True)]
        share = (total - sum(least)) / sum(wishes)
        return [low + share * wish for low, wish in zip(least, wishes, strict=True)]

    def _heading(self, left: float, width: float) -> Iterator[Placed]:
        if (title := self._setup.title).strip():
            # A viewer of SVG may set the same text a little wider.
            words = Words(title, (FONT + 1.5) * self._zoom, 0.97 * width, 3, weight="bold")
            yield Placed(words, left, 0, Pick(Target.TITLE))
        if legend := self._legend:
            yield Placed(legend.in_rows(width, width), left, 0, legend.pick)

    def _named(self) -> Iterator[tuple[SubplotLayout, str]]:
        """Each subplot and inset, with what begins a sentence about it."""
        for at, each in enumerate(self.subplots):
            name = letter_of(at, self._setup.arrangement.letters).strip("()") or str(at + 1)
            is_alone = len(self.subplots) == 1
            yield each, "" if is_alone else f"Panel {name}: "
            for inset in each.insets:
                yield inset, "Inset: " if is_alone else f"Inset of panel {name}: "

    def _footnotes(self) -> Iterator[Words]:
        size, width = SMALL_FONT * self._zoom, 0.97 * (self._width - 2 * _MARGIN * self._zoom)
        captions: dict[str, list[str]] = {}
        for each, name in self._named():
            chart = each.cell.chart
            unboxed = (
                chart.summary.alarm if chart.summary and each.box.place == Place.NOWHERE else ""
            )
            for alarm in filter(None, dict.fromkeys([chart.alarm, unboxed])):
                yield Words(name + alarm, size, width, 30, weight="bold", color=ALARM)
            if chart.caption.strip() and Part.CAPTION not in self._setup.hidden:
                captions.setdefault(chart.caption, []).append(name)
        for caption, names in captions.items():
            yield Words(caption if len(names) > 1 else names[0] + caption, size, width, 30)

    def _notices(self) -> Iterator[str]:
        for each, name in self._named():
            yield from (name + notice for notice in each.notices)
        if self._setup.height and (needed := self._height / paper.MM) > self._setup.height + 0.01:
            yield f"The figure is {needed:.0f} mm high, since its contents do not fit in less"

    def _share_legend(self) -> None:
        """The first subplot whose legend others would repeat keeps one for them all."""
        for each in self.subplots:
            each.list_entries()
        legends = [each.legend for each in self.subplots if each.legend.entries]
        for at, own in enumerate(legends):
            omitted, entries = set(own.asked.omitted), own.entries
            sharing: list[MovableLegend] = []
            for other in legends[at + 1 :] if entries else ():
                wanted = [it for it in other.entries if omitted.isdisjoint((it.key, it.label))]
                if other.place == Place.AUTOMATIC and (both := merged(entries, wanted)):
                    entries, sharing = both, [*sharing, other]
            # Unless it serves all the panels, a band is too little to have in common.
            is_for_all = len(sharing) == len(legends) - 1
            apart = (it for each in (own, *sharing) for it in each.entries)
            before, after = (
                sum(is_for_all or not it.is_band for it in each) for each in (apart, entries)
            )
            if is_shared := after < before:
                own.entries = entries
                for other in sharing:
                    other.entries = []
            if own.place == Place.AUTOMATIC and len(self.subplots) == 1:
                own.place = Place.ABOVE
            elif own.place == Place.AUTOMATIC and is_shared and not self._legend:
                self._legend, own.place = own, Place.NOWHERE
        # What a band means is said once.
        bands: set[str] = set()
        for shown in (it for it in legends if it.place != Place.NOWHERE or it is self._legend):
            shown.entries = [it for it in shown.entries if not (it.is_band and it.label in bands)]
            bands |= {it.label for it in shown.entries if it.is_band}

    def _share_axes(self) -> bool:
        """A subplot leaves its numbers to a neighbour with the same scale. True if none changes."""
        grid, asked, subplots = self._grid, self._setup.arrangement, self.subplots
        before = [each.panes.sides for each in subplots]
        for at, each in enumerate(subplots):
            x = y = True, True
            if asked.share_x and at + grid.columns < grid.count:
                x = _along_x(each, subplots[at + grid.columns])
            if asked.share_y and at % grid.columns:
                y = _along_y(each, subplots[at - 1])
            each.panes.sides = Sides(*x, *y)
        sides = [each.panes.sides for each in subplots]
        rows_meet, columns_meet = (
            not all(found)
            for found in zip(*((it.x_numbers, it.y_numbers) for it in sides), strict=True)
        )
        self._letters_beside = rows_meet and not columns_meet
        gap = GAP * self._zoom
        grid.clearance = gap * (0.7 if columns_meet else 1.7), gap * (0.3 if rows_meet else 1)
        return before == sides

    def _draw(self) -> None:
        canvas = self._canvas
        canvas.begin(self._width, self._height)
        for each in self.subplots:
            each.draw()
        for at, letter in enumerate(self._letters):
            frame, reach = self._frames[at], self._grid.reach_at(at)
            top = frame.top - (0 if self._letters_beside else reach.top)
            pick = Pick(Target.SUBPLOT, self.subplots[at].id)
            canvas.put(Placed(letter, frame.left - reach.left, top, pick))
        canvas.put(*self._around)
        for each in self.subplots:
            each.draw_over()


def _along_x(upper: SubplotLayout, lower: SubplotLayout) -> tuple[bool, bool]:
    """Whether the upper one needs its own numbers, and its own title."""
    pair = upper.panes, lower.panes
    if upper.at(Place.BENEATH) or not all(each.is_stack for each in pair):
        return True, True
    own, other = (each.laid_out[-1] for each in pair)
    if not is_same(own.frame.x, other.frame.x) or own.panel.x.power != other.panel.x.power:
        return True, True
    return False, upper.cell.chart.panels[0].x.title != lower.cell.chart.panels[0].x.title


def _along_y(right: SubplotLayout, left: SubplotLayout) -> tuple[bool, bool]:
    """Whether the one on the right needs its own numbers, and its own titles."""
    own, other = right.panes.laid_out, left.panes.laid_out
    is_parted = left.at(Place.BESIDE) or any(each.twin for each in other)
    if is_parted or len(own) != len(other) or not (right.panes.is_stack and left.panes.is_stack):
        return True, True
    pairs = list(zip(own, other, strict=True))
    if not all(
        is_same(a.frame.y, b.frame.y) and a.panel.y.power == b.panel.y.power for a, b in pairs
    ):
        return True, True
    return False, any(a.panel.y.title != b.panel.y.title for a, b in pairs)
