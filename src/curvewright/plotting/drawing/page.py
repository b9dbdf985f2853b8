"""Sets a chart's panels, legend and box of results on a page. Use it within ``paper.drawing``."""

import math
import operator
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnchoredOffsetbox
from matplotlib.transforms import Bbox, offset_copy

from curvewright.errors import InputError
from curvewright.plotting.chart import Scatter
from curvewright.plotting.colours import ALARM, INK, RULE
from curvewright.plotting.composition import Composition
from curvewright.plotting.drawing import formats, paper
from curvewright.plotting.drawing.pane_drawing import PIXEL, artist_of, draw_colour_bar, draw_pane
from curvewright.plotting.drawing.summary_box import SummaryBox
from curvewright.plotting.layout.axes import Size, colour_ticks, within, x_ticks, y_ticks
from curvewright.plotting.layout.marks import Pane, Stamps, Stroke, legend_of, sample_of
from curvewright.plotting.layout.panes import lay_out, representative_rows
from curvewright.plotting.layout.room import free_place
from curvewright.plotting.layout.scales import Frame
from curvewright.plotting.layout.thinning import MOST_MARKERS
from curvewright.plotting.regions import PaneArea, Pick, Proof, Rect, Region, Target
from curvewright.project.figure_parts import Place
from curvewright.project.pages import Part
from curvewright.wording.text import one_line, with_powers

# Lengths are in points, for the usual size of lettering.
_GAP = 6.0
_PADDING = 5.0
_MARGIN = 3.0
_FONT = 9.0
_SMALL_FONT = 8.0
_LEAST_PANE = 45.0
_USUAL_MARGINS = 48.0, 50.0
"""What a panel's ticks and titles take, across and up, until they have been measured."""
_COLOUR_BAR = 28.0
_FLATTEST_ROW = 0.7
"""The height over the width, for a row of maps and the plots that go with them."""
_MOST_PASSES = 3
_MOST_SQUEEZE = 0.1
_NARROWEST_CELL, _LOWEST_CELL = 120.0, 92.0
_SHAPES = ((0.5, False), (0.33, False), (0.7, True), (0.92, True))
"""Of the box: its share of the plot's width, and whether its values stand side by side."""
_SIDE_SHAPES = ((0.3, False, 1.0), (0.44, True, 0.85), (0.44, True, 0.68))
"""The last is its lettering, which gives way before the plot does."""
_LEAST_SHRUNK = 0.85
_LANDSCAPE = 1.5
_MOST_TITLE_LINES = 4


class Page:
    """The figure's own rectangle just holds the panes, and the rest hangs off it.

    The panes are stretched until the whole has the size that was asked for. A grid grows beyond
    that height if its panels could not be read at it.
    """

    def __init__(self, composition: Composition) -> None:
        chart, setup = composition.cells[0].chart, composition.setup
        self._id = composition.cells[0].subplot.id
        self._box_place = composition.cells[0].subplot.box.place
        self.notices = list(dict.fromkeys([*composition.notices, *chart.notices]))
        self._chart, self._setup = chart, setup
        self._zoom = zoom = paper.zoom_of(setup)
        self.figure = Figure(dpi=paper.MEASURING_DPI)
        self._ruler = paper.Ruler(self.figure)
        width = setup.width * paper.MM
        if chart.stacked:
            self._columns, self._shares = 1, [panel.height for panel in chart.panels]
            height = 0.52 * width + 100 * zoom
            up = _USUAL_MARGINS[1] + _GAP * (len(chart.panels) - 1)
        else:
            self._columns, rows, height = self._grid(width)
            self._shares, up = [1.0] * rows, _USUAL_MARGINS[1] * rows
        self._margins = _USUAL_MARGINS[0] * self._columns * zoom, up * zoom
        height = setup.height * paper.MM if setup.height else height
        room = width - 2 * _MARGIN * zoom, height - 2 * _MARGIN * zoom
        layers = (layer for panel in chart.panels for layer in panel.layers)
        sets = {each.points for each in layers if isinstance(each, Scatter) and each.depth >= 0}
        self._shown = {
            points: points.at_rows(representative_rows(chart, self._sizes(*room), points))
            for points in sets
            if len(points) > MOST_MARKERS
        }
        self._draw_plot(*room)
        self.box: AnchoredOffsetbox | None = None
        if chart.summary is not None:
            size, widest = _SMALL_FONT * zoom, room[0] - 2 * _PADDING * zoom
            summary = SummaryBox(chart.summary, self._ruler.size, size, setup.hidden, widest)
            self.box = self._place_box(summary, *room) if summary.has_content else None
        paper.thicken(self.figure, zoom)
        bounds = paper.padded(self._ink(), width, height if setup.height else None, _MARGIN * zoom)
        self.sheet = paper.Paper(self.figure, bounds)

    def proof(self, dpi: float) -> Proof:
        png, bounds, scale = formats.written(self.sheet, "png", dpi), self.sheet.bounds, dpi / 72

        def rect_of(box: Bbox) -> Rect:
            sides = box.x0 - bounds.x0, bounds.y1 - box.y1, box.width, box.height
            return Rect(*(float(each * scale) for each in sides))

        regions, areas = [], []
        for number, (axes, pane) in enumerate(zip(self.axes, self.panes, strict=True)):
            rect = rect_of(self._bounds(axes))
            x, y = pane.frame
            frame = Frame(replace(x, pixels=rect.width), replace(y, pixels=rect.height))
            areas.append(PaneArea(self._id, number, rect, frame))
            regions.append(Region(Pick(Target.SUBPLOT, self._id), rect))
            for side, axis in ((axes.xaxis, pane.panel.x), (axes.yaxis, pane.panel.y)):
                if side.get_tightbbox(self._ruler.renderer):
                    pick = Pick(Target.AXIS, self._id, axis.key or axis.title)
                    regions.append(Region(pick, rect_of(self._ruler.extent(side))))
            stretch = rect.width / x.pixels, -rect.height / y.pixels
            for layer, marks in pane.layers.items():
                for mark in marks:
                    if (key := layer.key or layer.label) and isinstance(mark, Stroke | Stamps):
                        own = mark.path if isinstance(mark, Stroke) else mark.places
                        places = own * stretch + (rect.left, rect.top + rect.height)
                        pick = Pick(Target.SERIES, self._id, key)
                        regions.append(Region(pick, rect, places, isinstance(mark, Stroke)))
        parts = [(Pick(Target.LEGEND, self._id), each) for each in self.figure.legends]
        parts += [(Pick(Target.BOX, self._id), self.box)] if self.box else []
        parts += [(Pick(Target.TITLE), it) for it in self.figure.texts[: bool(self._setup.title)]]
        regions += [Region(pick, rect_of(self._ruler.extent(each))) for pick, each in parts]
        return Proof(png, regions, areas, self.notices)

    def _grid(self, width: float) -> tuple[int, int, float]:
        """The numbers of columns and rows, and the height that suits them."""
        zoom, count = self._zoom, max(len(self._chart.panels), 1)
        if width < 0.8 * _NARROWEST_CELL * zoom:
            raise InputError(paper.TOO_SMALL)
        most = max(int(width / (_NARROWEST_CELL * zoom)), 1)
        rows = math.ceil(count / min(most, 2 if count == 4 else 3 if count < 10 else 5))
        if self._setup.height:
            lines = sum(text.count("\n") + 1 for text, _ in self._footnotes(width))
            lines += bool(self._chart.labels) + 2 * bool(self._setup.title)
            left = self._setup.height * paper.MM / zoom - 1.3 * _SMALL_FONT * lines
            rows = max(min(rows, int(left / _LOWEST_CELL)), math.ceil(count / most))
        columns = math.ceil(count / rows)
        rows = math.ceil(count / columns)
        if shape := next((each.proportions for each in self._chart.panels), None):
            across = width / columns - (_USUAL_MARGINS[0] + _COLOUR_BAR) * zoom
            up = across * min(max(shape, _FLATTEST_ROW if count > 1 else 0), 1 / _FLATTEST_ROW)
            return columns, rows, rows * (up + (_USUAL_MARGINS[1] + _GAP) * zoom)
        height = min(rows * (0.45 * width / columns + 95 * zoom), 620 * zoom)
        return columns, rows, 0.68 * width + 15 * zoom if count == 1 else height

    def _ink(self) -> Bbox:
        figure = self.figure
        return self._ruler.extent(*figure.axes, *figure.legends, *figure.texts, *figure.artists)

    def _at(self, x: float, y: float, origin: Any = None) -> Any:
        """The figure's coordinates, or others, shifted by these points."""
        return offset_copy(origin or self.figure.transFigure, self.figure, x, y, "points")

    def _first_pane(self, width: float, height: float) -> tuple[float, float]:
        """Its size in points, if the lettering takes the room that is assumed."""
        least, (beside, above) = _LEAST_PANE * self._zoom, self._margins
        across, up = (width - beside) / self._columns, (height - above) / sum(self._shares)
        if not self._chart.stacked:
            return max(across, least / 2), max(up, least)
        if min(across, 2 * up) < least:
            raise InputError(paper.TOO_SMALL)
        return across, up

    def _span(self, index: int) -> float:
        """In columns. Under a row of maps, the cuts share the whole width."""
        panels = self._chart.panels
        rest = len(panels) % self._columns
        is_spread = panels[0].colours and rest > 1 and index >= len(panels) - rest
        return self._columns / rest if is_spread else 1.0

    def _sizes(self, width: float, height: float) -> list[Size]:
        across, up = (side / self._zoom / PIXEL for side in self._first_pane(width, height))
        return [
            within(
                panel, Size(across * self._span(index), up * self._shares[index // self._columns])
            )
            for index, panel in enumerate(self._chart.panels)
        ]

    def _draw_plot(self, width: float, height: float) -> None:
        """Drawn again if long titles or a long legend leave the panes far less than was assumed."""
        for _ in range(_MOST_PASSES):
            self.figure.clear()
            self.panes = lay_out(self._chart, self._sizes(width, height), self._shown)
            self.axes = [self.figure.add_axes((0, 0, 1, 1)) for _ in self.panes]
            self._gaps = 0.0, _GAP * self._zoom
            across, up = self._arrange(width, height)
            for axes, pane in zip(self.axes, self.panes, strict=True):
                draw_pane(axes, pane)
                self._draw_axes(axes, pane)
            self._align_titles()
            if not self._chart.stacked:
                self._gaps = self._gaps_needed()
                self._arrange(width, height)
            self._margins = self._ink().width - self._columns * across, self._margins[1]
            self._arrange(width, height)
            self._draw_words(width)
            if self._setup.height:
                self._margins = self._margins[0], self._ink().height - sum(self._shares) * up
            left = self._arrange(width, height)
            if min(left[0] / across, left[1] / up) > 1 - _MOST_SQUEEZE:
                break

    def _arrange(self, width: float, height: float) -> tuple[float, float]:
        """Gives the size of the first pane."""
        (across, up), (beside, below) = self._first_pane(width, height), self._gaps
        wide = self._columns * (across + beside) - beside
        tall = sum(share * up + below for share in self._shares) - below
        self.figure.set_size_inches(wide / 72, tall / 72)
        for index, axes in enumerate(self.axes):
            row, column = divmod(index, self._columns)
            foot = tall - sum(self._shares[: row + 1]) * up - row * below
            pitch, own = self._span(index) * (across + beside), self._shares[row] * up
            left = column * pitch
            axes.set_position((left / wide, foot / tall, (pitch - beside) / wide, own / tall))
        return across, up

    def _gaps_needed(self) -> tuple[float, float]:
        """Between the columns and the rows of a grid, for what reaches out from each pane."""
        left = right = below = above = 0.0
        for index, axes in enumerate(self.axes):
            ink, pane = self._ruler.extent(axes), self._bounds(axes)
            right, below = max(right, ink.x1 - pane.x1), max(below, pane.y0 - ink.y0)
            left = max(left, pane.x0 - ink.x0) if index % self._columns else left
            above = max(above, ink.y1 - pane.y1) if index >= self._columns else above
        return left + right + _GAP * self._zoom, below + above + _GAP * self._zoom

    def _bounds(self, axes: Axes) -> Bbox:
        return Bbox(axes.bbox.get_points() * 72 / paper.MEASURING_DPI)

    def _draw_axes(self, axes: Axes, pane: Pane) -> None:
        panel, zoom, stacked = pane.panel, self._zoom, self._chart.stacked
        across, up = (scale.pixels * PIXEL * zoom for scale in pane.frame)
        is_labelled = not stacked or axes is self.axes[-1]
        sides = (
            (
                axes.xaxis,
                panel.x,
                x_ticks(panel.x, pane.frame.x, 0.65 * _FONT / PIXEL),
                is_labelled,
            ),
            (axes.yaxis, panel.y, y_ticks(panel.y, pane.frame.y, 1.33 * _FONT / PIXEL), True),
        )
        for side, axis, found, has_numbers in sides:
            side.set_ticks(found.values, [one_line(t) if has_numbers else "" for t in found.labels])
            side.set_ticks(found.minor if stacked or axis.log else [], minor=True)
        if sum(len(name) + 2 for name in panel.x.names) * 5.5 * zoom > across:
            axes.tick_params(axis="x", labelrotation=90)
        if panel.equal_scales:
            axes.set_box_aspect(up / across)
        if colours := panel.colours:
            found = colour_ticks(colours, pane.frame.y.pixels, 1.33 * _FONT / PIXEL)
            draw_colour_bar(axes, colours, found, zoom)
            axes.tick_params(direction="out", length=2 * zoom, top=False, right=False)
        # In a grid, a title may reach into the gap beside its pane.
        size, spare = (_FONT + 1) * zoom, 0 if stacked else 25 * zoom
        if is_labelled:
            axes.set_xlabel(self._title(panel.x.title, (1 - _MOST_SQUEEZE) * across + spare, size))
        if panel.height < 1 and (up := 1.15 * up) < 62 * zoom:
            size = _SMALL_FONT * zoom
        axes.set_ylabel(self._title(panel.y.title, max(up + spare, 6.3 * size), size), size=size)
        title = self._ruler.wrap(panel.title, across + 10 * zoom, _FONT * zoom, most=3)
        axes.set_title(title, size=_FONT * zoom, y=1)

    def _title(self, title: str, length: float, size: float) -> str:
        worded = with_powers(title)
        return self._ruler.wrap(worded, length, size, most=_MOST_TITLE_LINES)

    def _align_titles(self) -> None:
        """Those of the y axes, in each column. Maps need the room, and keep theirs close."""
        step = len(self.axes) if any(it.colours for it in self._chart.panels) else self._columns
        for column in filter(None, (self.axes[at::step] for at in range(step))):
            labelled = [axes for axes in column if axes.get_yticklabels()]
            reaches = (self._ruler.extent(*axes.get_yticklabels()).x0 for axes in labelled)
            lefts = (self._bounds(axes).x0 for axes in labelled)
            edge = min(map(operator.sub, reaches, lefts), default=0)
            for axes in column:
                place = self._at(edge - 4 * self._zoom, 0, axes.transAxes)
                axes.yaxis.set_label_coords(0, 0.5, place)

    def _footnotes(self, width: float) -> list[tuple[str, dict[str, Any]]]:
        chart, size = self._chart, _SMALL_FONT * self._zoom
        caption = "" if Part.CAPTION in self._setup.hidden else chart.caption
        notes = [(f"{each}.", 7 * self._zoom, "normal", INK) for each in chart.notices]
        notes += [(chart.alarm, size, "bold", ALARM), (caption, size, "normal", INK)]
        # A viewer of SVG may set the same text a little wider.
        return [
            (
                self._ruler.wrap(text, 0.97 * width, size, weight=weight, most=30),
                {"size": size, "weight": weight, "color": colour},
            )
            for text, size, weight, colour in notes
            if text.strip()
        ]

    def _draw_words(self, width: float) -> None:
        """The legend and the title above the panes, where they hide nothing, and notes below."""
        ruler, zoom, ink = self._ruler, self._zoom, self._ink()
        wide, tall = self.figure.get_size_inches() * 72
        has_titles = any(panel.title for panel in self._chart.panels)
        top, foot = ink.y1 - tall if has_titles else 0.0, ink.y0
        marks = legend_of(self.panes)
        if Part.KEY not in self._setup.hidden and list(marks) not in ([], ["Data"]):
            entries = {one_line(name): artist_of(sample_of(m, 1, 1)) for name, m in marks.items()}
            place = {"bbox_to_anchor": (0, 1), "bbox_transform": self._at(0, top)}
            top = ruler.extent(ruler.legend(entries, wide, loc="lower left", **place)).y1 - tall
        if self._setup.title.strip():
            size, above = (_FONT + 1.5) * zoom, self._at(0, top + 4 * zoom)
            title = ruler.wrap(self._setup.title, 0.97 * wide, size, most=3, weight="bold")
            self.figure.text(0, 1, title, va="bottom", size=size, weight="bold", transform=above)
        for text, look in self._footnotes(width):
            below = self._at(ink.x0, foot - 4 * zoom)
            foot = ruler.extent(self.figure.text(0, 0, text, va="top", transform=below, **look)).y0

    def _place_box(self, summary: SummaryBox, width: float, height: float) -> AnchoredOffsetbox:
        """Inside the plot if it has an empty place, in one shape or another. Else outside it."""
        place, gap, padding = self._box_place, _GAP * self._zoom, 2 * _PADDING * self._zoom
        first, frame = self._bounds(self.axes[0]), self.panes[0].frame
        across, up = first.size
        for share, columns in _SHAPES if place == Place.AUTOMATIC else ():
            box = summary.box(share * across, columns=columns)
            wide, tall = (side + padding for side in self._ruler.size(box))
            pixels = wide / across * frame.x.pixels, tall / up * frame.y.pixels
            if free := free_place(self.panes[0], *pixels):
                x, y = free[0] / frame.x.pixels * across, free[1] / frame.y.pixels * up
                return self._frame(box, "lower left", x, first.y0 + y)
        is_landscape = self._setup.height is not None and width / height > _LANDSCAPE
        if place == Place.BESIDE or (place == Place.AUTOMATIC and is_landscape):
            for share, columns, shrink in _SIDE_SHAPES:
                box = summary.box(
                    share * width,
                    columns=columns,
                    shrink=max(shrink, min(_LEAST_SHRUNK / self._zoom, 1)),
                )
                wide, tall = (side + padding for side in self._ruler.size(box))
                ink = self._ink()
                if wide < width / 2 and tall <= ink.height:
                    self._draw_plot(width - wide - 1.5 * gap, height)
                    ink = self._ink()
                    top = max(self._bounds(self.axes[0]).y1, ink.y0 + tall)
                    return self._frame(box, "upper left", ink.x1 + 1.5 * gap, top)
        box = summary.box(across - padding, columns=True)
        wide, tall = (side + padding for side in self._ruler.size(box))
        if wide > across or tall > height / 2:
            box = summary.box(width - padding, columns=True)
            wide, tall = (side + padding for side in self._ruler.size(box))
        left = max(height - tall - gap, height / 2, 2.6 * _LEAST_PANE * self._zoom)
        if self._setup.height and left < height:
            self._draw_plot(width, left)
        ink = self._ink()
        x = max(min(0.0, ink.x1 - wide), ink.x0)
        return self._frame(box, "upper left", x, ink.y0 - gap)

    def _frame(self, box: Any, corner: str, x: float, y: float) -> AnchoredOffsetbox:
        framed = AnchoredOffsetbox(
            corner,
            pad=_PADDING / _SMALL_FONT,
            borderpad=0,
            child=box,
            bbox_to_anchor=(0, 0),
            bbox_transform=self._at(x, y),
        )
        framed.patch.set(edgecolor=RULE, linewidth=0.6)
        self.figure.add_artist(framed)
        return framed
