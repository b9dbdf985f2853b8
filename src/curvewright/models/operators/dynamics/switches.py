"""Finds where the rates change abruptly along x, as when an infusion ends.

A solver with long steps would miss a short pulse, so it is run from one switch to the next. Between
them, each switch is a constant, in a slot of its own.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from curvewright.models.derivatives import derivative
from curvewright.models.expression import Node, call, div, mul, rebuilt, sub, walk
from curvewright.models.functions import COMPARISONS
from curvewright.models.operators.dynamics.compiled import Compiled
from curvewright.models.operators.slots import slot, slot_names
from curvewright.pacing import checkpoint

MOST_SWITCHES = 2000
_JUMPS = ("step", "sign", "floor", *COMPARISONS)
_LOOKS = 1024
"""At a condition that is not a straight line in x, over the whole range."""
_ROUNDING = 1e-14
_NO_STATES = np.empty(0)


class Unsolvable(ArithmeticError):
    """The solve has failed, or would take too long."""


class Piece(NamedTuple):
    begin: float
    end: float
    values: list[float]
    """Of the slots, and then of the switches."""
    opened_by: int | None = None
    """The switch at its beginning."""


class _Switch(NamedTuple):
    trees: Compiled
    """The gap, whose crossing of zero or of a whole number switches it, and its own value."""
    gap: Node
    is_straight: bool
    is_staircase: bool


class Switches:
    def __init__(self, rates: Sequence[Node], count: int) -> None:
        self._count = count
        self._nodes: list[Node] = []
        self._slopes: dict[int, Compiled] = {}
        self.depend_on_states = False
        """Whether a rate also jumps where a state passes some level, as dry friction does."""
        self.may_run_out = False
        """Whether a state can reach zero in a finite time, as it does under a root."""
        done: dict[Node, Node] = {}
        of_states: set[Node] = set()
        for node in [*walk(call("add", *rates))][:-1]:
            done[node] = rebuilt(node, tuple(done[each] for each in node.args))
            if (node.op == "variable" and node.value) or not of_states.isdisjoint(node.args):
                of_states.add(node)
                self.depend_on_states |= node.op in (*_JUMPS, "mod")
                self.may_run_out |= node.op in ("sqrt", "cbrt") or _is_fractional_power(node)
            elif done[node].varies:
                done[node] = self._smooth(done[node])
        self.rates = [done[each] for each in rates]
        """Smooth in x."""
        for node in walk(call("add", *self.rates)):
            # A smooth pulse such as exp(−((x − x0)/w)²) is not missed if a step ends at its top.
            if node.op == "add" and _is_straight(node):
                self._slot_for(call("sign", node))
        self.slots = slot_names(count + len(self._nodes))
        self._switches = [*map(self._switch, self._nodes)]

    def __len__(self) -> int:
        return len(self._nodes)

    def _smooth(self, node: Node) -> Node:
        if node.op in _JUMPS:
            return self._slot_for(node)
        if node.op == "abs" and not node.args[0].is_complex:
            return mul(self._slot_for(call("sign", *node.args)), *node.args)
        if node.op in ("min", "max"):
            first_wins = call("<" if node.op == "min" else ">", *node.args)
            return call("if", self._slot_for(first_wins), *node.args)
        if node.op == "mod":
            a, b = node.args
            return sub(a, mul(b, self._slot_for(call("floor", div(a, b)))))
        return node

    def _slot_for(self, node: Node) -> Node:
        if node not in self._nodes:
            self._nodes.append(node)
        return slot(self._count + self._nodes.index(node))

    def _switch(self, node: Node) -> _Switch:
        gap = sub(*node.args) if node.op in COMPARISONS else node.args[0]
        trees = Compiled([gap, node], self.slots, 0, set(walk(node)))
        return _Switch(trees, gap, _is_straight(gap), node.op == "floor")

    def pieces(self, values: list[float], begin: float, end: float) -> list[Piece]:
        """In order from ``begin``. Inner switches come first, so each gap is smooth in a piece."""
        pieces = [Piece(begin, end, values + [0.0] * len(self))]
        for index, switch in enumerate(self._switches):
            finer: list[Piece] = []
            for piece in pieces:
                checkpoint()
                at = partial(switch.trees.at(piece.values), _NO_STATES)
                share = (piece.end - piece.begin) / (end - begin)
                looks = 1 if switch.is_straight else 8 + int(_LOOKS * share)
                cuts = [piece.begin, *_crossings(at, piece, looks, switch.is_staircase), piece.end]
                for place, (a, b) in enumerate(pairwise(cuts)):
                    own = piece.values.copy()
                    own[self._count + index] = at((a + b) / 2)[1]
                    finer.append(Piece(a, b, own, index if place else piece.opened_by))
                if len(finer) > MOST_SWITCHES:
                    raise Unsolvable
            pieces = finer
        return pieces

    def delays(self, piece: Piece) -> list[float]:
        """How the beginning of the piece moves with each slot."""
        assert piece.opened_by is not None
        if piece.opened_by not in self._slopes:
            gap, by = self._switches[piece.opened_by].gap, self.slots[: self._count]
            trees = [derivative(gap, 0), *(derivative(gap, name) for name in by)]
            self._slopes[piece.opened_by] = Compiled(trees, self.slots, 0, set(walk(gap)))
        rise, *pulls = self._slopes[piece.opened_by].at(piece.values)(_NO_STATES, piece.begin)
        return [-pull / rise if rise else 0.0 for pull in pulls]


def is_negligible(a: float, b: float) -> bool:
    return abs(b - a) <= _ROUNDING * abs(a)


def _is_fractional_power(node: Node) -> bool:
    return node.op == "pow" and not (node.args[1].op == "number" and node.args[1].value >= 1)


def _is_straight(node: Node) -> bool:
    """In x, and with no state in it."""
    columns = {each.value for each in walk(node) if each.op == "variable"}
    return columns == {0} and not derivative(node, 0).varies


def _crossings(
    at: Callable[[float], list[float]], piece: Piece, looks: int, is_staircase: bool
) -> Iterator[float]:
    from scipy.optimize import brentq

    places = np.linspace(piece.begin, piece.end, looks + 1).tolist()
    for (a, before), (b, after) in pairwise((x, at(x)[0]) for x in places):
        if not math.isfinite(before + after):
            continue
        low, high = sorted((before, after))
        if is_staircase and high - low > MOST_SWITCHES:
            raise Unsolvable
        levels = range(math.ceil(low), math.floor(high) + 1) if is_staircase else [0]
        for level in levels if before < after else reversed(levels):
            if level != before and low <= level <= high:
                fine = _ROUNDING * abs(b - a) / 100 + 1e-300
                x = brentq(lambda x, to: at(x)[0] - to, a, b, (level,), fine, disp=False)
                if x not in (piece.begin, piece.end):
                    yield x
