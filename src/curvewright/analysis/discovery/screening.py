"""Tries every part, at every value of a grid, against what a model leaves unexplained."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from curvewright.analysis.discovery.forms import Factor
from curvewright.analysis.discovery.parts import WAVE, Shape
from curvewright.arrays import Floats
from curvewright.fitting.search.periodogram import periodogram
from curvewright.fitting.search.projection import orthonormal

_NEW = 1e-9
"""The share of a column that must be unlike the others, or its gain is rounding."""
_SHAPES, _FREQUENCIES = 45, 8


class Screen:
    def __init__(self, shapes: Sequence[Shape], *, named_only: bool = False) -> None:
        tried = [(at, it) for at, it in enumerate(shapes) if not it.part.is_variant]
        tried = [(at, it) for at, it in tried if it.part.is_named or not named_only]
        self._waves = [(at, it) for at, it in tried if it.part.kin == WAVE]
        self._gridded = [(at, it) for at, it in tried if it.part.kin != WAVE]
        blocks = [_scaled(shape.values(shape.grid)) for _, shape in self._gridded]
        self._edges = np.cumsum([0, *map(len, blocks)]).tolist()
        self._rows = np.concatenate(blocks)
        self._squares = self._rows**2
        self.work = self._rows.size // 8 + 60_000 * len(self._waves)
        """Of one try, in the cells that a fit handles in the same time."""

    def best(
        self, target: Floats, settled: Floats, multiplier: Floats
    ) -> Iterator[tuple[float, Factor]]:
        """The shapes that leave the least χ² beside the ``settled`` rows, once multiplied."""
        basis = orthonormal(settled)
        left = target - (basis @ target) @ basis
        total, multiplier = float(left @ left), multiplier / np.abs(multiplier).max()
        against = (np.vstack([left, basis]) * multiplier).T

        def misfits(rows: Floats, squares: Floats) -> Floats:
            along, lengths = rows @ against, squares @ multiplier**2
            own = lengths - np.vecdot(along[:, 1:], along[:, 1:])
            return np.where(own > _NEW * lengths, np.abs(total - along[:, 0] ** 2 / own), np.inf)

        chi2 = misfits(self._rows, self._squares)
        for best in np.argsort(np.minimum.reduceat(chi2, self._edges[:-1]))[:_SHAPES].tolist():
            (at, shape), (start, end) = self._gridded[best], self._edges[best : best + 2]
            row = int(chi2[start:end].argmin())
            yield float(chi2[start + row]), Factor(at, tuple(shape.grid[row].tolist()))
        for at, shape in self._waves:
            frequency, phase = shape.ranges
            spectrum = periodogram(shape.x, against[:, 0])
            peaks = spectrum.peaks()[:_FREQUENCIES] * np.ptp(shape.x) if spectrum else np.empty(0)
            tried = np.array([*peaks, *frequency.grid[:5]])
            # cos(a + φ) from cos a and sin a, which spares most of the cosines.
            angles, turns = np.outer(tried, shape.x / np.ptp(shape.x))[:, None], phase.grid[:, None]
            rows = np.cos(angles) * np.cos(turns) - np.sin(angles) * np.sin(turns)
            grid, rows = np.array([*product(tried, phase.grid)]), rows.reshape(-1, len(left))
            chi2 = misfits(rows, rows**2)
            yield float(chi2.min()), Factor(at, tuple(grid[chi2.argmin()].tolist()))


def _scaled(rows: Floats) -> Floats:
    """To a height of 1, with zeros for a row that is not finite."""
    rows = np.nan_to_num(rows / np.abs(rows).max(axis=1, keepdims=True), posinf=0, neginf=0)
    # Numbers that underflow when they are multiplied would slow every product down.
    return np.where(np.abs(rows) < 1e-60, 0, rows)
