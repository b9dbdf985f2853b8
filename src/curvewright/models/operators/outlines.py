"""A formula with its operators written roughly as closed formulas, for the search to read."""

from functools import lru_cache

from curvewright.models.expression import Node, rebuilt, variable, walk
from curvewright.models.structure import terms

MEASURED = variable("#y", -1)
"""The measured y, which stands after the variables."""


@lru_cache(maxsize=1024)
def outlined(tree: Node, is_output: bool) -> Node:
    """``is_output`` says that the tree is compared with y as it is, with no coefficient."""
    if not any(node.operator for node in walk(tree)):
        return tree
    outputs = terms(tree) if is_output else []
    done: dict[Node, Node] = {}
    for node in walk(tree):
        done[node] = own = rebuilt(node, tuple(done[arg] for arg in node.args))
        if own.operator and (outline := own.operator.outline(own, node in outputs)) is not own:
            done[node] = outlined(outline, False)
    return done[tree]
