"""The rows of a batch as a data set that can be fitted in turn, and as a CSV file."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from curvewright.data.table import Column, Role, Table
from curvewright.document import layout
from curvewright.document.batch.numbers import numbers_in
from curvewright.document.cell_text import spreadsheet_text
from curvewright.document.outputs import is_quotable
from curvewright.document.state import BatchRow, Dataset
from curvewright.errors import InputError
from curvewright.files import save_bytes
from curvewright.fitting.result import Status

NOT_FITTED = "error"


def parameters_in(rows: Sequence[BatchRow]) -> dict[str, str]:
    """With their units."""
    return {name: row.units.get(name, "") for row in rows for name in row.values}


def quotable(row: BatchRow, name: str) -> tuple[float, float]:
    """The value and its error, or NaN for both."""
    value, error = row.values.get(name, math.nan), row.errors.get(name, math.nan)
    return (value, error) if is_quotable(row.status, error) else (math.nan, math.nan)


def varying_parameters(rows: Sequence[BatchRow]) -> list[str]:
    """Those worth plotting, the one that varies most against its errors first."""

    def spread(name: str) -> float:
        values, errors = np.array([quotable(row, name) for row in rows]).T
        known = np.isfinite(values)
        if not known.any() or not np.ptp(values[known]):
            return -1.0
        typical = float(np.median(errors[known]))
        return float(values[known].std()) / typical if typical > 0 else 0.0

    return sorted(parameters_in(rows), key=spread, reverse=True)


def results_dataset(
    rows: Sequence[BatchRow], y: str | None = None, x: Column | None = None
) -> Dataset:
    """Each parameter has a column of errors, which follows it when it is given the role Y."""
    units = parameters_in(rows)
    if not units:
        raise InputError("Nothing was fitted, so there are no results.")
    y = y or varying_parameters(rows)[0]
    x = x or numbers_in([row.name for row in rows])[0]
    x = replace(x, values=x.values[[bool(row.values) for row in rows]])
    rows = [row for row in rows if row.values]
    x_name, label, verdict = layout.free_names([x.name, "name", "verdict"], units)
    columns, roles, sigmas = [Column(x_name, x.values, x.unit)], [Role.X], {}
    for name in sorted(units, key=lambda name: name != y):
        values, errors = np.array([quotable(row, name) for row in rows]).T
        columns.append(Column(name, values.copy(), units[name]))
        roles.append(Role.Y if name == y else Role.NONE)
        if (errors > 0).any():
            sigmas[name] = layout.free_name(f"σ({name})", [*units, x_name])
            columns.append(Column(sigmas[name], errors.copy(), units[name]))
            roles.append(Role.SIGMA_Y if name == y else Role.NONE)
    columns.append(Column(label, np.array([row.name for row in rows])))
    columns.append(Column(verdict, np.array([verdict_of(row) for row in rows])))
    roles += [Role.LABEL, Role.NONE]
    return Dataset(f"{y} against {x_name}", Table(tuple(columns)), tuple(roles), sigmas=sigmas)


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
    names, taken = list(parameters_in(rows)), {"file", "status"}
    numbers = numbers_in([row.name for row in rows])[:-1][:1]
    titles = _unique(names, taken)
    errors = _unique([f"{name}_error" for name in titles], taken)
    rest = _unique([*(each.title for each in numbers), "chi2", "dof", "p_value", "message"], taken)
    # A polynomial suits itself to each file's x, and its coefficients mean nothing without it.
    has_models = len({"".join(row.formula.split()) for row in rows if row.formula}) > 1
    rest += _unique(["model"] * has_models, taken)
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    pairs = [title for pair in zip(titles, errors, strict=True) for title in pair]
    writer.writerow(map(spreadsheet_text, ["file", "status", *pairs, *rest]))
    for index, row in enumerate(rows):
        values = [each for name in names for each in quotable(row, name)]
        values += [*(each.values[index] for each in numbers), row.chi2]
        dof = f"{row.dof:g}" if row.status and row.dof % 1 else int(row.dof) if row.status else ""
        cells = [*map(_number, values), dof, _number(row.p_value), spreadsheet_text(row.message)]
        cells += [spreadsheet_text(row.formula)] * has_models
        writer.writerow([spreadsheet_text(row.name), row.status or NOT_FITTED, *cells])
    return text.getvalue().encode()


def save_csv(rows: Sequence[BatchRow], path: Path, protected: Sequence[str] = ()) -> None:
    """Raises ``InputError``."""
    save_bytes(path, csv_bytes(rows), [*protected, *(row.path for row in rows)])
