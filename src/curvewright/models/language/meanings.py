"""Gives each statement of a formula its meaning, and picks the outputs."""

import re
from collections.abc import Sequence

from curvewright.models.expression import (
    ONE,
    TWO,
    ZERO,
    Node,
    is_constant,
    number,
    parameter,
    substituted,
    walk,
)
from curvewright.models.language.complex_numbers import UNIT
from curvewright.models.language.dynamics import Dynamics, System, state_node
from curvewright.models.language.grammar import Grammar, check_size
from curvewright.models.language.implicit import check_implicit
from curvewright.models.language.scopes import (
    Context,
    FormulaFunction,
    Scope,
    placeholder,
)
from curvewright.models.language.statements import (
    Statement,
)
from curvewright.models.language.tokens import FormulaError, Token, identifier
from curvewright.models.operators.roots import root_of
from curvewright.models.structure import is_linear


class StatementReader:
    """Gives each statement its meaning, from the top down."""

    def __init__(self, text: str, context: Context, columns: Sequence[str]) -> None:
        self._text, self._context, self._columns = text, context, columns
        self.helpers: dict[Node, str] = {}
        self.named: dict[str, Node] = {}
        self.system: System | None = None
        self._y_names = [
            *map(identifier, () if context.measured.is_complex else context.measured.names)
        ]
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
        *others, last = dynamics.states.values()
        if not others:
            return last.text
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
            if step.is_declaration and step is not output:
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
        return self._value(last.steps, last.body, visible)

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
        first = next(it for it in self._context.names if it.text == name.text)
        is_multiple = (
            is_linear(right, [name.text]) and substituted(right, {name.text: ZERO}) is ZERO
        )
        if is_multiple and first.start < name.start:
            raise self._used_too_early(name)
        if _is_run_on(self._text, name, self._context.names):
            raise name.error(
                f"{name.text} stands on both sides, since a line that starts with + or − continues "
                "the one before. If an implicit equation is meant, write it on one line."
            )
        check_implicit(name, right, self._context.names)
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
        tree = self._value(step.steps, step.body, {**scope, **arguments})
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
