"""What people type who have not read the manual."""

import numpy as np
import pytest

import curvewright
from curvewright.models.language.outputs import responses_among
from curvewright.models.language.tokens import FormulaError
from curvewright.models.model import parse_model
from curvewright.project.storage.older_formulas import reading_with


@pytest.mark.parametrize(
    ("column", "formula", "parameters"),
    [
        ("Freq", "A/sqrt(1 + (f/fc)^2)", "A fc"),
        ("Frequency", "A/(1 + ((f - f0)/w)^2)", "A f0 w"),
        ("Angular frequency", "A/(1 + (w*tau)^2)", "A tau"),
        ("Voltage", "I = Is*(exp((V - I*R)/(n*Vt)) - 1)", "Is R n Vt"),
        ("Voltage", "Is*exp(V/(k*T))", "Is k T"),
        ("Voltage", "V*exp(-x/U)", "V U"),
        ("Voltage", "V", "V"),
        ("Voltage", "V + U", "V U"),
        ("Temperature", "A*exp(-E/T)", "A E"),
    ],
)
def test_a_column_answers_to_its_usual_symbol(column, formula, parameters):
    assert set(parse_model(formula, (column,)).parameters) == set(parameters.split())


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("A + B = C", "write -> in place"),
        ("E + S = ES, k1, k2", "<-> if it is reversible"),
        ("conv(exp(-x/tau), irf)", "Did you mean convolve"),
        ("quad(u^a, u, 0, x)", "Did you mean integral"),
    ],
)
def test_another_programs_notation_is_answered_with_ours(formula, words):
    with pytest.raises(FormulaError, match=words):
        parse_model(formula, ("x",))


def test_the_response_may_come_first():
    t = np.linspace(0, 20, 201)
    irf = np.exp(-(((t - 2) / 0.3) ** 2))
    y = 0.1 + np.convolve(np.exp(-t / 3), irf / irf.sum())[: len(t)]
    texts = "convolve(A*exp(-t/tau), lamp) + c", "convolve(lamp, A*exp(-t/tau)) + c"
    usual, swapped = (curvewright.fit(text, {"t": t, "lamp": irf}, y).values for text in texts)
    assert swapped == pytest.approx(usual)
    assert responses_among(texts[1], ["t", "dark", "lamp"]) == ["lamp"]


@pytest.mark.parametrize(
    ("text", "names"), [("A*exp(-f*T)", {"A", "f"}), ("A/(1 + w*tau)", {"A", "w", "tau"})]
)
def test_a_saved_fit_keeps_the_parameters_that_it_had(text, names):
    reading = reading_with(text, ("Frequency",), names)
    assert set(parse_model(reading, ("Frequency",)).parameters) == names
