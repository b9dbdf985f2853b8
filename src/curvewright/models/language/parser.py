"""Reads a formula, which is one or more statements, into the tree of its output."""

import re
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
    substituted,
    variable,
    walk,
)
from curvewright.models.language import indices, names
from curvewright.models.language.complex_numbers import UNIT, check_functions, part_of
from curvewright.models.language.dialects import dialect_of
from curvewright.models.language.dynamics import Dynamics, System, split_dynamics, state_node
from curvewright.models.language.grammar import Grammar, check_size
from curvewright.models.language.scopes import (
    Context,
    FormulaFunction,
    Scope,
    is_function,
    placeholder,
)
from curvewright.models.language.statements import (
    Statement,
    lines_in,
    statements_in,
    with_expressions,
)
from curvewright.models.language.tokens import FormulaError, Token, identifier, tokenize
from curvewright.models.measured import NOTHING_MEASURED, Measured
from curvewright.models.operators.outputs import side_by_side
from curvewright.models.operators.roots import root_of
from curvewright.models.structure import is_linear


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
    dynamics: Dynamics
    system: System | None
    """The rate equations as trees, if it has any."""
    named: Mapping[str, Node]
    """What each line and each state stands for, with the states unsolved."""
    outputs: tuple[str, ...]
    """The names of those that are fitted. Empty for a last line with no name."""


@lru_cache(maxsize=256)
def parsed(
    text: str,
    columns: tuple[str, ...] = (),
    aliases: bool = True,
    measured: Measured = NOTHING_MEASURED,
) -> Parsed:
    """The columns are the variables, and every other name is a helper or a parameter.

    Without ``aliases``, a column answers to its exact name alone, never to ``x`` or ``t``, and
    ``I[1]`` is its first cell: a variable of that name, which ``names.row_of`` tells apart.
    """
    spellings = [*map(identifier, columns)]
    candidates = [*spellings, *(("x", "t") if aliases and columns else ())]
    lines = lines_in(tokenize(text, candidates))
    dynamics, lines = split_dynamics(lines) if aliases and columns else (Dynamics(), lines)
    written, states = statements_in(lines, candidates), dynamics.states
    if not states and not (written and written[-1].expression):
        raise FormulaError("Type a formula, such as a*exp(-x/tau) + c.", len(text), len(text))
    context = Context(dialect_of(text), has_cells=not aliases, measured=measured)
    statements = _with_indexed_names(written, context, spellings)
    if states:
        _check_states(states, spellings, statements)
        statements.append(Statement(None, [t for line in dynamics.expressions for t in line]))
    *earlier, output = statements
    given = {*states, *(each.name.text for each in statements if each.name)} if states else set()
    given |= {*"ij"} - {*spellings} if measured.parts else set()
    used = [*_free_names(earlier, output, given, is_output=True), *dynamics.variables]
    if states:
        context.variables = names.bind_time(used, dynamics.variables, columns)
    elif aliases:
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
    if states:
        statements.pop()
        trees = reader.dynamic(statements, dynamics)
    else:
        trees = reader.outputs(earlier, output)
    place = next(iter(states.values())) if states else output.expression[0]
    tree = _as_measured(trees, measured, len(columns), place)
    if output.sign == "~" and not tree.parameters:
        tree = _linear_model(tree, context, place)
    if aliases and not tree.varies:
        names.check_for_glued_variable(used, candidates)
    is_named = len(trees) == 1 and (states or output.sign in ("=", "~"))
    return Parsed(
        tree,
        next(iter(trees)) if is_named else "",
        tuple(context.names),
        reader.helpers,
        tuple(statements),
        tuple(context.logarithms),
        context.is_translated or bool(states) or tree.operator is not None,
        dynamics,
        reader.system,
        reader.named,
        tuple(filter(None, trees)),
    )


def _check_states(
    states: Mapping[str, Token], columns: Sequence[str], statements: Sequence[Statement]
) -> None:
    if name := next(filter(states.__contains__, columns), None):
        raise states[name].error(f"{name} is an X column. Give this state another name.")
    for name_token in (each.name for each in statements if each.name and each.name.text in states):
        raise name_token.error(
            f"{name_token.text} has a rate equation, so it cannot be set too. "
            f"For its initial value, write {name_token.text}(0)."
        )


def _as_measured(trees: Mapping[str, Node], measured: Measured, count: int, first: Token) -> Node:
    """One real tree for all the Y columns."""
    for tree in trees.values():
        check_functions(tree, first)
        if tree.is_complex and not measured.parts:
            raise first.error(
                "The result is complex, and Y is not. Take abs(…) or re(…) of it, or give a "
                "column the role of the imaginary part or the phase."
            )
    own = [*trees.values()]
    if measured.parts and not own[0].is_complex:
        raise first.error("Y is complex, and the model is not. Write 1j for the imaginary unit.")
    own = [part_of(own[0], part) for part in measured.parts] or own
    if len(own) == 1:
        return own[0]
    return side_by_side(dict(zip(measured.names, own, strict=True)), count)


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
        self.named: dict[str, Node] = {}
        self.system: System | None = None
        self._y_names = [*map(identifier, context.measured.names * (not context.measured.parts))]
        units = set("ij") - {*context.variables} if context.measured.parts else set()
        self._units: Scope = dict.fromkeys(units, UNIT)

    def outputs(self, steps: Sequence[Statement], last: Statement) -> dict[str, Node]:
        """The last line, or the lines that are named after several Y columns."""
        name = last.name if last.arguments is None else None
        scope, defined = self._defined([*steps, last] if name else steps, self._units, last)
        if last.name and not name:
            self._check_once(last.name, defined)
        self.named = {n: it for n, it in scope.items() if isinstance(it, Node) and it is not UNIT}
        if len(self._y_names) > 1:
            found = self._by_y_name(last.expression[0])
        elif name:
            found = {name.text: self.named[name.text]}
        else:
            found = {last.name.text if last.name else "": self._last(last, scope)}
        for tree in found.values() if name and len(found) == 1 else ():
            self.helpers = {node: it for node, it in self.helpers.items() if node is not tree}
        self._check_used([each for each in defined if each.text not in found], scope)
        return found

    def dynamic(self, steps: Sequence[Statement], dynamics: Dynamics) -> dict[str, Node]:
        """Helpers may use any state, and rates any helper. A line that no output needs can still
        be drawn."""
        context, states = self._context, dynamics.states
        own = {name: state_node(name) for name in (*states, *(f"{each}'" for each in states))}
        last = steps[-1] if steps and steps[-1].name is None else None
        scope, defined = self._defined(steps[:-1] if last else steps, {**self._units, **own})
        bare = self._last(last, scope) if last else None
        taken = {*context.numbered, *scope, *context.variables}
        self.system = system = System(
            dynamics,
            lambda line: Grammar(line, context, scope).formula(),
            taken,
            context.measured.start,
        )
        lines = ((each.text, scope[each.text]) for each in defined)
        self.named = {name: own[name] for name in states}
        self.named |= {name: it for name, it in lines if isinstance(it, Node)}
        first = next(iter(states.values()))
        if len(self._y_names) > 1 or (
            bare is None and self._y_names[:1] and self._y_names[0] in self.named
        ):
            found = self._by_y_name(first)
        elif bare is not None:
            found = {"": bare}
        else:
            name = self._last_name(defined, dynamics)
            found = {name: self.named[name]}
        assert context.first_variable is not None
        trees = system.solved([*found.values()], context.first_variable)
        return {name: check_size(tree, first) for name, tree in zip(found, trees, strict=True)}

    def _last_name(self, defined: Sequence[Token], dynamics: Dynamics) -> str:
        """Of the last line that nothing else uses, or else of the last rate equation."""
        spare = (it for it in defined if it.text not in self._context.helpers_used)
        names = [it for it in spare if it.text in self.named and self.named[it.text].varies]
        if names or (dynamics.rates and not dynamics.reactions):
            return names[-1].text if names else dynamics.rates[-1].name.text
        *_, last = dynamics.states.values()
        raise last.error(
            f"Which of {', '.join(dynamics.states)} was measured? Give the Y column that name, "
            f"or add a last line such as y = {last.text}."
        )

    def _by_y_name(self, place: Token) -> dict[str, Node]:
        if missing := [name for name in self._y_names if name not in self.named]:
            raise place.error(f"No line of the model is named after the Y column {missing[0]}.")
        return {name: self.named[name] for name in self._y_names}

    def _value(self, steps: Sequence[Statement], last: Statement, outer: Scope) -> Node:
        scope, defined = self._defined(steps, outer)
        tree = self._last(last, scope)
        self._check_used(defined, scope)
        return tree

    def _defined(
        self, steps: Sequence[Statement], outer: Scope, output: Statement | None = None
    ) -> tuple[dict[str, Node | FormulaFunction], list[Token]]:
        context, scope = self._context, dict(outer)
        defined: list[Token] = []
        first_name = len(context.names)
        for step in steps:
            if _is_declaration(step) and step is not output:
                continue
            name = self._checked_name(step, defined, step is output)
            meaning = self._meaning(step, name, scope)
            uses = [it.start for it in context.names[first_name:] if it.text == name.text]
            if uses and name.text not in context.variables:
                meaning = self._solved_for(name, meaning, scope)
            scope[name.text] = meaning
            context.helpers_used.discard(name.text)
            if uses and min(uses) < name.start:
                context.helpers_used.add(name.text)
            defined.append(name)
        return scope, defined

    def _last(self, last: Statement, scope: Scope) -> Node:
        if last.arguments is None:
            return Grammar(last.expression, self._context, scope).formula()
        # The output's arguments are fitted, though a line above may give one a value.
        own = {token.text for token in last.arguments}
        visible = {name: meaning for name, meaning in scope.items() if name not in own}
        return self._value(last.steps, _body(last), visible)

    def _check_used(self, defined: Sequence[Token], scope: Scope) -> None:
        for name in defined:
            meaning = scope[name.text]
            is_number = isinstance(meaning, Node) and is_constant(meaning)
            if name.text not in self._context.helpers_used and not is_number:
                raise name.error(
                    f"{name.text} is defined but never used. Only the last line is fitted, "
                    "unless lines are named after Y columns."
                )

    def _solved_for(
        self, name: Token, right: Node | FormulaFunction, scope: dict[str, Node | FormulaFunction]
    ) -> Node:
        """For a name on both sides. The lines above that use it then use the root."""
        unknown = parameter(name.text)
        if not isinstance(right, Node) or name.text not in right.parameters:
            raise self._used_too_early(name)
        if is_linear(right, [name.text]) and substituted(right, {name.text: ZERO}) is ZERO:
            raise self._used_too_early(name)
        if _is_run_on(self._text, name, self._context.names):
            raise name.error(
                f"{name.text} stands on both sides, since a line that starts with + or − continues "
                "the one before. If an implicit equation is meant, write it on one line."
            )
        if right.is_complex:
            raise name.error("An implicit equation must be real.")
        root = root_of(unknown, right)
        for other, meaning in scope.items():
            if isinstance(meaning, Node):
                scope[other] = substituted(meaning, {name.text: root})
        self.helpers = {
            substituted(it, {name.text: root}): n
            for it, n in self.helpers.items()
            if it is not right
        }
        self.helpers[root] = name.text
        self._context.is_translated = True
        self._context.names[:] = [it for it in self._context.names if it.text != name.text]
        return root

    def _checked_name(self, step: Statement, defined: Sequence[Token], is_output: bool) -> Token:
        if step.name is None:
            raise FormulaError(
                "Only the last line is fitted, so this one needs a name, as in u = x/tau. "
                "To go on in the next line, end this one with an operator such as +.",
                step.expression[0].start,
                step.expression[-1].end,
            )
        is_column = step.name.text in self._columns or step.name.text in self._context.variables
        if is_column and not is_output:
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
            f"{name.text} stands on both sides, and only {name.text} = 0 solves that. "
            "Give one of the two another name."
        )
        if _is_run_on(self._text, name, self._context.names):
            message += " A line that starts with + or − continues the one before."
        return use.error(message)


def _is_run_on(text: str, name: Token, uses: Sequence[Token]) -> bool:
    """Whether the name is used again only on a later line that starts with a sign."""
    use = next(token for token in uses if token.text == name.text)
    return re.search(r"\n\s*[-+−]", text[name.start : use.start]) is not None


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
