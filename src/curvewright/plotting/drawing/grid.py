"""Sets frames in rows and columns, with room between them for what reaches out from each."""

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from curvewright.plotting.regions import Rect

GAP = 6.0
"""In points, for the usual size of lettering."""
_CLOSE = 0.3
_FREE_ROUNDS = 4
"""After these a reach only grows, or a title could wrap and unwrap by turns for ever."""
MOST_ROUNDS = 16


class Reach(NamedTuple):
    """How far the lettering goes beyond each side of a frame."""

    left: float = 0.0
    top: float = 0.0
    right: float = 0.0
    bottom: float = 0.0

    @classmethod
    def of(cls, frame: Rect, parts: Iterable[Rect]) -> "Reach":
        ink = Rect.around([frame, *parts])
        before = frame.left - ink.left, frame.top - ink.top
        return cls(*before, ink.right - frame.right, ink.bottom - frame.bottom)


class LastRow(Enum):
    """Where the frames of an incomplete row go."""

    IN_COLUMNS = auto()
    CENTRED = auto()
    SPREAD = auto()


class Grid:
    """The frames are equally wide. Their reaches begin as guesses, and ``settle`` mends them."""

    def __init__(self, reaches: Sequence[Reach], columns: int, zoom: float) -> None:
        self._reaches, self._zoom, self._rounds = np.array(reaches), zoom, 0
        self.count, self.columns = len(reaches), columns
        self.rows = math.ceil(self.count / columns)
        self.last_row = LastRow.IN_COLUMNS
        self.clearance = GAP * zoom, GAP * zoom
        """Between the lettering of neighbours, across and down."""

    @property
    def _spread(self) -> int:
        """How many frames share the last row's whole width."""
        rest = self.count % self.columns
        return rest if self.last_row == LastRow.SPREAD and rest > 1 else 0

    def reach_at(self, index: int) -> Reach:
        """The furthest in that frame's column, and in its row."""
        row, column = divmod(index, self.columns)
        in_columns = self._reaches[: self.count - self._spread]
        left, _, right, _ = in_columns[column :: self.columns].max(axis=0).tolist()
        _, top, _, bottom = self._reaches[row * self.columns :][: self.columns].max(axis=0).tolist()
        return Reach(left, top, right, bottom)

    @property
    def reach(self) -> Reach:
        """Of the whole."""
        first, right = self.reach_at(0), self.reach_at(self.columns - 1).right
        return first._replace(right=right, bottom=self.reach_at(self.count - 1).bottom)

    def gaps_across(self) -> list[float]:
        at = self.reach_at
        needs = (at(n).right + at(n + 1).left for n in range(self.columns - 1))
        return [max(each + self.clearance[0], GAP * self._zoom) for each in needs]

    def gaps_down(self) -> list[float]:
        at, step = self.reach_at, self.columns
        needs = (at(n * step).bottom + at((n + 1) * step).top for n in range(self.rows - 1))
        return [max(each + self.clearance[1], GAP * self._zoom) for each in needs]

    def frame_width(self, width: float) -> float:
        """Where they and the gaps between them take this much."""
        return (width - sum(self.gaps_across())) / self.columns

    def frames(self, whole: Rect, shares: Sequence[float]) -> list[Rect]:
        """They fill the rectangle, and the rows' heights are as the shares."""
        across, down = np.array(self.gaps_across()), np.array(self.gaps_down())
        width = max(self.frame_width(whole.width), 1.0)
        heights = np.multiply(shares, max(whole.height - down.sum(), 1.0) / sum(shares))
        lefts = whole.left + np.r_[0, np.cumsum(width + across)]
        tops = whole.top + np.r_[0, np.cumsum(heights[:-1] + down)]
        rows = zip(tops.tolist(), heights.tolist(), strict=True)
        found = [Rect(x, top, width, height) for top, height in rows for x in lefts.tolist()]
        found, rest = found[: self.count], self.count % self.columns
        if self._spread:
            row = Grid([Reach(*each) for each in self._reaches[-rest:]], rest, self._zoom)
            found[-rest:] = row.frames(found[-rest]._replace(width=whole.width), [1])
        elif rest and self.last_row == LastRow.CENTRED:
            shift = (whole.right - found[-1].right) / 2
            found[-rest:] = [each._replace(left=each.left + shift) for each in found[-rest:]]
        return found

    def settle(self, reaches: Sequence[Reach]) -> bool:
        """Takes the reaches as they were measured, and says whether the frames can stay."""
        needed = np.array(reaches)
        if self._rounds >= _FREE_ROUNDS:
            needed = np.maximum(needed, self._reaches)
        if np.abs(needed - self._reaches).max() < _CLOSE:
            self._rounds = 0
            return True
        self._reaches, self._rounds = needed, self._rounds + 1
        return False
