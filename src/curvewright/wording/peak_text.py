"""The table of peaks, for reading and for a spreadsheet."""

from dataclasses import astuple

import numpy as np

from curvewright.analysis.peaks.components import Peak, parts_of, peak_table
from curvewright.data.table import Column, Role, titled
from curvewright.fitting.result import FitResult
from curvewright.project.dataset import Dataset
from curvewright.project.table.cell_text import block_text
from curvewright.wording.rounding import alike, rounded
from curvewright.wording.text import with_powers

_NAMES = ("Centre", "Height", "FWHM", "Area")


def units(dataset: Dataset) -> dict[str, str]:
    x, y = (column.unit if (column := dataset.column(role)) else "" for role in (Role.X, Role.Y))
    factors = [f"({unit})" if "/" in unit and x and y else unit for unit in (y, x) if unit]
    return dict(zip(_NAMES, (x, y, x, "·".join(factors)), strict=True))


def headings(dataset: Dataset) -> list[str]:
    return [titled(name, with_powers(unit)) for name, unit in units(dataset).items()]


def cells(peaks: list[Peak]) -> list[list[str]]:
    columns = zip(*map(astuple, peaks), strict=True)
    numbers = (alike([rounded(*estimate) for estimate in column]) for column in columns)
    return [list(map(str, row)) for row in zip(*numbers, strict=True)]


def tabled_parameters(result: FitResult) -> set[str]:
    """Those that the table of peaks only repeats: the three of a peak that has no more."""
    parts = parts_of(result.model, result.values)
    simple = [set(peak.values) for peak in parts.peaks.values() if len(peak.values) <= 3]
    elsewhere = (term.parameters for term in parts.others.values())
    return set().union(*simple).difference(*elsewhere, result.fixed, result.ties)


def peak_rows(dataset: Dataset, result: FitResult) -> list[list[str]]:
    """With the headings first. Empty unless the model is more than one peak on a constant."""
    parts = parts_of(result.model, result.values)
    if result.failed or not (parts.peaks and parts.is_composite):
        return []
    rows = [[str(number), *row] for number, row in enumerate(cells(peak_table(result)), 1)]
    return [["Peak", *headings(dataset)], *rows]


def peaks_for_spreadsheet(dataset: Dataset, peaks: list[Peak], decimal: str) -> str:
    """With tabs, every digit, and each error in a column of its own."""
    titles = [text for name in headings(dataset) for text in (name, f"Error of {name}")]
    numbers = np.reshape([astuple(peak) for peak in peaks], (len(peaks), len(titles)))
    rows = np.arange(len(peaks))
    columns = [Column("Peak", rows + 1), *map(Column, titles, numbers.T)]
    return block_text(columns, rows, titles=True, decimal=decimal)
