"""Images are fitted with no start, judged in two dimensions, and get errors that cover."""

import numpy as np
import pytest
from scipy.optimize import least_squares

import curvewright
from curvewright.data.lattice import Lattice
from curvewright.fitting.reduction.pixels import Quadtree
from curvewright.fitting.verdict.surface_patterns import has_pattern
from curvewright.models.model import parse_model
from tests.benchmarks.surfaces import BEAM, NOISES, beam, camera, coverage, pixels

SPOT = "exp(-2*((x - x0)^2 + (y - y0)^2)/w^2)"
PLACE = {"x0": 83.3, "y0": 31.6}
PROBLEMS = {
    "small": (f"A*{SPOT} + B", {"A": 90, "w": 2, "B": 20, **PLACE}),
    "faint": (f"A*{SPOT} + B", {"A": 7, "w": 6, "B": 20, **PLACE}),
    "dark": (f"A*{SPOT} + B", {"A": -20, "w": 5, "B": -300, **PLACE}),
    "beyond the edge": (f"A*{SPOT} + B", {"A": 90, "w": 30, "B": 0, "x0": -6, "y0": 70}),
    "on a slope": (f"A*{SPOT} + a*x + b*y", {"A": 40, "w": 5, "a": 3, "b": -2, **PLACE}),
    "two": (
        f"A*{SPOT} + C*exp(-((x - p)^2 + (y - q)^2)/s^2)",
        {"A": 90, "w": 4, "C": 20, "p": 30, "q": 90, "s": 12, **PLACE},
    ),
    "fringes": ("A*sin(a*x + b*y + p) + B", {"A": 5, "a": 0.37, "b": -0.83, "p": 1, "B": 3}),
    "fringes by period": (
        "A*cos(pi*(x*cos(t) + y*sin(t))/P + p)^2",
        {"A": 9, "t": 2.2, "P": 11, "p": 1},
    ),
    "grid": ("A*sin(a*x + p)*sin(b*y + q)", {"A": 5, "a": 0.7, "b": 0.23, "p": 1, "q": 2}),
    "fringes in a spot": (
        f"A*{SPOT}*(1 + V*cos(a*x + b*y + p)) + B",
        {"A": 90, "w": 12, "V": 0.6, "a": 0.8, "b": -0.5, "p": 1, "B": 5, **PLACE},
    ),
}


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("unit", [1, 5e-6])
def test_the_minimum_is_that_of_a_descent_from_the_truth(name, unit):
    (formula, true), at = PROBLEMS[name], pixels(120)
    model = parse_model(formula, ("x", "y"))
    z = model.evaluate([*at.values()], true) + np.random.default_rng(0).normal(0, 3, 120**2)
    reference = least_squares(lambda it: model.evaluate([*at.values()], it) - z, model.vector(true))
    result = curvewright.fit(formula, {key: unit * each for key, each in at.items()}, z)
    assert result.status == "converged"
    assert result.chi2 == pytest.approx(2 * reference.cost, rel=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_bins_keep_every_pixel_once_and_are_finest_at_the_spot(seed):
    generator, at = np.random.default_rng(seed), pixels(150 + seed)
    kept = generator.random(len(at["x"])) < 0.9
    x, y = (each[kept] for each in at.values())
    z = beam(at, 500, 100, 40, 4, 4, 7)[kept] + generator.normal(0, 1, len(x))
    bins = Quadtree(Lattice.of(x, y), z, None, lambda: None).binned(500)
    sizes = bins.sigma**-2
    assert len(bins) < 520
    totals = [sizes.sum(), sizes @ bins.x[0], sizes @ bins.x[1], sizes @ bins.y]
    np.testing.assert_allclose(totals, [len(x), x.sum(), y.sum(), z.sum()])
    assert sizes[np.hypot(bins.x[0] - 100, bins.x[1] - 40) < 4].max() < 4.1


def _misfit(name, x, y):
    radius = np.hypot(x - 40, y - 40)
    shapes = {
        "ring": 0.9 * np.sin(radius),
        "lobe": 2.5 * np.exp(-((x - 15) ** 2 + (y - 60) ** 2) / 18),
        "twist": 0.4 * (x - 39.5) * (y - 39.5) / 1600,
    }
    return shapes[name]


@pytest.mark.parametrize("name", ["ring", "lobe", "twist"])
def test_a_pattern_that_cancels_along_both_axes_is_seen(name):
    at = pixels(80)
    extra = _misfit(name, *at.values()).reshape(80, 80)
    extra = extra - extra.mean(axis=0) - extra.mean(axis=1)[:, None] + extra.mean()
    z = beam(at, 50, 40, 40, 9, 7, 5) + np.random.default_rng(0).normal(0, 1, 6400)
    assert not curvewright.fit(BEAM, at, z).findings
    assert "pattern over x and y" in curvewright.fit(BEAM, at, z + extra.ravel()).message


def test_scattered_points_show_a_twist_too():
    x, y, noise = np.random.default_rng(0).normal(size=(3, 400))
    assert has_pattern(x, y, noise + 0.7 * x * y, 0.002)
    assert not has_pattern(x, y, noise, 0.002)


@pytest.mark.parametrize("noise", ["even", "uneven", "sparse counts"])
def test_false_alarms_are_no_more_common_than_asked_for(noise):
    generator, at = np.random.default_rng(0), pixels(24)
    shape = beam(at, 3, 12, 8, 5, 5, 0.05)
    draw = {
        "even": lambda: generator.normal(size=len(shape)),
        "uneven": lambda: generator.normal(0, shape),
        "sparse counts": lambda: generator.poisson(shape) - shape,
    }[noise]
    assert 0.01 < np.mean([has_pattern(*at.values(), draw(), 0.1) for _ in range(500)]) < 0.1


def test_errors_are_the_sandwich_of_the_true_camera_noise():
    at, true = pixels(200), {"A": 3000, "x0": 150, "y0": 60, "wx": 6, "wy": 5, "B": 1000}
    clean = beam(at, **true)
    result = curvewright.fit(BEAM, at, camera(np.random.default_rng(0), clean, 1000))
    slopes = np.array([beam(at, **true | {it: true[it] + 1e-4}) - clean for it in true]) / 1e-4
    influence = np.linalg.solve(slopes @ slopes.T, slopes)
    wanted = np.sqrt(influence**2 @ (36 + 2.5 * (clean - 1000)))
    np.testing.assert_allclose([result.errors[it] for it in true], wanted, rtol=0.15)


def test_two_images_that_share_a_width_halve_its_variance():
    at, generator = pixels(100), np.random.default_rng(0)
    frames = [camera(generator, beam(at, 3000, x0, 40, 6, 5, 1000), 1000) for x0 in (30, 60)]
    cases = {str(index): {"x": at, "y": z} for index, z in enumerate(frames)}
    both = curvewright.fit_global(BEAM, cases, shared=["A", "wx", "wy"]).results["0"]
    alone = curvewright.fit(BEAM, at, frames[0])
    assert both.errors["wx"] == pytest.approx(alone.errors["wx"] / np.sqrt(2), rel=0.12)


@pytest.mark.parametrize("name", NOISES)
def test_errors_cover_68_percent(name):
    share, findings = coverage(name, 60)
    assert 0.6 < share < 0.77
    assert findings.total() <= 3


def test_a_hot_pixel_on_the_spot_does_not_pass_for_its_noise():
    at = pixels(60)
    z = beam(at, 200, 30, 30, 6, 5, 10) + np.random.default_rng(0).normal(0, 2, 3600)
    z[30 * 60 + 31] += 60
    result = curvewright.fit(BEAM, at, z)
    assert result.findings[0].remedy.rows == (30 * 60 + 31,)


def test_locks_limits_and_ties_hold_in_the_search():
    at, (formula, true) = pixels(80), PROBLEMS["fringes"]
    clean = parse_model(formula, ("x", "y")).evaluate([*at.values()], true)
    z = clean + np.random.default_rng(0).normal(0, 1, 6400)
    for settings in (
        {"fixed": {"A": 5, "p": 1, "B": 3}},
        {"fixed": {"a": 0.37}},
        {"limits": {"b": (-1, 0), "A": (0, None)}},
        {"ties": {"B": "0.6*A"}},
        {"constraints": {"B": (3, 0.1)}},
    ):
        assert curvewright.fit(formula, at, z, **settings).chi2 < np.sum((z - clean) ** 2) + 1
