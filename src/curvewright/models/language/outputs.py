"""Which of the data's columns a formula speaks of, other than its variables."""

from collections.abc import Sequence
from functools import lru_cache

from curvewright.models.language.calls import arguments_at
from curvewright.models.language.dynamics import split_dynamics
from curvewright.models.language.statements import lines_in, statements_in
from curvewright.models.language.tokens import FormulaError, identifier, tokenize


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
    """The columns that it convolves with. The first is x. If there is only one other, any name
    means that one, as the ``irf`` of the catalogue's models does."""
    if "convolve" not in text.lower():
        return []
    try:
        tokens = tokenize(text)
    except FormulaError:
        return []
    places = (at for at, token in enumerate(tokens) if token.text.lower() == "convolve")
    pairs = (arguments_at(tokens, at + 1)[0][:2] for at in places)
    responses = (min(reversed(pair), key=len) for pair in pairs if pair[1:])
    names = {each[0].text for each in responses if len(each) == 1}
    if names and len(columns) == 2 and all(it.text != identifier(columns[1]) for it in tokens):
        return [columns[1]]
    return [each for each in columns[1:] if identifier(each) in names]
