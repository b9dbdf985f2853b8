"""Tells the text that a user typed into a figure from text that came out of a file."""

import re
from itertools import accumulate
from typing import NamedTuple

_DOLLAR = r"(?<!\\)\$"
_MATHS = re.compile(rf"{_DOLLAR}(\$?)((?:\\.|[^$\\])*(?:\\.|[^$\\\s])(?: +(?!\$\d))?)\$\1")
"""The dollars of "$5 or $6" enclose none."""
_LONGEST_MATHS = 400
_DEEPEST = 8
_RESPELLED = {
    **{"le": r"\leq", "ge": r"\geq", "tfrac": r"\frac", "cfrac": r"\dfrac", "bm": r"\boldsymbol"},
    **{"textrm": r"\text", "textnormal": r"\text", "mbox": r"\text", "textup": r"\text"},
    **{"textit": r"\mathit", "emph": r"\mathit", "textbf": r"\mathbf", "texttt": r"\mathtt"},
    **{"textsf": r"\mathsf", "textsuperscript": "{}^", "textsubscript": "{}_", "bmod": r"\;mod\;"},
    **{"lvert": "|", "rvert": "|", "lVert": r"\Vert", "rVert": r"\Vert", "lt": "<", "gt": ">"},
    **{"land": r"\wedge", "lor": r"\vee", "lnot": r"\neg", "gets": r"\leftarrow"},
    **{"implies": r"\Rightarrow", "iff": r"\Leftrightarrow", "stackrel": r"\overset"},
    **{"upmu": r"\mathrm{\mu}", "textmu": r"\mathrm{\mu}", "micro": r"\mathrm{\mu}"},
    **{"textdegree": r"\degree", "celsius": r"\degree\mathrm{C}", "ohm": r"\Omega"},
    **{"angstrom": r"\mathrm{\AA}", "permil": r"\text{‰}", "percent": r"\%"},
    **dict.fromkeys(("displaystyle", "textstyle", "limits", "nolimits", "ensuremath"), ""),
    **{size + side: "" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")},
}
"""LaTeX's commands that matplotlib has under another name, or does without."""
_UNITS = "Type the unit as text, such as µm."
_LACKING = {
    **dict.fromkeys(("si", "SI", "unit", "qty"), _UNITS),
    **dict.fromkeys(("color", "textcolor"), "Choose the colour of the whole text."),
    "ce": r"Write a compound as \mathrm{H_2O}.",
    "begin": "Give each line its own $…$.",
}
_COMMAND = re.compile(r"\\([A-Za-z]+|.)")
_BARE_ARGUMENTS = re.compile(r"(\\d?frac) ?(\d) ?(\w)|(\\(?:sqrt|math[a-z]+)(?![a-z])) ?(\w)")


class Markup(str):
    """Its ``$…$`` is typeset, and ``\\$`` is a dollar sign.

    Any operation on it gives a plain ``str``, which is never typeset.
    """

    __slots__ = ()


class Piece(NamedTuple):
    text: str
    is_maths: bool = False


def escaped(plain: str) -> str:
    """To stand within a ``Markup``."""
    return plain.replace("$", r"\$")


def pieces(text: str) -> list[Piece]:
    """Words as they are read, and maths as matplotlib spells it. A lone ``$`` is a dollar."""
    if not isinstance(text, Markup):
        return [Piece(text)]
    parts = _MATHS.split(text)
    found = [Piece(parts[0].replace(r"\$", "$"))]
    for maths, words in zip(parts[2::3], parts[3::3], strict=True):
        found += [Piece(_respelled(maths), True), Piece(words.replace(r"\$", "$"))]
    return [each for each in found if each.text]


def _respelled(latex: str) -> str:
    def command(found: re.Match[str]) -> str:
        return _RESPELLED.get(found[1], found[0])

    def braced(found: re.Match[str]) -> str:
        name, *arguments = filter(None, found.groups())
        return name + "".join(f"{{{each}}}" for each in arguments)

    latex = re.sub(r"(?<!\\)([%#])", r"\\\1", re.sub(r"\s", " ", latex))
    return _BARE_ARGUMENTS.sub(braced, _COMMAND.sub(command, latex))


def slip_in(text: Markup) -> str:
    """What is wrong with its maths, as far as that shows without typesetting it."""
    if re.search(rf"{_DOLLAR}.*(?:\\[A-Za-z]|[_^]\{{)", _MATHS.sub("", text)):
        return "A $ is not closed."
    for latex in (each.text for each in pieces(text) if each.is_maths):
        steps = ((each == "{") - (each == "}") for each in _COMMAND.sub("", latex))
        depths = [0, *accumulate(steps)]
        if len(latex) > _LONGEST_MATHS or max(depths) > _DEEPEST:
            return "The maths is too long, or too deeply nested."
        if min(depths) < 0 or depths[-1]:
            return "A } has no {." if min(depths) < 0 else "A { is not closed."
        if latex.rstrip().endswith(("^", "_")) and not latex.rstrip().endswith(r"\_"):
            return f"Something must follow the {latex.rstrip()[-1]}."
        names = _COMMAND.findall(latex)
        if names.count("left") != names.count("right"):
            return r"Each \left needs a \right."
        for name in names:
            if name in _LACKING:
                return rf"\{name} is not known here. {_LACKING[name]}"
    return ""
