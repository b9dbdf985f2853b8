"""The models of biochemistry, pharmacology and microbiology, on experiments like real ones."""

import numpy as np
import pytest
from scipy.integrate import quad, solve_ivp
from scipy.optimize import brentq, curve_fit, minimize_scalar

import curvewright
from curvewright.models import catalogue
from curvewright.models.model import parse_model
from curvewright.models.units.inference import known_units
from tests.models.lab_problems import NAMES, Experiment, held

HOURS = np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])
WITH_BASELINE = [entry for entry in catalogue.built_in() if entry.baseline]


def exact(name, **changes):
    """The entry's true curve as a function, and its quantities from a fit with no noise."""
    entry = catalogue.find(name)
    truth, model = entry.example | changes, parse_model(entry.formula)
    x = np.linspace(*entry.x_range, 60)
    result = curvewright.fit(name, x, model.evaluate([x], truth), fixed=held(entry, truth))
    found = result.values | {label: each.value for label, each in result.derived.items()}
    return lambda at: float(model.evaluate([np.array([at], float)], truth)[0]), found


@pytest.mark.parametrize("name", NAMES)
def test_with_no_guess_it_finds_what_scipy_finds_from_the_truth(name):
    for seed in range(3):
        experiment = Experiment(name, seed)
        results = experiment.fitted()
        assert experiment.excess(results) < 0.01
        for parameter, value in experiment.reference()[0].items():
            assert abs(results[0].values[parameter] - value) < 0.05 * results[0].errors[parameter]


@pytest.mark.parametrize("name", ["pk-oral", "pk-oral-lag", "pk-bolus", "pk-two-compartments"])
def test_a_drugs_quantities_are_those_of_its_curve(name):
    curve, found = exact(name)
    area = quad(curve, 0, 400, points=[2, 10])[0]
    top = minimize_scalar(lambda t: -curve(t), bounds=(2, 10), method="bounded")
    measured = {"AUC": area, "clearance": 100 / area, "Tmax": top.x, "Cmax": -top.fun}
    measured |= {"half-life": np.log(2) / np.log(curve(60) / curve(61))}
    measured |= {"C0": curve(0), "V1": 100 / (curve(0) or 1)}
    measured["Vss"] = 100 * quad(lambda t: t * curve(t), 0, 400, points=[2, 10])[0] / area**2
    for label in measured.keys() & found.keys():
        assert found[label] == pytest.approx(measured[label], rel=1e-4), label


def test_the_micro_constants_of_two_compartments_give_back_the_curve():
    curve, p = exact("pk-two-compartments")
    rates = np.array([[-p["k10"] - p["k12"], p["k21"]], [p["k12"], -p["k21"]]])
    amounts = solve_ivp(lambda _, a: rates @ a, (0, 24), [100, 0], t_eval=HOURS, rtol=1e-9).y
    assert amounts[0] / p["V1"] == pytest.approx([*map(curve, HOURS)], rel=1e-4)


def test_flip_flop_and_swapped_phases_get_the_conventional_branch():
    found = exact("pk-oral", ka=0.15, ke=1, V=3)[1]
    assert (found["ka"], found["ke"], found["V"]) == pytest.approx((1, 0.15, 20))
    found = exact("pk-two-compartments", alpha=0.1, beta=1.2)[1]
    assert (found["alpha"], found["A"], found["beta"]) == pytest.approx((1.2, 0.03, 0.1))


@pytest.mark.parametrize("gap", [0, 1e-13, 1e-7, 1e-4, 0.05, -0.05])
def test_the_oral_model_and_its_slopes_hold_where_the_rates_meet(gap):
    model, ka, ke = parse_model(catalogue.find("pk-oral").formula), 0.3 + gap, 0.3
    values = np.array([100, 10, ka, ke])

    def absorbed(t):
        return quad(lambda u: 10 * ka * np.exp(-ka * u - ke * (t - u)), 0, t)[0]

    assert model.evaluate([HOURS], values) == pytest.approx([*map(absorbed, HOURS)], rel=1e-11)
    for slope, step in zip(model.jacobian([HOURS], values), 1e-6 * np.diag(values), strict=True):
        rise = model.evaluate([HOURS], values + step) - model.evaluate([HOURS], values - step)
        assert slope == pytest.approx(rise / (2 * step.sum()), rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("ties", [{}, {"ka": "ke"}])
def test_equal_rates_still_give_the_area_and_the_peak(ties):
    y = np.random.default_rng(0).normal(3 * HOURS * np.exp(-0.3 * HOURS), 0.1)
    result = curvewright.fit("pk-oral", HOURS, y, fixed={"Dose": 100}, ties=ties)
    assert result.values["ka"] == pytest.approx(result.values["ke"], rel=1e-4)
    assert bool(result.findings) != bool(ties)
    for label, true in {"AUC": 100 / 3, "Tmax": 1 / 0.3, "Cmax": 10 / np.e}.items():
        assert abs(result.derived[label].value - true) < 2 * result.derived[label].error < true / 10


@pytest.mark.parametrize("name", ["logistic-lag", "gompertz-lag", "log-gompertz-lag"])
def test_the_lag_is_where_the_steepest_tangent_meets_the_baseline(name):
    curve, found = exact(name)

    def slope(t):
        return (curve(t + 1e-4) - curve(t - 1e-4)) / 2e-4

    at = minimize_scalar(lambda t: -slope(t), bounds=(4, 15), method="bounded").x
    risen = curve(at) - curve(-100)
    assert found["lag"] == pytest.approx(at - risen / slope(at), rel=1e-4)
    if name == "logistic-lag":
        rate = slope(-5) / (curve(-5) - curve(-100))
    else:
        rate = slope(at) * (np.log(10) if name == "log-gompertz-lag" else 1 / risen)
    assert found["doubling time"] == pytest.approx(np.log(2) / rate, rel=1e-3)
    assert found.get("steepest slope", slope(at)) == pytest.approx(slope(at), rel=1e-5)


@pytest.mark.parametrize(("name", "count"), [("baranyi", float), ("log-baranyi", lambda y: 10**y)])
def test_baranyis_curve_solves_his_rate_equation(name, count):
    curve, p = exact(name)
    first, last = count(curve(0)), count(curve(500))

    def rate(t, n):
        readiness = np.exp(p["mu"] * t) / np.expm1(p["mu"] * p["lag"])
        return p["mu"] * readiness / (1 + readiness) * n * (1 - n / last)

    solved = solve_ivp(rate, (0, 24), [first], t_eval=HOURS, rtol=1e-9, atol=1e-12).y[0]
    assert solved == pytest.approx([count(curve(t)) for t in HOURS], rel=1e-5)


def test_gompertz_growth_is_never_fitted_backwards_in_time():
    t = np.linspace(0, 24, 49)
    result = curvewright.fit("gompertz-lag", t, 1 - np.exp(-np.exp(0.5 * (t - 12))))
    assert result.values["mu"] > 0
    assert 5 < result.values["lag"] < 10


@pytest.mark.parametrize(
    ("name", "label", "share"),
    [
        ("five-parameter-logistic", "EC50", 0.5),
        ("ic50", "IC50", 0.5),
        ("ic50", "IC90", 0.9),
        ("morrison", "IC50", 0.5),
        ("cheng-prusoff", "IC50", 0.5),
        ("one-site", "Kd", 0.5),
    ],
)
def test_a_dose_gives_the_share_of_the_effect_that_its_name_says(name, label, share):
    curve, found = exact(name)
    assert (curve(found[label]) - curve(0)) / (curve(1e7) - curve(0)) == pytest.approx(share, 1e-4)


def test_ligand_depletion_obeys_mass_action():
    curve, p = exact("ligand-depletion")
    bound = brentq(lambda b: (p["P"] - b) * (4 - b) - p["Kd"] * b, 0, p["P"])
    assert curve(4) == pytest.approx(p["c"] + p["A"] * bound / p["P"])


def test_unfolding_has_the_energies_that_it_names():
    flat, rt = {"yN": 0, "aN": 0, "yU": 1, "aU": 0}, 8.314462618e-3 * 298.15
    curve, p = exact("chemical-denaturation", **flat)
    assert (curve(p["Cm"]), -rt * np.log(curve(0) / (1 - curve(0)))) == pytest.approx((0.5, 28))
    curve, p = exact("thermal-unfolding", **flat)
    slope = (curve(55.001) - curve(54.999)) / 0.002
    assert 4 * 8.314462618e-3 * (p["Tm"] + 273.15) ** 2 * slope == pytest.approx(p["dH"])


@pytest.mark.parametrize(
    ("name", "x", "y", "constants", "units"),
    [
        ("mixed-inhibition", "mM", "µM/s", {"I": "nM"}, {"Km": "mM", "Ki": "nM", "Kiu": "nM"}),
        ("non-competitive", "mM", "µM/s", {"I": "nM"}, {"Vmax": "µM/s", "Ki": "nM"}),
        ("competitive", "mM", "µM/s", {}, {"Vmax": "µM/s", "Km": "mM", "Ki": None}),
        ("kcat", "mM", "nM/s", {"E": "nM"}, {"kcat": "1/s"}),
        ("morrison", "nM", "RFU/s", {}, {"E": "nM", "Ki": "nM", "v0": "RFU/s"}),
        ("sensorgram", "s", "RU", {"L": "M"}, {"kon": "1/(s·M)", "koff": "1/s", "Bmax": "RU"}),
        ("cheng-prusoff", "µM", "cpm", {"L": "nM"}, {"Ki": "µM", "Kd": "nM"}),
        ("5pl", "pg/mL", "OD", {}, {"EC50": "pg/mL", "n": "", "s": "", "y1": "OD"}),
        ("pk", "h", "mg/L", {"Dose": "mg"}, {"V": "L", "ka": "1/h", "ke": "1/h"}),
        ("pk", "h", "mg/L", {"Dose": "mg/kg"}, {"V": "L/kg"}),
        ("thermal-unfolding", "°C", "mdeg", {}, {"dH": "kJ/mol", "Tm": "°C", "aN": "mdeg/°C"}),
        ("chemical-denaturation", "M", "", {}, {"dG": "kJ/mol", "m": "kJ/(mol·M)"}),
        ("baranyi", "h", "OD", {}, {"mu": "1/h", "lag": "h", "N0": "OD"}),
        ("log-gompertz-lag", "h", "", {}, {"mu": "1/h", "lag": "h"}),
        ("log-baranyi", "h", "", {}, {"mu": "1/h", "lag": "h"}),
    ],
)
def test_units(name, x, y, constants, units):
    found = known_units(catalogue.resolve(name, ["x"]), [x], y or None, constants)
    assert {name: found.get(name) for name in units} == units


def test_a_constant_may_be_a_second_x_column():
    s, i = (each.ravel() for each in np.meshgrid([2.0, 10, 50, 200], [0, 5, 20]))
    result = curvewright.fit("competitive", {"S": s, "I": i}, 100 * s / (20 * (1 + i / 8) + s))
    assert result.values == pytest.approx({"Vmax": 100, "Km": 20, "Ki": 8})


def test_a_constant_of_zero_leaves_its_partner_undetermined():
    s, fixed = np.array([2.0, 10, 50, 200]), {"I": 0, "Vmax": 100, "Km": 20}
    result = curvewright.fit("competitive", s, 101 * s / (20 + s), fixed=fixed)
    assert result.status == "undetermined"


def test_no_suggestion_needs_a_constant():
    y = 5 * (np.exp(-0.1 * HOURS) - np.exp(-HOURS)) + np.random.default_rng(0).normal(0, 0.05, 11)
    suggested = curvewright.suggest(HOURS, y)
    assert "rise-and-decay" in [each.name for each in suggested[:3]]
    assert not any(it.constants for each in suggested for it in (each.entry, *each.equivalents))


def test_a_model_that_the_user_saved_keeps_a_name_that_the_catalogue_has_gained(user_folder):
    (user_folder / "models.json").write_text(
        '{"IC50": {"formula": "k*x", "example": {}, "x": [0, 1]}}'
    )
    assert curvewright.fit("ic50", [1, 2, 3], [2, 4, 6]).values == pytest.approx({"k": 2})


@pytest.mark.parametrize("entry", WITH_BASELINE, ids=lambda entry: entry.name)
def test_without_its_baseline_a_model_is_the_same_with_that_at_zero(entry):
    bare, x = catalogue.find(f"{entry.name}-no-baseline"), entry.sample(80)[0]
    truth = entry.example | dict.fromkeys(entry.baseline, 0.0)
    x, y = dict(zip(entry.variables, x, strict=True)), entry.model.evaluate(x, truth)
    assert set(bare.model.parameters) == set(bare.meanings)
    assert catalogue.with_baseline_switched(bare) == entry

    result = curvewright.fit(bare.name, x, y, fixed=held(entry, truth))
    assert result.values == pytest.approx(bare.example, rel=1e-5)
    locked = curvewright.fit(
        entry.name, x, y, fixed=held(entry, truth) | dict.fromkeys(entry.baseline, 0)
    )
    finite = {k: q.value for k, q in locked.derived.items() if np.isfinite(q.value)}
    assert {k: result.derived[k].value for k in bare.derived} == pytest.approx(finite, rel=1e-5)


def test_a_constant_with_no_value_is_asked_for():
    with pytest.raises(curvewright.InputError, match="Give I, the concentration of the inhibitor"):
        curvewright.fit("competitive", [1, 2, 4, 8, 16], [1, 1.5, 2, 2.3, 2.5], start={"I": 5})


def test_each_subject_of_theophylline_gets_what_scipy_gets(shared):
    rows = np.genfromtxt(shared / "lab" / "theophylline.csv", delimiter=",", names=True)
    for own in rows.reshape(12, -1):
        t, y, dose = own["Time"], own["conc"], own["Dose"][0]

        def oral(t, v, ka, ke, dose=dose):
            return dose * ka / (v * (ka - ke)) * (np.exp(-ke * t) - np.exp(-ka * t))

        result = curvewright.fit("pk-oral", t, y, fixed={"Dose": dose})
        expected = [dose, *curve_fit(oral, t, y, [0.5, 1.5, 0.08])[0]]
        assert list(result.values.values()) == pytest.approx(expected, rel=1e-3)
        assert 6 < result.derived["half-life"].value < 14


@pytest.mark.parametrize("name", ["logistic-lag", "gompertz-lag", "baranyi"])
def test_the_wells_of_a_plate_grow_and_its_blanks_are_doubted(shared, name):
    plate = np.genfromtxt(shared / "lab" / "plate.csv", delimiter=",", names=True)
    time, *wells = plate.dtype.names
    for well in wells:
        result = curvewright.fit(name, plate[time], plate[well])
        if well.endswith("12"):
            assert result.failed or result.findings[0].code == "no-signal"
        else:
            assert result.status == "converged"
            assert 0.8 < result.derived["doubling time"].value < 2.7
            assert 1 < result.values["lag"] < 8.5


@pytest.mark.parametrize("seed", [9, 13])
def test_poor_data_get_a_doubt_and_no_negative_concentration(seed):
    (result,) = Experiment("two-site-competition", seed, poor=True).fitted()
    assert min(result.values["IC50_1"], result.values["IC50_2"]) > 0
    assert result.failed or result.findings


def test_a_baseline_that_is_not_there_cannot_be_switched_off():
    with pytest.raises(curvewright.InputError, match="“hill” has no baseline"):
        catalogue.resolve("Hill no baseline", ["x"])
