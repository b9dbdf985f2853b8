"""The Analysis menu's tabs, worked through their widgets."""

import numpy as np
import pytest
from iminuit import Minuit
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTabBar

from curvewright.data.table import Column, Table
from curvewright.project.edits import project_edits, sharing_edits
from curvewright.project.opening import dataset_from
from curvewright.project.storage.project_file import open_project, save_project
from tests.export.test_outputs import words_in
from tests.gui.user import LEFT, place_in
from tests.plot_cases import figure_bytes

COMMANDS = {
    "Intervals": "Asymmetric Intervals (MINOS)",
    "Contours": "Contours",
    "Landscape": "χ² Landscape",
    "Bootstrap": "Bootstrap",
    "Pulls": "Pulls",
    "Calibration": "Predict and Calibrate",
    "Derived": "Derived Quantities",
}


def opened(user, title):
    user.menu("Analysis", COMMANDS[title])
    tab = user.window.analyses.tabs[title]
    assert tab.view.isVisible()
    return tab


def cells(table):
    rows = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[row.text(i).strip() for i in range(table.columnCount())] for row in rows]


@pytest.fixture
def toss(user):
    user.example("Toss with drag")
    return user


@pytest.mark.parametrize(
    ("title", "suffix", "start"),
    [
        ("Intervals", "svg", b"<?xml"),
        ("Contours", "pdf", b"%PDF"),
        ("Landscape", "png", b"\x89PNG"),
        ("Bootstrap", "pdf", b"%PDF"),
        ("Pulls", "svg", b"<?xml"),
        ("Calibration", "png", b"\x89PNG"),
    ],
)
def test_each_plot_is_exported_and_goes_out_of_date(toss, tmp_path, title, suffix, start):
    view = opened(toss, title).view
    assert toss.window.size().toTuple() == (1280, 720)
    toss.click(view.export_button)
    toss.save_figure(tmp_path / f"plot.{suffix}")
    assert (tmp_path / f"plot.{suffix}").read_bytes().startswith(start)
    toss.window.fit.refit_action.setChecked(False)
    toss.formula("a*x^2 + b*x + c")
    assert view.placeholder.text().startswith("Out of date")
    assert not view.export_button.isEnabled()
    toss.fit()
    assert view.chart.isVisible()


def test_the_intervals_warn_where_plus_minus_misleads(user, tmp_path):
    x = np.linspace(0, 4, 14)
    y = np.random.default_rng(5).normal(10 * np.exp(-x / 1.5) + 1, 0.6)
    user.drop_table(tmp_path, x=x, y=y)
    user.formula("A*exp(-x/tau) + c")
    view = opened(user, "Intervals").view
    assert "tau is lopsided" in view.warning.text
    QTest.mouseClick(
        view.table.viewport(),
        LEFT,
        pos=view.table.visualItemRect(view.table.topLevelItem(2)).center(),
    )
    assert view.chart.canvas.plots[0].getAxis("bottom").labelText == "c"
    user.click(view.copy_button)
    assert cells(view.table)[1][1] in QApplication.clipboard().text()


def test_the_intervals_of_a_global_fit_take_in_every_data_set(user, tmp_path):
    x, random = np.linspace(0, 4, 12), np.random.default_rng(1)
    ys = [random.normal(size * np.exp(-x / 1.5), 0.7) for size in (4, 9)]
    tables = [Table((Column("x", x), Column("y", y), Column("sigma", 0.7 + 0 * x))) for y in ys]
    store = user.window.store
    store.change(
        "Add", lambda d: project_edits.with_added(d, [dataset_from(t, "run") for t in tables])
    )
    user.formula("A*exp(-x/tau)")
    store.change("Share", lambda project: sharing_edits.with_shared(project, "tau", True))
    user.wait()

    def chi2(A, B, tau):
        return np.sum((np.array(ys) - np.outer([A, B], np.exp(-x / tau))) ** 2) / 0.49

    wanted = Minuit(chi2, 4, 9, 1.5).migrad().minos().merrors
    for name, each in opened(user, "Intervals").view.report.data.items():
        ends = -wanted[name].lower, wanted[name].upper
        assert (each["minus"], each["plus"]) == pytest.approx(ends, rel=5e-3)
    assert opened(user, "Contours").view.report.data["regions"][1]["closed"]
    assert len(opened(user, "Pulls").view.report.data["values"]) == 12
    tau = opened(user, "Bootstrap").view.report.data["intervals"]["tau"]
    assert (tau["minus"], tau["plus"]) == pytest.approx(
        (-wanted["tau"].lower, wanted["tau"].upper), rel=0.2
    )


def test_any_pair_can_be_chosen(toss):
    tab = opened(toss, "Contours")
    assert tab.view.report.data["names"] == ("tf", "mu")
    toss.choose(tab.across, "y0")
    toss.choose(tab.up, "y0")
    assert tab.view.report.data["names"] == toss.dataset.analyses.pair == ("mu", "y0")
    assert "68.3% and 95%" in tab.view.note.text()


def test_the_wheel_zooms_one_panel_about_the_pointer_until_a_double_click(toss):
    chart = opened(toss, "Pulls").view.chart
    toss.wait()
    surface, whole = chart.canvas.viewport(), [pane.frame.x.range for pane in chart.panes]
    spot = QPointF(place := place_in(chart, 2, 1.0, 1.0))
    idle = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(spot, surface.mapToGlobal(spot), QPoint(), QPoint(0, 360), *idle, False)
    QApplication.sendEvent(surface, wheel)
    *others, zoomed = (pane.frame.x.range for pane in chart.panes)
    assert others == whole[:2]
    assert zoomed == pytest.approx(1 + (np.array(whole[2]) - 1) / 1.25**3, abs=0.05)
    QTest.mouseMove(surface, place)
    QTest.mouseDClick(surface, LEFT, pos=place)
    QTest.mouseRelease(surface, LEFT, pos=place)
    assert chart.panes[2].frame.x.range == pytest.approx(whole[2])


def test_a_click_in_the_landscape_sets_the_guess(toss):
    toss.solver("lm")
    tab = opened(toss, "Landscape")
    chart = tab.view.chart
    QTest.mouseMove(chart.canvas.viewport(), place := place_in(chart, 0, 4.0, 0.1))
    QTest.mouseClick(chart.canvas.viewport(), LEFT, pos=place)
    toss.wait()
    guess = [toss.guess["tf"], toss.guess["mu"]]
    assert guess == pytest.approx([4.0, 0.1], rel=0.03)
    assert "Guess" in chart.chart.labels
    toss.fit()
    assert tab.view.report.data["path"][0].tolist() == guess
    toss.click(tab.near_button)
    assert np.ptp(tab.view.report.data["x"]) == pytest.approx(10 * toss.result.errors["tf"])


def test_a_long_bootstrap_shows_progress_and_stops(toss):
    tab = opened(toss, "Bootstrap")
    assert [row[0] for row in cells(tab.view.table)][3:5] == ["mu", "acceleration"]
    toss.type(tab.repeats, 100_000, wait=False)
    toss.wait_until(tab.view.task_bar.cancel_button.isVisible)
    toss.click(tab.view.task_bar.cancel_button)
    assert tab.view.placeholder.text() == "Stopped."
    assert tab.view.again_button.isVisible()
    toss.type(tab.repeats, 50)
    assert "from 50 refits" in tab.view.note.text()
    tabs = toss.window.workspace.tabs
    count = tabs.count()
    toss.click(tabs.tabBar().tabButton(tabs.currentIndex(), QTabBar.ButtonPosition.RightSide))
    assert tabs.count() == count - 1
    assert "from 50 refits" in opened(toss, "Bootstrap").view.note.text()


def test_the_voltmeter_is_calibrated_both_ways_and_by_the_column(user):
    user.example("Voltmeter")
    tab = opened(user, "Calibration")
    user.type(tab.value, 10)
    assert cells(tab.view.table)[0][1:3] == ["9.5019 ± 0.0070 V", "9.50186"]
    user.choose(tab.direction, "inverse")
    assert cells(tab.view.table)[0][2] == "10.5528"
    user.type(tab.high, 300)
    user.type(tab.low, -1)
    assert [row[3] for row in cells(tab.view.table)] == ["", "extrapolated"]
    user.type(tab.high, 30)
    assert tab.column.currentData() == "voltage"
    user.click(tab.add_button)
    *_, x, error = user.dataset.table.columns
    assert (x.name, error.name) == ("readout from voltage", "σ(readout from voltage)")
    assert user.result.predict(x.values).value == pytest.approx(
        user.dataset.table.columns[1].values
    )
    user.click(tab.add_button)
    assert len(user.dataset.table.columns) == 5
    assert "“readout from voltage”, which will follow" in tab.view.task_bar.notice.text
    user.window.store.undo()
    assert len(user.dataset.table.columns) == 3


def test_derived_quantities_are_shown_saved_and_exported(toss, tmp_path):
    tab = opened(toss, "Derived")
    toss.type(tab.formula, "fall = t1 + tf")
    assert "no parameter “t1”" in tab.view.task_bar.notice.text
    toss.type(tab.formula, "g = 2*acceleration")
    assert cells(tab.view.table)[-1][:2] == ["g", "9.78 ± 0.52 m/s²"]
    assert cells(toss.window.results_view.table)[-1][:2] == ["g", "9.78 ± 0.52 m/s²"]
    assert ">= 9.78 ± 0.52 m/s²" in figure_bytes(toss.dataset, "svg").decode()
    save_project(tmp_path / "work.cwproj", toss.window.store.dataset)
    assert open_project(tmp_path / "work.cwproj").analyses == toss.dataset.analyses
    toss.formula("a*x + b")
    assert "no parameter" in cells(tab.view.table)[-1][1]
    tab.view.table.setCurrentItem(tab.view.table.topLevelItem(len(cells(tab.view.table)) - 1))
    toss.click(tab.remove_button)
    assert not toss.dataset.analyses.derived


def test_a_raw_column_becomes_counts_with_poisson_errors(user, tmp_path):
    values = np.random.default_rng(1).poisson(40, 3000)
    user.drop_table(tmp_path, clicks=values)
    user.menu("Data", "Histogram of a Column…")
    dialog = user.window.making.histogram.dialog
    user.type(dialog.bin_width, 2)
    assert "3,000 values" in dialog.note.text()
    user.click(dialog.make_button)
    user.window.activateWindow()
    user.formula("A*exp(-(x - m)^2/(2*s^2))")
    assert user.result.noise == "poisson"
    assert user.window.store.dataset.datasets[0].table.row_count == 3000
    assert user.result.values["m"] == pytest.approx(values.mean(), abs=0.1)


def test_the_report_holds_the_intervals_that_the_tabs_have_shown(toss, tmp_path):
    rows = [
        row for title in ("Intervals", "Bootstrap") for row in opened(toss, title).view.report.rows
    ]
    toss.window.export.outputs.save("report", tmp_path / "report.html")
    toss.wait()
    words = words_in(tmp_path / "report.html")
    assert len(rows) >= 8
    assert all(f"{name} {interval}" in words for name, interval, *_ in rows)
