"""Converts columns in °C or °F where a formula needs an absolute temperature."""

from collections.abc import Iterator, Mapping
from functools import cache

from curvewright.data.scales import CELSIUS, FAHRENHEIT
from curvewright.models.expression import (
    TWO,
    Node,
    call,
    div,
    is_constant,
    neg,
    number,
    replaced,
    sub,
    walk,
)
from curvewright.models.functions import COMPARISONS
from curvewright.models.program import constant_value
from curvewright.models.structure import terms

ICE_POINT = 273.15
COLDEST_REFERENCE = 220
"""In kelvin. Beside a column in °C or °F, a smaller number is taken to be on the column's scale."""
_NEED_A_TRUE_ZERO = ("ln", "log10", "log2", "sqrt", "cbrt")
_HIGHEST_POWER = 64


def in_kelvin(value: Node, scale: str) -> Node:
    celsius = div(sub(value, number(32)), number(1.8)) if scale == FAHRENHEIT else value
    return call("add", celsius, number(ICE_POINT))


def is_ice_point(value: float) -> bool:
    return 273 <= abs(value) <= 273.2


def with_kelvin(tree: Node, units: Mapping[Node, str]) -> tuple[Node, dict[str, str]]:
    """The tree, and the scale that each parameter standing for a reference temperature had.

    A law holds on one scale, so all its temperatures are converted, or none. ``units`` has the
    unit of each variable.
    """
    scales = {column: unit for column, unit in units.items() if unit in (CELSIUS, FAHRENHEIT)}
    if not scales or is_converted(tree, scales) or not needs_kelvin(tree, scales):
        return tree, {}
    references: dict[str, str] = {}

    @cache
    def converted(node: Node) -> Node:
        if node in scales:
            return in_kelvin(node, scales[node])
        if not (node.varies and node.args):
            return node
        args = {arg: converted(arg) for arg in node.args}
        for column, term, twin, reference in _references(node, scales):
            if reference.op == "parameter":
                references[reference.name] = scales[column]
            elif node.op != "div" and constant_value(reference) < COLDEST_REFERENCE:
                # The 25 of 1/T - 1/25 is on the column's scale, and the 298 of 1/T - 1/298 is not.
                shifted = replaced(term, column, in_kelvin(reference, scales[column]))
                args[twin] = neg(shifted) if node.op == "add" else shifted
        return call(node.op, *map(args.__getitem__, node.args))

    return converted(tree), references


def is_converted(tree: Node, scales: Mapping[Node, str]) -> bool:
    for node in walk(tree):
        if node.op == "add" and not scales.keys().isdisjoint(node.args):
            shift = sum(map(constant_value, filter(is_constant, terms(node))))
            if shift > 0 and (is_ice_point(shift) or 459 <= shift <= 460):
                return True
    return False


def needs_kelvin(tree: Node, scales: Mapping[Node, str]) -> bool:
    @cache
    def is_multiple(node: Node) -> bool:
        """Of a temperature, with no offset. The mean of two is, and their difference is not."""
        if node.op == "add":
            return all(term.op != "neg" and is_multiple(term) for term in node.args)
        if node.op in ("neg", "abs", "div", "pow"):
            return is_multiple(node.args[0])
        return node in scales or (node.op == "mul" and any(map(is_multiple, node.args)))

    nodes = set(walk(tree))
    for node in nodes:
        if node.op == "div" and is_multiple(node.args[1]):
            return True
        is_root = node.op in _NEED_A_TRUE_ZERO or (node.op == "pow" and not _whole_power(node))
        if is_root and is_multiple(node.args[0]):
            # ln(T/T0)² is the shape of a log-normal peak, and no law of temperature.
            is_peak = node.op == "ln" and node.parameters and call("pow", node, TWO) in nodes
            if not is_peak:
                return True
    return any(_has_lone_power(tree, column) for column in scales)


def _whole_power(node: Node) -> int:
    exponent = constant_value(node.args[1]) if is_constant(node.args[1]) else 0.0
    return min(int(exponent), _HIGHEST_POWER) if exponent > 0 and exponent.is_integer() else 0


def _has_lone_power(tree: Node, column: Node) -> bool:
    """A polynomial has its lower powers too, and so suits any scale. ``a*T^4 + b`` does not."""
    polynomials = [tree]

    def product(a: set[int], b: set[int]) -> set[int]:
        return {min(i + j, _HIGHEST_POWER) for i in a for j in b}

    @cache
    def powers(node: Node) -> set[int]:
        if not (node.varies and node.args):
            return {int(node is column)}
        if node.op in ("add", "neg"):
            return set().union(*map(powers, node.args))
        if node.op == "mul":
            return product(*map(powers, node.args))
        if node.op == "div":
            polynomials.append(node.args[1])
            return powers(node.args[0])
        found = {0}
        if node.op == "pow" and (exponent := _whole_power(node)):
            for _ in range(exponent):
                found = product(found, powers(node.args[0]))
        else:
            polynomials.extend(node.args)
        return found

    while polynomials:
        present = powers(polynomials.pop()) - {0}
        if any(power > 1 and present.isdisjoint((power - 1, power - 2)) for power in present):
            return True
    return False


def _references(node: Node, scales: Mapping[Node, str]) -> Iterator[tuple[Node, Node, Node, Node]]:
    """What a temperature is set against, as in ``T - 25``, ``1/T - 1/T0``, ``T < 0`` or ``T/T0``.

    Gives the column, its term, the other term, and what stands in that for the column.
    """
    if node.op not in ("add", "div", "min", "max", *COMPARISONS):
        return
    for term in (each for each in node.args if each.varies):
        for twin in (each for each in node.args if not each.varies):
            if node.op == "div" and term is not node.args[0]:
                continue
            own, other = term, twin
            if node.op == "add":
                own, other = (neg(term), twin) if term.op == "neg" else (term, neg(twin))
            for column in scales:
                found = _in_place_of(column, own, other)
                if found is not None and (found.op == "parameter" or _is_reading(found, node)):
                    yield column, term, twin, found


def _is_reading(found: Node, parent: Node) -> bool:
    """The 230 of ``T + 230`` is an offset, where the -10 of ``T < -10`` is a temperature."""
    return is_constant(found) and (found.op == "number" or parent.op != "add")


def _in_place_of(column: Node, term: Node, twin: Node) -> Node | None:
    if term is column:
        return twin
    if term.op != twin.op or len(term.args) != len(twin.args):
        return None
    differing = [pair for pair in zip(term.args, twin.args, strict=True) if pair[0] is not pair[1]]
    return _in_place_of(column, *differing[0]) if len(differing) == 1 else None
