"""Turns a chart's layers into a few kinds of stroke, placed from 0 to 1 across the panel.

Neither renderer then has to know about log axes, or about values such as 1e-300.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from curvewright.arrays import Floats, Indices
from curvewright.plotting import chart
from curvewright.plotting.chart import Axis, Ink, Layer, Panel, Shape
from curvewright.plotting.layout.sampling import band_polygons
from curvewright.plotting.layout.scales import LARGEST, Frame, Scale, Ticks, is_drawable, ticks
from curvewright.plotting.layout.thinning import MOST_MARKERS, marker_size

_MARGIN = 0.05
_FAR = 30.0
_CELLS = 160
_SAMPLE = 10_000
_KEY_FRAME = Frame(Scale(0, 1, False, 1), Scale(0, 1, False, 1))


class Stroke(NamedTuple):
    ink: Ink
    x: Floats
    y: Floats
    width: float
    dashes: tuple[float, ...] = ()


class Fill(NamedTuple):
    ink: Ink
    x: Floats
    y: Floats
    opacity: float


class Stamp(NamedTuple):
    ink: Ink
    x: Floats
    y: Floats
    shape: Shape
    size: float


class Raster(NamedTuple):
    ink: Ink
    x: Floats
    y: Floats
    """These two hold the outer edges."""
    opacity: Floats


class Words(NamedTuple):
    ink: Ink
    x: Floats
    y: Floats
    text: str


Mark = Stroke | Fill | Stamp | Raster | Words


def frame_of(panel: Panel) -> Frame:
    reaches = [_reach(layer) for layer in panel.layers if layer.framed]
    x, y = (
        _scale(axis, [each[side] for each in reaches])
        for side, axis in enumerate((panel.x, panel.y))
    )
    stands_on_zero = any(isinstance(layer, chart.Bars) for layer in panel.layers)
    if stands_on_zero and panel.y.range is None and 0 < y.to_pixels(0) <= _MARGIN:
        y = y.part(float(y.to_pixels(0)), 1)
    return Frame(x, y)


def ticks_of(axis: Axis, scale: Scale, length: float, gap: float, letter: float = 0.0) -> Ticks:
    """With places from 0 to 1 for values. The three lengths are in any one unit."""
    if axis.names:
        found = Ticks(list(range(len(axis.names))), list(axis.names), [])
    else:
        found = ticks(scale, gap / length, letter / length)
    kept = list(zip(found.values, found.labels, strict=True))
    if axis.whole:
        kept = [(at, f"{at:.0f}".replace("-", "−")) for at, _ in kept if abs(at - round(at)) < 1e-9]
    kept = [(at, label) for at, label in kept if scale.covers(scale.to_pixels(at), 1e-9)]
    return Ticks(
        scale.to_pixels([at for at, _ in kept]).tolist(),
        [label for _, label in kept],
        scale.to_pixels(found.minor).tolist() if scale.log else [],
    )


def marks_of(panel: Panel, frame: Frame) -> list[Mark]:
    return [mark for layer in panel.layers for mark in _marks(layer, frame)]


def key_mark(layer: Layer) -> Mark:
    """One mark in the layer's style."""
    match layer:
        case chart.Markers():
            return Stamp(layer.ink, np.zeros(1), np.zeros(1), layer.shape, 8)
        case chart.Line() | chart.Rule():
            return next(_marks(layer, _KEY_FRAME))
    return Fill(layer.ink, np.zeros(0), np.zeros(0), 0.5 if isinstance(layer, chart.Bars) else 0.25)


def _numbers(values: ArrayLike | None) -> Floats:
    return np.ravel(np.asarray([] if values is None else values, float))


def _reach(layer: Layer) -> tuple[Floats, Floats]:
    match layer:
        case chart.Markers() if layer.error is not None:
            y, error = _numbers(layer.y), _numbers(layer.error)
            return _numbers(layer.x), np.r_[y, y - error, y + error]
        case chart.Bars():
            x, half = _numbers(layer.x), _numbers(layer.width) / 2
            return np.r_[x - half, x + half], np.r_[0, _numbers(layer.heights)]
        case chart.Band():
            return _numbers(layer.x), np.r_[_numbers(layer.low), _numbers(layer.high)]
    return _numbers(getattr(layer, "x", None)), _numbers(getattr(layer, "y", None))


def _scale(axis: Axis, reaches: list[Floats]) -> Scale:
    if axis.range is not None and is_drawable(axis.range, axis.log):
        return Scale(*axis.range, axis.log, 1)
    values = np.concatenate([np.arange(len(axis.names)), *reaches])
    values = values[(np.abs(values) < LARGEST) & ((values > 0) | (not axis.log))]
    extent = (float(values.min()), float(values.max())) if len(values) else None
    return Scale.around(extent, axis.log, 1, _MARGIN)


def _marks(layer: Layer, frame: Frame) -> Iterator[Mark]:
    def placed(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        across, up = frame.x.to_pixels(_numbers(x)), frame.y.to_pixels(_numbers(y))
        return across.clip(-_FAR, _FAR), up.clip(-_FAR, _FAR)

    ink = layer.ink
    match layer:
        case chart.Line():
            yield Stroke(ink, *placed(layer.x, layer.y), layer.width, layer.dashes)
        case chart.Rule() if layer.x is not None:
            yield Stroke(ink, placed([layer.x] * 2, [])[0], np.arange(2.0), 1, layer.dashes)
        case chart.Rule(y=level) if level is not None:
            yield Stroke(ink, np.arange(2.0), placed([], [level] * 2)[1], 1, layer.dashes)
        case chart.Markers():
            x, y = placed(layer.x, layer.y)
            shown = _visible(x, y)
            if layer.error is not None and len(shown) <= MOST_MARKERS:
                centre = _numbers(layer.y)
                ends = centre + np.array([[-1], [1], [np.nan]]) * _numbers(layer.error)
                yield Stroke(ink, np.repeat(x[shown], 3), placed([], ends.T[shown])[1], 1)
            size = layer.size or marker_size(len(shown))
            yield Stamp(ink, x[shown], y[shown], layer.shape, size)
        case chart.Bars():
            sides = _numbers(layer.x) + np.array([[-0.5], [-0.5], [0.5], [0.5]]) * layer.width
            heights = np.array([[0], [1], [1], [0]]) * np.nan_to_num(_numbers(layer.heights))
            outline = placed(sides.T, heights.T)
            yield Fill(ink, *outline, 0.4)
            yield Stroke(ink, *outline, 1)
        case chart.Band():
            x, low = placed(layer.x, layer.low)
            for corners in band_polygons(x, low, placed([], layer.high)[1]):
                yield Fill(ink, corners[:, 0], corners[:, 1], 0.22)
        case chart.Area():
            x, y = placed(layer.x, layer.y)
            yield Fill(ink, x[np.isfinite(x + y)], y[np.isfinite(x + y)], 0.2)
        case chart.Image():
            x, y = frame.x.to_pixels(layer.x), frame.y.to_pixels(layer.y)
            outwards = np.array([-0.5, 0.5])
            rows, columns = (max(count - 1, 1) for count in layer.shades.shape)
            edges_x, edges_y = x + outwards * np.diff(x) / columns, y + outwards * np.diff(y) / rows
            if np.ptp(edges_x) > 0 and np.ptp(edges_y) > 0:
                yield Raster(ink, edges_x, edges_y, 0.7 * np.nan_to_num(layer.shades).clip(0, 1))
        case chart.Note():
            x, y = placed(layer.x, layer.y)
            if len(_visible(x, y)):
                yield Words(ink, x, y, layer.text)


def telling(across: Floats, up: Floats) -> Indices | slice:
    """Of very many points, those that make the same picture, and a sample to zoom in on."""
    if len(across) <= 2 * _SAMPLE:
        return slice(None)
    frame = frame_of(Panel(Axis(), Axis(), [chart.Markers(across, up)]))
    seen = _visible(frame.x.to_pixels(across), frame.y.to_pixels(up))
    return np.union1d(seen, np.arange(0, len(across), len(across) // _SAMPLE))


def _visible(x: Floats, y: Floats) -> np.ndarray:
    """Of a crowd, one for each small cell, so that a lone point is never lost."""
    shown = np.flatnonzero((np.abs(x - 0.5) <= 0.501) & (np.abs(y - 0.5) <= 0.501))
    if len(shown) <= MOST_MARKERS:
        return shown
    owners = np.full((_CELLS + 1, _CELLS + 1), -1)
    owners[(x[shown] * _CELLS).astype(np.intp), (y[shown] * _CELLS).astype(np.intp)] = shown
    return np.asarray(owners[owners >= 0])
