"""Finds how the noise of a spectrum grows with its level, where no σ is given.

The curve may still lack peaks, or have false ones. So the noise is read from the second
differences of the residuals, which are all but blind to that.
"""

from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.noise.law import are_counts
from curvewright.fitting.observations import Noise, Observations

_UNEVEN = 40.0
"""The gain in −2 ln(likelihood) that shows it. Neighbouring differences count about double."""
_SHARES = np.geomspace(1e-9, 10, 21)
"""Of the variance that a percentage gives the highest point: a floor's, or counting noise's."""
_AS_COUNTS = 0.6, 1.5
"""The least and the most variance of counts, over their mean."""


def with_noise_found(data: Observations, curve: Floats, may_be_counts: bool) -> Observations | None:
    """Points in order of x, as counts or with a σ that follows the curve. None for even noise."""
    squares = np.diff(data.y - curve, 2) ** 2 / 6
    if not squares.any():
        return None
    if may_be_counts and _scatter_as_counts(data.y, squares):
        return replace(data, noise=Noise.POISSON, sigma=None, relative=False)
    if not np.ptp(curve):
        return None
    # Rounded values may show no scatter at all where the curve is flat.
    rounding = np.diff(np.unique(data.y)).min(initial=np.ptp(data.y)) ** 2 / 12
    squares = np.maximum(squares, rounding)
    share = (curve - curve.min()) / np.ptp(curve)
    options = (_likeliest(squares / squares.mean(), level) for level in (share, 1 - share))
    gain, variances = max(options, key=lambda option: option[0])
    if gain < _UNEVEN:
        return None
    return replace(data, sigma=np.sqrt(variances * squares.mean()), relative=True)


def _scatter_as_counts(y: Floats, squares: Floats) -> bool:
    """Both among the low points and among the high ones."""
    if not are_counts(y):
        return False
    level = (y[:-2] + y[1:-1] + y[2:]) / 3
    ratios = (squares / np.maximum(level, 0.1))[np.argsort(level)][np.count_nonzero(level == 0) :]
    halves = np.array_split(ratios, 2)
    return all(len(half) and _AS_COUNTS[0] < half.mean() < _AS_COUNTS[1] for half in halves)


def _likeliest(squares: Floats, level: Floats) -> tuple[float, Floats]:
    """The gain over even noise, and the variances: a floor, counting noise and a percentage."""
    terms = np.array([np.ones(len(level)), level, level**2])
    # A second difference takes in the noise of three points.
    mixed = (terms[:, :-2] + 4 * terms[:, 1:-1] + terms[:, 2:]) / 6
    options = []
    for sizes in ([floor, counting, 1] for floor in _SHARES for counting in _SHARES[::2]):
        expected = sizes @ mixed
        scale = float(np.mean(squares / expected))
        options.append((-float(np.log(scale * expected).sum()), scale, sizes))
    gain, scale, sizes = max(options)
    return gain, scale * (sizes @ terms)
