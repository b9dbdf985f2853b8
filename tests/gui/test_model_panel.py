import math

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QStyleOptionViewItem

from curvewright.models import catalogue
from curvewright.wording.rounding import chi2_text
from tests.gui.user import CTRL, LEFT


def test_a_drag_shows_chi2_keeps_its_range_and_is_one_step_that_waits_for_fit(user):
    user.example("Toss with drag")
    fitted, slider = user.result, user.rows["y0"].slider
    span, seen = slider.span, set()
    t, y = (column.values for column in user.dataset.table.columns[:2])
    for _ in user.drag(slider, [0.6, 0.7, 0.3]):
        p = user.guess
        curve = p["y0"] - np.log(np.cosh((t - p["t0"]) / p["tf"])) / p["mu"]
        assert user.panel.goodness.text() == f"Guess: χ² = {chi2_text(np.sum((y - curve) ** 2))}"
        assert slider.span == span
        seen.add(p["y0"])
    assert len(seen) == 3
    assert slider.span == span
    assert user.result is fitted
    user.undo()
    assert user.guess == fitted.values
    assert user.window.store.history.undo_label is None


def test_a_slider_let_go_at_its_end_makes_room(user):
    user.example("Toss with drag")
    slider = user.rows["tf"].slider
    top = slider.span[1]
    list(user.drag(slider, [1.2]))
    assert user.guess["tf"] == top
    assert slider.span[1] > 2 * top


def test_touching_a_handle_or_passing_through_a_field_changes_nothing(user):
    user.example("Toss with drag")
    row, before = user.rows["mu"], user.dataset
    QTest.mouseClick(row.slider, LEFT, pos=row.slider.handle_centre().toPoint())
    row.field.setFocus()
    QTest.keyClick(row.field, Qt.Key.Key_Return)
    assert user.dataset is before


@pytest.mark.parametrize(
    ("text", "value"), [("1,5e-12", 1.5e-12), ("123456.789012", 123456.789012)]
)
def test_exact_entry(user, text, value):
    user.example("Straight line")
    user.set_guess(a=text)
    assert user.guess["a"] == float(user.rows["a"].field.text()) == value


def test_a_field_refuses_what_is_no_number(user):
    user.example("Straight line")
    before = user.guess
    user.set_guess(a="fast")
    assert "fast" in user.rows["a"].field.complaint
    assert user.guess == before


def test_fit_takes_a_value_that_is_still_being_typed(user):
    user.example("Straight line")
    user.solver("lm")
    user.type(user.rows["a"].field, 42, enter=False)
    user.press(Qt.Key.Key_Return)
    assert user.result.trace.values[0, 0] == 42


def test_a_lock_holds_its_value_and_refits(user):
    user.example("Straight line")
    user.click(user.rows["b"].lock)
    user.set_guess(b=0)
    x, y = (column.values for column in user.dataset.table.columns)
    assert user.result.values == pytest.approx({"a": x @ y / (x @ x), "b": 0})
    assert not user.rows["b"].slider.isEnabled()


def test_limits_bound_the_fit_and_the_slider_until_released(user):
    user.example("Straight line")
    row = user.rows["a"]
    user.click(row.more)
    user.type(row.details.high, 0.5)
    assert user.result.values["a"] == row.slider.span[1] == 0.5
    user.type(row.details.low, 2)
    assert "below the upper limit" in row.details.low.complaint
    user.accept("Remove the limits of a")
    assert user.dataset.model.parameter("a").high == math.inf
    assert row.details.high.text() == ""
    assert user.result.values["a"] == pytest.approx(0.9765295)


def test_a_unit_is_overridden_without_a_refit(user):
    user.example("Toss without drag")
    row, fitted = user.rows["g"], user.result
    assert row.outcome.text() == "2.262 ± 0.036 m/s²"
    user.click(row.more)
    user.type(row.details.unit, "N/kg")
    assert row.outcome.text() == "2.262 ± 0.036 N/kg"
    assert "N/kg" in user.window.results_view.table.topLevelItem(1).text(1)
    assert user.result is fitted
    user.type(row.details.unit, "")
    assert row.outcome.text().endswith("m/s²")


def test_a_typo_is_underlined_and_mended_in_one_click(user):
    user.example("Straight line")
    user.formula("A epx(-x/tau)")
    (mark,) = user.panel.formula.extraSelections()
    assert mark.cursor.selectedText() == "epx"
    assert "mistake" in user.verdict
    user.accept("Change to “exp”", user.panel.mistake)
    assert user.result.model.text == "A exp(-x/tau)"
    assert not user.panel.mistake.isVisible()
    assert not user.panel.formula.extraSelections()


def test_typing_is_typeset_at_once_fitted_at_a_pause_and_undone_as_a_whole(user):
    user.example("Toss with drag")
    first, ink = user.result, user.panel.typeset.lines[0]
    user.formula("p x", enter=False)
    assert user.panel.typeset.lines[0].shape != ink.shape
    user.wait_until(lambda: user.result and user.result.model.text == "p x")
    QTest.keyClicks(user.panel.formula, " + q")
    user.wait_until(lambda: user.result and user.result.model.text == "p x + q")
    assert [run.outcomes[0].result for run in user.dataset.fit.runs] == [first, user.result]
    user.undo()
    assert user.result is first
    assert user.panel.formula.toPlainText() == first.model.text


def test_half_a_formula_leaves_the_fit_alone(user):
    user.example("Straight line")
    fitted = user.result
    user.formula("a sin(", enter=False, wait=False)
    assert not user.panel.mistake.isVisible()
    user.wait_until(user.panel.mistake.isVisible)
    assert user.result is fitted


def test_a_typed_name_becomes_its_formula(user):
    user.example("Cubic")
    user.formula("poly3")
    assert user.panel.formula.toPlainText() == "c0 + c1*x + c2*x^2 + c3*x^3"
    assert list(user.guess.values()) == pytest.approx([0, -4, 1, 1], abs=1e-9)


def test_many_parameters_scroll_and_leave_the_fit_button_in_view(user):
    user.example("Straight line")
    user.pick("poly17")
    assert len(user.rows) == 18
    assert user.window.size().toTuple() == (1280, 720)
    assert user.panel.parameters.verticalScrollBar().maximum() > 0
    assert user.panel.fit_button.visibleRegion().boundingRect() == user.panel.fit_button.rect()


def test_the_picker_searches_previews_and_chooses_by_mouse(user):
    user.drop_textbook("toss")
    user.accept("Choose a model")
    picker = user.window.catalogue.picker
    user.type(picker.search, "no such thing", enter=False)
    assert picker.current is None
    user.type(picker.search, "air resistance", enter=False)
    assert "drag per unit mass" in picker.meanings.text()
    assert picker.formula.lines
    shown = QStyleOptionViewItem()
    picker.list.itemDelegate().initStyleOption(shown, picker.list.currentIndex())
    assert not shown.icon.isNull()
    place = picker.list.visualItemRect(picker.list.currentItem()).center()
    QTest.mouseClick(picker.list.viewport(), LEFT, pos=place)
    user.wait()
    assert not picker.isVisible()
    assert user.rows["mu"].meaning.text() == "drag per unit mass"
    assert user.result.chi2 == pytest.approx(37.881, abs=1e-3)


def test_ones_own_model_is_saved_reused_removed_and_brought_back(user):
    user.example("Voltmeter")
    user.menu("Model", "Save to My Models…")
    picker = user.window.catalogue.picker
    user.type(picker.name, "line")
    assert "already has" in picker.notice.text
    user.type(picker.name, "<b>Meter & co")
    assert picker.title.text() == "<b>Meter & co"
    user.click(picker.remove_button)
    assert not catalogue.saved()
    user.accept("Undo", picker.notice)
    picker.hide()
    user.example("Straight line")
    user.pick("meter & co")
    assert user.result.model.text == "a*x + b*x^2"


def test_each_kind_of_error_reaches_the_fit(user):
    user.example("Straight line")
    chooser = user.panel.errors
    assert not chooser.kind.model().item(chooser.kind.findData("column")).isEnabled()
    x, y = (column.values for column in user.dataset.table.columns)
    user.choose(chooser.kind, "constant-plus-percent")
    user.type(chooser.constant, 0.1)
    user.type(chooser.percent, 5)
    curve = y
    for _ in range(20):
        values, covariance = np.polyfit(x, y, 1, w=1 / (0.1 + 0.05 * curve), cov="unscaled")
        curve = np.polyval(values, x)
    assert list(user.result.values.values()) == pytest.approx(values, rel=1e-5)
    errors = np.sqrt(np.diag(covariance))
    assert list(user.result.errors.values()) == pytest.approx(errors, rel=1e-5)
    user.type(chooser.constant, -1)
    assert user.dataset.errors.constant == 0.1


def test_results_are_copied_whole_or_by_row(user):
    user.example("Toss with drag")
    view = user.window.results_view
    user.click(view.copy_button)
    lines = QGuiApplication.clipboard().text().splitlines()
    assert "  t0 = 2.976 ± 0.026 s        95% interval: 2.923 to 3.026 s" in lines
    assert lines[2].startswith("Converged")
    place = view.table.visualItemRect(view.table.topLevelItem(0)).center()
    QTest.mouseClick(view.table.viewport(), LEFT, pos=place)
    user.press(Qt.Key.Key_C, CTRL)
    assert QGuiApplication.clipboard().text().startswith("y0 = 59.88 ± 0.30 m    95% interval")


def test_correlations_are_those_of_the_closed_form(user):
    user.example("Straight line")
    view = user.tab(user.window.correlation_view)
    x, cells = user.dataset.table.columns[0].values, view.table.model()
    assert cells.index(0, 1).data() == f"−{x.mean() / np.sqrt(np.mean(x**2)):.2f}"
    user.click(user.rows["a"].lock)
    assert view.placeholder.isVisible()


def test_rows_that_are_made_later_are_in_order_and_ready_to_drag(user, tmp_path):
    x = np.linspace(-1, 1, 200)
    user.drop_table(tmp_path, x=x, y=np.random.default_rng(0).normal(np.sin(3 * x), 0.1))
    user.formula(" + ".join(f"a{k}*cos({k}*pi*(x + 1)/2)" for k in range(1, 41)))
    assert list(user.rows) == list(user.result.values)
    tops = [row.y() for row in user.rows.values()]
    assert tops == sorted(set(tops))
    for name, row in user.rows.items():
        assert row.field.value == pytest.approx(user.result.values[name])
        assert row.slider.span[0] < user.result.values[name] < row.slider.span[1]
