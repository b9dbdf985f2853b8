"""A short run of the coverage simulation, whose full table is in docs/error-models.md."""

import pytest
from scipy import stats

from tests.benchmarks.coverage import NOISES, measure


@pytest.mark.parametrize("noise", NOISES)
def test_intervals_and_bands_cover_the_truth(noise):
    covered, p_values, quiet = measure(noise, 100)
    assert covered == pytest.approx(0.683, abs=0.15)
    assert not p_values or stats.kstest(p_values, "uniform").pvalue > 0.002
    assert quiet >= 0.9
