"""Counts a column of raw values into bins, for a Poisson fit."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from curvewright.arrays import Floats
from curvewright.data.given import as_numbers
from curvewright.errors import InputError

MOST_BINS = 1_000_000
_USUAL_MOST = 2000
_SAMPLE = 100_000


@dataclass(frozen=True, eq=False)
class Histogram:
    """A bin holds its lower edge but not its upper one. Empty bins are kept: they are data too."""

    centres: Floats
    counts: Floats
    width: float
    outside: int
    """The number of values beyond the bins."""

    @property
    def edges(self) -> Floats:
        return np.append(self.centres - self.width / 2, self.centres[-1] + self.width / 2)


def histogram(
    values: ArrayLike, width: float | None = None, within: tuple[float, float] | None = None
) -> Histogram:
    """By default the width is a round number near that of Freedman and Diaconis.

    Values on a lattice, such as whole numbers or readings to 0.1, get bins that hold equally many
    lattice points, since others would make a comb. Such a width is rounded to suit.
    """
    numbers = np.ravel(as_numbers("The list of values", values))
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers):
        raise InputError("There are no numbers to count.")
    if width is not None and not 0 < width < math.inf:
        raise InputError("The width of a bin must be above zero.")
    given = within or (-math.inf, math.inf)
    extent = float(numbers.min()), float(numbers.max())
    low, high = np.where(np.isfinite(given), given, extent).tolist()
    if not (low <= high and given[0] < given[1] and high - low < math.inf):
        raise InputError("The bins must start below where they end.")
    sample = numbers[:: len(numbers) // _SAMPLE + 1]
    step = _lattice_step(sample)
    width = width or _round_width(sample, len(numbers), high - low)
    if step:
        width = step * max(1, round(width / step))
        offset = sample[0] - step * round(sample[0] / step)
        low = offset + step * (math.ceil((low - offset) / step - 1e-6) - 0.5)
    elif not math.isfinite(given[0]):
        # A bin that is cut short by a threshold would be too low, but no value may be lost.
        low = width * math.floor(low / width)
    span = (high - low) / width
    if span > MOST_BINS:
        raise InputError(f"That would be more than {MOST_BINS:,} bins. Make them wider.")
    reach = span + 1e-9 + (0.5 * step / width if math.isfinite(given[1]) else 1)
    count = max(math.floor(reach), 1)
    places = np.floor((numbers - low) / width + 1e-9)
    inside = (places >= 0) & (places < count)
    counts = np.bincount(places[inside].astype(np.intp), minlength=count).astype(float)
    centres = np.round(low + width * (np.arange(count) + 0.5), 9 - math.floor(math.log10(width)))
    return Histogram(centres, counts, width, len(numbers) - int(inside.sum()))


def _lattice_step(sample: Floats) -> float:
    """Zero if the values are on none."""
    levels = np.unique(sample)
    whole = bool((levels == np.rint(levels)).all() and np.abs(levels).max() < 2**53)
    if len(levels) < 2:
        return float(whole)
    if whole:
        repeated = len(levels) < len(sample) / 2 and len(levels) > 4
        return float(np.gcd.reduce(np.diff(levels).astype(np.int64))) if repeated else 1.0
    gaps = np.diff(levels)
    steps = np.rint(gaps / gaps.min())
    step = float(f"{gaps.sum() / steps.sum():.12g}")
    fits = np.abs(gaps / step - steps).max() < 0.02 and len(levels) < 0.9 * len(sample)
    return step if fits else 0.0


def _round_width(sample: Floats, count: int, span: float) -> float:
    quartiles = np.quantile(sample, [0.25, 0.75])
    width = min(2 * float(np.ptp(quartiles)) / count ** (1 / 3) or math.inf, span / 8)
    width = max(width, span / _USUAL_MOST) or abs(float(sample[0])) / 100 or 1.0
    power = math.floor(math.log10(width))
    rounds = (float(f"{digit}e{power}") for digit in (1, 2, 5, 10))
    return min(rounds, key=lambda each: abs(math.log(each / width)))
