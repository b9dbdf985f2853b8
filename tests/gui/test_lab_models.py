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
