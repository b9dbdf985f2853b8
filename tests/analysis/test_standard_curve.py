"""Unknowns, limits of detection and recovery, in Python and on the command line."""

import json

import numpy as np
import pytest
from scipy import optimize, stats

import curvewright
from curvewright.cli.main import main
from curvewright.errors import InputError

X = np.repeat([0.0, 1, 2, 4, 6, 8], 2)
Y = np.random.default_rng(0).normal(0.5 * X + 0.1, 0.03)


def logistic(x, y0, y1, half, n):
    return y0 + (y1 - y0) * x**n / (half**n + x**n)


def inverse(y, y0, y1, half, n):
    with np.errstate(invalid="ignore"):
        return half * ((y - y0) / (y1 - y)) ** (1 / n)


def elisa(shared):
    (table,) = curvewright.read_tables(shared / "lab" / "elisa.xlsx")
    return [column.values for column in table.columns]


def by_scipy(x, y, kept=slice(0, 18)):
    return optimize.curve_fit(logistic, x[kept], y[kept], (0, 3, 400, 1), xtol=1e-13)[0]


def test_a_line_has_the_textbook_limits_recovery_and_errors():
    result, line = curvewright.fit("a*x + b", X, Y), stats.linregress(X, Y)
    s = np.sqrt(np.sum((Y - line.slope * X - line.intercept) ** 2) / 10)
    assert result.detection_limits()[:2] == pytest.approx(np.array([3.3, 10]) * s / line.slope)
    found = result.recovery()
    assert found.rows == tuple(range(2, 12))
    assert found.percent == pytest.approx(100 * (Y[2:] - line.intercept) / line.slope / X[2:])
    unknown = result.unknowns([[2.9, 3.0, 3.1]], dilution=0.1)
    away = (3 - Y.mean()) ** 2 / line.slope**2 / np.sum((X - X.mean()) ** 2)
    assert unknown.x == pytest.approx(10 * (3 - line.intercept) / line.slope)
    assert unknown.error == pytest.approx(10 * s / line.slope * np.sqrt(1 / 3 + 1 / 12 + away))


@pytest.mark.parametrize("sign", [1, -1])
def test_marks_go_by_x_whichever_way_the_curve_runs(sign):
    y = np.random.default_rng(1).normal(2 * X / (3 + X) + 0.1, 0.01)
    result = curvewright.fit("B*x/(K + x) + c", X, sign * y)
    # Past its pole, this curve also gives 2.5.
    found = result.unknowns(sign * np.array([1, 1.8, 2.5, 0.11, 0.16, np.nan]))
    assert found.marks == ("", "extrapolated", "above", "below LOD", "below LOQ", "")
    assert np.isnan(found.x).tolist() == [False, False, True, False, False, True]


def test_a_curve_with_no_blank_has_no_limits_and_a_peak_no_single_answer():
    assert np.isnan(curvewright.fit("a*ln(x) + b", X[2:], Y[2:]).detection_limits()).all()
    peak = curvewright.fit("a*x^2 + b*x + c", X, Y - (X - 4) ** 2)
    assert peak.unknowns([-2]).marks == ("ambiguous",)
    with pytest.raises(InputError, match="dilution must be above zero"):
        peak.unknowns([1, 2], dilution=[2, 0])


def test_the_limits_follow_the_noise_of_the_blank_and_not_that_of_the_top():
    x = np.repeat([0, 8, 16, 32, 64, 125, 250, 500, 1000], 3)
    curve = logistic(x, 0.05, 3, 400, 1)
    fits = (
        curvewright.fit("4pl", x, np.random.default_rng(seed).normal(curve, 0.04 * curve))
        for seed in range(9)
    )
    found = np.median([each.detection_limits().detection for each in fits])
    assert found == pytest.approx(inverse(0.05 + 3.3 * 0.002, 0.05, 3, 400, 1), rel=0.35)


def test_the_elisa_in_python_and_on_the_command_line(shared, capsys):
    x, y, names, readings, dilution = elisa(shared)
    wanted = dilution * inverse(readings, *by_scipy(x, y))
    found = curvewright.fit("4pl", x, y).unknowns(readings, dilution=dilution)
    assert found.x == pytest.approx(wanted, rel=1e-5, nan_ok=True)
    marks = dict(zip(names, found.marks, strict=True))
    assert [marks[name] for name in ("P06", "P12", "P18")] == ["above", "below", "extrapolated"]
    path = str(shared / "lab" / "elisa.xlsx")
    assert main(["fit", path, "--model", "4pl", "--unknowns", "--standards", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert np.array(printed["unknowns"]["x"], float) == pytest.approx(found.x, nan_ok=True)
    assert printed["unknowns"]["mark"] == list(found.marks)
    recovered = 100 * inverse(y[2:18], *by_scipy(x, y)) / x[2:18]
    assert printed["standards"]["percent"] == pytest.approx(recovered, rel=1e-5)
    assert main(["fit", path, "--model", "4pl", "--weights", "1/x"]) == 2
    assert "in rows 1 and 2" in capsys.readouterr().err


def test_replicates_show_the_noise_law_even_where_the_model_misses():
    x = np.repeat(np.geomspace(5, 1000, 9), 3)
    curve = logistic(x, 0.05, 3, 400, 1) * (1 + 0.12 * np.sin(np.arange(27) // 3 * 1.3))
    how = {"solver": "lm", "start": {"y0": 0.05, "y1": 3, "EC50": 400, "n": 1}}

    def share_uneven(sigma):
        draws = (np.random.default_rng(seed).normal(curve, sigma) for seed in range(30))
        return np.mean([curvewright.fit("4pl", x, y, **how).uneven is not None for y in draws])

    assert share_uneven(0.04 * curve) > 0.8
    assert share_uneven(0.02) < 0.15
