"""What the names of a formula stand for while it is being read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from curvewright.models.expression import Node, rebuilt, variable, walk
from curvewright.models.functions import SPELLINGS
from curvewright.models.language.dialects import MODULES, Dialect, definitions
from curvewright.models.language.tokens import Token
from curvewright.models.measured import NOTHING_MEASURED, Measured

PI_NAMES = ("pi", "π", "m_pi")
OPERATORS = ("integral", "convolve", "broaden")
ROOT_SHAPE = re.compile(
    r"gausn?|expo|pol1?\d|(?P<missing>landaun?|crystalballn?|cheb(yshev)?\d+|xy(gaus|expo))"
)


@dataclass(frozen=True)
class FormulaFunction:
    """A function that is given by a formula, which takes the place of each call."""

    arguments: Mapping[str, Node]
    """By name, the variables that stand for them in the tree."""
    tree: Node
    defaults: Mapping[str, Node] = field(default_factory=dict)

    def takes(self, given: int) -> bool:
        return len(self.arguments) - len(self.defaults) <= given <= len(self.arguments)

    def applied(self, given: Sequence[Node]) -> Node:
        values = {**self.defaults, **dict(zip(self.arguments, given, strict=False))}
        done = {node: values[name] for name, node in self.arguments.items()}
        for node in walk(self.tree):
            if node not in done:
                done[node] = _decided(rebuilt(node, tuple(done[arg] for arg in node.args)))
        return done[self.tree]


def _decided(node: Node) -> Node:
    """The branch that a switch such as the TRUE of ``NORM.DIST`` chooses."""
    if node.op == "if" and (test := node.args[0]).op == ">":
        a, b = test.args
        if a.op == b.op == "number":
            return node.args[1 if a.value > b.value else 2]
    return node


Scope = Mapping[str, Node | FormulaFunction]
"""What the statements so far have given a name to."""


@dataclass
class Context:
    """What the statements of one formula share, and what reading them finds out."""

    dialect: Dialect = "paper"
    variables: Mapping[str, int] = field(default_factory=dict)
    has_cells: bool = False
    first_variable: Node | None = None
    """What ROOT's ``gaus`` and its kin are functions of."""
    numbered: set[str] = field(default_factory=set)
    """ROOT's parameters that are taken."""
    names: list[Token] = field(default_factory=list)
    helpers_used: set[str] = field(default_factory=set)
    logarithms: list[Token] = field(default_factory=list)
    shielded: set[Node] = field(default_factory=set)
    """What calls have given, which R's linear models take as they are."""
    is_translated: bool = False
    expanded: int = 0
    measured: Measured = NOTHING_MEASURED


def placeholder(name: str, function: object) -> Node:
    """For an argument. It counts as varying, so that ``e^u`` is the exponential."""
    return variable(f"{name} of {function}", -1)


def unprefixed(token: Token, dialect: Dialect) -> tuple[str, str, Dialect | None]:
    """The prefix and the name in lower case, and whose function it is."""
    prefix, _, name = token.text.lower().replace("::", ".").rpartition(".")
    return prefix, name, MODULES.get(prefix) if prefix else dialect


def is_function(token: Token, dialect: Dialect) -> bool:
    """Whether a bracket after the name would hold arguments."""
    prefix, name, _ = unprefixed(token, dialect)
    is_known = name in (*SPELLINGS, *PI_NAMES, *OPERATORS) or ROOT_SHAPE.fullmatch(name)
    return bool(prefix or is_known or (definitions(name, dialect) and token.text != "i"))
