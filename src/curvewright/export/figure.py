"""The figure of a data set and its fit, as PNG, SVG or PDF."""

from pathlib import Path

from curvewright.document.state import Dataset
from curvewright.errors import InputError


def save_figure(dataset: Dataset, path: Path) -> None:
    """The format follows the suffix. Raises ``InputError``."""
    raise InputError(f"{path} could not be written: figures cannot be drawn yet.")
