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
