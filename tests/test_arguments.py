"""What the public functions make of the things that programs pass them."""

import math
from datetime import datetime, timedelta

import numpy as np
import pytest

import curvewright
from curvewright import InputError

X, Y = np.arange(5.0), np.array([1.1, 2.9, 5.2, 7.0, 8.9])
DATES = np.array(["2024-01-01", "2024-01-02", "NaT", "2024-01-04", "2024-01-05"], "datetime64[D]")


@pytest.mark.parametrize(
    "options",
    [
        {"start": [1, 2]},
        {"start": np.ones(2)},
        {"start": {"a": "one"}},
        {"fixed": ["b"]},
        {"fixed": {1: 2}},
        {"limits": {"b": 0}},
        {"limits": {"b": (0, 1, 2)}},
        {"constraints": {"a": 1}},
        {"ties": {"a": 2}},
    ],
)
def test_a_setting_of_the_wrong_form_is_refused_with_an_example(options):
    message = f"{next(iter(options))} must be a mapping by parameter"
    with pytest.raises(InputError, match=message):
        curvewright.fit("line", X, Y, **options)
    with pytest.raises(InputError, match=message):
        curvewright.fit_global("line", [(X, Y), (X, Y)], "a", **options)
    with pytest.raises(InputError, match=message):
        curvewright.compare([{"model": "line", **options}], X, Y)


def test_a_function_is_no_model():
    with pytest.raises(InputError, match="not a function"):
        curvewright.fit(lambda x, a: a * x, X, Y)


@pytest.mark.parametrize("dates", [DATES, [datetime(2024, 1, day) for day in range(1, 6)]])
def test_dates_are_refused_with_the_remedy(dates):
    with pytest.raises(InputError, match=r"t - t\[0\]"):
        curvewright.fit("line", dates, Y)
    with pytest.raises(InputError, match=r"t - t\[0\]"):
        curvewright.fit("line", X, Y).predict(dates)


@pytest.mark.parametrize("unit", ["D", "h", "ns"])
def test_durations_are_seconds_and_nat_is_an_empty_cell(unit):
    result = curvewright.fit("line", (DATES - DATES[0]).astype(f"timedelta64[{unit}]"), Y)
    slope, intercept = np.polyfit(np.delete(X, 2), np.delete(Y, 2), 1)
    assert (result.skipped, result.values["a"]) == (1, pytest.approx(slope / 86400))
    for day in (np.timedelta64(24, "h"), timedelta(days=1)):
        assert result.predict(day).value == pytest.approx(slope + intercept)


@pytest.mark.parametrize(
    ("model", "determined", "open_ones"),
    [
        ("a*b*x + c", "a*b", ["a", "a + b", "a/b", "a*b + a"]),
        ("(a + b)*x + c", "a + b", ["a*b", "a - b"]),
        ("a*exp(b)*x + c", "a*exp(b)", ["a*b"]),
    ],
)
def test_only_the_determined_combination_has_an_error(model, determined, open_ones):
    result = curvewright.fit(model, X, Y, 0.1, start={"a": 1, "b": 1})
    plain = curvewright.fit("k*x + c", X, Y, 0.1)
    assert result.derive(determined).error == pytest.approx(plain.errors["k"])
    root = result.derive(f"c/({determined})")
    assert root.error == pytest.approx(plain.derive("c/k").error)
    assert all(math.isnan(result.derive(each).error) for each in open_ones)
