"""The figure of a data set and its fit, as PNG, SVG or PDF."""

from dataclasses import replace
from pathlib import Path

from curvewright.document.state import Dataset
from curvewright.errors import InputError
from curvewright.export.mathtext import LOCK
from curvewright.export.scene.content import finished_content
from curvewright.export.scene.overlay import Overlay
from curvewright.files import replacing

FORMATS = {"pdf": "PDF document", "png": "PNG image", "svg": "SVG drawing"}
DPI = 300


def format_of(path: Path) -> str:
    """Raises ``InputError``."""
    if (suffix := path.suffix.lower().removeprefix(".")) not in FORMATS:
        raise InputError(f"{path.name} was not saved: its name must end in .pdf, .png or .svg.")
    return suffix


def figure_bytes(dataset: Dataset, file_format: str, overlay: Overlay | None = None) -> bytes:
    """A fit that is out of date is left out. Safe on any thread. Raises ``InputError``."""
    content = replace(finished_content(dataset), overlay=overlay)
    if not len(content.points):
        raise InputError("There is nothing to draw: no row has numbers in an X and a Y column.")
    with LOCK:
        from curvewright.export import chart_page, overview
        from curvewright.export.page import render

        if overview.view_of(dataset) != overview.POINTS:
            return chart_page.render(overview.overview_chart(dataset), file_format, DPI)

        return render(dataset, content, file_format, DPI)


def save_figure(dataset: Dataset, path: Path, overlay: Overlay | None = None) -> None:
    """The format follows the suffix. Raises ``InputError``."""
    figure = figure_bytes(dataset, format_of(path), overlay)
    with replacing(path) as file:
        file.write(figure)
