"""Variable projection for many candidates at once: the coefficients are solved, not searched."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.numerics import MANY_ROWS, sparse_products
from curvewright.fitting.reduction.sample import Sample
from curvewright.fitting.request import UNLIMITED
from curvewright.fitting.search.separable import Term
from curvewright.pacing import add_work, products_work

_CHUNK = 24_000
"""Candidates times points at a time, so that intermediate arrays stay in cache."""
_RIDGE = 1e-13


class Quadratic(NamedTuple):
    """χ² and its Gauss–Newton model in the searched parameters, for each candidate."""

    chi2: Floats
    curvature: Floats
    downhill: Floats


def term_columns(term: Term, sample: Sample, values: Floats, slopes: bool = False) -> Floats:
    """One weighted row for each tree of the term, and if asked for each derivative's shape."""
    outputs = (term.expansion if slopes else term.values).run(values, sample.x)
    count = len(term.trees)
    rows = [each * sample.weights for each in (*outputs[:count], *outputs[count + 1 :: 2])]
    return np.array(rows).reshape(-1, len(sample))


def orthonormal(rows: Floats) -> Floats:
    """Orthonormal rows with the same span. Rows that are not finite are left out."""
    norms = np.sqrt(np.vecdot(rows, rows))
    usable = (norms > 0) & (norms < np.inf)
    rows = np.asarray(rows[usable] / norms[usable, None])
    if len(rows) < 2:
        return rows
    left, singular, _ = np.linalg.svd(rows.T, full_matrices=False)
    return np.array(left[:, singular > 1e-12 * singular[0]].T, order="C")


class Projection:
    """Scores the terms against a sample, once the span of ``settled`` has been taken out.

    A candidate is a row of all the model's parameters, of which only the searched ones are read.
    """

    def __init__(
        self,
        sample: Sample,
        terms: Sequence[Term],
        offset: Term | None,
        settled: Floats,
        limits: Mapping[str, tuple[float, float]],
        checkpoint: Callable[[], None],
    ) -> None:
        self.sample = sample
        self.settled = settled
        self._terms = [*terms, *([offset] if offset else [])]
        self._checkpoint = checkpoint
        self.names = [name for term in terms for name in term.coefficients]
        self.shapes = sorted({index for term in self._terms for index in term.shapes})
        box = np.array([limits.get(name, UNLIMITED) for name in self.names]).reshape(-1, 2)
        self._box = box.T if np.isfinite(box).any() else None
        self._has_offset = offset is not None
        measured = sample.y * sample.weights
        self.target = measured - (settled @ measured) @ settled
        self.total = float(self.target @ self.target)

        # Where each derivative belongs: its parameter, and its column (the last for the offset).
        starts = np.cumsum([0, *(len(term.trees) for term in self._terms)])
        owners = [
            (self.shapes.index(index), start + position)
            for start, term in zip(starts, self._terms, strict=False)
            for position, index, _ in term.slopes
        ]
        self._slope_parameter, self._slope_column = np.array(owners, int).reshape(-1, 2).T

    def score(self, candidates: Floats) -> Floats:
        """The least χ² of each candidate. Infinite where the curve is not finite."""
        return self.solve(candidates)[0]

    def solve(self, candidates: Floats) -> tuple[Floats, Floats]:
        """Each candidate's χ², and its coefficients in the order of ``names``."""
        gram, norms, _ = self._grams(candidates, slopes=False)
        chi2, solution = self._eliminate(gram, norms)
        return chi2, solution[:, :, 0]

    def remainder(self, values: Floats, coefficients: Floats) -> Floats:
        """The weighted measurements less the terms, which leaves the settled span in."""
        rows, _ = self._rows(values[None], slopes=False)
        left: Floats = rows[0, -1] - coefficients @ rows[0, :-1]
        return left + (self.sample.y * self.sample.weights - self.target)

    def residuals(self, values: Floats) -> Floats:
        left = self.remainder(values, self.solve(values[None])[1][0])
        return left - (self.settled @ left) @ self.settled

    def quadratic(self, candidates: Floats) -> Quadratic:
        """Kaufman's approximation: the derivatives with the columns' span taken out."""
        gram, norms, scales = self._grams(candidates, slopes=True)
        size = len(self.names)
        chi2, solution = self._eliminate(gram, norms)
        coefficients = np.concatenate([solution[:, :, 0], np.ones((len(chi2), 1))], axis=1)
        reduced = gram[:, size + 1 :, size:] - gram[:, size + 1 :, :size] @ solution
        mixing = np.zeros((len(chi2), len(self.shapes), len(self._slope_column)))
        mixing[:, self._slope_parameter, np.arange(len(self._slope_column))] = (
            scales * coefficients[:, self._slope_column]
        )
        mixed = mixing @ reduced
        return Quadratic(chi2, mixed[:, :, 1:] @ mixing.mT, mixed[:, :, 0])

    def _rows(self, candidates: Floats, slopes: bool) -> tuple[Floats, Floats]:
        """For each candidate: the columns, what they are to fit, and the derivatives' shapes."""
        size, weights = len(self.names), self.sample.weights
        extra = len(self._slope_column) if slopes else 0
        rows = np.empty((size + 1 + extra, len(candidates), len(weights)))
        scales = np.empty((extra, len(candidates), 1))
        inputs = candidates.T[:, :, None]
        column, slope = 0, 0
        for term in self._terms:
            outputs = (term.expansion if slopes else term.values).run(inputs, self.sample.x)
            count = len(term.trees)
            for output in outputs[:count]:
                np.multiply(output, weights, out=rows[column])
                column += 1
            for scale, shape in zip(outputs[count::2], outputs[count + 1 :: 2], strict=True):
                scales[slope] = scale
                np.multiply(shape, weights, out=rows[size + 1 + slope])
                slope += 1
        if self._has_offset:
            np.subtract(self.target, rows[size], out=rows[size])
        else:
            rows[size] = self.target
        return rows.transpose(1, 0, 2), scales[:, :, 0].T

    def _grams(self, candidates: Floats, slopes: bool) -> tuple[Floats, Floats, Floats]:
        """The Gram matrices of the rows, the columns' squared lengths, and the slopes' scales."""
        step = max(1, _CHUNK // len(self.sample))
        if len(candidates) > step:
            starts = range(0, len(candidates), step)
            pieces = [self._grams(candidates[start : start + step], slopes) for start in starts]
            grams, lengths, factors = zip(*pieces, strict=True)
            return np.concatenate(grams), np.concatenate(lengths), np.concatenate(factors)
        self._checkpoint()
        size = len(self.names)
        rows, scales = self._rows(candidates, slopes)
        add_work(products_work(rows.size // rows.shape[1], rows.shape[1]))
        norms = np.vecdot(rows, rows)
        if slopes and not np.isfinite(norms[:, size + 1 :].sum()):
            # 0·∞ at a point where the curve itself has flattened out.
            shapes = rows[:, size + 1 :]
            shapes[~(np.abs(shapes) < 1e150)] = 0
        if rows.shape[1] >= MANY_ROWS:
            # Before the baseline is taken out of them, most peaks vanish at most points.
            along = rows @ self.settled.T
            gram = np.array([sparse_products(each) for each in rows]) - along @ along.mT
            return gram, norms[:, :size], scales
        if len(self.settled):
            flat = rows.transpose(1, 0, 2).reshape(-1, len(self.sample))
            flat -= np.dot(flat @ self.settled.T, self.settled)
        gram = np.vecdot(rows[:, :, None], rows[:, None]) if rows.shape[1] < 5 else rows @ rows.mT
        return gram, norms[:, :size], scales

    def _eliminate(self, gram: Floats, norms: Floats) -> tuple[Floats, Floats]:
        """χ², and the columns' least-squares fit to each later row, the target first."""
        size = len(self.names)
        system, rest = gram[:, :size, :size], gram[:, :size, size:]
        diagonal = np.einsum("kii->ki", system)
        # The ridge outweighs rounding, which would otherwise pass for a better fit.
        diagonal += _RIDGE * diagonal + 1e-24 * norms + 1e-300
        solution = solve_each(system, rest)
        if self._box is not None:
            solution = self._clamped(system, rest, solution)
        found = solution[:, :, 0]
        chi2 = gram[:, size, size] - np.vecdot(found, rest[:, :, 0])
        if self._box is not None:
            chi2 += np.vecdot(found, np.matvec(system, found) - rest[:, :, 0])
        return np.where(chi2 < np.inf, np.abs(chi2), np.inf), solution

    def _clamped(self, system: Floats, rest: Floats, solution: Floats) -> Floats:
        """Holds each coefficient that breaks a limit at that limit, and solves for the others."""
        assert self._box is not None
        low, high = self._box
        held = np.zeros(solution.shape[:2], bool)
        for _ in range(min(len(self.names), 4)):
            found = solution[:, :, 0]
            broken = (found < low) | (found > high)
            if not broken.any():
                break
            held |= broken
            pinned = np.zeros_like(rest)
            pinned[:, :, 0] = found.clip(low, high) * held
            loose = ~held[:, :, None]
            masked = np.where(loose & loose.mT, system, np.eye(len(low)))
            solution = pinned + solve_each(masked, (rest - system @ pinned) * loose)
        solution[:, :, 0] = solution[:, :, 0].clip(low, high)
        return solution


def solve_each(system: Floats, right: Floats) -> Floats:
    """Solves positive definite systems of any scale. NaN for one that is not finite."""
    if system.shape[1] < 2:
        return right / system if system.shape[1] else right
    scale = np.einsum("kii->ki", system)[:, :, None] ** -0.5
    scaled = system * scale * scale.mT
    broken = ~(np.abs(scaled.sum(axis=(1, 2))) < np.inf)
    if broken.any():
        scaled[broken], scale[broken] = np.eye(system.shape[1]), np.nan
    try:
        solution: Floats = np.linalg.solve(scaled, right * scale) * scale
    except np.linalg.LinAlgError:
        solution = np.linalg.pinv(scaled, hermitian=True) @ (right * scale) * scale
    return solution
