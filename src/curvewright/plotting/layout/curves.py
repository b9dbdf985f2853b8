"""The marks of a model: its curve and bands, its components, and a search's candidates."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from curvewright.analysis.peaks.components import Parts
from curvewright.analysis.uncertainty.levels import coverage_factor
from curvewright.arrays import Floats
from curvewright.fitting.result import FitResult
from curvewright.models.language.sums import model_of_terms
from curvewright.models.model import Model
from curvewright.models.peak_geometry import Geometry
from curvewright.plotting.chart import Candidates, Components, Curve
from curvewright.plotting.layout import thinning
from curvewright.plotting.layout.marks import Fill, Grip, Mark, Stamps, Stroke, Text
from curvewright.plotting.layout.sampling import band_polygons, heights, sample
from curvewright.plotting.layout.scales import BREAK, LARGEST, Frame, Range
from curvewright.plotting.points import Points
from curvewright.plotting.style import DOTTED, Face, Ink, Style, component_style
from curvewright.wording.intervals import level_text

CONFIDENCE, PREDICTION = "confidence band", "prediction band"
_BUSY, _SOLID = 12, 100
"""How far a curve goes up and down, in widths of the frame, before it is too busy for a thick
pen, and before its strokes merge into an area that would bury the points."""
_AROUND_A_PEAK = np.sinh(np.linspace(-3, 3, 81)) / 2
_DIGIT = 8.0
"""Its width in pixels."""
_VISIBLE = 0.4
"""Pixels. A peak's tails end where they come this close to the baseline."""


def _span(x_range: Range | None, frame: Frame) -> Range | None:
    """The pixels of the range that are in view and not behind a break, if there are any."""
    x, ends = frame.x, [0.0, frame.x.pixels]
    if x.zero:
        edge = float(x.to_pixels(x.gap)) + (-BREAK if x.flipped else BREAK)
        ends[x.flipped] = min(max(edge, 0), x.pixels)
    start, end = np.clip(x.span_of(x_range) if x_range else ends, ends[0], ends[1]).tolist()
    return (start, end) if end - start > 1 else None


def _at_zero(curve: Curve, frame: Frame) -> Iterator[Mark]:
    """A short, level piece behind the break."""
    low, high = curve.x_range or (0, 0)
    if not (frame.x.zero and frame.x.zero > frame.x.low and low <= 0 <= high):
        return
    zero, edge = frame.x.to_pixels([0, frame.x.gap]).tolist()
    across = zero + np.array([-1, 1]) * min(abs(edge - zero) - BREAK, 0.6 * abs(edge - zero))
    # A formula in log x has a limit at 0, but no value.
    x = np.full(2, 0.0 if np.isfinite(curve.at(np.zeros(1))).all() else 1 / LARGEST)
    path = np.column_stack([across, frame.y.to_pixels(curve.at(x))])
    if frame.y.covers(path[:, 1]).all():
        yield Stroke(curve.style, path, hairline=curve.depth < 0)
        yield from _bands(curve, across, x, frame)


def curve_marks(curve: Curve, points: Points | None, frame: Frame) -> Iterator[Mark]:
    """The curve comes first. ``points`` are the curve's own, or those that represent them."""
    style, label = curve.style, curve.label
    if not curve.is_line and points is not None:
        places = thinning.spread_out(points.with_heights(curve.at(*points.variables)), frame)
        yield Stamps(replace(style, face=Face.CLEAR, size=8), places, label=label)
        return
    if (span := _span(curve.x_range, frame)) is None:
        return
    landmarks = np.r_[curve.values, [] if points is None else points.x[: thinning.MOST_MARKERS]]
    across, values = sample(curve.at, frame, landmarks, span)
    path = np.column_stack([across, heights(values, frame)])
    sweep = float(np.nansum(np.abs(np.diff(path[:, 1])))) / frame.x.pixels
    if sweep > _SOLID:
        faint = replace(style, width=0.8, opacity=0.55)
        yield Stroke(faint, path, hairline=True, smooth=False, label=label, lift=-2)
    elif sweep > _BUSY:
        yield Stroke(replace(style, width=1.2), path, hairline=True, label=label)
    else:
        yield Stroke(style, path, hairline=curve.depth < 0, label=label)
        yield from _bands(curve, across, frame.x.from_pixels(across), frame)
    yield from _at_zero(curve, frame)


def band_label(kind: str, level: float) -> str:
    return f"{level_text(level)} {kind}"


def _bands(curve: Curve, across: Floats, x: Floats, frame: Frame) -> Iterator[Fill]:
    def polygons(value: Floats, error: Floats, result: FitResult) -> list[Floats]:
        """None, if the line would hide them."""
        with np.errstate(all="ignore"):
            reach = coverage_factor(curve.level, result.scatter_dof) * error
            low, high = heights(value - reach, frame), heights(value + reach, frame)
        return band_polygons(across, low, high) if (np.abs(high - low) > 0.5).any() else []

    colour = curve.style.colour
    if curve.result is not None:
        label = band_label(CONFIDENCE, curve.level)
        for each in polygons(*curve.result.predict(x), curve.result):
            yield Fill(Style(colour, opacity=0.22), each, label=label, lift=-0.5)
    if curve.noise is not None:
        value, _, spread = curve.noise.bands(x)
        edge = Style(colour, (4, 3), 0.9, opacity=0.8)
        label = band_label(PREDICTION, curve.level)
        for each in polygons(value, spread, curve.noise.result):
            yield Fill(Style(colour, opacity=0.08), each, edge, label=label, lift=-1.5)


def candidate_marks(layer: Candidates, frame: Frame) -> Iterator[Stroke]:
    """From the highest χ² to the lowest, each stronger than the last."""
    start, end = _span(None, frame) or (0, 0)
    across = np.linspace(start, end, int(frame.x.pixels / 3) + 2)
    x, tried = frame.x.from_pixels(across), layer.trials.values[np.argsort(-layer.trials.chi2)]
    up = heights(np.array([layer.model.evaluate([x], values) for values in tried]), frame)
    up[:, 1:][np.abs(np.diff(up)) > frame.y.pixels] = np.nan
    for y, merit in zip(up, np.linspace(1, 0, len(tried))[::-1].tolist(), strict=True):
        style = replace(layer.style, opacity=0.06 + 0.55 * merit**3)
        yield Stroke(style, np.column_stack([across, y]), hairline=True)


def component_marks(layer: Components, frame: Frame) -> Iterator[Mark]:
    """Each component stands on the baseline."""
    parts = layer.parts
    if not parts.is_composite or (span := _span(layer.x_range, frame)) is None:
        return

    def curve(model: Model, style: Style, label: str) -> Iterator[Mark]:
        values = model.vector(parts.values)
        return curve_marks(Curve(model, values, style, layer.x_range, label=label), None, frame)

    if parts.baseline:
        yield from curve(model_of_terms(parts.baseline), Style(Ink.MUTED, DOTTED, 1), "Baseline")
    for place, term in enumerate([] if parts.peaks else parts.components):
        model = model_of_terms([term, *parts.baseline])
        yield from curve(model, layer.style_of(place), f"Term {place + 1}")
    last, taken = -np.inf, 0.0
    for place, peak in enumerate(parts.peaks.values()):
        for mark in _peak_marks(place, peak, layer, frame, span):
            if isinstance(mark, Text):
                # A number that would run into the one on its left waits for a zoom.
                reach = _DIGIT * (len(mark.text) + 0.6) / 2
                if abs(mark.x - last) < reach + taken:
                    continue
                last, taken = mark.x, reach
            yield mark


def _peak_marks(
    place: int, peak: Geometry, layer: Components, frame: Frame, span: Range
) -> Iterator[Mark]:
    near = frame.x.to_pixels(peak.centre + peak.fwhm * _AROUND_A_PEAK)
    across = np.sort(
        np.r_[np.arange(*span, 2.0), span[1], near[(near > span[0]) & (near < span[1])]]
    )
    x = frame.x.from_pixels(across)
    level = layer.parts.level_at(x)
    floor = heights(level, frame)
    roof = heights(level + model_of_terms([peak.term]).evaluate([x], peak.values), frame)
    seen = np.flatnonzero(np.abs(roof - floor) > _VISIBLE)
    if not len(seen):
        return
    kept = np.arange(max(seen[0] - 1, 0), min(seen[-1] + 2, len(x)))
    kept = kept[np.isfinite(roof[kept] + floor[kept])]
    path, style = np.column_stack([across[kept], roof[kept]]), layer.style_of(place)
    area = np.vstack([path, np.column_stack([across[kept], floor[kept]])[::-1]])
    yield Fill(replace(style, opacity=0.16), area, lift=-1)
    yield Stroke(style, path)
    # The number goes at the foot, where neither the points nor the fit are.
    middle = float(frame.x.to_pixels(peak.centre))
    rise = -11 if frame.y.flipped else 11
    foot = float(np.interp(middle, across, floor)) + np.sign(peak.height) * rise
    if np.ptp(frame.x.to_pixels([peak.left, peak.right])) < _DIGIT * len(str(place + 1)):
        # A narrow peak has no room within it.
        top = float(np.interp(middle, across, roof)) + np.sign(peak.height) * rise
        foot = min(max(top, 7), frame.y.pixels - 7)
    if span[0] < middle < span[1] and 6 < foot < frame.y.pixels - 6 and len(layer.parts.peaks) > 1:
        yield Text(Style(Ink.DATA), str(place + 1), middle, foot)


def grip_marks(parts: Parts, frame: Frame) -> Iterator[Grip]:
    for place, (index, peak) in enumerate(parts.peaks.items()):
        x = np.array([peak.left, peak.centre, peak.right])
        y = parts.level_at(x) + peak.height * np.array([0.5, 1, 0.5])
        pixels = zip((-1, 0, 1), frame.x.to_pixels(x), frame.y.to_pixels(y), strict=True)
        for side, across, up in pixels:
            if np.isfinite(across + up):
                yield Grip(component_style(place), index, side, float(across), float(up))
