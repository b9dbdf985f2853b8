"""The layout of axes and styles that the user has set."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvewright.plotting.automatic import chart_of
from curvewright.plotting.chart import Axis, Chart, Curve, Panel, Scatter, Shift, markers
from curvewright.plotting.layout.axes import Size, x_ticks
from curvewright.plotting.layout.marks import Fill, Segments, Stamps, Stroke, legend_of
from curvewright.plotting.layout.panes import lay_out
from curvewright.plotting.style import DATA
from curvewright.project.figure_parts import Whiskers
from tests.plot_cases import line

X = np.arange(11.0)
DOSES = np.array([0, 1, 10, 100, 1000.0])


def pane_of(*layers, x=None, y=None, **more):
    panel = Panel(x or Axis(), y or Axis(), layers or [markers(X, X**2)], **more)
    return lay_out(Chart([panel]), [Size(600, 400)])[0]


def labels(axis, x=X):
    return x_ticks(axis, pane_of(markers(x, x), x=axis).frame.x, 8).labels


@pytest.mark.parametrize(
    ("limits", "ends"),
    [((2, None), (2, 10.5)), ((None, 4), (-0.5, 4)), ((8, 3), (3, 8)), ((20, None), (20, 31))],
)
def test_a_limit_takes_the_place_of_one_end(limits, ends):
    assert pane_of(x=Axis(limits=limits)).frame.x.range == pytest.approx(ends)


def test_y_suits_the_points_within_the_limits_of_x():
    assert pane_of(x=Axis(limits=(1.5, 4.5))).frame.y.range == pytest.approx((3.4, 16.6))


def test_steps_and_ticks():
    assert labels(Axis(step=2.5)) == ["0.0", "2.5", "5.0", "7.5", "10.0"]
    assert labels(Axis(ticks=(7, 1, 99))) == ["1", "7"]
    assert labels(Axis(log=True, step=100), DOSES) == ["0", "1", "100"]
    assert not x_ticks(Axis(minor=False), pane_of().frame.x, 8).minor


@given(st.floats(), st.floats() | st.none(), st.floats() | st.none(), st.booleans(), st.booleans())
def test_no_setting_gives_a_broken_axis(step, low, high, log, flipped):
    axis = Axis(log=log, flipped=flipped, step=step, limits=(low, high))
    scale = pane_of(markers(DOSES, DOSES), x=axis).frame.x
    found = x_ticks(axis, scale, 8)
    assert scale.low < scale.high
    assert len(found.values) < 60
    assert all(0 <= each <= 600 for each in found.values + found.minor)


@pytest.mark.parametrize(("low", "has_zero"), [(None, True), (0, True), (0.01, True), (5, False)])
def test_the_zero_of_a_log_axis_stays_unless_a_limit_cuts_into_the_doses(low, has_zero):
    assert (labels(Axis(log=True, limits=(low, None)), DOSES)[0] == "0") == has_zero


def test_a_linear_axis_has_no_break():
    assert pane_of().frame.x.break_pixel is None


def test_reversed_axes_mirror_every_mark():
    panel = chart_of(line()).panels[0]
    plain = pane_of(*panel.layers)
    turned = pane_of(*panel.layers, x=Axis(flipped=True), y=Axis(flipped=True))
    assert turned.points[0].x == pytest.approx(600 - plain.points[0].x)
    assert turned.points[0].y == pytest.approx(400 - plain.points[0].y)
    first, second = (each.find(Stroke, Curve)[0].path for each in (plain, turned))
    assert second[[-1, 0]] == pytest.approx([600, 400] - first[[0, -1]])
    assert len(turned.find(Fill)) == 1
    assert len(turned.find(Segments)[0].ends) == len(plain.find(Segments)[0].ends)


def test_a_twin_has_its_own_height_and_widens_x():
    twin = Panel(Axis(), Axis(), [markers(2 * X, 1000 + X, label="Right")])
    pane = pane_of(twin=twin)
    assert pane.frame.x == pane.twin.frame.x
    assert (pane.frame.x.high, pane.twin.frame.y.low) == pytest.approx((21, 999.5))
    assert list(legend_of([pane])) == ["Right"]


def test_a_shifted_layer_gets_room_where_it_is_drawn():
    pane = pane_of(replace(markers(X, X), shift=Shift(y=2, lift=100)))
    assert pane.frame.y.from_pixels(pane.points[0].y) == pytest.approx(100 + 2 * X)
    assert pane.frame.y.range == pytest.approx((99, 121))


@pytest.mark.parametrize(("bars", "count"), [("none", 0), ("plain", 20), ("capped", 60)])
def test_error_bars_and_a_joining_line(bars, count):
    style = replace(DATA, error_bars=Whiskers(bars), joined=True, marked=False)
    pane = pane_of(Scatter(chart_of(line()).panels[0].layers[0].points, style))
    assert len(pane.find(Segments)[0].ends) == count
    assert pane.find(Stroke)[-1].path[:, 1] == pytest.approx(pane.points[0].y)
    assert not pane.find(Stamps)
