"""Weights by name, such as 1/y². Each is a noise law that the user states, but for its size.

The y is the curve's. Weights from the measured y would favour the points that fell low.
"""

from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.noise.law import Form, NoiseLaw
from curvewright.fitting.observations import Observations
from curvewright.fitting.result import FitError

FITTED = "fitted"
NAMED = {
    "1/y²": NoiseLaw(Form.PROPORTIONAL, 0.0, 1.0),
    "1/y": NoiseLaw(Form.COUNTING, 0.0, 1.0),
    "1/x": NoiseLaw(Form.ROOT_OF_X, 0.0, 1.0),
    "1/x²": NoiseLaw(Form.PROPORTIONAL_TO_X, 0.0, 1.0),
}
_INSTEAD = "Leave that out, or take the weights from the scatter, which allows for a blank."


def weights_named(text: object) -> str:
    """``1/Y^2`` and ``1/y2`` are ``1/y²``. Raises ``FitError``."""
    name = "".join(str(text).lower().split())
    for square in ("^2", "**2", "2"):
        name = name.replace(square, "²")
    if name not in (FITTED, *NAMED):
        raise FitError(f"There are no weights “{text}”. Use {', '.join(NAMED)} or {FITTED}.")
    return name


def first_weighted(data: Observations, name: str) -> Observations:
    """With the weights to start from, while there is no curve. Raises ``FitError``."""
    law, x = NAMED[name], data.x[0]
    if law.form in (Form.ROOT_OF_X, Form.PROPORTIONAL_TO_X):
        if (bad := (x == 0) | np.isinf(x)).any():
            raise data.refusal(bad, f"The weight {name} has no value, as x is 0 or ∞", _INSTEAD)
        if law.form == Form.ROOT_OF_X and (bad := x < 0).any():
            raise data.refusal(bad, f"The weight {name} is negative", "Choose other weights.")
    sigma, laws = np.empty(len(data)), list(data.laws)
    for number, own in data.outputs.items():
        sigma[own] = law.sigma(x[own], _sizes_of(data.y[own]))
        if laws:
            sigma[own] /= (typical := float(np.exp(np.log(sigma[own]).mean())))
            laws[number] = law.times(laws[number].floor / typical)
    data = replace(data, laws=tuple(laws)) if laws else data.under(law)
    return replace(data, sigma=sigma if data.sigma is None else sigma * data.sigma)


def _sizes_of(y: Floats) -> Floats:
    """What lies across zero shows how small a reading can be and still mean something."""
    sizes = np.abs(y)
    least = max(min(y.max(), -y.min()), sizes.min(where=sizes > 0, initial=sizes.max()))
    return np.maximum(sizes, least or 1.0)


def check_curve(data: Observations, curve: Floats, name: str, is_settled: bool) -> None:
    """Raises ``FitError`` where the weights of this curve have no meaning."""
    if NAMED[name].form in (Form.ROOT_OF_X, Form.PROPORTIONAL_TO_X):
        return
    each = (curve[own] for own in data.outputs.values())
    if any(it.min() < 0 < it.max() or not it.any() for it in each):
        raise FitError(f"The weights {name} suit no curve that goes through zero. Choose others.")
    if (bad := curve == 0).any():
        raise data.refusal(bad, f"The weight {name} has no value, as the curve is zero", _INSTEAD)
    if not is_settled:
        problem = f"The weights {name} do not settle, as the curve comes close to zero"
        raise data.refusal(np.abs(curve) == np.abs(curve).min(), problem, _INSTEAD)
