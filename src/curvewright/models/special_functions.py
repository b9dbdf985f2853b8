"""The values and derivatives of Lambert's W, Bessel's functions and elliptic integrals."""

from collections.abc import Callable
from typing import Any

import numpy as np

from curvewright.models.expression import ONE, TWO, Node, add, call, div, mul, neg, power, sub

Numeric = Callable[..., Any]
Slopes = Callable[..., tuple[Node, Node]]

_UNDERFLOW = -600.0
"""Below this exponent, W's lower branch is found from the logarithm of its argument."""
_ORDER_STEP = 1e-3


def from_scipy(name: str) -> Numeric:
    def evaluate(*args: Any) -> Any:
        import scipy.special  # Most formulas never need it, and it is slow to import.

        return getattr(scipy.special, name)(*args)

    return evaluate


_lambert, _omega, _carlson_d = map(from_scipy, ("lambertw", "wrightomega", "elliprd"))


def lambert(u: Any, branch: int = 0) -> Any:
    w = _lambert(u, branch, 1e-14)
    if np.iscomplexobj(u):
        return w
    at_branch_point = np.abs(u * np.e + 1) < 4e-16
    return np.where(at_branch_point, -1.0, np.where(w.imag == 0, w.real, np.nan))[()]


def lambert_of_exp(a: Any, b: Any) -> Any:
    """W(a·eᵇ), where eᵇ may overflow."""
    log = np.log(np.abs(a)) + b
    return _omega(log) if np.all(a > 0) else np.where(a >= 0, _omega(log), lambert(-np.exp(log)))


def lower_lambert_of_exp(a: Any, b: Any) -> Any:
    """W₋₁(a·eᵇ), where eᵇ may underflow."""
    w = log = np.log(-a) + b
    for _ in range(6):
        w = log - np.log(-w)
    return np.where(log < _UNDERFLOW, w, lambert(-np.exp(log), -1))


def lambert_slope(w: Node, _: Node) -> Node:
    return div(call("exp", neg(w)), add(ONE, w))


def lambert_of_exp_slopes(w: Node, a: Node, _: Node) -> tuple[Node, Node]:
    by_exponent = div(w, add(ONE, w))
    return div(by_exponent, a), by_exponent


def spherical(cylindrical: str, is_first_kind: bool) -> Numeric:
    """√(π/2u) times the function of order n + ½. The first kinds are finite at and below 0."""
    of_half_order = from_scipy(cylindrical)

    def evaluate(order: Any, u: Any) -> Any:
        if np.iscomplexobj(u):
            return np.sqrt(np.pi / 2) / np.sqrt(u) * of_half_order(order + 0.5, u)
        size = np.maximum(np.abs(u), 1e-100) if is_first_kind else u
        found = np.sqrt(np.pi / 2 / size) * of_half_order(order + 0.5, size)
        return found * np.where(u < 0, (-1.0) ** order, 1.0) if is_first_kind else found

    return evaluate


def by_order(function: Numeric) -> Numeric:
    """This derivative has no closed form. A difference of sixth order gives about 11 digits."""

    def evaluate(order: Any, u: Any) -> Any:
        a, b, c = (
            function(order + step, u) - function(order - step, u)
            for step in _ORDER_STEP * np.arange(1, 4)
        )
        return (45 * a - 9 * b + c) / (60 * _ORDER_STEP)

    return evaluate


def bessel_slopes(below: int, above: int, scaling: int = 0) -> Slopes:
    """From the neighbouring orders, with these signs, so that nothing is divided by u.

    The function has been multiplied by exp(``scaling``·|u|).
    """

    def slopes(f: Node, order: Node, u: Node) -> tuple[Node, Node]:
        lower, higher = call(f.op, sub(order, ONE), u), call(f.op, add(order, ONE), u)
        lower, higher = _signed(below, lower), _signed(above, higher)
        if f.op.startswith("spherical"):
            # The order below 0 is infinite at u = 0, and then counts for nothing.
            lower = call("if", order, mul(order, lower), order)
            by_u = div(add(lower, mul(add(order, ONE), higher)), add(mul(TWO, order), ONE))
        else:
            by_u = div(add(lower, higher), TWO)
        if scaling:
            by_u = add(by_u, _signed(scaling, mul(call("sign", u), f)))
        return call(f"{f.op}_by_order", order, u), by_u

    return slopes


def _signed(sign: int, node: Node) -> Node:
    return node if sign > 0 else neg(node)


def elliptic_by_parameter(is_first_kind: bool) -> Numeric:
    """In Carlson's form, which keeps its digits at m = 0."""

    def up_to(sine: Any, cosine: Any, m: Any) -> Any:
        delta = 1 - m * sine**2
        if is_first_kind:
            return sine**3 * _carlson_d(cosine**2, 1.0, delta) / 6
        return -(sine**3) * _carlson_d(cosine**2, delta, 1.0) / 6

    def evaluate(angle: Any, m: Any) -> Any:
        turns = np.rint(angle / np.pi)
        rest = angle - np.pi * turns
        whole = np.where(turns == 0, 0.0, 2 * turns * up_to(1.0, 0.0, m))
        return whole + up_to(np.sin(rest), np.cos(rest), m)

    return evaluate


def elliptic_slopes(f: Node, angle: Node, m: Node) -> tuple[Node, Node]:
    delta = call("sqrt", sub(ONE, mul(m, power(call("sin", angle), TWO))))
    return div(ONE, delta) if f.op == "ellipkinc" else delta, call(f"{f.op}_by_m", angle, m)


def stable(node: Node) -> Node | None:
    """The node in a form whose parts do not overflow, if it is one of those that need it."""
    if node.op in ("lambertw", "lambertw_lower") and not node.is_complex:
        factor, exponent = _exponential_apart(node.args[0])
        return None if exponent is None else call(f"{node.op}_of_exp", factor, exponent)
    if node.op == "div":
        for name, scaled in (("besseli", "ive"), ("besselk", "kve")):
            above, below = (_factor_named(name, each) for each in node.args)
            if above and below and above[0].args[1] is below[0].args[1]:
                return div(*(mul(rest, call(scaled, *it.args)) for it, rest in (above, below)))
    return None


def _exponential_apart(node: Node) -> tuple[Node, Node | None]:
    """The node as a factor times the exponential of an exponent."""
    if node.op == "exp":
        return ONE, node.args[0]
    if node.op == "neg":
        factor, exponent = _exponential_apart(node.args[0])
        return neg(factor), exponent
    if node.op not in ("mul", "div"):
        return node, None
    (a, first), (b, second) = map(_exponential_apart, node.args)
    second = neg(second) if second and node.op == "div" else second
    exponents = [each for each in (first, second) if each]
    return (mul if node.op == "mul" else div)(a, b), add(*exponents) if exponents else None


def _factor_named(name: str, node: Node) -> tuple[Node, Node] | None:
    """A call of that function which is a factor of the node, and the other factors."""
    if node.op == name:
        return node, ONE
    for side, arg in enumerate(node.args if node.op == "mul" else ()):
        if found := _factor_named(name, arg):
            return found[0], mul(found[1], node.args[1 - side])
    return None
