"""Small stand-ins for the data, on which thousands of trial curves are cheap."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.observations import Observations

_BLUR = 0.04
"""The share of the signal's variance that averaging neighbours may remove."""


_MOST_POINTS = 16_000


class _Texture(NamedTuple):
    """Weighted sums of squares."""

    noise: float
    signal: float
    chance: float
    """How much the others vary by luck."""
    blur: float
    """What averaging neighbours would take from the signal."""
    sharp: float
    """What lies in a few jumps far above the noise, as at one narrow peak among many points."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Points in order of the first variable, each with a weight of 1/σ."""

    x: tuple[Floats, ...]
    y: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.y)

    @staticmethod
    def of(data: Observations, weights: Floats | None) -> "Sample":
        weights = np.ones(len(data)) if weights is None else weights
        whole = Sample(tuple(map(_off_zero, data.x)), data.y, weights)
        first = whole.x[0]
        return whole if (first[1:] >= first[:-1]).all() else whole.taken(np.argsort(first))

    def taken(self, positions: Indices, boost: Floats | float = 1.0) -> "Sample":
        x = tuple(each[positions] for each in self.x)
        return Sample(x, self.y[positions], self.weights[positions] * boost)

    @cached_property
    def span(self) -> tuple[float, ...]:
        finite = (each[np.isfinite(each)] for each in self.x)
        return tuple(float(np.ptp(each)) or 1.0 if len(each) else 1.0 for each in finite)

    def pooled(self, fewest: int) -> "Sample":
        """Averages neighbours in pairs, again and again, for as long as that blurs nothing.

        This keeps a weak signal that thinning would lose in the noise. It stops early for a fast
        oscillation or a narrow peak, which it would flatten.
        """
        if len(self.x) > 1 or len(self) < 2 * fewest or not np.isfinite(self.x[0].sum()):
            return self
        sample = self
        while len(sample) >= 2 * fewest and sample._is_smooth():
            end = len(sample) // 2 * 2
            left, right = sample.weights[0:end:2] ** 2, sample.weights[1:end:2] ** 2
            total = left + right
            share = right / total
            x, y = (v[0:end:2] + share * (v[1:end:2] - v[0:end:2]) for v in (*sample.x, sample.y))
            sample = Sample((x,), y, np.sqrt(total))
        return sample

    @cached_property
    def _texture(self) -> _Texture:
        """Compares the roughness of y at distances 1, 2 and 3. Noise is equally rough at all."""
        y, weights = self.y, self.weights[3:]
        steps = [(y[3:] - y[3 - lag : -lag]) * weights for lag in (1, 2, 3)]
        near, middle, far = (float(step @ step) / 2 for step in steps)
        squares = weights**2
        centred = y[3:] - y[3:] @ squares / squares.sum()
        jumps = steps[0] ** 2 / 2
        return _Texture(
            noise=near,
            signal=float(centred**2 @ squares) - near,
            chance=3 * near / math.sqrt(len(y)),
            blur=max(abs(middle - near), abs(far - near) / 2),
            sharp=float(jumps[jumps > near / len(y) * (2 * math.log(len(y)) + 8)].sum()),
        )

    def _is_smooth(self) -> bool:
        _, signal, chance, blur, sharp = self._texture
        if blur > _BLUR * signal + chance or (signal <= chance and len(self) <= _MOST_POINTS):
            return False
        return sharp <= 4 * _BLUR * max(signal - chance, 0)

    @property
    def points_needed(self) -> int:
        """How many of the points it takes for the signal to stand clear of the noise."""
        if len(self.x) > 1 or len(self) < 8:
            return 0
        noise, signal, chance, _, sharp = self._texture
        needed = 300 * noise / max(signal - chance, 1e-9 * noise, 1e-300)
        # A sharp feature is found by thinning with care, however few of the points it has.
        return int(min(_MOST_POINTS // (8 if sharp else 1), needed))

    def thinned(self, count: int, interest: Floats, generator: np.random.Generator) -> "Sample":
        """About ``count`` points: half spread evenly, and half where the interest is.

        They are drawn at random within strata, so that no oscillation is aliased. Weights make up
        for the uneven chances in part only, or the noise of the sparse points would swamp a peak.
        """
        if len(self) <= 1.3 * count:
            return self
        chances = count * (0.5 / len(self) + 0.5 * interest)
        for _ in range(3):
            chances = np.minimum(chances * (count / np.minimum(chances, 1).sum()), 1)
        edges = np.cumsum(chances)
        marks = np.arange(int(edges[-1])) + generator.random(int(edges[-1]))
        positions = np.union1d(np.searchsorted(edges, marks), np.flatnonzero(chances >= 1))
        return self.taken(positions, np.minimum(chances[positions] / chances.min(), 4) ** -0.5)


def _off_zero(x: Floats) -> Floats:
    """Moves x = 0 a hair, since formulas such as sin(x)/x or x^n have only a limit there."""
    zero = x == 0
    if not zero.any() or zero.all():
        return x
    return np.where(zero, 1e-6 * np.abs(x[~zero]).min(), x)


def interest_in(residuals: Floats) -> Floats:
    """Shares that sum to 1 and are large where neighbouring residuals are large and agree."""
    width = min(5, 1 + len(residuals) // 40 * 2)
    smooth = np.convolve(residuals / (np.abs(residuals).max() or 1), np.ones(width), "same") ** 2
    # What noise alone would give is taken off, or it would outweigh one narrow peak.
    excess = np.maximum(smooth - 4 * np.median(smooth[:: 1 + len(smooth) // 2000]), 0)
    interest = excess**1.5 + 1e-3 * smooth.mean() ** 0.5 * smooth
    total = interest.sum()
    return interest / total if 0 < total < math.inf else np.full(len(interest), 1 / len(interest))
