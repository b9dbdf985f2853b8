"""Cells that hold more than a bare number: ``5 mV``, ``1.2 ± 0.1``, ``(3dB,45°)``, ``T=20 H=41``."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from curvewright.data.cells import parse_number
from curvewright.data.shapes import shapes_of
from curvewright.data.table import Column
from curvewright.data.units import conversion, is_unit

_DIGITS = r"(?<![\w^.,])(?<![^\W\d][-−])[-+−]?(?:\d+(?:{0}\d+)*\.?|{0}\d+)(?:[eE][-+−]?\d+)?"
_NUMBER = re.compile(_DIGITS.format("[.,]"))
_NUMBER_IN_A_LIST = re.compile(_DIGITS.format(r"\.").replace("^.,]", "^.]"))
_KEY = r"(?P<key>[^\W\d][\w .()\[\]/°%]*?)\"? ?[:=] *"
_OPENING = re.compile(rf"\s*(?:[(\[$€£]|{{?\"?{_KEY})?")
_BETWEEN = re.compile(
    rf"\s*(?P<unit>[^\s,;(]*?)(?:\s*(?P<error>±|\+/?-|\()\s*|[,;]\s*|(?:^|[\s,;]+)\"?{_KEY})"
)
_CLOSING = re.compile(r"\)?\s*(?P<unit>.*?)[\]}),;]?(?:\s+#.*)?\s*")
_LONGEST = 400


class Slot(NamedTuple):
    """Where one number of a cell is, and where its name and unit are."""

    number: slice
    key: slice
    unit: slice
    error: str
    """"±" for the uncertainty of the number before, or "(" for one in its last digits."""


@lru_cache(maxsize=4096)
def find_slots(shape: str) -> tuple[Slot, ...]:
    """The numbers in a cell, or none if it is text that merely has digits, like ``Sample 3``."""
    is_list = ("." in shape and "," in shape and not re.search(r"1,111\.|1\.111,", shape)) or (
        shape.startswith("(") and "±" not in shape
    )
    numbers = list((_NUMBER_IN_A_LIST if is_list else _NUMBER).finditer(shape[:_LONGEST]))
    lead = _OPENING.fullmatch(shape[: numbers[0].start()]) if numbers else None
    slots = []
    for number, following in zip(numbers, [*numbers[1:], None], strict=False):
        text = shape[number.end() : following.start() if following else None]
        trail = (_BETWEEN if following else _CLOSING).fullmatch(text[:_LONGEST])
        if not (lead and trail) or (trail["unit"] and not is_unit(trail["unit"])):
            return ()
        key = _span(lead, "key", number.start() - len(lead.string))
        error = lead.groupdict().get("error") or ""
        slots.append(Slot(slice(*number.span()), key, _span(trail, "unit", number.end()), error))
        lead = trail
    # (12.5) is negative to an accountant and doubtful to a physicist, so it is left unread.
    return () if len(slots) == 1 and shape.lstrip().startswith("(") else tuple(slots)


def _span(found: re.Match[str], group: str, offset: int) -> slice:
    start, stop = found.span(group)
    return slice(offset + start, offset + stop)


class Quantities:
    """A column of such cells that is read piece by piece, into one column for each slot."""

    def __init__(self, size: int, sample: Sequence[str], decimal: str | None) -> None:
        pairs = zip(sample, map(find_slots, shapes_of(sample)), strict=True)
        forms = Counter(_form(cell, slots) for cell, slots in pairs if slots)
        # The fullest form leads, so that a column keeps uncertainties that only some cells have.
        self._form = max(forms, key=lambda form: (len(form), any(form[-1]), forms[form]))
        self._values = np.full((len(self._form), size), np.nan)
        self._decimal = decimal
        self._filled = 0

    def add(self, cells: Sequence[str]) -> None:
        rows = map(self._read, cells, map(find_slots, shapes_of(cells)))
        self._values[:, self._filled : self._filled + len(cells)] = np.array(list(rows)).T
        self._filled += len(cells)

    def _read(self, cell: str, slots: tuple[Slot, ...]) -> list[float]:
        row = [np.nan] * len(self._form)
        if not slots and (number := parse_number(cell, self._decimal)) is not None:
            row[0] = number
        for at, factor in enumerate(_factors(_form(cell, slots), self._form)):
            slot = slots[at]
            row[at] = factor * self._number(cell[slot.number])
            if slot.error == "(" and cell[slot.number].isdigit():
                decimals = re.search(r"[.,](\d*)", cell[slots[at - 1].number])
                row[at] /= 10.0 ** len(decimals[1]) if decimals else 1
            elif slot.error and cell[slot.unit] == "%" and self._form[at][1] != "%":
                row[at] *= abs(row[at - 1]) / 100
        return row

    def _number(self, text: str) -> float:
        number = parse_number(text, self._decimal)
        return np.nan if number is None else number

    def columns(self, name: str, unit: str) -> list[Column]:
        columns: list[Column] = []
        for (key, own_unit, is_error), values in zip(self._form, self._values, strict=True):
            if is_error:
                columns.append(Column(f"± {columns[-1].name}".strip(), values, columns[-1].unit))
            elif columns and not key and own_unit == "°":
                columns.append(Column(f"{name} phase".strip(), values, own_unit))
            else:
                columns.append(Column(key or name, values, own_unit or unit))
        return columns


Form = tuple[tuple[str, str, bool], ...]
"""For each slot: its name, its unit, and whether it is an uncertainty."""


def _form(cell: str, slots: tuple[Slot, ...]) -> Form:
    form: list[tuple[str, str, bool]] = []
    for slot in slots:
        unit = cell[slot.unit]
        if slot.error:
            key, value_unit, _ = form[-1]
            if unit != "%":
                form[-1] = (key, value_unit or unit, False)
            unit = form[-1][1] if unit in ("", "%") else unit
        form.append((cell[slot.key], unit, bool(slot.error)))
    return tuple(form)


@lru_cache(maxsize=256)
def _factors(form: Form, leading: Form) -> tuple[float, ...]:
    """What converts each slot to its column's unit: NaN if it is another quantity."""
    factors = []
    for at, ((key, unit, is_error), wanted) in enumerate(zip(form, leading, strict=False)):
        factor = conversion(unit, leading[at - is_error][1]) if unit else 1.0
        factors.append(factor if factor and (key, is_error) == wanted[::2] else np.nan)
    return tuple(factors)
