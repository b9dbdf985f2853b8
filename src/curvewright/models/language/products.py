"""Tells a product such as ``a(x + 1)`` from a call of a function that we do not have."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise

from curvewright.models.functions import SPELLINGS
from curvewright.models.language.dialects import Dialect
from curvewright.models.language.names import GREEK_NAMES
from curvewright.models.language.tokens import FormulaError, Token, depth_change, shape_of

_FUNCTIONS_ELSEWHERE = re.compile(
    r"""erf\w+|bessel\w*|bes[ijky]\w|airy\w*|lambert\w*|productlog|ellip\w+|gamma[a-z]+|[a-z]+gamma
    |beta[a-z]+|exp(i|n|int|m)|[cdpqr]exp|[ir]sqrt|log_?\d+|a(rc?)?(cot|sec|csc)h?|\w+[cp]df|landau|wofz
    |round|trunc|sum|mean|sigmoid|sawtooth|polyval|piecewise""",
    re.VERBOSE | re.IGNORECASE,
)
_FUNCTION_OR_FACTOR = re.compile(
    r"[gG]amma|[tT]heta|zeta|psi|Phi|delta|[ΓΘθζψΦδHWIu]|[SCEAB]i|[IiKkYy][01]|[Jj]\d|[ijky][vn]"
    r"|[sct]h"
)
"""Short names that are special functions in some books, and plain factors in others."""
_SAME_FUNCTION = {"In": "ln", "ld": "log2", "tg": "tan", "conv": "convolve"}
_SAME_FUNCTION |= dict.fromkeys(("integrate", "Integrate", "quad"), "integral")
_GLUED = re.compile(r"([^\W\d_][\d_]*)(exp|sin|cos|tanh?|ln|log|sqrt)", re.IGNORECASE)


def check_product(
    tokens: Sequence[Token], place: int, dialect: Dialect, variables: Collection[str]
) -> None:
    """Raises ``FormulaError`` unless the name at ``place`` multiplies the bracket after it."""
    token, opener = tokens[place : place + 2]
    name = token.text
    if _FUNCTIONS_ELSEWHERE.fullmatch(name) and name not in ("mean", "sum"):
        raise no_function(token)
    if opener.kind == "{" or token.stem:
        return
    inside, after = _bracket(tokens, place + 1)
    shape = shape_of(inside)
    is_sum = re.search(r"[^*/^][-+<>≤≥]", shape) is not None
    is_lone_variable = shape == "n" and inside[0].text in variables
    is_long = len(stem := re.split(r"[_\d]", name)[0]) > 2 and stem not in GREEK_NAMES
    if "," in shape.replace("0,0", ""):
        raise no_function(token, may_multiply=False)
    if opener.start != token.end:
        is_call = is_long and is_lone_variable and after != "^"
        if is_call and opener.kind == "(" and not _stands_alone(name, tokens):
            raise no_function(token)
        return
    if re.fullmatch(r"-?0", shape) or (opener.kind == "[" and (shape == "n" or ":" in shape)):
        # Chemists write k[S].
        if is_lone_variable and inside[0].text not in ("x", "t"):
            return
        if not is_lone_variable:
            raise token.error(
                f"An index is a whole number, as in {name}[0]. To multiply, write {name}*(…).",
                f"{name}*",
            )
    if opener.kind == "[":
        is_call = dialect == "mathematica" or (is_long and not is_sum)
    elif is_long or name in _SAME_FUNCTION or dialect in ("python", "matlab", "root"):
        is_call = True
    elif _FUNCTION_OR_FACTOR.fullmatch(name):
        starts_term = not place or tokens[place - 1].kind in "+-([{"
        is_call = not (starts_term and (is_sum or after == "^"))
        if name.lower() == "gamma" and not any(each.text in variables for each in inside):
            is_call = True
        is_call &= not _stands_alone(name, tokens)
    else:
        # A factor needs no brackets around it unless it is a sum, or is raised to a power.
        is_needless = not is_sum and after != "^"
        if name in ("f", "g", "h", "F", "G"):
            is_call = is_needless or tokens[place - 1].kind == "*"
        else:
            is_call = is_needless and any(each.kind == "*" for each in tokens)
        is_call &= not _stands_alone(name, tokens)
    if is_call:
        raise no_function(token)


def no_function(token: Token, *, may_multiply: bool = True) -> FormulaError:
    """A hint only ever mends a slip of the fingers: ``erfi`` is no slip for ``erf``."""
    name, message = token.text, f"There is no function “{token.text}”."
    if name.lower() == "gamma" or name == "Γ":
        return token.error(
            f"{name}(…) may be the gamma function or a product. Write tgamma(…) or {name}*(…).",
            "tgamma",
        )
    if _FUNCTIONS_ELSEWHERE.fullmatch(name) or not name.isidentifier():
        return token.error(message)
    if meant := _SAME_FUNCTION.get(name) or _slip_for(name.lower()):
        return token.error(f"{message} Did you mean {meant}?", meant)
    if glued := _GLUED.fullmatch(name):
        return token.error(
            f"{message} Did you mean {glued[1]}*{glued[2]}?", "*".join(glued.groups())
        )
    if not may_multiply:
        return token.error(message)
    return token.error(f"{message} To multiply, write {name}*(…).", f"{name}*")


def _slip_for(name: str) -> str | None:
    """Two letters swapped, or one doubled. No function is one wrong letter from exp or sqrt."""
    swaps = (name[:i] + name[i + 1] + name[i] + name[i + 2 :] for i in range(len(name) - 1))
    near = (
        each
        for each in ("exp", "sqrt")
        if len(each) == len(name) and sum(map(str.__ne__, each, name)) == 1
    )
    single = "".join(letter for letter, _ in groupby(name))
    return next(
        (each for each in (*swaps, single, *near) if len(each) > 2 and each in SPELLINGS), None
    )


def _bracket(tokens: Sequence[Token], opener: int) -> tuple[list[Token], str]:
    """What it holds, with inner brackets emptied, and the kind of the token that follows it."""
    inside: list[Token] = []
    depth = 0
    for place in range(opener, len(tokens) - 1):
        depth += depth_change(tokens[place])
        if not depth:
            return inside, tokens[place + 1].kind
        if depth == 1 and place > opener:
            inside.append(tokens[place])
    return inside, "end"


def _stands_alone(name: str, tokens: Sequence[Token]) -> bool:
    """Whether the name is plainly a number somewhere else."""
    return any(a.text == name and b.kind not in "([" for a, b in pairwise(tokens))
