"""The kinds of formula that random draws alone would miss."""

import numpy as np
import pytest

import curvewright
from curvewright.fitting.numerics import sparse_products
from tests.benchmarks.hard_searches import KINDS, problem


@pytest.mark.parametrize("seed", [100, 101, 102])
@pytest.mark.parametrize("kind", KINDS)
def test_no_start_does_as_well_as_the_truth(kind, seed):
    formula, values, *points = problem(kind, seed)
    found = curvewright.fit(formula, *points)
    assert not found.failed
    assert found.chi2 < curvewright.fit(formula, *points, start=values, solver="lm").chi2 + 0.5


def test_a_hundred_peaks_are_each_found():
    formula, values, *points = problem("many_peaks", 3, 100)
    found = curvewright.fit(formula, *points).values
    centres = [[each[f"c{n}"] for n in range(100)] for each in (found, values)]
    assert sorted(centres[0]) == pytest.approx(centres[1], abs=0.3)


def test_an_alias_that_fits_as_well_is_named():
    random = np.random.default_rng(5)
    x = np.sort(random.choice(300, 40, replace=False)) + random.normal(0, 0.004, 40)
    y = random.normal(5 * np.sin(x / 2) + 4 * np.sin(x / 7 + 1), 1)
    result = curvewright.fit("a*sin(u*x + p) + b*sin(w*x + q)", x, y, 1.0)
    speeds = [
        sorted((it["u"], it["w"]))
        for it in (result.values, *(a.values for a in result.alternatives))
    ]
    assert pytest.approx([1 / 7, 1 / 2], abs=0.003) in speeds


def test_products_pass_over_what_vanishes_and_lose_nothing():
    x = np.linspace(0, 100, 3000)
    rows = np.exp(-((x - np.arange(100)[:, None]) ** 2)) * np.geomspace(1e-9, 1e9, 100)[:, None]
    sizes = np.outer(*[np.linalg.norm(rows, axis=1)] * 2)
    assert sparse_products(rows) / sizes == pytest.approx(rows @ rows.T / sizes, abs=1e-14)


class TestABreakBetweenPoints:
    X = np.arange(40.0)

    def fitted(self, formula, curve, seed=0):
        return curvewright.fit(formula, self.X, np.random.default_rng(seed).normal(curve, 0.1), 0.1)

    def test_it_is_an_interval_and_the_rest_is_as_if_it_were_locked(self):
        formula, curve = "if(x < x0, a + b*x, c)", np.where(self.X < 17.2, 1 + self.X / 10, 6)
        result = self.fitted(formula, curve)
        assert (result.status, result.findings) == ("converged", ())
        assert (result.values["x0"], result.errors["x0"]) == pytest.approx((17.5, 12**-0.5))
        assert result.interval("x0") == pytest.approx((17, 18))
        assert result.errors["c"] == pytest.approx(0.1 / np.sqrt(22))
        assert np.ptp(result.interval("c")) == pytest.approx(
            2 * 1.96 * result.errors["c"], rel=1e-3
        )

    def test_an_amplitude_that_trades_with_it_shares_its_doubt(self):
        curve = np.where(self.X > 10.4, 20 * np.exp(-(self.X - 10.4) / 5), 0)
        result = self.fitted("A*step(x - x0)*exp(-(x - x0)/tau)", curve)
        assert result.breaks["x0"] == pytest.approx((10, 11))
        assert result.errors["A"] == pytest.approx(20 / 5 / np.sqrt(12), rel=0.1)

    def test_the_interval_of_a_faint_one_holds_the_truth(self):
        results = [self.fitted("a + b*step(x - x0)", 0.2 * (self.X > 19.5), n) for n in range(30)]
        ends = np.array([each.breaks["x0"] for each in results])
        assert np.mean((ends[:, 0] < 19.5) & (ends[:, 1] > 19.5)) > 0.85
        assert np.median(np.ptp(ends, axis=1)) > 1.5
