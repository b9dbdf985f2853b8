"""What formulas pasted from other programs mean, written in our own language."""

import re
from functools import lru_cache
from typing import Literal

Dialect = Literal[
    "paper", "python", "matlab", "r", "root", "excel", "mathematica", "tmath", "normal"
]
"""The last two are only ever named by a prefix, as in ``TMath::Gaus`` and ``norm.pdf``."""

REMARKS = r"""\#.*|\"{3}(?s:.*?)\"{3}|'{3}(?s:.*?)'{3}
    |(?:import|from[ ][\w.]+[ ]import)[ ][\w*].*"""
"""Comments, docstrings and imports, as a verbose pattern."""
COMMENT = re.compile(
    r"(?m)^[ \t]*(?:%|//).*|(?://|(?<![^\s;])%(?!%))"
    r"(?![ \t]*(?:[(*/^)]|(?:[\d.]+|\w{1,2}|\w+\d) *(?:[-+*/^),]|$))).*"
)
"""After % or //, unless what follows reads as an operand, as in ``x % 2`` and ``R1 // R2``."""

_SIGNS_OF: dict[Dialect, str] = {
    "python": r"\b(np|numpy|math|scipy|special)\.[a-z]|\bdef \w+ ?\(|\blambda [\w ,*=.]+:",
    "matlab": r"[^\d.]\.[*/^]|\.\^|@ ?\(|\bfunction \w+ ?=|[a-z]\d+\.[*/]|\(:,",
    "r": r"~(?!=)|\bfunction ?\(|\b(ifelse|pmax|pmin)\(|(?m:^ *\w+ <- )",
    "root": r"::|(?<![\w\]\[])\[\d+\]",
    "excel": r"\A\s*=|\$[A-Z]+\$?\d|\bPI\(\)|\b(POWER|LN) ?\(",
    "mathematica": r"\b(Exp|Log|Sqrt|Sin|Cos|Tanh?|Erfc?|Abs|ArcTan|Gamma)\[|\w_[,\]]"
    r"|\b(ProductLog|(Spherical)?Bessel[JYIK]|Elliptic[KEF]|EllipticPi)\[",
}

MODULES: dict[str, Dialect] = {
    **dict.fromkeys(
        ("np", "numpy", "jnp", "unp", "pylab", "torch", "math", "scipy", "sp"), "python"
    ),
    **dict.fromkeys(("scipy.special", "sp.special", "special"), "python"),
    **dict.fromkeys(("norm", "stats.norm", "scipy.stats.norm", "sp.stats.norm"), "normal"),
    **dict.fromkeys(("tmath", "root.tmath"), "tmath"),
    **dict.fromkeys(("std", "root.math"), "root"),
}
"""The prefixes that a function may have, in lower case."""

_GAMMA = "gamma(u) = tgamma(u)"
_NORMALISED_SINC = "sinc(u) = sinc(pi*u)"
_BELL = "exp(-((x - mean)/sd)^2/2)"
_DENSITY = f"{_BELL}/(sd*sqrt(2*pi))"
_THIRD_KIND = "1/((1 - n*sin(u)^2)*sqrt(1 - m*sin(u)^2))"
_CUMULATIVE = "erfc((mean - x)/(sd*sqrt(2)))/2"

_DEFINITIONS: dict[Dialect, tuple[str, ...]] = {
    "paper": (
        "pow power float_power(a, b) = a^b",
        "square sq sqr(u) = u^2",
        "exp2(u) = 2^u",
        "exp10(u) = 10^u",
        "reciprocal(u) = 1/u",
        "multiply(a, b) = a*b",
        "divide(a, b) = a/b",
        "hypot(a, b) = sqrt(a^2 + b^2)",
        "log(u, base) = ln(u)/ln(base)",
        "log_10(u) = log10(u)",
        "log_2(u) = log2(u)",
        "log_e(u) = ln(u)",
        "logaddexp(a, b) = a + ln(1 + exp(b - a))",
        "expit plogis logisticsigmoid(u) = 1/(1 + exp(-u))",
        "logit qlogis(u) = ln(u/(1 - u))",
        "sec(u) = 1/cos(u)",
        "csc cosec(u) = 1/sin(u)",
        "csch(u) = 1/sinh(u)",
        "radians deg2rad(u) = u*pi/180",
        "degrees rad2deg(u) = u*180/pi",
        *(f"{name}d(u) = {name}(u*pi/180)" for name in ("sin", "cos", "tan")),
        *(f"a{name}d(u) = arc{name}(u)*180/pi" for name in ("sin", "cos", "tan")),
        "ceil ceiling(u) = -floor(-u)",
        "clip(u, low, high) = min(max(u, low), high)",
        "heaviside(u, at_zero) = (u > 0) + at_zero*(u <= 0)*(u >= 0)",
        "and logical_and(a, b) = a*b",
        "or logical_or(a, b) = max(a, b)",
        "wrightomega(u) = lambertw(exp(u))",
        "faddeeva wofz(z) = erfcx(-1j*z)",
        *(
            f"bessel{kind}{n} bes{kind}{n}(u) = bessel{kind}({n}, u)"
            for kind in "yik"
            for n in "01"
        ),
        "ellipe elliptice elliptic_e(phi, m) = ellipeinc(phi, m)",
        f"ellippi ellipticpi elliptic_pi(n, m) = integral({_THIRD_KIND}, u, 0, pi/2)",
        f"ellippi ellipticpi elliptic_pi(n, phi, m) = integral({_THIRD_KIND}, u, 0, phi)",
        "comp_ellint_1(k) = ellipk(k^2)",
        "comp_ellint_2(k) = ellipe(k^2)",
        "ellint_1(k, phi) = ellipkinc(phi, k^2)",
        "ellint_2(k, phi) = ellipeinc(phi, k^2)",
        "factorial(n) = tgamma(n + 1)",
        f"dnorm normpdf(x, mean=0, sd=1) = {_DENSITY}",
        f"pnorm normcdf ndtr(x, mean=0, sd=1) = {_CUMULATIVE}",
        f"normdist(x, mean, sd, cumulative) = if(cumulative > 0, {_CUMULATIVE}, {_DENSITY})",
        "sslogis(x, Asym, xmid, scal) = Asym/(1 + exp((xmid - x)/scal))",
        "ssfpl(x, A, B, xmid, scal) = A + (B - A)/(1 + exp((xmid - x)/scal))",
        "ssmicmen(x, Vm, K) = Vm*x/(K + x)",
        "ssasymp(x, Asym, R0, lrc) = Asym + (R0 - Asym)*exp(-exp(lrc)*x)",
        "ssgompertz(x, Asym, b2, b3) = Asym*exp(-b2*b3^x)",
        f"gaus(x, height, mean, sd) = height*{_BELL}",
        f"gausn(x, area, mean, sd) = area*{_DENSITY}",
        "expo(x, constant, slope) = exp(constant + slope*x)",
    ),
    "python": (
        _GAMMA,
        _NORMALISED_SINC,
        "array asarray float(u) = u",
        "ones_like(u) = 1",
        *(f"{kind}{n}(u) = bessel{kind}({n}, u)" for kind in "yik" for n in "01"),
        *(f"{kind}{n}e(u) = {kind}ve({n}, u)" for kind in "ik" for n in "01"),
    ),
    "matlab": (_GAMMA, _NORMALISED_SINC, "heaviside(u) = (1 + sign(u))/2"),
    "r": (_GAMMA, "i(u) = u"),
    "root": (_GAMMA,),
    "excel": (_GAMMA, "log(u) = log10(u)", "atan2(x, y) = atan2(y, x)"),
    "mathematica": (_GAMMA, "log(base, u) = ln(u)/ln(base)", "arctan(x, y) = atan2(y, x)"),
    "tmath": (
        _GAMMA,
        f"gaus(x, mean=0, sd=1, norm=0) = if(norm > 0, {_DENSITY}, {_BELL})",
        "breitwigner(x, mean=0, width=1) = width/(2*pi*((x - mean)^2 + width^2/4))",
        "voigt(x, sd, width) = voigt(x, sd, width/2)",
        "poisson(n, mean) = exp(n*ln(mean) - mean - lgamma(n + 1))",
        "twopi() = 2*pi",
        "e() = exp(1)",
    ),
    "normal": (
        "pdf(x, loc=0, scale=1) = dnorm(x, loc, scale)",
        "cdf(x, loc=0, scale=1) = pnorm(x, loc, scale)",
        "dist(x, mean, sd, cumulative) = normdist(x, mean, sd, cumulative)",
    ),
}
"""Names in lower case, arguments and meaning. Those of ``paper`` hold in every dialect."""

CONSTANTS = {"pi": "pi", "e": "exp(1)", "tau": "2*pi"}
"""Those that a prefix makes constants, as in ``np.e``."""

_WHOLE_COLUMN = "works on a whole column. For the {} of two values, write {}(a, b)."
DOUBTS: dict[str, str] = {
    "sp.sinc": "is sin(πu)/(πu) in SciPy, but sin(u)/u in SymPy. Write np.sinc or sinc.",
    "matlab.square": "is a square wave in MATLAB. Write sign(sin(u)) for that, or u^2.",
    **dict.fromkeys(("np.max", "numpy.max"), _WHOLE_COLUMN.format("greater", "np.maximum")),
    **dict.fromkeys(("np.min", "numpy.min"), _WHOLE_COLUMN.format("lesser", "np.minimum")),
}
"""Functions that would be read as something else, by their prefix or dialect."""


@lru_cache(maxsize=16)
def dialect_of(text: str) -> Dialect:
    """The program that the formula was written for, where something in it tells."""
    code = re.sub(REMARKS, "", text, flags=re.VERBOSE)
    if not re.search(_SIGNS_OF["python"], code):
        code = COMMENT.sub("", code)
    return next((each for each, signs in _SIGNS_OF.items() if re.search(signs, code)), "paper")


@lru_cache(maxsize=4096)
def definitions(name: str, dialect: Dialect) -> tuple[tuple[str, str], ...]:
    """The arguments and the meaning of each function of that name, the dialect's own first."""
    found = []
    for definition in (*_DEFINITIONS[dialect], *_DEFINITIONS["paper"]):
        names, _, rest = definition.partition("(")
        if name in names.split():
            arguments, _, meaning = rest.partition(") = ")
            found.append((arguments, meaning))
    return tuple(found)
