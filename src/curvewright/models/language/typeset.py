"""Writes a tree for people: as the LaTeX subset that mathtext draws, or as plain text."""

import math
import re
from collections.abc import Mapping

from curvewright.models.expression import Node, walk
from curvewright.models.language.names import GREEK_NAMES
from curvewright.models.language.parser import parsed
from curvewright.models.language.tokens import FormulaError, identifier
from curvewright.models.model import Model

LONGEST_TERM = 1500
"""In characters of LaTeX. A longer one is slow to draw, and too small to read."""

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
_RUN_TOGETHER = r"[VBNy]max|K(?:[mdi]|iu)|k(?:[ae]|on|off|cat)|Tm|[ay][NU]|y[AB]"
"""Names that are typed as one word, and printed as a letter with a subscript."""


def name_to_latex(name: str) -> str:
    """``tau1`` is τ₁ and ``V_max`` has an upright subscript. Only letters and digits survive."""
    stem, _, subscript = identifier(name).strip("_").partition("_")
    if not subscript and (numbered := re.fullmatch(r"(\D+)(\d+)", stem)):
        stem, subscript = numbered.groups()
    if not subscript and re.fullmatch(_RUN_TOGETHER, stem):
        stem, subscript = stem[0], stem[1:]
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


def _helpers(model: Model) -> dict[Node, str]:
    """Those that the tree has, each after the ones that it uses."""
    try:
        named = parsed(model.text, model.variables, True, model.measured).helpers
    except FormulaError:  # The model was built from a tree.
        return {}
    parts = walk(model.tree) if named else ()
    return {node: named[node] for node in parts if node in named and node is not model.tree}


def model_to_latex(model: Model, subject: str = "y") -> list[list[str]]:
    """Each helper's equation and then the output's, in pieces between which a line may break."""
    helpers, subject = _helpers(model), model.subject or subject
    taken = {*model.parameters, *model.variables, *helpers.values(), subject}
    constants = {value: name for value, name in _CONSTANTS.items() if name not in taken}
    writer, equations = _Writer(model.variables, constants), []
    for tree, name in (*helpers.items(), (model.tree, subject)):
        first, *rest = writer.terms(tree)
        equations.append([f"{name_to_latex(name)} = {first}", *rest])
        writer.named[tree] = name
    return equations


class _Writer:
    def __init__(self, variables: tuple[str, ...], constants: Mapping[float, str]) -> None:
        self.named: dict[Node, str] = {}
        """The helpers that have been written."""
        # A long column name would swamp the formula, so it stays as the user's x or t.
        self._variables: Mapping[float, str] = {
            index: name for index, name in enumerate(variables) if 0 < len(identifier(name)) <= 5
        }
        self._constants, self._small = constants, False

    def terms(self, node: Node) -> list[str]:
        if node.op != "add":
            return [self._write(node)[0]]
        first, *rest = node.args
        return [self._at_least(first, _SUM)] + [
            f"- {self._at_least(term.args[0], _PRODUCT)}"
            if term.op == "neg" and term not in self.named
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
        if node in self.named:
            return name_to_latex(self.named[node]), _ATOM
        args = node.args
        match node.op:
            case "number" if node.value in self._constants:
                return self._constants[node.value], _ATOM
            case "number":
                text = r"\pi " if node.value == math.pi else number_to_latex(node.value)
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
                negative = self._starts_negative(args[0])
                left = self._at_least(args[0], _SUM if negative else _PRODUCT)
                right = self._at_least(args[1], _PRODUCT)
                joint = r" \cdot " if right[0].isdigit() else r"\,"
                return left + joint + right, _SUM if negative else _PRODUCT
            case "div":
                return self._fraction(*args)
            case "pow":
                return self._power(*args), _POWER
            case "exp" if not self._has_tall_part(args[0]):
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
        if above.op == "neg" and above not in self.named:
            return "-" + self._fraction(above.args[0], below)[0], _SUM
        command = r"\frac" if self._small else r"\dfrac"
        return f"{command}{{{self._shrunk(above)}}}{{{self._shrunk(below)}}}", _PRODUCT

    def _exponent(self, node: Node) -> str:
        if node.op == "div" and node not in self.named:
            above, below = node.args
            level = _SUM if self._starts_negative(above) else _PRODUCT
            return f"{self._at_least(above, level)}/{self._at_least(below, _POWER)}"
        return self._shrunk(node)

    def _power(self, base: Node, exponent: Node) -> str:
        raised = f"^{{{self._exponent(exponent)}}}"
        is_wave = base.op in ("sin", "cos", "tan", "sech", "sinc", "tanh")
        if is_wave and exponent.op == "number" and base not in self.named:
            return _function_name(base.op) + raised + self._arguments(base)
        return self._at_least(base, _ATOM) + raised

    def _starts_negative(self, node: Node) -> bool:
        if node in self.named or node.op not in ("neg", "mul", "div"):
            return False
        return node.op == "neg" or self._starts_negative(node.args[0])

    def _has_tall_part(self, node: Node, level: int = 0) -> bool:
        """Whether an exponent is too busy to be read in small type."""
        if level <= 3 and node in self.named:
            return False
        if node.op in ("pow", "exp", "sqrt") or (node.op == "div" and level) or level > 3:
            return True
        return any(self._has_tall_part(arg, level + 1) for arg in node.args)


def _function_name(op: str) -> str:
    return _FUNCTION_NAMES.get(op, rf"\mathrm{{{op}}}")


def _bracketed(text: str) -> str:
    return rf"\left({text}\right)"


def model_to_text(model: Model) -> str:
    """With every product and bracket spelled out, to show how the formula was read."""
    named: dict[Node, str] = {}
    lines = []
    for tree, name in _helpers(model).items():
        lines.append(f"{name} = {_plain(tree, named)[0]}")
        named[tree] = name
    return "; ".join([*lines, _plain(model.tree, named)[0]])


def written_out(tree: Node, names: Mapping[str, str]) -> str:
    """One expression with no helpers, and with other text for some variables and parameters."""
    leaves = (node for node in walk(tree) if node.op in ("variable", "parameter"))
    return _plain(tree, {node: names[node.name] for node in leaves if node.name in names})[0]


def _plain(node: Node, named: Mapping[Node, str]) -> tuple[str, int]:
    def at_least(part: Node, level: int) -> str:
        text, own_level = _plain(part, named)
        return text if own_level >= level else f"({text})"

    args = node.args
    if node in named:
        return named[node], _ATOM
    if node.op == "number":
        return "pi" if node.value == math.pi else repr(node.value).removesuffix(".0"), _ATOM
    if not args:
        return node.name, _ATOM
    if node.op == "add":
        rest = (
            f" - {at_least(term.args[0], _PRODUCT)}"
            if term.op == "neg" and term not in named
            else f" + {at_least(term, _PRODUCT)}"
            for term in args[1:]
        )
        return at_least(args[0], _SUM) + "".join(rest), _SUM
    if node.op == "neg":
        return f"-{at_least(args[0], _PRODUCT)}", _PRODUCT
    if node.op in ("mul", "div"):
        sign = "*" if node.op == "mul" else "/"
        return at_least(args[0], _PRODUCT) + sign + at_least(args[1], _POWER), _PRODUCT
    if node.op == "pow":
        return f"{at_least(args[0], _ATOM)}^{at_least(args[1], _ATOM)}", _POWER
    if node.op in _RELATIONS:
        return f" {node.op} ".join(at_least(arg, _SUM) for arg in args), _RELATION
    return f"{node.op}({', '.join(at_least(arg, _RELATION) for arg in args)})", _ATOM
