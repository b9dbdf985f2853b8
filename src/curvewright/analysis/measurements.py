"""Numbers that were measured elsewhere, written as ``0.250 ± 0.002``."""

import math
import re
from typing import NamedTuple

from curvewright.errors import InputError

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+−]?\d+)?"
_PLUS_MINUS = r"(?:±|\+/?[-−])"
_PAIR = rf"({_NUMBER})\s*{_PLUS_MINUS}\s*({_NUMBER})(\s*%)?"
_WITH_POWER = re.compile(rf"\(\s*([-−]?)\s*{_PAIR}\s*\)[eE]([-+−]?\d+)")
_IN_FORMULA = re.compile(rf"(?<![\w.]){_PAIR}")
_ALONE = re.compile(rf"([-+−]?)\s*(?:{_PAIR}|({_NUMBER}))")


class Measurement(NamedTuple):
    value: float
    error: float = 0.0
    """One standard deviation."""


def _number(text: str) -> float:
    return float(text.replace("−", "-"))


def _measured(value: str, error: str, percent: str | None) -> Measurement:
    found = Measurement(_number(value), _number(error) * (_number(value) / 100 if percent else 1))
    if not math.isfinite(found.value + found.error):
        raise InputError(f"{value} ± {error} is too large a number.")
    return found


def _without_common_power(text: str) -> str:
    """Writes out ``(6.67 ± 0.02)e-11``."""

    def written_out(match: re.Match[str]) -> str:
        sign, value, error, percent, power = match.groups()
        value, error = (_number(f"1e{power}") * each for each in _measured(value, error, percent))
        return f"{sign}{value:.15g} ± {error:.15g}"

    return _WITH_POWER.sub(
        lambda match: written_out(match) if match[0] == text else f"({written_out(match)})", text
    )


def read_measured(text: str) -> Measurement:
    """A number, with or without an error."""
    if not (match := _ALONE.fullmatch(_without_common_power(text.strip()))):
        raise InputError(f"“{text.strip()}” is no number. Write it as 9.81, or as 9.81 ± 0.02.")
    sign, value, error, percent, plain = match.groups()
    found = _measured(plain or value, error or "0", percent)
    return found._replace(value=-found.value) if sign in ("-", "−") else found


def with_inputs_named(formula: str) -> tuple[str, dict[str, Measurement]]:
    """The formula with a name in place of each measurement, and what those names stand for.

    One that a statement repeats is the same measurement. Two statements hold two, however alike.
    """
    text, stem = _without_common_power(formula), "measured"
    while stem in text:
        stem += "_"
    names: dict[tuple[int, Measurement], str] = {}

    def named(match: re.Match[str]) -> str:
        found, statement = _measured(*match.groups()), len(re.findall("[;\n]", text[: match.end()]))
        if not found.error:
            return match[1]
        return f"({names.setdefault((statement, found), f'{stem}{len(names)}')})"

    plain = _IN_FORMULA.sub(named, text)
    if "±" in plain or "+/-" in plain:
        raise InputError("± goes between a number and its error, as in 0.250 ± 0.002.")
    return plain, {name: found for (_, found), name in names.items()}
