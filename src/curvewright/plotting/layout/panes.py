"""Lays a chart out: each panel becomes a pane of marks, at the size that a renderer has for it."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from curvewright.arrays import Floats, Indices
from curvewright.data.lattice import step_of
from curvewright.models.model import blocks
from curvewright.pacing import let_others_run
from curvewright.plotting import chart
from curvewright.plotting.chart import Axis, Chart, Curve, Layer, Panel, Scatter
from curvewright.plotting.layout import axes, curves, marks, thinning
from curvewright.plotting.layout.axes import Size, numbers
from curvewright.plotting.layout.labels import place_label
from curvewright.plotting.layout.marks import Fill, Mark, Pane, Stamps, Stroke
from curvewright.plotting.layout.sampling import band_polygons
from curvewright.plotting.layout.scales import FAR, Frame, Scale
from curvewright.plotting.points import CHUNK, Kind, Points
from curvewright.plotting.style import DATA

AT_THE_EDGE = " (at the edge if off scale)"
_MOST_FULL_BANDS = 3
_ABOVE = 14.0
_LONGEST_THICK_LINE = 2000
_SAMPLES_TO_A_PIXEL = 2
_last_marks: WeakKeyDictionary[Layer, tuple[Frame, list[Mark]]] = WeakKeyDictionary()
"""Of background layers, which stay as they are through the many frames of a slider's drag."""


def lay_out(
    plot: Chart, sizes: Sequence[Size], shown: Mapping[Points, Points] | None = None
) -> list[Pane]:
    """``shown`` gives, for a large set of points, the ones at its ``representative_rows``."""
    return [_pane(*each, shown or {}) for each in _across(plot, sizes)]


def representative_rows(
    plot: Chart,
    sizes: Sequence[Size],
    points: Points,
    checkpoint: Callable[[], None] = let_others_run,
) -> Indices:
    """Goes through every point, for the few that make the same picture at these sizes."""
    found = [points.rows[:0]]
    both = ((it, x, height) for own, x, height in _across(plot, sizes) for it in _sides(own))
    for panel, x, height in both:
        scatters = [each for each in panel.layers if isinstance(each, Scatter)]
        others: dict[Layer, Points] = {s: s.points for s in scatters if s.points is not points}
        for layer in (each for each in scatters if each.points is points):
            drawn, extremes = points, [points.rows[:0]]
            if layer.residuals_of is not None:
                drawn = points.with_heights(np.empty(len(points)))
                for block in blocks(len(points), CHUNK):
                    checkpoint()
                    some = layer.residuals_of.residuals(points.subset(block))
                    drawn.y[block] = some.y
                    largest = axes.sizes_in_view(some, x.before(layer.shift.x)).argmax()
                    extremes.append(some.rows[[largest]])
            deciding = drawn.at_rows(np.concatenate(extremes))
            y = axes.y_scale(panel, x, height, {**others, layer: deciding})
            frame = layer.shift.undone(Frame(x, y))
            placed = _within_reach(panel, layer, drawn, frame.y)
            found += [thinning.representatives(placed, frame, checkpoint), deciding.rows]
    return thinning.united(*found)


def as_drawn(pane: Pane, layer: Scatter, points: Points) -> Points:
    """Some of the layer's points, at the heights that they have in the pane."""
    return _within_reach(pane.panel, layer, _heights(layer, points), pane.frame.y)


def _across(plot: Chart, sizes: Sequence[Size]) -> Iterator[tuple[Panel, Scale, float]]:
    """Each panel, with its x scale and its height."""
    shared = axes.x_scale(plot.panels, sizes[0].width) if plot.stacked else None
    for panel, size in zip(plot.panels, sizes, strict=True):
        if shared and panel.x != plot.panels[0].x:
            panel = replace(panel, x=plot.panels[0].x)
        yield panel, shared or axes.x_scale([panel], size.width), size.height


def _sides(panel: Panel) -> list[Panel]:
    """The panel, and any twin with the panel's x axis."""
    return [panel, replace(panel.twin, x=panel.x, fit_range=None)] if panel.twin else [panel]


def _heights(layer: Scatter | Curve, points: Points) -> Points:
    curve = layer.residuals_of if isinstance(layer, Scatter) else None
    return points if curve is None else curve.residuals(points)


def _within_reach(panel: Panel, layer: Scatter, points: Points, y: Scale) -> Points:
    """Excluded points that an automatic axis has made no room for sit at its edge."""
    return points.held_within(y) if _has_outliers(panel, layer) else points


def _has_outliers(panel: Panel, layer: Scatter) -> bool:
    is_automatic = not any(axes.given_ends(panel.y)) and layer.residuals_of is None
    return is_automatic and len(layer.points.without_outliers(panel.y.log)[1]) > 0


def _pane(panel: Panel, x: Scale, height: float, shown: Mapping[Points, Points]) -> Pane:
    drawn: dict[Layer, Points] = {
        layer: _heights(layer, shown.get(layer.points, layer.points))
        for layer in panel.layers
        if isinstance(layer, Scatter | Curve) and layer.points is not None
    }
    frame, layers = Frame(x, axes.y_scale(panel, x, height, drawn)), {}
    if panel.equal_scales:
        frame = axes.with_equal_scales(panel, frame)
    for layer in panel.layers:
        last = _last_marks.get(layer)
        if last is None or last[0] != frame:
            last = frame, list(_marks(panel, layer, drawn.get(layer), layer.shift.undone(frame)))
            if layer.depth < 0:
                _last_marks[layer] = last
        layers[layer] = last[1]
    fit_range = None
    if panel.fit_range is not None:
        start, end = np.clip(x.span_of(panel.fit_range), -20, x.pixels + 20).tolist()
        fit_range = start, end
    twin = _pane(_sides(panel)[1], frame.x, height, shown) if panel.twin else None
    pane, flags = Pane(panel, frame, layers, fit_range, twin), list[marks.Text]()
    for layer, own in layers.items():
        if layer.flag is not None and own and isinstance(line := own[0], Stroke | Stamps):
            path = line.path if isinstance(line, Stroke) else line.places
            if flag := place_label(layer.flag, line.style, path, frame, pane.points, flags):
                flags.append(flag)
                layers[layer] = [*own, flag]
    return pane


def _extended(curve: Curve, x: Axis) -> Curve:
    if not (curve.x_range and curve.reach):
        return curve
    ends = zip(curve.x_range, curve.reach, axes.given_ends(x), strict=True)
    low, high = (far if is_given else near for near, far, is_given in ends)
    return replace(curve, x_range=(low, high))


def _marks(panel: Panel, layer: Layer, points: Points | None, frame: Frame) -> Iterator[Mark]:
    def pixels(scale: Scale, values: ArrayLike) -> Floats:
        return scale.to_pixels(numbers(values)).clip(-FAR * scale.pixels, FAR * scale.pixels)

    def path(x: ArrayLike, y: ArrayLike) -> Floats:
        return np.column_stack([pixels(frame.x, x), pixels(frame.y, y)])

    label = layer.label
    match layer:
        case Scatter() if points is not None:
            # The legend does not change as points go out of view.
            for kind, name in {Kind.USED: label, **layer.kind_labels}.items():
                is_held = name and kind == Kind.EXCLUDED and _has_outliers(panel, layer)
                style, text = layer.style_of(kind), name + AT_THE_EDGE if is_held else name
                if style.marked:
                    yield Stamps(style, label=text)
                elif style.joined and kind == Kind.USED:
                    yield Stroke(thinning.joining(layer), np.empty((0, 2)), label=text)
            placed = _within_reach(panel, layer, points, frame.y)
            yield from thinning.point_marks(layer, placed, frame)
        case Curve():
            # Many bands, one over another, would bury the points.
            bands = sum(isinstance(it, Curve) and it.result is not None for it in panel.layers)
            for mark in curves.curve_marks(_extended(layer, panel.x), points, frame):
                if isinstance(mark, Fill) and bands > _MOST_FULL_BANDS:
                    opacity = mark.style.opacity * _MOST_FULL_BANDS / bands
                    mark = replace(mark, style=replace(mark.style, opacity=opacity))
                yield mark
        case chart.Components():
            yield from curves.component_marks(layer, frame)
        case chart.PeakGrips():
            yield from curves.grip_marks(layer.parts, frame)
        case chart.Candidates():
            yield from curves.candidate_marks(layer, frame)
        case chart.Line():
            line = path(layer.x, layer.y)
            yield Stroke(layer.style, line, len(line) > _LONGEST_THICK_LINE, label=label)
        case chart.Rule():
            ends = [
                (0, scale.pixels) if at is None else pixels(scale, [at, at])
                for scale, at in zip(frame, (layer.x, layer.y), strict=True)
            ]
            yield Stroke(layer.style, np.column_stack(ends), label=label)
        case chart.Bars():
            sides = np.add.outer(layer.x, np.array([-0.5, -0.5, 0.5, 0.5]) * layer.width)
            outline = path(sides, np.outer(np.nan_to_num(numbers(layer.heights)), [0, 1, 1, 0]))
            edge = replace(layer.style, width=1)
            yield Fill(replace(layer.style, opacity=0.4), outline, edge, label=label)
        case chart.Band():
            across, low = path(layer.x, layer.low).T
            for polygon in band_polygons(across, low, pixels(frame.y, layer.high)):
                yield Fill(replace(layer.style, opacity=0.22), polygon, label=label)
        case chart.Area():
            outline = path(layer.x, layer.y)
            yield Fill(replace(layer.style, opacity=0.2), outline[np.isfinite(outline).all(axis=1)])
            yield Stroke(layer.style, outline, label=label)
        case chart.Image():
            yield from _raster(layer, frame)
        case chart.Map():
            yield _picture(layer, frame)
        case chart.Handle():
            yield marks.Grip(layer.style, layer.number, 0, *path(layer.x, layer.y)[0])
        case chart.Note():
            across, up = path(layer.x, layer.y)[0]
            if frame.x.covers(across, 0.5) and frame.y.covers(up, 0.5):
                note = marks.Text(layer.style, layer.text, across, up, marks.Backing.BACKGROUND)
                if layer.above:
                    up = min(up + _ABOVE, frame.y.pixels - _ABOVE)
                    note = marks.Text(
                        layer.style,
                        layer.text,
                        across,
                        up,
                        align="right" if across > frame.x.pixels / 2 else "left",
                    )
                yield note


def _picture(layer: chart.Map, frame: Frame) -> marks.Picture:
    """Cells of unequal sizes are sampled at even steps."""
    values, ends = layer.values, []
    for axis, scale, edges in ((1, frame.x, layer.x), (0, frame.y, layer.y)):
        if step_of(edges) is None:
            count = math.ceil(_SAMPLES_TO_A_PIXEL * scale.pixels)
            places = edges[0] + (edges[-1] - edges[0]) * (np.arange(count) + 0.5) / count
            values = values.take(np.searchsorted(edges[1:-1], places), axis)
        values = np.flip(values, axis) if scale.flipped else values
        start, end = sorted(scale.to_pixels(edges[[0, -1]]).tolist())
        ends.append((start, end))
    return marks.Picture(DATA, ends[0], ends[1], layer.colours.of(values))


def _raster(image: chart.Image, frame: Frame) -> Iterator[Mark]:
    edges = []
    for scale, centres, count in zip(frame, (image.x, image.y), image.shades.T.shape, strict=True):
        first, last = scale.to_pixels(centres).tolist()
        half = (last - first) / max(count - 1, 1) / 2
        edges.append((first - half, last + half))
    if all(abs(end - start) > 0 for start, end in edges):
        opacity = 0.7 * np.nan_to_num(image.shades).clip(0, 1)
        yield marks.Raster(image.style, edges[0], edges[1], opacity, label=image.label)
