"""A whole text as a grid of cells, like a sheet: one row for each line."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Floats, Indices, Mask
from curvewright.data import limits
from curvewright.data.cells import with_decimal_points
from curvewright.data.progress import Tick
from curvewright.data.scanning.commas import with_halves_joined
from curvewright.data.scanning.kinds import ABSENT, EMPTY, NUMBER, Kinds, read_cells
from curvewright.data.scanning.pieces import first_lines
from curvewright.data.scanning.splitting import Split, split_piece
from curvewright.data.thousands import read_as_thousands
from curvewright.errors import InputError

Rows = NDArray[np.int32]
"""Row numbers, rising."""

_TALLIED_AT_ONCE = 1 << 17


class Grid:
    """Numbers are converted at once, and their text is split off again if it is asked for.

    A row's *pattern* is the kinds of its cells. Even a huge file has few patterns, so tables are
    found by judging each pattern once.
    """

    def __init__(
        self, pieces: list[str], separator: str, decimal: str | None, tick: Tick, ruler: str = ""
    ) -> None:
        if separator == decimal == "," and (joined := with_halves_joined(pieces)):
            pieces, decimal = joined, "."
        self._ruler = ruler
        self.separator = separator
        self.decimal = decimal
        self._pieces = pieces
        self._starts = first_lines(pieces, tick)
        self.height = self._starts[-1]
        if self.height > limits.LINES:
            raise InputError(f"It has {self.height:,} lines, and the limit is {limits.LINES:,}.")
        self.pattern_of: NDArray[np.unsignedinteger[Any]] = np.empty(self.height, np.uint8)
        self._numbers: dict[int, Floats] = {}
        self._grouped: dict[int, Mask] = {}
        self._known: dict[bytes, int] = {}
        self._words: dict[tuple[int, int], str] = {}
        """For a piece and a column with no number in it, the cells as lines."""
        self._is_plain: list[bool] = []
        """For each column, whether the piece before had nothing but numbers in it."""
        self._last_split: tuple[int, Split] | None = None
        self._last_lines: tuple[int, list[str]] | None = None
        for index, piece in enumerate(pieces):
            tick(index / len(pieces))
            rows = slice(self._starts[index], self._starts[index + 1])
            if columns := self._load_like_the_last(piece, rows):
                self._read_columns(index, rows, columns, None)
            elif not self._read_plain(piece, rows):
                self._read_columns(index, rows, *split_piece(piece, separator, ruler))
        self.width = max(map(len, self._known), default=0)
        padded = b"".join(pattern.ljust(self.width, b"\0") for pattern in self._known)
        self.patterns = np.frombuffer(padded, np.uint8).reshape(len(self._known), self.width)

    def _read_plain(self, piece: str, rows: slice) -> bool:
        """The quick way, for a piece that is nothing but a rectangle of numbers."""
        text = with_decimal_points(piece, "." if self.separator == "," else self.decimal)
        if text is None or not text.strip() or (self.separator, self.decimal) == (",", ","):
            return False
        delimiter = None if self.separator == " " else self.separator
        lines = text.split("\n")
        quote = '"' if delimiter and '"' in text else None
        try:
            numbers = np.loadtxt(lines, float, None, delimiter, ndmin=2, quotechar=quote)
        except ValueError:
            return False
        if quote and len(numbers) < len(lines):
            return False
        if not len(self._ruler.split()) <= numbers.shape[1] <= limits.COLUMNS:
            return False
        full, blank = self._number_patterns([bytes([NUMBER]) * numbers.shape[1], b""])
        where: slice | Indices = rows
        if len(numbers) < len(lines):
            self.pattern_of[rows] = blank
            where = rows.start + np.flatnonzero(bytearray(map(bool, map(str.strip, lines))))
        self.pattern_of[where] = full
        for column, values in enumerate(numbers.T):
            self._store(column, where, values)
        self._is_plain = []
        return True

    def _load_like_the_last(self, piece: str, rows: slice) -> list[Floats | Sequence[str]]:
        """The next quickest way, for a rectangle with plain numbers in the same columns as before.

        Gives the numbers or the cells of each column, or nothing if the piece is another kind.
        """
        if len(set(self._is_plain)) < 2 or self.separator == " " or self.decimal == ",":
            return []
        if ' "' in piece or not piece.strip():
            return []
        fields = np.dtype([("", float if is_plain else object) for is_plain in self._is_plain])
        try:
            table = np.loadtxt(
                piece.split("\n"), fields, None, self.separator, ndmin=1, quotechar='"'
            )
        except ValueError:
            return []
        columns = [table[name] for name in fields.names or ()]
        is_whole = len(table) == rows.stop - rows.start
        return [c if c.dtype == float else c.tolist() for c in columns] if is_whole else []

    def _read_columns(
        self,
        index: int,
        rows: slice,
        columns: Sequence[Floats | Sequence[str]],
        widths: list[int] | None,
    ) -> None:
        kinds = np.full((rows.stop - rows.start, len(columns)), EMPTY, np.uint8, order="F")
        for column, cells in enumerate(columns):
            if isinstance(cells, np.ndarray):
                kinds[:, column] = NUMBER
                self._store(column, rows, cells)
            elif any(cells):
                kinds[:, column], numbers = read_cells(cells, self.decimal)
                if numbers is None:
                    self._words[index, column] = "\n".join(cells)
                else:
                    self._store(column, rows, numbers)
                    grouped = read_as_thousands(cells, numbers, self.decimal)
                    self._note_thousands(column, rows, grouped)
        is_ragged = widths is not None and min(widths) < len(columns)
        self._is_plain = [] if is_ragged else (kinds == NUMBER).all(axis=0).tolist()
        if widths is not None:
            kinds[np.arange(len(columns)) >= np.array(widths)[:, None]] = ABSENT
        changes = np.flatnonzero(np.r_[True, (kinds[1:] != kinds[:-1]).any(axis=1)])
        patterns = np.ascontiguousarray(kinds[changes]).view(f"S{len(columns)}")
        found = self._number_patterns(patterns.ravel().tolist())
        self.pattern_of[rows] = np.repeat(found, np.diff(changes, append=len(kinds)))

    def _number_patterns(self, patterns: list[bytes]) -> list[int]:
        for pattern in dict.fromkeys(patterns):
            self._known.setdefault(pattern, len(self._known))
        wide_enough = np.min_scalar_type(len(self._known))
        self.pattern_of = self.pattern_of.astype(wide_enough, copy=False)
        return list(map(self._known.__getitem__, patterns))

    def _store(self, column: int, rows: slice | Indices, numbers: Floats) -> None:
        if column not in self._numbers:
            # Left unfilled, so that a wide preamble above a long table takes no memory.
            self._numbers[column] = np.empty(self.height)
        self._numbers[column][rows] = numbers

    def _note_thousands(self, column: int, rows: slice, grouped: Mask) -> None:
        if grouped.any():
            if column not in self._grouped:
                self._grouped[column] = np.zeros(self.height, bool)
            self._grouped[column][rows] = grouped

    def grouped(self, rows: Rows, column: int) -> Mask | None:
        """The cells such as ``1,234`` that were read as thousands. None if there are none."""
        return self._grouped[column][as_slice(rows)] if column in self._grouped else None

    def kinds(self, row: int) -> Kinds:
        kinds: Kinds = self.patterns[self.pattern_of[row]]
        return kinds

    def tally(self, rows: Rows | slice) -> NDArray[np.int64]:
        """How many of the rows have each pattern."""
        numbers = self.pattern_of[rows]
        counts = np.zeros(len(self.patterns), np.int64)
        for start in range(0, len(numbers), _TALLIED_AT_ONCE):
            counts += np.bincount(numbers[start : start + _TALLIED_AT_ONCE], minlength=len(counts))
        return counts

    def census(self, rows: Rows) -> NDArray[np.int64]:
        """How many of the rows have each kind of cell in each column: ``[kind, column]``."""
        counts = self.tally(as_slice(rows))
        present = np.flatnonzero(counts)
        patterns = self.patterns[present]
        return np.array([counts[present] @ (patterns == kind) for kind in range(7)])

    def numbers(self, rows: Rows, column: int) -> Floats:
        """The cells of a column that are numbers, and NaN for the others."""
        if column not in self._numbers:
            return np.full(len(rows), np.nan)
        where = as_slice(rows)
        numbers = self._numbers[column][where]
        np.putmask(numbers, (self.patterns[:, column] != NUMBER)[self.pattern_of[where]], np.nan)
        return numbers

    def line(self, row: int) -> str:
        index = bisect_right(self._starts, row) - 1
        # Read once, since the preview shows the lines while another thread searches them.
        if (last := self._last_lines) is None or last[0] != index:
            last = self._last_lines = index, self._pieces[index].split("\n")
        return last[1][row - self._starts[index]]

    def cells(self, row: int) -> list[str]:
        """A row's cells, padded to the grid's width."""
        index = bisect_right(self._starts, row) - 1
        cells = [column[row - self._starts[index]].strip() for column in self._split(index).columns]
        return cells + [""] * (self.width - len(cells))

    def texts(self, rows: Rows, columns: Sequence[int]) -> Iterator[list[Sequence[str]]]:
        """The text of some columns, a piece at a time."""
        bounds = np.searchsorted(rows, np.array(self._starts, rows.dtype))
        for index in np.flatnonzero(np.diff(bounds)).tolist():
            local = rows[bounds[index] : bounds[index + 1]] - self._starts[index]
            yield [_pick(self._column(index, column), local) for column in columns]

    def _column(self, index: int, column: int) -> Sequence[str]:
        if (words := self._words.get((index, column))) is not None:
            return words.split("\n")
        split = self._split(index).columns
        return split[column] if column < len(split) else [""] * len(split[0])

    def _split(self, index: int) -> Split:
        if (last := self._last_split) is None or last[0] != index:
            last = index, split_piece(self._pieces[index], self.separator, self._ruler)
            self._last_split = last
        return last[1]


def as_slice(rows: Rows) -> Rows | slice:
    """The same rows as a slice where they have no gaps, so that indexing copies nothing."""
    if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
        return slice(int(rows[0]), int(rows[-1]) + 1)
    return rows


def row_range(start: int, stop: int) -> Rows:
    return np.arange(start, stop, dtype=np.int32)


def _pick(cells: Sequence[str], rows: Rows) -> Sequence[str]:
    where = as_slice(rows)
    return cells[where] if isinstance(where, slice) else [cells[row] for row in rows.tolist()]
