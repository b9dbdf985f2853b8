"""Small pieces of the verdict's sentences."""

import math
from collections.abc import Sequence


def listed(names: Sequence[str]) -> str:
    """``a``, ``a and b``, or ``a, b and c``."""
    if len(names) > 6:
        names = [*names[:4], f"{len(names) - 4} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def figure(value: float, digits: int = 3) -> str:
    short = f"{value:.{digits}g}"
    mantissa, _, exponent = (
        f"{float(short):.0f}" if 100 <= abs(value) < 1e6 and "e" in short else short
    ).partition("e")
    return (f"{mantissa}e{int(exponent)}" if exponent else mantissa).replace("-", "−")


def distinct_figures(a: float, b: float) -> tuple[str, str]:
    """With as many digits as it takes to tell them apart."""
    digits = next((n for n in range(3, 15) if figure(a, n) != figure(b, n)), 15)
    return figure(a, digits), figure(b, digits)


def p_text(p_value: float, is_exact: bool = False) -> str:
    """``is_exact`` is for a test that the user has asked for, and may want to quote."""
    if is_exact and p_value < 0.1:
        return f"p = {figure(p_value, 2)}" if p_value > 1e-300 else "p < 1e−300"
    if p_value < 0.001:
        return "p < 0.001"
    if p_value > 0.999:
        return "p > 0.999"
    return f"p = {p_value:.2f}" if 0.01 <= p_value <= 0.99 else f"p = {p_value:.3f}"


def f_text(statistic: float, dof: tuple[float, float]) -> str:
    """Such as ``F(1, 20) = 44.94``. With infinite ``dof`` of the scatter, the test is by χ²."""
    first, second = (f"{round(each, 1):.10g}" for each in dof)
    name = f"Δχ²({first})" if dof[1] == math.inf else f"F({first}, {second})"
    return f"{name} = {figure(statistic, 4)}"


def capitalised(text: str) -> str:
    """Unlike ``str.capitalize``, it leaves the names in it alone."""
    return text[:1].upper() + text[1:]
