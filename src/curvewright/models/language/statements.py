"""Splits a formula into statements, and reads what stands left of each one's expression."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise

from curvewright.models.functions import SPELLINGS
from curvewright.models.language.tokens import FormulaError, Token, depth_change, shape_of

Line = list[Token]

_OPERATORS = frozenset("+-*/^%=~<>≤≥≡≠&?:→")
_KEYWORDS = {"def": "D", "lambda": "L", "function": "F", "return": "R", "end": "E"}
_NAME = "[nDLFRE]"
_REACTION = r"0?n(\+0?n)+=0?n(\+0?n)*(,.*)?"
_HEADERS = {
    "def": r"D(?P<name>n)\((?P<arguments>[^()]*)\)(→n)?(?P<block>:)",
    "lambda": r"((?P<name>n)=)?L(?P<arguments>[nL*][nL,*=0-]*):",
    "@": r"((?P<name>n)=)?@\((?P<arguments>[nL,]*)\)",
    "function": r"((?P<name>n)(=|<-))?F\((?P<arguments>[nL,=0-]*)\)((?P<block>:)|(?=[^-+*/^]))",
    "matlab": r"F(n=)?(?P<name>n)\((?P<arguments>[nL,]*)\)(?P<block>$)",
}
"""How Python, MATLAB and R begin a function, in the letters of ``_shape``."""


@dataclass(frozen=True)
class Statement:
    name: Token | None
    expression: Line
    sign: str = ""
    """``=``, ``~``, a key of ``_HEADERS``, or nothing. For ``a, b = p`` it is a comma."""
    arguments: tuple[Token, ...] | None = None
    """Of a function. For ``a, b = p`` they are a and b, and the name is p."""
    steps: tuple["Statement", ...] = ()
    """The statements inside a function, before the one that gives its value."""

    @property
    def is_function(self) -> bool:
        return self.arguments is not None and self.sign != ","

    @property
    def is_declaration(self) -> bool:
        """``a, b = p`` and ``a = params["a"]`` only say what the parameters are called."""
        texts = [token.text for token in self.expression]
        return self.sign == "," or (self.name is not None and texts == [self.name.text])

    @property
    def body(self) -> "Statement":
        """The line that gives a function its value."""
        return Statement(None, self.expression)

    def with_steps(self) -> Iterator["Statement"]:
        for step in self.steps:
            yield from step.with_steps()
        yield self


def statements_in(lines: Sequence[Line], variables: Collection[str]) -> list[Statement]:
    """Raises ``FormulaError``. The variables tell ``u <- 1`` from ``x < -1``."""
    return list(_block(iter(lines), variables, is_inside=False))


def lines_in(tokens: Sequence[Token]) -> list[Line]:
    """A line goes on while a bracket is open, or an operator stands at either side of the break."""
    lines: list[Line] = [[]]
    depth, is_broken = 0, False
    for token in _without_body_braces(tokens[:-1]):
        if token.kind == "newline":
            is_broken = depth <= 0
        elif token.text == ";" and depth <= 0:
            lines.append([])
        else:
            if is_broken and lines[-1] and _OPERATORS.isdisjoint((lines[-1][-1].kind, token.kind)):
                lines.append([])
            lines[-1].append(token)
            depth, is_broken = depth + depth_change(token), False
    return [line for line in lines if line]


def _without_body_braces(tokens: Sequence[Token]) -> Line:
    """R's ``function(x) { … }`` becomes ``function(x): …; end``."""
    line = list(tokens)
    for header in reversed(list(re.finditer(r"F\([^()]*\)\n*\{", _shape(line)))):
        opener = header.end() - 1
        depths = enumerate(accumulate(map(depth_change, line[opener:])), opener)
        if (closer := next((place for place, depth in depths if not depth), None)) is not None:
            brace = line[closer]
            line[closer : closer + 1] = [
                brace._replace(kind=",", text=";"),
                brace._replace(kind="name", text="end"),
            ]
            line[opener] = line[opener]._replace(kind=":")
    return line


def _shape(line: Line) -> str:
    pairs = zip(line, shape_of(line), strict=True)
    return "".join(_KEYWORDS.get(token.text, letter) for token, letter in pairs)


def _block(
    lines: Iterator[Line], variables: Collection[str], *, is_inside: bool
) -> Iterator[Statement]:
    for count, line in enumerate(lines):
        shape = _shape(line)
        is_return = re.match(r"R[^*/^=]", shape) is not None
        if shape != "E" or not count:
            yield (
                Statement(None, line[1:])
                if is_return
                else _function(line, lines, variables, is_inside) or _statement(line, variables)
            )
        if is_inside and (is_return or shape == "E"):
            return


def _function(
    line: Line, later: Iterator[Line], variables: Collection[str], is_inside: bool
) -> Statement | None:
    shape = _shape(line)
    found = ((sign, re.match(pattern, shape)) for sign, pattern in _HEADERS.items())
    sign, header = next(((sign, match) for sign, match in found if match), ("", None))
    if header is None:
        return None
    name = line[header.start("name")] if header["name"] else None
    listed = line[slice(*header.span("arguments"))]
    firsts = re.finditer(r"(?:^|,)\**n", shape_of(listed))
    arguments = tuple(listed[each.end() - 1] for each in firsts)
    body = [Statement(None, rest)] if (rest := line[header.end() :]) else []
    if header.groupdict().get("block") is not None:
        if is_inside:
            raise line[0].error("Define this function above the other one, and not inside it.")
        body = list(_block(chain([rest] if rest else [], later), variables, is_inside=True))
    if not body or body[-1].arguments is not None:
        raise line[-1].error(f"The function's formula is missing after “{line[-1].text}”.")
    if (last := body[-1]).name:
        body.append(Statement(None, [last.name]))
    return Statement(name, body[-1].expression, sign, arguments, tuple(body[:-1]))


def _statement(line: Line, variables: Collection[str]) -> Statement:
    shape = _shape(line)
    if line[0].text in ("if", "elif", "else", "for", "while") and ":" in shape.partition("?")[0]:
        raise line[0].error(
            "A formula has no loops or branches. To choose, write if(x < x0, a, b)."
        )
    if re.fullmatch(rf"[(\[]?{_NAME}(,{_NAME})+[)\]]?=n", shape):
        return Statement(line[-1], [], ",", tuple(t for t in line[:-1] if t.kind == "name"))
    cut = _end_of_left_side(line, shape, variables)
    if cut is None:
        return Statement(None, line)
    left, sign, right = line[: cut.start], "~" if shape[cut] == "~" else "=", line[cut.stop :]
    if not right:
        raise line[-1].error(f"Something is missing after “{line[-1].text}”.")
    if re.fullmatch("n?", shape_of(left)):
        return Statement(left[0] if left else None, right, sign)
    is_function = re.fullmatch(r"n[(\[]n(,n)*[)\]]", shape_of(left))
    if is_function and left[0].text.lower() not in SPELLINGS:
        # Mathematica writes f[x_].
        arguments = (each._replace(text=each.text.removesuffix("_")) for each in left[2::2])
        return Statement(left[0], right, sign, tuple(arguments))
    if len(left) > 2 and left[-2].text in (",", "where", "with") and left[-1].kind == "name":
        raise left[-1].error(f"Define {left[-1].text} on a line of its own, above the formula.")
    if sign == "=" and re.fullmatch(_REACTION, shape_of(line)):
        raise line[cut.start].error(
            "For a reaction, write -> in place of “=”, or <-> if it is reversible. "
            "Solve any other equation for y."
        )
    raise FormulaError(
        f"Only a name such as “y” or “f(t)” may stand left of “{sign}”. Solve the equation for y.",
        left[0].start,
        line[cut.stop - 1].end,
    )


def _end_of_left_side(line: Line, shape: str, variables: Collection[str]) -> slice | None:
    """Where the ``=`` is, or what stands for it."""
    is_choice = "?" in shape or any(token.text == "else" for token in line)
    if line[0].text not in variables and not is_choice:
        if re.match(f"{_NAME}<-", shape) and line[1].end == line[2].start:
            return slice(1, 3)
        if re.match(f"{_NAME}≡", shape):
            return slice(1, 2)
    depths = pairwise(accumulate(map(depth_change, line), initial=0))
    outside = (place for place, (depth, _) in enumerate(depths) if depth <= 0)
    return next((slice(place, place + 1) for place in outside if shape[place] in "=~"), None)


def with_expressions(statement: Statement, edit: Callable[[Line], Line]) -> Statement:
    steps = tuple(with_expressions(step, edit) for step in statement.steps)
    return replace(statement, expression=edit(statement.expression), steps=steps)
