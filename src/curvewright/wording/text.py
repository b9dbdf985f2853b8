"""Small pieces of wording and layout that every output shares."""

import re
from collections.abc import Sequence

from curvewright.data.units import is_unit
from curvewright.files import readable
from curvewright.project.table.cell_text import spreadsheet_text
from curvewright.wording.markup import Markup
from curvewright.wording.units import raised, unit_symbol

_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def one_line(text: str) -> str:
    """Without line breaks or control characters, which would end a cell or spoil an SVG file."""
    letters = _DIRECTION_MARKS.sub("", readable(text))
    return "".join(each if each.isprintable() else " " for each in letters)


def safe_lines(lines: Sequence[str]) -> str:
    """Pasted in a spreadsheet, no line is a formula."""
    return "\n".join(spreadsheet_text(one_line(line)) for line in lines)


def shortened(name: str, most: int) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"


def counted(count: int, noun: str = "point") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table as lines of text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def with_powers(text: str) -> str:
    """A title in print: ``T^2 (second^2)`` is T² (s²). What a user typed in a figure stays."""
    if isinstance(text, Markup):
        return text
    name, bracket, unit = text.rpartition(" (")
    if bracket and unit.endswith(")"):
        return f"{raised(name)} ({unit_symbol(unit[:-1])})"
    # By itself, Volt or Hour is a name, and m2 a mass.
    return unit_symbol(text) if re.search("[-−/^]", text) and is_unit(text) else raised(text)
