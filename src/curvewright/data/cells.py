"""The one place where a typed, pasted or stored cell becomes a number."""

import re
from functools import cache

_SIGNS = str.maketrans("−–‐‑﹣－＋⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺\u00a0\u202f\u2009’", "------+0123456789-+   '")
_POWER_OF_TEN = re.compile(r"\s*[×x*·⋅]\s*10(?:\^|\*\*|(?=[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]))[({]?([^)}]+)[)}]?$")
_NOT_FINITE = re.compile(r"([+-]?)(?:(inf|infinity|∞|1[.,]#inf0*)|nan)", re.IGNORECASE)


def parse_number(text: str, decimal: str | None = None) -> float | None:
    """The number that a cell spells, or None if it spells none.

    ``decimal`` is the decimal mark, where it is known; the other mark may then only group
    thousands. Where it is not known, a lone comma or point is the decimal mark.
    """
    text = text.strip()
    if "10" in text:
        text = _POWER_OF_TEN.sub(r"e\1", text)
    if not text.isascii():
        text = text.translate(_SIGNS)
    for mark in decimal or (",." if "," in text else ".,"):
        if found := _number_pattern(mark).fullmatch(text):
            sign, whole, fraction, exponent = found.group("sign", "whole", "fraction", "exponent")
            if found["group"]:
                whole = whole.replace(found["group"], "")
            return float(f"{sign}{whole or 0}.{fraction or 0}e{exponent or 0}")
    if found := _NOT_FINITE.fullmatch(text):
        return float(found[1] + ("inf" if found[2] else "nan"))
    return None


@cache
def _number_pattern(decimal: str) -> re.Pattern[str]:
    other = "," if decimal == "." else "."
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{other}' ])\d{{3}}(?:(?P=group)\d{{3}})*"
    return re.compile(
        rf"(?P<sign>[+-]?) ?(?=[{decimal}]?\d)(?P<whole>\d*|{grouped})"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?:[eEdD](?P<exponent>[+-]?\d+))?",
        re.ASCII,
    )
