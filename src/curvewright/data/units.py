"""Telling units from names, in headers and beside numbers."""

import re
import unicodedata

MULTIPLES = "1"
"""The unit of numbers that are written with bare SI prefixes."""

_PREFIXES = {"f": -15, "p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "c": -2, "d": -1}
_PREFIXES |= {"": 0, "h": 2, "k": 3, "M": 6, "G": 9, "T": 12}
_SYMBOLS = (
    "m s g A K mol cd Hz N Pa J W C V F Ω \u2126 Ohm ohm S Wb T H lm lx Bq Gy Sv eV L l M bar rad "
    "sr Ah Wh VA Nm Vs As Da Oe G Torr cal Ci sec Vpp Vrms"
)
_OTHER_SYMBOLS = "% ‰ ° º °C ºC °F °K ℃ Å \u212b h d AU U R cP P # ″"
_WORDS = (
    "min hr hour day week month year yr second minute secs sekunde millisecond microsecond usec "
    "msec volt millivolt amp ampere milliamp watt joule newton kelvin celsius fahrenheit pascal "
    "hertz ohm tesla gauss gram kilogram meter metre nanometer nanometre micrometer millimeter "
    "centimeter angstrom micron liter litre inch ft mile lb lbf kgf psi atm mmhg mph rpm deg degc "
    "degf degree grad radian db dbm dbv dbc dbi dba ppm ppb ppt percent pct count cts cps cpm "
    "a.u. a.u au arb arb. unit od rfu rlu mau emu px pixel bit byte lux rh ntu psu amu pc kpc mpc "
    "mag jy barn absorbance transmittance sequence channel cc sccm wt vol ang"
)
_QUALIFIER = r"(?:[ _]?(?:DC|AC|dc|ac|rms|RMS)| vs\.? .+)?"
_PREFIXED = rf"([{''.join(_PREFIXES)}]?)({'|'.join(_SYMBOLS.split())})"
_FACTOR = (
    rf"(?:[{''.join(_PREFIXES)}]?(?:{'|'.join(_SYMBOLS.split())})"
    rf"|{'|'.join(_OTHER_SYMBOLS.split())}|(?i:(?:{'|'.join(map(re.escape, _WORDS.split()))})s?))"
    r"(?:(?:\^|\*\*)[({]?[-−]?[\d.]+[)}]?|[-−]?[1-4]|⁻?[¹²³⁴])?"
)
_UNIT = re.compile(
    rf"(?:1 ?/ ?|/|10\^?-?\d+ ?|% ?|° )?{_FACTOR}(?:(?: ?[/*·⋅.] ?| |-)\(?{_FACTOR}\)?){{0,5}}"
    rf"{_QUALIFIER}|h{{1,2}}:mm?(?::ss?)?|m(?:m|in)?:s(?:s|ec)?"
)
_BRACKETED = re.compile(r"\[([^\[\]]*)\]|\(((?:[^()]|\([^()]*\))*)\)|\{([^{}]*)\}")
_FUNCTION = re.compile(r"(?i:(?:^|[^a-z])(?:re|im|ln|lg|log\d*|exp|sqrt|sin|cos|tan)) ?$|^[uσΔδ]$")
_BEFORE_A_UNIT = re.compile(r" ?/ ?| in |, ")


def is_unit(text: str) -> bool:
    return len(text) < 40 and _UNIT.fullmatch(text) is not None


def unwrap(text: str) -> str:
    """The text inside its brackets, if it is all in brackets."""
    found = _BRACKETED.fullmatch(text)
    return found[found.lastindex or 0].strip() if found else text


def is_multiplier(text: str) -> bool:
    """Whether a letter after a number can only be an SI prefix, as in 4.7k (m and M are units)."""
    return text in tuple("pnuµμk")


def conversion(unit: str, to: str) -> float | None:
    """The factor between units that differ at most by an SI prefix, such as 1000 for V to mV."""
    if unit == to:
        return 1.0
    if to == MULTIPLES:
        return 10.0 ** _PREFIXES[unit] if unit in _PREFIXES else None
    source, target = (re.fullmatch(f"{_PREFIXED}({_QUALIFIER})", text) for text in (unit, to))
    if source and target and source.group(2, 3) == target.group(2, 3):
        return 10.0 ** (_PREFIXES[source[1]] - _PREFIXES[target[1]])
    return None


def split_title(title: str) -> tuple[str, str]:
    """A column's name and unit: ``t (ms)`` and ``U/V`` have a unit, ``Re(Z)`` and ``1/T`` none."""
    title = re.sub("[（）［］]", lambda found: unicodedata.normalize("NFKC", found[0]), title)
    title = " ".join(title.split())
    for found in reversed(list(_BRACKETED.finditer(title))):
        before, unit, after = title[: found.start()], unwrap(found[0]), title[found.end() :]
        name = f"{before.rstrip(' /_,')} {after.strip()}".strip()
        square = found[0][0] == "[" and not unit.isdigit() and not after.startswith("/")
        known = (is_unit(unit) or not unit) and not after.lstrip().startswith("/")
        is_argument = _FUNCTION.search(before) and not (square and before.endswith(" "))
        if before and (square or known) and not is_argument:
            return name, unit
    for found in _BEFORE_A_UNIT.finditer(title):
        name, unit = title[: found.start()], title[found.end() :]
        if is_unit(unit) and any(map(str.isalpha, name)) and name.count("(") == name.count(")"):
            return name, unit
    return title, ""
