"""Rate equations as chemists and physicists write them."""

import numpy as np
import pytest

from curvewright.models.language.outline import outline_of
from curvewright.models.language.tokens import FormulaError
from curvewright.models.model import parse_model

T = np.linspace(0, 2, 9)
DECAY, SPRING = "A' = -k*A", "u'' = (F - b*u' - k*u)/m"


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("d[A]/dt = -k[A]", DECAY),
        ("-d[A]/dt = k*[A]", DECAY),
        ("[A]’ = -k*[A]", DECAY),
        ("d/dt(A) = -k*A(t)", DECAY),
        ("d/dt A = -k*A", DECAY),
        ("dA/dt + k*A = 0", DECAY),
        ("A'/k = -A", DECAY),
        ("A --> ∅, k", DECAY),
        ("-1/2*dA/dt = k*A^2", "2 A -> B, k; y = A"),
        ("-d[A]/dt = k[A][B]\n-d[B]/dt = k[A][B]\ny = [A]", "A + B -> C, k; y = A"),
        ("m*u'' + b*u' + k*u = F", SPRING),
        ("k u + m d²u/dt² = F - b du/dt", SPRING),
        ("F - u''*m - k*u = b*u'", SPRING),
        ("tau*A' - 1 = 2 if t < 1 else A", "A' = (1 + if(t < 1, 2, A))/tau"),
        ("A' = -k*A, A(0) = 2", f"{DECAY}; A(0) = 2"),
        ("A' = -k*A; A(t=0) = 2", f"{DECAY}; A(0) = 2"),
        ("A' = -k*A; [A]0 = 2", f"{DECAY}; A(0) = 2"),
        ("T0 = 2; T' = T0 - T", "T' = 2 - T; T(0) = T_0"),
        (f"{SPRING}; du/dt(0) = 1", f"{SPRING}; u'(0) = 1"),
        ("N' = r N(1 - N)", "N' = r*N*(1 - N)"),
        ("A ⇄ B, p, q; y = B", "A <-> B, p, q; y = B"),
        ("A -> 1/2 B, k; y = B", f"{DECAY}; B' = k*A/2; B(0) = 0"),
    ],
)
def test_ways_to_write_the_same(typed, plain):
    model, wanted = (parse_model(each, ("t",)) for each in (typed, plain))
    assert sorted(model.parameters) == sorted(wanted.parameters)
    values = {name: 0.4 + 0.3 * place for place, name in enumerate(wanted.parameters)}
    assert model.evaluate([T], values) == pytest.approx(wanted.evaluate([T], values))
    assert not outline_of(typed, ("t",)).mistakes


@pytest.mark.parametrize(
    ("text", "at", "cause"),
    [
        ("y' = -k*y(t - tau)", "y(t - tau)", "delay"),
        ("A' = -k*A; y = A/A(0)", "A(0)", "name it"),
        ("A <-> B, k1, k-1; y = B", "k-1", "k_1"),
        ("S -> P, V*S/(K + S); y = P", "V*S/(K + S)", "multiplied by S already"),
        ("y'^2 = k*y", "y'", "Solve the equation"),
        ("sin(y') + y = 0", "y'", "Solve the equation"),
        ("A -> B k; y = B", "B k", "comma"),
        ("A -> B, k; A' = r", "A'", "inflow"),
    ],
)
def test_what_would_be_misread_is_refused(text, at, cause):
    with pytest.raises(FormulaError, match=cause) as error:
        parse_model(text)
    assert text[error.value.start : error.value.end] == at


def test_parameters_come_in_the_order_of_the_text():
    assert parse_model("y' = A*exp(-E/x)*(1 - y)^n").parameters == ("A", "E", "n", "y0")
