"""Implicit laws, integrals and convolutions are fitted with no starting values."""

import json
import runpy

import numpy as np
import pytest

import curvewright
from tests.benchmarks.operators import problems, trial

PROBLEMS = {name: problem for name, *problem in problems(np.random.default_rng(11))}
MEASURED = ["tcspc_atto550", "tcspc_fret", "kepler_hd20868", "kepler_hd80606", "debye_diamond"]


@pytest.mark.parametrize("name", PROBLEMS)
def test_simulated_problems_in_awkward_units(name):
    is_solved, _, is_converged, *_ = trial(np.random.default_rng(0), *PROBLEMS[name])
    assert is_solved
    assert is_converged


def test_an_orbit_is_found_whatever_is_held():
    text, x, true, *_ = PROBLEMS["orbit 0.7"]
    sigma = 0.04 * true["K"]
    y = curvewright.simulate(text, x, true, sigma).y
    settings = [{"fixed": {name: true[name]}} for name in ("K", "w", "e", "P", "tp")]
    for each in (*settings, {"limits": {"K": (0, None), "w": (-4, 4), "e": (0, 0.99)}}):
        assert curvewright.fit(text, x, y, sigma, **each).chi2 < 1.5 * len(x), each


@pytest.mark.parametrize("name", MEASURED)
def test_measured_data_against_a_plain_evaluation(shared, name):
    folder = shared / "cases" / "beyond"
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    case = next(each for each in cases if each["name"] == name)
    table = np.genfromtxt(folder / case["file"], delimiter=",", names=True)
    x, y = {column: table[column] for column in case["x"]}, table[case["y"][0]]
    if case["weights"] == "poisson":
        result = curvewright.fit(case["model"], x, y, noise="poisson")
    else:
        result = curvewright.fit(case["model"], x, y, y if name[0] == "d" else table["sigma"])
    assert result.chi2 == pytest.approx(case["chi2"], rel=1e-6)
    evaluate = runpy.run_path(str(shared / "tools" / "reference_models.py"))["evaluate"]
    *_, exact = evaluate(case["model"], x, result.values).values()
    first = next(iter(x.values()))
    for some in (slice(None), slice(None, 20, -3)):
        found = result.model.evaluate([first[some]], result.values)
        assert found == pytest.approx(exact[some], rel=1e-8)
    assert min(result.values.get(each, 1) for each in ("P", "ecc", "K")) > 0
