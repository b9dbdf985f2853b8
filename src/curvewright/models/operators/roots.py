"""Implicit equations: the u for which u = f(u)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from curvewright.models.derivatives import derivative, stable_form
from curvewright.models.expression import Node, Operator, Solver, div, neg, sub, variable
from curvewright.models.operators.slots import closed, opened, slot, slot_names
from curvewright.models.program import Program

_UNKNOWN = variable("#u", 0)
_MOST_STEPS = 200


class Root(Operator):
    """Its body is u − f(u)."""

    kind = "root"

    def __init__(self, body: Node, count: int) -> None:
        super().__init__([stable_form(body)])
        self._names = slot_names(count)

    def solver(self, parts: Sequence[Any]) -> Solver:
        program = Program([self.bodies[0], derivative(self.bodies[0], 0)], self._names)

        def solve(*args: Any) -> Sequence[Any]:
            shape = np.broadcast_shapes(*map(np.shape, args))
            return [_root(lambda u: program.run(args, [u]), shape)]

        return solve

    def slope(self, node: Node, index: int) -> Node:
        by_slot, by_unknown = (derivative(self.bodies[0], it) for it in (slot(index).name, 0))
        return opened(neg(div(by_slot, by_unknown)), [node], node.args)


def _root(miss: Any, shape: tuple[int, ...]) -> Any:
    """The first root from zero towards f(0), by Newton's method within a bracket."""
    near = np.zeros(shape)
    far = -np.nan_to_num(miss(near)[0] + near).clip(-1e100, 1e100)
    sign = np.sign(far)
    for _ in range(60):
        if not (is_short := miss(far)[0] * sign < 0).any():
            break
        near, far = np.where(is_short, far, near), np.where(is_short, 4 * far, far)
    u, last = (near + far) / 2, np.abs(far - near)
    for _ in range(_MOST_STEPS):
        value, slope = miss(u)
        is_short = value * sign < 0
        near, far = np.where(is_short, u, near), np.where(is_short, far, u)
        newton = u - value / slope
        is_good = ((newton - near) * (newton - far) <= 0) & (np.abs(newton - u) < last / 2)
        ahead = np.where(is_good, newton, np.where(near == 0, far / 64, (near + far) / 2))
        u, last = ahead, np.abs(ahead - u)
        if not (last > 1e-14 * np.abs(u)).any():
            break
    value, slope = miss(u)
    return np.where(np.abs(value / slope) <= 1e-9 * np.abs(u), u, np.nan)


def root_of(unknown: Node, right: Node) -> Node:
    """The value of the unknown at which it equals the right side."""
    (body,), args = closed([sub(unknown, right)], {unknown: _UNKNOWN})
    return Root(body, len(args)).node(None, args)
