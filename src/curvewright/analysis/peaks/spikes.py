"""Finds spikes, such as cosmic rays and dead pixels: a few points that nothing leads up to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from curvewright.arrays import Floats, Indices, stable_order
from curvewright.fitting.observations import Observations
from curvewright.models.peak_geometry import Geometry

_WIDEST = 3
_FLANK = 4
"""The points on each side that must lie on a smooth curve."""
_LEAST_HEIGHT, _ABOVE_OWN_NOISE, _NOISE = 8, 6, 4
"""In standard deviations."""
_FEET = 0.03, 0.2
"""Of a spike's height, what its flanks may always stray by, and what they never may."""
_NARROWER = 2.5
_FAINT = 0.2
_BLOCK = 40


class Spike(NamedTuple):
    points: Indices
    height: float


def find_spikes(data: Observations) -> list[Spike]:
    """A real line that is two points wide has feet, and so is none."""
    order = stable_order(data.x[0])
    y = data.y[order]
    if len(y) < _BLOCK + 2:
        return []
    noise = _local_noise(y)
    starts = 1 + np.flatnonzero(np.abs(np.diff(y)) > _NOISE * noise[1:])
    spikes = []
    for width in range(1, _WIDEST + 1):
        at = starts[(starts >= _FLANK) & (starts + width + _FLANK <= len(y))]
        excess = _above_flanks(sliding_window_view(y, width + 2 * _FLANK)[at - _FLANK])
        inside = np.s_[_FLANK:-_FLANK]
        own = excess[:, inside] * np.sign(excess[:, [_FLANK]])
        height, feet = own.max(axis=1), np.abs(np.delete(excess, inside, axis=1)).max(axis=1)
        slack = np.clip(_NOISE * noise[at], _FEET[0] * height, _FEET[1] * height)
        stands_clear = (height > _LEAST_HEIGHT * noise[at]) & (own.min(axis=1) > slack)
        found = np.flatnonzero(stands_clear & (feet < slack))
        spikes += [Spike(order[at[i] : at[i] + width], float(height[i])) for i in found]
    return spikes


def unlike_noise(spikes: Sequence[Spike], noise: Floats) -> list[Spike]:
    """On a narrow peak, each point's ``noise`` may be far above that of the stretch around it."""
    return [each for each in spikes if each.height > _ABOVE_OWN_NOISE * noise[each.points].max()]


def unlike_peaks(spikes: Sequence[Spike], peaks: Sequence[Geometry], x: Floats) -> list[Spike]:
    """Those that are far narrower than every peak. The others may be lines themselves, and so may
    all of two or three points where there are more of them than peaks, as on a broad hump.
    """
    are_lines = sum(len(each.points) > 1 for each in spikes) > max(len(peaks), 2)
    widths = np.array([np.count_nonzero((x >= p.left) & (x <= p.right)) for p in peaks])
    heights = np.abs([peak.height for peak in peaks])

    def is_unlike(spike: Spike) -> bool:
        # A peak that is faint beside both the spike and the other peaks may only be noise.
        narrowest = widths[heights >= _FAINT * min(spike.height, heights.max())].min()
        return bool(len(spike.points) <= min(narrowest / _NARROWER, 1 if are_lines else _WIDEST))

    return list(filter(is_unlike, spikes)) if peaks else []


def _local_noise(y: Floats) -> Floats:
    """From the second differences in each block. It is never below the step of rounded values."""
    bends = np.abs(np.diff(y, 2))
    blocks = np.median(bends[: len(bends) // _BLOCK * _BLOCK].reshape(-1, _BLOCK), axis=1)
    middles = (np.arange(len(blocks)) + 0.5) * _BLOCK
    local = np.interp(np.arange(len(y)), middles, blocks) / (0.6745 * np.sqrt(6))
    step = np.diff(np.unique(y)).min(initial=np.ptp(y))
    return np.asarray(np.maximum(local, step))


def _above_flanks(windows: Floats) -> Floats:
    """Each row, less the parabola through the outer three points at each of its ends."""
    places = np.arange(windows.shape[1], dtype=float)
    outer = np.r_[: _FLANK - 1, 1 - _FLANK : 0]
    powers = np.vander(places, 3)
    return np.asarray(windows - windows[:, outer] @ (powers @ np.linalg.pinv(powers[outer])).T)
