"""The cropped part of a surface, in cells that are few enough to draw on every frame."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from curvewright.arrays import Floats, Indices
from curvewright.data.lattice import Lattice
from curvewright.models.model import blocks
from curvewright.pacing import let_others_run
from curvewright.plotting.chart import Curve
from curvewright.plotting.layout.scales import Range
from curvewright.plotting.points import CHUNK, Points

Place = tuple[float, float]

_PIXELS_OF_A_GUESS = 70_000


@dataclass(frozen=True, eq=False)
class Side:
    """The columns or the rows within the crop."""

    first: int
    levels: Floats
    """Their coordinates."""
    width: int
    """How many of them a cell has."""
    edges: Floats
    """Of the cells."""

    @staticmethod
    def of(levels: Floats, ends: Range | None, most: int) -> "Side":
        """A crop that holds nothing shows the whole, so that it can be made again."""
        low, high = ends or (-np.inf, np.inf)
        inside = np.flatnonzero((levels >= low) & (levels <= high))
        first, stop = (int(inside[0]), int(inside[-1]) + 1) if len(inside) else (0, len(levels))
        padded = np.pad(levels, 1, "reflect", reflect_type="odd")
        edges, width = (padded[1:] + padded[:-1]) / 2, -(-(stop - first) // most)
        return Side(first, levels[first:stop], width, np.r_[edges[first:stop:width], edges[stop]])

    @property
    def range(self) -> Range:
        return float(self.edges[0]), float(self.edges[-1])

    @property
    def middles(self) -> Indices:
        """The place among the levels of one near the middle of each cell."""
        starts = np.arange(0, len(self.levels), self.width)
        return np.minimum(starts + self.width // 2, len(self.levels) - 1)

    def nearest(self, value: float) -> int:
        return int(np.abs(self.levels - value).argmin())


class Compared(NamedTuple):
    """A curve's maps, and the pixel where it stands out most."""

    model: Floats
    residuals: Floats
    peak: Place


class Cells:
    """Each shows the mean of the points in it that the fit uses."""

    def __init__(
        self, lattice: Lattice, points: Points, crop: tuple[Range | None, ...], most: int
    ) -> None:
        self.x, self.y = Side.of(lattice.x, crop[0], most), Side.of(lattice.y, crop[1], most)
        self.shape = len(self.y.edges) - 1, len(self.x.edges) - 1
        self._points = points
        positions = np.full(lattice.shape, -1)
        positions.ravel()[lattice.cells[points.rows]] = np.arange(len(points))
        rows, columns = (slice(it.first, it.first + len(it.levels)) for it in (self.y, self.x))
        self._positions: Indices = positions[rows, columns]
        """Of each pixel's point. An empty one has −1."""
        self._is_used = np.append(points.used, False)
        self._fit: tuple[object, Compared] | None = None

    @cached_property
    def _every_pixel(self) -> tuple[Indices, Indices]:
        return self._used(1)

    @cached_property
    def _some_pixels(self) -> tuple[Indices, Indices]:
        return self._used(math.ceil(math.sqrt(self._positions.size / _PIXELS_OF_A_GUESS)))

    def _used(self, stride: int) -> tuple[Indices, Indices]:
        """The positions of the points that are used, and their cells."""
        y, x = (np.arange(0, len(it.levels), min(stride, it.width)) for it in (self.y, self.x))
        positions = self._positions[np.ix_(y, x)]
        cells = np.add.outer(y // self.y.width * self.shape[1], x // self.x.width)
        is_used = self._is_used[positions]
        return positions[is_used], cells[is_used]

    def _means(self, cells: Indices, values: Floats) -> Floats:
        size = self.shape[0] * self.shape[1]
        with np.errstate(all="ignore"):
            means = np.bincount(cells, values, size) / np.bincount(cells, None, size)
        return np.where(np.isfinite(means), means, np.nan).reshape(self.shape)

    @cached_property
    def data(self) -> Floats:
        positions, cells = self._every_pixel
        return self._means(cells, self._points.y[positions])

    @property
    def left_out(self) -> int:
        """The number of pixels that are empty or that the fit does not use."""
        return self._positions.size - len(self._every_pixel[0])

    @cached_property
    def peak(self) -> Place:
        """Where the data stand out most from their usual level, other than in one hot pixel."""
        known = np.isfinite(self.data)
        usual = np.median(self.data[known] if known.any() else 0)
        y, x = (np.arange(len(it.levels)) for it in (self.y, self.x))
        if self.x.width * self.y.width > 1:
            row, column = divmod(int(np.nan_to_num(abs(self.data - usual)).argmax()), self.shape[1])
            y, x = y[abs(y // self.y.width - row) < 2], x[abs(x // self.x.width - column) < 2]
        positions = self._positions[np.ix_(y, x)]
        heights = np.zeros(positions.shape)
        is_used = self._is_used[positions]
        heights[is_used] = self._points.y[positions[is_used]] - usual
        near = sliding_window_view(np.pad(heights, 1), (3, 3)).reshape(-1, 9)
        trimmed = near.sum(axis=1) - near.max(axis=1) - near.min(axis=1)
        row, column = divmod(int(np.abs(trimmed).argmax()), len(x))
        return float(self.x.levels[x[column]]), float(self.y.levels[y[row]])

    def of_fit(self, curve: Curve) -> Compared:
        """From every pixel. The last is kept, since it is asked for on every frame."""
        key = curve.model, curve.values.tobytes()
        if (known := self._fit) is None or known[0] != key:
            known = self._fit = key, self._compared(curve, *self._every_pixel)
        return known[1]

    def of_guess(self, curve: Curve) -> Compared:
        """From some pixels of each cell, which is quick enough to follow a slider."""
        return self._compared(curve, *self._some_pixels)

    def _compared(self, curve: Curve, positions: Indices, cells: Indices) -> Compared:
        heights, residuals = np.empty((2, len(positions)))
        for block in blocks(len(positions), CHUNK):
            let_others_run()
            some = self._points.subset(positions[block])
            heights[block] = curve.at(*some.variables)
            residuals[block] = (
                curve.residuals(some).y if some.has_pulls else some.y - heights[block]
            )
        model = self._means(cells, heights)
        # The model goes on where pixels are left out, as at the top of a saturated spot.
        row, column = np.nonzero(np.isnan(model))
        gaps = self.x.levels[self.x.middles[column]], self.y.levels[self.y.middles[row]]
        model[row, column] = filled = curve.at(*gaps)
        heights = np.append(heights, filled)
        usual = np.median(np.nan_to_num(heights[:: 1 + len(heights) // 2000]))
        with np.errstate(all="ignore"):
            best = int(np.nan_to_num(np.abs(heights - usual), posinf=0).argmax())
        x, y = (
            float(own[positions[best]] if best < len(positions) else gap[best - len(positions)])
            for own, gap in zip(self._points.variables, gaps, strict=True)
        )
        return Compared(model, self._means(cells, residuals), (x, y))

    def covers(self, place: Place) -> bool:
        sides = zip((self.x, self.y), place, strict=True)
        return all(side.edges[0] <= at <= side.edges[-1] for side, at in sides)

    def snapped(self, place: Place) -> Place:
        """To the nearest pixel within the crop."""
        x, y = (it.levels[it.nearest(at)] for it, at in zip((self.x, self.y), place, strict=True))
        return float(x), float(y)

    def cut(self, place: Place, along: int) -> Points:
        """The row or the column through it, with only that variable."""
        x, y = place
        line = (
            self._positions[:, self.x.nearest(x)] if along else self._positions[self.y.nearest(y)]
        )
        points = self._points.subset(np.sort(line[line >= 0]))
        return replace(points, variables=(points.variables[along],), sigma_x=None)
