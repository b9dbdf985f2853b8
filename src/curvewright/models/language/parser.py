"""Reads a formula, which is one or more statements, into the tree of its output."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import count
from typing import NamedTuple

from curvewright.models.expression import (
    ONE,
    TWO,
    ZERO,
    Node,
    add,
    is_constant,
    mul,
    neg,
    number,
    parameter,
    variable,
    walk,
)
from curvewright.models.language import indices, names
from curvewright.models.language.dialects import dialect_of
from curvewright.models.language.grammar import Grammar, check_size
from curvewright.models.language.scopes import (
    Context,
    FormulaFunction,
    Scope,
    is_function,
    placeholder,
)
from curvewright.models.language.statements import Statement, statements_in, with_expressions
from curvewright.models.language.tokens import FormulaError, Token, identifier, tokenize


class Parsed(NamedTuple):
    tree: Node
    """With every helper written out."""
    subject: str
    """The name left of the output's ``=``, if there is one."""
    names: tuple[Token, ...]
    """Where the expressions speak of each parameter and variable."""
    helpers: Mapping[Node, str]
    """The parts of the tree that a line of their own gives a name."""
    statements: tuple[Statement, ...]
    logarithms: tuple[Token, ...]
    """Each ``log``, which is natural, though many who type it mean the base 10."""
    is_translated: bool
    """Whether it calls a function that is defined by a formula."""


@lru_cache(maxsize=256)
def parsed(text: str, columns: tuple[str, ...] = (), aliases: bool = True) -> Parsed:
    """The columns are the variables, and every other name is a helper or a parameter.

    Without ``aliases``, a column answers to its exact name alone, never to ``x`` or ``t``, and
    ``I[1]`` is its first cell: a variable of that name, which ``names.row_of`` tells apart.
    """
    spellings = [*map(identifier, columns)]
    candidates = [*spellings, *(("x", "t") if aliases and columns else ())]
    written = statements_in(tokenize(text, candidates), candidates)
    if not written or not written[-1].expression:
        raise FormulaError("Type a formula, such as a*exp(-x/tau) + c.", len(text), len(text))
    context = Context(dialect_of(text), has_cells=not aliases)
    *earlier, output = statements = _with_indexed_names(written, context, spellings)
    used = list(_free_names(earlier, output, set(), is_output=True))
    if aliases:
        context.variables = names.bind_variables(used, columns, output, context.dialect)
    else:
        context.variables = {name: index for index, name in enumerate(spellings)}
    # Outside a model, a name that is no parameter or column is refused in any case.
    lists = [t.text for t in output.arguments or ()] if aliases else [t.stem[:-1] for t in used]
    indices.check_indexed_names(used, context.variables, lists)
    if aliases and columns:
        first = (name for name, index in context.variables.items() if index == 0)
        context.first_variable = variable(next(first, spellings[0] if columns[1:] else "x"), 0)
    context.numbered = {token.text for token in used}
    reader = _StatementReader(text, context, spellings)
    tree = reader.output(earlier, output)
    if output.sign == "~" and not tree.parameters:
        tree = _linear_model(tree, context, output.expression[0])
    if aliases and not tree.varies:
        names.check_for_glued_variable(used, candidates)
    subject = output.name.text if output.name and output.sign in ("=", "~") else ""
    return Parsed(
        tree,
        subject,
        tuple(context.names),
        reader.helpers,
        tuple(statements),
        tuple(context.logarithms),
        context.is_translated,
    )


def _with_indexed_names(
    statements: Sequence[Statement], context: Context, columns: Sequence[str]
) -> list[Statement]:
    own = {each.name.text for each in statements[:-1] if each.name and _is_function(each)}
    edit = partial(
        indices.with_indexed_names,
        is_function=lambda token: token.text in own or is_function(token, context.dialect),
        cells=columns if context.has_cells else (),
    )
    return [with_expressions(each, edit) for each in statements]


def _is_function(statement: Statement) -> bool:
    return statement.arguments is not None and statement.sign != ","


def _is_declaration(statement: Statement) -> bool:
    """``a, b = p`` and ``a = params["a"]`` only say what the parameters are called."""
    texts = [token.text for token in statement.expression]
    return statement.sign == "," or (statement.name is not None and texts == [statement.name.text])


def _body(function: Statement) -> Statement:
    return Statement(None, function.expression)


def _free_names(
    steps: Sequence[Statement], last: Statement, taken: set[str], *, is_output: bool = False
) -> Iterator[Token]:
    """Those that are neither helpers nor arguments of a helper."""
    for step in steps:
        if not _is_declaration(step):
            yield from _free_names((), step, taken)
            taken = taken | ({step.name.text} if step.name else set())
    if last.arguments is None:
        yield from (t for t in last.expression if t.kind == "name" and t.text not in taken)
    else:
        own = {token.text for token in last.arguments}
        yield from _free_names(last.steps, _body(last), taken - own if is_output else taken | own)


class _StatementReader:
    """Gives each statement its meaning, from the top down."""

    def __init__(self, text: str, context: Context, columns: Sequence[str]) -> None:
        self._text, self._context, self._columns = text, context, columns
        self.helpers: dict[Node, str] = {}

    def output(self, steps: Sequence[Statement], output: Statement) -> Node:
        tree = self._value(steps, output, {})
        name = output.name if output.arguments is None else None
        if name and name.text in tree.parameters:
            raise self._used_too_early(name)
        return tree

    def _value(self, steps: Sequence[Statement], last: Statement, outer: Scope) -> Node:
        context, scope = self._context, dict(outer)
        defined: list[Token] = []
        first_name = len(context.names)
        for step in steps:
            if _is_declaration(step):
                continue
            name = self._checked_name(step, defined)
            scope[name.text] = self._meaning(step, name, scope)
            if name.text in (token.text for token in context.names[first_name:]):
                raise self._used_too_early(name)
            context.helpers_used.discard(name.text)
            defined.append(name)
        if last.arguments is None:
            tree = Grammar(last.expression, context, scope).formula()
        else:
            # The output's arguments are fitted, though a line above may give one a value.
            own = {token.text for token in last.arguments}
            visible = {name: meaning for name, meaning in scope.items() if name not in own}
            tree = self._value(last.steps, _body(last), visible)
        if last.name:
            self._check_once(last.name, defined)
        for name in defined:
            meaning = scope[name.text]
            is_number = isinstance(meaning, Node) and is_constant(meaning)
            if name.text not in context.helpers_used and not is_number:
                raise name.error(
                    f"{name.text} is defined but never used. Only the last line is fitted."
                )
        return tree

    def _checked_name(self, step: Statement, defined: Sequence[Token]) -> Token:
        if step.name is None:
            raise FormulaError(
                "Only the last line is fitted, so this one needs a name, as in u = x/tau. "
                "To go on in the next line, end this one with an operator such as +.",
                step.expression[0].start,
                step.expression[-1].end,
            )
        if step.name.text in self._columns or step.name.text in self._context.variables:
            raise step.name.error(f"{step.name.text} is a column. Give this line another name.")
        self._check_once(step.name, defined)
        return step.name

    def _check_once(self, name: Token, defined: Sequence[Token]) -> None:
        if any(each.text == name.text for each in defined):
            raise name.error(f"{name.text} is defined twice. Give each line a name of its own.")

    def _meaning(self, step: Statement, name: Token, scope: Scope) -> Node | FormulaFunction:
        if step.arguments is None:
            tree = Grammar(step.expression, self._context, scope).formula()
            if tree.op == "number" and not tree.name and tree not in (ZERO, ONE, TWO):
                tree = number(tree.value, name.text)
            if tree.args or tree.name == name.text:
                self.helpers.setdefault(tree, name.text)
            return tree
        arguments = {each.text: placeholder(each.text, name.start) for each in step.arguments}
        # Lines inside a function differ from call to call, so they are shown written out.
        helpers = dict(self.helpers)
        tree = self._value(step.steps, _body(step), {**scope, **arguments})
        self.helpers, parts = helpers, set(walk(tree))
        for each in step.arguments:
            if arguments[each.text] not in parts:
                raise each.error(f"{name.text} never uses {each.text} as a single number.")
        return FormulaFunction(arguments, tree)

    def _used_too_early(self, name: Token) -> FormulaError:
        use = next(token for token in self._context.names if token.text == name.text)
        if use.start < name.start:
            return use.error(
                f"{name.text} is used above the line that defines it. Move that line up, "
                f"or delete it to make {name.text} a parameter."
            )
        message = (
            f"{name.text} stands on both sides, and such an implicit equation cannot be fitted "
            f"yet. Solve it for {name.text}, or give one of the two another name."
        )
        if "\n" in self._text[name.start : use.start]:
            message += " A line that starts with + or − continues the one before."
        return use.error(message)


def _linear_model(tree: Node, context: Context, first: Token) -> Node:
    """R's ``y ~ x + I(x^2)`` gives each term a coefficient, and has an intercept."""
    is_sum = tree.op == "add" and tree not in context.shielded
    terms = tree.args if is_sum else (tree,)
    kept = [term for term in terms if term not in (ZERO, ONE, neg(ONE))]
    if any(term.op != "variable" and term not in context.shielded for term in kept):
        raise first.error(
            "With no parameters, this is a linear model of R, in which ^, * and / are not "
            "arithmetic. Put each such term in I(…), or write the parameters out."
        )
    stems = ("b" + "_" * length for length in count())
    stem = next(s for s in stems if not any(name.startswith(s) for name in context.variables))
    products = [mul(parameter(f"{stem}{n}"), term) for n, term in enumerate(kept, 1)]
    has_intercept = ZERO not in terms and neg(ONE) not in terms
    return check_size(add(parameter(f"{stem}0") if has_intercept else ZERO, *products), first)
