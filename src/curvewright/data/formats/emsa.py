"""EMSA/MAS spectra (ISO 22029), from electron microscopes."""

import re
from collections.abc import Iterator

import numpy as np

from curvewright.data.formats.common import (
    FormatError,
    Text,
    check_count,
    count,
    curve_of,
    number,
    numbers,
)
from curvewright.data.table import Column, Table
from curvewright.data.units import is_unit, split_title

_KEYWORD = re.compile(r"\s*#(#?\w*)[^:]*:?(.*)")


def read(text: Text) -> Iterator[Table]:
    header: dict[str, str] = {}
    cells: list[str] = []
    for line in text.lines():
        if found := _KEYWORD.match(line):
            header[keyword := found[1].upper()] = found[2].strip()
            if keyword == "ENDOFDATA":
                yield _spectrum(header, cells)
                header, cells = {}, []
        elif "SPECTRUM" in header:
            cells += line.replace(",", " ").split()
    if header.keys() & {"FORMAT", "SPECTRUM"}:
        raise FormatError("it is cut short, with no #ENDOFDATA")


def _spectrum(header: dict[str, str], cells: list[str]) -> Table:
    def setting(keyword: str) -> float:
        return number(header.get(keyword, "").replace(" ", ""), keyword)

    def column(axis: str, values: np.ndarray) -> Column:
        name, unit = split_title(header.get(f"{axis}LABEL", ""))
        stated = header.get(f"{axis}UNITS", "")
        quantity, own_unit = ("", stated) if is_unit(stated) else split_title(stated)
        return Column(name or quantity or axis.lower(), values, own_unit or unit)

    values, stated = numbers(cells), count(header.get("NPOINTS", ""), "NPOINTS")
    kind = header.get("DATATYPE", "XY" if len(values) >= 2 * stated else "Y").upper()
    if kind == "Y":
        x, y = setting("OFFSET") + setting("XPERCHAN") * np.arange(len(values)), values
    elif kind == "XY" and len(values) % 2 == 0:
        x, y = values[::2], values[1::2]
    else:
        raise FormatError("its values are not what its DATATYPE says")
    # The example in the standard itself has one point more than it announces.
    if kind == "Y" or len(y) != stated + 1:
        check_count(len(y), stated)
    return curve_of([column("X", x), column("Y", y)], header.get("TITLE", ""))
