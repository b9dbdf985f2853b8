"""Each output has a scatter of its own, and its residuals are judged by themselves."""

import numpy as np
import pytest
from scipy import optimize, stats

import curvewright
from curvewright.errors import InputError

approx = pytest.approx
MODEL = "c = c0*exp(-k*t); T = T0 + h*(1 - exp(-k*t))"
TRUE = {"c0": 2.0, "k": 0.1, "T0": 295.0, "h": 8.0}
T = np.linspace(0, 40, 25)
DECAY = np.exp(-0.1 * T)


def measured(seed=0, sigma=(0.02, 0.1), few=None):
    random = np.random.default_rng(seed)
    y = {"c": random.normal(2 * DECAY, sigma[0]), "T": random.normal(303 - 8 * DECAY, sigma[1])}
    if few:
        y["T"][np.setdiff1d(np.arange(len(T)), 4 * np.arange(few))] = np.nan
    return y


def fit(y, *sigma, **options):
    return curvewright.fit(MODEL, {"t": T}, y, *sigma, **options)


def quickly(y, *sigma, **options):
    return fit(y, *sigma, start=TRUE, solver="lm", **options)


def codes(result):
    return [each.code for each in result.findings]


def test_a_linear_model_agrees_with_restricted_maximum_likelihood():
    random, x = np.random.default_rng(0), np.linspace(0, 1, 14)
    y = np.r_[random.normal(1 + 2 * x, 0.1), random.normal(60 * x, 2)]
    design = np.column_stack([np.repeat([1, 0], 14), np.r_[x, 30 * x]])

    def solved(logs):
        weights = np.repeat(np.exp(-logs), 14)
        rows = design * weights[:, None]
        values, squares = np.linalg.lstsq(rows, y * weights)[:2]
        return 28 * logs.sum() + np.linalg.slogdet(rows.T @ rows)[1] + squares[0], values, rows

    logs = optimize.minimize(lambda it: solved(it)[0], [-2, 1], method="Nelder-Mead", tol=1e-10).x
    _, values, rows = solved(logs)
    result = curvewright.fit("u = a + b*x; v = 30*b*x", x, {"u": y[:14], "v": y[14:]})
    assert [*result.values.values()] == approx(values, rel=1e-5)
    assert [each.floor for each in result.scatter_laws.values()] == approx(np.exp(logs), rel=1e-3)
    plain = np.sqrt(np.linalg.inv(rows.T @ rows).diagonal())
    assert np.hypot.reduce(result.classical_root, axis=1) == approx(plain, rel=1e-3)
    assert (plain < [*result.errors.values()]).all()


def test_outputs_with_nothing_in_common_are_fitted_as_if_apart():
    y = measured(few=7)
    result = curvewright.fit("c = c0*exp(-k*t); T = T0 + h*(1 - exp(-q*t))", {"t": T}, y)
    alone = curvewright.fit(
        "T0 + h*(1 - exp(-q*t))", {"t": T}, y["T"], np.ones(len(T)), tolerances=True
    )
    assert result.errors["h"] == approx(alone.errors["h"], rel=1e-3)
    assert (result.dof_of("h"), result.dof_of("k")) == approx((4, 23), rel=1e-3)
    assert result.interval("h") == approx(alone.interval("h"), rel=1e-3)


@pytest.mark.parametrize("options", [{}, {"loss": "huber"}, {"weights": "1/y"}], ids=str)
@pytest.mark.parametrize("unit", [1e-9, 1e7])
def test_nothing_depends_on_the_unit_of_an_output(unit, options):
    y = measured(3)
    plain, other = fit(y, **options), fit(y | {"c": unit * y["c"]}, **options)
    assert other.values == approx(plain.values | {"c0": unit * plain.values["c0"]}, rel=1e-5)
    assert other.errors["k"] == approx(plain.errors["k"], rel=1e-3)
    assert other.r_squared == approx(plain.r_squared, rel=1e-6)


@pytest.mark.parametrize(
    "how", [{}, {"few": 5}, {"sigma": (0.1 * DECAY, 0.3)}], ids=["even", "few", "uneven"]
)
def test_errors_cover_the_truth(how):
    covered = []
    for seed in range(150):
        result = quickly(measured(seed, **how))
        reach = (stats.t.isf(0.1587, result.dof_of(n)) * result.errors[n] for n in TRUE)
        covered.append(
            [abs(result.values[n] - TRUE[n]) < it for n, it in zip(TRUE, reach, strict=True)]
        )
    assert np.mean(covered) == approx(0.683, abs=0.06)
    assert np.mean(covered, axis=0) == approx([0.683] * 4, abs=0.11)


def test_errors_of_a_global_fit_cover_the_truth():
    pulls = []
    for seed in range(60):
        sets = [({"t": T}, measured(3 * seed + n)) for n in range(3)]
        runs = curvewright.fit_global(MODEL, sets, "k", start=TRUE, solver="lm")
        assert len({it.scatter_laws["T"] for it in runs.values()}) == 1
        pulls += [(it.values[n] - TRUE[n]) / it.errors[n] for it in runs.values() for n in TRUE]
    assert np.mean(np.abs(pulls) < 1) == approx(0.68, abs=0.06)


def test_a_data_set_with_one_of_the_outputs_joins_a_global_fit():
    alone = {"model": "c = c0*exp(-k*t)", "x": {"t": T}, "y": measured(1)["c"]}
    first, second = curvewright.fit_global(MODEL, [({"t": T}, measured()), alone], "k").values()
    assert second.scatter_laws["c"] == first.scatter_laws["c"]
    assert second.bands(20.0).prediction == approx(0.02, rel=0.25)


def test_a_difference_between_groups_is_found():
    y = {name: np.r_[each, measured(1)[name]] for name, each in measured().items()}
    y["T"][len(T) :] += 0.5
    runs = curvewright.fit(MODEL, {"t": np.tile(T, 2)}, y, groups=np.repeat([1, 2], len(T)))
    assert runs.differs("T0").p_value < 1e-4 < 0.01 < runs.differs("k").p_value


def test_tolerances_are_weights_on_one_scale():
    y, sigma = measured(), {"c": np.full(len(T), 1.0), "T": np.full(len(T), 20.0)}
    result, given = fit(y, sigma, tolerances=True), fit(y, sigma, rescale_errors=True)
    assert (result.chi2, result.errors) == (approx(given.chi2), approx(given.errors))
    assert not result.scatter_laws


def test_complex_parts_have_one_scatter_and_a_complex_prediction():
    f, random = np.geomspace(0.1, 100, 30), np.random.default_rng(0)
    z = 5 / (1 + 0.3j * f) + random.normal(0, 0.01, (30, 2)) @ [1, 1j]
    result = curvewright.fit("R/(1 + 1j*f*tau)", {"f": f}, z)
    assert result.chi2 == approx(np.sum(np.abs(z - result.predict(f).value) ** 2))
    assert result.bands(3.0).prediction == approx(0.01 + 0.01j, rel=0.3)


def test_predictions_are_by_output():
    result = fit(measured())
    value, confidence, prediction = result.bands([10.0, 20.0])
    assert value["T"] == approx(303 - 8 * np.exp([-1, -2]), abs=0.1)
    own = {name: np.sqrt(prediction[name] ** 2 - confidence[name] ** 2)[0] for name in value}
    assert own == approx({name: law.floor for name, law in result.scatter_laws.items()})
    assert result.invert(value["T"], output="T").x == approx([10, 20])
    with pytest.raises(InputError, match="It has c, T"):
        result.output("U")


def test_r_squared_takes_each_output_about_its_own_mean():
    y = measured(sigma=(0.5, 3))
    result = fit(y, {"c": 0.5, "T": 3})
    total = sum(np.var(y[name]) * len(T) / s**2 for name, s in {"c": 0.5, "T": 3}.items())
    assert result.r_squared == approx(1 - result.chi2 / total)


def test_lack_of_fit_is_against_each_outputs_own_replicates():
    y = {name: np.r_[each, measured(1)[name]] for name, each in measured().items()}
    test = curvewright.fit(MODEL, {"t": np.tile(T, 2)}, y).lack_of_fit
    assert test.dof == (46, 50)
    assert test.p_value > 0.01


@pytest.mark.parametrize("sigma", [(), ({"c": 0.02, "T": 0.1},)], ids=["no errors", "errors"])
def test_an_outlier_and_a_pattern_are_named_with_their_output(sigma):
    y = measured()
    y["T"][7] += 1.2
    assert "row 8 of T is an outlier" in fit(y, *sigma).message
    y = measured()
    y["T"] += 0.35 * np.sin(T / 3)
    found = " ".join(each.message for each in fit(y, *sigma).findings)
    assert "The residuals of T show a pattern" in found


def test_outputs_that_disagree_on_a_parameter_are_found_out():
    y = measured()
    y["T"] += 8 * (DECAY - np.exp(-0.12 * T))
    assert "residual-pattern" in codes(fit(y))


def test_uneven_noise_in_one_output_is_weighed_and_named():
    result = fit(measured(sigma=(0.1 * DECAY, 0.3)))
    assert result.message.startswith("Converged. The scatter of c is about")
    assert result.scatter_laws["c"].slope == approx(0.05, rel=0.35)
    assert result.scatter_laws["T"].slope == 0


@pytest.mark.parametrize("few", [2, 3])
def test_an_output_with_next_to_no_points_takes_no_false_weight(few):
    result = fit(measured(few=few))
    assert "few-points-in-output" in codes(result)
    assert abs(result.values["h"] - 8) < 4 * result.errors["h"] < 20
    assert result.errors["k"] == approx(fit(measured(sigma=(0.02, 9))).errors["k"], rel=0.5)


def test_exact_data_converge():
    result = fit(measured(sigma=(0, 0)))
    assert (result.status, result.values) == ("converged", approx(TRUE))
    assert fit(measured(sigma=(0.02, 0))).values["k"] == approx(0.1, rel=1e-6)


def test_an_output_with_no_points_is_passed_over():
    result = fit(measured() | {"T": np.full(len(T), np.nan)}, fixed={"T0": 295, "h": 8})
    assert [*result.scatter_laws] == ["c"]
    assert np.isnan(result.bands(1.0).prediction["T"])
