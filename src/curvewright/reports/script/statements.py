"""Gathers a script's calls of matplotlib, and spells our styles and text in its terms."""

import re
from typing import Any

from curvewright.plotting.colours import on_paper
from curvewright.plotting.mathtext import complaint
from curvewright.plotting.style import Face, Shape, Style
from curvewright.reports.python_text import Code, call
from curvewright.reports.script.sources import Term
from curvewright.wording.markup import Markup, escaped, pieces
from curvewright.wording.text import one_line

_LINE, _MARKER = 0.65, 0.54
"""The points on paper for one pixel of a line's width, and of a marker's size."""
_MARKERS = dict(zip(Shape, "osD^v<>*X+x", strict=True))


class Statements:
    """The lines of the figure."""

    def __init__(self, zoom: float) -> None:
        self.lines: list[str] = []
        self.zoom = zoom
        self._assigned: dict[str, str] = {}
        """The line that each name still has its value from, in order."""

    def add(self, *lines: str) -> None:
        self.lines += lines

    def code(self, each: Any) -> Any:
        """Of a term, whose assignments are made first unless they still hold."""
        if not isinstance(each, Term):
            return each
        for line in each.needs:
            name, names = re.split("[ ,]", line)[0], list(self._assigned)
            if self._assigned.get(name) != line:
                # What was assigned after it may rest on its old value.
                for stale in names[names.index(name) :] if name in names else ():
                    del self._assigned[stale]
                self._assigned[name] = line
                self.add(line)
        return Code(each.code)

    def forget(self) -> None:
        self._assigned.clear()

    def call(self, function: str, *first: Any, **named: Any) -> None:
        """Without the options that are None. It stands for the ``{}`` of any ``within``."""
        before, after = named.pop("within", "{}").split("{}")
        arguments = [self.code(each) for each in first]
        options = {key: self.code(each) for key, each in named.items() if each is not None}
        self.add(call(before + function, arguments, options, packed=True) + after)

    def points(self, length: float) -> float:
        return round(length * self.zoom, 2)

    def line(self, style: Style) -> dict[str, Any]:
        return {
            "color": on_paper(style.colour),
            "lw": self.points(style.width * _LINE),
            "dashes": tuple(style.dashes) or None,
            "alpha": style.opacity if style.opacity < 1 else None,
        }

    def marker(self, style: Style, size: float) -> dict[str, Any]:
        is_drawn = style.face != Face.FILLED or style.shape in (Shape.PLUS, Shape.CROSS)
        return {
            "marker": _MARKERS[style.shape] if style.marked else None,
            "ls": "-" if style.joined else "none",
            "lw": self.points(0.6) if style.joined else None,
            "color": on_paper(style.colour),
            "ms": self.points(max(size * _MARKER - (0 if is_drawn else 0.8), 1)),
            "mfc": {Face.OPEN: "white", Face.CLEAR: "none"}.get(style.face),
            "mew": self.points(0.8) if is_drawn else None,
        }


def lettered(text: str) -> str:
    """For matplotlib, which typesets between any two dollar signs that have no backslash."""
    if not isinstance(text, Markup):
        return escaped(one_line(text))
    if "$" in text and complaint(text):
        return escaped(text.replace(r"\$", "$"))
    return "".join(f"${words}$" if is_maths else escaped(words) for words, is_maths in pieces(text))
