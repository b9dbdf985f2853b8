"""The solver of rate equations, against closed forms and against SciPy's Radau method."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from curvewright.errors import Cancelled
from curvewright.models.measured import Measured
from curvewright.models.model import parse_model
from curvewright.models.operators.dynamics import compiled
from curvewright.models.operators.rates import MOST_CALLS
from curvewright.pacing import stoppable, work_done

X = np.linspace(0, 10, 41)


def infused(x, r, k, begin, end):
    def since(edge):
        return -np.expm1(-k * np.maximum(x - edge, 0))

    return r / k * (since(begin) - since(end))


def chain(x, p, q):
    return p * np.exp(-p * x) * (x if p == q else np.expm1((p - q) * x) / (p - q))


def dry_friction(x, v, a):
    """Up a slope and down again."""
    later = np.maximum(x - v / (1 + a), 0)
    return v * (x - later) - (1 + a) * (x - later) ** 2 / 2 - (1 - a) * later**2 / 2


CLOSED_FORMS = [
    ("A -> B, p; B -> C, q; A(0) = 1; y = B", {"p": 0.7, "q": 0.2}, chain),
    ("A -> B, p; B -> C, q; A(0) = 1; y = B", {"p": 0.7, "q": 0.7}, chain),
    ("A -> B, p; B -> C, q; A(0) = 1; y = B", {"p": 0.7, "q": 0.70001}, chain),
    (
        "T' = k*(a - T); T(0) = b",
        {"k": 0.3, "a": 20, "b": -5},
        lambda x, k, a, b: a + (b - a) * np.exp(-k * x),
    ),
    ("u'' = -w^2*u; u(0) = 0; u'(0) = w", {"w": 900}, lambda x, w: np.sin(w * x)),
    (
        "N' = r*N*(1 - N/K); N(5) = K/2",
        {"r": 1.3, "K": 4e-17},
        lambda x, r, K: K / (1 + np.exp(r * (5 - x))),
    ),
    (
        "A' = -A; B' = k*A^2 - B; A(0) = 1e9; B(0) = 0",
        {"k": 1e-40},
        lambda x, k: k * 1e18 * chain(x, 2, 1) / 2,
    ),
    ("A' = -k*A*x; A(0) = 1; y = ln(A)", {"k": 0.3}, lambda x, k: -k * x**2 / 2),
    (
        "h' = -k*sqrt(h); h(0) = c",
        {"k": 0.9, "c": 9},
        lambda x, k, c: np.maximum(c**0.5 - k * x / 2, 0) ** 2,
    ),
    ("A' = 1; B' = A^n; A(0) = 0; B(0) = 0", {"n": 1.7}, lambda x, n: x ** (n + 1) / (n + 1)),
    (
        "C' = r*(x < end) - k*C; C(0) = 0",
        {"r": 2, "k": 0.4, "end": 3.1},
        lambda x, **p: infused(x, begin=0, **p),
    ),
    (
        "C' = if(abs(x - m) < 0.001, r, 0) - k*C; C(0) = 0",
        {"r": 2, "k": 0.4, "m": 6.1},
        lambda x, m, **p: infused(x, begin=m - 0.001, end=m + 0.001, **p),
    ),
    (
        "C' = r*(mod(x, T) < 0.01) - k*C; C(0) = 0",
        {"r": 2, "k": 0.4, "T": 1.373},
        lambda x, T, **p: sum(infused(x, begin=n * T, end=n * T + 0.01, **p) for n in range(9)),
    ),
    (
        "C' = r*step(sin(w*x)) - k*C; C(0) = 0",
        {"r": 2, "k": 0.4, "w": 2},
        lambda x, w, **p: sum(
            infused(x, begin=n * np.pi / w, end=(n + 1) * np.pi / w, **p) for n in range(0, 9, 2)
        ),
    ),
    ("Q' = exp(-((x - 6.1)/s)^2); Q(0) = 0", {"s": 0.002}, lambda x, s: (x > 6.1) * s * np.pi**0.5),
    ("u'' = -1 - a*sign(u'); u(0) = 0; u'(0) = v", {"a": 0.3, "v": 4}, dry_friction),
    ("A' = -k*erfcx(0*A)*A*x; A(0) = 1", {"k": 0.1}, lambda x, k: np.exp(-k * x**2 / 2)),
]


@pytest.mark.parametrize(("text", "values", "exact"), CLOSED_FORMS)
def test_closed_forms(text, values, exact):
    model, wanted = parse_model(text), exact(X, **values)
    size = np.abs(wanted).max()
    assert model.evaluate([X], values) == pytest.approx(wanted, rel=0, abs=1e-8 * size)
    for name, row in zip(model.parameters, model.jacobian([X], values), strict=True):
        step = 1e-7 * values[name]
        ahead, behind = (exact(X, **values | {name: values[name] + h}) for h in (step, -step))
        slope = (ahead - behind) / (2 * step)
        assert row == pytest.approx(slope, rel=0, abs=2e-5 * np.abs(slope).max())


def test_a_stiff_scheme_agrees_with_radau():
    text = "A -> B, k1; 2 B -> B + C, k2; B + C -> A + C, k3; A(0) = 1"
    model, x = parse_model(text, measured=Measured(("B",))), np.geomspace(1e-4, 1e6, 11)
    values = {"k1": 0.04, "k2": 3e7, "k3": 1e4}

    def radau(k1, k2, k3):
        def rates(_, y):
            flows = k1 * y[0], k2 * y[1] ** 2, k3 * y[1] * y[2]
            return flows[2] - flows[0], flows[0] - flows[1] - flows[2], flows[1]

        return solve_ivp(rates, (0, x[-1]), [1, 0, 0], "Radau", x, rtol=1e-8, atol=1e-17).y[1]

    assert model.evaluate([x], values) == pytest.approx(radau(**values), rel=1e-6)
    slope = (radau(**values | {"k3": 1.001e4}) - radau(**values | {"k3": 0.999e4})) / 20
    row = model.jacobian([x], values)[model.parameters.index("k3")]
    assert row == pytest.approx(slope, abs=1e-4 * np.abs(slope).max())


@pytest.mark.parametrize("order", ["", "2 "])
def test_a_long_scheme_has_the_slopes_of_its_curve(order):
    text = "; ".join(f"{order}S{n} <-> S{n + 1}" for n in range(8)) + "; y = S5"
    model = parse_model(text)
    values = np.random.default_rng(0).uniform(0.5, 2, len(model.parameters))
    for row, step in zip(model.jacobian([X], values), 1e-4 * np.eye(len(values)), strict=True):
        change = model.evaluate([X], values + step) - model.evaluate([X], values - step)
        assert row == pytest.approx(change / 2e-4, abs=2e-6)


@pytest.mark.parametrize("text", ["A' = -k*A; A(1) = c", "A' = -k*A^2/10; A(1) = c"])
def test_candidates_and_points_in_any_order(text):
    model, generator = parse_model(text), np.random.default_rng(1)
    x, candidates = generator.choice(X, 30), generator.uniform(0.5, 2, (5, 2))
    alone = np.array([model.evaluate([x], each) for each in candidates])
    assert model.value_program.run(candidates.T[:, :, None], [x])[0] == pytest.approx(alone)
    whose = generator.integers(5, size=30)
    own = model.value_program.run(candidates[whose].T, [x])[0]
    assert own == pytest.approx(alone[whose, np.arange(30)])
    assert np.isnan(model.evaluate([np.array([np.nan, 2])], [1, 1])).tolist() == [True, False]


def test_the_curve_ends_at_a_pole():
    curve = parse_model("u' = u^2; u(0) = c").evaluate([X], [1 / 4.1])
    assert curve[X < 4.1] == pytest.approx(1 / (4.1 - X[X < 4.1]))
    assert np.isnan(curve[X > 4.1]).all()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("u'' = -w*sin(u); u(0) = 1; u'(0) = 0", 1e14),
        ("u' = ln(w*u); u(0) = 1", -1),
        ("u' = -w*sign(u); u(0) = 1", 1),
        ("u' = step(sin(w*x)) + floor(w*x); u(0) = 1", 1e9),
        ("u' = w*u; u(0) = 1", 1e300),
        ("u' = w*u^2; u(0) = 1", np.nan),
    ],
)
def test_a_hopeless_solve_fails_early_and_quietly(text, value, capfd):
    model, before = parse_model(text), work_done()
    with np.errstate(all="ignore"):
        assert not np.isfinite(model.value_program.run([value], [X])[0][-1])
    assert work_done() - before < MOST_CALLS / 2
    assert capfd.readouterr() == ("", "")


def test_a_solve_can_be_stopped_halfway():
    looks = iter([False] * 5)
    model = parse_model("u'' = -w*sin(u); u(0) = 1; u'(0) = 0")
    with stoppable(lambda: next(looks, True)), pytest.raises(Cancelled):
        model.evaluate([X], [1e4])


def test_threads_that_take_turns_inside_their_solves_keep_apart():
    model = parse_model("u'' = w*(1 - u^2)*u' - u; u(0) = 2; u'(0) = 0")
    values, turn = [1.0, 3.0, 30.0, 300.0], threading.Event()

    def solved(value):
        with stoppable(lambda: turn.wait(1e-4)):
            return model.jacobian([X], [value])

    alone = [*map(solved, values)]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal([*pool.map(solved, values * 2)], alone * 2)


def test_nothing_that_was_typed_is_compiled(monkeypatch):
    sources = []

    def recorded(source, *rest):
        sources.append(source)
        return compile(source, *rest)

    monkeypatch.setattr(compiled, "compile", recorded, raising=False)
    text = "__import__' = -system*__import__^2.71828*(x < quit) + j0(open*x); __import__(0) = 31337"
    model = parse_model(text)
    assert np.isfinite(model.jacobian([X], [1e-6, 2, 3])).all()
    words = set(re.findall(r"[\w.]+", " ".join(sources).replace(".tolist", "")))
    fixed = {"def", "bind", "watch", "rates", "states", "return", "if", "else", "root"}
    assert {it for it in words if not re.fullmatch(r"[gnpv]\d+|[01]\.0", it)} == fixed
