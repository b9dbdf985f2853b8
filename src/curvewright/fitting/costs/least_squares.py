"""χ², for independent Gaussian errors in y."""

import math

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.base import Cost


class LeastSquares(Cost):
    def _residuals(self, values: Floats, block: slice) -> tuple[float, Floats]:
        curve = self.model.curve([each[block] for each in self.data.x], values)
        residuals = self.data.y[block] - curve
        if self.weights is not None:
            residuals *= self.weights[block]
        return float(residuals @ residuals), residuals

    def _rows(self, values: Floats, block: slice, free: Indices) -> tuple[float, Floats]:
        rows = self.model.expansion([each[block] for each in self.data.x], values, free)
        np.subtract(self.data.y[block], rows[-1], out=rows[-1])
        if self.weights is not None:
            rows *= self.weights[block]
        value = float(rows[-1] @ rows[-1])
        return value if math.isfinite(value) else math.inf, rows
