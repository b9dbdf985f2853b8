"""Takes an operator's bodies out of the tree around them, and puts them back."""

from collections.abc import Sequence

from curvewright.models.expression import (
    Node,
    call,
    is_constant,
    parameter,
    rebuilt,
    walk,
)


def slot(index: int) -> Node:
    return parameter(f"#{index}")


def slot_names(count: int) -> list[str]:
    return [slot(index).name for index in range(count)]


def closed(
    bodies: Sequence[Node], bound: dict[Node, Node], *, by_leaf: bool = False
) -> tuple[list[Node], list[Node]]:
    """The bodies with slots for all that is not ``bound``, and the arguments for those slots.

    ``bound`` maps each node that the operator runs over to its variable. An argument is as large a
    tree as can be worked out beforehand, or with ``by_leaf`` a single parameter.
    """
    inside: dict[Node, Node] = {}
    slots: dict[Node, Node] = {}

    def inner(node: Node) -> Node:
        if node in inside or is_constant(node):
            return inside.get(node, node)
        return slots.setdefault(node, slot(len(slots)))

    for node in walk(call("add", *bodies)):
        if node in bound:
            inside[node] = bound[node]
        elif node.args and (by_leaf or any(each in inside for each in node.args)):
            inside[node] = rebuilt(node, tuple(map(inner, node.args)))
    return [*map(inner, bodies)], list(slots)


def opened(body: Node, variables: Sequence[Node], args: Sequence[Node]) -> Node:
    """The body with these trees in place of its variables and its slots."""
    done = {slot(index): each for index, each in enumerate(args)}
    for node in walk(body):
        if node.op == "variable":
            done[node] = variables[int(node.value)]
        elif node not in done:
            done[node] = rebuilt(node, tuple(done[each] for each in node.args))
    return done[body]
