"""Writes a tree for people: as the LaTeX subset that mathtext draws, or as plain text."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from curvewright.models.expression import ZERO, Node, call, number, variable, walk
from curvewright.models.language.calls import INFINITY
from curvewright.models.language.complex_numbers import UNIT
from curvewright.models.language.names import GREEK_NAMES
from curvewright.models.language.outline import Equation, Outline, outline_of
from curvewright.models.language.parser import parsed
from curvewright.models.language.repeats import repeats_in
from curvewright.models.language.tokens import FormulaError, identifier
from curvewright.models.model import Model

LONGEST_TERM = 1500
"""In characters of LaTeX. A longer one is slow to draw, and too small to read."""

_FEWEST_SUMMED, _FEWEST_LONG_SUMMED, _LONG_TERM = 3, 2, 80
"""How many alike terms are written as one sum: of short ones, and of those with more LaTeX."""
_COMMANDS = {letter: name for name, letter in GREEK_NAMES.items()}
_RELATIONS = {"<": "<", ">": ">", "≤": r"\leq", "≥": r"\geq"}
_FUNCTION_NAMES = {
    "log10": r"\log_{10}",
    "log2": r"\log_{2}",
    "j0": "J_{0}",
    "j1": "J_{1}",
    "tgamma": r"\Gamma",
    "lgamma": r"\ln\Gamma",
    "re": r"\mathrm{Re}",
    "im": r"\mathrm{Im}",
    "lambertw": "W",
    "lambertw_lower": "W_{-1}",
    "ellipk": "K",
    "ellipe": "E",
}
_OF_AN_ORDER = {f"bessel{each}": each.upper() for each in "jyik"}
_OF_AN_ORDER |= {f"spherical_{each}n": each for each in "jyik"}
"""The functions whose first argument is printed as a subscript."""
_RELATION, _SUM, _PRODUCT, _POWER, _ATOM = range(5)
_CONSTANTS = {8.314462618: "R"}
"""Those in the catalogue's formulas, which keep their letter unless something else has it."""
_CONSTANT_NAMES = {"hbar": r"\hbar ", "muB": r"\mu _{B}", "eps0": r"\varepsilon _{0}"}
_RUN_TOGETHER = r"[VBNy]max|K(?:[mdi]|iu)|k(?:[ae]|on|off|cat)|Tm|kB|[ay][NU]|y[AB]"
"""Names that are typed as one word, and printed as a letter with a subscript."""


def name_to_latex(name: str) -> str:
    """``tau1`` is τ₁ and ``V_max`` has an upright subscript. Only letters and digits survive."""
    if name in _CONSTANT_NAMES:
        return _CONSTANT_NAMES[name]
    stem, _, subscript = identifier(name).strip("_").partition("_")
    if not subscript and (numbered := re.fullmatch(r"(\D+)(\d+)", stem)):
        stem, subscript = numbered.groups()
    if not subscript and re.fullmatch(_RUN_TOGETHER, stem):
        stem, subscript = stem[0], stem[1:]
    base = _letters(stem, r"\mathit") or "?"
    words = [_letters(word, r"\mathrm") for word in subscript.split("_") if word]
    primes = r"\prime " * (len(name) - len(name.rstrip("'")))
    lowered = "_{" + r"\,".join(words) + "}" if words else ""
    return base + lowered + (f"^{{{primes}}}" if primes else "")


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


def _outline(model: Model) -> Outline:
    return outline_of(model.text, model.variables, bool(model.measured.parts))


def _as_written(model: Model, zeros: bool) -> list[Equation]:
    """The statements of a model that takes a solve, whose tree no longer looks like them.

    The initial values come last, with those that were left out to be fitted, or to be ``zeros``.
    """
    outline = _outline(model)
    if outline.mistakes or not (outline.has_operators or model.operators):
        return []
    equations = sorted(outline.equations, key=lambda each: each.is_initial)
    reading = parsed(model.text, model.variables, True, model.measured)
    if system := reading.system:
        if reading.outputs and "y" not in reading.outputs:
            equations = [each for each in equations if not _is_spare_output(each, equations)]
        given = outline.initial_places
        at = next(iter(given.values()), number(model.measured.start))
        for state, value in system.initial.items():
            is_fitted = value.op == "parameter" and value.name in model.parameters
            if state.name not in given and (is_fitted or (zeros and value is ZERO)):
                equations.append(Equation(0, 0, call("apply", state, at), value, True))
    return equations


def _is_spare_output(equation: Equation, equations: Sequence[Equation]) -> bool:
    """A last line such as y = B, which does not count where columns are named after states."""
    if equation.left is None:
        return equation.right.op != "reaction"
    uses = (node for each in equations for node in walk(each.right))
    return equation.left.name == "y" and all(node.name != "y" for node in uses)


def equation_to_latex(
    equation: Equation, outline: Outline, subject: str = "y", *, summed: bool = False
) -> list[str]:
    """In pieces between which a line may break. See ``model_to_latex`` for ``summed``."""
    x = next((name for name, index in outline.variables.items() if index == 0), "x")
    writer = _Writer((), {}, outline.text, x)
    first, *rest = (writer.summed if summed else writer.terms)(equation.right)
    if equation.right.op == "reaction":
        return [first, *rest]
    return [f"{' '.join(writer.terms(equation.left or variable(subject, -1)))} = {first}", *rest]


def _initial_values(equations: Sequence[Equation], outline: Outline) -> Iterator[str]:
    """As the pieces of one line, on which the states that start at 0 stand together."""
    ordered = sorted(equations, key=lambda each: each.right is ZERO)
    for each, after in zip(ordered, [*ordered[1:], None], strict=False):
        text = " ".join(equation_to_latex(each, outline))
        yield text if after is None else text[:-1] if each.right is ZERO else rf"{text},\ \ "


def model_to_latex(model: Model, subject: str = "y", *, summed: bool = False) -> list[list[str]]:
    """Each helper's equation and then the output's, in pieces between which a line may break.

    With ``summed``, terms that differ only in their number, as peaks do, are written once after Σ.
    """
    outline, equations = _outline(model), list[list[str]]()
    if model.measured.is_complex or (subject == "y" and "y" in model.spellings):
        subject = "z"
    for is_initial, each in groupby(_as_written(model, False), lambda each: each.is_initial):
        if is_initial:
            equations.append([*_initial_values([*each], outline)])
        else:
            equations += (equation_to_latex(it, outline, subject, summed=summed) for it in each)
    if equations:
        return equations
    helpers, subject = _helpers(model), model.subject or subject
    taken = {*model.parameters, *model.variables, *helpers.values(), subject}
    constants = {value: name for value, name in _CONSTANTS.items() if name not in taken}
    writer = _Writer(model.variables, constants, model.text)
    for tree, name in (*helpers.items(), (model.tree, subject)):
        first, *rest = (writer.summed if summed else writer.terms)(tree)
        equations.append([f"{name_to_latex(name)} = {first}", *rest])
        writer.named[tree] = name
    return equations


def _is_symbol(name: str) -> bool:
    """A column called 2 would read as a number, and a Hebrew name would be drawn backwards."""
    is_short = 0 < len(identifier(name)) <= 5
    first = name.lstrip("[")[:1]
    return is_short and first.isalpha() and unicodedata.bidirectional(first) == "L"


class _Writer:
    def __init__(
        self, variables: tuple[str, ...], constants: Mapping[float, str], text: str, x: str = "x"
    ) -> None:
        """``text`` is the formula, and ``x`` its name for the first variable."""
        self._unit, self._x = "j" if re.search(r"(?<![^\W\d])j\b", text) else "i", x
        self.named: dict[Node, str] = {}
        """The helpers that have been written."""
        # A long column name would swamp the formula, so it stays as the user's x or t.
        self._variables: Mapping[float, str] = {
            index: name for index, name in enumerate(variables) if _is_symbol(name)
        }
        self._constants, self._small = constants, False

    def terms(self, node: Node) -> list[str]:
        if node.op == "reaction":
            side, *steps = map(self._step, node.args)
            return [side, *map(" ".join, zip(steps[::2], steps[1::2], strict=True))]
        if node.op != "add":
            return [self._write(node)[0]]
        first, *rest = node.args
        return [self._at_least(first, _SUM), *map(self._signed, rest)]

    def _signed(self, term: Node) -> str:
        if term.op == "neg" and term not in self.named:
            return f"- {self._at_least(term.args[0], _PRODUCT)}"
        return f"+ {self._at_least(term, _PRODUCT)}"

    def summed(self, node: Node) -> list[str]:
        """As ``terms``, with each run of alike ones under a Σ."""
        every = node.args if node.op == "add" else ()
        # A helper stands for parameters that a general term could not show.
        plain = [it for it in every if self.named.keys().isdisjoint(walk(it))]
        names = {each.name for each in walk(node)} | {*self.named.values()}
        taken = {name.rpartition("_")[2] for name in names}
        if not (index := next((each for each in "ikjnm" if each not in taken), "")):
            return self.terms(node)
        pieces: dict[Node, list[str]] = {}
        for term, members, numbers in repeats_in(plain, index, _FEWEST_LONG_SUMMED):
            is_long = len(self._write(term)[0]) > _LONG_TERM
            if is_long or len(members) >= _FEWEST_SUMMED:
                low, high = min(numbers), max(numbers)
                is_run = sorted(numbers) == [*range(low, low + len(numbers))]
                limits = f"_{{{index}={low}}}^{{{high}}}" if is_run else f"_{{{index}}}"
                first, *rest = self._opened(term) if is_long else [self._signed(term)]
                pieces |= {each: [] for each in members}
                pieces[members[0]] = [rf"{first[0]} \sum{limits} {first[2:]}", *rest]
        if not pieces:
            return self.terms(node)
        first, *rest = (text for it in every for text in pieces.get(it, [self._signed(it)]))
        return [first.removeprefix("+ "), *rest]

    def _opened(self, term: Node) -> list[str]:
        """In pieces, if it is a factor times a bracket."""
        if term.op != "mul" or term.args[1].op != "add":
            return [self._signed(term)]
        first, *middle, last = self.terms(term.args[1])
        opening = rf"{self._signed(term.args[0])}\left[{first}\right."
        return [opening, *middle, rf"\left.{last}\right]"]

    def _step(self, node: Node) -> str:
        """A side of a reaction, or an arrow with its rate constants."""
        if node.op not in ("→", "⇌"):
            return r"\emptyset" if node is ZERO else self._write(node)[0]
        above, *below = map(self._shrunk, node.args)
        arrow = rf"\underset{{{below[0]}}}{{\rightleftharpoons}}" if below else r"\longrightarrow"
        return rf"\;\overset{{{above}}}{{{arrow}}}\;"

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
                name = self._variables.get(node.value, node.name)
                return name_to_latex(name), _POWER if name.endswith("'") else _ATOM
            case "i":
                return rf"\mathrm{{{self._unit}}}", _ATOM
            case "conj":
                return rf"\overline{{{self._write(args[0])[0]}}}", _ATOM
            case "apply":
                inside = r",\ ".join(self._write(arg)[0] for arg in args[1:])
                is_flat = not re.search(r"frac|\\int|\\left", inside)
                brackets = f"({inside})" if is_flat else _bracketed(inside)
                return self._write(args[0])[0] + brackets, _ATOM
            case "derivative":
                state, time, order = (self._write(arg)[0] for arg in args)
                raised = "" if order == "1" else f"^{{{order}}}"
                d = r"\mathrm{d}"
                return rf"\dfrac{{{d}{raised}{state}}}{{{d}{time}{raised}}}", _PRODUCT
            case "integral":
                low, high = map(self._limit, args[2:])
                body, over = self._at_least(args[0], _PRODUCT), self._write(args[1])[0]
                return rf"\int_{{{low}}}^{{{high}}} {body}\,\mathrm{{d}}{over}", _PRODUCT
            case "root":
                left, right, unknown = (self._write(arg)[0] for arg in args[:3])
                between = f"{unknown} \\in [{self._limit(args[3])}, {self._limit(args[4])}]"
                return rf"\left[{unknown}:\ {left} = {right},\ {between}\right]", _ATOM
            case "broaden":
                gaussian = r"\mathrm{Gauss}" + _bracketed(self._write(args[1])[0])
                return rf"{self._at_least(args[0], _PRODUCT)} \ast {gaussian}", _SUM
            case name if name in _OF_AN_ORDER:
                order, inside = self._shrunk(args[0]), self._write(args[1])[0]
                return f"{_OF_AN_ORDER[name]}_{{{order}}}{_bracketed(inside)}", _POWER
            case "convolve":
                return self._convolution(*args), _SUM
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
        return _function_name(_op_name(node)) + self._arguments(node), _POWER

    def _limit(self, node: Node) -> str:
        if node.op == "neg" and node.args[0].name in INFINITY:
            return r"-\infty"
        return r"\infty" if node.name in INFINITY else self._shrunk(node)

    def _convolution(self, function: Node, response: Node, shift: Node) -> str:
        if response.args and not function.args:  # The two may stand in either order.
            function, response = response, function
        kernel = self._at_least(response, _POWER)
        if shift is not ZERO:
            x = name_to_latex(self._x)
            kernel += _bracketed(f"{x} - {self._at_least(shift, _PRODUCT)}")
        return rf"{self._at_least(function, _PRODUCT)} \ast {kernel}"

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


def _op_name(node: Node) -> str:
    return node.operator.kind if node.operator else node.op


def _function_name(op: str) -> str:
    return _FUNCTION_NAMES.get(op, rf"\mathrm{{{op}}}".replace("_", r"\_"))


def _bracketed(text: str) -> str:
    return rf"\left({text}\right)"


def model_to_text(model: Model) -> str:
    """With every product and bracket spelled out, to show how the formula was read."""
    if equations := _as_written(model, True):
        return "; ".join(map(_equation_to_text, equations))
    if model.operators:
        return model.text
    named: dict[Node, str] = {}
    lines = []
    for tree, name in _helpers(model).items():
        lines.append(f"{name} = {_plain(tree, named)[0]}")
        named[tree] = name
    return "; ".join([*lines, _plain(model.tree, named)[0]])


def _equation_to_text(equation: Equation) -> str:
    sides = filter(None, (equation.left, equation.right))
    return " = ".join(_plain(side, {})[0] for side in sides)


def _reaction_to_text(node: Node) -> str:
    arrows = {"→": "->", "⇌": "<->"}
    scheme = (arrows.get(each.op) or _plain(each, {})[0] for each in node.args)
    constants = (_plain(k, {})[0] for arrow in node.args[1::2] for k in arrow.args)
    return ", ".join([" ".join(scheme), *constants])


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
    if not args or node is UNIT:
        return node.name or "1j", _ATOM
    if node.op == "reaction":
        return _reaction_to_text(node), _RELATION
    if node.op == "derivative":
        raised = "" if args[2].value == 1 else f"^{args[2].value:.0f}"
        return f"d{raised}{args[0].name}/d{args[1].name}{raised}", _PRODUCT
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
    if node.op == "root":
        left, *others = (at_least(arg, _RELATION) for arg in args)
        return f"root({left} = {', '.join(others)})", _ATOM
    name, args = (args[0].name, args[1:]) if node.op == "apply" else (node.op, args)
    return f"{name}({', '.join(at_least(arg, _RELATION) for arg in args)})", _ATOM
