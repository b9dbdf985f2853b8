"""Adds the rows that a file has gained to a table, whatever has been done to that table since."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.data.options import Reading
from curvewright.data.table import Column, Table
from curvewright.errors import InputError
from curvewright.files import readable
from curvewright.project.dataset import Dataset
from curvewright.project.edits import cell_edits
from curvewright.project.edits.group_edits import with_labels_followed
from curvewright.project.state import Fit, Run, Taken
from curvewright.project.table import computed, layout
from curvewright.project.table.cell_text import decimal_mark, no_tick, numbers_in, text_column

_SAMPLE = 2000


def followed(dataset: Dataset) -> dict[str, Dataset]:
    """A member on each table that follows its file, by the table's id."""
    if not any(sheet.source.is_followed for sheet in dataset.project.sheets):
        return {}
    members = (*dataset.datasets, dataset)
    return {each.sheet.id: each for each in members if each.source.is_followed}


def taken_of(table: Table, is_unfinished: bool = False) -> Taken:
    """Text has no digest, and nor has a column that is still empty, as it may turn out as text."""
    columns = {each.name: each.digest if _has_numbers(each) else "" for each in table.columns}
    last = [each.values[-1:] for each in table.columns if columns[each.name] and is_unfinished]
    return Taken(table.row_count, columns, b"".join(map(np.ndarray.tobytes, last)).hex())


def _has_numbers(column: Column) -> bool:
    is_numeric = column.is_numeric
    return is_numeric and not (np.isnan(column.values[:1]).all() and np.isnan(column.values).all())


def grown(dataset: Dataset, reading: Reading) -> tuple[Dataset, int]:
    """With the new rows at its end, and which of the file's tables has them.

    Raises ``InputError`` unless the file still begins with the rows that were taken from it.
    """
    name = readable(Path(dataset.source.path).name)
    if reading.doubt:
        raise InputError(f"{name} can now be read in two ways. {reading.doubt}")
    taken = dataset.source.taken or taken_of(Table(tuple(_from_file(dataset).values())))
    tables = reading.tables
    for index in sorted(range(len(tables)), key=lambda at: tables[at].name != dataset.table.name):
        if (start := _first_new_row(taken, tables[index])) is None:
            continue
        if start < taken.rows:
            dataset = _without_last_row(dataset, taken)
        if start < max(taken.rows, tables[index].row_count):
            dataset = _with_rows_from(dataset, taken, tables[index], start)
            dataset = dataset.with_source(index=index)
        return dataset, index
    if (rows := max(table.row_count for table in tables)) < taken.rows:
        raise InputError(f"{name} has become shorter: it has {rows:,} of its {taken.rows:,} rows.")
    raise InputError(f"{name} no longer begins with the rows that were read from it.")


def _from_file(dataset: Dataset) -> dict[str, Column]:
    """By their names in the table, the columns that were read, under their names in the file."""
    names = dataset.source.names
    return {
        each.name: replace(each, name=names[each.name]) if each.name in names else each
        for each in dataset.table.columns
        if each.name not in dataset.computed and names.get(each.name) != ""
    }


def _last_row(taken: Taken) -> dict[str, NDArray[Any]]:
    names = [name for name, digest in taken.columns.items() if digest]
    cells = np.frombuffer(bytes.fromhex(taken.unfinished)).reshape(-1, 1)
    return dict(zip(names, cells, strict=False))


def _first_new_row(taken: Taken, table: Table) -> int | None:
    """None for another table. A last line that was half written counts as new."""
    columns = {each.name: each for each in table.columns}

    def is_same(name: str, count: int, last: dict[str, NDArray[Any]]) -> bool:
        digest, column = taken.columns.get(name), columns.get(name)
        if column is None or digest == "":
            return not digest
        values = column.values[:count]
        if digest is None:
            return bool(layout.is_blank(values).all())
        if not column.is_numeric:
            return False
        return Column("", np.append(values, last[name]) if last else values).digest == digest

    last = _last_row(taken)
    for count, ending in [(taken.rows, {}), *([(taken.rows - 1, last)] if last else [])]:
        names = {*taken.columns, *columns}
        if count <= table.row_count and all(is_same(name, count, ending) for name in names):
            return count
    return None


def _without_last_row(dataset: Dataset, taken: Taken) -> Dataset:
    """Wherever a sort has put it. It stays if the user has typed over it."""
    last = _last_row(taken)
    alike = [
        column.values.view(np.int64) == last[column.name].view(np.int64)
        for column in _from_file(dataset).values()
        if column.name in last and column.is_numeric
    ]
    return cell_edits.delete_rows(dataset, np.flatnonzero(np.all(alike or [[]], axis=0))[-1:])


def _with_rows_from(before: Dataset, taken: Taken, table: Table, start: int) -> Dataset:
    count, dataset = table.row_count - start, before
    if further := [each for each in table.columns if each.name not in taken.columns]:
        titles = [(each.name, each.unit) for each in further]
        dataset = layout.with_empty_columns(dataset, len(before.table.columns), titles)
        pairs = zip(dataset.table.columns[-len(further) :], further, strict=True)
        names = {own.name: each.name for own, each in pairs}
        dataset = dataset.with_source(names={**dataset.source.names, **names})
    read = {name: table.places.get(each.name) for name, each in _from_file(dataset).items()}

    def padded(values: NDArray[Any]) -> NDArray[Any]:
        return np.concatenate([values, layout.blank(values, count)])

    def longer(column: Column) -> Column:
        if (place := read.get(column.name)) is None:
            return replace(column, values=padded(column.values))
        old, new = column.values, table.columns[place].values[start:]
        if old.dtype != new.dtype:
            old, new = _of_one_kind(old, new)
        return replace(column, values=np.concatenate([old, new]))

    columns = [longer(each) for each in dataset.table.columns]
    dataset = layout.with_columns(layout.with_exclusions(dataset, padded), columns)
    dataset = with_labels_followed(before, computed.refreshed(dataset))
    fits = tuple(_without_passing_run(fit, dataset.sheet.id) for fit in dataset.project.fits)
    return dataset.with_project(fits=fits).with_source(taken=taken_of(table))


def _of_one_kind(old: NDArray[Any], new: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The user may have turned a column to text or to numbers, and an empty one has no kind yet."""
    if new.dtype.kind == "f":
        return old, text_column(new, no_tick)
    if layout.is_blank(old).all():
        return layout.blank(new, len(old)), new
    return old, numbers_in(new, decimal_mark(new[:_SAMPLE].tolist(), "."), no_tick)[0]


def _without_passing_run(fit: Fit, sheet: str) -> Fit:
    """A refit for each new row must not flush the list of past fits."""
    if len(fit.runs) < 2 or fit.shown != len(fit.runs) - 1 or sheet not in fit.setup.by_sheet:
        return fit

    def settings(run: Run) -> tuple[object, ...]:
        series = [each.series for each in run.setup.members]
        rows = [(it.roles, it.ranges, it.errors, str(it.excluded), it.id) for it in series]
        return run.setup.without_guess, run.setup.shared, run.setup.hold_out, rows

    *earlier, passing, last = fit.runs
    if settings(passing) != settings(last):
        return fit
    return replace(fit, runs=(*earlier, last), shown=len(earlier))
