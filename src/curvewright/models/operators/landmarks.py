"""Finds where a body has its peaks, kinks, steps and poles, as formulas in its other arguments."""

from collections.abc import Iterator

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
    power,
    sub,
    transformed,
    walk,
)
from curvewright.models.functions import COMPARISONS

JUMPS = ("step", "sign", *COMPARISONS)
_INVERSES = {"exp": "ln", "ln": "exp", "expm1": "log1p", "log1p": "expm1", "tanh": "artanh"}
_INVERSES |= {"sinh": "arsinh", "sin": "arcsin", "cos": "arccos", "cosh": "arcosh"}


def landmarks(body: Node) -> list[Node]:
    """The values of its variable at which a sum or a logarithm in it is 0, or a comparison turns.

    One that does not exist, as for u² + 1, comes out as NaN.
    """
    found: list[Node] = []
    for node in walk(body):
        if node.varies and node.op in ("add", "ln", "log10", "log2", "min", "max", *JUMPS):
            found += zeros_of(turning(node))
        elif node.varies and node.operator:
            found += (it for arg in node.args if arg.varies for it in zeros_of(arg))
    return [*dict.fromkeys(found)]


def unsolved(body: Node) -> list[Node]:
    """The sums whose zeros have no formula, and may hold a peak with no tails to find it by."""
    exponents = (node.args[0] for node in walk(body) if node.op == "exp")
    bases = (it.args[0] for each in exponents for it in walk(each) if it.op in ("pow", "abs"))
    steps = (turning(node) for node in walk(body) if node.op in JUMPS)
    sums = (it for each in (*bases, *steps) for it in walk(each) if it.op == "add" and it.varies)
    return [it for it in dict.fromkeys(sums) if not it.is_complex and not zeros_of(it)]


def turning(node: Node) -> Node:
    """What changes its sign where the node jumps or has its kink."""
    if node.op in ("min", "max", *COMPARISONS):
        return sub(*node.args)
    return node.args[0] if node.op in JUMPS else node


def zeros_of(node: Node) -> list[Node]:
    """Of a straight line, or of a tree with its variable in one place."""
    if node.is_complex:
        terms = node.args if node.op == "add" else ()
        parts = (call(part, add(*terms)) for part in ("re", "im"))
        return [zero for part in parts for zero in _of_line(part)] if terms else []
    return list(_solutions(node, ZERO))


def is_line(node: Node) -> bool:
    is_smooth = not any(it.varies and it.op in (*JUMPS, "floor", "mod") for it in walk(node))
    return is_smooth and not derivative(node, 0).varies


def _of_line(node: Node) -> Iterator[Node]:
    if is_line(node) and (slope := derivative(node, 0)) is not ZERO:
        yield neg(div(transformed(node, lambda it: ZERO if it.op == "variable" else it), slope))


def _solutions(node: Node, value: Node) -> Iterator[Node]:
    if node.op == "variable":
        yield value
        return
    sides = [side for side, arg in enumerate(node.args) if arg.varies]
    if len(sides) != 1 or node.operator:
        yield from _of_line(sub(node, value))
        return
    (side,) = sides
    other = add(*node.args[:side], *node.args[side + 1 :])
    match node.op:
        case "add":
            inner = [sub(value, other)]
        case "neg":
            inner = [neg(value)]
        case "mul":
            inner = [div(value, other)]
        case "div":
            inner = [div(other, value) if side else mul(value, other)]
        case "pow" if side:
            inner = [div(call("ln", value), call("ln", other))]
        case "pow":
            size = power(value, div(ONE, other))
            inner = [size, neg(size)]
        case "abs":
            inner = [value, neg(value)]
        case "sqrt":
            inner = [mul(value, value)]
        case "log10" | "log2":
            inner = [call("exp", div(value, call(node.op, call("exp", ONE))))]
        case "cos" | "cosh":
            inner = [sign(call(_INVERSES[node.op], value)) for sign in (add, neg)]
        case _:
            inner = [call(_INVERSES[node.op], value)] if node.op in _INVERSES else []
    for each in inner:
        yield from _solutions(node.args[side], each)
