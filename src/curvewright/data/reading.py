"""Reading the tables in a file or on the clipboard."""

import math
from collections.abc import Callable
from os import PathLike
from pathlib import Path

import numpy as np

from curvewright.data.cells import parse_number
from curvewright.data.options import Reading, ReadOptions, Skipped
from curvewright.data.table import Column, Table
from curvewright.errors import InputError

__all__ = ["ReadOptions", "Reading", "Skipped", "read_file", "read_tables", "read_text"]

_FIND_ALL = ReadOptions()


def read_tables(path: str | PathLike[str], **options: str | None) -> list[Table]:
    return list(read_file(path, ReadOptions(**options)).tables)


def read_file(
    path: str | PathLike[str],
    options: ReadOptions = _FIND_ALL,
    progress: Callable[[float], None] | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> Reading:
    try:
        text = Path(path).read_text(options.encoding or "utf-8-sig", "replace")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return read_text(text, options, Path(path).name)


def read_text(text: str, options: ReadOptions = _FIND_ALL, name: str = "") -> Reading:
    separator = options.separator or next((s for s in "\t;," if s in text), None)
    rows = [line.split(separator) for line in text.splitlines() if line.strip()]
    if len(rows) < 2:
        raise InputError("No table of numbers was found.")
    headed = all(parse_number(cell) is None for cell in rows[0])
    names = rows.pop(0) if headed else [f"Column {n + 1}" for n in range(len(rows[0]))]
    columns = []
    for index, title in enumerate(names):
        cells = [row[index] if index < len(row) else "" for row in rows]
        numbers = [parse_number(cell) if cell else math.nan for cell in cells]
        columns.append(Column(title.strip(), np.array(cells if None in numbers else numbers)))
    found = ReadOptions(separator or " ", ".", "utf-8")
    return Reading((Table(tuple(columns), name),), found, None, (Skipped(),))
