"""Reads a formula, which is one or more statements, into the tree of its output."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from curvewright.models.expression import (
    ONE,
    ZERO,
    Node,
    add,
    mul,
    neg,
    parameter,
)
from curvewright.models.language import names
from curvewright.models.language.binding import bound, variable_names
from curvewright.models.language.complex_numbers import as_measured
from curvewright.models.language.dialects import dialect_of
from curvewright.models.language.dynamics import Dynamics, System, split_dynamics
from curvewright.models.language.grammar import check_size
from curvewright.models.language.meanings import StatementReader
from curvewright.models.language.scopes import (
    Context,
)
from curvewright.models.language.statements import (
    Statement,
    lines_in,
    statements_in,
)
from curvewright.models.language.tokens import FormulaError, Token, identifier, tokenize
from curvewright.models.measured import NOTHING_MEASURED, Measured
from curvewright.models.operators.outputs import side_by_side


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
    candidates = variable_names(columns, aliases)
    lines = lines_in(tokenize(text, candidates))
    dynamics, lines = split_dynamics(lines) if aliases and columns else (Dynamics(), lines)
    written, states = statements_in(lines, candidates), dynamics.states
    if not states and not (written and written[-1].expression):
        raise FormulaError("Type a formula, such as a*exp(-x/tau) + c.", len(text), len(text))
    context = Context(dialect_of(text), has_cells=not aliases, measured=measured)
    statements, used = bound(written, dynamics, context, columns)
    reader = StatementReader(text, context, [*map(identifier, columns)])
    if states:
        trees = reader.dynamic(statements, dynamics)
        place, sign = next(iter(states.values())), "="
    else:
        trees = reader.outputs(statements[:-1], statements[-1])
        place, sign = statements[-1].expression[0], statements[-1].sign
    tree = _as_measured(trees, measured, context.first_variable or ZERO, len(columns), place)
    if sign == "~" and not tree.parameters:
        tree = _linear_model(tree, context, place)
    if aliases and not tree.varies:
        names.check_for_glued_variable(used, candidates)
    is_named = len(trees) == 1 and sign in ("=", "~")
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


def _as_measured(
    trees: Mapping[str, Node], measured: Measured, x: Node, count: int, first: Token
) -> Node:
    """One real tree for all the Y columns."""
    own = as_measured([*trees.values()], measured, x, first)
    if len(own) == 1:
        return own[0]
    return side_by_side(dict(zip(measured.names, own, strict=True)), count)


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
