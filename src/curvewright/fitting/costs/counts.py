"""The deviance, −2 ln(L/L_perfect), for Poisson counts and for binomial outcomes."""

import math
from abc import abstractmethod
from functools import cached_property

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.base import Expectation
from curvewright.fitting.costs.blockwise import BlockwiseCost
from curvewright.fitting.linearisation import Linearisation

_EDGE = 1e-9
"""Below this mean the likelihood goes on as a parabola, so that a solver can leave the range of
possible means and is steered back. An empty bin's cost then has its minimum at a mean of 0."""
_FEW = 12.0
_OUTCOMES = np.arange(40.0)[:, None]
"""Enough outcomes to sum over for a mean below ``_FEW``."""


def _deviance(counts: Floats, mean: Floats) -> Floats:
    kept = np.maximum(mean, _EDGE)
    # Far above the counts it would round to −1, where the logarithm makes the cost −∞.
    excess = np.maximum((counts - kept) / kept, np.nextafter(-1, 0))
    # log1p keeps the digits of large counts, where the two terms nearly cancel.
    inside = 2 * (counts * np.log1p(np.where(counts > 0, excess, 0)) - (counts - kept))
    return np.asarray(inside + (mean - kept) * ((mean - kept) / _EDGE - 2 * excess))


class _Counts(BlockwiseCost):
    """Each kind says how the curve gives the means of one or two Poisson counts."""

    @abstractmethod
    def _cells(self, curve: Floats, block: slice) -> list[tuple[Floats, Floats, Floats | float]]:
        """Counts, their means, and the derivative of the means by the curve."""

    @abstractmethod
    def _outcomes(self, curve: Floats, block: slice) -> tuple[Floats, Floats, Floats]:
        """For the rarer cell: its mean, and the chance and deviance of each of ``_OUTCOMES``."""

    @abstractmethod
    def _below(self, counts: Floats, curve: Floats, block: slice) -> Floats:
        """The chance of this many counts or fewer."""

    @property
    @abstractmethod
    def _counts(self) -> Floats: ...

    def _terms(self, curve: Floats, block: slice, floor: float) -> tuple[float, Floats, Floats]:
        """The cost, the root of the information about the curve, and the Pearson residual."""
        total, information, downhill = 0.0, np.zeros(len(curve)), np.zeros(len(curve))
        for counts, mean, slope in self._cells(curve, block):
            total += float(_deviance(counts, mean).sum())
            information += slope**2 / np.maximum(mean, floor)
            downhill += slope * (counts - mean) / np.maximum(mean, _EDGE)
        weight = np.sqrt(information)
        return total, weight, downhill / weight

    def residuals(self, values: Floats, block: slice) -> tuple[float, Floats]:
        total, _, pulls = self._terms(self.model.curve(self.x_in(block), values), block, _EDGE)
        return total, pulls

    def rows(
        self, values: Floats, block: slice, free: Indices, floor: float = _EDGE
    ) -> tuple[float, Floats]:
        rows = self.model.expansion(self.x_in(block), values, free)
        total, weight, rows[-1] = self._terms(rows[-1], block, floor)
        rows[:-1] *= weight
        return total, rows

    @property
    def _floor(self) -> float:
        """At a mean of 0 the information is infinite, but an empty bin only says "less than 1"."""
        return 0.25 / len(self.data)

    def information(self, values: Floats, free: Indices, local: Linearisation) -> Linearisation:
        found = Linearisation.flat(len(free))
        for block in self.blocks(len(free)):
            found = found.joined(*self.rows(values, block, free, self._floor))
        return found

    def weights_at(self, values: Floats) -> Floats:
        curves = ((self.model.curve(self.x_in(block), values), block) for block in self.blocks())
        return np.concatenate([self._terms(curve, block, 0.3)[1] for curve, block in curves])

    def unit(self, value: float, dof: int) -> float:
        return max(1.0, value / max(dof, 1))

    def rounding(self, value: float) -> float:
        return super().rounding(value) + 1e-14 * self.count

    def normal_scores(self, values: Floats) -> Floats:
        """Quantile residuals (Dunn and Smyth, 1996), with the same dither every time."""
        from scipy.special import ndtri

        scores = np.random.default_rng(0).random(len(self.data))
        for block in self.blocks():
            curve, counts = self.model.curve(self.x_in(block), values), self._counts[block]
            low = np.where(counts > 0, self._below(np.maximum(counts - 1, 0), curve, block), 0)
            scores[block] = ndtri(low + scores[block] * (self._below(counts, curve, block) - low))
        return np.where(np.abs(scores) < 8, scores, np.sign(scores) * 8)

    def expectation(self, values: Floats, free: Indices) -> Expectation | None:
        """Exact moments, since the deviance of few counts is not χ² (McCullagh, 1986).

        The part of the deviance that the fitted parameters already fix is taken out.
        """
        moments = np.empty((5, len(self.data)))
        fitted = Linearisation.flat(len(free))
        for block in self.blocks(len(_OUTCOMES)):
            moments[:, block] = self._moments(values, block)
            rows = self.rows(values, block, free)[1]
            rows[-1] = moments[2, block]
            fitted = fitted.joined(0.0, rows)
        spectrum = fitted.spectrum()
        mean, variance = moments[:2].sum(axis=1)
        for block in self.blocks(len(free)):
            slopes = self.rows(values, block, free)[1][:-1]
            leverage = np.sum((spectrum.inverse_root.T @ slopes) ** 2, axis=0)
            with_square, skew = moments[3:, block]
            # The expansion fails for a bin whose mean the fit has pressed to zero.
            loss = (with_square - skew * (spectrum.newton_step @ slopes)) / 2
            mean -= leverage @ loss.clip(-1, 2)
        left = (variance - spectrum.expected_gain) * (1 - len(free) / len(self.data))
        return Expectation(mean, left) if mean > 0 and left > 0.02 * variance else None

    def _moments(self, values: Floats, block: slice) -> Floats:
        """Rows: the deviance's mean and variance, its covariance with the pull and with the
        pull's square, and the pull's skewness.
        """
        curve = self.model.curve(self.x_in(block), values)
        rare, chances, deviances = self._outcomes(curve, block)
        spread = (_OUTCOMES - np.abs(rare)) * np.sign(rare)
        pulls = spread / np.sqrt((chances * spread**2).sum(axis=0))
        mean = (chances * deviances).sum(axis=0)
        excess = deviances - mean
        products = (excess**2, excess * pulls, excess * pulls**2, pulls * pulls**2)
        exact = [mean, *((chances * each).sum(axis=0) for each in products)]
        bartlett = 1 + 1 / (6 * np.abs(rare))
        many = [bartlett, 2 * bartlett**2, 0 * rare, 2 * bartlett, 0 * rare]
        return np.where(np.abs(rare) < _FEW, exact, many)


class Poisson(_Counts):
    @cached_property
    def weights(self) -> Floats:
        return np.asarray((self.data.y + 1) ** -0.5)

    @property
    def _counts(self) -> Floats:
        return self.data.y

    def _cells(self, curve: Floats, block: slice) -> list[tuple[Floats, Floats, Floats | float]]:
        return [(self.data.y[block], curve, 1.0)]

    def _below(self, counts: Floats, curve: Floats, block: slice) -> Floats:
        from scipy.special import pdtr

        return np.asarray(pdtr(counts, np.maximum(curve, _EDGE)))

    def _outcomes(self, curve: Floats, block: slice) -> tuple[Floats, Floats, Floats]:
        mean = np.maximum(curve, _EDGE)
        log_factorials = np.array([[math.lgamma(k + 1)] for k in _OUTCOMES[:, 0]])
        chances = np.exp(_OUTCOMES * np.log(mean) - mean - log_factorials)
        return mean, chances, _deviance(_OUTCOMES, mean)


class Binomial(_Counts):
    @cached_property
    def _trials(self) -> Floats:
        assert self.data.trials is not None
        return self.data.trials

    @cached_property
    def _counts(self) -> Floats:
        return np.rint(self.data.y * self._trials)

    @cached_property
    def weights(self) -> Floats:
        shrunk = (self._counts + 1) / (self._trials + 2)
        return np.sqrt(self._trials / (shrunk * (1 - shrunk)))

    def _cells(self, curve: Floats, block: slice) -> list[tuple[Floats, Floats, Floats | float]]:
        trials, counts = self._trials[block], self._counts[block]
        return [(counts, trials * curve, trials), (trials - counts, trials * (1 - curve), -trials)]

    def _below(self, counts: Floats, curve: Floats, block: slice) -> Floats:
        from scipy.special import betainc

        failures = self._trials[block] - counts
        chance = betainc(np.maximum(failures, 1), counts + 1, (1 - curve).clip(_EDGE, 1 - _EDGE))
        return np.where(failures > 0, chance, 1.0)

    def expectation(self, values: Floats, free: Indices) -> Expectation | None:
        """The deviance of single outcomes follows from the fit alone, and so tests nothing."""
        return super().expectation(values, free) if np.median(self._trials) > 1 else None

    def _outcomes(self, curve: Floats, block: slice) -> tuple[Floats, Floats, Floats]:
        """The mean is negative where the failures are the rarer cell."""
        from scipy.special import gammaln

        trials = self._trials[block]
        chance = np.maximum(np.minimum(curve, 1 - curve), _EDGE)
        rest = np.maximum(trials - _OUTCOMES, 0)
        ways = gammaln(trials + 1) - gammaln(_OUTCOMES + 1) - gammaln(rest + 1)
        chances = np.exp(ways + _OUTCOMES * np.log(chance) + rest * np.log1p(-chance))
        deviances = _deviance(_OUTCOMES, trials * chance) + _deviance(rest, trials * (1 - chance))
        mean = np.where(curve > 0.5, -1, 1) * trials * chance
        return mean, np.where(trials >= _OUTCOMES, chances, 0), deviances
