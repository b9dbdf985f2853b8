"""An analysis plot as plain data, which the window and the exported file both draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from numpy.typing import ArrayLike

from curvewright.arrays import Floats
from curvewright.models.model import Model
from curvewright.plotting.layout.scales import Range
from curvewright.plotting.style import Ink as Ink
from curvewright.plotting.style import Style

SERIES_INKS = (Ink.FIT, Ink.GUESS, Ink.CANDIDATE, Ink.SELECTION, Ink.BAD, Ink.DATA)
SOLID, DASHED, DOTTED, DASH_DOT = (), (4.0, 2.5), (1.0, 2.0), (6.0, 2.0, 1.0, 2.0)
SERIES_DASHES = (SOLID, DASHED, DOTTED, DASH_DOT)
"""Cycle through these and ``SERIES_INKS`` together, so that colour is never the only signal."""


class Shape(StrEnum):
    DOT = "dot"
    RING = "ring"
    CROSS = "cross"
    PLUS = "plus"
    DIAMOND = "diamond"
    SQUARE = "square"


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    label: str = ""
    """For the key. Layers with the same label share one entry."""
    ink: Ink = Ink.FIT
    framed: bool = True
    """Whether the axes make room for it."""


@dataclass(frozen=True, eq=False)
class Line(Layer):
    """A NaN breaks it, so one line can hold several contours."""

    x: ArrayLike
    y: ArrayLike
    dashes: tuple[float, ...] = SOLID
    width: float = 2.0


@dataclass(frozen=True, eq=False)
class Markers(Layer):
    """Any number of them: those that would hide each other are left out."""

    x: ArrayLike
    y: ArrayLike
    error: ArrayLike | None = None
    shape: Shape = Shape.DOT
    size: float | None = None
    """In pixels. By default it falls as the markers get more."""


@dataclass(frozen=True, eq=False)
class Curve(Layer):
    """A model at given values."""

    model: Model
    values: Floats
    style: Style
    x_range: Range | None = None
    """Where it ends."""


@dataclass(frozen=True, eq=False)
class Bars(Layer):
    x: ArrayLike
    heights: ArrayLike
    width: ArrayLike = 0.8


@dataclass(frozen=True, eq=False)
class Band(Layer):
    x: ArrayLike
    low: ArrayLike
    high: ArrayLike


@dataclass(frozen=True, eq=False)
class Area(Layer):
    """A filled polygon."""

    x: ArrayLike
    y: ArrayLike


@dataclass(frozen=True, eq=False)
class Rule(Layer):
    """A line right across the panel: upright at ``x``, or level at ``y``."""

    x: float | None = None
    y: float | None = None
    dashes: tuple[float, ...] = DASHED


@dataclass(frozen=True, eq=False)
class Image(Layer):
    """Shades from 0 for no ink to 1, on an even grid whose first row is the lowest."""

    x: Range
    y: Range
    """Of the centres of the first and last cell."""
    shades: Floats


@dataclass(frozen=True, eq=False)
class Note(Layer):
    x: float
    y: float
    text: str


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


@dataclass(frozen=True, eq=False)
class Panel:
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    """Later ones are drawn over earlier ones."""
    title: str = ""


@dataclass(frozen=True, eq=False)
class Chart:
    panels: Sequence[Panel]
    caption: str = ""
    """Set under an exported figure."""
    alarm: str = ""
    """The verdict on a failed fit behind it, which no export leaves out."""

    @property
    def key(self) -> dict[str, Layer]:
        found: dict[str, Layer] = {}
        for panel in self.panels:
            for layer in panel.layers:
                if layer.label:
                    found.setdefault(layer.label, layer)
        return found
