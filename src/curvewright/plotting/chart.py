"""The description of a plot: panels with axes, and layers that each have a style.

It is in the data's units and has no size. ``layout`` turns it into pixels for screen and file.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from curvewright.analysis.peaks.components import Parts
from curvewright.analysis.uncertainty.bands import NoiseLevel
from curvewright.analysis.uncertainty.levels import USUAL_LEVEL
from curvewright.arrays import Floats
from curvewright.fitting.costs.bins import bin_averaged
from curvewright.fitting.result import FitResult, Trials
from curvewright.models.model import Model
from curvewright.plotting.colour_scales import ColourScale
from curvewright.plotting.layout.scales import Frame, Range
from curvewright.plotting.points import Kind, Points
from curvewright.plotting.style import DATA, FIT, Colour, Face, Ink, Shape, Style, component_style
from curvewright.wording.finished import Quoted
from curvewright.wording.text import counted

BACKGROUND = -10
"""The depth of what lies behind the data, and cannot be picked with the pointer."""
_PLAIN = Style()
_KIND_STYLES = {
    Kind.OUTSIDE: Style(Ink.EXCLUDED, face=Face.OPEN),
    Kind.DISCOUNTED: Style(Ink.BAD, shape=Shape.DIAMOND, face=Face.OPEN, size=7),
    Kind.EXCLUDED: Style(Ink.EXCLUDED, shape=Shape.CROSS, face=Face.CLEAR, size=6.5),
    Kind.HELD_OUT: Style(Ink.SELECTION, shape=Shape.SQUARE, face=Face.OPEN),
}
_AT_INFINITY = {Kind.FAR_LEFT: Shape.LEFT, Kind.FAR_RIGHT: Shape.RIGHT}


@dataclass(frozen=True)
class Shift:
    """From a layer's own numbers to those of its axes: for another unit, or an offset."""

    x: float = 1.0
    y: float = 1.0
    """These two are factors, above 0."""
    lift: float = 0.0
    """Then added to y, unless its axis is logarithmic."""

    def undone(self, frame: Frame) -> Frame:
        """The same pixels, in the layer's own numbers."""
        if self.x == self.y == 1 and not self.lift:
            return frame
        return Frame(frame.x.before(self.x), frame.y.before(self.y, self.lift))


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    label: str = ""
    """For the legend. Layers with the same label share one entry."""
    flag: str | None = None
    """Written on its line, where that hides least. Even an empty one says so if the line is out
    of view."""
    framed: bool = True
    """Whether automatic axes make room for it."""
    depth: int = 0
    """Higher ones are drawn over lower ones, and at one depth later ones over earlier ones."""
    key: str = ""
    """Of the series that it belongs to: its points, its curve and its residuals have the same.
    It lasts through edits of the project. With none, the label serves."""
    shift: Shift = Shift()


@dataclass(frozen=True, eq=False)
class Curve(Layer):
    """A model at given values."""

    model: Model
    values: Floats
    style: Style = FIT
    x_range: Range | None = None
    """Where it ends. By default it crosses the panel."""
    _: KW_ONLY
    reach: Range | None = None
    """Where it ends instead, on a side where the user has set the end of the axis."""
    points: Points | None = None
    """Those that it describes. A model of several variables is marked at each of them."""
    result: FitResult | None = None
    """Gives it a confidence band."""
    noise: NoiseLevel | None = None
    """Gives it a prediction band."""
    level: float = USUAL_LEVEL
    """Of confidence, for both."""

    @property
    def is_line(self) -> bool:
        return len(self.model.variables) == 1

    def at(self, *variables: Floats) -> Floats:
        return self.model.evaluate(variables, self.values)

    def residuals(self, points: Points) -> Points:
        """Pulls, where the points have a σ."""
        with np.errstate(all="ignore"):
            curve = bin_averaged(self.model, points.bin_width).evaluate(
                points.variables, self.values
            )
            sigma = points.sigma_about(curve)
            if sigma is not None and points.sigma_x is not None and points.weighs_x:
                sideways = np.nan_to_num(
                    points.sigma_x * self.model.slope(points.variables, self.values)
                )
                sigma = np.hypot(sigma, sideways)
            return points.with_heights((points.y - curve) / (1 if sigma is None else sigma))


@dataclass(frozen=True, eq=False)
class Scatter(Layer):
    """Any number of points, with their error bars. A crowd is drawn as a cloud."""

    points: Points
    style: Style = DATA
    """Of the points that the fit uses. The other kinds have markers of their own."""
    _: KW_ONLY
    kind_labels: Mapping[Kind, str] = field(default_factory=dict)
    fit: Curve | None = None
    """An excluded point far from the rest gets room only as far as this curve goes its way."""
    tints_outside: bool = True
    """Whether the points outside the fit range keep the colour that tells their series."""
    residuals_of: Curve | None = None
    """Draws the points' residuals from this curve in their place."""

    def style_of(self, kind: Kind) -> Style:
        if kind in _AT_INFINITY:
            return replace(self.style, shape=_AT_INFINITY[kind])
        if kind not in _KIND_STYLES:
            return self.style
        style = replace(_KIND_STYLES[kind], error_bars=self.style.error_bars)
        if kind != Kind.OUTSIDE:
            return style
        if self.style.colour == Ink.DATA or not self.tints_outside:
            return replace(style, marked=self.style.marked)
        return replace(self.style, face=Face.OPEN, opacity=0.5)


@dataclass(frozen=True, eq=False)
class Components(Layer):
    """The peaks or other terms of a sum, each on the baseline."""

    parts: Parts
    x_range: Range | None = None
    colour: Ink | Colour | None = None
    """Of them all, in place of one each."""

    def style_of(self, place: int) -> Style:
        own = component_style(place)
        return replace(own, colour=self.colour) if self.colour else own


@dataclass(frozen=True, eq=False)
class PeakGrips(Layer):
    """Where the pointer can take hold of each peak."""

    parts: Parts


@dataclass(frozen=True, eq=False)
class Candidates(Layer):
    """The curves that a search tried."""

    model: Model
    trials: Trials
    style: Style


@dataclass(frozen=True, eq=False)
class Line(Layer):
    """A NaN breaks it, so one line can hold several contours."""

    x: ArrayLike
    y: ArrayLike
    style: Style = _PLAIN


@dataclass(frozen=True, eq=False)
class Rule(Layer):
    """A line right across the panel: upright at ``x``, or level at ``y``."""

    style: Style
    x: float | None = None
    y: float | None = None


@dataclass(frozen=True, eq=False)
class Bars(Layer):
    x: ArrayLike
    heights: ArrayLike
    width: float
    style: Style = _PLAIN


@dataclass(frozen=True, eq=False)
class Band(Layer):
    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    style: Style = _PLAIN


@dataclass(frozen=True, eq=False)
class Area(Layer):
    """A tinted polygon, with its outline."""

    x: ArrayLike
    y: ArrayLike
    style: Style = _PLAIN


@dataclass(frozen=True, eq=False)
class Image(Layer):
    """Shades from 0 for no ink to 1, on an even grid whose first row is the lowest."""

    x: Range
    y: Range
    """Of the centres of the first and last cell."""
    shades: Floats
    style: Style = _PLAIN


@dataclass(frozen=True, eq=False)
class Map(Layer):
    """Values as colours, with a colour bar beside the panel. A NaN is grey."""

    x: Floats
    y: Floats
    """The edges of the cells, rising."""
    values: Floats
    """With a row for each y."""
    colours: ColourScale


@dataclass(frozen=True, eq=False)
class Handle(Layer):
    """Where the pointer can take hold of something. Only the screen shows it."""

    x: float
    y: float
    style: Style
    number: int = 0


@dataclass(frozen=True, eq=False)
class Note(Layer):
    x: float
    y: float
    text: str
    style: Style = DATA
    above: bool = False
    """Whether it stands bare above the point and reaches inwards, as the name of a curve does."""


def markers(x: ArrayLike, y: ArrayLike, style: Style = DATA, label: str = "") -> Scatter:
    return Scatter(Points.of(x, y), style, label=label)


@dataclass(frozen=True)
class Axis:
    title: str = ""
    log: bool = False
    range: Range | None = None
    """By default, what the layers need."""
    names: tuple[str, ...] = ()
    """Written at 0, 1, 2… in place of numbers."""
    whole: bool = False
    """Whether only whole numbers get a tick."""
    about_zero: float | None = None
    """For residuals: it follows the points in view, and reaches at least this far each way."""
    flipped: bool = False
    """Whether it runs the other way, as the rows of an image do."""
    limits: tuple[float | None, float | None] = (None, None)
    """The user's own ends. Each takes the place of that end of the range."""
    step: float | None = None
    ticks: tuple[float, ...] = ()
    minor: bool | None = None
    grid: bool | None = None
    """These four are as in ``AxisLook``."""
    power: int = 0
    """The numbers along it count in 10 to this power of the layers' unit."""
    key: str = ""
    """What the user's settings go by: the title that it would have by itself."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "key", self.key or self.title)


@dataclass(frozen=True, eq=False)
class Panel:
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    """In the order of the legend."""
    title: str = ""
    fit_range: Range | None = None
    """What lies outside it is shaded."""
    height: float = 1.0
    """In a stack, as a share of the first panel's."""
    equal_scales: bool = False
    """Whether a circle is round. An automatic axis widens for it, or else the pane shrinks."""
    twin: "Panel | None" = None
    """What goes by a second y axis, on the right. Its x axis is this panel's."""

    @property
    def with_twin(self) -> tuple["Panel", ...]:
        return (self, self.twin) if self.twin else (self,)

    @property
    def proportions(self) -> float | None:
        """The height over the width that its pane must have, if any."""
        across, up = self.x.range, self.y.range
        if not (self.equal_scales and across and up):
            return None
        return (up[1] - up[0]) / (across[1] - across[0])

    @property
    def colours(self) -> ColourScale | None:
        """For its colour bar."""
        return next((each.colours for each in self.layers if isinstance(each, Map)), None)


@dataclass(frozen=True)
class Partner:
    """Another member of a global fit, or the fit of another stretch."""

    name: str
    model: Model | None
    """None if it has the same formula."""
    parameters: Sequence[Quoted]
    """Those that it does not share."""
    key: str = ""
    """The ``Layer.key`` of its curve, whose marker and line stand before its name."""
    subject: str = ""
    """What stands left of the equals sign of its own formula."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Summary:
    """The formula and the fitted values, for a box in an exported figure."""

    name: str
    """Says whose values they are, where a figure shows several data sets."""
    alarm: str
    model: Model
    subject: str
    """What stands left of the formula's equals sign."""
    parameters: Sequence[Quoted]
    derived: Sequence[Quoted]
    peaks: Sequence[Sequence[str]]
    """A table, with its headings."""
    peak_parameters: Collection[str]
    """Those that the table makes needless."""
    partners: Sequence[Partner]
    quality: Sequence[str]
    key: str = ""
    """As a partner's."""


@dataclass(frozen=True, eq=False)
class Chart:
    panels: Sequence[Panel]
    caption: str = ""
    """Set under an exported figure."""
    alarm: str = ""
    """The verdict on a failed fit behind it, which no export leaves out."""
    stacked: bool = False
    """Whether the panels share the first one's x axis, in one column. If not, they fill a grid."""
    notices: Sequence[str] = ()
    """What was left out in making it. ``omissions`` has these and the rest."""
    summary: Summary | None = None

    @property
    def omissions(self) -> list[str]:
        """All that it cannot show, with the axes that it has now."""
        hidden: dict[str, dict[Points, int]] = {"x": {}, "y": {}}
        for panel in self.panels:
            x = self.panels[0].x if self.stacked else panel.x
            for own, layer in ((it, layer) for it in panel.with_twin for layer in it.layers):
                if isinstance(layer, Scatter) and layer.residuals_of is None:
                    for side in (side for side, axis in (("x", x), ("y", own.y)) if axis.log):
                        hidden[side][layer.points] = layer.points.extent(side, True).hidden
        return [
            f"{counted(count)} with {which} cannot be shown on a log axis"
            for side, which in (("x", "x < 0"), ("y", "y ≤ 0"))
            if (count := sum(hidden[side].values()))
        ] + [*self.notices]

    @property
    def labels(self) -> list[str]:
        """Those that the layers give the legend."""
        panels = (each for panel in self.panels for each in panel.with_twin)
        return [layer.label for panel in panels for layer in panel.layers if layer.label]
