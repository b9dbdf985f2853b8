"""χ², for Gaussian errors in y: independent ones, or those of a covariance matrix."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.caching import cached_property
from curvewright.fitting.costs.blockwise import BlockwiseCost, products
from curvewright.fitting.covariance import whitened
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.numerics import on_all_cores
from curvewright.fitting.reduction.points import Points, neighbour_averages
from curvewright.models.model import BLOCK, blocks

_FOR_EACH_CORE = 150_000
"""Points. With fewer, a second thread costs more than it saves."""
_THREAD_BLOCK = 4 * BLOCK
"""Longer calls leave the GIL free for long enough that another thread gets its work done."""


class _Gaussian(BlockwiseCost):
    is_quadratic = True

    def residuals(self, values: Floats, block: slice) -> tuple[float, Floats]:
        curve = self.model.curve(self.x_in(block), values)
        residuals = self._whitened(self.data.y[block] - curve, block)
        return float(residuals @ residuals), residuals

    def rows(self, values: Floats, block: slice, free: Indices) -> tuple[float, Floats]:
        rows = self.model.expansion(self.x_in(block), values, free)
        np.subtract(self.data.y[block], rows[-1], out=rows[-1])
        rows = self._whitened(rows, block)
        return float(rows[-1] @ rows[-1]), rows

    def _whitened(self, rows: Floats, block: slice) -> Floats:
        if (weights := self.weights_in(block)) is not None:
            rows *= weights
        return rows


class LeastSquares(_Gaussian):
    is_plain = True
    _pulls: tuple[bytes, Floats] | None = None

    def weights_in(self, block: slice | Indices) -> Floats | None:
        sigma = self.data.sigma
        if sigma is None or len(sigma) <= BLOCK:
            return super().weights_in(block)
        return 1 / sigma[block]

    @cached_property
    def averages(self) -> tuple[Floats, Floats, Floats]:
        """The x, y and weight of a few thousand groups of neighbouring points."""

        def points_in(some: Indices | slice) -> Points:
            self.checkpoint()
            return self.data.x[0][some], self.data.y[some], self.weights_in(some)

        return neighbour_averages(self.data, points_in)

    def pulls(self, values: Floats) -> Floats:
        known = self._pulls
        return known[1] if known and known[0] == values.tobytes() else super().pulls(values)

    def assume(self, values: Floats, free: Indices, local: Linearisation) -> None:
        super().assume(values, free, local)
        if self._pulls is not None:
            self._pulls = values.tobytes(), self._pulls[1]

    def normal_equations(self, values: Floats, free: Indices) -> tuple[float, Floats]:
        """The hot loop of a fit. It keeps the pulls, which spares the verdict a pass."""
        self._pulls = None
        data, program = self.data, self.model.jacobian_program(tuple(free.tolist()))
        count, size = len(data.y), len(free) + 1
        step = BLOCK // (1 + size // 16)
        if count <= step or not self.model.permits.blocks:
            self.checkpoint()
            rows = np.empty((size, count))
            scales = _fill(rows, program.run(values, data.x), data.y, self.weights)
            gram, pulls = products(rows), rows[-1]
        else:
            pulls = np.empty(count)

            def sum_over(some: Sequence[slice]) -> tuple[Floats, Floats]:
                longest = some[0].stop - some[0].start
                gram, buffer = np.zeros((size, size)), np.empty((size, longest))
                for block in some:
                    self.checkpoint()
                    parts = program.run(values, self.x_in(block))
                    rows = buffer[:, : block.stop - block.start]
                    scales = _fill(rows, parts, data.y[block], self.weights_in(block))
                    pulls[block] = rows[-1]
                    gram += products(rows)
                return gram, scales

            if count < 2 * _FOR_EACH_CORE:
                gram, scales = sum_over(list(blocks(count, step)))
            else:
                (gram, scales), *others = on_all_cores(sum_over, list(blocks(count, _THREAD_BLOCK)))
                gram += sum(other for other, _ in others)
        gram *= scales[:, None].dot(scales[None])
        diagonal = gram.diagonal().tolist()
        if not math.isfinite(sum(diagonal)):
            return super().normal_equations(values, free)
        self._pulls = values.tobytes(), pulls
        return diagonal[-1], gram


def _fill(rows: Floats, parts: list[Any], y: Floats, weights: Floats | None) -> Floats:
    """Weighs each derivative's shape as it copies it, and returns the scales that the rows lack."""
    size = len(rows) - 1
    pulls = np.subtract(y, parts[-1], rows[size])
    if weights is None:
        for index in range(size):
            rows[index] = parts[size + index]
    else:
        pulls *= weights
        for index in range(size):
            np.multiply(parts[size + index], weights, rows[index])
    return np.array([*parts[:size], 1.0])


class GeneralisedLeastSquares(_Gaussian):
    def blocks(self, rows: int = 0) -> Iterator[slice]:
        self.checkpoint()
        yield slice(0, len(self.data))

    def _whitened(self, rows: Floats, block: slice) -> Floats:
        return whitened(self.data.covariance_root(self.checkpoint), rows, self.checkpoint)

    @cached_property
    def _some_points(self) -> tuple[Floats, Floats, float]:
        y, ones = self._whitened(np.array([self.data.y, np.ones(self.count)]), slice(None))
        return y, ones, 1.0
