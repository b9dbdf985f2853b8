import numpy as np
import pytest

from curvewright.project.edits.analysis_edits import derived_of


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("competitive", "competitive-inhibition"),
        ("noncompetitive", "non-competitive-inhibition"),
        ("IC50", "ic50"),
        ("4PL", "dose-response"),
        ("5PL", "five-parameter-logistic"),
        ("PK", "pk-oral"),
        ("growth", "logistic-lag"),
        ("Kd", "one-site"),
        ("Tm", "melting"),
        ("Michaelis", "michaelis-menten"),
    ],
)
def test_the_fields_own_word_puts_its_model_first(user, words, name):
    user.example("Straight line")
    user.click(user.panel.picker_button)
    picker = user.window.catalogue.picker
    user.type(picker.search, words, enter=False)
    assert (picker.current.name, picker.list.currentRow()) == (name, 1)
    picker.close()


def test_one_tick_switches_the_baseline_and_keeps_the_rest(user, tmp_path):
    x = np.linspace(0, 10, 60)
    y = np.random.default_rng(0).normal(3 * np.exp(-((x - 4) ** 2) / 2), 0.03)
    user.drop_table(tmp_path, x=x, y=y)
    user.pick("straight line")
    assert not user.panel.baseline.isVisible()
    user.pick("gaussian")
    user.set_guess(x0=4)
    user.click(user.rows["x0"].lock)
    assert user.panel.baseline.isChecked()

    user.click(user.panel.baseline)
    assert user.result.values == pytest.approx({"A": 3, "x0": 4, "sigma": 1}, rel=0.01)
    assert user.result.fixed == ("x0",)
    assert "Gaussian peak, no baseline" in user.panel.picker_button.text()
    assert {"FWHM", "area"} <= set(derived_of(user.dataset, user.result))
    assert not user.panel.baseline.isChecked()

    user.click(user.panel.baseline)
    assert (list(user.result.values), user.result.fixed) == (["A", "x0", "sigma", "c"], ("x0",))
    user.undo()
    assert not user.panel.baseline.isChecked()
    user.formula("A*exp(-(x - 4)^2) + c")
    assert not user.panel.baseline.isVisible()


def test_a_single_curve_is_asked_for_its_dose(user, tmp_path):
    t = np.array([0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])
    clean = 320 / 30 * 1.2 / 1.1 * (np.exp(-0.1 * t) - np.exp(-1.2 * t))
    columns = {"t (h)": t, "conc (mg/L)": np.random.default_rng(0).normal(clean, 0.05)}
    user.drop_table(tmp_path, **columns)
    user.pick("PK")
    assert user.result is None
    assert "Give Dose" in user.verdict
    user.set_guess(Dose=320)
    assert user.result.values == pytest.approx({"Dose": 320, "V": 30, "ka": 1.2, "ke": 0.1}, 0.03)
    area = derived_of(user.dataset, user.result)["AUC"]
    assert (area.value, area.unit) == (pytest.approx(320 / 3, 0.03), "mg·h/L")


def test_the_baseline_goes_for_every_curve_and_what_they_share_stays(user):
    user.example("Dose–response in triplicate")
    user.click(user.rows["n"].shared)
    user.click(user.rows["Bottom"].shared)
    user.click(user.panel.baseline)
    a, b = (each.record.result.values for each in user.dataset.members)
    assert list(a) == list(b) == ["Top", "IC50", "n"]
    assert a["n"] == b["n"]


@pytest.mark.parametrize(
    ("title", "name", "truths", "unit"),
    [
        ("Dose–response in triplicate", "IC50", [40, 250], "nM"),
        ("Enzyme inhibition", "Ki", [3] * 4, "µM"),
        ("Standard curve", "EC50", [350], "pg/mL"),
        ("Pharmacokinetics", "Dose", [200] * 3 + [400] * 3, "mg"),
        ("Protein melting", "Tm", [58], "°C"),
        ("Protein melting", "dH", [350], "kJ/mol"),
    ],
)
def test_an_example_gives_what_it_was_simulated_from(user, title, name, truths, unit):
    user.example(title)
    for member, true in zip(user.dataset.members, truths, strict=True):
        result = member.record.result
        assert (result.status, result.findings) == ("converged", ())
        assert abs(result.values[name] - true) <= 2.5 * result.errors[name]
    assert user.rows[name].outcome.text().endswith(f" {unit}")
