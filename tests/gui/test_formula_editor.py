"""Models of many lines, their mistakes, and physical constants, through the real widgets."""

from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from curvewright.project import inputs
from curvewright.project.edits import column_edits

T = np.linspace(0, 20, 21)
WOBBLE = 0.002 * np.cos(7 * np.arange(21))
KELVIN = np.linspace(280, 380, 21)
LEFT = Qt.MouseButton.LeftButton


def paste(user, field, text):
    QGuiApplication.clipboard().setText(text)
    field.setFocus()
    field.selectAll()
    field.paste()
    user.panel.formula.finish()
    user.wait()


def opened_editor(user):
    user.click(user.panel.editor_button)
    editor = user.window.formula.editor
    user.wait_until(lambda: editor.lines.rows)
    return editor


@pytest.fixture
def chain(user, tmp_path):
    b = 2 * 0.5 / (0.1 - 0.5) * (np.exp(-0.5 * T) - np.exp(-0.1 * T))
    user.drop_table(tmp_path, **{"t (min)": T, "B (mM)": b + WOBBLE})
    return user


@pytest.fixture
def arrhenius(user, tmp_path):
    rate = 1e5 * np.exp(-0.35 / (8.617333e-5 * KELVIN)) * (1 + WOBBLE)
    user.drop_table(tmp_path, **{"T (K)": KELVIN, "rate (1/s)": rate})
    return user


def test_one_line_shows_nothing_new(chain):
    chain.formula("h*exp(-t/R) + c")
    assert not chain.panel.editor_button.isVisible()
    assert not chain.panel.constant.isVisible()


def test_the_editor_types_fits_and_names(chain):
    paste(chain, chain.panel.formula, "A -> B, k1\nA(0) = 2")
    editor = opened_editor(chain)
    QTest.keyClicks(editor.field, "\rk2 = 1/tau\rB -> 0, k2")
    chain.wait_until(lambda: chain.result and "tau" in chain.result.values)
    chain.wait_until(lambda: len(editor.lines.rows) == 4)
    assert chain.result.values == pytest.approx({"k1": 0.5, "tau": 10}, rel=0.01)
    assert all(inks for _, inks in editor.lines.rows)
    assert editor.names == {
        "States": "A, B",
        "Helper": "k2",
        "Output": "B",
        "Parameters": "k1 (min⁻¹), tau (min)",
    }
    chain.click(editor.close_button)
    assert chain.window.formula.editor is None
    chain.undo()
    assert chain.panel.formula.toPlainText() == "A -> B, k1\nA(0) = 2"


def test_every_mistake_is_at_its_place(chain):
    paste(chain, chain.panel.formula, "A' = -k1*(A\nB' = k1*A - k2*epx(B)\nA(0) = 2\nB(0) = 0 +")
    marked = [each.cursor.selectedText() for each in chain.panel.formula.extraSelections()]
    assert marked == ["(", "epx", "+"]
    assert chain.panel.mistake.text.startswith("Line 1: This “(” is never closed. See also lines 2")
    editor = opened_editor(chain)
    assert [bool(row.terms) for row, _ in editor.lines.rows] == [False, False, True, False]
    place = editor.lines.visualItemRect(editor.lines.item(1)).center()
    QTest.mouseClick(editor.lines.viewport(), LEFT, pos=place)
    assert editor.field.textCursor().selectedText() == "epx"
    QTest.keyClick(editor.field, Qt.Key.Key_Escape)
    assert chain.window.formula.editor is None


def test_a_constant_is_one_click_and_the_units_follow(arrhenius):
    user, offer = arrhenius, arrhenius.panel.constant
    user.formula("A*exp(-Ea/(kB*T))")
    assert offer.isVisible()
    next(each for each in offer.units.actions() if each.text().endswith(" eV/K")).trigger()
    user.wait()
    assert user.panel.formula.toPlainText().startswith("kB = 8.61733326")
    assert user.result.values["Ea"] == pytest.approx(0.35, rel=0.005)
    assert user.rows["Ea"].outcome.text().endswith(" eV")
    assert not offer.isVisible()
    editor = opened_editor(user)
    editor.constants[0].units.actions()[0].trigger()
    user.wait()
    assert editor.field.toPlainText() == "kB = 1.380649e-23  # J/K\nA*exp(-Ea/(kB*T))"
    assert user.result.values["Ea"] == pytest.approx(0.35 * 1.602177e-19, rel=0.005, abs=0)
    user.click(editor.close_button)


def test_the_verdict_offers_the_constant(arrhenius):
    arrhenius.formula("A*exp(-Ea/(R*T))")
    arrhenius.accept("Set R to 8.314 J/(mol·K)")
    assert arrhenius.result.status == "converged"
    assert arrhenius.result.values["Ea"] == pytest.approx(0.35 * 96485, rel=0.005)
    assert inputs.units_of(arrhenius.dataset, arrhenius.result.model)["Ea"] == "J/mol"


def test_a_common_letter_has_its_constant_one_click_deeper(user, tmp_path):
    user.drop_table(tmp_path, **{"t (s)": T, "y (m)": 5 - 9.80665 * T**2 / 2 + WOBBLE})
    user.formula("y0 - g*t^2/2")
    assert not user.panel.constant.isVisible()
    user.click(user.rows["g"].more)
    user.click(user.rows["g"].details.physical.button)
    assert user.result.values == pytest.approx({"y0": 5}, abs=0.01)


def test_a_pasted_function_has_its_constant_locked(arrhenius):
    text = "def f(T, A, Ea, R):\n    return A*np.exp(-Ea/(R*T))"
    paste(arrhenius, arrhenius.panel.formula, text)
    arrhenius.click(arrhenius.panel.constant.button)
    assert arrhenius.panel.formula.toPlainText() == text
    assert arrhenius.rows["Ea"].outcome.text().endswith(" J/mol")
    assert not arrhenius.panel.constant.isVisible()


def test_renamed_columns_keep_the_model(chain):
    paste(chain, chain.panel.formula, "dA/dt = -k1*A\ndB/dt = k1*A - k2*B\nA(0) = 2\nB(0) = 0")
    before = chain.result.values
    for index, (name, unit) in enumerate([("time", "min"), ("product", "mM")]):
        edit = partial(column_edits.rename_column, index=index, name=name, unit=unit)
        chain.window.store.edit("Rename", edit)
        chain.wait()
    assert "dproduct/dtime = k1*A - k2*product" in chain.panel.formula.toPlainText()
    assert chain.result.values == pytest.approx(before, rel=1e-4)
