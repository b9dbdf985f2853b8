"""A data set's rows as points: where they are, and whether the fit uses them."""

from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.fitting.noise.law import Form, NoiseLaw, law_behind
from curvewright.plotting.points import ErrorBars, Kind, Points
from curvewright.plotting.scene.means import as_means
from curvewright.project.dataset import Dataset
from curvewright.project.error_inputs import NOISES, errors_in_effect, trials_of
from curvewright.project.fingerprints import current_result
from curvewright.project.inputs import (
    column_sigma,
    held_out_rows,
    included_rows,
    sigma_of,
    y_errors_of,
)
from curvewright.project.replicates import each_replicate
from curvewright.project.state import ErrorKind

_BARS = {
    ErrorKind.REPLICATES: ErrorBars.SPREAD,
    ErrorKind.OF_CURVE: ErrorBars.OF_CURVE,
    **dict.fromkeys(NOISES, ErrorBars.COUNTS),
}


def drawn_points(dataset: Dataset) -> Points:
    """The points, or their means if the figure shows those."""
    return points_of(dataset).by_output(lambda it: as_means(it, dataset.figure.replicates))


def points_of(dataset: Dataset) -> Points:
    """Empty until the data set has numbers in the roles X and Y."""
    count, discounted = dataset.table.row_count, np.array(_discounted(dataset), np.intp)
    columns = []
    for at, each in enumerate(each_replicate(dataset).values()):
        own = _of_one_column(each, discounted[discounted // max(count, 1) == at] - at * count)
        columns.append(replace(own, rows=own.rows + at * count) if at else own)
    # The replicates are those of the first output.
    first = len(columns) - len(dataset.series.outputs[1:])
    return Points.of_outputs([Points.joined(columns[:first]), *columns[first:]])


def _of_one_column(dataset: Dataset, discounted: Indices) -> Points:
    x_columns, y_column = dataset.columns(Role.X), dataset.column(Role.Y)
    if not x_columns or y_column is None or not all(c.is_numeric for c in (*x_columns, y_column)):
        return replace(Points.of([], []), variables=(np.empty(0),) * max(len(x_columns), 1))
    x, y = x_columns[0].values, y_column.values
    kinds = np.full(len(y), Kind.USED, np.int8)
    if (infinite := np.isinf(x)).any():
        kinds[infinite] = np.where(x[infinite] < 0, Kind.FAR_LEFT, Kind.FAR_RIGHT)
    if (held := held_out_rows(dataset)) is not None:
        kinds[held] = Kind.HELD_OUT
    kinds[discounted] = Kind.DISCOUNTED
    if any(dataset.series.ranges):
        kinds[~included_rows(dataset)] = Kind.OUTSIDE
    if dataset.excluded is not None:
        kinds[dataset.excluded] = Kind.EXCLUDED
    try:
        sigma = sigma_of(dataset)
    except InputError:
        sigma = None
    try:
        sigma_x = column_sigma(dataset, Role.X)
    except InputError:
        sigma_x = None
    middle, law, trials, errors = None, None, trials_of(dataset), errors_in_effect(dataset)
    if errors.kind in NOISES:
        y, middle, sigma = _count_bars(y, trials)
    elif sigma is not None and errors.kind != ErrorKind.COVARIANCE:
        given = y_errors_of(dataset)
        if "sigma_minus" in given:
            middle = y + (given["sigma"] - given["sigma_minus"]) / 2
        elif "percent" in given:
            law = NoiseLaw(
                Form.ADDED, errors.constant if "sigma" in given else 0.0, errors.percent / 100
            )
        elif errors.kind == ErrorKind.OF_CURVE:
            law = law_behind(sigma, y)
    points = Points(
        np.arange(len(y)),
        tuple(column.values for column in x_columns),
        y,
        _bar_lengths(sigma),
        _bar_lengths(sigma_x),
        kinds,
        middle,
        trials,
        errors.use_x,
        _BARS.get(errors.kind, ErrorBars.GIVEN),
        law,
        errors.bin_width,
    )
    placed = np.isfinite(y) & ~np.isnan(x)
    if dataset.in_group is not None:
        placed &= dataset.in_group
    return points if placed.all() else points.subset(placed)


def same_points(one: Dataset, other: Dataset) -> bool:
    return (
        one.table is other.table
        and one.series.excluded is other.series.excluded
        and one.series.excluded_cells is other.series.excluded_cells
        and (one.series.group, one.series.roles) == (other.series.group, other.series.roles)
        and one.series.is_complex == other.series.is_complex
        and one.figure.replicates == other.figure.replicates
        and one.covariance is other.covariance
        and _discounted(one) is _discounted(other)
        and one.model.penalty == other.model.penalty
        and one.hold_out == other.hold_out
        and (one.errors, one.series.ranges) == (other.errors, other.series.ranges)
    )


def _discounted(dataset: Dataset) -> tuple[int, ...]:
    record = dataset.record
    if record is None or not record.result.discounted or current_result(dataset) is None:
        return ()
    return record.result.discounted


def _count_bars(counts: Floats, trials: Floats | None) -> tuple[Floats, Floats, Floats]:
    """The heights, and the middle and half-length of each 1σ score interval (Wilson, 1927).

    Such a bar reaches the curve exactly when the point's pull is within 1. Empty bins get one.
    """
    with np.errstate(all="ignore"):
        if trials is None:
            variance = counts + 0.25
            return counts, counts + 0.5, np.sqrt(variance, out=variance)
        half = np.sqrt(counts * (1 - counts / trials) + 0.25) / (trials + 1)
        # Every single outcome has the same bar, which would only hide the curve.
        return counts / trials, (counts + 0.5) / (trials + 1), np.where(trials > 1, half, np.nan)


def _bar_lengths(errors: Floats | None) -> Floats | None:
    """NaN, which draws no bar, where the value cannot be an uncertainty."""
    if errors is None:
        return None
    if errors.min(initial=1) > 0 and errors.max(initial=1) < np.inf:
        return errors
    return np.where((errors > 0) & (errors < np.inf), errors, np.nan)
