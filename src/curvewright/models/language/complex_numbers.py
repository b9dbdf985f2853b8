"""Complex values in a formula, and the real parts of them that columns hold."""

import math

from curvewright.models.expression import ONE, Node, call, div, mul, neg, number, walk
from curvewright.models.functions import FUNCTIONS
from curvewright.models.language.tokens import Token
from curvewright.models.measured import Part

UNIT = call("i", ONE)


def check_functions(tree: Node, token: Token) -> None:
    for node in walk(tree):
        is_real_only = node.op in FUNCTIONS and not FUNCTIONS[node.op].takes_complex
        if is_real_only and any(each.is_complex for each in node.args):
            raise token.error(f"{node.op} needs a real number. Take re(…) or abs(…) of it first.")


def part_of(tree: Node, part: Part) -> Node:
    match part:
        case Part.REAL:
            return call("re", tree)
        case Part.IMAGINARY:
            return call("im", tree)
        case Part.MINUS_IMAGINARY:
            return neg(call("im", tree))
        case Part.MAGNITUDE:
            return call("abs", tree)
        case Part.DECIBELS:
            return mul(number(20), call("log10", call("abs", tree)))
        case Part.DEGREES:
            return mul(call("arg", tree), div(number(180), number(math.pi, "pi")))
        case Part.RADIANS:
            return call("arg", tree)
