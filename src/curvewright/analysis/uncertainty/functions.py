"""A function of the parameters, and the change of variables that makes it one of them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from curvewright.analysis.uncertainty.stack import Stack, columns_of
from curvewright.arrays import Floats, Indices
from curvewright.fitting.costs.base import Extended
from curvewright.fitting.linearisation import Linearisation
from curvewright.models.derivatives import derivative, stable_form
from curvewright.models.expression import Node
from curvewright.models.program import Program

_MOST_STEPS = 60
_SHORTEST_SHARE = 1e-12
_SOLVED = 1e-7
"""Of the function's standard deviation."""
_ALONG = np.linspace(0, 1, 17)


@lru_cache(maxsize=256)
def _program(tree: Node, names: tuple[str, ...]) -> Program:
    stable = stable_form(tree)
    return Program([stable, *(derivative(stable, name) for name in names)], names)


class Function:
    def __init__(self, tree: Node, names: Sequence[str]) -> None:
        """``names`` are the entries of a point."""
        used = tuple(sorted(tree.parameters))
        self.used = np.array([names.index(name) for name in used], np.intp)
        self.is_parameter = tree.op == "parameter"
        self._program = _program(tree, used)

    def at(self, point: Floats) -> tuple[float, Floats]:
        """Its value and its gradient."""
        gradient = np.zeros(len(point))
        value, *gradient[self.used] = self._program.run(point[self.used])
        return float(value), gradient

    def is_monotonic(self, start: Floats, end: Floats) -> bool:
        """On the straight way between two points. It is not if a pole lies there."""
        if self.is_parameter:
            return True
        way = start[self.used, None] + (end - start)[self.used, None] * _ALONG
        steps = np.diff(self._program.run(way)[0])
        return bool((steps > 0).all() or (steps < 0).all())


class _InTermsOf(Extended):
    """The entry ``pivot`` of a point holds the function's value, and that parameter follows."""

    def __init__(self, stack: Stack, function: Function, pivot: int, error: float) -> None:
        super().__init__(stack.cost.model, stack.cost)
        self._stack, self._function, self._pivot = stack, function, pivot
        self._tolerance = _SOLVED * error
        self._direction = np.sign(function.at(stack.template)[1][pivot])
        self._latest = float(stack.template[pivot])

    def parameters(self, values: Floats) -> tuple[Floats, Floats] | None:
        """With the function's gradient there. None if no parameter gives it that value."""
        for start in dict.fromkeys([self._latest, float(self._stack.template[self._pivot])]):
            if found := self._solved(values, start):
                self._latest = float(found[0][self._pivot])
                return found
        return None

    def _solved(self, values: Floats, start: float) -> tuple[Floats, Floats] | None:
        """By Newton's method, with steps that are halved until they help."""
        pivot, wanted, point = self._pivot, values[self._pivot], values.copy()
        low, high = self._stack.lower[pivot], self._stack.upper[pivot]
        point[pivot] = start
        value, gradient = self._function.at(point)
        for _ in range(_MOST_STEPS):
            if not gradient[pivot] * self._direction > 0:
                return None
            if (miss := abs(wanted - value)) <= self._tolerance + 1e-14 * abs(wanted):
                return point, gradient
            here, step, share = point[pivot], (wanted - value) / gradient[pivot], 1.0
            while not (abs(wanted - value) < miss and gradient[pivot] * self._direction > 0):
                point[pivot] = min(max(here + share * step, low), high)
                if point[pivot] == here or (share := share / 2) < _SHORTEST_SHARE:
                    return None
                value, gradient = self._function.at(point)
        return None

    def value(self, values: Floats) -> float:
        found = self.parameters(values)
        return self.inner.value(found[0]) if found else math.inf

    def linearise(self, values: Floats, free: Indices, exact: bool = False) -> Linearisation:
        if (found := self.parameters(values)) is None:
            return Linearisation.flat(len(free), math.inf)
        point, gradient = found
        value, root, target, _ = self.inner.linearise(point, self._stack.free)
        through = root[:, self._pivot] / gradient[self._pivot]
        root = root - np.outer(through, gradient)
        root[:, self._pivot] = through
        return columns_of(Linearisation(value, root, target), free)


def in_terms_of(stack: Stack, function: Function, pivot: int, error: float) -> Stack:
    """The problem with the function, whose standard deviation is ``error``, as a parameter."""
    if function.is_parameter:
        return stack
    is_pivot = stack.free == pivot
    return replace(
        stack,
        cost=_InTermsOf(stack, function, pivot, error),
        template=np.where(is_pivot, function.at(stack.template)[0], stack.template),
        lower=np.where(is_pivot, -math.inf, stack.lower),
        upper=np.where(is_pivot, math.inf, stack.upper),
    )


def parameters_at(stack: Stack, point: Floats) -> Floats | None:
    """Undoes ``in_terms_of``."""
    if not isinstance(stack.cost, _InTermsOf):
        return point
    found = stack.cost.parameters(point)
    return found and found[0]
