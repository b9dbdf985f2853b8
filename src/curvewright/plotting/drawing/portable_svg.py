"""Makes matplotlib's SVG look right on a computer that lacks matplotlib's fonts."""

import html
import re

from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath

from curvewright.plotting import fonts

_TEXT = re.compile(r"<text>.*?</text>", re.DOTALL)
_SYMBOL = re.compile(
    r'<tspan x="(?P<x>[^"]+)" y="(?P<y>[^"]+)" style="(?P<look>[^"]*)'
    r"font-size: (?P<size>[\d.]+)px; "
    r"font-family: '(?!STIXGeneral'[^>]*>[ -~\xa0]*<)(?P<family>STIX\w*|cm\w+)'[^>]*>"
    r"(?P<text>[^<]*)</tspan>"
)
_FAMILY = re.compile(r"font-family: '([^']*)'")
_IN_STIX = re.compile(r"""<text style="[^"]*font-family: 'STIXGeneral'""")
_TIMES = "'Times New Roman', 'Liberation Serif'"
"""They have the widths of STIX, which few viewers have."""
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


def portable(svg: str) -> str:
    """A formula's tall brackets and roots become outlines. Its letters get a fallback font."""
    return _TEXT.sub(_portable_formula, _IN_STIX.sub(rf"\g<0>, {_TIMES}", svg))


def _portable_formula(formula: re.Match[str]) -> str:
    letters = _FAMILY.sub(_with_fallback, _SYMBOL.sub("", formula[0]))
    return letters + "".join(map(_outline, _SYMBOL.finditer(formula[0])))


def _with_fallback(family: re.Match[str]) -> str:
    is_serif = fonts.is_serif(family[1])
    return family[0] + (f", {_TIMES}, serif" if is_serif else ", Verdana, sans-serif")


def _outline(symbol: re.Match[str]) -> str:
    font = FontProperties(family=symbol["family"], size=float(symbol["size"]))
    font.set_style("italic" if "italic" in symbol["look"] else "normal")
    font.set_weight("bold" if "font-weight: 700" in symbol["look"] else "normal")
    steps = [
        _COMMANDS[code] + " ".join(f"{each:.2f}" for each in numbers) if code in _COMMANDS else "Z"
        for numbers, code in TextPath(
            (0, 0), html.unescape(symbol["text"]), prop=font
        ).iter_segments()
    ]
    place = f"translate({symbol['x']} {symbol['y']}) scale(1 -1)"
    return f'<path transform="{place}" d="{"".join(steps)}"/>'
