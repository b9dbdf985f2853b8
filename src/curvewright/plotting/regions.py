"""Where each part of a figure is in its preview, for the pointer to pick and drag."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from curvewright.arrays import Floats
from curvewright.plotting.layout.scales import Frame


class Target(Enum):
    TITLE = auto()
    SUBPLOT = auto()
    """The inside of a pane, or a subplot's letter or title."""
    AXIS = auto()
    SERIES = auto()
    LEGEND = auto()
    BOX = auto()
    ANNOTATION = auto()
    TIP = auto()
    """Of an arrow."""


class Pick(NamedTuple):
    target: Target
    subplot: str = ""
    """Its id."""
    key: str = ""
    """``Axis.key``, ``Layer.key``, or an annotation's place among its subplot's."""


class Rect(NamedTuple):
    """In pixels of the image, from its upper left corner."""

    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Region:
    pick: Pick
    rect: Rect
    places: Floats | None = None
    """Rows of x, y, for a part that does not fill its rectangle. A NaN breaks a line."""
    joined: bool = False
    """Whether the places are the corners of a line, rather than markers."""


@dataclass(frozen=True, eq=False)
class PaneArea:
    subplot: str
    pane: int
    rect: Rect
    frame: Frame
    """Its scales, whose pixels are the image's, from the rectangle's lower left corner."""


@dataclass(frozen=True, eq=False)
class Proof:
    """A figure as an image, with what is where."""

    png: bytes
    regions: Sequence[Region]
    """Later ones lie over earlier ones."""
    panes: Sequence[PaneArea]
    notices: Sequence[str]
    """What the figure cannot show. The user is told, and its reader is not."""
