"""Typesets formulas with matplotlib, on any thread."""

import sys
import threading
from contextlib import suppress
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

_USES_OF_A_FONT = 30


def _empty_cache(module: str, function: str) -> None:
    """matplotlib has no public way. The caches are only missed if a later version moves them."""
    with suppress(KeyError, AttributeError):
        attrgetter(function)(sys.modules[f"matplotlib.{module}"]).cache_clear()


class _TidyLock:
    """Left alone, matplotlib keeps the open font files of every formula that has a bracket, and
    each font keeps every glyph that a formula has taken from it.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._uses = 0

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._uses += 1
        _empty_cache("_mathtext", "StixFonts.get_sized_alternatives_for_symbol")
        _empty_cache("mathtext", "MathTextParser._parse_cached")
        if self._uses % _USES_OF_A_FONT == 0:
            _empty_cache("font_manager", "_get_font")
        self._lock.release()


LOCK = _TidyLock()
"""Held for every use of matplotlib, whose parser, fonts and settings are shared by all threads.

An export holds it for about a second, so the GUI thread should never wait for it.
"""

FONT_SET = "dejavusans"


def render_formula(latex: str, pixel_size: float) -> NDArray[np.uint8]:
    """The ink's opacity, in rows from the top. ``latex`` has no dollar signs.

    Raises ``ValueError`` if it cannot be typeset.
    """
    with LOCK:
        from matplotlib.font_manager import FontProperties
        from matplotlib.mathtext import MathTextParser

        from curvewright.plotting.drawing.lettering import has_letters_for

        if not has_letters_for(latex):
            raise ValueError("The typesetter's font lacks a letter.")
        font = FontProperties(size=pixel_size, math_fontfamily=FONT_SET)
        return np.array(MathTextParser("agg").parse(f"${latex}$", 72, font).image, np.uint8)
