"""Typesets formulas with matplotlib, on any thread."""

import threading
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

_FORMULA_FONTS = (
    *(("DejaVu Sans", style) for style in ("normal", "oblique")),
    *((f"STIXSize{size}Sym", "normal") for size in ("One", "Two", "Three", "Four", "Five")),
)


class _TidyLock:
    """Frees what typesetting leaves behind in matplotlib."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        try:
            _free_glyphs()
        finally:
            self._lock.release()


def _free_glyphs() -> None:
    from matplotlib.font_manager import get_font

    from curvewright.plotting.drawing.lettering import font_file

    for family, style in _FORMULA_FONTS:
        get_font(font_file(family, style=style)).clear()
    # This cache has no limit and no public handle, and holds the open font files of every formula
    # that has a bracket. It is only missed if a later version moves it.
    with suppress(ImportError, AttributeError):
        from matplotlib._mathtext import StixFonts

        StixFonts.get_sized_alternatives_for_symbol.cache_clear()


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
