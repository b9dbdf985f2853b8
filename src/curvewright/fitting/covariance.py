"""Checks a covariance matrix, and says in a lab user's words what is wrong with one."""

from collections.abc import Sequence

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.result import FitError

MAX_POINTS = 5000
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


def cholesky_factor(matrix: Floats, rows: Sequence[int]) -> Floats:
    """``rows`` gives the table row of each of the matrix's rows, for the messages."""
    from scipy.linalg import lapack

    def pair(flat_index: int | np.intp) -> str:
        first, second = sorted(divmod(int(flat_index), len(matrix)))
        return f"rows {rows[first] + 1} and {rows[second] + 1}"

    if not np.isfinite(matrix).all():
        where = pair(np.argmin(np.isfinite(matrix)))
        raise FitError(f"The covariance matrix has no number for {where}.")
    if (variances := matrix.diagonal()).min() <= 0:
        row = rows[int(variances.argmin())] + 1
        raise _not_positive(f"the variance of row {row} is {variances.min():g}")
    sigma = np.sqrt(variances)
    correlation = matrix / sigma / sigma[:, None]
    if (difference := np.abs(correlation - correlation.T)).max() > _ASYMMETRY:
        where = pair(difference.argmax())
        raise FitError(f"The covariance matrix is not symmetric: it has two values for {where}.")
    below = np.tril(correlation, -1)
    strongest = np.abs(below).argmax()
    if abs(coefficient := below.flat[strongest]) >= 1:
        raise _not_positive(f"{pair(strongest)} would have a correlation of {coefficient:.3g}")
    factor, failed_at = lapack.dpotrf(correlation, lower=True)
    if not failed_at and factor.diagonal().min() < 1e-7:
        failed_at = int(np.argmax(factor.diagonal() < 1e-7)) + 1
    if failed_at:
        raise _not_positive(
            f"the rows before row {rows[failed_at - 1] + 1} leave it no variance of its own"
        )
    return np.asarray(factor * sigma[:, None])


def _not_positive(reason: str) -> FitError:
    return FitError(f"The covariance matrix is not positive definite: {reason}.")
