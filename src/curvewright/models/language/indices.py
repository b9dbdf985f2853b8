"""Reads ``p[0]``, ``b(1)`` and ROOT's ``[0]`` as the names ``p_0``, ``b_1`` and ``p0``."""

import re
from collections.abc import Callable, Collection, Sequence

from curvewright.models.language.names import GREEK_NAMES, VECTORS, index_of
from curvewright.models.language.tokens import Token, shape_of

ROOT = "["
"""The ``stem`` of a parameter that is only a number in brackets."""

_INDEXED = re.compile(r"n(\[\[0\]\]|\[(:?,)?0(,:)?\]|\((:,)?0(,:)?\))|\[0\]")
_FUNCTIONS_OF_WHOLE_NUMBERS = ("gamma", "Gamma", "zeta", "psi")


def with_indexed_names(
    tokens: Sequence[Token], is_function: Callable[[Token], bool], cells: Collection[str]
) -> list[Token]:
    """An index after one of ``cells`` is left for the parser, since it names a row."""
    line = list(tokens)
    for found in reversed(list(_INDEXED.finditer(shape_of(line)))):
        first, *rest = parts = line[found.start() : found.end()]
        index = next(token for token in parts if token.kind == "number")
        if not index.text.isdecimal() or len(index.text) > 9:
            continue
        before = line[found.start() - 1] if found.start() else None
        if first.kind == "[" and before and before.kind in ")]" and before.end == first.start:
            raise index.error(f"Only a name takes an index. To multiply, write *[{index.text}].")
        if first.kind == "[":
            name, stem = f"p{int(index.text)}", ROOT
        elif first.text in cells or is_function(first):
            continue
        else:
            name, stem = f"{first.text}_{int(index.text)}", first.text + rest[0].kind
        line[found.start() : found.end()] = [Token("name", name, first.start, rest[-1].end, stem)]
    return line


def check_indexed_names(
    names: Sequence[Token], variables: Collection[str], arguments: Collection[str]
) -> None:
    """Refuses those that may as well be a product, a function or a cell of a column."""
    plain = {token.text for token in names if not token.stem}
    indexed = [token for token in names if len(token.stem) > 1]
    for token in indexed:
        stem, is_round = token.stem[:-1], token.stem[-1] == "("
        typed = f"{stem}({index_of(token)})" if is_round else f"{stem}[{index_of(token)}]"
        if stem in plain and stem in variables:
            raise token.error(
                f"{stem} is the X column, so {typed} would be one of its cells, which a model "
                "cannot use. Type the number, or give the parameter another name."
            )
        if stem in plain:
            raise token.error(
                f"“{stem}” is used both alone and with an index, so {typed} may be a product or "
                f"a parameter. Write {stem}*{index_of(token)} or {token.text}."
            )
        is_usual = len(stem) <= 2 or stem in (*VECTORS, *GREEK_NAMES, *arguments)
        is_usual &= stem not in _FUNCTIONS_OF_WHOLE_NUMBERS or stem in arguments
        if (
            is_round
            and not is_usual
            and all(t.text == token.text for t in indexed if t.stem == token.stem)
        ):
            raise token.error(
                f"There is no function “{stem}”. If {typed} is a parameter, write {token.text}."
            )
    for token in names:
        if token.stem == "$" and token.text in (*variables, *plain):
            raise token.error(
                f"A fixed cell is a parameter, but {token.text} is also used without “$”, or is "
                "a column. Give one of them another name."
            )
