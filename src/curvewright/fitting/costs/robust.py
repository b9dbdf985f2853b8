"""A loss that grows more slowly than the square, so that stray points lose their pull."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from curvewright.arrays import Floats, Indices, Mask, stable_order
from curvewright.fitting.costs.base import Expectation
from curvewright.fitting.costs.blockwise import BlockwiseCost
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.observations import Observations
from curvewright.models.model import blocks
from curvewright.pacing import let_others_run

_MAD_TO_SIGMA = 1.4826
_DISCOUNTED = 3.5
"""Standard deviations. Gaussian noise puts one point in 2,000 so far out."""


class Loss(NamedTuple):
    """Functions of u = (residual/width)², for a loss that is u near zero."""

    width: float
    """In standard deviations. Each is set so that Gaussian noise is fitted at 95% efficiency."""
    value: Callable[[Floats], Floats]
    weight: Callable[[Floats], Floats]
    """The derivative of the value by u."""
    stiffness: Callable[[Floats], Floats]
    """Half its second derivative by the residual."""


LOSSES = {
    "cauchy": Loss(2.385, np.log1p, lambda u: 1 / (1 + u), lambda u: (1 - u) / (1 + u) ** 2),
    "huber": Loss(
        1.345,
        lambda u: np.where(u < 1, u, 2 * np.sqrt(u) - 1),
        lambda u: np.maximum(u, 1) ** -0.5,
        lambda u: np.where(u < 1, 1.0, 0.0),
    ),
}


def rough_pulls(data: Observations, checkpoint: Callable[[], None] = let_others_run) -> Floats:
    """Residuals from a running median, which needs no model and ignores stray points."""
    if data.has_outputs:
        pulls = np.empty(len(data))
        for own in data.outputs.values():
            pulls[own] = rough_pulls(replace(data.subset(own), has_outputs=False), checkpoint)
        return pulls
    order = stable_order(data.x[0])
    y = data.y[order]
    half = min(3, (len(y) - 1) // 2)
    windows = sliding_window_view(np.pad(y, half, "reflect"), 2 * half + 1)
    pulls = np.empty(len(y))
    for block in blocks(len(y)):
        checkpoint()
        neighbours = np.delete(windows[block], half, axis=1) if half else windows[block]
        pulls[order[block]] = y[block] - np.median(neighbours, axis=1)
    return pulls if data.sigma is None else pulls / data.sigma


def typical_size(pulls: Floats, fitted: int = 0) -> float:
    """The standard deviation by the median, less the pulls that a fit can make zero."""
    sizes = np.abs(pulls)
    middle = min((len(sizes) - 1 + fitted) / 2 / max(len(sizes) - 1, 1), 1)
    return _MAD_TO_SIGMA * float(np.quantile(sizes, middle))


class Robust(BlockwiseCost):
    """``scatter`` is the size of an ordinary pull. Solvers see it as a constant."""

    def __init__(self, inner: BlockwiseCost, loss: Loss, scatter: float) -> None:
        super().__init__(inner.model, inner.data, inner.checkpoint)
        self._inner = inner
        self._loss = loss
        self._scatter = max(scatter, 1e-12 * inner.signal / math.sqrt(len(inner.data)), 1e-150)
        self._width = loss.width * self._scatter

    def _reduced(self, pulls: Floats) -> Floats:
        return (pulls / self._width) ** 2

    def _total(self, pulls: Floats) -> float:
        return self._width**2 * float(self._loss.value(self._reduced(pulls)).sum())

    def _damping(self, pulls: Floats) -> Floats:
        return np.sqrt(self._loss.weight(self._reduced(pulls)))

    def residuals(self, values: Floats, block: slice) -> tuple[float, Floats]:
        pulls = self._inner.residuals(values, block)[1]
        return self._total(pulls), pulls

    def rows(self, values: Floats, block: slice, free: Indices) -> tuple[float, Floats]:
        rows = self._inner.rows(values, block, free)[1]
        return self._total(rows[-1]), rows * self._damping(rows[-1])

    def _weighted(self, weights: Floats | None, pulls: Floats) -> Floats:
        damping = self._loss.weight(self._reduced(np.nan_to_num(pulls)))
        return damping if weights is None else weights * damping

    @cached_property
    def weights(self) -> Floats:
        return self._weighted(self._inner.weights, rough_pulls(self.data, self.checkpoint))

    def weights_at(self, values: Floats) -> Floats:
        return self._weighted(self._inner.weights_at(values), self.pulls(values))

    @cached_property
    def signal(self) -> float:
        return self._inner.signal

    def normal_scores(self, values: Floats) -> Floats:
        scores = self.pulls(values).clip(-2.5 * self._scatter, 2.5 * self._scatter)
        # Spikes to one side raise the mean, which would pass for agreement between neighbours.
        return np.asarray(scores - scores.mean())

    def places(self, values: Floats) -> Sequence[Floats]:
        return self._inner.places(values)

    def discounted(self, values: Floats) -> Mask:
        return np.abs(self.pulls(values)) > _DISCOUNTED * self._scatter

    def expectation(self, values: Floats, free: Indices) -> Expectation | None:
        return None

    def scatter(self, values: Floats, dof: int) -> float:
        return typical_size(self.pulls(values), max(len(self.data) - dof, 0))

    def _averages(self, values: Floats) -> tuple[float, float, float]:
        """The sum of squared influences, and the mean weight and stiffness."""
        pulls = self.pulls(values)
        reduced = self._reduced(pulls)
        weight = self._loss.weight(reduced)
        stiffness = max(float(self._loss.stiffness(reduced).mean()), 0.1)
        return float(np.sum((pulls * weight) ** 2)), float(weight.mean()), stiffness

    def rise(self, values: Floats, free: Indices) -> float:
        """From the asymptotic variance of an M-estimate (Huber, 1981)."""
        influence, _, stiffness = self._averages(values)
        dof = len(self.data) - len(free)
        return influence / dof / stiffness if dof > 0 else math.nan

    def information(self, values: Floats, free: Indices, local: Linearisation) -> Linearisation:
        _, weight, stiffness = self._averages(values)
        return Linearisation(local.value, local.root * math.sqrt(stiffness / weight), local.target)
