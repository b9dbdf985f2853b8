"""Reads the calls whose arguments are not all plain values, or whose order differs by program."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from curvewright.models.expression import ONE, ZERO, Node, call, neg, number, sub, walk
from curvewright.models.language.dialects import Dialect
from curvewright.models.language.scopes import Context, Scope, placeholder
from curvewright.models.language.tokens import CLOSERS, Token, depth_change, identifier, shape_of
from curvewright.models.operators.broadening import broadened
from curvewright.models.operators.convolutions import convolved
from curvewright.models.operators.integrals import integral_of
from curvewright.models.operators.responses import BadResponse, on_even_grid
from curvewright.models.operators.roots import root_between

INFINITY = dict.fromkeys(("inf", "Inf", "infinity", "Infinity", "oo"), number(math.inf))
_MOST_NESTED = 2
"""Integrals inside each other. Each one multiplies the work by a hundred."""


class Call(NamedTuple):
    token: Token
    arguments: Sequence[Sequence[Token]]
    dialect: Dialect
    context: Context
    read: Callable[[Sequence[Token], Scope], Node]
    """Gives an argument's tree, in which these further names have a meaning."""

    def values(self, usage: str, *counts: int) -> list[Node]:
        self.check(usage, *counts)
        return [self.read(each, {}) for each in self.arguments]

    def check(self, usage: str, *counts: int) -> None:
        if len(self.arguments) not in counts or not all(self.arguments):
            raise self.token.error(f"Write {usage}.")


def arguments_at(tokens: Sequence[Token], opener: int) -> tuple[list[list[Token]], int | None]:
    """The tokens of each argument, and the place of the closing bracket if there is one."""
    arguments: list[list[Token]] = [[]]
    depth = 1
    for place in range(opener + 1, len(tokens)):
        depth += depth_change(token := tokens[place])
        if not depth:
            return arguments, place
        if depth == 1 and token.kind == ",":
            arguments.append([])
        else:
            arguments[-1].append(token)
    return arguments, None


def without_bound_names(tokens: Sequence[Token]) -> Iterator[Token]:
    """Leaves out the u of ``integral(f, u, a, b)``, which is no column even if it is called x."""
    bound: set[Token] = set()
    for place, token in enumerate(tokens[:-1]):
        if token.text.lower() in ("integral", "root") and tokens[place + 1].kind in CLOSERS:
            body, *rest = arguments_at(tokens, place + 1)[0]
            if rest and shape_of(rest[0]) == "n":
                bound.update(it for it in (*body, *rest[0]) if it.text == rest[0][0].text)
    return (token for token in tokens if token not in bound)


def _over_range(it: Call, usage: str) -> tuple[Node, Node, Node, Node]:
    """The body, its variable and the two limits. The body may be an equation."""
    it.check(usage, 4)
    body, named, *limits = it.arguments
    if shape_of(named) != "n":
        raise it.token.error(f"Write {usage}.")
    over = placeholder(named[0].text, named[0].start)
    cut = shape_of(body).find("=", 1, -1) if it.token.text.lower() == "root" else -1
    sides = [body] if cut < 0 else [body[:cut], body[cut + 1 :]]
    first, *second = (it.read(each, {named[0].text: over}) for each in sides)
    limits = [
        [t._replace(text="inf") if t.text.endswith(".inf") else t for t in each] for each in limits
    ]
    low, high = (it.read(each, INFINITY) for each in limits)
    if low.is_complex or high.is_complex:
        raise it.token.error(f"The limits of {it.token.text} must be real.")
    return sub(first, second[0]) if second else first, over, low, high


def _integral(it: Call) -> Node:
    return integral_of(*_over_range(it, "integral(f, u, a, b), for f over u from a to b"))


def _root(it: Call) -> Node:
    body, unknown, start, end = _over_range(it, "root(f, u, a, b), for the u at which f is 0")
    if unknown not in walk(body):
        raise it.arguments[1][0].error(f"The equation has no {it.arguments[1][0].text} in it.")
    if body.is_complex:
        raise it.token.error("An implicit equation must be real.")
    if start.op == "number" and math.isinf(start.value):
        raise it.arguments[2][0].error("The search for a root must start at a finite value.")
    return root_between(body, unknown, start, end)


def _x_of(it: Call) -> Node:
    if it.context.first_variable is None:
        raise it.token.error(f"{it.token.text} works along x, so only a model can use it.")
    return it.context.first_variable


def _convolution(it: Call) -> Node:
    it.check("convolve(f, irf, shift), where irf is the Response column", 2, 3)
    x, responses = _x_of(it), it.context.measured.responses
    function, other, *shift = it.arguments
    if other[1:] and not function[1:]:  # The two may stand in either order.
        function, other = other, function
    name, *rest = other
    if rest or name.kind != "name":
        raise name.error(
            "The response is the name of a column. For a Gaussian, write broaden(f, sigma)."
        )
    named = [each for each in responses if identifier(each.name) == name.text] or responses
    if len(named) != 1:
        raise name.error(
            f"Which response is “{name.text}”? Name one of {', '.join(r.name for r in named)}."
            if named
            else f"Give the column “{name.text}” the role Response."
        )
    try:
        response = on_even_grid(named[0])
    except BadResponse as error:
        raise name.error(str(error)) from error
    moved = it.read(shift[0], {}) if shift else ZERO
    if moved.is_complex:
        raise shift[0][0].error("The shift must be real.")
    return convolved(it.read(function, {}), x, response, moved)


def _broadening(it: Call) -> Node:
    function, sigma = it.values("broaden(f, sigma), for f convolved with a Gaussian", 2)
    if sigma.is_complex:
        raise it.arguments[1][0].error("The width must be real.")
    return broadened(function, _x_of(it), sigma)


def _is_whole(node: Node) -> bool:
    size = node.args[0] if node.op == "neg" else node
    return size.op == "number" and size.value.is_integer()


def _bessel(function: str, it: Call) -> Node:
    """R and Excel put the order last, and all others put it first."""
    order, u = it.values(f"{it.token.text}(n, u), with the order n", 2)
    is_spelled_so = re.fullmatch("bessel[A-Z]|BESSEL.", it.token.text) is not None
    is_last = is_spelled_so or it.dialect in ("r", "excel")
    if it.dialect == "paper" and _is_whole(order) != _is_whole(u):
        is_last = _is_whole(u)
    if is_last and function.startswith("bessel"):
        order, u = u, order
    if order.is_complex:
        raise it.token.error("The order of a Bessel function must be real.")
    if function == "besselj" and order in (ZERO, ONE) and not u.is_complex:
        return call(f"j{order.value:.0f}", u)
    return call(function, order, u)


def _lambert(it: Call) -> Node:
    """SciPy puts the branch last, and MATLAB and Mathematica put it first."""
    usage = f"{it.token.text}(u) for the principal branch, or {it.token.text}(u, -1) for the lower"
    named = [each[2:] if shape_of(each[:2]) == "n=" else each for each in it.arguments]
    values = it._replace(arguments=named).values(usage, 2)
    for u, branch in (values, values[::-1]):
        if branch in (ZERO, neg(ONE)):
            return call("lambertw" if branch is ZERO else "lambertw_lower", u)
    raise it.token.error(f"Write {usage}.")


def _nesting(tree: Node) -> int:
    operators = [node.operator for node in walk(tree) if node.operator]
    inner = ((it, max(map(_nesting, it.bodies), default=0)) for it in operators)
    return max((depth + (it.kind in ("integral", "broaden")) for it, depth in inner), default=0)


def checked(tree: Node, token: Token) -> Node:
    if _nesting(tree) > _MOST_NESTED:
        raise token.error(f"Integrals may be nested {_MOST_NESTED} deep at most.")
    return tree


_BESSEL_NAMES = {
    "besselj": "jv jn besjn cyl_bessel_j",
    "bessely": "yv yn besyn cyl_neumann",
    "besseli": "iv besin cyl_bessel_i",
    "besselk": "kv kn cyl_bessel_k",
    "spherical_jn": "sphericalbesselj sph_bessel",
    "spherical_yn": "sphericalbessely sph_neumann",
    "spherical_in": "",
    "spherical_kn": "",
    "ive": "",
    "kve": "",
}

READERS: dict[str, Callable[[Call], Node]] = {
    "integral": _integral,
    "root": _root,
    "convolve": _convolution,
    "broaden": _broadening,
    **dict.fromkeys(("lambertw", "productlog"), _lambert),
    **{
        name: partial(_bessel, function)
        for function, others in _BESSEL_NAMES.items()
        for name in (function, *others.split())
    },
}
"""By the name in lower case. With one argument, only an operator is read here: ``kv(1 + x)`` is a
product."""
