"""Changes to a table's shape, with everything that is aligned to its rows or columns."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Mask, read_only
from curvewright.data.table import Column, Role
from curvewright.document.state import Dataset
from curvewright.models.tokens import identifier

Rearrangement = Callable[[NDArray[Any]], NDArray[Any]]


def names_of(dataset: Dataset) -> list[str]:
    return [column.name for column in dataset.table.columns]


def free_name(wanted: str, taken: Collection[str]) -> str:
    """A name that neither the table nor a formula can take for another column's."""
    spellings = {identifier(name) or name for name in taken}
    candidates = (wanted if n == 1 else f"{wanted} {n}" for n in count(1))
    return next(name for name in candidates if (identifier(name) or name) not in spellings)


def blank(like: NDArray[Any], rows: int) -> NDArray[Any]:
    """Empty cells of the same kind: NaN, no text, or not excluded."""
    return np.full(rows, np.nan) if like.dtype.kind == "f" else np.zeros(rows, like.dtype)


def is_blank(values: NDArray[Any]) -> Mask:
    found: Mask = np.isnan(values) if values.dtype.kind == "f" else values == ""
    return found


def with_column(dataset: Dataset, index: int, column: Column) -> Dataset:
    columns = list(dataset.table.columns)
    columns[index] = column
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


def with_column_inserted(dataset: Dataset, index: int, column: Column) -> Dataset:
    columns = list(dataset.table.columns)
    columns.insert(index, column)
    dataset = with_columns(dataset, columns)
    return replace(dataset, names_in_source={**dataset.names_in_source, column.name: ""})


def with_rows(dataset: Dataset, rearrange: Rearrangement) -> Dataset:
    """Does the same to every column and to the exclusions, so that rows stay whole."""
    columns = tuple(replace(each, values=rearrange(each.values)) for each in dataset.table.columns)
    table = replace(dataset.table, columns=columns)
    return replace(with_exclusions(dataset, rearrange), table=table)


def with_exclusions(dataset: Dataset, rearrange: Rearrangement) -> Dataset:
    """Past fits' exclusions move too, so that going back to one leaves out the same points."""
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
    return replace(dataset, excluded=moved[id(dataset.excluded)], fits=fits)
