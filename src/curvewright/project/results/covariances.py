"""Tells the formulas and the fits of a table of results how those results are correlated."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats, read_only
from curvewright.data.table import Role
from curvewright.fitting.covariance import MAX_POINTS
from curvewright.project.dataset import Dataset
from curvewright.project.results.correlations import Shifts
from curvewright.project.state import Covariance, ErrorKind, Series
from curvewright.project.table import computed

_FROM_THE_FIT = "the fit that this table follows"
_TELLING_CORRELATION = 0.1
"""Summed over a row's partners. Below it, no error of a further fit changes by more than 5%."""

ShiftsOf = Callable[[str], Shifts | None]
"""Of a column, in the table's order and as shares of its errors. None unless it holds results."""


def with_directions(dataset: Dataset, shifts_of: ShiftsOf) -> Dataset:
    """For a formula such as ``Vm/K``, whose parts come from one fit."""
    listing, wanted = dataset.sheet.listing, set[str]()
    assert listing is not None
    for name in (name for name, how in dataset.computed.items() if how.formula):
        parts = computed.ancestors_of(dataset, name) & dataset.sheet.copied & dataset.sigmas.keys()
        wanted |= parts if len(parts) > 1 else set()
    found = {name: read_only(it.within) for name in wanted if (it := shifts_of(name))}
    old = listing.directions
    if found.keys() == old.keys() and all(np.array_equal(found[it], old[it]) for it in old):
        return dataset
    return dataset.with_sheet(listing=replace(listing, directions=found))


def with_covariances(dataset: Dataset, shifts_of: ShiftsOf) -> Dataset:
    """A series whose values are correlated gets their matrix, unless it has the user's own."""

    def edit(series: Series) -> Series:
        old, kind = series.covariance, series.errors.kind
        if old and old.source != _FROM_THE_FIT and kind != ErrorKind.AUTOMATIC:
            return series
        pair = [*series.named(Role.Y), *series.named(Role.SIGMA_Y)]
        matrix = _matrix(dataset, shifts_of, *pair) if len(pair) == 2 else None
        if matrix is None:
            kind = ErrorKind.AUTOMATIC if kind == ErrorKind.COVARIANCE else kind
            errors = replace(series.errors, kind=kind)
            return replace(series, errors=errors, covariance=None) if old else series
        new = Covariance(read_only(matrix), np.arange(len(matrix), dtype=float), _FROM_THE_FIT)
        return series if old and old.digest == new.digest else replace(series, covariance=new)

    return dataset.with_each_series(edit)


def with_covariances_kept(dataset: Dataset) -> Dataset:
    """For a table that follows no more: they become as if the user had given them."""

    def edit(series: Series) -> Series:
        if series.covariance is None or series.errors.kind != ErrorKind.AUTOMATIC:
            return series
        return replace(series, errors=replace(series.errors, kind=ErrorKind.COVARIANCE))

    return dataset.with_each_series(edit)


def _matrix(dataset: Dataset, shifts_of: ShiftsOf, y: str, sigma: str) -> Floats | None:
    """None where the rows have next to nothing in common."""
    if computed.sigma_columns(dataset).get(y) != sigma or dataset.table.row_count > MAX_POINTS:
        return None
    total: dict[Hashable, Floats] = {}
    for name, error in computed.shifts_of(dataset, y).items():
        if shifts := shifts_of(name):
            for cause, share in shifts.across.items():
                total[cause] = total.get(cause, 0) + np.nan_to_num(error * share)
    if not total:
        return None
    # What they have in common through a calibration reaches the fit by another way.
    errors = np.nan_to_num(computed.own_sigma(dataset, y))
    shares = np.array([*total.values()]) / np.where(errors > 0, errors, np.inf)
    correlation = shares.T @ shares
    np.fill_diagonal(correlation, 0)
    if np.abs(correlation).sum(axis=1).max() < _TELLING_CORRELATION:
        return None
    return np.asarray((correlation + np.eye(len(errors))) * errors * errors[:, None])
