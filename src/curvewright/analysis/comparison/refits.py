"""The members of a finished fit, fitted again with another choice of shared parameters."""

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvewright.analysis.uncertainty.study import Fitted
from curvewright.arrays import Floats
from curvewright.fitting.joint.cost import FINE, JointProblem
from curvewright.fitting.joint.members import members_of, problems_of, shared_names
from curvewright.fitting.joint.search import JointSearch
from curvewright.fitting.joint.tangents import Tangents
from curvewright.fitting.monitor import Monitor
from curvewright.fitting.problem import MemberPoint
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import FitError, FitResult
from curvewright.fitting.solvers.levenberg_marquardt import descend

_MOST_STEPS = 300


@dataclass(frozen=True, eq=False)
class WholeFit:
    """One member, or several that were fitted together or apart, taken as one model."""

    members: Sequence[Fitted]

    @property
    def requests(self) -> list[FitRequest]:
        return [request for request, _ in self.members]

    @cached_property
    def shared(self) -> tuple[str, ...]:
        return shared_names(self.requests)

    @cached_property
    def free_count(self) -> int:
        names = [name for request in self.requests for name in request.free]
        return len({*names} & {*self.shared}) + sum(name not in self.shared for name in names)

    @cached_property
    def result(self) -> FitResult:
        """The gravest member's, with the cost and the counts of all."""
        results = [result for _, result in self.members]
        gravest = min(results, key=lambda each: (not each.failed, not each.findings))
        if len(results) == 1 or gravest.joint:
            return gravest
        chi2, dof, points = map(
            sum, zip(*((r.chi2, r.dof, r.points) for r in results), strict=True)
        )
        return replace(gravest, chi2=chi2, dof=dof, points=points, p_value=None)


def parts_of(fits: Sequence[Fitted], monitor: Monitor) -> list[MemberPoint]:
    """With the weights that the fit ended with, since costs with other weights do not compare."""
    requests = [request.as_fitted(result) for request, result in fits]
    scatter = float(np.median([result.scatter for _, result in fits]))
    problems = problems_of(requests, monitor, scatter if scatter > 0 else 1.0)
    pairs = zip(problems, fits, strict=True)
    return [MemberPoint(problem, problem.point(result.values)) for problem, (_, result) in pairs]


@dataclass(frozen=True, eq=False)
class Refit:
    tangents: Tangents
    shared: Collection[str]
    monitor: Monitor

    @staticmethod
    def of(
        parts: Sequence[MemberPoint],
        shared: Collection[str],
        monitor: Monitor,
        *,
        is_searched: bool = False,
    ) -> "Refit":
        """Downhill from the parts, with the median of each shared parameter, or from the Automatic
        search's best if that is lower. Raises ``FitError`` if the model is nowhere finite."""
        members = members_of([part.problem for part in parts], shared)
        offers = [member.offer(part.point) for member, part in zip(members, parts, strict=True)]
        middle, points = np.nanmedian(offers, axis=0), [part.point.copy() for part in parts]
        for member, point in zip(members, points, strict=True):
            point[member.shared] = middle[member.places]

        def descended(starts: Sequence[Floats]) -> Tangents:
            problem = JointProblem.starting_at(members, starts, FINE, monitor.silent())
            point = descend(problem, problem.start, tolerance=FINE, max_steps=_MOST_STEPS)[0]
            blocks = problem.cost.blocks_at(problem.values(point))
            return Tangents.at(problem.parts(point), [block.local for block in blocks])

        found = [descended(points)]
        if is_searched or found[0].costs.sum() == math.inf:
            with suppress(FitError):
                found.append(descended(JointSearch(members, monitor.silent(), 0).run()[0].points))
        best = min(found, key=lambda each: each.costs.sum())
        if best.costs.sum() == math.inf:
            raise FitError("No common value keeps the model finite for all the data sets.")
        return Refit(best, shared, monitor)

    @property
    def parts(self) -> Sequence[MemberPoint]:
        return self.tangents.parts

    @property
    def cost(self) -> float:
        return float(self.tangents.costs.sum())

    def with_errors_times(self, factors: Floats) -> "Refit":
        """Of those members whose errors are plain, and only weigh the points."""
        parts = []
        for part, factor in zip(self.parts, factors, strict=True):
            data = part.data
            if part.problem.cost.is_plain:
                sigma = np.full(len(data), factor) * (1.0 if data.sigma is None else data.sigma)
                data = replace(data, sigma=sigma, relative=True)
            parts.append(MemberPoint(part.problem.on_data(data), part.point))
        return Refit.of(parts, self.shared, self.monitor)
