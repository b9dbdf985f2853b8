"""Intervals, their level, measured inputs and accepted values, through the real widgets."""

import threading

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy import stats

from curvewright.analysis.uncertainty.intervals import Profiler
from curvewright.gui.results.accepted_dialog import AcceptedDialog
from curvewright.plotting.layout.marks import Fill
from curvewright.project.storage.project_file import open_project, save_project
from tests.gui.test_analyses import cells, opened
from tests.gui.user import LEFT
from tests.plot_cases import figure_bytes

T = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
V = np.array([1.13, 1.96, 3.14, 3.95, 5.16, 5.93])
LINE = stats.linregress(T, V)


@pytest.fixture
def falling(user, tmp_path):
    user.drop_table(tmp_path, **{"t (s)": T, "v (m/s)": V})
    user.formula("v0 + g*t")
    user.fit()
    return user


def shown(user):
    return {name: rest for name, *rest in cells(user.window.results_view.table)}


def ends(level):
    return "{:.2f} to {:.2f}".format(*stats.t.interval(level, 4, LINE.slope, LINE.stderr))


def band_height(user):
    marks = user.window.plot.painter.panes[0].marks
    (band,) = (each for each in marks if isinstance(each, Fill) and "confidence" in each.label)
    x, y = band.path.T
    return np.ptp(y[x == x[np.abs(x - x.mean()).argmin()]]), band.label


def test_intervals_and_r_squared_come_with_no_click_and_fit_the_window(falling):
    view = falling.window.results_view
    assert shown(falling)["g"][1] == f"95%: {ends(0.95)}"
    assert f"R² = {LINE.rvalue**2:.4f}" in view.goodness.text()
    falling.click(view.copy_button)
    assert f"95% interval: {ends(0.95)} m/s²" in QApplication.clipboard().text()
    falling.example("Toss with drag")
    assert all(row[1].startswith("95%: ") for row in shown(falling).values())
    assert not view.table.horizontalScrollBar().isVisible()


def test_the_window_thread_works_out_no_interval(user, monkeypatch):
    threads, interval = set(), Profiler.interval

    def watched(*arguments):
        threads.add(threading.current_thread())
        return interval(*arguments)

    monkeypatch.setattr(Profiler, "interval", watched)
    user.example("Toss with drag")
    user.window.results_view.level.chosen.emit(0.9)
    user.click(user.window.results_view.copy_button)
    assert "90% interval" in QApplication.clipboard().text()
    assert threads
    assert threading.main_thread() not in threads


def test_one_level_holds_for_intervals_bands_contours_and_the_bootstrap(falling):
    result, (before, _) = falling.result, band_height(falling)
    falling.choose(falling.window.results_view.level, 0.99)
    assert falling.result is result
    assert shown(falling)["g"][1] == f"99%: {ends(0.99)}"
    after, label = band_height(falling)
    assert label == "99% confidence band"
    assert after / before == pytest.approx(stats.t.ppf(0.995, 4) / stats.t.ppf(0.975, 4), rel=0.02)
    assert "99% confidence band" in figure_bytes(falling.dataset, "svg").decode()
    assert "68.3% and 99%" in opened(falling, "Contours").view.note.text()
    assert opened(falling, "Intervals").view.report.rows[1][2] == ends(0.99)
    view = opened(falling, "Bootstrap").view
    assert view.report.headings[2] == "99% interval"
    falling.undo()
    assert view.report.headings[2] == "95% interval"
    assert shown(falling)["g"][1] == f"95%: {ends(0.95)}"


def test_a_measured_input_carries_its_error_and_its_unit(falling):
    tab = opened(falling, "Derived")
    falling.type(tab.formula, "m (kg) = 0.250 +- 0.002")
    falling.type(tab.formula, "weight = m*g")
    error = np.hypot(0.25 * LINE.stderr, 0.002 * LINE.slope)
    value, interval, _ = shown(falling)["weight"]
    assert value.startswith(f"{0.25 * LINE.slope:.3f} ± {error:.3f} ")
    assert value.endswith(("N", "kg·m/s²"))
    assert interval.startswith("95%: ")
    assert shown(falling)["m"][:2] == ["0.2500 ± 0.0020 kg", "95%: 0.2461 to 0.2539"]


def compare(user, row, text):
    table = user.window.results_view.table
    place = table.visualItemRect(table.topLevelItem(row)).center()
    QTest.mouseClick(table.viewport(), LEFT, pos=place)
    QTest.mouseDClick(table.viewport(), LEFT, pos=place)
    (dialog,) = (each for each in user.window.findChildren(AcceptedDialog) if each.isVisible())
    user.type(dialog.value, text, enter=False)
    dialog.ok_button.click()
    return dialog


def test_an_accepted_value_is_compared_saved_reported_and_taken_away(falling, tmp_path):
    compare(falling, 1, "9.0")
    falling.wait()
    p_value = 2 * stats.t.sf((LINE.slope - 9) / LINE.stderr, 4)
    said = f"{stats.norm.isf(p_value / 2):.1f}σ from 9"
    assert shown(falling)["g"][2] == said
    falling.window.export.outputs.save("report", tmp_path / "report.html")
    falling.wait()
    report = (tmp_path / "report.html").read_text("utf-8")
    assert f"g is {said} m/s²" in report
    assert f">{ends(0.95)} m/s²<" in report
    falling.choose(falling.window.results_view.level, 0.9)
    save_project(tmp_path / "saved.cwproj", falling.dataset)
    reopened = open_project(tmp_path / "saved.cwproj")
    assert reopened.fit.analyses.accepted == falling.dataset.fit.analyses.accepted
    assert reopened.project.level == 0.9

    dialog = compare(falling, 1, "about ten")
    assert dialog.isVisible()
    assert "no number" in dialog.notice.text
    dialog.reject()
    compare(falling, 1, "")
    falling.wait()
    assert shown(falling)["g"][2] == ""


def test_a_group_that_cannot_be_fitted_is_named_and_the_others_keep_their_intervals(user, tmp_path):
    user.drop_table(tmp_path, kind=[*"A" * 6, *"B" * 6, "C"], t=[*T, *T, 0.1], v=[*V, *V + 1, 1])
    user.formula("v0 + g*t")
    user.fit()
    assert shown(user)["g"][1] == f"95%: {ends(0.95)}"
    assert user.window.banner.lines[1].text.startswith("C was not fitted. 1 point")
    user.click(user.tab(user.window.results_view).copy_button)
    assert "C was not fitted" in QApplication.clipboard().text()
    user.accept("Show it")
    assert user.dataset.group_name == "C"


def test_the_other_members_in_doubt_take_one_line_of_the_verdict(user, tmp_path):
    t = np.linspace(0, 1, 30)
    noise = np.random.default_rng(0).normal(0, 0.01, (3, 30))
    v = (np.array([t, t**2, t**3]) + noise).ravel()
    user.drop_table(tmp_path, kind=np.repeat([*"ABC"], 30), t=np.tile(t, 3), v=v)
    user.formula("v0 + g*t")
    user.fit()
    first, own = (each.text for each in user.window.banner.lines)
    assert first == "Of the other 2 curves, 2 are doubtful: B and C."
    assert own.startswith("A: Converged")
    user.accept("Show B")
    assert user.verdict.startswith("B: Converged, but")
