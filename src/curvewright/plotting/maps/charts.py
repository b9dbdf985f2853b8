"""The panels of a surface, for the screen and for a file."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.surfaces import PIXELS
from curvewright.data.table import Role
from curvewright.plotting import chart
from curvewright.plotting.chart import BACKGROUND, Axis, Chart, Layer, Panel, Scatter
from curvewright.plotting.colour_scales import ColourScale
from curvewright.plotting.maps.cells import Cells, Compared, Place
from curvewright.plotting.points import Points
from curvewright.plotting.scene.content import Content
from curvewright.plotting.style import DASHED, Colour, Ink, Style
from curvewright.project.dataset import Dataset
from curvewright.project.surfaces import lattice_of
from curvewright.wording.text import counted
from curvewright.wording.units import unit_symbol

ALL, DATA, RESIDUALS = "maps", "data map", "residual map"
MAP_VIEWS = {ALL: "Maps and cuts", DATA: "Map of the data", RESIDUALS: "Map of the residuals"}
ON_PAPER = 800
"""The most cells along a side."""
_CUT_LINE = Style(Colour("#ffffff", "#ffffff"), DASHED, width=1, opacity=0.7)
_GAP = 0.04
_LONGEST = 5
"""The ratio of the sides, beyond which equal scales would leave only a strip."""
_HOT = 1.5
"""Times the range of the rest: one cell that reaches further does not set the colours."""
_SHOWN_RESIDUALS = 0.999
_POINTS_ON_A_CUT, _MOST_BARS, _CROWD = 400, 100, 250


class Maps:
    """What stays the same while the model changes: the cells, and the data's colours."""

    def __init__(self, dataset: Dataset, points: Points, most: int) -> None:
        lattice = lattice_of(dataset)
        assert lattice is not None
        self.points, self.cells = points, Cells(lattice, points, dataset.series.ranges, most)
        self.most = most
        self._columns = x, y = dataset.columns(Role.X)
        self._across = Axis(x.title, range=self.cells.x.range)
        self._up = Axis(y.title, range=self.cells.y.range, flipped=y.unit == PIXELS)
        short, long = sorted(np.ptp(side.range) for side in (self.cells.x, self.cells.y))
        self._equal_scales = x.unit == y.unit and bool(long <= _LONGEST * short)

    @cached_property
    def _data(self) -> chart.Map:
        """In the background, so that it is coloured only once."""
        values, cells = self.cells.data, self.cells
        return chart.Map(cells.x.edges, cells.y.edges, values, _colours(values), depth=BACKGROUND)

    def chart(self, content: Content, view: str) -> Chart:
        cells, curve, fit = self.cells, content.latest, content.fit
        of_fit = cells.of_fit(fit) if fit and not content.running else None
        compared = curve and (of_fit if curve is fit and of_fit else cells.of_guess(curve))
        wish = content.figure.cut
        place = cells.snapped(wish if wish and cells.covers(wish) else (of_fit or cells).peak)
        lines = self._cross(*place) if view == ALL else []
        panels = [self._panel(f"Data: {content.y_title}", self._data, *lines)]
        if curve and compared and view == RESIDUALS:
            panels = [self._residuals(content, curve.flag, compared)]
        elif curve and compared and view == ALL:
            model = replace(self._data, values=compared.model, depth=0)
            panels.append(self._panel(curve.flag or "Model", model, *lines))
            panels.append(self._residuals(content, None, compared))
        if view == ALL:
            panels += [self._cut(content, place, along) for along in (0, 1)]
        notices = [f"Grey: {counted(cells.left_out, 'pixel')} left out"] if cells.left_out else []
        return Chart(panels, notices=notices)

    def _cross(self, x: float, y: float) -> list[Layer]:
        """The lines of the cuts. They and their handles keep clear of a small spot."""
        (left, right), (low, high) = self.cells.x.range, self.cells.y.range
        wide, tall, grip = _GAP * (right - left), _GAP * (high - low), Style(Ink.SELECTION)
        return [
            chart.Line([x, x, np.nan, x, x], [low, y - tall, y, y + tall, high], _CUT_LINE),
            chart.Line([left, x - wide, np.nan, x + wide, right], [y] * 5, _CUT_LINE),
            chart.Handle(x, high - tall, grip, 0),
            chart.Handle(right - wide, y, grip, 1),
        ]

    def _panel(self, title: str, *layers: Layer) -> Panel:
        return Panel(self._across, self._up, layers, title, equal_scales=self._equal_scales)

    def _residuals(self, content: Content, flag: str | None, compared: Compared) -> Panel:
        sizes = np.abs(compared.residuals[np.isfinite(compared.residuals)])
        reach = float(np.quantile(sizes, _SHOWN_RESIDUALS)) if len(sizes) else 0.0
        colours = ColourScale.about_zero(reach or float(sizes.max(initial=0)))
        layer = replace(self._data, values=compared.residuals, colours=colours, depth=0)
        title = ": ".join(filter(None, [flag, content.residual_title]))
        return self._panel(title, layer)

    def _cut(self, content: Content, place: Place, along: int) -> Panel:
        points, side = self.cells.cut(place, along), (self.cells.x, self.cells.y)[along]
        points = points if len(points) <= _MOST_BARS else points.with_heights(points.y)
        layers: list[Layer] = [
            Scatter(points, Style(Ink.DATA, size=3 if len(points) < _CROWD else 2), key=content.key)
        ]
        if (curve := content.latest) is not None:
            places = np.union1d(np.linspace(*side.range, _POINTS_ON_A_CUT), side.levels)
            held = np.full(len(places), place[1 - along])
            heights = curve.at(*((held, places) if along else (places, held)))
            # A guess must not move the axis, but a fit may rise above saturated pixels.
            is_framed = curve is content.fit and not curve.flag
            layers.append(
                chart.Line(places, heights, curve.style, framed=is_framed, key=content.key)
            )
        moving, other = self._columns[along], self._columns[1 - along]
        title = f"{other.name} = {place[1 - along]:g} {unit_symbol(other.unit)}".replace(
            "= -", "= −"
        )
        across = Axis(moving.title, range=side.range)
        return Panel(across, Axis(content.y_title), layers, f"Cut at {title.strip()}")


def _colours(values: Floats) -> ColourScale:
    """For the whole range of the values, but for cells that stand far out alone."""
    if np.isnan(values).all():
        return ColourScale.between(0, 1)
    least, most = float(np.nanmin(values)), float(np.nanmax(values))
    left, right = values[:, 1:], values[:, :-1]
    low = float(np.fmin.reduce(np.maximum(left, right), axis=None, initial=most))
    high = float(np.fmax.reduce(np.minimum(left, right), axis=None, initial=least))
    is_spoilt = low < high and most - least > _HOT * (high - low)
    return ColourScale.between(low, high) if is_spoilt else ColourScale.between(least, most)
