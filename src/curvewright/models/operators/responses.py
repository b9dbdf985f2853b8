"""Puts a measured response on the even grid that a convolution needs."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.measured import Response

_MOST_STEPS = 1 << 16
"""Of a grid that is finer than the table's own."""
_OFF_LATTICE = 0.2
"""Steps by which an x may miss its place, as it does when it is written with few digits."""
_MOST_GUESSED = 0.25
"""The share of the response that may lie in one gap."""


class BadResponse(ValueError):
    """Its message is for the user."""


@dataclass(frozen=True, eq=False)
class EvenResponse:
    values: Floats
    """At each step of the grid. They add up to 1."""
    step: float
    x: Floats
    """The table's own, in order."""
    places: Floats
    """Of each x, in steps."""
    digest: str

    def places_of(self, x: Floats) -> Floats:
        """The table's own x fall exactly on their places, however they were rounded."""
        beyond = x - np.clip(x, self.x[0], self.x[-1])
        places: Floats = np.interp(x, self.x, self.places) + beyond / self.step
        return places

    @cached_property
    def peak(self) -> float:
        return float(self.x[0] + self.step * np.argmax(self.values))

    @cached_property
    def width(self) -> float:
        """At half its height."""
        return self.step * int(np.count_nonzero(self.values >= self.values.max() / 2))


@lru_cache(maxsize=64)
def on_even_grid(response: Response) -> EvenResponse:
    """Rows may be in any order. Gaps are interpolated, and empty cells at either end are 0."""
    name, has_x = response.name, np.isfinite(response.x)
    if np.isinf(response.values).any():
        raise BadResponse(f"The response “{name}” has an infinite value. Clear that cell.")
    is_given = has_x & ~np.isnan(response.values)
    given, rows, repeats = np.unique(response.x[is_given], return_inverse=True, return_counts=True)
    if len(given) < 3:
        raise BadResponse(f"The response “{name}” needs a number at 3 different x at least.")
    heights = np.bincount(rows, response.values[is_given]) / repeats
    x = np.unique(response.x[has_x])
    places = _on_lattice(x)
    if places is None:
        count = min(round((x[-1] - x[0]) / np.diff(given).min()), max(_MOST_STEPS, len(x)))
        places = (x - x[0]) / (x[-1] - x[0]) * count
    step, known = (x[-1] - x[0]) / places[-1], places[np.searchsorted(x, given)]
    values = np.interp(np.arange(round(places[-1]) + 1), known, heights, left=0, right=0)
    if not abs(values.sum()) > 0.05 * np.abs(values).sum():
        raise BadResponse(
            f"The response “{name}” adds up to about 0, so it cannot be scaled to 1. "
            "It should be a pulse."
        )
    _check_gaps(name, given, heights, step)
    return EvenResponse(values / values.sum(), float(step), x, places, response.digest)


def _on_lattice(x: Floats) -> Floats | None:
    """The number of each x's step, if the steps are even but for rounding and missing rows."""
    gaps = np.diff(x)
    single = gaps[gaps < 1.5 * gaps.min()].mean()
    places = np.r_[0, np.cumsum(np.rint(gaps / single))]
    misses = (x - x[0]) / (x[-1] - x[0]) * places[-1] - places
    is_even = np.abs(misses).max() < _OFF_LATTICE and places[-1] < max(_MOST_STEPS, 2 * len(x))
    return places if is_even else None


def _check_gaps(name: str, x: Floats, heights: Floats, step: float) -> None:
    gaps = np.diff(x)
    if gaps[np.argmax(np.abs(heights[1:]))] < step / 2:
        raise BadResponse(
            f"The x values are too uneven to convolve with “{name}”: its steps would number more "
            f"than {_MOST_STEPS:,}. Delete the furthest rows, or use a Gaussian: broaden(f, sigma)."
        )
    areas = np.abs(heights[1:] + heights[:-1]) * gaps
    worst = int(np.argmax(areas * (gaps > 1.5 * step)))
    if gaps[worst] > 1.5 * step and areas[worst] > _MOST_GUESSED * areas.sum():
        raise BadResponse(
            f"The response “{name}” has no values from x = {x[worst]:.6g} to {x[worst + 1]:.6g}, "
            "where much of it lies. Fill them in, or use a Gaussian: broaden(f, sigma)."
        )
