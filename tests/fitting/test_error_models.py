"""Each cost against an independent reference."""

import numpy as np
import odrpack
import pytest
from iminuit import Minuit
from iminuit import cost as minuit_cost
from scipy import optimize, stats

import curvewright
from tests.helpers import codes, reference_cases

X = np.linspace(0.2, 6, 30)


def random(seed=0):
    return np.random.default_rng(seed)


def decay(x, a, tau):
    return a * np.exp(-x / tau)


def values(result):
    return np.array(list(result.values.values()))


def errors(result):
    return np.array(list(result.errors.values()))


def minimised(function, *start):
    minuit = Minuit(function, *start)
    minuit.tol, minuit.strategy = 1e-6, 2
    return minuit.migrad().hesse()


def test_pearsons_points_with_yorks_weights(shared):
    ((_, arguments),) = reference_cases(shared / "cases/york")
    table = np.genfromtxt(shared / "cases/york/pearson_york.csv", delimiter=",", names=True)
    result = curvewright.fit(*arguments, sigma_x=table["sigma_x"])
    assert result.values == pytest.approx({"a": 5.47991, "b": -0.480533}, abs=1e-6)
    assert result.errors == pytest.approx({"a": 0.29497, "b": 0.057985}, rel=2e-5)
    assert result.chi2 == pytest.approx(11.8664, abs=1e-4)


@pytest.mark.parametrize("solver", ["auto", "lm", "migrad"])
@pytest.mark.parametrize(
    ("formula", "function", "true"),
    [
        ("a*exp(-x/tau)", decay, {"a": 3, "tau": 1.5}),
        ("a*sin(w*x)", lambda x, a, w: a * np.sin(w * x), {"a": 2, "w": 2.2}),
    ],
)
def test_errors_in_x_agree_with_odrpack(formula, function, true, solver):
    sigma_x = random().uniform(0.02, 0.1, len(X))
    x, y = random(1).normal(X, sigma_x), random(2).normal(function(X, **true), 0.04)
    start = None if solver == "auto" else true
    result = curvewright.fit(formula, x, y, 0.04, sigma_x=sigma_x, start=start, solver=solver)
    reference = odrpack.odr_fit(
        *(lambda x, beta: function(x, *beta), x, y, np.array([*true.values()], float)),
        weight_x=sigma_x**-2,
        weight_y=0.04**-2,
        sstol=1e-14,
        partol=1e-14,
        diff_scheme="central",
    )
    assert result.status == "converged"
    assert result.chi2 == pytest.approx(reference.sum_square, rel=1e-7)
    assert np.abs((values(result) - reference.beta) / errors(result)).max() < 2e-3
    np.testing.assert_allclose(result.covariance, reference.cov_beta, rtol=2e-3)


COVARIANCE = 0.04 * 0.7 ** np.abs(np.subtract.outer(np.arange(30), np.arange(30)))


def generalised_least_squares(y, covariance):
    design, inverse = np.column_stack([X, np.ones(len(X))]), np.linalg.inv(covariance)
    spread = np.linalg.inv(design.T @ inverse @ design)
    best = spread @ design.T @ inverse @ y
    return best, spread, (y - design @ best) @ inverse @ (y - design @ best)


@pytest.mark.parametrize(
    ("options", "covariance"),
    [
        ({"covariance": COVARIANCE}, COVARIANCE),
        ({"covariance": COVARIANCE, "sigma": 0.1}, COVARIANCE + 0.01 * np.eye(30)),
        ({"sigma": 0.2, "shared_offset": 0.5}, 0.04 * np.eye(30) + 0.25),
        ({"covariance": COVARIANCE, "shared_offset": 0.5}, COVARIANCE + 0.25),
    ],
)
def test_correlated_errors_agree_with_the_closed_form(options, covariance):
    y = random().multivariate_normal(2 * X + 1, covariance)
    result = curvewright.fit("line", X, y, **options)
    best, spread, chi2 = generalised_least_squares(y, covariance)
    np.testing.assert_allclose(values(result), best)
    np.testing.assert_allclose(result.covariance, spread)
    assert (result.chi2, result.dof) == (pytest.approx(chi2), 28)
    assert result.p_value == pytest.approx(stats.chi2.sf(chi2, 28))


def test_a_skipped_row_leaves_the_covariance_matrix_too():
    y = random().multivariate_normal(2 * X + 1, COVARIANCE)
    kept = np.arange(30) != 7
    gappy = curvewright.fit("line", X, np.where(kept, y, np.nan), covariance=COVARIANCE)
    plain = curvewright.fit("line", X[kept], y[kept], covariance=COVARIANCE[np.ix_(kept, kept)])
    assert gappy.values == pytest.approx(plain.values)


def test_a_shared_scale_does_not_bias_the_fit_low():
    """Peelle's puzzle: a matrix built from these two measurements gives 0.88."""
    result = curvewright.fit("c", [0, 1], [1.5, 1.0], [0.15, 0.1], shared_scale=0.2)
    mean = np.average([1.5, 1.0], weights=[0.15**-2, 0.1**-2])
    assert result.values["c"] == pytest.approx(mean)
    assert result.errors["c"] == pytest.approx(np.hypot((0.15**-2 + 0.1**-2) ** -0.5, 0.2 * mean))


def test_a_shared_scale_touches_the_amplitude_alone_even_without_sigma():
    y = random().normal(decay(X, 3, 1.5), 0.02)
    plain, shared = (curvewright.fit("decay-to-zero", X, y, shared_scale=s) for s in (0, 0.05))
    assert shared.values == pytest.approx(plain.values)
    assert shared.errors["tau"] == pytest.approx(plain.errors["tau"], rel=1e-5)
    expected = np.hypot(plain.errors["A"], 0.05 * plain.values["A"])
    assert shared.errors["A"] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("matrix", "reason"),
    [
        (np.eye(2), "is 2 × 2, but 3 rows"),
        (np.diag([1.0, 0, 1]), "the variance of row 2 is 0"),
        ([[1, 0.5, 0], [0.2, 1, 0], [0, 0, 1]], "not symmetric.*rows 1 and 2"),
        ([[1, 0, 1.5], [0, 1, 0], [1.5, 0, 1]], "rows 1 and 3 would have a correlation of 1.5"),
        ([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]], "before row 3 leave it no variance"),
        ([[1, 0, 0], [0, 1, np.nan], [0, np.nan, 1]], "no number for rows 2 and 3"),
    ],
)
def test_an_impossible_matrix_is_refused_with_the_reason(matrix, reason):
    with pytest.raises(curvewright.InputError, match=reason):
        curvewright.fit("line", [1, 2, 3], [1, 2, 4], covariance=matrix)


@pytest.mark.parametrize("solver", ["auto", "lm", "migrad", "simplex"])
def test_poisson_counts_with_empty_bins_agree_with_iminuit(solver):
    counts = random().poisson(decay(X, 25, 1.2))
    assert (counts == 0).sum() > 3
    start = None if solver == "auto" else {"A": 10, "tau": 2}
    result = curvewright.fit(
        "decay-to-zero", X, counts, noise="poisson", start=start, solver=solver
    )
    minuit = minimised(lambda a, tau: minuit_cost.poisson_chi2(counts, decay(X, a, tau)), 20, 1)
    assert result.chi2 == pytest.approx(minuit.fval)
    np.testing.assert_allclose(values(result), minuit.values, rtol=1e-4)
    np.testing.assert_allclose(errors(result), minuit.errors, rtol=2e-3)


def test_a_background_that_the_counts_put_at_zero_keeps_an_error():
    x = np.linspace(-10, 10, 60)
    counts = random(3).poisson(40 * np.exp(-(x**2) / 2))
    result = curvewright.fit("gaussian", x, counts, noise="poisson")
    assert (result.status, codes(result)) == ("converged", [])
    assert result.values["c"] == pytest.approx(0, abs=1e-6)
    assert 0.003 < result.errors["c"] < 0.05


@pytest.mark.parametrize("trials", [1, 12])
def test_binomial_outcomes_agree_with_the_likelihood(trials):
    x = np.linspace(0, 10, 80)
    successes = random().binomial(trials, stats.logistic.cdf(x, 4, 1.2))
    result = curvewright.fit("logistic-probability", x, successes, noise="binomial", trials=trials)
    minuit = minimised(
        lambda m, w: -2 * stats.binom.logpmf(successes, trials, stats.logistic.cdf(x, m, w)).sum(),
        *(4, 1),
    )
    np.testing.assert_allclose(values(result), minuit.values, rtol=1e-4)
    np.testing.assert_allclose(errors(result), minuit.errors, rtol=2e-3)
    assert (result.p_value is None) == (trials == 1)
    assert codes(result) == []


def test_outcomes_that_are_perfectly_separated_are_not_a_success():
    assert curvewright.fit("logistic-probability", X, X > 3, noise="binomial").failed


@pytest.mark.parametrize(("loss", "width"), [("cauchy", 2.385), ("huber", 1.345)])
def test_a_robust_loss_agrees_with_scipy_and_marks_the_strays(loss, width):
    y = random().normal(decay(X, 3, 1.5), 0.02)
    y[[4, 19]] += [1.0, 2.0]
    result = curvewright.fit("decay-to-zero", X, y, loss=loss)
    reference = optimize.least_squares(
        lambda p: decay(X, *p) - y, [3, 1.5], loss=loss, f_scale=width * result.scatter, ftol=1e-14
    )
    np.testing.assert_allclose(values(result), reference.x, rtol=1e-6)
    assert result.scatter == pytest.approx(0.02, rel=0.4)
    assert (result.discounted, result.p_value, codes(result)) == ((4, 19), None, [])


def test_a_robust_search_is_not_drawn_to_a_spike():
    x = np.linspace(0, 10, 200)
    y = random().normal(np.exp(-((x - 7) ** 2)), 0.03)
    y[[40, 41, 90]] += [50, 30, 80]
    result = curvewright.fit("gaussian", x, y, loss="cauchy")
    assert result.values["x0"] == pytest.approx(7, abs=0.03)


def test_an_outside_measurement_agrees_with_iminuit():
    y = random().normal(decay(X, 3, 1.5), 0.1)
    result = curvewright.fit("a*exp(-x/tau)", X, y, 0.1, constraints={"tau": (1.55, 0.03)})
    both = minuit_cost.LeastSquares(X, y, 0.1, decay) + minuit_cost.NormalConstraint(
        "tau", 1.55, 0.03
    )
    minuit = minimised(both, 3, 1.5)
    assert (result.chi2, result.dof) == (pytest.approx(minuit.fval), minuit.ndof)
    np.testing.assert_allclose(values(result), minuit.values, rtol=1e-5)
    np.testing.assert_allclose(errors(result), minuit.errors, rtol=1e-2)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_an_outside_measurement_keeps_its_weight_without_sigma(scale):
    y = scale * random().normal(decay(X, 3, 1.5), 0.05)
    result = curvewright.fit("a*exp(-x/(R*C))", X, y, constraints={"R": (10, 0.2)})
    assert result.status == "converged"
    assert (result.values["R"], result.errors["R"]) == pytest.approx((10, 0.2), rel=1e-5)


def test_data_that_contradict_an_outside_measurement_say_so():
    y = random().normal(decay(X, 3, 1.5), 0.01)
    result = curvewright.fit("a*exp(-x/tau)", X, y, 0.01, constraints={"tau": (2, 0.05)})
    assert codes(result)[0] == "constraint-tension"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"sigma_x": 0.1, "weights": "fitted"}, "weigh the points already"),
        ({"sigma_x": 0.1, "covariance": COVARIANCE}, "independent errors in y"),
        ({"noise": "poisson", "sigma": 1}, "their own uncertainty"),
        ({"noise": "poisson", "loss": "huber"}, "not for counts"),
        ({"noise": "binomial"}, r"more successes than trials.*Give the number of trials"),
        ({"noise": "poisson", "solver": "linear"}, "need iteration"),
        ({"constraints": {"a": (1, 0)}}, "uncertainty above zero"),
        ({"noise": "normal"}, "no noise “normal”"),
    ],
)
def test_a_combination_that_makes_no_sense_is_declined(options, reason):
    with pytest.raises(curvewright.InputError, match=reason):
        curvewright.fit("line", X, np.arange(30), **options)


def test_rates_are_not_counts():
    with pytest.raises(curvewright.InputError, match=r"row 2.*raw counts"):
        curvewright.fit("line", [1, 2, 3], [1, 2.5, 3], noise="poisson")


def test_the_bias_from_errors_in_x_is_taken_off():
    x, fits = np.linspace(0, 10, 600), []
    for seed in range(12):
        random = np.random.default_rng(seed)
        points = random.normal(x, 0.1), random.normal(10 * np.sin(2 * x), 0.3)
        fits.append(curvewright.fit("A*sin(w*x)", *points, 0.3, sigma_x=0.1))
    misses, biases = (
        np.array([(f.values["A"] - 10, f.bias["A"]) for f in fits]).T / fits[0].errors["A"]
    )
    assert biases.min() > 1.5
    assert abs(misses.mean()) < 0.7
    assert not any(each.findings for each in fits[:3])
    profile, spread = fits[0].minos()["A"], fits[0].bootstrap(60).spreads["A"]
    sides = [profile.minus, profile.plus, spread.minus, spread.plus]
    assert sides == pytest.approx([fits[0].errors["A"]] * 4, rel=0.35)


def test_a_large_covariance_matrix_gives_the_textbook_solution():
    x = np.linspace(0, 1, 700)
    covariance = np.exp(-30 * abs(x - x[:, None])) + 0.1 * np.eye(len(x))
    y = np.random.default_rng(0).multivariate_normal(2 * x + 1, covariance)
    design = np.column_stack([x, np.ones(len(x))])
    weighed = np.linalg.solve(covariance, design).T
    result = curvewright.fit("a*x + b", x, y, covariance=covariance)
    expected = np.linalg.solve(weighed @ design, weighed @ y)
    np.testing.assert_allclose([result.values["a"], result.values["b"]], expected, rtol=1e-9)


@pytest.mark.parametrize(("formula", "count"), [("a + b*x", 5000), ("a + b*x + c*x^2", 60_000)])
def test_many_points_with_errors_in_x_raise_no_false_alarm(formula, count):
    random, x = np.random.default_rng(0), np.linspace(0, 10, count)
    points = random.normal(x, 0.8), random.normal(1 + 2 * x, 1)
    assert curvewright.fit(formula, *points, 1, sigma_x=0.8).findings == ()


def test_spikes_to_one_side_are_no_pattern_for_a_robust_loss():
    random, x = np.random.default_rng(0), np.linspace(0, 10, 5000)
    y = random.normal(1 + 2 * x, 1) + 40 * (random.random(len(x)) < 0.05)
    assert curvewright.fit("line", x, y, loss="cauchy").findings == ()
    bent = curvewright.fit("line", x, y + 0.1 * x**2, loss="cauchy")
    assert [each.code for each in bent.findings] == ["residual-pattern"]


def test_errors_in_x_allow_every_parameter_to_be_locked():
    x = np.linspace(0, 3, 20)
    y = np.random.default_rng(0).normal(np.exp(-x), 0.02)
    result = curvewright.fit("exp(-k*x)", x, y, 0.02, sigma_x=0.01, fixed={"k": 1})
    assert (result.status, result.dof) == ("converged", 20)
