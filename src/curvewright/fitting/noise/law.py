"""How the standard deviation of a point depends on the height of the curve, or on x."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from curvewright.arrays import Floats

_WIDEST_LOG_RATIO = 12.0
_SAMPLE, _GLANCE = 200, 10
_FEWEST_LEVELS = 5
_LOWEST_COUNTS = 30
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
    PROPORTIONAL_TO_X = "proportional-to-x"
    """σ = slope·|x|."""
    ROOT_OF_X = "root-of-x"
    """σ = slope·√|x|."""


@dataclass(frozen=True)
class NoiseLaw:
    form: Form
    floor: float
    slope: float
    origin: float = 0.0
    share: float = 0.0
    """With ``COUNTING``, σ² also has (share·(y − origin))², as from a camera's uneven gain."""

    def sigma(self, x: Floats, y: Floats) -> Floats:
        if self.form == Form.ADDED:
            return self.floor + self.slope * np.abs(y)
        if self.form == Form.PROPORTIONAL:
            return np.hypot(self.floor, self.slope * y)
        if self.form == Form.COUNTING:
            height = np.abs(y - self.origin)
            return np.sqrt(self.floor**2 + (self.slope + self.share**2 * height) * height)
        if self.form in (Form.PROPORTIONAL_TO_X, Form.ROOT_OF_X):
            return np.asarray(self.slope * np.abs(x) ** (0.5 if self.form == Form.ROOT_OF_X else 1))
        exponent = self.slope * ((x if self.form == Form.WITH_X else y) - self.origin)
        return np.asarray(self.floor * np.exp(exponent.clip(-_WIDEST_LOG_RATIO, _WIDEST_LOG_RATIO)))

    def times(self, factor: float) -> "NoiseLaw":
        power = {Form.COUNTING: 2, Form.WITH_Y: 0, Form.WITH_X: 0}.get(self.form, 1)
        slope = self.slope * factor**power
        return NoiseLaw(self.form, self.floor * factor, slope, self.origin, self.share * factor)


def even_law(sigma: float) -> NoiseLaw:
    return NoiseLaw(Form.ADDED, sigma, 0.0)


def are_counts(y: Floats) -> bool:
    """Whether all are whole numbers of zero or more."""
    return all(((some >= 0) & (some == np.rint(some))).all() for some in (y[:_GLANCE], y))


def is_root_of_counts(sigma: Floats, y: Floats, as_typed: Floats | None = None) -> bool:
    """Whether y holds whole numbers and σ is their root, as far as it was rounded ``as_typed``,
    which may be in per cent.

    An empty bin may have any σ up to 2, since people put 0, 1 or an upper limit there.
    """
    if not are_counts(np.nan_to_num(y[:_GLANCE])):
        return False
    known = np.isfinite(y) & np.isfinite(sigma)
    sigma, y, typed = sigma[known], y[known], (sigma if as_typed is None else as_typed)[known]
    if not are_counts(y) or len(np.unique(y[:: 1 + len(y) // _SAMPLE])) < _FEWEST_LEVELS - 1:
        return False
    slack = _rounding(typed) * np.divide(sigma, typed, np.ones(len(y)), where=typed > 0)
    slack += 5e-3 * sigma
    is_root = any(
        (np.abs(sigma - np.sqrt(y + extra)) <= slack)[y > 0].all() for extra in (0, 0.25, 1)
    )
    return (
        is_root and bool((sigma[y == 0] <= 2).all()) and len(np.unique(sigma[: _SAMPLE * 50])) > 3
    )


def _rounding(values: Floats) -> Floats:
    """How far each may be off, where all have few decimals or few significant digits."""
    leading = 10 ** np.floor(np.log10(np.where(values > 0, values, 1.0)) + 1e-9)
    slack, some = np.zeros(len(values)), values[:_SAMPLE]
    for place in (*(np.full(1, 0.1**digits) for digits in range(5)), leading, leading / 10):
        if np.allclose(np.rint(steps := some / place[:_SAMPLE]), steps, rtol=1e-9, atol=0):
            slack = np.maximum(slack, 0.51 * place)
    return slack


def gains_behind(sigma: Floats, y: Floats) -> Floats | None:
    """What one count adds to each y, if y is N/t and σ is √N/t with a t that varies.

    (y/σ)² is then the whole number N.
    """
    with np.errstate(all="ignore"):
        counts = (y / sigma)[:: 1 + len(y) // _SAMPLE] ** 2
        # Squares come from round percentages, and rounding blurs the larger counts.
        is_telling = (counts > 1.5) & (np.abs(np.sqrt(counts) - np.rint(np.sqrt(counts))) > 1e-3)
        counts = np.unique(counts[is_telling].round(6))[:_LOWEST_COUNTS]
        # By chance, each term is exponential with a mean of 1. One sum in a million passes.
        evidence = -np.log(2 * np.abs(counts - np.rint(counts)).clip(1e-3)).sum()
        if evidence < len(counts) + 5 * math.sqrt(len(counts)) + 6 or (y < 0).any():
            return None
        gains = np.where(y > 0, sigma * (sigma / y), sigma)
    known = np.flatnonzero((gains > 0) & np.isfinite(gains))
    if np.ptp(gains[known]) < _VARIED * gains[known].max() and law_behind(sigma, y):
        return None
    return np.interp(np.arange(len(y)), known, gains[known])


def counting_law(gains: Floats) -> tuple[NoiseLaw, Floats]:
    """With each point's multiple of it."""
    usual = float(np.median(gains))
    return NoiseLaw(Form.COUNTING, _EMPTY_BIN * usual, usual), np.sqrt(gains / usual)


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
    return best if best and misfits[best] < _EXACT else _rounded_share(sigma, y)


def _rounded_share(sigma: Floats, y: Floats) -> NoiseLaw | None:
    """The percentage of y that gives every σ when it is rounded, even to one digit."""
    slack = _rounding(sigma)
    least, most = ((sigma - slack) / np.abs(y)).max(), ((sigma + slack) / np.abs(y)).min()
    return NoiseLaw(Form.ADDED, 0.0, float(least + most) / 2) if least < most else None


def _may_follow(sigma: list[float], y: list[float]) -> bool:
    """Clears most σ at a glance: under any law, it is in the order of y or of its size."""
    pairs = sorted([pair for pair in zip(y, sigma, strict=True) if pair[0]])
    sizes = [size for _, size in pairs]
    rising = sorted(sizes)
    if rising in (sizes, sizes[::-1]) or math.isnan(sum(y) + sum(sigma)):
        return True
    return pairs[0][0] < 0 and rising == [
        size for _, size in sorted(pairs, key=lambda it: abs(it[0]))
    ]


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
