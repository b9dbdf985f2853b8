"""Measured points: where they are, their error bars, and whether the fit uses them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curvewright.arrays import Floats, Indices, Mask
from curvewright.fitting.noise.law import NoiseLaw
from curvewright.models.model import blocks
from curvewright.plotting.layout.scales import LARGEST, Frame, Range, Scale, is_drawable

_EDGE_INSET = 7.0
"""How far inside the frame a point beyond it is drawn, in pixels."""
_FAR = 0.35
"""How far an excluded point may lie beyond the others and still get room, in their heights."""
_SMALLEST_VARIANCE = 1e-12
CHUNK = 65_536


class Kind(IntEnum):
    """Each has a marker of its own shape. Later kinds are drawn over earlier ones."""

    OUTSIDE = 0
    USED = 1
    FAR_LEFT = 2
    FAR_RIGHT = 3
    DISCOUNTED = 4
    EXCLUDED = 5
    HELD_OUT = 6


class ErrorBars(Enum):
    """What the bars stand for, which decides the σ that a residual is divided by."""

    GIVEN = auto()
    SPREAD = auto()
    """Of replicates."""
    COUNTS = auto()
    """Poisson or binomial."""
    OF_CURVE = auto()
    MEANS = auto()
    """Of the replicates that are drawn as one point, though each is fitted."""


@dataclass(frozen=True)
class Extent:
    """How far the points and their error bars reach along one axis."""

    range: Range | None
    hidden: int
    """The number of points that a log axis cannot show."""
    zeros: int = 0
    """The number at x = 0, which a log axis shows behind a break."""


@dataclass(frozen=True, eq=False)
class Points:
    """Only rows that have both an x and a y. The rows of replicates are numbered on from Y's."""

    rows: Indices
    variables: tuple[Floats, ...]
    y: Floats
    sigma: Floats | None
    sigma_x: Floats | None
    kinds: NDArray[np.int8]
    middle: Floats | None = None
    """Of each error bar, where that is not y: the bars of counts are lopsided."""
    trials: Floats | None = None
    weighs_x: bool = False
    """Whether the fit uses ``sigma_x``."""
    errors: ErrorBars = ErrorBars.GIVEN
    law: NoiseLaw | None = None
    """Where the fit takes σ from the curve."""
    bin_width: float = 0.0
    parts: tuple["Points", ...] = ()
    """Those of each output, where a model has several. A subset has none."""
    _extents: dict[tuple[str, bool], Extent] = field(default_factory=dict, init=False, repr=False)
    _outliers: dict[bool, tuple[Range | None, "Points"]] = field(
        default_factory=dict, init=False, repr=False
    )

    @classmethod
    def of(cls, x: ArrayLike, y: ArrayLike) -> "Points":
        """Those of the pairs that are finite."""
        x, y = (np.ravel(np.asarray(each, float)) for each in (x, y))
        points = cls(np.arange(len(x)), (x,), y, None, None, np.full(len(x), Kind.USED, np.int8))
        return points.subset(np.isfinite(x) & np.isfinite(y))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def x(self) -> Floats:
        return self.variables[0]

    @property
    def bar_middle(self) -> Floats:
        return self.y if self.middle is None else self.middle

    @property
    def used(self) -> Mask:
        used: Mask = (self.kinds != Kind.OUTSIDE.value) & (self.kinds != Kind.EXCLUDED.value)
        used &= self.kinds != Kind.HELD_OUT.value
        return used

    @property
    def has_pulls(self) -> bool:
        """The spread of a few replicates is drawn, but is no yardstick for a residual."""
        return self.sigma is not None and self.errors not in (ErrorBars.SPREAD, ErrorBars.MEANS)

    def sigma_about(self, curve: Floats) -> Floats | None:
        """The σ in y that the fit gives each point, for this curve."""
        if self.sigma is None or not self.has_pulls:
            return None
        if self.errors == ErrorBars.COUNTS:
            chance = 1 if self.trials is None else (1 - curve) / self.trials
            return np.sqrt(np.maximum(curve * chance, _SMALLEST_VARIANCE))
        if self.middle is not None:
            return self.sigma + np.sign(curve - self.y) * (self.middle - self.y)
        if self.law is None:
            return self.sigma
        sigma = self.law.sigma(self.x, curve)
        return (
            sigma
            if self.errors == ErrorBars.OF_CURVE
            else sigma * self.sigma / self.law.sigma(self.x, self.y)
        )

    @cached_property
    def counts(self) -> dict[Kind, int]:
        return {kind: int(np.count_nonzero(self.kinds == kind.value)) for kind in Kind}

    def subset(self, positions: Indices | Mask | slice) -> "Points":
        return Points(
            self.rows[positions],
            tuple(each[positions] for each in self.variables),
            self.y[positions],
            None if self.sigma is None else self.sigma[positions],
            None if self.sigma_x is None else self.sigma_x[positions],
            self.kinds[positions],
            None if self.middle is None else self.middle[positions],
            None if self.trials is None else self.trials[positions],
            self.weighs_x,
            self.errors,
            self.law,
            self.bin_width,
        )

    @staticmethod
    def of_outputs(parts: Sequence["Points"]) -> "Points":
        return replace(Points.joined(parts), parts=tuple(parts)) if parts[1:] else parts[0]

    def by_output(self, change: Callable[["Points"], "Points"]) -> "Points":
        return Points.of_outputs([change(each) for each in self.parts or [self]])

    @staticmethod
    def joined(parts: Sequence["Points"]) -> "Points":
        """In the order of their rows."""
        if not parts[1:]:
            return parts[0]

        def joined(name: str) -> Any:
            arrays = [getattr(each, name) for each in parts]
            return None if any(each is None for each in arrays) else np.concatenate(arrays)

        variables = zip(*(each.variables for each in parts), strict=True)
        arrays = ("rows", "y", "sigma", "sigma_x", "kinds", "middle", "trials")
        return replace(
            parts[0],
            variables=tuple(map(np.concatenate, variables)),
            **{name: joined(name) for name in arrays},
        )

    def chunks(self) -> Iterator["Points"]:
        """Pieces small enough to stay in the cache, and to let other threads run between them."""
        return map(self.subset, blocks(len(self), CHUNK))

    def at_rows(self, rows: Indices) -> "Points":
        """Those of the table's rows that are points."""
        positions = np.searchsorted(self.rows, rows)
        found = positions < len(self)
        return self.subset(positions[found][self.rows[positions[found]] == rows[found]])

    def with_heights(self, y: Floats) -> "Points":
        return replace(self, y=y, sigma=None, sigma_x=None, middle=None, law=None)

    def across(self, scale: Scale) -> Floats:
        """The pixel of each x. An infinite x sits at the edge, as its model value can be finite."""
        pixels = scale.to_pixels(self.x)
        if (infinite := np.isinf(self.x)).any():
            pixels[infinite] = np.where(
                (self.x[infinite] < 0) != scale.flipped, _EDGE_INSET, scale.pixels - _EDGE_INSET
            )
        return pixels

    def rows_within(self, frame: Frame, across: Range, up: Range) -> Indices:
        """The table's rows whose points lie in this box of pixels."""
        x, y = self.across(frame.x), frame.y.to_pixels(self.y)
        return self.rows[(x >= across[0]) & (x <= across[1]) & (y >= up[0]) & (y <= up[1])]

    def extent(self, axis: str, log: bool) -> Extent:
        if (axis, log) not in self._extents:
            values, errors = (self.x, self.sigma_x) if axis == "x" else (self.y, self.sigma)
            middle = self.x if axis == "x" else self.bar_middle
            found = _extent(values, middle, errors, log)
            zeros = int(np.count_nonzero(values == 0)) if found.hidden and axis == "x" else 0
            self._extents[axis, log] = Extent(found.range, found.hidden - zeros, zeros)
        return self._extents[axis, log]

    def without_outliers(self, log: bool) -> tuple[Range | None, "Points"]:
        """The extent in y of all but the excluded points that lie far outside it, and those."""
        if log not in self._outliers:
            self._outliers[log] = self._find_outliers(log)
        return self._outliers[log]

    def _find_outliers(self, log: bool) -> tuple[Range | None, "Points"]:
        def extent_without(left_out: Mask) -> Range | None:
            y = np.where(left_out, np.nan, self.y)
            return _extent(y, self.bar_middle, self.sigma, log).range

        if self.counts[Kind.EXCLUDED]:
            outliers = self.kinds == Kind.EXCLUDED.value
            if (kept := extent_without(outliers)) and is_drawable(kept, log):
                scale = Scale(*kept, log, 1.0)
                outliers[outliers] = ~scale.covers(scale.to_pixels(self.y[outliers]), _FAR)
                if outliers.any():
                    return extent_without(outliers), self.subset(outliers)
        return self.extent("y", log).range, self.subset(slice(0))

    def held_within(self, scale: Scale) -> "Points":
        """Excluded points that the y axis has no room for sit at its edge, without their bars."""
        up = scale.to_pixels(self.y)
        off = (self.kinds == Kind.EXCLUDED.value) & np.isfinite(up) & ~scale.covers(up)
        low, high = scale.from_pixels([_EDGE_INSET, scale.pixels - _EDGE_INSET])
        y = np.where(off, np.where(up < 0, low, high), self.y)
        sigma = None if self.sigma is None else np.where(off, np.nan, self.sigma)
        return replace(self, y=y, sigma=sigma)


def _extent(values: Floats, middle: Floats, errors: Floats | None, log: bool) -> Extent:
    """It runs on the window's thread, so it goes through the points once, within the cache."""
    low = lowest = math.inf
    high = highest = -math.inf
    hidden = 0
    for block in blocks(len(values), CHUNK):
        some = values[block]
        shown: slice | Indices = slice(None)
        least, most = some.min(), some.max()
        if not (most < LARGEST and least > (0 if log else -LARGEST)):
            finite = np.abs(some) < LARGEST
            shown = np.flatnonzero(finite & (some > 0) if log else finite)
            hidden += int(np.count_nonzero(finite)) - len(shown)
            least, most = some[shown].min(initial=low), some[shown].max(initial=high)
        low, high = min(low, float(least)), max(high, float(most))
        if errors is not None:
            centre, error = middle[block][shown], errors[block][shown]
            with np.errstate(all="ignore"):
                lowest = float(np.fmin.reduce(centre - error, initial=lowest))
                highest = float(np.fmax.reduce(centre + error, initial=highest))
    if low > high:
        return Extent(None, hidden)
    # One huge bar, or one that reaches zero on a log axis, must not squash the points.
    reach = high - low or abs(high) or LARGEST
    floor, ceiling = (low / 3, high * 3) if log else (low - reach, high + reach)
    ends = max(min(low, lowest), floor, -LARGEST), min(max(high, highest), ceiling, LARGEST)
    return Extent(ends, hidden)
