"""Fits with no σ whose noise is uneven, and σ that depend on the curve."""

import numpy as np
import pytest
from scipy import optimize, stats

import curvewright
from curvewright.fitting.noise.law import Form, gains_behind, is_root_of_counts, law_behind
from curvewright.fitting.noise.selection import Residuals, _Likelihood
from tests.helpers import codes

T = np.linspace(0, 10, 80)
DECAY, CURVE = "A*exp(-x/tau)", 5 * np.exp(-T / 2)
PEAK, COUNTS = "A*exp(-(x-m)^2/(2*s^2)) + c", 300 * np.exp(-((T - 5) ** 2) / 0.5) + 10


def decay(x, A, tau):
    return A * np.exp(-x / tau)


def slopes(x, A, tau):
    return np.column_stack([decay(x, 1, tau), decay(x, A, tau) * x / tau**2])


def sandwich(jacobian, sigma):
    bread = np.linalg.inv(jacobian.T @ jacobian)
    return bread @ (jacobian.T * sigma**2) @ jacobian @ bread


def reweighted(y, sigma_at):
    values = (5, 2)
    for _ in range(30):
        sigma = sigma_at(decay(T, *values))
        values, covariance = optimize.curve_fit(decay, T, y, values, sigma, True, xtol=1e-13)
    return values, np.sqrt(covariance.diagonal())


def listed(mapping):
    return list(mapping.values())


@pytest.fixture
def percent():
    return np.random.default_rng(0).normal(CURVE, 0.05 * CURVE)


def test_values_stay_those_of_least_squares_and_errors_are_the_sandwich(percent):
    result = curvewright.fit(DECAY, T, percent)
    values, classical = optimize.curve_fit(decay, T, percent, (5, 2), xtol=1e-13)
    assert listed(result.values) == pytest.approx(values)
    assert listed(result.errors_rescaled) == pytest.approx(np.sqrt(classical.diagonal()), rel=1e-4)
    true = sandwich(slopes(T, *values), 0.05 * CURVE)
    assert result.covariance == pytest.approx(true, rel=0.3)
    assert result.errors["A"] > 2 * result.errors_rescaled["A"]
    assert (codes(result), result.remedy.label) == ([], "Weight the points")
    assert "% of y" in result.message


def test_even_noise_keeps_the_classical_errors():
    random = np.random.default_rng(1)
    fits = [curvewright.fit(DECAY, T, random.normal(CURVE, 0.1)) for _ in range(100)]
    assert sum(each.errors == each.errors_rescaled for each in fits) >= 95


@pytest.mark.parametrize("scale", [1e-30, -1.0, 1e30])
def test_the_law_holds_in_any_unit_and_with_either_sign(percent, scale):
    plain, scaled = (curvewright.fit(DECAY, T, each * percent) for each in (1, scale))
    assert scaled.errors["tau"] == pytest.approx(plain.errors["tau"], rel=1e-3)


def test_fitted_weights_approach_the_true_ones(percent):
    result = curvewright.fit(DECAY, T, percent, weights="fitted")
    values, errors = reweighted(percent, lambda curve: 0.05 * curve)
    assert listed(result.values) == pytest.approx(values, rel=2e-3)
    assert listed(result.errors) == pytest.approx(errors, rel=0.2)
    assert result.minos()["tau"].plus == pytest.approx(result.errors["tau"], rel=0.05)


@pytest.mark.parametrize(("row", "size"), [(3, 1.6), (70, 1.6), (40, 0.4)])
def test_an_outlier_is_judged_by_the_scatter_around_it(percent, row, size):
    percent[row] *= size
    assert curvewright.fit(DECAY, T, percent).remedy.rows == (row,)


def test_one_bad_point_is_no_noise_law():
    y = np.random.default_rng(2).normal(CURVE, 0.05)
    y[1] += 1
    result = curvewright.fit(DECAY, T, y)
    assert (result.uneven, result.remedy.rows) == (None, (1,))


@pytest.mark.parametrize("count", [40, 200])
def test_a_wrong_model_is_no_noise_law(count):
    x = np.linspace(0, 10, count)
    y = np.random.default_rng(3).normal(5 * np.exp(-x / 3) + 4 * np.exp(-x / 0.6), 0.01)
    result = curvewright.fit(DECAY, x, y)
    assert result.uneven is None
    assert result.findings


def test_counts_are_recognised_and_have_no_outliers():
    y = np.random.default_rng(4).poisson(COUNTS - 9.7)
    result = curvewright.fit(PEAK, T, y)
    assert (codes(result), result.remedy.label) == ([], "Use Poisson errors")


def test_analyses_follow_the_law(percent):
    result = curvewright.fit(DECAY, T, percent)
    for name, profile in result.minos().items():
        assert (profile.minus + profile.plus) / 2 == pytest.approx(result.errors[name], rel=0.03)
    for name, spread in result.bootstrap(400).spreads.items():
        assert (spread.minus + spread.plus) / 2 == pytest.approx(result.errors[name], rel=0.2)
    region = result.contour("A", "tau").regions[0]
    steps = region.points - listed(result.values)
    distances = np.vecdot(steps @ np.linalg.inv(result.covariance), steps)
    assert distances == pytest.approx(region.rise, rel=0.25)
    pulls = result.pulls().values
    assert [pulls[:20].std(), pulls[-20:].std()] == pytest.approx([1, 1], abs=0.4)
    bands = result.bands(T[[0, 30]])
    own = np.sqrt(bands.prediction**2 - bands.confidence**2)
    assert own == pytest.approx(0.05 * CURVE[[0, 30]], rel=0.25)


def test_a_global_fit_has_the_sandwich_of_all_its_points():
    random, heights = np.random.default_rng(5), (5, 40, 1)
    runs = [(T, random.normal(h * CURVE, 0.05 * h * CURVE)) for h in heights]
    found = curvewright.fit_global(DECAY, runs, ["tau"])
    jacobian, sigma = np.zeros((3 * len(T), 4)), []
    for index, each in enumerate(found.results.values()):
        rows = slice(index * len(T), (index + 1) * len(T))
        jacobian[rows, [index, 3]] = slopes(T, *each.values.values())
        sigma += [each.uneven.absolute.sigma(T, each.model.evaluate([T], each.weighted_at))]
    wanted = np.sqrt(sandwich(jacobian, np.concatenate(sigma)).diagonal())
    errors = [each.errors["A"] for each in found.results.values()] + [found.errors["tau"]]
    assert errors == pytest.approx(wanted, rel=1e-3)
    assert np.concatenate(sigma) == pytest.approx(0.05 * np.outer(heights, CURVE).ravel(), rel=0.3)
    assert not found.findings


def test_uneven_noise_buys_no_further_term():
    random, x = np.random.default_rng(6), np.geomspace(1, 100, 30)
    tests = [
        curvewright.compare(["a*x", "a*x + b*x^2"], x, random.normal(x, 0.05 * x))[1].test
        for _ in range(60)
    ]
    assert sum(each.p_value < 0.05 for each in tests) <= 8


def test_setting_outliers_aside_equals_refitting_without_them():
    random = np.random.default_rng(7)
    x, values = np.linspace(1, 9, 20), random.normal(size=20)
    values[[4, 11]] += 40, -25
    variances, design = 1 + x**2 / 9, np.vander(x, 2)
    likelihood = _Likelihood(Residuals(x, x, values, design.T, 0 * x, 0 * x, False), 2)

    def by_hand(variance):
        both = np.column_stack([design, np.eye(20)[:, [4, 11]]]) / np.sqrt(variance)[:, None]
        squares = np.linalg.lstsq(both, values / np.sqrt(variance))[1][0]
        return 16 * np.log(squares) + np.log(variance).sum() + np.linalg.slogdet(both.T @ both)[1]

    even, uneven = likelihood.of(np.array([np.ones(20), variances]))
    assert uneven - even == pytest.approx(by_hand(variances) - by_hand(np.ones(20)))


@pytest.mark.parametrize("constant", [None, 0.02])
def test_a_percentage_is_of_the_curve(constant):
    y = np.random.default_rng(8).normal(CURVE, (constant or 0) + 0.1 * CURVE)
    result = curvewright.fit(DECAY, T, y, constant, percent=10)
    values, errors = reweighted(y, lambda curve: (constant or 0) + 0.1 * curve)
    assert listed(result.values) == pytest.approx(values, rel=1e-5)
    assert listed(result.errors) == pytest.approx(errors, rel=1e-4)
    assert result.minos()["A"].plus == pytest.approx(errors[0], rel=0.05)


def test_a_sigma_of_root_n_stays_chi2_with_a_finding():
    y = np.random.default_rng(9).poisson(COUNTS).astype(float)
    result, counted = (
        curvewright.fit(PEAK, T, y, np.sqrt(y)),
        curvewright.fit(PEAK, T, y, noise="poisson"),
    )
    assert result.values["c"] < counted.values["c"] - 0.5
    assert (codes(result)[0], result.remedy.label) == ("sigma-from-data", "Use Poisson errors")
    rates = curvewright.fit(PEAK, T, y / 60, np.sqrt(y) / 60, sigma_of_curve=True)
    assert 60 * rates.values["c"] == pytest.approx(counted.values["c"], rel=1e-4)
    assert 60 * rates.errors["c"] == pytest.approx(counted.errors["c"], rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_sigma_is_traced_to_y_only_if_it_came_from_there(seed):
    random = np.random.default_rng(seed)
    y, counts = random.normal(CURVE, 0.1 * CURVE), random.poisson(COUNTS - 9).astype(float)
    assert law_behind(0.1 * CURVE, y) is law_behind(np.sqrt(COUNTS - 9), counts) is None
    assert law_behind(random.uniform(1, 2, len(y)), y) is None
    one_digit = np.array([float(f"{0.2 * each:.1g}") for each in y])
    assert law_behind(one_digit, y).slope == pytest.approx(0.2, rel=0.03)
    for sigma in (one_digit, 0.1 * y, np.full(len(y), 0.1), random.uniform(1, 2, len(y)).round(1)):
        assert gains_behind(sigma, y.round(1)) is None
    assert law_behind(0.02 + 0.1 * y, y).form == Form.ADDED
    assert law_behind(np.sqrt(counts), counts - 7).origin == pytest.approx(-7)
    assert is_root_of_counts(np.sqrt(counts).round(1), counts)
    assert is_root_of_counts(np.sqrt(counts.clip(1)), counts)
    assert not is_root_of_counts(1.2 * np.sqrt(counts), counts)


def test_the_side_of_an_error_bar_that_faces_the_curve_counts():
    y = np.random.default_rng(10).normal(CURVE, 0.2)

    def pulls(values):
        misses = decay(T, *values) - y
        return misses / np.where(misses > 0, 0.1, 0.4)

    result = curvewright.fit(DECAY, T, y, 0.1, sigma_minus=0.4)
    wanted = optimize.least_squares(pulls, (5, 2), xtol=1e-14, ftol=1e-14)
    assert listed(result.values) == pytest.approx(wanted.x, rel=1e-5)
    assert result.chi2 == pytest.approx(2 * wanted.cost)


def test_means_with_their_sd_and_n_give_the_fit_of_all_the_replicates():
    random, x = np.random.default_rng(11), np.linspace(0, 6, 7)
    numbers = np.array([3, 5, 2, 4, 3, 6, 3])
    groups = [random.normal(decay(at, 5, 2), 0.2, n) for at, n in zip(x, numbers, strict=True)]
    means, sd = np.array([[each.mean(), each.std(ddof=1)] for each in groups]).T
    result = curvewright.fit(DECAY, x, means, sd=sd, replicates=numbers)
    values, covariance = optimize.curve_fit(
        decay, x.repeat(numbers), np.concatenate(groups), (5, 2)
    )
    assert listed(result.values) == pytest.approx(values, rel=1e-5)
    assert listed(result.errors) == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)
    assert result.scatter_dof == numbers.sum() - 2


def test_replicates_that_agree_better_than_their_means_are_not_pooled():
    y = np.random.default_rng(12).normal(CURVE, 0.2)
    result = curvewright.fit(DECAY, T, y, sd=0.01, replicates=3)
    assert result.errors == pytest.approx(curvewright.fit(DECAY, T, y).errors)


def test_an_estimated_scatter_brings_t_and_f():
    x = np.arange(5.0)
    result = curvewright.fit("a*x + b", x, [0.9, 3.2, 4.8, 7.1, 9.0])
    t = stats.t.ppf(stats.norm.cdf(1), 3)
    assert result.minos()["a"].plus == pytest.approx(t * result.errors["a"], rel=1e-3)
    for region in result.contour("a", "b").regions:
        steps = region.points - listed(result.values)
        distances = np.vecdot(steps @ np.linalg.inv(result.covariance), steps)
        assert distances == pytest.approx(2 * stats.f.ppf(region.level, 2, 3), rel=5e-3)
    spread = result.bootstrap(3000).spreads["a"]
    assert (spread.plus + spread.minus) / 2 == pytest.approx(t * result.errors["a"], rel=0.06)


def test_errors_that_x_and_y_share_give_the_fit_of_the_readings():
    random, current = np.random.default_rng(13), np.linspace(2, 10, 40)
    i, u = random.normal(current, 0.05), random.normal(3 * current + 0.1 * current**2, 0.05)
    direct = curvewright.fit("R*x + k*x^2", i, u, 0.05, sigma_x=0.05)
    by_i, sigma = -u / i**2 * 0.05, np.hypot(u / i**2 * 0.05, 0.05 / i)
    ratio = curvewright.fit("R + k*x", i, u / i, sigma, sigma_x=0.05, xy_correlation=by_i / sigma)
    assert ratio.errors == pytest.approx(direct.errors, rel=0.03)
    assert ratio.values["k"] == pytest.approx(direct.values["k"], abs=0.4 * direct.errors["k"])


@pytest.mark.parametrize(
    ("formula", "true", "sigma", "share", "least", "most"),
    [
        (DECAY, {"A": 500, "tau": 3}, 0, 0.05, 0.68, 1),
        (DECAY, {"A": 500, "tau": 3}, 10, 0, 0, 0.17),
        ("a*x + b", {"a": 2, "b": 1}, 0.3, 0, 0, 0.07),
    ],
)
def test_six_points_show_a_percentage_where_it_matters(formula, true, sigma, share, least, most):
    random, x = np.random.default_rng(0), np.linspace(0, 10, 6)
    curve = curvewright.simulate(formula, x, true).y
    draws = random.normal(curve, sigma + share * curve, (200, 6))
    fits = (curvewright.fit(formula, x, y, start=true, solver="lm") for y in draws)
    assert least <= np.mean([each.uneven is not None for each in fits]) <= most
