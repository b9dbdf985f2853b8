"""The functions that a formula may call: one row each, with its derivatives and its inverse."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from curvewright.models import special_functions as special
from curvewright.models.expression import (
    ONE,
    TWO,
    ZERO,
    Node,
    add,
    call,
    div,
    mul,
    neg,
    number,
    power,
    sub,
)
from curvewright.models.special_functions import from_scipy

Numeric = Callable[..., Any]
COMPARISONS = ("<", ">", "≤", "≥")


@dataclass(frozen=True)
class Function:
    evaluate: Numeric
    slopes: Callable[..., Node | Sequence[Node]] | None
    """Given the call and then its arguments, the derivative by each argument. None if flat."""
    arity: int = 1
    inverse: Numeric | None = None
    """Lets the search work back from a measured value to the argument."""
    part_of: str | None = None
    """Another function of the same arguments, whose value ``evaluate`` takes in their place."""
    takes_complex: bool = False


_faddeeva = from_scipy("wofz")
_bessel_j = from_scipy("jv")
_bessel_j1 = from_scipy("j1")


def _log_cosh(u: Any) -> Any:
    size = np.abs(u)
    # cosh overflows for large arguments, and is 1 to rounding for small ones.
    near = np.log1p(2 * np.sinh(np.minimum(size, 20.0) / 2) ** 2)
    return near + np.maximum(size - 20.0, 0.0)


def _sinc(u: Any) -> Any:
    safe = np.where(u == 0, 1e-300, u)
    return np.sin(safe) / safe


def _sinc_slope(u: Any) -> Any:
    return np.where(np.abs(u) < 1e-2, u * (u * u / 30 - 1 / 3), (np.cos(u) - _sinc(u)) / u)


def _jinc(u: Any) -> Any:
    safe = np.where(u == 0, 1e-100, u)
    return 2 * _bessel_j1(safe) / safe


def _jinc_slope(u: Any) -> Any:
    return np.where(u == 0, 0.0, -2 * _bessel_j(2, u) / u)


def _exp_secant(a: Any, b: Any) -> Any:
    """(eᵃ − eᵇ)/(a − b), which is eᵃ where they meet."""
    gap = np.minimum(-np.abs(a - b), -1e-30)
    return np.exp(np.maximum(a, b)) * np.expm1(gap) / gap


def _exp_secant_slope(a: Any, b: Any) -> Any:
    gap = a - b
    near = np.exp(b) * (1 / 2 + gap * (1 / 3 + gap * (1 / 8 + gap / 30)))
    return np.where(np.abs(gap) < 1e-3, near, (np.exp(a) - _exp_secant(a, b)) / gap)


def _exp_secant_slopes(_: Node, a: Node, b: Node) -> tuple[Node, Node]:
    return call("exp_secant_slope", a, b), call("exp_secant_slope", b, a)


def _chebyshev(order: Any, u: Any) -> Any:
    order = np.rint(order)
    inside = np.cos(order * np.arccos(np.clip(u, -1, 1)))
    outside = np.cosh(order * np.arccosh(np.maximum(np.abs(u), 1)))
    return inside * outside


def _chebyshev_slope(order: Any, u: Any) -> Any:
    whole = np.abs(np.rint(order)).astype(int)
    return whole * from_scipy("eval_chebyu")(whole - 1, u)


def _chebyshev_slopes(_: Node, order: Node, u: Node) -> tuple[Node, Node]:
    """The order is a whole number, which no fit can vary."""
    return ZERO, call("chebyshev_slope", order, u)


def _voigt_slopes(real: Node, u: Node, a: Node) -> tuple[Node, Node]:
    """From w′(z) = 2i/√π − 2z·w(z), with z = u + ia."""
    imaginary = call("faddeeva_imag", u, a)
    by_u = mul(TWO, sub(mul(a, imaginary), mul(u, real)))
    by_a = sub(mul(TWO, add(mul(u, imaginary), mul(a, real))), _TWO_OVER_ROOT_PI)
    return by_u, by_a


def _square(u: Node) -> Node:
    return power(u, TWO)


def _over_root(u: Node) -> Node:
    return div(ONE, call("sqrt", u))


def _bell(u: Node) -> Node:
    return mul(_TWO_OVER_ROOT_PI, call("exp", neg(_square(u))))


def _comparison(compare: Numeric) -> Function:
    # Adding 0·(a + b) lets an empty cell stay empty.
    return Function(lambda a, b: compare(a, b) + 0 * np.sign(a + b), None, 2)


def _either(first_wins: Node) -> tuple[Node, Node]:
    return first_wins, sub(ONE, first_wins)


def _atan2_slopes(_: Node, y: Node, x: Node) -> tuple[Node, Node]:
    radius2 = add(_square(x), _square(y))
    return div(x, radius2), neg(div(y, radius2))


def _lambert_inverse(w: Any) -> Any:
    return w * np.exp(w)


_QUARTER_TURN = number(math.pi / 2)
_TWO_OVER_ROOT_PI = number(2 / math.sqrt(math.pi))

FUNCTIONS: dict[str, Function] = {
    "exp": Function(np.exp, lambda f, u: f, inverse=np.log),
    "ln": Function(np.log, lambda f, u: div(ONE, u), inverse=np.exp),
    "log10": Function(
        np.log10, lambda f, u: div(number(1 / math.log(10)), u), inverse=lambda v: 10.0**v
    ),
    "log2": Function(np.log2, lambda f, u: div(number(1 / math.log(2)), u), inverse=np.exp2),
    "expm1": Function(np.expm1, lambda f, u: call("exp", u), inverse=np.log1p),
    "log1p": Function(np.log1p, lambda f, u: div(ONE, add(ONE, u)), inverse=np.expm1),
    "sqrt": Function(np.sqrt, lambda f, u: div(number(0.5), f), inverse=np.square),
    "cbrt": Function(np.cbrt, lambda f, u: div(number(1 / 3), _square(f)), inverse=lambda v: v**3),
    "sin": Function(np.sin, lambda f, u: call("cos", u)),
    "cos": Function(np.cos, lambda f, u: neg(call("sin", u))),
    "tan": Function(np.tan, lambda f, u: add(ONE, _square(f)), inverse=np.arctan),
    "cot": Function(lambda u: 1 / np.tan(u), lambda f, u: neg(add(ONE, _square(f)))),
    "arcsin": Function(np.arcsin, lambda f, u: _over_root(sub(ONE, _square(u))), inverse=np.sin),
    "arccos": Function(
        np.arccos, lambda f, u: neg(_over_root(sub(ONE, _square(u)))), inverse=np.cos
    ),
    "arctan": Function(np.arctan, lambda f, u: div(ONE, add(ONE, _square(u))), inverse=np.tan),
    "atan2": Function(np.arctan2, _atan2_slopes, 2),
    "sinh": Function(np.sinh, lambda f, u: call("cosh", u), inverse=np.arcsinh),
    "cosh": Function(np.cosh, lambda f, u: call("sinh", u), inverse=np.arccosh),
    "tanh": Function(np.tanh, lambda f, u: sub(ONE, _square(f)), inverse=np.arctanh),
    "coth": Function(lambda u: 1 / np.tanh(u), lambda f, u: sub(ONE, _square(f))),
    "sech": Function(lambda u: 1 / np.cosh(u), lambda f, u: neg(mul(f, call("tanh", u)))),
    "arsinh": Function(np.arcsinh, lambda f, u: _over_root(add(_square(u), ONE)), inverse=np.sinh),
    "arcosh": Function(np.arccosh, lambda f, u: _over_root(sub(_square(u), ONE)), inverse=np.cosh),
    "artanh": Function(np.arctanh, lambda f, u: div(ONE, sub(ONE, _square(u))), inverse=np.tanh),
    "erf": Function(from_scipy("erf"), lambda f, u: _bell(u)),
    "erfc": Function(from_scipy("erfc"), lambda f, u: neg(_bell(u))),
    "erfcx": Function(from_scipy("erfcx"), lambda f, u: sub(mul(TWO, u, f), _TWO_OVER_ROOT_PI)),
    "sinc": Function(_sinc, lambda f, u: call("sinc_slope", u)),
    "jinc": Function(_jinc, lambda f, u: call("jinc_slope", u)),
    "j0": Function(from_scipy("j0"), lambda f, u: neg(call("j1", u))),
    "j1": Function(_bessel_j1, lambda f, u: sub(call("j0", u), div(call("jinc", u), TWO))),
    "tgamma": Function(from_scipy("gamma"), lambda f, u: mul(f, call("digamma", u))),
    "lgamma": Function(from_scipy("gammaln"), lambda f, u: call("digamma", u)),
    "lambertw": Function(special.lambert, special.lambert_slope, inverse=_lambert_inverse),
    "lambertw_lower": Function(
        partial(special.lambert, branch=-1), special.lambert_slope, inverse=_lambert_inverse
    ),
    "ellipk": Function(from_scipy("ellipk"), lambda f, m: call("ellipkinc_by_m", _QUARTER_TURN, m)),
    "ellipe": Function(from_scipy("ellipe"), lambda f, m: call("ellipeinc_by_m", _QUARTER_TURN, m)),
    "ellipkinc": Function(from_scipy("ellipkinc"), special.elliptic_slopes, 2),
    "ellipeinc": Function(from_scipy("ellipeinc"), special.elliptic_slopes, 2),
    "chebyshev": Function(_chebyshev, _chebyshev_slopes, 2),
    "abs": Function(np.abs, lambda f, u: call("sign", u), inverse=np.abs),
    "sign": Function(np.sign, None),
    "step": Function(lambda u: np.heaviside(u, 1.0), None),
    "floor": Function(np.floor, None),
    "mod": Function(np.mod, lambda f, a, b: (ONE, neg(call("floor", div(a, b)))), 2),
    "min": Function(np.minimum, lambda f, a, b: _either(call("<", a, b)), 2),
    "max": Function(np.maximum, lambda f, a, b: _either(call(">", a, b)), 2),
    "<": _comparison(np.less),
    ">": _comparison(np.greater),
    "≤": _comparison(np.less_equal),
    "≥": _comparison(np.greater_equal),
    "if": Function(
        lambda c, a, b: np.where(c != 0, a, b) + 0 * c,
        lambda f, c, a, b: (ZERO, *_either(c)),
        3,
    ),
    # A formula calls voigt(x, σ, γ), which `stable_form` writes with faddeeva_real.
    "voigt": Function(from_scipy("voigt_profile"), None, 3),
    "re": Function(np.real, None),
    "im": Function(np.imag, None),
    "conj": Function(np.conj, None),
    "arg": Function(np.angle, None),
    # ``derivatives`` has the rules of the last four, and of the modulus, which is a complex abs.
    "modulus": Function(np.abs, None),
    "i": Function(lambda u: 1j * u, lambda f, u: call("i", ONE)),
    # The rest appear only in stable forms and derivatives.
    "log_cosh": Function(_log_cosh, lambda f, u: call("tanh", u)),
    "softplus": Function(lambda u: np.logaddexp(0.0, u), lambda f, u: call("exp", sub(u, f))),
    "faddeeva": Function(lambda u, a: _faddeeva(u + 1j * a), None, 2),
    "faddeeva_real": Function(np.real, _voigt_slopes, 2, part_of="faddeeva"),
    "faddeeva_imag": Function(np.imag, None, 2, part_of="faddeeva"),
    "exp_secant": Function(_exp_secant, _exp_secant_slopes, 2),
    "exp_secant_slope": Function(_exp_secant_slope, None, 2),
    "sinc_slope": Function(_sinc_slope, None),
    "jinc_slope": Function(_jinc_slope, None),
    "chebyshev_slope": Function(_chebyshev_slope, None, 2),
    "digamma": Function(from_scipy("digamma"), None),
    "lambertw_of_exp": Function(special.lambert_of_exp, special.lambert_of_exp_slopes, 2),
    "lambertw_lower_of_exp": Function(
        special.lower_lambert_of_exp, special.lambert_of_exp_slopes, 2
    ),
    "ellipkinc_by_m": Function(special.elliptic_by_parameter(is_first_kind=True), None, 2),
    "ellipeinc_by_m": Function(special.elliptic_by_parameter(is_first_kind=False), None, 2),
}

_BESSEL = {
    "besselj": (_bessel_j, special.bessel_slopes(1, -1)),
    "bessely": (from_scipy("yv"), special.bessel_slopes(1, -1)),
    "besseli": (from_scipy("iv"), special.bessel_slopes(1, 1)),
    "besselk": (from_scipy("kv"), special.bessel_slopes(-1, -1)),
    "ive": (from_scipy("ive"), special.bessel_slopes(1, 1, scaling=-1)),
    "kve": (from_scipy("kve"), special.bessel_slopes(-1, -1, scaling=1)),
    "spherical_jn": (special.spherical("jv", is_first_kind=True), special.bessel_slopes(1, -1)),
    "spherical_yn": (special.spherical("yv", is_first_kind=False), special.bessel_slopes(1, -1)),
    "spherical_in": (special.spherical("iv", is_first_kind=True), special.bessel_slopes(1, 1)),
    "spherical_kn": (special.spherical("kv", is_first_kind=False), special.bessel_slopes(-1, -1)),
}
for _name, (_values, _slopes) in _BESSEL.items():
    FUNCTIONS[_name] = Function(_values, _slopes, 2, takes_complex=_name not in ("ive", "kve"))
    FUNCTIONS[f"{_name}_by_order"] = Function(special.by_order(_values), None, 2)

for _name in (
    *("exp", "ln", "log10", "log2", "expm1", "log1p", "sqrt", "sin", "cos", "tan", "cot", "sinh"),
    *("cosh", "tanh", "coth", "sech", "arcsin", "arccos", "arctan", "arsinh", "arcosh", "artanh"),
    *("erf", "erfc", "erfcx", "sinc", "tgamma", "abs", "re", "im", "conj", "arg", "modulus", "i"),
    *("lambertw", "lambertw_lower"),
):
    FUNCTIONS[_name] = replace(FUNCTIONS[_name], takes_complex=True)

_INTERNAL = {
    *("modulus", "i"),
    *("log_cosh", "softplus", "faddeeva", "faddeeva_real", "faddeeva_imag"),
    *("sinc_slope", "jinc_slope", "chebyshev_slope", "digamma", "exp_secant", "exp_secant_slope"),
    *(name for name in FUNCTIONS if name.endswith(("_of_exp", "_by_m", "_by_order"))),
}

SPELLINGS: dict[str, str] = {
    name: name for name in FUNCTIONS if name.isidentifier() and name not in _INTERNAL
} | {
    "log": "ln",
    "lg": "log10",
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "arctan2": "atan2",
    "asinh": "arsinh",
    "acosh": "arcosh",
    "atanh": "artanh",
    "arcsinh": "arsinh",
    "arccosh": "arcosh",
    "arctanh": "artanh",
    "sgn": "sign",
    **{"real": "re", "imag": "im", "angle": "arg", "conjugate": "conj"},
    "heaviside": "step",
    "unitstep": "step",
    "heavisidetheta": "step",
    "fabs": "abs",
    "absolute": "abs",
    **dict.fromkeys(("maximum", "fmax", "pmax"), "max"),
    **dict.fromkeys(("minimum", "fmin", "pmin"), "min"),
    **dict.fromkeys(("where", "ifelse"), "if"),
    **dict.fromkeys(("gammaln", "lngamma", "loggamma"), "lgamma"),
    "voigt_profile": "voigt",
    "besj0": "j0",
    "besj1": "j1",
    "besselj0": "j0",
    "besselj1": "j1",
    **dict.fromkeys(("productlog", "lambertw0", "lambert_w0"), "lambertw"),
    **dict.fromkeys(("lambertwm1", "lambert_wm1"), "lambertw_lower"),
    **dict.fromkeys(("elliptick", "elliptic_k"), "ellipk"),
    **dict.fromkeys(("elliptice", "elliptic_e"), "ellipe"),
    **dict.fromkeys(("ellipf", "ellipticf", "elliptic_f"), "ellipkinc"),
}
"""What a user may type, in lower case, and the function that it means."""
