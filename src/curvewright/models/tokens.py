"""Splits a formula into numbers, names and signs, however it was typed or pasted."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from curvewright.errors import InputError

MAX_LENGTH = 10_000


class FormulaError(InputError):
    """A mistake at ``text[start:end]``. ``replacement`` is what probably belongs there."""

    def __init__(self, message: str, start: int, end: int, replacement: str | None = None) -> None:
        super().__init__(message)
        self.start = start
        self.end = end
        self.replacement = replacement
        self.source = ""
        """The formula, once it is known."""


class Token(NamedTuple):
    kind: str
    """``number``, ``name``, ``end``, or the sign itself."""
    text: str
    start: int
    end: int

    def error(self, message: str, replacement: str | None = None) -> FormulaError:
        return FormulaError(message, self.start, self.end, replacement)


_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_PATTERN = re.compile(
    rf"""(?P<space>[\s\u200b\ufeff\u2061\u2062]+)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<raised>⁻?[{_RAISED}]+)
    |(?P<fraction>[¼½¾⅓⅔])
    |(?P<name>[^\W\d{_RAISED}][^\W{_RAISED}]*)
    |(?P<sign>\*\*|<=|>=|[-+*/^()\[\]{{}},;|=<>≤≥−–·⋅×∗÷∕√])""",
    re.VERBOSE,
)
_SIGNS = {"**": "^", "<=": "≤", ">=": "≥", ";": ","} | {
    typed: sign for sign, ways in {"-": "−–", "*": "·⋅×∗", "/": "÷∕"}.items() for typed in ways
}


def _is_greek(letter: str) -> bool:
    return "α" <= letter <= "ω" or "Α" <= letter <= "Ω"


@lru_cache(maxsize=4096)
def identifier(column_name: str) -> str:
    """The name by which a formula refers to a column: ``Re(Z)`` is ``Re_Z``."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", column_name)).strip("_")
    return f"_{name}" if name[:1].isdigit() or name.lower() == "pi" else name


def _split_greek(name: str, variables: Collection[str]) -> list[str]:
    """``2πft`` and ``ωt`` are products, but ``Δx``, ``λmax`` and ``τ1`` are single names."""
    if name in variables:
        return [name]
    for cut in range(1, len(name)):
        head, rest = name[:cut], name[cut:]
        if not rest[0].isalpha() or head == "Δ" or head.endswith("_"):
            continue
        after_greek = _is_greek(head[0]) and (cut == 1 or head[1:].isdigit())
        ends_name = _is_greek(rest[0]) or rest in variables or rest in ("sin", "cos", "exp")
        if head == "π" or rest[0] == "π" or (after_greek and ends_name):
            return [head, *_split_greek(rest, variables)]
    return [name]


def tokenize(text: str, variables: Collection[str] = ()) -> list[Token]:
    if len(text) > MAX_LENGTH:
        message = f"A formula may have {MAX_LENGTH:,} characters, and this one has {len(text):,}."
        raise FormulaError(message, MAX_LENGTH, len(text))
    tokens: list[Token] = []
    position = 0
    while position < len(text):
        match = _PATTERN.match(text, position)
        if match is None:
            raise FormulaError(
                f"“{text[position]}” has no meaning in a formula.", position, position + 1
            )
        kind, (start, position) = match.lastgroup, match.span()
        plain = unicodedata.normalize("NFKC", match[0]).replace("−", "-")
        if kind == "number":
            tokens.append(Token("number", plain, start, position))
        elif kind == "fraction":
            tokens.append(Token("number", repr(unicodedata.numeric(match[0])), start, position))
        elif kind == "raised":
            tokens.append(Token("^", "^", start, start))
            if plain[0] == "-":
                tokens.append(Token("-", "-", start, start))
            tokens.append(Token("number", plain.lstrip("-"), start, position))
        elif kind == "name":
            for part in _split_greek(plain, variables):
                end = position if plain.endswith(part) else start + len(part)
                tokens.append(Token("name", part, start, end))
                start = end
        elif kind == "sign":
            sign = _SIGNS.get(match[0], match[0])
            if sign == "√":
                tokens.append(Token("name", "sqrt", start, position))
            else:
                tokens.append(Token(sign, match[0], start, position))
    return [*tokens, Token("end", "", len(text), len(text))]
