"""A model as a block of a report, and its lines as pictures, MathML or Word's equations."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import groupby
from typing import Any
from xml.etree.ElementTree import Element, fromstring
from xml.sax.saxutils import escape, quoteattr

from latex2mathml.converter import convert
from matplotlib import style
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image

from curvewright.fitting.verdict.wording import listed
from curvewright.models.expression import walk
from curvewright.models.language.rewriting import as_equation
from curvewright.models.language.tokens import identifier
from curvewright.models.language.typeset import LONGEST_TERM, model_to_latex, model_to_text
from curvewright.models.model import Model
from curvewright.models.operators.rates import RateEquations
from curvewright.plotting.colours import INK
from curvewright.plotting.fonts import has_letters_for
from curvewright.plotting.mathtext import on_drawing_thread
from curvewright.reports.document.blocks import Formula
from curvewright.reports.latex import in_lines
from curvewright.wording.finished import Finished
from curvewright.wording.summary import model_shown, subject_of

_SIZE = 12.0
"""Points."""
_LINE_LENGTH = 72
_MOST_TERMS, _MOST_LINES = 12, 40
_PARTS = {
    "mfrac": ("f", "num", "den"),
    "msub": ("sSub", "e", "sub"),
    "msup": ("sSup", "e", "sup"),
    "msubsup": ("sSubSup", "e", "sub", "sup"),
    "mover": ("limUpp", "e", "lim"),
    "munder": ("limLow", "e", "lim"),
}
"""Word's name for each element of MathML, and for its parts."""


def formula_of(fit: Finished) -> Formula:
    """The middle of a long sum is left out. The record of the fit has all of it."""
    model, subject = model_shown(fit.dataset, fit.result), subject_of(fit.dataset)
    lines = []
    for terms in model_to_latex(model, subject):
        if len(terms) > _MOST_TERMS and terms[-1][0] in "+-":
            terms = [*terms[:3], r"+ \cdots", terms[-1]]
        lines += in_lines(terms, _LINE_LENGTH)
    is_readable = len(lines) <= _MOST_LINES and max(map(len, lines)) <= LONGEST_TERM
    return Formula(lines if is_readable else (), _as_text(model, subject))


def _as_text(model: Model, subject: str) -> str:
    """Rate equations come with the initial values that were left unsaid."""
    if any(isinstance(each, RateEquations) for each in model.operators):
        return model_to_text(model)
    used = {node.name: int(node.value) for node in walk(model.written) if node.op == "variable"}
    named = {name: model.variables[at] for name, at in used.items() if at < len(model.variables)}
    others = [f"{name} is {column}" for name, column in named.items() if name != identifier(column)]
    return as_equation(model, subject) + (f", where {listed(others)}" if others else "")


@on_drawing_thread
def as_pictures(lines: Sequence[str], file_format: str, dpi: float = 72) -> list[bytes]:
    """None of them, if one cannot be typeset."""
    text, found = "".join(lines), []
    font = FontProperties(size=_SIZE, math_fontfamily="stix" if text.isascii() else "dejavusans")
    settings: dict[str, Any] = {"pdf.fonttype": 42, "savefig.transparent": file_format == "pdf"}
    with style.context(["default", settings]):
        for line in lines if has_letters_for(text) else ():
            try:
                math_to_image(f"${line}$", file := BytesIO(), font, dpi, file_format, color=INK)
            except (ValueError, RecursionError):
                return []
            found.append(file.getvalue())
    return found


def as_mathml(latex: str) -> str:
    return convert(latex, display="block")


def as_word_equation(latex: str) -> str:
    """Office Math, whose namespace is to have the prefix ``m``."""
    return f"<m:oMath>{_all(fromstring(as_mathml(latex)))}</m:oMath>"


def _name(node: Element) -> str:
    return node.tag.rpartition("}")[2]


def _is_upright(node: Element) -> bool:
    is_word = _name(node) != "mi" or len(node.text or "") > 1
    return is_word or node.get("mathvariant") == "normal"


def _all(nodes: Iterable[Element]) -> str:
    """Upright letters that stand together are one word."""
    runs = groupby(nodes, lambda it: _name(it) == "mi" and _is_upright(it))
    return "".join(
        _run("".join(it.text or "" for it in run), True) if is_word else "".join(map(_one, run))
        for is_word, run in runs
    )


def _run(text: str, is_upright: bool) -> str:
    look = "<m:rPr><m:nor/></m:rPr>" if is_upright and text.isalpha() else ""
    font = '<w:rPr><w:rFonts w:ascii="Cambria Math" w:hAnsi="Cambria Math"/></w:rPr>'
    return f'<m:r>{look}{font}<m:t xml:space="preserve">{escape(text)}</m:t></m:r>'


def _one(node: Element) -> str:
    name = _name(node)
    if name == "mspace":
        return _run("\u2003" if node.get("width") == "1em" else "\u2009", True)
    if node.text:
        return _run(node.text, _is_upright(node))
    if name == "msqrt":
        return f'<m:rad><m:radPr><m:degHide m:val="1"/></m:radPr><m:deg/>{_part("e", node)}</m:rad>'
    if name == "mover" and node[1].get("accent"):
        return f'<m:bar><m:barPr><m:pos m:val="top"/></m:barPr>{_part("e", node[:1])}</m:bar>'
    if name in _PARTS:
        whole, *parts = _PARTS[name]
        inside = "".join(_part(part, [each]) for part, each in zip(parts, node, strict=True))
        return f"<m:{whole}>{inside}</m:{whole}>"
    if len(node) > 1 and node[0].get("fence") and node[-1].get("fence"):
        left, right = (quoteattr(node[at].text or "") for at in (0, -1))
        ends = f"<m:dPr><m:begChr m:val={left}/><m:endChr m:val={right}/></m:dPr>"
        return f"<m:d>{ends}{_part('e', node[1:-1])}</m:d>"
    return _all(node)


def _part(name: str, nodes: Iterable[Element]) -> str:
    return f"<m:{name}>{_all(nodes)}</m:{name}>"
