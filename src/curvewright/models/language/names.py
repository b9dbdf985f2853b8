"""Decides which names in a formula are variables."""

import re
from collections.abc import Collection, Sequence

from curvewright.models.functions import SPELLINGS
from curvewright.models.language.dialects import Dialect
from curvewright.models.language.statements import Statement
from curvewright.models.language.tokens import FormulaError, Token, identifier

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega"
)
GREEK_NAMES = dict(zip(_GREEK.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΣΦΨΩ", strict=True))
VECTORS = (
    *("p", "par", "pars", "para", "param", "params", "parameters", "popt", "args"),
    *("b", "beta", "theta", "c", "coef", "coefs", "coeff", "coeffs"),
)
"""What people call a list of parameters."""
_USUAL_VARIABLES = ("x", "t", "X", "xdata", "x_data")
_OMEGAS = ("w", "omega", "ω")
_OF_HERTZ = dict.fromkeys(_OMEGAS, "2*pi*x") | {"s": "2j*pi*x"}
_SYMBOLS = {
    r"angular|^(omega|ω|w)$": _OMEGAS,
    r"freq|^f$": ("f", "freq", "nu", "ν"),
    r"volt|potential|bias": ("V", "U", "E"),
    r"current": ("I",),
    r"wavelength": ("lambda", "λ"),
    r"energy": ("E",),
    r"pressure": ("P", "p"),
    r"field": ("B", "H", "E"),
    r"angle": ("theta", "θ", "phi", "φ"),
    r"distance|radius": ("r", "d"),
}
"""What textbooks call the quantity in a column of such a name."""


def index_of(token: Token) -> int:
    return int(token.text.rpartition("_")[2])


def bind_variables(
    used: Sequence[Token], columns: Sequence[str], output: Statement, dialect: Dialect
) -> dict[str, int]:
    """Maps each name that stands for a column to the column's index. Raises ``FormulaError``.

    A single column also answers to ``x``, or else ``t``, or its quantity's usual symbol. Letter
    case matters only while some name matches exactly: in ``sin(2 pi t/T)``, ``T`` is a
    parameter.
    """
    texts = {token.text for token in used}
    names = {identifier(column): index for index, column in enumerate(columns)}
    bound = {name: index for name, index in names.items() if name in texts}
    declared = _declared(output, used, names)
    if len(declared) == len(columns):
        bound |= {n: i for i, n in enumerate(declared) if n in texts and n not in names}
    single = len(columns) == 1
    if single and "x" in texts and not (declared and bound):
        bound["x"] = 0
    first = [each.text for each in output.arguments or () if each.text not in VECTORS][:1]
    vectors = {"x", "X", "xdata", *names, *first}
    indexed = [token for token in used if len(token.stem) > 1 and token.stem[:-1] in vectors]
    if single and not bound and (alias := next((n for n in ("t", "xdata") if n in texts), None)):
        if len({token.text for token in indexed}) == 1 and alias == "t":
            raise _unclear(indexed[0], f"{indexed[0].stem[:-1]} with its index", "t")
        bound[alias] = 0
    if bound or not columns:
        return bound
    if indexed:
        return _by_index(indexed, len(columns), dialect)
    if single and "X" in texts:
        return {"X": 0}
    folded = {name.casefold(): index for name, index in names.items()}
    bound = {name: folded[name.casefold()] for name in texts if name.casefold() in folded}
    if not bound and dialect == "excel":
        bound = _by_cell(used, len(columns))
    if not bound and not single and output.arguments:
        raise output.arguments[0].error(
            f"There are {len(columns)} X columns. Call them {', '.join(names)} in the formula."
        )
    if bound or not single:
        return bound
    return _by_symbol(used, columns[0]) or ({"T": 0} if "T" in texts else {})


def _by_symbol(used: Sequence[Token], column: str) -> dict[str, int]:
    """The f of a column called Frequency. A lone name is a constant to be fitted."""
    texts = {token.text for token in used}
    symbols = next((it for name, it in _SYMBOLS.items() if re.search(name, column, re.I)), ())
    if len(texts) < 2:
        return {}
    if len(found := texts.intersection(symbols)) == 1:
        return dict.fromkeys(found, 0)
    if "f" in symbols and not found and (name := min(texts.intersection(_OF_HERTZ), default="")):
        # It is not added unasked, since such a column may count radians already.
        line = f"{name} = {_OF_HERTZ[name]}"
        raise FormulaError(
            f"The formula does not use {column}. If that is in Hz, begin with {line}. "
            "Otherwise write x for it.",
            0,
            0,
            f"{line}\n",
        )
    return {}


def bind_time(
    used: Sequence[Token], declared: Sequence[Token], columns: Sequence[str]
) -> dict[str, int]:
    """For rate equations, which need not name their variable: a T in them is a parameter."""
    texts = {token.text for token in used}
    bound = {identifier(name): at for at, name in enumerate(columns) if identifier(name) in texts}
    bound |= {token.text: 0 for token in declared if token.text not in bound}
    if 0 not in bound.values() and (alias := next((n for n in "tx" if n in texts), None)):
        bound[alias] = 0
    return bound


def _unclear(token: Token, one: str, other: str) -> FormulaError:
    return token.error(
        f"It is unclear whether {one} or {other} stands for the X column. "
        "Call that one x, and give the other a name of its own."
    )


def _declared(output: Statement, used: Sequence[Token], columns: Collection[str]) -> list[str]:
    """The function's arguments that are variables, where it lists its parameters as well."""
    lists = {token.stem[:-1] for token in used}
    for step in output.steps:
        if step.sign == "," and step.name and step.arguments:
            lists.add(step.name.text)
            if step.name.text not in VECTORS and len(step.arguments) == len(columns):
                return [each.text for each in step.arguments]
    plain = [each for each in output.arguments or () if each.text not in lists]
    texts = [each.text for each in plain]
    if len(columns) != 1:
        return texts if output.sign == "=" or len(texts) == len(output.arguments or ()) else []
    if (
        not lists.isdisjoint(("x", "X"))
        and len({t.text for t in used if t.stem[:-1] in ("x", "X")}) == 1
    ):
        return [name for name in texts if name in (*columns, *_USUAL_VARIABLES)][:1]
    if len(plain) <= 1:
        return texts
    # SciPy's curve_fit passes the variable first, and MATLAB's fit passes it last.
    expected = plain[-1] if output.sign in ("@", "matlab") else plain[0]
    named = next((name for name in (*columns, "x", "t") if name in texts), expected.text)
    if expected.text in _USUAL_VARIABLES and named not in columns:
        return [expected.text]
    if named != expected.text and (
        expected.text in _USUAL_VARIABLES or named not in (*columns, "x")
    ):
        raise _unclear(expected, expected.text, named)
    return [named]


def _by_index(indexed: Sequence[Token], count: int, dialect: Dialect) -> dict[str, int]:
    """``x[0]`` and ``x[1]`` are the first two X columns, and so are MATLAB's x(:,1) and x(:,2)."""
    indices = {token.text: index_of(token) for token in indexed}
    from_one = indexed[0].stem.endswith("(") or dialect == "r"
    first = int(0 not in indices.values() and (from_one or len(indices) == count > 1))
    for token in indexed:
        if indices[token.text] - first >= count or token.stem != indexed[0].stem:
            there = "is one X column" if count == 1 else f"are {count} X columns"
            raise token.error(
                f"With no other variable, the index of {token.stem[:-1]} counts the X columns "
                f"from {first}, but there {there}. For a list of parameters, write p."
            )
    return {name: index - first for name, index in indices.items()}


def _by_cell(used: Sequence[Token], count: int) -> dict[str, int]:
    """In a spreadsheet, the cell without ``$`` is the one that moves down the column."""
    moving = [t for t in used if not t.stem and re.fullmatch(r"[A-Z]{1,2}[1-9]\d*", t.text)]
    cells = sorted({token.text for token in moving})
    if cells and (len(cells) != count or count > 1):
        raise moving[0].error(
            f"It is unclear which of {', '.join(cells[:8])} stands for which column or parameter. "
            "Call the X column by its name, or write the parameters as $B$1."
        )
    return dict.fromkeys(cells, 0)


def row_of(variable: str) -> int | None:
    """The index of the row, if the variable is one cell of its column, as ``I[1]`` is."""
    return int(variable[variable.index("[") + 1 : -1]) - 1 if variable.endswith("]") else None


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
