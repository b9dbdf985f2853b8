"""Formulas written to order: for a degree, for the X columns, or for a list of functions."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.derivatives import derivative
from curvewright.models.expression import Node
from curvewright.models.language.tokens import FormulaError, depth_change, identifier, tokenize
from curvewright.models.model import Model, parse_model

LINEAR = "linear"
MOST_OF = {"poly": 50, "fourier": 50, "harmonics": 12}
"""Each family whose members are numbered, and its highest number."""
_NAMED_DEGREES = {"constant": 0, "line": 1, "quadratic": 2, "cubic": 3}
_WORST_CONDITION = 5e10
"""Of the scaled powers. Beyond it, their sum keeps fewer than about five digits."""
_LARGEST_DECADE = 120
"""Of a power of x, so that its square is still a float."""
_PROBES = 2000


def member(name: str) -> tuple[str, int] | None:
    """The family and the number of a catalogue name such as ``poly7`` or ``cubic``."""
    if name in _NAMED_DEGREES:
        return "poly", _NAMED_DEGREES[name]
    found = re.fullmatch(rf"({'|'.join(MOST_OF)})-?(\d{{1,9}})", name)
    return (found[1], int(found[2])) if found else None


def powers(degree: int, base: str = "x", letter: str = "c") -> str:
    factors = ["", f"*{base}", *(f"*{base}^{n}" for n in range(2, degree + 1))][: degree + 1]
    return " + ".join(f"{letter}{n}{factor}" for n, factor in enumerate(factors))


def polynomial_on(degree: int, x: Floats, *, penalised: bool = False) -> str:
    """The plainest way to write the polynomial that floats can hold over these x.

    That is powers of x, or else of its distance from the middle, or else Chebyshev's polynomials.
    Each way has a letter of its own, so that no coefficient is taken for another. A penalty copes
    with powers that are alike, and depends on which are used, so it keeps them while it can.
    """
    x = x[np.isfinite(x)]
    if degree < 1 or not len(x) or not 0 < (half := float(x.max() / 2 - x.min() / 2)) < math.inf:
        return powers(degree)
    places = 1 - math.floor(math.log10(half))
    middle, reach = round(float(x.min()) + half, places), round(half, places)
    if _fits_in_floats(abs(middle) + half, degree) and (
        (penalised and abs(middle) < 3 * half) or _is_sound(x / (abs(middle) + half), degree)
    ):
        return powers(degree)
    shifted = f"(x {'-' if middle > 0 else '+'} {abs(middle):.15g})" if middle else "x"
    scaled = f"{shifted}/{reach:.15g}"
    if penalised or _is_sound((x - middle) / reach, degree):
        return powers(degree, shifted if _fits_in_floats(half, degree) else f"({scaled})", "b")
    return " + ".join(["k0", *(f"k{n}*chebyshev({n}, {scaled})" for n in range(1, degree + 1))])


def _fits_in_floats(size: float, degree: int) -> bool:
    return abs(math.log10(size)) * degree < _LARGEST_DECADE


def _is_sound(x: Floats, degree: int) -> bool:
    """Too few distinct points are a fault of the data, which no way of writing would mend."""
    probes = np.unique(np.r_[x[:: 1 + len(x) // _PROBES], x.min(), x.max()])
    columns = np.vander(probes, min(degree + 1, len(probes)))
    singular = np.linalg.svd(columns / np.linalg.norm(columns, axis=0), compute_uv=False)
    return bool(singular[-1] * _WORST_CONDITION > singular[0])


def degree_of(model: Model) -> int | None:
    """The degree, if the model is a full polynomial in one variable, however it is written."""
    if len(model.variables) != 1:
        return None
    degrees = [_degree(derivative(model.expression, name)) for name in model.parameters]
    return len(degrees) - 1 if degrees and sorted(degrees) == [*range(len(degrees))] else None


def _degree(node: Node) -> float:
    """In x. Infinite for what is not a polynomial with fixed coefficients."""
    if node.parameters:
        return math.inf
    if not node.varies or node.op == "variable":
        return float(node.varies)
    inner = [_degree(arg) for arg in node.args]
    if node.op in ("add", "neg"):
        return max(inner)
    if node.op == "mul" or (node.op == "div" and not inner[1]):
        return sum(inner)
    if node.op in ("pow", "chebyshev"):
        order = node.args[1 if node.op == "pow" else 0]
        if order.op == "number" and order.value > 0 and order.value.is_integer():
            return max(inner) * order.value
    return math.inf


def fourier(harmonics: int, period: str) -> str:
    waves = (
        f"{letter}{n}*{wave}({2 * n}*pi*x/{period})"
        for n in range(1, harmonics + 1)
        for letter, wave in (("a", "cos"), ("b", "sin"))
    )
    return " + ".join(["a0", *waves])


def fourier_on(harmonics: int, x: Floats) -> str:
    """The period is the length of the record: its range and one step more, as in a DFT."""
    x = np.unique(x[np.isfinite(x)])
    if len(x) < 2:
        return fourier(harmonics, "1")
    steps = np.diff(x)
    digits = 12 if np.ptp(steps) < 0.01 * steps.mean() else 3 + len(str(len(x))) // 2
    return fourier(harmonics, f"{steps.mean() * len(x):.{digits}g}")


def linear_terms(columns: Sequence[str]) -> Mapping[str, str]:
    """The coefficient's name for each column, after that of the intercept for the empty name."""
    return _linear_terms(tuple(columns))


@lru_cache(maxsize=8)
def _linear_terms(columns: tuple[str, ...]) -> Mapping[str, str]:
    taken, terms = {identifier(column) for column in columns}, {}
    for index, column in enumerate(["", *columns]):
        name = f"b_{identifier(column).lstrip('_')}" if index else "intercept"
        if len(tokenize(name)) != 2:
            name = f"b_{index}"
        while name in taken:
            name += "_0"
        taken.add(name)
        terms[column] = name
    return terms


def linear_in(columns: Sequence[str]) -> str:
    if nameless := [column for column in columns if not identifier(column)]:
        raise FormulaError(f"The column “{nameless[0]}” needs a letter in its name.", 0, 0)
    terms = linear_terms(columns).items()
    return " + ".join(f"{name}*{identifier(column)}" if column else name for column, name in terms)


def is_basis(text: str) -> bool:
    return re.fullmatch(r"(?is)\s*basis\s*\(.*\)\s*", text) is not None


def from_basis(text: str, columns: Sequence[str]) -> str:
    """``basis(1, x, sin(x))`` as a sum of those functions, each with a coefficient."""
    spans, depth, start = [], 0, text.index("(") + 1
    for token in tokenize(text):
        depth += depth_change(token)
        if (token.kind == "," and depth == 1) or (token.kind == ")" and depth == 0):
            spans.append((start, token.start))
            start = token.end
        if spans and not depth:
            break
    if not spans or depth or text[start:].strip():
        raise FormulaError("Write the functions inside one pair of brackets.", 0, len(text))
    taken = {identifier(column) for column in columns}
    letter = "c"
    while any(f"{letter}{n}" in taken for n in range(len(spans))):
        letter += "_"
    terms = (_basis_term(text, *span, columns) for span in spans)
    return " + ".join(f"{letter}{n}{term}" for n, term in enumerate(terms))


def _basis_term(text: str, start: int, end: int, columns: Sequence[str]) -> str:
    function = text[start:end].strip()
    if not function:
        raise FormulaError("A function is missing from the list.", start, end + 1)
    try:
        model = parse_model(text[start:end], tuple(columns))
    except FormulaError as error:
        raise FormulaError(
            str(error), start + error.start, start + error.end, error.replacement
        ) from error
    if model.parameters or model.subject:
        name = model.subject or model.parameters[0]
        message = f"A basis function is fixed, but “{function}” has the unknown {name}."
        raise FormulaError(message, start, end)
    needs_brackets = model.tree.op in ("add", "neg") or re.search("[<>≤≥]", function)
    return "" if function == "1" else f"*({function})" if needs_brackets else f"*{function}"
