"""Which two columns hold one complex quantity, going by their titles."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.scales import (
    DEGREES,
    RADIANS,
    is_angular_frequency,
    is_decibels,
    unit_meant,
)
from curvewright.data.table import Column, Role

_WIDE = 30.0
_MINUS = re.compile(r"(?i)[-−–] ?|(?:minus|neg(?:ative)?)[ _.]?")
_HERTZ = re.compile(r"(?:^|[^A-Za-z])([µμumkKMGT]?)(?i:hz|hertz)(?![a-z])")
_RADIANS = re.compile(r"(?:^|[^A-Za-z])([kMG]?)rad")
_FREQUENCY = re.compile(r"(?i)(?:f|ν|nu)(?![a-z]).*|.*fr[eé][qck].*|.*частот.*")
_POWERS = {"µ": -6, "μ": -6, "u": -6, "m": -3, "": 0, "k": 3, "K": 3, "M": 6, "G": 9, "T": 12}
_REAL = "re(?:al(?:teil)?)?(?:[ _]part)?"
_IMAGINARY = "im(?:ag(?:inary|in[äa]rteil)?|g)?(?:[ _]part)?"
_MAGNITUDE = "mod(?:ulus)?|mag(?:n(?:itude)?)?|abs|amp(?:l(?:itude)?)?|gain|betrag"
_PHASE = "phase(?:[ _]?(?:angle|shift))?|phz|pha?|phi|[φϕθ]|theta|arg|ang(?:le)?"
_PRIMES = "''|″|\"|′′|’’|”"
_PRIME = "['′’]"
_DIELECTRIC = re.compile(r"(?i)(?:eps(?:ilon)?|[εϵe]|permittivity|mu|[µμχ]|chi)[ _]?r?")
_COMPLIANCE = re.compile(r"J|[Ee]ta|η")
_OF_MATERIALS = re.compile(r"(?i)[zy]\d*|[gemj]|imp(?:edance)?|adm(?:ittance)?|modulus")
_OHMS = r"(?:[Ω\u2126]|(?i:ohms?))"
_IMPEDANCE = re.compile(rf"([µμumkKMGT]?){_OHMS}(?![\^⁻]|[-−]1)[ .·⋅*×-]*(.*)")
_ADMITTANCE = re.compile(rf"([µμumk]?)(?:S|mho|siemens|{_OHMS}(?:\^?[-−]1|⁻¹)|1 ?/ ?{_OHMS})")


class Pair(NamedTuple):
    first: Column
    """The real part or the magnitude."""
    second: Column
    role: Role
    """Of the second."""


def is_frequency(column: Column) -> bool:
    name, unit = column.name, column.unit
    is_named = _HERTZ.search(unit or name) or (not unit and _FREQUENCY.fullmatch(name))
    return bool(is_named or re.match("(?i)freq", name)) or is_angular_frequency(name, unit)


def spans_decades(values: Floats) -> bool:
    """Whether they call for a logarithmic axis."""
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=0)
    return bool(0 < _WIDE * low < high)


def frequency_scale(name: str, unit: str) -> tuple[bool, int]:
    """Whether it counts radians and not cycles, and the power of ten of its prefix."""
    is_angular = is_angular_frequency(name, unit)
    found = (_RADIANS if is_angular else _HERTZ).search(unit or name)
    if found is None:
        return is_angular, 0
    # Whoever writes "mhz" in small letters is at a radio frequency.
    return is_angular, 6 if found[0].endswith("mhz") else _POWERS[found[1]]


class ImpedanceUnit(NamedTuple):
    power: int = 0
    """Of ten, for its prefix."""
    is_admittance: bool = False
    times: str = ""
    """What multiplies the ohm, such as the electrode's area."""


def impedance_unit(unit: str) -> ImpedanceUnit | None:
    if found := _ADMITTANCE.fullmatch(unit):
        return ImpedanceUnit(_POWERS[found[1]], is_admittance=True)
    found = _IMPEDANCE.fullmatch(unit)
    return found and ImpedanceUnit(_POWERS[found[1]], times=found[2])


def _stem(name: str, marks: str, *, is_primed: bool = False) -> str | None:
    """The quantity's name: the Z of Re(Z), Zreal and Z′. None if the name has none of the marks."""
    if sign := _MINUS.match(name):
        name = name[sign.end() :]
    # ZView writes Z'(a) and Z''(b).
    shapes = [rf"(.*[^'′’])(?:{marks}) ?(?:\([ab]\))?"] if is_primed else []
    shapes = shapes or [
        rf"(?i:{marks})(?:[ _]of)?(?![a-z]{{2}})(.*)",
        rf"(.{{0,3}}?|.*?[^A-Za-z]|.*?[a-z](?=[A-Z]))(?i:{marks})[)\]]?(?:[ _]?(\d*))",
    ]
    found = next(filter(None, (re.fullmatch(shape, name) for shape in shapes)), None)
    return found and re.sub(r"[\W_]+", "", "".join(found.groups(""))).casefold()


def _real_stem(name: str) -> str | None:
    stem = _stem(name, _REAL)
    return _stem(name, _PRIME, is_primed=True) if stem is None else stem


def _imaginary_stem(name: str) -> str | None:
    stem = _stem(name, _IMAGINARY)
    return _stem(name, _PRIMES, is_primed=True) if stem is None else stem


def _magnitude_stem(column: Column) -> str | None:
    stem = _stem(column.name, _MAGNITUDE)
    is_size = column.name[:1] == "|" or is_decibels(unit_meant(column.name, column.unit))
    if stem is None and (is_size or impedance_unit(column.unit)):
        return _stem(column.name, "")
    return stem


def _phase_stem(column: Column) -> str | None:
    unit = unit_meant(column.name, column.unit)
    if unit not in ("", DEGREES, RADIANS) or column.name == "pH":
        return None
    return _stem(re.sub(r"(?i)[ _]*(?:deg(?:rees?)?|rad(?:ians?)?)$", "", column.name), _PHASE)


def pairs_in(columns: Sequence[Column]) -> Iterator[Pair]:
    """Real and imaginary parts come first. A magnitude and a phase need a frequency beside them."""
    reals: dict[str | None, Column] = {}
    for column in columns:
        reals.setdefault(_real_stem(column.name), column)
    reals.pop(None, None)
    for column in columns if reals else ():
        first = reals.get(_imaginary_stem(column.name))
        if first and first is not column and first.unit == column.unit:
            yield Pair(first, column, Role.IMAGINARY)
    others = [each for each in columns if not is_frequency(each)]
    for place, column in enumerate(others) if len(others) < len(columns) else ():
        if (stem := _phase_stem(column)) is not None:
            nearest = [*others[:place][::-1], *others[place + 1 :]]
            sizes = [(each, _magnitude_stem(each)) for each in nearest]
            alike = [each for each, own in sizes if own == stem]
            marked = [each for each, own in sizes if own is not None and "" in (own, stem)]
            if first := next(iter([*alike, *marked, *others[:place][:1]]), None):
                yield Pair(first, column, Role.PHASE)


def is_negated(column: Column) -> bool:
    """Whether it holds −Z″ or −phase, or a loss such as ε″, which is defined by ε = ε′ − iε″."""
    if _MINUS.match(column.name):
        return True
    found = re.fullmatch(rf"(.+?) ?(?:{_PRIMES})", column.name)
    # Young's modulus is E′ + iE″.
    if found is None or found[1] == "E":
        return False
    return bool(_DIELECTRIC.fullmatch(found[1]) or _COMPLIANCE.fullmatch(found[1]))


def with_other_sign(name: str) -> str:
    return name[sign.end() :] if (sign := _MINUS.match(name)) else f"-{name}"


def symbol_of(column: Column) -> str:
    """The Z of Re(Z) or of |Z|. Empty if the name has none."""
    stem = _real_stem(column.name) or _magnitude_stem(column) or ""
    spellings = re.findall(re.escape(stem), column.name, re.IGNORECASE)
    return min(spellings, default="")


def is_measured_in_proportion(column: Column) -> bool:
    """Whether it is of an impedance or the like, whose noise is a share of its modulus."""
    stem = symbol_of(column)
    is_known = _OF_MATERIALS.fullmatch(stem) or _DIELECTRIC.fullmatch(stem)
    return bool(is_known or impedance_unit(column.unit))
