"""Finds the scatter of each output of a fit with no σ, by restricted maximum likelihood.

An output's variance is its sum of squares over its own degrees of freedom: its points, less its
share of the parameters. The errors then allow for those variances being estimates (Kenward and
Roger, 1997), and have the degrees of freedom of the outputs that they rest on (Satterthwaite).
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.costs.robust import typical_size
from curvewright.fitting.linearisation import RANK_TOLERANCE, lengths_of
from curvewright.fitting.noise.law import NoiseLaw, even_law
from curvewright.fitting.noise.uneven import plain_law
from curvewright.fitting.noise.weights import NAMED
from curvewright.fitting.observations import Observations, spread_of_y
from curvewright.fitting.problem import MemberPoint, Problem
from curvewright.fitting.result import Finding, FitResult, OutputScatter, UnevenNoise
from curvewright.fitting.scatter import is_poolable
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.verdict.wording import listed
from curvewright.pacing import work_done

_Problem = TypeVar("_Problem", bound=Problem)
_Laws = Mapping[str, NoiseLaw]

_ROUNDS = 40
_WORK_FOR_A_MEMBER, _FEWEST_ROUNDS = 200_000, 3
"""Calls of a system's rates. Under a wrong scheme, the weights can drift on and on."""
_SETTLED = 1e-4
"""The change in any ln σ, from one round to the next."""
_ENOUGH_DOF, _BORROWED_DOF, _MOST_LIFT = 4.0, 0.5, 3.0
"""The curve could go through every point of an output that has few, which would then get all the
weight. So one with less freedom than this borrows up to half a point from the others: a point as
noisy for its size as theirs, but with no more than three times its own variance."""
_WIDEST_RATIO = 1e-6
"""Of two outputs' scatters, each for its size. More would cost the fit its digits."""
_ROUNDING = 1e3
"""A scatter below this many times the accuracy of the curve is no noise."""
_FEWEST_FOR_A_LAW = 10
_TOO_FEW_DOF, _TELLING_SHARE = 1.5, 0.3


def has_own_scatters(problem: Problem, point: Floats) -> bool:
    return problem.dof > 0 and any(part.data.laws for part in problem.parts(point))


def _names(part: MemberPoint) -> tuple[str, ...]:
    """Outputs of one name have one scatter in all the data sets of a global fit."""
    model = part.problem.request.model
    return model.outputs or (model.subject,)


class _Shares(NamedTuple):
    """The fit, linearised at its minimum. Each array has an entry for each output."""

    names: list[str]
    counts: Floats
    """Of measurements, with any replicates behind a mean."""
    squares: Floats
    information: Floats
    """Each one's part of the whole, in coordinates in which the whole is the unit matrix."""
    axes: list[Floats]
    """For each data set, what those coordinates are in its free parameters."""

    @property
    def leverage(self) -> Floats:
        return np.asarray(np.trace(self.information, axis1=1, axis2=2))

    @property
    def dof(self) -> Floats:
        return np.maximum(self.counts - self.leverage, 0.0)

    @property
    def borrowed(self) -> Floats:
        return _BORROWED_DOF * np.clip((_ENOUGH_DOF - self.dof) / 2, 0, 1)

    @property
    def overlaps(self) -> Floats:
        return np.asarray(np.einsum("aij,bij->ab", self.information, self.information))

    @property
    def uncertainty(self) -> Floats:
        """The covariance of the logarithms of the variances."""
        own = self.counts - 2 * self.leverage + self.borrowed
        return np.asarray(2 * np.linalg.pinv(np.diag(own) + self.overlaps), float)


def _shares(parts: Sequence[MemberPoint]) -> _Shares:
    columns: dict[tuple[int, str], int] = {}
    shared = {name for part in parts for name in part.problem.request.shared}
    places = [
        [columns.setdefault((-1 if n in shared else i, n), len(columns)) for n in it.problem.names]
        for i, it in enumerate(parts)
    ]
    rows: list[Floats] = []
    owners: list[str | None] = []
    sums: dict[str, Floats] = {}

    def add(owner: str | None, root: Floats, place: Sequence[int]) -> None:
        rows.append(np.zeros((len(root), len(columns))))
        rows[-1][:, place] = root
        owners.extend([owner] * len(root))

    for part, place in zip(parts, places, strict=True):
        problem, data = part.problem, part.data
        pulls = problem.cost.pulls(part.values)
        slopes = problem.cost.weighted_jacobian(part.values, problem.free)
        for number, own in data.outputs.items():
            name, count = _names(part)[number], len(own)
            add(name, _triangle(slopes[:, own].T), place)
            is_robust = problem.request.loss and typical_size(pulls[own])
            size = count * typical_size(pulls[own]) ** 2 if is_robust else pulls[own] @ pulls[own]
            within = (0.0, 0.0) if data.spread is None else data.subset(own).pure_error()
            sums[name] = sums.get(name, 0.0) + np.array([size, count, *within])
        for name, (_, sigma) in problem.request.constraints.items():
            add(None, problem.scatter / sigma * np.equal([problem.names], name), place)
    design = np.vstack(rows)
    norms = np.where((lengths := lengths_of(design.T)) > 0, lengths, 1.0)
    left, singular, right = np.linalg.svd(design / norms, full_matrices=False)
    kept = singular > RANK_TOLERANCE * singular[:1]
    axes = (right[kept] / singular[kept, None] / norms).T
    blocks = (left[[each == name for each in owners]][:, kept] for name in sums)
    squares, counts, within, extra = np.array([*sums.values()]).T
    information = np.array([each.T @ each for each in blocks])
    plain = _Shares([*sums], counts, squares, information, [axes[each] for each in places])
    pooled = np.array([*map(is_poolable, squares, plain.dof, within, extra)])
    return plain._replace(counts=counts + pooled * extra, squares=squares + pooled * within)


def _each_output(parts: Sequence[MemberPoint]) -> Iterator[tuple[str, MemberPoint]]:
    """Without the weights of any law."""
    for part in parts:
        for number, own in part.data.outputs.items():
            data = part.data.subset(own).without_laws()
            yield _names(part)[number], MemberPoint(part.problem.on_data(data), part.point)


def _log_sizes(parts: Sequence[MemberPoint]) -> dict[str, tuple[float, float]]:
    """For each output: the logarithms of its typical σ, and of the spread of its y."""
    sums: dict[str, Floats] = {}
    for part in parts:
        data = part.data
        assert data.sigma is not None
        logs = np.log(data.sigma if data.law_factor is None else data.sigma / data.law_factor)
        for number, own in data.outputs.items():
            found = [logs[own].sum(), len(own) * math.log(spread_of_y(data.y[own])), len(own)]
            name = _names(part)[number]
            sums[name] = sums.get(name, 0.0) + np.array(found)
    return {name: (it[0] / it[2], it[1] / it[2]) for name, it in sums.items()}


def _weighted(problem: _Problem, point: Floats, laws: _Laws, scatter: float = 1.0) -> _Problem:
    def weighted(part: MemberPoint) -> Observations:
        own = tuple(laws.get(name, even_law(1.0)) for name in _names(part))
        return part.about_own_curve(part.data.under_laws(own))

    return problem.reweighted([weighted(each) for each in problem.parts(point)], scatter)


def _factors(parts: Sequence[MemberPoint]) -> dict[str, float]:
    """By which each output's σ should grow, for the residuals as they are."""
    shares, logs = _shares(parts), _log_sizes(parts)
    sigma, spread = np.exp([logs[name] for name in shares.names]).T
    dof, borrowed, now = shares.dof, shares.borrowed, sigma / spread
    relative = now * np.sqrt(shares.squares / np.maximum(dof, 1e-6))
    least = _ROUNDING * max(each.problem.request.model.accuracy for each in parts)
    relative = np.maximum(relative, max(_WIDEST_RATIO * relative.max(), least))
    usual = np.exp(np.average(np.log(relative), weights=dof + 1e-6))
    lift = np.clip((usual / now) ** 2, None, _MOST_LIFT)
    # Only an output with next to no freedom of its own is also brought down to the others.
    lift = np.where(dof < _BORROWED_DOF, lift, np.maximum(lift, 1.0))
    variances = (dof * (relative / now) ** 2 + borrowed * lift) / (dof + borrowed)
    return dict(zip(shares.names, np.sqrt(variances).tolist(), strict=True))


def _settled(problem: _Problem, point: Floats, laws: _Laws) -> tuple[_Problem, Floats, _Laws]:
    """With laws of these shapes, which come back as the σ of each output."""
    weighted = _weighted(problem, point, laws)
    most_work = work_done() + _WORK_FOR_A_MEMBER * len(problem.parts(point))
    for done in range(_ROUNDS):
        if done >= _FEWEST_ROUNDS and work_done() > most_work:
            break
        factors = _factors(weighted.parts(point))
        laws = {name: laws[name].times(each) for name, each in factors.items()}
        weighted = _weighted(weighted, point, laws)
        before = weighted.value(point)
        after, local = descend(weighted.silent(), point, tolerance=1e-5)
        if local.value == math.inf:
            break
        point, is_still = after, before - local.value < _SETTLED**2
        if is_still and max(abs(math.log(each)) for each in factors.values()) < _SETTLED:
            break
    return weighted, point, laws


def _found_laws(parts: Sequence[MemberPoint]) -> dict[str, NoiseLaw]:
    """Of the outputs whose noise is clearly uneven."""
    gathered: dict[str, list[MemberPoint]] = {}
    for name, part in _each_output(parts):
        gathered.setdefault(name, []).append(part)
    found = {
        name: plain_law(each)
        for name, each in gathered.items()
        if sum(len(it.data) for it in each) >= _FEWEST_FOR_A_LAW
    }
    return {name: law for name, law in found.items() if law is not None}


class OwnScatters(NamedTuple, Generic[_Problem]):
    problem: _Problem
    """With the weights of the laws."""
    point: Floats
    laws: _Laws
    """On one scale, and 1 for a typical point. χ² is then least where the likelihood is greatest,
    and so can be compared between fits."""


def own_scatters(problem: _Problem, point: Floats) -> OwnScatters[_Problem]:
    parts, named = problem.parts(point), problem.request.named_weights
    even = {name: even_law(spread_of_y(it.data.y)) for name, it in _each_output(parts)}
    shapes = dict.fromkeys(even, NAMED[named]) if named else even
    problem, point, laws = _settled(problem, point, shapes)
    even = dict(laws)
    # As for one output, a law is found once more on the curve that it has weighted.
    for _ in range(0 if named else 2):
        found = _found_laws(problem.parts(point))
        if not found and laws == even:
            break
        problem, point, laws = _settled(problem, point, even | found)
    parts = problem.parts(point)
    logs, counts = _log_sizes(parts), _shares(parts).counts
    scatter = math.exp(np.average([each[0] for each in logs.values()], weights=counts))
    laws = {name: each.times(1 / scatter) for name, each in laws.items()}
    return OwnScatters(_weighted(problem, point, laws, scatter), point, laws)


def with_own_scatters(
    results: Sequence[FitResult], found: OwnScatters[_Problem] | None
) -> list[FitResult]:
    """One result for each data set. Their errors widen, since the weights were estimated."""
    if found is None:
        return list(results)
    parts = found.problem.parts(found.point)
    shares = _shares(parts)
    information, uncertainty = shares.information, shares.uncertainty
    mixed = np.einsum("ab,bij->aij", uncertainty, information)
    excess = np.einsum("a,aij->ij", uncertainty.diagonal(), information)
    extra = _root(2 * (excess - (information @ mixed).sum(axis=0)))
    roots, overlaps = [*map(_root, information)], shares.overlaps
    finished = []
    for result, part, axes in zip(results, parts, shares.axes, strict=True):
        names, whole = _names(part), np.zeros((len(result.values), axes.shape[1]))
        whole[part.problem.free] = axes * math.sqrt(result.rise)
        if (tied := part.problem.request.tied) is not None:
            tied.propagate(part.values, whole)
        own = OutputScatter(
            tuple(
                UnevenNoise(
                    found.laws.get(name, even_law(math.nan)),
                    result.scatter,
                    named=part.problem.request.named_weights,
                )
                for name in names
            ),
            result.covariance_root,
            np.array([_triangle((whole @ each).T).T for each in roots]),
            uncertainty,
            tuple(
                OutputScatter.effective_dof(overlaps[shares.names.index(name)], uncertainty)
                if name in shares.names
                else result.dof
                for name in names
            ),
        )
        widths = np.hypot(result.model.vector(result.errors), lengths_of(whole @ extra))
        finished.append(
            replace(
                result,
                errors=dict(zip(result.model.parameters, widths.tolist(), strict=True)),
                covariance_root=np.hstack([result.covariance_root, whole @ extra]),
                output_scatter=own,
                weighted_at=part.data.weighted_at or result.values,
            )
        )
    return finished


def too_few_points(found: OwnScatters[_Problem] | None) -> tuple[Finding, ...]:
    """For an output that steers the fit, and leaves nearly nothing to tell its scatter by."""
    if found is None:
        return ()
    shares = _shares(found.problem.parts(found.point))
    is_short = (shares.dof < _TOO_FEW_DOF) & (shares.leverage > _TELLING_SHARE)
    if not (names := [name for name, it in zip(shares.names, is_short, strict=True) if it]):
        return ()
    message = (
        f"The scatter of {listed(names)} rests on too few points, so the errors are only a guide. "
        "Add points, or give each output its σ."
    )
    return (Finding("few-points-in-output", message),)


def _root(matrix: Floats) -> Floats:
    sizes, axes = np.linalg.eigh(matrix)
    return np.asarray(axes * np.sqrt(sizes.clip(0)), float)


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"), float)
