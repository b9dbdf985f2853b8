"""Trees as Python functions of plain floats, which a solver can call a million times a second.

The source is put together from the templates below and numbered variables. No name and no number
of a formula is ever part of it.
"""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.expression import TWO, Node, call, rebuilt, variable, walk
from curvewright.models.program import Program

Rates = Callable[[Floats, float], Any]
"""Takes the states and x."""
Watch = Callable[[float], object]
"""Is told the x of each call."""

_TEMPLATES = {
    "neg": "-{0}",
    "mul": "{0} * {1}",
    "div": "{0} / {1} if {1} else {0} and {0} * inf",
    "pow": "power({0}, {1})",
    "exp": "exp(700.0 if {0} > 700.0 else {0})",
    "ln": "log({0}) if {0} > 0.0 else nan",
    "sqrt": "sqrt({0}) if {0} >= 0.0 else nan",
    "sign": "1.0 if {0} > 0.0 else -1.0 if {0} < 0.0 else 0.0",
    "min": "{0} if {0} < {1} else {1}",
    "max": "{0} if {0} > {1} else {1}",
    "if": "{1} if {0} else {2}",
    "step": "1.0 if {0} >= 0.0 else 0.0",
    "<": "1.0 if {0} < {1} else 0.0",
    ">": "1.0 if {0} > {1} else 0.0",
    "≤": "1.0 if {0} <= {1} else 0.0",
    "≥": "1.0 if {0} >= {1} else 0.0",
    **{name: name + "({0})" for name in ("abs", "sin", "cos", "tanh", "erf", "erfc")},
}
_OF_A_STATE = {
    "pow": "root({0}, {1})",
    "sqrt": "sqrt({0}) if {0} > 0.0 else 0.0",
    "ln": "log({0}) if {0} > 0.0 else -745.0 if {0} > -1e-6 else nan",
}
"""A solver takes a tank that runs empty a little below zero, where its root must stay 0."""
_IN_A_SLOPE = {"div": "{0} / {1} if {1} else 0.0", "ln": "log({0}) if {0} > 0.0 else 0.0"}
"""The slopes of Aⁿ come out as 0/0 and 0·∞ while there is no A."""


def _power(base: float, exponent: float, undefined: float = math.nan) -> float:
    try:
        return math.pow(base, exponent)
    except OverflowError:
        return math.inf
    except ValueError:
        return undefined if base else 0.0


_NAMES: dict[str, Any] = {
    **{name: getattr(math, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")},
    **{name: getattr(math, name) for name in ("erf", "erfc", "inf", "nan")},
    **{"abs": abs, "power": _power, "root": partial(_power, undefined=0.0), "__builtins__": {}},
}


class Compiled:
    """Variable 0 is x, and the others are the ``count`` states. What does not vary is worked out
    once for each set of values. Whatever is not among the ``rates`` is part of a derivative."""

    def __init__(
        self, trees: Sequence[Node], slots: Sequence[str], count: int, rates: Collection[Node]
    ) -> None:
        self._given: list[Any] = []
        """The numbers, and the functions that have no template."""
        names: dict[Node, str] = {}
        of_states: set[Node] = set()
        once, each_call = list[str](), list[str]()
        for node in [*walk(call("add", *trees))][:-1]:
            if node.op == "parameter":
                names[node] = f"p{slots.index(node.name)}"
            elif node.op == "variable":
                names[node] = f"v{int(node.value)}"
            elif node.op == "number":
                names[node] = self._passed(node.value)
            if (node.op == "variable" and node.value) or not of_states.isdisjoint(node.args):
                of_states.add(node)
            if node.args:
                template = self._template(node, node.args[0] in of_states, node not in rates)
                names[node] = f"n{len(names)}"
                line = f"{names[node]} = {template.format(*map(names.__getitem__, node.args))}"
                (each_call if node.varies else once).append(line)
        inputs = [*_numbered("g", len(self._given)), *_numbered("p", len(slots))]
        self.source = "\n".join(
            [
                f"def bind(watch, {', '.join(inputs)}):",
                *(f" {line}" for line in once),
                " def rates(states, v0):",
                "  watch(v0)",
                f"  [{', '.join(_numbered('v', count + 1)[1:])}] = states.tolist()",
                *(f"  {line}" for line in each_call),
                f"  return [{', '.join(names[tree] for tree in trees)}]",
                " return rates",
            ]
        )
        parts = compile(self.source, "<rates>", "exec").co_consts
        self._bind = FunctionType(next(it for it in parts if isinstance(it, CodeType)), _NAMES)

    def at(self, values: Sequence[float], watch: Watch = float) -> Rates:
        rates: Rates = self._bind(watch, *self._given, *values)
        return rates

    def _passed(self, value: Any) -> str:
        self._given.append(value)
        return f"g{len(self._given) - 1}"

    def _template(self, node: Node, is_of_state: bool, is_slope: bool) -> str:
        places = [f"{{{at}}}" for at in range(len(node.args))]
        if node.op == "add":
            return " + ".join(places)
        if node.op == "pow" and node.args[1] is TWO:
            return "{0} * {0}"
        special = (_OF_A_STATE if is_of_state else {}) | (_IN_A_SLOPE if is_slope else {})
        if node.op in _TEMPLATES and not any(each.is_complex for each in node.args):
            return special.get(node.op) or _TEMPLATES[node.op]
        alone = rebuilt(node, tuple(variable("#", at) for at in range(len(places))))
        return f"{self._passed(partial(_through, Program([alone], ())))}({', '.join(places)})"


def _through(program: Program, *args: Any) -> Any:
    return np.asarray(program.run((), [np.asarray(each)[()] for each in args])[0]).item()


def _numbered(letter: str, count: int) -> list[str]:
    return [f"{letter}{at}" for at in range(count)]
