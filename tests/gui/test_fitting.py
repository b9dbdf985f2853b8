"""When fits start, stop and are undone, and what the banner offers."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from curvewright.fitting import run
from curvewright.fitting.result import ErrorSource, Status
from curvewright.fitting.solvers import SOLVERS
from curvewright.gui.engine import Engine
from tests.gui.user import LEFT

X = np.arange(1.0, 31)
NOISE = np.random.default_rng(4).normal(0, 0.1, 30)


@pytest.fixture
def endless(monkeypatch):
    """Holds each real fit at its second report until it is cancelled, or this event is set."""
    release, real = threading.Event(), run.run_fit
    monkeypatch.setattr("curvewright.fitting.monitor._REPORT_INTERVAL", 0)

    def held(request, progress=None, cancelled=None):
        def report(news):
            progress(news)
            while len(news.trace.chi2) >= 2 and not cancelled() and not release.wait(0.002):
                pass

        return real(request, progress and report, cancelled)

    def begin(user):
        user.example("Toss with drag")
        user.solver("lm")
        user.set_guess(y0=100, t0=0, mu=1, tf=5)
        monkeypatch.setattr("curvewright.fitting.run.run_fit", held)
        user.fit(wait=False)
        user.wait_until(lambda: user.window.fit.slow and len(user.panel.trace.chi2) == 2)
        return release

    return begin


def test_a_refit_joins_its_edit_and_undo_keeps_the_redo_stack(user):
    user.example("Toss with drag")
    first = user.result
    user.formula("a + b x")
    second = user.result
    user.choose(user.panel.errors.kind, "none")
    third = user.result
    assert third.error_source == ErrorSource.SCATTER
    for step, expected in [(user.undo, second), (user.undo, first), (user.redo, second)]:
        step()
        assert user.result is expected
    assert user.window.undo.redo_action.text() == "&Redo: Set the errors"
    user.redo()
    assert user.result is third


def test_without_refitting_a_result_goes_out_of_date_and_sliders_are_still_set(user):
    user.example("Toss with drag")
    user.menu("Model", "Refit Automatically")
    user.pick("quadratic")
    assert user.result is None
    assert user.verdict.startswith("Out of date")
    assert not user.window.results_view.copy_button.isEnabled()
    x, y = (column.values for column in user.dataset.table.columns[:2])
    assert list(user.guess.values()) == pytest.approx(np.polyfit(x, y, 2), rel=1e-4)
    user.accept("Fit")
    assert user.result.status == Status.CONVERGED
    assert user.window.store.history.undo_label == "Fit"


@pytest.mark.parametrize("solver", [name for name in SOLVERS if name != "linear"])
def test_every_solver_starts_from_sliders_that_the_model_has_set(user, solver):
    user.example("Straight line")
    user.solver(solver)
    assert user.panel.learning_rate.isVisible() == (solver == "gradient-descent")
    user.pick("power law with offset")
    assert user.result.solver == solver
    assert user.result.chi2 < 3.71
    assert None not in user.guess.values()


def test_a_fit_streams_and_stop_offers_the_best_point(user, endless):
    endless(user)
    assert user.verdict.startswith("Fitting")
    assert user.panel.trace.status is None
    assert user.panel.fit_button.text() == "Stop"
    user.fit()
    assert user.result.status == Status.CANCELLED
    assert user.guess == {"y0": 100, "t0": 0, "mu": 1, "tf": 5}
    user.accept("Move the sliders there")
    assert user.guess == user.result.values
    assert user.panel.fit_button.text() == "Fit"


def test_a_superseded_fit_leaves_no_record(user, endless):
    release = endless(user)
    user.formula("a + b x", wait=False)
    release.set()
    user.wait()
    assert [run.outcomes[0].result.solver for run in user.dataset.fit.runs] == ["auto", "lm"]
    assert user.result.model.text == "a + b x"


def test_a_guess_typed_during_a_fit_is_kept(user, endless):
    release = endless(user)
    user.type(user.rows["y0"].field, 7, wait=False)
    release.set()
    user.wait()
    assert (user.result.solver, user.guess["y0"]) == ("lm", 7)


def test_a_slider_leaves_the_table_undisturbed(user):
    user.example("Cubic")
    cells = user.window.data_panel.grid.cells
    before = cells.dataset
    user.set_guess(**{next(iter(user.rows)): 7})
    assert cells.dataset is before


def test_undo_during_a_fit_drops_it(user, endless):
    endless(user)
    user.undo()
    assert len(user.dataset.fit.runs) == 1
    assert user.window.store.history.redo_label == "Set tf"
    assert user.verdict.startswith("Converged")


def test_closing_during_a_fit_ends_every_thread(user, endless, monkeypatch):
    endless(user)
    monkeypatch.setattr(user.window.files.saving, "may_discard", lambda: True)
    assert user.window.close()
    assert not any(engine.isRunning() for engine in user.window.findChildren(Engine))


def test_zero_uncertainties_are_named_shown_and_excluded(user, tmp_path):
    sigma = np.where(np.isin(X, (3, 8)), 0, 0.1)
    user.drop_table(tmp_path, x=X, y=2 * X + NOISE, sigma=sigma)
    user.formula("a x")
    assert "rows 3 and 8" in user.verdict
    user.accept("Show")
    assert user.window.store.selection.tolist() == [2, 7]
    user.accept("Exclude those 2 rows")
    assert user.result.points == 28
    user.undo()
    assert "rows 3 and 8" in user.verdict


def test_too_few_points_are_explained_and_a_lock_helps(user, tmp_path):
    user.drop_table(tmp_path, x=[1.5, 2.5], y=[3.5, 5.5])
    user.formula("a x^2 + b x + c")
    assert "2 points cannot fix 3 parameters" in user.verdict
    user.set_guess(a=0)
    user.click(user.rows["a"].lock)
    assert user.result.values == pytest.approx({"a": 0, "b": 2, "c": 0.5})


def test_a_start_where_the_model_is_not_finite_offers_the_search(user, tmp_path):
    user.drop_table(tmp_path, x=X, y=5 * np.log(X + 2) + NOISE)
    user.formula("a ln(x - b)")
    user.solver("lm")
    user.set_guess(b=10)
    assert "not finite" in user.panel.goodness.text()
    user.fit()
    assert "not finite" in user.verdict
    user.accept("Search with the Automatic solver")
    assert user.panel.solver.currentData() == "auto"
    assert user.verdict.startswith("Converged")


def test_empty_cells_are_skipped_and_counted(user, tmp_path):
    user.drop_table(
        tmp_path, x=X, y=["" if x in (4, 9) else y for x, y in zip(X, X + NOISE, strict=True)]
    )
    user.formula("a x")
    assert "2 rows were skipped" in user.verdict
    assert "28 points, 2 skipped" in user.window.results_view.goodness.text()


def test_an_undetermined_pair_is_locked_in_one_click(user):
    user.example("Straight line")
    user.formula("a b x + c")
    assert user.result.status == Status.UNDETERMINED
    assert None not in user.guess.values()
    user.accept("Lock")
    assert user.result.status == Status.CONVERGED
    assert user.guess["a"] * user.guess["b"] == pytest.approx(0.9765295)


def test_an_outlier_is_excluded_in_one_click_and_one_undo_step(user, tmp_path):
    user.drop_table(tmp_path, x=X, y=X + NOISE + 5 * (X == 12))
    user.formula("a x + b")
    user.menu("Model", "Refit Automatically")
    user.accept("Exclude it")
    assert np.flatnonzero(user.dataset.excluded).tolist() == [11]
    assert user.result.points == 29
    user.undo()
    assert user.result.points == 30


def test_errors_are_rescaled_in_one_click(user, tmp_path):
    user.drop_table(tmp_path, x=X, y=X + NOISE, sigma=np.full(30, 0.03))
    user.formula("a x")
    user.accept("Scale the errors")
    assert user.panel.errors.rescale.isChecked()
    squares = NOISE @ NOISE - (X @ NOISE) ** 2 / (X @ X)
    assert user.result.errors["a"] == pytest.approx(np.sqrt(squares / 29 / (X @ X)))


def test_too_large_a_learning_rate_diverges_and_is_lowered(user):
    user.example("Straight line")
    user.solver("gradient-descent")
    user.set_guess(a=3, b=3)
    user.type(user.panel.learning_rate, 3)
    user.fit()
    assert user.result.status == Status.DIVERGED
    user.accept("Lower the learning rate")
    assert user.panel.learning_rate.value == 0.75
    assert user.result.chi2 == pytest.approx(3.70903, rel=1e-3)


def test_the_minimum_that_the_guess_leads_to_is_offered_beside_the_best(user, tmp_path):
    x = np.linspace(0, 30, 150)
    y = 5 * np.exp(-((x - 8) ** 2) / 2) + 3 * np.exp(-((x - 22) ** 2) / 2)
    user.drop_table(tmp_path, x=x, y=y + np.random.default_rng(2).normal(0, 0.05, 150))
    user.formula("A exp(-(x - m)^2/(2 s^2))")
    user.set_guess(A=3, m=21.5)
    user.fit()
    assert user.result.values["m"] == pytest.approx(8, abs=0.1)
    assert "Your guess leads to another minimum" in user.verdict
    user.accept("Show that fit")
    assert user.result.values["m"] == pytest.approx(22, abs=0.1)
    assert user.panel.solver.currentData() == "auto"
    user.accept("Use the better fit")
    assert user.guess["m"] == pytest.approx(8, abs=0.1)


def test_a_past_fit_is_restored_with_its_set_up(user):
    user.example("Toss with drag")
    first = user.result
    user.formula("a + b x")
    user.choose(user.panel.errors.kind, "constant")
    view = user.tab(user.window.past_fits_view)
    oldest = view.list.visualItemRect(view.list.topLevelItem(2))
    QTest.mouseClick(view.list.viewport(), LEFT, pos=oldest.center())
    user.click(view.restore_button)
    assert user.result is first
    assert user.guess == first.values
    assert user.panel.formula.toPlainText() == first.model.text
    assert user.panel.errors.kind.currentData() == "column"
    assert len(user.dataset.fit.runs) == 3


def test_the_list_of_past_fits_is_bounded(user, monkeypatch):
    monkeypatch.setattr("curvewright.project.runs.MOST_RUNS", 3)
    user.example("Straight line")
    for _ in range(4):
        user.press(Qt.Key.Key_Return)
    assert user.window.past_fits_view.list.topLevelItemCount() == 3
    assert user.dataset.fit.shown == 2


def test_the_banner_says_once_that_a_formula_has_no_x(user, tmp_path):
    user.drop_table(tmp_path, x=X, y=2 * X + NOISE)
    user.formula("a*b + c")
    assert user.result.failed
    assert user.verdict.count("formula has no x") == 1
