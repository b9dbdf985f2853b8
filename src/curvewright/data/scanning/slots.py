"""Cells with more than a bare number: ``5 mV``, ``1.2 ± 0.1``, ``(3dB,45°)``, ``T=20 H=41``."""

import re
from functools import lru_cache
from typing import NamedTuple

from curvewright.data.units import is_multiplier, is_unit

_DIGITS = r"(?<![\w^.,])(?<![^\W\d][-−])[-+−]?(?:\d+(?:{0}\d+)*\.?|{0}\d+)(?:[eE][-+−]?\d+)?"
_NUMBER = re.compile(_DIGITS.format("[.,]"))
_NUMBER_IN_A_LIST = re.compile(_DIGITS.format(r"\.").replace("^.,]", "^.]"))
_KEY = r"(?P<key>[^\W\d](?:[\w .)\[\]/°%]|\((?=[^:=]*\)))*?)\"? ?[:=] *"
"""Its brackets close, since ``Control (n=6)`` is a label."""
_OPENING = re.compile(rf"\s*(?:[(\[$€£]|{{?\"?{_KEY})?")
_BETWEEN = re.compile(
    rf"\s*(?P<unit>[^\s,;(]*?)(?:\s*(?P<error>±|\+/?-|\()\s*|[,;]\s*|(?:^|[\s,;]+)\"?{_KEY})"
)
_CLOSING = re.compile(r"\)?\s*(?P<unit>.*?)[\]}),;]?(?:\s+#.*)?\s*")
_ONE_MEASUREMENT = re.compile(r"\s*[-+−]?[1.,]+[^1,;]*(?:±|\+/?-) *[1.,]+[^1,;]*")
LONGEST_CELL = 400


class NumberSlot(NamedTuple):
    """Where one number of a cell is, and where its name and unit are."""

    number: slice
    key: slice
    unit: slice
    error: str
    """"±" for the uncertainty of the number before, or "(" for one in its last digits."""


@lru_cache(maxsize=4096)
def find_slots(shape: str) -> tuple[NumberSlot, ...]:
    """The numbers in a cell, or none if it is text that merely has digits, like ``Sample 3``."""
    if len(shape) > LONGEST_CELL:
        return ()
    is_list = ("." in shape and "," in shape and not re.search(r"1,111\.|1\.111,", shape)) or (
        shape.startswith("(") and "±" not in shape
    )
    is_list = is_list and not _ONE_MEASUREMENT.fullmatch(shape)
    numbers = list((_NUMBER_IN_A_LIST if is_list else _NUMBER).finditer(shape))
    lead = _OPENING.fullmatch(shape[: numbers[0].start()]) if numbers else None
    slots = []
    for number, following in zip(numbers, [*numbers[1:], None], strict=False):
        text = shape[number.end() : following.start() if following else None]
        trail = (_BETWEEN if following else _CLOSING).fullmatch(text)
        if not (lead and trail):
            return ()
        if trail["unit"] and not (is_unit(trail["unit"]) or is_multiplier(trail["unit"])):
            return ()
        key = _span(lead, "key", number.start() - len(lead.string))
        error = lead.groupdict().get("error") or ""
        slots.append(
            NumberSlot(slice(*number.span()), key, _span(trail, "unit", number.end()), error)
        )
        lead = trail
    # (12.5) is negative to an accountant and doubtful to a physicist, so it is left unread.
    return () if len(slots) == 1 and shape.lstrip().startswith("(") else tuple(slots)


def _span(found: re.Match[str], group: str, offset: int) -> slice:
    start, stop = found.span(group)
    return slice(offset + start, offset + stop)
