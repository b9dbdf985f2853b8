"""Tests whether residuals look like noise. The tests need no σ: they use the scatter itself."""

import math

import numpy as np

from curvewright.arrays import Floats, stable_order
from curvewright.fitting.observations import is_monotonic
from curvewright.fitting.reduction.points import BINS, binned

DRIFT_SCORE = 3.0
_SORT_LIMIT = 20_000
_FOUR_ONES = np.ones(4)


def _in_order_of(x: Floats, pulls: Floats) -> Floats:
    """The pulls along x. Very many unsorted ones are pooled in bins, which is faster."""
    if is_monotonic(x):
        return pulls
    if len(x) <= _SORT_LIMIT:
        return pulls[stable_order(x)]
    if (places := binned(x)) is None:
        return pulls[np.argsort(x)]
    sums, counts = np.zeros(BINS), np.ones(BINS)
    # The counts only even the bins out, so a sample of them will do.
    stride = 1 + len(x) // (32 * BINS)
    for block, bins in places:
        np.add.at(sums, bins, pulls[block])
        np.add.at(counts, bins[::stride], 1.0)
    pooled: Floats = (sums / np.sqrt(counts))[sums != 0]
    return pooled


def drifts(x: Floats, pulls: Floats, limit: float) -> bool:
    """Whether neighbours agree, at any scale, by more than ``limit`` standard normal units.

    At each scale the score is the correlation of neighbouring sums of 1, 4, 16… points. A fit
    takes out some slow variation, so for pure noise it is a little below that of a normal.
    """
    pulls = _in_order_of(x, pulls)
    while (count := len(pulls)) >= 8 and 1e-150 < (power := float(pulls.dot(pulls))) < 1e150:
        agreement, stride = float(pulls[1:].dot(pulls[:-1])), 1 + count // BINS
        if agreement > limit * power / math.sqrt(count * (2 if stride == 1 else 1)):
            # Judged against its own terms, the sum is not misled by noise that varies along x.
            terms = pulls[1::stride] * pulls[:-1:stride]
            if agreement > limit * math.sqrt(terms.dot(terms) * stride):
                return True
        pulls = pulls[: count // 4 * 4].reshape(-1, 4).dot(_FOUR_ONES)
    return False


def bend_p_value(x: Floats, pulls: Floats, jacobian: Floats) -> float:
    """An F test for a slow bend that the model cannot follow. It has power with few points.

    ``jacobian`` has a row of weighted derivatives for each free parameter.
    """
    from scipy.special import fdtrc

    count, size = len(x), len(jacobian)
    extra = min(2, (count - size) // 3, len(np.unique(x)) - size)
    if extra < 1:
        return 1.0
    explained = float(np.sum((slow_bends(x, jacobian, extra) @ pulls) ** 2))
    rest = count - size - extra
    unexplained = max(float(pulls @ pulls) - explained, 1e-12 * explained, 1e-300)
    return float(fdtrc(extra, rest, explained / extra / (unexplained / rest)))


def slow_bends(x: Floats, jacobian: Floats, count: int) -> Floats:
    """Orthonormal rows: the slowest changes of the curve that its parameters cannot make."""
    rank = np.searchsorted(np.sort(x), x) / len(x)
    waves = np.cos(np.pi * np.outer(rank, np.arange(len(jacobian) + count)))
    tangent = np.linalg.qr(jacobian.T)[0]
    leftover = np.linalg.svd(waves - tangent @ (tangent.T @ waves), full_matrices=False)[0]
    return np.asarray(leftover[:, :count].T)
