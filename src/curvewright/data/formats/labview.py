"""LabVIEW measurement files (.lvm): a header, and segments that may each have one of their own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Floats
from curvewright.data.cells import plain_numbers
from curvewright.data.formats.common import (
    FormatError,
    Text,
    check_cells,
    count,
    curve_of,
    number,
    numbers,
    quoted,
)
from curvewright.data.options import Doubt
from curvewright.data.table import Column, Table
from curvewright.data.units import split_title

_END = "***End_of_Header***"
_X_UNITS = {"Time": "s", "Frequency": "Hz"}
_NOT_A_ROW = re.compile(r"\n(?!NaN|Inf)[^-+\d.,\s]")
_FIRST_LABELS = ("Channels", "Notes", "Test_Name", "LabVIEW Measurement")
_EMPTY = "-nan"
"""Its sign tells an empty cell from a sample that was written as NaN."""
_OWN_X = re.compile(r"(?i)untitled|t|time.*")


@dataclass
class _Segment:
    header: dict[str, list[str]]
    """A value stands in the column of its channel, so the first is the label itself."""
    names: list[str] = field(default_factory=list)
    rows: list[str] = field(default_factory=list)
    """In pieces of several lines."""

    def value(self, label: str, column: int) -> str:
        return "".join(self.header.get(label, [])[column : column + 1])


@dataclass
class _Run:
    """Channels with one x, through the segments in which it carries on."""

    parts: list[list[Column]]
    began: float | None


def read(text: Text) -> Iterator[Table | Doubt]:
    separator = "," if re.search(r"(?m)^Separator.Comma", text.pieces[0]) else "\t"
    head, *segments = _segments(text, separator)
    layout = head.value("X_Columns", 1) or "One"
    if layout not in ("No", "One", "Multi"):
        raise FormatError("its X_Columns is not No, One or Multi")
    yield from _check_end(segments[-1], separator)
    runs: list[_Run] = []
    latest: dict[tuple[str, ...], _Run] = {}
    for segment in segments:
        for columns in _groups(segment, layout, separator, text):
            titles, began = tuple(it.title for it in columns if it.is_numeric), _began(segment)
            if titles not in latest or not _carry_on(latest[titles], columns, began):
                latest[titles] = _Run([columns], began)
                runs.append(latest[titles])
    for place, run in enumerate(runs, 1):
        yield _table(run, f"segment {place}" if len(latest) < len(runs) else "")


def _check_end(segment: _Segment, separator: str) -> Iterator[Doubt]:
    """A log that was stopped is still of use, but the half of a row that ends it is taken off."""
    segment.rows = [piece.strip("\n") for piece in segment.rows if piece.strip()]
    *before, last = "\n".join(segment.rows[-2:]).rsplit("\n", 2)
    named = len(segment.names) - (segment.names[-1:] == ["Comment"])
    if last.strip() and before and last.count(separator) < named - 1 <= before[-1].count(separator):
        segment.rows[-1] = segment.rows[-1].removesuffix(last)
        yield Doubt(f"The file is cut short. Its last line, {quoted(last)}, is left out.")
        return
    rows = sum(piece.count("\n") + 1 for piece in segment.rows)
    if re.fullmatch(r"[0-9]{1,9}", stated := segment.value("Samples", 1)) and rows < int(stated):
        yield Doubt(f"The file may be cut short: it announces {stated} rows and ends after {rows}.")


def _segments(text: Text, separator: str) -> Iterator[_Segment]:
    """The file's own header comes first."""
    segment = _Segment({})
    is_in_header, is_special, is_first, are_names_next = True, False, True, False
    for piece in text.ticking():
        is_all_rows = not (is_in_header or is_special or _NOT_A_ROW.search(f"\n{piece}"))
        are_names_next &= not is_all_rows
        rows = [piece] if is_all_rows else []
        for line in () if is_all_rows else piece.split("\n"):
            if is_special or line.startswith("***Start_Special"):
                is_special = not line.startswith("***End_Special")
            elif not _NOT_A_ROW.match(f"\n{line}"):
                rows += [] if is_in_header else [line]
                are_names_next &= not line.strip(f" {separator}")
            elif line.startswith(_END):
                are_names_next = not is_first
                if is_first:
                    yield segment
                    segment, is_first = _Segment({}), False
                is_in_header = False
            elif (cells := [it.strip() for it in line.split(separator)])[0] == "X_Value" or (
                are_names_next and cells[0] not in _FIRST_LABELS
            ):
                segment.names, are_names_next = cells, False
            else:
                if not is_in_header:
                    segment.rows.append("\n".join(rows))
                    yield segment
                    # What a later header leaves out stays as it was.
                    segment, rows = _Segment(dict(segment.header), segment.names), []
                segment.header[cells[0]], is_in_header, are_names_next = cells, True, False
        segment.rows.append("\n".join(rows))
    if is_in_header or is_special:
        label = list(segment.header)[-1:]
        raise FormatError(f"no {_END} follows its line “{''.join(label)[:40]}”")
    yield segment


def _groups(segment: _Segment, layout: str, separator: str, text: Text) -> Iterator[list[Column]]:
    """Each x, followed by the channels that have it."""
    if not (pieces := [piece for piece in segment.rows if piece.strip(f"\n {separator}")]):
        return
    step = 2 if layout == "Multi" else 1
    channels = count(segment.value("Channels", 1), "number of channels")
    width = step * channels + 2 - step
    if not channels or width > len(segment.names) - (segment.names[-1:] == ["Comment"]):
        raise FormatError(f"no row names its X and its {channels} channels")
    parsed = [_rows(piece, separator, width, layout, text) for piece in pieces]
    values = np.concatenate([rows for rows, _ in parsed])
    has_one_rate = len({segment.value("Delta_X", at) for at in range(1, width, step)}) == 1
    groups: list[list[Column]] = []
    for at in range(1, width, step):
        if np.isnan(values[:, at]).all():
            continue
        if layout == "No" or (layout == "One" and _has_own_clock(segment, at)):
            # A slow channel has empty cells beside the further samples of a fast one.
            samples = np.cumsum(_is_filled(values[:, at]) | has_one_rate) - 1
            start = number(segment.value("X0", at), "X0")
            x = start + number(segment.value("Delta_X", at), "Delta_X") * samples
        else:
            x = values[:, at - 1 if layout == "Multi" else 0]
        group = next((it for it in groups if np.array_equal(it[0].values, x, equal_nan=True)), None)
        if group is None:
            quantity = segment.value("X_Dimension", at) or "Time"
            unit = segment.value("X_Unit_Label", at) or _X_UNITS.get(quantity, "")
            groups.append(group := [Column(quantity, x, unit)])
        group.append(_channel(segment.names[at], values[:, at], segment.value("Y_Unit_Label", at)))
    if groups and any(comments for _, comments in parsed):
        cells = [cell for rows, comments in parsed for cell in comments or [""] * len(rows)]
        groups[0] += _comments(cells, separator)
    for group in groups:
        filled = np.any([_is_filled(it.values) for it in group[1:] if it.is_numeric], axis=0)
        yield group if filled.all() else [replace(it, values=it.values[filled]) for it in group]


def _is_filled(values: Floats) -> NDArray[np.bool_]:
    return ~(np.isnan(values) & np.signbit(values))


def _has_own_clock(segment: _Segment, at: int) -> bool:
    """A lone X column is that of the first channel, and another may be sampled at another rate.

    Single readings and arrays with no timing, which get a step of 1, belong to their row.
    """
    if segment.value("Samples", at) in ("", "1"):
        return False
    first, own = ([segment.value(it, n) for it in ("Delta_X", "X_Dimension")] for n in (1, at))
    is_untimed = re.fullmatch(r"(?:1(?:[.,]0*)?)?", own[0]) and own[1] in ("", "Time")
    return own != first and not is_untimed


def _comments(cells: list[str], separator: str) -> Iterator[Column]:
    """Programs also put readings there, and so do writes with more channels than the header."""
    check_cells(len(cells) * (1 + max(cell.count(separator) for cell in cells)))
    for column in zip_longest(*(cell.split(separator) for cell in cells), fillvalue=""):
        yield Column("Comment", np.array(column, np.dtypes.StringDType()))


def _rows(
    piece: str, separator: str, width: int, layout: str, text: Text
) -> tuple[Floats, list[str]]:
    """The numbers, and the comments if there are any."""
    text.tick(1)
    lines = (piece if separator == "," else piece.replace(",", ".")).split("\n")
    if piece.count(separator) == (width - 1) * len(lines):
        try:
            used = range(layout == "No", width)
            rows = np.loadtxt(lines, delimiter=separator, usecols=used, comments=None, ndmin=2)
            return np.pad(rows, ((0, 0), (used.start, 0))), []
        except ValueError:
            pass  # Some cells are empty.
    cells, comments = [], []
    for line in piece.split("\n"):
        if line.strip(f" {separator}") or line.count(separator) >= width - 1:
            row = line.split(separator, width)
            row += [""] * (width + 1 - len(row))
            comments.append(row.pop().strip(f" {separator}"))
            cells += [cell.strip().replace(",", ".") or _EMPTY for cell in row]
    return numbers(cells).reshape(-1, width), comments if any(comments) else []


def _channel(title: str, values: Floats, stated_unit: str) -> Column:
    name, unit = split_title(title)
    if stated_unit in ("", unit):
        return Column(name, values, unit)
    return Column(title, values, stated_unit)


def _began(segment: _Segment) -> float | None:
    """In seconds, on any clock."""
    stamp = f"{segment.value('Date', 1)} {segment.value('Time', 1)}"[:26].replace("/", "-")
    try:
        return (datetime.fromisoformat(stamp) - datetime(2000, 1, 1)).total_seconds()
    except (ValueError, TypeError):
        return None


def _carry_on(run: _Run, columns: list[Column], began: float | None) -> bool:
    """Adds a segment to the run if its x follows on, or else its time of day does."""
    before, x = run.parts[-1][0].values, columns[0]
    if not x.values[0] > before[-1]:
        if began is None or run.began is None or x.title != "Time (s)":
            return False
        x = replace(x, values=x.values + round(began - run.began, 6))
        # A pause that is longer than the record sets two records apart.
        longest = before[-1] - before[0] if len(before) > 2 else np.inf
        if not x.values[0] > before[0] or x.values[0] - before[-1] > longest:
            return False
    run.parts.append([x, *columns[1:]])
    return True


def _table(run: _Run, name: str) -> Table:
    columns = []
    widest = max(run.parts, key=len)
    for at, column in enumerate(widest):
        parts = (it[at].values if it[at:] else [""] * len(it[0].values) for it in run.parts)
        values = np.concatenate(list(parts))
        if not column.is_numeric:
            readings = plain_numbers([cell or "nan" for cell in values.tolist()], None)
            values = values if readings is None else readings
        columns.append(replace(column, values=values))
    x, first, *others = columns
    # Values with no timing are written at 0, 1, 2 … s, or all at 0 if they come one by one.
    index = Column("Index", np.arange(len(x.values)))
    is_constant = len(x.values) > 1 and not np.ptp(x.values)
    is_untimed = is_constant or np.array_equal(x.values, index.values)
    has_own_x = _OWN_X.fullmatch(first.name) and (np.diff(first.values) > 0).all()
    if is_untimed and has_own_x and others and others[0].is_numeric:
        return curve_of([index, first, *others], name, x=1, y=2)
    name = name or ("" if others else first.name)
    return curve_of([index if is_constant else x, first, *others], name)
