"""Does this differ?, and comparisons of global fits, against SciPy."""

import pickle

import numpy as np
import pytest
from scipy import optimize, stats

import curvewright
from curvewright import InputError
from curvewright.analysis.comparison.differences import differs
from curvewright.errors import Cancelled
from tests.benchmarks.differs import DOSES, SATURATION, linear_rates, members, rates

INHIBITORS = (0, 5, 15, 50)
COMPETITIVE = "V*x/(Km*(1 + I/Ki) + x)"
NON_COMPETITIVE = "V*x/((Km + x)*(1 + I/Ki))"
MIXED = "V*x/(Km*(1 + I/Ki) + x*(1 + I/Kiu))"


def puromycin(shared):
    table = np.genfromtxt(shared / "lab" / "puromycin.csv", None, delimiter=",", names=True)
    rows = {state: table[table["state"] == state] for state in ("treated", "untreated")}
    return {state: (each["conc"], each["rate"]) for state, each in rows.items()}


def least_squares(residuals, start):
    found = optimize.least_squares(residuals, start, xtol=1e-14, ftol=1e-14, x_scale="jac")
    return 2 * found.cost, found


def saturation_fit(data, vm_places, k_places, sigma=1.0):
    """Each member takes its Vm and its K from these places in one vector."""

    def residuals(p):
        triples = zip(data.values(), vm_places, k_places, strict=True)
        return np.concatenate([(y - p[v] * x / (p[k] + x)) / sigma for (x, y), v, k in triples])

    start = np.ones(max(*vm_places, *k_places) + 1)
    start[vm_places] = 100
    return least_squares(residuals, start)


def three_curves(seed=5):
    data = members(np.random.default_rng(seed), count=3, repeats=2)
    x, y = data["curve 3"]
    return data | {"curve 3": (x, y + 12 * x / (1.5 + x))}


def enzyme(kiu, seed=2):
    random, x = np.random.default_rng(seed), np.array([2.0, 5, 10, 20, 50, 100, 200, 500])
    return {
        f"I = {i}": {
            "x": x,
            "y": random.normal(100 * x / (20 * (1 + i / 8) + x * (1 + i / kiu)), 1.0),
            "fixed": {"I": i},
        }
        for i in INHIBITORS
    }


@pytest.mark.parametrize("ticked", [["K"], ["K", "Vm"]])
def test_puromycin_has_the_published_figures_whether_or_not_vm_is_shared_now(shared, ticked):
    found = curvewright.fit_global(SATURATION, puromycin(shared), ticked).differs("Vm")
    assert (found.name, found.dof) == ("F", (1, 20))
    assert found.statistic == pytest.approx(44.94, abs=0.005)
    assert found.p_value == pytest.approx(1.594e-6, rel=1e-3)
    assert found.message == (
        "Vm differs between treated and untreated, with K shared: F(1, 20) = 44.94, p = 1.6e−6."
    )
    assert found.pairs[0].difference.value == pytest.approx(208.63 - 166.60, abs=0.01)


def test_a_parameter_its_pairs_and_their_intervals_agree_with_scipy():
    data = three_curves()
    found = curvewright.fit_global(SATURATION, data, "K").differs("Vm", level=0.9)
    common, (separate, fit) = (saturation_fit(data, v, [0] * 3) for v in ([1] * 3, [1, 2, 3]))
    variance = separate / 32
    assert (found.dof, found.caveats) == ((2, 32), ())
    assert found.statistic == pytest.approx((common[0] - separate) / 2 / variance, rel=1e-6)
    assert found.p_value == pytest.approx(stats.f.sf(found.statistic, 2, 32))
    covariance = variance * np.linalg.inv(fit.jac.T @ fit.jac)
    t = stats.t.ppf((1 + 0.9 ** (1 / 3)) / 2, 32)
    for pair, (a, b) in zip(found.pairs, [(1, 2), (1, 3), (2, 3)], strict=True):
        slopes = np.eye(4)[a] - np.eye(4)[b]
        gap, error = slopes @ fit.x, np.sqrt(slopes @ covariance @ slopes)
        assert pair.difference == pytest.approx(
            (gap, error, gap - t * error, gap + t * error), 1e-4
        )
        chance = 2 * stats.t.sf(abs(gap) / error, 32)
        assert pair.p_value == pytest.approx(1 - (1 - chance) ** 3, rel=1e-2)
        reach = t * np.sqrt(slopes / fit.x @ covariance @ (slopes / fit.x))
        ends = fit.x[a] / fit.x[b] * np.exp([-reach, reach])
        assert pair.ratio[2:] == pytest.approx(ends, rel=1e-5)
    assert [pair.p_value < 0.1 for pair in found.pairs] == [False, True, True]


def test_the_whole_curve_of_members_that_were_fitted_apart():
    data = three_curves()
    columns = {name: y for name, (_, y) in data.items()}
    runs = curvewright.fit(SATURATION, data["curve 1"][0], columns)
    found = pickle.loads(pickle.dumps(runs)).differs()
    common, separate = (
        saturation_fit(data, [0] * 3, [1] * 3),
        saturation_fit(data, [0, 1, 2], [3, 4, 5]),
    )
    assert found.dof == (4, 30)
    assert found.statistic == pytest.approx((common[0] / separate[0] - 1) * 30 / 4, rel=1e-6)
    assert found.message.startswith("The curve differs between curve 1, curve 2 and curve 3: F(4,")
    two = {name: data[name] for name in ("curve 1", "curve 2")}
    gain = saturation_fit(two, [0, 0], [1, 1])[0] - saturation_fit(two, [0, 1], [2, 3])[0]
    chance = stats.f.sf(gain / 2 / (separate[0] / 30), 2, 30)
    assert found.pairs[0].p_value == pytest.approx(1 - (1 - chance) ** 3, rel=1e-4)


def test_known_errors_and_counts_get_the_likelihood_ratio():
    data = three_curves()
    found = curvewright.fit_global(SATURATION, data, "K", sigma=2.0).differs("K")
    gain = np.subtract(*(saturation_fit(data, [0, 1, 2], k, 2.0)[0] for k in ([3] * 3, [3, 4, 5])))
    assert (found.name, found.statistic) == ("likelihood ratio", pytest.approx(gain, rel=1e-5))
    assert found.p_value == pytest.approx(stats.chi2.sf(gain, 2), rel=1e-5)
    assert found.message.startswith("There is no clear evidence that K differs")

    counts = {"a": np.array([12, 9, 15, 11]), "b": np.array([21, 17, 25, 16])}
    found = curvewright.fit("r + 0*x", np.arange(4.0), counts, noise="poisson").differs("r")
    expected = stats.power_divergence([47, 79], lambda_="log-likelihood")
    assert (found.statistic, found.p_value) == pytest.approx(tuple(expected), rel=1e-5)


def test_unequal_noise_gives_welchs_test():
    random = np.random.default_rng(0)
    a, b = random.normal(10, 3, 7), random.normal(13, 0.7, 20)
    data = {name: (np.arange(len(y)), y) for name, y in {"a": a, "b": b}.items()}
    found = curvewright.fit_global("m + 0*x", data, []).differs("m")
    welch = stats.ttest_ind(a, b, equal_var=False)
    assert (found.statistic, found.p_value) == pytest.approx((welch.statistic**2, welch.pvalue))
    assert found.dof == pytest.approx((1, welch.df))
    assert found.pairs[0].difference[2:] == pytest.approx(tuple(welch.confidence_interval()))
    assert "between the data sets" in found.caveats[0]


def test_a_faint_curve_is_not_drowned_by_the_noise_of_strong_ones():
    data = members(np.random.default_rng(0), repeats=2)
    x = data["curve 1"][0]
    data["faint"] = x, np.random.default_rng(1).normal(0.1 * x / (6 + x), 0.002)
    found = curvewright.fit_global(SATURATION, data, []).differs("K")
    assert found.p_value < 1e-3
    assert [pair.p_value < 0.05 for pair in found.pairs] == [False, True, True]


def test_means_with_their_sd_give_the_test_of_all_the_replicates():
    data = members(np.random.default_rng(4), repeats=3)
    means = {
        name: {"x": DOSES, "y": rows.mean(axis=1), "sd": rows.std(axis=1, ddof=1), "replicates": 3}
        for name, (_, y) in data.items()
        for rows in [y.reshape(-1, 3)]
    }
    raw, found = (curvewright.fit_global(SATURATION, it, "K").differs("Vm") for it in (data, means))
    assert found.dof == raw.dof == (1, 33)
    assert found.statistic == pytest.approx(raw.statistic, rel=1e-5)


def test_many_members_are_each_compared_with_one_and_a_failed_one_is_left_out():
    data = members(np.random.default_rng(2), count=14)
    columns = {name: y for name, (_, y) in data.items()} | {"straight": 3 * DOSES}
    runs = curvewright.fit(SATURATION, DOSES, columns)
    found = runs.differs("K")
    assert (len(found.pairs), found.control, len(found.members)) == (13, "curve 1", 14)
    assert "Left out, since the fit failed: straight." in found.caveats
    assert {pair.second for pair in runs.differs("K", control="curve 5").pairs} == {"curve 5"}
    with pytest.raises(Cancelled):
        differs(runs.fitted, "K", cancelled=lambda: True)


def test_a_group_with_too_few_points_is_named_and_costs_the_others_nothing():
    (x, a), (_, b) = members(np.random.default_rng(0)).values()
    labels = [*"aaaaaabbbbbb", "short"]
    found = curvewright.fit(SATURATION, [*x, *x, 1], [*a, *b, 40], groups=labels).differs("K")
    assert found.p_value == curvewright.fit(SATURATION, x, {"a": a, "b": b}).differs("K").p_value
    assert "Left out, as not fitted: short." in found.caveats


def test_only_what_the_data_determine_is_counted_and_quoted():
    runs = curvewright.fit_global(COMPETITIVE, enzyme(np.inf), ["V", "Km", "Ki"])
    assert runs.findings == ()
    # Each curve fixes only V and Km*(1 + I/Ki), and the one with no inhibitor has no Ki.
    assert runs.differs().dof == (5, 24)
    found = runs.differs("Ki")
    assert found.dof == (2, 27)
    assert [*found.values] == ["I = 5", "I = 15", "I = 50"]
    assert [pair.difference is None for pair in found.pairs] == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("options", "asked", "reason"),
    [
        ({}, {"parameter": "Vmx"}, "Did you mean Vm"),
        ({"fixed": {"Vm": 100}}, {"parameter": "Vm"}, "locked"),
        ({"constraints": {"K": (1.5, 0.1)}}, {"parameter": "K"}, "outside value"),
        ({"loss": "huber"}, {}, "robust loss"),
        ({}, {"level": 95}, "between 0 and 1"),
        ({}, {"control": "blank"}, "not among"),
    ],
)
def test_what_cannot_be_tested_is_refused_with_the_reason(options, asked, reason):
    runs = curvewright.fit_global(SATURATION, three_curves(), "K", **options)
    with pytest.raises(InputError, match=reason):
        runs.differs(**asked)


def test_exact_curves_have_no_scatter_to_test_by():
    runs = curvewright.fit("a*x + b", DOSES, {"p": 2 * DOSES + 1, "q": 3 * DOSES + 1})
    with pytest.raises(InputError, match="no scatter"):
        runs.differs("a")


@pytest.mark.parametrize(
    ("case", "least", "most"),
    [
        ("6 points", 0.035, 0.06),
        ("noise 4:1, 6 and 18 points", 0.035, 0.075),
        ("triplicates that share an error", 0.035, 0.075),
    ],
)
def test_null_experiments_fire_as_often_as_the_level_says(case, least, most):
    assert all(least < share < most for share in linear_rates(case, 1500).values())


def test_the_whole_procedure_seldom_fires_on_null_experiments():
    shares = rates("6 points", 40, asked=["Vm"])
    assert shares["Vm"] < 0.15
    assert shares["should-not-be-shared"] == 0


def inhibition_fits(data):
    models = {COMPETITIVE: [], NON_COMPETITIVE: [], MIXED: ["Kiu"]}
    return [curvewright.fit_global(m, data, ["V", "Km", "Ki", *more]) for m, more in models.items()]


def test_global_fits_are_ranked_and_tested_where_they_are_nested():
    data = enzyme(kiu=30)
    x, y, i = np.hstack([[it["x"], it["y"], [it["fixed"]["I"]] * 8] for it in data.values()])

    def squares(kiu_of, start):
        curve = lambda p: p[0] * x / (p[1] * (1 + i / p[2]) + x * (1 + i / kiu_of(p)))  # noqa: E731
        return least_squares(lambda p: y - curve(p), [100, 20, 8, *start])[0]

    sums = [
        squares(lambda _: np.inf, []),
        squares(lambda p: p[2], []),
        squares(lambda p: p[3], [30]),
    ]
    competitive, non_competitive, mixed = inhibition_fits(data)
    standings = curvewright.compare([competitive, non_competitive, mixed])
    for standing, total, count in zip(standings, sums, (4, 4, 5), strict=True):
        aicc = 32 * np.log(total / 32) + 2 * count * 32 / (32 - count - 1)
        assert (standing.parameters, standing.aicc) == (count - 1, pytest.approx(aicc))
    assert [each.test is None for each in standings] == [True, True, False]
    for special, total in zip((competitive, non_competitive), sums, strict=False):
        test = curvewright.compare([special, mixed])[1].test
        assert test.statistic == pytest.approx((total / sums[2] - 1) * 28, rel=1e-5)
        assert test.p_value == pytest.approx(stats.f.sf(test.statistic, 1, 28))
        assert ("on a limit" in test.caveat) == (special is competitive)


def test_fits_that_differ_only_in_what_they_share_are_nested():
    data = three_curves()
    both, one = (curvewright.fit_global(SATURATION, data, it) for it in (["K", "Vm"], ["K"]))
    apart = curvewright.fit(SATURATION, data["curve 1"][0], {n: y for n, (_, y) in data.items()})
    standings = curvewright.compare([both, one, apart])
    assert [each.parameters for each in standings] == [2, 4, 6]
    assert standings[1].delta_aicc == 0
    assert standings[1].test.p_value == pytest.approx(one.differs("Vm").p_value)
    assert standings[2].test.p_value == pytest.approx(one.differs("K").p_value)


def test_only_whole_fits_of_the_same_points_are_compared():
    one, other = (curvewright.fit_global(SATURATION, three_curves(seed), "K") for seed in (1, 2))
    with pytest.raises(InputError, match="same points"):
        curvewright.compare([one, other])
    with pytest.raises(InputError, match="compare the whole"):
        curvewright.compare([one.first, one.first])
    with pytest.raises(InputError, match="needs x and y"):
        curvewright.compare([SATURATION])
