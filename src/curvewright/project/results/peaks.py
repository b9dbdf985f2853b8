"""The columns of a table of peaks, with their units."""

from typing import NamedTuple

import numpy as np

from curvewright.analysis.peaks.components import Estimate, peak_roots, peak_table
from curvewright.arrays import Floats
from curvewright.data.table import Role
from curvewright.fitting.observations import Noise
from curvewright.fitting.result import FitResult
from curvewright.project.dataset import Dataset
from curvewright.project.error_inputs import is_titled_as_counts

CENTRE, HEIGHT, FWHM, AREA, COUNTS = "Centre", "Height", "FWHM", "Area", "Counts"
_NEARBY = 20
"""Rows on each side of a peak, whose steps give the width of a channel."""
_GAP = 1.75
"""A step of so many usual ones has a row missing."""


class PeakColumn(NamedTuple):
    name: str
    unit: str
    values: Floats
    errors: Floats
    roots: Floats
    """F, with a row for each peak, such that the covariance of the values is F·Fᵀ."""

    @property
    def estimates(self) -> list[Estimate]:
        return list(map(Estimate, self.values.tolist(), self.errors.tolist()))


def peak_units(dataset: Dataset) -> dict[str, str]:
    """Of the columns that any peak has."""
    x, y = (column.unit if (column := dataset.column(role)) else "" for role in (Role.X, Role.Y))
    factors = [f"({unit})" if "/" in unit and x and y else unit for unit in (y, x) if unit]
    return {CENTRE: x, HEIGHT: y, FWHM: x, AREA: "·".join(factors)}


def peak_columns(dataset: Dataset, result: FitResult) -> list[PeakColumn]:
    """From left to right. Where Y is counted and X is no channel number, the counts come last."""
    peaks, roots = peak_table(result), peak_roots(result)
    estimates = np.reshape([[p.centre, p.height, p.fwhm, p.area] for p in peaks], (-1, 4, 2))
    columns = [
        PeakColumn(name, unit, estimates[:, at, 0].copy(), estimates[:, at, 1].copy(), roots[:, at])
        for at, (name, unit) in enumerate(peak_units(dataset).items())
    ]
    centre, *_, area = columns
    if (widths := _channel_widths(dataset, result, centre.values)) is not None:
        counts = area.values / widths, area.errors / widths, area.roots / widths[:, None]
        columns.append(PeakColumn(COUNTS, "", *counts))
    return columns


def _channel_widths(dataset: Dataset, result: FitResult, at: Floats) -> Floats | None:
    """How much of X one row covers there, which a curved calibration makes vary."""
    x, y = dataset.column(Role.X), dataset.column(Role.Y)
    is_counted = result.noise == Noise.POISSON or (result.uneven and result.uneven.is_counted)
    if not (x and y and (is_counted or is_titled_as_counts(y))):
        return None
    places = np.unique(x.values[np.isfinite(x.values)])
    steps = np.diff(places)
    if len(steps) < 2 or np.median(steps) == 1:
        return None
    # The median of the steps nearby is not misled by a gap, and their mean not by a rounded X.
    nearby = np.searchsorted(places, at)[:, None] + np.arange(-_NEARBY, _NEARBY)
    local = steps[nearby.clip(0, len(steps) - 1)]
    is_plain = local < _GAP * np.median(local, axis=1, keepdims=True)
    return np.asarray(local.mean(axis=1, where=is_plain))
