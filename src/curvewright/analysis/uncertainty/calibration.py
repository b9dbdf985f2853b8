"""Reads a fitted curve forwards, from x to y, and backwards, from a reading to every x."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from curvewright.analysis.needs import require
from curvewright.analysis.uncertainty.bands import NoiseLevel
from curvewright.analysis.uncertainty.study import Study
from curvewright.arrays import Floats, Indices, Mask
from curvewright.data.given import as_numbers
from curvewright.errors import InputError
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.result import FitResult, Prediction
from curvewright.models.model import blocks

MOST_ROOTS = 20_000_000
_GRID, _FINEST_GRID = 4096, 1 << 20
_WIDENINGS = (1.0, 100.0)
"""In widths of the data, on each side."""
_BLOCK = 32_768

_Function = Callable[[Floats], Floats]
_Progress = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Roots:
    """Every x at which the curve meets a reading, in the order of the readings and then of x."""

    x: Floats
    error: Floats
    """From the curve's uncertainty and the reading's own."""
    extrapolated: Mask
    """True where x is outside the range of the fitted points."""
    reading: Indices
    """Which reading each belongs to."""
    counts: Indices
    """How many each reading has."""

    def nth(self, index: int = 0) -> Prediction:
        """For each reading, its root of this number. NaN where it has none."""
        has = self.counts > index
        positions = (np.cumsum(self.counts) - self.counts + index)[has]
        found = np.full((2, len(has)), np.nan)
        found[:, has] = self.x[positions], self.error[positions]
        return Prediction(*found)


def convert(study: Study, x: ArrayLike, sigma: ArrayLike = 0.0) -> Prediction:
    """The curve at each x, whose own error is ``sigma``."""
    require("calibrate", result := study.of_output().result)
    places, own = with_errors(x, sigma)
    found = np.empty((2, len(places)))
    with fitting_numerics():
        for block in blocks(len(places), _BLOCK):
            study.advance(block.start / len(places))
            value, error = result.predict(places[block])
            if own[block].any():
                error = np.hypot(
                    error, own[block] * result.model.slope([places[block]], result.values)
                )
            found[:, block] = np.where(np.isnan(places[block]), np.nan, [value, error])
    return Prediction(*found)


def invert(
    study: Study,
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    within: tuple[float, float] | None = None,
) -> Roots:
    """Without ``sigma``, a reading is as noisy as the fitted points near it.

    Without ``within``, roots are sought among the fitted points, and further out only for a
    reading that has none there.
    """
    require("calibrate", study.result)
    study = study.of_output()
    noise = NoiseLevel.of(study.result, study.request.data)
    return roots_of(noise, fitted_range(study), y, sigma, within, study.advance)


def roots_of(
    noise: NoiseLevel,
    fitted: tuple[float, float],
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    within: tuple[float, float] | None = None,
    advance: _Progress = lambda _: None,
) -> Roots:
    """``invert``, for a fit of which only its noise and the range of its points are kept."""
    result, (low, high) = noise.result, fitted
    readings, own = with_errors(y, 0.0 if sigma is None else sigma)
    ranges = [(low - k * (high - low), high + k * (high - low)) for k in (0, *_WIDENINGS)]
    if within is not None:
        start, end = np.where(np.isfinite(within), within, ranges[-1]).tolist()
        ranges = [(start, end)]
    if not ranges[0][0] < ranges[0][1]:
        raise InputError("The range in which to look for x must have some width.")
    wanted = np.flatnonzero(np.isfinite(readings))
    owners, roots = [np.empty(0, np.intp)], [np.empty(0)]
    with fitting_numerics():
        for ends in ranges:
            if len(wanted):
                which, x = _roots(result, readings[wanted], ends, advance)
                owners.append(wanted[which])
                roots.append(x)
                wanted = wanted[np.bincount(which, minlength=len(wanted)) == 0]
        reading, x = np.concatenate(owners), np.concatenate(roots)
        order = np.argsort(reading, kind="stable")
        reading, x = reading[order], x[order]
        error = np.empty(len(x))
        for block in blocks(len(x), _BLOCK):
            advance(0.8 + 0.2 * block.start / len(x))
            curve, band = result.predict(x[block])
            spread = noise.of_y(x[block], curve) if sigma is None else own[reading[block]]
            slope = result.model.slope([x[block]], result.values)
            error[block] = np.hypot(band, spread) / np.abs(slope)
    slack = 1e-9 * (high - low)
    outside = (x < low - slack) | (x > high + slack)
    return Roots(x, error, outside, reading, np.bincount(reading, minlength=len(readings)))


def fitted_range(study: Study) -> tuple[float, float]:
    x = study.request.data.x[0]
    x = x[np.isfinite(x)]
    return (float(x.min()), float(x.max())) if len(x) else (0.0, 0.0)


def with_errors(values: ArrayLike, sigma: ArrayLike, name: str = "error") -> tuple[Floats, Floats]:
    """Both as flat arrays of one length."""
    numbers = np.ravel(as_numbers("The list of values", values))
    errors = np.ravel(as_numbers("sigma" if name == "error" else name, sigma))
    if len(errors) not in (1, len(numbers)):
        raise InputError(f"There are {len(numbers):,} values, but {len(errors):,} {name}s.")
    if (errors < 0).any():
        raise InputError(f"No {name} can be negative.")
    return numbers, np.broadcast_to(errors, numbers.shape)


def _roots(
    result: FitResult, readings: Floats, ends: tuple[float, float], advance: _Progress
) -> tuple[Indices, Floats]:
    """Which reading each root belongs to, and the root. Those of one reading rise."""
    model, values = result.model, result.model.vector(result.values)

    def curve(x: Floats) -> Floats:
        return model.evaluate([x], values)

    def slope(x: Floats) -> Floats:
        return model.slope([x], values)

    grid = _grid(curve, slope, ends, values)
    heights = curve(grid)
    order = np.argsort(readings)
    ordered = readings[order]
    # Each cell of the grid owns the readings from its first height up to, but not at, its second.
    left, right = heights[:-1], heights[1:]
    rising = left < right
    first, last = (
        np.where(
            rising, np.searchsorted(ordered, up, "left"), np.searchsorted(ordered, down, "right")
        )
        for up, down in ((left, right), (right, left))
    )
    counts = np.where(np.isfinite(left + right), last - first, 0)
    if counts.sum() > MOST_ROOTS:
        raise InputError(
            f"The curve meets these readings more than {MOST_ROOTS:,} times. Narrow the range of x."
        )
    cells = np.repeat(np.arange(len(counts)), counts)
    ranks = np.arange(len(cells)) - np.repeat(np.cumsum(counts) - counts - first, counts)
    x = np.empty(len(cells))
    for block in blocks(len(cells), _BLOCK):
        advance(0.8 * block.start / len(cells))
        cell = cells[block]
        sides = grid[cell], grid[cell + 1], left[cell], right[cell]
        x[block] = _polished(curve, slope, ordered[ranks[block]], *sides)
    kept = ~np.isnan(x)
    return order[ranks[kept]], x[kept]


def _grid(
    curve: _Function, slope: _Function, ends: tuple[float, float], landmarks: Floats
) -> Floats:
    """Places between which the curve only rises or only falls."""
    low, high = ends
    # A hair wider, so that a root right at an end is inside a cell.
    low, high = low - 1e-10 * (high - low), high + 1e-10 * (high - low)
    # A narrow peak sits at one of the parameters, and a logarithm does most of its work near zero.
    near_zero = max(abs(low), abs(high)) * np.geomspace(1e-15, 1, 300)
    extra = np.r_[landmarks, 0.0, near_zero, -near_zero]
    extra = extra[(extra > low) & (extra < high)]
    size = _GRID
    while True:
        grid = np.unique(np.r_[np.linspace(low, high, size), extra])
        signs = np.sign(slope(grid))
        turns = np.flatnonzero(signs[:-1] * signs[1:] < 0)
        if len(turns) < size / 16 or size >= _FINEST_GRID:
            break
        size *= 4
    defined = np.isfinite(curve(grid))
    edges = np.flatnonzero(defined[:-1] != defined[1:])
    tops = _bisected(lambda x: np.sign(slope(x)) == signs[turns], grid, turns)
    rims = _bisected(lambda x: np.isfinite(curve(x)) == defined[edges], grid, edges)
    # Where the curve goes against its slope, it has passed through a pole.
    leaps = np.flatnonzero((np.diff(curve(grid)) * signs[:-1] < 0) & (signs[:-1] == signs[1:]))
    before = curve(grid[leaps])
    poles = _bisected(lambda x: (curve(x) - before) * signs[leaps] >= 0, grid, leaps)
    return np.unique(np.r_[grid, tops, rims, poles])


def _bisected(like_left: Callable[[Floats], Mask], grid: Floats, cells: Indices) -> Floats:
    """Both sides of the place in each cell where the answer changes."""
    left, right = grid[cells], grid[cells + 1]
    for _ in range(50 if len(cells) else 0):
        middle = (left + right) / 2
        same = like_left(middle)
        left, right = np.where(same, middle, left), np.where(same, right, middle)
    return np.concatenate([left, right])


def _polished(
    curve: _Function,
    slope: _Function,
    wanted: Floats,
    left: Floats,
    right: Floats,
    at_left: Floats,
    at_right: Floats,
) -> Floats:
    """Newton's method inside each cell. NaN where the curve only jumps across the reading."""
    x = left + (right - left) * ((wanted - at_left) / (at_right - at_left))
    direction, close = np.sign(at_right - at_left), 1e-12 * (right - left)
    miss = curve(x) - wanted
    live = np.arange(len(x))
    for _ in range(60):
        here = x[live]
        short = miss[live] * direction[live] < 0
        left[live], right[live] = (
            np.where(short, here, left[live]),
            np.where(short, right[live], here),
        )
        ahead = np.where(miss[live] == 0, here, here - miss[live] / slope(here))
        inside = (ahead >= left[live]) & (ahead <= right[live])
        x[live] = np.where(inside, ahead, (left[live] + right[live]) / 2)
        live = live[np.abs(x[live] - here) > close[live] + 1e-15 * np.abs(here)]
        if not len(live):
            break
        miss[live] = curve(x[live]) - wanted[live]
    nearer = np.minimum(np.abs(at_left - wanted), np.abs(at_right - wanted))
    met = np.abs(miss) <= 1e-3 * nearer + 1e-9 * np.abs(wanted)
    if len(doubtful := np.flatnonzero(~met)):
        # On a true root, the slope explains what is left.
        step = miss[doubtful] / slope(x[doubtful])
        near = np.abs(step) <= 1e3 * close[doubtful] + 1e-14 * np.abs(x[doubtful])
        met[doubtful] = near & (step * miss[doubtful] * direction[doubtful] >= 0)
    return np.where(met, x, np.nan)
