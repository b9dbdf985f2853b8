"""Joins peaks that only trace the outline of one strong peak, whose shape is none of ours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvewright.analysis.peaks.peak_trials import Trial, TrialFitter
from curvewright.arrays import Floats, stretches
from curvewright.models.language.sums import model_of_terms
from curvewright.models.peak_geometry import Geometry, Outline

_FLAW = 0.06
"""Of its height: how far a real peak may stray from the nearest shape."""
_WINGS = 0.25
"""The share of that flaw which is allowed at any distance from the peak."""
_RIPPLE = 0.03
"""Of its height: a bump as low on a peak's tail may be a part of it."""
_MOST_LINES = 4
"""That are believed to lie under one top, each with a shoulder."""
_LIKE_WIDTHS = 1.15
"""Peaks whose widths come out alike within this factor are real lines, and trace nothing."""
_MOST_PASSES = 3
_PLACES = np.linspace(-2, 2, 81)
"""In FWHM from a centre."""


@dataclass(frozen=True, eq=False)
class _Group:
    """Peaks that together show one top or shoulder, the tallest first."""

    peaks: list[Geometry]

    @cached_property
    def outline(self) -> Outline:
        x = _places(self.peaks)
        curve = _sum(self.peaks, x)
        top = int(np.argmax(np.abs(curve)))
        return Outline(x[top], curve[top], float(np.ptp(x[curve / curve[top] >= 0.5])))

    def reach(self, x: Floats | float) -> Floats:
        """Its height, dying away over the distance at which a peak's tail may still be flawed."""
        centre, height, fwhm = self.outline
        return np.asarray(abs(height) / (1 + ((x - centre) / (1.5 * fwhm)) ** 4))

    def outlines(self, count: int) -> list[Outline]:
        if count == 1 < len(self.peaks):
            return [self.outline]
        return [peak.outline for peak in self.peaks[:count]]


def has_hidden_peaks(trial: Trial) -> bool:
    """Whether some peak shows no top or shoulder of its own."""
    return len(_groups(trial)) < len(trial.layout.peaks)


def merged(
    fitter: TrialFitter, trial: Trial, shapes: Sequence[str], rebased: Callable[[Trial], Trial]
) -> Trial:
    """The fewest peaks, in the best of the shapes, that leave no more than flaws of shape."""
    groups, hills = _groups(trial), _groups(trial, with_shoulders=False)
    # Two peaks under one top are a doublet if they fit best. More are tracing its shape.
    is_traced = _most_in_a_tall_one(groups) > 2 or _most_in_a_tall_one(hills) > _MOST_LINES
    widths = [peak.fwhm for group in groups for peak in group.peaks]
    is_traced &= max(widths) > _LIKE_WIDTHS * min(widths)
    for attempt in [hills, groups] if is_traced and len(hills) < len(groups) else [groups]:
        if fewer := _fewest(fitter, trial, attempt, _FLAW if is_traced else 0.0, shapes, rebased):
            return fewer
    return trial


def _most_in_a_tall_one(groups: list[_Group]) -> int:
    tallest = max(abs(group.outline.height) for group in groups)
    return max(len(group.peaks) for group in groups if abs(group.outline.height) > tallest / 2)


def _fewest(
    fitter: TrialFitter,
    trial: Trial,
    groups: list[_Group],
    flaw: float,
    shapes: Sequence[str],
    rebased: Callable[[Trial], Trial],
) -> Trial | None:
    """One peak for each group, and more for those that need them."""
    # While many peaks are still settling into one outline, any further one seems to gain.
    least = fitter.price * np.mean(trial.pulls**2)
    gains = [np.sum((_sum(group.peaks, fitter.x) * trial.weights) ** 2) for group in groups]
    groups = [group for group, gain in zip(groups, gains, strict=True) if gain > least] or groups
    counts = np.ones(len(groups), int)
    most = [len(group.peaks) for group in groups]
    for _ in range(_MOST_PASSES):
        outlines = [each for g, n in zip(groups, counts, strict=True) for each in g.outlines(n)]
        fewer = fitter.best_shaped(trial.layout, outlines, shapes)
        if fewer is None:
            break
        fewer = rebased(fewer)
        if fewer.bic < trial.bic:
            return fewer
        is_missed = _strays(trial, fewer, groups, flaw) > least
        if flaw and not is_missed.any():
            return fewer
        grown = np.minimum(counts + is_missed, most)
        if (grown == counts).all():
            break
        counts = grown
    return None


def _groups(trial: Trial, with_shoulders: bool = True) -> list[_Group]:
    """Each peak goes with the nearest stretch in which the sum of all is bowed outwards, or else
    with the nearest of its tops.
    """
    peaks = [peak for peak in trial.layout.geometries if peak]
    x = _places(peaks)
    slope = sum(model_of_terms([peak.term]).slope([x], peak.values) for peak in peaks)
    rise = np.nan_to_num(slope) * peaks[0].height
    is_bowed = np.diff(rise if with_shoulders else np.sign(rise)) < 0
    starts, stops = x[stretches(is_bowed)].T
    members: dict[int, list[Geometry]] = {}
    for peak in sorted(peaks, key=lambda peak: -abs(peak.height)):
        nearest = int(np.argmin(np.maximum(starts - peak.centre, peak.centre - stops)))
        members.setdefault(nearest, []).append(peak)
    groups: list[_Group] = []
    for group in map(_Group, members.values()):
        centre, height, _ = group.outline
        if host := next((g for g in groups if _RIPPLE * g.reach(centre) > abs(height)), None):
            host.peaks.extend(group.peaks)
        else:
            groups.append(group)
    return groups


def _strays(full: Trial, fewer: Trial, groups: list[_Group], flaw: float) -> Floats:
    """For each group, the χ² by which the curve has changed there, beyond a flaw of shape."""
    x = full.problem.cost.data.x[0]
    reaches = np.array([group.reach(x) for group in groups])
    allowed = flaw * np.maximum(reaches.sum(axis=0), _WINGS * reaches.max())
    change = np.abs(fewer.curve - full.curve) - allowed
    excess = (np.maximum(change, 0) * full.weights) ** 2
    return np.asarray(np.bincount(reaches.argmax(axis=0), excess, len(groups)), float)


def _places(peaks: list[Geometry]) -> Floats:
    return np.unique([peak.centre + peak.fwhm * _PLACES for peak in peaks])


def _sum(peaks: list[Geometry], x: Floats) -> Floats:
    curves = [model_of_terms([peak.term]).evaluate([x], peak.values) for peak in peaks]
    return np.asarray(np.nansum(curves, axis=0))
