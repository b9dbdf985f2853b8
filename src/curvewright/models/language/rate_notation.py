"""Brings the ways of writing a rate equation to one: a name with primes, alone left of ``=``."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise

from curvewright.models.language.tokens import Token, depth_change, shape_of

Line = list[Token]
_NAME = r"[^\W\d]\w*"
_LEIBNIZ_SHAPE = re.compile(r"d/(dn|n)(\(n\)|n)|(d(\^0)?n|d\(n\)|n)/(dn|n)(\^0)?")
_LEIBNIZ = (
    re.compile(rf"d\^?(?P<order>\d?) ?\(?(?P<name>{_NAME})\)?/d ?(?P<by>{_NAME}?)\^?(?P=order)"),
    re.compile(rf"(?P<order>)d/d ?(?P<by>{_NAME})[ (](?P<name>{_NAME})\)?"),
)


def made(kind: str, text: str, at: int) -> Token:
    """A token that was not typed."""
    return Token(kind, text, at, at)


def outside_brackets(line: Line, *kinds: str) -> list[int]:
    depths = accumulate(map(depth_change, line))
    return [at for at, depth in enumerate(depths) if not depth and line[at].kind in kinds]


def without_brackets(line: Line) -> Line:
    """``[A]`` is A, and ``[A]0`` is A0."""
    plain = list(line)
    for found in reversed([*re.finditer(r"\[n\]", shape_of(line))]):
        name, end = line[found.start() + 1], found.end()
        for after in line[end : end + 1]:
            if after.text in ("0", "_0") and after.start == line[end - 1].end:
                name, end = name._replace(text=f"{name.text}0", end=after.end), end + 1
        plain[found.start() : end] = [name]
    return plain


def with_primed_names(line: Line) -> Line:
    merged: Line = []
    for token in line:
        if token.kind == "'" and merged and merged[-1].kind == "name":
            primes = "'" * (2 if token.text == "″" else 1)
            merged[-1] = merged[-1]._replace(text=merged[-1].text + primes, end=token.end)
        else:
            merged.append(token)
    return merged


def without_quotients(line: Line, is_meant: Callable[[str, str], bool]) -> tuple[Line, Line]:
    """``dA/dt`` becomes A', if that ``is_meant`` by the A and the t. Also gives each such t."""
    shape = "".join("d" if it.text == "d" else shape_of([it]) for it in line)
    plain, variables = list(line), []
    for found in reversed([*_LEIBNIZ_SHAPE.finditer(shape)]):
        first, *_, last = parts = line[found.start() : found.end()]
        gaps = (" " * (a.kind == b.kind == "name") + b.text for a, b in pairwise(parts))
        text = first.text + "".join(gaps)
        read = _LEIBNIZ[0].fullmatch(text) or _LEIBNIZ[1].fullmatch(text)
        if read and is_meant(read["name"], read["by"]):
            primed = read["name"] + "'" * int(read["order"] or 1)
            plain[found.start() : found.end()] = [first._replace(text=primed, end=last.end)]
            variables.append(last._replace(kind="name", text=read["by"]))
    return plain, variables


def parted(line: Line) -> Iterator[Line]:
    """``y' = -k*y, y(0) = 1`` is two statements. So are two lines of which the second starts with
    ``-dB/dt =``, though a sign would otherwise continue the first."""
    shape, begin = shape_of(line), 0
    signs = outside_brackets(line, "=")
    for at in outside_brackets(line, ",", "-") if len(signs) > 1 else ():
        left = re.match(r",n(/n)?(\([^()]*\))?=|-(nn?/n|n)=", shape[at:])
        if left and any(begin < each < at for each in signs):
            yield line[begin:at]
            begin = at + (line[at].kind == ",")
    yield line[begin:]


def solved_for_highest(left: Line, right: Line) -> tuple[Token, Line]:
    """Of ``m*y'' + k*y = F``, the y'' and what that equals."""
    highest = max(left, key=lambda each: each.text.count("'"))
    cuts = [at for at in outside_brackets(left, "+", "-") if at and left[at - 1].kind not in "*/^"]
    terms = [left[a:b] for a, b in pairwise([0, *cuts, len(left)])]
    own = next(term for term in terms if highest in term)
    at, shape = own.index(highest), shape_of(own)
    is_factor = at in outside_brackets(own, "name") and shape[at - 1 : at] not in ("/", "^")
    is_alone = sum(each.text == highest.text for each in left) == 1
    if not (is_factor and is_alone) or shape.startswith("^", at + 1):
        raise highest.error(
            f"Solve the equation for {highest.text}, or make it a factor of one term."
        )

    def signs(text: str) -> Line:
        return [made(each, each, right[-1].end) for each in text]

    total = [] if [it.text for it in right] == ["0"] and terms[1:] else list(right)
    if any(it.text == "if" or it.kind == "?" for it in total):
        total = [*signs("("), *total, *signs(")")]
    for term in (each for each in terms if each is not own):
        total += signs("+" if term[0].kind == "-" else "-") + term[term[0].kind in "+-" :]
    before, after = own[own[0].kind in "+-" : at], own[at + 1 :]
    if shape.endswith("*", 0, at):
        before.pop()
    elif not before and shape.startswith("*", at + 1):
        after.pop(0)
    elif not before and shape.startswith("/", at + 1):
        before = [made("number", "1", highest.start)]
    if before or after or own[0].kind == "-":
        total = [*signs("-(" if own[0].kind == "-" else "("), *total, *signs(")")]
    if before or after:
        total += [*signs("/("), *before, *after, *signs(")")]
    return highest, [*signs("("), *total, *signs(")")] if terms[1:] else total
