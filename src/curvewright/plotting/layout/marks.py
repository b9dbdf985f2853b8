"""The few kinds of mark that a renderer draws, in pixels from the pane's lower left corner."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.plotting.chart import Layer, Panel
from curvewright.plotting.colour_scales import Colours
from curvewright.plotting.layout.scales import Frame, Range
from curvewright.plotting.points import Kind
from curvewright.plotting.style import Style


@dataclass(frozen=True, eq=False)
class Mark:
    style: Style
    _: KW_ONLY
    label: str = ""
    """For the legend."""
    lift: float = 0.0
    """Added to its layer's depth."""


@dataclass(frozen=True, eq=False)
class Stroke(Mark):
    path: Floats
    """Rows of x, y. A NaN breaks the line."""
    hairline: bool = False
    smooth: bool = True
    """These two spare the screen time, where lines are long or many."""


@dataclass(frozen=True, eq=False)
class Fill(Mark):
    path: Floats
    edge: Style | None = None


@dataclass(frozen=True, eq=False)
class Segments(Mark):
    """Error bars, or the strokes of a cloud."""

    ends: Floats
    """Rows of x₀, y₀, x₁, y₁, upright or level."""


@dataclass(frozen=True, eq=False)
class Stamps(Mark):
    places: Floats = field(default_factory=lambda: np.empty((0, 2)))


@dataclass(frozen=True, eq=False)
class Raster(Mark):
    x: Range
    y: Range
    """These two hold the outer edges."""
    opacity: Floats


@dataclass(frozen=True, eq=False)
class Picture(Mark):
    """Cells with sharp edges, each of its own colour."""

    x: Range
    y: Range
    """These two hold the outer edges, the lower first."""
    colours: Colours
    """With the lowest row first."""


class Backing(Enum):
    NONE = auto()
    BACKGROUND = auto()
    FLAG = auto()
    """A box in the colour of the curve that it names."""


@dataclass(frozen=True, eq=False)
class Text(Mark):
    text: str
    x: float
    y: float
    """Of its centre."""
    backing: Backing = Backing.NONE
    align: Literal["left", "center", "right"] = "center"
    """Which part of it is at x."""


@dataclass(frozen=True, eq=False)
class PlacedPoints(Mark):
    """Not drawn: where the points of one kind are, for the pointer to pick and labels to avoid."""

    kind: Kind
    rows: Indices
    x: Floats
    y: Floats
    size: float


@dataclass(frozen=True, eq=False)
class Grip(Mark):
    """Where a peak or a ``Handle`` can be taken hold of. Only the screen has them."""

    term: int
    side: int
    """0 for its top, and −1 or 1 for a flank at half height."""
    x: float
    y: float


_M = TypeVar("_M", bound=Mark)


@dataclass(frozen=True, eq=False)
class Pane:
    """A panel, laid out at one size."""

    panel: Panel
    frame: Frame
    layers: Mapping[Layer, list[Mark]]
    fit_range: Range | None
    twin: "Pane | None" = None
    """Of the panel's twin, on the same x scale."""

    @cached_property
    def marks(self) -> list[Mark]:
        """In the order of drawing, with text on top."""
        depths = {
            mark: (isinstance(mark, Text), layer.depth + mark.lift)
            for layer, marks in self.layers.items()
            for mark in marks
        }
        return sorted(depths, key=depths.__getitem__)

    @property
    def points(self) -> list[PlacedPoints]:
        """Those that are not in the background."""
        front = (marks for layer, marks in self.layers.items() if layer.depth >= 0)
        return [mark for marks in front for mark in marks if isinstance(mark, PlacedPoints)]

    def find(self, kind: type[_M], within: type[Layer] = Layer) -> list[_M]:
        """The marks of this kind that the layers of that kind have."""
        found = (marks for layer, marks in self.layers.items() if isinstance(layer, within))
        return [mark for marks in found for mark in marks if isinstance(mark, kind)]


def legend_of(panes: Iterable[Pane]) -> dict[str, Mark]:
    """The first mark that has each label."""
    found: dict[str, Mark] = {}
    both = (each for pane in panes for each in (pane, pane.twin) if each)
    for mark in (mark for pane in both for mark in pane.find(Mark) if mark.label):
        found.setdefault(mark.label, mark)
    return found


def sample_of(mark: Mark, width: float, height: float) -> Stroke | Stamps | Fill:
    """What stands for the mark in a legend, within a box of this size."""
    size = np.array([width, height])
    if isinstance(mark, Stroke):
        return Stroke(mark.style, size * [[0, 0.5], [1, 0.5]])
    if isinstance(mark, Stamps):
        return Stamps(replace(mark.style, size=7.5), size * [[0.5, 0.5]])
    box = size * [[0, 0.2], [0, 0.8], [1, 0.8], [1, 0.2], [0, 0.2]]
    if isinstance(mark, Fill):
        return Fill(mark.style, box, mark.edge)
    return Fill(replace(mark.style, opacity=0.35), box)
