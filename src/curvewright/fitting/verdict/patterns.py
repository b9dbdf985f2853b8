"""Tests whether residuals look like noise. The tests need no σ: they use the scatter itself."""

import math

import numpy as np

from curvewright.arrays import Floats

_SORT_LIMIT = 20_000
_BINS = 4096


def in_order_of(x: Floats, pulls: Floats) -> Floats:
    """The pulls along x. Very many unsorted ones are pooled in bins, which is faster."""
    if (x[1:] >= x[:-1]).all() or (x[1:] <= x[:-1]).all():
        return pulls
    span = float(np.ptp(x))
    if len(x) <= _SORT_LIMIT or not span < math.inf:
        return pulls[np.argsort(x, kind="stable")]
    bins = ((x - x.min()) * (_BINS / span)).astype(np.intp)
    counts = np.bincount(bins)
    pooled: Floats = np.bincount(bins, pulls)[counts > 0] / np.sqrt(counts[counts > 0])
    return pooled


def drift_score(pulls: Floats) -> float:
    """How strongly neighbours agree, at the most telling scale, in standard normal units.

    At each scale it is the correlation of neighbouring sums of 1, 4, 16… points. A fit takes
    out some slow variation, so for pure noise the score is a little below that of a normal.
    """
    strongest = -math.inf
    while len(pulls) >= 8 and (power := float(pulls @ pulls)) > 0:
        products = pulls[1:] * pulls[:-1]
        # Judged against its own terms, the sum is not misled by noise that varies along x.
        spread = max(float(products @ products), power**2 / len(pulls) / 2)
        strongest = max(strongest, float(products.sum()) / math.sqrt(spread))
        end = len(pulls) // 4 * 4
        pulls = pulls[0:end:4] + pulls[1:end:4] + pulls[2:end:4] + pulls[3:end:4]
    return strongest


def bend_p_value(x: Floats, pulls: Floats, jacobian: Floats) -> float:
    """An F test for a slow bend that the model cannot follow. It has power with few points.

    ``jacobian`` has a row of weighted derivatives for each free parameter.
    """
    from scipy.special import fdtrc

    count, size = len(x), len(jacobian)
    extra = min(2, (count - size) // 3, len(np.unique(x)) - size)
    if extra < 1:
        return 1.0
    rank = np.searchsorted(np.sort(x), x) / count
    waves = np.cos(np.pi * np.outer(rank, np.arange(size + extra)))
    tangent = np.linalg.qr(jacobian.T)[0]
    leftover = np.linalg.svd(waves - tangent @ (tangent.T @ waves), full_matrices=False)[0]
    explained = float(np.sum((pulls @ leftover[:, :extra]) ** 2))
    rest = count - size - extra
    unexplained = max(float(pulls @ pulls) - explained, 1e-12 * explained, 1e-300)
    return float(fdtrc(extra, rest, explained / extra / (unexplained / rest)))
