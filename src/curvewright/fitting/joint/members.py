"""The members of a global fit, and where each one's parameters stand among the shared ones."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats, Indices, Mask
from curvewright.fitting.linearisation import RANK_TOLERANCE, Linearisation
from curvewright.fitting.monitor import Monitor
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem, limits_of
from curvewright.fitting.request import UNLIMITED, FitRequest
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.models.expression import add
from curvewright.models.model import Model

_OWN_STEPS = 60


@dataclass(frozen=True, eq=False)
class Sharing:
    """The free shared parameters, as a solver and the verdict see them."""

    request: FitRequest
    """Its model is the sum of the members' formulas: a parameter is linear in that, or a phase,
    where it is so in all of them."""
    data: Observations
    """Of a member that has every variable."""
    names: list[str]
    free: Indices
    """Among the parameters of that model."""
    lower: Floats
    upper: Floats

    @staticmethod
    def of(problems: Sequence[Problem], shared: Collection[str]) -> "Sharing":
        models = list({each.cost.model.tree: each.cost.model for each in problems}.values())
        widest = max(problems, key=lambda each: len(each.cost.data.x)).cost
        model = models[0]
        if len(models) > 1:
            parameters = tuple(dict.fromkeys(name for it in models for name in it.parameters))
            tree = add(*(each.tree for each in models))
            model = Model(widest.model.text, widest.model.variables, tree, "", parameters)
        limits = {
            name: limits_of(each.request).get(name, UNLIMITED)
            for each in problems
            for name in each.names
            if name in shared
        }
        names = [name for name in model.parameters if name in limits]
        request = replace(
            max((each.request for each in problems), key=lambda each: each.needs_scatter),
            model=model,
            start={},
            fixed={},
            ties={},
            limits={name: ends for name, ends in limits.items() if ends != UNLIMITED},
            shared=model.parameters,
        )
        free = np.flatnonzero(np.isin(model.parameters, names))
        lower, upper = np.array([limits[name] for name in names], float).reshape(-1, 2).T
        return Sharing(request, widest.data, names, free, lower, upper)


class Eliminated(NamedTuple):
    """One data set at the best values of its own parameters."""

    point: Floats
    """All of its free parameters, the shared ones too."""
    local: Linearisation
    rows: Floats
    """What its own parameters cannot absorb: a column for each shared one, then the target."""
    response: Floats
    """How the point follows each shared parameter."""
    own_root: Floats
    """F such that F·Fᵀ is the point's covariance while the shared parameters are held."""


@dataclass(frozen=True, eq=False)
class MemberProblem:
    name: str
    problem: Problem
    sharing: Sharing

    @cached_property
    def shared(self) -> Mask:
        """Among the problem's free parameters."""
        return np.array([name in self.sharing.names for name in self.problem.names], bool)

    @cached_property
    def places(self) -> Indices:
        """Of those, among all the shared parameters."""
        names = self.sharing.names
        return np.array([names.index(n) for n in self.problem.names if n in names], np.intp)

    def offer(self, point: Floats) -> Floats:
        """Values for all the shared parameters, with NaN for those that this member lacks."""
        shared = np.full(len(self.sharing.names), np.nan)
        shared[self.places] = point[self.shared]
        return shared

    def point_with(self, shared: Floats) -> Floats:
        """With NaN for its own parameters."""
        point = np.full(len(self.shared), np.nan)
        point[self.shared] = shared[self.places]
        return point

    def own_problem(self, point: Floats) -> Problem:
        return self.problem.holding(self.shared, point)

    @cached_property
    def own(self) -> Indices:
        """Among the model's parameters."""
        return self.problem.free[~self.shared]

    @property
    def dof(self) -> int:
        """With the shared parameters held."""
        return self.problem.cost.count - len(self.own)

    def block(self, point: Floats, local: Linearisation, movable: Mask | bool = True) -> Eliminated:
        """A projection, since dropping rows of the triangle is wrong where it is singular."""
        norms = local.norms
        moving = np.flatnonzero(~self.shared & movable & (norms > 1e-150))
        rows = np.zeros((len(local.target), len(self.sharing.names) + 1))
        rows[:, self.places], rows[:, -1] = local.root[:, self.shared], local.target
        left, singular, right = np.linalg.svd(
            local.root[:, moving] / norms[moving], full_matrices=False
        )
        rank = np.count_nonzero(singular > RANK_TOLERANCE * singular[:1])
        absorbed = left[:, :rank].T @ rows
        own_root = np.zeros((len(point), rank))
        own_root[moving] = (right[:rank] / singular[:rank, None] / norms[moving]).T
        response = -own_root @ absorbed[:, :-1]
        response[self.shared] = np.eye(len(self.sharing.names))[self.places]
        return Eliminated(point, local, rows - left[:, :rank] @ absorbed, response, own_root)

    def profiled(self, starts: Sequence[Floats], tolerance: float) -> Eliminated:
        """From the best of the starts, which agree in the shared parameters."""
        problem = self.problem
        point = (min(starts, key=problem.value) if len(starts) > 1 else starts[0]).copy()
        if len(self.own):
            own, start = self.own_problem(point), point[~self.shared]
            point[~self.shared] = descend(own, start, tolerance=tolerance, max_steps=_OWN_STEPS)[0]
        local = problem.linearise(point)
        return self.block(point, local, problem.movable(point, local))


def members_of(
    problems: Sequence[Problem], shared: Collection[str], names: Iterable[str] | None = None
) -> list[MemberProblem]:
    sharing = Sharing.of(problems, shared)
    return [
        MemberProblem(name, it, sharing)
        for name, it in zip(names or repeat(""), problems, strict=False)
    ]


def shared_names(requests: Iterable[FitRequest]) -> tuple[str, ...]:
    """A name that one member shares is shared by all that have it."""
    return tuple(dict.fromkeys(name for each in requests for name in each.shared))


def problems_of(
    requests: Collection[FitRequest], monitor: Monitor, scatter: float
) -> list[Problem]:
    """An outside measurement of a shared parameter was made once, so only the first keeps it."""
    shared, counted, problems = shared_names(requests), set[str](), []
    for request in requests:
        if not counted.isdisjoint(request.constraints):
            outside = {n: each for n, each in request.constraints.items() if n not in counted}
            request = replace(request, constraints=outside)
        counted.update(each for each in request.constraints if each in shared)
        problems.append(Problem.of(request, monitor.silent(), scatter))
    return problems


def shared_in(members: Sequence[MemberProblem], points: Sequence[Floats]) -> Floats:
    """The shared values, gathered from a point of each member."""
    shared = members[0].offer(points[0])
    for member, point in zip(members, points, strict=True):
        if not np.isnan(shared).any():
            break
        shared[member.places] = point[member.shared]
    return shared
