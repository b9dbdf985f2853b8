"""An image goes from its file to a figure by mouse."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from curvewright.plotting.chart import Line, Map, Scatter
from curvewright.plotting.colour_scales import ColourScale
from curvewright.project.storage.project_file import open_project, save_project

LEFT = Qt.MouseButton.LeftButton
BEAM = "A*exp(-2*((x - x0)^2/wx^2 + (y - y0)^2/wy^2)) + B"


def beam(height=200, seed=0, centre=(42, 27)):
    y, x = np.indices((60, 80))
    shape = np.exp(-2 * (((x - centre[0]) / 14) ** 2 + ((y - centre[1]) / 9) ** 2))
    return np.random.default_rng(seed).poisson(8 + height * shape)


def saved(path, z):
    if path.suffix == ".csv":
        np.savetxt(path, z, "%d", ",")
    else:
        Image.fromarray(z.astype("u1")).save(path)
    return path


class Maps:
    def __init__(self, user):
        user.wait()
        self.user, self.panel = user, user.window.regression.overview.maps.panel
        self.view = self.panel.view

    @property
    def titles(self):
        assert self.view.isVisible()
        return [panel.title for panel in self.view.chart.panels]

    def layer(self, panel, kind):
        return next(it for it in self.view.chart.panels[panel].layers if isinstance(it, kind))

    def place(self, x, y, panel=0):
        canvas, frame = self.view.canvases[panel], self.view.panes[panel].frame
        across, up = float(frame.x.to_pixels(x)), float(frame.y.to_pixels(y))
        local = QPointF(across, canvas.views[0].height() - up)
        return canvas.mapFromScene(canvas.views[0].mapToScene(local))

    def colour(self, x, y, panel=0):
        return self.view.canvases[panel].viewport().grab().toImage().pixelColor(self.place(x, y))

    def click(self, x, y):
        QTest.mouseClick(self.view.canvases[0].viewport(), LEFT, pos=self.place(x, y))
        self.user.wait()

    def drag(self, start, end):
        surface, start, end = self.view.canvases[0].viewport(), self.place(*start), self.place(*end)
        QTest.mousePress(surface, LEFT, pos=start)
        for place in ((start + end) / 2, end):
            QTest.qWait(20)  # pyqtgraph drops moves that come sooner.
            QTest.mouseMove(surface, place)
        QTest.mouseRelease(surface, LEFT, pos=end)
        self.user.wait()


@pytest.fixture
def maps(user, tmp_path):
    user.drop(saved(tmp_path / "beam.png", beam()))
    user.formula(BEAM)
    user.fit()
    return Maps(user)


def assert_is_the_beam(result):
    for name, true in {"x0": 42, "y0": 27, "wx": 14, "wy": 9}.items():
        assert abs(abs(result.values[name]) - true) < 3.5 * result.errors[name] < 0.6


@pytest.mark.parametrize("name", ["spot.png", "spot.tif", "beam_matrix.csv"])
def test_a_beam_goes_from_its_file_to_a_figure(user, tmp_path, request, name):
    if name.startswith("spot"):
        user.drop(saved(tmp_path / name, beam()))
    else:
        user.drop(request.getfixturevalue("shared") / "lab" / name)
    maps = Maps(user)
    assert maps.titles[0] == "Data: z"
    user.formula(BEAM)
    user.fit()
    maps.drag((12, 6), (72, 50))
    assert_is_the_beam(user.result)
    assert user.result.points == 61 * 45
    assert not user.result.findings
    assert maps.titles == ["Data: z", "Model", "Residual", "Cut at y = 27 px", "Cut at x = 42 px"]
    user.export(tmp_path / "figure.png")
    pixels = np.asarray(Image.open(tmp_path / "figure.png").convert("RGBA"))
    for scale in (ColourScale.between(0, 1), ColourScale.about_zero(1)):
        assert (pixels == scale.bar[5, 0]).all(axis=-1).any()
    user.export(tmp_path / "figure.svg")
    assert "Cut at x = 42 px" in (tmp_path / "figure.svg").read_text(encoding="utf-8")


def test_a_cone_of_16_bits_is_centred_but_is_no_gaussian_beam(user, shared, tmp_path):
    user.drop(shared / "lab" / "beam.png")
    user.pick("gaussian beam round")
    user.fit()
    assert [user.result.values[name] for name in ("x0", "y0")] == pytest.approx([39.5, 29.5], 1e-3)
    assert "pattern" in user.verdict
    user.export(tmp_path / "figure.pdf")
    assert b"/Image" in (tmp_path / "figure.pdf").read_bytes()


def test_the_map_has_square_pixels_and_its_first_row_on_top(user, tmp_path):
    user.drop(saved(tmp_path / "beam.png", beam(centre=(60, 12))))
    maps = Maps(user)
    corner, across, down = maps.place(0, 0), maps.place(50, 0), maps.place(0, 50)
    assert down.y() - corner.y() == pytest.approx(across.x() - corner.x(), abs=2)
    assert maps.colour(63, 14).lightness() > maps.colour(63, 45).lightness() + 30


def test_a_crop_is_undone_saved_and_typed(user, maps, tmp_path):
    maps.drag((20, 10), (65, 45))
    assert user.dataset.series.ranges == ((20, 65), (10, 45))
    np.testing.assert_array_equal(maps.layer(0, Map).values, beam()[10:46, 20:66])
    save_project(tmp_path / "a.cwproj", user.dataset)
    assert open_project(tmp_path / "a.cwproj").series.ranges == ((20, 65), (10, 45))
    user.undo()
    assert user.result.points == 4800
    assert not maps.panel.whole_button.isVisible()
    user.redo()
    user.click(maps.panel.whole_button)
    assert user.result.points == 4800
    maps.panel.crop_button.menu().popup(maps.panel.mapToGlobal(maps.panel.rect().center()))
    user.type(maps.panel.fields[1][1], 49)
    maps.panel.crop_button.menu().close()
    assert user.result.points == 80 * 50


def test_a_click_or_a_drag_moves_the_cuts_and_leaves_the_fit(user, maps):
    result = user.result
    maps.click(30, 20)
    np.testing.assert_array_equal(maps.layer(3, Scatter).points.y, beam()[20])
    np.testing.assert_array_equal(maps.layer(4, Scatter).points.y, beam()[:, 30])
    line = maps.layer(4, Line)
    wanted = result.model.evaluate([np.full(len(line.x), 30.0), line.x], result.values)
    np.testing.assert_allclose(line.y, wanted)
    maps.drag((30, 57), (50, 40))
    assert maps.titles[3:] == ["Cut at y = 20 px", "Cut at x = 50 px"]
    maps.drag((76, 20), (60, 40))
    assert maps.titles[3:] == ["Cut at y = 40 px", "Cut at x = 50 px"]
    assert user.result is result
    user.undo()
    assert user.dataset.figure.cut == (50, 20)


def test_a_slider_redraws_the_model_and_the_residuals(user, maps):
    for _ in user.drag(user.rows["x0"].slider, [0.2, 0.8]):
        y, x = np.indices((60, 80), float)
        model = user.result.model.evaluate([x.ravel(), y.ravel()], user.guess).reshape(x.shape)
        assert maps.titles[1] == "Guess"
        np.testing.assert_allclose(maps.layer(1, Map).values, model)
        np.testing.assert_allclose(maps.layer(2, Map).values, beam() - model, atol=1e-9)


def test_saturated_pixels_are_told_of_and_do_not_widen_the_beam(user, tmp_path):
    user.drop(saved(tmp_path / "beam.png", np.minimum(beam(height=600), 255)))
    assert "saturated" in user.window.files.notice_bar.notice.text
    user.formula(BEAM)
    user.fit()
    assert_is_the_beam(user.result)
    maps = Maps(user)
    assert "pixels left out" in maps.panel.note.text()
    assert np.isnan(maps.layer(0, Map).values[27, 42])
    assert maps.layer(1, Map).values[27, 42] == pytest.approx(608, rel=0.05)


def test_one_click_turns_a_matrix_into_columns_and_back(user, tmp_path):
    path, bar = saved(tmp_path / "m.csv", beam()), user.window.files.notice_bar
    user.drop(saved(tmp_path / "plate.csv", beam()[20:28, 30:42]))
    assert len(user.dataset.table.columns) == 12
    user.accept("Read as a Surface", bar)
    assert Maps(user).layer(0, Map).values.shape == (8, 12)
    user.drop(path)
    user.accept("Read as Columns", bar)
    assert len(user.dataset.table.columns) == 80
    user.menu("File", "Reload from Disk")
    assert len(user.dataset.table.columns) == 80


@pytest.mark.parametrize("name", ["beam.png", "beam.csv"])
def test_reloading_keeps_the_crop_and_the_model(user, tmp_path, name):
    user.drop(saved(tmp_path / name, beam()))
    user.formula(BEAM)
    user.fit()
    Maps(user).drag((10, 5), (75, 55))
    saved(tmp_path / name, beam(seed=1, centre=(45, 30)))
    user.menu("File", "Reload from Disk")
    assert user.result.values["x0"] == pytest.approx(45, abs=0.2)
    assert user.result.points == 66 * 51


def test_the_import_options_show_the_map_and_offer_the_layout(user, tmp_path):
    user.drop(saved(tmp_path / "m.csv", beam()))
    user.menu("File", "Import Options…")
    dialog = user.window.files.preview.dialog
    assert dialog.plot.chart.panels[0].colours
    user.choose(dialog.choosers["layout"], "columns")
    user.click(dialog.ok_button)
    assert len(user.dataset.table.columns) == 80


def test_each_other_view_can_be_chosen(user, maps):
    overview = user.window.regression.overview
    user.choose(overview.chooser, "residual map")
    assert maps.titles == ["Residual"]
    user.choose(overview.chooser, "overview")
    assert overview.chart_view.isVisible()
    assert not maps.view.isVisible()
