"""The table of results, the plate map, and tables that follow their fits, by mouse."""

import math

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.optimize import curve_fit

import curvewright
from curvewright.data.table import Role
from curvewright.project.fingerprints import current_result
from curvewright.project.table import fit_columns
from tests.gui.test_experiments import cells_by_title, click_row, drop_all
from tests.gui.test_peaks import Builder
from tests.gui.test_regression import give_role
from tests.gui.test_table import click, type_keys
from tests.gui.user import LEFT
from tests.runs import DECAY, write_run

ENERGIES = [122, 356, 511, 662, 1173, 1332]


def values(dataset, name):
    return dataset.table.columns[dataset.table.places[name]].values


def complete_table(user):
    view = user.window.datasets.view
    assert view.isVisible()
    user.wait_until(lambda: all(row.values and row.is_complete for row in view.table.cells.rows))
    return cells_by_title(view)


def in_view(table, title):
    """Whether the column can be read without scrolling sideways."""
    cell = table.cells.index(2, table.cells.titles.index(title))
    return table.viewport().rect().contains(table.visualRect(cell))


def test_twelve_half_lives_in_one_table(user, shared, tmp_path):
    user.window.resize(1280, 720)
    user.drop(shared / "lab" / "theophylline.csv")
    user.pick("oral dose")
    user.wait()
    shown, view = complete_table(user), user.window.datasets.view
    (title,) = (each for each in shown if each.startswith("half-life") and "%" not in each)
    assert in_view(view.table, title)
    assert len(shown[title]) == 12
    subject, dose, time, conc = (
        values(user.dataset, n) for n in ("Subject", "Dose", "Time", "conc")
    )
    user.click(view.results.copy_button)
    titles, *rows = (line.split("\t") for line in QApplication.clipboard().text().splitlines())
    assert len(rows) == 12
    for row in (dict(zip(titles, each, strict=True)) for each in rows):
        own = subject == float(row["Subject"])

        def oral(t, volume, ka, ke, given=dose[own][0]):
            return given / volume * ka * (np.exp(-ke * t) - np.exp(-ka * t)) / (ka - ke)

        best, covariance = curve_fit(oral, time[own], conc[own], [0.5, 1.5, 0.08])
        half_life = math.log(2) / best[2]
        assert float(row[title]) == pytest.approx(half_life, rel=1e-3)
        error = half_life * math.sqrt(covariance[2, 2]) / best[2]
        if "no pattern" in row["Message"]:  # The others' errors allow for uneven noise.
            assert float(row[f"Error of {title}"]) == pytest.approx(error, rel=1e-2)
        assert float(row["Dose"]) == dose[own][0]
    user.click(view.results.save_button)
    user.choose_file(tmp_path / "subjects.xlsx")
    first, *saved = openpyxl.load_workbook(tmp_path / "subjects.xlsx").active.values
    at = first.index(title)
    assert [row[at] for row in saved] == pytest.approx([float(row[at]) for row in rows])


def test_three_ic50s_with_their_intervals(user, shared):
    user.window.resize(1280, 720)
    user.drop(shared / "lab" / "dose_triplicates.tsv")
    user.pick("IC50")
    user.wait()
    shown, table = complete_table(user), user.window.datasets.view.table
    assert table.cells.titles[2:4] == ["IC50 (nM)", "95% interval"]
    assert in_view(table, "95% interval")
    for text, true in zip(shown["95% interval"], (35, 55, 600), strict=True):
        low, high = map(float, text.split(" to "))
        assert 0.7 * true < low < high < 1.4 * true
    user.window.store.edit("Set the level", lambda it: it.with_project(level=0.5))
    user.wait_until(lambda: "50% interval" in table.cells.titles)
    assert complete_table(user)["50% interval"] != shown["95% interval"]


def test_a_plate_marks_its_doubtful_wells_and_a_click_shows_the_curve(user, shared):
    user.drop(shared / "lab" / "plate.csv")
    user.formula("c + K/(1 + exp(-r*(x - t0)))")
    panel = user.window.datasets.view.results
    user.wait_until(lambda: panel.plate.isVisible() and panel.table.cells.rows[0].values)
    user.wait()
    verdicts = {row.name: row.verdict for row in panel.table.cells.rows}
    assert (verdicts["E7"], verdicts["C5"]) == ("doubtful", "doubtful")
    assert "converged" not in [verdicts[f"{letter}12"] for letter in "ABCDEFGH"]
    QTest.mouseClick(panel.plate, LEFT, pos=panel.plate.cell(4, 6).center().toPoint())
    user.wait()
    assert user.dataset.column(Role.Y).name == "E7"
    assert "could not be read" in user.verdict
    QTest.keyClick(panel.plate, Qt.Key.Key_Up)
    assert user.dataset.column(Role.Y).name == "D7"
    user.choose(panel.quantity, "K")
    rows = enumerate(panel.table.cells.rows)
    sound = sorted((row.values["K"], at) for at, row in rows if row.verdict == "converged")
    assert panel.plate.scale == (sound[0][0], sound[-1][0])
    lightness = [panel.plate.colours[at].green() for _, at in sound]
    assert lightness == sorted(lightness)


def use(user, view, action):
    menu = view.use_button.menu()
    menu.popup(view.use_button.mapToGlobal(view.use_button.rect().bottomLeft()))
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    user.window.activateWindow()
    user.wait()


def go_to(user, place):
    table = user.tab(user.window.datasets.view).table
    click_row(user, table, place)


def test_from_peaks_to_calibration_to_resolution(user, shared):
    user.drop(shared / "lab" / "gamma.Spe")
    peaks = Builder(user).view
    user.click(peaks.find_button)
    use(user, peaks, peaks.calibrate_action)
    grid = user.window.data_panel.grid
    click(grid, 0, 1)
    type_keys("".join(f"{energy}\n" for energy in ENERGIES))
    user.wait()
    line = user.result.values
    assert (1 / line["b"], -line["a"] / line["b"]) == pytest.approx((0.75, -8), abs=0.5, rel=1e-3)

    before = user.dataset.table
    click(grid, 0, 2)
    type_keys("1\n")
    assert user.dataset.table is before
    assert "follows a fit" in user.window.data_panel.task_bar.notice.text

    go_to(user, 0)
    use(user, user.tab(peaks), peaks.plot_action)
    user.formula("w*x^p")

    def check_last_fit():
        spectrum, calibration, resolution = map(current_result, user.dataset.datasets)
        found = curvewright.peak_table(spectrum)
        centres, errors = np.array([each.centre for each in found]).T
        slope, offset = np.polyfit(ENERGIES, centres, 1, w=1 / errors)
        assert calibration.values["b"] == pytest.approx(slope)
        widths, errors = np.array([each.fwhm for each in found]).T / slope
        best, _ = curve_fit(
            lambda x, w, p: w * x**p, (centres - offset) / slope, widths, None, errors
        )
        assert list(resolution.values.values()) == pytest.approx(best, rel=2e-3)
        return resolution.values

    first = check_last_fit()
    go_to(user, 0)
    user.choose(user.tab(peaks).baseline, "quadratic")
    assert check_last_fit() != first
    user.undo()
    assert check_last_fit() == first

    user.menu("Data", "Add Computed Column…")
    dialog = user.window.table.columns.dialog
    (fit,) = (name for name in fit_columns.offered(user.dataset) if name.endswith("Calibration"))
    QTest.keyClicks(dialog.formula, f"E = {fit}.inverse(Index)")
    user.click(dialog.ok_button)
    user.window.activateWindow()
    give_role(user, 2, "X: what was varied")
    assert "rest on its own results" in user.window.data_panel.task_bar.notice.text
    assert user.dataset.variables == ("Index",)
    user.menu("Model", "Add Another Fit")
    give_role(user, 2, "X: what was varied")
    assert user.dataset.column(Role.SIGMA_X) is None
    user.click(user.tab(peaks).find_button)
    assert user.result.shared_errors == 2
    assert "±X" not in user.verdict
    first_peak = peaks.table.topLevelItem(0)
    assert peaks.table.headerItem().text(5) == "Counts"
    assert float(first_peak.text(1).split()[0]) == pytest.approx(122, abs=0.3)
    assert float(first_peak.text(5).split()[0]) == pytest.approx(40_000, abs=1000)


def test_what_is_out_of_date_is_not_exported_and_fit_catches_up(user, tmp_path):
    drop_all(user, [write_run(tmp_path, temperature) for temperature in (5, 30, 60)])
    user.formula(DECAY)
    view = user.window.datasets.view
    user.click(view.all_button)
    user.wait_until(view.results_button.isEnabled)
    user.choose(view.results.quantity, "tau (ms)")
    user.click(view.results_button)
    user.formula("a + b*x")
    go_to(user, 0)
    user.menu("Model", "Refit Automatically")
    user.click(user.rows["c"].lock)
    go_to(user, 3)
    assert "which is out of date" in user.verdict
    assert np.isnan(values(user.dataset, "tau")[0])
    user.press(Qt.Key.Key_C)
    states = [line.split("\t")[1] for line in QApplication.clipboard().text().splitlines()[1:]]
    assert states == ["waiting", "converged", "converged", "waiting"]
    user.fit()
    assert user.result.points == 3
    assert values(user.dataset, "tau")[0] == current_result(user.dataset.at(0)).values["tau"]
