"""LabVIEW measurement files (.lvm): a header, and segments that may each have one of their own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.formats.common import FormatError, Text, count, curve_of, number, numbers
from curvewright.data.table import Column, Table
from curvewright.data.units import split_title

_END = "***End_of_Header***"
_X_UNITS = {"Time": "s", "Frequency": "Hz"}
_NOT_A_ROW = re.compile(r"\n(?!NaN|Inf)[^-+\d.,\s]")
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


def read(text: Text) -> Iterator[Table]:
    separator = "," if re.search(r"(?m)^Separator.Comma", text.pieces[0]) else "\t"
    segments = _segments(text, separator)
    layout = next(segments, _Segment({})).value("X_Columns", 1) or "One"
    if layout not in ("No", "One", "Multi"):
        raise FormatError("its X_Columns is not No, One or Multi")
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


def _segments(text: Text, separator: str) -> Iterator[_Segment]:
    """The file's own header comes first."""
    segment = _Segment({})
    is_in_header, is_special, is_first = True, False, True
    for piece in text.ticking():
        is_all_rows = not (is_in_header or is_special or _NOT_A_ROW.search(f"\n{piece}"))
        rows = [piece] if is_all_rows else []
        for line in () if is_all_rows else piece.split("\n"):
            if is_special or line.startswith("***Start_Special"):
                is_special = not line.startswith("***End_Special")
            elif not _NOT_A_ROW.match(f"\n{line}"):
                rows += [] if is_in_header else [line]
            elif line.startswith(_END):
                if is_first:
                    yield segment
                    segment, is_first = _Segment({}), False
                is_in_header = False
            elif (cells := [it.strip() for it in line.split(separator)])[0] == "X_Value":
                segment.names = cells
            else:
                if not is_in_header:
                    segment.rows.append("\n".join(rows))
                    yield segment
                    # What a later header leaves out stays as it was.
                    segment, rows = _Segment(dict(segment.header), segment.names), []
                segment.header[cells[0]], is_in_header = cells, True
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
    if width > len(segment.names) or not channels:
        raise FormatError(f"it does not name its {channels} channels in a row with X_Value")
    parsed = [_rows(piece, separator, width, layout, text) for piece in pieces]
    values = np.concatenate([rows for rows, _ in parsed])
    groups: list[list[Column]] = []
    for at in range(1, width, step):
        if np.isnan(values[:, at]).all():
            continue
        if layout == "No":
            start = number(segment.value("X0", at), "X0")
            x = start + number(segment.value("Delta_X", at), "Delta_X") * np.arange(len(values))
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
        groups[0].append(Column("Comment", np.array(cells, np.dtypes.StringDType())))
    for group in groups:
        yield _without_padding(group, layout) if groups[1:] else group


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
        if line.strip(f" {separator}"):
            row = line.split(separator, width)
            row += [""] * (width + 1 - len(row))
            comments.append(row.pop().strip(f" {separator}"))
            cells += [cell.strip().replace(",", ".") or "nan" for cell in row]
    return numbers(cells).reshape(-1, width), comments if any(comments) else []


def _channel(title: str, values: Floats, stated_unit: str) -> Column:
    name, unit = split_title(title)
    if stated_unit in ("", unit):
        return Column(name, values, unit)
    return Column(title, values, stated_unit)


def _without_padding(group: list[Column], layout: str) -> list[Column]:
    """A slow channel has empty cells beside the further samples of a fast one."""
    filled = np.any([~np.isnan(it.values) for it in group[1:] if it.is_numeric], axis=0)
    kept = [replace(column, values=column.values[filled]) for column in group]
    if layout == "No":
        kept[0] = replace(group[0], values=group[0].values[: filled.sum()])
    return kept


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
    for at, column in enumerate(max(run.parts, key=len)):
        parts = (it[at].values if it[at:] else [""] * len(it[0].values) for it in run.parts)
        columns.append(replace(column, values=np.concatenate(list(parts))))
    x, first, *others = columns
    # An array with no timing is written at 0, 1, 2 … s, and its first column may be the true x.
    is_untimed = np.array_equal(x.values, np.arange(len(x.values)))
    has_own_x = _OWN_X.fullmatch(first.name) and (np.diff(first.values) > 0).all()
    if is_untimed and has_own_x and others and others[0].is_numeric:
        return curve_of([Column("Index", x.values), first, *others], name, x=1, y=2)
    return curve_of(columns, name or (first.name if not others else ""))
