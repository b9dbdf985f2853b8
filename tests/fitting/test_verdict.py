import numpy as np
import pytest

import curvewright
from tests.helpers import codes, families, simulate

X = np.linspace(0, 10, 60)
NOISE = np.random.default_rng(8).normal(0, 1, len(X))
DECAY = np.exp(-X / 3) + 0.01 * NOISE


@pytest.mark.parametrize(
    ("formula", "combination", "open_names"),
    [
        ("a*b*exp(-x/tau)", "a·b", "ab"),
        ("A*exp(-x/(R*C))", "R·C", "RC"),
        ("A*exp(-a*x/b)", "a/b", "ab"),
        ("a*b^2*exp(-x/tau)", "a·b²", "ab"),
        ("a - 2*b + c*x", "a − 2·b", "ab"),
        ("A*exp(-(x - s)/tau)", "a combination of A and s", "As"),
    ],
)
def test_the_combination_that_the_data_fix_is_named(formula, combination, open_names):
    result = curvewright.fit(formula, X, DECAY, 0.01)
    assert result.status == "undetermined"
    assert f"only {combination} is determined" in result.message
    assert {name for name, error in result.errors.items() if np.isnan(error)} == set(open_names)
    mended = curvewright.fit(formula, X, DECAY, 0.01, fixed=result.remedy.values)
    assert (mended.status, mended.chi2) == ("converged", pytest.approx(result.chi2))


def test_an_undetermined_pair_leaves_the_other_errors_right():
    redundant = curvewright.fit("a*b*exp(-x/tau)", X, DECAY, 0.01)
    plain = curvewright.fit("a*exp(-x/tau)", X, DECAY, 0.01)
    assert redundant.errors["tau"] == pytest.approx(plain.errors["tau"], rel=1e-5)


@pytest.mark.parametrize("y", [np.ones(60), np.zeros(60)])
def test_a_decay_without_amplitude_has_no_time_constant(y):
    result = curvewright.fit("exponential-decay", X, y)
    assert result.status == "undetermined"
    assert np.isnan(result.errors["tau"])


@pytest.mark.parametrize(
    ("model", "y"),
    [
        ("exponential-decay", 3 * X + 1),
        ("gaussian", (X - 5) ** 2 + 0.01 * (X - 5) ** 4 + 0.1 * NOISE),
    ],
)
def test_a_parameter_that_runs_away_is_named(model, y):
    result = curvewright.fit(model, X, y)
    assert result.status == "diverged"
    assert result.message.split()[1] in result.values
    assert "ran away" in result.message
    assert np.isnan(list(result.errors.values())).all()


def test_a_solver_that_stops_short_is_called_stalled():
    options = {"start": {"A": 5, "tau": 1}, "solver": "gradient-descent", "learning_rate": 1e-7}
    result = curvewright.fit("decay-to-zero", X, DECAY, **options)
    assert (result.status, result.remedy.action) == ("stalled", "use-automatic")


def test_the_edge_of_the_models_domain_is_not_a_minimum():
    y = np.sqrt(np.maximum(X - 3, 0))
    result = curvewright.fit("A*sqrt(x - x0)", X, y, start={"A": 1, "x0": -1}, solver="lm")
    assert result.status == "diverged"


PEAK = np.exp(-3 * (X - 3) ** 2)


@pytest.mark.parametrize(
    ("code", "model", "y", "options"),
    [
        ("poor-fit", "decay-to-zero", DECAY, {"sigma": 0.005}),
        ("too-good", "decay-to-zero", DECAY, {"sigma": 0.03}),
        ("residual-pattern", "line", X + 0.01 * X**2 + 0.05 * NOISE, {}),
        ("residual-pattern", "line", X + 0.2 * np.sin(3 * X) + 0.1 * NOISE, {"sigma": 0.17}),
        ("outlier", "decay-to-zero", DECAY + 0.1 * (np.arange(60) == 17), {}),
        ("at-limit", "decay-to-zero", DECAY, {"limits": {"tau": (0, 2.99)}}),
        ("pole", "inverse", 1 / (X - 4.03) + 0.05 * NOISE, {}),
        ("rival-minimum", "gaussian", PEAK + PEAK[::-1] + 0.01 * NOISE, {}),
        ("no-signal", "sine", NOISE, {"sigma": 1}),
        ("barely-determined", "exponential-decay", 3 * X + 0.1 * NOISE, {}),
    ],
)
def test_each_reason_for_doubt_is_found(code, model, y, options):
    result = curvewright.fit(model, X, y, **options)
    assert result.status == "converged"
    assert code in codes(result)
    assert result.message.startswith("Converged, but ")


def test_an_outlier_is_named_by_its_row_even_after_skipped_ones():
    y = DECAY + 0.2 * (np.arange(60) == 17)
    y[3] = np.nan
    result = curvewright.fit("decay-to-zero", X, y, 0.01)
    assert "row 18 is an outlier" in result.message
    assert (result.remedy.rows, result.skipped, result.points) == ((17,), 1, 59)


@pytest.mark.parametrize("with_sigma", [True, False])
def test_findings_stay_quiet_on_good_fits(with_sigma):
    generator = np.random.default_rng(12)
    quiet = []
    for family in families("families.toml").values():
        for _ in range(6 if with_sigma or not family.get("relative") else 0):
            x, y, sigma, _ = simulate(family, generator)
            result = curvewright.fit(family["formula"], x, y, sigma if with_sigma else None)
            quiet.append(not result.failed and not result.findings)
    assert np.mean(quiet) >= 0.93


def test_too_few_distinct_x_values_are_not_a_runaway():
    x = np.repeat([1.0, 3.0], 30)
    result = curvewright.fit("A*exp(-(x/tau)^b)", x, np.exp(-x / 2) + 0.01 * NOISE)
    assert result.status == "undetermined"


@pytest.mark.parametrize("count", [8, 10, 150, 151, 3000])
@pytest.mark.parametrize("wrong", [5.0, 1e3, 9.9e37])
@pytest.mark.parametrize("sigma", [None, 0.1])
def test_a_gross_outlier_is_named_however_far_it_drags_the_curve(count, wrong, sigma):
    x = np.linspace(0, 9, count)
    y = np.random.default_rng(count).normal(2 * x + 1, 0.1)
    y[5] += wrong
    assert curvewright.fit("line", x, y, sigma).remedy.rows == (5,)


def test_outliers_do_not_hide_one_another():
    y = 2 * X + 0.1 * NOISE + 3 * np.isin(np.arange(60), [7, 8, 40])
    assert curvewright.fit("line", X, y).remedy.rows == (7, 8, 40)


@pytest.mark.parametrize("origin", [30, 200, 390, 420, 600, 800, 5000, 1.7e9, -3000])
def test_a_decay_far_from_zero_is_right_or_says_what_it_needs(origin):
    near = curvewright.fit("exponential-decay", X, np.exp(-X / 2) + 0.01 * NOISE)
    far = curvewright.fit("exponential-decay", X + origin, np.exp(-X / 2) + 0.01 * NOISE)
    if far.status == "stalled":
        assert abs(origin) > 400
        assert (far.remedy.action, far.remedy.values) == ("shift-x", {"origin": origin})
    else:
        assert far.status == "converged"
        assert far.values["tau"] == pytest.approx(near.values["tau"], rel=1e-5)
        assert far.errors["tau"] == pytest.approx(near.errors["tau"], rel=1e-3)


def test_a_name_with_the_variable_glued_on_is_pointed_out():
    assert "Did you mean b*x by bx?" in curvewright.fit("a*x^2 + bx + c", X, X**2 + NOISE).message


@pytest.mark.parametrize("background", [0, 0.01, 0.05])
def test_counts_with_next_to_no_background_raise_no_alarm(background):
    t, generator = np.arange(60.0), np.random.default_rng(0)
    counts = generator.poisson(30 * np.exp(-t / 6) + background, (60, 60))
    results = [curvewright.fit("exponential-decay", t, each, noise="poisson") for each in counts]
    assert np.mean([not each.failed and not each.findings for each in results]) >= 0.9
    assert np.mean([each.p_value for each in results]) == pytest.approx(0.5, abs=0.12)


def test_a_width_that_the_data_do_not_need_is_said_to_be_zero():
    x = np.linspace(0, 10, 300)
    # Its wings are weaker than a Gaussian's, and a Lorentzian part could only add to them.
    y = np.random.default_rng(0).normal(np.exp(-(np.abs(x - 5) ** 2.1)), 0.01)
    result = curvewright.fit("voigt", x, y)
    assert "gamma fits best at zero" in result.message
    assert result.remedy.values == {"gamma": 0}
    locked = curvewright.fit("voigt", x, y, fixed=result.remedy.values)
    assert locked.status == "converged"
    assert locked.chi2 == pytest.approx(curvewright.fit("gaussian", x, y).chi2)


def test_a_width_that_is_stuck_near_zero_is_not_said_to_belong_there():
    x = np.linspace(1, 10, 50)
    y = np.random.default_rng(0).normal(3 * np.exp(-x / 2) + 1, 0.02)
    result = curvewright.fit("3*exp(-x/tau) + c", x, y, solver="lm", start={"tau": 1e-3, "c": 1})
    assert result.message.startswith("Stalled: the starting values led")
    assert result.remedy.action == "use-automatic"


@pytest.mark.parametrize("width", [2, 8])
@pytest.mark.parametrize("spikes", [(), (100,), (100, 101), tuple(range(100, 108))])
def test_only_spikes_are_offered_for_exclusion_and_never_a_missed_peak(width, spikes):
    x = np.arange(1000.0)
    y = np.random.default_rng(0).normal(50 * np.exp(-(((x - 600) / width) ** 2) / 2), 1)
    y[list(spikes)] += 80
    result = curvewright.fit("line", x, y, 1)
    offered = [each.remedy.rows for each in result.findings if each.code == "outlier"]
    assert offered == ([spikes] if spikes else [])
    assert spikes or "residual-pattern" in codes(result)


@pytest.mark.parametrize("formula", ["T = 2π sqrt(L/g)", "2π sqrt(L/981)"])
def test_a_formula_with_no_x_is_told_so(formula):
    length = np.linspace(20, 120, 12)
    result = curvewright.fit(formula, {"Length": length}, 0.2 * length**0.5, 0.01)
    assert "the formula has no x" in result.message
    assert result.remedy is None


def test_the_top_of_a_wide_missed_band_is_no_dropout():
    x = np.arange(1000.0)
    y = np.random.default_rng(0).normal(20 * np.exp(-(((x - 600) / 15) ** 2)) * (x < 608), 1)
    assert "outlier" not in codes(curvewright.fit("line", x, y))
