"""How noisy a column is, judged from neighbouring points and with no model."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import chdtr

from curvewright.arrays import Floats, Indices, Mask

_POINTS = 5
"""A cubic through them leaves one residual."""
_MOST_WINDOWS, _FEWEST_FOR_A_LAW = 5000, 15
_PRICE_OF_A_LAW = 16
"""In −2 ln L. The windows overlap, so this is worth about 6 for independent residuals."""
_FLOORS = np.geomspace(1e-3, 1, 10)
"""The σ where the curve is zero, as a share of the largest."""
_FAR_OUT = 4
_OVERLAP = 2.6
"""How many windows are worth one independent residual."""
_UNLIKE = 0.002


def noise_of(y: Floats, x: Floats | None, used: Mask, curve: Indices) -> Floats:
    """The σ of each row. It is even, unless it clearly grows as that of counts or a percentage."""
    x = np.arange(len(y), dtype=float) if x is None else x
    rows = np.flatnonzero(used & np.isfinite(x))
    if len(rows) < _POINTS:
        return np.ones(len(y))
    # Sweeps are smooth in the order of the table, and shuffled rows in that of x.
    orders = rows[np.argsort(curve[rows], kind="stable")], rows[np.lexsort((x[rows], curve[rows]))]
    found = [(order, _residuals(x[order], y[order])) for order in orders]
    order, (residuals, heights) = min(found, key=lambda it: float(np.median(abs(it[1][0]))))
    largest = float(abs(y[rows]).max()) or 1.0
    squares = (residuals / largest) ** 2 + np.finfo(float).eps ** 2

    def variances(heights: Floats, power: int, floor: float) -> Floats:
        return floor**2 + abs(heights / largest) ** power

    def misfit(law: tuple[int, float]) -> tuple[float, float]:
        """With the size that suits it. A spike counts as no more than a few σ."""
        shape = variances(heights, *law)
        ratios = squares / shape
        size = float(np.minimum(ratios, _FAR_OUT**2 * np.quantile(ratios, 0.68)).mean())
        total = np.sum(np.log(size * shape) + np.minimum(ratios / size, _FAR_OUT**2))
        return float(total + (_PRICE_OF_A_LAW if law[0] else 0)), size

    has_enough = len(squares) >= _FEWEST_FOR_A_LAW
    law = min([(0, 0.0), *((p, it) for p in (1, 2) for it in _FLOORS if has_enough)], key=misfit)
    # A point's own noise must not decide its weight.
    level = np.nan_to_num(y)
    level[order[1:-1]] = (y[order[:-2]] + y[order[2:]]) / 2
    return np.asarray(largest * np.sqrt(misfit(law)[1] * variances(level, *law)))


def pooled(sigmas: list[Floats]) -> list[Floats]:
    """Columns are taken to be equally noisy unless their points show otherwise.

    A few doses tell a column's noise within a factor of three, which must not become its weight.
    """
    variances = np.array([np.nanmean(each**2) for each in sigmas])
    dof = np.array([max((len(each) - _POINTS + 1) / _OVERLAP, 1) for each in sigmas])
    ratios = variances / np.average(variances, weights=dof)
    is_alike = abs(chdtr(dof, dof * ratios) - 0.5) < 0.5 - _UNLIKE
    factors = np.where(is_alike, ratios**-0.5, 1)
    return [each * factor for each, factor in zip(sigmas, factors, strict=True)]


def _residuals(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Divided differences that are scaled to the noise of one point, and the height at each."""
    xs, ys = (sliding_window_view(it, _POINTS)[:: 1 + len(x) // _MOST_WINDOWS] for it in (x, y))
    steps = np.diff(xs)
    is_ordered = (steps.min(axis=1) > 0) | (steps.max(axis=1) < 0)
    places = np.where(is_ordered[:, None], xs - xs[:, :1], np.arange(_POINTS))
    places /= places[:, -1:]
    weights = 1 / np.prod(places[:, :, None] - places[:, None] + np.eye(_POINTS), axis=2)
    return np.vecdot(weights, ys) / np.linalg.norm(weights, axis=1), ys.mean(axis=1)
