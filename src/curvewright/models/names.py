"""Decides which names in a formula are variables, and explains names that look like slips."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence

from curvewright.models.functions import SPELLINGS
from curvewright.models.tokens import Token, identifier

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega"
)
GREEK_NAMES = dict(zip(_GREEK.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΣΦΨΩ", strict=True))


def bind_variables(
    used: Collection[str], columns: Sequence[str], declared: Sequence[str], aliases: bool
) -> dict[str, int]:
    """Maps each name that stands for a column to the column's index.

    ``declared`` holds the names in a leading ``f(t) =``. With ``aliases``, a single column also
    answers to ``x``, or else ``t``. Letter case matters only while some name matches exactly:
    in ``sin(2 pi t/T)``, ``T`` is a parameter.
    """
    names = {identifier(column): index for index, column in enumerate(columns)}
    bound = {name: index for name, index in names.items() if name in used}
    single = aliases and len(columns) == 1
    if aliases and len(declared) == len(columns):
        bound |= {n: i for i, n in enumerate(declared) if n in used and n not in names}
    if single and "x" in used and not (declared and bound):
        bound["x"] = 0
    if single and "t" in used and not bound:
        bound["t"] = 0
    if bound or not aliases:
        return bound
    folded = {name.casefold(): index for name, index in names.items()}
    bound = {name: folded[name.casefold()] for name in used if name.casefold() in folded}
    if single and "X" in used:
        return {"X": 0}
    return bound or ({"T": 0} if single and "T" in used else {})


def row_of(variable: str) -> int | None:
    """The index of the row, if the variable is one cell of its column, as ``I[1]`` is."""
    return int(variable[variable.index("[") + 1 : -1]) - 1 if variable.endswith("]") else None


def check_name_before_bracket(token: Token, variables: Mapping[str, int]) -> None:
    """``a(x+1)`` is a product, but ``sqr(x)`` or ``Aexp(x)`` must not silently become one."""
    name = token.text
    stem = re.split(r"[_\d]", name)[0]
    if name in variables or stem in GREEK_NAMES or name.lower() == "pi":
        return
    for cut in range(1, len(name) - 1):
        if name[cut:].lower() in SPELLINGS and len(re.sub(r"[_\d]", "", name[:cut])) == 1:
            product = f"{name[:cut]}*{name[cut:]}"
            raise token.error(f"There is no function “{name}”. Did you mean {product}?", product)
    if len(stem) <= 2 and name not in ("In", "ld", "sq", "tg"):
        return
    mistyped = {"In": ["ln"], "ld": ["log2"], "tg": ["tan"]}.get(name)
    if close := mistyped or difflib.get_close_matches(name.lower(), SPELLINGS, 1, 0.65):
        raise token.error(f"There is no function “{name}”. Did you mean {close[0]}?", close[0])
    raise token.error(f"There is no function “{name}”. To multiply, write {name}*(…).", f"{name}*")


def unglued(name: str, variables: Collection[str]) -> str | None:
    """What a name like ``ax`` or ``lnx`` was probably meant to be."""
    for variable in variables:
        head = name.removesuffix(variable)
        if head != name and head.lower() in SPELLINGS:
            return f"{head}({variable})"
        if head != name and re.fullmatch(r"[^\W\d]\d*", head):
            return f"{head}*{variable}"
    return None


def check_for_glued_variable(names: Sequence[Token], variables: Collection[str]) -> None:
    """A formula with no variable is a constant, unless it has a name like ``ax``."""
    for token in names:
        if token.text.lower() not in SPELLINGS and (meant := unglued(token.text, variables)):
            raise token.error(
                f"“{token.text}” is read as one name, so the formula has no variable. "
                f"Did you mean {meant}?",
                meant,
            )
