"""Searches a spectrum of many peaks one stretch at a time, so that each trial fit stays small."""

from collections import Counter
from itertools import pairwise

import numpy as np

from curvewright.analysis.peaks.peak_search import PeakSearch
from curvewright.analysis.peaks.peak_trials import FEWEST_POINTS, MOST_PEAKS, Trial, TrialFitter
from curvewright.arrays import Floats
from curvewright.fitting.result import FitError
from curvewright.fitting.search.bumps import bumps
from curvewright.models.catalogue import pieces

_CROWD = 16
_FEWEST_IN_A_STRETCH, _MOST_IN_A_STRETCH = 4, 8
_MOST_BUMPS = 10 * MOST_PEAKS
_SAMPLE = 4
"""Stretches that are searched before the rest is judged by them."""
_CONFIRMED = 0.4
"""Where fewer of the bumps prove to be peaks, they are correlated noise or a rough baseline."""
_SURELY_MORE = 1.5
_GOLDEN = 0.618
_TOO_MANY = (
    f"There are more than {MOST_PEAKS} peaks, which is the most that one fit can hold. "
    "Set a fit range, and take one part of the spectrum at a time."
)


def crowded(fitter: TrialFitter, search: PeakSearch, shape: str | None) -> Trial | None:
    """None unless there are many peaks. Raises ``FitError`` if there are too many."""
    centres = _clear_bumps(fitter, search)
    if len(centres) < _CROWD:
        return None
    stretches = _stretches(fitter.x, centres)
    found, expected = list[Trial](), 0
    # Steps of the golden ratio spread the first few over the whole spectrum.
    for index in np.argsort(np.arange(len(stretches)) * _GOLDEN % 1).tolist():
        part = fitter.with_data(fitter.data.subset(np.arange(*stretches[index])))
        within = np.count_nonzero((centres >= part.x[0]) & (centres <= part.x[-1]))
        found.append(_best_in(part, int(within), shape))
        expected += int(within)
        count = sum(len(each.layout.peaks) for each in found)
        if len(found) < min(_SAMPLE, len(stretches)):
            continue
        if len(found) <= _SAMPLE and count < _CONFIRMED * expected:
            return None
        if count > MOST_PEAKS or count / expected * len(centres) > _SURELY_MORE * MOST_PEAKS:
            raise FitError(_TOO_MANY)
    return _joined(fitter, search, found, shape)


def _best_in(part: TrialFitter, expected: int, shape: str | None) -> Trial:
    """Over so short a stretch, a polynomial can follow a row of peaks and hide them."""
    straight = PeakSearch(part.with_data(part.data), shape, "line").best()
    if len(straight.layout.peaks) == expected:
        return straight
    return min(straight, PeakSearch(part, shape, None).best(), key=lambda each: each.bic)


def _clear_bumps(fitter: TrialFitter, search: PeakSearch) -> Floats:
    """Their centres, in order. Those far weaker than the crowd may be ripples of the noise."""
    bare = search.bare
    found = bumps(fitter.x, bare.pulls, bare.weights, search.sign, fitter.price, _MOST_BUMPS)
    least = found[_CROWD - 1][0] / 100 if len(found) >= _CROWD else 0.0
    return np.sort([outline.centre for gain, outline in found if gain > least])


def _stretches(x: Floats, centres: Floats) -> list[tuple[int, int]]:
    """Runs of the points with a few of the centres each, cut in the widest gaps."""
    gaps, first, cuts = np.diff(centres), 0, [0]
    while len(centres) - first > _MOST_IN_A_STRETCH:
        last = min(first + _MOST_IN_A_STRETCH, len(centres) - _FEWEST_IN_A_STRETCH)
        first += _FEWEST_IN_A_STRETCH
        first += int(gaps[first - 1 : last].argmax())
        cut = int(np.searchsorted(x, centres[first - 1 : first + 1].mean()))
        if min(cut - cuts[-1], len(x) - cut) >= FEWEST_POINTS:
            cuts.append(cut)
    return list(pairwise([*cuts, len(x)]))


def _joined(
    fitter: TrialFitter, search: PeakSearch, parts: list[Trial], shape: str | None
) -> Trial | None:
    """All their peaks in one fit, with the shape and the sign that most of them have."""
    outlines = [outline for part in parts for outline in part.layout.outlines]
    sign = np.sign(np.median([each.height for each in outlines]))
    outlines = sorted(each for each in outlines if each.height * sign > 0)
    votes = Counter(part.layout.shape for part in parts for _ in part.layout.peaks)
    usual = max(pieces.USUAL_SHAPES, key=votes.__getitem__)
    # A formula holds fewer peaks of a shape that has more parameters.
    for shapes in [[shape]] if shape else [[usual], [pieces.GAUSSIAN, pieces.LORENTZIAN]]:
        layout = search.bare.layout
        if (trial := fitter.best_shaped(layout, outlines, shapes)) and trial.layout.peaks:
            return search.completed(trial)
    if shape:
        title = pieces.shape(shape).title
        raise FitError(
            f"There are {len(outlines)} peaks, and one fit cannot hold so many of the shape "
            f"“{title}”. Choose a simpler shape, or set a fit range."
        )
    return None
