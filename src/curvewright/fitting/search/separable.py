"""Splits a formula into coefficients, which can be solved for, and shapes, which are searched."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.derivatives import derivative
from curvewright.models.expression import (
    ONE,
    ZERO,
    Node,
    add,
    call,
    div,
    mul,
    neg,
    parameter,
    replaced,
    substituted,
    transformed,
    walk,
)
from curvewright.models.model import Model
from curvewright.models.parameter_kinds import WAVES, phase_rate
from curvewright.models.program import Program, factored, lowered
from curvewright.models.structure import is_linear, linear_parameters, skeleton


@dataclass(frozen=True, eq=False)
class Term:
    """Columns that depend on the same shape parameters, such as one peak or one oscillation."""

    inputs: tuple[str, ...]
    """Every parameter of the model, which is what the programs take."""
    shapes: tuple[int, ...]
    """The indices of the searched parameters that it depends on."""
    coefficients: tuple[str, ...]
    """One for each tree. The term that no coefficient multiplies has none, and one tree."""
    trees: tuple[Node, ...]

    @cached_property
    def values(self) -> Program:
        return Program([lowered(tree) for tree in self.trees], self.inputs)

    @cached_property
    def slopes(self) -> list[tuple[int, int, Node]]:
        """For each derivative: the tree's position, the parameter's index, and the derivative."""
        return [
            (position, index, derivative(tree, self.inputs[index]))
            for position, tree in enumerate(self.trees)
            for index in self.shapes
        ]

    @cached_property
    def expansion(self) -> Program:
        """The trees, then a scale and a shape for each of ``slopes``."""
        pairs = [node for _, _, slope in self.slopes for node in factored(slope)]
        return Program([*map(lowered, self.trees), *pairs], self.inputs)


@dataclass(frozen=True)
class _Wave:
    """A·sin(u + φ), searched as a·sin(u) + b·cos(u)."""

    amplitude: str
    phase: str
    rate: Program


@dataclass(frozen=True, eq=False)
class Separable:
    model: Model
    terms: tuple[Term, ...]
    """Those that depend on a searched parameter, or that have a coefficient with limits."""
    baseline: Term
    """The columns that never change."""
    offset: Term | None
    """What no coefficient multiplies."""
    shapes: tuple[int, ...]
    reciprocals: tuple[str, ...]
    waves: tuple[_Wave, ...]

    def assemble(self, values: Floats, coefficients: Mapping[str, float]) -> Floats:
        """The model's own parameters, from searched values and solved coefficients."""
        names = self.model.parameters
        solved = dict(coefficients)
        for name in self.reciprocals:
            solved[name] = 1 / (solved[name] or 1e-300)
        for wave in self.waves:
            along, across = solved[wave.amplitude], solved[wave.phase]
            solved[wave.amplitude] = np.hypot(along, across)
            solved[wave.phase] = np.arctan2(across, along) / wave.rate.run(values)[0]
        return np.array(
            [solved.get(name, value) for name, value in zip(names, values, strict=True)]
        )

    @cached_property
    def likeness(self) -> list[tuple[object, tuple[int, ...]]]:
        """For each term, a key that like terms share, and its own parameters in matching order."""
        everything = [*self.terms, *([self.offset] if self.offset else [])]
        found: list[tuple[object, tuple[int, ...]]] = []
        for term in self.terms:
            others = {index for other in everything if other is not term for index in other.shapes}
            own = [term.inputs[index] for index in term.shapes if index not in others]
            key, order = skeleton(call("add", *term.trees), own)
            found.append((key, tuple(map(term.inputs.index, order))))
        return found


@lru_cache(maxsize=256)
def separate(model: Model, free: tuple[str, ...], limited: frozenset[str]) -> Separable:
    tree = model.expression
    linear = list(linear_parameters(tree, free))
    reciprocals: list[str] = []
    waves: list[_Wave] = []
    for name in [name for name in free if name not in linear and name not in limited]:
        if (turned := _with_reciprocal(tree, name)) and is_linear(turned, [*linear, name]):
            tree = turned
            linear.append(name)
            reciprocals.append(name)
    for name in [name for name in free if name not in linear and name not in limited]:
        taken = {*limited, *(each for wave in waves for each in (wave.amplitude, wave.phase))}
        if found := _with_linear_phase(tree, name, linear, taken):
            tree, amplitude, rate = found
            linear.append(name)
            waves.append(_Wave(amplitude, name, Program([rate], model.parameters)))

    names = model.parameters
    searched = [index for index, name in enumerate(names) if name in free and name not in linear]

    def shapes_of(node: Node) -> tuple[int, ...]:
        return tuple(index for index in searched if names[index] in node.parameters)

    groups: dict[tuple[int, ...] | None, dict[str, Node]] = {None: {}}
    for name in linear:
        column = derivative(tree, name)
        key = shapes_of(column) or (() if name in limited else None)
        groups.setdefault(key, {})[name] = column
    baseline, *terms = (
        Term(names, key or (), tuple(columns), tuple(columns.values()))
        for key, columns in groups.items()
    )
    rest = substituted(tree, dict.fromkeys(linear, ZERO))
    offset = None if rest is ZERO else Term(names, shapes_of(rest), (), (rest,))
    return Separable(
        model, tuple(terms), baseline, offset, tuple(searched), tuple(reciprocals), tuple(waves)
    )


def _with_reciprocal(tree: Node, name: str) -> Node | None:
    """The tree with the name standing for its own reciprocal, if it only ever divides."""
    original, marker = parameter(name), parameter("#")

    def without_factor(node: Node) -> Node | None:
        if node.op != "mul":
            return ONE if node is original else None
        a, b = node.args
        if (rest := without_factor(a)) is not None:
            return mul(rest, b)
        return None if (rest := without_factor(b)) is None else mul(a, rest)

    def turn(node: Node) -> Node:
        rest = without_factor(node.args[1]) if node.op == "div" else None
        return node if rest is None else mul(marker, div(node.args[0], rest))

    turned = transformed(tree, turn)
    return None if name in turned.parameters else substituted(turned, {"#": original})


def _with_linear_phase(
    tree: Node, phase: str, linear: list[str], taken: set[str]
) -> tuple[Node, str, Node] | None:
    """The tree with the phase standing for the second coefficient of its wave."""
    rate = phase_rate(tree, phase)
    waves = [node for node in walk(tree) if node.op in WAVES and phase in node.parameters]
    if rate is None or len(waves) != 1:
        return None
    wave = waves[0]
    marked = replaced(tree, wave, parameter("#"))
    if not is_linear(marked, ["#"]):
        return None
    envelope = derivative(marked, "#")
    amplitudes = [name for name in linear if name in envelope.parameters]
    rest = substituted(marked, {"#": ZERO})
    if len(amplitudes) != 1 or (amplitude := amplitudes[0]) in taken | rest.parameters:
        return None
    if substituted(envelope, {amplitude: ZERO}) is not ZERO:
        return None
    angle = substituted(wave.args[0], {phase: ZERO})
    sine, cosine = call("sin", angle), call("cos", angle)
    along, across = (sine, cosine) if wave.op == "sin" else (cosine, neg(sine))
    second = substituted(envelope, {amplitude: parameter(phase)})
    return add(rest, mul(envelope, along), mul(second, across)), amplitude, rate
