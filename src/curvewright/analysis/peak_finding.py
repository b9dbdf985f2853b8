"""Finds the peaks in data, their number and shape, and the baseline under them.

Every trial is an ordinary formula under the real error model. docs/models.md has the method.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvewright.analysis.bumps import binned, bumps, correlation_penalty
from curvewright.analysis.criteria import rounding_floor
from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.fitting.monitor import CancelFlag, Monitor
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.observations import Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import ErrorSource, FitError
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.models import pieces, sums
from curvewright.models.model import parse_model
from curvewright.models.peak_geometry import Geometry, Outline, measure, reshaped
from curvewright.models.tokens import identifier

EVIDENCE = 6.0
"""How far a peak must lower the BIC."""
MOST_PEAKS = 40
FEWEST_POINTS = 10
_MOST_POINTS = 20_000
_MOST_ROUNDS = 4
_SPARE_PEAKS = 5
_STEPS = 25
_RESOLVED = 0.45
"""Of their mean FWHM. Two peaks of like width that are closer are one peak of another shape."""
_PATTERN = 1.3
_MIXING = "eta"

_Values = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class PeakModel:
    """An ordinary formula, with values that are close to its best fit."""

    formula: str
    values: dict[str, float]
    ties: dict[str, str]
    """The peaks share one form, such as the Lorentzian share of a pseudo-Voigt."""
    count: int
    shape: str
    baseline: str


def find_peaks(
    basis: FitRequest,
    shape: str | None = None,
    baseline: str | None = None,
    cancelled: CancelFlag | None = None,
) -> PeakModel:
    """Of ``basis``, only the points, their errors and the variable's name count. A shape or a
    baseline that is None is chosen too. Raises ``InputError`` and ``Cancelled``.
    """
    if len(basis.data.x) > 1:
        raise FitError("Peaks can be found along one X column only.")
    with fitting_numerics():
        return _Finder(basis, shape, baseline, Monitor(cancelled=cancelled)).run()


def placed(shape: str, outline: Outline, form: _Values | None = None) -> dict[str, float] | None:
    """The values that give a catalogue shape this outline. None if it cannot have it."""
    entry = pieces.shape(shape)
    example = measure(parse_model(entry.formula).tree, {**entry.example, **(form or {})})
    if example is None:
        return None
    values = reshaped(example, outline)
    reached = measure(example.term, values)
    return values if reached and abs(reached.centre - outline.centre) < outline.fwhm else None


def _form_names(shape: str) -> tuple[str, ...]:
    entry = pieces.shape(shape)
    example = measure(parse_model(entry.formula).tree, entry.example)
    return example.handles.form if example else ()


@dataclass(frozen=True, eq=False)
class _Layout:
    """The values go by the names that the pieces have in the catalogue."""

    shape: str
    peaks: tuple[_Values, ...]
    baseline: str
    level: _Values

    @cached_property
    def geometries(self) -> list[Geometry | None]:
        term = parse_model(pieces.shape(self.shape).formula).tree
        return [measure(term, values) for values in self.peaks]

    def without(self, indices: Sequence[int]) -> "_Layout":
        return replace(self, peaks=tuple(p for i, p in enumerate(self.peaks) if i not in indices))


@dataclass(frozen=True, eq=False)
class _Trial:
    layout: _Layout
    problem: Problem
    point: Floats
    misfit: float
    """−2 ln of the likelihood."""

    @property
    def bic(self) -> float:
        size = len(self.point) * math.log(len(self.problem.cost.data))
        return self.misfit + size + EVIDENCE * len(self.layout.peaks)

    @cached_property
    def pulls(self) -> Floats:
        return self.problem.cost.normal_scores(self.problem.values(self.point))

    @cached_property
    def weights(self) -> Floats:
        weights = self.problem.cost.weights_at(self.problem.values(self.point))
        return np.ones(len(self.pulls)) if weights is None else weights


class _Finder:
    def __init__(
        self, basis: FitRequest, shape: str | None, baseline: str | None, monitor: Monitor
    ) -> None:
        order = np.argsort(basis.data.x[0], kind="stable")
        order = order[np.isfinite(basis.data.x[0][order])]
        if len(order) < FEWEST_POINTS or not np.ptp(basis.data.x[0][order]):
            raise FitError(f"It takes at least {FEWEST_POINTS} points along x to find peaks.")
        flat = parse_model("0", basis.model.variables)
        self._basis = FitRequest(
            flat, basis.data.subset(order), rescale_errors=basis.rescale_errors, loss=basis.loss
        )
        if len(order) > _MOST_POINTS:
            self._basis = FitRequest(flat, binned(self._basis, _MOST_POINTS // 2))
        self._data: Observations = self._basis.data
        self._x = self._data.x[0]
        self._scatter = Problem.of(self._basis).scatter
        self._floor = rounding_floor(self._data) * 1e10
        self._shape, self._baseline, self._monitor = shape, baseline, monitor
        self._most = MOST_PEAKS
        self._price = 3 * math.log(len(self._x)) + EVIDENCE
        """In χ², of a peak with three parameters."""
        self._baselines: dict[str, str] = {}

    def run(self) -> PeakModel:
        first = self._bare(self._baseline or "line")
        if first is None:
            raise FitError("The baseline cannot be fitted to these points.")
        flexible = self._rebased(first)
        sign = math.copysign(1, np.sum((flexible.pulls / flexible.weights) ** 3))
        best = self._explore(flexible, sign)
        rivals = [(first, sign), (first, -sign), (flexible, -sign)]
        for start, other_sign in rivals[2 * (flexible is first) :]:
            if self._is_unsure(best):
                # A rival that needs many more peaks is only tracing the curve with them.
                self._most = min(len(best.layout.peaks) + _SPARE_PEAKS, MOST_PEAKS)
                best = min(best, self._explore(start, other_sign), key=lambda each: each.bic)
        layout = self._vetted(best).layout
        centres = [peak.centre if peak else 0.0 for peak in layout.geometries]
        layout = replace(layout, peaks=tuple(layout.peaks[i] for i in np.argsort(centres)))
        formula, values, ties, _ = self._written(layout)
        return PeakModel(formula, values, ties, len(layout.peaks), layout.shape, layout.baseline)

    def _is_unsure(self, trial: _Trial) -> bool:
        """Whether dips, or another baseline, might explain the data as well."""
        if not trial.layout.peaks or correlation_penalty(trial.pulls) > _PATTERN:
            return True
        return any(peak and peak.fwhm > np.ptp(self._x) / 12 for peak in trial.layout.geometries)

    def _explore(self, trial: _Trial, sign: float) -> _Trial:
        best = None
        for _ in range(_MOST_ROUNDS):
            grown = self._grown(trial, sign)
            trial = self._pruned(self._rebased(self._reshaped(grown)))
            if best is not None and trial.bic > best.bic - 1:
                return min(best, trial, key=lambda each: each.bic)
            best = trial
        return trial

    def _written(
        self, layout: _Layout
    ) -> tuple[str, dict[str, float], dict[str, str], list[dict[str, str]]]:
        """The formula, its values and ties, and the names of each peak and then the baseline."""
        taken = {identifier(name) for name in self._basis.model.variables}
        texts, values, ties, names = [], {}, {}, []
        parts = [(pieces.shape(layout.shape).formula, peak, 1) for peak in layout.peaks]
        level = [(text, layout.level, None)] if (text := self._text_of(layout.baseline)) else []
        for piece, own, first in (*parts, *level):
            text, renames = sums.numbered(piece, taken, first and len(texts) + 1)
            taken.update(renames.values())
            texts.append(text)
            names.append(renames)
            values |= {new: own.get(old, 0.0) for old, new in renames.items()}
        for form in _form_names(layout.shape):
            ties |= {each[form]: names[0][form] for each in names[1 : len(parts)]}
        values |= {name: values[master] for name, master in ties.items()}
        return " + ".join(texts) or "0", values, ties, names if level else [*names, {}]

    def _text_of(self, baseline: str) -> str:
        if baseline not in self._baselines:
            self._baselines[baseline] = pieces.baseline(baseline, self._x)
        return self._baselines[baseline]

    def _fitted(self, layout: _Layout, steps: int = _STEPS) -> _Trial | None:
        formula, values, ties, names = self._written(layout)
        # Left free, the share of a pseudo-Voigt would grow wings to stand in for the baseline.
        limits = {names[0][_MIXING]: (0.0, 1.0)} if _MIXING in names[0] else {}
        if len(values) - len(ties) > len(self._x) - 3:
            return None
        try:
            model = parse_model(formula, self._basis.model.variables)
            request = replace(self._basis, model=model, ties=ties, limits=limits)
        except InputError:
            return None
        problem = Problem.of(request, self._monitor.silent(), self._scatter)
        start = problem.clipped(problem.point(values))
        point, local = descend(problem, start, tolerance=0.1, max_steps=steps)
        if not local.value < math.inf:
            return None
        found = problem.named(point)
        *peaks, level = ({old: found[new] for old, new in each.items()} for each in names)
        layout = replace(layout, peaks=tuple(peaks), level=level)
        return _Trial(layout, problem, point, self._misfit(local.value))

    def _misfit(self, chi2: float) -> float:
        """A scatter above the given σ counts as noise, or every flaw would become a peak."""
        count = len(self._x)
        if self._basis.error_source == ErrorSource.GIVEN and chi2 < count:
            return chi2 - count
        return count * math.log(max(chi2, self._floor) / count)

    def _bare(self, baseline: str) -> _Trial | None:
        shape = self._shape or pieces.PSEUDO_VOIGT
        return self._on(_Layout(shape, (), "none", {}), baseline, self._data.y)

    def _on(self, layout: _Layout, baseline: str, level: Floats) -> _Trial | None:
        """The same peaks on another baseline, which starts as close to ``level`` as it can."""
        values: _Values = {}
        if text := self._text_of(baseline):
            model, some = parse_model(text), slice(0, None, 1 + len(level) // 300)
            x, y = self._x[some], level[some]
            lengths = np.ptp(x) * np.outer([1, -1], np.geomspace(0.02, 10, 15)).ravel()
            starts = [{"L": each} for each in lengths.tolist()] if "L" in model.parameters else [{}]
            linear = [i for i, name in enumerate(model.parameters) if name != "L"]
            options = []
            for start in starts:
                vector = np.array([start.get(name, 1.0) for name in model.parameters])
                columns = model.jacobian([x], vector)[linear].T
                sizes = np.linalg.norm(columns, axis=0)
                vector[linear] = np.linalg.lstsq(columns / sizes, y)[0] / sizes
                options.append((float(np.sum((columns @ vector[linear] - y) ** 2)), vector))
            vector = min(options, key=lambda option: option[0])[1]
            values = dict(zip(model.parameters, vector.tolist(), strict=True))
        return self._fitted(replace(layout, baseline=baseline, level=values))

    def _faults(self, layout: _Layout) -> list[int]:
        """The peaks that are none: cut off by the edge, as wide as the baseline's own bends, one
        point wide, upside down, or part of another.
        """
        x, sound, faults = self._x, list[Geometry](), []
        peaks = layout.geometries
        is_chosen = self._baseline is None and layout.baseline in pieces.POLYNOMIALS
        bends = pieces.POLYNOMIALS.index(layout.baseline) if is_chosen else 0
        for index in np.argsort([-abs(p.height * p.fwhm) if p else 0 for p in peaks]).tolist():
            peak = peaks[index]
            if (
                peak is None
                or not (x[0] <= peak.left and peak.right <= x[-1])
                or peak.fwhm * bends > x[-1] - x[0]
                or peak.fwhm < 1.3 * self._spacing_at(peak.centre)
                or peak.height * (sound[0].height if sound else peak.height) < 0
                or any(_merges(peak, other) for other in sound)
            ):
                faults.append(index)
            else:
                sound.append(peak)
        return faults

    def _spacing_at(self, place: float) -> float:
        x = self._distinct_x
        at = int(np.searchsorted(x, place))
        near = x[max(at - 2, 0) : at + 2]
        return float(np.ptp(near)) / max(len(near) - 1, 1)

    @cached_property
    def _distinct_x(self) -> Floats:
        return np.unique(self._x)

    def _sound(self, trial: _Trial | None) -> _Trial | None:
        while trial is not None and (faults := self._faults(trial.layout)):
            trial = self._fitted(trial.layout.without(faults))
        return trial

    def _grown(self, trial: _Trial, sign: float) -> _Trial:
        while len(trial.layout.peaks) < self._most:
            options = (self._sound(self._fitted(each)) for each in self._additions(trial, sign))
            if (grown := next((o for o in options if o and o.bic < trial.bic - 0.1), None)) is None:
                break
            # Peaks would otherwise be spent on the bends of a baseline that is too stiff.
            trial = self._rebased(grown)
        return trial

    def _additions(self, trial: _Trial, sign: float) -> Iterator[_Layout]:
        """All the plain bumps in the residuals at once, the best few singly, and then splits."""
        layout, price = trial.layout, self._price
        form = {name: peak[name] for peak in layout.peaks[:1] for name in _form_names(layout.shape)}

        def with_new(base: _Layout, outlines: Sequence[Outline]) -> _Layout:
            new = (placed(layout.shape, outline, form) for outline in outlines)
            return replace(base, peaks=(*base.peaks, *filter(None, new))[: self._most])

        found = bumps(self._x, trial.pulls, trial.weights, sign, price / 4)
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

    def _under(self, trial: _Trial, peak: Geometry) -> Floats:
        """The pulls within a FWHM of its centre."""
        start, end = np.searchsorted(self._x, [peak.centre - peak.fwhm, peak.centre + peak.fwhm])
        return trial.pulls[start:end]

    def _strain(self, trial: _Trial, peak: Geometry) -> float:
        """The χ² of the slow waves in the pulls under a peak, beyond that of noise."""
        stretches = [each for each in np.array_split(self._under(trial, peak), 8) if len(each)]
        power = sum(float(each.sum()) ** 2 / len(each) for each in stretches)
        return power / (float(np.mean(trial.pulls**2)) or 1.0) - len(stretches) / 2

    def _rebased(self, trial: _Trial) -> _Trial:
        if self._baseline is not None:
            return trial
        layout, level = trial.layout, np.zeros(len(self._x))
        if text := self._text_of(layout.baseline):
            level = parse_model(text).evaluate([self._x], layout.level)
        if layout.peaks:
            names = [self._best_polynomial(trial)]
        else:
            level, names = self._data.y, list(pieces.POLYNOMIALS[: len(self._x) // 4])
        if names != ["constant"]:
            names += pieces.EXPONENTIALS
        options = (self._on(layout, name, level) for name in names if name != layout.baseline)
        return min([trial, *filter(None, map(self._sound, options))], key=lambda each: each.bic)

    def _best_polynomial(self, trial: _Trial) -> str:
        """With the peaks linearised, one factorisation scores every degree."""
        problem, x, count = trial.problem, self._x, len(trial.layout.level)
        slopes = problem.cost.weighted_jacobian(problem.values(trial.point), problem.free)
        peaks = np.nan_to_num(slopes[: len(slopes) - count].T)
        highest = min(pieces.HIGHEST_DEGREE, max((len(x) - peaks.shape[1]) // 4, 0))
        target = trial.pulls.copy()
        if text := self._text_of(trial.layout.baseline):
            target += parse_model(text).evaluate([x], trial.layout.level) * trial.weights
        columns = np.column_stack([peaks, self._waves(trial, highest), target])
        last = np.linalg.qr(columns, mode="r")[peaks.shape[1] + 1 :, -1]
        left = np.cumsum(last[::-1] ** 2)[::-1].tolist()
        scores = [self._misfit(chi2) + n * math.log(len(x)) for n, chi2 in enumerate(left)]
        return pieces.POLYNOMIALS[int(np.argmin(scores))]

    def _vetted(self, trial: _Trial) -> _Trial:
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
        variance = (float(trial.pulls @ trial.pulls - explained @ explained) + self._floor) / spare
        shifts, errors = root @ explained, np.linalg.norm(root, axis=1)
        names, bends = self._written(layout)[3], []
        for index, peak in enumerate(layout.geometries):
            for name in peak.handles.amplitude if peak else ():
                at = problem.names.index(names[index][name])
                amplitude = max((trial.point[at] + shifts[at]) * np.sign(trial.point[at]), 0)
                is_wide = peak is not None and peak.fwhm * 2 * degree > np.ptp(x)
                if is_wide and (amplitude / errors[at]) ** 2 < self._price * variance:
                    bends.append(index)
        return (self._fitted(layout.without(bends)) if bends else None) or trial

    def _waves(self, trial: _Trial, degree: int) -> Floats:
        """Chebyshev's polynomials over the points, weighted, one in each column."""
        reduced = 2 * (self._x - self._x[0]) / np.ptp(self._x) - 1
        return np.polynomial.chebyshev.chebvander(reduced, degree) * trial.weights[:, None]

    def _reshaped(self, trial: _Trial) -> _Trial:
        layout, options = trial.layout, [trial]
        if self._shape is not None or not layout.peaks:
            return trial
        tailed = [pieces.TAILED] * (correlation_penalty(trial.pulls) > _PATTERN)
        for shape in (pieces.GAUSSIAN, pieces.LORENTZIAN, pieces.PSEUDO_VOIGT, *tailed):
            if shape != layout.shape:
                peaks = (placed(shape, each.outline) for each in layout.geometries if each)
                changed = replace(layout, shape=shape, peaks=tuple(filter(None, peaks)))
                options += filter(None, [self._sound(self._fitted(changed, _STEPS // 4))])
        return min(options, key=lambda each: each.bic)

    def _pruned(self, trial: _Trial) -> _Trial:
        """Takes out each peak that does not earn its place against the noise where it stands."""
        while True:
            for doubt, index in self._doubtful(trial):
                without = self._sound(self._fitted(trial.layout.without([index])))
                if without is None:
                    continue
                loss = without.misfit - trial.misfit
                if without.bic - loss + loss / doubt <= trial.bic:
                    trial = without
                    break
            else:
                return trial

    def _doubtful(self, trial: _Trial) -> list[tuple[float, int]]:
        """The peaks worth a fit without them, weakest first, each with the factor by which noise
        that is correlated, or larger under the peak, inflates its gain.
        """
        variance = float(np.mean(trial.pulls**2)) + self._floor / len(self._x)
        price, penalty = self._price, correlation_penalty(trial.pulls)
        problem = trial.problem
        root = problem.linearise(trial.point).spectrum().inverse_root
        errors = dict(zip(problem.names, np.linalg.norm(root, axis=1).tolist(), strict=True))
        found, names = [], self._written(trial.layout)[3]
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


def _merges(one: Geometry, other: Geometry) -> bool:
    narrow, wide = sorted((one.fwhm, other.fwhm))
    return wide < 4 * narrow and abs(one.centre - other.centre) < _RESOLVED * (narrow + wide) / 2
