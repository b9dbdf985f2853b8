"""Complex values in a formula, and the real parts of them that columns hold."""

import math
from collections.abc import Sequence

from curvewright.models.expression import ONE, Node, call, div, mul, neg, number, walk
from curvewright.models.functions import FUNCTIONS
from curvewright.models.language.tokens import Token
from curvewright.models.measured import Measured, Part
from curvewright.models.operators.branches import Branch

UNIT = call("i", ONE)


def check_functions(tree: Node, token: Token) -> None:
    for node in walk(tree):
        is_real_only = node.op in FUNCTIONS and not FUNCTIONS[node.op].takes_complex
        if is_real_only and any(each.is_complex for each in node.args):
            raise token.error(f"{node.op} needs a real number. Take re(…) or abs(…) of it first.")


def part_of(tree: Node, part: Part) -> Node:
    if part == Part.REAL:
        return call("re", tree)
    if part in (Part.MAGNITUDE, Part.DECIBELS):
        size = call("abs", tree)
        return size if part == Part.MAGNITUDE else mul(number(20), call("log10", size))
    found = call("arg" if part.turn else "im", tree)
    if part in (Part.DEGREES, Part.MINUS_DEGREES):
        found = mul(found, div(number(180), number(math.pi, "pi")))
    return found if part.sign > 0 else neg(found)


def as_measured(trees: Sequence[Node], measured: Measured, x: Node, first: Token) -> list[Node]:
    """A real tree for each Y column."""
    for tree in trees:
        check_functions(tree, first)
        if tree.is_complex and not measured.is_complex:
            raise first.error(
                "The result is complex, and Y is not. Take abs(…) or re(…) of it, or give a "
                "column the role Imaginary part or Phase."
            )
    if not measured.is_complex:
        return [*trees]
    if not trees[0].is_complex:
        raise first.error("Y is complex, and the model is not. Write 1j for the imaginary unit.")
    own, other = (part_of(trees[0], part) for part in measured.parts)
    return [own, Branch(measured.phases).node(None, [other, x]) if measured.phases else other]
