"""Several subplots on one page: nothing overlaps, nothing is cut off, and the size is exact."""

from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.text import Text

from curvewright.errors import InputError
from curvewright.plotting.chart import Axis, Chart, Panel, markers
from curvewright.plotting.drawing import paper
from curvewright.plotting.drawing.page import Page
from curvewright.plotting.figure import Drawing
from curvewright.plotting.regions import Rect, Target
from curvewright.project.figure_parts import (
    Arrangement,
    AxisLook,
    Inset,
    Letters,
    Place,
    Placement,
    SeriesLook,
    Spot,
    Theme,
)
from curvewright.project.pages import PRESETS, PageSetup
from tests.export.page_cases import (
    DECAY,
    DOSE,
    FAILED,
    LINE,
    PEAK,
    SLOW,
    figure,
    image_of,
    member,
    pixels_in,
    rect_of,
    subplot,
)

NO = Placement(Place.NOWHERE)
BARE = {"residuals": False, "box": NO}
COLUMN = PRESETS["column"][1]


def texts(drawing):
    root = ElementTree.fromstring(drawing.render("svg"))
    return ["".join(each.itertext()).strip() for each in root.iterfind(".//{*}text")]


def rects(proof, *targets):
    return [each.rect for each in proof.regions if each.pick.target in targets]


def frames(proof):
    """Around the panes of each subplot."""
    names = dict.fromkeys(each.subplot for each in proof.panes)
    return [Rect.around(it.rect for it in proof.panes if it.subplot == name) for name in names]


def random_figure(seed):
    generator = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[generator.integers(len(choices))]

    places = Place.AUTOMATIC, Place.AUTOMATIC, Place.ABOVE, Place.BENEATH, Place.BESIDE
    subplots = []
    for number in range(one_of(1, 2, 2, 3, 4, 5, 6)):
        kinds = generator.permutation([LINE, DECAY, SLOW])[:2].tolist()
        kinds = one_of(kinds, *([each] for each in range(6)))
        wordy = AxisLook(title=one_of(None, r"Voltage across the load, $U_\mathrm{L}$ (mV)"))
        settings = {
            "residuals": one_of(True, False),
            "title": one_of("", "", "After annealing for two hours"),
            "legend": Placement(one_of(*places), framed=one_of(None, True)),
            "box": Placement(one_of(*places, *[Place.NOWHERE] * 3), framed=one_of(None, False)),
            "right": tuple(member(each).key for each in kinds[1 : one_of(1, 2)]),
            "axes": {"U (mV)": wordy},
        }
        subplots.append(subplot(str(number), *kinds, **settings))
    setup = one_of(*(each for _, each in PRESETS.values()), PageSetup(180, 220, 7))
    shared = one_of(False, True), one_of(False, False, True)
    return figure(
        *subplots,
        setup=setup,
        title=one_of("", "The whole experiment"),
        arrangement=Arrangement(one_of(None, None, 1, 2), *shared, one_of(*Letters)),
        theme=Theme(boxed=one_of(True, False), ticks_inside=one_of(True, False)),
    )


def lettering_of(page):
    """As matplotlib itself measures it, less the room for accents and tails."""
    drawn = page.figure
    for artist in drawn.artists:
        if isinstance(artist, Text) and not artist.get_bbox_patch():
            box = artist.get_window_extent(dpi=72)
            rect = Rect(box.x0, 72 * drawn.get_figheight() - box.y1, box.width, box.height)
            yield artist.get_text(), rect.grown(-0.24 * artist.get_fontsize())


@pytest.mark.parametrize("seed", range(24))
def test_any_arrangement_is_tidy(seed):
    composition = random_figure(seed).compose()
    setup = composition.setup
    with paper.drawing(setup):
        try:
            page = Page(composition)
        except InputError:
            assert setup.width == 85
            assert len(setup.subplots) > 1
            return
        proof, words = page.proof(72), list(lettering_of(page))
    width, height = page.figure.get_size_inches() * 25.4
    assert width == pytest.approx(setup.width)
    if setup.height and not any("mm high" in each for each in page.notices):
        assert height == pytest.approx(setup.height)
    image = image_of(proof)
    assert (image[[0, -1]] == 1).all()
    assert (image[:, [0, -1]] == 1).all()
    panes, floats = [it.rect for it in proof.panes], rects(proof, Target.BOX, Target.LEGEND)
    for (one, first), (other, second) in combinations(words, 2):
        assert not first.overlaps(second), (one, other)
    for first, second in [*combinations(panes, 2), *combinations(floats, 2)]:
        assert not first.overlaps(second)
    legends = [each.grown(1) for each in rects(proof, Target.LEGEND)]
    for text, rect in words:
        if not any(rect.within(each) == rect for each in legends):
            assert not any(rect.overlaps(each) for each in panes + floats), text
    for region in proof.regions:
        if region.pick.target == Target.SERIES and region.places is not None:
            x, y = region.places.T
            for it in floats:
                assert not ((x > it.left) & (x < it.right) & (y > it.top) & (y < it.bottom)).any()
    assert np.ptp([each.width for each in frames(proof)]) < 0.01


def test_frames_line_up_whatever_their_lettering():
    subplots = (
        subplot("a", PEAK),
        subplot("b", LINE, **BARE),
        subplot("c", DOSE),
        subplot("d", SLOW),
    )
    a, b, c, d = frames(figure(*subplots).proof(72))
    assert (a.left, b.left, a.top, a.bottom) == pytest.approx((c.left, d.left, b.top, b.bottom))
    assert (c.top, c.bottom) == pytest.approx((d.top, d.bottom))


def test_an_incomplete_row_is_centred():
    subplots = (subplot(name, DECAY, **BARE) for name in "abc")
    a, b, c = frames(figure(*subplots, arrangement=Arrangement(2)).proof(72))
    assert c.left == pytest.approx((a.left + b.left) / 2)


def test_a_shared_axis_is_numbered_once_and_its_gap_closes():
    subplots = subplot("a", DECAY, **BARE), subplot("b", SLOW, **BARE)
    stack = figure(*subplots, arrangement=Arrangement(share_x=True))
    row = figure(*subplots, arrangement=Arrangement(share_y=True, letters=Letters.BRACKETED))
    (a, b), (left, right) = frames(stack.proof(72)), frames(row.proof(72))
    assert 0 < b.top - a.bottom < 10
    assert 0 < right.left - left.right < 12
    assert [texts(stack).count(each) for each in ("t (s)", "U (mV)", "8", "a")] == [1, 2, 1, 1]
    assert [texts(row).count(each) for each in ("t (s)", "U (mV)", "30", "(b)")] == [2, 1, 1, 1]


def test_a_scale_of_its_own_keeps_its_numbers():
    subplots = subplot("a", PEAK, **BARE), subplot("b", SLOW, **BARE)
    found = texts(figure(*subplots, arrangement=Arrangement(share_x=True)))
    assert {"Raman shift (cm⁻¹)", "t (s)"} <= set(found)


def test_a_legend_is_not_repeated():
    subplots = [
        subplot(name, kind) for name, kind in zip("abc", (DECAY, PEAK, FAILED), strict=True)
    ]
    found = texts(figure(*subplots))
    assert [found.count(each) for each in ("95% confidence band", "Fit diverged")] == [1, 1]
    assert len(rects(figure(*subplots).proof(50), Target.LEGEND)) == 1
    subplots[0] = replace(subplots[0], legend=Placement(spot=Spot(0.2, 0.9)))
    assert len(rects(figure(*subplots).proof(50), Target.LEGEND)) == 1


def test_a_failure_names_its_panel_even_without_a_box():
    found = texts(figure(subplot("a", LINE), subplot("b", FAILED, box=NO)))
    assert any(each.startswith("Panel b: ") and "Diverged" in each for each in found)


@pytest.mark.parametrize("part", ["legend", "box"])
@pytest.mark.parametrize("place", Place)
def test_a_legend_and_a_box_go_where_they_are_sent(part, place):
    settings = {"residuals": False, "legend": NO, "box": NO, part: Placement(place)}
    proof = figure(subplot("a", DECAY, **settings)).proof(72)
    found, pane = rects(proof, Target.LEGEND, Target.BOX), proof.panes[0].rect
    assert len(found) == (place != Place.NOWHERE)
    for rect in found:
        near = {
            "left": 0 < rect.left - pane.left < 10,
            "right": 0 < pane.right - rect.right < 10,
            "upper": 0 < rect.top - pane.top < 10,
            "lower": 0 < pane.bottom - rect.bottom < 10,
            "above": rect.bottom <= pane.top,
            "beneath": rect.top > pane.bottom,
            "beside": rect.left > pane.right,
            "automatic": True,
        }
        assert all(near[word] for word in place.split("-"))


def test_what_was_dragged_stays_put():
    settings = {"legend": Placement(spot=Spot(0.3, 0.6)), "box": Placement(spot=Spot(0.5, 0.9))}
    proof = figure(subplot("a", DECAY, **settings)).proof(72)
    pane, legend, box = proof.panes[0].rect, *rects(proof, Target.LEGEND, Target.BOX)
    assert legend[:2] == pytest.approx((pane.left + 0.3 * pane.width, pane.top + 0.4 * pane.height))
    assert box[:2] == pytest.approx((pane.left + 0.5 * pane.width, pane.top + 0.1 * pane.height))


@pytest.mark.parametrize("spot", [Spot(0.2, 1.1), Spot(1.02, 0.5), Spot(0.2, -0.7), Spot(7, -7)])
def test_what_was_dragged_out_of_the_plot_gets_room_there(spot):
    dragged = Placement(spot=spot)
    proof = figure(subplot("a", DECAY, legend=dragged, box=dragged)).proof(72)
    page, pane = Rect(0, 0, *image_of(proof).shape[1::-1]), proof.panes[0].rect
    legend, box = rects(proof, Target.LEGEND, Target.BOX)
    assert not legend.overlaps(box)
    for each in (legend, box):
        assert each.within(page) == each
        assert not any(each.overlaps(it) for it in rects(proof, Target.SUBPLOT))
        assert spot.x > 1 or each.left == pytest.approx(pane.left + spot.x * pane.width)


def test_a_legend_has_the_columns_that_are_asked_for():
    def symbols(columns):
        proof = figure(subplot("a", DECAY, legend=Placement(columns=columns))).proof(50)
        series = (it for it in proof.regions if it.pick.target == Target.SERIES)
        return len({each.rect.left for each in series if each.places is None})

    assert [symbols(each) for each in (1, 2, None)] == [1, 2, 3]


def test_an_inset_finds_an_empty_place_and_marks_what_it_shows():
    close = {"t (s)": AxisLook(low=6, high=9)}
    host = subplot("a", DECAY, residuals=False)
    inset = subplot("i", DECAY, residuals=False, inset=Inset("a"), axes=close)
    proof = figure(host, inset).proof(100)
    without = figure(replace(host, box=NO)).proof(100)
    whole = rect_of(proof, Target.SUBPLOT, "i")
    assert (pixels_in(without, whole) == 1).all()
    assert not whole.overlaps(rect_of(proof, Target.BOX))
    assert not proof.notices
    outer, inner = proof.panes
    x, y = outer.frame.x.to_pixels([6.5, 8.5]), outer.frame.y.to_pixels(inner.frame.y.high)
    edge = Rect(outer.rect.left + x[0], outer.rect.bottom - y - 1.5, x[1] - x[0], 3)
    assert (pixels_in(proof, edge).min(axis=0) < 0.8).all()
    assert (pixels_in(without, edge) == 1).mean() > 0.9


def test_an_inset_has_the_rectangle_that_it_is_given_and_hides_what_is_behind():
    inset = subplot("i", LINE, residuals=False, inset=Inset("a", Spot(0.1, 0.1), 0.5, 0.4))
    same = {"U (mV)": AxisLook(low=-5, high=45), "t (s)": AxisLook(low=-1, high=11)}
    hosts = (subplot("a", kind, axes=same, **BARE) for kind in (DECAY, SLOW))
    proofs = [figure(host, inset).proof(72) for host in hosts]
    outer, inner = (each.rect for each in proofs[0].panes)
    shares = inner.left - outer.left, outer.bottom - inner.bottom, inner.width, inner.height
    assert np.divide(shares, outer[2:] * 2) == pytest.approx([0.1, 0.1, 0.5, 0.4])
    np.testing.assert_allclose(*(pixels_in(it, inner.grown(-2)) for it in proofs), atol=0.1)


def test_a_theme_opens_the_frame_turns_the_ticks_and_rules_a_grid():
    def shares_of_ink(theme):
        proof = figure(subplot("a", DECAY, legend=NO, **BARE), theme=theme).proof(144)
        pane = proof.panes[0].rect
        parts = (
            Rect(pane.left + 20, pane.top - 2, pane.width - 40, 4),
            Rect(pane.left + 20, pane.bottom + 3, pane.width - 40, 2),
            Rect(pane.left + pane.width / 2, pane.top + 20, pane.width / 2 - 20, pane.height / 2),
        )
        return [bool((pixels_in(proof, each) < 1).any()) for each in parts]

    assert shares_of_ink(Theme()) == [True, False, False]
    assert shares_of_ink(Theme(boxed=False, ticks_inside=False)) == [False, True, False]
    assert shares_of_ink(Theme(grid=True)) == [True, False, True]


def test_only_a_zero_on_a_log_axis_breaks_the_frame():
    def is_broken(log):
        drawing = figure(subplot("a", DOSE, axes={"Dose (nM)": AxisLook(log=log)}))
        return b"axis-break" in drawing.render("svg")

    assert [is_broken(True), is_broken(False)] == [True, False]


def test_a_page_too_low_for_its_plots_grows_and_says_so():
    subplots = (subplot(name, DECAY) for name in "abc")
    drawing = figure(*subplots, setup=COLUMN, height=40, arrangement=Arrangement(1))
    proof = drawing.proof(254)
    (notice,) = proof.notices
    assert notice.startswith(f"The figure is {len(image_of(proof)) / 10:.0f} mm high")


def test_an_inset_shrinks_into_a_corner_and_repeats_no_title():
    inset = subplot("i", LINE, residuals=False, inset=Inset("a"))
    drawing = figure(subplot("a", LINE, box=NO), inset, setup=COLUMN)
    proof, without = drawing.proof(100), figure(subplot("a", LINE, box=NO), setup=COLUMN).proof(100)
    assert not proof.notices
    assert (pixels_in(without, rect_of(proof, Target.SUBPLOT, "i").grown(-1)) == 1).all()
    assert [texts(drawing).count(each) for each in ("t (s)", "U (mV)")] == [1, 1]


def test_legends_stay_apart_where_one_would_be_ambiguous():
    looks = {member(each).key: SeriesLook(colour="#ff0000") for each in (DECAY, SLOW)}
    subplots = subplot("a", DECAY, box=NO), subplot("b", SLOW, box=NO)
    drawings = figure(*subplots), figure(*subplots, series=looks)
    assert [len(rects(each.proof(50), Target.LEGEND)) for each in drawings] == [1, 2]


@pytest.mark.parametrize(("low", "first"), [(-0.5, 0), (2.5, 3), (8.2, 9)])
def test_turned_names_are_those_in_view(low, first):
    names = tuple(f"parameter number {each}" for each in range(9))
    panel = Panel(Axis(names=names, limits=(low, 8.8)), Axis(), [markers([0, 8], [1, 2])])
    found = texts(Drawing(Chart([panel])))
    assert [each for each in found if each in names] == list(names[first:])
