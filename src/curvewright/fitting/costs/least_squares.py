"""χ², for Gaussian errors in y: independent ones, or those of a covariance matrix."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.blockwise import BlockwiseCost, products
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.numerics import fitting_numerics, on_all_cores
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
    _pulls: tuple[bytes, Floats] | None = None

    def weights_in(self, block: slice) -> Floats | None:
        sigma = self.data.sigma
        if sigma is None or len(sigma) <= BLOCK:
            return super().weights_in(block)
        return 1 / sigma[block]

    def pulls(self, values: Floats) -> Floats:
        known = self._pulls
        return known[1] if known and known[0] == values.tobytes() else super().pulls(values)

    def assume(self, values: Floats, free: Indices, local: Linearisation) -> None:
        super().assume(values, free, local)
        if self._pulls is not None:
            self._pulls = values.tobytes(), self._pulls[1]

    def normal_equations(self, values: Floats, free: Indices) -> tuple[float, Floats]:
        """The hot loop of a large fit.

        It weighs each derivative's shape as it copies it, leaves the scales until the end, and
        keeps the pulls, so that the verdict needs no pass of its own.
        """
        self._pulls = None
        count, positions = len(self.data), (2 * free).tolist()
        pulls = np.empty(count)

        def sum_over(some: Sequence[slice]) -> Floats:
            gram: Floats | float = 0.0
            buffer = np.empty((len(positions) + 1, some[0].stop - some[0].start))
            for block in some:
                self.checkpoint()
                curve, *parts = self.model.jacobian_program.run(values, self.x_in(block))
                rows, weights = buffer[:, : block.stop - block.start], self.weights_in(block)
                np.subtract(self.data.y[block], curve, out=rows[-1])
                for row, position in zip(rows, positions, strict=False):
                    if weights is None:
                        row[:] = parts[position + 1]
                    else:
                        np.multiply(parts[position + 1], weights, out=row)
                if weights is not None:
                    rows[-1] *= weights
                pulls[block] = rows[-1]
                gram = gram + products(rows)
            scales = np.array([*(parts[position] for position in positions), 1.0])
            return np.asarray(gram * scales * scales[:, None])

        if count < 2 * _FOR_EACH_CORE:
            gram = sum_over(list(blocks(count, BLOCK // (1 + len(free) // 16))))
        else:
            gram = np.sum(on_all_cores(sum_over, list(blocks(count, _THREAD_BLOCK))), axis=0)
        if not math.isfinite(gram.trace()):
            return super().normal_equations(values, free)
        self._pulls = values.tobytes(), pulls
        return float(gram[-1, -1]), gram


class GeneralisedLeastSquares(_Gaussian):
    def blocks(self, rows: int = 0) -> Iterator[slice]:
        self.checkpoint()
        yield slice(0, len(self.data))

    def _whitened(self, rows: Floats, block: slice) -> Floats:
        from scipy.linalg import solve_triangular

        root = self.data.covariance_root(self.checkpoint)
        with fitting_numerics():  # Again, for the BLAS that the import may just have loaded.
            return np.asarray(solve_triangular(root, rows.T, lower=True, check_finite=False).T)
