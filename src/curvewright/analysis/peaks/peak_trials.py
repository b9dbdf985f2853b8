"""Fits trial sets of peaks on a baseline, each as an ordinary formula under the real errors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvewright.analysis.comparison.criteria import rounding_floor
from curvewright.arrays import Floats, stable_order
from curvewright.errors import InputError
from curvewright.fitting.monitor import CancelFlag, Monitor
from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.points import run_means, strided
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import ErrorSource, FitError
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.models.catalogue import pieces
from curvewright.models.language import sums
from curvewright.models.language.tokens import identifier
from curvewright.models.model import parse_model
from curvewright.models.peak_geometry import Geometry, Outline, measure, reshaped

EVIDENCE = 6.0
"""How far a peak, an exponential baseline or a rarer shape must lower the BIC."""
MOST_PEAKS = 200
"""With four parameters each, they leave room for any baseline in the longest formula."""
FEWEST_POINTS = 10
_MOST_POINTS = 20_000
_STEPS = 25
_RESOLVED = 0.45
"""Of their mean FWHM. Two peaks of like width that are closer are one peak of another shape."""
_MIXING = "eta"
_FAR = 6.0

_Values = Mapping[str, float]


def placed(shape: str, outline: Outline, form: _Values | None = None) -> dict[str, float] | None:
    """The values that give a catalogue shape this outline. None if it cannot have it."""
    entry = pieces.shape(shape)
    example = measure(parse_model(entry.formula).tree, {**entry.example, **(form or {})})
    if example is None:
        return None
    values = reshaped(example, outline)
    reached = measure(example.term, values)
    return values if reached and abs(reached.centre - outline.centre) < outline.fwhm else None


def form_names(shape: str) -> tuple[str, ...]:
    entry = pieces.shape(shape)
    example = measure(parse_model(entry.formula).tree, entry.example)
    return example.handles.form if example else ()


@dataclass(frozen=True, eq=False)
class Layout:
    """The values go by the names that the pieces have in the catalogue."""

    shape: str
    peaks: tuple[_Values, ...]
    baseline: str
    level: _Values
    own_forms: frozenset[int] = frozenset()
    """The places of the peaks that do not share the form of the rest."""
    is_mixture: bool = True
    """Whether the Lorentzian share of a pseudo-Voigt is kept between 0 and 1."""

    @cached_property
    def geometries(self) -> list[Geometry | None]:
        term = parse_model(pieces.shape(self.shape).formula).tree
        return [measure(term, values) for values in self.peaks]

    @property
    def outlines(self) -> list[Outline]:
        return [peak.outline for peak in self.geometries if peak]

    def shaped(self, shape: str, outlines: Sequence[Outline] | None = None) -> "Layout":
        """With peaks of that shape, which have these outlines or else those of its own."""
        peaks = (placed(shape, each) for each in (self.outlines if outlines is None else outlines))
        return replace(self, shape=shape, peaks=tuple(filter(None, peaks)))

    def from_the_left(self) -> "Layout":
        order = np.argsort([peak.centre if peak else 0.0 for peak in self.geometries]).tolist()
        own_forms = frozenset(map(order.index, self.own_forms))
        return replace(self, peaks=tuple(self.peaks[i] for i in order), own_forms=own_forms)

    def without(self, indices: Sequence[int]) -> "Layout":
        return replace(self, peaks=tuple(p for i, p in enumerate(self.peaks) if i not in indices))


@dataclass(frozen=True, eq=False)
class Trial:
    layout: Layout
    problem: Problem
    point: Floats
    misfit: float
    """−2 ln of the likelihood."""

    @property
    def bic(self) -> float:
        size = len(self.point) * math.log(len(self.problem.cost.data))
        # An exponential can pass for a line, with no more parameters.
        rare = self.layout.baseline in pieces.EXPONENTIALS, self.layout.shape in pieces.RARER_SHAPES
        return self.misfit + size + EVIDENCE * (len(self.layout.peaks) + rare.count(True))

    @cached_property
    def curve(self) -> Floats:
        cost = self.problem.cost
        return cost.model.evaluate(cost.data.x, self.problem.values(self.point))

    @cached_property
    def pulls(self) -> Floats:
        cost, values = self.problem.cost, self.problem.values(self.point)
        scores = cost.normal_scores(values)
        if cost.data.noise == Noise.GAUSSIAN:
            return scores
        # The scores of counts level off, which would cut the top from every strong peak.
        return np.where(np.abs(scores) < _FAR, scores, cost.pulls(values))

    @property
    def scatter(self) -> float:
        """Of the pulls."""
        return math.sqrt(float(self.pulls @ self.pulls) / self.problem.dof)

    @cached_property
    def error_rows(self) -> dict[str, Floats]:
        """Each parameter's row in the root of the covariance, were the pulls' variance 1."""
        root = self.problem.linearise(self.point).spectrum().inverse_root
        rows = dict(zip(self.problem.names, root, strict=True))
        return rows | {name: rows[master] for name, master in self.problem.request.ties.items()}

    @cached_property
    def weights(self) -> Floats:
        weights = self.problem.cost.weights_at(self.problem.values(self.point))
        return np.ones(len(self.pulls)) if weights is None else weights


class TrialFitter:
    """Holds the points in order of x. Raises ``FitError`` if they cannot show a peak."""

    def __init__(
        self, basis: FitRequest, chooses_baseline: bool, cancelled: CancelFlag | None
    ) -> None:
        order = stable_order(basis.data.x[0])
        Monitor(cancelled=cancelled).checkpoint()
        order = order[np.isfinite(basis.data.x[0][order])]
        if len(order) < FEWEST_POINTS or not np.ptp(basis.data.x[0][order]):
            raise FitError(f"It takes at least {FEWEST_POINTS} points along x to find peaks.")
        flat = parse_model("0", basis.model.variables)
        self._basis = FitRequest(
            flat, basis.data.subset(order), rescale_errors=basis.rescale_errors, loss=basis.loss
        )
        if len(order) > _MOST_POINTS:
            weights = Problem.of(self._basis).cost.weights
            self._basis = FitRequest(flat, run_means(self._basis.data, weights, _MOST_POINTS // 2))
        self.data: Observations = self._basis.data
        self.x = self.data.x[0]
        self._scatter = Problem.of(self._basis).scatter
        self.floor = rounding_floor(self.data) * 1e10
        self.price = 3 * math.log(len(self.x)) + EVIDENCE
        """In χ², of a peak with three parameters."""
        self._chooses_baseline, self._cancelled = chooses_baseline, cancelled
        self._baselines: dict[str, str] = {}
        self.work = 0
        """Passes over the points, each counted by the square of the number of parameters."""

    def with_data(self, data: Observations) -> "TrialFitter":
        return TrialFitter(replace(self._basis, data=data), self._chooses_baseline, self._cancelled)

    def written(
        self, layout: Layout
    ) -> tuple[str, dict[str, float], dict[str, str], list[dict[str, str]]]:
        """The formula, its values and ties, and the names of each peak and then the baseline."""
        taken = {identifier(name) for name in self._basis.model.variables}
        texts, names = list[str](), list[dict[str, str]]()
        values, ties = dict[str, float](), dict[str, str]()
        parts = [(pieces.shape(layout.shape).formula, peak, 1) for peak in layout.peaks]
        level = [(text, layout.level, None)] if (text := self.text_of(layout.baseline)) else []
        for piece, own, first in (*parts, *level):
            text, renames = sums.numbered(piece, taken, first and len(texts) + 1)
            taken.update(renames.values())
            texts.append(text)
            names.append(renames)
            values |= {new: own.get(old, 0.0) for old, new in renames.items()}
        alike = [names[index] for index in range(len(parts)) if index not in layout.own_forms]
        for form in form_names(layout.shape):
            ties |= {each[form]: alike[0][form] for each in alike[1:]}
        values |= {name: values[master] for name, master in ties.items()}
        return " + ".join(texts) or "0", values, ties, names if level else [*names, {}]

    def text_of(self, baseline: str) -> str:
        if baseline not in self._baselines:
            self._baselines[baseline] = pieces.baseline(baseline, self.x)
        return self._baselines[baseline]

    def level_of(self, layout: Layout) -> Floats:
        """The baseline at the points."""
        return parse_model(self.text_of(layout.baseline) or "0").evaluate([self.x], layout.level)

    def fitted(self, layout: Layout, steps: int = _STEPS) -> Trial | None:
        formula, values, ties, names = self.written(layout)
        # Left free, the share of a pseudo-Voigt would grow wings that take the baseline's place.
        is_limited = layout.is_mixture and _MIXING in names[0]
        limits = {names[0][_MIXING]: (0.0, 1.0)} if is_limited else {}
        if len(values) - len(ties) > len(self.x) - 3:
            return None
        try:
            model = parse_model(formula, self._basis.model.variables)
            request = replace(self._basis, model=model, ties=ties, limits=limits)
        except InputError:
            return None

        def is_cancelled() -> bool:
            self.work += len(values) ** 2
            return self._cancelled is not None and self._cancelled()

        problem = Problem.of(request, Monitor(cancelled=is_cancelled), self._scatter)
        start = problem.clipped(problem.point(values))
        point, local = descend(problem, start, tolerance=0.1, max_steps=steps)
        if not local.value < math.inf:
            return None
        found = problem.named(point)
        *peaks, level = ({old: found[new] for old, new in each.items()} for each in names)
        layout = replace(layout, peaks=tuple(peaks), level=level)
        return Trial(layout, problem, point, self.misfit(local.value))

    def best_shaped(
        self,
        layout: Layout,
        outlines: Sequence[Outline],
        shapes: Sequence[str],
        steps: int = _STEPS,
    ) -> Trial | None:
        """Peaks with these outlines on the layout's baseline, in the shape that does best."""
        options = (self.sound(self.fitted(layout.shaped(each, outlines), steps)) for each in shapes)
        return min(filter(None, options), key=lambda each: each.bic, default=None)

    def misfit(self, chi2: float) -> float:
        """A scatter above the given σ counts as noise, or every flaw would become a peak."""
        count = len(self.x)
        if self._basis.error_source == ErrorSource.GIVEN and chi2 < count:
            return chi2 - count
        return count * math.log(max(chi2, self.floor) / count)

    def on(self, layout: Layout, baseline: str, level: Floats) -> Trial | None:
        """The same peaks on another baseline, which starts as close to ``level`` as it can."""
        values: _Values = {}
        if text := self.text_of(baseline):
            model, some = parse_model(text), strided(len(level), 300)
            x, y = self.x[some], level[some]
            lengths = np.ptp(x) * np.outer([1, -1], np.geomspace(0.02, 10, 15)).ravel()
            starts = [{"L": each} for each in lengths.tolist()] if "L" in model.parameters else [{}]
            linear = [i for i, name in enumerate(model.parameters) if name != "L"]
            options = []
            for start in starts:
                vector = np.array([start.get(name, 1.0) for name in model.parameters])
                columns = model.jacobian([x], vector)[linear].T
                sizes = np.hypot.reduce(columns)
                vector[linear] = np.linalg.lstsq(columns / sizes, y)[0] / sizes
                options.append((float(np.sum((columns @ vector[linear] - y) ** 2)), vector))
            vector = min(options, key=lambda option: option[0])[1]
            values = dict(zip(model.parameters, vector.tolist(), strict=True))
        return self.fitted(replace(layout, baseline=baseline, level=values))

    def faults(self, layout: Layout) -> list[int]:
        """The peaks that are none: cut off by the edge, as wide as the baseline's own bends, one
        point wide, upside down, or part of another.
        """
        x, sound, faults = self.x, list[Geometry](), []
        peaks = layout.geometries
        is_chosen = self._chooses_baseline and layout.baseline in pieces.POLYNOMIALS
        bends = pieces.POLYNOMIALS.index(layout.baseline) if is_chosen else 0
        for index in np.argsort([-abs(p.height * p.fwhm) if p else 0 for p in peaks]).tolist():
            peak = peaks[index]
            if (
                peak is None
                or not _is_within(peak, x[0], x[-1])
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
        return np.unique(self.x)

    def sound(self, trial: Trial | None) -> Trial | None:
        while trial is not None and (faults := self.faults(trial.layout)):
            trial = self.fitted(trial.layout.without(faults))
        return trial


def _is_within(peak: Geometry, start: float, end: float) -> bool:
    """A narrow peak needs only its top among the points. A wide one could be a baseline's bend."""
    if peak.fwhm < (end - start) / 12:
        return start < peak.centre < end
    return start <= peak.left and peak.right <= end


def _merges(one: Geometry, other: Geometry) -> bool:
    narrow, wide = sorted((one.fwhm, other.fwhm))
    return wide < 4 * narrow and abs(one.centre - other.centre) < _RESOLVED * (narrow + wide) / 2
