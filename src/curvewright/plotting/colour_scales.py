"""Colours for the values of a map. They are the same on the screen and on paper."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Floats
from curvewright.plotting.layout.scales import Scale

Colours = NDArray[np.uint8]
"""Red, green, blue and opacity along the last axis."""

_RISING = "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725"
"""Viridis, whose lightness rises evenly, so that it survives colour blindness and grey print."""
_ABOUT_ZERO = "2166ac 67a9cf d1e5f0 f7f7f7 fddbc7 ef8a62 b2182b"
_EMPTY = (150, 150, 150, 255)
_LEVELS = 255


@cache
def _palette(stops: str) -> Colours:
    """A row for each level, and a last one for an empty cell."""
    known = np.array([[*bytes.fromhex(stop), 255] for stop in stops.split()])
    places = np.linspace(0, len(known) - 1, _LEVELS)
    between = np.transpose([np.interp(places, range(len(known)), each) for each in known.T])
    return np.vstack([between.round(), _EMPTY]).astype(np.uint8)


@dataclass(frozen=True)
class ColourScale:
    low: float
    high: float
    stops: str = _RISING

    @staticmethod
    def between(low: float, high: float) -> "ColourScale":
        return ColourScale(*Scale.around((low, high), False, 1, 0).range)

    @staticmethod
    def about_zero(reach: float) -> "ColourScale":
        """Blue below zero, and red above."""
        return ColourScale(*Scale.around((-reach, reach), False, 1, 0).range, _ABOUT_ZERO)

    def of(self, values: Floats) -> Colours:
        """Values beyond an end have its colour."""
        with np.errstate(all="ignore"):
            levels = ((values - self.low) * (_LEVELS / (self.high - self.low))).clip(0, _LEVELS - 1)
        levels[np.isnan(levels)] = _LEVELS
        return _palette(self.stops).take(levels.astype(np.intp), axis=0)

    @property
    def bar(self) -> Colours:
        """One column of all its colours, from the lowest."""
        return _palette(self.stops)[:_LEVELS, None]
