"""What an assay reports of its standard curve: unknowns, limits of detection, and recovery."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from curvewright.analysis.needs import require
from curvewright.analysis.uncertainty.bands import NoiseLevel
from curvewright.analysis.uncertainty.calibration import Roots, fitted_range, roots_of, with_errors
from curvewright.analysis.uncertainty.study import Study
from curvewright.arrays import Floats
from curvewright.data.given import as_numbers
from curvewright.errors import InputError
from curvewright.fitting.result import FitResult

DETECTION, QUANTIFICATION = 3.3, 10.0
"""Standard deviations of a blank, as in the guideline ICH Q2."""
_END = 0.01
"""The share of the range over which an end of the curve is seen to rise or fall."""


class Mark(StrEnum):
    NONE = ""
    ABOVE = "above"
    """The curve never gets as far as the reading, on the side of high x."""
    BELOW = "below"
    EXTRAPOLATED = "extrapolated"
    AMBIGUOUS = "ambiguous"
    """The curve meets the reading more than once."""
    UNDETECTED = "below LOD"
    UNQUANTIFIED = "below LOQ"


class Limits(NamedTuple):
    """In the unit of x. Each is NaN where the curve has no blank, or never gets so far from it."""

    detection: float
    quantification: float
    blank: float
    """The curve at x = 0."""
    sigma: float
    """Of one reading of the lowest standard, by the fit's picture of the noise."""


@dataclass(frozen=True, eq=False)
class Unknowns:
    """One for each reading, times its dilution. NaN where the curve gives no single x."""

    x: Floats
    error: Floats
    marks: tuple[Mark, ...]
    own: Floats
    """The part of ``error`` that is the reading's: the ``sigma`` for a fit of these values."""
    shared: Floats
    """The part that is the curve's, with a column for each independent error: ``shared_y``."""


class Recovery(NamedTuple):
    """One for each fitted standard but the blanks."""

    rows: tuple[int, ...]
    nominal: Floats
    found: Floats
    percent: Floats


def sole_root(
    result: FitResult, fitted: tuple[float, float], y: Floats, roots: Roots
) -> tuple[Floats, Floats]:
    """Each reading's x, and how many it has. Beyond the fitted points, only the way that the curve
    was going counts: past a pole or a turn, it meets readings that no sample could give."""
    low, high = fitted
    inward = _END * (high - low)
    heights = result.model.evaluate(
        [np.array([low, low + inward, high - inward, high])], result.values
    )
    is_high, reading = roots.x > high, y[roots.reading]
    rise = np.where(is_high, heights[3] - heights[2], heights[1] - heights[0])
    onward = np.where(is_high, reading - heights[3], heights[0] - reading) * rise > 0
    is_same_way = result.model.slope([roots.x], result.values) * rise > 0
    kept = ~roots.extrapolated | (onward & is_same_way) | ~np.isfinite(rise)
    counts = np.bincount(roots.reading[kept], minlength=len(y))
    x = np.full(len(y), np.nan)
    x[roots.reading[kept]] = roots.x[kept]
    return np.where(counts == 1, x, np.nan), counts.astype(float)


def read_off(
    noise: NoiseLevel, fitted: tuple[float, float], y: Floats, within: tuple[float, float] | None
) -> tuple[Floats, Floats]:
    """As ``sole_root``. In a range that the user has given, every root counts."""
    roots = roots_of(noise, fitted, y, within=within)
    if within is None:
        with np.errstate(all="ignore"):
            return sole_root(noise.result, fitted, y, roots)
    return np.where(roots.counts == 1, roots.nth().value, np.nan), roots.counts.astype(float)


def _curve_of(study: Study) -> tuple[NoiseLevel, tuple[float, float]]:
    require("calibrate", study.result)
    study = study.of_output()
    return NoiseLevel.of(study.result, study.request.data), fitted_range(study)


def detection_limits(study: Study) -> Limits:
    """The x at which the curve lies 3.3σ and 10σ from the blank: 3.3σ/slope for a line."""
    noise, (low, high) = _curve_of(study)
    blank, lowest, highest = (result := noise.result).model.evaluate(
        [np.array([0, low, high])], result.values
    )
    with np.errstate(all="ignore"):
        sigma = float(noise.of_y(np.array([low]), np.array([lowest]))[0])
    if not (0 <= low < high and math.isfinite(blank + highest) and sigma > 0):
        return Limits(math.nan, math.nan, math.nan, math.nan)
    levels = blank + np.sign(highest - blank) * sigma * np.array([DETECTION, QUANTIFICATION])
    x = roots_of(noise, (low, high), levels, within=(0.0, high)).nth().value
    return Limits(float(x[0]), float(x[1]), float(blank), sigma)


def recovery(study: Study) -> Recovery:
    """Each standard's reading is read back off the curve, as an unknown's would be."""
    data = study.of_output().request.data
    points = np.flatnonzero((data.x[0] != 0) & np.isfinite(data.x[0]))
    nominal, found = data.x[0][points], read_off(*_curve_of(study), data.y[points], None)[0]
    return Recovery(data.table_rows(points), nominal, found, 100 * found / nominal)


def dilution_factors(dilution: Floats) -> Floats:
    """A tenfold dilution may be written as 10 or as 0.1."""
    if (dilution <= 0).any() or np.isinf(dilution).any():
        raise InputError("A dilution must be above zero. Give 1 for a sample that is undiluted.")
    return dilution if (dilution > 1).any() else 1 / dilution


def mean_readings(replicates: Floats) -> tuple[Floats, Floats]:
    """The mean of each row, and how many readings it has."""
    counts = np.sum(~np.isnan(replicates), axis=1, dtype=float)
    with np.errstate(all="ignore"):
        return np.nansum(replicates, axis=1) / counts, counts


def unknowns(
    study: Study,
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    dilution: ArrayLike = 1.0,
    within: tuple[float, float] | None = None,
) -> Unknowns:
    """A reading with no ``sigma`` is as noisy as the standards near it.

    ``y`` may have a column for each replicate. ``sigma`` is then that of one of them.
    """
    noise, (low, high) = _curve_of(study)
    result, table = noise.result, as_numbers("The list of readings", y)
    means, replicates = mean_readings(table if table.ndim == 2 else table.reshape(-1, 1))
    readings, given = with_errors(means, math.nan if sigma is None else sigma)
    factors = dilution_factors(with_errors(means, dilution, "dilution")[1])
    x, counts = read_off(noise, (low, high), readings, within)
    limits, slack = detection_limits(study), 1e-9 * (high - low)
    first, last = result.model.evaluate([np.array([low, high])], result.values)
    is_missed = (counts == 0) & ~np.isnan(readings)
    reasons = {
        Mark.ABOVE: is_missed & ((readings > (first + last) / 2) == (last > first)),
        Mark.BELOW: is_missed,
        Mark.AMBIGUOUS: counts > 1,
        Mark.EXTRAPOLATED: (x < low - slack) | (x > high + slack),
        Mark.UNDETECTED: x < limits.detection,
        Mark.UNQUANTIFIED: x < limits.quantification,
    }
    marks = np.select([*reasons.values()], [each.value for each in reasons], "")
    with np.errstate(all="ignore"):
        gain = np.where(np.isnan(x), np.nan, factors / result.model.slope([x], result.values))
        own = np.abs(gain) * np.where(np.isnan(given), noise.of_y(x, readings), given)
        own /= np.sqrt(replicates)
        shared = -(result.covariance_root.T @ result.model.jacobian([x], result.values) * gain).T
    error = np.hypot(own, np.hypot.reduce(shared, axis=1, initial=0.0))
    return Unknowns(x * factors, error, tuple(map(Mark, marks)), own, shared)
