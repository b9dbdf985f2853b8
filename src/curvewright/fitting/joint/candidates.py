"""Values of the shared parameters that are worth trying. NaN leaves one to be estimated."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting import search
from curvewright.fitting.joint.members import MemberProblem, shared_in
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.points import strided
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import FitError
from curvewright.models.expression import substituted, transformed, variable
from curvewright.models.model import Model
from curvewright.models.operators.outputs import OUTPUT
from curvewright.models.structure import skeleton, terms

_POOLED_POINTS = 20_000
_MOST_SWAPS = 6
_MOST_POOLS = 3


def estimated(problem: Problem) -> Floats | None:
    """The Automatic solver's best point, or None if the model is nowhere finite."""
    try:
        return search.estimate(problem) if len(problem.free) else np.empty(0)
    except FitError:
        return None


def from_guess(member: MemberProblem) -> Iterator[Floats]:
    problem = member.problem
    guess = problem.guess
    if np.isfinite(guess[member.shared]).all():
        yield member.offer(problem.clipped(guess))


def from_one(member: MemberProblem) -> Iterator[Floats]:
    """Its fit alone, and that fit with like terms swapped where only some of them is shared."""
    problem = member.problem
    if problem.dof >= 0 and (point := estimated(problem.silent())) is not None:
        yield member.offer(point)
        for order in islice(_swaps(member), _MOST_SWAPS):
            yield member.offer(problem.clipped(point[order]))


def _swaps(member: MemberProblem) -> Iterator[list[int]]:
    """Alone, a data set cannot tell which of its two decays is the one that the others share."""
    names = member.problem.names
    shapes = [skeleton(term, names) for term in terms(member.problem.cost.model.expression)]
    for (shape, one), (other_shape, other) in combinations(shapes, 2):
        order = list(range(len(names)))
        if shape is other_shape:
            for a, b in zip(map(names.index, one), map(names.index, other), strict=True):
                order[a], order[b] = b, a
        if (member.shared[order] != member.shared).any():
            yield order


def from_all(members: Sequence[MemberProblem]) -> Iterator[Floats]:
    """Fits of all the points that have one formula, for what no single data set can show."""
    alike: dict[object, list[MemberProblem]] = {}
    for member in members:
        model = member.problem.request.model
        alike.setdefault((model.tree, len(model.variables)), []).append(member)
    for group in sorted(alike.values(), key=len, reverse=True)[:_MOST_POOLS]:
        if len(group) > 1:
            yield from _pooled(group)


def _pooled(members: Sequence[MemberProblem]) -> Iterator[Floats]:
    """A parameter locked at a different value in each, as a temperature is, becomes a variable."""
    first = members[0].problem
    requests = [each.problem.request for each in members]
    model, some = first.cost.model, strided(sum(len(r.data) for r in requests), _POOLED_POINTS)
    locked = [name for name in first.request.fixed if all(name in r.fixed for r in requests)]
    common = {n: requests[0].fixed[n] for n in locked if len({r.fixed[n] for r in requests}) == 1}
    varied = [name for name in locked if name not in common]
    columns = {name: variable(name, len(model.variables) + i) for i, name in enumerate(varied)}
    # The number of each point's output stays the last of x.
    last = variable(OUTPUT, len(model.variables) + len(varied))
    tree = transformed(
        substituted(model.tree, columns), lambda it: last if it.name == OUTPUT else it
    )
    pooled = Model(model.text, (*model.variables, *varied), tree, "", measured=model.measured)

    def joined(arrays: Iterator[Floats]) -> Floats:
        return np.concatenate([each[some] for each in arrays])

    x = [joined(r.data.x[i] for r in requests) for i in range(len(model.variables))]
    x += [joined(np.full(len(r.data), r.fixed[name]) for r in requests) for name in varied]
    x += [joined(r.data.x[-1] for r in requests)] if model.outputs else []
    sigmas = [r.data.sigma for r in requests if r.data.sigma is not None]
    data = Observations(
        tuple(x), joined(r.data.y for r in requests), has_outputs=bool(model.outputs)
    )
    if len(sigmas) == len(requests):
        data = replace(data, sigma=joined(iter(sigmas)), relative=True)
    known = set(pooled.parameters)
    shared = [name for name, is_in in zip(first.names, members[0].shared, strict=True) if is_in]
    fixed = {name: value for name, value in common.items() if name in known}
    if len(data) < len(known) - len(fixed) or not known.issuperset(shared):
        return
    limits = {name: ends for name, ends in first.request.limits.items() if name in known}
    problem = Problem.of(FitRequest(pooled, data, {}, fixed, limits), first.monitor.silent())
    if (point := estimated(problem)) is not None:
        found = problem.named(point)
        yield np.array([found.get(name, np.nan) for name in members[0].sharing.names])


def around(
    members: Sequence[MemberProblem], points: Sequence[Floats], count: int
) -> Iterator[Floats]:
    """For a best fit that does not convince: searches with the own parameters held, then leaps."""
    for member, point in islice(zip(members, points, strict=True), 3):
        if (found := estimated(member.problem.holding(~member.shared, point))) is not None:
            point = point.copy()
            point[member.shared] = found
            yield member.offer(point)
    sharing, generator = members[0].sharing, np.random.default_rng(0)
    shared = shared_in(members, points)
    for _ in range(count):
        factors = np.exp(generator.normal(0, generator.choice([0.3, 1.5]), len(shared)))
        yield np.clip(shared * factors, sharing.lower, sharing.upper)
