"""Factors a covariance matrix, and says in a lab user's words what is wrong with one."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.fitting.numerics import fitting_numerics, lapack
from curvewright.fitting.result import FitError
from curvewright.models.model import blocks
from curvewright.pacing import let_others_run

if TYPE_CHECKING:
    from curvewright.fitting.linear_map import LinearMap, SparseRoot

MAX_POINTS = 5000
_PANEL = 64
"""Columns that are factored at a time, which keeps the largest matrix quick to stop."""
_WHITENED_AT_A_TIME = 256
"""SciPy holds the interpreter throughout a solve, where a product of NumPy's lets it go."""
_ASYMMETRY = 1e-4
"""Of a correlation coefficient. A matrix that was typed or printed is rounded."""


def check_shape(matrix: Floats, points: int) -> None:
    if matrix.shape != (points, points):
        size = " × ".join(map(str, matrix.shape)) or "a single number"
        raise FitError(
            f"The covariance matrix is {size}, but {points} rows of data need {points} × {points}."
        )
    if points > MAX_POINTS:
        raise FitError(
            f"A covariance matrix may cover {MAX_POINTS:,} points at most. "
            "A shared offset or scale uncertainty works with any number."
        )


def part_of(covariance: "Floats | LinearMap", positions: Indices) -> "Floats | LinearMap":
    if isinstance(covariance, np.ndarray):
        return covariance[np.ix_(positions, positions)]
    return covariance.subset(positions)


def root_of(
    covariance: "Floats | LinearMap", rows: Sequence[int], checkpoint: Callable[[], None]
) -> "Floats | SparseRoot":
    if isinstance(covariance, np.ndarray):
        return cholesky_factor(covariance, rows, checkpoint)
    from curvewright.fitting.linear_map import SparseRoot

    return SparseRoot(covariance)


def cholesky_factor(
    matrix: Floats, rows: Sequence[int], checkpoint: Callable[[], None] = let_others_run
) -> Floats:
    """``rows`` gives the table row of each of the matrix's rows, for the messages."""
    sigma = _checked_sigma(matrix, rows, checkpoint)
    with fitting_numerics():
        return _factor(matrix, sigma, rows, checkpoint)


def whitened(factor: "Floats | SparseRoot", rows: Floats, checkpoint: Callable[[], None]) -> Floats:
    """Each row with the correlations taken out, by forward substitution."""
    if not isinstance(factor, np.ndarray):
        return factor.whitened(rows)
    from scipy.linalg import solve_triangular

    solved = np.empty(rows.shape)
    for block in blocks(len(factor), _WHITENED_AT_A_TIME):
        checkpoint()
        rest = rows[..., block] - solved[..., : block.start] @ factor[block, : block.start].T
        corner = factor[block, block]
        solved[..., block] = solve_triangular(corner, rest.T, lower=True, check_finite=False).T
    return solved


def _factor(
    matrix: Floats, sigma: Floats, rows: Sequence[int], checkpoint: Callable[[], None]
) -> Floats:
    factor = np.zeros(matrix.shape)
    for block in blocks(len(matrix), _PANEL):
        checkpoint()
        start, stop = block.start, block.stop
        panel = matrix[start:, block] - factor[start:, :start] @ factor[block, :start].T
        panel /= sigma[block]
        corner, failed_at = lapack().dpotrf(panel[: stop - start] / sigma[block, None], lower=True)
        if not failed_at and corner.diagonal().min() < 1e-7:
            failed_at = int(np.argmax(corner.diagonal() < 1e-7)) + 1
        if failed_at:
            row = rows[start + failed_at - 1] + 1
            raise _not_positive(f"the rows before row {row} leave it no variance of its own")
        factor[block, block] = corner * sigma[block, None]
        factor[stop:, block] = np.linalg.solve(corner, panel[stop - start :].T).T
    return factor


def _checked_sigma(matrix: Floats, rows: Sequence[int], checkpoint: Callable[[], None]) -> Floats:
    def pair(block: slice, flat_index: int | np.intp) -> str:
        first, second = sorted(divmod(int(flat_index) + block.start * len(matrix), len(matrix)))
        return f"rows {rows[first] + 1} and {rows[second] + 1}"

    for block in blocks(len(matrix), _PANEL):
        checkpoint()
        if not (finite := np.isfinite(matrix[block])).all():
            where = pair(block, finite.argmin())
            raise FitError(f"The covariance matrix has no number for {where}.")
    if (variances := matrix.diagonal()).min() <= 0:
        row = rows[int(variances.argmin())] + 1
        raise _not_positive(f"the variance of row {row} is {variances.min():g}")
    sigma: Floats = np.sqrt(variances)
    for block in blocks(len(matrix), _PANEL):
        checkpoint()
        correlation = matrix[block] / sigma / sigma[block, None]
        difference = np.abs(correlation - matrix[:, block].T / sigma / sigma[block, None])
        if difference.max() > _ASYMMETRY:
            where = pair(block, difference.argmax())
            raise FitError(
                f"The covariance matrix is not symmetric: it has two values for {where}."
            )
        below = np.tril(correlation, block.start - 1)
        strongest = np.abs(below).argmax()
        if abs(coefficient := below.flat[strongest]) >= 1:
            where = pair(block, strongest)
            raise _not_positive(f"{where} would have a correlation of {coefficient:.3g}")
    return sigma


def _not_positive(reason: str) -> FitError:
    return FitError(f"The covariance matrix is not positive definite: {reason}.")
