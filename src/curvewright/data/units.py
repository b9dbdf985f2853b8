"""Telling units from names, in headers and beside numbers."""

import re
import unicodedata

from curvewright.data.scales import CELSIUS, DEGREES, FAHRENHEIT, KELVIN, SPELLINGS

MULTIPLES = "1"
"""The unit of numbers that are written with bare SI prefixes."""

_PREFIXES = {"f": -15, "p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "c": -2, "d": -1}
_PREFIXES |= {"": 0, "h": 2, "k": 3, "M": 6, "G": 9, "T": 12}
_SYMBOLS = (
    "m s g A K mol cd Hz N Pa J W C V F Ω \u2126 Ohm ohm S Wb T H lm lx Bq Gy Sv eV L l M bar rad "
    "sr Ah Wh VA Nm Vs As Da Oe G Torr cal Ci sec Vpp Vrms"
)
_OTHER_SYMBOLS = "% ‰ ° º Å \u212b h d AU U R cP P # ″"
_WORDS = (
    "min hr hour day week month year yr second minute secs sekunde millisecond microsecond usec "
    "msec volt millivolt amp ampere milliamp watt joule newton pascal "
    "hertz ohm tesla gauss gram kilogram meter metre nanometer nanometre micrometer millimeter "
    "centimeter angstrom micron liter litre inch ft mile lb lbf kgf psi atm mmhg mph rpm deg mdeg "
    "degree grad radian db dbm dbv dbc dbi dba ppm ppb ppt percent pct count cts cps cpm "
    "a.u. a.u au arb arb. unit od rfu rlu mau emu px pixel bit byte lux rh ntu psu amu pc kpc mpc "
    "mag jy barn absorbance transmittance sequence channel cc sccm wt vol ang"
)
_TEMPERATURES = "|".join(SPELLINGS[scale] for scale in (CELSIUS, FAHRENHEIT, KELVIN))
_QUALIFIER = r"(?:[ _]?(?:DC|AC|dc|ac|rms|RMS|STP)| vs\.? .+)?"
_PREFIXED = rf"([{''.join(_PREFIXES)}]?)({'|'.join(_SYMBOLS.split())})"
_FACTOR = (
    rf"(?:[{''.join(_PREFIXES)}]?(?:{'|'.join(_SYMBOLS.split())})"
    rf"|{_TEMPERATURES}|{'|'.join(_OTHER_SYMBOLS.split())}"
    rf"|(?i:(?:{'|'.join(map(re.escape, _WORDS.split()))})s?))"
    r"(?:(?:\^|\*\*)[({]?[-−]?[\d.]+[)}]?|[-−]?[1-4]|⁻?[¹²³⁴])?"
)
# This takes long to compile, which is left to its first use.
_UNIT = (
    rf"(?:1 ?/ ?|/|10\^?-?\d+ ?|% ?|° )?{_FACTOR}(?:(?: ?[/*·⋅.] ?| |-)\(?{_FACTOR}\)?){{0,5}}"
    rf"{_QUALIFIER}|h{{1,2}}:m(?:m|in)?(?::ss?)?|m(?:m|in)?:s(?:s|ec)?"
)
_OFTEN_MEGA = ("Hz", "Ω", "\u2126", "Ohm", "ohm")
_SYNONYMS = {
    "Ω": "[Oo]hms?|\u2126",
    "K": f"{SPELLINGS[CELSIUS]}|{SPELLINGS[KELVIN]}",
    "°F": SPELLINGS[FAHRENHEIT],
    "°": SPELLINGS[DEGREES],
    "s": "sec(?:ond)?s?",
    "V": "[Vv]olts?",
    "L": "(?<![a-z]{2})l",
}
_SYNONYM = "|".join(rf"({spellings})(?![a-z])" for spellings in _SYNONYMS.values())
_BRACKETED = re.compile(r"\[([^\[\]]*)\]|\(((?:[^()]|\([^()]*\))*)\)|\{([^{}]*)\}")
_FUNCTION = re.compile(r"(?i:(?:^|[^a-z])(?:re|im|ln|lg|log\d*|exp|sqrt|sin|cos|tan)) ?$|^[uσΔδ]$")
# After a word, these are units, where ``Time t/s`` is a symbol and its unit.
_RATIO_AT_THE_END = re.compile(
    r"(?<=\S) ((?:[kcmµu]?m/(?:s|h|min)|[kmµu]?W/c?m|[kmµu]?g/(?:[md]?[Ll]|c?m|mol|kg)"
    r"|s?[mµu]?[Ll]n?/(?:min|h|s)|[mµu]?mol/(?:m?[Ll]|k?g)|k?J/(?:mol|k?g))\^?[23²³]?)$"
)
_BEFORE_A_UNIT = re.compile(r" ?/ ?| in |, ")


def is_unit(text: str) -> bool:
    return len(text) < 40 and re.fullmatch(_UNIT, text) is not None


def unwrap(text: str) -> str:
    """The text inside its brackets, if it is all in brackets."""
    found = _BRACKETED.fullmatch(text)
    return found[found.lastindex or 0].strip() if found else text


def is_multiplier(text: str) -> bool:
    """Whether a letter after a number can only be an SI prefix, as in 4.7k (m and M are units)."""
    return text in tuple("pnuµμk")


def could_be_prefix(text: str) -> bool:
    """Beside 4.7k, the letters in 1M and 10K are prefixes too."""
    return text in _PREFIXES or text == "K"


def without_prefix(unit: str) -> str:
    found = re.fullmatch(_PREFIXED, unit)
    return found[2] if found else unit


def prefix_conversion(prefix: str, to: str) -> float | None:
    """The factor for a prefix that was written without its unit, as in 5k among Hz and kHz."""
    target = re.fullmatch(_PREFIXED, to)
    if target and (is_multiplier(prefix) or (prefix == "M" and target[2] in _OFTEN_MEGA)):
        return conversion(prefix + target[2], to)
    return None


def conversion(unit: str, to: str) -> float | None:
    """The factor between units that differ at most by an SI prefix, such as 1000 for V to mV."""
    if unit == to:
        return 1.0
    if to == MULTIPLES:
        return 10.0 ** _PREFIXES[unit.replace("K", "k")] if could_be_prefix(unit) else None
    source, target = (re.fullmatch(f"{_PREFIXED}({_QUALIFIER})", text) for text in (unit, to))
    if source and target and source.group(2, 3) == target.group(2, 3):
        return 10.0 ** (_PREFIXES[source[1]] - _PREFIXES[target[1]])
    return None


def difference_conversion(unit: str, to: str) -> float | None:
    """Like ``conversion``, for differences: K is as good as °C. Also for mm/s and cm²."""
    plain = [re.sub(_SYNONYM, _as_symbol, text.lstrip("± ")) for text in (unit, to)]
    source, target = (re.split(r" ?([/*·⋅]) ?", text) for text in plain)
    if len(source) != len(target) or source[1::2] != target[1::2]:
        return None
    total = 1.0
    for sign, *pair in zip(["", *source[1::2]], source[::2], target[::2], strict=True):
        (own, power), (wanted, wanted_power) = map(_base_and_power, pair)
        is_one_word = len(own) > 3 and own.lower() == wanted.lower()
        factor = conversion(own, wanted) or (1.0 if is_one_word else None)
        if factor is None or power != wanted_power:
            return None
        total *= factor ** (-power if sign == "/" else power)
    return total


def _as_symbol(found: re.Match[str]) -> str:
    return list(_SYNONYMS)[(found.lastindex or 1) - 1]


def _base_and_power(factor: str) -> tuple[str, int]:
    plain = unicodedata.normalize("NFKC", factor).replace("−", "-")
    found = re.fullmatch(r"([^\W\d]+)\^?(-?\d)", plain)
    return (found[1], int(found[2])) if found else (factor, 1)


def split_title(title: str) -> tuple[str, str]:
    """A column's name and unit: ``t (ms)`` and ``U/V`` have a unit, ``Re(Z)`` and ``1/T`` none."""
    title = re.sub("[（）［］]", lambda found: unicodedata.normalize("NFKC", found[0]), title)
    title = re.sub(r"^<(\w+)>$", r"\1", " ".join(title.split()))
    if found := _RATIO_AT_THE_END.search(title):
        return re.sub(r"(?: ?[/,]| in)$", "", title[: found.start()]), found[1]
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


def units_in(line: str, separator: str) -> list[str]:
    """The unit of each title in a line, or the cells themselves if all are units."""
    text = line[:2000].lstrip("#%/! ").replace('"', "")
    if separator == " ":
        text, separator = re.sub(r"(?<![)\] ]) +(?=[(\[])", "", text), r"\s+"
    else:
        separator = re.escape(separator)
    cells = [cell.strip() for cell in re.split(separator, text.strip())]
    bare = [unwrap(cell) for cell in cells]
    if all(is_unit(unit) or not unit.strip("-") for unit in bare):
        return bare
    return [split_title(cell)[1] for cell in cells]
