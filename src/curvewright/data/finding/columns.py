"""Turning the cells of a block into columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import UNREAD, Mask
from curvewright.data.dilutions import DILUTION, factors_in
from curvewright.data.finding.blocks import Block
from curvewright.data.finding.headers import Header
from curvewright.data.finding.quantities import Quantities
from curvewright.data.finding.times import Times
from curvewright.data.progress import Tick
from curvewright.data.scanning.grid import Grid, Rows, as_slice
from curvewright.data.scanning.kinds import COMMENT, EMPTY, NUMBER, QUANTITY, TEXT, TIME
from curvewright.data.table import Column, Elapsed, first_free
from curvewright.data.thousands import settled
from curvewright.data.units import conversion, is_unit, split_title

_SAMPLED_CELLS = 100
_FEW_WORDS = 8
_SERIAL_NUMBER = re.compile(r"\s*\d{4}-?\d\d-?\d\d[-_]\d\d[-_]?\d\d(?:\d\d)?\s*")
"""Such as 20240301-0012, which is a time only under a name that says so."""
_NAMES_A_TIME = re.compile(r"(?i)time|date|stamp|zeit|datum|utc|^t$")


@dataclass
class BlockColumns:
    columns: list[Column] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    """For each column, what is written above its name."""
    unread: Rows = field(default_factory=lambda: np.empty(0, np.int32))
    """The rows in which something that is not a number stands among numbers."""
    date_order: str | None = None
    doubt: str | None = None
    mark_doubt: str | None = None
    """One that choosing the decimal mark settles."""


class _Labels:
    """A column of text that is read piece by piece. One repeated word is stored once."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._filled = 0
        self._word = ""
        self.words: set[str] = set()
        """The distinct cells, until they are too many to be of interest."""
        self._values: NDArray[Any] | None = None

    def add(self, cells: Sequence[str]) -> None:
        if not self._filled:
            self._word = cells[0]
        if len(self.words) <= _FEW_WORDS:
            self.words.update(map(str.strip, set(cells)))
        if self._values is None and cells.count(self._word) != len(cells):
            self._values = np.empty(self._size, np.dtypes.StringDType())
            self._values[: self._filled] = self._word.strip()
        if self._values is not None:
            self._values[self._filled : self._filled + len(cells)] = list(map(str.strip, cells))
        self._filled += len(cells)

    @property
    def constant(self) -> str | None:
        return self._word.strip() if self._values is None and self._size > 1 else None

    def values(self) -> NDArray[Any]:
        if self._values is not None:
            return self._values
        return np.broadcast_to(np.array(self._word.strip(), np.dtypes.StringDType()), self._size)


_HeaderReader = _Labels | Times | Quantities


def read_columns(
    grid: Grid, block: Block, header: Header, date_order: str | None, tick: Tick
) -> BlockColumns:
    rows = block.rows
    census = grid.census(rows)
    present = [c for c in block.columns if census[TEXT:, c].any() or header.names[c]]
    chosen = {c: _reader(grid, rows, c, census[:, c], header) for c in present}
    readers = {c: reader for c, reader in chosen.items() if reader}
    done = 0
    for piece in grid.texts(rows, list(readers)) if readers else ():
        tick(done / len(rows))
        for reader, cells in zip(readers.values(), piece, strict=True):
            reader.add(cells)
        done += len(piece[0])

    names, units = list(header.names), list(header.units)
    absorbed = _absorb_captions(present, readers, names, units)
    absorbed |= _join_times(grid, rows, present, readers, names)
    contents = BlockColumns()
    unread = np.zeros(len(rows), bool)
    group = ""
    for at in present:
        tick(1)
        group = header.groups[at] or group
        if at in absorbed:
            continue
        source = readers.get(at)
        if isinstance(source, _Labels):
            factors = factors_in(source.values()) if DILUTION.search(names[at]) else None
            columns = [
                Column(names[at], source.values() if factors is None else factors, units[at])
            ]
        elif isinstance(source, Quantities):
            pairs = zip(source.columns(names[at], units[at]), source.grouped, strict=True)
            columns = [_with_marks_settled(*pair, grid, rows, at, contents) for pair in pairs]
            if (unclear := source.first_unclear()) is not None:
                row, unit = int(rows[unclear]), columns[0].unit
                contents.doubt = (
                    f"Line {row + 1}: “{grid.cells(row)[at].strip()}” has no unit, and may or may "
                    f"not be in {unit} like others in its column. Write its unit beside it, or in "
                    "the column's header."
                )
        elif isinstance(source, Times):
            columns = [_elapsed(source, names[at], units[at], date_order, rows, contents)]
        elif census[NUMBER, at]:
            read = Column(names[at], grid.numbers(rows, at), units[at])
            columns = [_with_marks_settled(read, grid.grouped(rows, at), grid, rows, at, contents)]
            ranges = readers.get(at + 1)
            if isinstance(ranges, _Labels) and (scaled := _in_one_unit(columns[0], ranges)):
                columns = [scaled]
                absorbed.add(at + 1)
        else:
            columns = [Column(names[at], np.broadcast_to(np.nan, len(rows)), units[at])]
        if columns[0].is_numeric and census[NUMBER, at] + census[:TEXT, at].sum() < len(rows):
            kinds = grid.patterns[:, at]
            written = ((kinds > EMPTY) & (kinds != NUMBER))[grid.pattern_of[as_slice(rows)]]
            if (lost := written & np.isnan(columns[0].values)).any():
                unread |= lost
                columns[0] = replace(columns[0], values=np.where(lost, UNREAD, columns[0].values))
        contents.columns += columns
        contents.groups += [group] * len(columns)
    contents.unread = rows[unread]
    return contents


def name_columns(columns: list[Column], groups: list[str], has_sigma: bool) -> tuple[Column, ...]:
    """Give every column a name of its own. ``has_sigma``: the format's third column is σ."""
    measured = [c for c in columns if c.is_numeric and c.name != "±"]
    defaults = ["x", "y", "sigma"] if has_sigma or len(measured) == 2 else []
    default_names = dict(zip(map(id, measured), defaults, strict=False))
    written = [column.name for column in columns]
    named: dict[str, Column] = {}

    def is_taken(own: str, name: str) -> bool:
        return name in named or (name != own and name in written)

    name = ""
    for at, (column, group) in enumerate(zip(columns, groups, strict=True)):
        if column.name == "±":
            base = f"± {name}"
        elif not column.name:
            base = default_names.get(id(column), f"Column {at + 1}")
        elif group and written.count(column.name) > 1 and len(set(groups)) > 1:
            base = f"{column.name} {group}"
        else:
            base = column.name
        name = first_free(base, partial(is_taken, column.name))
        named[name] = replace(column, name=name)
    return tuple(named.values())


def _with_marks_settled(
    column: Column, grouped: Mask | None, grid: Grid, rows: Rows, at: int, contents: BlockColumns
) -> Column:
    if grouped is None or not grouped.any():
        return column
    values, unclear = settled(column.values, grouped)
    if unclear is not None:
        row = int(rows[unclear])
        contents.mark_doubt = (
            f"Line {row + 1}: the mark in “{grid.cells(row)[at]}” could group thousands, or be a "
            "decimal mark. Correct the file, or choose the decimal mark of its other numbers to "
            "read thousands."
        )
    return replace(column, values=values)


def _reader(
    grid: Grid, rows: Rows, column: int, census: NDArray[np.int64], header: Header
) -> _HeaderReader | None:
    """What reads the column's text, or None for plain numbers, which the grid already has."""
    numbers = census[NUMBER] + census[QUANTITY]
    words = census[TEXT] + census[COMMENT]
    if DILUTION.search(header.names[column]) and (words or census[TIME]):
        return _Labels(len(rows))
    if census[TIME] > numbers and census[TIME] >= words:
        are_serial = all(map(_SERIAL_NUMBER.fullmatch, _sample(grid, rows, column, TIME)))
        is_label = are_serial and not _NAMES_A_TIME.search(header.names[column])
        return _Labels(len(rows)) if is_label else Times(len(rows))
    if words > 3 * numbers or (words >= numbers > 0 and not _has_few_words(grid, rows, column)):
        return _Labels(len(rows))
    if not census[QUANTITY]:
        return None
    # Where most cells are bare numbers, the unit of a few cannot be taken for the column's.
    are_bare = census[NUMBER] > census[QUANTITY] and grid.kinds(rows[0])[column] == NUMBER
    sample = _sample(grid, rows, column, QUANTITY)
    bare_unit = header.units[column] or ("" if are_bare else None)
    return Quantities(len(rows), sample, grid.decimal, bare_unit, has_bare=census[NUMBER] > 0)


def _sample(grid: Grid, rows: Rows, column: int, kind: int) -> list[str]:
    chosen = rows[grid.patterns[grid.pattern_of[as_slice(rows)], column] == kind][:_SAMPLED_CELLS]
    return [cell for (cells,) in grid.texts(chosen, [column]) for cell in cells]


def _has_few_words(grid: Grid, rows: Rows, column: int) -> bool:
    """An instrument repeats one word, such as OVER, for readings that it could not take."""
    words = _sample(grid, rows, column, TEXT)
    return len(set(words)) <= min(2, (len(words) + 1) // 2)


def _absorb_captions(
    present: list[int], readers: dict[int, _HeaderReader], names: list[str], units: list[str]
) -> set[int]:
    """A word repeated on every line, as in ``T: 21.5 °C``, names a neighbour or gives its unit."""
    absorbed = set()
    for at in present:
        reader = readers.get(at)
        word = reader.constant if isinstance(reader, _Labels) else None
        if word is None or (names[at] and not names[at].lower().startswith(("unit", "einheit"))):
            continue
        if at - 1 in present and at - 1 not in readers and is_unit(word.rstrip(",;")):
            units[at - 1] = units[at - 1] or word.rstrip(",;")
            absorbed.add(at)
        elif not any(map(str.isalnum, word)):
            absorbed.add(at)
        elif not names[at]:
            is_key = word.endswith((":", "=")) or (at + 1 in absorbed)
            following = next((c for c in present if c > at and not _is_sign(readers.get(c))), None)
            if following is not None and not names[following] and (is_key or following > at + 1):
                names[following], units[following] = split_title(word.rstrip(":= "))
                absorbed.add(at)
    return absorbed


def _in_one_unit(column: Column, beside: _Labels) -> Column | None:
    """A meter that changes its range writes mV beside some readings and V beside others."""
    written = beside.words - {""}
    if not 1 < len(written) <= _FEW_WORDS:
        return None
    unit = min(sorted(written), key=len)
    values = column.values.copy()
    for word in written:
        factor = conversion(word, unit)
        if factor is None:
            return None
        values[beside.values() == word] *= factor
    return Column(column.name, values, unit)


def _is_sign(reader: _HeaderReader | None) -> bool:
    return isinstance(reader, _Labels) and reader.constant in ("=", ":")


def _join_times(
    grid: Grid, rows: Rows, present: list[int], readers: dict[int, _HeaderReader], names: list[str]
) -> set[int]:
    """A date, a clock time and a fraction of a second in neighbouring columns are one time."""
    absorbed = set()
    for at in present:
        clock = readers.get(at)
        if not isinstance(clock, Times) or not clock.has_clock:
            continue
        fraction = r"(?i)fraction.*|milli ?sec.*|ms(?:ec)?"
        if at + 1 in present and at + 1 not in readers and re.fullmatch(fraction, names[at + 1]):
            scale = 1 if names[at + 1].lower().startswith("f") else 1000
            clock.seconds += grid.numbers(rows, at + 1) / scale
            absorbed.add(at + 1)
        for beside in (at - 1, at + 1) if not clock.days else ():
            date = readers.get(beside)
            if isinstance(date, Times) and not date.has_clock:
                date.take_clock(clock)
                names[beside] = names[at] or names[beside]
                absorbed.add(at)
                break
    return absorbed


def _elapsed(
    times: Times, name: str, unit: str, order: str | None, rows: Rows, contents: BlockColumns
) -> Column:
    hint = f"{name} {unit}".lower()
    if stated := re.search(r"\b(d)d?[-/.]mm?\b|\b(m)m?[-/.]dd?\b", hint):
        order = order or ("dmy" if stated[1] else "mdy")
    if order is None:
        order, is_sure = times.likeliest_order()
        if not is_sure and times.first_unclear:
            row, text = times.first_unclear
            contents.doubt = (
                f"Line {rows[row] + 1}: “{text}” could have the day or the month first. "
                "Choose the order of dates."
            )
    if times.first_unclear:
        contents.date_order = order
    unit = "h" if re.search("uhrzeit|clock", hint) else unit.lower()
    values, unit = times.elapsed(order, unit, bool(re.search("elapsed|duration|dauer", hint)))
    return Elapsed(name or "Time", values, unit, times.start)
