"""The legend: which entries it has, and how they are set."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from curvewright.plotting.chart import Curve
from curvewright.plotting.colours import RULE, on_paper
from curvewright.plotting.drawing.axis_drawing import SMALL_FONT
from curvewright.plotting.drawing.canvas import Canvas, Words
from curvewright.plotting.drawing.grid import GAP
from curvewright.plotting.drawing.movable import Movable
from curvewright.plotting.drawing.pane_drawing import artist_of
from curvewright.plotting.drawing.vacancy import Vacancy
from curvewright.plotting.layout.marks import Fill, Pane, Stamps, Stroke, legend_of, sample_of
from curvewright.plotting.regions import Pick, Rect, Region, Target
from curvewright.project.figure_parts import Place

# These are in units of the font's size.
_SAMPLE = 1.8
_BESIDE_SAMPLE = 0.4
_COLUMN_GAP = 1.2
_ROW_GAP = 0.25
_PADDING, _FRAMED_PADDING = 0.2, 0.5

_MOST_LINES = 3
_SIDE_SHARE = 0.33
_DRAWN_IN = 20.0, 10.0
"""The size that a symbol is made for, before it is stretched to its place."""


class Entry(NamedTuple):
    label: str
    key: str
    samples: Sequence[Stroke | Stamps | Fill]
    is_band: bool = False
    """Whether it stands for the band of any curve, whatever its colour."""

    @property
    def colours(self) -> set[str]:
        return set() if self.is_band else {on_paper(each.style.colour) for each in self.samples}

    @property
    def look(self) -> object:
        return self.label if self.is_band else tuple((type(it), it.style) for it in self.samples)


def entries_of(panes: Sequence[Pane]) -> list[Entry]:
    """Points whose curve has no entry of its own have its line behind their marker."""
    layers = [it for pane in panes for own in (pane, pane.twin) if own for it in own.layers.items()]
    owners = {mark: (layer, marks) for layer, marks in layers for mark in marks}
    entries = []
    for label, mark in legend_of(panes).items():
        (owner, siblings), shown = owners[mark], [mark]
        if owner.key and isinstance(mark, Stamps) and mark is siblings[0]:
            own = (it for layer, marks in layers if layer.key == owner.key for it in marks)
            line = next((each for each in own if isinstance(each, Stroke)), None)
            shown[:0] = [line] if line and line.label in ("", label) else []
        samples = [sample_of(each, *_DRAWN_IN) for each in shown]
        is_band = isinstance(mark, Fill) and isinstance(owner, Curve)
        entries.append(Entry(label, owner.key or label, samples, is_band))
    return sorted(entries, key=lambda each: each.is_band)


def merged(first: Sequence[Entry], second: Sequence[Entry]) -> list[Entry]:
    """Empty if a name or a colour would then mean two things."""
    known = {(each.label, each.look) for each in first}
    new = [each for each in second if (each.label, each.look) not in known]
    is_clear = not any(a.label == b.label or a.colours & b.colours for a in first for b in new)
    # Beside named series, nobody can tell whose "Data" are.
    is_clear &= len({any(it.label == "Data" for it in each) for each in (first, second)}) == 1
    return sorted([*first, *new], key=lambda each: each.is_band) if is_clear else []


class Legend:
    """In the ``columns`` that are asked for, if they fit the ``room`` across."""

    def __init__(
        self,
        entries: Sequence[Entry],
        subplot: str,
        zoom: float,
        room: float,
        columns: int,
        *,
        framed: bool = False,
        opaque: bool = False,
    ) -> None:
        self._entries, self._subplot, self._zoom = entries, subplot, zoom
        self._framed, self._opaque = framed, opaque
        self._size = size = SMALL_FONT * zoom
        self._padding = size * (_FRAMED_PADDING if framed else _PADDING)
        lead, count = (_SAMPLE + _BESIDE_SAMPLE) * size, len(entries)
        longest = max(room - 2 * self._padding - lead, 3 * size)
        self._names = [Words(each.label, size, longest, _MOST_LINES) for each in entries]
        for rows in range(math.ceil(count / columns), count + 1):
            stacks = [self._names[at : at + rows] for at in range(0, count, rows)]
            self._widths = [lead + max(name.width for name in each) for each in stacks]
            self.width = sum(self._widths) + (len(stacks) - 1) * _COLUMN_GAP * size
            self.width += 2 * self._padding
            if self.width <= room:
                break
        self._heights = [max(name.height for name in self._names[at::rows]) for at in range(rows)]
        self.height = sum(self._heights) + (rows - 1) * _ROW_GAP * size + 2 * self._padding

    def draw(self, canvas: Canvas, rect: Rect) -> None:
        size = self._size
        if self._framed or self._opaque:
            canvas.rectangle(rect, "white", RULE if self._framed else "none", 0.6 * self._zoom)
        for at, (entry, name) in enumerate(zip(self._entries, self._names, strict=True)):
            column, row = divmod(at, len(self._heights))
            left = rect.left + self._padding + sum(self._widths[:column])
            left += column * _COLUMN_GAP * size
            top = rect.top + self._padding + sum(self._heights[:row]) + row * _ROW_GAP * size
            middle = top + self._heights[row] / 2
            box = Rect(left, middle - size / 2, _SAMPLE * size, size)
            for sample in entry.samples:
                canvas.add(artist_of(sample, self._zoom), canvas.onto(box, *_DRAWN_IN))
            canvas.regions.append(Region(Pick(Target.SERIES, self._subplot, entry.key), box))
            left = box.right + _BESIDE_SAMPLE * size
            name.draw(canvas, Rect(left, middle - name.height / 2, name.width, name.height))


class MovableLegend(Movable):
    fallback = Place.ABOVE
    entries: Sequence[Entry] = ()

    def _shaped(self, room: float, columns: int, *, inside: bool = False) -> Legend:
        asked, subplot = self.asked, self.pick.subplot
        look = {"framed": bool(asked.framed), "opaque": inside and asked.framed is None}
        return Legend(self.entries, subplot, self._zoom, room, asked.columns or columns, **look)

    def inside(self, vacancy: Vacancy) -> Iterator[Legend]:
        room = vacancy.rect.grown(-GAP * self._zoom)
        fewest = math.ceil(self._shaped(room.width, 1).height / max(room.height, 1))
        for columns in dict.fromkeys((fewest, max(fewest, 2), len(self.entries))):
            yield self._shaped(room.width, columns, inside=True)

    def in_rows(self, width: float, widest: float) -> Legend:
        return self._shaped(width, len(self.entries))

    def beside(self, height: float) -> Legend:
        width = self._room[0] * _SIDE_SHARE
        columns = math.ceil(self._shaped(width, 1).height / max(height, 1))
        return self._shaped(width * min(self.asked.columns or columns, 1.3), columns)
