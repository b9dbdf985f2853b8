"""What points at the same x can tell: their scatter needs no model, and so can test one."""

import math
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.numerics import special
from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.problem import MemberPoint, Problem
from curvewright.fitting.result import LackOfFit
from curvewright.fitting.scatter import UNEQUAL_CHANCE, are_alike, bartlett_limit

SUSPICION = 0.05
"""The p-value of the lack of fit, below which replicates are not trusted to be independent."""
_MOST_POINTS = 20_000
"""Finding the repeats takes a sort. With more points, the tests for patterns have power enough."""
_ROUNDING = 1e-24
"""Of the squared signal. Rows that were merely copied scatter no more than this."""


class Replicates(NamedTuple):
    """Points gathered by their x."""

    levels: Indices
    """For each point: which of the distinct x it has."""
    shares: Floats
    """Its weight, scaled so that the squares of each level add up to 1."""

    @staticmethod
    def of(data: Observations) -> "Replicates | None":
        """None if no x repeats, or the errors are not independent, Gaussian and in y alone."""
        if len(data) > _MOST_POINTS or data.noise != Noise.GAUSSIAN or not data.is_plain:
            return None
        first = np.sort(data.x[0])
        if not np.count_nonzero(first[1:] == first[:-1]):
            return None
        levels = np.zeros(len(data), np.intp)
        for x in data.x:
            own = np.unique(x, return_inverse=True)[1]
            levels = np.unique(levels * len(data) + own, return_inverse=True)[1]
        if levels.max() + 1 == len(data):
            return None
        weights = np.ones(len(data)) if data.sigma is None else data.sigma.min() / data.sigma
        return Replicates(levels, weights / np.sqrt(np.bincount(levels, weights**2))[levels])

    @property
    def firsts(self) -> Indices:
        """A point of each level."""
        return np.unique(self.levels, return_index=True)[1]

    def pooled(self, pulls: Floats) -> Floats:
        """The pull of each level's mean."""
        return np.asarray(np.bincount(self.levels, self.shares * pulls), float)

    def within(self, pulls: Floats) -> Floats:
        """The pull of each point from its level's mean."""
        return np.asarray(pulls - self.shares * self.pooled(pulls)[self.levels])


def lack_of_fit(problem: Problem, point: Floats) -> LackOfFit | None:
    """At the minimum of a fit whose weights follow any noise law that it has."""
    if problem.request.loss is not None:
        return None
    parts = problem.parts(point)
    gathered = [
        None if part.data.replicates is not None else Replicates.of(part.data) for part in parts
    ]
    if not any(gathered) and all(part.data.replicates is None for part in parts):
        return None
    sums = [_sums(part, each) for part, each in zip(parts, gathered, strict=True)]
    misfits, squares, dofs = np.hstack(sums)
    dof = problem.dof - sum(len(part.data) for part in parts) + len(misfits)
    if dof < 1 or not squares.sum() > _ROUNDING * problem.cost.signal**2:
        return None
    squares, dofs = squares[dofs > 0], dofs[dofs > 0]

    def tested(variance: float, freedom: tuple[float, float]) -> LackOfFit:
        ratio = float(misfits.sum() / dof / variance)
        return LackOfFit(ratio, freedom, float(special().fdtrc(*freedom, ratio)))

    if_even = tested(squares.sum() / dofs.sum(), (float(dof), float(dofs.sum())))
    by_member = np.array([each[1:].sum(axis=1) for each in sums if each[2].any()]).T
    if not (_are_unequal(squares, dofs) or _are_unequal(*by_member)):
        return if_even
    adjusted = tested(*_under_uneven_noise(squares / dofs, dofs, dof))
    return if_even if are_alike(if_even.p_value, adjusted.p_value) else adjusted


def _sums(part: MemberPoint, replicates: Replicates | None) -> Floats:
    """For each distinct x: its mean's squared pull, its replicates' χ², and the dof of that."""
    data, pulls = part.data, part.problem.cost.pulls(part.values)
    if replicates is not None:
        within = np.bincount(replicates.levels, replicates.within(pulls) ** 2)
        return np.array([replicates.pooled(pulls) ** 2, within, np.bincount(replicates.levels) - 1])
    return np.array([pulls**2, *replicates_behind(data)])


def replicates_behind(data: Observations) -> Floats:
    """Where each y is a mean: the χ² of its replicates, and the degrees of freedom of that."""
    if data.spread is None or data.replicates is None or data.sigma is None:
        return np.zeros((2, len(data)))
    dofs = np.where(data.spread > 0, data.replicates - 1, 0.0)
    return np.array([dofs / (dofs + 1) * (np.nan_to_num(data.spread) / data.sigma) ** 2, dofs])


def _are_unequal(squares: Floats, dofs: Floats) -> bool:
    """Bartlett's test. Replicates that were rounded to the same number say nothing."""
    squares, dofs = squares[squares > 0], dofs[squares > 0]
    gain = dofs @ np.log(squares.sum() / dofs.sum() * dofs / squares)
    return bool(gain > bartlett_limit(dofs, UNEQUAL_CHANCE))


def _under_uneven_noise(
    variances: Floats, dofs: Floats, dof: int
) -> tuple[float, tuple[float, float]]:
    """The mean variance, and the degrees of freedom that are left when few levels dominate it
    (Box, 1954)."""
    squares = (variances / variances.sum()) ** 2
    of_means = max(dof / float(squares.sum() * len(dofs)), 1.0)
    of_scatter = min(1 / float((squares / (dofs + 2)).sum()) - 2, float(dofs.sum()))
    return float(variances.mean()), (of_means, of_scatter)


class Offsets(NamedTuple):
    p_value: float
    misfit: float
    """The restricted −2 ln L of the weights that were used, once the columns may stray."""


def column_offsets(
    replicates: Replicates, columns: Indices, curve: Floats, weights: Floats, pulls: Floats
) -> Offsets:
    """An F test of whether whole columns of replicates are shifted or scaled.

    It uses only differences at the same x, so it holds even if the model is wrong.
    """
    shapes = weights, weights * curve / (np.abs(curve).max() or 1)
    each = (shape * (columns == column) for column in np.unique(columns)[1:] for shape in shapes)
    effects = np.reshape([*map(replicates.within, each)], (-1, len(pulls)))
    _, singular, directions = np.linalg.svd(effects, full_matrices=False)
    real, within = singular > 1e-8 * weights.max(), replicates.within(pulls)
    fitted = directions[real] @ within @ directions[real]
    explained, left = float(fitted @ fitted), float(np.sum((within - fitted) ** 2)) + 1e-300
    rest = len(pulls) - (replicates.levels.max() + 1) - (extra := int(real.sum()))
    if not (extra and rest > 0 and explained > 1e-12 * float(pulls @ pulls)):
        return Offsets(1.0, math.inf)
    of_levels = np.log(np.bincount(replicates.levels, weights**2)).sum()
    logs = of_levels + 2 * (np.log(singular[real]).sum() - np.log(weights).sum())
    p_value = special().fdtrc(extra, rest, explained / extra / (left / rest))
    return Offsets(float(p_value), float(logs + rest * math.log(left)))
