"""From a file to a judged fit and a figure, against published answers."""

import numpy as np
import pytest
from PySide6.QtGui import QImage

from curvewright.fitting.result import Status
from curvewright.gui.widgets.notice import Tone
from curvewright.plotting import style
from curvewright.plotting.layout.marks import Text
from curvewright.project.examples import EXAMPLES
from curvewright.resources import resource
from tests.gui.user import reference

TOSS = "y0 - log(cosh((t-t0)/tf))/mu"
WILD = dict.fromkeys(("y0", "t0", "mu", "tf"), 100)


def results_shown(user):
    table = user.window.results_view.table
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return {item.text(0).strip(): item.text(1).strip() for item in items}


@pytest.mark.parametrize("solver", ["auto", "lm", "migrad"])
def test_the_toss_from_the_textbook_guess(user, solver):
    user.drop_textbook("toss")
    user.formula(TOSS)
    user.solver(solver)
    user.set_guess(y0=100, t0=0, mu=1, tf=5)
    user.fit()
    assert (user.result.solver, user.result.dof) == (solver, 46)
    assert user.result.chi2 == pytest.approx(37.881, abs=1e-3)
    assert user.window.banner.lines[0].tone == Tone.GOOD
    assert results_shown(user)["y0"] == "59.88 ± 0.30"
    assert "37.9/46" in user.panel.goodness.text()
    assert user.guess == user.result.values


def test_migrad_astray_is_marked_everywhere_and_rescued_in_one_click(user):
    window = user.window
    user.drop_textbook("toss")
    user.formula(TOSS)
    user.solver("migrad")
    user.set_guess(**WILD)
    user.fit()
    assert user.result.failed
    assert user.guess == WILD
    assert window.banner.lines[0][:2] == (user.result.message, Tone.BAD)
    assert window.plot.painter.content.fit.style != style.FIT
    assert window.trace_view.status == user.panel.trace.status == user.result.status
    assert window.past_fits_view.list.topLevelItem(0).text(0).startswith("Failed")
    assert "±" not in results_shown(user)["mu"]

    user.accept("Use the better fit")
    assert user.result.chi2 == pytest.approx(37.881, abs=1e-3)
    user.undo()
    assert user.result.failed
    assert user.guess == WILD


def test_the_automatic_solver_rescues_the_wild_guess(user):
    user.drop_textbook("toss")
    user.formula(TOSS)
    user.set_guess(**WILD)
    user.fit()
    assert user.result.chi2 == pytest.approx(37.881, abs=1e-3)


def test_without_drag_the_toss_converges_to_a_poor_fit(user):
    user.drop_textbook("toss")
    user.formula("y0 - g*(t-t0)**2/2")
    assert user.result.status == Status.CONVERGED
    assert "380.6/47" in user.window.results_view.goodness.text()
    assert "poor" in user.verdict
    assert "pattern" in user.verdict
    assert user.window.banner.lines[0].tone == Tone.WARNING


def test_the_voltmeter_is_weighed_by_its_tolerances(user):
    user.drop_textbook("voltmeter")
    user.formula("a*readout + b*readout**2")
    assert user.panel.errors.kind.currentData() == "tolerances"
    assert user.result.values == pytest.approx({"a": 0.996693629161, "b": -0.004650744456})
    assert user.result.chi2 == pytest.approx(3.56841345)
    assert "p =" not in user.window.results_view.goodness.text()


def test_bodes_law_with_one_percent_errors_and_mercury_at_minus_infinity(user):
    user.drop_textbook("bode")
    user.choose(user.panel.errors.kind, "percent")
    user.type(user.panel.errors.percent, 1)
    user.formula("A + B*2**m")
    x, y = (user.dataset.column(role).values for role in ("x", "y"))
    curve = y
    for _ in range(20):
        (b, a), covariance = np.polyfit(2**x, y, 1, w=100 / curve, cov="unscaled")
        curve = a + b * 2**x
    chi2 = np.sum((100 * (y / curve - 1)) ** 2)
    assert (user.result.points, user.result.chi2) == (10, pytest.approx(chi2, rel=1e-5))
    assert user.result.values == pytest.approx({"A": a, "B": b})
    errors = np.sqrt(covariance.diagonal())
    assert user.result.errors == pytest.approx({"B": errors[0], "A": errors[1]}, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "suffix"), [("bevington_silver", "pdf"), ("torsion_pendulum", "png")]
)
def test_real_measurements_go_from_file_to_figure(user, shared, tmp_path, name, suffix):
    case = reference(shared / "cases" / "real", name)
    user.drop(shared / "cases" / "real" / case["file"])
    user.formula(case["formula"])
    if "Take it as true σ" in user.offers():
        user.accept("Take it as true σ")  # The reference takes √N as σ.
    assert user.result.status == Status.CONVERGED
    assert (user.result.chi2, user.result.dof) == (pytest.approx(case["chi2"]), case["dof"])
    assert user.result.values == pytest.approx(case["params"], rel=1e-4)
    assert user.result.errors == pytest.approx(case["errors"], rel=1e-3)
    user.export(figure := tmp_path / f"figure.{suffix}")
    if suffix == "pdf":
        assert figure.read_bytes().startswith(b"%PDF")
    else:
        assert QImage(str(figure)).width() > 600


def test_three_actions_lead_from_a_file_to_a_figure_with_the_fit(user, tmp_path):
    user.drop(resource("examples", "toss.csv"))
    user.pick("with drag")
    user.export(tmp_path / "toss.svg")
    assert user.result.chi2 == pytest.approx(37.881, abs=1e-3)
    assert "59.88" in (tmp_path / "toss.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_sliders_and_fit_follow_the_units(user, tmp_path, scale):
    x = np.linspace(0, 10, 120)
    y = 3 * np.exp(-x / 4) * np.cos(5 * x + 0.4) + np.random.default_rng(1).normal(0, 0.02, 120)
    user.drop_table(tmp_path, **{"t (ms)": x * scale, "U (V)": y / scale})
    user.formula("A exp(-t/tau) cos(w t + phi)")
    truth = {"A": 3 / scale, "tau": 4 * scale, "w": 5 / scale, "phi": 0.4}
    assert user.result.values == pytest.approx(truth, rel=0.03, abs=0)
    for name, row in user.rows.items():
        low, high = row.slider.span
        assert low < truth[name] < high
        assert high - low < 20 * truth[name]
    assert user.rows["tau"].outcome.text().endswith(" fs" if scale < 1 else " ms")
    assert user.rows["w"].outcome.text().endswith(" ms⁻¹")


def test_every_example_opens_and_is_fitted(user):
    known = {
        "Toss with drag": 37.881128,
        "Toss without drag": 380.605508,
        "Voltmeter": 3.5684135,
        "Bode’s law": 58.516333,
        "Straight line": 3.7090335,
        "Cubic": 0,
    }
    assert set(known) < {example.title for example in EXAMPLES}
    for example in EXAMPLES:
        user.example(example.title)
        if example.title == "A fit gone astray":
            assert user.result.failed
            assert "Use the better fit" in user.offers()
        else:
            assert user.result.status == Status.CONVERGED
        if (chi2 := known.get(example.title)) is not None:
            assert user.result.chi2 == pytest.approx(chi2, abs=1e-5)


def residuals_drawn(user):
    painter = user.window.plot.painter
    pane = painter.panes[1]
    heights = pane.frame.y.from_pixels(pane.points[0].y)
    return heights[np.argsort(pane.points[0].rows)], pane.find(Text)[0].text


def test_a_fit_gone_astray_blames_its_start_and_shows_its_own_residuals(user):
    user.example("A fit gone astray")
    assert "starting values" in user.verdict
    assert "cannot fix" not in user.verdict
    pulls, label = residuals_drawn(user)
    assert (pulls @ pulls, label) == (
        pytest.approx(user.result.chi2),
        "Residuals of the failed fit",
    )

    user.set_guess(y0=50)
    t, y, _ = (column.values for column in user.dataset.table.columns)
    pulls, label = residuals_drawn(user)
    assert pulls == pytest.approx(y - 50 + np.log(np.cosh((t - 100) / 100)) / 100)
    assert label == "Residuals of the guess"


@pytest.mark.parametrize("guess", [{}, {"a": 5, "b": 7}])
def test_an_undetermined_fit_shows_its_own_residuals(user, guess):
    user.drop_textbook("line")
    user.formula("a*b*x + c")
    user.set_guess(**guess)
    user.fit()
    assert user.result.status == Status.UNDETERMINED
    pulls, label = residuals_drawn(user)
    assert (pulls @ pulls, label) == (
        pytest.approx(user.result.chi2),
        "Residuals of the failed fit",
    )
