"""Finds how a formula uses each parameter, which tells what values it can take.

In ``exp(-(x - m)^2/(2 s^2))``, ``m`` is added to x, so it lies among the x values. Given ``m``,
``s`` scales the argument of ``exp``, which is of order 1 somewhere in the data. Statements of this
kind hold in any units and with any constants in the formula, and each can be solved for its
parameter.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.expression import (
    ONE,
    TWO,
    ZERO,
    Node,
    add,
    call,
    div,
    mul,
    neg,
    number,
    rebuilt,
)
from curvewright.models.functions import FUNCTIONS
from curvewright.models.operators.outlines import outlined
from curvewright.models.parameter_kinds import WAVES
from curvewright.models.phasors import real_and_imaginary
from curvewright.models.program import Program, factored


class UsageKind(Enum):
    """What is known of the scalar that holds the parameter. V is the usage's ``reference``."""

    PLACE = auto()
    """scalar + V crosses zero, most likely inside the data."""
    SHIFT = auto()
    """scalar + V is a denominator or under a root, so it most likely keeps its sign."""
    SCALE = auto()
    """scalar^power · V is of order 1 somewhere, or changes by about 1."""
    BALANCE = auto()
    """scalar^power · V is the ratio of two terms of a sum, which are comparable somewhere."""
    FREQUENCY = auto()
    """scalar^power · V is the argument of a sine."""
    BASE = auto()
    """scalar^V is an exponential."""
    EXPONENT = auto()
    PURE = auto()
    """The scalar is an argument of a function, so of order 1."""
    LEVEL = auto()
    """scalar^power · V is comparable with y."""
    CLOSING = auto()
    """The scalar is the whole formula, which passes through a data point."""
    UNKNOWN = auto()


Path = tuple[tuple[Node, int], ...]
"""From a parameter up to the root: each operation, and which of its arguments the path uses."""

_ROOTS = {"sqrt": 1 / 2, "cbrt": 1 / 3, "abs": 1.0}
_COMPARING = ("min", "max", "<", ">", "≤", "≥")
_MOST_PATHS, _MOST_COMPARED = 8, 12
"""Occurrences of one parameter, and parameters at a time. They bound the work on a huge formula."""


@dataclass(frozen=True, eq=False)
class Usage:
    """One occurrence of a parameter, followed up the tree to where it meets the data."""

    name: str
    kind: UsageKind
    inputs: tuple[str, ...]
    steps: tuple[tuple[str, int, Node], ...] = ()
    """From the scalar down to the parameter: an operation, the path's side, the other operand."""
    reference: Node = ONE
    power: Node = ONE
    scalar: Node = ONE
    harmonic: int = 1
    """2 for a wave that is squared or rectified, which repeats twice as often."""
    is_logged: bool = False
    """Whether it scales the argument of a logarithm, which may be decades from 1."""
    guesses: int = 0
    """How many terms had to be ignored, since they hold parameters that are not yet drawn."""
    is_complex: bool = False
    """Whether the reference is the modulus of something complex, whose sign tells nothing."""

    @property
    def may_cancel(self) -> bool:
        return self.kind == UsageKind.BALANCE and not self.is_complex

    @cached_property
    def index(self) -> int:
        return self.inputs.index(self.name)

    @cached_property
    def at_points(self) -> Program:
        return Program([self.reference], self.inputs)

    @cached_property
    def factors(self) -> Program:
        """The reference's scale and shape, the power, and the scalar."""
        return Program([*factored(self.reference), self.power, self.scalar], self.inputs)

    @cached_property
    def operands(self) -> Program:
        """The power, then the other operand of each step."""
        return Program([self.power, *(other for _, _, other in self.steps)], self.inputs)

    def frequency(self, values: Floats, x: Sequence[Floats]) -> float:
        """Of a wave, in radians for each unit of the reference's shape."""
        scale, _, power, scalar = self.factors.run(values, [each[:1] for each in x])
        return float(abs(scale * abs(scalar) ** power))

    def tuned(self, values: Floats, x: Sequence[Floats], frequency: float) -> Floats:
        """The values, with this parameter such that its wave has that ``frequency``."""
        first = [each[:1] for each in x]
        scale, _, power, scalar = self.factors.run(values, first)
        scalar = np.sign(scalar) * (frequency / abs(scale)) ** (1 / power)
        tuned = values.copy()
        tuned[self.index] = self.solve(scalar, self.operands.run(values, first)[1:])
        return tuned

    def solve(self, scalar: Any, others: Sequence[Any]) -> Any:
        """The parameter that gives the scalar this value. NaN if there is none."""
        for (op, side, _), other in zip(self.steps, others, strict=True):
            match op:
                case "add":
                    scalar = scalar - other
                case "neg":
                    scalar = -scalar
                case "mul":
                    scalar = scalar / other
                case "div":
                    scalar = other / scalar if side else scalar * other
                case "pow" if side:
                    scalar = np.log(scalar) / np.log(other)
                case "pow":
                    odd = np.where(other % 2 == 1, np.sign(scalar), 1.0)
                    scalar = odd * (odd * scalar) ** (1 / other)
                case "abs" | "sqrt":
                    scalar = np.where(scalar < 0, np.nan, scalar ** (2 if op == "sqrt" else 1))
                case _:
                    inverse = FUNCTIONS[op].inverse
                    assert inverse is not None
                    scalar = inverse(scalar)
        return scalar


def _paths(node: Node, name: str) -> Iterator[Path]:
    if node.op == "parameter":
        yield ()
    for side, arg in enumerate(node.args):
        if name in arg.parameters:
            for path in _paths(arg, name):
                yield (*path, (node, side))


class _PathReader:
    """Reads usages from paths, while the parameters in ``unknown`` have no values yet."""

    def __init__(self, name: str, inputs: tuple[str, ...], unknown: frozenset[str]) -> None:
        self._usage = Usage(name, UsageKind.UNKNOWN, inputs)
        self._unknown = unknown
        self._guesses = 0

    def _known(self, node: Node) -> Node | None:
        """The node without the terms that cannot be computed yet, if anything is left."""
        if node.parameters.isdisjoint(self._unknown):
            return node
        args = [self._known(arg) for arg in node.args]
        kept = tuple(arg for arg in args if arg is not None)
        if node.op == "add" and kept:
            self._guesses += len(args) - len(kept)
            return add(*kept)
        return rebuilt(node, kept) if kept and len(kept) == len(args) else None

    def _others(self, node: Node, side: int) -> Node | None:
        rest = node.args[:side] + node.args[side + 1 :]
        return self._known(add(*rest)) if rest else ONE

    def _steps(self, path: Path) -> tuple[tuple[str, int, Node], ...] | None:
        steps = []
        for node, side in reversed(path):
            other = self._others(node, side)
            if other is None and node.op == "add":
                other = ZERO
                self._guesses += 1
            if other is None or _has_no_inverse(node):
                return None
            steps.append((node.op, side, _real(other)))
        return tuple(steps)

    def _found(
        self, kind: UsageKind, below: Path, reference: Node = ONE, power: Node = ONE
    ) -> Usage | None:
        steps = self._steps(below)
        if steps is None:
            return None
        return replace(
            self._usage,
            kind=kind,
            steps=steps,
            reference=_real(reference),
            power=_real(power),
            guesses=self._guesses,
            is_complex=reference.is_complex or any(node.is_complex for node, _ in below),
        )

    def closing(self, path: Path) -> Usage | None:
        usage = self._found(UsageKind.CLOSING, path)
        return usage if usage and not (usage.guesses or usage.is_complex) else None

    def usage(self, path: Path, is_offset: bool) -> Usage | None:
        for height, (node, side) in enumerate(path):
            below, above = path[:height], path[height:]
            if node.varies:
                usage = self._at_junction(below, above, is_offset)
                return usage and replace(usage, scalar=_real(node.args[side]))
            if _has_no_inverse(node):
                return self._found(UsageKind.PURE, below)
            if node.op == "pow" and side and height == 0 and node.args[0].op != "number":
                return self._found(UsageKind.EXPONENT, below)
        return self._found(UsageKind.LEVEL, path) if is_offset else None

    def _at_junction(self, below: Path, above: Path, is_offset: bool) -> Usage | None:
        """``above`` starts at the first operation that involves the data."""
        node, side = above[0]
        other = self._others(node, side)
        if node.op == "pow" and side:
            usage = self._found(UsageKind.EXPONENT, below)
            return usage and replace(usage, is_complex=node.is_complex)
        if node.op == "pow":
            return None if other is None else self._found(UsageKind.BASE, below, other)
        if node.op in _COMPARING and other is not None:
            return self._found(UsageKind.PLACE, below, neg(other))
        if node.op == "add" and other is not None and node.is_complex:
            # The f0 of f − f0 + iγ is a place, and its γ a width.
            if (along := _along(node.args[side], other)).varies:
                return self._found(UsageKind.PLACE, below, along)
        elif node.op == "add" and other is not None and (above[1:] or not is_offset):
            kind = UsageKind.SHIFT if _must_keep_sign(above[1:]) else UsageKind.PLACE
            return self._found(kind, below, other)
        return self._upward(below, above, is_offset)

    def _upward(self, below: Path, above: Path, is_offset: bool) -> Usage | None:
        """Follows products upward to something that has a natural size."""
        reference, power = ONE, ONE
        for height, (node, side) in enumerate(above):
            other = self._others(node, side)
            if node.op in ("add", "atan2", "mod", *_COMPARING):
                into_function = node.op == "add" and _feeds_function(above[height + 1 :])
                is_top = is_offset and height == len(above) - 1 and node.op == "add"
                if other is not None and other is not ZERO and not into_function and not is_top:
                    along = _along(reference, other) if node.is_complex else other
                    ratio = div(reference, other if along is ZERO else along)
                    return self._found(UsageKind.BALANCE, below, ratio, power)
                self._guesses += other is None
            elif node.op == "neg":
                reference = neg(reference)
            elif (node.op == "if" and side) or _passes_through(node, side):
                continue
            elif node.operator:
                return None
            elif node.op in _ROOTS:
                reference = call(node.op, call("abs", reference))
                power = mul(power, number(_ROOTS[node.op]))
            elif node.op in FUNCTIONS:
                kind = (
                    UsageKind.FREQUENCY
                    if node.op in (*WAVES, "i") and reference.varies and not reference.is_complex
                    else UsageKind.SCALE
                )
                usage = self._found(kind, below, reference, power)
                is_logged = node.op in ("ln", "log10", "log2")
                is_even = any(_is_even(parent) for parent, _ in above[height + 1 : height + 2])
                return usage and replace(usage, harmonic=2 if is_even else 1, is_logged=is_logged)
            elif other is None:
                return None
            elif node.op == "pow" and side:
                return self._found(UsageKind.SCALE, below, mul(reference, call("ln", other)), power)
            elif node.op == "pow":
                reference, power = call("pow", call("abs", reference), other), mul(power, other)
            elif node.op == "div" and side:
                reference, power = div(other, reference), neg(power)
            else:
                reference = (mul if node.op == "mul" else div)(reference, other)
        return self._found(UsageKind.LEVEL, below, reference, power) if is_offset else None


def _real(node: Node) -> Node:
    return call("modulus", node) if node.is_complex else node


def _along(term: Node, others: Node) -> Node:
    """The part of the rest of a sum that a real term can cancel. Zero if there is none."""
    parts = None if term.is_complex else real_and_imaginary(others)
    return parts[0] if parts else ZERO


def _has_no_inverse(node: Node) -> bool:
    return bool(node.operator) or (node.op in FUNCTIONS and FUNCTIONS[node.op].inverse is None)


def _passes_through(node: Node, side: int) -> bool:
    return node.op in ("re", "im", "conj") or bool(
        node.operator and side in node.operator.linear_in
    )


def _is_even(node: Node) -> bool:
    return node.op == "abs" or (node.op == "pow" and node.args[1] is TWO)


def _must_keep_sign(above: Path) -> bool:
    for node, side in above:
        if node.op == "pow":
            return not side and not _is_even(node)
        if (node.op == "div" and side) or node.op in ("sqrt", "ln", "log10", "log2"):
            return True
        if node.op not in ("mul", "div", "neg"):
            return False
    return True


def _feeds_function(above: Path) -> bool:
    """Whether a sum is the argument of an exponential or the like, give or take a constant."""
    for node, side in above:
        if node.op in ("mul", "div") and not node.args[1 - side].parameters:
            if node.op == "div" and side:
                return False
        elif node.op not in ("add", "neg"):
            plain = node.op in FUNCTIONS and FUNCTIONS[node.op].arity == 1
            is_root_or_log = node.op in (*_ROOTS, "ln", "log10", "log2")
            return (plain and not is_root_or_log) or (node.op == "pow" and side == 1)
    return False


_ORDER = {UsageKind.EXPONENT: 0, UsageKind.PLACE: 1, UsageKind.PURE: 1, UsageKind.LEVEL: 3}
"""The rank in which each kind is drawn, which is 2 for the rest. A scale needs its place first."""
_RANKS_PER_GUESS, _RANKS_SHUFFLED = 1.5, 2.5
"""How far a usage is put back for each term that it ignores, and at most by a variant's chance."""


@lru_cache(maxsize=2048)
def plan(
    trees: tuple[Node, ...],
    offset: Node | None,
    inputs: tuple[str, ...],
    drawn: tuple[int, ...],
    variant: int,
) -> tuple[Usage, ...]:
    """An order in which to draw these parameters, each by a usage that needs only earlier ones.

    Variant 0 takes the surest usages first. Other variants choose differently, for diversity.
    """
    chance = random.Random(variant)
    roots = [(tree, False) for tree in trees] + ([(offset, True)] if offset else [])
    roots = [(outlined(tree, is_offset), is_offset) for tree, is_offset in roots]
    paths = {
        inputs[index]: [
            (path, is_offset)
            for tree, is_offset in roots
            if inputs[index] in tree.parameters
            for path in islice(_paths(tree, inputs[index]), _MOST_PATHS)
        ]
        for index in drawn
    }
    everything = dict(paths)
    usages: list[Usage] = []
    while paths:
        unknown = frozenset(paths)
        options = [
            usage
            for name, own_paths in islice(paths.items(), _MOST_COMPARED)
            for path, is_offset in own_paths
            if (usage := _PathReader(name, inputs, unknown).usage(path, is_offset)) is not None
        ]
        chosen = min(
            options,
            key=lambda usage: (
                _ORDER.get(usage.kind, 2)
                + _RANKS_PER_GUESS * min(usage.guesses, 2)
                + (chance.uniform(0, _RANKS_SHUFFLED) if variant else 0)
            ),
            default=Usage(chance.choice(list(paths)), UsageKind.UNKNOWN, inputs),
        )
        usages.append(chosen)
        del paths[chosen.name]
    closings = [
        usage
        for name, own_paths in everything.items()
        for path, is_offset in own_paths
        if is_offset and (usage := _PathReader(name, inputs, frozenset([name])).closing(path))
    ]
    if closings:
        shallowest = min(closings, key=lambda usage: len(usage.steps))
        usages.append(chance.choice(closings) if variant % 2 else shallowest)
    return tuple(usages)
