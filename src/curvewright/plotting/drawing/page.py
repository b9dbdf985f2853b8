"""Sets the plot, its key and its box of results on a page. Call it within ``paper.drawing``."""

from dataclasses import replace
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.offsetbox import AnchoredOffsetbox
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox, offset_copy

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.plotting.colours import RULE
from curvewright.plotting.drawing import paper
from curvewright.plotting.drawing.pane_drawing import (
    BAND,
    PIXEL,
    PREDICTION,
    draw_pane,
    line_style,
    look_style,
    marker_style,
    set_ticks,
    thin_style,
)
from curvewright.plotting.drawing.summary_box import Summary
from curvewright.plotting.layout.room import free_place
from curvewright.plotting.layout.scales import ticks
from curvewright.plotting.scene.content import Content
from curvewright.plotting.scene.picture import Picture, Size, picture_of, representative_rows
from curvewright.plotting.scene.points import Kind
from curvewright.project.inputs import current_result
from curvewright.project.pages import BoxPlace, PageSetup, Part
from curvewright.project.state import Dataset
from curvewright.project.table.starts import start_of
from curvewright.wording.finished import Finished
from curvewright.wording.text import one_line, with_powers

# Lengths are in points, for the usual size of lettering.
_GAP = 6.0
_PADDING = 5.0
_MARGIN = 3.0
_FONT = 9.0
_SMALL_FONT = 8.0
_LEAST_PANE = 45.0
_USUAL_MARGINS = 48.0, 50.0
_MOST_PASSES = 3
_MOST_SQUEEZE = 0.1
_RESIDUAL_SHARE = 0.27
_SHAPES = ((0.5, False), (0.33, False), (0.7, True), (0.92, True))
"""Of the box: its share of the plot's width, and whether its values stand side by side."""
_SIDE_SHAPES = ((0.3, False, 1.0), (0.44, True, 0.85), (0.44, True, 0.68))
"""The last is its lettering, which gives way before the plot does."""
_LEAST_SHRUNK = 0.85
_LANDSCAPE = 1.5
_MOST_TITLE_LINES = 4


class Page:
    """The figure's own rectangle is the main pane, and the rest hangs off it.

    The pane is stretched until the whole has the size that was asked for.
    """

    def __init__(self, dataset: Dataset, content: Content, setup: PageSetup) -> None:
        if content.overlay and start_of(dataset, dataset.columns(Role.X)[0]):
            # Each data set counts from a start of its own.
            wording = {old: new for old, new in setup.wording.items() if old != content.x_title}
            setup = replace(setup, wording=wording)
        self._content, self._setup = content, setup
        self._zoom = zoom = paper.zoom_of(setup)
        self._margins = _USUAL_MARGINS
        self.figure = Figure(dpi=paper.MEASURING_DPI)
        self._ruler = paper.Ruler(self.figure)
        width = setup.width * paper.MM
        height = setup.height * paper.MM if setup.height else 0.52 * width + 100 * zoom
        room = width - 2 * _MARGIN * zoom, height - 2 * _MARGIN * zoom
        self._shown = content.points.at_rows(representative_rows(content, self._size(*room)))
        self._draw_plot(*room)
        self.box: AnchoredOffsetbox | None = None
        if (result := current_result(dataset)) is not None:
            size, widest = _SMALL_FONT * zoom, room[0] - 2 * _PADDING * zoom
            fit = Finished(content.overlay.name if content.overlay else "", dataset, result)
            partners = content.overlay.partners if content.overlay else ()
            fits = [(each.name, each.result) for each in partners if each.result]
            summary = Summary(fit, self._ruler.size, size, setup.hidden, widest, fits)
            self.box = self._place_box(summary, *room) if summary.has_content else None
        paper.thicken(self.figure, zoom)
        exact = height if setup.height else None
        self.sheet = paper.Sheet(
            self.figure, paper.padded(self._ink(), width, exact, _MARGIN * zoom)
        )

    @property
    def _pane(self) -> tuple[float, float]:
        width, height = self.figure.get_size_inches() * 72
        return float(width), float(height)

    def _ink(self) -> Bbox:
        figure = self.figure
        return self._ruler.extent(*figure.axes, *figure.legends, *figure.texts, *figure.artists)

    def _size(self, width: float, height: float) -> Size:
        """Of the panes, in the picture's pixels, if their lettering takes the room assumed."""
        across, up = width / self._zoom - self._margins[0], height / self._zoom - self._margins[1]
        if min(across, up) < _LEAST_PANE:
            raise InputError(paper.TOO_SMALL)
        if self._content.compared is not None:
            up = (up - _GAP) / (1 + _RESIDUAL_SHARE)
        return Size(across / PIXEL, up / PIXEL, _RESIDUAL_SHARE * up / PIXEL)

    def _draw_plot(self, width: float, height: float) -> None:
        """Drawn again if long titles or a long key leave the panes far less than was assumed."""
        zoom = self._zoom
        for _ in range(_MOST_PASSES):
            self.figure.clear()
            size = self._size(width, height)
            across, up = size.width * PIXEL * zoom, size.height * PIXEL * zoom
            self.figure.set_size_inches(across / 72, up / 72)
            self.picture = picture_of(self._content, size, self._shown)
            self.panes = self._draw_panes(self.picture)
            self._draw_words(self.picture)
            ink = self._ink()
            spare = width - ink.width, height - ink.height if self._setup.height else 0.0
            if min(spare[0] / across, spare[1] / up) > -_MOST_SQUEEZE:
                break
            self._margins = self._margins[0] - spare[0] / zoom, self._margins[1] - spare[1] / zoom
        panes = 1 - self.panes[-1].get_position().y0
        across, up = across + spare[0], up + spare[1] / panes
        if min(across, 2 * up) < _LEAST_PANE * zoom:
            raise InputError(paper.TOO_SMALL)
        self.figure.set_size_inches(across / 72, up / 72)

    def _shifted(self, axes: Axes, x: float = 0.0, y: float = 0.0) -> Any:
        return offset_copy(axes.transAxes, self.figure, x, y, "points")

    def _draw_panes(self, picture: Picture) -> list[Axes]:
        content, (width, height) = self._content, self._pane
        width *= 1 - _MOST_SQUEEZE
        panes = [(picture.main, (0.0, 0.0, 1.0, 1.0), content.y_title, height)]
        if picture.residuals is not None:
            below = (0, -_GAP * self._zoom / height - _RESIDUAL_SHARE, 1, _RESIDUAL_SHARE)
            panes.append(
                (picture.residuals, below, content.residual_title, 1.15 * below[3] * height)
            )
        drawn: list[Axes] = []
        x = picture.main.frame.x
        across = ticks(x, (1.5 if x.log else 3.0) * _FONT / PIXEL, 0.65 * _FONT / PIXEL)
        for pane, area, title, length in panes:
            axes = self.figure.add_axes(area)
            draw_pane(axes, pane, picture.fit_range, lower=bool(drawn))
            gap = max(min(2.4 * _FONT / PIXEL, pane.frame.y.pixels / 6), 1.05 * _FONT / PIXEL)
            set_ticks(axes.xaxis, x, across, labelled=len(drawn) + 1 == len(panes))
            set_ticks(
                axes.yaxis,
                pane.frame.y,
                max(
                    (ticks(pane.frame.y, each) for each in (gap, 0.75 * gap)),
                    key=lambda found: len(found.values) > 1,
                ),
            )
            size = (_FONT - 1 if drawn and length < 62 * self._zoom else _FONT + 1) * self._zoom
            axes.set_ylabel(self._title(title, max(length, 6.3 * size), size), size=size)
            drawn.append(axes)
        drawn[-1].set_xlabel(self._title(content.x_title, width, (_FONT + 1) * self._zoom))
        labels = [label for axes in drawn for label in axes.get_yticklabels()]
        edge = (self._ruler.extent(*labels).x0 if labels else 0) - 4 * self._zoom
        for axes in drawn:
            axes.yaxis.set_label_coords(0, 0.5, self._shifted(axes, x=edge))
        return drawn

    def _title(self, title: str, length: float, size: float) -> str:
        return self._ruler.wrap(
            with_powers(self._setup.worded(title)), length, size, most=_MOST_TITLE_LINES
        )

    def _draw_words(self, picture: Picture) -> None:
        """The key and the title above the plot, where they hide nothing, and any note below."""
        content, ruler, zoom = self._content, self._ruler, self._zoom
        (width, height), main, top = self._pane, self.panes[0], 0.0
        if Part.KEY not in self._setup.hidden and len(entries := _key(content, picture)) > 1:
            key = ruler.key(entries, width, loc="lower left", bbox_to_anchor=(0, 1))
            top = ruler.extent(key).y1 - height
        if self._setup.title.strip():
            size = (_FONT + 1.5) * zoom
            title = ruler.wrap(
                self._setup.title, (1 - _MOST_SQUEEZE) * width, size, most=3, weight="bold"
            )
            place = self._shifted(main, y=top + 4 * zoom)
            self.figure.text(0, 1, title, va="bottom", size=size, weight="bold", transform=place)
        if omissions := [
            *content.omissions(),
            *(content.overlay.omissions if content.overlay else ()),
        ]:
            size, lowest = 7 * zoom, self.panes[-1]
            note = "\n".join(ruler.wrap(f"{each}.", width, size) for each in omissions)
            depth = ruler.extent(lowest).y0 - lowest.get_position().y0 * height - 3 * zoom
            self.figure.text(
                0, 0, note, va="top", size=size, transform=self._shifted(lowest, y=depth)
            )

    def _place_box(self, summary: Summary, width: float, height: float) -> AnchoredOffsetbox:
        """Inside the plot if it has an empty place, in one shape or another. Else outside it."""
        place, gap, padding = self._setup.box, _GAP * self._zoom, 2 * _PADDING * self._zoom
        across, up = self._pane
        frame = self.picture.main.frame
        for share, columns in _SHAPES if place == BoxPlace.AUTOMATIC else ():
            box = summary.box(share * across, columns=columns)
            wide, tall = (side + padding for side in self._ruler.size(box))
            pixels = wide / across * frame.x.pixels, tall / up * frame.y.pixels
            if free := free_place(self.picture.main, *pixels):
                x, y = free[0] / frame.x.pixels * across, free[1] / frame.y.pixels * up
                return self._frame(box, "lower left", x, y)
        is_landscape = self._setup.height is not None and width / height > _LANDSCAPE
        if place == BoxPlace.BESIDE or (place == BoxPlace.AUTOMATIC and is_landscape):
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
                    top = max(self._pane[1], ink.y0 + tall)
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
        width, height = self._pane
        framed = AnchoredOffsetbox(
            corner,
            pad=_PADDING / _SMALL_FONT,
            borderpad=0,
            child=box,
            bbox_to_anchor=(x / width, y / height),
            bbox_transform=self.panes[0].transAxes,
        )
        framed.patch.set(edgecolor=RULE, linewidth=0.6)
        self.figure.add_artist(framed)
        return framed


def _key(content: Content, picture: Picture) -> dict[str, Artist]:
    entries: dict[str, Artist] = {"Data": Line2D([], [], **marker_style(Kind.USED, 7))}
    if content.overlay is not None:
        own = entries.pop("Data")
        for index, name, look in content.overlay.key:
            # A name may be like another, or like one of our own words.
            label = f"\u200b{one_line(name)}"
            label += f" ({index + 1})" * (label in entries)
            entries[label] = Line2D([], [], linewidth=0, **look_style(look, 4)) if look else own
    for kind, name in content.kind_names().items():
        entries[name] = Line2D([], [], **marker_style(kind, 8))
    for curve, line in zip(content.curves, picture.main.lines, strict=True):
        entries[curve.label or "Fit"] = Line2D([], [], **line_style(line))
    if picture.main.bands:
        entries["1σ confidence band"] = Patch(**BAND)
    if picture.main.prediction_bands:
        entries["1σ prediction band"] = Patch(**PREDICTION)
    for thin in picture.main.thin_curves:
        if thin.name:
            entries[one_line(thin.name)] = Line2D([], [], **thin_style(thin))
    return entries
