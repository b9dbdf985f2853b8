"""Takes an operator's bodies out of the tree around them, and puts them back."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from curvewright.models.derivatives import derivative
from curvewright.models.expression import (
    ONE,
    ZERO,
    Node,
    call,
    div,
    is_constant,
    mul,
    neg,
    parameter,
    rebuilt,
    transformed,
    variable,
    walk,
)

_MOST_TERMS = 8
OVER = variable("#u", 0)
"""In a body, what its operator runs over."""


def slot(index: int) -> Node:
    return parameter(f"#{index}")


def slot_names(count: int) -> list[str]:
    return [slot(index).name for index in range(count)]


def closed(bodies: Sequence[Node], bound: dict[Node, Node]) -> tuple[list[Node], list[Node]]:
    """The bodies with slots for all that is not ``bound``, and the arguments for those slots.

    ``bound`` maps each node that the operator runs over to its variable. An argument is as large a
    tree as can be worked out beforehand.
    """
    nodes, inside = [*walk(call("add", *bodies))], set(bound)
    for node in nodes:
        if not inside.isdisjoint(node.args):
            inside.add(node)
    needed = {*bodies, *(arg for node in inside - {*bound} for arg in node.args)} - inside
    # In the order in which they were written, which is that of the parameters in a result.
    args = [node for node in nodes if node in needed and not is_constant(node)]
    done = {node: slot(index) for index, node in enumerate(args)} | bound
    for node in nodes:
        if node in inside and node not in bound:
            done[node] = rebuilt(node, tuple(done.get(each, each) for each in node.args))
    return [done.get(each, each) for each in bodies], args


def opened(body: Node, variables: Sequence[Node], args: Sequence[Node]) -> Node:
    """The body with these trees in place of its variables and its slots."""
    done = {slot(index): each for index, each in enumerate(args)}
    for node in walk(body):
        if node.op == "variable":
            done[node] = variables[int(node.value)]
        elif node not in done:
            done[node] = rebuilt(node, tuple(done[each] for each in node.args))
    return done[body]


def by_slots(body: Node, indices: Sequence[int]) -> Node:
    """The derivative by each of these slots in turn."""
    for index in indices:
        body = derivative(body, slot(index).name)
    return body


def scale_apart(node: Node, over: Node) -> tuple[Node, Node]:
    """The node as the factors that do not depend on ``over``, times those that do."""
    if over not in walk(node):
        return node, ONE
    if node.op == "neg":
        scale, shape = scale_apart(node.args[0], over)
        return neg(scale), shape
    if node.op not in ("mul", "div"):
        return ONE, node
    (a, first), (b, second) = (scale_apart(each, over) for each in node.args)
    return (mul(a, b), mul(first, second)) if node.op == "mul" else (div(a, b), div(first, second))


def flattened(args: Sequence[Any]) -> tuple[tuple[int, ...], list[Any]]:
    """The shape that the arguments broadcast to, and each as one number or a flat array of it."""
    shape = np.broadcast_shapes(*map(np.shape, args))
    arrays = map(np.asarray, args)
    return shape, [
        it.flat[0] if it.size == 1 else np.broadcast_to(it, shape).ravel() for it in arrays
    ]


def each_term(function: Node, x: Node) -> list[tuple[Node, Node]]:
    """The function as a sum of amplitudes times shapes in x. A linear operator takes each shape
    alone, so that the search can solve for the amplitudes and place one term at a time."""

    def opened_up(node: Node) -> list[Node]:
        if node.op == "if" and x in walk(node.args[0]) and node.args[2] is ZERO:
            return opened_up(mul(*node.args[:2]))
        if x not in walk(node) or node.op not in ("add", "neg", "mul", "div"):
            return [node]
        if node.op == "add" and (x in node.args or neg(x) in node.args):
            # Multiplied out, x − x0 would lose its digits far from the origin.
            return [node]
        if node.op == "div":
            return [div(term, node.args[1]) for term in opened_up(node.args[0])]
        if node.op != "mul":
            found = [term for arg in node.args for term in opened_up(arg)]
            return found if node.op == "add" else [*map(neg, found)]
        pairs = [*product(*map(opened_up, node.args))]
        return [mul(a, b) for a, b in pairs] if len(pairs) <= _MOST_TERMS else [node]

    # The x of a formula may have several spellings.
    function = transformed(function, lambda it: x if it.op == "variable" and it.value == 0 else it)
    return [scale_apart(term, x) for term in opened_up(function)]
