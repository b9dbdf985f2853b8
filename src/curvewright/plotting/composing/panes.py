"""Which pane and which axis each series of a chart has, and how far it is lifted."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.plotting.chart import Chart, Layer, Line, Note, Panel, Scatter
from curvewright.plotting.composing.layers import is_residual, with_layers, with_panels
from curvewright.plotting.layout.axes import numbers, x_scale
from curvewright.plotting.layout.scales import Scale
from curvewright.project.figure_parts import RIGHT

_MOST_DECADES = 250.0
_UNDER_A_NAME = 0.8
"""A name at the end of a series clears the points beyond this share of the x axis."""


def _has_series(layers: Sequence[Layer]) -> bool:
    return any(each.key for each in layers)


def without_series(chart: Chart, keys: Collection[str]) -> Chart:
    """A pane goes with its last series, unless it is the only one."""
    if not keys:
        return chart
    after = with_layers(chart, lambda it: None if it.key in keys else it).panels
    pairs = zip(chart.panels, after, strict=True)
    kept = [new for old, new in pairs if _has_series(new.layers) or not _has_series(old.layers)]
    return replace(chart, panels=kept if kept and not is_residual(kept[0]) else after[:1])


def with_twins(chart: Chart, keys: Collection[str]) -> Chart:
    """These series go by an axis on the right.

    A quantity that had a pane of its own in a stack joins the first pane that stays.
    """
    moved = {
        place: own
        for place, panel in enumerate(chart.panels)
        if not is_residual(panel) and (own := [it for it in panel.layers if it.key in keys])
    }
    rest = [[it for it in panel.layers if it.key not in keys] for panel in chart.panels]
    stays = [
        at for at, it in enumerate(chart.panels) if _has_series(rest[at]) and not is_residual(it)
    ]
    panels, notices = dict(enumerate(chart.panels)), list(chart.notices)
    for place, layers in moved.items():
        old = chart.panels[place]
        free = [at for at in stays if chart.stacked and at not in moved and not panels[at].twin]
        if place in stays:
            twin = Panel(old.x, replace(old.y, key=old.y.key + RIGHT, range=None), layers)
            panels[place] = replace(old, layers=rest[place], twin=twin)
        elif free:
            panels[free[0]] = replace(panels[free[0]], twin=Panel(old.x, old.y, layers))
            del panels[place]
        else:
            reason = "another quantity has it" if stays else "nothing would be left on the left"
            notices.append(f"{old.y.title or 'A series'} cannot take the right axis: {reason}")
    first, *others = panels.values()
    # The first pane's height is the measure of the others.
    first = replace(first, height=chart.panels[0].height)
    return replace(chart, panels=[first, *others], notices=notices)


def with_offsets(chart: Chart, share: float, names: Mapping[str, str]) -> Chart:
    """Each series is lifted above the one before. Its name leaves the legend for its end."""

    def spread(panel: Panel) -> Panel:
        if is_residual(panel):
            return panel
        return _spread(
            panel, x_scale(chart.panels if chart.stacked else [panel], 1.0), share, names
        )

    return with_panels(chart, spread) if share else chart


def places_of(layer: Layer, is_log: bool) -> tuple[Floats, Floats]:
    """In the numbers of its axes, with y in decades on a log axis. Empty unless it has data."""
    if isinstance(layer, Scatter):
        x, y = layer.points.x[layer.points.used], layer.points.y[layer.points.used]
    elif isinstance(layer, Line):
        x, y = numbers(layer.x), numbers(layer.y)
    else:
        x = y = np.empty(0)
    with np.errstate(all="ignore"):
        x, y = x * layer.shift.x, y * layer.shift.y
        y = np.log10(y) if is_log else y + layer.shift.lift
    shown = np.isfinite(x) & np.isfinite(y)
    return x[shown], y[shown]


def _spread(panel: Panel, scale: Scale, share: float, names: Mapping[str, str]) -> Panel:
    is_log, seen = panel.y.log, dict[str, tuple[Layer, Floats, Floats]]()
    for layer in (each for each in panel.layers if each.key and each.key not in seen):
        x, y = places_of(layer, is_log)
        if (inside := scale.covers(across := scale.to_pixels(x))).any():
            seen[layer.key] = layer, across[inside], y[inside]
    if len(seen) < 2:
        return panel
    step = share * (max(float(np.ptp(y)) for *_, y in seen.values()) or 1.0)
    step = math.copysign(min(abs(step), _MOST_DECADES / len(seen)), step) if is_log else step
    lifts = {key: number * step for number, key in enumerate(seen)}

    def lifted(layer: Layer) -> Layer:
        if (lift := lifts.get(layer.key)) is None:
            return layer
        old = layer.shift
        shift = replace(old, y=old.y * 10**lift) if is_log else replace(old, lift=old.lift + lift)
        return replace(layer, shift=shift, label="")

    layers = [*map(lifted, panel.layers)]
    for key, (layer, across, y) in seen.items():
        if names.get(key) and isinstance(layer, Scatter | Line):
            top = float(y[across >= across.max() - (1 - _UNDER_A_NAME)].max()) + lifts[key]
            end = scale.value_at(float(across.max()))
            height = 10 ** min(top, 300) if is_log else top
            layers.append(Note(end, height, names[key], layer.style, above=True, key=key))
    return replace(panel, layers=layers, y=replace(panel.y, range=None))
