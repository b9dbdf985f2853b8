"""Reading a column of cells that hold units, uncertainties or several numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.data.scanning.kinds import NUMBER, kind_of, read_cells
from curvewright.data.scanning.shapes import group_by_shape, shapes_of
from curvewright.data.scanning.slots import NumberSlot, find_slots
from curvewright.data.table import Column
from curvewright.data.thousands import read_as_thousands
from curvewright.data.units import (
    MULTIPLES,
    conversion,
    could_be_prefix,
    is_multiplier,
    prefix_conversion,
    without_prefix,
)

_ALIKE = 3
"""Numbers within this factor are of about one size."""


class Quantities:
    """A column that is read piece by piece, into one column for each slot."""

    def __init__(
        self,
        size: int,
        sample: Sequence[str],
        decimal: str | None,
        unit: str | None,
        has_bare: bool,
    ) -> None:
        """``unit`` is that of the column's bare numbers, or None if the cells are to tell."""
        pairs = zip(sample, map(find_slots, shapes_of(sample)), strict=True)
        forms = Counter(_form(cell, slots) for cell, slots in pairs if slots)
        prefixed = [form for form in forms if len(form) == 1 and is_multiplier(form[0][1])]
        # A bare prefix, as in 5k, stands for that multiple of the unit that other cells spell out.
        spelled = [
            form
            for form in forms
            if len(form) > 1 or (unit != "" and not could_be_prefix(form[0][1]))
        ]
        leaders = spelled if prefixed and spelled else list(forms)
        # The fullest form leads, so that a column keeps uncertainties that only some cells have.
        self._form = max(leaders, key=lambda form: (len(form), any(form[-1]), forms[form]))
        own = self._form[0][1]
        if prefixed and has_bare and unit is None:
            unit = without_prefix(own)  # 500 before 1k is no 500 kHz.
        if prefixed and not spelled:
            self._form = ((self._form[0][0], MULTIPLES, False),)
        elif unit is not None and (not unit or conversion(own, unit)):
            self._form = tuple((k, unit if u == own else u, e) for k, u, e in self._form)
        has_prefix = any(without_prefix(form[0][1]) != form[0][1] for form in forms)
        self._guesses_prefix = unit is None and has_prefix and not prefixed
        self._is_bare = np.zeros(size, bool)
        self._values = np.full((len(self._form), size), np.nan)
        self.grouped = np.zeros(self._values.shape, bool)
        """For each slot, the cells such as ``1,234`` that were read as thousands."""
        self._decimal = decimal
        self._filled = 0

    def add(self, cells: Sequence[str]) -> None:
        for shape, rows, alike in group_by_shape(cells):
            where = self._filled + rows
            if kind_of(shape) == NUMBER:
                self._values[0, where] = self._numbers(alike, 0, where)
                self._is_bare[where] = True
            elif slots := find_slots(shape):
                self._add_alike(slots, alike, where)
        self._filled += len(cells)

    def _add_alike(
        self, slots: tuple[NumberSlot, ...], cells: Sequence[str], where: Indices
    ) -> None:
        """Cells of one shape have their numbers in the same places, so they convert together."""
        model = cells[0]
        numbered = [slot.key for slot in slots if any(map(str.isdigit, model[slot.key]))]
        same = np.all([[cell[key] == model[key] for cell in cells] for key in numbered], axis=0)
        if not same.all():  # Names such as CH1 and CH2 have one shape.
            for cell, row in zip(cells, where, strict=True):
                self._add_alike(slots, [cell], np.array([row]))
            return
        for at, factor in enumerate(_factors(_form(model, slots), self._form)):
            slot = slots[at]
            values = factor * self._numbers(list(map(itemgetter(slot.number), cells)), at, where)
            if slot.error == "(" and model[slot.number].isdigit():
                decimals = re.search(r"[.,](\d*)", model[slots[at - 1].number])
                values /= 10.0 ** len(decimals[1]) if decimals else 1
            elif slot.error and model[slot.unit] == "%" and model[slots[at - 1].unit] != "%":
                values *= np.abs(self._values[at - 1, where]) / factor / 100
                self.grouped[at, where] = self.grouped[at - 1, where]
            self._values[at, where] = values

    def _numbers(self, cells: Sequence[str], slot: int, where: Indices) -> Floats:
        numbers = read_cells(cells, self._decimal)[1]
        if numbers is None:
            return np.full(len(cells), np.nan)
        self.grouped[slot, where[read_as_thousands(cells, numbers, self._decimal)]] = True
        return numbers

    def first_unclear(self) -> int | None:
        """A bare number that may or may not share the prefix of the others, as 500 beside 1 kHz.

        One of about their size does, and so do all under a first cell that alone has a unit.
        """
        if not self._guesses_prefix or self._is_bare[1:].all():
            return None
        sizes = np.abs(self._values[0])
        spelled = sizes[~self._is_bare & (sizes > 0)]
        if not len(spelled):
            return None
        is_apart = (sizes < spelled.min() / _ALIKE) | (sizes > spelled.max() * _ALIKE)
        unclear = np.flatnonzero(self._is_bare & is_apart & (sizes > 0))
        return int(unclear[0]) if len(unclear) else None

    def columns(self, name: str, unit: str) -> list[Column]:
        columns: list[Column] = []
        for (key, own_unit, is_error), values in zip(self._form, self._values, strict=True):
            is_bare = own_unit in ("", MULTIPLES)
            if is_error:
                columns.append(Column(f"± {columns[-1].name}".strip(), values, columns[-1].unit))
            elif columns and not key and own_unit == "°":
                columns.append(Column(f"{name} phase".strip(), values, own_unit))
            else:
                columns.append(Column(key or name, values, unit if is_bare else own_unit))
        return columns


Form = tuple[tuple[str, str, bool], ...]
"""For each slot: its name, its unit, and whether it is an uncertainty."""


def _form(cell: str, slots: tuple[NumberSlot, ...]) -> Form:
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
        to = leading[at - 1 if is_error else at][1]
        factor = (conversion(unit, to) or prefix_conversion(unit, to)) if unit else 1.0
        factors.append(factor if factor and (key, is_error) == wanted[::2] else np.nan)
    return tuple(factors)
