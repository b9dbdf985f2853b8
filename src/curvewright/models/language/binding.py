"""Finds the names that a formula leaves open, and binds those that stand for columns."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from curvewright.models.expression import (
    variable,
)
from curvewright.models.language import indices, names
from curvewright.models.language.calls import without_bound_names
from curvewright.models.language.dynamics import Dynamics
from curvewright.models.language.scopes import (
    Context,
    is_function,
)
from curvewright.models.language.statements import (
    Statement,
    with_expressions,
)
from curvewright.models.language.tokens import Token, identifier


def variable_names(columns: Sequence[str], aliases: bool = True) -> list[str]:
    """Those that may turn out to be variables."""
    return [*map(identifier, columns), *(("x", "t") if aliases and columns else ())]


def bound(
    written: Sequence[Statement], dynamics: Dynamics, context: Context, columns: Sequence[str]
) -> tuple[list[Statement], list[Token]]:
    """Gives the context its variables. Raises ``FormulaError``.

    Returns the statements, with ``p[0]`` as one name, and each use of a name that no line defines.
    """
    spellings, states, aliases = [*map(identifier, columns)], dynamics.states, not context.has_cells
    statements = _with_indexed_names(written, context, spellings)
    _check_states(states, spellings, statements)
    rates = Statement(None, [token for line in dynamics.expressions for token in line])
    *earlier, output = [*statements, rates] if states else statements
    given = {*states, *(each.name.text for each in statements if each.name)} if states else set()
    given |= {*"ij"} - {*spellings} if context.measured.parts else set()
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
    return statements, used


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


def _with_indexed_names(
    statements: Sequence[Statement], context: Context, columns: Sequence[str]
) -> list[Statement]:
    own = {each.name.text for each in statements[:-1] if each.name and each.is_function}
    edit = partial(
        indices.with_indexed_names,
        is_function=lambda token: token.text in own or is_function(token, context.dialect),
        cells=columns if context.has_cells else (),
    )
    return [with_expressions(each, edit) for each in statements]


def _free_names(
    steps: Sequence[Statement], last: Statement, taken: set[str], *, is_output: bool = False
) -> Iterator[Token]:
    """Those that are neither helpers nor arguments of a helper."""
    for step in steps:
        if not step.is_declaration:
            yield from _free_names((), step, taken)
            taken = taken | ({step.name.text} if step.name else set())
    if last.arguments is None:
        yield from (
            t
            for t in without_bound_names(last.expression)
            if t.kind == "name" and t.text not in taken
        )
    else:
        own = {token.text for token in last.arguments}
        yield from _free_names(last.steps, last.body, taken - own if is_output else taken | own)
