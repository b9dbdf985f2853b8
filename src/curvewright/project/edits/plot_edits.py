"""Edits to which points are fitted, and to how the plot looks."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from curvewright.arrays import Indices, read_only
from curvewright.project.dataset import Dataset
from curvewright.project.state import FigureSetup, Series


def set_excluded(dataset: Dataset, points: Indices, excluded: bool) -> Dataset:
    """Points are numbered by row, and on from Y into each replicate.

    Where a row holds other points of the fit too, these stay as they are.
    """
    names, count = dataset.series.measured, dataset.table.row_count
    if len(names) < 2 and not dataset.has_further_y:
        return set_rows_excluded(dataset, points, excluded)
    for column, name in enumerate(names):
        rows = points[points // count == column] % count
        dataset = set_cells_excluded(dataset, [name], rows, excluded)
    return dataset


def set_rows_excluded(dataset: Dataset, rows: Indices, excluded: bool) -> Dataset:
    after = _switched(dataset.series.excluded, rows, excluded)
    if after is not dataset.series.excluded:
        dataset = dataset.with_points(excluded=after)
    return (
        dataset if excluded else _with_cells(dataset, dataset.excluded_in_all_groups, rows, False)
    )


def set_cells_excluded(
    dataset: Dataset, names: Collection[str], rows: Indices, excluded: bool
) -> Dataset:
    """In these columns of Y. The other cells of an excluded row stay out."""
    whole = dataset.series.excluded
    if not excluded and whole is not None and len(freed := np.intersect1d(whole, rows)):
        dataset = dataset.with_points(excluded=_switched(whole, freed, False))
        columns = {name for each in dataset.siblings for name in each.series.measured}
        dataset = _with_cells(dataset, columns, freed, True)
    return _with_cells(dataset, names, rows, excluded)


def _with_cells(dataset: Dataset, names: Collection[str], rows: Indices, excluded: bool) -> Dataset:
    ids = {each.series.id for each in dataset.siblings} if names else set()

    def edit(series: Series) -> Series:
        old = series.excluded_cells
        own = (name for name in {*series.measured, *old} if name in names and series.id in ids)
        new = {name: _switched(old.get(name), rows, excluded) for name in own}
        if all(each is old.get(name) for name, each in new.items()):
            return series
        cells = {name: each for name, each in {**old, **new}.items() if each is not None}
        return replace(series, excluded_cells=cells)

    return dataset.with_each_series(edit) if ids else dataset


def _switched(before: Indices | None, rows: Indices, excluded: bool) -> Indices | None:
    """The same object if nothing changes."""
    old = rows[:0] if before is None else before
    mask = np.zeros(1 + max(old.max(initial=0), rows.max(initial=0)), bool)
    mask[old] = True
    if (mask[rows] == excluded).all():
        return before
    mask[rows] = excluded
    return read_only(np.flatnonzero(mask)) if mask.any() else None


def all_excluded(dataset: Dataset, points: Indices) -> bool:
    mask = dataset.excluded_points
    return mask is not None and bool(mask[points].all())


def all_cells_excluded(dataset: Dataset, names: Collection[str], rows: Indices) -> bool:
    """With no names, it asks about whole rows."""
    whole = dataset.series.excluded
    rest = rows if whole is None else np.setdiff1d(rows, whole, assume_unique=True)
    if not names:
        return not len(rest)
    cells = dataset.excluded_in_all_groups
    return all(np.isin(rest, cells.get(name, rows[:0])).all() for name in names)


def include_all(dataset: Dataset) -> Dataset:
    return set_rows_excluded(dataset, np.arange(dataset.table.row_count), False)


def set_fit_range(dataset: Dataset, ends: tuple[float, float] | None) -> Dataset:
    """The ends may come in either order."""
    ordered = None if ends is None else (float(min(ends)), float(max(ends)))
    return dataset if ordered == dataset.fit_range else dataset.with_points(fit_range=ordered)


def set_figure(dataset: Dataset, figure: FigureSetup) -> Dataset:
    return dataset if figure == dataset.figure else dataset.with_figure(setup=figure)
