"""Convolutions with a measured response and with a Gaussian, against plain references."""

import numpy as np
import pytest
from scipy import special
from scipy.integrate import quad

import curvewright
from curvewright.models.language.tokens import FormulaError
from curvewright.models.measured import Measured, Response
from curvewright.models.model import parse_model

T = np.arange(400) * 0.05
PULSE = 1000 * np.exp(-(((T - 2) / 0.3) ** 2)) * (1 + T) + 3
DECAY = "convolve(a*exp(-x/tau), irf, s)"
TRUE = {"a": 900.0, "tau": 1.7, "s": 0.031}


def by_hand(kernel, response, shift, t):
    """The trapezoid rule, with the response scaled to sum 1 and shifted linearly."""
    count, step = len(t), (t[-1] - t[0]) / (len(t) - 1)
    padded = np.r_[0, response / response.sum(), 0]
    shifted = np.interp(np.arange(count) - shift / step, np.arange(-1, count + 1), padded)
    samples = kernel(np.arange(count) * step) * np.r_[0.5, np.ones(count - 1)]
    return np.convolve(shifted, samples)[:count]


def decay(t=T, response=PULSE, *, a, tau, s):
    return by_hand(lambda lag: a * np.exp(-lag / tau), response, s, t)


def with_response(text, x=T, values=PULSE, variables=("x",)):
    return parse_model(
        text, variables, measured=Measured(responses=(Response.of("irf", x, values),))
    )


KERNELS = {
    "a*exp(-x/tau)": lambda t, a, tau: a * np.exp(-t / tau),
    "exp(a - x/tau)": lambda t, a, tau: np.exp(a - t / tau),
    "a*exp(x/tau/9)": lambda t, a, tau: a * np.exp(t / tau / 9),
    "exp(-(x/tau)^a)": lambda t, a, tau: np.exp(-((t / tau) ** a)),
    "exp(-x/tau)*(1 + a*cos(3*x)) + a": lambda t, a, tau: (
        np.exp(-t / tau) * (1 + a * np.cos(3 * t)) + a
    ),
    "a*sin(x/tau)/(x/tau)^1": lambda t, a, tau: a * np.sinc(t / tau / np.pi),
}


@pytest.mark.parametrize("shift", [0.012, -0.37, 1.234, -30.01, 30.01])
@pytest.mark.parametrize("kernel", KERNELS)
def test_values_and_derivatives(kernel, shift):
    def exact(a, tau, s):
        return by_hand(lambda t: KERNELS[kernel](t, a, tau), PULSE, s, T)

    model, values = with_response(f"convolve({kernel}, irf, s)"), {"a": 0.7, "tau": 1.3, "s": shift}
    assert model.evaluate([T], values) == pytest.approx(exact(**values), abs=1e-11)
    for name, row in zip(model.parameters, model.jacobian([T], values), strict=True):
        ahead, behind = (exact(**values | {name: values[name] + h}) for h in (1e-6, -1e-6))
        assert row == pytest.approx((ahead - behind) / 2e-6, abs=1e-7)


@pytest.mark.parametrize("text", [DECAY, "convolve(a*exp(-(x/tau)^1.0001), irf, s)"])
def test_no_choice_of_points_or_of_candidates_changes_the_curve(text):
    t = np.linspace(0, 20, 20_000)
    model = with_response(text, t, np.exp(-(((t - 2) / 0.3) ** 2)))
    whole, rng = model.evaluate([t], TRUE), np.random.default_rng(0)
    for some in (slice(9000, None), slice(None, None, -7), rng.integers(0, len(t), 50), [3000]):
        assert model.evaluate([t[some]], TRUE) == pytest.approx(whole[some], abs=1e-9)
    rows = model.vector(TRUE) * rng.uniform(0.1, 9, (8, 3))
    together = model.value_program.run(rows.T[:, :, None], [t[::99]])[0]
    np.testing.assert_allclose(together, [model.evaluate([t[::99]], it) for it in rows], atol=1e-8)


def test_the_curve_is_zero_before_the_table_and_goes_on_after_it():
    found = with_response(DECAY).evaluate([np.array([-1.0, 25, 30, 1e9])], TRUE)
    assert found[0] == 0
    assert found[2] / found[1] == pytest.approx(np.exp(-5 / 1.7), rel=1e-3)
    assert np.isnan(found[3])


@pytest.mark.parametrize("kernel", ["exp(-x)", "exp(-sqrt(x))"])
def test_nothing_arrives_before_a_response_with_no_background(kernel):
    found = with_response(f"convolve({kernel}, irf)", T, (PULSE - 3).round()).evaluate([T], [])
    assert not found[T < 1].any()
    assert found.min() == 0


def test_a_second_variable_and_an_integral_around_it():
    model = with_response("convolve(a*exp(-t*q/tau), irf, s)", variables=("t", "q"))
    found = model.evaluate([np.tile(T, 2), np.repeat([1.0, 2.0], len(T))], TRUE)
    assert found == pytest.approx(np.r_[decay(**TRUE), decay(**TRUE | {"tau": 0.85})])
    outside = with_response("integral(convolve(exp(-k*x), irf), k, 1, 2)").evaluate([T[::40]], [])
    inside = with_response("convolve(integral(exp(-k*x), k, 1, 2), irf)").evaluate([T[::40]], [])
    assert outside == pytest.approx(inside, abs=1e-10)


def test_rows_may_descend_repeat_or_be_rounded():
    exact = decay(**TRUE)
    assert with_response(DECAY, T[::-1], PULSE[::-1]).evaluate([T], TRUE) == pytest.approx(exact)
    twice = with_response(DECAY, np.tile(T, 2), np.tile(PULSE, 2))
    assert twice.evaluate([T], TRUE) == pytest.approx(exact)
    t = np.arange(400) * 0.0274348
    rounded = with_response(DECAY, t.round(3), PULSE).evaluate([t.round(3)], TRUE)
    assert rounded == pytest.approx(decay(t, **TRUE), rel=1e-3)


def test_gaps_and_uneven_steps_are_interpolated():
    exact, rng = decay(**TRUE), np.random.default_rng(0)
    kept = (rng.random(len(T)) > 0.1) & ((T < 8) | (T > 12)) | (T == 0)
    gappy = with_response(DECAY, T[kept], PULSE[kept])
    assert gappy.evaluate([T[kept]], TRUE) == pytest.approx(exact[kept], abs=0.003 * exact.max())
    t = np.r_[np.linspace(0, 4, 150), np.geomspace(4.1, 19.95, 60)]
    uneven = with_response(DECAY, t, np.interp(t, T, PULSE)).evaluate([T], TRUE)
    assert uneven == pytest.approx(exact, abs=0.005 * exact.max())
    short = with_response(DECAY, T, np.where(T < 5, PULSE, np.nan)).evaluate([T], TRUE)
    assert short == pytest.approx(decay(T, PULSE * (T < 5), **TRUE))


@pytest.mark.parametrize(
    ("x", "values", "cause"),
    [
        (T, 0 * T, "adds up to about 0"),
        (T, np.gradient(PULSE), "adds up to about 0"),
        (T, np.nan * T, "needs a number"),
        (T, np.where(T == 1, np.inf, PULSE), "infinite"),
        (T, np.where(abs(T - 2) < 0.3, np.nan, PULSE), "no values from x = 1.65 to 2.3"),
        (np.r_[T, 1e7], np.r_[PULSE, 0], "too uneven"),
    ],
)
def test_a_bad_response_is_refused_with_its_cause(x, values, cause):
    with pytest.raises(FormulaError, match=cause) as error:
        with_response(DECAY, x, values)
    assert DECAY[error.value.start : error.value.end] == "irf"


BROADENED = {
    "step(x - a)*exp(-(x - a)/b)": lambda u, a, b: (u > a) * np.exp(-abs(u - a) / b),
    "if(x < a, exp(x/b), 0) + 2": lambda u, a, b: (u < a) * np.exp(min(u, a) / b) + 2,
    "(x > a)*(1 - exp(-x*b))": lambda u, a, b: (u > a) * (1 - np.exp(-u * b)),
    "1/(1 + exp((x - a)/b*100))": lambda u, a, b: special.expit((a - u) / b * 100),
    "b/((x - a)^2 + (b/1000)^2)": lambda u, a, b: b / ((u - a) ** 2 + (b / 1000) ** 2),
    "step(x - a)*exp(-x/b)*cos(5*x)": lambda u, a, b: (u > a) * np.exp(-u / b) * np.cos(5 * u),
    "b*sqrt(max(x - a, 0))": lambda u, a, b: b * np.sqrt(max(u - a, 0)),
    "step(x - a)*exp(-((x - a)/b)^0.6)": lambda u, a, b: (
        (u > a) * np.exp(-((abs(u - a) / b) ** 0.6))
    ),
    "(x > a)*sqrt(x - a)*b": lambda u, a, b: b * np.sqrt(max(u - a, 0)),
}


@pytest.mark.parametrize("text", BROADENED)
def test_broadening(text):
    def exact(a, b, s):
        def at(x):
            def integrand(u):
                return BROADENED[text](u, a, b) * np.exp(-(((x - u) / s) ** 2) / 2)

            ends = np.clip([x - 9 * s, a, x + 9 * s], x - 9 * s, x + 9 * s)
            return sum(
                quad(integrand, *ends[n : n + 2], epsabs=1e-13, epsrel=1e-12, limit=200)[0]
                for n in (0, 1)
            )

        return np.array([*map(at, x)]) / s / np.sqrt(2 * np.pi)

    x, values = np.array([-3, 0.1, 0.55, 0.9, 1.7, 6]), {"a": 0.6, "b": 1.1, "s": 0.25}
    model = parse_model(f"broaden({text}, s)")
    assert model.evaluate([x], values) == pytest.approx(exact(**values), rel=1e-8, abs=1e-10)
    with np.errstate(all="ignore"):
        *parts, _ = model.jacobian_program((0, 1, 2)).run(model.vector(values), [x])
    for name, scale, shape in zip(model.parameters, parts[:3], parts[3:], strict=True):
        ahead, behind = (exact(**values | {name: values[name] + h}) for h in (1e-5, -1e-5))
        assert scale * shape == pytest.approx((ahead - behind) / 2e-5, rel=1e-4, abs=1e-4)


def test_a_decay_far_shorter_than_the_gaussian_keeps_its_area():
    x = np.linspace(-50, 50, 2001)
    found = parse_model("broaden(step(x)*exp(-x/tau), s)").evaluate([x], [1e-4, 2])
    assert np.trapezoid(found, x) == pytest.approx(1e-4)


def test_data_can_be_simulated_with_a_response_of_any_name():
    simulated = curvewright.simulate(DECAY, {"t": T, "lamp": PULSE}, TRUE)
    assert simulated.y == pytest.approx(decay(**TRUE))


@pytest.fixture(scope="module")
def counts():
    return np.random.default_rng(0).poisson(decay(**TRUE) + 5).astype(float)


def test_rows_left_out_of_the_fit_still_count_in_the_response(counts):
    y = np.where((T > 2.2) & (np.arange(len(T)) % 5 > 0), counts, np.nan)
    x = {"t": T, "irf": PULSE}
    result = curvewright.fit("lifetime", x, y, noise="poisson", folds=4, hold_out=0.2)
    values = result.values
    exact = decay(a=values["A"], tau=values["tau"], s=values["shift"]) + values["c"]
    assert result.model.evaluate([T], values) == pytest.approx(exact)
    assert abs(values["tau"] - TRUE["tau"]) < 3 * result.errors["tau"]
