"""Held-out points, cross-validation, the choice of a degree, and simulated data."""

import numpy as np
import pytest
from scipy import optimize, stats

import curvewright
from curvewright import InputError
from curvewright.fitting.holdout import drawn_from, folds_of
from tests.helpers import codes

CUBIC = {"c0": 0, "c1": -4, "c2": 1, "c3": 1}


def noisy_cubic(count, seed):
    x = np.random.default_rng(1000 + seed).uniform(-3, 2, count)
    return x, curvewright.simulate("cubic", x, CUBIC, 1.0, seed=seed).y


def test_held_out_points_are_unseen_and_their_error_is_plain():
    x, y = noisy_cubic(40, 0)
    y[5] = np.nan
    result = curvewright.fit("poly3", x, y, hold_out=0.25, seed=3)
    held = drawn_from(~np.isnan(y), 0.25, 3)
    seen = ~held & ~np.isnan(y)
    squares = (np.polyval(np.polyfit(x[seen], y[seen], 3), x) - y) ** 2
    assert (result.points, result.held_out.points, result.skipped) == (29, 10, 1)
    assert result.held_out.training == pytest.approx(squares[seen].mean())
    assert result.held_out.test == pytest.approx(squares[held].mean())
    assert curvewright.fit("poly3", x, y, hold_out=0.25, seed=4).values != result.values


def test_leaving_a_row_out_hardly_changes_the_draw():
    usable = np.ones(100, bool)
    before = drawn_from(usable, 0.3, 0)
    usable[before.argmax()] = False
    assert (drawn_from(usable, 0.3, 0) & ~before).sum() <= 1


def test_degree_14_on_20_points_is_called_overfitted_and_the_cubic_is_not():
    def alarms(model):
        fits = [
            curvewright.fit(model, *noisy_cubic(30, seed), hold_out=1 / 3) for seed in range(40)
        ]
        return sum("overfit" in codes(fit) for fit in fits)

    assert alarms("poly14") >= 30
    assert alarms("poly3") <= 2


def test_cross_validation_of_a_nonlinear_model():
    x = np.linspace(0, 5, 40)
    y = curvewright.simulate("A*exp(-x/tau)", x, {"A": 4, "tau": 1.5}, 0.1).y
    found = curvewright.fit("A*exp(-x/tau)", x, y, folds=4, seed=2).cross_validation

    def decay(x, size, tau):
        return size * np.exp(-x / tau)

    expected = []
    for fold in folds_of(40, 4, 2):
        best = optimize.curve_fit(decay, np.delete(x, fold), np.delete(y, fold), (4, 1))[0]
        expected.append(np.mean((decay(x[fold], *best) - y[fold]) ** 2))
    assert found.by_fold == pytest.approx(expected, rel=1e-4)
    assert found.training < found.test
    assert found.failed_folds == 0


def test_the_best_degree_is_the_true_one_nearly_always():
    scans = [curvewright.error_by_degree(*noisy_cubic(60, seed), highest=8) for seed in range(12)]
    assert sum(scan.best == 3 for scan in scans) >= 11
    assert all((np.diff(scan.training) <= 1e-12).all() for scan in scans)


def test_the_scan_stops_where_the_points_do_and_rounding_does_not_choose():
    years = np.arange(2000.0, 2010)
    scan = curvewright.error_by_degree(years, (years - 2003) ** 2, hold_out=0.2, folds=4)
    assert (len(scan.test), len(scan.held_out), scan.best) == (6, 6, 2)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"hold_out": 25}, "from 0 to below 1"),
        ({"hold_out": 0.9}, "cannot fix 4 parameters"),
        ({"hold_out": 0.2, "seed": -1}, "whole number"),
        ({"folds": 2.5}, "whole number"),
        ({"folds": 1}, "at least two"),
        ({"folds": 7}, "no more than there are points"),
        ({"folds": 2}, "too few points remain"),
    ],
)
def test_impossible_checks_are_refused(options, reason):
    with pytest.raises(InputError, match=reason):
        curvewright.fit("cubic", *noisy_cubic(6, 0), **options)


def test_simulated_noise_is_seeded_and_of_the_size_asked_for():
    x = np.linspace(1, 10, 4000)
    first, again, other = (
        curvewright.simulate("a*x", x, {"a": 2}, 0.1, percent=5, seed=seed) for seed in (1, 1, 2)
    )
    assert (first.y == again.y).all()
    assert (first.y != other.y).all()
    assert first.sigma == pytest.approx(0.1 + 0.1 * x)
    assert stats.kstest((first.y - 2 * x) / first.sigma, "norm").pvalue > 0.01
    counts = curvewright.simulate("c", x, {"c": 3}, counts=True).y
    assert (counts.mean(), counts.var()) == pytest.approx((3, 3), rel=0.08)


@pytest.mark.parametrize(
    ("model", "values", "options", "reason"),
    [
        ("a*x + b", {"a": 1}, {}, "needed for b"),
        ("a/x", {"a": 1}, {}, "not finite at x = 0"),
        ("a*x", {"a": -1}, {"counts": True}, "cannot be a mean count at x = 1"),
        ("a*x", {"a": 1}, {"sigma": -1}, "zero or more"),
    ],
)
def test_impossible_simulations_are_refused(model, values, options, reason):
    with pytest.raises(InputError, match=reason):
        curvewright.simulate(model, [0, 1, 2], values, **options)
