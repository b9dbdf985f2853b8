"""Keeps corrections right in a file that has more rows, or a longer preamble.

The rows that were chosen are kept with the text of the lines that they stand at. In another file
those lines are looked for, with any numbers in them, and the rows move as they have moved.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from curvewright.arrays import Indices
from curvewright.data.options import ROWS, Extent, ReadOptions
from curvewright.data.progress import Tick
from curvewright.data.scanning.grid import Grid
from curvewright.data.scanning.kinds import COMMENT, EMPTY, NUMBER, TEXT
from curvewright.errors import InputError

_LONGEST = 200
_MOST_REPEATS = 500
_LONGEST_FOOTER = 5
"""Lines of numbers. If more follow the last row, the user has cut the measurement short."""
_LINES_THAT_IDENTIFY, _LINES_SEARCHED = 3, 30
_SETTING = 0.2
"""The weight of a line with a name and one value, against 1 for each value in a row."""
_NUMBER = re.compile(r"[-+]?\d[-+\d.]*(?:[eE][-+]?\d+)?")
_KEY = re.compile(r'[ "#%!/]*(.*?)(?:[\t,;|:="\d]|  |$)')


def _shape(line: str) -> str:
    return " ".join(_NUMBER.sub("0", line).rstrip(" \t,;").split())


def _key(line: str) -> str:
    """A line's first words. What follows them may be a sample's name."""
    found = _KEY.match(line)
    return found[1].strip() if found else ""


def _key_and_width(line: str) -> tuple[str, int]:
    return _key(line), len(re.findall(r"[\t,;|]", line.rstrip(" \t,;")))


class _Lines:
    """Those of a grid that can be told again: the ones that begin with a word, and are no data."""

    def __init__(self, grid: Grid, tick: Tick) -> None:
        self._grid, self._tick = grid, tick
        kinds = grid.patterns
        values, words = kinds >= NUMBER, (kinds == TEXT) | (kinds == COMMENT)
        is_worded = words[np.arange(len(kinds)), np.argmax(kinds > EMPTY, axis=1)]
        worth = values.sum(axis=1) * np.where(is_worded & (values.sum(axis=1) == 1), _SETTING, 1)
        self.model = int(np.argmax(grid.tally(slice(None)) * worth))
        if is_worded[self.model]:  # The rows have labels.
            is_worded &= (words & values[self.model]).any(axis=1) | ~values.any(axis=1)
        is_blank = kinds.max(axis=1) <= EMPTY
        self.is_worded, self.is_blank = is_worded[grid.pattern_of], is_blank[grid.pattern_of]
        self.worded = np.flatnonzero(self.is_worded)

    def text(self, row: int) -> str:
        return "" if self.is_blank[row] else self._grid.line(row)[:_LONGEST]

    def like(self, text: str, rows: range, form: Callable[[str], object] = _shape) -> Iterator[int]:
        wanted, marks = form(text), self.is_worded if text else self.is_blank
        for row in (rows.start + np.flatnonzero(marks[rows.start : rows.stop])).tolist():
            self._tick(0)
            if form(self.text(row)) == wanted:
                yield row

    def find(self, text: str, start: int) -> int | None:
        """The next such line, or else the only one that begins as it does."""
        rest = range(start, self._grid.height)
        if (row := next(self.like(text, rest), None)) is not None:
            return row
        for form in (_key_and_width, _key) if _key(text) else (_key_and_width,):
            if len(rows := list(islice(self.like(text, rest, form), 2))) == 1:
                return rows[0]
        return None

    def at_or_above(self, row: int) -> Indices:
        return self.worded[: np.searchsorted(self.worded, row, side="right")][-1:]

    def end_of_words(self, row: int) -> int:
        """The last line with words before the next data."""
        is_data = ~(self.is_worded[row:] | self.is_blank[row:])
        return int(self.at_or_above(row + int(np.argmax(is_data)))[0])


def with_landmarks(grid: Grid, options: ReadOptions, extent: Extent, tick: Tick) -> ReadOptions:
    """The same corrections, which gave this extent, in the form that suits other files too."""
    lines, first, last = _Lines(grid, tick), int(extent.rows[0]), options.last_row or 0
    tops = [row - 1 for row in (options.header_row, options.unit_row) if row]
    tops += [first - 1] if options.first_row or last > 0 else []
    marked = sorted({int(each) for row in tops for each in lines.at_or_above(row)})
    if last > 0:
        after = last + np.flatnonzero(~lines.is_blank[last:])
        if len(after) and (lines.is_worded[after[0]] or after[0] > last):
            marked.append(int(after[0]) if lines.is_worded[after[0]] else last)
        elif len(after) <= min(_LONGEST_FOOTER, len(extent.rows) / 2):
            last = -1 - len(after)
    kept: list[int] = []
    for row in marked:
        # Lines like it are marked too, so that the second of two tables stays the second.
        before = range(kept[-1] + 1 if kept else 0, row)
        twins = list(islice(lines.like(lines.text(row), before), _MOST_REPEATS))
        if row < first and row + 1 not in (options.header_row, options.unit_row):
            twins = [each for each in twins if lines.end_of_words(each) != row]
        kept += [*twins, row] if len(twins) < _MOST_REPEATS else []
    landmarks = tuple((row + 1, lines.text(row)) for row in kept)
    return replace(options, last_row=last or None, landmarks=landmarks)


def moved(grid: Grid, options: ReadOptions, tick: Tick) -> ReadOptions:
    """The corrections with this grid's row numbers. Raises ``InputError`` if they do not fit."""
    if not options.landmarks:
        return options
    lines, marks, last = _Lines(grid, tick), list(options.landmarks), options.last_row or 0
    _, end = marks[-1] if 0 < last < marks[-1][0] else (0, None)
    titles = options.header_row, options.unit_row
    top = max(options.first_row or 0, *(row or 0 for row in titles))
    above_first = max(
        (number for number, _ in marks if number < (options.first_row or 0)), default=0
    )
    rows: dict[str, Any] = {}
    start = shift = 0
    for number, text in marks:
        row = lines.find(text, start)
        if end is not None and number > top and _shape(text) == _shape(end):
            # A file that is still being written has no footer yet.
            rows["last_row"], start = row, grid.height if row is None else row + 1
            continue
        if row is None:
            # A title or a unit may differ from file to file, but must then be in its place.
            row = number - 1 + shift
            is_needed = number == next(filter(None, titles), None) or row not in lines.worded
            if is_needed or (number not in titles and lines.end_of_words(row) != row):
                raise InputError(
                    f"The corrections do not fit it: it has no line like “{text[:60]}”."
                )
        start, shift = row + 1, row + 1 - number
        for name in ROWS:
            if (chosen := getattr(options, name) or 0) >= number:
                rows[name] = chosen + shift
        if number == above_first:
            rows["first_row"] += lines.end_of_words(row) - row
    if end is None and rows.get("last_row", last) > grid.height:
        rows["last_row"] = -1
    return replace(options, **rows, landmarks=())


def signature_of(grid: Grid, path: Path) -> str:
    """What the files of one instrument have in common, however they are read.

    That is how their first lines of words begin. Too few of those hold only within a folder.
    """
    lines = (grid.line(row)[:_LONGEST] for row in range(min(grid.height, _LINES_SEARCHED)))
    keys = (re.sub(r"[^A-Za-z]", "", _key(line)) for line in lines if not _NUMBER.match(line))
    first = list(islice(filter(None, keys), _LINES_THAT_IDENTIFY))
    folder = path.parent if len(first) < _LINES_THAT_IDENTIFY else ""
    return ascii((path.suffix.lower(), first, str(folder)))
