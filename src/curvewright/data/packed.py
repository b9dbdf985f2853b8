"""Numbers that are packed or wrapped, rewritten as plain rows before any table is looked for."""

import re
from collections import Counter
from collections.abc import Iterator

from curvewright.data import limits
from curvewright.data.cells import parse_number
from curvewright.data.pieces import cut
from curvewright.data.progress import Tick
from curvewright.errors import InputError

_LIST_LINE = re.compile(r"\s*[\[({][\s\[({]*[-+\d.][-+\d.eE,; \t]*[\])}][\s\])},;]*")
_TYPED_LINE = re.compile(r"[-+−]?\d+(?:,\d+)?(?:, [-+−]?\d+(?:,\d+)?)+ *")
_NAMED_READING = re.compile(
    r"(?:(?P<stamp>[\d:.]{8,}) -> )?"
    r"(?P<reading>(?P<name>[^\W\d][\w ()/]*?) ?[:=] *-?\d[\d.]*(?: ?[^\s\d,;:=]+)?)\s*"
)
_BRACKETS = str.maketrans("[](){}", "      ")
_JCAMP_DATA = re.compile(r"^##XYDATA *= *\(X\+\+\(Y\.\.Y\)\).*\n", re.MULTILINE)
_JCAMP_TOKEN = re.compile(r"[-+]?[\d.]+(?:[eE][-+]\d+)?|[@%A-Za-s][\d.]*|\?")
# JCAMP-DX lets a letter stand for the sign and first digit of a value, a difference or a count.
_VALUE = dict(zip("@ABCDEFGHIabcdefghi", [*range(10), *range(-1, -10, -1)], strict=True))
_DIFFERENCE = dict(zip("%JKLMNOPQRjklmnopqr", _VALUE.values(), strict=True))
_REPEAT = dict(zip("STUVWXYZs", range(1, 10), strict=True))
_FIRST_DIGIT = _VALUE | _DIFFERENCE | _REPEAT


def unpack(pieces: list[str], tick: Tick) -> list[str]:
    first = pieces[0]
    if first.lstrip().startswith("##") and _JCAMP_DATA.search(first):
        return cut(_unpack_jcamp("\n".join(pieces), tick))
    lines = first.split("\n", 50)[:50]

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


def _unpack_jcamp(text: str, tick: Tick) -> str:
    """A JCAMP-DX spectrum has many y on each line, after the x of the first."""
    head, *spectra = _JCAMP_DATA.split(text)
    plain = [head]
    for spectrum in spectra:
        settings = dict(re.findall(r"^##(\w+) *= *(\S+)", head, re.MULTILINE))
        first, last, count, factor = (
            parse_number(settings.get(key, default))
            for key, default in (("FIRSTX", ""), ("LASTX", ""), ("NPOINTS", ""), ("YFACTOR", "1"))
        )
        if first is None or last is None or factor is None or not 1 < (count or 0) <= limits.LINES:
            raise InputError("Its JCAMP-DX header lacks FIRSTX, LASTX or NPOINTS.")
        body, mark, head = spectrum.partition("##")
        values = _jcamp_values(body, int(count or 0), tick)
        step = (last - first) / (len(values) - 1)
        plain.append("##XYPOINTS=\n")
        plain += (f"{first + at * step:.12g}\t{y * factor:.12g}\n" for at, y in enumerate(values))
        head = mark + head
        plain.append(head)
    return "".join(plain)


def _jcamp_values(body: str, count: int, tick: Tick) -> list[float]:
    damaged = InputError(f"Its JCAMP-DX data does not hold the {count} points that it announces.")
    values: list[float] = []
    difference = None
    for line in body.split("\n"):
        tick(0)
        tokens = _JCAMP_TOKEN.findall(line.partition("$$")[0])[1:]
        if tokens and difference is not None:
            values.pop()  # After a difference, a line starts by repeating the last value.
        for token in tokens:
            letter = token[0]
            digit = _FIRST_DIGIT.get(letter)
            number = parse_number(token if digit is None else f"{digit}{token[1:]}")
            if number is None:
                number = float("nan")
            if letter in _REPEAT and values and len(values) + number <= count + 2:
                values += [values[-1] + n * (difference or 0) for n in range(1, int(number))]
            elif letter in _DIFFERENCE and values:
                difference = number
                values.append(values[-1] + number)
            elif letter in _REPEAT or letter in _DIFFERENCE:
                raise damaged
            else:
                difference = None
                values.append(number)
    if len(values) != count:
        raise damaged
    return values
