"""Changes to all the panels, axes or layers of a chart."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from curvewright.plotting.chart import Axis, Chart, Layer, Panel


def layers_in(chart: Chart) -> Iterator[Layer]:
    return (layer for panel in chart.panels for each in panel.with_twin for layer in each.layers)


def with_panels(chart: Chart, change: Callable[[Panel], Panel]) -> Chart:
    panels = [replace(change(it), twin=it.twin and change(it.twin)) for it in chart.panels]
    return replace(chart, panels=panels)


def with_axes(chart: Chart, change: Callable[[Axis], Axis]) -> Chart:
    return with_panels(chart, lambda it: replace(it, x=change(it.x), y=change(it.y)))


def with_layers(chart: Chart, change: Callable[[Layer], Layer | None]) -> Chart:
    """None takes a layer out."""
    return with_panels(
        chart, lambda it: replace(it, layers=[*filter(None, map(change, it.layers))])
    )


def with_keys(chart: Chart) -> Chart:
    """A label serves where there is no key, also after the user has changed it."""
    return with_layers(chart, lambda it: it if it.key else replace(it, key=it.label))


def is_residual(panel: Panel) -> bool:
    return panel.y.about_zero is not None
