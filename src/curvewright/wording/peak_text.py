"""The table of peaks, for reading and for a spreadsheet."""

from collections.abc import Iterable, Sequence

import numpy as np

from curvewright.analysis.peaks.components import parts_of
from curvewright.data.table import Column, titled
from curvewright.fitting.result import FitResult
from curvewright.project.dataset import Dataset
from curvewright.project.results.peaks import PeakColumn, peak_columns
from curvewright.project.table.cell_text import block_text
from curvewright.wording.rounding import column
from curvewright.wording.units import unit_symbol


def headings(units: Iterable[tuple[str, str]]) -> list[str]:
    """From the name and the unit of each column."""
    return [titled(name, unit_symbol(unit)) for name, unit in units]


def table(columns: Sequence[PeakColumn]) -> list[list[str]]:
    """The headings, and then a row for each peak."""
    found = [(each.name, *column(each.unit, each.estimates)) for each in columns]
    titled_cells = ([titled(name, unit.symbol), *cells] for name, unit, cells in found)
    return [list(row) for row in zip(*titled_cells, strict=True)]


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
    rows = enumerate(table(peak_columns(dataset, result)))
    return [[str(number or "Peak"), *row] for number, row in rows]


def peaks_for_spreadsheet(peaks: Sequence[PeakColumn], decimal: str) -> str:
    """With tabs, every digit, and each error in a column of its own."""
    rows = np.arange(len(peaks[0].values))
    columns = [Column("Peak", rows + 1)]
    for title, each in zip(headings(each[:2] for each in peaks), peaks, strict=True):
        columns += [Column(title, each.values), Column(f"Error of {title}", each.errors)]
    return block_text(columns, rows, titles=True, decimal=decimal)
