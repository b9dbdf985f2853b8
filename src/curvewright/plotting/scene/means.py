"""Points that have the same x, drawn as their mean with a bar."""

from dataclasses import replace

import numpy as np

from curvewright.arrays import Indices
from curvewright.plotting.points import ErrorBars, Kind, Points
from curvewright.project.state import Replicates

_SAMPLE = 5000


def has_repeats(points: Points) -> bool:
    if points.parts:
        return any(map(has_repeats, points.parts))
    x = points.x[:_SAMPLE]
    return len(points.variables) == 1 and len(np.unique(x)) < len(x)


def _sets(points: Points) -> tuple[Indices, Indices]:
    """The first point of each set, and the set of each point. An excluded point stands alone."""
    alone = np.where(points.kinds == Kind.EXCLUDED.value, points.rows, -1)
    keys = np.rec.fromarrays([points.x, points.kinds, alone])
    _, firsts, sets = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, sets


def as_means(points: Points, bars: Replicates) -> Points:
    """Each mean has the row of its first point. A single point has no bar."""
    if bars == Replicates.POINTS or not has_repeats(points):
        return points
    firsts, sets = _sets(points)
    counts = np.bincount(sets)
    means = np.bincount(sets, points.y) / counts
    with np.errstate(all="ignore"):
        sd = np.sqrt(np.bincount(sets, (points.y - means[sets]) ** 2) / (counts - 1))
    order = np.argsort(firsts)
    sigma = sd / np.sqrt(counts) if bars == Replicates.SEM else sd
    plain = points.subset(firsts[order]).with_heights(means[order])
    return replace(plain, sigma=sigma[order], trials=None, errors=ErrorBars.MEANS)


def behind(points: Points, rows: Indices) -> Indices:
    """The rows of all the points that the means at these rows stand for."""
    if points.parts:
        return np.concatenate([behind(each, rows) for each in points.parts])
    sets = _sets(points)[1]
    return points.rows[np.isin(sets, sets[np.isin(points.rows, rows)])]
