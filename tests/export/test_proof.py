"""The regions of a preview are where its image has the parts."""

import io

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from curvewright.plotting.colours import on_paper
from curvewright.plotting.figure import fit_drawing
from curvewright.plotting.regions import Rect, Target
from curvewright.project.figure_parts import (
    Annotation,
    AnnotationKind,
    AxisLook,
    Place,
    Placement,
    SeriesLook,
)
from tests.export.page_cases import (
    DECAY,
    DOSE,
    LINE,
    figure,
    image_of,
    member,
    pixels_in,
    rect_of,
    subplot,
)
from tests.plot_cases import crowd

RED = "#ff0000"
NOTES = (
    Annotation(AnnotationKind.TEXT, 6, 20, r"$\tau$ is short", colour=RED),
    Annotation(AnnotationKind.ARROW, 4, 35, "fast", (1, 25)),
    Annotation(AnnotationKind.VERTICAL, x=2, text="end"),
    Annotation(AnnotationKind.HORIZONTAL, y=10, text="limit"),
)


def at(pane, x, y):
    rect, frame = pane.rect, pane.frame
    return rect.left + float(frame.x.to_pixels(x)), rect.bottom - float(frame.y.to_pixels(y))


def where(proof, colour):
    """The middles of the pixels that have it, as rows of x, y."""
    return np.argwhere(np.abs(image_of(proof) - to_rgb(colour)).max(axis=2) < 0.3)[:, ::-1] + 0.5


@pytest.mark.parametrize("dpi", [96, 137.3])
def test_all_ink_lies_in_a_region_and_every_region_has_ink(dpi):
    subplots = subplot("a", DECAY, annotations=NOTES, title="Decay"), subplot("b", DOSE)
    proof = figure(*subplots, title="Two panels").proof(dpi)
    left = image_of(proof).copy()
    for region in proof.regions:
        assert (pixels_in(proof, region.rect.grown(1)) < 0.95).any(), region.pick
        rect = region.rect.grown(2)
        left[max(int(rect.top), 0) : int(rect.bottom) + 1, int(rect.left) : int(rect.right) + 1] = 1
    assert (left == 1).all()
    assert {each.pick.target for each in proof.regions} == set(Target)


@pytest.mark.parametrize("dpi", [110, 217.7])
def test_a_series_is_where_its_colour_is(dpi):
    key = member(DECAY).key
    settings = {"band": False, "legend": Placement(Place.NOWHERE)}
    close = {"U (mV)": AxisLook(low=3, high=30)}
    drawing = figure(
        subplot("a", DECAY, axes=close, **settings), series={key: SeriesLook(colour=RED)}
    )
    proof = drawing.proof(dpi)
    red, pane = where(proof, RED), proof.panes[0].rect
    regions = [each for each in proof.regions if each.pick == (Target.SERIES, "a", key)]
    assert {each.joined for each in regions} == {True, False}
    for region in regions:
        places = region.places[np.isfinite(region.places[:, 0])]
        assert np.linalg.norm(places[:, None] - red, axis=2).min(axis=1).max() < 2
    curve = next(each for each in regions if each.joined)
    assert (curve.rect.top, curve.rect.bottom) == pytest.approx((pane.top, pane.bottom))


def test_a_million_points_make_a_small_region_that_keeps_the_outlier():
    proof = fit_drawing(crowd(1_000_000)).proof(100)
    places = np.vstack([each.places for each in proof.regions if each.places is not None])
    assert len(places) < 10_000
    assert np.nanmin(np.linalg.norm(places - at(proof.panes[0], 2, 20), axis=1)) < 1


def test_annotations_stand_at_their_data():
    proof = figure(subplot("a", DECAY, annotations=NOTES)).proof(200)
    pane, text, tip = (
        proof.panes[0],
        rect_of(proof, Target.ANNOTATION, key="0"),
        rect_of(proof, Target.TIP),
    )
    ink = Rect.through(where(proof, RED))
    assert ink.within(text) == ink
    assert ink.width > 0.95 * text.width
    assert (text.left + text.width / 2, text.top + text.height / 2) == pytest.approx(
        at(pane, 6, 20)
    )
    assert (tip.left + tip.width / 2, tip.top + tip.height / 2) == pytest.approx(at(pane, 1, 25))
    upright, level = (rect_of(proof, Target.ANNOTATION, key=key) for key in "23")
    assert (upright.left, level.top) == pytest.approx(at(pane, 2, 10))
    assert not any(rect_of(proof, Target.BOX).overlaps(it) for it in (text, tip, upright, level))


@pytest.mark.parametrize("kind", AnnotationKind)
def test_an_annotation_out_of_view_is_only_in_the_preview(kind):
    note = Annotation(kind, 99, 999, "far", (99, 999))
    drawing = figure(subplot("a", DECAY, annotations=(note,)))
    proof, plain = drawing.proof(100), figure(subplot("a", DECAY)).proof(100)
    assert ["“far” is out of view" in each for each in proof.notices] == [True]
    assert rect_of(proof, Target.ANNOTATION).grown(1).overlaps(proof.panes[0].rect)
    assert (image_of(proof) != image_of(plain)).any()
    saved = imread(io.BytesIO(drawing.render("png", dpi=100)))[..., :3]
    assert (saved == image_of(plain)).all()


def test_a_second_axis_is_picked_by_itself_and_has_the_colour_of_its_series():
    drawing = figure(subplot("a", DECAY, LINE, right=(member(LINE).key,), residuals=False))
    (cell,), proof = drawing.compose().cells, drawing.proof(200)
    key = next(each.key for each in cell.axes if each.side == "right")
    axis, pane = rect_of(proof, Target.AXIS, key=key), proof.panes[0].rect
    assert axis.right > pane.right + 30
    colour = next(it.style.colour for it in cell.series if it.key == member(LINE).key)
    assert (where(proof, on_paper(colour))[:, 0] > pane.right + 5).sum() > 200


def test_a_note_over_data_has_a_white_rim_and_stays_text():
    thick = {member(LINE).key: SeriesLook(colour=RED, width=10)}
    note = Annotation(AnnotationKind.TEXT, 10, 23, "o")
    drawing = figure(subplot("a", LINE, annotations=(note,)), series=thick)
    proof, plain = drawing.proof(300), figure(subplot("a", LINE), series=thick).proof(300)
    rect = rect_of(proof, Target.ANNOTATION)
    whites = [(pixels_in(each, rect) == 1).all(axis=2).sum() for each in (proof, plain)]
    assert whites[0] > whites[1] + 100
    assert drawing.render("svg").count(b">o</text>") == 1
