"""The rows of a batch as a data set that can be fitted in turn, and as a CSV file."""

import csv
import io
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from curvewright.data.table import Column, Role, Table, titled
from curvewright.errors import InputError
from curvewright.files import save_bytes
from curvewright.fitting.result import Status
from curvewright.project.batch.numbers import named_by_files, numbers_in
from curvewright.project.batch.rows import BatchRow
from curvewright.project.dataset import Dataset
from curvewright.project.edits import project_edits
from curvewright.project.runs import is_quotable
from curvewright.project.table import computed, layout
from curvewright.project.table.cell_text import spreadsheet_text

NOT_FITTED = "error"


class ValueColumn(NamedTuple):
    """Of a column of values, which holds one quantity in one unit."""

    name: str
    unit: str
    formula: str = ""
    """Empty where all the rows are of one model, as those of a batch are."""

    @property
    def title(self) -> str:
        return titled(self.name, self.unit)

    def has(self, row: BatchRow) -> bool:
        is_alike = row.units.get(self.name, "") == self.unit and self.formula in ("", row.formula)
        return is_alike and self.name in row.values

    def quotable(self, row: BatchRow) -> tuple[float, float]:
        """The value and its error, or NaN for both."""
        error = row.errors.get(self.name, math.nan)
        is_known = self.has(row) and is_quotable(row.status, error)
        return (row.values[self.name], error) if is_known else (math.nan, math.nan)


def headings_in(rows: Sequence[BatchRow], *, by_model: bool = False) -> list[ValueColumn]:
    found = (
        ValueColumn(name, row.units.get(name, ""), row.formula if by_model else "")
        for row in rows
        for name in row.values
    )
    return list(dict.fromkeys(found))


def _labelled(rows: Sequence[BatchRow]) -> dict[str, ValueColumn]:
    """By name, with the unit where the rows have that name in several."""
    headings = headings_in(rows)
    uses = Counter(each.name for each in headings)
    return {each.title if uses[each.name] > 1 else each.name: each for each in headings}


def varying_parameters(rows: Sequence[BatchRow]) -> list[str]:
    """Those worth plotting, the one that varies most against its errors first."""
    headings = _labelled(rows)

    def spread(label: str) -> float:
        values, errors = np.array([headings[label].quotable(row) for row in rows]).T
        known = np.isfinite(values)
        if not known.any() or not np.ptp(values[known]):
            return -1.0
        typical = float(np.median(errors[known]))
        return float(values[known].std()) / typical if typical > 0 else 0.0

    return sorted(headings, key=spread, reverse=True)


def results_dataset(
    rows: Sequence[BatchRow], y: str | None = None, x: Column | None = None
) -> Dataset:
    """Each parameter has a column of errors, which follows it when it is given the role Y."""
    headings = _labelled(rows)
    if not headings:
        raise InputError("Nothing was fitted, so there are no results.")
    y = y or varying_parameters(rows)[0]
    x = x or numbers_in([row.name for row in rows])[0]
    x = named_by_files(x, [row.path for row in rows])
    x = replace(x, values=x.values[[bool(row.values) for row in rows]])
    rows = [row for row in rows if row.values]
    labels = sorted(headings, key=lambda label: label != y)
    *names, x_name, row_name, verdict = layout.free_names(
        [*(headings[label].name for label in labels), x.name, "name", "verdict"], ()
    )
    columns, roles, sigmas = [Column(x_name, x.values, x.unit)], [Role.X], {}
    for label, name in zip(labels, names, strict=True):
        heading = headings[label]
        values, errors = np.array([heading.quotable(row) for row in rows]).T
        columns.append(Column(name, values.copy(), heading.unit))
        roles.append(Role.Y if label == y else Role.NONE)
        if (errors > 0).any():
            sigmas[name] = layout.free_name(f"σ({name})", [*names, x_name])
            columns.append(Column(sigmas[name], errors.copy(), heading.unit))
            roles.append(Role.SIGMA_Y if label == y else Role.NONE)
    columns.append(Column(row_name, np.array([row.name for row in rows])))
    columns.append(Column(verdict, np.array([verdict_of(row) for row in rows])))
    roles += [Role.LABEL, Role.NONE]
    return Dataset.of(f"{y} against {x_name}", Table(tuple(columns)), tuple(roles)).with_sheet(
        sigmas=sigmas
    )


def with_snapshot(dataset: Dataset, rows: Sequence[BatchRow]) -> Dataset:
    """Shows a data set of the rows' values: the earlier one of the same rows, or else a new one."""
    fresh = results_dataset(rows)
    for each in dataset.datasets:
        if not each.source.path and (renewed := _renewed(each, fresh)):
            return renewed
    return project_edits.with_added(dataset, [fresh.with_sheet(name=f"{fresh.name} (snapshot)")])


def _renewed(earlier: Dataset, fresh: Dataset) -> Dataset | None:
    """Its X, its own columns and its set-up stay. None unless it has the same rows and values."""
    places = {
        earlier.source.names.get(each.name, each.name): index
        for index, each in enumerate(earlier.table.columns)
        if each.name not in earlier.computed
    }
    label, copied = fresh.columns(Role.LABEL)[0], fresh.table.columns[1:]
    if any(each.name not in places for each in copied):
        return None
    row_of = {name: row for row, name in enumerate(label.values.tolist())}
    order = [row_of.get(name) for name in earlier.table.columns[places[label.name]].values.tolist()]
    if set(order) != set(row_of.values()):
        return None
    for each in copied:
        old = earlier.table.columns[places[each.name]]
        if (old.unit, old.is_numeric) != (each.unit, each.is_numeric):
            return None
        new = replace(old, values=each.values[np.array(order)])
        earlier = layout.with_column(earlier, places[each.name], new)
    return computed.refreshed(earlier)


def verdict_of(row: BatchRow) -> str:
    is_doubtful = row.status == Status.CONVERGED and row.doubtful
    return "doubtful" if is_doubtful else row.status or NOT_FITTED


def _number(value: float | None) -> str:
    return "" if value is None or not math.isfinite(value) else repr(float(value))


def _unique(wanted: Sequence[str], taken: set[str]) -> list[str]:
    names = []
    for name in wanted:
        while name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names


def csv_bytes(rows: Sequence[BatchRow]) -> bytes:
    units_of, taken = Counter(each.name for each in headings_in(rows)), {"file", "status"}
    numbers = numbers_in([row.name for row in rows])[:-1][:1]
    titles = _unique(list(units_of), taken)
    errors = _unique([f"{name}_error" for name in titles], taken)
    rest = _unique([*(each.title for each in numbers), "chi2", "dof", "p_value", "message"], taken)
    # A polynomial suits itself to each file's x, and its coefficients mean nothing without it.
    has_models = len({"".join(row.formula.split()) for row in rows if row.formula}) > 1
    mixed = [name for name, count in units_of.items() if count > 1]
    rest += _unique((["model"] if has_models else []) + [f"{name}_unit" for name in mixed], taken)
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    pairs = [title for pair in zip(titles, errors, strict=True) for title in pair]
    writer.writerow(map(spreadsheet_text, ["file", "status", *pairs, *rest]))
    for index, row in enumerate(rows):
        own = (ValueColumn(name, row.units.get(name, "")) for name in units_of)
        values = [each for heading in own for each in heading.quotable(row)]
        values += [*(each.values[index] for each in numbers), row.chi2]
        dof = f"{row.dof:g}" if row.status and row.dof % 1 else int(row.dof) if row.status else ""
        model = [row.formula] if has_models else []
        words = [row.message, *model, *(row.units.get(name, "") for name in mixed)]
        cells = [*map(_number, values), dof, _number(row.p_value), *map(spreadsheet_text, words)]
        writer.writerow([spreadsheet_text(row.name), row.status or NOT_FITTED, *cells])
    return text.getvalue().encode()


def save_csv(rows: Sequence[BatchRow], path: Path, protected: Sequence[str | Path] = ()) -> None:
    """Raises ``InputError``."""
    save_bytes(path, csv_bytes(rows), [*protected, *(row.path for row in rows)])
