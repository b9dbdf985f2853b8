"""χ², for Gaussian errors in y: independent ones, or those of a covariance matrix."""

from collections.abc import Iterator

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.blockwise import BlockwiseCost


class LeastSquares(BlockwiseCost):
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
        if self.weights is not None:
            rows *= self.weights[block]
        return rows


class GeneralisedLeastSquares(LeastSquares):
    def blocks(self, rows: int = 0) -> Iterator[slice]:
        self.checkpoint()
        yield slice(0, len(self.data))

    def _whitened(self, rows: Floats, block: slice) -> Floats:
        from scipy.linalg import solve_triangular

        root = self.data.covariance_root
        return np.asarray(solve_triangular(root, rows.T, lower=True, check_finite=False).T)
