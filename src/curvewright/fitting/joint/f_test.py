"""Whether separate parameters lower the cost by more than chance would, under any noise.

Where the scatter is one and the same at every point, this is the extra-sum-of-squares F test.
Otherwise the gain is a weighted sum of χ² variables, and the scatter is too. Each is then taken as
the scaled χ² that has its mean and variance (Box, 1954), which gives fractional degrees of freedom.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.joint.tangents import Span, Tangents
from curvewright.fitting.noise.law import NoiseLaw
from curvewright.fitting.numerics import special
from curvewright.fitting.result import ErrorSource
from curvewright.fitting.scatter import UNEQUAL_CHANCE, bartlett_limit, is_poolable
from curvewright.fitting.verdict.replicates import SUSPICION, Replicates, replicates_behind

_PRICE_OF_A_SHAPE = 2.0
"""In −2 ln L. It is lenient, for the same reason as ``UNEQUAL_CHANCE``."""
_FLOORS = np.array([0.02, 0.15])
"""Of the highest curve, for noise that grows with y."""
_WITH_A_LAW = 0.25
_MANY_POINTS = 5000
"""With more, the fit's own search for a noise law misses none that matters."""


class Scatter(NamedTuple):
    """Of the data sets, in the units of their weighted residuals."""

    variances: Floats
    dofs: Floats
    """How well each is known. Infinite where σ is given."""
    shapes: Floats
    """The covariance of each one's ``Tangents.targets``, over its variance."""
    is_unequal: bool = False
    """Whether each variance was estimated by itself. If not, they are one number."""
    is_uneven: bool = False
    """Whether the noise varies along the curves."""
    is_of_means: bool = False
    """Whether the points at each x count as one, since they agree better than their means do."""

    def only(self, places: list[int] | slice) -> "Scatter":
        variances, dofs, shapes = (each[places] for each in self[:3])
        return self._replace(variances=variances, dofs=dofs, shapes=shapes)

    def dof_of(self, parts: Floats) -> float:
        """Of a sum with a multiple of each variance in it (Satterthwaite, 1946)."""
        if not self.is_unequal:
            return float(self.dofs[0])
        return float(1 / ((parts / parts.sum()) ** 2 / self.dofs).sum())


class FTest(NamedTuple):
    statistic: float
    """F or, where the scatter has infinite ``dof``, the fall in χ²."""
    dof: tuple[float, float]
    p_value: float


def f_test(gain: float, fewer: Span, more: Span, scatter: Scatter) -> FTest:
    """``gain`` is the fall in the cost from the first span to the second, which contains it."""
    extra = float(more.rank - fewer.rank)
    expected, dof = extra * float(scatter.variances[0]), (extra, float(scatter.dofs[0]))
    if dof[1] == math.inf:
        return FTest(gain, dof, float(special().chdtrc(extra, gain)))
    if scatter.is_unequal or scatter.is_uneven:
        expected, dof = _moments(fewer, more, scatter)
    return FTest(gain / expected, dof, float(special().fdtrc(*dof, gain / expected)))


def _moments(fewer: Span, more: Span, scatter: Scatter) -> tuple[float, tuple[float, float]]:
    """From the traces of PV and (PV)², where the gain's projector P is blocks plus a low rank."""
    size = scatter.variances.max()
    noise = scatter.shapes * (scatter.variances / size)[:, None, None]
    columns = np.concatenate([more.common, fewer.common], axis=2)
    signed = np.concatenate([more.common, -fewer.common], axis=2)
    within = (more.own - fewer.own + signed @ columns.mT) @ noise
    means, squares = np.einsum("kii->k", within), np.einsum("kij,kji->k", within, within)
    low = signed.mT @ noise @ columns
    between = np.einsum("ij,ji", low.sum(axis=0), low.sum(axis=0)) - np.einsum("kij,kji", low, low)
    mean = float(means.sum())
    dof = min(mean**2 / float(squares.sum() + between), more.rank - fewer.rank)
    return mean * size, (float(dof), scatter.dof_of(means))


def even_scatter(tangents: Tangents, span: Span, pure: Floats | None = None) -> Scatter:
    """One number for all the points, from the residuals that this span leaves.

    ``pure`` takes the place of ``_pure_errors``.
    """
    count, size = tangents.targets.shape
    within, extra = (_pure_errors(tangents) if pure is None else pure).sum(axis=1)
    dof = tangents.counts.sum() - span.rank + extra
    squares = max(tangents.costs.sum() - tangents.gain(span), 0.0) + within
    variance = squares / dof if dof > 0 else math.nan
    shapes = np.broadcast_to(np.eye(size), (count, size, size))
    return Scatter(np.full(count, variance), np.full(count, dof), shapes)


def has_known_noise(tangents: Tangents) -> bool:
    return all(each.problem.request.error_source == ErrorSource.GIVEN for each in tangents.parts)


def scatter_of(tangents: Tangents, span: Span, laws: Sequence[NoiseLaw | None]) -> Scatter:
    """That of the given σ if they are taken as true, and else the estimated one."""
    if not has_known_noise(tangents):
        return estimated_scatter(tangents, span, laws)
    ones = np.ones(len(laws))
    return even_scatter(tangents, span)._replace(variances=ones, dofs=ones * math.inf)


def estimated_scatter(tangents: Tangents, span: Span, laws: Sequence[NoiseLaw | None]) -> Scatter:
    """The simplest noise that suits the residuals of each data set about its own best curve.

    ``laws`` has what each one's fit found. If the noise is even, ``span`` gives its size.
    """
    gathered, of_repeats = _dependent_replicates(tangents)
    within, extra = pure = _pure_errors(tangents) - of_repeats
    even, count = even_scatter(tangents, span, pure)._replace(is_of_means=any(gathered)), len(laws)
    dofs = tangents.counts - tangents.apart.ranks + extra
    squares = (tangents.costs - tangents.own_gains(tangents.apart) + within)[None]
    if dofs.sum() < 2 or not squares.sum() > 1e-12 * tangents.costs.sum():
        return even
    logs, shapes = np.zeros(1), even.shapes[None]
    if options := _under_shapes(tangents, laws, gathered):
        pairs = zip((squares, logs, shapes), options, strict=True)
        squares, logs, shapes = (np.concatenate(pair) for pair in pairs)
        logs[1:] += _PRICE_OF_A_SHAPE

    has = dofs > 0
    pooled = squares.sum(axis=1, keepdims=True) / dofs.sum()
    own = np.where(has, squares / dofs, pooled).clip(1e-24 * pooled)
    scores = logs + np.array([np.log(pooled[:, 0]) * dofs.sum(), np.log(own) @ dofs])
    scores[1] += bartlett_limit(dofs[has], UNEQUAL_CHANCE)
    is_unequal, shape = divmod(int(np.nan_to_num(scores, nan=math.inf).argmin()), len(logs))
    if not (is_unequal or shape):
        return even
    variances = own[shape] if is_unequal else pooled[shape].repeat(count)
    dofs = np.where(has & bool(is_unequal), dofs, dofs.sum())
    return Scatter(variances, dofs, shapes[shape], bool(is_unequal), shape > 0, even.is_of_means)


def _pure_errors(tangents: Tangents) -> Floats:
    """What the replicates behind means add to each sum of squares, and to its dof. Nothing, unless
    they scatter as the means do."""
    found = np.array([each.problem.cost.pure_error() for each in tangents.parts]).T
    if not found.any():
        return found
    squares = (tangents.costs - tangents.own_gains(tangents.apart)).sum()
    dof = tangents.counts.sum() - tangents.apart.rank
    return found if is_poolable(squares, dof, *found.sum(axis=1)) else np.zeros(found.shape)


def _dependent_replicates(tangents: Tangents) -> tuple[list[Replicates | None], Floats]:
    """Points at the same x, if they seem to share an error. With their χ² about their means and its
    dof, which then say nothing about the scatter that matters."""
    gathered: list[Replicates | None] = [None] * len(tangents.parts)
    found = np.zeros((2, len(gathered)))
    for index, part in enumerate(tangents.parts):
        if part.problem.cost.is_plain and (replicates := Replicates.of(part.data)):
            within = replicates.within(part.problem.cost.pulls(part.values))
            gathered[index] = replicates
            found[:, index] = within @ within, len(within) - len(replicates.firsts)
    squares, extra = found.sum(axis=1)
    misfit = tangents.costs.sum() - tangents.gain(tangents.apart) - squares
    dof = tangents.counts.sum() - tangents.apart.rank - extra
    if (
        extra
        and dof > 0
        and special().fdtrc(dof, extra, misfit / dof * extra / squares) < SUSPICION
    ):
        return gathered, found
    return [None] * len(gathered), np.zeros(found.shape)


def _under_shapes(
    tangents: Tangents, laws: Sequence[NoiseLaw | None], gathered: Sequence[Replicates | None]
) -> tuple[Floats, Floats, Floats] | None:
    """For each way in which the noise may vary: the weighted sums of squares, the rest of the
    restricted −2 ln L, and the ``Scatter.shapes``."""
    parts, is_few = tangents.parts, tangents.counts.sum() <= _MANY_POINTS
    is_plain = all(each.problem.cost.is_plain and each.data.has_no_errors for each in parts)
    # Among many data sets, a few show a law by chance.
    has_laws = sum(map(bool, laws)) >= _WITH_A_LAW * len(laws)
    if not (is_plain and (is_few or has_laws)):
        return None
    pulls = [each.problem.cost.pulls(each.values) for each in parts]
    curves = [
        each.data.y - own * (1.0 if each.data.sigma is None else each.data.sigma)
        for each, own in zip(parts, pulls, strict=True)
    ]
    top, is_pooled = max(np.abs(each).max() for each in curves), _pure_errors(tangents).any()
    if not top > 0:
        return None
    found = []
    for index, (part, curve, law) in enumerate(zip(parts, curves, laws, strict=True)):
        variances = [(curve / top) ** 2 + _FLOORS[:, None] ** 2] if is_few else []
        if has_laws:
            variances.append(law.sigma(part.data.x[0], curve) ** 2 if law else np.ones(len(curve)))
        inverse = tangents.apart.own_inverse[
            index, [*map(tangents.names.index, part.problem.names)]
        ]
        basis = inverse.T @ part.problem.cost.weighted_jacobian(part.values, part.problem.free)
        spreads = replicates_behind(part.data) if is_pooled else np.zeros((2, len(curve)))
        rows, places = np.vstack([basis, pulls[index]]), np.arange(len(curve))
        if replicates := gathered[index]:
            rows, places = np.array([*map(replicates.pooled, rows)]), replicates.firsts
        found.append(
            _weighted(rows[:-1], rows[-1], spreads[:, places], np.vstack(variances)[:, places])
        )
    squares, logs, shapes = (np.stack(each, axis=1) for each in zip(*found, strict=True))
    return squares, logs.sum(axis=1), shapes


def _weighted(
    basis: Floats, pulls: Floats, spreads: Floats, variances: Floats
) -> tuple[Floats, Floats, Floats]:
    """One data set's linear fit, with the weights of each row of variances."""
    weighted = basis / variances[:, None]
    # The identity stands in where the basis has no direction.
    normal = weighted @ basis.T + np.eye(len(basis)) - basis @ basis.T
    left = pulls - np.linalg.solve(normal, (weighted @ pulls)[..., None])[..., 0] @ basis
    squares = ((left**2 + spreads[0]) / variances).sum(axis=1)
    logs = np.log(variances) @ (1 + spreads[1]) + np.linalg.slogdet(normal)[1]
    return squares, logs, basis * variances[:, None] @ basis.T
