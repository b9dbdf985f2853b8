"""One data set's view of a global fit: its own cost, plus the least that the others can have."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats, Indices, Mask
from curvewright.fitting.costs.base import Cost, Extended
from curvewright.fitting.joint.cost import FINE, JointCost, Member
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.problem import Problem
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import FitResult


def with_partners(own: Problem, partners: Sequence[tuple[FitRequest, FitResult]]) -> Problem:
    members, starts = [], []
    for request, result in partners:
        # An outside measurement of a shared parameter was made once, and so counts once.
        outside = {n: each for n, each in request.constraints.items() if n not in request.shared}
        request = replace(request.as_fitted(result), constraints=outside)
        problem = Problem.of(request, own.monitor, own.scatter)
        members.append(Member("", problem, np.isin(problem.names, request.shared)))
        starts.append(problem.point(result.values))
    with fitting_numerics():
        return replace(own, cost=_Together(own.cost, JointCost(members, starts, FINE)))


class _Together(Extended):
    def __init__(self, own: Cost, others: JointCost) -> None:
        super().__init__(own.model, own)
        self._others = others
        self.count = own.count + others.count

    def value(self, values: Floats) -> float:
        return self.inner.value(values) + self._others.value(values)

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        shared = np.isin(free, self._others.indices)
        theirs = self._others.linearise(values, free[shared])
        return self._joined(self.inner.linearise(values, free, exact), theirs, shared)

    def information(self, values: Floats, free: Indices, local: Linearisation) -> Linearisation:
        shared = np.isin(free, self._others.indices)
        own = self.inner.information(values, free, self.inner.linearise(values, free))
        return self._joined(own, self._others.information(values, free[shared], local), shared)

    @staticmethod
    def _joined(own: Linearisation, theirs: Linearisation, shared: Mask) -> Linearisation:
        slopes = np.zeros((len(shared), len(theirs.target)))
        slopes[shared] = theirs.root.T
        return own.joined(theirs.value, np.vstack([slopes, theirs.target]))
