"""Makes the composition of a figure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from curvewright.plotting import overview
from curvewright.plotting.chart import Chart
from curvewright.plotting.composing import looks, panes, prefixes, ranges
from curvewright.plotting.composing.annotations import Annotator, Quotable
from curvewright.plotting.composing.sources import Plot, Source
from curvewright.plotting.composition import Cell, Composition, SeriesInfo
from curvewright.project.dataset import Dataset
from curvewright.project.figure_parts import AxisLook, SeriesLook, Subplot
from curvewright.project.figures import reference_to
from curvewright.project.pages import PageSetup
from curvewright.project.state import Project


def compose(setup: PageSetup, own: Plot | Chart | None, project: Project | None) -> Composition:
    """``own`` is what a subplot shows that has not chosen its data. Raises ``InputError``."""
    setup.check()
    sources = [Source.of(each, own, project) for each in setup.subplots]
    every = {reference_to(it): it for source in sources for it in source.datasets}
    among = list(every.values()) if any(each.own is None for each in sources) else []
    charts = [each.chart(among) for each in sources]
    series = [looks.series_in(it, {each.key: each for each in every}) for it in charts]
    chosen = looks.looks_of(setup, (each.key for own_series in series for each in own_series))
    cells, notices = list[Cell](), list[str]()
    for source, chart, own_series in zip(sources, charts, series, strict=True):
        annotator = Annotator(project, list(source.datasets))
        axes = _axis_looks(source.subplot, setup)
        cells.append(_cell(source, among, chart, own_series, chosen, axes, annotator))
        notices += [*source.caveats(), *annotator.notices]
    for side, is_shared in (("x", setup.arrangement.share_x), ("y", setup.arrangement.share_y)):
        places = [at for at, each in enumerate(cells) if is_shared and each.subplot.inset is None]
        shared, unlike = ranges.with_shared_axis([cells[at].chart for at in places], side)
        for place, chart in zip(places, shared, strict=True):
            cells[place] = replace(cells[place], chart=chart)
        notices += unlike
    cells = prefixes.with_prefixes(cells)
    annotator = Annotator(project, list(every.values()))
    title = annotator.filled(setup.title)
    notices += [*annotator.notices, *(each for cell in cells for each in cell.chart.omissions)]
    return Composition(cells, replace(setup, title=title), [*dict.fromkeys(notices)], setup.title)


def _axis_looks(subplot: Subplot, setup: PageSetup) -> dict[str, AxisLook]:
    """An inset calls its axes as its host does, until they are given titles of their own."""
    found = dict(subplot.axes)
    for key, outer in setup.subplot(subplot.inset.host).axes.items() if subplot.inset else ():
        if (own := found.get(key, AxisLook())).title is None:
            found[key] = replace(own, title=outer.title)
    return found


def _cell(
    source: Source,
    among: Sequence[Dataset],
    whole: Chart,
    series: Sequence[SeriesInfo],
    chosen: Mapping[str, SeriesLook],
    axis_looks: Mapping[str, AxisLook],
    annotator: Annotator,
) -> Cell:
    subplot, lead = source.subplot, source.lead
    hidden = [it.key for it in series if {it.key, it.key.partition("/")[0]} & {*subplot.hidden}]
    chart = panes.without_series(source.chart(among, hidden) if hidden else whole, hidden)
    usual = panes.with_twins(chart, subplot.right) if subplot.right else chart
    chart = looks.with_axis_looks(usual, axis_looks)
    axes = looks.axes_in(usual, chart)
    names = {
        it.key: it.name
        if (name := chosen[it.key].name) is None
        else annotator.filled(name, it.member)
        for it in series
    }
    chart = looks.unlisted(looks.with_looks(chart, chosen, series, names), subplot.legend.omitted)
    listed = {key: name for key, name in names.items() if key not in subplot.legend.omitted}
    chart = panes.with_offsets(chart, subplot.offset, {} if subplot.inset else listed)
    quantities = looks.quantities_in(chart.summary)
    if chart.summary and subplot.box.omitted:
        chart = replace(chart, summary=looks.without_quantities(chart.summary, subplot.box.omitted))
    notes = tuple(annotator.placed(each, chart) for each in subplot.annotations)
    return Cell(
        chart,
        replace(subplot, title=annotator.filled(subplot.title), annotations=notes),
        [replace(each, style=looks.styled(each.style, chosen[each.key])) for each in series],
        axes,
        quantities,
        source.switches(whole),
        overview.views_of(lead) if lead else {},
        overview.view_of(lead) if lead else "",
        Quotable(annotator.fits),
        source.detached(whole),
        partial(_inset, subplot, chart),
    )


def _inset(host: Subplot, chart: Chart) -> Subplot:
    """Its axes need no titles, since they are its host's."""
    (low, high), first, blank = ranges.close_up(chart), chart.panels[0], Subplot()
    own = (first.x, *(each.y for panel in chart.panels for each in panel.with_twin))
    old = {each.key: host.axes.get(each.key, AxisLook()) for each in own}
    axes = {key: AxisLook("", look.log, reversed=look.reversed) for key, look in old.items()}
    axes[first.x.key] = replace(axes[first.x.key], low=low, high=high)
    plain = replace(host, title="", annotations=(), legend=blank.legend, box=blank.box)
    return replace(plain, residuals=None, axes=axes)
