"""Units as they are printed: with their symbols, raised powers, and a prefix that suits."""

import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from curvewright.data.scales import DEGREES, standard_spelling
from curvewright.data.units import is_unit
from curvewright.models.units.inference import superscript

_PREFIXES = {-15: "f", -12: "p", -9: "n", -6: "µ", -3: "m", 0: "", 3: "k", 6: "M", 9: "G", 12: "T"}
_POWERS = {prefix: power for power, prefix in _PREFIXES.items()}
_RANGES = {
    **dict.fromkeys(("s", "A", "K", "T", "S", "M", "mol", "L", "l", "g", "rad"), (-15, 0)),
    **dict.fromkeys(("Gy", "Sv", "Wb", "F", "C", "H"), (-15, 0)),
    **dict.fromkeys(("V", "N", "J"), (-15, 6)),
    **dict.fromkeys(("Ω", "Hz", "Pa", "eV", "Bq"), (-9, 12)),
    **{"m": (-15, 3), "Da": (0, 6), "W": (-15, 12)},
}
"""The prefixes in use with each unit. Nobody writes ks, kK or kM."""
_AMBIGUOUS = ("F", "C", "H")
"""These may mean Fahrenheit, Celsius and hours, unless they count in millionths or less."""
_IN_A_COMPOUND = (-9, 9)
"""Beyond these, as for Planck's constant in eV·s, a power of ten is usual."""
_PREFIX_NAMES = {"femto": "f", "pico": "p", "nano": "n", "micro": "µ", "milli": "m", "centi": "c"}
_PREFIX_NAMES |= {"kilo": "k", "kil": "k", "mega": "M", "meg": "M", "giga": "G", "tera": "T"}
_NAMES = {
    **{"s": "sec|second|sekunden?", "m": "meter|metre", "g": "gram|gramme", "L": "liter|litre"},
    **{"V": "volt", "A": "amp|amp[eè]re", "Ω": "ohm|\u2126", "W": "watt", "J": "joule"},
    **{"N": "newton", "Pa": "pascal", "Hz": "hertz", "T": "tesla", "F": "farad", "H": "henry"},
    **{"C": "coulomb", "S": "siemens", "K": "kelvin", "mol": "mole", "M": "molar"},
    **{"rad": "radian", "eV": "electronvolt", "Da": "dalton", "Bq": "becquerel"},
}
_UNPREFIXED_NAMES = {
    **{"min": "min|minuten?", "h": "hr|hour|stunden?", "µm": "micron", "%": "percent|pct"},
    **{"Å": "[aå]ngstr[oö]m", "dB": "decibel"},
}
_PRODUCTS = {("V", "/", "A"): "Ω", ("V", "/", "Ω"): "A", ("J", "/", "s"): "W"}
_PRODUCTS |= {("Ω", "·", "A"): "V", ("Ω", "·", "F"): "s", ("W", "·", "s"): "J"}
_PRODUCTS |= {("A", "·", "s"): "C"}
_WORD = re.compile(r"[°º]?[^\W\d_⁰¹²³⁴-⁹]+|℃|℉")
_TYPED_POWER = re.compile(
    r"(?<=[\w)])(?:\^|\*\*)(?:([-−]?\d\d?)(?![\w/]|\.\d)|[({]([-−]?\d\d?)[)}])"
    r"|(?<=[\w)])(?:\^|\*\*)([-−]?\d)(?=/[^\W\d]|/\()"
)
_BARE_POWER = re.compile(r"(?:(?<=[ms])|(?<=[^\W\d])(?=[-−]))([-−]?\d)(?![\w.])")
_ROOT = re.compile(r"([^\W\d_]+)\^(?:\(1/2\)|0\.5(?!\d))")
_FACTOR = re.compile(r"(°?[^\W\d_⁰¹²³⁴-⁹]+)([²³⁴-⁹]?)")
_MICRO = str.maketrans("uμK", "µµk")
_LONGEST = 60


class ShownUnit(NamedTuple):
    symbol: str = ""
    power: int = 0
    """It is 10 to this power of the data's unit."""

    def of(self, number: float) -> float:
        """From the data's unit into this one."""
        if not (self.power and math.isfinite(number)):
            return number
        return float(Decimal(repr(float(number))).scaleb(-self.power))

    @property
    def unsaid(self) -> "ShownUnit":
        """For numbers whose unit stands in a heading, or after another number."""
        return self._replace(symbol="")


def raised(text: str) -> str:
    """With ``T^2`` as T²."""
    return _TYPED_POWER.sub(_superscript, text)


def _superscript(found: re.Match[str]) -> str:
    return superscript(int(found[found.lastindex or 0].replace("−", "-")))


@lru_cache(maxsize=1024)
def unit_symbol(unit: str) -> str:
    """The same unit in print: s for second, µM for uM, m/s² for m/s^2 and s⁻¹ for 1/s."""
    if len(unit) > _LONGEST:
        return unit
    spelled = _WORD.sub(lambda word: _symbol(word[0]), _symbol(unit)).replace(" per ", "/")
    if all(map(is_unit, _WORD.findall(spelled))):
        unit = re.sub(r"(?<=[^\W\d]) ?[*⋅] ?(?=[^\W\d])", "·", spelled)
        unit = _BARE_POWER.sub(_superscript, unit) if is_unit(unit) else unit
    unit = _ROOT.sub(r"√\1", raised(unit))
    if below := re.fullmatch(r"1 ?/ ?(?:\(([^()]*)\)|([^·()]*))", unit):
        factors = [_FACTOR.fullmatch(each) for each in (below[1] or below[2] or "").split("·")]
        if all(factors):
            return "·".join(f"{it[1]}⁻{it[2] or '¹'}" for it in factors if it)
    return unit


def _symbol(word: str) -> str:
    """Case tells nothing in a name, but tells milli from mega in a prefix's own letter."""
    standard = standard_spelling(word)
    # °N and °2θ say more than °, and deg is a symbol in its own right.
    if standard != word and (standard != DEGREES or re.fullmatch(r"(?i)(?!deg$)[a-zé]+|.", word)):
        return standard
    for symbol, name in _UNPREFIXED_NAMES.items():
        if re.fullmatch(f"(?i:(?:{name})s?)", word):
            return symbol
    prefix = f"((?i:{'|'.join(_PREFIX_NAMES)})|[fpnuµμmkMG]|K(?=(?i:ohm)))?"
    for symbol, name in _NAMES.items():
        found = re.fullmatch(f"{prefix}(?i:(?:{name})s?)", word)
        # Msec is no megasecond.
        if found and (found[1] != "M" or symbol in ("Ω", "W", "Hz", "V", "Pa")):
            own = found[1] or ""
            return _PREFIX_NAMES.get(own.lower(), own.translate(_MICRO)) + symbol
    return f"µ{word[1:]}" if word[:1] in ("u", "μ") and word[1:] in _RANGES else word


def _split(symbol: str) -> tuple[int, str] | None:
    """The power of its prefix, and the unit without it, if that is surely an SI unit."""
    if symbol in _RANGES:
        return 0, symbol
    if symbol == "cm":
        return -2, "m"
    power, base = _POWERS.get(symbol[:1]), symbol[1:]
    if power is None or base not in _RANGES or symbol == "pH":
        return None
    return (power, base) if _RANGES[base][0] <= power <= _RANGES[base][1] else None


def simplified(unit: str) -> str:
    """The symbol of a fitted value's unit, under its own name if it has one: V/mA is kΩ."""
    symbol = unit_symbol(unit)
    found = re.fullmatch(r"(\w+)([/·])(\w+)", symbol)
    first, second = (_split(found[1]), _split(found[3])) if found else (None, None)
    if not (found and first and second):
        return symbol
    sign = found[2]
    named = _PRODUCTS.get((first[1], sign, second[1]))
    named = named or (_PRODUCTS.get((second[1], sign, first[1])) if sign == "·" else None)
    prefix = _PREFIXES.get(first[0] + (second[0] if sign == "·" else -second[0]))
    return prefix + named if named and prefix is not None and _split(prefix + named) else symbol


def prefixed(symbol: str, size: int) -> ShownUnit:
    """With the prefix that brings a number of about 10 ** ``size`` between 1 and 1000, if any.

    In a compound such as V/s or Pa·s, it goes on the first unit.
    """
    first = re.split("[/·]", symbol)[0]
    rest = symbol.removeprefix(first)
    if not (found := _split(first)) or not all(map(is_unit, _WORD.findall(rest))):
        return ShownUnit(symbol)
    own, base = found
    wanted, (least, most) = 3 * ((size + own) // 3), _RANGES[base]
    if base in _AMBIGUOUS and not own:
        most = -6
    if rest:
        least, most = max(least, _IN_A_COMPOUND[0]), min(most, _IN_A_COMPOUND[1])
    if not least <= wanted <= most or _PREFIXES[wanted] + base == "pH":
        return ShownUnit(symbol)
    return ShownUnit(_PREFIXES[wanted] + base + rest, wanted - own)
