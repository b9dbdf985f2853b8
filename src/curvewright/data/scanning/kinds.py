"""Sorting cells into kinds, a column at a time, and converting those that are numbers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Floats
from curvewright.data.cells import parse_number, plain_numbers
from curvewright.data.scanning.shapes import common_shape, shapes_of
from curvewright.data.scanning.slots import LONGEST_CELL, find_slots
from curvewright.data.scanning.stamps import match_time

Kinds = NDArray[np.uint8]

ABSENT, EMPTY, TEXT, COMMENT, NUMBER, QUANTITY, TIME = range(7)
"""ABSENT is beyond a line's last cell. The kinds from NUMBER on are values."""

COMMENT_MARK = re.compile(r"\s*(?:#+|%+(?=\s|$)|//|;|!)")
_NO_VALUE = re.compile(
    r"[-–—_=?.:/ ]*|\*\*+|n[./]?a\.?|n\.?d\.?|null|none|nat|missing|<na>|#n/?[av]|#[a-z/1]+[!?]"
    r"|-?1[.,]#(?:qnan|ind)1*|-?nan\(ind\)",
    re.IGNORECASE,
)
_TEN = re.compile(r"([×x*·⋅] ?|^[-+−]?)11")
_NOT_GROUPED = {
    mark: re.compile(rf"[{mark}](?:(?!\d{{3}}(?![\deED]))|(?<!\d.)|(?<=\d{{4}}.)|(?<=(?<!\d)0.))")
    for mark in ".,"
}


@lru_cache(maxsize=16384)
def kind_of(shape: str) -> int:
    shape = shape.strip()
    if len(shape) > LONGEST_CELL:
        return TEXT
    if _NO_VALUE.fullmatch(shape):
        return EMPTY
    if _cell_number(_TEN.sub(r"\g<1>10", shape), None) is not None:
        return NUMBER
    if COMMENT_MARK.match(shape):
        return COMMENT
    if "1" not in shape:
        return TEXT
    if match_time(shape):
        return TIME
    return QUANTITY if find_slots(shape) else TEXT


def read_cells(cells: Sequence[str], decimal: str | None) -> tuple[Kinds, Floats | None]:
    """The kind of each cell, and the numbers (NaN for other kinds) if there are any."""
    if all(cells):
        if (numbers := plain_numbers(cells, decimal)) is not None:
            return np.full(len(cells), NUMBER, np.uint8), numbers
        if (shape := common_shape(cells)) is not None and kind_of(shape) != NUMBER:
            return np.full(len(cells), kind_of(shape), np.uint8), None
    else:
        written = np.frombuffer(bytes(map(bool, cells)), bool)
        if (plain := plain_numbers(list(filter(None, cells)), decimal)) is not None:
            numbers = np.full(len(cells), np.nan)
            numbers[written] = plain
            return np.where(written, np.uint8(NUMBER), np.uint8(EMPTY)), numbers
    shapes = shapes_of(cells)
    known = {shape: kind_of(shape) for shape in set(shapes)}
    if len(set(known.values())) == 1:
        kinds = np.full(len(cells), known[shapes[0]], np.uint8)
    else:
        kinds = np.frombuffer(bytearray(map(known.__getitem__, shapes)), np.uint8)
    if NUMBER not in known.values():
        return kinds, None
    is_number = kinds == NUMBER
    chosen = list(compress(cells, is_number.tolist()))
    numbers = np.full(len(cells), np.nan)
    plain = plain_numbers(chosen, decimal)
    if plain is None:
        plain = plain_numbers(_simplify(chosen, decimal), decimal)
    if plain is None:
        parsed = [_cell_number(cell.strip(), decimal) for cell in chosen]
        kinds[is_number] = [TEXT if number is None else NUMBER for number in parsed]
        plain = np.array(parsed, np.float64)
    numbers[is_number] = plain
    return kinds, numbers


def _simplify(numbers: list[str], decimal: str | None) -> list[str]:
    """Respell at once the commonest things that ``float`` refuses in cells known to be numbers."""
    text = "\n".join(numbers).replace("−", "-").replace("d", "e")
    for space in " '\u00a0\u202f":
        text = text.replace(space, "")
    other = "." if decimal == "," else ","
    if decimal and other in text and not _NOT_GROUPED[other].search(text):
        text = text.replace(other, "")
    return text.split("\n")


def _cell_number(cell: str, decimal: str | None) -> float | None:
    if cell.endswith(","):
        return None
    if cell.endswith("-"):
        cell = "-" + cell[:-1]
    return parse_number(cell, decimal)
