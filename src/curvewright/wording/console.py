"""Prints to a terminal or a pipe whose encoding lacks some signs, as cp1252 lacks − and χ."""

import re
import sys
import unicodedata

from curvewright.files import readable

_SIGNS = {
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("·⋅∗★", "*"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("‘’′", "'"),
    **{"±": "+/-", "×": "x", "÷": "/", "⁄": "/", "√": "sqrt", "∞": "inf", "∝": "~", "≈": "~"},
    **{"≤": "<=", "≥": ">=", "←": "<-", "→": "->", "▸": ">", "°": "deg", "∆": "Delta"},
    **{"µ": "u", "λ": "lambda", "Λ": "Lambda", "ß": "ss"},
}
_POWER_OR_SIGN = re.compile(r"([⁺⁻⁰¹²³⁴-⁹]+)|[^\x00-\x7f]")
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")


def show(text: str) -> None:
    """Like ``print``, but whatever the output cannot carry is spelled out."""
    print(printable(text, getattr(sys.stdout, "encoding", None)))


def printable(text: str, encoding: str | None) -> str:
    """With ``chi`` for χ, ``-`` for − and ``^-1`` for ⁻¹, where the encoding lacks them."""
    codec = encoding or "utf-8"

    def carried(found: re.Match[str]) -> str:
        if found[0].encode(codec, "ignore").decode(codec) == found[0]:
            return found[0]
        return ("^" if found[1] else "") + "".join(map(_in_ascii, found[0]))

    return _POWER_OR_SIGN.sub(carried, readable(text))


def _in_ascii(sign: str) -> str:
    if sign.isascii() or sign in _SIGNS:
        return _SIGNS.get(sign, sign)
    if (parts := unicodedata.normalize("NFKD", sign)) != sign:
        return "".join(_in_ascii(each) for each in parts if not unicodedata.combining(each))
    if letter := _GREEK.fullmatch(unicodedata.name(sign, "")):
        return letter[2].lower() if letter[1] == "SMALL" else letter[2].capitalize()
    return sign.encode("ascii", "backslashreplace").decode()
