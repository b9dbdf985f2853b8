"""Which of the data's columns a formula speaks of, other than its variables."""

import re
from collections.abc import Sequence
from functools import lru_cache

from curvewright.models.language.dynamics import split_dynamics
from curvewright.models.language.statements import lines_in, statements_in
from curvewright.models.language.tokens import FormulaError, identifier, shape_of, tokenize


def outputs_among(text: str, columns: Sequence[str]) -> list[str]:
    """The columns that its lines are named after. A helper that only happens to have a column's
    name is none: without rate equations, there must be several, and the last line among them."""
    names, last = _defined(text)
    found = [each for each in columns if identifier(each) in names]
    return found if last is None or (len(found) > 1 and last in map(identifier, found)) else []


@lru_cache(maxsize=256)
def _defined(text: str) -> tuple[frozenset[str], str | None]:
    """All the names, and that of the last line unless there are rate equations."""
    try:
        dynamics, lines = split_dynamics(lines_in(tokenize(text)))
        statements = statements_in(lines, ())
    except FormulaError:
        return frozenset(), ""
    names = [each.name.text if each.name else "" for each in statements]
    return frozenset([*dynamics.states, *names]), None if dynamics.states else "".join(names[-1:])


def responses_among(text: str, columns: Sequence[str]) -> list[str]:
    """The columns that it convolves with."""
    if "convolve" not in text.lower():
        return []
    tokens = tokenize(text)
    places = (each.start() + 1 for each in re.finditer(",n[,)]", shape_of(tokens)))
    names = {tokens[place].text for place in places}
    return [each for each in columns[1:] if identifier(each) in names]
