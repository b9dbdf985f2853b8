"""The maps of a surface on paper."""

from dataclasses import replace

import numpy as np
import pytest

from curvewright.data.table import Column, Table
from curvewright.plotting.chart import Axis, Chart, Line, Map, Panel, Scatter
from curvewright.plotting.figure import Drawing, fit_drawing
from curvewright.plotting.layout.axes import Size
from curvewright.plotting.layout.marks import Picture
from curvewright.plotting.layout.panes import lay_out
from curvewright.plotting.maps.charts import ALL, Maps
from curvewright.plotting.overview import view_of
from curvewright.plotting.scene.content import finished_content, live_content
from curvewright.project.opening import dataset_from
from curvewright.project.pages import PageSetup
from curvewright.project.state import Parameter
from curvewright.project.surfaces import set_crop


def surface(z, x=None, y=None, formula="a*x + b"):
    x, y = (np.arange(n) if it is None else it for it, n in ((x, z.shape[1]), (y, z.shape[0])))
    columns = (Column(n, it.ravel()) for n, it in zip("xyz", (*np.meshgrid(x, y), z), strict=True))
    dataset = dataset_from(Table(tuple(columns)), "s")
    guess = {"a": Parameter(2.0), "b": Parameter(1.0)}
    return dataset.with_model(replace(dataset.model, formula=formula, parameters=guess))


def chart_of(dataset, most=64):
    points = finished_content(dataset).points
    return Maps(dataset, points, most).chart(live_content(dataset, points), ALL)


def layer(panel, kind):
    return next(each for each in panel.layers if isinstance(each, kind))


NOISE = np.random.default_rng(0).normal(size=(30, 40))


def test_cells_hold_means_and_the_cuts_go_through_a_small_spot():
    z = np.random.default_rng(0).normal(size=(200, 240))
    z[149:152, 60:63] += 50
    z[20, 20] = 200
    data, _, residuals, across, _ = chart_of(surface(z), most=60).panels
    means = z.reshape(50, 4, 60, 4).mean(axis=(1, 3))
    np.testing.assert_allclose(layer(data, Map).values, means)
    np.testing.assert_allclose(layer(residuals, Map).values, means - 2 * np.arange(1.5, 240, 4) - 1)
    np.testing.assert_array_equal(layer(across, Scatter).points.y, z[150])


def test_uneven_and_falling_coordinates_keep_their_places():
    z, x = np.zeros((10, 10)), 2.0 ** np.arange(10)
    z[0, 8:] = 1
    chart = chart_of(surface(z, x, np.arange(90.0, -1, -10)))
    (pane,) = lay_out(Chart(chart.panels[:1]), [Size(100, 100)])
    is_bright = pane.find(Picture)[0].colours[..., 1] > 200
    assert is_bright.any(axis=1).tolist() == [False] * 9 + [True]
    assert is_bright[-1].mean() == pytest.approx((640 - 192) / 639.5, abs=0.01)


@pytest.mark.parametrize("width", [85, 170])
@pytest.mark.parametrize("height", [None, 120])
def test_pixels_are_square_on_any_page(width, height):
    setup = replace(PageSetup(), width=width, height=height)
    for pane in Drawing(chart_of(surface(NOISE))).proof(72, setup).panes[:3]:
        assert pane.rect.height / pane.rect.width == pytest.approx(30 / 40, rel=0.001)


def test_an_automatic_axis_widens_for_equal_scales():
    panel = Panel(Axis(), Axis(), [Line([0, 1], [0, 5])], equal_scales=True)
    x, y = lay_out(Chart([panel]), [Size(300, 100)])[0].frame
    assert (x.high - x.low) / 300 == pytest.approx((y.high - y.low) / 100)
    assert x.low == pytest.approx(-0.05), "Points that start at zero get no more room below it."


@pytest.mark.parametrize(
    "dataset",
    [
        pytest.param(surface(0 * NOISE), id="flat"),
        pytest.param(surface(NOISE * 1e300), id="huge"),
        pytest.param(surface(np.where(NOISE > -2, np.nan, NOISE)), id="nearly empty"),
        pytest.param(surface(NOISE, formula="sqrt(-a - x) + b"), id="undefined"),
        pytest.param(surface(NOISE, formula="a/x + b"), id="pole"),
        pytest.param(set_crop(surface(NOISE), ((3, 3), (5, 5))), id="one pixel"),
        pytest.param(set_crop(surface(NOISE), ((90, 99), None)), id="outside"),
    ],
)
def test_odd_surfaces_are_drawn(dataset):
    assert view_of(dataset) == ALL
    assert len(lay_out(chart_of(dataset), [Size(200, 150)] * 5)) == 5
    assert b"<image" in fit_drawing(dataset).render("svg", PageSetup())
