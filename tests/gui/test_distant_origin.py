import numpy as np
import pytest


def test_a_decay_in_time_stamps_is_mended_in_one_click(user, tmp_path):
    seconds = 60.0 * np.arange(100)
    voltage = np.random.default_rng(0).normal(5 * np.exp(-seconds / 1500) + 1, 0.01)
    user.drop_table(tmp_path, t=1.7e9 + seconds, U=voltage)
    user.formula("A*exp(-t/tau) + c")
    assert user.result.status == "stalled"
    user.accept("Count t")
    assert user.dataset.model.formula == "A*exp(-(t - 1700000000)/tau) + c"
    assert user.result.values == pytest.approx({"A": 5, "tau": 1500, "c": 1}, rel=0.01)
