"""The thin curves beside the fit: the components of a sum, and the fits that are pinned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from curvewright.analysis.peaks.components import Parts, parts_of
from curvewright.arrays import Floats
from curvewright.models.language.sums import model_of_terms
from curvewright.models.model import Model
from curvewright.models.peak_geometry import Geometry
from curvewright.plotting.chart import DASH_DOT, DASHED, DOTTED, SOLID, Curve, Ink
from curvewright.plotting.layout.sampling import heights, path_of
from curvewright.plotting.layout.scales import Frame, Range
from curvewright.project.state import Pin

_INKS = (Ink.CANDIDATE, Ink.SELECTION, Ink.GUESS, Ink.BAD)
_PIN_DASHES = (DASHED, DASH_DOT, (8.0, 2.0))
_AROUND_A_PEAK = np.sinh(np.linspace(-3, 3, 81)) / 2
_DIGIT = 8.0
"""Its width in pixels."""
_VISIBLE = 0.4
"""Pixels. A peak's tails end where they come this close to the baseline."""


@dataclass(frozen=True, eq=False)
class ThinCurve:
    path: Floats
    ink: Ink
    dashes: tuple[float, ...] = SOLID
    name: str = ""
    """For the key."""
    area: Floats | None = None
    """A polygon, to be tinted."""
    tag: tuple[str, float, float] | None = None
    """A peak's number in the table, and the middle of that text."""
    is_pinned: bool = False


class Grip(NamedTuple):
    """Where a peak can be taken hold of, in pixels."""

    term: int
    side: int
    """0 for its top, and −1 or 1 for a flank at half height."""
    x: float
    y: float
    ink: Ink


def component_ink(place: int) -> Ink:
    return _INKS[place % len(_INKS)]


def pin_look(pin: Pin) -> tuple[Ink, tuple[float, ...]]:
    """The two cycles differ in length, so no two pins have both the same."""
    return _INKS[pin.look % len(_INKS)], _PIN_DASHES[pin.look % len(_PIN_DASHES)]


def further_curves(fits: Sequence[Curve], frame: Frame, span: Range) -> list[ThinCurve]:
    found = []
    for fit in fits:
        ends = np.clip(frame.x.to_pixels(fit.x_range), *span).tolist() if fit.x_range else span
        if ends[1] > ends[0] and isinstance(ink := fit.style.colour, Ink):
            path = path_of(fit.model, fit.values, frame, (ends[0], ends[1]))
            found.append(ThinCurve(path, ink, fit.style.dashes, fit.label, is_pinned=True))
    return found


def parts_at(model: Model, values: Floats) -> Parts:
    return parts_of(model, dict(zip(model.parameters, values.tolist(), strict=True)))


def component_curves(parts: Parts, frame: Frame, span: Range) -> list[ThinCurve]:
    """Each component stands on the baseline."""
    if not parts.is_composite:
        return []
    found = []
    if parts.baseline:
        model = model_of_terms(parts.baseline)
        path = path_of(model, model.vector(parts.values), frame, span)
        found.append(ThinCurve(path, Ink.MUTED, DOTTED, "Baseline"))
    for place, peak in enumerate(parts.peaks.values()):
        found += _peak_curve(place, peak, parts, frame, span)
    for place, term in enumerate([] if parts.peaks else parts.components):
        model = model_of_terms([term, *parts.baseline])
        path = path_of(model, model.vector(parts.values), frame, span)
        found.append(ThinCurve(path, component_ink(place), name=f"Term {place + 1}"))
    return list(_with_legible_tags(found))


def _with_legible_tags(curves: list[ThinCurve]) -> Iterator[ThinCurve]:
    """A number that would run into the one on its left is left out. Zooming brings it back."""
    taken = -np.inf
    for curve in curves:
        if curve.tag is None:
            yield curve
            continue
        text, middle, _ = curve.tag
        reach = _DIGIT * (len(text) + 0.6) / 2
        if middle - reach < taken:
            yield replace(curve, tag=None)
        else:
            taken = middle + reach
            yield curve


def _peak_curve(
    place: int, peak: Geometry, parts: Parts, frame: Frame, span: Range
) -> list[ThinCurve]:
    near = frame.x.to_pixels(peak.centre + peak.fwhm * _AROUND_A_PEAK)
    across = np.sort(
        np.r_[np.arange(*span, 2.0), span[1], near[(near > span[0]) & (near < span[1])]]
    )
    x = frame.x.from_pixels(across)
    level = parts.level_at(x)
    floor = heights(level, frame)
    roof = heights(level + model_of_terms([peak.term]).evaluate([x], peak.values), frame)
    seen = np.flatnonzero(np.abs(roof - floor) > _VISIBLE)
    if not len(seen):
        return []
    kept = np.arange(max(seen[0] - 1, 0), min(seen[-1] + 2, len(x)))
    kept = kept[np.isfinite(roof[kept] + floor[kept])]
    path = np.column_stack([across[kept], roof[kept]])
    area = np.vstack([path, np.column_stack([across[kept], floor[kept]])[::-1]])
    # At the foot, where neither the points nor the fit are.
    middle = float(frame.x.to_pixels(peak.centre))
    foot = float(np.interp(middle, across, floor)) + np.sign(peak.height) * 11
    is_inside = span[0] < middle < span[1] and 6 < foot < frame.y.pixels - 6
    tag = (str(place + 1), middle, foot) if is_inside and len(parts.peaks) > 1 else None
    return [ThinCurve(path, component_ink(place), area=area, tag=tag)]


def grips_of(parts: Parts, frame: Frame) -> list[Grip]:
    grips = []
    for place, (index, peak) in enumerate(parts.peaks.items()):
        x = np.array([peak.left, peak.centre, peak.right])
        y = parts.level_at(x) + peak.height * np.array([0.5, 1, 0.5])
        pixels = zip((-1, 0, 1), frame.x.to_pixels(x), frame.y.to_pixels(y), strict=True)
        grips += [
            Grip(index, side, float(across), float(up), component_ink(place))
            for side, across, up in pixels
            if np.isfinite(across + up)
        ]
    return grips
