"""One output of one data set as layers: its points, its curves and its residuals."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from curvewright.data.table import Role
from curvewright.fitting.noise.law import NoiseLaw, even_law
from curvewright.models.unobserved import start_of, unobserved_in
from curvewright.plotting.chart import (
    BACKGROUND,
    Candidates,
    Components,
    Curve,
    Layer,
    Line,
    PeakGrips,
    Scatter,
    Shift,
)
from curvewright.plotting.layout.scales import LARGEST, Range, is_drawable
from curvewright.plotting.points import Kind, Points
from curvewright.plotting.scene.content import Content, parts_under
from curvewright.plotting.scene.outputs import Output, ScaledCurve
from curvewright.plotting.style import (
    DATA,
    FAILED_FIT,
    FAINT,
    FIT,
    RESPONSE,
    STALE_FIT,
    TRUTH,
    Ink,
    Style,
)

_FRAMING_POINTS = 100
_EVERYWHERE = -LARGEST, LARGEST
_DENSE = 300
_ROUGHEST = 0.5
"""The steps from point to point of a spectrum, as a share of the spread of all its points."""
_LIKE_THE_DATA = 3.0
"""A response whose peak is within this factor of the data's is drawn as it was measured."""


@dataclass(frozen=True, eq=False)
class Series:
    part: Content
    output: Output
    key: str
    panel: int
    shift: Shift
    points: Points | None
    """Those that it draws. None where another fit of the same points does."""
    label: str = "Data"
    style: Style = DATA
    curve_label: str = "Fit"
    curve_style: Style = FIT

    def scatter(self, kinds: Mapping[Kind, str], is_piece: bool) -> Iterator[Layer]:
        """Beside the fits of other stretches, the points outside them all belong to none."""
        fit = self.part.fit if self.part.fit and self.part.fit.style != FAILED_FIT else None
        if self.points is not None:
            layer = Scatter(self.points, self.style, label=self.label, kind_labels=kinds, fit=fit)
            yield self._own(replace(layer, tints_outside=not is_piece))

    def curves(self, *, live: bool, extends: bool = False) -> Iterator[Curve]:
        """On the screen they cross the panel. In a file they end with the points that were fitted,
        since a polynomial goes wild just past the last, or with the axis if ``extends``."""
        part = self.part
        for curve in part.curves:
            is_fit, start = curve.style == FIT, self._after_start(curve)
            fitted = start if curve.style == TRUTH else overlap(start, part.fit_range)
            style = self.curve_style if is_fit else curve.style
            if self.style.colour != Ink.DATA and curve.style not in (FAILED_FIT, TRUTH):
                style = replace(style, colour=self.style.colour)
            label = curve.flag or self.curve_label
            yield replace(
                curve,
                style=style,
                x_range=start if live else overlap(fitted, self._ends),
                reach=(fitted or _EVERYWHERE) if extends else None,
                points=part.points,
                label=label,
                framed=is_fit and not part.running,
                depth=1,
                key=self.key if curve is part.fit else "",
                shift=self.shift,
            )

    def behind(self) -> Iterator[Layer]:
        """On the screen, while another data set is worked on: fainter, and with no band."""
        if self.points is not None:
            faint = replace(self.style, opacity=FAINT)
            yield self._own(Scatter(self.points, faint, label=self.label, depth=BACKGROUND))
        fit, is_rival = self.part.fit, self.points is None
        if fit is not None and (is_rival or fit.style == FIT):
            ends = overlap(self.part.fit_range, None if is_rival else self._ends)
            label = self.curve_label + (f" ({fit.flag.lower()})" if fit.flag else "")
            style = self.curve_style if is_rival else replace(self.curve_style, opacity=0.7)
            curve = Curve(fit.model, fit.values, style, ends, label=label)
            yield self._own(replace(curve, depth=0 if is_rival else BACKGROUND))

    def candidates(self) -> Iterator[Layer]:
        fit, tried = self.part.fit, self.part.candidates
        if fit and fit.is_line and len(tried.chi2):
            yield Candidates(fit.model, tried, Style(Ink.CANDIDATE, width=1), depth=2 * BACKGROUND)

    def components(self, *, live: bool, only_peaks: bool) -> Iterator[Layer]:
        """They go with the residuals, or with the sliders while peaks are being dragged.

        Beside other data sets there are ``only_peaks``, in the colour of the series.
        """
        part = self.part
        is_editing = part.editing_peaks and not part.running
        split = part.guess or part.fit if is_editing else part.latest
        if split is not None and split.style != STALE_FIT:
            parts = parts_under(split)
            if part.figure.components and (parts.peaks or not only_peaks):
                ends = None if live else overlap(self._ends, part.fit_range)
                yield self._own(Components(parts, ends, self.style.colour if only_peaks else None))
            if is_editing:
                yield PeakGrips(parts)

    def responses(self) -> Iterator[Layer]:
        """What the model is convolved with. It takes no room of its own."""
        dataset, top = self.part.dataset, self.part.points.extent("y", False).range
        rows = slice(None) if dataset.in_group is None else dataset.in_group
        for column in dataset.columns(Role.RESPONSE) if top else ():
            x, y = dataset.columns(Role.X)[0].values[rows], column.values[rows]
            if top and column.is_numeric and (peak := np.fmax.reduce(y, initial=0)) > 0:
                is_alike = top[1] <= 0 or 1 / _LIKE_THE_DATA < top[1] / peak < _LIKE_THE_DATA
                label = column.name if is_alike else f"{column.name}, scaled"
                line = Line(x, y if is_alike else y * (top[1] / peak), RESPONSE, label=label)
                key = f"{self.part.key}/{column.name}"
                yield replace(line, key=key, shift=self.shift, framed=False, depth=-1)

    def unobserved(self, whole: Content, *, live: bool) -> Iterator[Layer]:
        """For an output that no column holds. Nothing else says how high it goes, so it is framed
        by its heights among the points."""
        curve, ends, name = whole.latest, self._ends, self.output.name
        found = curve and unobserved_in(curve.model).get(name)
        if curve is None or found is None or ends is None:
            return
        style = replace(curve.style, colour=self.output.style.colour, width=1.4)
        x_range = self._after_start(curve) if live else overlap(ends, whole.fit_range)
        own = Curve(found.model, curve.values, style, x_range, label=name, flag=name)
        result = curve.result and replace(curve.result, model=found.model)
        yield self._own(replace(own, result=result, level=curve.level))
        even = np.linspace(*ends, _FRAMING_POINTS)
        positive = whole.points.extent("x", True).range
        x = np.r_[even, np.geomspace(*positive, _FRAMING_POINTS)] if positive else even
        yield self._own(Line(np.full(len(x), np.nan), own.at(x)))

    def residuals(self, style: Style, *, scaled: bool, whole: bool) -> Iterator[Layer]:
        """``scaled`` ones are in units of σ or of the scatter. Unless ``whole``, they are those
        within its fit range."""
        part = self.part
        if (curve := part.latest) is None:
            return
        points = part.points if whole else within(part.points, part.fit_range)
        if scaled and not points.has_pulls:
            law = self.output.scatter or _scatter_about(curve, points)
            curve = ScaledCurve(curve.model, curve.values, scatter=law)
        shift = Shift(self.shift.x) if scaled else self.shift
        layer = Scatter(points, style, residuals_of=curve, tints_outside=False)
        yield replace(layer, key=self.key, shift=shift)

    def _own(self, layer: Layer) -> Layer:
        return replace(layer, key=self.key, shift=self.shift)

    @property
    def _ends(self) -> Range | None:
        ends = self.part.points.extent("x", False).range
        return ends if ends and is_drawable(ends, False) else None

    def _after_start(self, curve: Curve) -> Range | None:
        """Rate equations are run backwards only to reach a point: no reaction had begun yet."""
        start, ends = start_of(curve.model), self.part.points.extent("x", False).range
        if start is None or ends is None:
            return None
        return min(ends[0], float(start.evaluate([np.zeros(1)], curve.values)[0])), LARGEST


def is_spectrum(points: Points) -> bool:
    """Whether they are many, in order, without errors, and so close that they form a line."""
    if len(points) < _DENSE or points.sigma is not None or len(points.variables) > 1:
        return False
    with np.errstate(all="ignore"):
        steps = np.diff(points.x)
        is_smooth = np.diff(points.y).std() < _ROUGHEST * points.y.std()
    return bool(is_smooth and ((steps > 0).all() or (steps < 0).all()))


def _scatter_about(curve: Curve, points: Points) -> NoiseLaw:
    left = curve.residuals(points.subset(points.used)).y
    left = left[np.isfinite(left)]
    return even_law(float(np.linalg.norm(left) / np.sqrt(max(len(left), 1))) or 1.0)


def overlap(one: Range | None, other: Range | None) -> Range | None:
    return (max(one[0], other[0]), min(one[1], other[1])) if one and other else one or other


def are_apart(one: Range | None, other: Range | None) -> bool:
    return bool(one and other and (one[1] <= other[0] or other[1] <= one[0]))


def within(points: Points, ends: Range | None) -> Points:
    return points.subset((points.x >= ends[0]) & (points.x <= ends[1])) if ends else points
