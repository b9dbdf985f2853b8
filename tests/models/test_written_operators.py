"""Models that take a solve are shown as they were written, and keep their meaning when edited."""

import numpy as np
import pytest

from curvewright.errors import InputError
from curvewright.models.language import rewriting
from curvewright.models.language.outline import outline_of
from curvewright.models.language.typeset import model_to_latex, model_to_text
from curvewright.models.measured import Measured, Part, Response
from curvewright.models.model import parse_model
from curvewright.plotting.mathtext import render_formula
from curvewright.project.state import ModelSetup
from curvewright.project.table.renaming import formula_for_name, model_for_columns

T = np.linspace(0.2, 3, 9)
GRID = np.linspace(0, 5, 101)
PLAIN = Measured()
PULSE = Measured(responses=(Response.of("irf", GRID, np.exp(-(((GRID - 1) / 0.3) ** 2))),))
COMPLEX = Measured(("re", "im"), (Part.REAL, Part.IMAGINARY))
MODELS = [
    ("A' = -k*A*t", PLAIN, r"A^{\prime } = -k\,A\,t"),
    ("dN/dt = t - k*N(t)\nN(1) = c", PLAIN, r"\dfrac{\mathrm{d}N}{\mathrm{d}t} = t - k\,N"),
    ("d^2u/dt^2 = -g*t; u(0) = 1", PLAIN, r"\dfrac{\mathrm{d}^{2}u}{\mathrm{d}t^{2}}"),
    ("A -> B -> 0", Measured(("B",)), r"\overset{k_{2}}{\longrightarrow}\; \emptyset"),
    (
        "2 A <-> B, p, q*t",
        Measured(("B", "A")),
        r"\overset{p}{\underset{q\,t}{\rightleftharpoons}}",
    ),
    ("m*y'' + k*y = t; y(0) = 1", PLAIN, r"m\,y^{\prime \prime } + k\,y = t"),
    ("-d[A]/dt = k*[A]/(1 + t)", PLAIN, r"-\dfrac{\mathrm{d}A}{\mathrm{d}t} = \dfrac{k\,A}"),
    ("root(u^3 + a*u = t, u, 0, inf)", PLAIN, r"u:\ u^{3} + a\,u = t,\ u \in [0, \infty]"),
    ("broaden(besselj(2, a*t), s)", PLAIN, r"J_{2}\left(a\,t\right) \ast"),
    ("u = a*t*exp(-u)", PLAIN, r"u = a\,t\,\mathrm{e}^{-u}"),
    ("d = a*t - u; u = b*d^3 + d; d", PLAIN, r"u = b\,d^{3} + d"),
    ("integral(exp(-k*u), u, t, inf)", PLAIN, r"\int_{t}^{\infty} \mathrm{e}^{-k\,u}\,\mathrm{d}u"),
    ("convolve(a*exp(-t/b) + c, irf, s)", PULSE, r"+ c\right) \ast \mathit{irf}\left(t - s\right)"),
    ("convolve(irf, a*exp(-t/b), s)", PULSE, r"\ast \mathit{irf}\left(t - s\right)"),
    ("R/(1 + j*t*b)", COMPLEX, r"\dfrac{R}{1 + \mathrm{j}\,t\,b}"),
    ("abs(R/(1 + 1i*t))", PLAIN, r"\dfrac{R}{1 + \mathrm{i}\,t}"),
    ("f(u) = u^2; A = a*f(t); B = b*t", Measured(("A", "B")), r"A = a\,f(t)"),
]
each_model = pytest.mark.parametrize(("text", "measured", "shown"), MODELS)


def curve(model, t=T, values=None):
    x = [np.tile(t, 2), np.repeat([0.0, 1.0], len(t))] if model.outputs else [t]
    return model.evaluate(x, values or np.linspace(0.4, 1.1, len(model.parameters)))


@each_model
def test_it_is_typeset_as_written(text, measured, shown):
    lines = [" ".join(it) for it in model_to_latex(parse_model(text, ("t",), measured=measured))]
    assert any(shown in line for line in lines)
    assert all(render_formula(line, 12).any() for line in lines)


@each_model
def test_how_it_was_read_can_be_typed_again(text, measured, shown):
    model = parse_model(text, ("t",), measured=measured)
    again = parse_model(model_to_text(model), ("t",), measured=measured)
    values = dict(zip(model.parameters, [0.7, 1.3, 0.4, 0.2], strict=False))
    assert curve(again, values=values) == pytest.approx(curve(model, values=values), abs=1e-7)


@each_model
@pytest.mark.parametrize("name", ["time", "u", "k", "b", "d", "N"])
def test_x_can_take_any_name(text, measured, shown, name):
    before = parse_model(text, ("t",), measured=measured)
    formula = model_for_columns(ModelSetup(text), ["t"], [name]).formula
    assert curve(parse_model(formula, (name,), measured=measured)) == pytest.approx(curve(before))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dA/dt = -k*A; A(0) = 1; dB/dt = k*A", "dconc/dt = -k*conc; conc(0) = 1; dB/dt = k*conc"),
        ("A -> B, k", "A -> B, k\nconc = A"),
        ("A = a*t; B = b*A", "conc = a*t; B = b*conc"),
    ],
)
def test_a_line_follows_its_y_column(text, expected):
    before = parse_model(text, ("t",), measured=Measured(("A", "B")))
    assert formula_for_name(before, "A", "conc", keeps_old=False) == expected
    after = parse_model(expected, ("t",), measured=Measured(("conc", "B")))
    assert after.parameters == before.parameters
    assert curve(after) == pytest.approx(curve(before))
    with pytest.raises(InputError, match="cannot call it"):
        formula_for_name(before, "A", before.parameters[0], keeps_old=False)


@each_model
def test_a_term_is_added_to_the_output(text, measured, shown):
    model = parse_model(text, ("t",), measured=measured)
    if model.outputs:
        with pytest.raises(InputError, match="several outputs"):
            rewriting.extended(model, "m*x")
        return
    longer = parse_model(rewriting.extended(model, "m*x"), ("t",), measured=measured)
    values = dict.fromkeys(longer.parameters, 0.6)
    assert curve(longer, T, values) == pytest.approx(curve(model, T, values) + 0.6 * T)


@each_model
def test_x_is_shifted_or_that_is_declined(text, measured, shown):
    model = parse_model(text, ("t",), measured=measured)
    if rewriting.can_be_shifted(model):
        moved = parse_model(rewriting.shifted(model, "- 5"), ("t",), measured=measured)
        assert curve(moved, T + 5) == pytest.approx(curve(model))
    else:
        with pytest.raises(InputError):
            rewriting.shifted(model, "- 5")


def test_other_models_have_other_fingerprints():
    models = [parse_model(text, ("t",), measured=measured) for text, measured, _ in MODELS]
    models += [parse_model("A' = -k*A*t", ("t",), measured=Measured(("A",), start=5))]
    assert len({*map(rewriting.compact, models)}) == len(models)
    assert rewriting.as_equation(models[0], "y") == "A' = -k*A*t"


@pytest.mark.parametrize(
    ("text", "places", "readable"),
    [
        ("A' = -k*(A\nB' = k*A - sqrt(B, 2)\nA(0) = 1", ["(", "sqrt"], 0),
        ("A' = -k*\nB' = k*A\nC' = B € 2\nB(0) = 1)", ["*", "€", ")"], 1),
        ("A -> B, k1, k2\nB*C -> D\nA(0) = 1\nE' = 1", ["k1, k2", "B*C"], 1),
        ("u = 2*\nv = exp()\nu + v", ["*", "exp"], 1),
    ],
)
def test_each_independent_mistake_is_found(text, places, readable):
    outline = outline_of(text, ("x",))
    assert [text[it.start : it.end] for it in outline.mistakes] == places
    assert len(outline.equations) >= readable
