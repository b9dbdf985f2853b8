import numpy as np
import pytest
from PySide6.QtTest import QTest

from curvewright.project.edits import column_edits

ANGLES = np.arange(5, 85, 5.0)
SINES = np.random.default_rng(0).normal(np.sin(np.radians(ANGLES)) / 1.5, 1e-3)


def test_a_note_under_the_formula_follows_the_unit(user, tmp_path):
    user.drop_table(tmp_path, **{"alpha (deg)": ANGLES, "y": SINES})
    user.formula("sin(alpha)/n")
    note = user.panel.conversion
    assert user.result.values["n"] == pytest.approx(1.5, rel=2e-3)
    assert note.isVisible()
    assert "alpha is in degrees" in note.text
    user.window.store.edit("Rename", lambda d: column_edits.rename_column(d, 0, "alpha", "rad"))
    user.wait()
    assert not note.isVisible()
    user.undo()
    assert note.isVisible()
    user.formula("sin(alpha*pi/180)/n")
    assert not note.isVisible()


def test_one_click_puts_a_locked_reference_into_kelvin(user, tmp_path):
    resistance = 1e4 * np.exp(3950 * (1 / (ANGLES + 273.15) - 1 / 298.15))
    user.drop_table(tmp_path, **{"T (degC)": ANGLES, "R (Ohm)": resistance})
    user.formula("R0*exp(B*(1/T - 1/T0))")
    user.click(user.rows["T0"].lock)
    user.set_guess(T0=25)
    user.fit()
    assert "kelvin" in user.verdict
    user.accept("Fix T0 at 298.15 K")
    assert user.result.values == pytest.approx({"R0": 1e4, "B": 3950, "T0": 298.15})


def test_the_column_dialog_says_what_it_converts(user, tmp_path):
    user.drop_table(tmp_path, **{"temp_C": ANGLES, "y": SINES})
    user.menu("Data", "Add Computed Column…")
    dialog = user.window.table.columns.dialog
    QTest.keyClicks(dialog.formula, "1/temp_C")
    assert "converted from °C to kelvin" in dialog.preview.text
    user.click(dialog.ok_button)
    column = user.dataset.table.columns[-1]
    assert (column.values, column.unit) == (pytest.approx(1 / (ANGLES + 273.15)), "1/K")


@pytest.mark.parametrize(
    ("title", "offset", "formula", "note"),
    [
        ("T (°C)", 0, "dH - T*dS", "T is used in °C, not in kelvin."),
        ("T (°C)", 0, "dH - (T + 273.15)*dS", ""),
        ("Temperature", 0, "A*exp(-E/x)", "Temperature is taken to be in kelvin."),
        ("T", 0, "A*exp(-E/T)", "T is taken to be in kelvin."),
        ("Temperature", 273, "A*exp(-E/x)", ""),
        ("Temperature", 0, "a*x + b", ""),
        ("T", 0, "a/T", ""),
    ],
)
def test_the_scale_of_a_temperature_is_named(user, tmp_path, title, offset, formula, note):
    user.drop_table(tmp_path, **{title: ANGLES + offset, "y": SINES})
    user.formula(formula)
    assert user.panel.conversion.isVisible() == bool(note)
    assert note in user.panel.conversion.text
