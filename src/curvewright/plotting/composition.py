"""A whole figure as plain data, with all the user's settings applied. It has no size yet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from curvewright.plotting.chart import Axis, Chart, Note
from curvewright.plotting.style import Style
from curvewright.project.figure_parts import Reference, Subplot
from curvewright.project.pages import PageSetup, Part


@dataclass(frozen=True)
class SeriesInfo:
    key: str
    name: str
    """The one that it would have by itself."""
    member: Reference | None
    style: Style
    """As it is drawn: the markers of its points, and the line of its curve."""
    has_points: bool
    has_curve: bool


@dataclass(frozen=True)
class AxisInfo:
    key: str
    title: str
    """The one that it would have by itself."""
    side: Literal["x", "y", "right"]
    pane: int
    """The first that has it."""
    axis: Axis
    """As it is drawn."""
    unit: str = ""
    """That of the numbers along it."""


@dataclass(frozen=True, eq=False)
class Cell:
    """A panel or an inset. Beyond the first two fields, it says what can be set in it."""

    chart: Chart
    subplot: Subplot
    """Its text is ``Markup``, with the fitted values filled in. An annotation that cannot be drawn
    keeps its place among the others, with x and y at NaN."""
    series: Sequence[SeriesInfo] = ()
    """With the hidden ones."""
    axes: Sequence[AxisInfo] = ()
    quantities: Sequence[str] = ()
    """The names that its box of values has, with the omitted ones."""
    switches: Mapping[str, bool] = field(default_factory=dict)
    """The fields of ``Subplot`` that switch a part of it, and whether each is on."""
    views: Mapping[str, str] = field(default_factory=dict)
    """As in ``overview.views_of``."""
    view: str = ""
    values: Mapping[Reference, Mapping[str, str]] = field(default_factory=dict)
    """What ``{name}`` stands for, in each of its fits that is current and has not failed."""
    detached: Subplot = field(default_factory=Subplot)
    """As it is saved, with all that it takes from the window written in."""
    inset: Callable[[], Subplot] = Subplot
    """Makes the usual inset for it: the same series, closer up."""


@dataclass(frozen=True, eq=False)
class Composition:
    cells: Sequence[Cell]
    """One for each subplot, in their order."""
    setup: PageSetup
    """Its title is a ``Markup``, with the fitted values filled in."""
    notices: Sequence[str] = ()
    """What could not be shown. The user is told, and the figure's reader is not."""
    typed_title: str = ""

    def cell(self, subplot_id: str) -> Cell | None:
        return next((each for each in self.cells if each.subplot.id == subplot_id), None)

    @property
    def detached(self) -> PageSetup:
        """The same figure, which no longer follows what the window shows."""
        return replace(
            self.setup, title=self.typed_title, subplots=tuple(each.detached for each in self.cells)
        )

    @property
    def keys(self) -> list[str]:
        """Of its series, in the order in which they take the looks of its theme."""
        return list(dict.fromkeys(each.key for cell in self.cells for each in cell.series))

    @property
    def parts(self) -> tuple[Part, ...]:
        """Those that the user may hide."""
        present = {part for cell in self.cells for part in _parts(cell.chart)}
        return tuple(part for part in Part if part in present)

    @property
    def texts(self) -> list[str]:
        """All that it needs fonts for."""
        return [text for cell in self.cells for text in _texts(cell)]


def _parts(chart: Chart) -> list[Part]:
    summary = chart.summary
    present = {
        Part.KEY: chart.labels,
        **dict.fromkeys((Part.FORMULA, Part.VALUES, Part.QUALITY), summary),
        Part.DERIVED: summary and summary.derived,
        Part.PEAKS: summary and summary.peaks,
        Part.CAPTION: chart.caption,
    }
    return [part for part, content in present.items() if content]


def _texts(cell: Cell) -> Iterator[str]:
    chart = cell.chart
    yield from (chart.caption, chart.alarm, cell.subplot.title)
    yield from (each.text for each in cell.subplot.annotations)
    for panel in (it for each in chart.panels for it in each.with_twin):
        yield from (panel.title, panel.x.title, panel.y.title, *panel.x.names, *panel.y.names)
        yield from (layer.label for layer in panel.layers)
        yield from (layer.text for layer in panel.layers if isinstance(layer, Note))
    if summary := chart.summary:
        yield from (summary.name, summary.alarm, summary.model.text, *summary.quality)
        yield from (text for row in summary.peaks for text in row)
        yield from (partner.name for partner in summary.partners)
        quoted = [*summary.parameters, *summary.derived]
        quoted += [each for partner in summary.partners for each in partner.parameters]
        yield from (each.name + each.unit for each in quoted)
