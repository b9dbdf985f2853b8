import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvewright.models.language.grammar import MAX_NESTING
from curvewright.models.language.tokens import MAX_LENGTH, FormulaError
from curvewright.models.language.typeset import model_to_text
from curvewright.models.model import parse_model
from tests.helpers import by_python

X = np.array([0.3, 0.9, 1.7])


@pytest.mark.parametrize(
    ("typed", "python"),
    [
        ("a*x^2 + b", "a*x**2 + b"),
        ("y = 2x + a", "2*x + a"),
        ("0,5x + a exp(-x/1,5e1) + x^0,125", "0.5*x + a*exp(-x/15) + x**0.125"),
        ("a max(1,5) + max(x, (0,5))", "a*5 + (x + 0.5 + abs(x - 0.5))/2"),
        ("f(t) = a sin(2 pi f t)", "a*sin(2*pi*f*x)"),
        ("g(u) = a u", "a*x"),
        ("A*EXP(-X/T)", "A*exp(-x/T)"),
        ("a − b·x² × 2", "a - b*x**2*2"),
        ("a x⁻¹", "a/x"),
        ("A cos(ωt + φ)", "A*cos(ω*x + φ)"),
        ("a sin(2πt)", "a*sin(2*pi*x)"),
        ("e^(-x/tau) + e", "exp(-x/tau) + e"),
        ("(x/e)^b + e^2", "(x/e)**b + e**2"),
        ("2e-3 x + 2e^x a", "0.002*x + 2*exp(x)*a"),
        ("log(x) + ln(a) + lg(x)", "log(x) + log(a) + log10(x)"),
        ("E + I x + N x^2 + S/x + gamma(x+1)", "E + I*x + N*x**2 + S/x + gamma*(x+1)"),
        ("-x^2 a", "-(x**2)*a"),
        ("a^x^2", "a**(x**2)"),
        ("exp(-x²/2σ²)", "exp(-x**2/(2*σ**2))"),
        ("1/2 m x^2 + 1/2x", "m*x**2/2 + x/2"),
        ("a/2pi x", "a/(2*pi)*x"),
        ("a/(2pi)x + a/(1+b)(x-1)", "a/(2*pi)*x + a/(1+b)*(x-1)"),
        ("A e^-0.5x + e^x/(1 + e^x)", "A*exp(-0.5*x) + exp(x)/(1 + exp(x))"),
        ("a/2sin(x)", "a/2*sin(x)"),
        ("1/sqrt(2pi)exp(-a x)", "exp(-a*x)/sqrt(2*pi)"),
        ("a sin 2x cos x", "a*sin(2*x)*cos(x)"),
        ("a sin²(x) + cos^2 x", "a*sin(x)**2 + cos(x)**2"),
        ("|x - a| + 2|b|", "abs(x - a) + 2*abs(b)"),
        ("a[1 + {x - b}]", "a*(1 + x - b)"),
        ("√x a + ½ x", "sqrt(x)*a + x/2"),
        ("x₀ + μ x", "x0 + μ*x"),
        ("if(x < 1, a, b x) + (0.5 < x <= 1)", "(x<1)*a + (x>=1)*b*x + (x>0.5)*(x<=1)"),
        ("min + (max - min) x", "min + (max - min)*x"),
    ],
)
def test_a_formula_means_what_it_would_on_paper(typed, python):
    model = parse_model(typed)
    values = {name: 0.7 + 0.4 * index for index, name in enumerate(model.parameters)}
    np.testing.assert_allclose(model.evaluate([X], values), by_python(python, values | {"x": X}))
    spelled_out = parse_model(model_to_text(model), ("u",))
    np.testing.assert_allclose(spelled_out.evaluate([X], values), model.evaluate([X], values))


@pytest.mark.parametrize(
    ("formula", "columns", "parameters"),
    [
        ("a*x + t", ("time",), ("a", "t")),
        ("a*t + b", ("time",), ("a", "b")),
        ("a*time + t", ("time",), ("a", "t")),
        ("sin(2 pi t/T)", ("t",), ("T",)),
        ("a*T", ("T",), ("a",)),
        ("a*p + b*T + x", ("p", "T"), ("a", "b", "x")),
        ("a*Re_Z + lambda", ("Re(Z)",), ("a", "lambda")),
        ("a*x + y + sigma", ("x",), ("a", "y", "sigma")),
    ],
)
def test_variables_are_the_x_columns(formula, columns, parameters):
    assert parse_model(formula, columns).parameters == parameters


@pytest.mark.parametrize(
    ("formula", "culprit", "replacement"),
    [
        ("a*exq(x)", "exq", "exp"),
        ("Aexp(-x)", "Aexp", "A*exp"),
        ("a*In(x)", "In", "ln"),
        ("ax + b", "ax", "a*x"),
        ("a*lnx + b", "lnx", "ln(x)"),
        ("A e^-t/tau", "-t/tau", "(-t/tau)"),
        ("a*(x + b", "(", None),
        ("a*x + b)", ")", ""),
        ("a*x +", "+", None),
        ("a * * x", "*", None),
        ("1,500*x", ",", "."),
        ("a*LOG(x+1,10)", ",", "."),
        ("2 3 x", "3", None),
        ("a*sin", "sin", None),
        ("atan2(x)", "atan2", None),
        ("ln(y) = a*x", "ln(y) =", None),
        ("x.real", ".", None),
        ("__import__('os')", "'", None),
        ("1e999*x", "1e999", None),
    ],
)
def test_a_mistake_is_pointed_at(formula, culprit, replacement):
    with pytest.raises(FormulaError) as caught:
        parse_model(formula)
    assert formula[caught.value.start : caught.value.end] == culprit
    assert caught.value.replacement == replacement


@pytest.mark.parametrize(
    "formula",
    [
        "x+" * MAX_LENGTH,
        "(" * 2000 + "x" + ")" * 2000,
        "-" * 2000 + "x",
        "x*" * MAX_NESTING + "x*a",
    ],
    ids=["long", "brackets", "signs", "product"],
)
def test_a_formula_past_the_limits_is_refused(formula):
    with pytest.raises(FormulaError, match="may"):
        parse_model(formula)


def test_a_long_sum_is_not_deep():
    model = parse_model(" + ".join(f"a{n}*sin({n}*x)" for n in range(300)))
    assert model.jacobian([X], np.ones(300))[7] == pytest.approx(np.sin(7 * X))


_PIECES = [*"()[]{}|,=<>+-*/^²√. eπτ", "x", "a", "2", "sin", "if", "max", "ln", "0", "1e3"]
_PIECES += [*"\n;#?:~@$'", "p[0]", "u =", "lambda x:", "def f(x):", "return ", "np.", "gaus"]


@given(st.lists(st.sampled_from(_PIECES), max_size=9).map("".join) | st.text(max_size=12))
def test_any_text_is_a_model_or_a_located_mistake(text):
    try:
        model = parse_model(text)
    except FormulaError as error:
        place = (error.start, error.end)
    else:
        place = (0, 0)
        assert model.jacobian([X], np.ones(len(model.parameters))).shape[1] == 3
    assert 0 <= place[0] <= place[1] <= len(text)


def test_the_deepest_formula_is_read():
    depth = MAX_NESTING - 2
    assert parse_model("np.square(" * depth + "x" + ")" * depth).tree.depth == depth
