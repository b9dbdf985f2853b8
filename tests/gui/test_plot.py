import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from curvewright.data.table import Column, Role, Table
from curvewright.fitting.result import Progress, Status, Trials
from curvewright.gui import theme
from curvewright.gui.plot.plot_canvas import Tool
from curvewright.gui.results.trace_view import TraceView
from curvewright.plotting import style
from curvewright.plotting.chart import Candidates
from curvewright.plotting.layout.marks import Stroke, Text
from curvewright.plotting.points import Kind
from curvewright.project import inputs
from curvewright.project.edits import fit_edits
from tests.building import changed
from tests.plot_cases import crowd, diverged, line, lines_in, measured

LEFT, CTRL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
NO_KEY = Qt.KeyboardModifier.NoModifier


class Plot:
    """Works the real window's plot with the mouse, in the data's coordinates."""

    def __init__(self, window, qtbot):
        self.window, self.qtbot, self.store = window, qtbot, window.store
        self.controller, self.panel = window.plot, window.plot_panel
        self.surface = self.panel.canvas.viewport()
        window.fit.refit_action.setChecked(False)

    @property
    def panes(self):
        return self.controller.painter.panes

    @property
    def excluded(self):
        mask = self.store.dataset.excluded
        return [] if mask is None else np.flatnonzero(mask).tolist()

    def open(self, dataset):
        self.store.reset(dataset)
        self.settle()

    def settle(self):
        QApplication.processEvents()
        self.qtbot.waitUntil(lambda: self.controller.painter.settled)

    def at(self, x, y, lower=False):
        view = self.panel.canvas.views[lower]
        frame = self.panes[lower].frame
        local = QPointF(float(frame.x.to_pixels(x)), view.height() - float(frame.y.to_pixels(y)))
        return self.panel.canvas.mapFromScene(view.mapToScene(local))

    def row(self, index):
        return self.at(*(column.values[index] for column in self.store.dataset.table.columns[:2]))

    def press(self, action):
        self.qtbot.mouseClick(self.panel.toolbar.widgetForAction(action), LEFT)

    def use(self, tool):
        self.press(self.controller.tool_actions[tool])

    def hover(self, place):
        # pyqtgraph takes at most a hundred moves a second.
        self.qtbot.wait(15)
        QTest.mouseMove(self.surface, place)

    def click(self, place, keys=NO_KEY):
        QTest.mouseClick(self.surface, LEFT, keys, place)

    def drag(self, start, end, keys=NO_KEY):
        QTest.mousePress(self.surface, LEFT, keys, start)
        self.hover((start + end) / 2)
        self.hover(end)
        QTest.mouseRelease(self.surface, LEFT, keys, end)

    def scroll(self, place, notches):
        spot, turn = QPointF(place), QPoint(0, 120 * notches)
        on_screen = self.surface.mapToGlobal(spot)
        button, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(spot, on_screen, QPoint(), turn, button, NO_KEY, phase, False)
        QApplication.sendEvent(self.surface, event)

    def colour(self, place):
        return self.surface.grab().toImage().pixelColor(place)


@pytest.fixture
def plot(window, qtbot):
    plot = Plot(window, qtbot)
    plot.open(line())
    return plot


def test_points_are_painted_where_the_axes_say(plot):
    plot.open(measured([1, 5, 9], [1, 7, 2]))
    assert plot.colour(plot.row(1)) == QColor(theme.current().data)
    assert plot.colour(plot.at(5.2, 3.3)) != QColor(theme.current().data)
    assert len(plot.panes) == 1


def test_clicks_select_and_the_offered_button_excludes(plot, qtbot):
    plot.click(plot.row(4))
    plot.click(plot.row(9), CTRL)
    assert plot.store.selection.tolist() == [4, 9]
    assert plot.panel.offer.text() == "Exclude 2 points"
    qtbot.mouseClick(plot.panel.offer, LEFT)
    assert plot.excluded == [4, 9]
    assert {marks.kind for marks in plot.panes[0].points} == {Kind.USED, Kind.EXCLUDED}
    assert "2 excluded" in plot.panel.notes
    assert plot.panel.offer.text() == "Include 2 points"
    qtbot.mouseClick(plot.panel.offer, LEFT)
    assert plot.excluded == []
    plot.click(plot.at(3, 35))
    assert not len(plot.store.selection)
    assert plot.panel.offer.isHidden()


def test_the_tables_selection_is_ringed_in_both_panes(plot):
    plot.store.select(np.array([2, 3, 4]))
    assert [len(view.item.selected) for view in plot.panel.canvas.views] == [3, 3]


def test_a_box_excludes_in_one_step_and_again_includes(plot):
    plot.use(Tool.EXCLUDE)
    plot.drag(plot.at(4.5, 40), plot.at(8.5, 6))
    assert plot.excluded == [4, 5, 6, 7]
    plot.click(plot.row(5))
    assert plot.excluded == [4, 6, 7]
    plot.store.undo()
    plot.drag(plot.at(4.5, 40), plot.at(8.5, 6))
    assert plot.excluded == []
    plot.store.undo()
    plot.store.undo()
    assert plot.excluded == []
    assert plot.store.history.undo_label is None


def test_a_spike_that_is_excluded_can_be_taken_back_at_the_edge(plot):
    x = np.arange(1.0, 21)
    plot.open(measured(x, np.where(x == 10, 900, x)))
    plot.use(Tool.EXCLUDE)
    plot.click(plot.row(9))
    top = plot.panes[0].frame.y.high
    assert (plot.excluded, top < 25) == ([9], True)
    assert "at the edge" in plot.panel.notes
    plot.drag(plot.at(9.5, 15), plot.at(10.5, top - 0.1))
    assert plot.excluded == []


def test_a_box_in_the_residuals_selects_by_residual(plot):
    x, y = (column.values for column in plot.store.dataset.table.columns[:2])
    residuals = y - np.polyval(np.polyfit(x, y, 1), x)
    plot.use(Tool.SELECT)
    plot.drag(plot.at(0.3, -1.5, lower=True), plot.at(20.7, -2.9, lower=True))
    assert plot.store.selection.tolist() == np.flatnonzero(residuals < -1.5).tolist() != []


def test_a_fit_range_is_dragged_adjusted_typed_and_cleared(plot, qtbot):
    plot.use(Tool.RANGE)
    plot.drag(plot.at(15.5, 20), plot.at(4.5, 20))
    low, high = plot.store.dataset.fit_range
    assert (low, high) == pytest.approx((4.5, 15.5), abs=0.1)
    assert inputs.included_rows(plot.store.dataset).sum() == 11
    plot.use(Tool.PAN)
    plot.drag(plot.at(high, 20), plot.at(10.5, 20))
    assert plot.store.dataset.fit_range == (low, pytest.approx(10.5, abs=0.1))
    field = plot.panel.range_fields[1]
    field.selectAll()
    qtbot.keyClick(field, Qt.Key.Key_Delete)
    qtbot.keyClick(field, Qt.Key.Key_Return)
    assert plot.store.dataset.fit_range == (low, np.inf)
    plot.controller.clear_range_action.trigger()
    assert plot.store.dataset.fit_range is None


def test_zoom_and_pan_reach_the_document_but_are_no_undo_step(plot, qtbot):
    whole, place = plot.panes[0].frame, plot.at(5, 13)
    plot.scroll(place, 3)
    zoomed = plot.panes[0].frame
    assert np.ptp(zoomed.x.range) == pytest.approx(np.ptp(whole.x.range) / 1.25**3)
    plot.settle()
    assert (plot.at(5, 13) - place).manhattanLength() <= 4
    plot.drag(plot.at(8, 13), plot.at(6, 13))
    assert plot.panes[0].frame.x.low == pytest.approx(zoomed.x.low + 2, abs=0.1)
    assert plot.panes[1].frame.x == plot.panes[0].frame.x
    qtbot.waitUntil(lambda: plot.store.dataset.figure.x_range == plot.panes[0].frame.x.range)
    assert plot.store.history.undo_label is None
    plot.press(plot.controller.reset_action)
    assert plot.store.dataset.figure.x_range is None
    assert plot.panes[0].frame.x.range == whole.x.range


def test_plotting_another_column_forgets_the_zoom(plot):
    plot.scroll(plot.at(5, 13), 3)
    plot.store.edit("Swap", lambda each: changed(each, roles=(Role.Y, Role.X, Role.SIGMA_Y)))
    assert plot.panes[0].frame.x.high > 40


def test_a_log_axis_says_what_it_cannot_show(plot):
    plot.open(measured([1, 2, 3, 4], [-1, 0, 10, 1000]))
    plot.press(plot.controller.switches["log_y"])
    assert "2 points with y ≤ 0" in plot.panel.notes
    assert plot.panes[0].points[0].rows.tolist() == [2, 3]
    plot.store.undo()
    assert not plot.controller.switches["log_y"].isChecked()


def test_the_readout_names_the_point_and_titles_stay_text(plot):
    dataset = measured([1, 5, 9], [1, 7.25, 2], 0.5, x_name="<b>t</b>")
    table = Table((*dataset.table.columns, Column("name", np.array(["a", "<i>Mars", "c"]))))
    plot.open(changed(dataset, table=table, roles=(*dataset.roles, Role.LABEL)))
    plot.hover(plot.row(1) + QPoint(3, 3))
    assert plot.panel.readout == "Row 2, <i>Mars:  <b>t</b> = 5 s,  U = 7.25 ± 0.50 mV"
    plot.hover(plot.at(3, 3))
    assert float(plot.panel.readout.split()[2]) == pytest.approx(3, abs=0.05)
    assert (
        plot.panel.canvas.plots[0].getAxis("bottom").label.toPlainText().strip() == "<b>t</b> (s)"
    )


def test_the_guess_follows_a_slider_at_once(plot):
    assert [each.style for each in lines_in(plot.panes[0])] == [style.FIT]
    plot.store.edit("Set", lambda each: fit_edits.with_values(each, {"a": 10, "b": 1}))
    frame, guess = plot.panes[0].frame, lines_in(plot.panes[0])[1]
    x, y = frame.x.from_pixels(guess.path[:, 0]), frame.y.from_pixels(guess.path[:, 1])
    assert guess.style == style.GUESS
    assert lines_in(plot.panes[1])[0].style.colour == guess.style.colour
    assert y == pytest.approx(10 + x)


def test_a_failed_fit_has_a_solid_label(plot):
    plot.open(diverged())
    image, bad = plot.surface.grab().toImage(), QColor(theme.current().bad)
    places = ((x, y) for x in range(0, image.width(), 2) for y in range(0, image.height(), 2))
    assert sum(image.pixelColor(*place) == bad for place in places) > 250


def test_candidates_are_drawn_live_and_after_the_fit(plot):
    tried = Trials(np.array([[0.0, 1], [3, 2], [9, 9]]), np.array([50.0, 1, 900]))
    plot.controller.show_progress(Progress(tried, tried))
    assert plot.panes[0].find(Text)[0].text.startswith("Fitting")
    *_, second, best = plot.panes[0].find(Stroke, Candidates)
    frame = plot.panes[0].frame
    assert best.style.opacity > second.style.opacity
    assert frame.y.from_pixels(best.path[50, 1]) == pytest.approx(
        3 + 2 * frame.x.from_pixels(best.path[50, 0])
    )
    plot.controller.show_progress(None)
    assert not plot.panes[0].find(Stroke, Candidates)
    plot.open(line("random-search"))
    assert len(plot.panes[0].find(Stroke, Candidates)) > 30
    plot.controller.switches["candidates"].trigger()
    assert not plot.panes[0].find(Stroke, Candidates)


def test_a_new_x_column_during_a_fit_is_drawn_with_the_new_model(plot):
    tried = Trials(np.array([[3.0, 2]]), np.array([1.0]))
    plot.window.fit.progressed.emit(Progress(tried, tried))
    plot.store.edit("Roles", lambda each: changed(each, roles=(Role.X, Role.Y, Role.X)))
    plot.window.fit.progressed.emit(None)
    assert len(plot.controller.painter.content.points.variables) == 2


def test_in_a_crowd_an_outlier_stays_in_every_frame_and_zooming_brings_all_points(plot):
    plot.open(crowd(200_000))
    for _ in range(22):
        plot.scroll(plot.at(2, 20), 1)
        assert any(7 in marks.rows for marks in plot.panes[0].points)
    plot.click(plot.at(2, 20))
    assert plot.store.selection.tolist() == [7]
    plot.press(plot.controller.reset_action)
    plot.scroll(plot.at(5, 13), 25)
    plot.settle()
    x, y = (column.values for column in plot.store.dataset.table.columns[:2])
    frame = plot.panes[0].frame
    inside = frame.x.covers(frame.x.to_pixels(x)) & frame.y.covers(frame.y.to_pixels(y))
    assert set(plot.panes[0].points[0].rows) >= set(np.flatnonzero(inside)) != set()


@pytest.mark.parametrize("size", [(120, 56), (600, 160)])
@pytest.mark.parametrize("chi2", [[], [5.0], [9, 0], [3, 1e200, np.inf, np.nan], [4, 4]])
def test_the_trace_marks_a_failure_whatever_the_numbers(qtbot, size, chi2):
    view = TraceView()
    view.resize(*size)
    trials = Trials(np.zeros((len(chi2), 1)), np.array(chi2, float))
    view.show_trace(trials, Status.CONVERGED)
    good = view.grab().toImage()
    assert "✕" not in view.caption
    view.show_trace(trials, Status.DIVERGED)
    assert view.caption.startswith("✕ Fit diverged")
    assert view.grab().toImage().pixelColor(2, 30) != good.pixelColor(2, 30)


def test_a_zero_dose_is_picked_behind_the_break_of_an_automatic_log_axis(user, tmp_path):
    doses = np.array([0, 1, 3, 10, 30, 100, 300, 1000.0])
    user.drop_table(tmp_path, dose=doses, response=100 / (1 + doses / 20))
    panel, controller = user.window.plot_panel, user.window.plot
    frame, view = controller.painter.panes[0].frame, panel.canvas.views[0]
    x, y = float(frame.x.to_pixels(0)), float(frame.y.to_pixels(100))
    assert 0 < x < frame.x.break_pixel
    place = panel.canvas.mapFromScene(view.mapToScene(QPointF(x, view.height() - y)))
    QTest.mouseMove(panel.canvas.viewport(), place)
    QTest.mouseClick(panel.canvas.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert user.window.store.selection.tolist() == [0]
    assert "cannot be shown" not in panel.notes
    user.click(panel.toolbar.widgetForAction(controller.switches["log_x"]))
    assert not controller.painter.panes[0].frame.x.log
