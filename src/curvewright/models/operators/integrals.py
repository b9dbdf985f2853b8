"""Definite integrals, whose limits may be infinite, or depend on x and the parameters."""

import math
from collections.abc import Sequence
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
    mul,
    neg,
    number,
    sub,
    walk,
)
from curvewright.models.operators.landmarks import JUMPS, landmarks, turning, unsolved, zeros_of
from curvewright.models.operators.roots import root_between
from curvewright.models.operators.slots import (
    OVER,
    by_slots,
    closed,
    flattened,
    opened,
    scale_apart,
    slot,
    slot_names,
)
from curvewright.models.program import Program, lowered

_AT_A_TIME = 1024
"""Integrals. With their most panels, this bounds the memory."""
_MOST_PANELS, _MOST_FOR_A_CANDIDATE = 600, 100
"""A search tries many wild values, and must be rid of them quickly."""
_MOST_LANDMARKS = 24
_MAY_OVERFLOW = ("exp", "expm1", "sinh", "cosh", "pow", "besseli", "besselk", "tgamma", "erfcx")


class Integral(Operator):
    """Its arguments are the slots, and then the two limits. A part is the indices of the slots
    that the integrand is differentiated by."""

    kind = "integral"
    accuracy = 1e-10

    def __init__(self, body: Node, count: int) -> None:
        super().__init__([body])
        self._integrand, self._names = stable_form(body), slot_names(count)

    @cached_property
    def _landmarks(self) -> Program:
        """Takes the slots, and the lower and the upper limit."""
        low, high = slot(len(self._names)), slot(len(self._names) + 1)
        middle = call("min", call("max", low, ZERO), high)
        ways = (low, high), (high, low), (middle, high), (middle, low)
        sought = (root_between(it, OVER, *way) for it in unsolved(self._integrand) for way in ways)
        found = dict.fromkeys([ZERO, *landmarks(self._integrand), *sought])
        return Program([*found][:_MOST_LANDMARKS], slot_names(len(self._names) + 2))

    @cached_property
    def _extremes(self) -> Program:
        nodes = [it for it in walk(self._integrand) if it.varies and it.op in _MAY_OVERFLOW]
        return Program(nodes, self._names)

    def solver(self, parts: Sequence[Any]) -> Solver:
        from curvewright.models.operators.quadrature import integrate  # Works out its rule.

        wanted = [*dict.fromkeys([(), *parts])]
        trees = [lowered(by_slots(self._integrand, part)) for part in wanted]
        program = Program(trees, self._names)
        kind = complex if self._integrand.is_complex else float

        def some(slots: list[Any], low: Floats, high: Floats, most_panels: int) -> Any:
            dtype = np.result_type(kind, *slots)

            def integrand(owner: Indices, u: Floats) -> Any:
                own = [each[owner, None] if each.ndim else each for each in slots]
                heights = np.empty((len(trees), *u.shape), dtype)
                for row, found in zip(heights, program.run(own, [u]), strict=True):
                    row[:] = found
                if not np.isfinite(heights.sum()):
                    self._mark_overflow(heights, own, u)
                return heights

            zeros = np.zeros((len(trees), len(low)), dtype)
            edges = self._edges(slots, np.minimum(low, high), np.maximum(low, high))
            signs = np.where(low == high, 0.0, np.sign(high - low))
            return signs * integrate(integrand, edges, zeros, most_panels)

        def solve(*args: Any) -> Sequence[Any]:
            shape, (*slots, low, high) = flattened(args)
            count = math.prod(shape)
            low, high = np.broadcast_to(low, count), np.broadcast_to(high, count)
            most_panels = _MOST_FOR_A_CANDIDATE if len(shape) > 1 else _MOST_PANELS
            found = np.empty((len(trees), count), np.result_type(kind, *slots))
            for start in range(0, count, _AT_A_TIME):
                at = slice(start, start + _AT_A_TIME)
                own = [each[at] if each.ndim else each for each in slots]
                found[:, at] = some(own, low[at], high[at], most_panels)
            return [found[wanted.index(part)].reshape(shape)[()] for part in parts]

        return solve

    def _edges(self, slots: Sequence[Any], low: Floats, high: Floats) -> Floats:
        found = map(np.real, self._landmarks.run([*slots, low, high]))
        marks = np.column_stack(np.broadcast_arrays(low, *found))
        # One that is a limit but for rounding would leave a sliver beyond a singularity.
        ends = low[:, None], high[:, None]
        margin = 1e-12 * np.abs(marks)
        is_inside = (marks - margin > ends[0]) & (marks + margin < ends[1])
        edges = np.sort(np.column_stack([np.where(is_inside, marks, ends[0]), high]))
        is_twin = edges[:, 1:-1] - edges[:, :-2] < 1e-12 * np.abs(edges[:, 1:-1])
        edges[:, 1:-1][is_twin] = -np.inf
        return np.maximum.accumulate(edges, axis=1)

    def _mark_overflow(self, heights: Any, slots: Sequence[Any], u: Floats) -> None:
        """Far out, eᵘ/(eᵘ − 1)² is ∞/∞, which differs from the root of a negative number."""
        is_extreme = np.zeros(u.shape, bool)
        for each in self._extremes.run(slots, [u]):
            is_extreme |= (np.abs(each) > 1e100) | (np.abs(each) < 1e-100)
        is_lost = np.isnan(heights[0]) & is_extreme
        is_bad = ~np.isfinite(heights)
        heights[is_bad] = np.nan
        heights[0, is_lost] = np.inf
        heights[1:][is_bad[1:] & is_extreme] = np.inf
        heights[1:][is_bad[1:] & (heights[0] == 0)] = 0

    def slope(self, node: Node, index: int) -> Node:
        part: tuple[int, ...] = node.op.part  # type: ignore[attr-defined]
        body, (*slots, low, high) = by_slots(self._integrand, part), node.args
        if index >= len(slots):
            at_limit = opened(body, [node.args[index]], slots)
            return at_limit if index > len(slots) else neg(at_limit)
        moved = [self.node((*part, index), node.args)]
        for place in self._jumps_moved_by(slot(index).name):
            at = opened(place, [], slots)
            gap = add(mul(number(1e-12), call("abs", at)), number(1e-200))
            below, above = (opened(body, [side(at, gap)], slots) for side in (sub, add))
            crossed = sub(call("<", low, at), call("<", high, at))
            speed = opened(derivative(place, slot(index).name), [], slots)
            moved.append(call("if", crossed, mul(crossed, speed, sub(below, above)), ZERO))
        is_known = all(zeros_of(it) for it in self._jumps if slot(index).name in it.parameters)
        # NaN leaves the derivative to a finite difference.
        return add(*moved) if is_known else mul(node, call("div", ZERO, ZERO))

    @cached_property
    def _jumps(self) -> list[Node]:
        abrupt = (*JUMPS, "floor", "mod")
        return [turning(it) for it in walk(self._integrand) if it.varies and it.op in abrupt]

    def _jumps_moved_by(self, name: str) -> list[Node]:
        places = (place for each in self._jumps for place in zeros_of(each))
        return [place for place in dict.fromkeys(places) if name in place.parameters]

    def outline(self, node: Node, is_output: bool) -> Node:
        """The integrand at a typical place, times the length of the range."""
        *slots, low, high = node.args
        finite = [it for it in (low, high) if not _is_infinite(it)]
        if len(finite) < 2:
            marks = [opened(it, [], slots) for it in landmarks(self._integrand)]
            typical = next((it for it in (*finite, *marks) if it.varies), add(*finite, ONE))
            return opened(self._integrand, [typical], slots)
        return mul(sub(high, low), opened(self._integrand, [div(add(low, high), TWO)], slots))


def _is_infinite(limit: Node) -> bool:
    return any(math.isinf(each.value) for each in walk(limit))


def integral_of(integrand: Node, over: Node, low: Node, high: Node) -> Node:
    """A factor that is the same throughout stands outside, where the search can solve for it."""
    scale, shape = scale_apart(integrand, over)
    (body,), args = closed([shape], {over: OVER})
    return mul(scale, Integral(body, len(args)).node((), [*args, low, high]))
