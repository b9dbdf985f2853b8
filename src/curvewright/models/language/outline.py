"""Reads each statement of a formula by itself, as it was written and with nothing solved.

It needs no data, and a mistake in one statement leaves the others readable.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import lru_cache, partial
from itertools import count, pairwise
from typing import NamedTuple

from curvewright.models.expression import (
    ZERO,
    Node,
    add,
    call,
    mul,
    number,
    parameter,
    transformed,
    variable,
    walk,
)
from curvewright.models.functions import COMPARISONS
from curvewright.models.language.binding import bound, variable_names
from curvewright.models.language.calls import arguments_at
from curvewright.models.language.complex_numbers import UNIT
from curvewright.models.language.dialects import dialect_of
from curvewright.models.language.dynamics import Dynamics, Rate, Reaction, split_dynamics
from curvewright.models.language.grammar import Grammar
from curvewright.models.language.rate_notation import (
    made,
    outside_brackets,
    parted,
    with_primed_names,
    without_brackets,
    without_quotients,
)
from curvewright.models.language.scopes import Context, FormulaFunction
from curvewright.models.language.statements import Line, Statement, lines_in, statements_in
from curvewright.models.language.tokens import (
    CLOSERS,
    FormulaError,
    Token,
    depth_change,
    shape_of,
    tokenize,
)

MOST_MISTAKES = 12
_NO_COLUMN = -1
_NEW_STATEMENT = re.compile(r"n'*(\([^()=]*\)|/n)?=|[n0+*]*→")


class Meaning(StrEnum):
    """What a formula makes of a name."""

    STATE = "state"
    HELPER = "helper"
    UNKNOWN = "unknown"
    """It stands on both sides, and is solved for."""
    LOCAL = "local"
    """An argument of a function, or what an integral runs over."""


class Equation(NamedTuple):
    """One statement, at ``text[start:end]``.

    Its trees have a helper or a state as a leaf, and these further operations:

    ``apply(f, a, …)``, which is also ``A(0)``; ``derivative(A, t, order)``; one for each of
    ``_OPERATORS``, where ``root`` starts with both sides; and ``reaction(side, arrow, side, …)``,
    with the arrows ``→(k)`` and ``⇌(k, k)``.
    """

    start: int
    end: int
    left: Node | None
    right: Node
    is_initial: bool = False


class Outline(NamedTuple):
    text: str
    equations: tuple[Equation, ...]
    """Without those that have a mistake."""
    meanings: Mapping[str, Meaning]
    variables: Mapping[str, int]
    uses: tuple[Token, ...]
    """Where the expressions speak of each parameter and variable."""
    mistakes: tuple[FormulaError, ...]
    garbled: tuple[tuple[int, int], ...]
    """The stretches of text that an open bracket or a stray operator runs together."""

    @property
    def nodes(self) -> Iterator[Node]:
        sides = (side for it in self.equations for side in (it.left, it.right) if side)
        return walk(call("add", *sides))

    @property
    def parameters(self) -> list[str]:
        names = (node.name for node in self.nodes if node.op == "parameter")
        return [name for name in names if name not in self.meanings]

    @property
    def initial_places(self) -> dict[str, Node]:
        """The x of each state that is given an initial value."""
        lefts = (each.left for each in self.equations if each.is_initial)
        return {left.args[0].name: left.args[1] for left in lefts if left}

    def mistakes_with(self, first: FormulaError) -> list[FormulaError]:
        """From the top. ``first`` is the one that reading the whole formula stopped at."""
        for start, end in (it for it in self.garbled if it[0] <= first.start <= it[1]):
            if any(start <= each.start <= end for each in self.mistakes):
                return [*self.mistakes]
        line = partial(self.text.count, "\n", 0)
        others = (each for each in self.mistakes if line(each.start) != line(first.start))
        return sorted([first, *others], key=lambda each: each.start)

    @property
    def has_operators(self) -> bool:
        is_solved = not {Meaning.STATE, Meaning.UNKNOWN}.isdisjoint(self.meanings.values())
        return is_solved or any(node.op in _OPERATORS for node in self.nodes)


@lru_cache(maxsize=64)
def outline_of(text: str, columns: tuple[str, ...], is_complex: bool = False) -> Outline:
    """It raises nothing. With ``is_complex``, a bare i or j is the imaginary unit."""
    reader = _Reader(text, columns, is_complex)
    return reader.outline(reader.lines())


def _name(text: str) -> Node:
    return variable(text, _NO_COLUMN)


def _as_written(op: str, arity: int, *first: Node, defaults: int = 0) -> FormulaFunction:
    """A function whose calls stay as they are."""
    arguments = {str(at): variable(f"#{at}", _NO_COLUMN) for at in range(arity)}
    optional = dict.fromkeys([*arguments][arity - defaults :], ZERO)
    return FormulaFunction(arguments, call(op, *first, *arguments.values()), optional)


_OPERATORS = {
    "integral": _as_written("integral", 4),
    "root": _as_written("root", 5),
    "convolve": _as_written("convolve", 3, defaults=1),
    "broaden": _as_written("broaden", 2),
}


class _Reader:
    def __init__(self, text: str, columns: tuple[str, ...], is_complex: bool) -> None:
        self._text, self._columns, self._is_complex = text, columns, is_complex
        self._candidates = variable_names(columns)
        self._context = Context(dialect_of(text))
        self._scope: dict[str, Node | FormulaFunction] = {}
        self._meanings: dict[str, Meaning] = {}
        self._mistakes: list[FormulaError] = []
        self._garbled: list[tuple[int, int]] = []
        self._unread: set[str] = set()
        """The names that lines with a mistake may have defined."""

    def lines(self) -> list[Line]:
        text, tokens = self._text, list[Token]()
        while not tokens and len(self._mistakes) < MOST_MISTAKES:
            try:
                tokens = tokenize(text, self._candidates)
            except FormulaError as error:
                self._mistakes.append(error)
                if error.end - error.start > 1:
                    break
                text = f"{text[: error.start]} {text[error.end :]}"
        lines = [part for line in lines_in(tokens) for part in self._parted(line)]
        for start, end in map(self._line_of, self._mistakes):
            for each in [it for it in lines if start <= it[-1].end and it[0].start <= end]:
                self._drop(lines, each)
        return lines

    def _line_of(self, error: FormulaError) -> tuple[int, int]:
        end = self._text.find("\n", error.start)
        return self._text.rfind("\n", 0, error.start) + 1, len(self._text) if end < 0 else end

    def _parted(self, line: Line) -> list[Line]:
        """A line that was left unfinished does not take in the statements below it."""
        shape = shape_of(line)
        is_open = sum(map(depth_change, line)) > 0
        if not is_open and (shape.count("=") + ("→" in shape) < 2 or ":" in shape):
            return [line]
        cuts = [
            place
            for place, (before, token) in enumerate(pairwise(line), 1)
            if "\n" in self._text[before.end : token.start]
            and _NEW_STATEMENT.match(shape, place)
            and (is_open or not sum(map(depth_change, line[:place])))
        ]
        self._garbled += [(line[0].start, line[-1].end)] if cuts else []
        return [line[a:b] for a, b in pairwise([0, *cuts, len(line)])]

    def _drop(self, lines: list[Line], line: Line) -> None:
        lines.remove(line)
        names = line if "→" in shape_of(line) else line[:1]
        self._unread |= {name for it in names for name in (it.text, it.text.removeprefix("d"))}

    def _note(self, error: FormulaError) -> None:
        """Unless it only follows from another mistake."""
        if self._text[error.start : error.end].rstrip("'′″’") not in self._unread:
            self._mistakes.append(error)

    def _statements(self, lines: list[Line]) -> tuple[Dynamics, list[Statement]]:
        """Of the lines that can be read so far."""
        for _ in range(2 * MOST_MISTAKES):
            try:
                dynamics, rest = split_dynamics(lines)
                written = statements_in(rest, self._candidates)
                if written or dynamics.states:
                    written = bound(written, dynamics, self._context, self._columns)[0]
                return dynamics, written
            except FormulaError as error:
                self._note(error)
                self._drop(lines, next((it for it in lines if error.start < it[-1].end), lines[-1]))
        return Dynamics(), []

    def outline(self, lines: list[Line]) -> Outline:
        dynamics, statements = self._statements(lines)
        units = {*"ij"} - {*self._context.variables} if self._is_complex else ()
        self._scope |= dict.fromkeys(units, UNIT)
        for name in dynamics.states:
            self._scope |= {name: _name(name), f"{name}'": _name(f"{name}'")}
            self._meanings[name] = Meaning.STATE
        found = [
            *(self._statement(it, it is statements[-1]) for it in statements),
            *(self._rate(it, dynamics, lines) for it in dynamics.rates),
            *(self._initial(*it) for it in dynamics.initials),
            self._reactions(dynamics.reactions, lines),
        ]
        equations = sorted((it for each in found for it in each), key=lambda it: it.start)
        return Outline(
            self._text,
            tuple(equations),
            self._meanings,
            self._context.variables,
            tuple(self._context.names),
            tuple(sorted(self._mistakes, key=lambda it: it.start)[:MOST_MISTAKES]),
            tuple(self._garbled),
        )

    def _operator_calls(self, line: Line) -> list[int]:
        """With one argument, ``root(1 + x)`` is a product."""
        return [
            at
            for at, (token, after) in enumerate(pairwise(line))
            if token.text.lower() in _OPERATORS and token.text not in self._scope
            if after.kind in CLOSERS and len(arguments_at(line, at + 1)[0]) > 1
        ]

    def _read(self, line: Line, local: Sequence[str] = ()) -> Node | None:
        try:
            return self._tree(line, local)
        except FormulaError as error:
            self._note(error)
            return None

    def _tree(self, line: Line, local: Sequence[str] = ()) -> Node:
        scope, names = dict(self._scope), [*local]
        for at in reversed(self._operator_calls(line)):
            kind, (first, second, *rest) = line[at].text.lower(), arguments_at(line, at + 1)[0]
            if kind == "root" and len(rest) != 2:
                raise line[at].error(f"root takes 4 arguments, not {2 + len(rest)}.")
            # Elsewhere in the line the same word may be a parameter.
            line = [*line[:at], line[at]._replace(text=f"{kind}(…)"), *line[at + 1 :]]
            scope[line[at].text] = _OPERATORS[kind]
            names += [second[0].text] if shape_of(second) == "n" and kind != "broaden" else []
            if kind == "root":
                line = [*line[: at + 2], *_both_sides(first), *line[at + 2 + len(first) :]]
        for name in names:
            self._meanings.setdefault(name, Meaning.LOCAL)
            scope |= {} if name in self._context.variables else {name: _name(name)}
        return Grammar(line, self._context, scope).formula()

    def _statement(self, statement: Statement, is_last: bool) -> Iterator[Equation]:
        name, arguments = statement.name, [it.text for it in statement.arguments or ()]
        if not statement.expression or (statement.is_declaration and not is_last):
            return
        for step in statement.steps:
            yield from self._statement(step, False)
        right = self._read(statement.expression, () if is_last else arguments)
        left = None
        if name is not None:
            left = self._define(name.text, statement, right)
        if right is not None:
            start = name.start if name and not statement.steps else statement.expression[0].start
            yield Equation(start, statement.expression[-1].end, left, right)

    def _define(self, name: str, statement: Statement, right: Node | None) -> Node:
        is_unknown = right is not None and name in right.parameters
        self._meanings[name] = Meaning.UNKNOWN if is_unknown else Meaning.HELPER
        if statement.arguments is not None:
            self._scope[name] = _as_written("apply", len(statement.arguments), _name(name))
            return call("apply", _name(name), *(_name(it.text) for it in statement.arguments))
        # A choice must see the comparison itself, and e^x is only the exponential if x varies.
        if right is not None and right.op in COMPARISONS:
            self._scope[name] = right
        elif right is None or right.varies or name in "eE":
            self._scope[name] = _name(name)
        else:
            self._scope[name] = parameter(name)
        return _name(name)

    def _rate(self, rate: Rate, dynamics: Dynamics, lines: list[Line]) -> Iterator[Equation]:
        plain = (with_primed_names(without_brackets(line)) for line in lines)
        line = next(
            part for each in plain for part in parted(each) if rate.name.start < part[-1].end
        )
        left = _name(rate.name.text + "'" * rate.order)
        if (right := self._read(rate.expression)) is None:
            return
        cut = outside_brackets(line, "=")[0]
        first, times = without_quotients(line[:cut], lambda *_: True)
        # The y(t) of m*y''(t) = F would be read as a product, so that is shown solved for y''.
        if first[1:] and not any(
            a.text.rstrip("'") in dynamics.states and b.kind == "(" for a, b in pairwise(line)
        ):
            second = without_quotients(line[cut + 1 :], lambda name, _: name in dynamics.states)[0]
            with suppress(FormulaError):
                left, right = self._tree(first), self._tree(second)
        left = _with_quotients(left, times[0].text, self._context.variables) if times else left
        yield Equation(line[0].start, line[-1].end, left, right)

    def _initial(self, name: Token, at: Line, line: Line) -> Iterator[Equation]:
        if (where := self._read(at)) is not None and (right := self._read(line)) is not None:
            left = call("apply", _name(name.text), where)
            yield Equation(name.start, line[-1].end, left, right, is_initial=True)

    def _reactions(self, reactions: Sequence[Reaction], lines: list[Line]) -> Iterator[Equation]:
        taken = {token.text for line in lines for token in line}
        unnamed = (parameter(f"k{n}") for n in count(1) if f"k{n}" not in taken)
        for line in lines:
            start, end = line[0].start, line[-1].end
            chain = [it for it in reactions if start <= it.arrow.start < end]
            constants = [
                [self._read(k) if k else next(unnamed) for k in it.constants] for it in chain
            ]
            if chain and all(map(all, constants)):
                parts = [_side(chain[0].reactants)]
                for each, own in zip(chain, constants, strict=True):
                    arrow = call("⇌" if own[1:] else "→", *filter(None, own))
                    parts += [arrow, _side(each.products)]
                yield Equation(start, end, None, call("reaction", *parts))


def _with_quotients(tree: Node, time: str, variables: Mapping[str, int]) -> Node:
    """With dA/dt for A'."""

    def quotient(node: Node) -> Node:
        if not (order := node.name.count("'")):
            return node
        by = variable(time, variables.get(time, 0))
        return call("derivative", _name(node.name.rstrip("'")), by, number(order))

    return transformed(tree, quotient)


def _side(species: Mapping[str, float]) -> Node:
    return add(*(mul(number(amount), _name(name)) for name, amount in species.items()))


def _both_sides(equation: Line) -> Line:
    """As two arguments. An expression alone is to be 0."""
    if cuts := outside_brackets(equation, "="):
        sign = equation[cuts[0]]
        return [it._replace(kind=",", text=",") if it is sign else it for it in equation]
    end = equation[-1].end if equation else 0
    return [*equation, made(",", ",", end), made("number", "0", end)]
