"""Lays a plot's content out in pixels: the main pane, and the residuals under it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.models.model import blocks
from curvewright.pacing import let_others_run
from curvewright.plotting.layout import thinning
from curvewright.plotting.layout.labels import Label, place_label
from curvewright.plotting.layout.sampling import band_polygons, heights, sample
from curvewright.plotting.layout.scales import LARGEST, Frame, Range, Scale, is_drawable
from curvewright.plotting.layout.thinning import Marks
from curvewright.plotting.scene import thin_curves
from curvewright.plotting.scene.content import Content, Curve, Style
from curvewright.plotting.scene.overlay import Series
from curvewright.plotting.scene.points import CHUNK, Kind, Points
from curvewright.plotting.scene.thin_curves import Grip, ThinCurve

_MARGIN = 0.05
_HEADROOM = 0.3
"""The most that a fitted curve may add to the height of the data, where it peaks between them."""
_SMALLEST_PULL_RANGE = 2.5
_BUSY, _SOLID = 12, 100


class Size(NamedTuple):
    width: float
    height: float
    residual_height: float


@dataclass(frozen=True, eq=False)
class Line:
    style: Style
    label: Label | None
    path: Floats
    """Rows of x, y. A NaN breaks the line."""
    joined: bool = True
    """False for a model of several variables, which has a value only at each point."""
    sweep: float = 0.0
    """How far it goes up and down in all, in widths of the frame."""

    @property
    def busy(self) -> bool:
        """Whether it oscillates too fast for a thick pen."""
        return self.sweep > _BUSY

    @property
    def solid(self) -> bool:
        """Whether its strokes have merged into an area, which would bury the points."""
        return self.sweep > _SOLID


@dataclass(frozen=True, eq=False)
class Pane:
    frame: Frame
    marks: list[Marks]
    lines: list[Line] = field(default_factory=list)
    bands: list[Floats] = field(default_factory=list)
    """Polygons."""
    candidates: list[tuple[Floats, float]] = field(default_factory=list)
    """Each path with its merit, from 0 for the highest χ² to 1 for the lowest, worst first."""
    prediction_bands: list[Floats] = field(default_factory=list)
    thin_curves: list[ThinCurve] = field(default_factory=list)
    grips: list[Grip] = field(default_factory=list)
    others: list[Series] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Picture:
    main: Pane
    residuals: Pane | None
    fit_range: Range | None


def main_frame(content: Content, size: Size) -> Frame:
    figure, points = content.figure, content.points
    if figure.x_range and is_drawable(figure.x_range, figure.log_x):
        x = Scale(*figure.x_range, figure.log_x, size.width)
    else:
        x = Scale.around(content.extent("x", figure.log_x), figure.log_x, size.width, _MARGIN)
    if figure.y_range and is_drawable(figure.y_range, figure.log_y):
        return Frame(x, Scale(*figure.y_range, figure.log_y, size.height))
    y = Scale.around(content.extent("y", figure.log_y), figure.log_y, size.height, 0)
    low, high = 0.0, size.height
    fit, span = content.fit, points.extent("x", figure.log_x).range
    if fit and fit.style == Style.FIT and not content.running and span and _is_line(fit):
        ends = np.clip(content.fit_range or span, *span)
        between = (np.geomspace if figure.log_x else np.linspace)(ends[0], ends[1], 500)
        reach = y.to_pixels(fit.at(between))
        if (np.abs(reach - size.height / 2) < (0.5 + _HEADROOM) * size.height).all():
            low, high = min(low, reach.min()), max(high, reach.max())
    spare = _MARGIN * (high - low)
    return Frame(x, y.part(low - spare, high + spare))


def representative_rows(
    content: Content, size: Size, checkpoint: Callable[[], None] = let_others_run
) -> Indices:
    """Goes through every point, for the few that make the same picture at this size."""
    frame, points = main_frame(content, size), content.points
    found = [thinning.representatives(content.placed(points, frame.y), frame, checkpoint)]
    if content.compared is not None:
        residuals = points.with_heights(np.empty(len(points)))
        extremes = [points.rows[:0]]
        for block in blocks(len(points), CHUNK):
            checkpoint()
            some = content.compared.residuals(points.subset(block))
            residuals.y[block] = some.y
            extremes.append(_residual_frame(content, some, frame.x, size)[1])
        deciding = residuals.at_rows(np.concatenate(extremes))
        lower, extreme = _residual_frame(content, deciding, frame.x, size)
        found += [thinning.representatives(residuals, lower, checkpoint), extreme]
    return thinning.united(*found)


def picture_of(content: Content, size: Size, shown: Points) -> Picture:
    """``shown`` is all of the content's points, or those at ``representative_rows``."""
    frame = main_frame(content, size)
    marks = thinning.marks_of(content.placed(shown, frame.y), frame)
    lines: list[Line] = []
    bands, outer = [], []
    for curve in content.curves:
        if _is_line(curve):
            landmarks = np.concatenate([curve.values, shown.x[: thinning.MOST_MARKERS]])
            across, values = sample(curve.at, frame, landmarks, _curve_span(content, frame.x))
            path = np.column_stack([across, heights(values, frame)])
            sweep = float(np.nansum(np.abs(np.diff(path[:, 1])))) / size.width
            if curve.result is not None and sweep <= _BUSY:
                bands += _band(*curve.result.predict(frame.x.from_pixels(across)), across, frame)
            if curve.noise is not None and sweep <= _BUSY:
                value, _, spread = curve.noise.bands(frame.x.from_pixels(across))
                outer += _band(value, spread, across, frame)
        else:
            predicted = shown.with_heights(curve.at(*shown.variables))
            path, sweep = thinning.spread_out(predicted, frame), 0.0
        taken = [line.label for line in lines if line.label]
        label = place_label(curve.label, path, frame, marks, taken)
        lines.append(Line(curve.style, label, path, _is_line(curve), sweep))
    main = Pane(frame, marks, lines, bands, _candidates(content, frame), outer)
    main = _with_thin_curves(content, main)
    if content.overlay is not None:
        main = replace(main, others=content.overlay.series(frame))

    lower = None
    if (compared := content.compared) is not None:
        residuals = compared.residuals(shown)
        lower_frame = _residual_frame(content, residuals, frame.x, size)[0]
        middle = size.residual_height / 2
        zero = np.array([[0, middle], [size.width, middle]])
        marks = thinning.marks_of(residuals, lower_frame)
        label = place_label(content.residual_label, zero, lower_frame, marks, [])
        others = [each.series(lower_frame) for each in content.partners_residuals]
        lower = Pane(lower_frame, marks, [Line(compared.style, label, zero)], others=others)

    fit_range = None
    if content.fit_range is not None:
        start, end = np.clip(frame.x.to_pixels(content.fit_range), -20, size.width + 20).tolist()
        fit_range = start, end
    return Picture(main, lower, fit_range)


def _with_thin_curves(content: Content, pane: Pane) -> Pane:
    """The components go with the residuals, or with the sliders while peaks are being dragged."""
    frame, span = pane.frame, _curve_span(content, pane.frame.x)
    found, grips = thin_curves.further_curves(content.further_fits, frame, span), []
    is_editing = content.editing_peaks and not content.running
    curve = content.guess or content.fit if is_editing else content.latest
    if curve is not None and curve.style != Style.STALE:
        parts = thin_curves.parts_at(curve.model, curve.values)
        if content.figure.components:
            found += thin_curves.component_curves(parts, frame, span)
        if is_editing:
            grips = thin_curves.grips_of(parts, frame)
    return replace(pane, thin_curves=found, grips=grips)


def _is_line(curve: Curve) -> bool:
    return len(curve.model.variables) == 1


def _curve_span(content: Content, x: Scale) -> Range:
    """In pixels. A polynomial goes wild just past the last point, which spoils a figure."""
    extent = content.points.extent("x", x.log).range
    if content.extrapolated or extent is None or not is_drawable(extent, x.log):
        return 0.0, x.pixels
    start, end = x.to_pixels(extent).tolist()
    return start, end


def _residual_frame(
    content: Content, residuals: Points, x: Scale, size: Size
) -> tuple[Frame, Indices]:
    """Fits the fitted and held-out points in view, about zero. Also gives the deciding row."""
    sizes = np.abs(residuals.y)
    counts = residuals.used | (residuals.kinds == Kind.HELD_OUT.value)
    counts &= x.covers(residuals.across(x)) & (sizes < LARGEST)
    sizes = np.where(counts, sizes, 0.0)
    reach = float(sizes.max(initial=0.0))
    for each in content.partners_residuals:
        seen = np.abs(each.points.y[x.covers(each.points.across(x))])
        reach = float(seen[seen < LARGEST].max(initial=reach))
    if content.points.has_pulls:
        reach = max(reach, _SMALLEST_PULL_RANGE)
    y = Scale.around((-reach, reach), False, size.residual_height, 0.1)
    return Frame(x, y), residuals.rows[[sizes.argmax()] if len(sizes) else []]


def _band(value: Floats, error: Floats, across: Floats, frame: Frame) -> list[Floats]:
    """Nothing, if the line would hide it."""
    with np.errstate(all="ignore"):
        low, high = heights(value - error, frame), heights(value + error, frame)
    return band_polygons(across, low, high) if (high - low > 0.5).any() else []


def _candidates(content: Content, frame: Frame) -> list[tuple[Floats, float]]:
    trials, fit = content.candidates, content.fit
    if fit is None or not _is_line(fit) or not len(trials.chi2):
        return []
    across = np.linspace(0, frame.x.pixels, int(frame.x.pixels / 3) + 2)
    x = frame.x.from_pixels(across)
    order = np.argsort(-trials.chi2)
    up = heights(np.array([fit.model.evaluate([x], trials.values[i]) for i in order]), frame)
    up[:, 1:][np.abs(np.diff(up)) > frame.y.pixels] = np.nan
    merits = np.linspace(1, 0, len(order))[::-1].tolist()
    return [(np.column_stack([across, y]), merit) for y, merit in zip(up, merits, strict=True)]
