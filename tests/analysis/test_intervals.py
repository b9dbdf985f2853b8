"""Profiles, contours, the landscape, the bootstrap and pulls, against independent references."""

import math
import pickle

import numpy as np
import pytest
from iminuit import Minuit, cost
from scipy import optimize, stats

import curvewright
from curvewright import InputError
from curvewright.analysis.uncertainty import bootstrap, contours, landscape, profiles, study
from curvewright.errors import Cancelled

X = np.linspace(0, 4, 14)
Y = np.random.default_rng(5).normal(10 * np.exp(-X / 1.5) + 1, 0.6)
DECAY = "A*exp(-x/tau) + c"


def decay(x, A, tau, c):
    return A * np.exp(-x / tau) + c


def minuit_at(result, function):
    minuit = Minuit(function, **result.values)
    minuit.strategy, minuit.tol = 2, 1e-5
    return minuit.migrad()


@pytest.fixture(scope="module")
def fitted():
    return curvewright.fit(DECAY, X, Y, 0.6)


def test_minos_agrees_with_minuit_on_its_own_cost(fitted):
    reference = minuit_at(fitted, cost.LeastSquares(X, Y, 0.6, decay)).minos().merrors
    found = fitted.minos()
    for name, each in found.items():
        wanted = -reference[name].lower, reference[name].upper
        assert (each.minus, each.plus) == pytest.approx(wanted, rel=3e-3)
        assert np.interp(each.interval, each.grid, each.rise) == pytest.approx(1, abs=2e-3)
    assert "lopsided" in found["tau"].hint


def test_minos_of_counts_agrees_with_minuit():
    counts = np.random.default_rng(2).poisson(6 * np.exp(-X / 1.5))
    result = curvewright.fit("A*exp(-x/tau)", X, counts, noise="poisson")
    minuit = minuit_at(result, lambda A, tau: cost.poisson_chi2(counts, decay(X, A, tau, 0)))
    for name, wanted in minuit.minos().merrors.items():
        each = result.minos(name)[name]
        assert (each.minus, each.plus) == pytest.approx((-wanted.lower, wanted.upper), rel=3e-3)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_no_analysis_depends_on_the_units(fitted, scale):
    scaled = curvewright.fit(DECAY, X / scale, Y * scale, 0.6 * scale)
    plain, found = fitted.minos()["tau"], scaled.minos()["tau"]
    assert np.array(found.interval) * scale == pytest.approx(plain.interval, rel=1e-3)
    regions = [each.contour("A", "tau").regions[0].points for each in (fitted, scaled)]
    assert regions[1] * [1 / scale, scale] == pytest.approx(regions[0], rel=5e-3)
    spreads = [each.bootstrap(40).spreads["tau"].interval() for each in (fitted, scaled)]
    assert np.array(spreads[1]) * scale == pytest.approx(spreads[0], rel=1e-3)


@pytest.mark.parametrize(
    "errors",
    [
        {},
        {"sigma": 3.0, "rescale_errors": True},
        {"sigma": 0.6, "shared_offset": 1.0},
        {"sigma": 0.6, "constraints": {"c0": (9, 0.1)}},
        {"covariance": 0.4 * 0.5 ** np.abs(np.subtract.outer(range(14), range(14)))},
    ],
)
def test_a_linear_model_has_intervals_equal_to_its_errors(errors):
    result = curvewright.fit("poly5", X + 1, Y, **errors)
    t = 1 if result.error_source == "given" else stats.t.ppf(stats.norm.cdf(1), result.dof)
    for name, each in result.minos().items():
        assert (each.minus, each.plus) == pytest.approx((t * result.errors[name],) * 2, rel=1e-3)
        assert not each.hint


def test_a_tied_fit_can_be_analysed_in_another_process():
    result = curvewright.fit(DECAY, X, Y, 0.6, ties={"c": "A/10"})
    copied = pickle.loads(pickle.dumps(result))
    assert list(copied.minos()) == ["A", "tau"]
    spreads = copied.bootstrap(30).spreads
    assert spreads["c"].samples == pytest.approx(spreads["A"].samples / 10)


def test_a_penalised_fit_has_pulls_and_an_inverse_but_no_intervals():
    result = curvewright.fit("poly2", X, Y, penalty="ridge", alpha=0.1)
    assert len(result.pulls().values) == len(X)
    assert result.predict(result.invert(5).x).value == pytest.approx([5])
    with pytest.raises(InputError, match="penalty"):
        result.minos()


def test_an_interval_ends_at_a_limit(fitted):
    limit = fitted.values["c"] - 0.2 * fitted.errors["c"]
    each = curvewright.fit(DECAY, X, Y, 0.6, limits={"c": (limit, None)}).minos("c")["c"]
    assert each.interval == pytest.approx((limit, fitted.minos("c")["c"].interval[1]), rel=1e-3)
    assert "lower limit" in each.hint
    pressed = curvewright.fit(DECAY, X, Y, 0.6, limits={"c": (2, None)}).minos("c")["c"]
    assert pressed.minus == 0 < pressed.plus


def test_an_interval_that_the_data_leave_open_is_infinite():
    y = 10 - 0.05 * X + 0.1 * (-1.0) ** np.arange(14)
    result = curvewright.fit("A*exp(-x/tau)", X, y, 0.5, solver="lm", start={"A": 10, "tau": 90})
    each = result.minos("tau")["tau"]
    assert each.plus == math.inf > each.minus
    assert "no upper bound" in each.hint
    assert not result.contour("tau", "A").regions[0].closed


def test_a_contour_lies_where_the_refitted_cost_has_risen_by_its_level(fitted):
    for region, rise in zip(fitted.contour("tau", "c").regions, (2.2957, 6.1801), strict=True):
        assert region.rise == pytest.approx(rise, abs=1e-3)
        for tau, c in region.points:
            shape = np.exp(-X / tau)
            chi2 = np.linalg.lstsq(shape[:, None], Y - c)[1][0] / 0.36
            assert chi2 - fitted.chi2 == pytest.approx(rise, abs=0.01)


def test_the_landscape_holds_the_cost_and_the_whole_path():
    result = curvewright.fit(DECAY, X, Y, 0.6, solver="lm", start={"A": 90, "tau": 9, "c": 0})
    found = result.landscape("A", "tau")
    curve = decay(X, found.x[5], found.y[40], result.values["c"])
    assert found.cost[40, 5] == pytest.approx(np.sum((Y - curve) ** 2) / 0.36)
    assert found.path[0].tolist() == [90, 9]
    assert found.x[0] < found.path[:, 0].min() < 90 < found.x[-1]


def test_many_points_take_short_cuts_that_change_nothing():
    x = np.linspace(0, 4, 60_000)
    y = np.random.default_rng(1).normal(decay(x, 10, 1.5, 1), 0.1)
    result = curvewright.fit(DECAY, x, y, 0.1, constraints={"c": (1, 0.002)})

    def chi2(A, tau, c):
        return np.sum((y - decay(x, A, tau, c)) ** 2) / 0.01 + ((c - 1) / 0.002) ** 2

    for tau in result.minos("tau")["tau"].interval:
        low = optimize.minimize(lambda p, t=tau: chi2(p[0], t, p[1]), [10, 1], method="Nelder-Mead")
        assert low.fun - result.chi2 == pytest.approx(1, abs=0.03)
    near = [(result.values[n] + k * result.errors[n] for k in (-5, 5)) for n in ("A", "tau")]
    found = result.landscape("A", "tau", [tuple(each) for each in near])
    exact = chi2(found.x[3], found.y[9], result.values["c"]) - result.chi2
    assert found.sampled
    assert found.cost[9, 3] - result.chi2 == pytest.approx(exact, rel=0.1)
    spread = result.bootstrap(300).spreads["tau"]
    assert (spread.minus + spread.plus) / 2 == pytest.approx(result.errors["tau"], rel=0.15)


LONG = np.linspace(0.1, 6, 80)
CURVE = 30 * np.exp(-LONG / 1.6)
RANDOM = np.random.default_rng(8)
NOISY = RANDOM.normal(CURVE, 0.5)
NOISES = {
    "unknown": {"y": NOISY},
    "given": {"y": NOISY, "sigma": 2.0},
    "rescaled": {"y": NOISY, "sigma": 2.0, "rescale_errors": True},
    "tolerances": {"y": RANDOM.normal(CURVE, LONG / 9), "sigma": LONG, "tolerances": True},
    "matrix": {"y": NOISY, "covariance": 0.25 * 0.6 ** abs(np.subtract.outer(*[range(80)] * 2))},
    "shared": {"y": NOISY, "sigma": 0.5, "shared_scale": 0.05, "shared_offset": 0.3},
    "x errors": {"y": NOISY, "sigma": 0.5, "sigma_x": 0.05},
    "poisson": {"y": RANDOM.poisson(CURVE), "noise": "poisson"},
    "binomial": {"y": RANDOM.binomial(20, CURVE / 40), "noise": "binomial", "trials": 20},
    "robust": {"y": NOISY + 9 * (np.arange(80) % 16 == 7), "loss": "cauchy"},
    "outside": {"y": NOISY, "sigma": 0.5, "constraints": {"tau": (1.6, 0.01)}},
}


@pytest.mark.parametrize("noise", NOISES)
def test_every_noise_model_gives_the_same_errors_three_ways(noise):
    result = curvewright.fit("A*exp(-x/tau)", LONG, **NOISES[noise])
    spreads = result.bootstrap(250).spreads
    for name, each in result.minos().items():
        error = result.errors[name]
        assert (each.minus + each.plus) / 2 == pytest.approx(error, rel=0.15)
        assert (spreads[name].minus + spreads[name].plus) / 2 == pytest.approx(error, rel=0.25)


def test_resampled_points_agree_with_scipy_and_follow_the_seed():
    y = np.random.default_rng(3).normal(2 * LONG, LONG**2 / 10)
    result = curvewright.fit("a*x + b", LONG, y)
    wanted = stats.bootstrap(
        (LONG, y), lambda x, y: np.polyfit(x, y, 1)[0], paired=True, n_resamples=800, rng=1
    )
    samples = result.bootstrap(800, resample="points").spreads["a"].samples
    assert samples.std() == pytest.approx(wanted.standard_error, rel=0.1)
    first, again, other = (result.bootstrap(20, seed).spreads["a"].interval() for seed in (1, 1, 2))
    assert first == again != other


def test_pulls_are_standard_normal_for_gaussian_noise_and_for_few_counts():
    x = np.linspace(0, 4, 5000)
    random, curve = np.random.default_rng(0), decay(x, 3, 1.5, 0.2)
    for data in (
        {"y": random.normal(curve, 0.3)},
        {"y": random.poisson(curve), "noise": "poisson"},
    ):
        found = curvewright.fit(DECAY, x, **data).pulls()
        assert stats.kstest(found.values, "norm").pvalue > 0.01
        assert found.counts.sum() == 5000
        assert found.observed[[0, -1]].tolist() == [found.values.min(), found.values.max()]
        assert ((found.low < found.expected) & (found.expected < found.high)).all()


def test_the_prediction_band_holds_68_percent_of_new_points():
    x, random = np.linspace(0, 4, 4000), np.random.default_rng(6)
    sigma = 0.1 + x / 4

    def measured():
        return random.normal(decay(random.normal(x, 0.03), 10, 1.5, 1), sigma)

    bands = curvewright.fit(DECAY, x, measured(), sigma, sigma_x=0.03).bands(x)
    inside = np.abs(measured() - bands.value) < bands.prediction
    assert inside.reshape(4, -1).mean(axis=1) == pytest.approx(0.683, abs=0.045)


@pytest.mark.parametrize(
    "analysis",
    [
        profiles.profiles,
        bootstrap.bootstrap,
        lambda each: contours.contours(each, ("A", "tau")),
        lambda each: landscape.landscape(each, ("A", "tau")),
    ],
)
def test_an_analysis_reports_progress_and_stops(fitted, analysis):
    shares = []
    with pytest.raises(Cancelled):
        analysis(study.Study(fitted.request, fitted, shares.append, lambda: len(shares) > 1))
    assert 0 <= shares[0] < shares[1] < 1


def test_what_cannot_be_analysed_is_refused_with_the_reason(fitted):
    exact = curvewright.fit("a*x + b", X, 2 * X + 1)
    locked = curvewright.fit(DECAY, X, Y, fixed={"c": 1})
    changed = curvewright.fit(DECAY, X, y := Y.copy())
    y += 1
    for ask, reason in (
        (exact.minos, "no scatter"),
        (lambda: locked.minos("c"), "locked"),
        (lambda: fitted.contour("A", "A"), "two different"),
        (lambda: fitted.contour("A", "tua"), "Did you mean tau"),
        (lambda: fitted.bootstrap(3), "repeats"),
        (curvewright.fit("a*b*x", X, Y).minos, "do not determine"),
        (changed.pulls, "changed since the fit"),
    ):
        with pytest.raises(InputError, match=reason):
            ask()
