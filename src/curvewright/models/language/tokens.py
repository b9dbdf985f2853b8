"""Splits a formula into numbers, names and signs, however it was typed or pasted."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from curvewright.errors import InputError
from curvewright.models.language.dialects import COMMENT, MODULES, REMARKS, dialect_of

MAX_LENGTH = 25_000
_MOST_OPEN_BRACKETS = 100
CLOSERS = {"(": ")", "[": "]", "{": "}"}


class FormulaError(InputError):
    """A mistake at ``text[start:end]``. ``replacement`` is what probably belongs there."""

    def __init__(self, message: str, start: int, end: int, replacement: str | None = None) -> None:
        super().__init__(message)
        self.start = start
        self.end = end
        self.replacement = replacement
        self.source = ""
        """The formula, once it is known."""

    def marked_lines(self) -> list[str]:
        """The line of ``source`` that has the mistake, and carets to go under it."""
        before, after = self.source[: self.start], self.source[self.start :]
        head, tail = re.split(_LINE_BREAK, before)[-1], re.split(_LINE_BREAK, after)[0]
        carets = "^" * max(1, min(self.end - self.start, len(tail)))
        return [(head + tail).replace("\t", " "), " " * len(head) + carets]


class Token(NamedTuple):
    kind: str
    """``number``, ``name``, ``newline``, ``end``, or the sign itself."""
    text: str
    start: int
    end: int
    stem: str = ""
    """The ``p`` of ``p[0]``, once that has become the name ``p_0``. It is ``$`` for ``$B$1``."""

    def error(self, message: str, replacement: str | None = None) -> FormulaError:
        return FormulaError(message, self.start, self.end, replacement)


_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LINE_BREAK = r"[\n\r\u2028\u2029]"
_PREFIXES = "|".join(sorted({module.partition(".")[0] for module in MODULES} | {"root"}))
_PATTERN = re.compile(
    rf"""(?P<newline>{_LINE_BREAK})
    |(?P<space>[\s\u200b\ufeff\u2061\u2062]|(?:\\|\.\.\.)[ \t]*\r?\n|{REMARKS})
    |(?P<number>(?:[0-9]+(?:_[0-9]{{3}})*\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<raised>⁻?[{_RAISED}]+)
    |(?P<fraction>[¼½¾⅓⅔])
    |(?P<prefixed>(?i:{_PREFIXES})(?:(?:\.|::)[A-Za-z]\w*)+)
    |(?P<cell>\$?[A-Z]{{1,3}}\$[0-9]+|\$[A-Z]{{1,3}}[0-9]+)
    |[^\W\d]\w*\[\[?(?P<quote>["'])(?P<key>[^"'\n]+)(?P=quote)\]\]?(?:\.value\b)?
    |[^\W\d]\w*\$(?P<member>[^\W\d]\w*)
    |(?P<subscripted>[^\W\d]\w*_\{{\w+\}})
    |(?P<name>[^\W\d{_RAISED}][^\W{_RAISED}]*)
    |(?P<sign>\*\*|\.[*/^]|<?--?>|<=>|[<>=!~:]=|<>|&&|%%|(?<=[\w'’\]])['’]
        |[-+*/^()\[\]{{}},;|=<>≤≥≠−–·⋅×∗÷∕√~?:&@%→⇌′″⟶↔⟷⇄⇋⇆∅])""",
    re.VERBOSE,
)
_DOTTED = re.compile(r"\w+(\.[^\W\d]\w*)+")
"""A name of R, such as T.opt."""
_WAYS = {
    **{"^": "** .^", "*": ".* · ⋅ × ∗", "/": "./ ÷ ∕", "-": "− –", "%": "%%", ",": ";"},
    **{"≤": "<=", "≥": ">=", "≡": "==", "≠": "!= ~= <>", "&": "&&"},
    **{"=": ":=", "→": "-> --> ⟶ <-> <--> <=> ⇌ ⇋ ⇄ ⇆ ↔ ⟷", "'": "′ ″ ’"},
}
_SIGNS = {typed: sign for sign, ways in _WAYS.items() for typed in ways.split()}
_SHAPES = {"name": "n", "number": "0", "newline": "\n", "end": "$"}


def _is_greek(letter: str) -> bool:
    return "α" <= letter <= "ω" or "Α" <= letter <= "Ω"


@lru_cache(maxsize=4096)
def identifier(column_name: str) -> str:
    """The name by which a formula refers to a column: ``Re(Z)`` is ``Re_Z``."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", column_name)).strip("_")
    return f"_{name}" if name[:1].isdigit() or name.lower() == "pi" else name


def parameter_name(text: str) -> str:
    """The name of a parameter that is spelled as in its formula: ``p[0]``, ``[0]`` or ``$B$1``."""
    return identifier(re.sub(r"^\s*\[(\d+)\]\s*$", r"p\1", text).replace("$", ""))


def depth_change(token: Token) -> int:
    return (token.kind in CLOSERS) - (token.kind in CLOSERS.values())


def shape_of(tokens: Iterable[Token]) -> str:
    """One character for each token, for patterns to match: n, 0 for a number, or the sign."""
    return "".join(_SHAPES.get(token.kind, token.kind) for token in tokens)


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


def _is_comment(text: str, at: int) -> bool:
    """Python has both % and // as operators."""
    dialect = dialect_of(text)
    if text.startswith({"matlab": "%", "root": "//"}.get(dialect, "#"), at):
        return True
    return dialect != "python" and COMMENT.match(text, at) is not None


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
        if kind == "newline":
            tokens.append(Token("newline", match[0], start, position))
        elif match[0][0] in "%/" and _is_comment(text, start):
            position += len(re.split(_LINE_BREAK, text[position:])[0])
        elif kind == "prefixed":
            tokens.append(Token("name", match[0], start, position))
        elif kind == "cell":
            stem = "$" if "$" in plain[1:] else ""
            tokens.append(Token("name", plain.replace("$", ""), start, position, stem))
        elif kind in ("key", "member", "subscripted"):
            name = identifier(match[kind].replace("_{", "_")) or "_"
            tokens.append(Token("name", name, start, position))
        elif kind == "name" and (dotted := _DOTTED.match(text, start)) and dialect_of(text) == "r":
            position = dotted.end()
            tokens.append(Token("name", identifier(dotted[0]), start, position))
        elif kind == "number":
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
    for token, depth in zip(tokens, accumulate(map(depth_change, tokens)), strict=True):
        if depth > _MOST_OPEN_BRACKETS:
            raise token.error(f"Brackets may nest {_MOST_OPEN_BRACKETS} deep at most.")
    return [*tokens, Token("end", "", len(text), len(text))]
