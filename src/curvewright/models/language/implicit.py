"""Tells an implicit equation from a formula whose subject has a parameter's name by mistake."""

from collections.abc import Sequence

from curvewright.models.derivatives import derivative
from curvewright.models.expression import ZERO, Node, parameter, substituted, walk
from curvewright.models.language.tokens import Token
from curvewright.models.program import factored
from curvewright.models.structure import is_linear, terms


def check_implicit(name: Token, right: Node, uses: Sequence[Token]) -> None:
    """Raises ``FormulaError``, at the name's first use on the right side."""
    own = name.text
    use = next((it for it in uses if it.text == own and it.start > name.start), name)
    if right.is_complex:
        raise name.error("An implicit equation must be real.")
    if is_linear(right, [own]) and substituted(right, {own: ZERO}) is ZERO:
        raise use.error(
            f"{own} stands on both sides, and only {own} = 0 solves that. "
            "Give one of the two another name."
        )
    if _is_coefficient(right, own) or _is_scale_of_x(right, own):
        raise use.error(
            f"{own} stands on both sides, and looks like a parameter on the right. Give one of "
            f"the two another name. To solve for {own}, write root({own} = …, {own}, a, b)."
        )


def _is_coefficient(right: Node, name: str) -> bool:
    """As in A = A·exp(−x/τ) + c. Feedback has a gain of its own, and is negative, as in
    v = V − K·v/S, or acts on a difference, as in T = T₀ + R·I²·(1 + α·(T − T₀))."""
    if not is_linear(right, [name]):
        return False
    gain, shape = factored(derivative(right, name))
    is_factor = all(substituted(it, {name: ZERO}) in (ZERO, it) for it in terms(right))
    return not gain.parameters or (shape.varies and gain.op != "neg" and is_factor)


def _is_scale_of_x(right: Node, name: str) -> bool:
    """As in T = A·exp(−t/T), which would give y the unit of x."""
    unknown, nodes = parameter(name), [*walk(right)]
    if len(right.parameters) < 2:
        return False
    node = unknown
    while len(parents := [it for it in nodes if node in it.args]) == 1:
        (parent,) = parents
        if parent.op not in ("mul", "div", "neg", "pow"):
            is_argument = parent.op != "add" or _is_width(node, parent)
            return is_argument and _scales_x(node, name)
        node = parent
    return False


def _scales_x(node: Node, name: str) -> bool:
    scale, shape = factored(node)
    return scale.parameters == {name} and shape.varies and name not in shape.parameters


def _is_width(term: Node, total: Node) -> bool:
    """Whether the term is added only to a number or a phase, as in 1 + (x/w)² and ωt + φ."""
    return all(it is term or (not it.args and not it.varies) for it in total.args)
