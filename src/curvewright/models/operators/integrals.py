"""Definite integrals, whose limits may be infinite, or depend on x and the parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from curvewright.models.derivatives import derivative, stable_form
from curvewright.models.expression import Node, Operator, Solver, neg, variable
from curvewright.models.operators.slots import closed, opened, slot, slot_names
from curvewright.models.program import Program

_OVER = variable("#u", 0)
_STEP = 1 / 24
_PLACES = np.arange(-80, 81) * _STEP


class Integral(Operator):
    """Its arguments are the slots, and then the two limits. A part is the index of the slot that
    the integrand is differentiated by, or None."""

    kind = "integral"
    accuracy = 1e-10

    def __init__(self, body: Node, count: int) -> None:
        super().__init__([stable_form(body)])
        self._names = slot_names(count)

    def solver(self, parts: Sequence[Any]) -> Solver:
        body = self.bodies[0]
        trees = [body if part is None else derivative(body, slot(part).name) for part in parts]
        program = Program(trees, self._names)

        def solve(*args: Any) -> Sequence[Any]:
            *slots, low, high = (np.asarray(each)[..., None] for each in args)
            u, weights = _double_exponential(low, high)
            terms = (each * weights for each in program.run(slots, [u]))
            # At the very ends an integrand may overflow to 0·∞, where it no longer counts.
            is_far = np.abs(_PLACES) > 1
            return [np.where(is_far & ~np.isfinite(it), 0, it).sum(axis=-1) for it in terms]

        return solve

    def slope(self, node: Node, index: int) -> Node:
        if index < len(self._names):
            return self.node(index, node.args)
        at_limit = opened(self.bodies[0], [node.args[index]], node.args[:-2])
        return at_limit if index == len(node.args) - 1 else neg(at_limit)


def _double_exponential(low: Any, high: Any) -> tuple[Any, Any]:
    """The places and weights of Takahasi and Mori's rules, which cope with singular ends."""
    inner, stretch = np.pi / 2 * np.sinh(_PLACES), np.pi / 2 * np.cosh(_PLACES) * _STEP
    if np.isinf(low).all() and np.isinf(high).all():
        return np.sinh(inner) + 0 * np.sign(low), np.cosh(inner) * stretch * np.sign(high)
    if np.isinf(high).all():
        return low + np.sign(high) * np.exp(inner), np.sign(high) * np.exp(inner) * stretch
    if np.isinf(low).all():
        return high + np.sign(low) * np.exp(inner), -np.sign(low) * np.exp(inner) * stretch
    width = high - low
    return low + width / (1 + np.exp(-2 * inner)), width / 2 * stretch / np.cosh(inner) ** 2


def integral_of(integrand: Node, over: Node, low: Node, high: Node) -> Node:
    (body,), args = closed([integrand], {over: _OVER})
    return Integral(body, len(args)).node(None, [*args, low, high])
