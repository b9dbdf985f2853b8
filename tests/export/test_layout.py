from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvewright.data.table import Column, Role, Table
from curvewright.models.model import parse_model
from curvewright.plotting import style
from curvewright.plotting.chart import Curve, Scatter
from curvewright.plotting.layout.axes import Size
from curvewright.plotting.layout.marks import Fill, Segments, Stamps, Text, legend_of
from curvewright.plotting.layout.panes import lay_out, representative_rows
from curvewright.plotting.layout.sampling import sample
from curvewright.plotting.layout.scales import Frame, Scale, ticks
from curvewright.plotting.layout.thinning import thinned
from curvewright.plotting.points import Kind
from curvewright.plotting.scene.content import finished_content, live_content
from curvewright.plotting.scene.overlay import Overlays, overlay_of
from curvewright.plotting.scene.points import points_of
from curvewright.plotting.scene.scene import Scene
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits, plot_edits, project_edits
from curvewright.project.state import FigureSetup
from tests.building import changed, refitted
from tests.plot_cases import crowd, diverged, fitted, guessed, line, lines_in, measured

SIZES = Size(600, 400), Size(600, 100)
RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-")


def laid_out(dataset):
    content = live_content(dataset, points_of(dataset))
    chart, points = Scene(content, live=True).chart, content.points
    sizes = SIZES[: len(chart.panels)]
    return lay_out(
        chart, sizes, {points: points.at_rows(representative_rows(chart, sizes, points))}
    )


def sampled(formula, across, up, landmarks=(), log=False):
    frame = Frame(Scale(*across, log, 600), Scale(*up, False, 400))
    model = parse_model(formula)
    x, y = sample(lambda at: model.evaluate([at], []), frame, np.array(landmarks, float), (0, 600))
    return frame.x.from_pixels(x), y


def read_label(label):
    text = label.replace("×10", "e") if "×" in label else label
    if "×" not in label and set(label) & set("⁰¹²³⁴⁵⁶⁷⁸⁹"):
        text = "1e" + label[2:]
    return float(text.translate(RAISED))


@given(st.floats(-9, 9), st.integers(-200, 200), st.floats(-10, 30), st.booleans())
def test_each_tick_is_labelled_with_its_own_value(digits, power, width, log):
    low = (abs(digits) + 0.1 if log else digits) * 10.0**power
    scale = Scale.around((low, low + 10.0 ** (power + width)), log, 600, 0.05)
    found = ticks(scale, 30, 7)
    assert found.values
    assert len(set(found.labels)) == len(found.labels)
    places = scale.to_pixels(found.values)
    assert scale.to_pixels([read_label(each) for each in found.labels]) == pytest.approx(
        places, abs=0.5
    )
    for (left, right), label in zip(pairwise(places), found.labels, strict=False):
        assert right - left > 7 * len(label)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("shrink", [0.3, -3])
def test_zooming_stops_where_numbers_do(log, shrink):
    scale = Scale(1, 2, log, 600)
    for _ in range(1000):
        scale = scale.part(600 * shrink, 600 * (1 - shrink))
    assert np.isfinite(scale.to_pixels(ticks(scale, 30, 7).values)).all()
    assert scale.text_at(300)


@pytest.mark.parametrize(
    ("formula", "across", "poles"),
    [
        ("1/(x - 0.337)", (0, 1), [0.337]),
        ("tan(x)", (0, 10), np.pi * np.array([0.5, 1.5, 2.5])),
        ("1/(x - 1700000005.1)", (1.7e9, 1.7e9 + 10), [1700000005.1]),
        ("tanh(1e7 (x - 0.4))", (0, 1), []),
        ("sin(4000 x)", (0, 1), []),
    ],
)
def test_a_curve_breaks_at_its_poles_and_nowhere_else(formula, across, poles):
    x, y = sampled(formula, across, (-10, 10))
    assert x[np.isnan(y)] == pytest.approx(poles, abs=1e-4)


def test_a_peak_far_narrower_than_a_pixel_has_its_full_height():
    assert sampled("exp(-((x - 0.337)/1e-7)^2)", (0, 1), (0, 1), [0.337])[1].max() > 0.999
    assert sampled("1/(1 + ((x - 0.337)/1e-5)^2)", (0, 1), (0, 1))[1].max() > 0.99


@pytest.mark.parametrize("cycles", [2400, 4800, 50_000])
def test_a_fast_oscillation_fills_its_envelope(cycles):
    x, y = sampled(f"sin(2 pi {cycles} x)", (0, 1), (-1, 1))
    for stretch in np.array_split(y, 100):
        assert stretch.max() > 0.9 > -0.9 > stretch.min()
    assert len(x) < 1300


def test_a_curve_is_right_to_a_pixel_on_a_log_axis_and_reaches_the_end_of_its_domain():
    x, y = sampled("sin(ln(x))", (1e-6, 1e6), (-1, 1), log=True)
    between = np.linspace(np.log(1e-6), np.log(1e6), 9999)
    assert np.abs(np.interp(between, np.log(x), y) - np.sin(between)).max() < 2 / 400
    assert np.nanmin(sampled("sqrt(x - 0.337)", (0, 1), (0, 1))[1]) < 1 / 400


def test_band_and_pulls_match_the_textbook_line():
    dataset = line()
    x, y = (column.values for column in dataset.table.columns[:2])
    coefficients, covariance = np.polyfit(x, y, 1, cov="unscaled")
    drawn = laid_out(dataset)
    across, up = drawn[0].find(Fill, Curve)[0].path.T
    at = drawn[0].frame.x.from_pixels(across)
    error = np.sqrt(covariance[0, 0] * at**2 + 2 * covariance[0, 1] * at + covariance[1, 1])
    distance = np.abs(drawn[0].frame.y.from_pixels(up) - np.polyval(coefficients, at))
    inside = drawn[0].frame.y.covers(up)
    assert distance[inside] == pytest.approx(1.959964 * error[inside])
    pulls = drawn[1].frame.y.from_pixels(drawn[1].points[0].y)
    assert pulls == pytest.approx(y - np.polyval(coefficients, x), abs=1e-6)


def test_error_bars_follow_log_axes():
    dataset = changed(
        measured([1, 100], [10, 1000], [5, 500], [0.5, 50]), figure=FigureSetup(True, True)
    )
    pane = laid_out(dataset)[0]
    bars = pane.find(Segments)[0].ends
    assert pane.frame.y.from_pixels(bars[0, [1, 3]]) == pytest.approx([5, 15])
    assert pane.frame.x.from_pixels(bars[3, [0, 2]]) == pytest.approx([50, 150])


def test_infinite_x_and_empty_cells_leave_the_ranges_alone():
    dataset = measured([-np.inf, 0, 1, np.nan, 2, 3], [1, 2, 3, 99, np.nan, 5])
    pane = laid_out(dataset)[0]
    assert pane.frame.x.range == pytest.approx((-0.15, 3.15))
    assert pane.frame.y.range == pytest.approx((0.8, 5.2))
    assert {marks.kind: marks.rows.tolist() for marks in pane.points} == {
        Kind.USED: [1, 2, 5],
        Kind.FAR_LEFT: [0],
    }


def test_a_failed_fit_is_labelled_and_leaves_the_range_to_the_data():
    dataset = diverged()
    pane = laid_out(dataset)[0]
    assert lines_in(pane)[0].style == style.FAILED_FIT
    assert pane.find(Text)[0].text.startswith("Fit diverged")
    assert pane.frame == laid_out(changed(dataset, shown=None))[0].frame
    assert not pane.find(Fill, Curve)


def test_an_old_fit_is_stale_on_screen_and_absent_from_an_export():
    dataset = plot_edits.set_excluded(line(), np.array([3]), True)
    assert [each.style for each in lines_in(laid_out(dataset)[0])] == [style.STALE_FIT]
    assert not finished_content(dataset).curves


@pytest.mark.parametrize(("x_range", "ends"), [(None, (1, 20)), ((-5.0, 30.0), (-5, 30))])
def test_an_export_extrapolates_only_over_a_range_that_the_user_chose(x_range, ends):
    content = finished_content(changed(line(), figure=FigureSetup(x_range=x_range)))
    pane = lay_out(Scene(content).chart, SIZES)[0]
    assert pane.frame.x.from_pixels(lines_in(pane)[0].path[[0, -1], 0]) == pytest.approx(ends)


def test_several_variables_give_a_prediction_at_each_point():
    u, v = np.random.default_rng(0).uniform(0, 5, (2, 12))
    table = Table((Column("u", u), Column("v", v), Column("y", 2 * u - v)))
    dataset = fitted(Dataset.of("", table, (Role.X, Role.X, Role.Y)), "p u + q v", p=1, q=1)
    pane = laid_out(dataset)[0]
    assert lines_in(pane)[0].places == pytest.approx(pane.find(Stamps, Scatter)[-1].places)


@pytest.mark.parametrize("x_range", [None, (1.0, 3.0), (1.99, 2.01)])
def test_thinning_leaves_no_point_without_a_mark_beside_it(x_range):
    from scipy.spatial import KDTree

    dataset = changed(crowd(100_000), figure=FigureSetup(x_range=x_range))
    drawn, points = laid_out(dataset), points_of(dataset)
    marks, frame = drawn[0].points[0], drawn[0].frame
    every = np.column_stack([frame.x.to_pixels(points.x), frame.y.to_pixels(points.y)])
    every = every[frame.x.covers(every[:, 0])]
    assert KDTree(np.column_stack([marks.x, marks.y])).query(every)[0].max() < 3
    assert len(marks.rows) < 15_000
    assert 7 in marks.rows
    assert 7 in drawn[1].points[0].rows


def test_thinning_keeps_one_long_error_bar_and_one_excluded_point_inside_a_crowd():
    generator = np.random.default_rng(1)
    x, y, sigma = generator.random(100_000), generator.normal(size=100_000), np.full(100_000, 0.01)
    y[:2], sigma[0] = 0, 6
    pane = laid_out(plot_edits.set_excluded(measured(x, y, sigma), np.array([1]), True))[0]
    bars, excluded = pane.find(Segments)[0].ends, pane.points[1]
    assert pane.frame.y.from_pixels(bars[:, 3].max()) == pytest.approx(6, abs=0.1)
    assert excluded.rows.tolist() == [1]


AWKWARD = st.sampled_from([0, 1, -1, 1e-320, 1e-12, 1e12, 1e299, -1e308, np.inf, -np.inf, np.nan])


@given(
    st.lists(st.tuples(AWKWARD, AWKWARD, AWKWARD, AWKWARD), min_size=1, max_size=5),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["a/x", "exp(a x)", "ln(a x)", "a"]),
    st.sampled_from([0, -1, 1e300]),
)
def test_any_numbers_give_marks_that_can_be_painted(rows, log_x, log_y, formula, value):
    dataset = guessed(measured(*np.array(rows, float).T), formula, a=value)
    drawn = laid_out(changed(dataset, figure=FigureSetup(log_x, log_y), fit_range=(-1, np.inf)))
    for pane in drawn:
        assert all(ticks(scale, 30).labels for scale in pane.frame)
        assert all((np.abs(each.places) < 700).all() for each in pane.find(Stamps))
        assert all((np.abs(each.ends) < 700).all() for each in pane.find(Segments))
        assert not any((np.abs(each.path) > 700).any() for each in lines_in(pane))


@pytest.mark.parametrize("count", [50, 30_000])
@pytest.mark.parametrize("log", [False, True])
def test_an_excluded_spike_sits_at_the_edge_and_leaves_the_range_alone(count, log):
    x = np.linspace(1, 2, count)
    y = x + np.random.default_rng(0).normal(0, 0.01, count)
    y[[7, 20]] = 90, 0.01
    dataset = plot_edits.set_excluded(measured(x, y, 0.01), np.array([7, 20]), True)
    main = laid_out(changed(fitted(dataset, "a x", a=1), figure=FigureSetup(log_y=log)))[0]
    assert 0.8 < main.frame.y.low < main.frame.y.high < 2.2
    crosses = next(each for each in main.points if each.kind == Kind.EXCLUDED)
    assert crosses.rows.tolist() == [7, 20]
    assert crosses.y == pytest.approx([393, 7])


def test_an_excluded_point_that_the_curve_reaches_keeps_its_place():
    x = np.arange(8.0)
    dataset = plot_edits.set_excluded(measured(x, 100 * np.exp(-x), 0.1), np.array([0]), True)
    assert laid_out(fitted(dataset, "A exp(-k x)", A=90, k=1))[0].frame.y.high > 100


@pytest.mark.parametrize("extrapolated", [False, True])
@pytest.mark.parametrize(("x_range", "ends"), [((4, 9), (4, 9)), ((-np.inf, 9), (None, 9))])
def test_a_further_fit_ends_with_its_own_range(x_range, ends, extrapolated):
    other = project_edits.with_another_fit(line()).with_member(name="Charging")
    other = refitted(plot_edits.set_fit_range(fit_edits.with_formula(other, "c + t"), x_range))
    first, look = other.at(0), style.further_fit_style(1)
    overlay = Overlays().of(first) if extrapolated else overlay_of(first)
    pane = lay_out(Scene(finished_content(first), overlay, extrapolated).chart, SIZES)[0]
    mark = legend_of([pane])["Charging"]
    x, y = (
        scale.from_pixels(pixels) for scale, pixels in zip(pane.frame, mark.path.T, strict=True)
    )
    start = ends[0] or (pane.frame.x.low if extrapolated else 1)
    assert x[[0, -1]] == pytest.approx([start, ends[1]])
    assert y == pytest.approx(other.record.result.values["c"] + x)
    assert mark.style == look


def test_thinning_for_an_overview_is_as_fine_with_an_excluded_spike_as_without():
    x, y = np.random.default_rng(0).normal(size=(2, 110_000))
    y[3] = 1e4
    spiked = points_of(plot_edits.set_excluded(measured(x, y), np.array([3]), True))
    plain = points_of(measured(np.delete(x, 3), np.delete(y, 3)))
    assert 3 in thinned(spiked).rows
    assert len(thinned(spiked)) == pytest.approx(len(thinned(plain)), rel=0.02)
