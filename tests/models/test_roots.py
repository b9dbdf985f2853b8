"""Implicit equations give the physical root, at any scale."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import wrightomega

import curvewright
from curvewright.models.language.tokens import FormulaError
from curvewright.models.model import parse_model
from curvewright.pacing import work_done

SCALES = [1e-25, 1e-6, 1.0, 1e9, 1e25]


def curve(text, x, **values):
    return parse_model(text).evaluate([np.asarray(x, float)], values)


def close(expected, rel=1e-10):
    return pytest.approx(expected, rel=rel, abs=0)


@pytest.mark.parametrize("unit", SCALES)
def test_a_diode_with_series_resistance(unit):
    V = np.r_[-5, -0.01, np.linspace(0.05, 1, 20), 30, 200]
    Is, R, u = 2e-9 * unit, 8 / unit, 0.046
    exact = u / R * wrightomega(np.log(Is * R / u) + (V + Is * R) / u) - Is
    assert curve("I = Is*(exp((x - I*R)/u) - 1)", V, Is=Is, R=R, u=u) == close(exact)


def test_a_solar_cell_beyond_its_open_circuit():
    V = np.linspace(-1, 1.5, 40)
    found = curve("I = 3 - 1e-10*(exp((x + I*R)/0.03) - 1) - (x + I*R)/50", V, R=0.05)

    def miss(i, v):
        return i - 3 + 1e-10 * np.expm1((v + 0.05 * i) / 0.03) + (v + 0.05 * i) / 50

    assert found == close([brentq(miss, -50, 5, (v,), xtol=1e-15) for v in V])


@pytest.mark.parametrize("e", [0.0, 0.5, 0.95, 0.9999, -0.95])
def test_keplers_equation(e):
    E = np.r_[np.linspace(-7, 7, 201), 1e-8, 1e-3, 1e5 + np.arange(7)]
    found = curve("E = x + e*sin(E)", E - e * np.sin(E), e=e)
    assert found == pytest.approx(E, rel=1e-10, abs=1e-12)


@pytest.mark.parametrize("size", SCALES)
def test_a_magnet_is_magnetised_below_its_curie_point(size):
    m = np.array([1e-3, 0.1, 0.5, 0.99, 1 - 1e-12])
    T = np.r_[300 * m / np.arctanh(m), 300, 301, 900]
    found = curve("M = Ms*tanh(Tc*M/(Ms*x))", T, Ms=size, Tc=300)
    assert found == close(size * np.r_[m, 0, 0, 0], 1e-8)


def test_a_field_chooses_the_magnets_sign_and_langevins_function_has_a_root():
    assert np.sign(curve("m = tanh(a*m + x)", [-1e-6, 1e-6], a=2)).tolist() == [-1, 1]
    text = "m = coth(3*a*m/x) - x/(3*a*m)"
    m = brentq(lambda m: m - 1 / np.tanh(6 * m) + 1 / (6 * m), 0.1, 1)
    assert curve(text, [0.5, 1.2, 2, 5], a=1) == pytest.approx([m, 0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("litre", [1e-27, 1e-3, 1, 1e3])
@pytest.mark.parametrize("form", ["b + c/(x + a/V^2)", "b + c/x - a*(V - b)/(x*V^2)"])
def test_van_der_waals_gives_the_gas_where_there_is_one(form, litre):
    a, b, c, P = 3.64, 0.04267, 0.08314 * 270, np.array([0.1, 5, 30, 50, 60, 100, 1000])
    cubics = [np.roots([p, -(p * b + c), a, -a * b]) for p in P]
    real = [it[it.imag == 0].real * litre for it in cubics]
    values = {"a": a * litre**2, "b": b * litre, "c": c * litre}
    assert curve(f"V = {form}", P, **values) == close([*map(max, real)])
    liquid = curve("root(x = c/(V - b) - a/V^2, V, b, inf)", P, **values)
    assert liquid == close([*map(min, real)])


@pytest.mark.parametrize("roughness", [0, 1e-6, 0.05])
def test_colebrook(roughness):
    Re = np.geomspace(3e3, 1e9, 12)
    s = [brentq(lambda s, r=r: s + 2 * np.log10(roughness / 3.7 + 2.51 * s / r), 1, 50) for r in Re]
    direct = curve("f = 1/(2*log10(k/3.7 + 2.51/(x*sqrt(f))))^2", Re, k=roughness)
    by_helper = curve("s = -2*log10(k/3.7 + 2.51*s/x); 1/s^2", Re, k=roughness)
    assert direct == close(np.array(s) ** -2)
    assert by_helper == close(direct)


@pytest.mark.parametrize("molar", [1e-12, 1, 1e9])
@pytest.mark.parametrize("K", [1e-6, 0.02, 1e4])
@pytest.mark.parametrize("form", ["(R - B)*(x - B)/K", "R*(x - B)/(K + x - B)"])
def test_no_more_is_bound_than_there_is(form, K, molar):
    L = np.r_[0, np.geomspace(1e-3, 1e3, 31)]
    total = 1 + L + K
    exact = 2 * L / (total + np.sqrt(total**2 - 4 * L))
    assert curve(f"B = {form}", L * molar, R=molar, K=K * molar) == close(exact * molar, 1e-9)


@pytest.mark.parametrize("molar", [1e-9, 1, 1e6])
def test_the_integrated_michaelis_menten_law_runs_to_completion(molar):
    t = np.r_[np.linspace(0, 30, 16), 100, 1e4]
    S = 2 * wrightomega(np.log(5) + (10 - t) / 2) * molar
    values = {"S0": 10 * molar, "V": molar, "K": 2 * molar}
    for text in ("S = S0 - V*x + K*ln(S0/S)", "S = S0*exp((S0 - S - V*x)/K)"):
        assert curve(text, t, **values) == pytest.approx(S, rel=1e-10, abs=1e-100)
    made = curve("P = V*x + K*ln(1 - P/S0)", t, **values)
    assert made == pytest.approx(10 * molar - S, abs=1e-9 * molar)


def test_a_chain_that_is_stretched_beyond_its_length_stays_on_its_branch():
    z = np.array([0.1, 0.9, 0.97, 0.995, 0.998])
    F = 0.08 * (1 / (4 * (1 - z) ** 2) - 1 / 4 + z)
    text = "z = x/L - F/K; F = F0*(1/(4*(1 - z)^2) - 1/4 + z)"
    assert curve(text, 16 * (z + F / 1000), L=16, K=1000, F0=0.08) == close(F)


def test_the_first_of_many_roots_is_taken_from_either_end():
    k = np.array([0.5, 1, 3])
    assert curve("root(sin(x*u), u, 0.1, 20)", k) == close(np.pi / k)
    assert curve("root(sin(x*u), u, 0.1, inf)", k) == close(np.pi / k)
    assert curve("root(sin(x*u), u, 20, 0.1)", k) == close(np.pi / k * (20 * k // np.pi))


def test_a_concentration_is_positive_whatever_the_doping():
    N = np.array([-1e17, -1e9, 0, 1e17])
    n = curve("n = x + c/n", N, c=1e20)
    assert n == close([1e3, (np.hypot(1e9, 2e10) - 1e9) / 2, 1e10, 1e17])


def test_a_lone_unstable_root_or_one_far_from_zero_is_found():
    assert curve("u = a*u^3 + 2*u - x", [3.0, -12], a=1) == close(
        [1.2134116627622298, -2.144040432527]
    )
    assert curve("u = x - a*sqrt(u - 50)", [56.0], a=1) == close([54])


def test_no_root_is_no_value():
    assert np.isnan(curve("u = a*exp(u) + x", [0.0, 5], a=1)).all()
    assert np.isnan(curve("root(a/(u - x), u, 0, 9)", [1.0, 5], a=1)).all()
    assert np.isnan(curve("root(a + sqrt(x - u), u, -1, 9)", [0.0, 5], a=1)).all()
    assert np.isnan(curve("u = a*step(x - u)", [0.5], a=1)).all()
    assert np.isnan(curve("root(u^2 - a*x, u, 0, 1)", [4.0, 0.25], a=1)).tolist() == [True, False]


def test_a_batch_of_candidates_is_each_of_them():
    model, x = parse_model("I = a*(exp((x - I*R)/u) - 1)"), np.linspace(-1, 2, 30)
    rng = np.random.default_rng(1)
    rows = 10 ** rng.uniform(-8, 3, (60, 3)) * rng.choice([1, 1, 1, -1], (60, 3))
    with np.errstate(all="ignore"):
        together = model.value_program.run(rows.T[:, :, None], [x])[0]
        alone = [model.value_program.run(row, [x])[0] for row in rows]
    np.testing.assert_allclose(together, alone, rtol=1e-12)
    assert np.isfinite(together[(rows > 0).all(axis=1)]).all()


@pytest.mark.parametrize(
    "text",
    [
        "A = A*exp(-x/tau) + c",
        "V = V*(1 - exp(-x/tau)) + c",
        "c = a*x + c",
        "N = N*k*exp(-k*x) + B",
        "T = A*exp(-x/T)",
        "P = A*sin(2*pi*x/P + phi) + c",
        "w = A/(1 + ((x - x0)/w)^2)",
        "s = A*exp(-(x - m)^2/(2*s^2))",
    ],
)
def test_a_subject_with_a_parameters_name_is_refused(text):
    with pytest.raises(FormulaError, match="another name") as error:
        parse_model(text)
    assert error.value.start > 1
    assert text[error.value.start : error.value.end] == text[0]


def test_feedback_is_no_such_slip():
    assert curve("v = V - K*v/x", [2.0], V=3, K=1) == close([2])
    assert curve("y = A*(x - b*y)", [2.0], A=3, b=1) == close([1.5])
    assert curve("T = 3 + R*x*(1 + a*(T - 3))", [2.0], R=1, a=-0.5) == close([4])


def test_a_hopeless_implicit_law_spends_a_bounded_amount_of_work():
    x = np.linspace(0, 10, 60)
    y = np.random.default_rng(0).normal(np.sin(3 * x) + 2, 0.03)
    before = work_done()
    result = curvewright.fit("worm-like-chain", x, y)
    assert result.failed or result.findings
    assert 0 < work_done() - before < 6_000_000
