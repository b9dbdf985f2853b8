"""Numbers as a physicist writes them."""

import math
from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Context, Decimal
from typing import NamedTuple

from curvewright.models.units.inference import superscript

_DECIMALS = Context(prec=60, rounding=ROUND_HALF_EVEN)
_SIGNIFICANT = 15
_WIDEST_SHIFT = 7


class Rounded(NamedTuple):
    """(value ± error) × 10^exponent. ``error`` is empty where there is none."""

    value: str
    error: str
    exponent: int

    def __str__(self) -> str:
        text = f"{self.value} ± {self.error}" if self.error else self.value
        if self.exponent:
            power = superscript(self.exponent)
            text = f"({text}) × 10{power}" if self.error else f"{text} × 10{power}"
        return text.replace("-", "−")

    def latex(self) -> str:
        text = rf"{self.value} \pm {self.error}" if self.error else self.value
        if self.exponent:
            text = (f"({text})" if self.error else text) + rf" \times 10^{{{self.exponent}}}"
        return text


def rounded(value: float, error: float = math.nan, digits: int = 6) -> Rounded:
    """The error to two digits, and the value to the same place. With no error, to ``digits``."""
    if not math.isfinite(value):
        return Rounded("undefined" if math.isnan(value) else "∞" if value > 0 else "-∞", "", 0)
    if not 0 < error < math.inf:
        plain = Decimal(f"{value:.{digits}g}") + 0
        exponent = plain.adjusted() if plain and not -4 <= plain.adjusted() < 6 else 0
        return Rounded(f"{plain.scaleb(-exponent).normalize():f}", "", exponent)
    spread = Decimal(f"{error:.1e}")
    size = max(spread, abs(Decimal(value))).adjusted()
    last_place = max(spread.adjusted() - 1, size - _SIGNIFICANT)
    quantum = Decimal(1).scaleb(last_place)
    centre = _DECIMALS.plus(Decimal(value).quantize(quantum, context=_DECIMALS))
    spread = max(spread.quantize(quantum, context=_DECIMALS), quantum)
    size = max(spread, abs(centre)).adjusted()
    exponent = size if size < -3 or last_place > 1 or size > 9 else 0
    return Rounded(f"{centre.scaleb(-exponent):f}", f"{spread.scaleb(-exponent):f}", exponent)


def alike(numbers: Sequence[Rounded]) -> list[Rounded]:
    """For one column of a table: all in one notation, unless their sizes are far apart."""
    powers = {each.exponent for each in numbers}
    if len(powers) < 2 or max(powers) - min(powers) > _WIDEST_SHIFT:
        return list(numbers)
    power = 0 if 0 in powers else max(powers)

    def moved(digits: str, places: int) -> str:
        return f"{Decimal(digits).scaleb(places):f}" if digits[-1:].isdigit() else digits

    return [
        Rounded(moved(value, own - power), moved(error, own - power), power)
        for value, error, own in numbers
    ]


def quantity(value: float, error: float = math.nan, unit: str = "") -> str:
    """Such as ``59.88 ± 0.30 m``."""
    return with_unit(rounded(value, error), unit)


def with_unit(number: Rounded, unit: str) -> str:
    return f"{number} {unit[1:] if unit.startswith('1/') else unit}".rstrip()


def error_text(error: float) -> str:
    """By itself, to two digits."""
    both = rounded(0.0, error)
    return str(Rounded(both.error, "", both.exponent) if both.error else rounded(error))


def lopsided(value: float, minus: float, plus: float, unit: str = "") -> str:
    """Such as ``1.60 +0.12 −0.10 s``, with all three to the same place."""
    sizes = [abs(each) for each in (minus, plus) if 0 < abs(each) < math.inf]
    if not sizes:
        centre, sides = rounded(value), [rounded(each).value for each in (plus, -minus)]
    else:
        centre = rounded(value, max(min(sizes), max(sizes) / 1000))
        scaled = (Decimal(each).scaleb(-centre.exponent) for each in (plus, -minus))
        # An error such as 230 ends at the tens, which its digits do not show.
        is_in_tens = "." not in centre.error and len(centre.error) > 2
        places = -1 if is_in_tens else len(centre.error.partition(".")[2])
        sides = [
            f"{round(each, places):f}" if each.is_finite() else rounded(float(each)).value
            for each in scaled
        ]
    upper = sides[0] if sides[0].startswith("-") else f"+{sides[0]}"
    lower = f"+{sides[1]}" if minus < 0 else f"-{sides[1].removeprefix('-')}"
    text = f"{centre.value} {upper} {lower}"
    return with_unit(Rounded(f"({text})" if centre.exponent else text, "", centre.exponent), unit)


def chi2_text(chi2: float) -> str:
    if 10 <= chi2 < 1e5:
        return f"{chi2:.1f}"
    return f"{chi2:.0f}" if 10 <= chi2 < 1e9 else str(rounded(chi2, digits=3))


def correlation_text(value: float) -> str:
    """Two places, or more where those would pass a strong correlation off as a perfect one."""
    places = next((n for n in (2, 3, 4) if abs(round(value, n)) < 1), 2)
    return f"{round(value, places) + 0:+.{places}f}".replace("-", "−")
