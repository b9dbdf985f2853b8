"""What goes into a reading, and what comes out of one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.data.table import Table

SEPARATORS = {"\t": "Tab", ";": "Semicolon", ",": "Comma", "|": "Bar", ":": "Colon", " ": "Spaces"}
DECIMALS = {".": "Point (1.5)", ",": "Comma (1,5)"}
DATE_ORDERS = {"dmy": "Day first (31/12/2024)", "mdy": "Month first (12/31/2024)"}
COLUMNS, MATRIX = "columns", "matrix"
LAYOUTS = {COLUMNS: "Columns", MATRIX: "Matrix, z(x, y)"}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows, Western",
    "cp1250": "Windows, Central European",
    "cp1251": "Windows, Cyrillic",
    "cp932": "Windows, Japanese",
    "gb18030": "Chinese",
    "mac-roman": "Mac Roman",
}
ACROSS, DOWN = "across", "down"
UNWRAPS = {ACROSS: "Along the rows", DOWN: "Down the columns"}
ROWS = {
    "header_row": "header row",
    "unit_row": "unit row",
    "first_row": "first row",
    "last_row": "last row",
}
_SPELLING = ("separator", "decimal", "encoding", "date_order", "layout")
_LINES_QUOTED = 3


@dataclass(frozen=True)
class ReadOptions:
    """How a file is spelled, and corrections to where its table is found.

    None means "find it", and in a result, "does not apply". Rows and columns count from 1.
    """

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    date_order: str | None = None
    layout: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    """0 says that there is none, as it does for the units."""
    unit_row: int | None = None
    first_row: int | None = None
    last_row: int | None = None
    """-1 is the last line that is not blank, and -2 the one before."""
    first_column: int | None = None
    last_column: int | None = None
    turn: bool | None = None
    unwrap: str | None = None
    unwrap_to: int | None = None
    """How many columns the unwrapped table has."""
    landmarks: tuple[tuple[int, str], ...] = ()
    """The number and text of lines that the rows were counted from, and move with."""

    @property
    def corrections(self) -> dict[str, Any]:
        """Those that are set, by name."""
        given = vars(self) | {"landmarks": self.landmarks or None}
        return {name: it for name, it in given.items() if name not in _SPELLING and it is not None}

    @property
    def spelling(self) -> "ReadOptions":
        return ReadOptions(**{name: getattr(self, name) for name in _SPELLING})


@dataclass(frozen=True)
class Extent:
    """The cells of a text or a sheet that a table was read from, counted from 0."""

    rows: Sequence[int] | NDArray[np.int32] = ()
    columns: range = range(0)
    header_rows: Sequence[int] = ()
    sheet: str | None = None


@dataclass(frozen=True)
class Skipped:
    """The lines, other than blank ones, that gave a table neither a row nor its header."""

    count: int = 0
    lines: tuple[tuple[int, str], ...] = ()
    """The number (from 1) and text of each, up to a limit."""
    unread_count: int = 0
    unread_lines: tuple[tuple[int, str], ...] = ()
    """Rows that were kept, but with a cell left empty because it is not a number."""
    near_misses: tuple[tuple[int, str], ...] = ()
    """Those of the skipped lines that stand among the rows and have a value, up to a limit."""
    comment_count: int = 0
    """How many of the skipped lines are marked as comments."""
    saturated: int = 0
    """The pixels of a surface that were left empty for that."""
    extent: Extent = field(default=Extent(), compare=False)
    """What was not skipped."""

    @property
    def saturation(self) -> str:
        if not self.saturated:
            return ""
        pixels = "1 pixel is" if self.saturated == 1 else f"{self.saturated:,} pixels are"
        return f"{pixels} saturated or on the rim of a saturated patch, and left out of z."

    def warnings(self) -> list[str]:
        """About what may have been meant as data."""
        found = [self.saturation] if self.saturated else []
        if self.near_misses:
            found.append(f"Left out, as not a row of numbers: {_quoted(self.near_misses)}.")
        if self.unread_count:
            rows = f"{self.unread_count:,} of the rows"
            found.append(f"A cell is not a number in {rows}: {_quoted(self.unread_lines)}.")
        return found


def _quoted(lines: tuple[tuple[int, str], ...]) -> str:
    shown = [f"line {number} {text[:60]!r}" for number, text in lines[:_LINES_QUOTED]]
    return ", ".join(shown) + (" and more" if len(lines) > _LINES_QUOTED else "")


@dataclass(frozen=True)
class Doubt:
    """A reason to look at a file before its tables are trusted."""

    text: str
    """Names the line and the cause."""
    is_ambiguity: bool = False
    """Another reading is about as likely, so nothing is fitted until an option settles it."""
    other: Mapping[str, Any] = field(default_factory=dict)
    """The fields of ``ReadOptions`` that give the other reading, where they are known."""

    def with_option(self, spell: Callable[[str, Any], str]) -> str:
        """The text, and how to ask for the other reading."""
        options = " and ".join(spell(name, value) for name, value in self.other.items())
        return f"{self.text} For the other reading, give {options}." if options else self.text


@dataclass(frozen=True)
class Reading:
    """Every table in a file, the likeliest first."""

    tables: tuple[Table, ...]
    options: ReadOptions
    doubts: tuple[Doubt, ...]
    skipped: tuple[Skipped, ...]
    """One for each table."""
    is_unfinished: bool = False
    """Whether the last line has no end, as while an instrument is writing it."""

    @property
    def doubt(self) -> str | None:
        """Set where the file can be read in two ways: names the line, the value and the choice."""
        return next((doubt.text for doubt in self.doubts if doubt.is_ambiguity), None)
