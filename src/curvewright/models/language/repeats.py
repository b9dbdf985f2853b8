"""Finds the terms of a sum that differ only in the number that their parameters end in."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from curvewright.models.expression import Node, parameter, substituted

_NUMBERED = re.compile(r"(.*?[^\d_])_?(\d+)")


class Repeat(NamedTuple):
    term: Node
    """With the index in place of the number, as in ``A_i``."""
    members: list[Node]
    numbers: list[int]


def repeats_in(terms: Sequence[Node], index: str, fewest: int) -> list[Repeat]:
    """Each stands for at least ``fewest`` terms. A parameter of several terms keeps its name."""
    seen: set[str] = set()
    shared: set[str] = set()
    for term in terms:
        shared |= seen & term.parameters
        seen |= term.parameters
    found: dict[Node, Repeat] = {}
    for term in terms:
        if numbered := _numbered(term.parameters - shared):
            number, stems = numbered
            general = substituted(term, {n: parameter(f"{it}_{index}") for n, it in stems.items()})
            repeat = found.setdefault(general, Repeat(general, [], []))
            repeat.members.append(term)
            repeat.numbers.append(number)
    return [each for each in found.values() if len(each.members) >= fewest]


def _numbered(names: Collection[str]) -> tuple[int, dict[str, str]] | None:
    """The one number that they all end in, and what stands before it in each."""
    matches = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    numbers, stems = {int(each[2]) for each in matches}, {each[0]: each[1] for each in matches}
    is_alike = len(numbers) == 1 and len(set(stems.values())) == len(names)
    return (numbers.pop(), stems) if is_alike else None
