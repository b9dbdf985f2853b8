"""A chart as PNG, SVG or PDF, in the style of the main figure."""

from pathlib import Path

from curvewright.export.chart import Chart
from curvewright.export.figure import DPI, format_of
from curvewright.export.mathtext import LOCK
from curvewright.files import replacing


def chart_bytes(chart: Chart, file_format: str) -> bytes:
    """Safe on any thread."""
    with LOCK:
        from curvewright.export.chart_page import render

        return render(chart, file_format, DPI)


def save_chart(chart: Chart, path: Path) -> None:
    """The format follows the suffix. Raises ``InputError``."""
    figure = chart_bytes(chart, format_of(path))
    with replacing(path) as file:
        file.write(figure)
