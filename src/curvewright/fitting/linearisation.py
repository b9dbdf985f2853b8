"""The local quadratic picture of a cost, small whatever the number of points."""

import math
from dataclasses import dataclass

import numpy as np

from curvewright.arrays import Floats, Mask

RANK_TOLERANCE = 2e-13
"""A singular value below this share of the largest is rounding noise, once columns are scaled."""


@dataclass(frozen=True, eq=False)
class Linearisation:
    """cost(p + δ) ≈ value + |target − root·δ|² − |target|².

    For least squares, ``root`` is the R of the weighted Jacobian's QR factorisation, and
    ``target`` is Qᵀ times the weighted residuals.
    """

    value: float
    root: Floats
    target: Floats
    regular_norms: Floats | None = None
    """``norms``, from a maker who also vouches that ``root`` is far from singular."""

    @staticmethod
    def undefined(size: int) -> "Linearisation":
        return Linearisation(np.inf, np.zeros((size, size)), np.zeros(size))

    def joined(self, value: float, rows: Floats) -> "Linearisation":
        """With more measurements: a row of weighted slopes for each parameter, then the pulls."""
        size = len(self.target)
        own = np.vstack([self.root.T, self.target])
        triangle = np.asarray(np.linalg.qr(np.concatenate([rows, own], axis=1).T, mode="r"))
        if not math.isfinite(self.value + value + triangle.sum()):
            return Linearisation.undefined(size)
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
        """The principal directions of the parameters in ``moving``, or of all."""
        scale = self.norms
        if self.regular_norms is not None and moving is None:
            root = self.root / scale
        else:
            alive = scale > 1e-150
            scale = np.where(alive, scale, 1.0)
            root = self.root * ((alive if moving is None else alive & moving) / scale)
        left, singular, right = np.linalg.svd(root, full_matrices=False)
        rank = int(np.count_nonzero(singular > RANK_TOLERANCE * singular[:1]))
        return Spectrum(singular[:rank], right, (self.target @ left)[:rank], scale)


@dataclass(frozen=True, eq=False)
class Spectrum:
    singular: Floats
    """The singular values above rounding noise, largest first."""
    directions: Floats
    """One row for each direction, in scaled parameters. The null directions come last."""
    target: Floats
    scale: Floats

    @property
    def null_directions(self) -> Floats:
        return self.directions[len(self.singular) :]

    @property
    def unfixed(self) -> Mask:
        """The parameters that take part in a null direction."""
        if len(self.singular) == len(self.scale):
            return np.zeros(len(self.scale), bool)
        shares: Floats = np.linalg.norm(self.null_directions, axis=0)
        return shares > 1e-5

    @property
    def expected_gain(self) -> float:
        """How much lower the cost would be at the minimum, were the model linear."""
        return float(self.target @ self.target)

    @property
    def inverse_root(self) -> Floats:
        """F such that F·Fᵀ is the covariance, with the null directions left out."""
        return (self.directions[: len(self.singular)] / self.singular[:, None] / self.scale).T

    @property
    def newton_step(self) -> Floats:
        return self.inverse_root @ self.target
