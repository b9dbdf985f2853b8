"""The mean and its kin for many sets of values at once, with their slopes by each value."""

import numpy as np

from curvewright.arrays import Floats, Indices


def statistic(name: str, values: Floats, sets: Indices, count: int) -> tuple[Floats, Floats]:
    """``sets`` numbers the set of each value. One with too few values gives NaN."""
    sizes = np.bincount(sets, minlength=count).astype(float)
    if name == "count":
        return sizes, np.zeros(len(values))
    sizes[sizes == 0] = np.nan
    if name in ("smallest", "largest"):
        found = np.full(count, np.nan)
        (np.fmin if name == "smallest" else np.fmax).at(found, sets, values)
        places = np.flatnonzero(values == found[sets])
        slopes = np.zeros(len(values))
        slopes[places[np.unique(sets[places], return_index=True)[1]]] = 1
        return found, slopes
    sums = np.bincount(sets, values, count) + 0 * sizes
    if name == "sum":
        return sums, np.ones(len(values))
    if name == "mean":
        return sums / sizes, 1 / sizes[sets]
    deviations = values - (sums / sizes)[sets]
    divisor = (sizes - 1) * (sizes if name == "sem" else 1)
    spread = np.sqrt(np.bincount(sets, deviations**2, count) / divisor)
    return spread, np.nan_to_num(deviations / (divisor * spread)[sets])
