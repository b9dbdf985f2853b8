"""Typesets formulas with matplotlib, and keeps the one thread on which matplotlib runs."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from curvewright.plotting.font_names import FAMILY as FAMILY
from curvewright.plotting.font_names import FONTS as FONTS
from curvewright.wording.markup import Markup

FONT_SET = "dejavusans"
_FORMULA_FONTS = (
    *(("DejaVu Sans", style) for style in ("normal", "oblique")),
    *((f"STIXSize{size}Sym", "normal") for size in ("One", "Two", "Three", "Four", "Five")),
)
_THREAD = "matplotlib"
_executor = ThreadPoolExecutor(1, _THREAD)
_P = ParamSpec("_P")
_R = TypeVar("_R")


def on_drawing_thread(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """For every use of matplotlib, which shares its settings between threads, and opens its font
    files again for each. The caller waits, for an export about a second: never the GUI thread.
    """

    @wraps(function)
    def waiting(*arguments: _P.args, **options: _P.kwargs) -> _R:
        if threading.current_thread().name.startswith(_THREAD):
            return function(*arguments, **options)
        result = _executor.submit(function, *arguments, **options)
        _executor.submit(_free_glyphs).result()
        return result.result()

    return waiting


def _free_glyphs() -> None:
    from matplotlib.font_manager import get_font

    from curvewright.plotting.fonts import font_file

    for family, style in _FORMULA_FONTS:
        get_font(font_file(family, style=style)).clear()
    # This cache has no limit and no public handle, and grows with every formula that has a
    # bracket. It is only missed if a later version moves it.
    with suppress(ImportError, AttributeError):
        from matplotlib._mathtext import StixFonts

        StixFonts.get_sized_alternatives_for_symbol.cache_clear()


@on_drawing_thread
def complaint(text: str) -> str:
    """Why the ``$…$`` in a typed text cannot be typeset, in a sentence. Empty if it can."""
    from curvewright.plotting.drawing import lettering

    with lettering.lettered():
        return lettering.mistake_in(Markup(text))


@on_drawing_thread
def render_formula(latex: str, pixel_size: float) -> NDArray[np.uint8]:
    """The ink's opacity, in rows from the top. ``latex`` has no dollar signs.

    Raises ``ValueError`` if it cannot be typeset.
    """
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import MathTextParser

    from curvewright.plotting.fonts import has_letters_for

    if not has_letters_for(latex):
        raise ValueError("The typesetter's font lacks a letter.")
    font = FontProperties(size=pixel_size, math_fontfamily=FONT_SET)
    return np.array(MathTextParser("agg").parse(f"${latex}$", 72, font).image, np.uint8)
