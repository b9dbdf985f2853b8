"""The penalised solutions of a triangular system, which is small whatever the number of points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.fitting.linearisation import RANK_TOLERANCE, Linearisation
from curvewright.fitting.penalised.lasso import lasso_path


@dataclass(frozen=True, eq=False)
class Standardised:
    """χ² ≈ |target − features·w|² + a constant, with the best intercept for each w."""

    local: Linearisation
    intercept: int | None
    weight: float
    """Σ 1/σ², or the number of points."""
    varying: Mask
    """The parameters that ``w`` stands for: not the intercept, nor those of constant features."""
    spreads: Floats
    """The standard deviation of each of those features."""
    features: Floats
    target: Floats

    @staticmethod
    def of(local: Linearisation, intercept: int | None, weight: float) -> "Standardised":
        rows = np.column_stack([local.root, local.target])
        if intercept is not None:
            level = rows[:, intercept] / local.norms[intercept]
            rows = rows - np.outer(level, level @ rows)
        norms = np.hypot.reduce(rows[:, :-1], axis=0)
        varying = norms > 10 * RANK_TOLERANCE * local.norms
        spreads = norms[varying] / np.sqrt(weight)
        features = rows[:, :-1][:, varying] / spreads
        return Standardised(local, intercept, weight, varying, spreads, features, rows[:, -1])

    def in_user_units(self, standardised: Floats) -> Floats:
        """One row of all the parameters for each row of standardised coefficients."""
        steps = np.zeros((len(standardised), len(self.varying)))
        steps[:, self.varying] = standardised / self.spreads
        if (index := self.intercept) is not None:
            level, left = self.local.root[:, index], self.local.target - steps @ self.local.root.T
            steps[:, index] = left @ level / (level @ level)
        return steps

    def alphas(self, penalty: str) -> Floats:
        """From a penalty that leaves nothing down to one that hardly acts, eight to a decade."""
        if penalty == "ridge":
            return self.weight * np.logspace(3, -9, 97)
        return (self._lasso_ceiling or 1.0) * np.logspace(0, -6, 49)

    def solutions(self, penalty: str, alphas: Floats) -> Floats:
        """One row of standardised coefficients for each α."""
        if not self._lasso_ceiling:
            return np.zeros((len(alphas), len(self.spreads)))
        if penalty == "ridge" or not alphas.any():
            return self._ridge(alphas)
        found = lasso_path(self.features, self.target, alphas * self.weight)
        # Where a coefficient joins or leaves the path, rounding leaves a crumb of it.
        return np.where(np.abs(found) < 1e-13 * self._lasso_ceiling, 0.0, found)

    def solution(self, penalty: str, alpha: float) -> tuple[Floats, bool]:
        """Also says whether it is the minimum, as checked by the conditions that define one."""
        found = self.solutions(penalty, np.array([alpha]))[0]
        return found, penalty == "ridge" or not alpha or self._is_lasso_minimum(found, alpha)

    def freedom(self, penalty: str, alpha: float, solution: Floats) -> float:
        """The effective number of parameters, without the intercept."""
        used = float(np.count_nonzero(solution))
        if penalty == "ridge" and used:
            squares = self._decomposed[1] ** 2
            used = float(np.sum(squares / (squares + alpha)))
        return used

    @property
    def _lasso_ceiling(self) -> float:
        """The α from which on every coefficient is zero."""
        return float(np.abs(self.target @ self.features).max(initial=0.0)) / self.weight

    @cached_property
    def _decomposed(self) -> tuple[Floats, Floats, Floats]:
        left, singular, right = np.linalg.svd(self.features, full_matrices=False)
        kept = singular > RANK_TOLERANCE * singular[0]
        return left[:, kept], singular[kept], right[kept]

    def _ridge(self, alphas: Floats) -> Floats:
        left, singular, right = self._decomposed
        return (singular / (singular**2 + alphas[:, None]) * (self.target @ left)) @ right

    def _is_lasso_minimum(self, found: Floats, alpha: float) -> bool:
        pull = (self.target - self.features @ found) @ self.features / self.weight
        excess = np.where(found == 0, np.abs(pull) - alpha, np.abs(pull - alpha * np.sign(found)))
        return bool(excess.max(initial=0.0) <= 1e-3 * alpha + 1e-10 * self._lasso_ceiling)
