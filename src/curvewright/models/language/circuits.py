"""Reads an equivalent circuit, such as ``R0-p(R1,CPE1)-W1``, and writes its impedance out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from curvewright.data.complex_columns import ImpedanceUnit, frequency_scale, impedance_unit
from curvewright.models.language.tokens import FormulaError, identifier

MOST_ELEMENTS = 40
NEEDS_COMPLEX_Y = (
    "A circuit needs both parts of the impedance. Give a column the role "
    "Imaginary part or Phase: it is under More Roles, above the table."
)
_DEEPEST = 12


class Kind(NamedTuple):
    """In its formulas, {s} is iω, and {0}, {1}… are its parameters."""

    title: str
    impedance: str
    parameters: tuple[tuple[str, str, str], ...]
    """Each one's name, unit and meaning. @ stands for the element's name, and # for its label."""
    admittance: str = ""
    """Where that is simpler than the reciprocal."""


_RESISTANCE = "R_@", "Ω", "resistance of @"
_TIME = "tau_@", "s", "time constant of @"
_EXPONENT = "n_@", "", "exponent of @"
_CPE = Kind(
    "constant phase element",
    "1/({0}*{s}^{1})",
    (("Q#", "S·sⁿ", "admittance of @ at 1 rad/s"), ("n#", "", "exponent of @: 1 for a capacitor")),
    "{0}*{s}^{1}",
)
KINDS = {
    "R": Kind("resistor", "{0}", (("@", "Ω", "resistance"),), "1/{0}"),
    "C": Kind("capacitor", "1/({s}*{0})", (("@", "F", "capacitance"),), "{s}*{0}"),
    "L": Kind("inductor", "{s}*{0}", (("@", "H", "inductance"),)),
    "CPE": _CPE,
    "Q": _CPE,
    "W": Kind("Warburg element", "{0}*sqrt(2/{s})", (("@", "Ω/√s", "Warburg coefficient"),)),
    "Wo": Kind(
        "open Warburg element", "{0}/(sqrt({s}*{1})*tanh(sqrt({s}*{1})))", (_RESISTANCE, _TIME)
    ),
    "Ws": Kind(
        "short Warburg element", "{0}*tanh(sqrt({s}*{1}))/sqrt({s}*{1})", (_RESISTANCE, _TIME)
    ),
    "G": Kind("Gerischer element", "{0}/sqrt(1 + {s}*{1})", (_RESISTANCE, _TIME)),
    "Gs": Kind(
        "finite Gerischer element",
        "{0}/(sqrt(1 + {s}*{1})*tanh({2}*sqrt(1 + {s}*{1})))",
        (_RESISTANCE, _TIME, ("phi_@", "", "relative thickness of @")),
    ),
    "K": Kind("RC element", "{0}/(1 + {s}*{1})", (_RESISTANCE, _TIME)),
    "Zarc": Kind("depressed arc", "{0}/(1 + ({s}*{1})^{2})", (_RESISTANCE, _TIME, _EXPONENT)),
}
_BY_AREA = {"Ω": "Ω·{}", "F": "F/{}", "H": "H·{}", "S·sⁿ": "S·sⁿ/{}", "Ω/√s": "Ω·{}/√s"}
_ELEMENT = re.compile(rf"({'|'.join(sorted(KINDS, key=len, reverse=True))})([A-Za-z0-9_]{{0,12}})")
_TOKEN = re.compile(r"\s*(p\s*\(|\w+|\|\||//|\S)")
_SHAPE = re.compile(r"[\w\s(),+\-−–|/∥]+")
_IN_SERIES, _IN_PARALLEL = ("-", "−", "–", "+"), ("|", "||", "/", "//", "∥")


class Element(NamedTuple):
    name: str
    symbol: str
    """A key of ``KINDS``."""

    @property
    def kind(self) -> Kind:
        return KINDS[self.symbol]

    @property
    def parameters(self) -> list[str]:
        label = self.name.removeprefix(self.symbol)
        label = f"_{label}" if label[:1].isalpha() else label
        stems = (stem for stem, *_ in self.kind.parameters)
        names = [stem.replace("@", self.name).replace("#", label) for stem in stems]
        return [self.name, *names[1:]] if self.symbol == "Q" else names


class Group(NamedTuple):
    is_parallel: bool
    parts: tuple["Element | Group", ...]


Circuit = Element | Group


def _parts_in(circuit: Circuit) -> Iterator[Circuit]:
    yield circuit
    for part in circuit.parts if isinstance(circuit, Group) else ():
        yield from _parts_in(part)


def elements_of(circuit: Circuit) -> list[Element]:
    return [each for each in _parts_in(circuit) if isinstance(each, Element)]


def as_text(circuit: Circuit) -> str:
    if isinstance(circuit, Element):
        return circuit.name
    parts = map(as_text, circuit.parts)
    return f"p({','.join(parts)})" if circuit.is_parallel else "-".join(parts)


def is_circuit(text: str, columns: Sequence[str] = (), *, for_complex_y: bool = True) -> bool:
    """Whether it is meant as one. As a formula it would have no variable, and so be no curve.

    Unless Y is complex, it takes a p(…) to be sure.
    """
    if not _SHAPE.fullmatch(text):
        return False
    names = re.findall(r"\w+", re.sub(r"\bp\s*\(", " ", text))
    if not names or {"x", "t", *map(identifier, columns)}.intersection(names):
        return False
    known = [name for name in names if _ELEMENT.fullmatch(name)]
    if re.search(r"\bp\s*\(", text):
        return bool(known)
    are_numbered = all(re.fullmatch(r"[A-Z][A-Za-z]*_?\d+", name) for name in names)
    return for_complex_y and bool(known) and (are_numbered or len(known) == len(names) > 1)


@lru_cache(maxsize=64)
def read(text: str) -> Circuit:
    """Raises ``FormulaError``."""
    reader = _Reader(text)
    circuit = reader.series(0)
    if reader.next:
        raise reader.error("Join elements with - in series, or with p(…, …) in parallel.")
    if all(each.symbol == "R" for each in elements_of(circuit)):
        message = "Resistors alone have no imaginary part. Add a C, an L or a CPE."
        raise FormulaError(message, 0, len(text))
    return circuit


class _Reader:
    def __init__(self, text: str) -> None:
        self._tokens = [(each[1], *each.span(1)) for each in _TOKEN.finditer(text)][::-1]
        self._tokens.insert(0, ("", len(text), len(text)))
        self._taken: set[str] = set()
        self._count = 0

    @property
    def next(self) -> str:
        return self._tokens[-1][0]

    def error(self, message: str, replacement: str | None = None) -> FormulaError:
        return FormulaError(message, *self._tokens[-1][1:], replacement)

    def _take(self, *signs: str) -> bool:
        return "".join(self.next.split()) in signs and bool(self._tokens.pop())

    def series(self, depth: int) -> Circuit:
        parts = [self._parallel(depth)]
        while self._take(*_IN_SERIES):
            parts.append(self._parallel(depth))
        return _joined(parts, is_parallel=False)

    def _parallel(self, depth: int) -> Circuit:
        parts = [self._part(depth)]
        while self._take(*_IN_PARALLEL):
            parts.append(self._part(depth))
        return _joined(parts, is_parallel=True)

    def _part(self, depth: int) -> Circuit:
        is_parallel = self._take("p(")
        if not (is_parallel or self._take("(")):
            return self._element()
        if depth == _DEEPEST:
            raise self.error(f"A circuit may be nested {_DEEPEST} deep at most.")
        parts = [self.series(depth + 1)]
        while is_parallel and self._take(","):
            parts.append(self.series(depth + 1))
        if is_parallel and len(parts) == 1 and self.next == ")":
            raise self.error("p(…) needs two branches or more, with commas between them.")
        if not self._take(")"):
            raise self.error("A bracket is still open.", None if self.next else ")")
        return _joined(parts, is_parallel=True)

    def _element(self) -> Element:
        if (found := _ELEMENT.fullmatch(self.next)) is None:
            what = (
                f"“{self.next}” is no element" if self.next.isalnum() else "An element is missing"
            )
            raise self.error(f"{what}. There are {', '.join(KINDS)}, each with a number or label.")
        element = Element(self.next, found[1])
        if not self._taken.isdisjoint(element.parameters):
            others = (Element(f"{found[1]}{n}", found[1]) for n in range(1, MOST_ELEMENTS + 2))
            free = next(each for each in others if self._taken.isdisjoint(each.parameters))
            message = f"{element.parameters[0]} is there already. Give each element its own name."
            raise self.error(message, free.name)
        self._count += 1
        if self._count > MOST_ELEMENTS:
            raise self.error(f"A circuit may have {MOST_ELEMENTS} elements at most.")
        self._taken.update(element.parameters)
        self._tokens.pop()
        return element


def _joined(parts: Sequence[Circuit], *, is_parallel: bool) -> Circuit:
    def opened(part: Circuit) -> Sequence[Circuit]:
        return part.parts if isinstance(part, Group) and part.is_parallel == is_parallel else [part]

    flat = tuple(each for part in parts for each in opened(part))
    return Group(is_parallel, flat) if flat[1:] else flat[0]


def _impedance(circuit: Circuit, s: str) -> str:
    if isinstance(circuit, Element):
        return circuit.kind.impedance.format(*circuit.parameters, s=s)
    if circuit.is_parallel:
        return f"1/({_admittance(circuit, s)})"
    return " + ".join(_impedance(part, s) for part in circuit.parts)


def _admittance(circuit: Circuit, s: str) -> str:
    if isinstance(circuit, Group) and circuit.is_parallel:
        return " + ".join(_admittance(part, s) for part in circuit.parts)
    if isinstance(circuit, Element) and circuit.kind.admittance:
        return circuit.kind.admittance.format(*circuit.parameters, s=s)
    return f"1/({_impedance(circuit, s)})"


def formula_of(circuit: Circuit, columns: Sequence[str], x_unit: str, y_unit: str) -> str:
    """For a frequency in the first column. Whatever the units, the parameters are in Ω, F and H."""
    names = [*map(identifier, columns)]
    is_angular, power = frequency_scale(columns[0], x_unit)
    factors = ["1j", *([] if is_angular else ["2*pi"]), *([f"1e{power}"] if power else [])]
    s, z, y = (name + "_" * (name in names) for name in "sZY")
    unit = impedance_unit(y_unit) or ImpedanceUnit()
    result = _admittance(circuit, s) if unit.is_admittance else _impedance(circuit, s)
    return "\n".join(
        [
            f"# {as_text(circuit)}",
            f"{s} = {'*'.join([*factors, names[0] if names[1:] else 'x'])}",
            f"{y if unit.is_admittance else z} = "
            + (f"1e{-unit.power}*({result})" if unit.power else result),
        ]
    )


@lru_cache(maxsize=256)
def behind(formula: str) -> Circuit | None:
    """The circuit that ``formula_of`` has written this for, unless it has been changed since."""
    if not formula.startswith("# ") or not is_circuit(text := formula[2:].partition("\n")[0]):
        return None
    try:
        circuit = read(text)
    except FormulaError:
        return None
    last = re.sub(r"\bs_\b", "s", formula.rpartition(" = ")[2])
    last = re.sub(r"^1e-?\d+\*\((.*)\)$", r"\1", last)
    return circuit if last in (_impedance(circuit, "s"), _admittance(circuit, "s")) else None


def meanings_of(circuit: Circuit) -> Mapping[str, str]:
    return {
        name: meaning.replace("@", each.name)
        for each in elements_of(circuit)
        for name, (*_, meaning) in zip(each.parameters, each.kind.parameters, strict=True)
    }


def units_of(circuit: Circuit, y_unit: str) -> Mapping[str, str]:
    times = (impedance_unit(y_unit) or ImpedanceUnit()).times
    return {
        name: _BY_AREA[unit].format(times) if times and unit in _BY_AREA else unit
        for each in elements_of(circuit)
        for name, (_, unit, _) in zip(each.parameters, each.kind.parameters, strict=True)
    }


def time_constants_of(circuit: Circuit) -> Mapping[str, str]:
    """A formula for that of each resistor that has a capacitor or a CPE across it."""
    found: dict[str, str] = {}
    for group in _parts_in(circuit):
        if isinstance(group, Group) and group.is_parallel and len(group.parts) == 2:
            by_symbol = {it.symbol: it.parameters for it in group.parts if isinstance(it, Element)}
            across = by_symbol.get("C") or by_symbol.get("CPE") or by_symbol.get("Q")
            if across and (resistor := by_symbol.get("R")):
                product = f"{resistor[0]}*{across[0]}"
                label = f"time constant of {resistor[0]}"
                # No unit can be worked out through a fitted exponent.
                found |= (
                    {f"{label} in s": f"({product})^(1/{across[1]})"}
                    if across[1:]
                    else {label: product}
                )
    return found
