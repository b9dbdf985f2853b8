"""Finds the terms of a complex sum whose size can be solved for, though no parameter is linear.

``1/(1/R + s*C)`` grows in proportion if R is multiplied and C divided by the same factor. So the
search holds R, looks for the time constant alone, and solves for that factor.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from curvewright.models.expression import Node, div, is_constant, mul, walk
from curvewright.models.structure import terms


class Scaling(NamedTuple):
    term: Node
    held: str
    powers: Mapping[str, int]
    """Of the factor, by which each parameter is multiplied: 1 or −1."""

    @property
    def factor(self) -> str:
        """Its name as a coefficient."""
        return f"{self.held}#"


def opened(root: Node) -> Iterator[Node]:
    """The terms of a sum, also where a number converts its unit."""
    for term in terms(root):
        if term.op == "mul" and is_constant(term.args[0]):
            yield from (mul(term.args[0], each) for each in opened(term.args[1]))
        elif term.op in ("mul", "div") and is_constant(term.args[1]):
            operation = mul if term.op == "mul" else div
            yield from (operation(each, term.args[1]) for each in opened(term.args[0]))
        else:
            yield term


def scaling_of(term: Node, own: Collection[str]) -> Scaling | None:
    """Only the ``own`` parameters may take part."""

    @cache
    def powers_for(node: Node, degree: int) -> dict[str, int] | None:
        if node.op == "parameter":
            return {node.name: degree} if node.name in own else None
        if node.op in ("add", "neg"):
            found = [powers_for(each, degree) for each in node.args]
            return {n: p for each in found for n, p in (each or {}).items()} if all(found) else None
        if node.op in ("mul", "div"):
            first, second = node.args
            below = -degree if node.op == "div" else degree
            return powers_for(first, degree) or powers_for(second, below)
        return None

    powers = powers_for(term, 1)
    if not powers or _degree(term, powers) != 1:
        return None
    return Scaling(term, max(powers, key=powers.__getitem__), powers)


def _degree(root: Node, powers: Mapping[str, int]) -> int | None:
    """The power of the factor by which the whole changes, if it only changes in size."""
    found: dict[Node, int] = {}
    for node in walk(root):
        inner = [found[each] for each in node.args]
        if node.op in ("mul", "div"):
            found[node] = inner[0] + (inner[1] if node.op == "mul" else -inner[1])
        elif node.op in ("add", "neg") and len(set(inner)) == 1:
            found[node] = inner[0]
        elif any(inner):
            return None
        else:
            found[node] = powers.get(node.name, 0) if node.op == "parameter" else 0
    return found[root]
