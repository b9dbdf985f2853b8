"""What the user has set in a figure. A field that is None is left to the program.

Lengths are in points, at the usual size of lettering. Text may hold ``$…$``, which is typeset.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Marker(StrEnum):
    NONE = "none"
    CIRCLE = "circle"
    SQUARE = "square"
    DIAMOND = "diamond"
    UP = "up"
    DOWN = "down"
    STAR = "star"
    PLUS = "plus"
    CROSS = "cross"


class Dash(StrEnum):
    NONE = "none"
    SOLID = "solid"
    DASHED = "dashed"
    DOTTED = "dotted"
    DASH_DOT = "dash-dot"


class Whiskers(StrEnum):
    """How error bars are drawn."""

    NONE = "none"
    PLAIN = "plain"
    CAPPED = "capped"


@dataclass(frozen=True)
class SeriesLook:
    """Of some points and their curve, in every panel that shows them."""

    name: str | None = None
    """An empty one keeps it out of the legend."""
    colour: str | None = None
    """As ``#rrggbb``."""
    marker: Marker | None = None
    filled: bool | None = None
    size: float | None = None
    joined: bool | None = None
    """Whether a thin line runs from point to point."""
    error_bars: Whiskers | None = None
    line: Dash | None = None
    width: float | None = None


@dataclass(frozen=True)
class AxisLook:
    title: str | None = None
    log: bool | None = None
    low: float | None = None
    high: float | None = None
    reversed: bool | None = None
    step: float | None = None
    """From one numbered tick to the next."""
    ticks: tuple[float, ...] = ()
    """The values that get a number, in place of a step."""
    minor: bool | None = None
    grid: bool | None = None


class Place(StrEnum):
    AUTOMATIC = "automatic"
    """Where it hides nothing."""
    ABOVE = "above"
    BENEATH = "beneath"
    BESIDE = "beside"
    UPPER_LEFT = "upper-left"
    UPPER_RIGHT = "upper-right"
    LOWER_LEFT = "lower-left"
    LOWER_RIGHT = "lower-right"
    NOWHERE = "nowhere"


@dataclass(frozen=True)
class Spot:
    """A point of a subplot's first pane, in shares of its size from the lower left corner."""

    x: float
    y: float


@dataclass(frozen=True)
class Placement:
    """Of a legend or a box of values."""

    place: Place = Place.AUTOMATIC
    spot: Spot | None = None
    """Its upper left corner, once it has been dragged. It overrules ``place``."""
    framed: bool | None = None
    columns: int | None = None
    omitted: tuple[str, ...] = ()
    """The keys of the legend's series, or the names of the box's quantities, to leave out."""


class AnnotationKind(StrEnum):
    TEXT = "text"
    ARROW = "arrow"
    VERTICAL = "vertical"
    HORIZONTAL = "horizontal"


@dataclass(frozen=True)
class Reference:
    """A member of a fit, by its ``Dataset.key``."""

    fit: str
    series: str

    @property
    def key(self) -> str:
        """The ``Layer.key`` of its points and curve. That of an output adds ``/`` and its name."""
        return f"{self.fit}:{self.series}"

    @staticmethod
    def in_key(key: str) -> "Reference | None":
        """A key that is a label may pass for one too, which then is no member of any project."""
        fit, colon, series = key.partition("/")[0].partition(":")
        return Reference(fit, series) if colon else None


@dataclass(frozen=True)
class Annotation:
    """A note, an arrow or a reference line. It is in the data's units, and so stays by its data."""

    kind: AnnotationKind
    x: float = 0.0
    y: float = 0.0
    """Of a text's centre, an arrow's tail, or a line."""
    text: str = ""
    """``{tau}`` stands for that fitted value with its error and unit."""
    tip: tuple[float, float] | None = None
    """Of an arrow."""
    follows: str = ""
    """The parameter or derived quantity that a line stands at."""
    fit: Reference | None = None
    """Whose values it uses. None takes the subplot's first fit."""
    pane: int = 0
    colour: str | None = None
    line: Dash | None = None
    size: float | None = None
    """Of its lettering, as a share of the usual."""
    on_right: bool = False
    """Whether y is on the second axis, as it is for a line that follows a series there."""

    @property
    def quotes(self) -> bool:
        """Whether it may use a fitted value."""
        return bool(self.follows) or "{" in self.text


@dataclass(frozen=True)
class Inset:
    host: str
    """The id of the subplot that it lies in."""
    corner: Spot | None = None
    """Its lower left one. None finds an empty place."""
    width: float = 0.38
    height: float = 0.38
    """As shares of the host's first pane."""


RIGHT = " (right)"
"""Ends the key of a second y axis that has the quantity of the first."""
OWN = "own"
"""The id of the subplot that a figure begins with."""


@dataclass(frozen=True)
class Subplot:
    """What the user calls a panel: one lettered plot, with its residuals. Or else an inset."""

    id: str = OWN
    shown: tuple[Reference, ...] | None = None
    """None follows the plot that the figure belongs to."""
    view: str | None = None
    """As in ``FigureSetup``, like the next seven. None follows the window while ``shown`` does,
    and is otherwise the default."""
    residuals: bool | None = None
    band: bool | None = None
    prediction_band: bool | None = None
    components: bool | None = None
    replicates: str | None = None
    unobserved: tuple[str, ...] | None = None
    cut: tuple[float, float] | None = None
    hidden: tuple[str, ...] = ()
    right: tuple[str, ...] = ()
    """These two hold the ``Layer.key`` of the series that are left out, and of those that go by a
    second y axis."""
    title: str = ""
    axes: Mapping[str, AxisLook] = field(default_factory=dict)
    """By ``Axis.key``, so that another column brings its own."""
    offset: float = 0.0
    """Lifts each series above the one before, by this share of the tallest one's height."""
    legend: Placement = Placement()
    box: Placement = Placement()
    annotations: tuple[Annotation, ...] = ()
    inset: Inset | None = None


class Letters(StrEnum):
    """How several subplots are marked."""

    LOWER = "a"
    UPPER = "A"
    BRACKETED = "(a)"
    NONE = "none"


@dataclass(frozen=True)
class Arrangement:
    columns: int | None = None
    share_x: bool = False
    share_y: bool = False
    """A shared axis has one range, and is numbered once in each column or row."""
    letters: Letters = Letters.LOWER


@dataclass(frozen=True)
class Theme:
    """What holds for the whole of a figure, whatever it shows."""

    font: str = ""
    boxed: bool = True
    """Whether the frame has all four sides."""
    ticks_inside: bool = True
    grid: bool = False
    series: tuple[SeriesLook, ...] = ()
    """Taken in turn by the series. What is set for one series goes first."""
