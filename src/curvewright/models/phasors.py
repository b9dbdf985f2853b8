"""Finds the waves in a complex formula, by writing exp(a + ib) as exp(a)·exp(i(b))."""

from functools import lru_cache

from curvewright.models.expression import (
    ZERO,
    Node,
    add,
    call,
    div,
    mul,
    neg,
    sub,
    transformed,
    walk,
)


def has_complex(root: Node) -> bool:
    return any(node.is_complex for node in walk(root))


def is_phasor(node: Node) -> bool:
    """Whether it is exp(i(u)), with a real u."""
    return node.op == "exp" and node.args[0].op == "i" and not node.args[0].args[0].is_complex


@lru_cache(maxsize=256)
def with_phasors(root: Node) -> Node:
    def rule(node: Node) -> Node:
        parts = node.op == "exp" and node.is_complex and real_and_imaginary(node.args[0])
        if not parts:
            return node
        wave = call("exp", call("i", parts[1]))
        return wave if parts[0] is ZERO else mul(call("exp", parts[0]), wave)

    return transformed(root, rule) if has_complex(root) else root


@lru_cache(maxsize=4096)
def real_and_imaginary(node: Node) -> tuple[Node, Node] | None:
    """As two real trees, where sums and products are all that it takes."""
    if not node.is_complex:
        return node, ZERO
    parts = [each for each in map(real_and_imaginary, node.args) if each]
    match node.op, parts if len(parts) == len(node.args) else None:
        case "i", [(a, b)]:
            return neg(b), a
        case "neg", [(a, b)]:
            return neg(a), neg(b)
        case "add", [*terms]:
            return add(*(a for a, _ in terms)), add(*(b for _, b in terms))
        case "mul", [(a, b), (c, d)]:
            return sub(mul(a, c), mul(b, d)), add(mul(a, d), mul(b, c))
        case "div", [(a, b), (c, d)] if d is ZERO:
            return div(a, c), div(b, c)
    return None
