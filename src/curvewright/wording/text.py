"""Small pieces of wording and layout that every output shares."""

import re
from collections.abc import Sequence

from curvewright.data.units import is_unit
from curvewright.files import readable
from curvewright.models.units.inference import superscript
from curvewright.project.table.cell_text import spreadsheet_text

_POWER = re.compile(r"(?:\^|\*\*|(?<=[ms])|(?<=[^\W\d])(?=[-−]))([-−]?\d)(?![\w.])")


def one_line(text: str) -> str:
    """Without line breaks or control characters, which would end a cell or spoil an SVG file."""
    return "".join(each if each.isprintable() else " " for each in readable(text))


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
    """A unit, or a title that ends in one, with ``cm-1`` as cm⁻¹ and ``m/s^2`` as m/s²."""
    head, bracket, unit = text.partition(" (") if text.endswith(")") else ("", "", text)
    if not is_unit(unit.removesuffix(")" if bracket else "")):
        return text
    return head + bracket + _POWER.sub(lambda n: superscript(int(n[1].replace("−", "-"))), unit)
