"""Whether the data fix a combination of parameters that they do not fix one by one."""

from collections.abc import Sequence

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.linearisation import Linearisation
from curvewright.fitting.reduction.points import strided
from curvewright.fitting.result import FitResult, Status
from curvewright.models.model import Model

_SAMPLE = 2000
_TOLERANCE = 1e-6


def is_determined(quantity: Model, result: FitResult, x: Sequence[Floats]) -> bool:
    """Whether the quantity stays put along every change of parameters that leaves the curve alone.

    That is checked away from the fit's values too: in ``a*b*x``, a + b is level where a = b.
    """
    if result.status != Status.UNDETERMINED or not x:
        return False
    model, some = result.model, strided(len(x[0]), _SAMPLE)
    values = model.vector(result.values)
    is_open = np.isnan(model.vector(result.errors))
    nudges = np.random.default_rng(0).uniform(0.02, 0.1, len(values)) * is_open
    is_used = np.isin(model.parameters, list(quantity.tree.parameters))[is_open]
    for point in (values, values + nudges * np.where(values, values, 1)):
        named = dict(zip(model.parameters, point.tolist(), strict=True))
        with np.errstate(all="ignore"):
            curve = model.jacobian([each[some] for each in x], named)[is_open]
            slopes = quantity.jacobian([np.zeros(1)], named)[is_open, 0]
        curve = curve[:, np.isfinite(curve).all(axis=0)]
        if not curve.size or not np.isfinite(slopes).all() or slopes[~curve.any(axis=1)].any():
            return False
        size = len(curve)
        root = np.asarray(np.linalg.qr(np.vstack([curve.T, np.zeros((size, size))]), mode="r"))
        spectrum = Linearisation(0.0, root, np.zeros(size)).spectrum()
        scaled = slopes / spectrum.scale
        drift = np.linalg.norm(spectrum.null_directions @ scaled)
        # A parameter may also be open for a reason that its slopes do not show.
        if not spectrum.unfixed[is_used].all() or drift > _TOLERANCE * np.linalg.norm(scaled):
            return False
    return True
