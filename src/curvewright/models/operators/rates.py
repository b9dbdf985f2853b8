"""Rate equations: their states at any x, and how those depend on the parameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.derivatives import derivative, stable_form
from curvewright.models.expression import (
    Node,
    Operator,
    OperatorName,
    Permits,
    Solver,
    add,
    mul,
    neg,
    variable,
    walk,
)
from curvewright.models.operators.slots import closed, opened, slot, slot_names
from curvewright.models.program import Program

_MOST_STEPS = 5000


class RateEquations(Operator):
    """Its bodies are the rates. Their variables are x, and then the states.

    Its arguments are the slots, the initial values, the x at which those hold, and x. A part is a
    state's index, with that of the argument that it is differentiated by, or None.
    """

    kind = "rates"
    permits = Permits(blocks=False)
    accuracy = 1e-9

    def __init__(self, names: Sequence[str], rates: Sequence[Node], count: int) -> None:
        super().__init__([*map(stable_form, rates)], tuple(names))
        self.names, self.slots = tuple(names), slot_names(count)

    def solver(self, parts: Sequence[Any]) -> Solver:
        from scipy.integrate import odeint

        size, count = len(self.names), len(self.slots)
        wanted = sorted({by for _, by in parts if by is not None})
        trees = list(self.bodies)
        for order, by in enumerate(wanted, 1):
            own = [variable("#s", 1 + order * size + at) for at in range(size)]
            for rate in self.bodies:
                pushes = (mul(derivative(rate, at), it) for at, it in enumerate(own, 1))
                trees.append(add(*pushes, derivative(rate, slot(by).name if by < count else "")))
        program = Program(trees, self.slots)
        seeds = np.array([np.arange(size) == by - count for by in wanted], float).ravel()

        def one(values: Floats, x: Floats) -> Floats:
            start, found = np.r_[values[count:-1], seeds], np.full((len(trees), len(x)), np.nan)
            for side in (1, -1):
                rows = np.flatnonzero(side * (x - values[-1]) >= 0)
                if not len(rows) or not np.isfinite(values).all():
                    continue
                times, places = np.unique(side * np.r_[values[-1], x[rows]], return_inverse=True)
                path, report = odeint(
                    lambda state, t: program.run(values[:count], [t, *state]),
                    start,
                    side * times,
                    rtol=1e-10,
                    atol=1e-13 * (np.abs(values[count:-1]).max() or 1),
                    mxstep=_MOST_STEPS,
                    full_output=True,
                )
                if len(times) == 1 or "successful" in report["message"]:
                    found[:, rows] = path[places[1:]].T
            return found

        def solve(*args: Any) -> Sequence[Any]:
            *scalars, x = np.broadcast_arrays(*map(np.atleast_1d, args))
            firsts = np.stack([each[..., 0] for each in scalars], axis=-1).reshape(-1, len(scalars))
            paths = [one(*each) for each in zip(firsts, x.reshape(len(firsts), -1), strict=True)]
            found = np.stack(paths, axis=1).reshape(-1, *x.shape)
            return [
                found[at + (0 if by is None else size * (1 + wanted.index(by)))] for at, by in parts
            ]

        return solve

    def slope(self, node: Node, index: int) -> Node:
        assert isinstance(node.op, OperatorName)
        state, count, args = node.op.part[0], len(self.slots), node.args
        size = len(self.names)
        if index < count + size:
            return self.node((state, index), args)
        if index == len(args) - 1:
            states = [self.node((at, None), args) for at in range(size)]
            return opened(self.bodies[state], [args[-1], *states], args[:count])
        # To start later from the same values is to start now from where those came from.
        at_start = (opened(it, [args[-2], *args[count:-2]], args[:count]) for it in self.bodies)
        pulls = (self.node((state, count + at), args) for at in range(size))
        return neg(add(*map(mul, at_start, pulls)))


def solutions(
    states: dict[Node, Node], initial: dict[Node, Node], start: Node, x: Node
) -> dict[Node, Node]:
    """For each state, given its rate. A state is a variable that has its name and no column."""
    bound = {state: variable("#s", at) for at, state in enumerate(states, 1)}
    times = (it for rate in states.values() for it in walk(rate) if it.op == "variable")
    bound |= {each: variable("#t", 0) for each in times if each not in states}
    rates, slots = closed([*states.values()], bound, by_leaf=True)
    system = RateEquations([state.name for state in states], rates, len(slots))
    args = [*slots, *(initial[state] for state in states), start, x]
    return {state: system.node((at, None), args) for at, state in enumerate(states)}
