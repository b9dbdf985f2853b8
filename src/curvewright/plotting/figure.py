"""The figure of a data set and its fit, or any chart, as PNG, SVG or PDF."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.files import format_of, save_bytes
from curvewright.plotting.chart import Chart, Note
from curvewright.plotting.composition import Cell, Composition
from curvewright.plotting.mathtext import on_drawing_thread
from curvewright.plotting.scene.content import finished_content, parts_under, with_pieces
from curvewright.plotting.scene.overlay import Overlay
from curvewright.project.dataset import Dataset
from curvewright.project.fingerprints import current_result
from curvewright.project.pages import FIGURE_FORMATS, PageSetup, Part, page_for
from curvewright.project.table.starts import start_of

if TYPE_CHECKING:
    from curvewright.plotting.drawing.paper import Paper


@dataclass(frozen=True, eq=False)
class Drawing:
    """A chart, with what the user may choose when it is set on a page."""

    chart: Chart
    switches: tuple[str, ...] = ()
    """The fields of ``FigureSetup`` that change it."""
    fixed_titles: tuple[str, ...] = ()
    """Those that no rewording applies to."""

    @property
    def titles(self) -> list[str]:
        """Those of its axes, which the user may reword."""
        titles = (axis.title for panel in self.chart.panels for axis in (panel.x, panel.y))
        return list(dict.fromkeys(filter(None, titles)))

    @property
    def parts(self) -> tuple[Part, ...]:
        """Those that the user may hide."""
        chart, summary = self.chart, self.chart.summary
        present = {
            Part.KEY: chart.labels,
            **dict.fromkeys((Part.FORMULA, Part.VALUES, Part.QUALITY), summary),
            Part.DERIVED: summary and summary.derived,
            Part.PEAKS: summary and summary.peaks,
            Part.CAPTION: chart.caption,
        }
        return tuple(part for part, content in present.items() if content)

    @property
    def texts(self) -> list[str]:
        """All that it needs fonts for."""
        chart = self.chart
        texts = [chart.caption, chart.alarm, *chart.labels, *self.titles]
        for panel in chart.panels:
            texts += [panel.title, *panel.x.names, *panel.y.names]
            texts += [layer.text for layer in panel.layers if isinstance(layer, Note)]
        if summary := chart.summary:
            texts += [summary.alarm, summary.model.text, *(c for row in summary.peaks for c in row)]
            quoted = [*summary.parameters, *summary.derived]
            quoted += [each for partner in summary.partners for each in partner.parameters]
            texts += [each.name + each.unit for each in quoted]
        return texts

    def sheet(self, setup: PageSetup) -> "Paper":
        """Call it within ``paper.drawing``."""
        from curvewright.plotting.drawing.page import Page

        wording = {old: new for old, new in setup.wording.items() if old not in self.fixed_titles}
        cell = Cell(self.chart, setup.subplots[0])
        return Page(Composition([cell], replace(setup, wording=wording))).sheet

    @on_drawing_thread
    def render(self, file_format: str, setup: PageSetup, dpi: float | None = None) -> bytes:
        """Safe on any thread. Raises ``InputError``."""
        from curvewright.plotting.drawing import formats, paper

        setup.check()
        with paper.drawing(self.texts, setup):
            return formats.written(self.sheet(setup), file_format, dpi or setup.dpi)

    def save(self, path: Path, setup: PageSetup, sources: Iterable[str | Path] = ()) -> None:
        """The format follows the suffix. Raises ``InputError``."""
        save_bytes(path, self.render(format_of(path, FIGURE_FORMATS), setup), sources)


def fit_drawing(dataset: Dataset, overlay: Overlay | None = None) -> Drawing:
    """A fit that is out of date is left out. Raises ``InputError``."""
    from curvewright.plotting import overview
    from curvewright.plotting.scene.summary import summary_of

    content = replace(finished_content(dataset), overlay=overlay)
    if not len(content.points):
        raise InputError("There is nothing to draw: no row has numbers in an X and a Y column.")
    if overview.view_of(dataset) != overview.POINTS:
        return Drawing(overview.overview_chart(dataset))
    content = with_pieces(content, dataset)
    chart, switches = content.chart, list[str]()
    if content.fit is not None and (result := current_result(dataset)) is not None:
        chart = replace(
            chart,
            summary=summary_of(dataset, result, overlay, [it.dataset for it in content.pieces]),
        )
        switches = ["residuals", "band", "prediction_band"]
        if not content.has_key and parts_under(content.fit).is_composite:
            switches.append("components")
    # In an overlay, each data set counts from a start of its own.
    is_dated = overlay and start_of(dataset, dataset.columns(Role.X)[0])
    return Drawing(chart, tuple(switches), (content.x_title,) if is_dated else ())


def save_figure(dataset: Dataset, path: Path, overlay: Overlay | None = None) -> None:
    fit_drawing(dataset, overlay).save(path, page_for(dataset.pages), [dataset.source.path])


def save_chart(chart: Chart, path: Path, dataset: Dataset) -> None:
    """At the size of the data set's own figure."""
    Drawing(chart).save(path, page_for(dataset.pages, path.stem), [dataset.source.path])
