"""Writes values and calls as readable Python."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

_WIDTH = 99


class Code(str):
    """Goes into the script as it is. Every other string becomes a literal."""


def literal(value: Any, indent: int = 0) -> str:
    """Python for a value, broken over lines if it is long. Users' text is only ever a string."""
    if isinstance(value, Code):
        return value
    if isinstance(value, str):
        text = repr(str(value))
        return text if '"' in value or "'" in value else f'"{text[1:-1]}"'
    if isinstance(value, float):
        text = repr(float(value))
        return (
            text if math.isfinite(value) else text.replace("inf", "np.inf").replace("nan", "np.nan")
        )
    if isinstance(value, Mapping):
        items = [f"{literal(key)}: {literal(each, indent + 4)}" for key, each in value.items()]
        return _bracketed("{", items, "}", indent)
    if isinstance(value, list | tuple):
        opening, closing = "[]" if isinstance(value, list) else "()"
        return _bracketed(opening, [literal(each) for each in value], closing, indent)
    return repr(value)


def _bracketed(
    opening: str, items: list[str], closing: str, indent: int, packed: bool = False
) -> str:
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) + indent < _WIDTH - (0 if packed else 22) and "\n" not in line:
        return line
    margin, lines = " " * (indent + 4), [""]
    is_packed = packed or (len(items) > 8 and not opening.endswith("("))
    for item in items:
        if lines[-1] and (not is_packed or len(f"{margin}{lines[-1]} {item},") > _WIDTH):
            lines.append("")
        lines[-1] = f"{lines[-1]} {item},".lstrip()
    return "\n".join([opening, *(margin + each for each in lines), margin[4:] + closing])


def call(
    name: str, first: Sequence[Any], named: Mapping[str, Any], indent: int = 0, packed: bool = False
) -> Code:
    """If it is too long for a line, each argument gets one, unless they are to be ``packed``."""
    items = [literal(each, indent + 4) for each in first]
    items += [f"{key}={literal(each, indent + 4)}" for key, each in named.items()]
    return Code(_bracketed(f"{name}(", items, ")", indent, packed))
