import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvewright.wording.rounding import alike, correlation_text, lopsided, quantity, rounded


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (59.878629, 0.303845, "59.88 ± 0.30"),
        (0.04896486, 0.00432558, "0.0490 ± 0.0043"),
        (1.23456, 0.0996, "1.23 ± 0.10"),
        (957.8, 49.5, "958 ± 50"),
        (12345.6, 234, "12350 ± 230"),
        (-0.0001, 0.5, "0.00 ± 0.50"),
        (-1.602e-19, 3.1e-22, "(−1.6020 ± 0.0031) × 10⁻¹⁹"),
        (6.02e23, 1.2e21, "(6.020 ± 0.012) × 10²³"),
        (2.5, 0, "2.5"),
        (1.23456789e-7, math.nan, "1.23457 × 10⁻⁷"),
        (math.inf, 1, "∞"),
    ],
)
def test_the_error_has_two_digits_and_the_value_ends_with_it(value, error, text):
    assert quantity(value, error) == text


@given(st.floats(-1e6, 1e6), st.floats(1e-6, 1e6), st.integers(-100, 100))
def test_rounding_moves_nothing_by_more_than_a_twentieth_of_the_error(value, error, power):
    value, error = value * 10.0**power, error * 10.0**power
    shown = rounded(value, error)
    assert abs(float(f"{shown.value}e{shown.exponent}") - value) <= 0.051 * error
    assert abs(float(f"{shown.error}e{shown.exponent}") - error) <= 0.051 * error


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((1.6012, 0.1012, 0.1234), "1.60 +0.12 −0.10"),
        ((50756.0, 481.6, 493.2), "50760 +490 −480"),
        ((3.0, 0.5, math.inf), "3.00 +∞ −0.50"),
        ((1.34e8, 2.2e7, 2.7e7), "(1.34 +0.27 −0.22) × 10⁸"),
    ],
)
def test_a_value_and_both_of_its_errors_end_at_one_place(numbers, text):
    assert lopsided(*numbers) == text


def test_only_a_perfect_correlation_reads_as_one():
    texts = [correlation_text(each) for each in (1 - 1e-15, -0.9984, 0.5, -0.001)]
    assert texts == ["+1.00", "−0.998", "+0.50", "+0.00"]


def test_a_column_has_one_notation():
    def column(*pairs):
        return [str(each) for each in alike([rounded(*pair) for pair in pairs])]

    assert column((139683, 970), (120712, 1100)) == ["139680 ± 970", "120700 ± 1100"]
    assert column((2e-6, 1e-7), (3e-5, 1e-6)) == ["(0.200 ± 0.010) × 10⁻⁵", "(3.00 ± 0.10) × 10⁻⁵"]
    assert column((1, 0.1), (2e30, 1e29)) == ["1.00 ± 0.10", "(2.00 ± 0.10) × 10³⁰"]
