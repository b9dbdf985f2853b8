"""Suits a formula to the units of its columns, and says what that changed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from curvewright.data.scales import CELSIUS, DEGREES, FAHRENHEIT, is_temperature, unit_meant
from curvewright.data.table import Column
from curvewright.models.expression import Node, call, walk
from curvewright.models.operators.outputs import OUTPUT
from curvewright.models.units.angles import all_with_angles
from curvewright.models.units.inner import Unfolded
from curvewright.models.units.kelvin import is_converted, needs_kelvin, with_kelvin

_PERHAPS_KELVIN = "K?"
_WARMEST_IN_DOUBT = 150


def titled(column: Column) -> tuple[str, str]:
    """Its name and unit for ``Units.of``. A low temperature with no unit may well be in °C."""
    name = column.name
    if column.unit or not column.is_numeric or not re.search(r"(?i:temp(?!s\b|o\b))|^T", name):
        return name, column.unit
    is_open = is_temperature(name) and not unit_meant(name)
    return name, _PERHAPS_KELVIN if is_open and not (
        column.values >= _WARMEST_IN_DOUBT
    ).any() else ""


@dataclass(frozen=True)
class Units:
    """Of a formula's variables and of its result, in standard spelling. Empty where unknown."""

    x: tuple[str, ...] = ()
    y: str = ""
    further: tuple[str, ...] = ()
    """Of the outputs after the first, or of the second part of complex data."""

    @staticmethod
    def of(
        x: Sequence[tuple[str, str]], y: tuple[str, str] = ("", ""), *further: tuple[str, str]
    ) -> "Units":
        """From each column's name and unit."""
        meant = tuple(unit_meant(*column) for column in x)
        more = tuple(unit_meant(*column) for column in further)
        return Units(meant if any(meant) else (), unit_meant(*y), more if any(more) else ())

    def of_variable(self, index: int) -> str:
        return self.x[index] if 0 <= index < len(self.x) else ""

    def of_output(self, number: int) -> str:
        return next(iter((self.y, *self.further)[number:]), "")


NO_UNITS = Units()


@dataclass(frozen=True)
class Conversion:
    tree: Node
    note: str = ""
    """What the user is told. Empty if there is nothing to say about units."""
    references: Mapping[str, str] = field(default_factory=dict)
    """The parameters that are now temperatures in kelvin, each with the scale of its column."""


def converted(tree: Node, variables: Sequence[str], units: Units) -> Conversion:
    if units == NO_UNITS:
        return Conversion(tree)
    columns = (node for node in walk(tree) if node.op == "variable" and node.name != OUTPUT)
    results = [units.y, *units.further]
    parts = Unfolded(tree, {it: units.of_variable(int(it.value)) for it in columns}, results)
    results = [*map(units.of_output, range(len(parts.outputs)))]
    unit_of, whole = parts.units, call("together", *parts.trees)

    def names_in(unit: str) -> list[str]:
        own = (node for node, its in unit_of.items() if its == unit)
        names = (variables[int(it.value)] if it.value >= 0 else it.name for it in own)
        named = [*{name: None for name in names if name[:1] != "#"}]
        return named or (["The unknown"] if unit in unit_of.values() else [])

    notes = []
    absolute, references = with_kelvin(whole, unit_of)
    if absolute is not whole:
        parts.set_in_kelvin(absolute.args)
        for scale in filter(names_in, (CELSIUS, FAHRENHEIT)):
            notes.append(f"{_subject(names_in(scale))} converted from {scale} to kelvin.")
        if references:
            notes.append(f"{_subject([*references])} in kelvin too.")
    elif not is_converted(whole, unit_of):
        for scale in filter(names_in, (CELSIUS, FAHRENHEIT)):
            notes.append(f"{_subject(names_in(scale))} used in {scale}, not in kelvin.")
        in_doubt = {node: unit for node, unit in unit_of.items() if unit == _PERHAPS_KELVIN}
        names = names_in(_PERHAPS_KELVIN)
        # A bare T may be a period, unless the law is like that of Arrhenius.
        is_thermal = "temp" in "".join(names).lower() or any(n.op == "exp" for n in walk(whole))
        if in_doubt and is_thermal and needs_kelvin(whole, in_doubt):
            notes.append(
                f"{_subject(names)} taken to be in kelvin. If not, give the column its unit."
            )
    states, unit = parts.solve_in_one_unit(results)
    if states:
        notes.append(f"{_subject(states)} converted to {unit} in the rates.")
    states, unit = parts.solve_in_radians()
    if states:
        word = "degrees" if unit == DEGREES else unit
        notes.append(f"{_subject(states)} in {word}, and the rates are worked out in radians.")
    trees, unit, gives_angle = all_with_angles(parts.trees, unit_of, results)
    if trees != parts.trees:
        parts.set_in_angles(trees, unit)
        word, names = "degrees" if unit == DEGREES else unit, names_in(unit)
        if gives_angle:
            names.append("the result" if names else "The result")
        notes.append(f"{_subject(names)} in {word}, so the trigonometry works in {word}.")
    result = tree if call("together", *parts.trees) is whole else parts.folded()
    return Conversion(result, " ".join(notes), references)


def _subject(names: Sequence[str]) -> str:
    return f"{' and '.join(names)} {'are' if len(names) > 1 else 'is'}"
