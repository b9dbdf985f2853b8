"""Bins that neither widen a peak nor lengthen a lifetime."""

import numpy as np
import pytest
from scipy import optimize, stats

import curvewright

GAUSS = "A*exp(-(x-m)^2/(2*s^2))"


def test_the_model_is_integrated_over_each_bin():
    bins = curvewright.histogram(np.random.default_rng(0).normal(5, 1, 5000), width=2)

    def cost(values):
        mean = values[0] * np.diff(stats.norm.cdf(bins.edges, *values[1:]))
        return -stats.poisson.logpmf(bins.counts, mean).sum()

    wanted = optimize.minimize(cost, (5000, 5, 1), method="Nelder-Mead", tol=1e-9).x
    result = curvewright.fit(GAUSS, bins.centres, bins.counts, noise="poisson")
    assert [result.values["m"], result.values["s"]] == pytest.approx(wanted[1:], rel=1e-4)
    by_hand = curvewright.fit(GAUSS, list(bins.centres), bins.counts, noise="poisson", bin_width=2)
    assert by_hand.values == result.values
    assert result.minos()["s"].plus == pytest.approx(result.errors["s"], rel=0.05)


def test_centres_keep_their_width_through_a_choice_but_not_through_arithmetic():
    bins = curvewright.histogram(np.random.default_rng(0).normal(5, 1, 500), width=1)
    some = bins.centres > 3

    def width(x):
        return curvewright.fit(GAUSS, x, bins.counts[some], noise="poisson").request.data.bin_width

    assert (width(bins.centres[some]), width(1000 * bins.centres[some])) == (1, 0)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("side", [1, -1])
def test_bins_start_at_a_threshold(seed, side):
    values = side * (0.37 + np.random.default_rng(seed).exponential(2.2, 400))
    bins = curvewright.histogram(values)
    assert (side * bins.edges).min() == pytest.approx(0.37, abs=0.03)
    assert (bins.outside, bins.counts.sum()) == (0, 400)


@pytest.mark.parametrize("seed", range(8))
def test_whole_bins_fill_a_range_that_is_cut_at_both_ends(seed):
    bins = curvewright.histogram(np.random.default_rng(seed).uniform(0.13, 6.41, 600))
    assert bins.edges[[0, -1]] == pytest.approx([0.13, 6.41], abs=0.06)
    assert bins.outside == 0


def test_whole_numbers_are_not_smeared():
    values = np.random.default_rng(1).poisson(3.0, 4000)
    bins = curvewright.histogram(values, width=1)
    result = curvewright.fit(
        "N*exp(x*ln(m) - m - lgamma(x + 1))", bins.centres, bins.counts, noise="poisson"
    )
    assert result.values["m"] == pytest.approx(values.mean(), rel=2e-3)


def fitted(formula, values, **how):
    bins = curvewright.histogram(values, **how)
    return curvewright.fit(formula, bins.centres, bins.counts, noise="poisson").values


@pytest.mark.parametrize("digits", [1, 2, 9])
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("strays", [1, 3, 12])
def test_strays_beyond_a_threshold_are_left_out(strays, side, digits):
    random = np.random.default_rng(strays)
    times = random.exponential(2.2, 3000)
    values = side * np.r_[random.uniform(0, 0.3, strays), 0.37 + times].round(digits)
    assert side * fitted("A*exp(-x/t)", values)["t"] == pytest.approx(times.mean(), rel=0.015)
    bins = curvewright.histogram(values)
    assert bins.outside >= strays
    assert "left out" in bins.note


def test_a_given_range_is_kept_and_its_part_filled_bin_is_named():
    values = 0.37 + np.random.default_rng(0).exponential(2.2, 3000)
    bins = curvewright.histogram(values, 0.5, (0, 20))
    assert bins.edges[0] == 0
    assert "bin from 0 to 0.5" in bins.note
    assert bins.note.endswith("start at 0.37.")
    assert not any(curvewright.histogram(values, 0.5, (low, 20)).note for low in (0.37, 1))


def test_rounded_readings_give_the_lifetime_and_the_width():
    random = np.random.default_rng(0)
    times, sizes = random.exponential(4, 3000), random.normal(50, 1.2, 3000)
    assert fitted("A*exp(-x/t)", times.round())["t"] == pytest.approx(times.mean(), rel=0.015)
    assert curvewright.histogram(np.floor(times)).outside == 0
    assert fitted(GAUSS, sizes.round())["s"] == pytest.approx(sizes.std(), rel=0.01)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("size", [100, 3000])
def test_tails_and_true_counts_lose_nothing(seed, size):
    random = np.random.default_rng(seed)
    peak = random.normal(5, 1, size)
    counts = (random.poisson(mean, size) for mean in (0.5, 1, 3, 5))
    for values in (peak, peak.round(), np.r_[peak, random.uniform(-20, 30, 9)], *counts):
        assert curvewright.histogram(values).outside == 0
