"""Changes to a table's shape, with everything that is aligned to its rows or columns."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Mask, read_only
from curvewright.data import limits
from curvewright.data.table import Column, Role, first_free
from curvewright.errors import InputError
from curvewright.models.language.tokens import identifier
from curvewright.project.state import Dataset
from curvewright.project.table.starts import start_of, with_start

Rearrangement = Callable[[NDArray[Any]], NDArray[Any]]


def names_of(dataset: Dataset) -> list[str]:
    return [column.name for column in dataset.table.columns]


def free_names(wanted: Iterable[str], taken: Collection[str]) -> list[str]:
    """Names that neither the table nor a formula can take for another column's."""
    spellings = {_spelling(name) for name in taken}
    names = []
    for stem in wanted:
        names.append(first_free(stem, lambda name: _spelling(name) in spellings))
        spellings.add(_spelling(names[-1]))
    return names


def free_name(wanted: str, taken: Collection[str]) -> str:
    return free_names([wanted], taken)[0]


def _spelling(name: str) -> str:
    return identifier(name) or name


def blank(like: NDArray[Any], rows: int) -> NDArray[Any]:
    """Empty cells of the same kind: NaN, no text, or not excluded."""
    return np.full(rows, np.nan) if like.dtype.kind == "f" else np.zeros(rows, like.dtype)


def is_blank(values: NDArray[Any]) -> Mask:
    found: Mask = np.isnan(values) if values.dtype.kind == "f" else values == ""
    return found


def with_column(dataset: Dataset, index: int, column: Column) -> Dataset:
    columns = list(dataset.table.columns)
    old, columns[index] = columns[index], column
    if old.name != column.name and old.unit == column.unit and (start := start_of(dataset, old)):
        dataset = with_start(with_start(dataset, old, ""), column, start)
    return replace(dataset, table=replace(dataset.table, columns=tuple(columns)))


def with_columns(dataset: Dataset, columns: Sequence[Column]) -> Dataset:
    """Roles follow the columns by name, also in past fits. A new column has none."""
    before, after = names_of(dataset), [column.name for column in columns]
    kept = set(after)

    def moved(roles: tuple[Role, ...]) -> tuple[Role, ...]:
        by_name = dict(zip(before, roles, strict=False))
        return tuple(by_name.get(name, Role.NONE) for name in after)

    return replace(
        dataset,
        table=replace(dataset.table, columns=tuple(columns)),
        roles=moved(dataset.roles),
        fits=tuple(replace(fit, roles=moved(fit.roles)) for fit in dataset.fits),
        computed={name: how for name, how in dataset.computed.items() if name in kept},
        sigmas={name: sigma for name, sigma in dataset.sigmas.items() if {name, sigma} <= kept},
        names_in_source={
            name: was for name, was in dataset.names_in_source.items() if name in kept
        },
    )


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
    added = {**dataset.names_in_source, **dict.fromkeys(names, "")}
    return replace(with_columns(dataset, columns), names_in_source=added)


def with_rows(dataset: Dataset, rearrange: Rearrangement) -> Dataset:
    """Does the same to every column and to the exclusions, so that rows stay whole."""
    columns = tuple(replace(each, values=rearrange(each.values)) for each in dataset.table.columns)
    table = replace(dataset.table, columns=columns)
    return replace(with_exclusions(dataset, rearrange), table=table)


def with_exclusions(dataset: Dataset, rearrange: Rearrangement) -> Dataset:
    """Past fits' exclusions move too, so that going back to one leaves out the same points. So do
    the rows' places in the covariance matrix.
    """
    moved: dict[int, Mask | None] = {id(None): None}
    for mask in (dataset.excluded, *(fit.excluded for fit in dataset.fits)):
        if mask is not None and id(mask) not in moved:
            after = rearrange(mask) if len(mask) == dataset.table.row_count else mask[:0]
            moved[id(mask)] = read_only(after) if after.any() else None
    fits = tuple(
        fit if fit.excluded is None else replace(fit, excluded=moved[id(fit.excluded)])
        for fit in dataset.fits
    )
    if all(new is old for new, old in zip(fits, dataset.fits, strict=True)):
        fits = dataset.fits
    if (covariance := dataset.covariance) is not None:
        covariance = replace(covariance, places=read_only(rearrange(covariance.places)))
    return replace(dataset, excluded=moved[id(dataset.excluded)], fits=fits, covariance=covariance)
