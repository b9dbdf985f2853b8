"""The interface of every cost, and the blockwise accumulation that they share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.observations import Observations
from curvewright.models.model import BLOCK, Model, blocks

_WELL_CONDITIONED = 1e-3
"""Above this ratio of pivot to column norm, the normal equations keep ten digits."""


def _carry_on() -> None:
    """The checkpoint of a cost that nobody can cancel."""


class Cost(ABC):
    """−2 ln(likelihood) up to a constant, so that a rise of 1 marks one standard deviation.

    ``values`` always holds every parameter, in the model's order. The caller silences NumPy's
    floating-point warnings, since a solver is free to try values where the model overflows.
    """

    def __init__(self, model: Model, data: Observations) -> None:
        self.model = model
        self.data = data
        self.checkpoint: Callable[[], None] = _carry_on
        """Called before each block of points. It raises to cancel."""
        self._latest: tuple[bytes, Linearisation] | None = None

    @abstractmethod
    def _residuals(self, values: Floats, block: slice) -> tuple[float, Floats]:
        """The block's share of the cost, and its pulls."""

    @abstractmethod
    def _rows(self, values: Floats, block: slice, free: Indices) -> tuple[float, Floats]:
        """The block's share of the cost, and a matrix with one column for each point.

        Its rows are the weighted derivatives by the free parameters, then the weighted residual.
        """

    @property
    def count(self) -> int:
        """The number of independent measurements."""
        return len(self.data)

    @cached_property
    def weights(self) -> Floats | None:
        """1/σ of the Gaussian noise that is most like this cost's, or None if all are equal."""
        return None if self.data.sigma is None else 1 / self.data.sigma

    @cached_property
    def signal(self) -> float:
        """The length of the weighted y, which sets the size of rounding errors."""
        y, weights = self.data.y, self.weights
        parts = (y[b] if weights is None else y[b] * weights[b] for b in blocks(len(y)))
        return math.sqrt(sum(float(part @ part) for part in parts))

    def rounding(self, value: float) -> float:
        """A change in the cost that is too small to mean anything."""
        noise = 2e-15 * self.signal
        return noise * (noise + 2 * math.sqrt(value / self.count) * 3) + 1e-14 * value + 1e-300

    def value(self, values: Floats) -> float:
        """Infinite where the model is not finite."""
        total = sum(self._residuals(values, block)[0] for block in self._blocks())
        return total if total < math.inf else math.inf

    def pulls(self, values: Floats) -> Floats:
        """Each point's residual, in units of its own standard deviation."""
        pulls = np.empty(len(self.data))
        for block in self._blocks():
            pulls[block] = self._residuals(values, block)[1]
        return pulls

    def weighted_jacobian(self, values: Floats, free: Indices) -> Floats:
        """One row for each free parameter, and one column for each point."""
        return np.hstack([self._rows(values, block, free)[1][:-1] for block in self._blocks()])

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        """By the normal equations where they are safe, and by QR otherwise or if ``exact``."""
        # The verdict asks about the very point where the solver ended.
        key = values.tobytes() + free.tobytes()
        if exact or self._latest is None or self._latest[0] != key:
            self._latest = key, self._linearise(values, free, exact)
        return self._latest[1]

    def _linearise(self, values: Floats, free: Indices, exact: bool) -> Linearisation:
        size = len(free)
        if not exact:
            total, gram = 0.0, np.zeros((size + 1, size + 1))
            for block in self._blocks(size):
                share, rows = self._rows(values, block, free)
                total += share
                gram += rows @ rows.T
            if not total < math.inf:
                return Linearisation.undefined(size)
            if (quick := _from_normal_equations(total, gram)) is not None:
                return quick
        total, triangle = 0.0, np.zeros((size + 1, size + 1))
        for block in self._blocks(size):
            share, rows = self._rows(values, block, free)
            total += share
            stacked = np.concatenate([rows, triangle.T], axis=1).T
            triangle = np.asarray(np.linalg.qr(stacked, mode="r"))
        if not math.isfinite(total + triangle.sum()):
            return Linearisation.undefined(size)
        return Linearisation(total, triangle[:size, :size], triangle[:size, size])

    def _blocks(self, rows: int = 0) -> Iterator[slice]:
        for block in blocks(len(self.data), BLOCK // (1 + rows // 16)):
            self.checkpoint()
            yield block


def _from_normal_equations(value: float, gram: Floats) -> Linearisation | None:
    # The last pivot is not needed, and would vanish for a perfect fit.
    gram[-1, -1] = 2 * gram[-1, -1] + 1e-300
    try:
        lower = np.asarray(np.linalg.cholesky(gram), np.float64)
    except np.linalg.LinAlgError:
        return None
    if not (lower.diagonal() ** 2 > _WELL_CONDITIONED**2 * gram.diagonal()).all():
        return None
    return Linearisation(value, lower[:-1, :-1].T, lower[-1, :-1])
