"""The cost of several data sets as a function of the shared parameters alone.

Each data set's own parameters are taken to their best values and then eliminated, block by block
(a Schur complement), so the work grows linearly with the number of data sets.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.base import Cost, Expectation
from curvewright.fitting.joint.members import Eliminated, MemberProblem, shared_in
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.monitor import Monitor
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import MemberPoint, Problem
from curvewright.fitting.solvers import linear

ROUGH, FINE = 1e-2, 1e-6
"""Tolerances, in standard deviations: to compare minima, and to quote one."""
_ABSORBED = 1e-11
"""Less than this share of a shared parameter's effect, left after the elimination, is rounding."""


def stacked(members: Sequence[MemberProblem], blocks: Sequence[Eliminated]) -> Linearisation:
    size = blocks[0].response.shape[1]
    value = math.fsum(block.local.value for block in blocks)
    local = Linearisation.flat(size).joined(value, np.vstack([block.rows for block in blocks]).T)
    if local.value == math.inf or not size:
        return local
    whole = np.zeros(size)
    for each, block in zip(members, blocks, strict=True):
        whole[each.places] = np.hypot(whole[each.places], block.local.norms[each.shared])
    whole = np.where(whole > 0, whole, 1.0)
    left, singular, right = np.linalg.svd(local.root / whole)
    if singular[-1] > _ABSORBED:
        return local
    real = singular > _ABSORBED
    root = (singular * real)[:, None] * right
    root *= whole * (np.linalg.norm(root, axis=0) > _ABSORBED)
    return Linearisation(value, root, local.target @ left * real)


class JointCost(Cost):
    """Of ``values``, only the shared parameters are read."""

    def __init__(
        self, members: Sequence[MemberProblem], starts: Sequence[Floats], tolerance: float
    ) -> None:
        sharing = members[0].sharing
        super().__init__(sharing.request.model, sharing.data, members[0].problem.cost.checkpoint)
        self.members = members
        self.count = sum(each.dof for each in members)
        self.indices = sharing.free
        self.is_quadratic = all(linear.applies(each.problem) for each in members)
        self._tolerance = tolerance / 10
        pairs = zip(members, starts, strict=True)
        self.best = [each.profiled([start], self._tolerance) for each, start in pairs]
        """The blocks at the lowest cost so far."""
        self._latest = self.best

    def _shared_in(self, blocks: Sequence[Eliminated]) -> Floats:
        return shared_in(self.members, [block.point for block in blocks])

    def blocks_at(self, values: Floats) -> list[Eliminated]:
        shared = values[self.indices]
        for known in (self.best, self._latest):
            if np.array_equal(shared, self._shared_in(known)):
                return known
        step = shared - self._shared_in(self.best)
        # A walk along a valley leaves the best point behind, and needs its last step to go on.
        is_nearer = np.abs(shared - self._shared_in(self._latest)) < np.abs(step)
        found = []
        for member, best, latest in zip(self.members, self.best, self._latest, strict=True):
            starts = [member.problem.clipped(best.point + best.response @ step), best.point.copy()]
            starts += [latest.point.copy()] if is_nearer.any() else []
            for start in starts:
                start[member.shared] = shared[member.places]
            found.append(member.profiled(starts, self._tolerance))
        self._latest = found
        if _total(found) < _total(self.best):
            self.best = found
        return found

    def _each(self, values: Floats) -> list[tuple[MemberProblem, Cost, Floats]]:
        pairs = zip(self.members, self.blocks_at(values), strict=True)
        return [(m, m.problem.cost, m.problem.values(block.point)) for m, block in pairs]

    def _chosen(self, local: Linearisation, free: Indices) -> Linearisation:
        if len(free) == len(self.indices):
            return local
        columns = local.root.T[np.searchsorted(self.indices, free)]
        return Linearisation.flat(len(free)).joined(local.value, np.vstack([columns, local.target]))

    def value(self, values: Floats) -> float:
        return _total(self.blocks_at(values))

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        return self._chosen(stacked(self.members, self.blocks_at(values)), free)

    def informed_blocks(self, values: Floats) -> list[Eliminated]:
        """What the errors come from. As in a single fit, a limit does not narrow them."""
        found = []
        for (member, cost, own), block in zip(
            self._each(values), self.blocks_at(values), strict=True
        ):
            local = cost.linearise(own, member.problem.free, exact=True)
            information = cost.information(own, member.problem.free, local)
            found.append(member.block(block.point, information))
        return found

    def information(self, values: Floats, free: Indices, local: Linearisation) -> Linearisation:
        return self._chosen(stacked(self.members, self.informed_blocks(values)), free)

    def pulls(self, values: Floats) -> Floats:
        return np.concatenate([cost.pulls(own) for _, cost, own in self._each(values)])

    def weighted_jacobian(self, values: Floats, free: Indices) -> Floats:
        chosen, found = np.searchsorted(self.indices, free), []
        for (member, cost, own), block in zip(
            self._each(values), self.blocks_at(values), strict=True
        ):
            found.append(
                block.response.T[chosen] @ cost.weighted_jacobian(own, member.problem.free)
            )
        return np.hstack(found)

    @cached_property
    def signal(self) -> float:
        return math.hypot(*(each.problem.cost.signal for each in self.members))

    def rounding(self, value: float) -> float:
        share = value / len(self.members)
        return sum(each.problem.cost.rounding(share) for each in self.members)

    def unit(self, value: float, dof: int) -> float:
        return self.members[0].problem.cost.unit(value, dof)

    def expectation(self, values: Floats, free: Indices) -> Expectation | None:
        parts = [cost.expectation(own, m.own) for m, cost, own in self._each(values) if m.dof]
        known = [part for part in parts if part is not None]
        mean, variance = (sum(part[index] for part in known) for index in (0, 1))
        if len(known) < len(parts) or mean <= len(free):
            return None
        return Expectation(mean - len(free), variance * (mean - len(free)) / mean)

    def scatter(self, values: Floats, dof: int) -> float:
        each = self._each(values)
        squares = sum(m.dof * cost.scatter(own, m.dof) ** 2 for m, cost, own in each if m.dof)
        return math.sqrt(squares / dof) if dof > 0 else math.nan

    def pure_error(self) -> tuple[float, float]:
        parts = [each.problem.cost.pure_error() for each in self.members]
        return sum(squares for squares, _ in parts), sum(dof for _, dof in parts)

    def rise(self, values: Floats, free: Indices) -> float | None:
        rises = [(m.dof, cost.rise(own, m.own)) for m, cost, own in self._each(values) if m.dof]
        known = [dof * rise for dof, rise in rises if rise is not None]
        dof = self.count - len(free)
        return sum(known) / dof if known and dof > 0 else None


def _total(blocks: Sequence[Eliminated]) -> float:
    return sum(block.local.value for block in blocks)


@dataclass(frozen=True, eq=False)
class JointProblem(Problem):
    """Any solver, and the verdict, can work on it as on a single fit."""

    cost: JointCost
    watched: int = 0
    """The member whose values the monitor is shown."""

    @staticmethod
    def starting_at(
        members: Sequence[MemberProblem],
        starts: Sequence[Floats],
        tolerance: float,
        monitor: Monitor | None = None,
        watched: int = 0,
    ) -> "JointProblem":
        """``starts`` has a point for each member. They agree in the shared parameters."""
        first, sharing = members[0].problem, members[0].sharing
        named = first.named(starts[0])
        template = np.array([named.get(name, 1.0) for name in sharing.request.model.parameters])
        template[sharing.free] = shared_in(members, starts)
        return JointProblem(
            sharing.request,
            JointCost(members, starts, tolerance),
            monitor or first.monitor.silent(),
            sharing.free,
            template,
            sharing.lower,
            sharing.upper,
            first.scatter,
            watched,
        )

    @property
    def start(self) -> Floats:
        return self.template[self.free]

    @property
    def follows_curve(self) -> bool:
        return any(each.problem.follows_curve for each in self.cost.members)

    def points_at(self, point: Floats) -> list[Floats]:
        return [block.point for block in self.cost.blocks_at(self.values(point))]

    def step(self, point: Floats, value: float) -> None:
        member = self.cost.members[self.watched]
        self.monitor.step(member.problem.values(self.points_at(point)[self.watched]), value)

    def parts(self, point: Floats) -> list[MemberPoint]:
        pairs = zip(self.cost.members, self.points_at(point), strict=True)
        return [MemberPoint(member.problem, own) for member, own in pairs]

    def reweighted(
        self, data: Sequence[Observations], scatter: float | None = None
    ) -> "JointProblem":
        pairs = zip(self.cost.members, data, strict=True)
        members = [replace(m, problem=m.problem.reweighted([own], scatter)) for m, own in pairs]
        starts = [block.point for block in self.cost.best]
        return JointProblem.starting_at(members, starts, FINE, self.monitor, self.watched)
