import numpy as np
import pytest
from scipy.special import erfc

import curvewright


@pytest.mark.parametrize("seed", [2, 11, 14])
def test_a_shift_that_fits_best_at_exactly_zero_is_determined(seed):
    """Interpolation gives the cost a corner there, in which about one such fit in ten ends."""
    rng, t = np.random.default_rng(seed), np.arange(400) * 0.05
    lag, width, tau = t - 2, 0.15, 2.5
    decay = np.exp(width**2 / 2 / tau**2 - lag / tau) * erfc((width / tau - lag / width) / 2**0.5)
    counts = rng.poisson(5 + 2500 * decay)
    irf = rng.poisson(1e4 * np.exp(-0.5 * (lag / width) ** 2))
    result = curvewright.fit("lifetime", {"t": t, "irf": irf}, counts, noise="poisson")
    assert (result.status, result.findings) == ("converged", ())
    assert abs(result.values["shift"]) < 1e-3 * result.errors["shift"]
    assert result.values["tau"] == pytest.approx(tau, abs=3 * result.errors["tau"])
