import numpy as np
import pytest

from curvewright.fitting.observations import Noise, observe
from curvewright.fitting.request import FitRequest
from curvewright.fitting.run import chi2_at
from curvewright.models.model import parse_model


@pytest.mark.parametrize("mean", [1e10, 1e17, 1e60])
def test_a_mean_far_above_the_counts_costs_twice_its_size(mean):
    data = observe([np.arange(3.0)], np.array([0.0, 1, 4]), noise=Noise.POISSON)
    assert chi2_at(FitRequest(parse_model("c"), data), {"c": mean}) == pytest.approx(6 * mean)
