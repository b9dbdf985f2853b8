"""The lasso's exact path, by homotopy (Osborne, Presnell and Turlach, 2000; also known as LARS).

While the same features are in use, the solution is a straight line in the penalty. Each line comes
afresh from a QR factorisation of those features, so rounding does not build up along the path.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Floats
from curvewright.fitting.linearisation import RANK_TOLERANCE

_KNOTS, _KNOTS_FOR_EACH_FEATURE = 500, 20
"""Far more than a path has, unless rounding leads it in a circle."""
_TIED = 1 - 1e-12
"""Of features that repeat each other, the first is used, whatever the rounding."""


def lasso_path(features: Floats, target: Floats, penalties: Floats) -> Floats:
    """For each penalty λ > 0, a row w that minimises |target − features·w|²/2 + λ Σ|w|."""
    from scipy.linalg import qr_delete, qr_insert
    from scipy.linalg.lapack import dtrtrs

    rows, count = features.shape
    q: NDArray[Any] = np.eye(rows, order="F")
    r: NDArray[Any] = np.empty((rows, 0))
    active = np.empty(0, np.intp)
    signs = np.zeros(count)
    is_redundant = np.zeros(count, bool)
    found, knot = np.zeros((len(penalties), count)), np.inf
    for _ in range(_KNOTS + _KNOTS_FOR_EACH_FEATURE * count):
        size, rotated = len(active), target @ q
        # The coefficients are plain − λ·shrink, and each feature's pull is left + λ·gain.
        tilt = dtrtrs(r, signs[active], trans=1)[0] if size else rotated[:0]
        sides = np.array([rotated[:size], tilt])
        plain, shrink = dtrtrs(r, sides.T)[0].T if size else sides
        left, gain = np.array([q[:, size:] @ rotated[size:], q[:, :size] @ tilt]) @ features

        # A feature joins where its pull reaches λ, and leaves where its coefficient reaches 0.
        with np.errstate(all="ignore"):
            knots = np.abs(left) / np.maximum(1 - np.sign(left) * gain, 1e-300)
            knots[is_redundant | (size == rows)] = 0
            knots[active] = np.where(plain * signs[active] < 0, plain / shrink, 0)
        index = int((knots >= _TIED * knots.max()).argmax())
        previous, knot = knot, min(knot, knots[index])
        for row in np.flatnonzero((knot <= penalties) & (penalties < previous)):
            found[row, active] = plain - penalties[row] * shrink
        if knot <= penalties.min():
            break
        if signs[index]:
            place = int((active == index).argmax())
            q, r = qr_delete(q, r, place, which="col", overwrite_qr=True, check_finite=False)
            active = np.delete(active, place)
            signs[index], is_redundant[:] = 0, False
            continue
        column = features[:, index].copy()
        if np.linalg.norm(column @ q[:, size:]) > RANK_TOLERANCE * np.linalg.norm(column):
            q, r = qr_insert(q, r, column, size, "col", overwrite_qru=True, check_finite=False)
            active = np.append(active, index)
            signs[index] = np.sign(left[index])
        else:
            is_redundant[index] = True
    return found
