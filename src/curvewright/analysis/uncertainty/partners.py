"""One data set's view of a global fit: its own cost, plus the least that the others can have."""

from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.base import Cost, Extended
from curvewright.fitting.joint.cost import FINE, JointProblem
from curvewright.fitting.joint.members import members_of, shared_names
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.problem import MemberPoint, Problem


def with_partners(first: MemberPoint, *partners: MemberPoint) -> Problem:
    own, problems = first.problem, [each.problem for each in partners]
    members = members_of(problems, shared_names(each.request for each in (own, *problems)))
    with fitting_numerics():
        others = JointProblem.starting_at(members, [each.point for each in partners], FINE)
        if not set(others.names) <= set(own.names):
            # What the others share among themselves alone goes to its best values too.
            nested = members_of([others], own.names)
            others = JointProblem.starting_at(nested, [others.start], FINE)
        return replace(own, cost=_Together(own.cost, others))


class _Together(Extended):
    def __init__(self, own: Cost, others: JointProblem) -> None:
        super().__init__(own.model, own)
        self._others = others
        self._shared = np.array([own.model.parameters.index(n) for n in others.names], np.intp)
        self.count = own.count + others.cost.count

    def value(self, values: Floats) -> float:
        return self.inner.value(values) + self._others.value(values[self._shared])

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        theirs = self._others.linearise(values[self._shared])
        return self._joined(self.inner.linearise(values, free, exact), theirs, free)

    def information(self, values: Floats, free: Indices, local: Linearisation) -> Linearisation:
        others = self._others
        own = self.inner.information(values, free, self.inner.linearise(values, free))
        theirs = others.cost.information(others.values(values[self._shared]), others.free, local)
        return self._joined(own, theirs, free)

    def _joined(self, own: Linearisation, theirs: Linearisation, free: Indices) -> Linearisation:
        slopes = np.zeros((len(self.model.parameters), len(theirs.target)))
        slopes[self._shared] = theirs.root.T
        return own.joined(theirs.value, np.vstack([slopes[free], theirs.target]))
