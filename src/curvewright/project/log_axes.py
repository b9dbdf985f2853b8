"""Which axes are logarithmic until the user says otherwise."""

import re
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.complex_columns import is_frequency, spans_decades
from curvewright.data.curves import CONCENTRATION
from curvewright.data.table import Column, Role
from curvewright.models.measured import Part
from curvewright.project.dataset import Dataset

_DOSE = re.compile(r"(?i)dos[ei]|conc|konz|dilut|verdünn|tit(?:er|re)|^\[.+\]")
_SUBSTRATE = re.compile(r"(?i)substrat|^\[?S\]?$")
_TIME = re.compile(r"(?i)^t$|time|zeit|temps|^(?:day|hour|minute|second|year|week)")
_TIME_UNIT = re.compile(r"[fpnµμum]?s|(?i:sec|second|min|minute|h|hr|hour|d|day|week|yr|year)s?")
_SWEEP, _DOSES, _ANYTHING, _TIMES = 30.0, 50.0, 1e3, 1e4
"""The least ratio of the largest x to the smallest. Enzyme kinetics are read on a linear axis, and
times too, unless that would leave most points on its edge."""
_LEAST_LEVELS = 4
_MOST_UNEVEN = 0.2
"""How far the levels of x may lie from even steps on a log axis, as a share of its length."""
_STRAIGHT = 0.998
"""The correlation of a calibration line, which a log axis would bend."""
_SAMPLE = 5000


def with_suited_axes(dataset: Dataset) -> Dataset:
    """For a table that has just been read."""
    y, parts, log_x = dataset.column(Role.Y), dataset.measured.parts, needs_log_x(dataset)
    log_y = bool(log_x and y and parts[:1] == (Part.MAGNITUDE,) and spans_decades(y.values))
    figure = replace(dataset.figure, log_x=log_x, log_y=log_y)
    return dataset if figure == dataset.figure else dataset.with_figure(setup=figure)


def with_x_axis_followed(before: Dataset, dataset: Dataset) -> Dataset:
    """Another X gets the axis that suits it, unless the user has chosen one."""
    if before.figure.log_x != needs_log_x(before) or needs_log_x(dataset) == dataset.figure.log_x:
        return dataset
    return dataset.with_figure(setup=replace(dataset.figure, log_x=not dataset.figure.log_x))


def needs_log_x(dataset: Dataset) -> bool:
    """Whether x spans decades in steps of a like factor, as a dilution series or a sweep does."""
    x, y = dataset.column(Role.X), dataset.column(Role.Y)
    if not (x and y and x.is_numeric and y.is_numeric) or len(dataset.variables) > 1:
        return False
    if dataset.measured.parts and is_frequency(x) and spans_decades(x.values):
        return True
    step = 1 + len(x.values) // _SAMPLE
    across, up = x.values[::step], y.values[::step]
    known = np.isfinite(across) & np.isfinite(up)
    levels = np.unique(across[known])
    logs = np.log(levels[levels > 0])
    if len(logs) < _LEAST_LEVELS or levels[0] < 0:
        return False
    span = logs[-1] - logs[0]
    unevenness = np.abs(logs - np.linspace(logs[0], logs[-1], len(logs))).max()
    is_geometric = span >= np.log(_least_ratio(x, levels)) and unevenness < _MOST_UNEVEN * span
    return bool(is_geometric) and not _is_straight(across[known], up[known])


def _least_ratio(x: Column, levels: Floats) -> float:
    if is_frequency(x):
        return _SWEEP
    if _TIME.search(x.name) or _TIME_UNIT.fullmatch(x.unit):
        return np.inf if levels[0] == 0 else _TIMES
    is_dose = _DOSE.search(x.name) or CONCENTRATION.fullmatch(x.unit)
    return _DOSES if is_dose and not _SUBSTRATE.search(x.name) else _ANYTHING


def _is_straight(x: Floats, y: Floats) -> bool:
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(x, y)[0, 1]) > _STRAIGHT)
