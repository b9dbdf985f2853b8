"""JCAMP-DX spectra, which have many y on each line after the x of the first."""

import re

from curvewright.data import limits
from curvewright.data.cells import parse_number
from curvewright.data.progress import Tick
from curvewright.errors import InputError

_DATA = re.compile(r"^##XYDATA *= *\(X\+\+\(Y\.\.Y\)\).*\n", re.MULTILINE)
_TOKEN = re.compile(r"[-+]?[\d.]+(?:[eE][-+]\d+)?|[@%A-Za-s][\d.]*|\?")
# JCAMP-DX lets a letter stand for the sign and first digit of a value, a difference or a count.
_VALUE = dict(zip("@ABCDEFGHIabcdefghi", [*range(10), *range(-1, -10, -1)], strict=True))
_DIFFERENCE = dict(zip("%JKLMNOPQRjklmnopqr", _VALUE.values(), strict=True))
_REPEAT = dict(zip("STUVWXYZs", range(1, 10), strict=True))
_FIRST_DIGIT = _VALUE | _DIFFERENCE | _REPEAT


def is_packed(start: str) -> bool:
    return start.lstrip().startswith("##") and _DATA.search(start) is not None


def unpacked(text: str, tick: Tick) -> str:
    """The same text, with a row for each point."""
    head, *spectra = _DATA.split(text)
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
        values = _values(body, int(count or 0), tick)
        step = (last - first) / (len(values) - 1)
        plain.append("##XYPOINTS=\n")
        plain += (f"{first + at * step:.12g}\t{y * factor:.12g}\n" for at, y in enumerate(values))
        head = mark + head
        plain.append(head)
    return "".join(plain)


def _values(body: str, count: int, tick: Tick) -> list[float]:
    damaged = InputError(f"Its JCAMP-DX data does not hold the {count} points that it announces.")
    values: list[float] = []
    difference = None
    for line in body.split("\n"):
        tick(0)
        tokens = _TOKEN.findall(line.partition("$$")[0])[1:]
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
