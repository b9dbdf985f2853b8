"""The lines of a JCAMP-DX ``(X++(Y..Y))`` table, plain (AFFN, PAC) or compressed (ASDF).

A letter stands for the sign and the first digit of a value (SQZ), of a difference from the value
before (DIF), or of a count of repeats (DUP). See McDonald and Wilks, Appl. Spectrosc. 42, 151.
"""

import math
import re
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.formats.common import FormatError, check_count, quoted
from curvewright.data.progress import Tick

_DIGITS = [str(digit) for digit in (*range(10), *range(-1, -10, -1))]
_SQZ = dict(zip("@ABCDEFGHIabcdefghi", _DIGITS, strict=True))
_DIF = dict(zip("%JKLMNOPQRjklmnopqr", _DIGITS, strict=True))
_DUP = dict(zip("STUVWXYZs", _DIGITS[1:10], strict=True))
_COMPRESSION = re.compile(r"[@%A-DF-Za-df-s]")
_PLAIN_TOKEN = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?|[^\s,;]")
# Here E and e are digits too, so an exponent needs its sign.
_TOKEN = re.compile(r"[-+]?[\d.]+(?:[eE][-+]\d\d)?|[@%A-Za-s][\d.]*|[^\s,;]")
_LINES_BETWEEN_TICKS = 200


class Ordinates(NamedTuple):
    values: Floats
    starts: list[tuple[int, str]]
    """For each line, the place of its first value and the x that it gives for it."""


def decode(lines: Sequence[str], stated: int, tick: Tick) -> Ordinates:
    """Raises ``FormatError`` unless there are as many values as stated, and every Y check holds."""
    token = _TOKEN if any(map(_COMPRESSION.search, lines)) else _PLAIN_TOKEN
    values, starts = array("d"), []
    ends_in_difference = False
    for done, line in enumerate(lines):
        if done % _LINES_BETWEEN_TICKS == 0:
            tick(0)
        x, *tokens = token.findall(line) or [""]
        if not tokens:
            continue
        # After a difference, the next line starts by repeating the last value.
        repeated = values.pop() if ends_in_difference else None
        starts.append((start := len(values), x))
        try:
            ends_in_difference = _extend(values, tokens, stated)
        except ValueError:
            raise FormatError(f"its line {quoted(line)} cannot be decoded") from None
        if repeated is not None and not math.isclose(values[start], repeated, abs_tol=1e-6):
            raise FormatError(f"its line {quoted(line)} fails the check of the y values")
    check_count(len(values), stated)
    return Ordinates(np.array(values), starts)


def _extend(values: "array[float]", tokens: list[str], most: int) -> bool:
    """Adds a line's values, and tells whether the last was a difference."""
    difference = None
    for token in tokens:
        letter = token[0]
        if letter in _DIF and values:
            difference = float(_DIF[letter] + token[1:])
            values.append(values[-1] + difference)
        elif letter in _DUP and values:
            times, last = int(_DUP[letter] + token[1:]), values[-1]
            if len(values) + times - 1 > most:
                raise FormatError(f"it holds more than the {most:,} points that it announces")
            values.extend(last + step * (difference or 0) for step in range(1, times))
        else:
            difference = None
            values.append(math.nan if token == "?" else float(_SQZ.get(letter, letter) + token[1:]))
    return difference is not None
