"""The range of each axis, where the user has given none, and its ticks."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from curvewright.arrays import Floats
from curvewright.plotting import chart
from curvewright.plotting.chart import Axis, Curve, Layer, Panel, Scatter
from curvewright.plotting.colour_scales import ColourScale
from curvewright.plotting.layout.scales import LARGEST, Frame, Scale, Ticks, is_drawable, ticks
from curvewright.plotting.points import Kind, Points

_MARGIN = 0.05
_HEADROOM = 0.3
"""The most that a fitted curve may add to the height of the data, where it peaks between them."""
_MOST_OUTLIERS = 500


class Size(NamedTuple):
    width: float
    height: float


def numbers(values: ArrayLike | None) -> Floats:
    return np.ravel(np.asarray([] if values is None else values, float))


def x_scale(panel: Panel, pixels: float) -> Scale:
    return _given(panel.x, pixels) or _around(panel, "x", pixels, _MARGIN)


def y_scale(panel: Panel, x: Scale, pixels: float, drawn: Mapping[Layer, Points]) -> Scale:
    """``drawn`` has the points of the layers, at the heights that the panel gives them."""
    if given := _given(panel.y, pixels):
        return given
    if panel.y.about_zero is not None:
        scatters = (each for layer, each in drawn.items() if isinstance(layer, Scatter))
        reach = max([panel.y.about_zero, *(sizes_in_view(p, x).max(initial=0) for p in scatters)])
        return Scale.around((-reach, reach), False, pixels, 2 * _MARGIN)
    y, low, high = _around(panel, "y", pixels, 0), 0.0, pixels
    for curve in (each for each in panel.layers if isinstance(each, Curve) and each.framed):
        if curve.is_line and curve.points and (span := curve.points.extent("x", x.log).range):
            first, last = np.clip(panel.fit_range or span, *span).tolist()
            up = y.to_pixels(curve.at((np.geomspace if x.log else np.linspace)(first, last, 500)))
            if (np.abs(up - pixels / 2) < (0.5 + _HEADROOM) * pixels).all():
                low, high = min(low, up.min()), max(high, up.max())
    spare = _MARGIN * (high - low)
    stands_on_zero = y.low == 0 and any(isinstance(each, chart.Bars) for each in panel.layers)
    return y.part(low if stands_on_zero else low - spare, high + spare)


def with_equal_scales(panel: Panel, frame: Frame) -> Frame:
    """Widens the axis that has the more pixels to a unit, unless its range is given."""
    unit = max((each.high - each.low) / each.pixels for each in frame)

    def widened(axis: Axis, scale: Scale) -> Scale:
        spare = (unit * scale.pixels / (scale.high - scale.low) - 1) * scale.pixels / 2
        return scale if axis.range else scale.part(-spare, scale.pixels + spare)

    return Frame(widened(panel.x, frame.x), widened(panel.y, frame.y))


def within(panel: Panel, room: Size) -> Size:
    """The largest pane that keeps the panel's proportions, if it has any."""
    if (shape := panel.proportions) is None:
        return room
    width = min(room.width, room.height / shape)
    return Size(width, width * shape)


def sizes_in_view(residuals: Points, x: Scale) -> Floats:
    """Of those that are fitted or held out. The others count as 0."""
    sizes = np.abs(residuals.y)
    counts = residuals.used | (residuals.kinds == Kind.HELD_OUT.value)
    return np.where(counts & x.covers(residuals.across(x)) & (sizes < LARGEST), sizes, 0.0)


def _given(axis: Axis, pixels: float) -> Scale | None:
    if axis.range is not None and is_drawable(axis.range, axis.log):
        return Scale(*axis.range, axis.log, pixels, axis.flipped)
    return None


def _around(panel: Panel, side: str, pixels: float, margin: float) -> Scale:
    axis = panel.x if side == "x" else panel.y
    reaches = (_reach(layer, side, axis.log) for layer in panel.layers if layer.framed)
    values = np.concatenate([np.arange(len(axis.names)), *map(numbers, reaches)])
    values = values[(np.abs(values) <= LARGEST) & ((values > 0) | (not axis.log))]
    extent = (float(values.min()), float(values.max())) if len(values) else None
    return Scale.around(extent, axis.log, pixels, margin)


def _reach(layer: Layer, side: str, log: bool) -> ArrayLike | None:
    """The values that the layer needs room for."""
    match layer, side:
        case Scatter(points=points), "x":
            return points.extent("x", log).range
        case Scatter(points=points, fit=fit), "y":
            (own, outliers), whole = points.without_outliers(log), points.extent("y", log).range
            if not (own and whole and len(outliers) and fit):
                return own
            few = outliers.subset(slice(None, None, 1 + len(outliers) // _MOST_OUTLIERS))
            return np.append(own, np.clip(fit.at(*few.variables), *whole))
        case chart.Bars(x=x, width=width), "x":
            return np.add.outer(x, [-width / 2, width / 2])
        case chart.Bars(heights=heights), "y":
            return np.append(heights, 0)
        case chart.Band(low=low, high=high), "y":
            return np.append(low, high)
    return getattr(layer, side, None)


def x_ticks(axis: Axis, scale: Scale, letter: float) -> Ticks:
    """For digits of this width in pixels. A long axis can afford wider gaps."""
    gap = 2.5 * letter if scale.log else float(np.clip(scale.pixels / 18, 2.5 * letter, 5 * letter))
    return _ticks(axis, scale, gap, letter)


def y_ticks(axis: Axis, scale: Scale, line: float) -> Ticks:
    """For lines of text of this height. A low pane needs its ticks closer, to have three."""
    return _ticks(axis, scale, float(np.clip(scale.pixels / 7, 0.8 * line, 1.8 * line)), 0)


def colour_ticks(colours: ColourScale, pixels: float, line: float) -> Ticks:
    """Of an upright colour bar."""
    return y_ticks(Axis(), Scale(colours.low, colours.high, False, pixels), line)


def _ticks(axis: Axis, scale: Scale, gap: float, letter: float) -> Ticks:
    """With pixels in place of values."""
    if axis.names:
        found = Ticks(list(range(len(axis.names))), list(axis.names), [])
    elif len((found := ticks(scale, gap, letter)).values) < 2:
        # One number gives no scale.
        found = ticks(scale, 0.6 * gap, letter)
    kept = list(zip(found.values, found.labels, strict=True))
    if axis.whole:
        kept = [(at, f"{at:.0f}".replace("-", "−")) for at, _ in kept if abs(at - round(at)) < 1e-9]
    if axis.names:
        kept = [(at, label) for at, label in kept if scale.low <= at <= scale.high]
    values = [at for at, _ in kept] + ([] if axis.whole else found.minor)
    places = scale.to_pixels(values).clip(0, scale.pixels).tolist()
    return Ticks(places[: len(kept)], [label for _, label in kept], places[len(kept) :])
