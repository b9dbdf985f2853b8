"""The ranges that panels share, and the one that a new inset shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from curvewright.data.units import split_title
from curvewright.plotting.chart import Axis, Chart, Curve, Panel, Scatter
from curvewright.plotting.composing.layers import layers_in, with_panels
from curvewright.plotting.composing.panes import places_of
from curvewright.plotting.layout.axes import given_ends, x_scale, y_scale
from curvewright.plotting.layout.scales import Range, Scale
from curvewright.plotting.points import Points
from curvewright.plotting.style import Style
from curvewright.wording.units import unit_symbol

_PIXELS = 500.0
_MARGIN = 0.035
"""Most of what an automatic axis leaves empty at each end."""
_STRETCHES, _IN_AN_INSET = 20, 4
"""An inset shows so many of the equal stretches into which its host's x axis is cut."""


def _stack(chart: Chart) -> Sequence[Panel]:
    return chart.panels if chart.stacked else chart.panels[:1]


def _alike(charts: Sequence[Chart], side: str) -> Iterator[list[int]]:
    """The places of those that can share this axis: it has one unit, and is of one kind."""
    groups: dict[object, list[int]] = {}
    for place, chart in enumerate(charts):
        axis: Axis = getattr(chart.panels[0], side)
        name, unit = split_title(axis.key)
        kind = unit_symbol(unit), axis.log, axis.flipped, axis.names
        groups.setdefault(kind if name else place, []).append(place)
    return iter(groups.values())


def with_shared_axis(charts: Sequence[Chart], side: str) -> tuple[list[Chart], list[str]]:
    """And what the user should know. A limit that is set on one of the axes holds for all."""
    shared, groups = list(charts), list(_alike(charts, side))
    for places in (each for each in groups if each[1:]):
        group = [charts[place] for place in places]
        for place, chart in zip(
            places, (_share_x if side == "x" else _share_y)(group), strict=True
        ):
            shared[place] = chart
    notice = f"Panels whose {side} axes differ in unit, scale or direction do not share them"
    return shared, [notice] if groups[1:] else []


def _limits(axes: Sequence[Axis]) -> tuple[float | None, float | None]:
    lows, highs = ([it.limits[end] for it in axes if it.limits[end] is not None] for end in (0, 1))
    return min(lows, default=None), max(highs, default=None)  # type: ignore[type-var]


def _union(scales: Sequence[Scale]) -> Range:
    return min(each.low for each in scales), max(each.high for each in scales)


def _share_x(charts: Sequence[Chart]) -> list[Chart]:
    scales = [x_scale(_stack(each), _PIXELS) for each in charts]
    limits, ends = _limits([each.panels[0].x for each in charts]), _union(scales)
    # Where an axis has a break, the points decide its place, so each is told of the others' ends.
    others = [_ends_of(charts)] if any(each.zero for each in scales) else []

    def shared(chart: Chart) -> Chart:
        key = chart.panels[0].x.key

        def change(panel: Panel) -> Panel:
            if panel.x.key != key:
                return panel
            x = replace(panel.x, limits=limits, range=None if others else ends)
            # Another panel's wider data are no reason to extrapolate.
            is_set = any(given_ends(panel.x))
            layers = (
                replace(it, reach=None) if isinstance(it, Curve) and not is_set else it
                for it in panel.layers
            )
            return replace(panel, x=x, layers=[*layers, *others])

        return with_panels(chart, change)

    return [*map(shared, charts)]


def _ends_of(charts: Sequence[Chart]) -> Scatter:
    """Points with no height, which take room along x and are never drawn."""
    layers = (it for chart in charts for it in layers_in(chart) if isinstance(it, Scatter))
    x = [
        0.0,
        *(end * it.shift.x for it in layers for end in it.points.extent("x", True).range or ()),
    ]
    return Scatter(Points.of(x, x).with_heights(np.full(len(x), np.nan)), Style(marked=False))


def _share_y(charts: Sequence[Chart]) -> list[Chart]:
    firsts = [each.panels[0] for each in charts]
    scales = [y_scale(it.panels[0], x_scale(_stack(it), _PIXELS), _PIXELS, {}) for it in charts]
    limits, ends = _limits([each.y for each in firsts]), _union(scales)
    panels = (replace(it, y=replace(it.y, limits=limits, range=ends)) for it in firsts)
    return [
        replace(it, panels=[own, *it.panels[1:]]) for it, own in zip(charts, panels, strict=True)
    ]


def close_up(chart: Chart) -> Range:
    """The stretch of x where the points are the most crowded, and change the most."""
    whole, panel = x_scale(_stack(chart), 1.0), chart.panels[0]
    scale = replace(whole.part(_MARGIN, 1 - _MARGIN), pixels=_STRETCHES)
    interest = np.zeros(_STRETCHES)
    for x, y in (places_of(layer, panel.y.log) for layer in panel.layers):
        inside = scale.covers(across := scale.to_pixels(x))
        bins = across[inside].astype(int).clip(0, _STRETCHES - 1)
        counts = np.bincount(bins, minlength=_STRETCHES)
        if len(taken := np.flatnonzero(counts)) > 1:
            means = np.bincount(bins, y[inside], _STRETCHES)[taken] / counts[taken]
            steps = np.abs(np.diff(means))
            shares = steps / (2 * steps.sum() or 1)
            interest += counts / counts.sum()
            interest[taken[1:]] += shares
            interest[taken[:-1]] += shares
    first = int(np.convolve(interest, np.ones(_IN_AN_INSET), "valid").argmax())
    # The ends are rounded to what a hundredth of the host's axis tells apart.
    coarse, edges = replace(scale, pixels=5 * _STRETCHES), (5 * first, 5 * (first + _IN_AN_INSET))
    low, high = sorted(coarse.round_value_at(each) for each in edges)
    return (low, high) if low < high else scale.range
