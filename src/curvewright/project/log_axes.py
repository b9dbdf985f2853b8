"""Which axes are logarithmic until the user says otherwise."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.complex_columns import is_frequency, spans_decades
from curvewright.data.curves import CONCENTRATION
from curvewright.data.table import Column, Role
from curvewright.models.measured import Part
from curvewright.project.dataset import Dataset

_DOSE = re.compile(r"(?i)dos[ei]|conc|konz|dilut|verdünn|tit(?:er|re)|^\[.+\]")
_SUBSTRATE = re.compile(r"(?i)substrat|^\[?S\]?$")
_RATE = re.compile(r"(?i)^v[0o₀i]?$|\brate\b|velocity")
_TIME = re.compile(r"(?i)^t$|time|zeit|temps|^(?:day|hour|minute|second|year|week)")
_TIME_UNIT = re.compile(r"[fpnµμum]?s|(?i:sec|second|min|minute|h|hr|hour|d|day|week|yr|year)s?")
_SWEEP, _DOSES, _ANYTHING, _TIMES = 30.0, 60.0, 1e3, 1e4
"""The least ratio of the largest x to the smallest. Enzyme kinetics are read on a linear axis, and
times too, unless that would leave most points on its edge."""
_LEAST_LEVELS = 4
_MOST_UNEVEN = 0.2
"""How far the levels of x may lie from even steps on a log axis, as a share of its length."""
_STRAIGHT = 0.998
"""The correlation of a calibration line, which a log axis would bend."""
_SAMPLE = 5000


def with_suited_axes(dataset: Dataset, before: Dataset | None = None) -> Dataset:
    """For a table that has just been read, or that plots other columns than ``before``.

    An axis that the user has switched stays as it is.
    """
    changes: dict[str, Any] = {
        name: needs(dataset)
        for name, needs in (("log_x", needs_log_x), ("log_y", _needs_log_y))
        if before is None or getattr(before.figure, name) == needs(before)
    }
    figure = replace(dataset.figure, **changes)
    return dataset if figure == dataset.figure else dataset.with_figure(setup=figure)


def _needs_log_y(dataset: Dataset) -> bool:
    """The magnitude of a Bode plot does."""
    y, is_magnitude = dataset.column(Role.Y), dataset.measured.parts[:1] == (Part.MAGNITUDE,)
    return bool(y and is_magnitude and spans_decades(y.values) and needs_log_x(dataset))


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
    is_geometric = span >= np.log(_least_ratio(x, y, levels)) and unevenness < _MOST_UNEVEN * span
    return bool(is_geometric) and not _is_straight(across[known], up[known])


def _least_ratio(x: Column, y: Column, levels: Floats) -> float:
    if is_frequency(x):
        return _SWEEP
    if _TIME.search(x.name) or _TIME_UNIT.fullmatch(x.unit):
        return np.inf if levels[0] == 0 else _TIMES
    is_dose = _DOSE.search(x.name) or CONCENTRATION.fullmatch(x.unit)
    is_kinetics = _SUBSTRATE.search(x.name) or _RATE.search(y.name)
    return _DOSES if is_dose and not is_kinetics else _ANYTHING


def _is_straight(x: Floats, y: Floats) -> bool:
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(x, y)[0, 1]) > _STRAIGHT)
