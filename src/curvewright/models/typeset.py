"""Writes a tree for people: as the LaTeX subset that mathtext draws, or as plain text."""

import re
from collections.abc import Mapping

from curvewright.models.expression import Node
from curvewright.models.model import Model
from curvewright.models.names import GREEK_NAMES
from curvewright.models.tokens import identifier

_COMMANDS = {letter: name for name, letter in GREEK_NAMES.items()}
_RELATIONS = {"<": "<", ">": ">", "≤": r"\leq", "≥": r"\geq"}
_FUNCTION_NAMES = {
    "log10": r"\log_{10}",
    "log2": r"\log_{2}",
    "j0": "J_{0}",
    "j1": "J_{1}",
    "tgamma": r"\Gamma",
    "lgamma": r"\ln\Gamma",
}
_RELATION, _SUM, _PRODUCT, _POWER, _ATOM = range(5)
_CONSTANTS = {8.314462618: "R"}
"""Those in the catalogue's formulas, which keep their letter unless something else has it."""


def name_to_latex(name: str) -> str:
    """``tau1`` is τ₁ and ``V_max`` has an upright subscript. Only letters and digits survive."""
    stem, _, subscript = identifier(name).strip("_").partition("_")
    if not subscript and (numbered := re.fullmatch(r"(\D+)(\d+)", stem)):
        stem, subscript = numbered.groups()
    base = _letters(stem, r"\mathit") or "?"
    words = [_letters(word, r"\mathrm") for word in subscript.split("_") if word]
    return base + "_{" + r"\,".join(words) + "}" if words else base


def _letters(word: str, font: str) -> str:
    word = GREEK_NAMES.get(word, word)
    spelled = "".join(rf"\{_COMMANDS[each]} " if each in _COMMANDS else each for each in word)
    return spelled if len(word) <= 1 or word.isdigit() else f"{font}{{{spelled}}}"


def number_to_latex(value: float) -> str:
    mantissa, _, exponent = f"{value:.12g}".partition("e")
    if not exponent and abs(value) >= 1e6 and mantissa.endswith("000"):
        mantissa, _, exponent = f"{value:.11e}".partition("e")
        mantissa = mantissa.rstrip("0").rstrip(".")
    if not exponent:
        return mantissa
    ten = f"10^{{{int(exponent)}}}"
    return ten if mantissa == "1" else rf"{mantissa}\times {ten}"


def model_to_latex_terms(model: Model, subject: str = "y", *, inline: bool = False) -> list[str]:
    """The equation in pieces, between which a line may break."""
    taken = {*model.parameters, *model.variables, model.subject or subject}
    constants = {value: name for value, name in _CONSTANTS.items() if name not in taken}
    writer = _Writer(model.variables, constants, inline)
    first, *rest = writer.terms(model.tree)
    return [f"{name_to_latex(model.subject or subject)} = {first}", *rest]


class _Writer:
    def __init__(
        self, variables: tuple[str, ...], constants: Mapping[float, str], inline: bool
    ) -> None:
        # A long column name would swamp the formula, so it stays as the user's x or t.
        self._variables: Mapping[float, str] = {
            index: name for index, name in enumerate(variables) if 0 < len(identifier(name)) <= 5
        }
        self._constants, self._small = constants, inline

    def terms(self, node: Node) -> list[str]:
        if node.op != "add":
            return [self._write(node)[0]]
        first, *rest = node.args
        return [self._at_least(first, _SUM)] + [
            f"- {self._at_least(term.args[0], _PRODUCT)}"
            if term.op == "neg"
            else f"+ {self._at_least(term, _PRODUCT)}"
            for term in rest
        ]

    def _at_least(self, node: Node, level: int) -> str:
        text, own_level = self._write(node)
        return text if own_level >= level else _bracketed(text)

    def _shrunk(self, node: Node) -> str:
        """Inside a fraction, an exponent or a root."""
        outer, self._small = self._small, True
        text = self._write(node)[0]
        self._small = outer
        return text

    def _write(self, node: Node) -> tuple[str, int]:
        args = node.args
        match node.op:
            case "number" if node.value in self._constants:
                return self._constants[node.value], _ATOM
            case "number":
                text = r"\pi " if node.name else number_to_latex(node.value)
                return text, _PRODUCT if "^" in text else _ATOM
            case "parameter":
                return name_to_latex(node.name), _ATOM
            case "variable":
                return name_to_latex(self._variables.get(node.value, node.name)), _ATOM
            case "add":
                return " ".join(self.terms(node)), _SUM
            case "neg":
                return "-" + self._at_least(args[0], _PRODUCT), _SUM
            case "mul":
                negative = _starts_negative(args[0])
                left = self._at_least(args[0], _SUM if negative else _PRODUCT)
                right = self._at_least(args[1], _PRODUCT)
                joint = r" \cdot " if right[0].isdigit() else r"\,"
                return left + joint + right, _SUM if negative else _PRODUCT
            case "div":
                return self._fraction(*args)
            case "pow":
                return self._power(*args), _POWER
            case "exp" if not _has_tall_part(args[0]):
                return rf"\mathrm{{e}}^{{{self._exponent(args[0])}}}", _POWER
            case "sqrt":
                return rf"\sqrt{{{self._write(args[0])[0]}}}", _POWER
            case "abs":
                return rf"\left|{self._write(args[0])[0]}\right|", _ATOM
            case relation if relation in _RELATIONS:
                left, right = (self._at_least(arg, _SUM) for arg in args)
                return f"{left} {_RELATIONS[relation]} {right}", _RELATION
        return _function_name(node.op) + self._arguments(node), _POWER

    def _arguments(self, node: Node) -> str:
        return _bracketed(r",\ ".join(self._write(arg)[0] for arg in node.args))

    def _fraction(self, above: Node, below: Node) -> tuple[str, int]:
        if above.op == "neg":
            return "-" + self._fraction(above.args[0], below)[0], _SUM
        command = r"\frac" if self._small else r"\dfrac"
        return f"{command}{{{self._shrunk(above)}}}{{{self._shrunk(below)}}}", _PRODUCT

    def _exponent(self, node: Node) -> str:
        if node.op == "div":
            above, below = node.args
            level = _SUM if _starts_negative(above) else _PRODUCT
            return f"{self._at_least(above, level)}/{self._at_least(below, _POWER)}"
        return self._shrunk(node)

    def _power(self, base: Node, exponent: Node) -> str:
        raised = f"^{{{self._exponent(exponent)}}}"
        if base.op in ("sin", "cos", "tan", "sech", "sinc", "tanh") and exponent.op == "number":
            return _function_name(base.op) + raised + self._arguments(base)
        return self._at_least(base, _ATOM) + raised


def _starts_negative(node: Node) -> bool:
    return node.op == "neg" or (node.op in ("mul", "div") and _starts_negative(node.args[0]))


def _has_tall_part(node: Node, top: bool = True) -> bool:
    """Whether an exponent is too busy to be read in small type."""
    if node.op in ("pow", "exp", "sqrt") or (node.op == "div" and not top) or node.depth > 3:
        return True
    return any(_has_tall_part(arg, False) for arg in node.args)


def _function_name(op: str) -> str:
    return _FUNCTION_NAMES.get(op, rf"\mathrm{{{op}}}")


def _bracketed(text: str) -> str:
    return rf"\left({text}\right)"


def model_to_text(model: Model) -> str:
    """With every product and bracket spelled out, to show how the formula was read."""
    return _plain(model.tree)[0]


def _plain_at_least(node: Node, level: int) -> str:
    text, own_level = _plain(node)
    return text if own_level >= level else f"({text})"


def _plain(node: Node) -> tuple[str, int]:
    args = node.args
    if not args:
        return node.name or repr(node.value).removesuffix(".0"), _ATOM
    if node.op == "add":
        rest = (
            f" - {_plain_at_least(term.args[0], _PRODUCT)}"
            if term.op == "neg"
            else f" + {_plain_at_least(term, _PRODUCT)}"
            for term in args[1:]
        )
        return _plain_at_least(args[0], _SUM) + "".join(rest), _SUM
    if node.op == "neg":
        return f"-{_plain_at_least(args[0], _PRODUCT)}", _PRODUCT
    if node.op in ("mul", "div"):
        sign = "*" if node.op == "mul" else "/"
        left, right = _plain_at_least(args[0], _PRODUCT), _plain_at_least(args[1], _POWER)
        return left + sign + right, _PRODUCT
    if node.op == "pow":
        return f"{_plain_at_least(args[0], _ATOM)}^{_plain_at_least(args[1], _ATOM)}", _POWER
    if node.op in _RELATIONS:
        return f" {node.op} ".join(_plain_at_least(arg, _SUM) for arg in args), _RELATION
    return f"{node.op}({', '.join(_plain(arg)[0] for arg in args)})", _ATOM
