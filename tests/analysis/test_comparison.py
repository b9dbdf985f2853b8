import numpy as np
import pytest
from scipy import stats

import curvewright
from curvewright.analysis.comparison.standings import compare
from curvewright.fitting.observations import observe
from curvewright.fitting.request import FitRequest
from curvewright.fitting.run import run_fit
from curvewright.models.model import parse_model

X = np.linspace(0.5, 10, 60)
NOISE = np.random.default_rng(3).normal(0, 0.02, len(X))
DECAY = 2 * np.exp(-X / 2) + 0.02 + NOISE
DOUBLET = np.exp(-((X - 3.5) ** 2)) + 0.6 * np.exp(-((X - 6.5) ** 2) / 1.3) + NOISE
TWO_DECAYS = 3 * np.exp(-X / 0.6) + np.exp(-X / 4) + NOISE


def test_the_f_test_and_the_criteria_match_those_from_numpy():
    y = 1 + X + 0.001 * X**2 + NOISE
    line, parabola = curvewright.compare(["line", "quadratic"], X, y)
    small, large = (np.polyfit(X, y, degree, full=True)[1][0] for degree in (1, 2))
    ratio = (small - large) / (large / 57)
    assert line.test is None
    assert (parabola.test.name, parabola.test.against) == ("F", 0)
    assert parabola.test.p_value == pytest.approx(stats.f.sf(ratio, 1, 57))
    gain = 60 * np.log(small / large)
    assert line.bic - parabola.bic == pytest.approx(gain - np.log(60))
    assert line.aicc - parabola.aicc == pytest.approx(gain + 6 * 60 / 56 - 8 * 60 / 55)
    assert line.weight + parabola.weight == pytest.approx(1)


@pytest.mark.parametrize(
    ("small", "large", "y"),
    [
        ("B*exp(k*x)", "exponential-decay", DECAY),
        ("exponential-decay", "stretched-exponential", DECAY),
        ({"model": "exponential-decay", "fixed": {"tau": 2}}, "exponential-decay", DECAY),
        ({"model": "two-gaussians", "ties": {"sigma2": "sigma1"}}, "two-gaussians", DOUBLET),
    ],
)
def test_nesting_is_found_however_the_formulas_are_written(small, large, y):
    first, second = curvewright.compare([small, large], X, y, 0.02)
    gain = first.result.chi2 - second.result.chi2
    assert second.test.name == "likelihood ratio"
    assert second.test.p_value == pytest.approx(stats.chi2.sf(gain, 1))


@pytest.mark.parametrize(
    ("small", "large"),
    [
        ("decay-to-zero", "cubic"),
        ("exponential-decay", "poly6"),
        ("line", "exponential-decay"),
        ("exponential-decay", "A*exp(-(x/tau)^b) + a*x^2"),
        (
            {"model": "exponential-decay", "fixed": {"tau": 1, "c": 0}},
            {"model": "exponential-decay", "fixed": {"tau": 2}},
        ),
    ],
)
def test_fewer_parameters_alone_give_no_test(small, large):
    test = curvewright.compare([small, large], X, DECAY, 0.02)[1].test
    assert test is None or test.p_value is None


@pytest.mark.parametrize(
    ("models", "y"),
    [(["gaussian", "two-gaussians"], DOUBLET), (["exponential-decay", "double-decay"], TWO_DECAYS)],
)
def test_one_more_component_has_no_valid_test_and_says_so(models, y):
    test = curvewright.compare(models, X, y, 0.02)[1].test
    assert test.p_value is None
    assert "no effect" in test.caveat


def test_limits_poor_fits_and_robust_losses_are_named():
    limited = {"model": "exponential-decay", "limits": {"c": (0, None)}}
    pair = ["decay-to-zero", "exponential-decay"]
    assert "limit" in curvewright.compare([pair[0], limited], X, DECAY, 0.02)[1].test.caveat
    assert "poor" in curvewright.compare(pair, X, DECAY, 0.002)[1].test.caveat
    assert "robust" in curvewright.compare(pair, X, DECAY, loss="cauchy")[1].test.caveat


def test_a_failed_fit_is_never_the_best():
    failed, sound = curvewright.compare(["a*b*exp(-x/tau)", "line"], X, DECAY)
    assert np.isnan(failed.delta_aicc)
    assert (sound.delta_aicc, sound.weight) == (0, 1)


def test_fits_of_other_points_or_errors_are_refused():
    def fitted(y, sigma):
        request = FitRequest(parse_model("a*x"), observe([X], y, np.full(len(X), sigma)))
        return request, run_fit(request)

    for other in (fitted(DOUBLET, 0.02), fitted(DECAY, 0.03)):
        with pytest.raises(curvewright.InputError, match="same points and errors"):
            compare([fitted(DECAY, 0.02), other])
