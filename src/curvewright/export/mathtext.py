"""Typesets formulas with matplotlib, on any thread."""

import threading

import numpy as np
from numpy.typing import NDArray

LOCK = threading.RLock()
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

        from curvewright.export.lettering import has_letters_for

        if not has_letters_for(latex):
            raise ValueError("The typesetter's font lacks a letter.")
        font = FontProperties(size=pixel_size, math_fontfamily=FONT_SET)
        return np.array(MathTextParser("agg").parse(f"${latex}$", 72, font).image, np.uint8)
