"""Chooses the fonts of a figure, and finds others for the letters that they lack."""

import logging
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from matplotlib import font_manager

from curvewright.plotting.font_names import FAMILY as FAMILY
from curvewright.wording.direction import has_right_to_left

# It would complain that a fallback font has no bold, though the regular one then serves.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)

_HELVETICAS = ("Arial", "Helvetica", "Liberation Sans", "Arimo", "Nimbus Sans")
_TIMES = ("Times New Roman", "Times", "Liberation Serif", "Tinos", "Nimbus Roman", "STIXGeneral")
_ALIKE = (_HELVETICAS, _TIMES, ("Calibri", "Carlito"), ("Cambria", "Caladea", "STIXGeneral"))
_MATHS = {FAMILY: "dejavusans", "DejaVu Serif": "dejavuserif", "STIXGeneral": "stix"}
_NO_TEXT = ("Last Resort", "cm", "STIXNonUnicode", "STIXSize")
"""These have other shapes than the letters that they claim."""


def installed(family: str) -> str:
    """That family, or else the nearest one that this computer has."""
    names = {font.name.casefold(): font.name for font in _upright()}
    wanted = family.strip().casefold()
    alike = next((each for each in _ALIKE if wanted in map(str.casefold, each)), ())
    return next((names[it] for it in map(str.casefold, (wanted, *alike)) if it in names), FAMILY)


def is_serif(family: str) -> bool:
    return family in (*_TIMES, "DejaVu Serif", "Cambria", "Caladea")


def maths_settings(family: str) -> dict[str, Any]:
    """Maths takes its letters from the family, and the signs that this lacks from STIX."""
    if family in _MATHS:
        return {"mathtext.fontset": _MATHS[family]}
    name = re.sub(r"[\\\-:,]", r"\\\g<0>", family)
    looks = {"rm": "", "sf": "", "it": ":italic", "cal": ":italic", "bf": ":bold"}
    looks["bfit"] = ":italic:bold"
    return {
        "mathtext.fontset": "custom",
        "mathtext.fallback": "stix" if is_serif(family) else "stixsans",
        **{f"mathtext.{key}": name + look for key, look in looks.items()},
    }


def families_for(texts: Iterable[str], family: str = FAMILY) -> list[str]:
    """That family, then installed ones for the letters that it lacks."""
    others = (_family_with(each) for each in sorted(lacking("".join(texts), font_file(family))))
    return list(dict.fromkeys([family, *filter(None, others)]))


def without_font(text: str) -> set[str]:
    """The letters that no font on this computer has."""
    return {each for each in lacking(text, font_file()) if not _family_with(each)}


def has_letters_for(text: str) -> bool:
    """Whether the formula typesetter, which knows one family and one direction, can draw this."""
    files = font_file(), font_file(style="oblique")
    return not (has_right_to_left(text) or any(lacking(text, each) for each in files))


@cache
def font_file(family: str = FAMILY, **look: Any) -> str:
    return font_manager.findfont(font_manager.FontProperties(family=[family], **look))


def lacking(text: str, font_path: str) -> set[str]:
    font = font_manager.get_font(font_path)
    return {it for it in set(text) if it.isprintable() and not font.get_char_index(ord(it))}


@cache
def _upright() -> list[font_manager.FontEntry]:
    fonts = (
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and not font.name.startswith(_NO_TEXT)
    )
    return sorted(fonts, key=lambda it: (it.name != FAMILY, "Sans" not in it.name, it.name))


@cache
def _letters_of(family: str) -> frozenset[int]:
    try:
        font = font_manager.get_font(font_file(family))
    except (OSError, RuntimeError):
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())


@cache
def _family_with(letter: str) -> str:
    return next((it.name for it in _upright() if ord(letter) in _letters_of(it.name)), "")
