"""Unused columns that look like further curves, though their headers do not say so."""

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.curves import end_of_curves
from curvewright.data.roles import guess_sigmas
from curvewright.data.table import Role
from curvewright.data.uncertainties import SAMPLE_SIZE
from curvewright.project.dataset import Dataset
from curvewright.project.edits.calibration_edits import spare_columns

_FEWEST_POINTS = 4
_MOST_COLUMNS = 24
_SIZES_APART = 10
_LEAST_CORRELATION = 0.6


def likely_curves(dataset: Dataset) -> list[str]:
    """Those to the right of a lone Y that have its unit and size, and rise and fall with it."""
    y, places = dataset.column(Role.Y), dataset.table.places
    parts = dataset.setup.members, dataset.series.measured, dataset.variables, dataset.of_table
    if not (y and y.is_numeric and all(len(each) == 1 for each in parts)):
        return []
    if dataset.sheet.listing or len(spare := spare_columns(dataset)) > _MOST_COLUMNS:
        return []
    errors = {dataset.table.columns[at].name for at in guess_sigmas(dataset.table).values()}
    end = end_of_curves(dataset.table, places[dataset.variables[0]], places[y.name])
    step = 1 + dataset.table.row_count // SAMPLE_SIZE
    return [
        each.name
        for each in spare
        if each.unit == y.unit
        and places[y.name] < places[each.name] < end
        and each.name not in errors
        if _are_alike(y.values[::step], each.values[::step])
    ]


def _are_alike(first: Floats, second: Floats) -> bool:
    pair = np.array([first, second])[:, np.isfinite(first) & np.isfinite(second)]
    if pair.shape[1] < _FEWEST_POINTS:
        return False
    with np.errstate(all="ignore"):
        spans, correlation = np.ptp(pair, axis=1), np.corrcoef(pair)[0, 1]
        # A column that was worked out from Y is no measurement of its own.
        is_related = _LEAST_CORRELATION < correlation < 1 - 1e-6
        return bool(is_related and spans.max() < _SIZES_APART * spans.min())
