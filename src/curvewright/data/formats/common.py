"""What every reader of a format starts from, and how it makes numbers and tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.data import limits
from curvewright.data.cells import parse_number
from curvewright.data.progress import Tick
from curvewright.data.table import Column, Role, Table, first_free

_QUOTED_LENGTH = 40


class FormatError(Exception):
    """Why a file is refused, in words that follow “It is in the JCAMP-DX format, but”."""


class Text(NamedTuple):
    pieces: list[str]
    """Of whole lines, each without its last line end."""
    suffix: str
    """Of the file's name, in small letters."""
    tick: Tick

    def ticking(self) -> Iterator[str]:
        for done, piece in enumerate(self.pieces):
            self.tick(done / len(self.pieces))
            yield piece

    def lines(self) -> Iterator[str]:
        for piece in self.ticking():
            yield from piece.split("\n")


def quoted(text: str) -> str:
    text = " ".join(text.split())
    return f"“{text[:_QUOTED_LENGTH]}{'…' if text[_QUOTED_LENGTH:] else ''}”"


def number(text: str, what: str) -> float:
    """A finite number, with a decimal point or comma."""
    value = parse_number(text)
    if value is None or not np.isfinite(value):
        raise FormatError(f"its {what} is {f'{quoted(text)}, not a number' if text else 'missing'}")
    return value


def count(text: str, what: str) -> int:
    value = number(text, what)
    if not value.is_integer() or not 0 <= value <= limits.LINES:
        raise FormatError(f"its {what} is {quoted(text)}, which is not a possible count")
    return int(value)


def numbers(cells: Sequence[str]) -> Floats:
    try:
        return np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        values = list(map(parse_number, cells))
    if None in values:
        raise FormatError(f"it has {quoted(cells[values.index(None)])} where a number should be")
    return np.array(values, np.float64)


def last_digit(text: str) -> float:
    """What a unit in the last printed place of a number is worth."""
    found = re.search(r"(?:[.,](\d*))?(?:[eE]([-+]?\d{1,2}))?\s*$", text)
    return 10.0 ** (int(found[2] or 0) - len(found[1] or "")) if found else 1.0


def check_count(found: int, stated: int) -> None:
    if found != stated:
        raise FormatError(f"it announces {stated:,} points and holds {found:,}")


def check_cells(cells: int) -> None:
    """For a count that a few bytes can state, before anything of that size is made."""
    if cells > limits.SHEET_CELLS:
        raise FormatError(f"it has more than the limit of {limits.SHEET_CELLS:,} values")


def table_of(columns: Iterable[tuple[Column, Role | None]], name: str = "") -> Table:
    """Columns with their roles. Equal names are told apart by a number."""
    named: dict[str, Column] = {}
    stated = {}
    for column, role in columns:
        if len(named) == limits.COLUMNS:
            raise FormatError(f"it has more than the limit of {limits.COLUMNS:,} columns")
        free = first_free(" ".join(column.name.split()) or "Column", named.__contains__)
        named[free] = replace(column, name=free)
        if role is not None:
            stated[free] = role
    return Table(tuple(named.values()), " ".join(name.split()), stated)


def curve_of(columns: Sequence[Column], name: str = "", x: int = 0, y: int = 1) -> Table:
    """A table with one X and one Y, at these places."""
    roles = {x: Role.X, y: Role.Y}
    return table_of(((column, roles.get(at)) for at, column in enumerate(columns)), name)
