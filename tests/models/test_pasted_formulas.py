"""Formulas as people post them, each against the same thing written by hand in NumPy."""

import inspect

import numpy as np
import pytest
from numpy import exp, log, log10, pi, sin, sqrt, where
from scipy import special, stats

from curvewright.models.language import rewriting
from curvewright.models.language.dialects import _DEFINITIONS
from curvewright.models.language.grammar import _definition
from curvewright.models.language.tokens import FormulaError
from curvewright.models.language.typeset import model_to_text
from curvewright.models.model import parse_model

x = np.array([0.2, 0.55, 1.0, 1.45, 2.3, 3.1])
UNKNOWN = """erfi erfinv gammainc expi expn exp1 expint acot asec dexp log_3 cospi log3 sigm round
landau jv iv k0 J2 Si Ei W H u f g Phi theta psi airy np.erfi TMath::Landau myfunc"""
STEPS = (1e-6, -1e-6)


def bell(mean, width):
    return exp(-((x - mean) ** 2) / (2 * width**2))


PYTHON = {
    "a * np.exp(-b * x) + c": lambda a, b, c: a * exp(-b * x) + c,
    "A*numpy.sin(2*numpy.pi*f*t + phi)": lambda A, f, phi: A * sin(2 * pi * f * x + phi),
    "a*np.e**(-x/b)": lambda a, b: a * exp(-x / b),
    "a*math.e**-x/b + math.tau": lambda a, b: a * exp(-x) / b + 2 * pi,
    "a*math.log(x, 10) + math.pow(x, b)": lambda a, b: a * log10(x) + x**b,
    "0.5*a*(1 + scipy.special.erf((x - mu)/(s*np.sqrt(2))))": lambda a, mu, s: (
        a * stats.norm.cdf(x, mu, s)
    ),
    "lambda x, a, b: a*x**b": lambda a, b: a * x**b,
    "f = lambda T, A, Ea: A*np.exp(-Ea/(8.314*T))": lambda A, Ea: A * exp(-Ea / (8.314 * x)),
    "lambda t, x, v: x + v*t": lambda x_, v: x_ + v * x,
    "lambda x, *p: p[0] + p[1]*x": lambda p_0, p_1: p_0 + p_1 * x,
    "fitfunc = lambda p, x: p[0]*cos(2*pi/p[1]*x+p[2])": lambda p_0, p_1, p_2: (
        p_0 * np.cos(2 * pi / p_1 * x + p_2)
    ),
    "def func(x, a, b, c):\n    return a * np.exp(-b * x) + c\n": lambda a, b, c: (
        a * exp(-b * x) + c
    ),
    "def f(x, a): return a/x": lambda a: a / x,
    'import numpy as np\nfrom scipy import special\n\ndef gauss(x, *p):\n    """A peak."""\n'
    "    A, mu, sigma = p  # unpack\n    return A*np.exp(-(x-mu)**2/(2.*sigma**2))": (
        lambda A, mu, sigma: A * bell(mu, sigma)
    ),
    "def sigmoid(x, L ,x0, k, b):\n    y = L / (1 + np.exp(-k*(x-x0))) + b\n    return (y)": (
        lambda L, x0, k, b: L * special.expit(k * (x - x0)) + b
    ),
    "def g(x, m, s):\n  return np.exp(-((x - m)/s)**2/2)\ndef two(x, a, m1, m2, s):\n"
    "  return (a*g(x, m1, s) +\n    g(x, m2, s))": lambda a, m1, m2, s: (
        a * bell(m1, s) + bell(m2, s)
    ),
    "a = 5\ndef f(x: float, a: float, n=2) -> float:\n  return a * \\\n x**n": lambda a, n: (
        a * x**n
    ),
    "def fun(x, t):\n    return x[0] + x[1] * np.exp(x[2] * t)": lambda x_0, x_1, x_2: (
        x_0 + x_1 * exp(x_2 * x)
    ),
    "amp = params['amp'].value\namp*np.exp(-x*params[\"decay\"])": lambda amp, decay: (
        amp * exp(-x * decay)
    ),
    "np.where(x < x0, a*x, a*x0)": lambda x0, a: a * np.minimum(x, x0),
    "np.where((x > a) & (x < 2) | (x == 3.1), b, 0)": lambda a, b: where(
        (x > a) & (x < 2) | (x == 3.1), b, 0
    ),
    "a*x if x < 1 or x > 3 else b if x != 1 else 0": lambda a, b: where(
        (x < 1) | (x > 3), a * x, where(x != 1, b, 0)
    ),
    "a*np.power(x, -b) + np.square(x - c)": lambda a, b, c: a * x**-b + (x - c) ** 2,
    "np.maximum(0, a*(x - b)) + np.clip(x, 1, 2)": lambda a, b: (
        np.maximum(0, a * (x - b)) + np.clip(x, 1, 2)
    ),
    "a*np.heaviside(x - 1, 0.5)": lambda a: a * np.heaviside(x - 1, 0.5),
    "-a*np.expm1(-x/b) + np.log1p(x/c)": lambda a, b, c: a * (1 - exp(-x / b)) + log(1 + x / c),
    "I0*np.sinc(a*x)**2": lambda I0, a: I0 * np.sinc(a * x) ** 2,
    "a*np.cos(np.deg2rad(x - b))**2": lambda a, b: a * np.cos(np.radians(x - b)) ** 2,
    "x**(k-1)*np.exp(-x)/special.gamma(k)": lambda k: stats.gamma.pdf(x, k),
    "n*stats.norm.pdf(x, loc=m, scale=s)": lambda n, m, s: n * stats.norm.pdf(x, m, s),
    "a*np.arctan2(x, b) + 1_000*(x % c)": lambda a, b, c: a * np.arctan2(x, b) + 1000 * (x % c),
}
MATLAB = {
    "b(1).*exp(-x./b(2)) + b(3)": lambda b_1, b_2, b_3: b_1 * exp(-x / b_2) + b_3,
    "b(1)*x + b(2) % a line, ~ 5%": lambda b_1, b_2: b_1 * x + b_2,
    "% decay\na*exp(-x/b) // in µs": lambda a, b: a * exp(-x / b),
    "np.polyval([a,2*b,c],x)": lambda a, b, c: np.polyval([a, 2 * b, c], x),
    "polyval([a 2 c], x - b)": lambda a, b, c: np.polyval([a, 2, c], x - b),
    "a*polyval([1,2,3],x)": lambda a: a * np.polyval([1, 2, 3], x),
    "besselj(0,a*x) + besselj(1,2*x)": lambda a: special.j0(a * x) + special.j1(2 * x),
    "a*besselJ(x, 1)": lambda a: a * special.j1(x),
    "a*log_10(x) + log_2(x) + log₁₀(x)": lambda a: (a + 1) * log10(x) + np.log2(x),
    "a*sin^-1(x/4) + tan⁻¹(x)": lambda a: a * np.arcsin(x / 4) + np.arctan(x),
    "a*cos^(-1)(x/4) + sinh^{-1} x": lambda a: a * np.arccos(x / 4) + np.arcsinh(x),
    "Y = a*sqr(X)": lambda a: a * x**2,
    "b(1)*x + b(2)": lambda b_1, b_2: b_1 * x + b_2,
    "modelfun = @(b,x) b(1) + b(2)*x(:,1).^b(3);": lambda b_1, b_2, b_3: b_1 + b_2 * x**b_3,
    "fun = @(x,xdata)x(1)*exp(x(2)*xdata);": lambda x_1, x_2: x_1 * exp(x_2 * x),
    "@(beta,T) beta(1)./(1+T./beta(2)) % saturation": lambda beta_1, beta_2: (
        beta_1 / (1 + x / beta_2)
    ),
    "@(a,b,u) 1./(a + ...\n 2.^u*b)": lambda a, b: 1 / (a + 2**x * b),
    "function y = decay(p, t)\n  u = t./p(2);\n  y = p(1).*exp(-u);\nend": lambda p_1, p_2: (
        p_1 * exp(-x / p_2)
    ),
    "a.*sinc(x./w) + heaviside(x - 1)": lambda a, w: a * np.sinc(x / w) + np.heaviside(x - 1, 0.5),
}
R = {
    "y ~ a*exp(-x/b) + c": lambda a, b, c: a * exp(-x / b) + c,
    "rate ~ Vm * x/(K + x)": lambda Vm, K: Vm * x / (K + x),
    "y ~ a + b*I(x^z)": lambda a, b, z: a + b * x**z,
    "y ~ b[1]*x^b[2]": lambda b_1, b_2: b_1 * x**b_2,
    "y ~ r.max*x/(K + x)": lambda r_max, K: r_max * x / (K + x),
    "y ~ x + I(x^2)": lambda b0, b1, b2: b0 + b1 * x + b2 * x**2,
    "y ~ log(x) - 1": lambda b1: b1 * log(x),
    "y ~ ifelse(x < k, a, pmax(b*x, 1))": lambda k, a, b: where(x < k, a, np.maximum(b * x, 1)),
    "y ~ SSlogis(x, Asym, xmid, scal)": lambda Asym, xmid, scal: (
        Asym / (1 + exp((xmid - x) / scal))
    ),
    "y ~ k*dnorm(x, mean = m, sd = s)": lambda k, m, s: k * stats.norm.pdf(x, m, s),
    "y <- a*df$x + log(x, base = 2)": lambda a: a * x + np.log2(x),
    "f <- function(t, A, lambda) {\n  u <- lambda*t\n  return(A*exp(-u))\n}": lambda A, lambda_: (
        A * exp(-lambda_ * x)
    ),
    "function(x, a) a*x %% 2": lambda a: (a * x) % 2,
}
ROOT = {
    "[0]*exp(-x/[1]) + [2]": lambda p0, p1, p2: p0 * exp(-x / p1) + p2,
    "[0]*TMath::Exp(-0.5*pow((x-[1])/[2],2))": lambda p0, p1, p2: p0 * bell(p1, p2),
    "[N]*TMath::Gaus(x,[mean],[sigma])": lambda N, mean, sigma: N * bell(mean, sigma),
    "[0]*TMath::Gaus(x,[1],[2],kTRUE)": lambda p0, p1, p2: p0 * stats.norm.pdf(x, p1, p2),
    "[0]*TMath::BreitWigner(x,[1],[2])": lambda p0, p1, p2: p0 * stats.cauchy.pdf(x, p1, p2 / 2),
    "TMath::Voigt(x-[0],[1],[2])": lambda p0, p1, p2: special.voigt_profile(x - p0, p1, p2 / 2),
    "par[0]*TMath::Power(x[0],par[1])*TMath::Pi()": lambda par_0, par_1: par_0 * x**par_1 * pi,
    "gaus": lambda p0, p1, p2: p0 * bell(p1, p2),
    "expo": lambda p0, p1: exp(p0 + p1 * x),
    "pol2": lambda p0, p1, p2: p0 + p1 * x + p2 * x**2,
    "gaus(0)+pol1(3)": lambda p0, p1, p2, p3, p4: p0 * bell(p1, p2) + p3 + p4 * x,
    "[0] + gausn + expo": lambda p0, p1, p2, p3, p4, p5: (
        p0 + p1 * stats.norm.pdf(x, p2, p3) + exp(p4 + p5 * x)
    ),
    "(x>[0] && x<2 || x>3)*[1]": lambda p0, p1: (((x > p0) & (x < 2)) | (x > 3)) * p1,
}
GNUPLOT = {
    "f(x) = a*x**2 + b": lambda a, b: a * x**2 + b,
    "f(x) = x < x0 ? a*x : x < 2 ? b : c": lambda x0, a, b, c: where(
        x < x0, a * x, where(x < 2, b, c)
    ),
    "x<-1 ? a : b*x": lambda a, b: b * x,
    "g(x,m) = e^(-(x-m)**2/2/s**2)\nf(x) = a*g(x,1) + g(x,m)": lambda s, a, m: (
        a * bell(1, s) + bell(m, s)
    ),
    "f(x,a,b) = a*besj0(b*x)": lambda a, b: a * special.j0(b * x),
}
EXCEL = {
    "=a*POWER(x,b)/PI()": lambda a, b: a * x**b / pi,
    "=$B$1*EXP(-A2/$B$2)+B$3": lambda B1, B2, B3: B1 * exp(-x / B2) + B3,
    "=a*LOG(x)+b*LN(x)": lambda a, b: a * log10(x) + b * log(x),
    "a*LOG($A2)+LOG(A2+1,2)": lambda a: a * log10(x) + np.log2(x + 1),
    "=a*POWER(x;0,5)+IF(x>1,5;b;0)": lambda a, b: a * sqrt(x) + where(x > 1.5, b, 0),
    "=IF(AND(x>a,x<>1),MAX(x,b,2),0)": lambda a, b: where(
        (x > a) & (x != 1), np.maximum(x, max(b, 2)), 0
    ),
    "=a*NORM.DIST(x,m,s,FALSE)+NORMDIST(x,m,s,TRUE)": lambda a, m, s: (
        a * stats.norm.pdf(x, m, s) + stats.norm.cdf(x, m, s)
    ),
    "=ATAN2(a,x)+SIN(RADIANS(x))": lambda a: np.arctan2(x, a) + sin(np.radians(x)),
}
OTHERS = {
    "a Exp[-(x - m)^2/(2 s^2)]": lambda a, m, s: a * bell(m, s),
    "f[t_] := a E^(-k t) + Log[2, t] Sqrt[2]": lambda a, k: a * exp(-k * x) + np.log2(x) * sqrt(2),
    "y == a Sin[w x] UnitStep[x - 1]": lambda a, w: a * sin(w * x) * (x >= 1),
    "Y=Bottom + (Top-Bottom)/(1+10^((LogEC50-X)*HillSlope))": (
        lambda Bottom, Top, LogEC50, HillSlope: (
            Bottom + (Top - Bottom) / (1 + 10 ** ((LogEC50 - x) * HillSlope))
        )
    ),
    "y = y0 + (A/(w*sqrt(PI/2)))*exp(-2*((x-xc)/w)^2);": lambda y0, A, w, xc: (
        y0 + A * stats.norm.pdf(x, xc, w / 2)
    ),
    "N(0) e^{-t/tau} + A_{1}": lambda N_0, tau, A_1: N_0 * exp(-x / tau) + A_1,
    "a*x^expo + power": lambda a, expo, power: a * x**expo + power,
    "a(x + 1) + 2[x + 1] + b(x/2)^2 + I0(1 - x)": lambda a, b, I0: (
        (a + 2) * (x + 1) + b * x**2 / 4 + I0 * (1 - x)
    ),
    "amp (x + 1) sin(2 pi f(x - t0))": lambda amp, f, t0: (
        amp * (x + 1) * sin(2 * pi * f * (x - t0))
    ),
    "L/(1 + exp(-k(x - x0)))*2": lambda L, k, x0: 2 * L * special.expit(k * (x - x0)),
}
LINES = {
    "u = x/b\na*exp(-u) + c": lambda b, a, c: a * exp(-x / b) + c,
    "w = 2 pi f; y = A sin(w t)": lambda f, A: A * sin(2 * pi * f * x),
    "# decay\r\nk = 1/tau  # rate\r\n\r\nA exp(-k t)\r\n": lambda tau, A: A * exp(-x / tau),
    "a*x +\n b\n - c*(x\n^2)": lambda a, b, c: a * x + b - c * x**2,
    "kB = 0.86; h = 4.1; u = -E/(kB*x)\ny =\n A e^u": lambda E, A: A * exp(-E / (0.86 * x)),
    "d = x - m; gamma = 2 s; gamma(d + 1)/d^2": lambda m, s: 2 * s * (x - m + 1) / (x - m) ** 2,
}
ALL = PYTHON | MATLAB | R | ROOT | GNUPLOT | EXCEL | OTHERS | LINES


def by_hand(text):
    names = [name.removesuffix("_") for name in inspect.signature(ALL[text]).parameters]
    values = {name: 0.7 + 0.31 * index for index, name in enumerate(names)}
    return values, ALL[text](*values.values())


@pytest.mark.parametrize("text", ALL)
@pytest.mark.parametrize("column", ["time", "x"])
def test_a_pasted_formula_means_what_it_did(text, column):
    if column == "x" and text.startswith("lambda t, x"):
        with pytest.raises(FormulaError, match="unclear whether t or x"):
            parse_model(text, (column,))
        return
    model, (values, expected) = parse_model(text, (column,)), by_hand(text)
    assert set(model.parameters) == set(values)
    np.testing.assert_allclose(model.evaluate([x], values), expected)
    for name, slope in zip(model.parameters, model.jacobian([x], values), strict=True):
        ahead, behind = (model.evaluate([x], values | {name: values[name] + h}) for h in STEPS)
        np.testing.assert_allclose(slope, (ahead - behind) / 2e-6, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("text", [each for each in ALL if not each.startswith("lambda t, x")])
def test_every_rewriting_keeps_the_meaning(text):
    model, (values, expected) = parse_model(text, ("time",)), by_hand(text)
    cases = [
        (rewriting.on_one_line(text), "time", x, 0),
        (rewriting.as_one_expression(model), "time", x, 0),
        (rewriting.shifted(model, "- 8"), "time", x + 8, 0),
        (rewriting.extended(model, "3*x"), "time", x, 3 * x),
        *(
            (rewriting.renamed(model, dict.fromkeys(model.spellings, new), [new]), new, x, 0)
            for new in ("x", "u", "d", "Länge")
        ),
    ]
    for rewritten, column, at, extra in cases:
        again = parse_model(rewritten, (column,))
        assert set(again.parameters) == set(values), rewritten
        curve = again.evaluate([at], values)
        is_smooth = x != 3.1 if at is not x else slice(None)
        np.testing.assert_allclose(curve[is_smooth], (expected + extra)[is_smooth], 1e-9, 1e-12)


def test_a_rewriting_leaves_the_rest_as_it_was_typed():
    model = parse_model("u = T/b  # scaled\nf(T) = p[0]*np.exp(-u) + T # all", ("T",))
    assert rewriting.renamed(model, {"T": "u"}, ["u"]) == (
        "u_1 = u/b  # scaled\nf(u) = p[0]*np.exp(-u_1) + u # all"
    )
    assert rewriting.shifted(model, "- 5") == (
        "u = (T - 5)/b  # scaled\nf(T) = p[0]*np.exp(-u) + (T - 5) # all"
    )
    assert rewriting.extended(model, "c").endswith("np.exp(-u) + T + c # all")
    assert rewriting.on_one_line(model.text) == "u = T/b; f(T) = p[0]*np.exp(-u) + T"
    assert model_to_text(model) == "u = T/b; p_0*exp(-u) + T"


@pytest.mark.parametrize(
    "text",
    [
        "a*x[0] + b*x[1]^2",
        "a*X[:,0] + b*X[:,1]**2",
        "@(c,x) a*x(:,1) + b*x(:,2).^2",
        "y ~ a*x[,1] + b*x[,2]^2",
        "def f(X, a, b):\n  u, v = X\n  return a*u + b*v**2",
        "f(u, v) = a*u + b*v^2",
        "lambda U, V, a, b: a*U + b*V**2",
    ],
)
def test_several_variables_are_told_apart(text):
    model = parse_model(text, ("U", "V"))
    np.testing.assert_allclose(
        model.evaluate([x, x + 1], {"a": 2, "b": 3}), 2 * x + 3 * (x + 1) ** 2
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a*exp(-(x - x[0])/b)", "one of its cells"),
        ("a*x % 2", "remainder"),
        ("x*R1 // R2", "missing"),
        ("np.exp(x) // width", "missing"),
        ("np.polyval(p, x)", "List the coefficients"),
        ("EllipticK(a*x)", "modulus k"),
        ("sin^-2(x)", "after the bracket"),
        ("x[0]*exp(x[1])", "there is one X column"),
        ("a*exp(-x[0]/t)", "unclear whether"),
        ("a(2)*x + a", "both alone and with an index"),
        ("p[i]*x", "An index is a whole number"),
        ("p[-1]*x", "An index is a whole number"),
        ("B(1,2)*x", "An index is a whole number"),
        ("p[0][1]*x", "Only a name takes an index"),
        ("zeta(3)*x", "no function “zeta”"),
        ("x^k/gamma(k + 1)", "gamma function or a product"),
        ("[0]*landau", "no function “landau”"),
        ("a*f(x - x0)", "no function “f”"),
        ("a*myfunc (x)", "no function “myfunc”"),
        ("y ~ poly(x, 2)", "no function “poly”.$"),
        ("A sin(w x), w = 2 pi f", "Define w on a line of its own"),
        ("a*LOG(x)", "base 10"),
        ("=B1*A2", "unclear which of A2, B1"),
        ("=a^x^2", "Programs differ"),
        ("a*np.max(x)", "whole column"),
        ("a*sp.sinc(x)", "SymPy"),
        ("a*scipy.signal.square(x)", "no function"),
        ("a.*square(x)", "square wave"),
        ("x*scipy.constants.k", "Type its value"),
        ("y ~ x + x^2", "linear model of R"),
        ("y ~ dnorm(x, sd = s)", "in order"),
        ("def f(E, t, g): return g*E*t", "unclear whether E or t"),
        ("a*x\nb*x^2", "needs a name"),
        ("u = a*x\nv = b*x", "u is defined but never used"),
        ("y = a*exp(-u)\nu = x/b", "y is defined but never used|above the line"),
        ("v = 2u; u = x/b; v + u", "above the line"),
        ("u = x; u = 2u; u", "twice"),
        ("x = 2; a*x", "is a column"),
        ("u = x/b\n-a*exp(-u)", "continues the one before"),
        ("A = A*exp(-x/tau)", "both sides"),
        ("A(0) = 100; A*x", "no rate equation"),
        ("E + S <-> ES, kon, koff", "was measured"),
        ("R/(1 + 1j*x)", "result is complex"),
        ("def f(x, a):\n  if x < 0:\n    return 0\n  return a", "no loops or branches"),
        ("def g(x, p): return p[0]*x\ng(x, a) + g(x, b)", "never uses p"),
        ("def f(x, a):", "formula is missing"),
        ("# only a comment", "Type a formula"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(text, cause):
    with pytest.raises(FormulaError, match=cause):
        parse_model(text)


@pytest.mark.parametrize(
    "name",
    UNKNOWN.split(),
)
@pytest.mark.parametrize("argument", ["x", "b*x"])
def test_an_unknown_function_is_no_product_and_no_other_function(name, argument):
    with pytest.raises(FormulaError, match="no function") as caught:
        parse_model(f"a*{name}({argument})")
    assert caught.value.replacement in (None, f"{name}*")


def test_every_function_of_every_dialect_can_be_read():
    for each in (each for own in _DEFINITIONS.values() for each in own):
        arguments, _, meaning = each.partition("(")[2].partition(") = ")
        assert not _definition(arguments, meaning).tree.parameters, each


def test_small_arguments_keep_their_digits():
    model = parse_model("expm1(x) + log1p(x)")
    assert model.evaluate([np.array([1e-20])], [])[0] == pytest.approx(2e-20, abs=0)


@pytest.mark.parametrize(
    "step", ["u{n} = u{m} + sin(u{m})", "g{n}(v) = g{m}(v) + g{m}(2v)"], ids=["values", "functions"]
)
def test_helpers_that_double_each_time_are_refused(step):
    steps = "; ".join(step.format(n=n, m=n - 1) for n in range(1, 29))
    first, last = ("u0 = a*x", "u28") if step[0] == "u" else ("g0(v) = a*v", "g28(x)")
    with pytest.raises(FormulaError, match=r"at most|so often"):
        parse_model(f"{first}; {steps}; {last}")
