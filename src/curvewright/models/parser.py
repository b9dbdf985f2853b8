"""Reads a formula into a tree. Only the constructs here exist: no text is ever executed."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from curvewright.models import names
from curvewright.models.expression import Node, call, number, parameter, variable
from curvewright.models.functions import COMPARISONS, FUNCTIONS, SPELLINGS
from curvewright.models.tokens import FormulaError, Token, identifier, tokenize

MAX_NESTING = 60

_DECIMAL_COMMA = re.compile(r"(?![1-9]\d{0,2},\d{3}$)\d+,\d+([eE][-+]?\d+)?")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# These need no brackets (`sin 2x`). Any other function's name is a parameter without them,
# so that `min + (max - min)/(1 + x/K)` means what it says.
_ELEMENTARY = {
    *("exp", "ln", "log10", "log2", "sqrt", "sin", "cos", "tan", "cot"),
    *("arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "erf", "erfc"),
}
_PI = number(math.pi, "pi")


class Parsed(NamedTuple):
    tree: Node
    subject: str
    """The name left of ``=``, if there is one."""
    names: tuple[Token, ...]
    """Where the text speaks of each parameter and variable."""


def parse(text: str, columns: Sequence[str] = (), *, aliases: bool = True) -> tuple[Node, str]:
    return parsed(text, tuple(columns), aliases)[:2]


@lru_cache(maxsize=256)
def parsed(text: str, columns: tuple[str, ...] = (), aliases: bool = True) -> Parsed:
    """The columns are the variables, and every other name is a parameter.

    Without ``aliases``, a column answers to its exact name alone, never to ``x`` or ``t``, and
    ``I[1]`` is its first cell: a variable of that name, which ``names.row_of`` tells apart.
    """
    candidates = [*map(identifier, columns), *(("x", "t") if aliases and columns else ())]
    subject, declared, tokens = _split_left_side(tokenize(text, candidates))
    if tokens[0].kind == "end":
        raise FormulaError("Type a formula, such as a*exp(-x/tau) + c.", len(text), len(text))
    used = [token for token in tokens if token.kind == "name"]
    variables = names.bind_variables({token.text for token in used}, columns, declared, aliases)
    parser = _Parser(tokens, variables, has_cells=not aliases)
    tree = parser.formula()
    if aliases and not tree.varies:
        names.check_for_glued_variable(used, candidates)
    return Parsed(tree, subject, tuple(parser.names))


def _split_left_side(tokens: list[Token]) -> tuple[str, list[str], list[Token]]:
    equals = next((i for i, token in enumerate(tokens) if token.kind == "="), None)
    if equals is None:
        return "", [], tokens
    left, right = tokens[:equals], tokens[equals + 1 :]
    kinds = [token.kind for token in left]
    arguments = [token.text for token in left[2:-1:2]]
    signature = ["name", "(", *["name", ","] * (len(arguments) - 1), "name", ")"]
    if kinds in ([], ["name"]) or (kinds == signature and left[0].text.lower() not in SPELLINGS):
        return left[0].text if left else "", arguments, right
    raise FormulaError(
        "Only a name such as “y” or “f(t)” may stand left of “=”. Solve the equation for y.",
        left[0].start,
        tokens[equals].end,
    )


class _Parser:
    """Recursive descent, with one method for each level of precedence."""

    def __init__(self, tokens: list[Token], variables: Mapping[str, int], has_cells: bool) -> None:
        self.names: list[Token] = []
        self._has_cells = has_cells
        self._tokens = tokens
        self._variables = variables
        self._position = 0
        self._nesting = 0
        self._inside_bars = False
        self._join_decimal_commas()

    def _join_decimal_commas(self) -> None:
        """Not between a function's arguments, and not in 1,000, which may be a thousand."""
        tokens, in_list = self._tokens, [False]
        for place, token in enumerate(tokens):
            if token.kind in _CLOSERS:
                function = self._function_at(place - 1) if place else None
                # In a spreadsheet, the 10 of log(x + 1,10) is the base.
                has_base = function and tokens[place - 1].text.lower() == "log"
                in_list.append(bool(has_base or (function and FUNCTIONS[function].arity > 1)))
            elif token.kind in _CLOSERS.values() and len(in_list) > 1:
                in_list.pop()
            elif token.kind == "number" and not in_list[-1]:
                three = tokens[place : place + 3]
                text, end = "".join(each.text for each in three), three[-1].end
                if len(text) == end - token.start and _DECIMAL_COMMA.fullmatch(text):
                    tokens[place : place + 3] = [
                        token._replace(text=text.replace(",", "."), end=end)
                    ]

    def formula(self) -> Node:
        tree = self._comparison()
        if self._next.kind != "end":
            raise self._unexpected()
        return tree

    @property
    def _next(self) -> Token:
        return self._tokens[self._position]

    @property
    def _last(self) -> Token:
        return self._tokens[self._position - 1]

    def _take(self, *kinds: str) -> bool:
        found = self._next.kind in kinds
        self._position += found
        return found

    def _build(self, op: str, *args: Node) -> Node:
        node = call(op, *args)
        if node.depth > MAX_NESTING:
            raise self._too_deep()
        return node

    def _comparison(self) -> Node:
        left = self._sum()
        result = None
        while self._take(*COMPARISONS):
            sign, right = self._last.kind, self._sum()
            holds = self._build(sign, left, right)
            result = holds if result is None else self._build("mul", result, holds)
            left = right
        return result or left

    def _sum(self) -> Node:
        terms = [self._product()]
        while self._take("+", "-"):
            negative = self._last.kind == "-"
            term = self._product()
            terms.append(self._build("neg", term) if negative else term)
        return self._build("add", *terms) if len(terms) > 1 else terms[0]

    def _product(self) -> Node:
        result = self._signed()
        while True:
            if self._take("/"):
                result = self._build("div", result, self._denominator())
            elif self._take("*") or self._factor_follows():
                result = self._build("mul", result, self._signed())
            else:
                return result

    def _denominator(self) -> Node:
        """Factors that touch stay below the line, as in ``x²/2σ²``; but ``1/2x`` is half of x."""
        start = self._position
        result = self._signed()
        kinds = [token.kind for token in self._tokens[max(start - 3, 0) : self._position]]
        is_fraction = kinds[-3:] == ["number", "/", "number"] and kinds[0] != "^"
        if self._function_at(start) or (is_fraction and not self._pi_next()):
            return result
        while self._factor_touches():
            result = self._build("mul", result, self._signed())
        return result

    def _factor_touches(self) -> bool:
        return (
            self._next.start == self._last.end
            and self._last.kind not in _CLOSERS.values()
            and self._factor_follows()
            and self._function_at(self._position) in (None, "sqrt")
            and self._next.text != "e"
        )

    def _pi_next(self) -> bool:
        return self._next.text.lower() in ("pi", "π")

    def _factor_follows(self) -> bool:
        token, last = self._next, self._last
        if token.kind == "number" and (last.kind == "number" or last.end == token.start):
            raise token.error(f"An operator such as + or * is missing before {token.text}.")
        if token.kind == "|":
            return not self._inside_bars
        return token.kind in ("number", "name", *_CLOSERS)

    def _signed(self) -> Node:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise self._too_deep()
        if self._take("-"):
            result = self._build("neg", self._signed())
        else:
            result = self._signed() if self._take("+") else self._power()
        self._nesting -= 1
        return result

    def _power(self) -> Node:
        base = self._atom()
        if not self._take("^"):
            return base
        first = self._next
        exponent = self._signed()
        if base.op == "parameter" and base.name == "e":
            while not exponent.varies and self._factor_touches():
                exponent = self._build("mul", exponent, self._signed())
            if exponent.varies:
                self._check_end_of_exponent(first)
                return self._build("exp", exponent)
        return self._build("pow", base, exponent)

    def _check_end_of_exponent(self, first: Token) -> None:
        """People mean ``e^-t/tau`` one way, and every programming language reads it the other."""
        if first.kind != "-" or self._last.kind in _CLOSERS.values() or self._next.kind != "/":
            return
        below = self._tokens[self._position + 1]
        if below.kind in ("name", "number") and self._last.end == self._next.start:
            pieces = (
                token.text for token in self._tokens if first.start <= token.start < below.end
            )
            meant = f"({''.join(pieces)})"
            message = f"It is unclear where the exponent ends. Did you mean e^{meant}?"
            raise FormulaError(message, first.start, below.end, meant)

    def _atom(self) -> Node:
        token = self._next
        if function := self._function_at(self._position):
            return self._call(function)
        if self._take("number"):
            if math.isinf(float(token.text)):
                raise token.error(f"{token.text} is too large a number.")
            return number(float(token.text))
        if self._take("name"):
            if self._next.kind == "(" and self._next.start == token.end:
                names.check_name_before_bracket(token, self._variables)
            self.names.append(token)
            if token.text in self._variables:
                return variable(token.text + self._row(), self._variables[token.text])
            return _PI if token.text.lower() == "pi" or token.text == "π" else parameter(token.text)
        if token.kind == "|":
            return self._build("abs", *self._bracketed(1))
        if token.kind in _CLOSERS:
            return self._bracketed(1)[0]
        if token.kind == "end" or (self._position and token.kind in _CLOSERS.values()):
            raise self._last.error(f"Something is missing after “{self._last.text}”.")
        raise token.error(f"A number or a name is missing before “{token.text}”.")

    def _row(self) -> str:
        """The ``[1]`` of a cell."""
        ahead = self._tokens[self._position : self._position + 4]
        kinds = "".join(token.kind for token in ahead)
        if not self._has_cells or not kinds.startswith(("[number]", "(number)", "[-number]")):
            return ""
        row = ahead[1]
        if not row.text.isdecimal() or not 0 < float(row.text) < 1e12:
            raise row.error("A cell is named by the number of its row, and the first row is 1.")
        self._position += 3
        return f"[{int(float(row.text))}]"

    def _function_at(self, position: int) -> str | None:
        token = self._tokens[position]
        function = SPELLINGS.get(token.text.lower()) if token.kind == "name" else None
        if function is None:
            return None
        bracket_follows = self._tokens[position + 1].kind in _CLOSERS
        # `J0(x)` is Bessel's function, but `Lg` and a column named `log` are plain names.
        bare = (function in _ELEMENTARY and len(token.text) > 2) or token.text in ("ln", "lg")
        return function if bracket_follows or (bare and token.text not in self._variables) else None

    def _call(self, function: str) -> Node:
        token = self._next
        self._position += 1
        exponent = self._raised_number(token) if self._take("^") else None
        arity = FUNCTIONS[function].arity
        if self._next.kind in _CLOSERS:
            arguments = self._bracketed(arity, token)
        elif self._next.kind in ("number", "name", "|"):
            arguments = [self._signed()]
            while function != "sqrt" and self._next.kind == "name":
                if self._function_at(self._position):
                    break
                arguments = [self._build("mul", arguments[0], self._signed())]
        else:
            raise token.error(f"{token.text} needs an argument, as in {token.text}(x).")
        if function == "if" and arguments[0].op not in (*COMPARISONS, "mul"):
            raise token.error("if needs a comparison first, as in if(x < x0, a, b).")
        result = self._build(function, *arguments)
        return result if exponent is None else self._build("pow", result, exponent)

    def _raised_number(self, function: Token) -> Node:
        """The 2 of ``sin²(x)``."""
        if not self._take("number"):
            name = function.text
            raise function.error(f"Write the power after the bracket, {name}(x)^n, or use arc….")
        return number(float(self._last.text))

    def _bracketed(self, count: int, function: Token | None = None) -> list[Node]:
        opener = self._next
        self._position += 1
        outer, self._inside_bars = self._inside_bars, opener.kind == "|"
        items = [self._comparison()]
        while function and (count > 1 or not self._decimal_comma_next()) and self._take(","):
            items.append(self._comparison())
        self._inside_bars = outer
        if not self._take(_CLOSERS.get(opener.kind, "|")):
            if self._next.kind in ("end", *_CLOSERS.values()):
                raise opener.error(f"This “{opener.text}” is never closed.")
            raise self._unexpected()
        if function and len(items) != count:
            wanted = "one argument" if count == 1 else f"{count} arguments"
            raise function.error(f"{function.text} takes {wanted}, not {len(items)}.")
        return items

    def _decimal_comma_next(self) -> bool:
        around = self._tokens[self._position - 1 : self._position + 2]
        return [token.kind for token in around] == ["number", ",", "number"]

    def _unexpected(self) -> FormulaError:
        token = self._next
        if self._decimal_comma_next():
            return token.error("Write decimals with a point in a formula, as in 0.5.", ".")
        if token.kind in _CLOSERS.values():
            return token.error(f"This “{token.text}” closes nothing.", "")
        return token.error(f"“{token.text}” does not belong here.")

    def _too_deep(self) -> FormulaError:
        return self._last.error(f"A formula may nest {MAX_NESTING} operations deep at most.")
