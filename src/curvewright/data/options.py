"""What goes into a reading, and what comes out of one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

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
_LINES_QUOTED = 3


@dataclass(frozen=True)
class ReadOptions:
    """How a file is spelled. None means "find it", and in a result, "does not apply"."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    date_order: str | None = None
    layout: str | None = None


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


@dataclass(frozen=True)
class Reading:
    """Every table in a file, the likeliest first."""

    tables: tuple[Table, ...]
    options: ReadOptions
    doubts: tuple[Doubt, ...]
    skipped: tuple[Skipped, ...]
    """One for each table."""

    @property
    def doubt(self) -> str | None:
        """Set where the file can be read in two ways: names the line, the value and the choice."""
        return next((doubt.text for doubt in self.doubts if doubt.is_ambiguity), None)
