"""Finds the files that ship with the program, in a checkout and an install alike."""

from importlib.resources import files
from pathlib import Path


def resource(*parts: str) -> Path:
    return Path(str(files("curvewright_resources"))).joinpath(*parts)
