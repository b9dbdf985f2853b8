"""Reads the values of options. Each raises ``InputError`` with the option's name."""

import math
import re

from curvewright.data.cells import parse_number
from curvewright.data.table import Column, Table
from curvewright.errors import InputError
from curvewright.models.language.tokens import identifier, parameter_name


def number(text: str, option: str) -> float:
    value = parse_number(text)
    if value is None or math.isnan(value):
        raise InputError(f"{option} needs a number, not “{text}”.")
    return value


def share(text: str, option: str) -> float:
    """``0.02`` or ``2%``."""
    return number(text.removesuffix("%"), option) / (100 if text.endswith("%") else 1)


def constant_and_percent(text: str, option: str) -> tuple[float | None, float | None]:
    """Of ``0.1``, ``5%`` or ``0.1+5%``."""
    if not text.endswith("%"):
        return number(text, option), None
    *constant, percent = re.split(r"(?<=[^eE])\+", text[:-1], maxsplit=1)
    return number(constant[0], option) if constant else None, number(percent, option)


def with_error(text: str) -> tuple[str, str | None]:
    """The two parts of ``9.81±0.02``, ``9.81+-0.02`` or ``9.81+/-0.02``."""
    value, *error = re.split(r"\s*(?:±|\+/?-)\s*", text, maxsplit=1)
    return value, error[0] if error else None


def interval(text: str, option: str) -> tuple[float, float]:
    """``LOW:HIGH``, where either may be left out."""
    low, colon, high = text.partition(":")
    if not colon:
        raise InputError(f"{option} needs LOW:HIGH, not “{text}”.")
    return (
        number(low, option) if low.strip() else -math.inf,
        number(high, option) if high.strip() else math.inf,
    )


def assignments(texts: list[str], option: str) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    for name, equals, _ in pairs:
        if not equals:
            raise InputError(f"{option} needs NAME=VALUE, not “{name}”.")
    return {parameter_name(name): value for name, _, value in pairs}


def find_column(table: Table, text: str) -> int | None:
    """By name, with or without its unit, and in any letter case if that is unambiguous.

    ``col:3`` is the third, for options that take a bare number as a value.
    """
    if (position := re.fullmatch(r"col:(\d{1,9})", text)) and _is_position(table, position[1]):
        return int(position[1]) - 1
    for fold in (str, str.casefold):
        matches = [
            index
            for index, column in enumerate(table.columns)
            if fold(text) in map(fold, (column.name, column.title, identifier(column.name)))
        ]
        if len(matches) == 1:
            return matches[0]
    return None


def column(table: Table, text: str, option: str) -> int:
    """By name, or by position counted from 1."""
    if (found := find_column(table, text)) is not None:
        return found
    if _is_position(table, text):
        return int(text) - 1
    names = ", ".join(f"“{each.name}”" for each in table.columns[:20])
    raise InputError(f"{option}: there is no column “{text}”. The columns are {names}.")


def numeric_column(table: Table, text: str, option: str) -> Column:
    found = table.columns[column(table, text, option)]
    if not found.is_numeric:
        raise InputError(f"{option}: “{found.name}” holds text.")
    return found


def _is_position(table: Table, text: str) -> bool:
    return text.isdecimal() and 1 <= float(text) <= len(table.columns)


def column_passed_over(table: Table, text: str) -> int | None:
    """The column that a number would have named, had it been given to ``--x``."""
    return int(text) - 1 if find_column(table, text) is None and _is_position(table, text) else None
