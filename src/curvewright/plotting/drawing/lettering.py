"""Text for a matplotlib figure: users' words stay words, in whatever script they are written."""

import logging
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.backend_bases import RendererBase
from matplotlib.offsetbox import TextArea
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox

from curvewright.wording.text import one_line

# It would complain that a fallback font has no bold, though the regular one then serves.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

FAMILY = "DejaVu Sans"
"""Ships with matplotlib, and covers Latin, Greek and Cyrillic."""
_NO_BREAK = "\xa0"
_UNBROKEN = re.compile(" ([±×=<>]) ")


class _Steady(TextArea):
    """Keeps the size that was first measured.

    Each format rounds a line's height in its own way, by enough to push a long box off the page.
    """

    _points: Bbox | None = None

    def get_bbox(self, renderer: RendererBase) -> Bbox:
        scale = float(np.asarray(renderer.points_to_pixels(1.0)))
        if self._points is None:
            self._points = Bbox(super().get_bbox(renderer).get_points() / scale)
        return Bbox(self._points.get_points() * scale)


def words(text: str, **style: Any) -> TextArea:
    return _Steady(one_line(text), textprops={"parse_math": False, **style})


def width_of(text: str, size: float, weight: str = "normal") -> float:
    """In points, in the fonts that are in effect."""
    return size * sum(_advance(each, weight, tuple(rcParams["font.family"])) for each in text)


@cache
def _advance(letter: str, weight: str, families: tuple[str, ...]) -> float:
    """Of the font's size. Two bars give a space, which has no ink, something to lie between."""
    font = font_manager.FontProperties(family=list(families), weight=weight, size=1)
    measure = text_to_path.get_text_width_height_descent
    return measure(f"|{letter}|", font, False)[0] - measure("||", font, False)[0]


def wrapped(
    text: str, width: float, size: float, *, weight: str = "normal", most: int | None = None
) -> list[str]:
    """Broken at spaces, and within a word that is longer than a line."""
    lines, line, used = [], "", 0.0
    for letter in _UNBROKEN.sub(rf"{_NO_BREAK}\1{_NO_BREAK}", " ".join(one_line(text).split())):
        step = width_of(letter, size, weight)
        if line and used + step > width and letter != " ":
            # A value parts from its error sooner than from its own last digits.
            done, space, rest = line.rpartition(" " if " " in line else _NO_BREAK)
            lines.append(done if space else line)
            line = rest if space else ""
            used = width_of(line, size, weight)
            if len(lines) == most:
                line = f"{lines.pop()[:-1]}…"
                break
        line, used = line + letter, used + step
    return [one_line(each) for each in (*lines, line)]


def paragraph(
    text: str, width: float, size: float, most: int | None = None, **style: Any
) -> list[TextArea]:
    lines = wrapped(text, width, size, weight=style.get("weight", "normal"), most=most)
    return [words(line, **style) for line in lines]


def mathematics(latex: str) -> TextArea:
    return _Steady(f"${latex}$", textprops={"parse_math": True})


def has_letters_for(text: str) -> bool:
    """Whether the formula typesetter, which knows only the one family, can draw this."""
    return not (_missing(text, font_file()) or _missing(text, font_file(style="oblique")))


def families_for(texts: Iterable[str]) -> list[str]:
    """Our family, then installed ones for the characters that it lacks."""
    missing = _missing(one_line("".join(texts)), font_file())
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


def fallbacks_in_effect() -> list[str]:
    return [each for each in rcParams["font.family"] if each not in (FAMILY, "sans-serif")]


def without_font(text: str) -> set[str]:
    """The letters that none of the fonts in effect has."""
    missing = (_missing(text, font_file(each)) for each in (FAMILY, *fallbacks_in_effect()))
    return set.intersection(*missing)


@cache
def font_file(family: str = FAMILY, **look: Any) -> str:
    return font_manager.findfont(font_manager.FontProperties(family=[family], **look))


def _missing(text: str, font_path: str) -> set[str]:
    font = font_manager.get_font(font_path)
    return {each for each in set(text) if not font.get_char_index(ord(each))}
