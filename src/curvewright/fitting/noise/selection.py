"""Chooses the noise law that explains a fit's residuals best, by restricted maximum likelihood.

The fit is linearised, and redone with the weights of each law. Each law may also set some points
aside as outliers, at a price, so that one bad point neither passes for a law nor hides in one.
"""

import math
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.noise.law import Form, NoiseLaw

_PRICES = {Form.PROPORTIONAL: 3.4, Form.COUNTING: 4.6, Form.WITH_Y: 9.0, Form.WITH_X: 9.0}
"""In −2 ln L. With them, even noise is taken for uneven in two or three fits of a hundred."""
_PRICE_OF_A_FLOOR = 1.5
_PRICE_OF_AN_OUTLIER = 6.5
_PRICE_OF_COUNTS = -2.5
"""Counts foretell the size of the noise too, which every other law is free to choose."""
_FEW_DOF, _REBATE_FOR_FEW = 3, 1.4
"""So few residuals can hardly earn the full price, whatever the noise."""
_SCANT_DOF, _PRICE_WHEN_SCANT = 6, 1.0
"""That of a plain percentage, with 8 points or so, where missing it would cost far more than
seeing it wrongly: see ``_is_costly_to_miss``."""
_TOO_SMALL, _MOST_SHARE = 1.5, 0.2
LEAST_COUNT = 0.02
"""The variance of a bin whose mean is zero."""
LEAST_SHARE = 1e-5
"""Of the largest σ. Weights that span more would cost the normal equations their digits."""
_COSTLY = 200_000
"""Parameters times points, from which the fit is not redone for each law: that takes seconds."""
_FLOORS = 9
_LOG_RATIOS = np.array([-4.5, -3.0, -1.8, -0.8, 0.8, 1.8, 3.0, 4.5])
_FINER = np.linspace(-0.75, 0.75, 7)
_NOTICEABLE = 1.25
"""The ratio of the largest σ to the smallest, below which no error changes by much."""


class Residuals(NamedTuple):
    """``values`` and ``slopes`` are weighted by the root of the number of replicates."""

    x: Floats
    curve: Floats
    values: Floats
    slopes: Floats
    """A row for each way in which the fit can move the curve."""
    spread: Floats
    spread_dof: Floats
    """The standard deviation of each point's replicates, and its degrees of freedom, or 0."""
    are_whole: bool
    """Whether the measurements could be counts."""


class ChosenLaw(NamedTuple):
    law: NoiseLaw
    """Of any size."""
    is_counted: bool = False


def likeliest_law(points: Residuals, most_outliers: int) -> ChosenLaw | None:
    """None unless the noise is clearly uneven."""
    likelihood = _Likelihood(points, most_outliers)
    if likelihood.dof < 2:
        return None
    grids = {form: _grid(form, points) for form in _PRICES}
    options = [(form, index) for form, grid in grids.items() for index in range(len(grid))]
    variances = [_variances(form, grid, points) for form, grid in grids.items() if len(grid)]
    even, *uneven = likelihood.of(np.vstack([np.ones(len(points.x)), *variances])).tolist()
    if likelihood.dof <= _FEW_DOF:
        even += _REBATE_FOR_FEW
    prices = [_PRICES[form] + (_PRICE_OF_A_FLOOR if index else 0) for form, index in options]
    if likelihood.dof <= _SCANT_DOF and _is_costly_to_miss(points, likelihood.tangents):
        prices[0] = _PRICE_WHEN_SCANT + (_REBATE_FOR_FEW if likelihood.dof <= _FEW_DOF else 0)
    scores = np.add(uneven, prices)
    counting = NoiseLaw(Form.COUNTING, math.sqrt(LEAST_COUNT), 1.0)
    as_counts = math.inf
    if points.are_whole:
        variance = counting.sigma(points.x, points.curve)[None] ** 2
        as_counts = float(likelihood.of(variance, is_absolute=True)[0]) + _PRICE_OF_COUNTS
    if not min(scores.min(), as_counts) < even:
        return None
    choice = ChosenLaw(counting, True)
    if scores.min() < as_counts:
        form, index = options[scores.argmin()]
        grid = grids[form]
        setting = grid[index]
        if index or form in (Form.WITH_X, Form.WITH_Y):
            finer = np.interp(index + _FINER, np.arange(len(grid)), grid)
            setting = finer[likelihood.of(_variances(form, finer, points)).argmin()]
        choice = ChosenLaw(_law(form, float(setting), points))
    sigma = choice.law.sigma(points.x, points.curve)
    return choice if sigma.max() > _NOTICEABLE * sigma.min() else None


def _is_costly_to_miss(points: Residuals, tangents: Floats) -> bool:
    """Whether a credible percentage fits, and would make the classical errors much too small.

    It does in a decay, whose highest points steer the fit and so hide their noise. In a line it
    does not, and a false law would make the error of the intercept too small instead.
    """
    heights = points.curve * np.sign(points.curve.sum())
    if not (heights.min() > 0 and len(tangents)):
        return False
    leverage, variances = np.sum(tangents**2, axis=0), (heights / heights.max()) ** 2
    steering, seen = (np.average(variances, weights=each) for each in (leverage, 1 - leverage))
    design, shares = (tangents / heights).T, points.values / heights
    left = shares - design @ np.linalg.lstsq(design, shares)[0]
    is_credible = left @ left < (len(left) - len(tangents)) * _MOST_SHARE**2
    return bool(is_credible and steering > _TOO_SMALL**2 * seen)


def _grid(form: Form, points: Residuals) -> Floats:
    """The logarithm of the floor's share of the largest σ, or of the ratio of σ at the two ends."""
    if form in (Form.WITH_X, Form.WITH_Y):
        along = points.x if form == Form.WITH_X else points.curve
        return _LOG_RATIOS if 0 < np.ptp(along) < math.inf else _LOG_RATIOS[:0]
    heights = np.abs(points.curve)
    lowest = (heights.min() / heights.max()) ** (0.5 if form == Form.COUNTING else 1.0)
    first = math.log(max(lowest / 3, LEAST_SHARE))
    # The first floor is too low to matter, and so is no floor.
    return np.append(math.log(LEAST_SHARE), np.linspace(first, 0.3, _FLOORS - 1))


def _law(form: Form, setting: float, points: Residuals) -> NoiseLaw:
    if form in (Form.WITH_X, Form.WITH_Y):
        along = points.x if form == Form.WITH_X else points.curve
        low, high = float(along.min()), float(along.max())
        return NoiseLaw(form, 1.0, setting / (high - low), (low + high) / 2)
    return NoiseLaw(form, math.exp(setting), 1 / float(np.abs(points.curve).max()))


def _variances(form: Form, settings: Floats, points: Residuals) -> Floats:
    """Those of ``_law``, with a row for each setting."""
    if form in (Form.WITH_X, Form.WITH_Y):
        along = points.x if form == Form.WITH_X else points.curve
        shares: Floats = (along - along.min()) / np.ptp(along)
        return np.exp(2 * settings[:, None] * shares)
    heights = np.abs(points.curve)
    heights /= heights.max()
    rising = heights if form == Form.COUNTING else heights * heights
    return np.add.outer(np.exp(2 * settings), rising)


class _Likelihood:
    """−2 ln of the residuals' likelihood, with the parameters integrated out."""

    def __init__(self, points: Residuals, most_outliers: int) -> None:
        lengths = np.linalg.norm(points.slopes, axis=1, keepdims=True)
        unit = points.slopes / np.where(lengths > 0, lengths, 1)
        _, singular, directions = np.linalg.svd(unit, full_matrices=False)
        self.tangents = directions[singular > 1e-10 * singular[:1]]
        if self.tangents.size > _COSTLY and 3 * len(self.tangents) < len(points.values):
            freedom = np.maximum(1 - np.sum(self.tangents**2, axis=0), 0.01)
            points = points._replace(values=points.values / np.sqrt(freedom))
            self.tangents = self.tangents[:0]
        size = self._size = math.sqrt(np.mean(points.values**2))
        self._residuals = points.values / size
        self.dof = len(points.values) - len(self.tangents)
        self._most_outliers = min(most_outliers, (self.dof - 2) // 3)
        # An outlier may lie anywhere in the range of the data.
        reach = max(float(np.ptp(points.curve)), float(np.ptp(points.values))) / size
        self._outlier = _PRICE_OF_AN_OUTLIER + 2 * math.log(reach)
        self._points = points

    def of(self, variances: Floats, is_absolute: bool = False) -> Floats:
        """For each row of variances, with the best choice of outliers."""
        misfit = _with_size_known if is_absolute else _with_size_unknown
        variances = variances / self._size**2 if is_absolute else variances
        weights, logs = 1 / variances, np.log(variances)
        tangents, each = self.tangents, np.arange(len(variances))
        weighted = tangents * weights[:, None]
        normal = weighted @ tangents.T
        influence = np.linalg.inv(normal) @ weighted
        left = self._residuals - (influence @ self._residuals) @ tangents
        freedom = 1 - np.einsum("kpn,pn->kn", influence, tangents)
        squares = np.vecdot(left * weights, left)
        rest = logs.sum(axis=1) + np.linalg.slogdet(normal)[1] + self._of_replicates(weights, logs)
        best = rest + misfit(squares, self.dof)
        aside = np.zeros(variances.shape, bool)
        for count in range(1, self._most_outliers + 1):
            gains = np.where((freedom > 0.01) & ~aside, left * left * weights / freedom, 0)
            worst = gains.argmax(axis=1)
            gain, own = gains[each, worst], np.maximum(freedom[each, worst], 0.01)
            squares = np.maximum(squares - gain, 1e-12 * squares)
            rest = rest + np.log(own * weights[each, worst]) + self._outlier
            scores = rest + misfit(squares, self.dof - count)
            aside[each, worst] = True
            # Outliers hide one another, so go on for a while after the score has begun to rise.
            best = np.fmin(best, scores)
            if not (scores < best.min() + 2 * _PRICE_OF_AN_OUTLIER).any() and count > 1:
                break
            # The fit without that point (Sherman and Morrison).
            its = influence[each, :, worst] / own[:, None]
            response = its @ tangents
            left = left + response * left[each, worst, None]
            pull = np.einsum("kpn,pk->kn", influence, tangents[:, worst])
            freedom = freedom - response * pull
            influence = influence + its[:, :, None] * pull[:, None]
        return np.where(np.isfinite(best), best, math.inf)

    def _of_replicates(self, weights: Floats, logs: Floats) -> Floats | float:
        """They have a size of their own, since repeats often agree better than doses do."""
        spread, dof = self._points.spread, self._points.spread_dof
        if not dof.any():
            return 0.0
        squares = weights @ (dof * (spread / spread.max()) ** 2)
        return np.asarray(logs @ dof + dof.sum() * np.log(squares))


def _with_size_known(squares: Floats, dof: int) -> Floats:
    return squares + dof * math.log(2 * math.pi)


def _with_size_unknown(squares: Floats, dof: int) -> Floats:
    return np.asarray(dof * np.log(math.pi * squares) - 2 * math.lgamma(dof / 2))
