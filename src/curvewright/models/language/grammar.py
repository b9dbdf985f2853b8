"""Reads one expression into a tree. Only the constructs here exist: no text is ever executed."""

import math
import re
from collections.abc import Sequence
from functools import cache, reduce
from itertools import count

from curvewright.models.expression import (
    ONE,
    Node,
    call,
    mul,
    number,
    parameter,
    variable,
)
from curvewright.models.functions import COMPARISONS, FUNCTIONS, SPELLINGS
from curvewright.models.language import calls
from curvewright.models.language.complex_numbers import UNIT
from curvewright.models.language.dialects import CONSTANTS, DOUBTS, definitions
from curvewright.models.language.products import check_product, no_function
from curvewright.models.language.scopes import (
    OPERATORS,
    PI_NAMES,
    ROOT_SHAPE,
    Context,
    FormulaFunction,
    Scope,
    placeholder,
    unprefixed,
)
from curvewright.models.language.tokens import (
    CLOSERS,
    FormulaError,
    Token,
    depth_change,
    shape_of,
    tokenize,
)

MAX_NESTING = 60
MAX_SIZE = 20_000
"""Of a tree with its helpers written out. Each helper that uses the last one twice doubles it."""

_DECIMAL_COMMA = re.compile(r"(?![1-9]\d{0,2},\d{3}$)\d+,\d+([eE][-+]?\d+)?")
# These need no brackets (`sin 2x`). Any other function's name is a parameter without them,
# so that `min + (max - min)/(1 + x/K)` means what it says.
_ELEMENTARY = {
    *("exp", "ln", "log10", "log2", "sqrt", "sin", "cos", "tan", "cot"),
    *("arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "erf", "erfc"),
}
_INVERTIBLE = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_PI, _E = number(math.pi, "pi"), call("exp", ONE)
_TRUTHS = {"true": 1, "ktrue": 1, "false": 0, "kfalse": 0}
_WORDS = {"and": "&", "or": "∨", "else": "¦", "not": "¬"}


@cache
def _definition(arguments: str, meaning: str) -> FormulaFunction:
    pairs = [each.partition("=") for each in arguments.split(", ") if each]
    nodes = {name: placeholder(name, meaning) for name, _, _ in pairs}
    tree = Grammar(tokenize(meaning)[:-1], Context(), nodes).formula()
    return FormulaFunction(nodes, tree, {name: number(float(at)) for name, _, at in pairs if at})


def check_size(tree: Node, token: Token) -> Node:
    if tree.depth > MAX_NESTING:
        raise token.error(f"A formula may nest {MAX_NESTING} operations deep at most.")
    if tree.size > MAX_SIZE:
        raise token.error(f"Written out in full, a formula may have {MAX_SIZE:,} parts at most.")
    return tree


class Grammar:
    """Recursive descent, with one method for each level of precedence."""

    def __init__(self, tokens: Sequence[Token], context: Context, scope: Scope) -> None:
        self._tokens = [*tokens, Token("end", "", tokens[-1].end, tokens[-1].end)]
        self._context, self._scope = context, scope
        self._variables = context.variables
        self._position = 0
        self._nesting = 0
        self._inside_bars = False
        self._mark_words()
        if any(token.kind == "," for token in tokens):
            self._join_decimal_commas()

    def _mark_words(self) -> None:
        """Python's ``a if x < 0 and x > -1 else b``. Elsewhere these words are plain names."""
        tokens = self._tokens
        if not re.search("[<>≤≥≡≠]", shape_of(tokens)):
            return
        has_else = any(token.text == "else" for token in tokens)
        words = _WORDS | ({"if": "¿"} if has_else else {})
        for place, token in enumerate(tokens):
            follows_operand = place and tokens[place - 1].kind in ("name", "number", ")", "]")
            if token.text in words and (follows_operand or token.text == "not"):
                tokens[place] = token._replace(kind=words[token.text])

    def _join_decimal_commas(self) -> None:
        """Not between a function's arguments, and not in 1,000, which may be a thousand."""
        tokens, in_list = self._tokens, [False]
        for place, token in enumerate(tokens):
            if token.kind in CLOSERS:
                in_list.append(bool(place) and self._has_list(place - 1))
            elif token.kind in CLOSERS.values() and len(in_list) > 1:
                in_list.pop()
            elif token.kind == "number" and not in_list[-1]:
                three = tokens[place : place + 3]
                text, end = "".join(each.text for each in three), three[-1].end
                if len(text) == end - token.start and _DECIMAL_COMMA.fullmatch(text):
                    tokens[place : place + 3] = [
                        token._replace(text=text.replace(",", "."), end=end)
                    ]

    def _has_list(self, place: int) -> bool:
        """Whether commas part the arguments of a call here. They do not where semicolons do."""
        if self._is_call_of("polyval", place - 1) or self._is_call_of("polyval", place):
            return True
        is_listed = self._reader_at(place) is not None
        if not is_listed and not self._function_at(place):
            return False
        depth = 0
        for token in self._tokens[place + 1 :]:
            depth += depth_change(token)
            if not depth:
                break
            if depth == 1 and token.text == ";":
                return False
        if is_listed:
            return True
        token = self._tokens[place]
        built_in = SPELLINGS.get(self._function_at(place) or "")
        # heaviside(x - 0,5) is far more often meant than NumPy's second argument.
        if built_in == "step" and token.text.isalpha():
            return False
        counts = [len(each.arguments) for each in self._definitions(token)]
        return max([*counts, FUNCTIONS[built_in].arity if built_in else 0]) > 1

    def formula(self) -> Node:
        tree = self._choice()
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
        return check_size(call(op, *args), self._last)

    def _choice(self) -> Node:
        """``test ? a : b``, and ``a if test else b``."""
        first = self._either()
        if not self._take("?", "¿"):
            return first
        sign = self._last
        self._descend()
        second = self._choice() if sign.kind == "?" else self._either()
        if not self._take(":" if sign.kind == "?" else "¦"):
            raise sign.error("The other branch is missing, as in x < x0 ? a : b.")
        test, chosen = (first, second) if sign.kind == "?" else (second, first)
        result = self._build("if", self._condition(test, sign), chosen, self._choice())
        self._nesting -= 1
        return result

    def _condition(self, node: Node, sign: Token) -> Node:
        if node.op not in (*COMPARISONS, "mul", "max"):
            raise sign.error(f"“{sign.text}” needs a comparison, such as x < x0.")
        return node

    def _either(self) -> Node:
        result = self._both()
        while length := self._length_of_or():
            sign = self._next
            self._position += length
            both = (self._condition(each, sign) for each in (result, self._both()))
            result = self._build("max", *both)
        return result

    def _length_of_or(self) -> int:
        """On paper, a single bar opens a modulus."""
        if self._next.kind != "|" or self._inside_bars:
            return int(self._next.kind == "∨")
        after = self._tokens[self._position + 1]
        if after.kind == "|" and re.search("[<>≤≥≡≠]", shape_of(self._tokens[: self._position])):
            return 2
        return int(self._context.dialect in ("python", "matlab", "r"))

    def _both(self) -> Node:
        result = self._comparison()
        while self._take("&"):
            sign = self._last
            both = (self._condition(each, sign) for each in (result, self._comparison()))
            result = self._build("mul", *both)
        return result

    def _comparison(self) -> Node:
        left = self._sum()
        result = None
        while self._take(*COMPARISONS, "≡", "≠"):
            sign, right = self._last.kind, self._sum()
            if sign in COMPARISONS:
                holds = self._build(sign, left, right)
            else:
                op, *sides = ("mul", "≤", "≥") if sign == "≡" else ("max", "<", ">")
                holds = self._build(op, *(call(side, left, right) for side in sides))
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
            elif self._take("%"):
                if self._last.text == "%" and self._context.dialect != "python":
                    raise self._last.error("Write 5% as 0.05, and a remainder as mod(a, b).")
                result = self._build("mod", result, self._signed())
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
            and self._last.kind not in CLOSERS.values()
            and self._factor_follows()
            and self._function_at(self._position) in (None, "sqrt")
            and self._next.text != "e"
        )

    def _pi_next(self) -> bool:
        return self._next.text.lower() in PI_NAMES

    def _factor_follows(self) -> bool:
        token, last = self._next, self._last
        if token.kind == "number" and (last.kind == "number" or last.end == token.start):
            raise token.error(f"An operator such as + or * is missing before {token.text}.")
        if token.kind == "|":
            return not self._inside_bars and not self._length_of_or()
        return token.kind in ("number", "name", *CLOSERS)

    def _descend(self) -> None:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise self._last.error(f"A formula may nest {MAX_NESTING} operations deep at most.")

    def _signed(self) -> Node:
        self._descend()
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
        if self._context.dialect in ("excel", "matlab") and re.match(r"-?[n0]\^", self._ahead(3)):
            raise self._last.error("Programs differ on a^b^c. Write (a^b)^c or a^(b^c).")
        exponent = self._signed()
        if base is parameter("e"):
            while not exponent.varies and self._factor_touches():
                exponent = self._build("mul", exponent, self._signed())
            if exponent.varies and self._context.dialect != "python":
                self._check_end_of_exponent(first)
        return self._raised(base, exponent)

    def _raised(self, base: Node, exponent: Node) -> Node:
        is_e = base is parameter("E") and self._context.dialect == "mathematica"
        if is_e or base is _E or (base is parameter("e") and exponent.varies):
            return self._build("exp", exponent)
        return self._build("pow", base, exponent)

    def _ahead(self, length: int) -> str:
        return shape_of(self._tokens[self._position : self._position + length])

    def _check_end_of_exponent(self, first: Token) -> None:
        """People mean ``e^-t/tau`` one way, and every programming language reads it the other."""
        if first.kind != "-" or self._last.kind in CLOSERS.values() or self._next.kind != "/":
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
        if self._root_shape_next():
            return self._root_shape()
        if self._is_call_of("polyval", self._position):
            return self._polynomial()
        if listed := self._listed_call():
            return listed
        if function := self._function_at(self._position):
            return self._call(function)
        if self._take("number"):
            if math.isinf(float(token.text)):
                raise token.error(f"{token.text} is too large a number.")
            value = number(float(token.text))
            return mul(value, UNIT) if self._take_imaginary_unit() else value
        if self._take("name"):
            return self._name(token)
        if token.kind == "|":
            return self._build("abs", *self._bracketed())
        if token.kind in CLOSERS:
            return self._bracketed()[0]
        if token.kind == "end" or (self._position and token.kind in CLOSERS.values()):
            raise self._last.error(f"Something is missing after “{self._last.text}”.")
        raise token.error(f"A number or a name is missing before “{token.text}”.")

    def _take_imaginary_unit(self) -> bool:
        """The j of ``2j``, or the i of ``1i``."""
        token, last = self._next, self._last
        is_unit = token.text == "j" or (token.text, last.text) == ("i", "1")
        is_free = token.text not in self._variables and self._scope.get(token.text, UNIT) is UNIT
        return is_unit and is_free and last.end == token.start and self._take("name")

    def _reader_at(self, position: int) -> str | None:
        name = unprefixed(self._tokens[position], self._context.dialect)[1]
        return name if name in calls.READERS and self._is_call_of(name, position) else None

    def _listed_call(self) -> Node | None:
        """One of ``calls.READERS``, if it starts here."""
        token = self._next
        if (name := self._reader_at(self._position)) is None:
            return None
        dialect = unprefixed(token, self._context.dialect)[2] or "paper"
        arguments, closer = calls.arguments_at(self._tokens, self._position + 1)
        if len(arguments) < 2 and name not in OPERATORS:
            return None
        if closer is None:
            opener = self._tokens[self._position + 1]
            raise opener.error(f"This “{opener.text}” is never closed.")
        self._position, self._context.is_translated = closer + 1, True
        self._descend()
        tree = calls.READERS[name](
            calls.Call(token, arguments, dialect, self._context, self._inner)
        )
        self._nesting -= 1
        self._context.shielded.add(tree)
        return calls.checked(check_size(tree, token), token)

    def _inner(self, tokens: Sequence[Token], names: Scope) -> Node:
        inner = Grammar(tokens, self._context, {**self._scope, **names})
        inner._nesting = self._nesting
        return inner.formula()

    def _name(self, token: Token) -> Node:
        name, context = token.text, self._context
        prefix, last, dialect = unprefixed(token, context.dialect)
        known = self._scope.get(name)
        is_variable = known is None and name in self._variables
        if known is None and not is_variable and last in (CONSTANTS if prefix else PI_NAMES):
            if self._ahead(2) == "()":
                self._position += 2
            return _definition("", CONSTANTS[last]).tree if prefix else _PI
        if prefix:
            has_function = dialect and (last in SPELLINGS or definitions(last, dialect))
            if has_function or self._next.kind in CLOSERS:
                raise self._no_argument(token) if has_function else no_function(token)
            raise token.error(f"“{name}” is not known here. Type its value.")
        if isinstance(known, FormulaFunction):
            raise self._no_argument(token)
        is_number = is_variable or known is UNIT or (known is not None and self._ahead(3) != "(n)")
        if self._next.kind in CLOSERS and not is_number:
            check_product(self._tokens, self._position - 1, context.dialect, self._variables)
        if known is not None:
            context.helpers_used.add(name)
            return known
        if name.endswith("'"):
            raise token.error(f"{name.rstrip(chr(39))} has no rate equation of that order.")
        context.names.append(token)
        if is_variable:
            return variable(name + self._row(), self._variables[name])
        return parameter(name)

    def _row(self) -> str:
        """The ``[1]`` of a cell."""
        if not self._context.has_cells or not re.match(r"\[-?0\]|\(0\)", self._ahead(4)):
            return ""
        row = self._tokens[self._position + 1]
        if not row.text.isdecimal() or not 0 < float(row.text) < 1e12:
            raise row.error("A cell is named by the number of its row, and the first row is 1.")
        self._position += 3
        return f"[{int(float(row.text))}]"

    def _root_shape_next(self) -> bool:
        """``gaus``, ``expo`` or ``pol2``, but not the parameter in ``x^expo`` or ``exp(expo)``."""
        name = self._next.text
        if not self._context.first_variable or not ROOT_SHAPE.fullmatch(name):
            return False
        if name in self._scope or name in self._variables:
            return False
        if self._ahead(2) == "n(":
            return self._ahead(4) == "n(0)" and self._tokens[self._position + 2].text.isdecimal()
        before = self._tokens[: self._position]
        is_nested = sum(map(depth_change, before)) > 0 or shape_of(before).endswith(("^", "^-"))
        return not is_nested or self._context.dialect == "root"

    def _root_shape(self) -> Node:
        """Its parameters are numbered from the one in brackets, or else from the first free one."""
        token, context = self._next, self._context
        assert context.first_variable is not None
        if (found := ROOT_SHAPE.fullmatch(token.text)) and found["missing"]:
            raise token.error(f"There is no function “{token.text}”.")
        if token.text.startswith("pol"):
            powers = range(int(token.text[3:]) + 1)
            arguments = ", ".join(["x", *(f"p{power}" for power in powers)])
            shape = _definition(arguments, " + ".join(f"p{power}*x^{power}" for power in powers))
        else:
            shape = _definition(*definitions(token.text, "paper")[0])
        is_numbered = self._ahead(2) == "n("
        starts = [int(self._tokens[self._position + 2].text[:9])] if is_numbered else count()
        runs = ([f"p{at + n}" for n in range(len(shape.arguments) - 1)] for at in starts)
        names = next(run for run in runs if is_numbered or context.numbered.isdisjoint(run))
        self._position += 4 if is_numbered else 1
        context.numbered.update(names)
        context.is_translated = True
        return shape.applied([context.first_variable, *map(parameter, names)])

    def _is_call_of(self, name: str, position: int) -> bool:
        token = self._tokens[position]
        _, own, dialect = unprefixed(token, self._context.dialect)
        is_named = own == name and dialect is not None and token.text not in self._scope
        return is_named and self._tokens[position + 1].kind in CLOSERS

    def _polynomial(self) -> Node:
        """``polyval([a, b, c], x)``, with the highest power first. MATLAB needs no commas."""
        token = self._next
        unclear = token.error(f"List the coefficients, as in {token.text}([a, b, c], x).")
        self._position += 2
        if self._next.kind != "[":
            raise unclear
        if spaced := re.match(r"\[([n0]+)\]", self._ahead(MAX_NESTING)):
            self._position += 1
            coefficients = [self._atom() for _ in spaced[1]]
            self._position += 1
        else:
            coefficients = self._bracketed(token)
        if len(coefficients) < 2 or not self._take(","):
            raise unclear
        at = self._choice()
        if not self._take(")"):
            raise unclear
        self._context.is_translated = True
        terms = [
            self._build("mul", each, at if power == 1 else self._build("pow", at, number(power)))
            for power, each in enumerate(coefficients[-2::-1], 1)
        ]
        return self._build("add", *terms[::-1], coefficients[-1])

    def _function_at(self, position: int) -> str | None:
        """The name of the function that is called here, in lower case and without its prefix."""
        token = self._tokens[position]
        if token.kind != "name" or token.stem:
            return None
        bracket = self._tokens[position + 1].kind
        _, name, dialect = unprefixed(token, self._context.dialect)
        if (known := self._scope.get(token.text)) is not None:
            return token.text if isinstance(known, FormulaFunction) and bracket in CLOSERS else None
        if dialect is None:
            return None
        if bracket in ("(", "[") and self._definitions(token):
            return name
        if (function := SPELLINGS.get(name)) is None:
            return None
        # `J0(x)` is Bessel's function, but `Lg` and a column named `log` are plain names.
        bare = (function in _ELEMENTARY and len(token.text) > 2) or token.text in ("ln", "lg")
        return name if bracket in CLOSERS or (bare and token.text not in self._variables) else None

    def _definitions(self, token: Token) -> list[FormulaFunction]:
        if isinstance(known := self._scope.get(token.text), FormulaFunction):
            return [known]
        _, name, dialect = unprefixed(token, self._context.dialect)
        is_column = dialect == "paper" and token.text in self._variables
        if dialect is None or is_column or token.text == "i":
            return []
        return [_definition(*each) for each in definitions(name, dialect)]

    def _call(self, function: str) -> Node:
        token = self._next
        self._position += 1
        inverse = function in _INVERTIBLE and re.match(r"\^(-0|[({]-0[)}])", self._ahead(5))
        if inverse and self._tokens[self._position + inverse[0].index("0")].text == "1":
            self._position += inverse.end()
            function, self._context.is_translated = f"arc{function}", True
        exponent = self._raised_number(token) if self._take("^") else None
        if self._ahead(2) == "()":
            self._position += 2
            arguments = []
        elif self._next.kind in CLOSERS:
            arguments = self._bracketed(token)
        elif self._next.kind in ("number", "name", "|"):
            arguments = [self._signed()]
            while function != "sqrt" and self._next.kind == "name":
                if self._function_at(self._position):
                    break
                arguments = [self._build("mul", arguments[0], self._signed())]
        else:
            raise self._no_argument(token)
        result = self._applied(token, function, arguments)
        self._context.shielded.add(result)
        return result if exponent is None else self._build("pow", result, exponent)

    def _no_argument(self, token: Token) -> FormulaError:
        return token.error(f"{token.text} needs an argument, as in {token.text}(x).")

    def _applied(self, token: Token, name: str, arguments: list[Node]) -> Node:
        context, is_own = self._context, token.text in self._scope
        prefix = unprefixed(token, context.dialect)[0]
        if not is_own and (doubt := DOUBTS.get(f"{prefix or context.dialect}.{name}")):
            raise token.error(f"{token.text} {doubt}")
        known = self._definitions(token)
        if definition := next((each for each in known if each.takes(len(arguments))), None):
            context.helpers_used.add(token.text)
            context.is_translated = True
            context.expanded += definition.tree.size
            if context.expanded > 5 * MAX_SIZE:
                raise token.error(f"A formula may not call {token.text} so often.")
            result = check_size(definition.applied(arguments), token)
            return self._raised(*result.args) if result.op == "pow" else result
        function = None if is_own else SPELLINGS.get(name)
        arity = FUNCTIONS[function].arity if function else len(known[0].arguments)
        if function in ("min", "max") and len(arguments) > arity:
            return reduce(lambda a, b: self._build(function, a, b), arguments)
        if function is None or len(arguments) != arity:
            wanted = "one argument" if arity == 1 else f"{arity} arguments"
            raise token.error(f"{token.text} takes {wanted}, not {len(arguments)}.")
        if re.fullmatch("Elliptic[KE]", token.text) and context.dialect != "mathematica":
            raise token.error(
                f"{token.text} takes the modulus k in some programs, and m = k² in others. "
                f"Write {function}(m)."
            )
        if token.text == "LOG":
            raise token.error(
                "LOG has base 10 in a spreadsheet, but is natural elsewhere. Write LOG10 or LN.",
                "LOG10",
            )
        if token.text.lower() == "log":
            context.logarithms.append(token)
        if function == "if":
            self._condition(arguments[0], token)
        return self._build(function, *arguments)

    def _raised_number(self, function: Token) -> Node:
        """The 2 of ``sin²(x)``."""
        if not self._take("number"):
            name = function.text
            raise function.error(f"Write the power after the bracket, as in {name}(x)^n.")
        return number(float(self._last.text))

    def _bracketed(self, function: Token | None = None) -> list[Node]:
        opener = self._next
        self._position += 1
        outer, self._inside_bars = self._inside_bars, opener.kind == "|"
        items = [self._argument(function, 0) if function else self._choice()]
        while function and not self._may_be_decimal(function) and self._take(","):
            items.append(self._argument(function, len(items)))
        self._inside_bars = outer
        if not self._take(CLOSERS.get(opener.kind, "|")):
            if self._next.kind in ("end", *CLOSERS.values()):
                raise opener.error(f"This “{opener.text}” is never closed.")
            raise self._unexpected()
        return items

    def _argument(self, function: Token, index: int) -> Node:
        """It may be named, as in ``dnorm(x, mean=m)``, if it stands in its usual place."""
        if self._ahead(2) == "n=":
            usual = [[*each.arguments][index : index + 1] for each in self._definitions(function)]
            if [self._next.text] not in usual:
                raise self._next.error(f"Give the arguments of {function.text} in order, unnamed.")
            self._position += 2
        if self._ahead(2) in ("n)", "n,") and self._next.text.lower() in _TRUTHS:
            self._position += 1
            return number(_TRUTHS[self._last.text.lower()])
        return self._choice()

    def _may_be_decimal(self, function: Token) -> bool:
        """The 1,10 of ``log(x + 1,10)`` may be a number, or a 1 and the base."""
        takes_one = (each := SPELLINGS.get(function.text.lower())) and FUNCTIONS[each].arity == 1
        is_on_paper = self._context.dialect == "paper"
        return bool(takes_one) and is_on_paper and self._decimal_comma_next()

    def _decimal_comma_next(self) -> bool:
        around = self._tokens[self._position - 1 : self._position + 2]
        is_comma = self._next.text == "," and around[-1].start == self._next.end
        return is_comma and shape_of(around) == "0,0"

    def _unexpected(self) -> FormulaError:
        token = self._next
        if self._decimal_comma_next():
            return token.error("Write decimals with a point in a formula, as in 0.5.", ".")
        if token.kind in CLOSERS.values():
            return token.error(f"This “{token.text}” closes nothing.", "")
        if token.kind == "'":
            return token.error("A prime follows the name of a state, as in A' = -k*A.")
        return token.error(f"“{token.text}” does not belong here.")
