"""Makes matplotlib's SVG look right on a computer that lacks matplotlib's fonts."""

import html
import re

from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath

from curvewright.plotting.drawing.lettering import FAMILY

_TEXT = re.compile(r"<text>.*?</text>", re.DOTALL)
_SYMBOL = re.compile(
    r'<tspan x="(?P<x>[^"]+)" y="(?P<y>[^"]+)" style="[^"]*font-size: (?P<size>[\d.]+)px; '
    r"font-family: '(?P<family>STIX\w*|cm\w+)'[^>]*>(?P<text>[^<]*)</tspan>"
)
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


def portable(svg: str) -> str:
    """A formula's tall brackets and roots become outlines. Its letters get a fallback font."""
    return _TEXT.sub(_portable_formula, svg)


def _portable_formula(formula: re.Match[str]) -> str:
    letters = _SYMBOL.sub("", formula[0]).replace(f"'{FAMILY}'", f"'{FAMILY}', Verdana, sans-serif")
    return letters + "".join(map(_outline, _SYMBOL.finditer(formula[0])))


def _outline(symbol: re.Match[str]) -> str:
    font = FontProperties(family=symbol["family"], size=float(symbol["size"]))
    steps = [
        _COMMANDS[code] + " ".join(f"{each:.2f}" for each in numbers) if code in _COMMANDS else "Z"
        for numbers, code in TextPath(
            (0, 0), html.unescape(symbol["text"]), prop=font
        ).iter_segments()
    ]
    place = f"translate({symbol['x']} {symbol['y']}) scale(1 -1)"
    return f'<path transform="{place}" d="{"".join(steps)}"/>'
