"""The panes of one chart on the page, in a stack or a grid."""

import math
from collections.abc import Iterator, Mapping, Sequence

from curvewright.plotting.chart import Scatter
from curvewright.plotting.composition import Cell
from curvewright.plotting.drawing.axis_drawing import FramedPane, Sides
from curvewright.plotting.drawing.canvas import Canvas
from curvewright.plotting.drawing.grid import Grid, LastRow, Reach
from curvewright.plotting.drawing.pane_drawing import PIXEL
from curvewright.plotting.layout.axes import Size, within, x_scale, y_scale
from curvewright.plotting.layout.marks import Pane
from curvewright.plotting.layout.panes import lay_out, representative_rows
from curvewright.plotting.layout.thinning import MOST_MARKERS
from curvewright.plotting.points import Points
from curvewright.plotting.regions import Rect
from curvewright.project.figure_parts import Theme

# Lengths are in points, for the usual size of lettering.
USUAL_REACH = Reach(36.0, 0.0, 2.0, 28.0)
"""What ticks and titles take, until they have been measured."""
NARROWEST_CELL, _LOWEST_CELL = 120.0, 92.0
LEAST_PANE = 45.0
_COLOUR_BAR = 34.0
_FLATTEST_ROW = 0.7
"""The height over the width, for a row of maps and the plots that go with them."""
_TALLEST = 620.0
_MOST_STRETCH, _MOST_STRETCH_OF_CIRCLES = 0.1, 0.004
_MOST_ELONGATED = 2.5
_MOST_LAYOUTS = 10


def columns_for(count: int, width: float, height: float | None) -> int:
    """Of a grid. The lengths are those that it would have with the usual size of lettering."""
    most = max(int(width / NARROWEST_CELL), 1)
    rows = math.ceil(count / min(most, 2 if count == 4 else 3 if count < 10 else 5))
    if height:
        rows = max(min(rows, int(height / _LOWEST_CELL)), math.ceil(count / most))
    return math.ceil(count / rows)


class Panes:
    """Each round calls ``lay_out``, ``frame`` and ``letter``. ``room`` includes the lettering."""

    def __init__(
        self, cell: Cell, theme: Theme, zoom: float, room: tuple[float, float | None]
    ) -> None:
        self._chart = chart = cell.chart
        self._id, self._theme, self._zoom, self._width = cell.subplot.id, theme, zoom, room[0]
        count, usual = len(chart.panels), Reach(*(zoom * each for each in USUAL_REACH))
        if chart.stacked:
            self._grid = Grid([Reach()] * count, 1, zoom)
            self._grid.clearance = zoom, zoom
            self._shares = [panel.height for panel in chart.panels]
        else:
            bar = usual._replace(right=_COLOUR_BAR * zoom)
            reaches = [bar if panel.colours else usual for panel in chart.panels]
            height = room[1] and room[1] / zoom
            self._grid = Grid(reaches, columns_for(count, room[0] / zoom, height), zoom)
            self._grid.last_row = LastRow.SPREAD if chart.panels[0].colours else LastRow.IN_COLUMNS
            self._shares = [1.0] * self._grid.rows
        self.sides = Sides()
        """Those of the last pane's x axis, and of every y axis."""
        self.laid_out: list[Pane] = []
        self.framed: list[FramedPane] = []
        self._shown: Mapping[Points, Points] | None = None
        self._layouts = 0

    @property
    def is_stack(self) -> bool:
        return self._grid.columns == 1 and not any(it.proportions for it in self._chart.panels)

    def least_size(self) -> tuple[float, float]:
        """Of the rectangle that the frames fill."""
        least, grid = LEAST_PANE * self._zoom, self._grid
        across = grid.columns * least / (1 if self._chart.stacked else 2) + sum(grid.gaps_across())
        return across, 0.7 * least * sum(self._shares) + sum(grid.gaps_down())

    def natural_height(self, width: float, crowding: float) -> float:
        """Where the frames fill this width. ``crowding`` lowers those that may have any shape."""
        zoom, grid, panels = self._zoom, self._grid, self._chart.panels
        if self._chart.stacked:
            usual = crowding * (0.52 * self._width + 46 * zoom)
            return min(usual * max(sum(self._shares) / 2, 1) ** 0.6, sum(self._shares) * width)
        if shape := panels[0].proportions:
            shape = min(max(shape, _FLATTEST_ROW if len(panels) > 1 else 0), 1 / _FLATTEST_ROW)
            up = grid.frame_width(width) * shape
        elif len(panels) == 1 and panels[0].equal_scales:
            x = x_scale(panels, 1.0)
            y = y_scale(panels[0], x, 1.0, {})
            up = width * min(max((y.high - y.low) / (x.high - x.low), 0.45), 1)
        elif len(panels) == 1:
            up = crowding * (0.68 * self._width - 37 * zoom)
        else:
            up = min(0.45 * self._width / grid.columns + 95 * zoom, _TALLEST * zoom / grid.rows)
            up = crowding * (up - 50 * zoom)
        return grid.rows * max(up, LEAST_PANE * zoom) + sum(grid.gaps_down())

    def tallest(self, width: float) -> float:
        """Beside a much higher neighbour. A map keeps its shape, level with the top."""
        is_shaped = bool(self._chart.panels[0].proportions)
        usual = max(self.natural_height(width, 1), self.least_size()[1])
        return usual if is_shaped else _MOST_ELONGATED * usual

    def lay_out(self, whole: Rect) -> None:
        """The marks are stretched to the frames, unless those are now far from their size."""
        unit, panels = PIXEL * self._zoom, self._chart.panels
        self._slots = self._grid.frames(whole, self._shares)
        sizes = [
            within(panel, Size(max(slot.width / unit, 8), max(slot.height / unit, 8)))
            for panel, slot in zip(panels, self._slots, strict=True)
        ]
        if self._shown is None:
            self._shown = self._thinned(sizes)
        suits = map(_suits, self.laid_out, sizes)
        if not self.laid_out or (self._layouts < _MOST_LAYOUTS and not all(suits)):
            self.laid_out = lay_out(self._chart, sizes, self._shown)
            self._layouts += 1

    def _thinned(self, sizes: Sequence[Size]) -> dict[Points, Points]:
        panels = (each for panel in self._chart.panels for each in panel.with_twin)
        layers = (layer for panel in panels for layer in panel.layers)
        sets = {each.points for each in layers if isinstance(each, Scatter) and each.depth >= 0}
        return {
            points: points.at_rows(representative_rows(self._chart, sizes, points))
            for points in sets
            if len(points) > MOST_MARKERS
        }

    def frame(self) -> None:
        self.framed = list(self._framed())

    def _framed(self) -> Iterator[FramedPane]:
        stacked = self._chart.stacked
        for at, (pane, rect) in enumerate(zip(self.laid_out, self._slots, strict=True)):
            sides, before = self.sides, self.laid_out[at - 1].panel
            if at % self._grid.columns and before.colours and before.y == pane.panel.y:
                sides = sides._replace(y_numbers=False, y_title=False)
            if stacked and pane is not self.laid_out[-1]:
                sides = sides._replace(x_numbers=False, x_title=False)
            if pane.panel.equal_scales:
                rect = _in_shape(rect, pane.frame.y.pixels / pane.frame.x.pixels)
            yield FramedPane(pane, rect, sides, self._theme, self._zoom, stacked=stacked)

    @property
    def indent(self) -> float:
        """Of the y titles in the first column."""
        return max(each.indent for each in self.framed[:: self._grid.columns])

    def letter(self, indent: float = 0.0) -> bool:
        """Whether the frames can stay. The y titles of a column are in line, but for maps'."""
        step, has_maps = self._grid.columns, any(it.colours for it in self._chart.panels)
        for at, each in enumerate(self.framed):
            column = [each] if has_maps else self.framed[at % step :: step]
            least = 0 if at % step or has_maps else indent
            each.letter(max(least, *(other.indent for other in column)))
        pairs = zip(self._slots, self.framed, strict=True)
        return self._grid.settle([Reach.of(slot, each.claims) for slot, each in pairs])

    @property
    def frames(self) -> Rect:
        return Rect.around(each.rect for each in self.framed)

    @property
    def ink(self) -> Rect:
        return Rect.around(each.ink for each in self.framed)

    def draw(self, canvas: Canvas) -> None:
        for each in self.framed:
            each.draw(canvas, self._id)


def _suits(pane: Pane, size: Size) -> bool:
    across, up = size.width / pane.frame.x.pixels, size.height / pane.frame.y.pixels
    if pane.panel.equal_scales and abs(across / up - 1) > _MOST_STRETCH_OF_CIRCLES:
        return False
    return max(abs(across - 1), abs(up - 1)) < _MOST_STRETCH


def _in_shape(slot: Rect, shape: float) -> Rect:
    """The largest rectangle of that height over width, in the middle."""
    width = min(slot.width, slot.height / shape)
    left, top = slot.left + (slot.width - width) / 2, slot.top + (slot.height - width * shape) / 2
    return Rect(left, top, width, width * shape)
