"""Finds how the noise of an image grows with its signal, from all the pixels.

A camera's variance is that of reading out, plus a share of the height above the dark level (shot
noise), plus a share of its square (speckle, and uneven gain). A sample of the pixels would miss a
small spot, which is where all the information is.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.noise.law import Form, NoiseLaw, are_counts
from curvewright.fitting.noise.selection import LEAST_COUNT
from curvewright.fitting.problem import Problem
from curvewright.fitting.reduction.pixels import lattice_under
from curvewright.fitting.result import UnevenNoise
from curvewright.fitting.solvers.levenberg_marquardt import descend

_Problem = TypeVar("_Problem", bound=Problem)

_FEWEST_PIXELS = 400
_BANDS = 64
_FLOORS = np.geomspace(1e-5, 10, 140)
"""The variance in the dark, over what the highest signal adds to it."""
_SPECKLES = np.linspace(0, 1, 21).tolist()
"""The part of that which goes as the square of the signal."""
_PRICE_OF_SPECKLE = 4.0
_EVIDENCE = 10.0
"""In −2 ln L. Even noise passes it in about one image of a thousand."""
_HOT = 36.0
"""Times the variance: a squared residual beyond it is a hot pixel or a cosmic ray."""
_SUSPECTS, _MOST_HOT, _SHARE_HOT = 3, 25, 1e-3
_MISFIT = 0.7
"""The correlation of neighbouring residuals, above which they are no noise."""
_NOTICEABLE = 1.1
"""The ratio of the largest σ to the smallest."""


class _Bands(NamedTuple):
    """The pixels in each range of the surface's height."""

    counts: Floats
    heights: Floats
    squares: Floats
    """The mean height, and the sum of the squared residuals."""

    @staticmethod
    def of(band: Indices, curve: Floats, squares: Floats) -> "_Bands":
        """Without the pixels whose band is ``_BANDS``."""
        amounts = None, curve, squares
        sums = np.array([np.bincount(band, each)[:_BANDS] for each in amounts], float)
        counts, heights, squares = sums[:, sums[0] > 0]
        return _Bands(counts, heights / counts, squares)

    @property
    def can_tell(self) -> bool:
        return len(self.counts) > 1 and bool(self.squares.any())

    def misfit(self, variances: Floats) -> Floats:
        """−2 ln L for each row of variances."""
        return np.asarray(np.log(variances) @ self.counts + (1 / variances) @ self.squares)

    def likeliest(self, dark: float) -> tuple[NoiseLaw, float]:
        """With its −2 ln L."""
        rise = self.heights - dark
        top, found = float(rise.max()), []
        for speckle in _SPECKLES:
            shapes = np.add.outer(_FLOORS, rise / top * (1 - speckle + speckle * rise / top))
            sizes = (1 / shapes) @ self.squares / self.counts.sum()
            best = int((misfits := self.misfit(shapes * sizes[:, None])).argmin())
            size = float(sizes[best])
            floor, share = math.sqrt(size * _FLOORS[best]), math.sqrt(size * speckle) / top
            law = NoiseLaw(Form.COUNTING, floor, size * (1 - speckle) / top, dark, share)
            found.append((law, float(misfits[best]) + (_PRICE_OF_SPECKLE if speckle else 0)))
        return min(found, key=lambda each: each[1])


def camera_noise(
    problem: _Problem, point: Floats
) -> tuple[UnevenNoise, _Problem, Floats, float] | None:
    """The fields of ``Uneven``. None unless these are images whose noise grows with the signal.

    Those of a global fit are taken to be from one camera.
    """
    parts, curves = problem.parts(point), []
    for part in parts:
        data, model = part.data, part.problem.cost.model
        if len(data) < _FEWEST_PIXELS or data.sigma is not None or not lattice_under(model, data):
            return None
        curves.append(model.curve(data.x, part.values))
    curve = np.concatenate(curves)
    if (found := _law_of(np.concatenate([part.data.y for part in parts]), curve)) is None:
        return None
    law, is_counted = found
    typical = float(np.exp(np.log(law.sigma(curve, curve)).mean()))
    law = law.times(1 / typical)
    weighted = problem.reweighted([it.about_own_curve(it.data.under(law)) for it in parts], typical)
    point, local = descend(weighted.silent(), point, tolerance=0.02, max_steps=30)
    if not 0 < local.value < math.inf:
        return None
    return UnevenNoise(law, math.sqrt(local.value / problem.dof), is_counted), weighted, point, 0.0


def _law_of(z: Floats, curve: Floats) -> tuple[NoiseLaw, bool] | None:
    """Also whether the pixels scatter as counts do."""
    residuals = z - curve
    squares, dark, span = residuals**2, float(curve.min()), float(np.ptp(curve))
    if not (0 < span < 1e100 and max(1e-20 * span**2, 1e-200) < squares.mean() < 1e200):
        return None
    if residuals[1:] @ residuals[:-1] > _MISFIT * squares.sum():
        return None
    # Narrower towards the dark, where the variance changes by the largest factor.
    band = np.asarray(np.sqrt((curve - dark) / span) * (_BANDS - 0.5), np.intp)

    def without(pixels: Indices) -> _Bands:
        others = band.copy()
        others[pixels] = _BANDS
        return _Bands.of(others, curve, squares)

    # A hot pixel on a small spot would pass for that spot's noise, if it had a say in it.
    bands = without(np.argpartition(squares, -_SUSPECTS)[-_SUSPECTS:])
    if not bands.can_tell:
        return None
    excess = squares / bands.likeliest(dark)[0].sigma(curve, curve) ** 2
    hot = np.flatnonzero(excess > _HOT)
    bands = without(hot[np.argsort(-excess[hot])[: max(_MOST_HOT, int(_SHARE_HOT * len(z)))]])
    if not bands.can_tell:
        return None
    law, misfit = bands.likeliest(dark)
    even = np.full(len(bands.counts), bands.squares.sum() / bands.counts.sum())
    sigma = law.sigma(bands.heights, bands.heights)
    if misfit > bands.misfit(even) - _EVIDENCE or sigma.max() < _NOTICEABLE * sigma.min():
        return None
    as_counts = bands.misfit(np.maximum(bands.heights, LEAST_COUNT))
    return law, bool(as_counts < misfit + 2 * _EVIDENCE and are_counts(z))
