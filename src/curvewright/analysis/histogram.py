"""Counts a column of raw values into bins, for a Poisson fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curvewright.analysis.thresholds import abrupt_end
from curvewright.arrays import Floats
from curvewright.data.given import as_numbers
from curvewright.errors import InputError

MOST_BINS = 1_000_000
_USUAL_MOST = 2000
_SAMPLE = 100_000
_CROWDED = 6
"""Values within one bin's width of the last, which mark a threshold rather than a tail."""
_STEEPEST = 4
"""The most that the count may grow from the last bin inwards, if that is no tail."""
_NEAR_AN_END = 5


class _Centres(np.ndarray[tuple[int], np.dtype[np.float64]]):
    """They tell ``fit`` how wide their bins are. A choice of them does too, but no arithmetic."""

    width = 0.0

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if isinstance(part, _Centres):
            part.width = self.width
        return part

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)


def bin_width_of(x: Any) -> float:
    """0 unless x, or the first variable in it, is the ``centres`` of a histogram."""
    first = next(iter(x.values()), None) if isinstance(x, Mapping) else x
    return first.width if isinstance(first, _Centres) else 0.0


@dataclass(frozen=True, eq=False)
class Histogram:
    """A bin holds its lower edge but not its upper one. Empty bins are kept: they are data too."""

    centres: Floats
    counts: Floats
    width: float
    outside: int
    """The number of values beyond the bins."""
    note: str = ""
    """About a threshold: the strays that were left out, or a bin that is only partly filled."""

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
    sample = numbers[:: len(numbers) // _SAMPLE + 1]
    step, numbers = _lattice_step(sample), np.sort(numbers)
    ends = {side: abrupt_end(numbers, side, step) for side in (-1, 1)}
    abrupt = {side: last for side, last in ends.items() if last is not None}
    extent = abrupt.get(-1, numbers[0]), abrupt.get(1, numbers[-1])
    low, high = np.where(np.isfinite(given), given, extent).tolist()
    if not (low <= high and given[0] < given[1] and high - low < math.inf):
        raise InputError("The bins must start below where they end.")
    is_chosen, width = width is not None, width or _round_width(sample, len(numbers), high - low)
    if (high - low) / width > MOST_BINS:
        raise InputError(f"That would be more than {MOST_BINS:,} bins. Make them wider.")
    width = step * max(1, round(width / step)) if step else width
    inside = numbers[(numbers >= low) & (numbers <= high)]
    # No bin may reach beyond a threshold, where it would be too low. A tail has room for them.
    low, is_low_cut = (low, True) if math.isfinite(given[0]) else _end(inside, -1, low, width, step)
    high, is_high_cut = (
        (high, True) if math.isfinite(given[1]) else _end(inside, 1, high, width, step)
    )
    if step:
        offset = sample[0] - step * round(sample[0] / step)
        low = offset + step * (math.ceil((low - offset) / step - 1e-6) - 0.5)
        high = offset + step * (math.floor((high - offset) / step + 1e-6) + 0.5)
    is_found = not all(map(math.isfinite, given))
    if is_low_cut and is_high_cut and is_found and not is_chosen:
        width = _dividing(high - low, width, step)
    elif is_high_cut and not is_low_cut:
        low = high - width * math.ceil((high - low) / width - 1e-9)
    elif not (is_low_cut or step):
        low = width * math.floor(low / width)
    span = (high - low) / width
    count = max(math.floor(span + 1e-9) if is_high_cut else math.ceil(span - 1e-9), 1)
    places = np.floor((numbers - low) / width + 1e-9)
    is_inside = (places >= 0) & (places < count)
    counts = np.bincount(places[is_inside].astype(np.intp), minlength=count).astype(float)
    digits = 9 - math.floor(math.log10(width))
    centres = np.round(low + width * (np.arange(count) + 0.5), digits).view(_Centres)
    centres.width = width
    bins = Histogram(centres, counts, width, len(numbers) - int(is_inside.sum()))
    notes = (_note(bins, numbers, side, last, step) for side, last in abrupt.items())
    return replace(bins, note=" ".join(filter(None, notes)))


def _note(bins: Histogram, numbers: Floats, side: int, last: float, step: float) -> str:
    """What was done about an abrupt end, or what should be, if a given range runs past it."""
    edge, verb = (bins.edges[0], "start") if side < 0 else (bins.edges[-1], "end")
    if not bins.edges[0] <= last <= bins.edges[-1]:
        return ""
    filled = numbers[side * numbers <= side * last]
    threshold = _end(filled, side, last, bins.width, step)[0] + side * step / 2
    # The values that the bins seem to lack, going by those just inside.
    lacking = np.count_nonzero(side * (threshold - filled) < side * (edge - threshold))
    if lacking > _CROWDED:
        at = np.searchsorted(bins.edges[1:-1], threshold + side * 1e-6 * bins.width)
        low, high = bins.edges[at : at + 2]
        return (
            f"The values {verb} abruptly at {threshold:.10g}, so the bin from {low:g} to {high:g} "
            f"is not filled, which biases a fit. Let the bins {verb} at {threshold:.10g}."
        )
    beyond = np.count_nonzero(side * numbers > side * edge)
    if not beyond:
        return ""
    left_out = "1 value is" if beyond == 1 else f"{beyond:,} values are"
    return f"The bins {verb} at a threshold, {edge:g}. Beyond it, {left_out} left out."


def _end(values: Floats, side: int, last: float, width: float, step: float) -> tuple[float, bool]:
    """Where the range of possible values ends on this side, and whether a threshold cuts it.

    Empty bins beyond a tail are data too: without them, a peak comes out too wide.
    """
    depths = side * (last - values)
    near = min(_NEAR_AN_END, len(values) - 1)
    if near < _NEAR_AN_END:
        return last + width * 1e-6 * (side > 0 and not step), False
    gap = float(np.partition(depths, near)[near]) / near
    outer, both = (np.count_nonzero(depths < bins * width - step / 2) for bins in (1, 2))
    if outer >= _CROWDED and both - outer < _STEEPEST * outer:
        if step:
            return last, True
        return _roundest(last + side * max(gap, 1e-5 * width) * np.array([1e-2, 2.0])), True
    beyond = last + side * max(2 * gap, width * 1e-6)
    # Values that are never negative may well be unable to be.
    return (0.0, True) if side < 0 and beyond <= 0 <= last else (beyond, False)


def _roundest(ends: Floats) -> float:
    """The number with the fewest digits between the two, since thresholds are set by people."""
    low, high = float(ends.min()), float(ends.max())
    power = math.floor(math.log10(high - low or 1.0))
    steps = (float(f"{digit}e{power + up}") for up in (3, 2, 1, 0) for digit in (5, 1))
    found = (step * math.ceil(low / step) for step in steps)
    return next((each for each in found if each <= high), high)


def _dividing(span: float, width: float, step: float) -> float:
    """A width near this one, of which a whole number fill the span."""
    if not step:
        return span / max(round(span / width), 1)
    levels, usual = round(span / step), round(width / step)
    choices = (each for each in range(-(-usual // 2), 2 * usual) if not levels % each)
    return step * min(choices, key=lambda each: abs(each - usual), default=usual)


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
