"""Several costs as one problem: the members of a fit, and measurements made elsewhere."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.base import Cost
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.problem import Problem


@dataclass(frozen=True, eq=False)
class Term:
    """A cost, as a function of the parameters ``names``. Terms that have a name in common share
    that parameter."""

    names: Sequence[str]
    best: Floats
    lower: Floats
    upper: Floats
    at_best: Linearisation
    problem: Problem | None = None
    """Without one, the cost is the paraboloid ``at_best`` everywhere."""

    @staticmethod
    def of(problem: Problem, best: Floats, names: Sequence[str]) -> "Term":
        return Term(names, best, problem.lower, problem.upper, problem.linearise(best), problem)

    @staticmethod
    def measured(name: str, value: float, error: float) -> "Term":
        local = Linearisation(0.0, np.array([[1 / error]]), np.zeros(1))
        return Term([name], np.array([value]), np.array([-math.inf]), np.array([math.inf]), local)

    def linearise(self, point: Floats) -> Linearisation:
        if self.problem is not None:
            return self.problem.linearise(point)
        value, root, target, _ = self.at_best
        left = target - root @ (point - self.best)
        return Linearisation(value + float(left @ left - target @ target), root, left)

    def value(self, point: Floats) -> float:
        return self.problem.value(point) if self.problem else self.linearise(point).value


class Weighted(NamedTuple):
    term: Term
    unit: float
    """The rise in its cost that marks one standard deviation."""


def columns_of(local: Linearisation, free: Indices) -> Linearisation:
    """With the other parameters held."""
    return _of_rows(local.value, np.vstack([local.root.T[free], local.target]))


def _of_rows(value: float, rows: Floats) -> Linearisation:
    """From a row of slopes for each parameter, and then the pulls."""
    quick = Linearisation.of_products(value, rows @ rows.T) if math.isfinite(value) else None
    return quick or Linearisation.flat(len(rows) - 1).joined(value, rows)


class StackedCost(Cost):
    """The rise above the best values, where 1 marks one standard deviation."""

    def __init__(self, like: Cost, terms: Sequence[Weighted]) -> None:
        super().__init__(like.model, like.data, like.checkpoint)
        self.terms = terms
        self.names = list(dict.fromkeys(name for term, _ in terms for name in term.names))
        places = {name: index for index, name in enumerate(self.names)}
        self._columns = [np.array([places[n] for n in term.names], np.intp) for term, _ in terms]

    def gathered(self, parts: Sequence[Floats]) -> Floats:
        """One entry for each name, from an array for each term."""
        whole = np.empty(len(self.names))
        for columns, part in zip(self._columns, parts, strict=True):
            whole[columns] = part
        return whole

    def value(self, values: Floats) -> float:
        self.checkpoint()
        pairs = zip(self.terms, self._columns, strict=True)
        return sum((t.value(values[own]) - t.at_best.value) / unit for (t, unit), own in pairs)

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        self.checkpoint()
        pairs = zip(self.terms, self._columns, strict=True)
        local = self._joined([term.linearise(values[own]) for (term, _), own in pairs])
        return local if len(free) == len(values) else columns_of(local, free)

    @cached_property
    def at_best(self) -> Linearisation:
        return self._joined([term.at_best for term, _ in self.terms])

    def _joined(self, parts: Sequence[Linearisation]) -> Linearisation:
        pairs = zip(self.terms, parts, strict=True)
        value = sum((part.value - term.at_best.value) / unit for (term, unit), part in pairs)
        if len(parts) == 1:
            (_, root, target, norms), size = parts[0], math.sqrt(self.terms[0].unit)
            return Linearisation(
                value, root / size, target / size, None if norms is None else norms / size
            )
        rows, start = np.zeros((len(self.names) + 1, sum(len(p.target) for p in parts))), 0
        for (_, unit), columns, part in zip(self.terms, self._columns, parts, strict=True):
            own, size = slice(start, start := start + len(part.target)), math.sqrt(unit)
            rows[columns, own], rows[-1, own] = part.root.T / size, part.target / size
        return _of_rows(value, rows)

    def unit(self, value: float, dof: int) -> float:
        return 1.0

    def rounding(self, value: float) -> float:
        return self._rounding + 1e-14 * abs(value)

    @cached_property
    def _rounding(self) -> float:
        return sum(
            term.problem.cost.rounding(term.at_best.value) / unit
            if term.problem
            else 1e-14 * term.at_best.value / unit
            for term, unit in self.terms
        )

    def pulls(self, values: Floats) -> Floats:
        raise NotImplementedError("A stack has no points of its own.")

    def weighted_jacobian(self, values: Floats, free: Indices) -> Floats:
        raise NotImplementedError("A stack has no points of its own.")


@dataclass(frozen=True, eq=False)
class Stack(Problem):
    """Its ``template`` holds the best values. Locks and ties are the business of each term."""

    @staticmethod
    def summing(like: Problem, cost: StackedCost) -> "Stack":
        terms = [each.term for each in cost.terms]
        return Stack(
            like.request,
            cost,
            like.monitor,
            np.arange(len(cost.names)),
            cost.gathered([each.best for each in terms]),
            cost.gathered([each.lower for each in terms]),
            cost.gathered([each.upper for each in terms]),
            like.scatter,
        )

    @cached_property
    def is_limited(self) -> bool:
        return bool(np.isfinite(self.lower).any() or np.isfinite(self.upper).any())

    def values(self, point: Floats) -> Floats:
        values = self.template.copy()
        values[self.free] = point
        return values

    def step(self, point: Floats, value: float) -> None:
        """Nobody watches."""

    def is_offset(self, index: int) -> bool:
        return False
