"""Costs that are a sum over points, worked through in blocks that fit the cache."""

import math
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.base import Cost
from curvewright.fitting.linearisation import Linearisation
from curvewright.models.model import BLOCK, blocks

_WELL_CONDITIONED = 1e-3
"""Above this ratio of pivot to column norm, the normal equations keep ten digits."""


class BlockwiseCost(Cost):
    _latest: tuple[bytes, Linearisation] | None = None

    @abstractmethod
    def residuals(self, values: Floats, block: slice) -> tuple[float, Floats]:
        """The block's share of the cost, and its pulls."""

    @abstractmethod
    def rows(self, values: Floats, block: slice, free: Indices) -> tuple[float, Floats]:
        """The block's share of the cost, and a matrix with one column for each point.

        Its rows are the weighted derivatives by the free parameters, then the weighted residual,
        such that their products give half the cost's downhill gradient.
        """

    def x_in(self, block: slice) -> list[Floats]:
        return [each[block] for each in self.data.x]

    def blocks(self, rows: int = 0) -> Iterator[slice]:
        for block in blocks(len(self.data), BLOCK // (1 + rows // 16)):
            self.checkpoint()
            yield block

    def value(self, values: Floats) -> float:
        total = sum(self.residuals(values, block)[0] for block in self.blocks())
        return total if total < math.inf else math.inf

    def pulls(self, values: Floats) -> Floats:
        pulls = np.empty(len(self.data))
        for block in self.blocks():
            pulls[block] = self.residuals(values, block)[1]
        return pulls

    def weighted_jacobian(self, values: Floats, free: Indices) -> Floats:
        return np.hstack([self.rows(values, block, free)[1][:-1] for block in self.blocks()])

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        # The verdict asks about the very point where the solver ended.
        key = values.tobytes() + free.tobytes()
        latest = self._latest
        if exact or latest is None or latest[0] != key:
            quick = None if exact else self._by_normal_equations(values, free)
            latest = self._latest = key, quick or self._by_qr(values, free)
        return latest[1]

    def _by_normal_equations(self, values: Floats, free: Indices) -> Linearisation | None:
        size = len(free)
        total, gram = 0.0, np.zeros((size + 1, size + 1))
        for block in self.blocks(size):
            share, rows = self.rows(values, block, free)
            total += share
            gram += rows @ rows.T
        if not total < math.inf:
            return Linearisation.undefined(size)
        # The last pivot is not needed, and would vanish for a perfect fit.
        gram[-1, -1] = 2 * gram[-1, -1] + 1e-300
        try:
            lower = np.asarray(np.linalg.cholesky(gram), np.float64)
        except np.linalg.LinAlgError:
            return None
        if not (lower.diagonal() ** 2 > _WELL_CONDITIONED**2 * gram.diagonal()).all():
            return None
        return Linearisation(total, lower[:-1, :-1].T, lower[-1, :-1])

    def _by_qr(self, values: Floats, free: Indices) -> Linearisation:
        size = len(free)
        found = Linearisation(0.0, np.zeros((size, size)), np.zeros(size))
        for block in self.blocks(size):
            found = found.joined(*self.rows(values, block, free))
        return found
