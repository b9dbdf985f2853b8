"""Microplates that are printed as grids, one for each time, wavelength or plate.

Read as rows of one table, such grids would mix the wells of a plate's column. They are rewritten
as plain rows instead: one for each time, with a column for each well.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from curvewright.data import limits
from curvewright.data.cells import parse_number
from curvewright.data.options import Extent
from curvewright.data.progress import Tick
from curvewright.data.scanning.grid import Grid, row_range
from curvewright.data.scanning.kinds import EMPTY, NUMBER

_LETTERS = (*ascii_uppercase, *(f"A{letter}" for letter in "ABCDEF"))
_HEIGHTS = {12: 8, 24: 16, 48: 32}
"""Of the plates that are known by their width alone, when their rows have no letters."""
_CAPTION_LINES = 5
_FEW_PLATES = 12
_NUMBER = r"\d+(?:[.,]\d+)?"
_CLOCK = re.compile(rf"\d+:\d\d:{_NUMBER}")
_DURATION = re.compile(rf"({_NUMBER}) ?(h|min|s)(?:ours?|rs?|utes?|ec(?:ond)?s?)?\b")
_SECONDS = {"h": 3600, "min": 60, "s": 1}
_SETTING = re.compile(rf"(?i)\b((?:time|zeit|wavelength)(?: ?[(\[]\w+[)\]])?)[\s:=]*({_NUMBER})")


class Plates(NamedTuple):
    """A table as tab-separated text with a header, and where in the grid it came from."""

    text: str
    title: str
    extent: Extent
    is_timed: bool = False


class _Heading(NamedTuple):
    """A line of column numbers."""

    row: int
    columns: range
    first: int


@dataclass
class _Plate:
    heading: _Heading
    caption: list[str]
    """The lines above it, going up."""
    label: str = ""
    """What is written beside its rows, where each letter has several lines of readings."""
    lead: dict[str, str] = field(default_factory=dict)
    """The values before its first row, such as the time, by their names."""
    wells: dict[str, list[str]] = field(default_factory=dict)
    """The cells of each row, by its letter."""
    rows: list[int] = field(default_factory=list)
    is_lettered: bool = True


def find_plates(grid: Grid, tick: Tick) -> list[Plates]:
    """Nothing for a lone plate with lettered rows, which is a table as it stands."""
    plates: list[_Plate] = []
    headings = _headings(grid)
    rows = sorted({heading.row for heading in headings})
    stops = dict(pairwise([*rows, grid.height]))
    for heading, before in zip(headings, [None, *headings], strict=False):
        tick(0)
        left = before.columns.stop if before and before.row == heading.row else 0
        below = range(heading.row + 1, stops[heading.row])
        if heading.columns.start:
            plates += list(_lettered(grid, heading, below)) or _bare(grid, heading, below, not left)
    plates = [plate for plate in plates if len(plate.wells) > 1]
    if len(plates) == 1 and plates[0].is_lettered:
        return []
    return list(_tables(grid, plates))


def _headings(grid: Grid) -> list[_Heading]:
    """The lines that count up, from 3 wells on, after a cell that is no number."""
    is_number = np.pad(grid.patterns == NUMBER, ((0, 0), (1, 2)))
    starts = ~is_number[:, :-3] & is_number[:, 1:-2] & is_number[:, 2:-1] & is_number[:, 3:]
    if grid.separator == " ":
        # Blanks leave no empty corner, so a line of numbers stands above rows one cell longer.
        starts[:, 0] &= (~is_number[:, 1] & is_number[:, 2] & is_number[:, 3]).any()
    else:
        starts[:, :1] = False
    found = []
    for at in np.flatnonzero(starts.any(axis=0)).tolist():
        rows = row_range(0, grid.height)[starts[grid.pattern_of, at]]
        first = grid.numbers(rows, at)
        rows = rows[(first >= 1) & (first <= max(_HEIGHTS)) & (first == np.round(first))]
        for step in (1, 2):
            rows = rows[grid.numbers(rows, at + step) == grid.numbers(rows, at) + step]
        # The next line of a plate is no heading, whereas rows of data may well count up.
        for row in rows[np.diff(rows, append=grid.height + 2) > 2][: 20 * limits.TABLES].tolist():
            cells = grid.cells(row)[at:]
            if cells[0].isdecimal():
                counted = enumerate(cells, int(cells[0]))
                width = len(list(takewhile(lambda it: it[1].lstrip("0") == str(it[0]), counted)))
                if width > 2 and grid.cells(row)[max(at - 1, 0)] not in _LETTERS:
                    found.append(_Heading(row, range(at or 1, (at or 1) + width), int(cells[0])))
    return sorted(found, key=lambda heading: (heading.row, heading.columns.start))


def _lettered(grid: Grid, heading: _Heading, below: range) -> Iterator[_Plate]:
    """The plates under a heading. Another begins where the letters start again."""
    start, stop = heading.columns.start, heading.columns.stop
    caption = _caption(grid, heading.row)
    layers: list[_Plate] = []
    letter, depth, last = "", 0, heading.row
    for row in below:
        cells = [*grid.cells(row), ""]
        mark, beside = cells[start - 1].rstrip(":"), cells[min(stop, len(cells) - 1)]
        if mark in _LETTERS:
            if letter and _LETTERS.index(mark) <= _LETTERS.index(letter):
                yield from layers
                layers, caption = [], _caption(grid, row) if row > last + 1 else []
            letter, depth = mark, 0
        elif letter and not mark and row == last + 1 and any(cells[start : stop + 1]):
            depth += 1
        elif row - last > (_CAPTION_LINES if letter else 1):
            break
        else:
            continue
        if depth == len(layers):
            is_label = any(map(str.isalnum, beside)) and beside not in _LETTERS
            layers.append(_Plate(heading, caption, beside if is_label else ""))
        layers[depth].wells[letter] = cells[start:stop]
        layers[depth].rows.append(last := row)
    yield from layers


def _bare(grid: Grid, heading: _Heading, below: range, is_leftmost: bool) -> list[_Plate]:
    """Plates with no letters, on which only the first row has anything before its wells."""
    start, stop = heading.columns.start, heading.columns.stop
    height = _HEIGHTS.get(len(heading.columns), 0) if heading.first == 1 else 0
    names = grid.cells(heading.row)
    margin = start if is_leftmost else names.index(names[start])
    plates: list[_Plate] = []
    row = below.start
    while height and row + height <= below.stop:
        kinds = grid.patterns[grid.pattern_of[row : row + height]]
        lead = kinds[0, :margin]
        is_plate = (kinds[:, start:stop] >= NUMBER).any() and (kinds[1:, :margin] <= EMPTY).all()
        if not is_plate or ((lead > EMPTY) & (lead < NUMBER)).any():
            break
        if plates and not (plates[0].lead and (lead >= NUMBER).any()):
            # Without a time to mark each plate's start, more rows mean that this is no plate.
            return plates if plates[0].lead or not (kinds[0] >= NUMBER).any() else []
        rows = list(range(row, row + height))
        wells = {
            letter: grid.cells(at)[start:stop] for letter, at in zip(_LETTERS, rows, strict=False)
        }
        values = zip(names[:margin], grid.cells(row), strict=False)
        leads = {name or ("Time" if ":" in cell else "x"): cell for name, cell in values if cell}
        plates.append(_Plate(heading, _caption(grid, heading.row), "", leads, wells, rows, False))
        row += height
        if row < below.stop and (grid.kinds(row) <= EMPTY).all():
            row += 1
    return plates


def _caption(grid: Grid, row: int) -> list[str]:
    """The lines of words between a plate and the one before."""
    above = range(row - 1, max(row - 1 - _CAPTION_LINES, -1), -1)
    lines = (" ".join(filter(None, grid.cells(at))) for at in above)
    return [
        line for line in takewhile(lambda it: it.partition(" ")[0] not in _LETTERS, lines) if line
    ]


def _when(plate: _Plate, decimal: str | None) -> tuple[str, dict[str, str]]:
    """The words that a series of plates has in common, and this one's time or wavelength."""
    if plate.lead:
        return str(plate.heading.row), plate.lead
    for at, line in enumerate(lines := [plate.label, *plate.caption]):
        if found := _CLOCK.search(line):
            lead = {"Time": found[0]}
        elif found := _SETTING.search(line):
            unit = _DURATION.match(line, found.start(2))
            lead = {f"{found[1]} ({unit[2]})" if unit else found[1]: found[2]}
        elif parts := _DURATION.findall(line):
            seconds = sum((parse_number(n, decimal) or 0) * _SECONDS[unit] for n, unit in parts)
            lead = {"Time (s)": f"{seconds:.12g}".replace(".", decimal or ".")}
        else:
            continue
        words = _DURATION.sub("", " ".join(lines[: at + 1]))
        return re.sub(r"[\W\d]", "", words), lead
    return "", {}


def _tables(grid: Grid, plates: list[_Plate]) -> Iterator[Plates]:
    alike: dict[object, list[list[_Plate]]] = {}
    for plate in plates:
        words, plate.lead = _when(plate, grid.decimal)
        series = alike.setdefault((words, *plate.heading[1:], *plate.lead), [[]])
        if plate.lead and series[-1] and series[-1][0].lead == plate.lead:
            series.append([])  # The clock starts again, for another wavelength or plate.
        series[-1].append(plate)
    for run in (run for series in alike.values() for run in series):
        is_timed = len(run) > 1 and all(plate.lead for plate in run)
        if is_timed or len(run) > _FEW_PLATES:
            yield _by_well(run, is_timed)
        if not is_timed and len(run) <= limits.TABLES:
            yield from map(_as_printed, run)


def _by_well(run: list[_Plate], is_timed: bool) -> Plates:
    heading = run[0].heading
    wells = [
        (letter, at)
        for letter in _LETTERS
        for at in range(len(heading.columns))
        if any(letter in plate.wells and plate.wells[letter][at] for plate in run)
    ]
    names = [f"{letter}{heading.first + at}" for letter, at in wells]
    lines = [[*(run[0].lead if is_timed else ["Plate"]), *names]]
    for number, plate in enumerate(run, 1):
        cells = (plate.wells[letter][at] if letter in plate.wells else "" for letter, at in wells)
        lines.append([*(plate.lead.values() if is_timed else [str(number)]), *cells])
    shared = (line for line in run[0].caption if line in run[-1].caption)
    title = run[0].label or next(shared, "") if is_timed else "All plates"
    return Plates("\n".join(map("\t".join, lines)), title, _extent(run), is_timed)


def _as_printed(plate: _Plate) -> Plates:
    heading = plate.heading
    numbers = (str(heading.first + at) for at in range(len(heading.columns)))
    lines = [["Row", *numbers], *([letter, *cells] for letter, cells in plate.wells.items())]
    title = plate.label or next(iter(plate.caption), "")
    return Plates("\n".join(map("\t".join, lines)), title, _extent([plate]))


def _extent(run: list[_Plate]) -> Extent:
    rows = np.array([row for plate in run for row in plate.rows], np.int32)
    columns = run[0].heading.columns
    start = columns.start - 1 if run[0].is_lettered else 0
    headings = sorted({plate.heading.row for plate in run})
    return Extent(rows, range(start, columns.stop + bool(run[0].label)), headings)
