"""Looks along residuals, in order of x, for places where a peak might stand."""

import math

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.peak_geometry import Outline

_WIDTH_STEP = 1.35


def bumps(
    x: Floats, pulls: Floats, weights: Floats, sign: float, least: float, most: int
) -> list[tuple[float, Outline]]:
    """Up to ``most`` places apart from each other, with about the χ² that a peak would gain there.

    At every width, a stretch is compared with the one on either side. That is blind to an error
    in the baseline's level or slope.
    """
    count = len(x)
    sums, masses = (np.r_[0, np.cumsum(each)] for each in (sign * pulls * weights, weights**2))
    noise = float(np.mean(np.diff(pulls) ** 2)) / 2 or 1.0
    found = []
    steps = np.arange(math.ceil(math.log(count / 4, _WIDTH_STEP)))
    for width in np.unique(np.rint(2 * _WIDTH_STEP**steps).astype(int)).tolist():
        start = np.arange(1, count - width, max(width // 6, 1))
        edges = np.clip(start + width * np.arange(-1, 3)[:, None], 0, count)
        mass = np.diff(masses[edges], axis=0)
        left, middle, right = np.diff(sums[edges], axis=0) / mass
        contrast = middle - (left + right) / 2
        gain = np.maximum(contrast, 0) ** 2 / (np.array([0.25, 1, 0.25]) @ (1 / mass)) / noise
        padded = np.r_[0, np.nan_to_num(gain), 0]
        tops = np.flatnonzero((gain > least) & (gain >= padded[:-2]) & (gain > padded[2:]))
        for at in tops[np.argsort(-gain[tops])[: 3 * most]].tolist():
            found.append((float(gain[at]), int(start[at]), width, float(contrast[at])))
    taken, apart = np.zeros(count, bool), list[tuple[float, Outline]]()
    # A wide stretch that holds several peaks must not go before them.
    for strength, first, width, height in sorted(found, key=lambda f: -f[0] / math.sqrt(f[2])):
        low, high = float(x[first - 1] + x[first]) / 2, float(x[first + width - 1 :][:2].mean())
        if high > low and not taken[first : first + width].any() and len(apart) < most:
            taken[first : first + width] = True
            outline = Outline((low + high) / 2, 1.4 * sign * height, 0.8 * (high - low))
            apart.append((strength, outline))
    return sorted(apart, reverse=True)


def correlation_penalty(pulls: Floats) -> float:
    """How many neighbours it takes to make one independent point, as for AR(1) noise."""
    correlation = min(float(pulls[1:] @ pulls[:-1]) / (float(pulls @ pulls) or 1.0), 0.9)
    return max((1 + correlation) / (1 - correlation), 1.0)
