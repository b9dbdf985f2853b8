"""A global fit against the same problem solved by SciPy as one stacked fit."""

import math
import pickle

import numpy as np
import pytest
from iminuit import Minuit
from scipy.optimize import least_squares

import curvewright
from curvewright import InputError
from curvewright.fitting.observations import observe
from curvewright.fitting.request import FitRequest
from curvewright.fitting.run import run
from curvewright.models.catalogue import resolve

DECAY = "A*exp(-x/tau) + c"


def decay(x, A, tau, c):
    return A * np.exp(-x / tau) + c


def draw(function, truths, xs, noise, seed=0):
    rng = np.random.default_rng(seed)
    sigmas = [noise * rng.uniform(0.7, 1.4, len(x)) for x in xs]
    return [
        (x, function(x, **truth) + rng.normal(0, sigma), sigma)
        for x, truth, sigma in zip(xs, truths, sigmas, strict=True)
    ]


def decays(count, seed=0, points=40):
    truths = [{"A": 3 + index % 7, "tau": 2.5, "c": 0.2 * index} for index in range(count)]
    return draw(decay, truths, [np.linspace(0, 10, points)] * count, 0.1, seed), truths


def stacked(function, datasets, truths, shared, locked=(), bounds=None):
    """Each data set's values, errors and covariance, and χ², starting from the truth."""
    functions = function if isinstance(function, list) else [function] * len(truths)
    keys = [
        {n: (n, None if n in shared else k) for n in truth if n not in locked}
        for k, truth in enumerate(truths)
    ]
    start = {key: truths[k][n] for k, own in enumerate(keys) for n, key in own.items()}
    places = [{n: list(start).index(key) for n, key in own.items()} for own in keys]
    names, start = [name for name, _ in start], list(start.values())

    def residuals(p):
        return np.concatenate(
            [
                (y - f(x, **truth | {n: p[i] for n, i in at.items()})) / (sigma or [1])[0]
                for (x, y, *sigma), truth, at, f in zip(
                    datasets, truths, places, functions, strict=True
                )
            ]
        )

    box = np.array([(bounds or {}).get(n, (-np.inf, np.inf)) for n in names]).T
    tight = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "x_scale": "jac"}
    found = least_squares(residuals, np.clip(start, *box), "cs", box, **tight)
    chi2, dof = 2 * found.cost, len(found.fun) - len(start)
    root = np.linalg.inv(np.linalg.qr(found.jac, mode="r"))
    covariance = root @ root.T * (1 if len(datasets[0]) == 3 else chi2 / dof)
    return found.x, covariance, places, chi2, dof


def assert_equal_to_stacked(result, *problem, **how):
    values, covariance, places, chi2, dof = stacked(*problem, **how)
    assert result.status == "converged", result.message
    assert (result.chi2, result.dof) == (pytest.approx(chi2, rel=1e-8), dof)
    for share, at in zip(result.results.values(), places, strict=True):
        for name, index in at.items():
            error = math.sqrt(covariance[index, index])
            assert share.values[name] == pytest.approx(values[index], abs=1e-4 * error)
            assert share.errors[name] == pytest.approx(error, rel=1e-4)
        order = [share.model.parameters.index(name) for name in at]
        expected = covariance[np.ix_([*at.values()], [*at.values()])]
        scale = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
        found = share.covariance[np.ix_(order, order)]
        assert found / scale == pytest.approx(expected / scale, abs=1e-3)


@pytest.mark.parametrize("with_sigma", [True, False])
@pytest.mark.parametrize("shared", [["tau"], ["A"], ["tau", "c"], ["A", "tau", "c"], []])
def test_it_equals_the_stacked_fit(shared, with_sigma):
    truths = [
        {n: v * (1 if n in shared else 1 + 0.2 * k) for n, v in (("A", 5), ("tau", 2), ("c", 1))}
        for k in range(9)
    ]
    datasets = draw(decay, truths, [np.linspace(0, 10, 20 + 3 * k) for k in range(9)], 0.1)
    datasets = [each[: 2 + with_sigma] for each in datasets]
    result = curvewright.fit_global(DECAY, datasets, shared)
    assert_equal_to_stacked(result, decay, datasets, truths, shared)
    assert (result.p_value is not None) == with_sigma
    assert list(result.values) == shared


def test_no_data_set_has_enough_points_alone():
    def curve(x, A, tau, b):
        return A * np.exp(-((x / tau) ** b))

    rng = np.random.default_rng(3)
    truths = [{"A": rng.uniform(5, 50), "tau": 3e-4, "b": 0.6} for _ in range(25)]
    xs = [np.array([rng.uniform(1e-5, 1e-4), rng.uniform(1e-4, 1e-3)]) for _ in truths]
    datasets = draw(curve, truths, xs, 0.05)
    result = curvewright.fit_global("A*exp(-(x/tau)^b)", datasets, ["tau", "b"])
    assert_equal_to_stacked(result, curve, datasets, truths, ["tau", "b"])


def test_only_the_locked_temperatures_together_fix_an_activation_energy():
    def curve(x, A, k0, E, T):
        return A * np.exp(-k0 * np.exp(-E / T) * x)

    truths = [{"A": 2 + T / 100, "k0": 3e7, "E": 6000.0, "T": T} for T in (290, 305, 320, 335)]
    datasets = draw(curve, truths, [np.linspace(0, 30, 30)] * 4, 0.03)
    given = [
        {"x": x, "y": y, "sigma": sigma, "fixed": {"T": truth["T"]}}
        for (x, y, sigma), truth in zip(datasets, truths, strict=True)
    ]
    formula = "A*exp(-k0*exp(-E/T)*x)"
    assert curvewright.fit(formula, **given[0]).status != "converged"
    result = curvewright.fit_global(formula, given, ["k0", "E"])
    assert_equal_to_stacked(result, curve, datasets, truths, ["k0", "E"], locked=["T"])


@pytest.mark.parametrize("shared", ["t1", "t2"])
def test_either_of_two_like_terms_can_be_the_shared_one(shared):
    def curve(x, A1, t1, A2, t2):
        return A1 * np.exp(-x / t1) + A2 * np.exp(-x / t2)

    own = "t2" if shared == "t1" else "t1"
    truths = [{"A1": 5, "A2": 4, shared: 0.5, own: 4 + 2 * k} for k in range(4)]
    datasets = draw(curve, truths, [np.linspace(0, 15, 80)] * 4, 0.03)
    result = curvewright.fit_global("A1*exp(-x/t1) + A2*exp(-x/t2)", datasets, shared)
    assert_equal_to_stacked(result, curve, datasets, truths, [shared])


def test_own_frequencies_are_searched_for():
    def curve(x, A, tau, w):
        return A * np.exp(-x / tau) * np.cos(w * x)

    truths = [{"A": 2, "tau": 6, "w": 1.5 + 1.7 * k} for k in range(8)]
    datasets = draw(curve, truths, [np.linspace(0, 10, 120)] * 8, 0.1)
    result = curvewright.fit_global("A*exp(-x/tau)*cos(w*x)", datasets, "tau")
    assert_equal_to_stacked(result, curve, datasets, truths, ["tau"])


def test_a_limit_holds_in_the_data_sets_that_reach_it():
    datasets, truths = decays(4)
    result = curvewright.fit_global(DECAY, datasets, "tau", limits={"c": (0.3, None)})
    assert_equal_to_stacked(result, decay, datasets, truths, ["tau"], bounds={"c": (0.3, np.inf)})
    assert "data set 1: c is held at its limit" in " ".join(f.message for f in result.findings)


@pytest.mark.parametrize("solver", ["lm", "migrad", "bfgs", "simplex"])
def test_other_solvers_reach_the_same_minimum(solver):
    datasets, _ = decays(3)
    best = curvewright.fit_global(DECAY, datasets, "tau")
    result = curvewright.fit_global(DECAY, datasets, "tau", solver=solver, start={"tau": 1})
    assert result.status == "converged"
    assert result.values["tau"] == pytest.approx(best.values["tau"], abs=0.05 * best.errors["tau"])


@pytest.mark.parametrize(
    "options",
    [
        {"noise": "poisson"},
        {"sigma": 5.0, "sigma_x": 0.05},
        {"sigma": 5.0, "constraints": {"tau": (2.4, 0.05)}},
        {"constraints": {"tau": (2.4, 0.05)}},
        {"sigma": 5.0, "rescale_errors": True},
        {"sigma": 5.0, "ties": {"c": "A/10"}},
        {"loss": "huber"},
    ],
)
def test_with_everything_shared_it_is_the_fit_of_all_the_points(options):
    rng, x = np.random.default_rng(1), np.linspace(0, 10, 120)
    y = rng.poisson(decay(x, 100, 2.5, 10)).astype(float)
    whole = curvewright.fit(DECAY, x, y, **options)
    parts = [(x[k::3], y[k::3]) for k in range(3)]
    result = curvewright.fit_global(DECAY, parts, ["A", "tau", "c"], **options)
    close = 0.05 if "loss" in options else 1e-4
    for name, error in whole.errors.items():
        assert result.values[name] == pytest.approx(whole.values[name], abs=close * error)
        assert result.errors[name] == pytest.approx(error, rel=close)
    assert result.dof == whole.dof
    assert result.p_value == pytest.approx(whole.p_value, abs=0.02)


@pytest.mark.parametrize(
    ("formula", "shared", "open_ones"),
    [("a*b*exp(-x/tau) + c", "a", "ab"), ("A*exp(-(x - u)/tau) + c", "u", "Au")],
)
def test_what_own_parameters_absorb_is_undetermined(formula, shared, open_ones):
    result = curvewright.fit_global(formula, decays(3)[0], [shared, "tau"])
    assert result.status == "undetermined"
    for share in result.results.values():
        assert {name for name, error in share.errors.items() if math.isnan(error)} == {*open_ones}


def test_a_parameter_that_is_not_common_is_noticed():
    truths = [{"A": 5, "tau": tau, "c": 0} for tau in (2, 2, 4)]
    datasets = draw(decay, truths, [np.linspace(0, 10, 60)] * 3, 0.05)
    for given in (datasets, [each[:2] for each in datasets]):
        result = curvewright.fit_global(DECAY, given, "tau")
        assert [each.code for each in result.findings] == ["should-not-be-shared"]
        assert "tau differs between the data sets" in result.message


def test_many_sound_data_sets_raise_no_alarm_and_an_outlier_is_named():
    datasets, _ = decays(60)
    assert curvewright.fit_global(DECAY, datasets, "tau").findings == ()
    datasets[41][1][7] += 1.5
    result = curvewright.fit_global(DECAY, datasets, "tau")
    assert "data set 42: Row 8 is an outlier" in " ".join(f.message for f in result.findings)
    remedies = [
        name
        for name, share in result.results.items()
        if any(each.remedy and each.remedy.rows for each in share.findings)
    ]
    assert remedies == ["data set 42"]


def test_it_can_be_stopped_at_any_moment():
    model = resolve(DECAY, ["x"])
    requests = {
        str(k): FitRequest(model, observe([x], y, sigma), shared=("tau",))
        for k, (x, y, sigma) in enumerate(decays(3)[0])
    }
    for allowed in (0, 30, 150):
        calls = iter(range(10**9))
        result = run(requests, cancelled=lambda: next(calls) >= allowed)  # noqa: B023
        assert result.status == "cancelled"


def test_bad_input_is_refused_by_name():
    (one, two, _), _ = decays(3)
    for datasets, shared, words in (
        ([one, two[:2]], "tau", "data set 1 has errors and data set 2 has none"),
        ([one, two], "taus", "Did you mean tau"),
        ({"a": one, "b": (two[0], two[1], 0 * two[2])}, "tau", "b: The uncertainty of y is zero"),
        ([([1, 2], [3, 4])] * 2, "tau", "fewer points than"),
        ([one, {"x": two[0], "y": two[1], "sigma": 1, "fixed": {"tau": 2}}], "tau", "locked"),
        ([], "tau", "needs data sets"),
    ):
        with pytest.raises(InputError, match=words):
            curvewright.fit_global(DECAY, datasets, shared)


def test_without_errors_a_noisier_data_set_is_pointed_out():
    datasets = [each[:2] for each in decays(6)[0]]
    assert curvewright.fit_global(DECAY, datasets, "tau").findings == ()
    datasets[2][1][:] += np.random.default_rng(0).normal(0, 0.4, 40)
    result = curvewright.fit_global(DECAY, datasets, "tau")
    assert "data set 3: The scatter is" in " ".join(each.message for each in result.findings)


UNLIKE = {
    "V*(1 - exp(-x/tau))": (lambda x, V, tau: V * (1 - np.exp(-x / tau)), {"V": 5, "tau": 2}),
    "c + exp(-x/tau)*A": (decay, {"c": 0.4, "tau": 2, "A": 3}),
    "c + V*sin(w*x)": (lambda x, c, V, w: c + V * np.sin(w * x), {"c": 0.4, "V": 5, "w": 1.7}),
    "A*x1 + x2*w": (lambda x, A, w: A * x[:, 0] + x[:, 1] * w, {"A": -1, "w": 1.7}),
    "m*x": (lambda x, m: m * x, {"m": 0.3}),
}
AMONG_UNLIKE = ["w", "tau", "V", "c"]


def unlike(order, with_sigma=True):
    """Data sets with different formulas, none of which has all the shared parameters."""
    rng, formulas = np.random.default_rng(4), [list(UNLIKE)[index] for index in order]
    functions, truths = (list(each) for each in zip(*map(UNLIKE.get, formulas), strict=True))
    xs = [rng.uniform(0, 10, (40, 2) if "x2" in each else 40) for each in formulas]
    datasets = [
        (x, f(x, **truth) + rng.normal(0, 0.1, 40), 0.1)[: 2 + with_sigma]
        for x, f, truth in zip(xs, functions, truths, strict=True)
    ]
    given = [
        dict(zip(("model", "x", "y", "sigma"), (formula, *each), strict=False))
        for formula, each in zip(formulas, datasets, strict=True)
    ]
    return given, (functions, datasets, truths, AMONG_UNLIKE)


@pytest.mark.parametrize("with_sigma", [True, False])
@pytest.mark.parametrize(
    "order", [(0, 1, 2, 3), (4, 3, 2, 1, 0), (0, 2, 0, 3, 1, 0, 0, 1, 1, 0, 0)]
)
def test_members_may_have_different_formulas(order, with_sigma):
    given, problem = unlike(order, with_sigma)
    result = curvewright.fit_global("0", given, AMONG_UNLIKE)
    assert_equal_to_stacked(result, *problem)
    assert list(result.values) == list(result.errors) == AMONG_UNLIKE
    assert list(result.values()) == list(result.results.values())


@pytest.mark.parametrize("solver", ["lm", "migrad", "bfgs", "simplex"])
def test_different_formulas_suit_every_solver(solver):
    given, _ = unlike((0, 1, 2, 3))
    best = curvewright.fit_global("0", given, AMONG_UNLIKE)
    result = curvewright.fit_global("0", given, AMONG_UNLIKE, solver=solver)
    assert (result.status, result.chi2) == ("converged", pytest.approx(best.chi2, abs=0.01))


def test_a_member_is_not_blamed_for_a_shared_parameter_that_it_lacks():
    one, two, three = decays(3)[0]
    plain = {"model": DECAY, "x": three[0], "y": three[1], "sigma": three[2]}
    result = curvewright.fit_global("a*b*exp(-x/tau) + c", [one, two, plain], ["a", "tau"])
    assert result.status == "undetermined"
    last = result["data set 3"]
    assert list(last.errors) == ["A", "tau", "c"]
    assert np.isfinite(list(last.errors.values())).all()
    assert last.remedy is None


def test_different_formulas_have_one_noise_law():
    rng, x = np.random.default_rng(2), np.linspace(0.2, 10, 150)
    curves = {"V*x/(K + x)": 50 * x / (3 + x), "c + A*exp(-x/K)": 1 + 80 * np.exp(-x / 3)}
    given = [{"model": m, "x": x, "y": y * rng.normal(1, 0.05, 150)} for m, y in curves.items()]
    weighted = curvewright.fit_global("0", given, "K", weights="fitted")
    told = curvewright.fit_global("0", given, "K", percent=5)
    assert weighted.values["K"] == pytest.approx(told.values["K"], abs=0.3 * told.errors["K"])
    assert weighted.errors["K"] == pytest.approx(told.errors["K"], rel=0.15)
    assert curvewright.fit_global("0", given, "K").first.has_sandwich


def test_members_that_share_nothing_are_fitted_apart():
    x, y, sigma = decays(1)[0][0]
    line, data = resolve("a*x + b", ["x"]), observe([x], y, sigma)
    requests = {"free": FitRequest(line, data), "held": FitRequest(line, data, fixed={"b": 1})}
    results = run(requests)
    assert (results.is_global, results["held"].values["b"]) == (False, 1)
    assert results.matrix[0] == pytest.approx(np.polyfit(x, y, 1, w=1 / sigma))
    results = run(requests | {"decay": FitRequest(resolve(DECAY, ["x"]), data)})
    assert results["decay"].values == curvewright.fit(DECAY, x, y, sigma).values
    with pytest.raises(InputError, match="different parameters"):
        _ = results.matrix


def cost_by_hand(functions, datasets, values):
    return sum(
        np.sum(((y - f(x, **own)) / sigma) ** 2)
        for f, (x, y, sigma), own in zip(functions, datasets, values, strict=True)
    )


@pytest.mark.parametrize(("place", "name"), [(0, "tau"), (1, "A"), (3, "w")])
def test_a_member_has_the_intervals_of_the_stacked_fit(place, name):
    given, (functions, datasets, truths, shared) = unlike((0, 1, 2, 3))
    best, _, places, *_ = stacked(functions, datasets, truths, shared)

    def cost(p):
        return cost_by_hand(
            functions, datasets, [{n: p[i] for n, i in at.items()} for at in places]
        )

    wanted = Minuit(cost, best).migrad(iterate=2).minos(places[place][name]).merrors[0]
    results = pickle.loads(pickle.dumps(curvewright.fit_global("0", given, shared)))
    found = results[f"data set {place + 1}"].minos(name)[name]
    assert (-found.minus, found.plus) == pytest.approx((wanted.lower, wanted.upper), rel=1e-2)


@pytest.mark.parametrize("names", [("tau", "c"), ("A", "tau")])
def test_the_landscape_is_that_of_all_the_members(names):
    given, (functions, datasets, _, shared) = unlike((1, 0, 2, 3, 4))
    results = curvewright.fit_global("0", given, shared)
    found = results.first.landscape(*names)
    moved = {names[0]: found.x[20], names[1]: found.y[45]}
    values = [
        {n: moved.get(n, v) if n in shared or not k else v for n, v in each.values.items()}
        for k, each in enumerate(results.values())
    ]
    assert found.cost[45, 20] == pytest.approx(cost_by_hand(functions, datasets, values))
    assert not found.sampled


def test_the_landscape_of_many_members_is_estimated_from_some():
    datasets, _ = decays(42)
    results = curvewright.fit_global(DECAY, datasets, "tau")
    own = results.first.values
    found = results.first.landscape("tau", "A", [(own["tau"], 3), (own["A"], 4)])
    values = [each.values | {"tau": 3} for each in results.values()]
    assert (found.sampled, found.cost[0, 0]) == (True, pytest.approx(results.chi2))
    assert found.cost[0, -1] == pytest.approx(
        cost_by_hand([decay] * 42, datasets, values), rel=0.25
    )


@pytest.mark.parametrize(("with_sigma", "resample"), [(1, "noise"), (0, "noise"), (1, "points")])
def test_the_bootstrap_redraws_every_member(with_sigma, resample):
    fit = curvewright.fit_global("0", unlike((1, 0, 2, 3), with_sigma)[0], AMONG_UNLIKE).first
    found = fit.bootstrap(200, resample=resample)
    assert (found.failed, "4 data sets" in found.method) == (0, True)
    for name in ("tau", "c") if resample == "points" else fit.errors:
        assert found.spreads[name].samples.std() == pytest.approx(fit.errors[name], rel=0.2)


def test_a_member_is_safe_from_later_changes_to_the_arrays():
    datasets, _ = decays(2)
    fit = curvewright.fit_global(DECAY, datasets, "tau").first
    x, y, sigma = datasets[0]
    wanted = (y - decay(x, **fit.values)) / sigma
    y[:] = 0
    assert fit.pulls().values == pytest.approx(wanted)
