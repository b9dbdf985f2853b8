"""A local solver that fails must blame its start if, and only if, the start is to blame."""

import numpy as np
import pytest

import curvewright

X = np.linspace(0, 10, 60)
NOISE = np.random.default_rng(0).normal(0, 0.05, len(X))
PEAK, PEAK_Y = "A*exp(-(x - m)^2/(2*s^2)) + c", 3 * np.exp(-((X - 4) ** 2) / 2) + 1 + NOISE
DECAY, DECAY_Y = "A*exp(-x/tau) + c", 3 * np.exp(-X / 2) + 1 + NOISE
FAR_PEAK = {"A": 1, "m": 500, "s": 1, "c": 0}


def assert_blames_the_start(result):
    assert result.status in ("stalled", "diverged")
    assert "starting values" in result.message
    assert "the data fix every parameter" in result.message
    assert result.remedy.action == "use-automatic"
    assert np.isnan(list(result.errors.values())).all()


@pytest.mark.parametrize("solver", ["lm", "migrad", "bfgs", "simplex"])
@pytest.mark.parametrize("options", [{}, {"sigma": 0.05}, {"sigma": 0.05, "loss": "huber"}])
def test_a_peak_started_outside_the_data(solver, options):
    result = curvewright.fit(PEAK, X, PEAK_Y, start=FAR_PEAK, solver=solver, **options)
    assert_blames_the_start(result)
    assert abs(result.values["m"] - 4) > 10


def test_a_decay_started_far_too_fast():
    start = {"A": 1, "tau": 1e-5, "c": 0}
    assert_blames_the_start(curvewright.fit(DECAY, X, DECAY_Y, start=start, solver="lm"))


def test_a_global_fit_started_outside_the_data():
    runs = {name: {"x": X, "y": PEAK_Y * size} for name, size in (("a", 1), ("b", 2))}
    found = curvewright.fit_global(PEAK, runs, shared=["m"], start=FAR_PEAK, solver="lm")
    assert_blames_the_start(found.results["a"])


def test_a_redundant_model_is_still_undetermined():
    start = {"a": 1, "b": 2, "tau": 1, "c": 0}
    result = curvewright.fit("a*b*exp(-x/tau) + c", X, DECAY_Y, start=start, solver="lm")
    assert result.status == "undetermined"
    assert result.errors["tau"] > 0


def test_a_redundant_model_started_badly_quotes_no_errors():
    start = FAR_PEAK | {"k": 1}
    result = curvewright.fit(f"k*{PEAK}", X, PEAK_Y, start=start, solver="lm")
    assert (result.status, np.isnan(result.errors["c"])) == ("stalled", True)
    assert "every parameter" not in result.message


def test_a_true_runaway_is_not_blamed_on_the_start():
    start = {"A": 5, "tau": 5, "c": 0}
    result = curvewright.fit(DECAY, X, 5 - 0.3 * X, start=start, solver="lm")
    assert result.failed
    assert "starting values" not in result.message


def test_a_good_fit_runs_no_search(monkeypatch):
    monkeypatch.delattr("curvewright.fitting.search.best_fit")
    start = {"A": 2, "tau": 1, "c": 0}
    assert not curvewright.fit(DECAY, X, DECAY_Y, start=start, solver="lm").failed
