"""A noise law in words."""

from collections.abc import Mapping

from curvewright.fitting.noise.law import Form
from curvewright.fitting.result import Action, Remedy, UnevenNoise
from curvewright.fitting.verdict.wording import figure, listed

_NO_FLOOR = 1e-3
"""Of a typical σ."""


def uneven_text(noise: UnevenNoise) -> str:
    """Such as ``is about 5% of y``. The scatter is its subject."""
    law = noise.absolute
    if noise.is_counted:
        return "is that of counts"
    if law.form in (Form.PROPORTIONAL_TO_X, Form.ROOT_OF_X):
        return "grows as √x" if law.form == Form.ROOT_OF_X else "is in proportion to x"
    if law.form in (Form.WITH_X, Form.WITH_Y):
        trend = "grows" if law.slope > 0 else "falls"
        return f"{trend} with {'x' if law.form == Form.WITH_X else 'y'}"
    if law.form == Form.ADDED and not law.slope:
        return f"comes from the errors in x, and about {figure(law.floor, 1)} in y"
    if law.form == Form.COUNTING:
        return "grows with y" if law.share else "grows as √y"
    floor = f" plus {figure(law.floor, 1)}" if noise.law.floor > _NO_FLOOR else ""
    return f"is about {figure(100 * law.slope, 2)}% of y{floor}"


def uneven_sentence(noise: UnevenNoise) -> str:
    if noise.named:
        return f"The weights {noise.named} assume that the scatter {uneven_text(noise)}."
    allowing = "weights" if noise.classical_root is None else "errors"
    return f"The scatter {uneven_text(noise)}, and the {allowing} allow for that."


def outputs_text(noise: Mapping[str, UnevenNoise]) -> str:
    """Such as ``of A is about 0.01 and that of B grows as √y``, to follow "the scatter"."""

    def size(it: UnevenNoise) -> str:
        return uneven_text(it) if it.law.slope else f"is about {figure(it.absolute.floor, 2)}"

    each = [f"that of {name} {size(it)}" for name, it in noise.items()]
    return listed(each).removeprefix("that ")


def weighting_remedy(noise: UnevenNoise | None) -> Remedy | None:
    """None if the fit has no law, or is weighted by it already."""
    if noise is None or noise.classical_root is None:
        return None
    if noise.is_counted:
        return Remedy(Action.USE_POISSON, "Use Poisson errors")
    return Remedy(Action.WEIGHT_BY_SCATTER, "Weight the points")
