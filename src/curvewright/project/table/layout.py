"""Changes to a table's shape, with everything that is aligned to its rows or columns."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Indices, Mask, read_only
from curvewright.data import limits
from curvewright.data.table import Column, Role, first_free
from curvewright.errors import InputError
from curvewright.models.language.tokens import identifier
from curvewright.project.dataset import Dataset
from curvewright.project.state import Covariance, Series
from curvewright.project.table import calls
from curvewright.project.table.starts import start_of, with_start

SIGMA_ROLES = {Role.X: Role.SIGMA_X, Role.Y: Role.SIGMA_Y}
Rearrangement = Callable[[NDArray[Any]], NDArray[Any]]


def names_of(dataset: Dataset) -> list[str]:
    return [column.name for column in dataset.table.columns]


def free_names(wanted: Iterable[str], used: Collection[str]) -> list[str]:
    """Names that neither the table nor a formula can take for another column's."""
    spellings = {_spelling(name) for name in used}
    names = []
    for stem in wanted:
        names.append(first_free(stem, lambda name: _spelling(name) in spellings))
        spellings.add(_spelling(names[-1]))
    return names


def free_name(wanted: str, used: Collection[str]) -> str:
    return free_names([wanted], used)[0]


def _spelling(name: str) -> str:
    return identifier(name) or name


def blank(like: NDArray[Any], rows: int) -> NDArray[Any]:
    """Empty cells of the same kind: NaN, no text, or not excluded."""
    return np.full(rows, np.nan) if like.dtype.kind == "f" else np.zeros(rows, like.dtype)


def taken(values: NDArray[Any], earlier: Indices) -> NDArray[Any]:
    """Each row has the value of an earlier one, or is empty where that is -1."""
    result, found = blank(values, len(earlier)), earlier >= 0
    result[found] = values[earlier[found]]
    return result


def is_blank(values: NDArray[Any]) -> Mask:
    found: Mask = np.isnan(values) if values.dtype.kind == "f" else values == ""
    return found


def with_column(dataset: Dataset, index: int, column: Column) -> Dataset:
    columns = list(dataset.table.columns)
    old, columns[index] = columns[index], column
    if old.name != column.name and old.unit == column.unit and (start := start_of(dataset, old)):
        dataset = with_start(with_start(dataset, old, ""), column, start)
    return dataset.with_sheet(table=replace(dataset.table, columns=tuple(columns)))


def with_columns(dataset: Dataset, columns: Sequence[Column]) -> Dataset:
    """A column that has gone loses its role in every fit, and a new one has none."""
    kept, source = {column.name for column in columns}, dataset.source

    def without_gone(series: Series) -> Series:
        roles = {name: role for name, role in series.roles.items() if name in kept}
        if len(roles) == len(series.roles):
            return series
        if Role.Y not in roles.values() and (heirs := roles.keys() & series.measured):
            roles[min(heirs, key=series.measured.index)] = Role.Y
        cells = {name: rows for name, rows in series.excluded_cells.items() if name in kept}
        series = replace(series, excluded_cells=cells)
        # Its errors must not pass to the next column that takes the axis.
        lost = {SIGMA_ROLES.get(role) for role in {*series.roles.values()} - {*roles.values()}}
        return replace(series, roles={n: role for n, role in roles.items() if role not in lost})

    return dataset.with_sheet(
        table=replace(dataset.table, columns=tuple(columns)),
        computed={name: how for name, how in dataset.computed.items() if name in kept},
        sigmas={name: sigma for name, sigma in dataset.sigmas.items() if {name, sigma} <= kept},
        source=replace(
            source, names={name: was for name, was in source.names.items() if name in kept}
        ),
    ).with_each_series(without_gone)


def with_empty_columns(dataset: Dataset, index: int, titles: Sequence[tuple[str, str]]) -> Dataset:
    """Each title is a name, which may be empty or taken, and a unit."""
    if len(dataset.table.columns) + len(titles) > limits.COLUMNS:
        raise InputError(f"A table may have {limits.COLUMNS:,} columns at most.")
    columns, empty = list(dataset.table.columns), np.full(dataset.table.row_count, np.nan)
    wanted = [name or f"Column {n}" for n, (name, _) in enumerate(titles, len(columns) + 1)]
    names = free_names(wanted, names_of(dataset))
    columns[index:index] = [
        Column(name, empty, unit) for name, (_, unit) in zip(names, titles, strict=True)
    ]
    added = {**dataset.source.names, **dict.fromkeys(names, "")}
    return with_columns(dataset, columns).with_source(names=added)


def with_rows(dataset: Dataset, rearrange: Rearrangement) -> Dataset:
    """Does the same to every column and to the exclusions, so that rows stay whole."""
    columns = tuple(replace(each, values=rearrange(each.values)) for each in dataset.table.columns)
    table = replace(dataset.table, columns=columns)
    return with_exclusions(dataset, rearrange).with_sheet(table=table)


def with_choices_moved(
    dataset: Dataset, rearrange: Rearrangement, *, or_kept: bool = False
) -> Dataset:
    """A formula's ``rows 1:3`` follow their cells. Call it before the rows are rearranged.

    With ``or_kept``, they keep their places if any has gone, as in a file that was measured anew.
    """

    def moved(choice: str) -> str:
        mask = np.zeros(dataset.table.row_count, bool)
        mask[calls.rows_in(choice, len(mask))] = True
        rows = np.flatnonzero(rearrange(mask))
        return choice if or_kept and len(rows) < max(mask.sum(), 1) else calls.rows_text(rows)

    recipes = dataset.computed.items() if dataset.sheet.contexts else ()
    new = {
        name: replace(it, formula=calls.with_rows_moved(it.formula, moved)) for name, it in recipes
    }
    return dataset.with_sheet(computed=new) if new and new != dataset.computed else dataset


def with_exclusions(dataset: Dataset, rearrange: Rearrangement) -> Dataset:
    """In every fit of the table. Past runs' move too, so that going back to one leaves out the
    same points. So do the rows' places in a covariance matrix.
    """
    count, known = dataset.table.row_count, dict[int, Indices | None]()

    def moved_rows(rows: Indices) -> Indices | None:
        if id(rows) not in known:
            mask = np.zeros(count, bool)
            mask[rows] = True
            after = np.flatnonzero(rearrange(mask))
            known[id(rows)] = read_only(after) if len(after) else None
        return known[id(rows)]

    @cache
    def moved_matrix(covariance: Covariance) -> Covariance:
        return replace(covariance, places=read_only(rearrange(covariance.places)))

    def moved(series: Series) -> Series:
        rows, matrix = series.excluded, series.covariance
        if rows is None and matrix is None and not series.excluded_cells:
            return series
        cells = ((name, moved_rows(each)) for name, each in series.excluded_cells.items())
        return replace(
            series,
            excluded=None if rows is None else moved_rows(rows),
            excluded_cells={name: each for name, each in cells if each is not None},
            covariance=matrix and moved_matrix(matrix),
        )

    return dataset.with_each_series(moved, past=True)
