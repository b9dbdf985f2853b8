"""Turns trees into a flat list of NumPy calls, with shared subexpressions computed once."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from curvewright.models.expression import (
    ONE,
    TWO,
    Node,
    OperatorName,
    add,
    call,
    div,
    mul,
    neg,
    number,
    power,
    walk,
)
from curvewright.models.functions import FUNCTIONS, Numeric

_OPERATIONS: dict[str, Numeric] = {name: each.evaluate for name, each in FUNCTIONS.items()} | {
    "add": operator.add,
    "sub": operator.sub,
    "neg": operator.neg,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
}
_LARGEST_UNROLLED_POWER = 8


@lru_cache(maxsize=20_000)
def factored(node: Node) -> tuple[Node, Node]:
    """The node as scale × shape, where the scale is the same for every data point.

    Scales multiply as single numbers, so a pass over the data is spent on a scale only where a
    sum or a function needs it. Derivatives then share the shapes of the model itself.
    """
    if not node.varies:
        return node, ONE
    if node.op == "neg":
        scale, shape = factored(node.args[0])
        return neg(scale), shape
    if node.op in ("mul", "div"):
        combine: Callable[[Node, Node], Node] = div if node.op == "div" else mul
        (scale_a, shape_a), (scale_b, shape_b) = map(factored, node.args)
        return combine(scale_a, scale_b), combine(shape_a, shape_b)
    if node.op == "pow" and (exponent := _small_integer(node.args[1])):
        scale, shape = factored(node.args[0])
        raised = _repeated_product(shape, abs(exponent))
        return power(scale, number(exponent)), raised if exponent > 0 else div(ONE, raised)
    if node.op == "add":
        return ONE, add(*map(lowered, node.args))
    return ONE, call(node.op, *map(lowered, node.args)) if node.args else node


def lowered(node: Node) -> Node:
    """The same value, arranged to need few passes over the data."""
    scale, shape = factored(node)
    if shape.op == "div" and shape.args[0] is ONE:
        return div(scale, shape.args[1])
    if scale.op == "neg" and scale.args[0] is not ONE and shape is not ONE:
        return call("mul", scale, shape)
    return mul(scale, shape)


def _small_integer(node: Node) -> int | None:
    sign, size = (-1, node.args[0]) if node.op == "neg" else (1, node)
    if size.op == "number" and size.value.is_integer():
        return sign * int(size.value) if abs(size.value) <= _LARGEST_UNROLLED_POWER else None
    return None


def _repeated_product(base: Node, count: int) -> Node:
    if count == 1:
        return base
    half = _repeated_product(base, count // 2)
    return mul(mul(half, half), base) if count % 2 else mul(half, half)


class Program:
    """Evaluates several trees at once.

    Inputs broadcast: parameters may be ``np.float64`` numbers, or columns of shape (K, 1) that
    give K curves in one call. An output that needs no data keeps the parameters' shape. The
    caller chooses ``np.errstate``.
    """

    def __init__(self, outputs: Sequence[Node], parameters: Sequence[str]) -> None:
        self._parameters = {name: slot for slot, name in enumerate(parameters)}
        self._registers: list[Any] = [None] * len(parameters)
        self._variables: list[tuple[int, int]] = []
        self._slots: dict[Node, int] = {}
        self._steps: list[tuple[Numeric, int, tuple[int, ...]]] = []
        self._parts: dict[tuple[str, tuple[Node, ...]], list[Node]] = {}
        for node in walk(call("add", *outputs)):
            if node.operator:
                self._parts.setdefault((node.operator.key, node.args), []).append(node)
        with np.errstate(all="ignore"):
            self._outputs = [self._slot(node) for node in outputs]
        self._recycle_registers()

    def run(self, values: Sequence[Any] | np.ndarray, variables: Sequence[Any] = ()) -> list[Any]:
        registers = self._registers.copy()
        registers[: len(self._parameters)] = values
        for slot, column in self._variables:
            registers[slot] = variables[column]
        for operation, target, sources in self._steps:
            if len(sources) == 2:
                registers[target] = operation(registers[sources[0]], registers[sources[1]])
            elif len(sources) == 1:
                registers[target] = operation(registers[sources[0]])
            else:
                registers[target] = operation(*[registers[source] for source in sources])
        return [registers[slot] for slot in self._outputs]

    def _slot(self, node: Node) -> int:
        if node not in self._slots:
            self._slots[node] = self._compile(node)
        return self._slots[node]

    def _compile(self, node: Node) -> int:
        if node.op == "parameter":
            return self._parameters[node.name]
        if node.op == "number":
            return self._register(np.float64(node.value))
        if node.op == "variable":
            self._variables.append((self._register(None), int(node.value)))
            return self._variables[-1][0]
        if node.operator:
            return self._solved(node)
        if node.op == "add":
            total = self._slot(node.args[0])
            for term in node.args[1:]:
                op, operand = ("sub", term.args[0]) if term.op == "neg" else ("add", term)
                total = self._emit(op, total, self._slot(operand))
            return total
        if node.op == "pow" and node.args[1] is TWO:
            return self._emit("mul", *[self._slot(node.args[0])] * 2)
        if node.op in FUNCTIONS and (whole := FUNCTIONS[node.op].part_of):
            return self._emit(node.op, self._slot(call(whole, *node.args)))
        return self._emit(node.op, *map(self._slot, node.args))

    def _solved(self, node: Node) -> int:
        """One solve gives all the parts of its operator that the program needs."""
        assert node.operator is not None
        nodes = self._parts[node.operator.key, node.args]
        parts = [each.op.part for each in nodes if isinstance(each.op, OperatorName)]
        whole = self._apply(node.operator.solver(parts), *map(self._slot, node.args))
        for place, each in enumerate(nodes):
            self._slots[each] = self._apply(operator.itemgetter(place), whole)
        return self._slots[node]

    def _apply(self, operation: Numeric, *sources: int) -> int:
        self._steps.append((operation, self._register(None), sources))
        return self._steps[-1][1]

    def _register(self, content: Any) -> int:
        self._registers.append(content)
        return len(self._registers) - 1

    def _emit(self, op: str, *sources: int) -> int:
        constants = [self._registers[source] for source in sources]
        if all(constant is not None for constant in constants):
            return self._register(np.asarray(_OPERATIONS[op](*constants))[()])
        return self._apply(_OPERATIONS[op], *sources)

    def _recycle_registers(self) -> None:
        """Overwrites each array after its last use, so that its memory is reused while cached."""
        last_use = {s: index for index, (_, _, sources) in enumerate(self._steps) for s in sources}
        kept = set(self._outputs)
        renamed: dict[int, int] = {}
        spare: list[int] = []
        for index, (operation, target, sources) in enumerate(self._steps):
            done = {s for s in sources if s in renamed and last_use[s] == index} - kept
            spare.extend(renamed[source] for source in sorted(done))
            renamed[target] = spare.pop() if spare else target
            moved = tuple(renamed.get(source, source) for source in sources)
            self._steps[index] = (operation, renamed[target], moved)
        self._outputs = [renamed.get(slot, slot) for slot in self._outputs]


def constant_value(node: Node) -> float:
    """The value of a tree with no parameter and no variable. NaN for a complex one."""
    value = node.value if node.op == "number" else Program([node], ()).run(())[0]
    return math.nan if node.is_complex else float(value)
