"""Points that lie in rows and columns, as the pixels of an image do."""

from dataclasses import dataclass

import numpy as np

from curvewright.arrays import Floats, Indices

_GLANCE = 5000
_EVEN = 0.05
"""Of a step: how far rounding may have moved a coordinate from its place."""
_LEAST_FILLED = 0.5


def step_of(levels: Floats) -> float | None:
    """The distance from each value to the next, if that is always the same and not zero."""
    if len(levels) < 2:
        return None
    with np.errstate(all="ignore"):
        step = float(levels[-1] - levels[0]) / (len(levels) - 1)
        slips = np.abs(levels - levels[0] - step * np.arange(len(levels)))
    return step if slips.max() < _EVEN * abs(step) else None


def _places(values: Floats, levels: Floats) -> Indices:
    if (step := step_of(levels)) is None:
        return np.searchsorted(levels, values)
    return np.asarray((values - (levels[0] - step / 2)) / step, np.intp)


@dataclass(frozen=True, eq=False)
class Lattice:
    """At least half of its places have a point."""

    x: Floats
    y: Floats
    """The coordinates of its columns and its rows, rising."""
    cells: Indices
    """Of each point: its row times the number of columns, plus its column."""

    @staticmethod
    def of(x: Floats, y: Floats) -> "Lattice | None":
        """None for scattered points, and for more points than places."""
        # A glance tells most scattered points, which spares sorting them all.
        for some in (slice(_GLANCE), slice(None)):
            across, up = np.unique(x[some]), np.unique(y[some])
            if _LEAST_FILLED * len(across) * len(up) > len(x):
                return None
        if min(len(across), len(up)) < 2 or len(across) * len(up) < len(x):
            return None
        if not (np.isfinite(across).all() and np.isfinite(up).all()):
            return None
        return Lattice(across, up, _places(y, up) * len(across) + _places(x, across))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.y), len(self.x)

    def sums(self, amounts: Floats | None = None) -> Floats:
        """A matrix with each point's amount in its place, or a 1, and 0 where there is no point."""
        sums = np.bincount(self.cells, amounts, len(self.x) * len(self.y))
        return np.asarray(sums, np.float64).reshape(self.shape)


def block_sums(matrix: Floats, down: int, across: int) -> Floats:
    """Of blocks of so many rows and columns. Those at the far edges may be smaller."""
    rows = matrix[::down].copy()
    for offset in range(1, down):
        part = matrix[offset::down]
        rows[: len(part)] += part
    sums = rows[:, ::across].copy()
    for offset in range(1, across):
        part = rows[:, offset::across]
        sums[:, : part.shape[1]] += part
    return sums
