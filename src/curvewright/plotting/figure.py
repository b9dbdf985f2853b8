"""The figure of a data set and its fit, or any chart, as PNG, SVG or PDF."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from curvewright.analysis.derived import usual_formulas
from curvewright.errors import InputError
from curvewright.files import format_of, save_bytes
from curvewright.plotting.chart import Chart, Note
from curvewright.plotting.mathtext import LOCK
from curvewright.plotting.scene.content import finished_content
from curvewright.plotting.scene.overlay import Overlay
from curvewright.plotting.scene.thin_curves import parts_at
from curvewright.project.pages import FIGURE_FORMATS, PageSetup, Part, page_for
from curvewright.project.state import Dataset

if TYPE_CHECKING:
    from curvewright.plotting.drawing.paper import Sheet


@dataclass(frozen=True, eq=False)
class Drawing:
    """A plot that can be set on any page."""

    sheet: Callable[[PageSetup], "Sheet"]
    """Call it within ``paper.drawing``."""
    texts: list[str]
    """All that it needs fonts for."""
    titles: list[str]
    """Those of its axes, which the user may reword."""
    parts: tuple[Part, ...]
    switches: tuple[str, ...] = ()
    """The fields of ``FigureSetup`` that change it."""

    def render(self, file_format: str, setup: PageSetup, dpi: float | None = None) -> bytes:
        """Safe on any thread. Raises ``InputError``."""
        setup.check()
        with LOCK:
            from curvewright.plotting.drawing import paper

            with paper.drawing(self.texts, setup):
                return paper.written(self.sheet(setup), file_format, dpi or setup.dpi)

    def save(self, path: Path, setup: PageSetup, sources: Iterable[str | Path] = ()) -> None:
        """The format follows the suffix. Raises ``InputError``."""
        save_bytes(path, self.render(format_of(path, FIGURE_FORMATS), setup), sources)


def chart_drawing(chart: Chart) -> Drawing:
    def sheet(setup: PageSetup) -> "Sheet":
        from curvewright.plotting.drawing.chart_page import sheet_of

        return sheet_of(chart, setup)

    titles = [each for p in chart.panels for each in (p.x.title, p.y.title) if each]
    texts = [chart.caption, chart.alarm, *chart.key, *titles]
    for panel in chart.panels:
        texts += [panel.title, *panel.x.names, *panel.y.names]
        texts += [layer.text for layer in panel.layers if isinstance(layer, Note)]
    parts = (Part.KEY,) * bool(chart.key) + (Part.CAPTION,) * bool(chart.caption)
    return Drawing(sheet, texts, list(dict.fromkeys(titles)), parts)


def fit_drawing(dataset: Dataset, overlay: Overlay | None = None) -> Drawing:
    """A fit that is out of date is left out. Raises ``InputError``."""
    from curvewright.plotting import overview

    content = replace(finished_content(dataset), overlay=overlay)
    if not len(content.points):
        raise InputError("There is nothing to draw: no row has numbers in an X and a Y column.")
    if overview.view_of(dataset) != overview.POINTS:
        return chart_drawing(overview.overview_chart(dataset))

    def sheet(setup: PageSetup) -> "Sheet":
        from curvewright.plotting.drawing.page import Page

        return Page(dataset, content, setup).sheet

    titles = [content.x_title, content.y_title]
    titles += [content.residual_title] * (content.compared is not None)
    texts = [*titles, dataset.model.formula, *(column.unit for column in dataset.table.columns)]
    texts += [each.unit or "" for each in dataset.model.parameters.values()]
    texts += [each.name + each.unit for each in dataset.analyses.derived]
    texts += [pin.title for pin in dataset.pins]
    texts += [name for _, name, _ in overlay.key] if overlay else []
    texts += [dataset.record.result.message] if dataset.record else []
    parts, switches = [Part.KEY], []
    if content.fit is not None:
        found = parts_at(content.fit.model, content.fit.values)
        parts += [Part.FORMULA, Part.VALUES, Part.QUALITY]
        has_derived = dataset.analyses.derived or usual_formulas(content.fit.model)
        parts += [Part.DERIVED] * bool(has_derived)
        parts += [Part.PEAKS] * bool(found.peaks and found.is_composite)
        switches = ["residuals", "band", "prediction_band", *["components"] * found.is_composite]
    return Drawing(sheet, texts, list(dict.fromkeys(titles)), tuple(parts), tuple(switches))


def save_figure(dataset: Dataset, path: Path, overlay: Overlay | None = None) -> None:
    fit_drawing(dataset, overlay).save(path, page_for(dataset.pages), [dataset.source])


def save_chart(chart: Chart, path: Path, dataset: Dataset) -> None:
    """At the size of the data set's own figure."""
    chart_drawing(chart).save(path, page_for(dataset.pages, path.stem), [dataset.source])
