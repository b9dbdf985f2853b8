"""Confidence intervals from the profile of the cost, for a parameter or any function of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from curvewright.analysis import needs
from curvewright.analysis.derived import Quantity
from curvewright.analysis.measurements import Measurement
from curvewright.analysis.uncertainty.ends import ProfileOf
from curvewright.analysis.uncertainty.functions import Function
from curvewright.analysis.uncertainty.levels import USUAL_LEVEL, check_level, rise_at
from curvewright.analysis.uncertainty.stack import Stack, StackedCost, Term, Weighted
from curvewright.analysis.uncertainty.study import Fitted, Study
from curvewright.analysis.uncertainty.valley import End, Valley
from curvewright.arrays import Floats
from curvewright.fitting.joint.cost import FINE, JointProblem
from curvewright.fitting.joint.members import members_of
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.monitor import CancelFlag
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.problem import MemberPoint
from curvewright.fitting.request import FitRequest, check_parameter_name
from curvewright.fitting.result import FitResult
from curvewright.fitting.solvers import linear
from curvewright.models.expression import Node, number, parameter, sub, substituted
from curvewright.models.model import parse_model

_MOST_STACKED = 24
"""Members of a global fit. More fix the shared parameters so well that, to each member, the cost
of all the others is a paraboloid."""
_FEW_DOF = 6
"""So few residuals often take even noise for uneven. Their law may widen an interval, but not
narrow it."""
_SHIFT = "#shift"
_COSTLY = 20_000
"""Points times parameters."""
_PROBES, _PROBE_DISTANCE, _PROBE_TOLERANCE = 3, 2.5, 0.03
"""A cost that is so close to its paraboloid moves an end by about 0.01σ."""


class Interval(NamedTuple):
    """An open end is infinite. Where there is no interval to give, both are NaN."""

    low: float
    high: float
    ends: tuple[End, End] = (End.RISE, End.RISE)

    @property
    def exists(self) -> bool:
        return self.low <= self.high


NO_INTERVAL = Interval(math.nan, math.nan)


class Profiler:
    """For one fit, or for all the members of a global one.

    A quantity is a parameter's name, or has been derived from the member's result.
    """

    def __init__(self, members: Sequence[Fitted], cancelled: CancelFlag | None = None) -> None:
        self._members, self.cancelled = members, cancelled
        joint = members[0][1].joint
        self._shared = joint.shared if joint else ()
        self._known_terms: dict[int, Term] = {}
        self._known: dict[object, Interval] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """What it has worked out holds compiled formulas, which cannot be pickled."""
        return Profiler, (self._members,)

    def interval(
        self, quantity: str | Quantity, level: float = USUAL_LEVEL, member: int = 0
    ) -> Interval:
        check_level(level)
        if not _has_interval(quantity, result := self._members[member][1]):
            return NO_INTERVAL
        own = parameter(quantity) if isinstance(quantity, str) else quantity.tree
        if ends := next((it for name, it in result.breaks.items() if parameter(name) is own), None):
            return Interval(*ends)
        tree, inputs = self._tree(quantity, member), _inputs(quantity)
        if (key := (tree, *inputs.items(), level)) not in self._known:
            with fitting_numerics():
                interval = NO_INTERVAL
                if found := self._profile(tree, member, inputs):
                    profile, dof = found
                    low, high = profile.bounds(rise_at(level, 1, dof), is_costly=_is_costly(result))
                    interval = Interval(low.value, high.value, (low.end, high.end))
                self._known[key] = interval
        return self._known[key]

    def distance(
        self, quantity: str | Quantity, other: Measurement, member: int = 0
    ) -> tuple[float, float] | None:
        """Student's t for how far the quantity is above another value, and its degrees of freedom.

        None if neither has an error.
        """
        if not _has_interval(quantity, self._members[member][1]):
            return None
        tree, inputs = self._tree(quantity, member), dict(_inputs(quantity))
        if other.error:
            tree, inputs[_SHIFT] = sub(tree, parameter(_SHIFT)), Measurement(0.0, other.error)
        with fitting_numerics():
            found = self._profile(tree, member, inputs)
            return found and (found[0].distance(other.value), found[1])

    def valley(self, name: str) -> Valley:
        """Of a free parameter of the first member, under ``fitting_numerics``."""
        found = self._profile(self._tree(name, 0), 0, {})
        assert found is not None
        return found[0].valley()

    def _name(self, name: str, member: int) -> str:
        return name if name in self._shared else f"{name}#{member}"

    def _tree(self, quantity: str | Quantity, member: int) -> Node:
        """In the member's free parameters."""
        result = self._members[member][1]
        tree = parameter(quantity) if isinstance(quantity, str) else quantity.tree
        assert tree is not None
        while tied := tree.parameters.intersection(result.ties):
            ties = {name: parse_model(result.ties[name], (), aliases=False).tree for name in tied}
            tree = substituted(tree, ties)
        return substituted(
            tree,
            {
                name: number(result.values[name])
                if name in result.fixed
                else parameter(self._name(name, member))
                for name in tree.parameters.intersection(result.values)
            },
        )

    def _profile(
        self, tree: Node, member: int, inputs: Mapping[str, Measurement]
    ) -> tuple[ProfileOf, float] | None:
        """With the degrees of freedom of its errors. None if the function has no error."""
        request, result = self._members[member]
        values = {name: each.value for name, each in inputs.items()}
        values |= {self._name(name, member): value for name, value in result.values.items()}
        gradient = Function(tree, list(values)).at(np.array(list(values.values())))[1]
        slopes = dict(zip(values, gradient.tolist(), strict=True))
        terms = [Weighted(Term.measured(name, *each), 1.0) for name, each in inputs.items()]
        errors = [(abs(slopes[name]) * each.error, math.inf) for name, each in inputs.items()]
        slope = np.array([slopes[self._name(name, member)] for name in result.model.parameters])
        own, carried, implied = _errors_along(slope, request, result)
        if implied > 0:
            unit = result.rise * (math.hypot(own, carried) / implied) ** 2
            terms += [Weighted(term, unit) for term in self._terms(tree, member)]
            errors += [(own, result.dof_along(slope)), (carried, result.shared_dof)]
        total = math.hypot(*(error for error, _ in errors))
        if not 0 < total < math.inf:
            return None
        like = self._parts[member].problem
        cost = StackedCost(like.cost, terms)
        idle = {name: number(values[name]) for name in tree.parameters.difference(cost.names)}
        function = Function(substituted(tree, idle), cost.names)
        return ProfileOf(Stack.summing(like, cost), function), effective_dof(errors)

    def _terms(self, tree: Node, member: int) -> list[Term]:
        """The whole cost of the fit."""
        if len(self._members) <= _MOST_STACKED:
            return [self._term(each) for each in range(len(self._members))]
        own = self._term(member)
        if tree.parameters.difference(self._shared).isdisjoint(own.names):
            return [self._shared_term]
        if not self._shared_term.names:
            return [own]
        rows, owners = self._shared_rows
        local = Linearisation.flat(rows.shape[1] - 1).joined(0.0, rows[owners != member].T)
        return [own, replace(self._shared_term, at_best=local, problem=None)]

    @cached_property
    def _parts(self) -> list[MemberPoint]:
        first, *partners = self._members
        return Study(*first, cancelled=self._is_cancelled, partners=partners).parts

    def _is_cancelled(self) -> bool:
        return self.cancelled is not None and self.cancelled()

    def _term(self, member: int) -> Term:
        if member not in self._known_terms:
            problem, best = self._parts[member]
            term = Term.of(problem, best, [self._name(name, member) for name in problem.names])
            self._known_terms[member] = _simplified(term, self._members[member][1])
        return self._known_terms[member]

    @cached_property
    def _joint(self) -> JointProblem:
        problems, points = zip(*self._parts, strict=True)
        return JointProblem.starting_at(members_of(problems, self._shared), points, FINE)

    @cached_property
    def _shared_term(self) -> Term:
        """With each member's own parameters at their best."""
        return Term.of(self._joint, self._joint.start, self._joint.names)

    @cached_property
    def _shared_rows(self) -> tuple[Floats, Floats]:
        """What the members say about the shared parameters, and whose each row is."""
        rows = [block.rows for block in self._joint.cost.blocks_at(self._joint.template)]
        return np.vstack(rows), np.repeat(np.arange(len(rows)), [len(each) for each in rows])


def effective_dof(errors: Sequence[tuple[float, float]]) -> float:
    """Of independent errors added in quadrature, each with its own (Welch–Satterthwaite)."""
    total = math.hypot(*(error for error, _ in errors))
    inverse = sum((error / total) ** 4 / dof for error, dof in errors if error)
    return 1 / inverse if inverse else math.inf


def _errors_along(
    slope: Floats, request: FitRequest, result: FitResult
) -> tuple[float, float, float]:
    """What the points add to a function's error, what their calibration adds, and what the
    curvature of the cost implies for the first: uneven noise or a bias changes that."""
    shares = slope @ result.covariance_root
    own, carried = np.split(shares, [len(shares) - result.shared_errors])
    curved = slope @ result.classical_root[:, : len(request.free) if result.bias else None]
    least = math.hypot(*curved) if result.dof <= _FEW_DOF else 0.0
    return max(math.hypot(*own), least), math.hypot(*carried), math.hypot(*curved)


def _inputs(quantity: str | Quantity) -> Mapping[str, Measurement]:
    return {} if isinstance(quantity, str) else quantity.inputs


def _has_interval(quantity: str | Quantity, result: FitResult) -> bool:
    if isinstance(quantity, str):
        check_parameter_name(result.model, quantity)
    error = result.errors[quantity] if isinstance(quantity, str) else quantity.error
    return error >= 0 and needs.obstacle("minos", result) is None


def _is_costly(result: FitResult) -> bool:
    points = result.joint.points if result.joint else result.points
    return points * (len(result.values) + 1) > _COSTLY


def _simplified(term: Term, result: FitResult) -> Term:
    """The paraboloid in place of the cost, where that is as good and saves time."""
    problem = term.problem
    assert problem is not None
    if linear.applies(problem):
        return replace(term, problem=None)
    if not _is_costly(result):
        return term
    information = problem.cost.information(problem.values(term.best), problem.free, term.at_best)
    paraboloid = replace(term, at_best=information, problem=None)
    root = result.classical_root[problem.free]
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_PROBES, root.shape[1]))
    # All the parameters move at once, so their departures add up at random.
    tolerance = _PROBE_TOLERANCE * math.sqrt(len(root)) * result.rise
    for step in _PROBE_DISTANCE * np.vstack([signs, -signs]) @ root.T:
        point = problem.clipped(term.best + step)
        miss = problem.value(point) - term.at_best.value
        miss -= paraboloid.value(point) - information.value
        if not abs(miss) < tolerance:
            return term
    return paraboloid
