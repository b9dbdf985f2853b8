"""Numbers as a physicist writes them."""

import math
from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Context, Decimal
from typing import NamedTuple

from curvewright.fitting.result import ErrorSource, FitResult, Joint
from curvewright.models.units import superscript

_DECIMALS = Context(prec=60, rounding=ROUND_HALF_EVEN)
_SIGNIFICANT = 15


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


def quantity(value: float, error: float = math.nan, unit: str = "") -> str:
    """Such as ``59.88 ± 0.30 m``."""
    unit = unit[1:] if unit.startswith("1/") else unit
    return f"{rounded(value, error)} {unit}".rstrip()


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
        places = len(centre.error.partition(".")[2])
        scaled = (Decimal(each).scaleb(-centre.exponent) for each in (plus, -minus))
        sides = [f"{each:.{places}f}".replace("Infinity", "∞") for each in scaled]
    upper = sides[0] if sides[0].startswith("-") else f"+{sides[0]}"
    lower = f"+{sides[1]}" if minus < 0 else f"-{sides[1].removeprefix('-')}"
    text = f"{centre.value} {upper} {lower}"
    text = str(Rounded(f"({text})" if centre.exponent else text, "", centre.exponent))
    return f"{text} {unit[1:] if unit.startswith('1/') else unit}".rstrip()


def chi2_text(chi2: float) -> str:
    if 10 <= chi2 < 1e5:
        return f"{chi2:.1f}"
    return f"{chi2:.0f}" if 10 <= chi2 < 1e9 else str(rounded(chi2, digits=3))


def sharing_text(joint: Joint) -> str:
    return f"Global fit of {joint.datasets:,} data sets. Shared: {', '.join(joint.shared)}"


def goodness_text(result: FitResult) -> str:
    """Such as ``χ²/dof = 37.9/46 = 0.82``, or the scatter where χ² has no scale of its own."""
    if not math.isfinite(result.chi2):
        return f"{result.cost_name} is not finite"
    if result.loss:
        return f"{result.loss.capitalize()} loss = {chi2_text(result.chi2)}, {result.dof} dof"
    if result.penalty is not None and result.alpha is not None:
        alpha = rounded(result.alpha, digits=3)
        return f"χ² = {chi2_text(result.chi2)}, {result.penalty} α = {alpha}"
    if result.error_source != ErrorSource.SCATTER:
        text = f"{result.cost_name}/dof = {chi2_text(result.chi2)}/{result.dof}"
        if not result.dof:
            return text
        ratio = result.chi2 / result.dof
        return f"{text} = {f'{ratio:.2f}' if 0.1 <= ratio < 1e3 else rounded(ratio, digits=2)}"
    return f"Σ residuals² = {chi2_text(result.chi2)}, {result.dof} dof"


def held_out_text(result: FitResult) -> str:
    """Empty if no points were held out."""
    if (errors := result.held_out) is None:
        return ""
    training, test = (rounded(each, digits=3) for each in (errors.training, errors.test))
    return f"Mean squared error: {training} training, {test} test"


def error_source_text(result: FitResult) -> str:
    if result.noise == "gaussian":
        return ERROR_SOURCES[result.error_source]
    rescaled = ", rescaled to the scatter" * (result.error_source == ErrorSource.RESCALED)
    kind = "Poisson" if result.noise == "poisson" else "binomial"
    return f"Errors are from {kind} statistics{rescaled}."


ERROR_SOURCES = {
    ErrorSource.GIVEN: "Errors are from the given uncertainties, taken as true.",
    ErrorSource.RESCALED: "Errors are from the given uncertainties, rescaled by √(χ²/dof).",
    ErrorSource.SCATTER: "Errors are from the scatter of the points about the curve.",
    ErrorSource.NONE: "No errors are quoted, since a penalty biases the coefficients.",
}


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table as lines of text."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
