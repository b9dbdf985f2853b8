"""Implicit equations: the u for which u = f(u), or at which a function is 0."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.models.derivatives import derivative, stable_form
from curvewright.models.expression import (
    ONE,
    TWO,
    ZERO,
    Node,
    Operator,
    Solver,
    add,
    call,
    div,
    is_constant,
    neg,
    number,
    replaced,
    sub,
    transformed,
    walk,
)
from curvewright.models.operators.landmarks import landmarks, zeros_of
from curvewright.models.operators.outlines import MEASURED
from curvewright.models.operators.root_finding import Function, first_zeros
from curvewright.models.operators.slots import OVER, closed, flattened, opened, slot, slot_names
from curvewright.models.program import Program

_AT_A_TIME = 16_384
_FAR_AWAY = 1e100
_OTHER_STARTS = [sign * 10.0**power for power in (0, -4, 4, -9, 9, -20, 20) for sign in (1, -1)]
"""For an equation that has no value at its usual start."""
_WAVES = ("sin", "cos")
_ZERO_AT_ZERO = ("sqrt", "cbrt", "abs", "sin", "tan", "sinh", "tanh", "expm1", "log1p", "pow")


class _Zero(Operator):
    """A zero of its body."""

    accuracy = 1e-14

    def __init__(self, body: Node, count: int) -> None:
        super().__init__([body])
        self._miss, self._names = stable_form(body), slot_names(count)

    @cached_property
    def _program(self) -> Program:
        poles = dict.fromkeys(_denominators(self._miss))
        return Program([self._miss, derivative(self._miss, 0), *poles], self._names)

    def _function(self, slots: Sequence[Any]) -> Function:
        def function(which: Indices | slice, u: Floats) -> list[Any]:
            return self._program.run(_taken(slots, which), [u])

        return function

    def _zeros(self, args: Sequence[Any], count: int) -> Floats:
        raise NotImplementedError

    def solver(self, parts: Sequence[Any]) -> Solver:
        def solve(*args: Any) -> Sequence[Any]:
            shape, flat = flattened(args)
            found = np.empty(math.prod(shape))
            for start in range(0, len(found), _AT_A_TIME):
                at = slice(start, start + _AT_A_TIME)
                found[at] = self._zeros(_taken(flat, at), len(found[at]))
            return [found.reshape(shape)[()]]

        return solve

    def slope(self, node: Node, index: int) -> Node:
        if index >= len(self._names):
            return ZERO
        by_slot, by_unknown = (derivative(self._miss, it) for it in (slot(index).name, 0))
        return opened(neg(div(by_slot, by_unknown)), [node], node.args)


class Root(_Zero):
    """Its body is u − f(u). Its value is the first stable root, at which the body rises, that is
    met from the start. Only if there is none is it an unstable one."""

    kind = "root"

    @cached_property
    def _right(self) -> Node:
        return add(*map(neg, self._miss.args[1:]))

    @cached_property
    def drift(self) -> Node | None:
        """The M of E = M + e·sin(E), if the unknown occurs only within sines and cosines."""
        rest = transformed(self._right, lambda it: ZERO if it.op in _WAVES and it.varies else it)
        return None if rest.varies or rest is ZERO else rest

    @cached_property
    def gain(self) -> Node:
        """The derivative of the right side by the unknown."""
        return derivative(self._right, 0)

    @cached_property
    def _is_singular_at_zero(self) -> bool:
        logged = (it.args[0] for it in walk(self._right) if it.op in ("ln", "log10", "log2"))
        parts = (*_denominators(self._right), *(f for it in logged for f in _factors(it)))
        return any(_at_zero(each) is ZERO for each in parts)

    @cached_property
    def _start(self) -> Program:
        """Where u divides, as in a/V², that is a correction to what holds for a large u."""
        far_away = call("abs", self._right) if self._is_singular_at_zero else ZERO
        start = self.drift or far_away
        for pole in dict.fromkeys(_denominators(self._right)):
            # The z of 1/(1 − z) stays below 1, even where u = 0 would put it above.
            if lead := next(filter(is_constant, pole.args if pole.op == "add" else ()), None):
                room = sub(div(pole, lead), number(1e-7))
                for edge in zeros_of(room)[:1]:
                    is_beyond = call("<", replaced(room, OVER, start), ZERO)
                    start = call("if", is_beyond, edge, start)
        return Program([start], self._names)

    def _zeros(self, args: Sequence[Any], count: int) -> Floats:
        start = np.zeros(count) + self._start.run(args, [np.float64(_FAR_AWAY)])[0]
        if self._is_singular_at_zero:
            start[~((start > 0) & (start < _FAR_AWAY / 1e10))] = 1.0
        roots = first_zeros(self._function(args), start, 1.0)
        if len(failed := np.flatnonzero(np.isnan(roots))):
            roots[failed] = self._other_zeros(_taken(args, failed), start[failed])
        return roots

    def _other_zeros(self, args: Sequence[Any], start: Floats) -> Floats:
        function, roots = self._function(args), np.full(len(start), np.nan)
        moved = start.copy()
        for other in _OTHER_STARTS:
            if not (is_undefined := np.isnan(function(slice(None), moved)[0] + moved)).any():
                break
            moved[is_undefined] = other
        tries = [(np.where(moved == start, np.nan, moved), 1.0), (moved, -1.0)]
        for begin, sign in [*tries, (-moved, 1.0)] if self._is_singular_at_zero else tries:
            if len(left := np.flatnonzero(np.isnan(roots) & ~np.isnan(begin))):
                roots[left] = first_zeros(self._function(_taken(args, left)), begin[left], sign)
        return roots

    def outline(self, node: Node, is_output: bool) -> Node:
        """The right side at a likely value of the unknown."""
        if self.drift is not None and not is_output:
            return opened(self.drift, [], node.args)
        likely = MEASURED if is_output else self._likely(node.args)
        right = opened(self._right, [likely], node.args)
        return right if is_output else div(add(likely, right), TWO)

    def _likely(self, args: Sequence[Node]) -> Node:
        marks = (opened(each, [], args) for each in landmarks(self._right))
        if known := next((it for it in marks if it.varies and not it.parameters), None):
            return div(known, TWO)
        first = ZERO if self._is_singular_at_zero else _at_zero(self._right)
        return div(ONE, TWO) if first is ZERO else opened(first, [], args)


class RootBetween(_Zero):
    """Its arguments are the slots, and the two ends of the search."""

    kind = "root_between"

    def _zeros(self, args: Sequence[Any], count: int) -> Floats:
        *slots, start, end = args
        function, start = self._function(slots), np.zeros(count) + start
        # An end may be a pole, or lie at the very edge of the domain.
        inward = np.sign(end - start) * (1e-12 * np.abs(start) + 1e-45)
        start += np.where(np.isfinite(function(slice(None), start)[0]), 0, inward)
        return first_zeros(function, start, 1.0, end)

    def outline(self, node: Node, is_output: bool) -> Node:
        *slots, start, end = node.args
        is_endless = any(math.isinf(each.value) for each in walk(end))
        middle = add(start, ONE) if is_endless else div(add(start, end), TWO)
        likely = MEASURED if is_output else middle
        return add(likely, opened(self._miss, [likely], slots))


def _taken(args: Sequence[Any], which: Indices | slice) -> list[Any]:
    return [each[which] if each.ndim else each for each in args]


def _at_zero(tree: Node) -> Node:
    def simplified(node: Node) -> Node:
        vanishes = node is OVER or (node.op in _ZERO_AT_ZERO and node.args[0] is ZERO)
        return ZERO if vanishes else node

    return transformed(tree, simplified)


def _factors(node: Node) -> Iterator[Node]:
    if node.op in ("mul", "div", "neg", "sqrt", "abs", "pow"):
        for arg in node.args[: 2 if node.op in ("mul", "div") else 1]:
            yield from _factors(arg)
    elif node.varies and node.op not in ("exp", "cosh"):
        yield node


def _denominators(tree: Node) -> Iterator[Node]:
    """The parts that change their sign at a pole."""
    for node in walk(tree):
        if node.op == "div":
            yield from _factors(node.args[1])
        elif node.op == "coth" or (node.op == "pow" and node.args[1].op == "neg"):
            yield from _factors(node.args[0])
        elif node.op in ("tan", "cot") and node.varies:
            yield call("cos" if node.op == "tan" else "sin", *node.args)


def root_of(unknown: Node, right: Node) -> Node:
    """The value of the unknown at which it equals the right side."""
    (body,), args = closed([sub(unknown, right)], {unknown: OVER})
    return Root(body, len(args)).node(None, args)


def root_between(function: Node, unknown: Node, start: Node, end: Node) -> Node:
    (body,), args = closed([function], {unknown: OVER})
    return RootBetween(body, len(args)).node(None, [*args, start, end])
