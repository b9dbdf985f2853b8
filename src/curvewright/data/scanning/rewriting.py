"""Numbers that are packed or wrapped, rewritten as plain rows before any table is looked for."""

import re
from collections import Counter
from collections.abc import Iterator

from curvewright.data.progress import Tick

_LIST_LINE = re.compile(r"\s*[\[({][\s\[({]*[-+\d.][-+\d.eE,; \t]*[\])}][\s\])},;]*")
_TYPED_LINE = re.compile(r"[-+−]?\d+(?:,\d+)?(?:, [-+−]?\d+(?:,\d+)?)+ *")
_NAMED_READING = re.compile(
    r"(?:(?P<stamp>[\d:.]{8,}) -> )?"
    r"(?P<reading>(?P<name>[^\W\d][\w ()/]*?) ?[:=] *-?\d[\d.]*(?: ?[^\s\d,;:=]+)?)\s*"
)
_BRACKETS = str.maketrans("[](){}", "      ")


def as_plain_rows(pieces: list[str], tick: Tick) -> list[str]:
    lines = pieces[0].split("\n", 50)[:50]

    def most_lines(pattern: re.Pattern[str]) -> list[re.Match[str]]:
        found = list(filter(None, (pattern.fullmatch(line[:500]) for line in lines)))
        return found if 2 * len(found) > sum(map(bool, lines)) else []

    if most_lines(_LIST_LINE):
        # Lists as Python or Mathematica print them.
        return [piece.translate(_BRACKETS) for piece in pieces]
    if any(re.search(r"\d,\d", found[0]) for found in most_lines(_TYPED_LINE)):
        return [piece.replace(", ", "; ") for piece in pieces]
    names = [found["name"] for found in most_lines(_NAMED_READING)]
    recurring = [name for name, count in Counter(names).items() if count > 2]
    if len(recurring) > 1 and sum(map(names.count, recurring)) > 0.8 * len(names):
        return list(_gather_readings(pieces, recurring, tick))
    return pieces


def _gather_readings(pieces: list[str], names: list[str], tick: Tick) -> Iterator[str]:
    """A microcontroller prints each reading on a line of its own, and one round makes a row.

    The row takes the place of the round's last line, so that other lines keep their numbers.
    """
    cells: dict[str, str] = {}
    stamp = ""
    for number, piece in enumerate(pieces, 1):
        tick(0)
        lines = piece.split("\n")
        for at, line in enumerate(lines):
            found = _NAMED_READING.fullmatch(line[:500])
            if found and found["name"] in names:
                lines[at] = ""
                if found["name"] in cells:  # The round before was cut short.
                    lines[at], cells = _row(stamp, names, cells), {}
                stamp = stamp if cells else found["stamp"] or ""
                cells[found["name"]] = found["reading"]
                if found["name"] == names[-1] and not lines[at]:
                    lines[at], cells = _row(stamp, names, cells), {}
        if cells and number == len(pieces):
            lines.append(_row(stamp, names, cells))
        yield "\n".join(lines)


def _row(stamp: str, names: list[str], cells: dict[str, str]) -> str:
    return "\t".join([stamp, *(cells.get(name, "") for name in names)])
