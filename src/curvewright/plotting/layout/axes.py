"""The range of each axis, where the user has given none, and its ticks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from curvewright.arrays import Floats
from curvewright.plotting import chart
from curvewright.plotting.chart import Axis, Curve, Layer, Panel, Scatter
from curvewright.plotting.colour_scales import ColourScale
from curvewright.plotting.layout.scales import (
    BREAK,
    LARGEST,
    Frame,
    Range,
    Scale,
    Ticks,
    is_drawable,
    outer_ticks,
    ticks,
    ticks_at,
    ticks_every,
)
from curvewright.plotting.points import Kind, Points
from curvewright.wording.units import ShownUnit

_MARGIN = 0.05
_HEADROOM = 0.3
"""The most that a fitted curve may add to the height of the data, where it peaks between them."""
_MOST_OUTLIERS = 500
_MOST_TICKS = 100
_BEHIND_THE_BREAK = -0.19, -0.135, -0.065
"""The axis's end, its zero and its break, in lengths of the rest of the axis from its least x."""


class Size(NamedTuple):
    width: float
    height: float


def numbers(values: ArrayLike | None) -> Floats:
    return np.ravel(np.asarray([] if values is None else values, float))


def x_scale(panels: Sequence[Panel], pixels: float) -> Scale:
    """Of panels that share the first one's x axis."""
    axis = panels[0].x
    layers = [it for panel in panels for own in panel.with_twin for it in own.layers if it.framed]
    extent = _extent(axis, [_across(layer, axis.log) for layer in layers])
    scale = Scale.around(extent, axis.log, pixels, _MARGIN)
    scatters = (each for each in layers if isinstance(each, Scatter))
    if axis.log and any(each.points.extent("x", True).zeros for each in scatters):
        return _with_break(axis, scale, extent[0] if extent else 1.0)
    return _as_set(axis, scale)


def _with_break(axis: Axis, scale: Scale, least: float) -> Scale:
    """Zero stands a little below the least x. A low limit among the points leaves it out."""
    low, high = _limits(axis)
    if low is not None and low > least:
        return _as_set(axis, scale)
    first = low or least
    top = high if high is not None and high > first else scale.high
    around = Scale.around((first, top), True, 1.0, 0)
    edge, zero, gap = around.from_pixels(_BEHIND_THE_BREAK).tolist()
    if not edge > 0:
        return _as_set(axis, scale)
    if axis.range and is_drawable(axis.range, True) and low is None:
        scale = _as_set(axis, scale)
    else:
        scale = replace(scale, low=edge, high=top, flipped=axis.flipped)
    return replace(scale, zero=zero, gap=gap)


def y_scale(panel: Panel, x: Scale, pixels: float, drawn: Mapping[Layer, Points]) -> Scale:
    """``drawn`` has the points of the layers, at the heights that the panel gives them."""
    axis = panel.y
    if axis.range and is_drawable(axis.range, axis.log):
        return _as_set(axis, Scale(*axis.range, axis.log, pixels))
    if axis.about_zero is not None:
        sizes = (
            layer.shift.y * sizes_in_view(points, x.before(layer.shift.x)).max(initial=0)
            for layer, points in drawn.items()
            if isinstance(layer, Scatter)
        )
        reach = max([axis.about_zero, *sizes])
        return _as_set(axis, Scale.around((-reach, reach), False, pixels, 2 * _MARGIN))
    framed = [layer for layer in panel.layers if layer.framed]
    seen = [_cropped(layer, x) for layer in framed] if _limits(panel.x) != (None, None) else framed
    reaches = ([_up(layer, axis.log) for layer in layers] for layers in (seen, framed))
    extent = next(filter(None, (_extent(axis, each) for each in reaches)), None)
    y, low, high = Scale.around(extent, axis.log, pixels, 0), 0.0, pixels
    for curve in (each for each in seen if isinstance(each, Curve) and each.is_line):
        if curve.points and (span := curve.points.extent("x", x.log).range):
            first, last = np.clip(curve.x_range or panel.fit_range or span, *span).tolist()
            heights = curve.at((np.geomspace if x.log else np.linspace)(first, last, 500))
            up = curve.shift.undone(Frame(x, y)).y.to_pixels(heights)
            if (np.abs(up - pixels / 2) < (0.5 + _HEADROOM) * pixels).all():
                low, high = min(low, up.min()), max(high, up.max())
    spare = _MARGIN * (high - low)
    stands_on_zero = y.low == 0 and any(isinstance(each, chart.Bars) for each in panel.layers)
    return _as_set(axis, y.part(low if stands_on_zero else low - spare, high + spare))


def _cropped(layer: Layer, x: Scale) -> Layer:
    """With only the points that are within the x axis."""
    x = x.before(layer.shift.x)
    if isinstance(layer, Scatter | Curve) and (points := layer.points) is not None:
        return replace(layer, points=points.subset(x.covers(points.across(x))))
    if isinstance(layer, chart.Line):
        across = x.to_pixels(numbers(layer.x))
        return replace(layer, y=numbers(layer.y)[x.covers(across) | np.isnan(across)])
    return layer


def with_equal_scales(panel: Panel, frame: Frame) -> Frame:
    """Widens the axis that has the more pixels to a unit, unless its range is given."""
    unit = max((each.high - each.low) / each.pixels for each in frame)

    def widened(axis: Axis, scale: Scale) -> Scale:
        spare = (unit * scale.pixels / (scale.high - scale.low) - 1) * scale.pixels / 2
        # Points that are all above zero, as a Nyquist plot's, need no room below it.
        zero = float(scale.to_pixels(0))
        is_positive = not scale.flipped and zero <= 2 * _MARGIN * scale.pixels
        start = max(-spare, min(zero, 0)) if is_positive else -spare
        return (
            scale if any(given_ends(axis)) else scale.part(start, start + scale.pixels + 2 * spare)
        )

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


def _limits(axis: Axis) -> tuple[float | None, float | None]:
    """Those of the user's that the axis can have."""
    least = 0 if axis.log else -LARGEST
    low, high = (it if it is not None and least < it < LARGEST else None for it in axis.limits)
    return (high, low) if low is not None and high is not None and high < low else (low, high)


def given_ends(axis: Axis) -> tuple[bool, bool]:
    """Whether the user has set the low end, and the high one."""
    low, high = (axis.range is not None or each is not None for each in _limits(axis))
    return low, high


def _as_set(axis: Axis, automatic: Scale) -> Scale:
    """With the axis's own range, limits and direction. One limit beyond the other end of the
    range takes that end along."""
    start, end = axis.range if axis.range and is_drawable(axis.range, axis.log) else automatic.range
    low, high = _limits(axis)
    if low is not None and high is None and low >= end:
        high = low * (end / start) if axis.log else low + (end - start)
    if high is not None and low is None and high <= start:
        low = high / (end / start) if axis.log else high - (end - start)
    ends = start if low is None else low, end if high is None else high
    ends = ends if is_drawable(ends, axis.log) else (start, end)
    return Scale(*ends, axis.log, automatic.pixels, axis.flipped)


def _extent(axis: Axis, reaches: Sequence[Floats]) -> Range | None:
    values = np.concatenate([np.arange(len(axis.names)), *reaches])
    values = values[(np.abs(values) <= LARGEST) & ((values > 0) | (not axis.log))]
    return (float(values.min()), float(values.max())) if len(values) else None


def _across(layer: Layer, log: bool) -> Floats:
    """The values of x that the layer needs room for."""
    match layer:
        case Scatter(points=points):
            found: ArrayLike | None = points.extent("x", log).range
        case chart.Bars(x=x, width=width):
            found = np.add.outer(x, [-width / 2, width / 2])
        case _:
            found = getattr(layer, "x", None)
    return numbers(found) * layer.shift.x


def _up(layer: Layer, log: bool) -> Floats:
    """The same for y."""
    match layer:
        case Scatter(points=points, fit=fit):
            (own, outliers), whole = points.without_outliers(log), points.extent("y", log).range
            found: ArrayLike | None = own
            if own and whole and len(outliers) and fit:
                few = outliers.subset(slice(None, None, 1 + len(outliers) // _MOST_OUTLIERS))
                found = np.append(own, np.clip(fit.at(*few.variables), *whole))
        case chart.Bars(heights=heights):
            found = np.append(heights, 0)
        case chart.Band(low=low, high=high):
            found = np.append(low, high)
        case _:
            found = getattr(layer, "y", None)
    return numbers(found) * layer.shift.y + (0 if log else layer.shift.lift)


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
    if axis.power:
        of = ShownUnit(power=axis.power).of
        step = axis.step if axis.log or axis.step is None else of(axis.step)
        axis = replace(axis, ticks=tuple(map(of, axis.ticks)), step=step)
        scale = scale.before(10.0**axis.power)
    found = _chosen_ticks(axis, scale, gap, letter)
    kept = list(zip(found.values, found.labels, strict=True))
    if axis.whole:
        kept = [(at, f"{at:.0f}".replace("-", "−")) for at, _ in kept if abs(at - round(at)) < 1e-9]
    if axis.names:
        kept = [(at, label) for at, label in kept if scale.low <= at <= scale.high]
    minor = [] if axis.whole or axis.minor is False else found.minor
    if scale.zero:
        zero, edge = scale.to_pixels([0, scale.gap]).tolist()

        def is_clear(at: float, label: str = "") -> bool:
            pixel, room = float(scale.to_pixels(at)), letter * (len(label) + 2) / 2
            return at > scale.gap and abs(pixel - edge) > BREAK + 2 and abs(pixel - zero) > room

        kept = [(0, "0")] * (scale.low < scale.zero < scale.high) + [
            each for each in kept if is_clear(*each)
        ]
        minor = list(filter(is_clear, minor))
    places = scale.to_pixels([*(at for at, _ in kept), *minor]).clip(0, scale.pixels).tolist()
    return Ticks(places[: len(kept)], [label for _, label in kept], places[len(kept) :])


def _chosen_ticks(axis: Axis, scale: Scale, gap: float, letter: float) -> Ticks:
    if axis.names:
        return Ticks(list(range(len(axis.names))), list(axis.names), [])
    if axis.ticks:
        return ticks_at(scale, axis.ticks[:_MOST_TICKS])
    most = min(max(scale.pixels / (2 * letter or 0.4 * gap), 2), _MOST_TICKS)
    if axis.step and (own := ticks_every(scale, axis.step, most)):
        return own
    # One number gives no scale.
    found = ticks(scale, gap, letter)
    found = found if found.values[1:] else ticks(scale, 0.6 * gap, letter)
    return found if found.values[1:] else outer_ticks(scale)
