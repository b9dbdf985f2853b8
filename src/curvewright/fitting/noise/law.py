"""How the standard deviation of a point depends on the height of the curve, or on x."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from curvewright.arrays import Floats

_WIDEST_LOG_RATIO = 12.0
_SAMPLE, _GLANCE = 200, 10
_FEWEST_LEVELS = 5
_EXACT = 0.3
"""Of the misfit that σ would have if it had been worked out from the true y."""
_VARIED = 0.05
_EMPTY_BIN = 0.01
"""The σ where the curve is zero, as a share of one count."""


class Form(StrEnum):
    ADDED = "added"
    """σ = floor + slope·|y|, as in a meter's data sheet."""
    PROPORTIONAL = "proportional"
    """σ² = floor² + (slope·y)²."""
    COUNTING = "counting"
    """σ² = floor² + slope·|y − origin|."""
    WITH_Y = "with-y"
    """σ = floor·exp(slope·(y − origin)), as for the logarithm of a signal."""
    WITH_X = "with-x"
    """σ = floor·exp(slope·(x − origin))."""


@dataclass(frozen=True)
class NoiseLaw:
    form: Form
    floor: float
    slope: float
    origin: float = 0.0

    def sigma(self, x: Floats, y: Floats) -> Floats:
        if self.form == Form.ADDED:
            return self.floor + self.slope * np.abs(y)
        if self.form == Form.PROPORTIONAL:
            return np.hypot(self.floor, self.slope * y)
        if self.form == Form.COUNTING:
            return np.sqrt(self.floor**2 + self.slope * np.abs(y - self.origin))
        exponent = self.slope * ((x if self.form == Form.WITH_X else y) - self.origin)
        return np.asarray(self.floor * np.exp(exponent.clip(-_WIDEST_LOG_RATIO, _WIDEST_LOG_RATIO)))

    def times(self, factor: float) -> "NoiseLaw":
        power = {Form.COUNTING: 2, Form.WITH_Y: 0, Form.WITH_X: 0}.get(self.form, 1)
        return NoiseLaw(self.form, self.floor * factor, self.slope * factor**power, self.origin)


def are_counts(y: Floats) -> bool:
    """Whether all are whole numbers of zero or more."""
    return all(((some >= 0) & (some == np.rint(some))).all() for some in (y[:_GLANCE], y))


def is_root_of_counts(sigma: Floats, y: Floats) -> bool:
    """Whether y holds whole numbers and σ is their root, as far as it was rounded.

    An empty bin may have any σ up to 2, since people put 0, 1 or an upper limit there.
    """
    if not are_counts(np.nan_to_num(y[:_GLANCE])):
        return False
    known = np.isfinite(y) & np.isfinite(sigma)
    sigma, y = sigma[known], y[known]
    if not are_counts(y) or len(np.unique(y[:: 1 + len(y) // _SAMPLE])) < _FEWEST_LEVELS - 1:
        return False
    digits = next((d for d in range(4) if np.allclose(sigma, sigma.round(d), rtol=0)), 4)
    slack = 0.51 * 10.0**-digits + 5e-3 * sigma
    is_root = any(
        (np.abs(sigma - np.sqrt(y + extra)) <= slack)[y > 0].all() for extra in (0, 0.25, 1)
    )
    return (
        is_root and bool((sigma[y == 0] <= 2).all()) and len(np.unique(sigma[: _SAMPLE * 50])) > 3
    )


def law_behind(sigma: Floats, y: Floats) -> NoiseLaw | None:
    """The law by which σ was worked out from each measured y, if it was.

    Such a σ is small for the points that fell low, which then drag a fit down with them.
    """
    if not _may_follow(sigma[:_GLANCE].tolist(), y[:_GLANCE].tolist()):
        return None
    some = slice(None, None, 1 + len(y) // _SAMPLE)
    sigma, y = sigma[some], y[some]
    with np.errstate(all="ignore"):
        usable = np.isfinite(y + sigma) & (sigma > 0)
        if np.count_nonzero(usable) < _FEWEST_LEVELS:
            return None
        # The lowest points may be empty bins, whose σ is a convention.
        usable &= (y != y[usable].min()) & (y != 0)
        sigma, y = sigma[usable], y[usable]
        if len(np.unique(sigma)) < _FEWEST_LEVELS - 1 or np.ptp(sigma) < _VARIED * sigma.max():
            return None
        misfits = {law: _misfit(law, sigma, y) for law in _laws_through(sigma, y)}
    best = min(misfits, key=misfits.__getitem__, default=None)
    return best if best and misfits[best] < _EXACT else None


def _may_follow(sigma: list[float], y: list[float]) -> bool:
    """Clears most σ at a glance: under any law, it is in the order of y or of its size."""
    pairs = [(height, size) for height, size in zip(y, sigma, strict=True) if height]
    by_height, by_size = (
        [size for _, size in sorted(pairs, key=key)] for key in (None, lambda pair: abs(pair[0]))
    )
    rising = sorted(by_height)
    return math.isnan(sum(y) + sum(sigma)) or rising in (by_height, by_size, by_height[::-1])


def _laws_through(sigma: Floats, y: Floats) -> list[NoiseLaw]:
    def line(across: Floats, up: Floats) -> tuple[float, float]:
        """The intercept and slope with the least relative error."""
        weights = (up.min() / up) ** 2
        middle, level = (float(each @ weights / weights.sum()) for each in (across, up))
        offsets = across - middle
        slope = float((offsets * weights) @ up / ((offsets * weights) @ offsets))
        return level - slope * middle, slope

    floor, share = line(np.abs(y), sigma)
    laws = [NoiseLaw(Form.ADDED, max(floor, 0.0), share)]
    floor, share = line(y * y, sigma**2)
    laws.append(
        NoiseLaw(Form.PROPORTIONAL, math.sqrt(max(floor, 0.0)), np.sign(share) * abs(share) ** 0.5)
    )
    level, gain = line(y, sigma**2)
    if gain:
        laws.append(NoiseLaw(Form.COUNTING, _EMPTY_BIN * abs(gain), abs(gain), -level / gain))
    return [law for law in laws if 0 < law.slope < math.inf]


def _misfit(law: NoiseLaw, sigma: Floats, y: Floats) -> float:
    """Against the change in the law's σ when y moves by its own error."""
    here = law.sigma(y, y)
    moved = (law.sigma(y, y + sigma) - law.sigma(y, y - sigma)) / 2
    ratio = float(np.linalg.norm((here - sigma) / sigma) / np.linalg.norm(moved / sigma))
    return ratio if ratio < math.inf else math.inf
