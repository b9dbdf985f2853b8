"""The table of results, the plate map, and tables that follow their fits, by mouse."""

import math

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.optimize import curve_fit

from curvewright.data.table import Role
from tests.gui.test_experiments import cells_by_title
from tests.gui.user import LEFT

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
