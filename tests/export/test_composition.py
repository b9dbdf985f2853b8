"""A saved figure and its project become charts, with all that the user has set."""

import math
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import curve_fit

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.plotting.chart import Axis, Chart, Curve, Line, Note, Panel, Scatter, markers
from curvewright.plotting.figure import Drawing, figure_drawing, fit_drawing, subplot_like
from curvewright.plotting.layout.axes import Size
from curvewright.plotting.layout.marks import Fill, PlacedPoints, Stroke, legend_of
from curvewright.plotting.layout.panes import lay_out
from curvewright.plotting.style import DASHED, Colour, Face, Shape
from curvewright.project.edits import (
    column_edits,
    figure_edits,
    group_edits,
    pin_edits,
    project_edits,
    role_edits,
    sharing_edits,
)
from curvewright.project.figure_following import followed
from curvewright.project.figure_parts import (
    OWN,
    Annotation,
    AnnotationKind,
    Arrangement,
    AxisLook,
    Dash,
    Marker,
    Placement,
    SeriesLook,
    Subplot,
    Theme,
    Whiskers,
)
from curvewright.project.figures import dataset_at, page_of, showable
from curvewright.project.pages import PageSetup
from curvewright.project.state import FigureSetup, ModelSetup
from curvewright.project.storage.project_file import open_project, save_project
from curvewright.wording.markup import Markup, pieces
from tests.building import changed, refitted
from tests.figure_cases import all_fitted, decay, members, panel_of, with_figure

PROJECT = all_fitted(
    decay(),
    decay("second", 4.0, 3.0, last=20.0),
    decay("fast", 1500.0, 4000.0, ("t", "ms"), ("U", "mV"), 8000.0),
    decay("heat", 3.0, 300.0, y=("T", "K")),
)
FIRST, SECOND, FAST, HEAT = members(PROJECT)
RED = Colour("#ff0000", "#ff0000")


def composed(page, dataset=PROJECT):
    return Drawing(None, dataset.project, page).compose()


def panes_of(cell):
    return lay_out(cell.chart, [Size(600, 400)] * len(cell.chart.panels))


def layers(cell, member, kind=Scatter | Curve):
    panels = (each for panel in cell.chart.panels for each in panel.with_twin)
    found = (it for panel in panels for it in panel.layers if isinstance(it, kind))
    return [each for each in found if each.key == member.key]


def drawn(pane, member, kind):
    """The x and y that a reader takes from the axes."""
    own = (m for layer, marks in pane.layers.items() if layer.key == member.key for m in marks)
    mark = next(each for each in own if isinstance(each, kind))
    x, y = (mark.x, mark.y) if kind is PlacedPoints else mark.path.T
    return pane.frame.x.from_pixels(x), pane.frame.y.from_pixels(y)


def two_panels(one, other, **arrangement):
    page = figure_edits.add_subplot(panel_of(one), Subplot(shown=(other,)))
    return replace(page, arrangement=Arrangement(**arrangement))


def test_a_series_has_one_look_of_its_own_in_every_panel():
    page = figure_edits.add_subplot(panel_of(FIRST, SECOND), Subplot(shown=(SECOND,)))
    page = figure_edits.add_inset(page, "2", composed(page).cells[1].inset())
    both, alone, inset = composed(page).cells
    colours = [{it.style.colour for it in layers(cell, SECOND)} for cell in (both, alone, inset)]
    assert colours[0] == colours[1] == colours[2]
    assert len(colours[0]) == 1
    assert colours[0].isdisjoint(it.style.colour for it in layers(both, FIRST))
    assert (len(alone.chart.panels), len(inset.chart.panels)) == (2, 1)


def test_a_look_reaches_the_points_curve_band_residuals_and_legend():
    look = SeriesLook("$v_0$", "#ff0000", Marker.STAR, False, 6, line=Dash.DASHED, width=2)
    (cell,) = composed(replace(panel_of(FIRST, SECOND), series={FIRST.key: look})).cells
    assert {it.style.colour for it in layers(cell, FIRST)} == {RED}
    shapes = [(it.style.shape, it.style.face) for it in layers(cell, FIRST, Scatter)]
    assert shapes == [(Shape.STAR, Face.OPEN)] * 2
    (curve,) = layers(cell, FIRST, Curve)
    assert (curve.style.dashes, curve.style.width) == (DASHED, 4)
    panes = panes_of(cell)
    assert {it.style.colour for it in panes[0].layers[curve] if isinstance(it, Fill)} <= {RED}
    (name,) = (each for each in legend_of(panes) if "v_0" in each)
    assert isinstance(name, Markup)
    assert legend_of(panes)[name].style.colour == RED
    assert [it.name for it in cell.series] == ["first", "second"]
    assert "$v_0$" in [cell.chart.summary.name, *(it.name for it in cell.chart.summary.partners)]
    assert isinstance(quality := cell.chart.summary.quality[0], Markup)
    assert quality.startswith("$v_0$: ")


def test_the_zero_line_follows_a_lone_series_and_an_inset_its_hosts_titles():
    page = panel_of(FIRST, axes={"U (V)": AxisLook("$u$")})
    page = figure_edits.add_inset(page, OWN, Subplot(shown=(FIRST,)))
    host, inset = composed(figure_edits.with_look(page, FIRST.key, colour="#ff0000")).cells
    assert {it.style.colour for it in host.chart.panels[1].layers} == {RED}
    assert inset.chart.panels[0].y.title == "$u$"


def test_series_take_the_themes_looks_in_turn_under_their_own():
    theme = Theme(series=(SeriesLook(colour="#ff0000"), SeriesLook(marker=Marker.PLUS)))
    page = replace(panel_of(FIRST, SECOND, FAST), theme=theme)
    page = figure_edits.with_look(page, FAST.key, marker=Marker.DOWN)
    one, two, three = (it.style for it in composed(page).cells[0].series)
    assert (one.colour, two.shape, three.colour, three.shape) == (RED, Shape.PLUS, RED, Shape.DOWN)


def test_a_hidden_series_leaves_the_plot_and_the_box_but_can_be_found_again():
    (whole,) = composed(panel_of(FIRST, SECOND, FAST)).cells
    (cell,) = composed(panel_of(FIRST, SECOND, FAST, hidden=(FIRST.key,))).cells
    assert not layers(cell, FIRST)
    assert layers(cell, SECOND)[0].style == layers(whole, SECOND)[0].style
    assert [it.member for it in cell.series] == [FIRST, SECOND, FAST]
    summary = cell.chart.summary
    assert "first" not in [summary.name, *(it.name for it in summary.partners)]


def test_the_legend_and_the_box_omit_what_they_are_told_to():
    omitting = {"legend": Placement(omitted=(FIRST.key,)), "box": Placement(omitted=("A",))}
    (cell,) = composed(panel_of(FIRST, SECOND, **omitting)).cells
    assert set(cell.chart.labels) == {"second"}
    summary = cell.chart.summary
    quoted = [*summary.parameters, *(each for it in summary.partners for each in it.parameters)]
    assert {it.name for it in quoted} & {"A", "tau"} == {"tau"}
    assert {"A", "tau"} <= set(cell.quantities)


def test_convertible_units_share_the_axes_and_a_line_follows_its_fit_into_them():
    line = Annotation(AnnotationKind.VERTICAL, follows="tau", fit=FAST)
    (cell,) = composed(panel_of(FIRST, FAST, annotations=(line,))).cells
    x, y = drawn(panes_of(cell)[0], FAST, Stroke)
    assert y == pytest.approx(4 * np.exp(-x / 1.5), abs=0.03)
    assert cell.subplot.annotations[0].x == pytest.approx(1.5, rel=0.01)


@pytest.mark.parametrize("sent", [HEAT, FIRST])
def test_another_quantity_has_its_own_pane_until_it_is_sent_right(sent):
    (cell,) = composed(panel_of(FIRST, HEAT, residuals=False)).cells
    assert [it.y.title for it in cell.chart.panels] == ["U (V)", "T (K)"]
    (cell,) = composed(panel_of(FIRST, HEAT, residuals=False, right=(sent.key,))).cells
    (pane,) = panes_of(cell)
    hot, cold = (pane.twin, pane) if sent == HEAT else (pane, pane.twin)
    assert (hot.panel.y.title, cold.panel.y.title) == ("T (K)", "U (V)")
    assert drawn(hot, HEAT, PlacedPoints)[1].max() == pytest.approx(300, rel=0.01)
    assert cold.frame.y.high < 6
    assert [it.side for it in cell.axes] == ["x", "y", "right"]


def test_one_quantity_on_two_axes_has_settings_for_each():
    page = panel_of(FIRST, SECOND, right=(SECOND.key,))
    key = next(it.key for it in composed(page).cells[0].axes if it.side == "right")
    pane = panes_of(composed(figure_edits.with_axis(page, OWN, key, high=9.0)).cells[0])[0]
    assert pane.twin.frame.y.high == 9 > pane.frame.y.high
    assert "nothing would be left" in composed(panel_of(FIRST, right=(FIRST.key,))).notices[0]


@pytest.mark.parametrize("log", [False, True])
def test_an_offset_moves_points_and_curve_alike_and_names_them(log):
    page = panel_of(FIRST, SECOND, axes={"U (V)": AxisLook(log=log)})
    flat, lifted = (
        panes_of(composed(figure_edits.with_subplot(page, OWN, offset=it)).cells[0])[0]
        for it in (0, 0.5)
    )
    along = np.log10 if log else np.asarray
    heights = [along(drawn(flat, it, PlacedPoints)[1]) for it in (FIRST, SECOND)]
    step = 0.5 * max(map(np.ptp, heights))
    assert along(drawn(lifted, FIRST, PlacedPoints)[1]) == pytest.approx(heights[0])
    assert along(drawn(lifted, SECOND, PlacedPoints)[1]) == pytest.approx(heights[1] + step)
    x, y = drawn(lifted, SECOND, Stroke)
    values = dataset_at(PROJECT.project, SECOND).record.result.values
    assert along(y) == pytest.approx(along(values["A"] * np.exp(-x / values["tau"])) + step)
    notes = [(it.text, it.x) for it in lifted.layers if isinstance(it, Note)]
    assert notes == [("first", pytest.approx(10, 0.05)), ("second", pytest.approx(20, 0.05))]


@pytest.mark.parametrize("log", [False, True])
def test_shared_axes_have_one_range_and_each_others_limits(log):
    page = two_panels(FIRST, SECOND, share_x=True, share_y=True)
    for each in page.subplots:
        page = figure_edits.with_axis(page, each.id, "t (s)", log=log)
    page = figure_edits.with_axis(page, "2", "U (V)", low=-1.0)
    one, other = (panes_of(cell)[0].frame for cell in composed(page).cells)
    assert one == other
    assert (one.x.high > 20, one.y.low, one.y.high > 5) == (True, -1, True)


def test_axes_in_other_units_are_not_shared():
    figure = composed(two_panels(FIRST, FAST, share_x=True))
    assert panes_of(figure.cells[0])[0].frame.x.high < 11
    assert "do not share" in figure.notices[0]


def test_an_inset_begins_where_the_data_change_most():
    page = panel_of(SECOND, annotations=(Annotation(AnnotationKind.TEXT, text="host"),))
    inset = composed(figure_edits.add_inset(page, OWN, composed(page).cells[0].inset())).cells[1]
    frame = panes_of(inset)[0].frame
    assert frame.x.low <= 0.5 < 3 < frame.x.high < 6
    assert frame.y.low > 0.5
    assert not inset.subplot.annotations


def noted(text, dataset=PROJECT, **more):
    note = Annotation(AnnotationKind.TEXT, text=text, **more)
    figure = composed(panel_of(members(dataset)[0], annotations=(note,)), dataset)
    return figure.cells[0].subplot.annotations[0].text, figure.notices


def test_a_note_quotes_the_current_fit():
    t, u = (column.values for column in PROJECT.table.columns[:2])
    (height, tau), covariance = curve_fit(lambda t, a, tau: a * np.exp(-t / tau), t, u)
    error = math.sqrt(covariance[1, 1])
    explained = 1 - np.sum((u - height * np.exp(-t / tau)) ** 2) / np.sum((u - u.mean()) ** 2)
    text, notices = noted(r"$\tau_{A}$ = {tau}; {tau.value}, {tau.error}; {R2} {1, 2} \${N}")
    places = 1 - math.floor(math.log10(error))
    value, spread = f"{tau:.{places}f}", f"{error:.{places}f}"
    start = rf"$\tau_{{A}}$ = {value} ± {spread} s; {value} s, {spread} s; "
    assert text.startswith(start)
    assert float(text.removeprefix(start).split()[0]) == pytest.approx(explained, abs=1e-5)
    assert text.endswith(r" {1, 2} \$25")
    assert isinstance(text, Markup)
    assert not notices
    assert noted("{tau.value}", fit=SECOND)[0].startswith(("3.9", "4.0"))


def test_a_unit_from_a_file_stays_plain_in_a_note():
    text, _ = noted("{A} and {A}", all_fitted(decay(y=("price", "$"))))
    assert not any(each.is_maths for each in pieces(text))
    assert pieces(text)[0].text.count("$") == 2


def test_a_name_that_the_fit_lacks_is_told():
    text, (notice,) = noted("{tua}")
    assert text == "{tua}"
    assert "{tua} has no value, because the fit has only A, tau" in notice


def test_a_fit_that_is_out_of_date_gives_no_number_curve_or_line():
    stale = changed(PROJECT, fit_range=(1, 9))
    line = Annotation(AnnotationKind.VERTICAL, 2.0, follows="tau", text="{tau}")
    figure = composed(replace(panel_of(FIRST, SECOND, annotations=(line,)), title="{A}"), stale)
    (cell,) = figure.cells
    assert not layers(cell, FIRST, Curve)
    assert layers(cell, SECOND, Curve)
    assert (figure.setup.title, cell.subplot.annotations[0].text) == ("?", "?")
    assert math.isnan(cell.subplot.annotations[0].x)
    assert "The fit of first is out of date" in figure.notices[0]
    assert list(cell.values) == [SECOND]
    assert figure.detached.title == "{A}"


def test_a_failed_fit_keeps_its_verdict_and_quotes_nothing():
    failed = refitted(changed(PROJECT, model=ModelSetup("A*B*exp(-x/tau)")))
    assert noted("{A}", failed)[0] == "?"
    for shown in ((FIRST,), (SECOND, FIRST)):
        page = figure_edits.with_look(panel_of(*shown), FIRST.key, line=Dash.NONE, name="ok")
        chart = composed(page, failed).cells[0].chart
        assert failed.record.result.message in chart.alarm + chart.summary.alarm


def test_a_line_is_not_drawn_on_an_axis_of_another_quantity():
    line = Annotation(AnnotationKind.HORIZONTAL, follows="tau")
    figure = composed(panel_of(FIRST, annotations=(line,)))
    assert math.isnan(figure.cells[0].subplot.annotations[0].y)
    assert "it is in s, and its axis in V" in figure.notices[0]


def test_a_line_that_follows_a_series_on_the_right_goes_by_that_axis():
    line = Annotation(AnnotationKind.HORIZONTAL, follows="A", fit=HEAT)
    figure = composed(panel_of(FIRST, HEAT, right=(HEAT.key,), annotations=(line,)))
    (placed,) = figure.cells[0].subplot.annotations
    assert not figure.notices
    assert placed.on_right
    assert placed.y == pytest.approx(300, rel=0.02)


def test_a_named_figure_begins_as_the_window_shows_it_and_then_stays():
    zoomed = changed(PROJECT, figure=FigureSetup(log_y=True, x_range=(1, 5), residuals=False))
    before = [it.frame for it in panes_of(fit_drawing(zoomed).compose().cells[0])]
    dataset, address = with_figure(zoomed, PageSetup(subplots=(subplot_like(zoomed),)))
    picture = figure_drawing(dataset.project, address).render("png", dpi=60)
    dataset = changed(dataset, figure=FigureSetup(log_x=True, y_range=(0, 1), band=False))
    drawing = figure_drawing(project_edits.with_overlay(dataset, True).at(2).project, address)
    (after,) = (it.frame for it in panes_of(drawing.compose().cells[0]))
    assert (after.x, after.y.log) == (before[0].x, True)
    assert drawing.render("png", dpi=60) == picture


def test_a_detached_overlay_keeps_the_units_of_the_fit_on_show_and_its_notes():
    note = Annotation(AnnotationKind.TEXT, text="{tau}")
    fast = project_edits.with_overlay(PROJECT, True).at(2)
    own = fit_drawing(fast).compose(PageSetup(subplots=(Subplot(annotations=(note,)),)))
    (before,), (after,) = own.cells, composed(own.detached).cells
    assert after.chart.panels[0].x.title == before.chart.panels[0].x.title == "t (ms)"
    assert after.subplot.annotations[0].text == before.subplot.annotations[0].text


def test_an_empty_table_leaves_the_rest_of_its_panel():
    t, u, *rest = PROJECT.table.columns
    table = replace(PROJECT.table, columns=(t, replace(u, values=u.values * np.nan), *rest))
    figure = composed(panel_of(FIRST, SECOND), changed(PROJECT, table=table))
    assert layers(figure.cells[0], SECOND, Curve)
    assert "A series is left out" in figure.notices[0]


def test_panels_that_share_a_log_axis_have_zero_in_one_place():
    page = two_panels(SECOND, FIRST, share_x=True)
    for each in page.subplots:
        page = figure_edits.with_axis(page, each.id, "t (s)", log=True)
    one, other = (panes_of(cell)[0].frame.x for cell in composed(page).cells)
    assert one == other
    assert one.low < one.zero < 10 / 24
    assert Drawing(None, PROJECT.project, page).proof(40).notices == []


def test_any_chart_can_be_restyled():
    own = [markers([1, 2], [3, 4], label="Pulls"), Line([1, 2], [3, 4], label="Normal")]
    page = figure_edits.with_look(PageSetup(), "Pulls", colour="#ff0000", name="z")
    page = figure_edits.with_axis(page, OWN, "x", title="$q$", reversed=True)
    page = figure_edits.with_subplot(page, OWN, hidden=("Normal",))
    (panel,) = Drawing(Chart([Panel(Axis("x"), Axis("y"), own)]), setup=page).chart.panels
    assert [(it.key, it.label, it.style.colour) for it in panel.layers] == [("Pulls", "z", RED)]
    assert (panel.x.key, panel.x.title, panel.x.flipped) == ("x", "$q$", True)


def _page_edit(rng, dataset, page, figure):
    cell, some = rng.choice(figure.cells), list(showable(dataset.project))
    own, keys = cell.subplot.id, [it.key for it in cell.series] or ["none"]
    axis, number = rng.choice(cell.axes).key, rng.choice([-1e9, -1.0, 0.0, 1e-9, 0.5, 3.0, 1e300])

    def few(items):
        return tuple(rng.sample(items, rng.randint(0, min(len(items), 3))))

    note = Annotation(
        rng.choice(list(AnnotationKind)),
        number,
        1.0,
        rng.choice(["{tau}", "$x^2$ {A.error}", "{", "$", "{R2.value}"]),
        (1.0, number),
        rng.choice(["", "tau", "A", "none"]),
        rng.choice([None, *some]),
        rng.randrange(3),
    )
    look = rng.choice(
        [
            {"marker": rng.choice(list(Marker)), "joined": True},
            {"line": rng.choice(list(Dash)), "name": rng.choice(["", "{tau}", "$a$"])},
            {"error_bars": rng.choice(list(Whiskers)), "size": number},
        ]
    )
    setting = rng.choice(
        [
            {"shown": few(some)},
            {"hidden": few(keys)},
            {"right": few(keys)},
            {"offset": number},
            {"view": rng.choice([*cell.views, "none"]), "residuals": rng.random() < 0.5},
            {"annotations": (*page.subplot(own).annotations, note)},
        ]
    )
    scale = rng.choice(
        [{"log": True}, {"reversed": True}, *({it: number} for it in ("low", "high", "step"))]
    )
    edits = [
        lambda: figure_edits.add_subplot(page, Subplot(shown=few(some))),
        lambda: figure_edits.add_inset(page, own, cell.inset()),
        lambda: figure_edits.remove_subplot(page, own),
        lambda: figure_edits.move_subplot(page, own, rng.randint(-2, 2)),
        lambda: figure_edits.with_look(page, rng.choice(keys), **look),
        lambda: replace(page, arrangement=Arrangement(None, True, rng.random() < 0.5)),
        *[lambda: figure_edits.with_axis(page, own, axis, **scale)] * 2,
        *[lambda: figure_edits.with_subplot(page, own, **setting)] * 5,
    ]
    return rng.choice(edits)()


def _project_edit(rng, dataset):
    dataset = rng.choice(dataset.datasets)
    edits = [
        lambda: project_edits.without_members(dataset, [dataset]),
        lambda: sharing_edits.with_shared(dataset, "A", not dataset.setup.shared),
        lambda: group_edits.with_groups(dataset, [] if dataset.series.group else ["run"]),
        lambda: role_edits.set_role(dataset, 2, rng.choice([Role.Y, Role.FURTHER_Y, Role.X])),
        lambda: column_edits.rename_column(dataset, 1, f"U{rng.randrange(9)}", "V"),
        lambda: pin_edits.with_shown_pinned(dataset),
    ]
    return rng.choice(edits)() if dataset.table.columns else dataset


@pytest.mark.parametrize("seed", range(12))
def test_any_edits_leave_a_figure_that_can_be_laid_out_and_saved(seed, tmp_path):
    rng = random.Random(seed)
    dataset, address = with_figure(PROJECT, panel_of(FIRST, SECOND, HEAT))
    for _ in range(25):
        figure = figure_drawing(dataset.project, address).compose()
        page = page_of(dataset.project, address)
        assert [it.subplot.id for it in figure.cells] == [it.id for it in page.subplots]
        assert all(dataset_at(dataset.project, m) for it in page.subplots for m in it.shown)
        assert all(panes_of(cell) for cell in figure.cells)
        with suppress(InputError):
            if rng.random() < 0.2:
                dataset, _ = followed(dataset.project, _project_edit(rng, dataset))
            else:
                dataset = figure_edits.set_page(
                    dataset, address, _page_edit(rng, dataset, page, figure)
                )
    save_project(tmp_path / "a.cwproj", dataset)
    again = open_project(tmp_path / "a.cwproj")
    assert again.project.named_figures == dataset.project.named_figures
    save_project(tmp_path / "b.cwproj", again)
    assert (tmp_path / "a.cwproj").read_bytes() == (tmp_path / "b.cwproj").read_bytes()
    if seed < 2:
        one, other = (figure_drawing(it.project, address) for it in (dataset, again))
        assert one.render("png", dpi=50) == other.render("png", dpi=50)
