"""Finds the files that ship with the program, in a checkout and an install alike."""

from functools import cache
from importlib.resources import files
from pathlib import Path


@cache
def _folder() -> Path:
    return Path(str(files("curvewright_resources")))


def resource(*parts: str) -> Path:
    return _folder().joinpath(*parts)


def manual_folder() -> Path:
    """The manual's one source is ``docs/``, which a build copies in beside the other files."""
    shipped = resource("manual")
    return shipped if shipped.is_dir() else resource().parents[1] / "docs"
