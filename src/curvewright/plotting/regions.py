"""Where each part of a figure is in its preview, for the pointer to pick and drag."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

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
    """From the upper left corner of the page. Those of a proof are in its image's pixels."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def around(cls, rects: Iterable["Rect"]) -> "Rect":
        lefts, tops, rights, bottoms = zip(
            *((it.left, it.top, it.right, it.bottom) for it in rects), strict=True
        )
        return cls(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))

    @classmethod
    def through(cls, places: Floats) -> "Rect":
        """The smallest that holds these rows of x, y."""
        first, last = np.nanmin(places, axis=0), np.nanmax(places, axis=0)
        return cls(*first.tolist(), *(last - first).tolist())

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def grown(self, by: float) -> "Rect":
        return Rect(self.left - by, self.top - by, self.width + 2 * by, self.height + 2 * by)

    def within(self, bounds: "Rect") -> "Rect":
        """Moved as little as need be."""
        left = max(min(self.left, bounds.right - self.width), bounds.left)
        top = max(min(self.top, bounds.bottom - self.height), bounds.top)
        return self._replace(left=left, top=top)

    def cut_to(self, bounds: "Rect") -> "Rect":
        left, top = max(self.left, bounds.left), max(self.top, bounds.top)
        right, bottom = min(self.right, bounds.right), min(self.bottom, bounds.bottom)
        return Rect(left, top, max(right - left, 0), max(bottom - top, 0))

    def overlaps(self, other: "Rect") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom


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
