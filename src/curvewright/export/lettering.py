"""Text for a matplotlib figure: users' words stay words, in whatever script they are written."""

import textwrap
from collections.abc import Iterable
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.offsetbox import TextArea

FAMILY = "DejaVu Sans"
"""Ships with matplotlib, and covers Latin, Greek and Cyrillic."""


def plain(text: str) -> str:
    """Without line breaks or control characters, which an SVG file may not hold."""
    return "".join(each if each.isprintable() else " " for each in text)


def words(text: str, **style: Any) -> TextArea:
    return TextArea(plain(text), textprops={"parse_math": False, **style})


def paragraph(text: str, letters: int, **style: Any) -> list[TextArea]:
    return [words(line, **style) for line in textwrap.wrap(text, letters)]


def mathematics(latex: str) -> TextArea:
    return TextArea(f"${latex}$", textprops={"parse_math": True})


def has_letters_for(text: str) -> bool:
    """Whether the formula typesetter, which knows only the one family, can draw this."""
    return not _missing(text, _main_font())


def families_for(texts: Iterable[str]) -> list[str]:
    """Our family, then installed ones for the characters that it lacks."""
    missing = _missing(plain("".join(texts)), _main_font())
    families = [FAMILY]
    upright = (
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
    )
    for font in sorted(upright, key=lambda font: ("Sans" not in font.name, font.name)):
        if not missing:
            break
        try:
            still_missing = _missing("".join(missing), font.fname)
        except (OSError, RuntimeError):
            continue
        if still_missing != missing:
            families.append(font.name)
            missing = still_missing
    return families


@cache
def _main_font() -> str:
    return font_manager.findfont(font_manager.FontProperties(family=FAMILY))


def _missing(text: str, font_path: str) -> set[str]:
    font = font_manager.get_font(font_path)
    return {each for each in set(text) if not font.get_char_index(ord(each))}
