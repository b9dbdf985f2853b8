"""The results as text, CSV, LaTeX or JSON, for the clipboard, a file and the command line."""

import csv
import io
import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from curvewright.analysis.uncertainty.intervals import NO_INTERVAL
from curvewright.data.table import Column, titled
from curvewright.fitting.verdict.wording import f_text
from curvewright.models.language import circuits
from curvewright.models.language.rewriting import on_one_line
from curvewright.project.dataset import Dataset
from curvewright.project.fit_list import named_fits
from curvewright.project.results.headings import constants_in, headings_in, most_telling
from curvewright.project.results.peaks import peak_columns
from curvewright.project.results.rows import ResultRow, complete_row, member_row
from curvewright.project.runs import is_quotable
from curvewright.project.table.cell_text import spreadsheet_text
from curvewright.reports.latex import as_latex
from curvewright.reports.results_json import as_json, fits_as_json
from curvewright.reports.results_table import ResultsTable
from curvewright.wording import peak_text, rounding, summary
from curvewright.wording.finished import (
    Finished,
    Quoted,
    finished_and_not,
    refusal_lines,
    refusals_beside,
    titled_members,
)
from curvewright.wording.intervals import interval_text, interval_title, level_text
from curvewright.wording.text import aligned, safe_lines, with_powers

_HEADINGS = ("fit", "status", "kind", *Quoted._fields, "low", "high")
_MOST_SHEETS = 24
"""Of results, or of peaks."""


def as_text(
    fits: Sequence[Finished],
    more: Mapping[str, Sequence[str]] | None = None,
    common: Sequence[str] = (),
) -> str:
    """``more`` has lines to follow each fit, and ``common`` those to follow them all.

    Pasted in a spreadsheet, no line is a formula.
    """
    lines: list[str] = []
    refusals = refusal_lines(fits)
    for fit in fits:
        lines += ["", f"[{fit.name}]"] if len(fits) > 1 or refusals else []
        lines += _lines(fit)
        lines += [line for text in (more or {}).get(fit.name, ()) for line in text.split("\n")]
    if len(fits) > 1:
        lines += ["", *aligned(table_of(fits))]
    lines += ["", *refusals] if refusals else []
    return safe_lines([*lines, *(line for text in common for line in text.split("\n"))])


def table_of(fits: Sequence[Finished], without: Container[str] = ()) -> list[list[str]]:
    """The table of results in brief: the titles, and then a row for each member."""
    rows = [member_row(fit.dataset, fit.name) for fit in fits]
    headings = [each for each in headings_in(rows) if each.name not in without]
    first = most_telling(rows, headings)
    columns = [
        ["Data set", *(row.name for row in rows)],
        ["Verdict", *(row.verdict.capitalize() for row in rows)],
    ]
    for constant in constants_in(rows):
        values = ["" if math.isnan(it) else f"{it:g}" for it in constant.values]
        if [f"{constant.name} {it}" for it in values] != [row.name for row in rows]:
            columns.append([with_powers(constant.title), *values])
    for each in sorted(headings, key=lambda it: it != first):
        estimates = [each.estimate(row) for row in rows]
        shown, cells = rounding.column(each.unit, estimates)
        columns.append([titled(each.name, shown.symbol), *cells])
        if each == first:
            intervals = (fit.intervals.get(each.name, NO_INTERVAL) for fit in fits)
            ends = [
                interval_text(it, error, shown.unsaid)
                for it, (_, error) in zip(intervals, estimates, strict=True)
            ]
            columns += [[interval_title(fits[0].dataset.project.level), *ends]] * any(ends)
    return [list(cells) for cells in zip(*columns, strict=True)]


def entry_lines(fit: Finished, entries: Sequence[Quoted], width: int = 0) -> list[str]:
    """With their intervals in a column."""
    title = interval_title(fit.dataset.project.level)
    pairs = [(_entry_line(each, width), fit.interval_text(each)) for each in entries]
    widest = max((len(line) for line, ends in pairs if ends), default=0)
    return [f"{line:{widest}}    {title}: {ends}" if ends else line for line, ends in pairs]


def _entry_line(entry: Quoted, width: int) -> str:
    is_signed = spreadsheet_text(entry.name) != entry.name
    note = f" ({entry.note})" * bool(entry.note and not entry.note.startswith("="))
    return f"{f'({entry.name})' if is_signed else entry.name:{width}} = {entry.quantity}{note}"


def _lines(fit: Finished) -> list[str]:
    result = fit.result
    width = max(map(len, result.values), default=0)
    model = [f"Model: {on_one_line(result.model.text)}", result.model.conversion.note]
    if circuit := circuits.behind(result.model.text):
        model.insert(0, f"Circuit: {circuits.as_text(circuit)}")
    lines = [*filter(None, model), "", result.message, *fit.doubts, ""]
    lines += [f"  {line}" for line in entry_lines(fit, fit.parameters, width)]
    for more in filter(None, [entry_lines(fit, fit.derived), fit.agreement_lines]):
        lines += ["", *(f"  {line}" for line in more)]
    if peaks := peak_text.peak_rows(fit.dataset, result):
        lines += ["", *(f"  {line}" for line in aligned(peaks))]
    return [*lines, "", *fit.quality_lines]


def as_csv(fits: Sequence[Finished]) -> str:
    """One row for each quantity, with every digit. Each row carries the fit's status."""

    def cell(heading: str, value: str | float) -> str:
        if isinstance(value, str):
            return spreadsheet_text(value)
        is_end = heading in ("low", "high")
        return str(value) if math.isfinite(value) or (is_end and math.isinf(value)) else ""

    writer = csv.writer(text := io.StringIO(newline=""))
    writer.writerow(_HEADINGS)
    writer.writerows(map(cell, _HEADINGS, row) for row in _quantities(fits))
    return text.getvalue()


def as_sheets(fits: Sequence[Finished]) -> list[tuple[str, list[Column]]]:
    """A row for each of several members, one for each quantity, and one for each peak."""
    found = dict(zip(_HEADINGS, map(np.array, zip(*_quantities(fits), strict=True)), strict=True))
    level = level_text(fits[0].dataset.project.level)
    titles = {"name": "Quantity", "value": "Value", "error": "Error", "low": f"{level} low"}
    titles |= {"high": f"{level} high", "unit": "Unit", "kind": "Kind", "status": "Status"}
    titles = ({"fit": "Data set"} if fits[1:] else {}) | titles | {"note": "Note"}
    sheets = [("Quantities", [Column(title, found[key]) for key, title in titles.items()])]
    if fits[1:]:
        rows = [complete_row(each.dataset, each.name) for each in fits]
        rows += [ResultRow(name, "", why) for name, why in refusals_beside(fits).items()]
        sheets[:0] = [(name, ResultsTable(it).for_reading()) for name, it in _apart(fits, rows)]
    with_peaks = [each for each in fits if peak_text.peak_rows(each.dataset, each.result)]
    for fit in with_peaks if len(with_peaks) <= _MOST_SHEETS else ():
        columns = peak_columns(fit.dataset, fit.result)
        own = [Column("Peak", np.arange(len(columns[0].values)) + 1)]
        for it in columns:
            own += (
                Column(it.name, it.values, it.unit),
                Column(f"Error of {it.name}", it.errors, it.unit),
            )
        sheets.append((f"Peaks of {fit.name}" if fits[1:] else "Peaks", own))
    return sheets


def _apart(
    fits: Sequence[Finished], rows: Sequence[ResultRow]
) -> Iterator[tuple[str, list[ResultRow]]]:
    """Tables with different models get a sheet each, since one would be mostly empty cells.

    Rival models of one table stay side by side. Rows beyond the fits go on the first sheet.
    """
    firsts = {each.dataset.sheet.id: frozenset(each.result.values) for each in reversed(fits)}
    groups: dict[frozenset[str], list[int]] = {}
    for at, each in enumerate(fits):
        groups.setdefault(firsts[each.dataset.sheet.id], []).append(at)
    if not 1 < len(groups) <= _MOST_SHEETS:
        yield "Results", list(rows)
        return
    for places in groups.values():
        first, *others = dict.fromkeys(fits[at].dataset.name or "Table" for at in places)
        own = [*(rows[at] for at in places), *(rows[len(fits) :] if 0 in places else ())]
        yield f"{first} and {len(others):,} more" if others else first, own


def _quantities(fits: Sequence[Finished]) -> Iterator[tuple[str | float, ...]]:
    """Under the ``_HEADINGS``."""
    nan = math.nan
    for fit in fits:
        for kind, each in _records(fit):
            interval = fit.intervals.get(each.name) if kind in ("parameter", "derived") else None
            yield fit.name, str(fit.result.status), kind, *each, *(interval or NO_INTERVAL)[:2]
    for name, reason in refusals_beside(fits).items():
        yield name, "not fitted", "note", "verdict", nan, nan, "", reason, nan, nan


def _records(fit: Finished) -> Iterator[tuple[str, Quoted]]:
    result, nan = fit.result, math.nan
    for each in fit.parameters:
        value = float(each.value) if is_quotable(result.status, each.error) else nan
        yield "parameter", each._replace(value=value, error=float(each.error))
    for each in fit.derived:
        yield "derived", each._replace(note=each.note.removeprefix("= "))
    if peak_text.peak_rows(fit.dataset, result):
        columns = peak_columns(fit.dataset, result)
        for at in range(len(columns[0].values)):
            for column in columns:
                value, error = float(column.values[at]), float(column.errors[at])
                yield "peak", Quoted(f"{column.name} {at + 1}", value, error, column.unit, "")
    yield "statistic", Quoted("chi2", float(result.chi2), nan, "", result.cost_name)
    for name in ("dof", "p_value", "points"):
        number = getattr(result, name)
        yield "statistic", Quoted(name, nan if number is None else number, nan, "", "")
    yield "statistic", Quoted("r_squared", fit.r_squared, nan, "", "")
    yield "statistic", Quoted("level", fit.dataset.project.level, nan, "", "of low and high")
    for (name, found), note in zip(fit.agreements.items(), fit.agreement_lines, strict=True):
        yield "accepted", Quoted(name, *found.accepted, "", note)
    if test := result.lack_of_fit:
        note = f_text(test.statistic, test.dof)
        yield "statistic", Quoted("lack_of_fit_p_value", test.p_value, nan, "", note)
    notes = [("model", on_one_line(result.model.text)), ("verdict", result.message)]
    notes += [("finding", each) for each in fit.doubts]
    for name, note in [*notes, ("errors", summary.source_text(result))]:
        yield "note", Quoted(name, nan, nan, "", note)


class Format(NamedTuple):
    title: str
    write: Callable[[Sequence[Finished]], str]


FORMATS = {
    "txt": Format("Text", as_text),
    "csv": Format("CSV", as_csv),
    "tex": Format("LaTeX", as_latex),
    "json": Format("JSON", as_json),
}


def of_every_fit(dataset: Dataset, file_format: str) -> str:
    """Those that are out of date are left out. Raises ``InputError`` if all are."""
    fits, _ = finished_and_not(named_fits(dataset))
    if file_format == "json":
        return fits_as_json(fits)
    if file_format == "txt":
        texts = (f"{safe_lines([f'Fit: {name}'])}\n{as_text(it)}" for name, it in fits.items())
        return "\n\n\n".join(texts)
    return FORMATS[file_format].write(titled_members(fits))
