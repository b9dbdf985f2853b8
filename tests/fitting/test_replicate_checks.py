"""What the verdict learns from replicates, and from freeing a shared parameter."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import curvewright
from curvewright.fitting.result import Action
from curvewright.fitting.run import run_fit
from tests.analysis.test_differences import NON_COMPETITIVE, enzyme, puromycin
from tests.benchmarks.differs import SATURATION, members

LEVELS = np.linspace(1, 10, 10)
X = np.tile(LEVELS, 3)


def codes(result):
    return [each.code for each in result.findings]


def as_columns(y):
    request = curvewright.fit("a*x + b", X, y).request
    data = replace(request.data, y_names=("A1", "A2", "A3"), row_count=len(LEVELS))
    return run_fit(replace(request, data=data))


def test_the_lack_of_fit_test_is_the_textbook_one_for_replicates_and_for_their_means():
    y = np.random.default_rng(1).normal(2 * X, 0.5)
    rows = y.reshape(3, -1)
    pure = rows.var(axis=0).sum() * 3
    ratio = (np.polyfit(X, y, 1, full=True)[1][0] - pure) / 8 / (pure / 20)
    sd = rows.std(axis=0, ddof=1)
    means = curvewright.fit("a*x + b", LEVELS, rows.mean(axis=0), sd=sd, replicates=3)
    for result in (curvewright.fit("a*x + b", X, y), means):
        test = result.lack_of_fit
        assert (test.statistic, test.dof) == (pytest.approx(ratio), (8, 20))
        assert test.p_value == pytest.approx(stats.f.sf(ratio, 8, 20))
        assert not result.findings


def test_a_global_fit_has_one_lack_of_fit_test(shared):
    data = puromycin(shared)
    runs = curvewright.fit_global(SATURATION, data, "K")
    pure = sum(y[x == at].var() * sum(x == at) for x, y in data.values() for at in set(x))
    test = runs.first.lack_of_fit
    assert test.dof == (9, 11)
    assert test.statistic == pytest.approx((runs.chi2 - pure) / 9 / (pure / 11))


def test_there_is_no_test_without_replicates_that_scatter():
    y = np.random.default_rng(0).normal(2 * LEVELS, 0.5)
    assert curvewright.fit("a*x + b", LEVELS, y).lack_of_fit is None
    assert curvewright.fit("a*x + b", X, np.tile(y, 3)).lack_of_fit is None
    other = {"x": X, "z": np.repeat([1.0, 2, 3], 10)}
    assert curvewright.fit("a*x + b*z", other, np.tile(y, 3) + X**0.5).lack_of_fit is None


def test_an_error_that_the_wells_of_a_dose_share_is_not_blamed_on_the_model_alone():
    random = np.random.default_rng(0)
    for _ in range(10):
        y = 2 * X + np.tile(random.normal(0, 1, 10), 3) + random.normal(0, 0.2, 30)
        result = curvewright.fit("a*x + b", X, y)
        assert result.lack_of_fit.p_value < 1e-4
        assert "or the replicates at each x share an error" in result.message


def test_a_wrong_model_is_blamed_outright():
    y = np.random.default_rng(0).normal(X**2, 0.5)
    message = curvewright.fit("a*x + b", X, y).message
    assert message == "Converged, but the residuals show a pattern, so the model misses something."


@pytest.mark.parametrize("sigma", [np.full(30, 0.5), 0.1 * X, np.where(abs(X - 5) < 2, 2.0, 0.5)])
def test_sound_replicates_seldom_raise_an_alarm_however_uneven_their_noise(sigma):
    random = np.random.default_rng(0)
    results = [as_columns(random.normal(2 * X, sigma)) for _ in range(400)]
    assert 0.02 < np.mean([each.lack_of_fit.p_value < 0.05 for each in results]) < 0.085
    for code in ("lack-of-fit", "residual-pattern", "replicate-offset"):
        assert np.mean([code in codes(each) for each in results]) < 0.025


@pytest.mark.parametrize(("offset", "gain"), [(1.5, 1.0), (0.0, 1.12)])
def test_a_column_that_lies_high_is_found(offset, gain):
    y = np.random.default_rng(0).normal(2 * X, 0.5)
    y[10:20] = offset + gain * y[10:20]
    result = as_columns(y)
    assert "the replicates are not independent" in result.message
    assert result.remedy.action == Action.SEPARATE_REPLICATES


def test_puromycin_with_both_parameters_shared_names_vm(shared):
    assert not curvewright.fit_global(SATURATION, puromycin(shared), "K").findings
    runs = curvewright.fit_global(SATURATION, puromycin(shared), ["Vm", "K"])
    assert codes(runs) == ["should-not-be-shared"]
    assert "but Vm differs between the data sets" in runs.message
    assert (runs.first.remedy.action, [*runs.first.remedy.values]) == (Action.STOP_SHARING, ["Vm"])


def test_a_wrong_mechanism_is_not_blamed_on_one_curves_errors():
    runs = curvewright.fit_global(NON_COMPETITIVE, enzyme(np.inf), ["V", "Km", "Ki"])
    assert codes(runs) == ["should-not-be-shared"]
    assert "Km differs" in runs.message
    assert "or the model is wrong" in runs.message


def test_small_errors_or_a_limit_are_not_blamed_on_the_sharing():
    data = members(np.random.default_rng(0), count=3, repeats=2)
    assert codes(curvewright.fit_global(SATURATION, data, ["Vm", "K"], sigma=0.2))[0] == "poor-fit"
    limited = curvewright.fit_global(SATURATION, data, ["Vm", "K"], limits={"K": (0, 1)})
    assert codes(limited)[0] == "at-limit"


def test_a_blank_well_is_called_noise():
    x = np.linspace(0, 24, 49)
    results = [
        curvewright.fit("logistic-lag", x, np.random.default_rng(seed).normal(0.09, 0.003, 49))
        for seed in range(4)
    ]
    failed = [each for each in results if each.failed]
    assert failed
    assert all("may be only noise" in each.message for each in failed)
