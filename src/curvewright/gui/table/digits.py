"""How many digits a cell shows. The value keeps them all, for editing, the tooltip and a copy."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from curvewright.data.table import Column
from curvewright.gui.widgets.cells import ALL_DIGITS, number_text, plain_number
from curvewright.project.dataset import Dataset
from curvewright.project.table.computed import propagated_sigmas

_OF_ERRORS, _OF_RESULTS, _OF_READINGS = 2, 5, 6
_MOST_WRITTEN = 10
"""A reading with more digits was computed by some program, and not read off an instrument."""
_NEIGHBOURS = 6


class Digits:
    """For one column of numbers. A result is one that was computed, or copied from a fit."""

    def __init__(
        self, column: Column, *, is_result: bool, is_error: bool, errors: Column | None
    ) -> None:
        self._values, self._errors = column.values, errors
        self._is_result, self._is_error = is_result, is_error

    @cached_property
    def _usual(self) -> int:
        """One more than tells neighbours apart, as in a time stamp."""
        close = {float(f"{each:.14g}") for each in self._values[:_NEIGHBOURS].tolist()}
        counts = range(_OF_RESULTS if self._is_result else _OF_READINGS, ALL_DIGITS)
        apart = (n for n in counts if len({f"{each:.{n - 1}g}" for each in close}) == len(close))
        return next(apart, counts[0])

    def text(self, row: int, fits: Callable[[str], bool] = bool, *, whole: bool = False) -> str:
        """With ``whole``, a number that has no error shows every digit that fits."""
        value: float = self._values.item(row)
        if not (value and math.isfinite(value)):
            return number_text(value + 0, 1, fits)
        error = value if self._is_error else self._errors.values.item(row) if self._errors else 0
        if abs(value) * 10**-_MOST_WRITTEN < error < math.inf:
            text = _to_its_error(value, error)
            return text if fits(text) else number_text(value, _OF_RESULTS, fits)
        if whole or (not self._is_result and float(f"{value:.{_MOST_WRITTEN}g}") == value):
            return number_text(value, ALL_DIGITS, fits)
        before_point = len(f"{abs(value):.0f}")
        digits = max(self._usual, before_point if before_point <= _MOST_WRITTEN else 0)
        return number_text(value, digits, fits)


def _to_its_error(value: float, error: float) -> str:
    """It ends where the error's second digit stands."""
    places = _OF_ERRORS - 1 - int(f"{error:.1e}".partition("e")[2])
    value = round(value, places) + 0
    if 1e-4 <= max(abs(value), error) < 1e7:
        return plain_number(f"{value:.{max(places, 0)}f}")
    size = int(f"{value:e}".partition("e")[2])
    return plain_number(f"{value:.{max(size + places, 0)}e}") if value else "0"


def digits_of(dataset: Dataset) -> list[Digits | None]:
    """For each column, and None for one of text."""
    sheet, columns = dataset.sheet, dataset.table.columns
    by_name = {each.name: each for each in columns if each.is_numeric}
    sigmas = {name: it for name, it in sheet.sigmas.items() if it in sheet.copied}
    sigmas |= propagated_sigmas(dataset)
    errors = set(sigmas.values())
    return [
        Digits(
            each,
            is_result=each.name in sheet.computed or each.name in sheet.copied,
            is_error=each.name in errors,
            errors=by_name.get(sigmas.get(each.name, "")),
        )
        if each.is_numeric
        else None
        for each in columns
    ]


def telling_rows(column: Column, current: int) -> list[int]:
    """A few whose cells are likely to be as wide as any: the first, the last and the extremes."""
    count = len(column.values)
    rows = {*range(4), *range(0, count, 1 + count // 8), count - 1, current}
    if column.is_numeric and count:
        step = 1 + count // 300
        sample = np.where(np.isfinite(some := column.values[::step]), some, 0)
        rows |= {step * int(sample.argmin()), step * int(sample.argmax())}
    return [row for row in rows if 0 <= row < count]
