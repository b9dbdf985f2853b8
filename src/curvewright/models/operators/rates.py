"""Rate equations: their states at any x, and how those depend on the parameters."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.derivatives import stable_form
from curvewright.models.expression import (
    Node,
    Operator,
    OperatorName,
    Permits,
    Solver,
    add,
    call,
    div,
    mul,
    neg,
    number,
    parameter,
    parameter_names,
    sub,
    transformed,
    variable,
    walk,
)
from curvewright.models.operators.dynamics.linear import LinearSystem
from curvewright.models.operators.dynamics.stepping import Budget, Stepper
from curvewright.models.operators.dynamics.switches import Switches
from curvewright.models.operators.slots import opened, slot, slot_names
from curvewright.pacing import add_work, checkpoint, work_done

MOST_CALLS = 500_000
"""Of the rates, in one solve. That is about 700 periods of a pendulum."""
_TOLERANCE = 1e-10
_OVERHEAD = 400
"""Of any solve, exact or not, and what its caller does with it, in calls of the rates."""
_MOST_KEPT = 100_000
"""Numbers of the last solve."""


class Effort(NamedTuple):
    tolerance: float = _TOLERANCE
    most_calls: int = MOST_CALLS


_effort: ContextVar[Effort | None] = ContextVar("effort", default=None)


@contextmanager
def solving_with(effort: Effort) -> Iterator[None]:
    """For a search, whose candidates need only be solved roughly, on this thread."""
    token = _effort.set(effort)
    try:
        yield
    finally:
        _effort.reset(token)


class RateEquations(Operator):
    """Its bodies are the rates. Their variables are x, and then the states.

    Its arguments are the slots, the initial values, the x at which those hold, and x. A part is a
    state's index, with that of the argument that it is differentiated by, or None.
    """

    kind = "rates"
    permits = Permits(blocks=False)
    accuracy = 1e-9

    def __init__(
        self,
        names: Sequence[str],
        rates: Sequence[Node],
        count: int,
        positive: Collection[int] = (),
    ) -> None:
        super().__init__([*map(stable_form, rates)], tuple(names), count, tuple(positive))
        self.names, self.slots = tuple(names), slot_names(count)
        self.positive = tuple(positive)
        """The slots that are rate constants of reactions."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RateEquations) and other.key == self.key

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def switches(self) -> Switches:
        return Switches(self.bodies, len(self.slots))

    @property
    def is_linear(self) -> bool:
        """Whether it has constant coefficients, and so is solved exactly."""
        return _solve_for(self, ()).linear is not None

    def solver(self, parts: Sequence[Any]) -> Solver:
        wanted = sorted({by for _, by in parts if by is not None})
        places = [(0 if by is None else 1 + wanted.index(by), state) for state, by in parts]
        solve = _solve_for(self, tuple(wanted))

        def each_part(*args: Any) -> Sequence[Any]:
            found = solve(*args)
            return [found[place] for place in places]

        return each_part

    def slope(self, node: Node, index: int) -> Node:
        assert isinstance(node.op, OperatorName)
        state, count, args = node.op.part[0], len(self.slots), node.args
        size = len(self.names)
        if node.op.part[1] is not None:
            return _by_difference(node, index)
        if index < count + size:
            return self.node((state, index), args)
        if index == len(args) - 1:
            states = [self.node((at, None), args) for at in range(size)]
            return opened(self.bodies[state], [args[-1], *states], args[:count])
        # To start later from the same values is to start now from where those came from.
        at_start = (opened(it, [args[-2], *args[count:-2]], args[:count]) for it in self.bodies)
        pulls = (self.node((state, count + at), args) for at in range(size))
        return neg(add(*map(mul, at_start, pulls)))


def _by_difference(node: Node, index: int) -> Node:
    """The derivative of a sensitivity, which is rarely needed, and never to many digits."""
    before, here, after = node.args[:index], node.args[index], node.args[index + 1 :]
    step = add(mul(number(1e-4), call("abs", here)), number(1e-100))
    ahead, behind = (call(node.op, *before, move(here, step), *after) for move in (add, sub))
    return div(sub(ahead, behind), add(step, step))


class _Solve:
    """Gives an array by layer (the states, then each sensitivity), by state and by point."""

    def __init__(self, system: RateEquations, wanted: tuple[int, ...]) -> None:
        self._system, self._wanted = system, wanted
        self._shape = (1 + len(wanted), len(system.names))
        self._last: tuple[object, Floats, int] = None, np.empty(0), 0

    @cached_property
    def linear(self) -> LinearSystem | None:
        system = self._system
        if system.switches.depend_on_states:
            return None
        return LinearSystem.of(system.bodies, system.slots, self._wanted)

    @cached_property
    def _stepper(self) -> Stepper:
        return Stepper(self._system.switches, len(self._system.slots), self._wanted)

    def __call__(self, *args: Any) -> Floats:
        *inputs, x = args
        x, shape = np.asarray(x, float), np.broadcast(*inputs[:32]).shape
        shape = np.broadcast_shapes(shape, *map(np.shape, inputs[32:]))
        runs = np.empty((*shape, len(inputs)))
        for at, each in enumerate(inputs):
            runs[..., at] = each
        runs, whole = runs.reshape(-1, len(inputs)), np.broadcast_shapes(shape, x.shape)
        if x.ndim == 1 and shape[-1:] in ((), (1,)):
            places, order = np.unique(x, return_inverse=True)
            found = self._paths(runs, places).take(order, axis=3).transpose(1, 2, 0, 3)
            return found.reshape(*self._shape, *whole)
        # Each point may have arguments of its own, as where the runs of several doses are pooled.
        runs, which = np.unique(runs, axis=0, return_inverse=True)
        which, x = (np.broadcast_to(it, whole).ravel() for it in (which.reshape(shape), x))
        found = np.empty((*self._shape, len(x)))
        for index, run in enumerate(runs):
            places, order = np.unique(x[own := which == index], return_inverse=True)
            found[:, :, own] = self._paths(run[None], places)[0].take(order, axis=2)
        return found.reshape(*self._shape, *whole)

    def _paths(self, runs: Floats, x: Floats) -> Floats:
        """The last are kept, since each output and each term of a formula may ask for them."""
        effort = _effort.get() or Effort()
        key = runs.tobytes(), x.tobytes(), effort
        if (last := self._last)[0] == key:
            add_work(last[2])  # So that no fit depends on what was solved before it.
            return last[1]
        before = work_done()
        found = np.full((len(runs), *self._shape, len(x)), np.nan)
        if len(finite := np.flatnonzero(np.isfinite(x))):
            some = slice(finite[0], finite[-1] + 1)
            with np.errstate(all="ignore"):
                self._fill(found[..., some], runs, x[some], effort)
        if found.size <= _MOST_KEPT:
            self._last = key, found, work_done() - before
        return found

    def _fill(self, found: Floats, runs: Floats, x: Floats, effort: Effort) -> None:
        is_done = np.zeros(len(runs), bool)
        add_work(_OVERHEAD)
        if self.linear is not None:
            found[:], is_done = self.linear.paths(runs, x, effort.tolerance)
        for index in np.flatnonzero(~is_done):
            checkpoint()
            budget = Budget(effort.most_calls, keeps_part=effort == Effort())
            found[index] = self._stepper.path(runs[index], x, effort.tolerance, budget)
            add_work(budget.spent)


_solve_for = lru_cache(maxsize=64)(_Solve)


def state_node(name: str) -> Node:
    return variable(name, -2)


def solutions(
    states: dict[Node, Node],
    initial: dict[Node, Node],
    start: Node,
    x: Node,
    positive: Collection[Node] = (),
) -> dict[Node, Node]:
    """For each state, given its rate. A state is a variable that has its name and no column."""
    bound = {state: variable("#s", at) for at, state in enumerate(states, 1)}
    times = (it for rate in states.values() for it in walk(rate) if it.op == "variable")
    bound |= {each: variable("#t", 0) for each in times if each not in states}
    slots = [*map(parameter, parameter_names(call("add", *states.values())))]
    bound |= {each: slot(at) for at, each in enumerate(slots)}
    rates = [transformed(rate, lambda node: bound.get(node, node)) for rate in states.values()]
    constants = [at for at, each in enumerate(slots) if each in positive]
    system = RateEquations([state.name for state in states], rates, len(slots), constants)
    args = [*slots, *(initial[state] for state in states), start, x]
    return {state: system.node((at, None), args) for at, state in enumerate(states)}


class Unsolved(NamedTuple):
    """A formula and its rate equations side by side, in terms of its own x and parameters."""

    formula: Node
    rates: dict[Node, Node]
    initial: dict[Node, Node]
    start: Node
    x: Node
    positive: list[Node]
    """The rate constants of reactions."""

    def solved(self) -> Node:
        found = solutions(*self[1:])
        return transformed(self.formula, lambda node: found.get(node, node))


@lru_cache(maxsize=256)
def unsolved(tree: Node) -> Unsolved | None:
    """None if the formula has no rate equations."""
    nodes = [it for it in walk(tree) if isinstance(it.operator, RateEquations)]
    if not nodes:
        return None
    system, args = nodes[0].operator, nodes[0].args
    assert isinstance(system, RateEquations)
    states, count = [*map(state_node, system.names)], len(system.slots)

    def plain(node: Node) -> Node:
        op = node.op
        return (
            states[op.part[0]] if isinstance(op, OperatorName) and op.operator == system else node
        )

    rates = (opened(body, [args[-1], *states], args[:count]) for body in system.bodies)
    return Unsolved(
        transformed(tree, plain),
        dict(zip(states, rates, strict=True)),
        dict(zip(states, args[count:-2], strict=True)),
        args[-2],
        args[-1],
        [args[at] for at in system.positive],
    )
