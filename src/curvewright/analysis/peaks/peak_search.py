"""Chooses the peaks, their shape and the baseline, by adding and taking out peaks in turn."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from curvewright.analysis.peaks.peak_merging import has_hidden_peaks, merged
from curvewright.analysis.peaks.peak_trials import (
    MOST_PEAKS,
    Layout,
    Trial,
    TrialFitter,
    form_names,
    placed,
)
from curvewright.arrays import Floats
from curvewright.fitting.result import FitError
from curvewright.fitting.search.bumps import bumps, correlation_penalty
from curvewright.models.catalogue import pieces
from curvewright.models.peak_geometry import Geometry, Outline

_MOST_AT_ONCE = 40
_MOST_ROUNDS = 4
_SPARE_PEAKS = 5
_MOST_TESTED = 8
_PATTERN = 1.3
_BEYOND_DOUBT = 4
"""What brings χ² down by this factor is real, whatever pattern it leaves."""
_MOST_WORK = 1_500_000
"""After this, no more peaks are tried. A spectrum takes far less, and a random walk any amount."""


class PeakSearch:
    """A shape or a baseline that is None is chosen too."""

    def __init__(self, fitter: TrialFitter, shape: str | None, baseline: str | None) -> None:
        self._fitter, self._x, self._shape, self._baseline = fitter, fitter.x, shape, baseline
        self._most = MOST_PEAKS
        if (first := self._bare(baseline or "line")) is None:
            raise FitError("The baseline cannot be fitted to these points.")
        self._first = first
        self.bare = self._rebased(first, ())
        """The best baseline with no peaks."""
        self.sign = math.copysign(1, np.sum((self.bare.pulls / self.bare.weights) ** 3))
        """Negative if the points stray further downwards, as they do in dips."""

    def best(self) -> Trial:
        first, flexible, sign = self._first, self.bare, self.sign
        best = self._explore(flexible, sign)
        rivals = [(first, sign), (first, -sign), (flexible, -sign)]
        for start, other_sign in rivals[2:] if flexible is first else rivals:
            if self._is_unsure(best):
                # A rival that needs many more peaks is only tracing the curve with them.
                self._most = min(len(best.layout.peaks) + _SPARE_PEAKS, MOST_PEAKS)
                best = min(best, self._explore(start, other_sign), key=lambda each: each.bic)
        return self._vetted(self._simplified(best))

    def completed(self, trial: Trial) -> Trial:
        """The best that is near a trial which has nearly all the peaks already."""
        trial, sign = self._rebased(trial, ()), np.sign(trial.layout.outlines[0].height)
        for _ in range(_MOST_ROUNDS):
            if (grown := self._added_to(trial, sign)) is None:
                break
            trial = grown
        return self._pruned(self._rebased(self._reshaped(trial)))

    def _is_unsure(self, trial: Trial) -> bool:
        """Whether dips, or another baseline, might explain the data as well."""
        if not trial.layout.peaks or correlation_penalty(trial.pulls) > _PATTERN:
            return True
        return any(peak and peak.fwhm > np.ptp(self._x) / 12 for peak in trial.layout.geometries)

    def _explore(self, trial: Trial, sign: float) -> Trial:
        best = None
        for _ in range(_MOST_ROUNDS):
            grown = self._grown(trial, sign)
            trial = self._pruned(self._rebased(self._reshaped(grown)))
            if best is not None and trial.bic > best.bic - 1:
                return min(best, trial, key=lambda each: each.bic)
            best = trial
        return trial

    def _bare(self, baseline: str) -> Trial | None:
        shape = self._shape or pieces.PSEUDO_VOIGT
        return self._fitter.on(Layout(shape, (), "none", {}), baseline, self._fitter.data.y)

    def _grown(self, trial: Trial, sign: float) -> Trial:
        while len(trial.layout.peaks) < self._most and self._fitter.work < _MOST_WORK:
            if (grown := self._added_to(trial, sign)) is None:
                break
            trial = grown
        return trial

    def _added_to(self, trial: Trial, sign: float) -> Trial | None:
        layouts = self._additions(trial, sign)
        options = (self._fitter.sound(self._fitter.fitted(each)) for each in layouts)
        grown = next((each for each in options if each and _gains(each, trial)), None)
        # Peaks would otherwise be spent on the bends of a baseline that is too stiff.
        return grown and self._rebased(grown, ())

    def _additions(self, trial: Trial, sign: float) -> Iterator[Layout]:
        """All the plain bumps in the residuals at once, the best few singly, and then splits."""
        layout, price = trial.layout, self._fitter.price
        form = {name: peak[name] for peak in layout.peaks[:1] for name in form_names(layout.shape)}

        def with_new(base: Layout, outlines: Sequence[Outline]) -> Layout:
            new = (placed(layout.shape, outline, form) for outline in outlines)
            return replace(base, peaks=(*base.peaks, *filter(None, new))[: self._most])

        found = bumps(self._x, trial.pulls, trial.weights, sign, price / 4, _MOST_AT_ONCE)
        plain = [outline for gain, outline in found if gain > max(price, found[0][0] / 30)]
        if len(plain) > 1:
            yield with_new(layout, plain)
        for _, outline in found[:3]:
            yield with_new(layout, [outline])
        strains = [(self._strain(trial, p), i, p) for i, p in enumerate(layout.geometries) if p]
        for strain, index, peak in sorted(strains, key=lambda each: -each[0])[:2]:
            if strain > price / 3:
                centre, height, fwhm = peak.outline
                halves = [
                    Outline(centre + s * fwhm, 0.7 * height, 0.7 * fwhm) for s in (-0.25, 0.25)
                ]
                yield with_new(layout.without([index]), halves)

    def _under(self, trial: Trial, peak: Geometry) -> Floats:
        """The pulls within a FWHM of its centre."""
        start, end = np.searchsorted(self._x, [peak.centre - peak.fwhm, peak.centre + peak.fwhm])
        return trial.pulls[start:end]

    def _strain(self, trial: Trial, peak: Geometry) -> float:
        """The χ² of the slow waves in the pulls under a peak, beyond that of noise."""
        stretches = [each for each in np.array_split(self._under(trial, peak), 8) if len(each)]
        power = sum(float(each.sum()) ** 2 / len(each) for each in stretches)
        return power / (float(np.mean(trial.pulls**2)) or 1.0) - len(stretches) / 2

    def _rebased(self, trial: Trial, others: Sequence[str] = pieces.EXPONENTIALS) -> Trial:
        """On the best polynomial, or on one of the others if that is better still."""
        if self._baseline is not None:
            return trial
        layout, level = trial.layout, self._fitter.level_of(trial.layout)
        if layout.peaks:
            names = [self._best_polynomial(trial)]
        else:
            level, names = self._fitter.data.y, list(pieces.POLYNOMIALS[: len(self._x) // 4])
        if names != ["constant"]:
            names += others
        options = (
            self._fitter.on(layout, name, level) for name in names if name != layout.baseline
        )
        return min(
            [trial, *filter(None, map(self._fitter.sound, options))], key=lambda each: each.bic
        )

    def _best_polynomial(self, trial: Trial) -> str:
        """With the peaks linearised, one factorisation scores every degree."""
        problem, x, count = trial.problem, self._x, len(trial.layout.level)
        slopes = problem.cost.weighted_jacobian(problem.values(trial.point), problem.free)
        peaks = np.nan_to_num(slopes[: len(slopes) - count].T)
        highest = min(pieces.HIGHEST_DEGREE, max((len(x) - peaks.shape[1]) // 4, 0))
        target = trial.pulls + self._fitter.level_of(trial.layout) * trial.weights
        columns = np.column_stack([peaks, self._waves(trial, highest), target])
        last = np.asarray(np.linalg.qr(columns, mode="r"))[peaks.shape[1] + 1 :, -1]
        left = np.cumsum(last[::-1] ** 2)[::-1].tolist()
        scores = [self._fitter.misfit(chi2) + n * math.log(len(x)) for n, chi2 in enumerate(left)]
        return pieces.POLYNOMIALS[int(np.argmin(scores))]

    def _vetted(self, trial: Trial) -> Trial:
        """A baseline that needs a high degree may bend in ways that it still cannot follow. Each
        peak on it must then stand even where the baseline is given twice that freedom.
        """
        layout, problem, x = trial.layout, trial.problem, self._x
        degree = 2 * pieces.HIGHEST_DEGREE
        spare = len(x) - len(trial.point) - degree
        if self._baseline or not layout.baseline.startswith("poly") or spare < degree:
            return trial
        slopes = problem.cost.weighted_jacobian(problem.values(trial.point), problem.free)
        columns = np.column_stack([slopes[: -len(layout.level)].T, self._waves(trial, degree)])
        left, sizes, right = np.linalg.svd(
            columns / (norms := np.linalg.norm(columns, axis=0)), False
        )
        root = right.T / sizes / norms[:, None]
        explained = trial.pulls @ left
        variance = (
            float(trial.pulls @ trial.pulls - explained @ explained) + self._fitter.floor
        ) / spare
        shifts, errors = root @ explained, np.linalg.norm(root, axis=1)
        names, bends = self._fitter.written(layout)[3], []
        for index, peak in enumerate(layout.geometries):
            for name in peak.handles.amplitude if peak else ():
                at = problem.names.index(names[index][name])
                amplitude = max((trial.point[at] + shifts[at]) * np.sign(trial.point[at]), 0)
                is_wide = peak is not None and peak.fwhm * 2 * degree > np.ptp(x)
                if is_wide and (amplitude / errors[at]) ** 2 < self._fitter.price * variance:
                    bends.append(index)
        return (self._fitter.fitted(layout.without(bends)) if bends else None) or trial

    def _waves(self, trial: Trial, degree: int) -> Floats:
        """Chebyshev's polynomials over the points, weighted, one in each column."""
        reduced = 2 * (self._x - self._x[0]) / np.ptp(self._x) - 1
        return np.polynomial.chebyshev.chebvander(reduced, degree) * trial.weights[:, None]

    def _reshaped(self, trial: Trial) -> Trial:
        layout = trial.layout
        if self._shape is not None or not layout.peaks:
            return trial
        shapes = [shape for shape in pieces.USUAL_SHAPES if shape != layout.shape]
        other = self._fitter.best_shaped(layout, layout.outlines, shapes, steps=6)
        return other if other and other.bic < trial.bic else trial

    def _simplified(self, trial: Trial) -> Trial:
        """Flaws in the shape of a strong peak are traced by further peaks, and by the baseline."""
        strains = [self._strain(trial, peak) for peak in trial.layout.geometries if peak]
        if not strains or not (max(strains) > self._fitter.price / 2 or has_hidden_peaks(trial)):
            return trial
        shapes = [self._shape] if self._shape else [*pieces.USUAL_SHAPES, *pieces.RARER_SHAPES]
        fewer = merged(self._fitter, trial, shapes, self._straightened)
        return self._straightened(self._pruned(fewer)) if fewer.bic < trial.bic else fewer

    def _straightened(self, trial: Trial) -> Trial:
        """On the plainest baseline that no other leads, once the pattern that is left counts."""
        if self._baseline is not None:
            return trial
        best = self._rebased(trial)
        level = self._fitter.level_of(best.layout)
        plainer_count = len(best.layout.level)
        if best.layout.baseline in pieces.POLYNOMIALS:
            plainer_count -= 1
        for name in pieces.POLYNOMIALS[:plainer_count]:
            plainer = self._fitter.sound(self._fitter.on(best.layout, name, level))
            if plainer and not _keeps_lead(best, plainer, correlation_penalty(best.pulls)):
                return plainer
        return best

    def _pruned(self, trial: Trial) -> Trial:
        """Takes out each peak that does not earn its place against the noise where it stands."""
        while True:
            doubtful = self._doubtful(trial)
            groups = [doubtful[: len(doubtful) // 2]] if len(doubtful) > 3 else []
            for group in (*groups, *([each] for each in doubtful[:_MOST_TESTED])):
                doubts, indices = zip(*group, strict=True)
                without = self._fitter.sound(self._fitter.fitted(trial.layout.without(indices)))
                if without is not None and not _keeps_lead(trial, without, min(doubts)):
                    trial = without
                    break
            else:
                return trial

    def _doubtful(self, trial: Trial) -> list[tuple[float, int]]:
        """The peaks worth a fit without them, weakest first, each with the factor by which noise
        that is correlated, or larger under the peak, inflates its gain.
        """
        variance = float(np.mean(trial.pulls**2)) + self._fitter.floor / len(self._x)
        price, penalty = self._fitter.price, correlation_penalty(trial.pulls)
        errors = {name: float(np.linalg.norm(row)) for name, row in trial.error_rows.items()}
        found, names = [], self._fitter.written(trial.layout)[3]
        for index, peak in enumerate(trial.layout.geometries):
            if peak is None or not peak.handles.amplitude:
                continue
            under, amplitude = self._under(trial, peak), peak.handles.amplitude[0]
            doubt = penalty * max(float(under @ under) / max(len(under), 1) / variance, 1.0)
            error = errors[names[index][amplitude]]
            gain = (peak.values[amplitude] / error) ** 2 / variance / doubt if error > 0 else 0.0
            if gain < 2 * price:
                found.append((gain, doubt, index))
        return [(doubt, index) for _, doubt, index in sorted(found)]


def _gains(larger: Trial, smaller: Trial) -> bool:
    """Peaks that are still to be found look like correlated noise, so that counts only in part."""
    return _keeps_lead(larger, smaller, math.sqrt(correlation_penalty(larger.pulls)))


def _keeps_lead(larger: Trial, smaller: Trial, doubt: float) -> bool:
    """Whether it has the lower BIC once its gain in likelihood is divided by ``doubt``."""
    gain = smaller.misfit - larger.misfit
    if gain > len(larger.pulls) * math.log(_BEYOND_DOUBT):
        return True
    return larger.bic + max(gain, 0) * (1 - 1 / doubt) < smaller.bic - 0.1
