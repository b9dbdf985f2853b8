"""Reads the values of options. Each raises ``InputError`` with the option's name."""

import math
import re

from curvewright.errors import InputError
from curvewright.models.language.tokens import parameter_name
from curvewright.project.by_name import number


def share(text: str, option: str) -> float:
    """``0.02`` or ``2%``."""
    return number(text.removesuffix("%"), option) / (100 if text.endswith("%") else 1)


def with_error(text: str) -> tuple[str, str | None]:
    """The two parts of ``9.81±0.02``, ``9.81+-0.02`` or ``9.81+/-0.02``."""
    value, *error = re.split(r"\s*(?:±|\+/?-)\s*", text, maxsplit=1)
    return value, error[0] if error else None


def interval(text: str, option: str) -> tuple[float, float]:
    """``LOW:HIGH``, where either may be left out."""
    low, colon, high = text.partition(":")
    if not colon:
        raise InputError(f"{option} needs LOW:HIGH, not “{text}”.")
    return (
        number(low, option) if low.strip() else -math.inf,
        number(high, option) if high.strip() else math.inf,
    )


def assignments(texts: list[str], option: str) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    for name, equals, _ in pairs:
        if not equals:
            raise InputError(f"{option} needs NAME=VALUE, not “{name}”.")
    return {parameter_name(name): value for name, _, value in pairs}
