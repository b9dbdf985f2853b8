"""The XAS Data Interchange format, for X-ray absorption spectra."""

import re
from collections.abc import Iterator

import numpy as np

from curvewright.data.formats.common import FormatError, Text, curve_of, numbers, quoted
from curvewright.data.table import Column, Table

_COLUMN = re.compile(r"(?i)#\s*Column\.(\d{1,5})\s*:([^|#]*)")
_SIGNALS = ("mutrans", "mufluor", "normtrans", "normfluor", "mu", "xmu", "norm", "chi", "chir_mag")
"""The other columns are detectors' readings, or belong to a reference."""
_HOUSEKEEPING = re.compile(r"i0|.*(?:time|energy|angle).*")


def read(text: Text) -> Iterator[Table]:
    titles: dict[int, list[str]] = {}
    labels: list[str] = []
    cells: list[str] = []
    width = 0
    for line in map(str.strip, text.lines()):
        if found := _COLUMN.match(line):
            titles[int(found[1]) - 1] = found[2].split()
        elif line.startswith("#"):
            labels = labels if cells else line[1:].split()
        elif row := line.split():
            if len(row) != (width := width or len(row)):
                raise FormatError(f"its row {quoted(line)} does not have {width} values")
            cells += row
    if width < 2:
        return
    if max(titles, default=0) >= width:
        raise FormatError(f"it names {max(titles) + 1} columns and has {width}")
    columns = []
    for at, values in enumerate(numbers(cells).reshape(-1, width).T):
        label = labels[at] if len(labels) == width else f"Column {at + 1}"
        name, *unit = titles.get(at) or [label]
        columns.append(Column(name, values, "".join(unit[:1])))
    if not any(column.name.lower() in _SIGNALS for column in columns):
        columns += _absorption({column.name.lower(): column for column in columns})
    names = [column.name.lower() for column in columns]
    varying = [at for at in range(1, len(columns)) if np.ptp(columns[at].values)]
    signals = [at for at in varying if names[at] in _SIGNALS]
    readings = [at for at in varying if not _HOUSEKEEPING.fullmatch(names[at])]
    yield curve_of(columns, y=[*signals, *readings, 1][0])


def _absorption(readings: dict[str, Column]) -> Iterator[Column]:
    """As the format's dictionary defines it. Beamlines also call the two readings It and If."""
    if i0 := readings.get("i0"):
        if passed := readings.get("itrans") or readings.get("it"):
            yield Column("mutrans", np.log(i0.values / passed.values))
        if emitted := readings.get("ifluor") or readings.get("if"):
            yield Column("mufluor", emitted.values / i0.values)
