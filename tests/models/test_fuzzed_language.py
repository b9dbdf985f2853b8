"""Seeded slips of the fingers in every kind of model: only a FormulaError may come of them."""

import random
import re
from contextlib import suppress

import numpy as np
import pytest

from curvewright.errors import InputError
from curvewright.models.language import rewriting
from curvewright.models.language.outline import outline_of
from curvewright.models.language.tokens import FormulaError
from curvewright.models.language.typeset import equation_to_latex, model_to_latex, model_to_text
from curvewright.models.measured import Measured, Part, Response
from curvewright.models.model import parse_model
from curvewright.models.units.conversions import Units
from curvewright.models.units.inference import known_units
from curvewright.models.units.likely_constants import likely_constants
from curvewright.plotting.mathtext import render_formula
from curvewright.project.state import ModelSetup
from curvewright.project.table.renaming import model_for_columns

GRID = np.linspace(0, 5, 51)
ONE, TWO = Measured(("B",)), Measured(("A", "B"))
COMPLEX = Measured(("A", "B"), (Part.MAGNITUDE, Part.DEGREES))
PULSE = Measured(("B",), responses=(Response.of("irf", GRID, np.exp(-((GRID - 1) ** 2))),))
MODELS = [
    ("A' = -k*A\nB' = k*A - q*B\nA(0) = A0\nB(0) = 0", TWO),
    ("dA/dt = -k*A(t); dB/dt = k*A/(K + t); A(1) = 2", ONE),
    ("m*B'' + b*B' + k*sin(B - 3) = F*cos(w*t), B(0) = 1", ONE),
    ("-d[A]/dt = k*[A]^2\n[A]0 = 2\nB = c*A'", ONE),
    ("kB = 8.617e-5\nk = c*exp(-E/(kB*t))\nA + 2 S <-> C -> B, k, q, r\nB -> 0\n-> A, v", TWO),
    ("f(u) = u^2/(1 + u)\nA = a*f(t)\nB = b - A", TWO),
    ("d = t - B*R\nB = I0*(exp(d/u) - 1)", ONE),
    ("a*integral(u^3*sin(u)/(exp(u) - 1), u, 0, b/t) + root(v^3 + v = t, v, 0, inf)", ONE),
    ("convolve(a*exp(-t/tau) + b, irf, s) + broaden(abs(t - c), w)", PULSE),
    ("s = 2j*pi*t\nZ = R + 1/(1/r + Q*s^n)*conj(exp(j*t))", COMPLEX),
    ("R0-p(R1,CPE1)-W1", COMPLEX),
    ("a*besselj(n, t) + lambertw(t, -1) + ellipk(m) + arg(1 + 1j*t)", ONE),
]
PIECES = (
    *"()[]{},;=+-*/^'<>|#?:.~∅″\n ",
    *("A", "B", "t", "x", "j", "e", "d", "k", "u", "0", "1", "2", "1e999", "inf", "pi", "''", "A'"),
    *("->", "<->", "/dt", "dB", "(0)", "(t)", "1j", "irf", "if", "else", "def", "return", "²"),
    *("integral(", "root(", "convolve(", "broaden(", "sin(", "floor(", "max(", "p[0]", "p("),
)
UNITS = ("", "s", "°C", "°F", "°", "K")


def mangled(rng):
    text, measured = rng.choice(MODELS)
    parts = re.findall(r"\w+|<?->|.|\n", text)
    for _ in range(rng.choice((1, 1, 1, 2, 2, 4))):
        at, donor = rng.randrange(len(parts) + 1), rng.choice(MODELS)[0]
        start = rng.randrange(len(donor))
        new = ([], [rng.choice(PIECES)], [rng.choice(parts or "A")], [donor[start : start + 25]])
        parts[at : at + rng.choice((0, 1, 1, 3))] = rng.choice(new)
    if rng.random() < 0.1:
        parts = parts[: rng.randrange(len(parts) + 1)]
    return "".join(parts), rng.choice((measured, measured, measured, ONE, TWO, COMPLEX))


def check(seed, *, draws=False):
    """Whether the text was a model."""
    rng = random.Random(seed)
    text, measured = mangled(rng)
    x, y, further = rng.choices(UNITS, k=3)
    outline = outline_of(text, ("t",), bool(measured.parts))
    lines = [equation_to_latex(each, outline) for each in outline.equations]
    model_for_columns(ModelSetup(text), ["t"], [rng.choice("xkuA")])
    try:
        model = parse_model(text, ("t",), True, Units((x,), y, (further,)), measured)
    except FormulaError as error:
        model, mistakes = None, outline.mistakes_with(error)
    if model is None:
        assert all(0 <= each.start <= each.end <= len(text) for each in mistakes)
        return False
    assert not outline_of(model.text, ("t",), bool(measured.parts)).mistakes
    lines += model_to_latex(model)
    assert "#" not in model_to_text(model) + "".join(map("".join, lines))
    known_units(model, [x], y), likely_constants(model), rewriting.compact(model)
    rewriting.as_equation(model, "y")
    with suppress(InputError):
        rewriting.extended(model, "zz*x")
    for line in lines if draws else ():
        render_formula(" ".join(line), 10)
    return True


@pytest.mark.parametrize("first", range(0, 1200, 300))
def test_only_a_formula_error_comes_out(first):
    assert sum(check(seed, draws=seed % 30 == 0) for seed in range(first, first + 300)) > 20
