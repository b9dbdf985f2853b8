"""The local quadratic picture of a cost, small whatever the number of points."""

import math
from operator import mul
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.fitting.numerics import lapack

RANK_TOLERANCE = 2e-13
"""A singular value below this share of the largest is rounding noise, once columns are scaled."""
_WELL_CONDITIONED = 1e-3
"""Above this ratio of pivot to column norm, the normal equations keep ten digits."""


def lengths_of(rows: Floats) -> Floats:
    """With no overflow or underflow in the squares."""
    return np.array([math.hypot(*row) for row in rows.tolist()])


class Linearisation(NamedTuple):
    """cost(p + δ) ≈ value + |target − root·δ|² − |target|².

    For least squares, ``root`` is the R of the weighted Jacobian's QR factorisation, and
    ``target`` is Qᵀ times the weighted residuals.
    """

    value: float
    root: Floats
    target: Floats
    regular_norms: Floats | None = None
    """``norms``, from a maker who vouches that ``root`` is triangular and far from singular."""

    @staticmethod
    def flat(size: int, value: float = 0.0) -> "Linearisation":
        return Linearisation(value, np.zeros((size, size)), np.zeros(size))

    @staticmethod
    def of_products(value: float, gram: Floats) -> "Linearisation | None":
        """From the lower triangle of rows·rowsᵀ, which it overwrites. None if digits would go."""
        # The last pivot is not needed, and would vanish for a perfect fit.
        gram[-1, -1] = 2 * gram[-1, -1] + 1e-300
        norms = np.sqrt(gram.diagonal())
        upper, failed = lapack().dpotrf(gram.T, overwrite_a=True)
        for pivot, norm in zip(upper.diagonal().tolist(), norms.tolist(), strict=True):
            if failed or not pivot > _WELL_CONDITIONED * norm:
                return None
        return Linearisation(value, upper[:-1, :-1], upper[:-1, -1], norms[:-1])

    def joined(self, value: float, rows: Floats) -> "Linearisation":
        """With more measurements: a row of weighted slopes for each parameter, then the pulls."""
        size = len(self.target)
        own = np.vstack([self.root.T, self.target])
        triangle = np.asarray(np.linalg.qr(np.concatenate([rows, own], axis=1).T, mode="r"))
        if not math.isfinite(self.value + value + triangle.sum()):
            return Linearisation.flat(size, math.inf)
        return Linearisation(self.value + value, triangle[:size, :size], triangle[:size, size])

    @property
    def norms(self) -> Floats:
        """How strongly the residuals respond to each parameter."""
        if self.regular_norms is not None:
            return self.regular_norms
        norms: Floats = np.hypot.reduce(self.root, axis=0)
        return norms

    @property
    def downhill(self) -> Floats:
        """Minus half the gradient."""
        return self.target @ self.root

    def spectrum(self, moving: Mask | None = None) -> "Spectrum":
        """What the data fix and leave open of the parameters in ``moving``, or of all."""
        scale = self.norms
        if self.regular_norms is not None and moving is None and len(scale):
            inverse = lapack().dtrtri(self.root)[0]
            return Spectrum(inverse, lengths_of(inverse), self.target, inverse[:0], scale)
        alive = scale > 1e-150
        scale = np.where(alive, scale, 1.0)
        root = self.root * ((alive if moving is None else alive & moving) / scale)
        left, singular, right = np.linalg.svd(root, full_matrices=False)
        rank = int(np.count_nonzero(singular > RANK_TOLERANCE * singular[:1]))
        inverse = (right[:rank] / singular[:rank, None] / scale).T
        return Spectrum(
            inverse, lengths_of(inverse), (self.target @ left)[:rank], right[rank:], scale
        )


class Spectrum(NamedTuple):
    inverse_root: Floats
    """F such that F·Fᵀ is the covariance, with the null directions left out."""
    errors: Floats
    """The standard deviations, were a rise of 1 to mark them."""
    target: Floats
    null_directions: Floats
    """One row for each, in scaled parameters."""
    scale: Floats

    @property
    def inflation(self) -> float:
        """How many times larger their correlations make the errors. It is near the condition."""
        return math.hypot(*map(mul, self.errors.tolist(), self.scale.tolist()))

    @property
    def unfixed(self) -> Mask:
        """The parameters that take part in a null direction."""
        if not len(self.null_directions):
            return np.zeros(len(self.scale), bool)
        shares: Floats = np.linalg.norm(self.null_directions, axis=0)
        return shares > 1e-5

    @property
    def expected_gain(self) -> float:
        """How much lower the cost would be at the minimum, were the model linear."""
        return float(self.target.dot(self.target))

    @property
    def newton_step(self) -> Floats:
        return self.inverse_root @ self.target
