"""The columns that rows of results make: what tells the rows apart, and what was found."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.table import Column, titled
from curvewright.data.wells import plate_of
from curvewright.project.batch.numbers import numbers_in
from curvewright.project.results.rows import ResultRow


class Heading(NamedTuple):
    """Of a column of values, which holds one quantity in one unit."""

    name: str
    unit: str
    formula: str = ""
    """Of the model. Empty where the rows of all models go in one column."""

    @property
    def title(self) -> str:
        return titled(self.name, self.unit)

    def has(self, row: ResultRow) -> bool:
        is_alike = row.units.get(self.name, "") == self.unit and self.formula in ("", row.formula)
        return is_alike and (self.name in row.values or self.name in row.derived)

    def estimate(self, row: ResultRow) -> tuple[float, float]:
        """The value and its error, or NaN for both."""
        return row.estimate(self.name) if self.has(row) else (math.nan, math.nan)

    def interval(self, row: ResultRow) -> tuple[float, float]:
        none = math.nan, math.nan
        return none if math.isnan(self.estimate(row)[0]) else row.intervals.get(self.name, none)

    def estimates(self, rows: Sequence[ResultRow]) -> tuple[Floats, Floats]:
        values, errors = np.reshape([self.estimate(row) for row in rows], (-1, 2)).T.copy()
        return values, errors


def headings_in(rows: Sequence[ResultRow], *, by_model: bool = False) -> list[Heading]:
    """The parameters and then the derived quantities, but for those that only repeat a constant."""
    found = (
        Heading(name, row.units.get(name, ""), row.formula if by_model else "")
        for row in rows
        for name in (*row.values, *row.derived)
        if name not in row.constants or row.errors.get(name) != 0
    )
    return list(dict.fromkeys(found))


def most_telling(rows: Sequence[ResultRow], headings: Sequence[Heading]) -> Heading | None:
    """The model's own headline, or else the one that varies most against its errors."""
    headlines = {row.headline for row in rows}
    headings = [each for each in headings if each.name in headlines] or headings

    def spread(heading: Heading) -> float:
        values, errors = heading.estimates(rows)
        known = np.isfinite(values)
        if not known.any() or not np.ptp(values[known]):
            return -1.0
        # Medians, so that one wild fit does not decide.
        typical = float(np.median(errors[known]))
        low, high = np.quantile(values[known], [0.25, 0.75])
        return float(high - low) / typical if typical > 0 else 0.0

    return max(headings, key=spread, default=None)


def constants_in(rows: Sequence[ResultRow]) -> list[Column]:
    titles = dict.fromkeys((name, it[1]) for row in rows for name, it in row.constants.items())

    def values(name: str, unit: str) -> Floats:
        found = (row.constants.get(name, (math.nan, unit)) for row in rows)
        return np.array([value if own == unit else math.nan for value, own in found])

    return [Column(name, values(name, unit), unit) for name, unit in titles]


def conditions_in(rows: Sequence[ResultRow]) -> list[Column]:
    """The members' constants, and then any other numbers that vary between their names."""
    constants = constants_in(rows)
    return constants + [
        each
        for each in _numbers(tuple(row.name for row in rows))
        if not any(np.array_equal(each.values, it.values, equal_nan=True) for it in constants)
    ]


@lru_cache(maxsize=8)
def _numbers(names: tuple[str, ...]) -> list[Column]:
    return [] if plate_of(names) else numbers_in(names)[:-1]
