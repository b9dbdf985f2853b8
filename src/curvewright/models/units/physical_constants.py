"""The physical constants that formulas name, with their CODATA values in the usual units."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import NamedTuple


class PhysicalConstant(NamedTuple):
    title: str
    symbol: str
    """Its name in ``scipy.constants.physical_constants``."""
    names: tuple[str, ...]
    """Those that seldom mean anything else."""
    letters: tuple[str, ...]
    """Those that often do."""
    units: tuple[str, ...]
    """The first is the SI unit."""


def _constant(title: str, symbol: str, names: str, letters: str, units: str) -> PhysicalConstant:
    return PhysicalConstant(title, symbol, *(tuple(it.split()) for it in (names, letters, units)))


CONSTANTS = (
    _constant(
        "the Boltzmann constant",
        "Boltzmann constant",
        "kB k_B",
        "k kb k_b",
        "J/K eV/K meV/K 1/(cm·K)",
    ),
    _constant(
        "the gas constant",
        "molar gas constant",
        "Rgas R_gas",
        "R",
        "J/(mol·K) kJ/(mol·K) kcal/(mol·K) L·bar/(mol·K) L·atm/(mol·K)",
    ),
    _constant("the Planck constant", "Planck constant", "", "h", "J·s eV·s"),
    _constant(
        "the reduced Planck constant", "reduced Planck constant", "hbar h_bar ħ", "", "J·s eV·s"
    ),
    _constant("the elementary charge", "elementary charge", "", "e q qe q_e", "C"),
    _constant("the speed of light", "speed of light in vacuum", "", "c c0", "m/s cm/s nm/s"),
    _constant("the Avogadro constant", "Avogadro constant", "N_Av", "NA N_A", "1/mol"),
    _constant("the Faraday constant", "Faraday constant", "", "F", "C/mol"),
    _constant(
        "the electric constant",
        "vacuum electric permittivity",
        "",
        "eps0 eps_0 epsilon0 epsilon_0 ε0 ε_0",
        "F/m F/cm",
    ),
    _constant("the magnetic constant", "vacuum mag. permeability", "", "mu0 mu_0 μ0 μ_0", "H/m"),
    _constant("the electron's mass", "electron mass", "", "me m_e", "kg"),
    _constant("the Bohr magneton", "Bohr magneton", "muB μB", "mu_B μ_B", "J/T eV/T meV/T"),
    _constant("standard gravity", "standard acceleration of gravity", "", "g", "m/s² cm/s²"),
    _constant(
        "the gravitational constant", "Newtonian constant of gravitation", "", "G", "m³/(kg·s²)"
    ),
)
BY_NAME = {name: each for each in CONSTANTS for name in (*each.names, *each.letters)}
_AS_ROUNDED = 3e-3
"""How far a typed value such as 9.8 or 3e8 may be from the constant."""


@cache
def values_of(constant: PhysicalConstant) -> Mapping[str, float]:
    """In each of its units."""
    from scipy import constants as si

    sizes = {"eV": si.eV, "meV": si.milli * si.eV, "kJ": si.kilo, "kcal": si.kilo * si.calorie}
    sizes |= {"L·bar": si.liter * si.bar, "L·atm": si.liter * si.atm}
    sizes |= {"cm": si.centi, "nm": si.nano}
    whole = {"1/(cm·K)": si.h * si.c / si.centi, "F/cm": 1 / si.centi, "eV·s": si.eV}
    value = si.value(constant.symbol)
    return {
        unit: float(f"{value / whole.get(unit, sizes.get(unit.partition('/')[0], 1)):.11g}")
        for unit in constant.units
    }


def unit_of(name: str, value: float) -> str:
    """Empty unless that name, with that value, is a physical constant."""
    values = values_of(BY_NAME[name]) if value and name in BY_NAME else {}
    alike = (unit for unit, it in values.items() if math.isclose(it, value, rel_tol=_AS_ROUNDED))
    return next(alike, "")


def line_for(name: str, unit: str) -> str:
    """The line of a formula that defines it."""
    return f"{name} = {values_of(BY_NAME[name])[unit]:.11g}  # {unit}"


_IN_BASE_UNITS = {
    **{"kg": (1, 0, 0, 0), "m": (0, 1, 0, 0), "s": (0, 0, 1, 0), "A": (0, 0, 0, 1)},
    **{"J": (1, 2, -2, 0), "V": (1, 2, -3, -1), "C": (0, 0, 1, 1), "N": (1, 1, -2, 0)},
    **{"W": (1, 2, -3, 0), "Pa": (1, -1, -2, 0), "T": (1, 0, -2, -1), "Ω": (1, 2, -3, -2)},
    **{"F": (-1, -2, 4, 2), "H": (1, 2, -2, -2), "Hz": (0, 0, -1, 0)},
}
"""Powers of kg, m, s and A."""


def simplified(powers: Mapping[str, Fraction]) -> Iterator[tuple[str, Fraction]]:
    """The same unit in fewer symbols, where SI units cancel: C·V/J is 1, and J/C is V."""
    si = {symbol: power for symbol, power in powers.items() if symbol in _IN_BASE_UNITS}
    total = [sum(it * _IN_BASE_UNITS[each][at] for each, it in si.items()) for at in range(4)]
    singles = (
        {symbol: Fraction(power)}
        for power in (0, 1, -1, 2, -2, 3, -3)
        for symbol, base in _IN_BASE_UNITS.items()
        if [power * each for each in base] == total
    )
    yield from (next(singles, si) if len(si) > 1 else si).items()
    yield from ((symbol, power) for symbol, power in powers.items() if symbol not in si)
