"""How the rows of a computed column move with the cells of a measured one.

The matrix is never written out, since that of a running sum or a subtracted blank is full.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu, spsolve_triangular

from curvewright.arrays import Floats, Indices, Mask
from curvewright.errors import InputError

_MOST_ENTRIES = 10_000_000
"""Of a factor, whose making then takes about a gigabyte."""
_NUGGET = 1e-12
"""Added to each variance, as a share of it, so that a redundant row has a pivot."""
_UNSEEN = 1e60
"""A variance so large that a row with it tells nothing about the next."""


@dataclass(frozen=True, eq=False)
class LinearMap:
    """For cells c, the rows are ``direct·c + read·s + spread·take·c``.

    s holds the running sums, which solve ``recurrence·s = terms·c``.
    """

    direct: csr_array
    read: csr_array
    recurrence: csr_array
    """Lower triangular, with ones on its diagonal."""
    terms: csr_array
    spread: Floats
    take: Floats
    """A row for each number that many rows have in common."""

    @staticmethod
    def identity(count: int) -> "LinearMap":
        return LinearMap.of(sparse.eye_array(count))

    @staticmethod
    def of(matrix: Any) -> "LinearMap":
        rows, cells = matrix.shape
        no_sums = csr_array((rows, 0)), csr_array((0, 0)), csr_array((0, cells))
        return LinearMap(csr_array(matrix), *no_sums, np.zeros((rows, 0)), np.zeros((0, cells)))

    def __len__(self) -> int:
        return len(self.spread)

    def then(self, matrix: Any) -> "LinearMap":
        """Followed by a sparse matrix, which makes each new row from a few old ones."""
        step = csr_array(matrix)
        return replace(
            self, direct=step @ self.direct, read=step @ self.read, spread=step @ self.spread
        )

    def scaled(self, factors: Floats) -> "LinearMap":
        """A factor that is not finite counts as zero."""
        finite = np.where(np.isfinite(factors), factors, 0.0)
        return self.then(sparse.diags_array(np.broadcast_to(finite, len(self))))

    def subset(self, rows: Indices) -> "LinearMap":
        return replace(
            self, direct=self.direct[rows], read=self.read[rows], spread=self.spread[rows]
        )

    def summed(self, restarts: Mask | None = None) -> "LinearMap":
        """The running sum down the rows. It begins anew in each row of ``restarts``."""
        count = len(self)
        goes_on = np.ones(count) if restarts is None else 1.0 - restarts
        shift = sparse.diags_array(goes_on[1:], offsets=-1, shape=(count, count))
        steps = csr_array(sparse.eye_array(count) - shift)
        return LinearMap(
            csr_array(self.direct.shape),
            _joined([[csr_array(self.read.shape), sparse.eye_array(count)]]),
            _joined([[self.recurrence, None], [-self.read, steps]]),
            _joined([[self.terms], [self.direct]]),
            _solved(steps, self.spread),
            self.take,
        )

    def common(self, take: Any, spread: Any) -> "LinearMap":
        """Followed by ``spread·take``, where ``take`` has few rows, as that of a mean has one."""
        _check_size(take.shape[0] * max(len(self), self.cell_count) / 5)
        take, spread = (it if isinstance(it, np.ndarray) else it.toarray() for it in (take, spread))
        in_sums = _solved(self.recurrence.T, self.read.T @ take.T, is_lower=False)
        cells = (self.direct.T @ take.T + self.terms.T @ in_sums).T + take @ self.spread @ self.take
        nothing = LinearMap.of(csr_array((len(spread), cells.shape[1])))
        return replace(nothing, spread=np.where(np.isfinite(spread), spread, 0.0), take=cells)

    def __add__(self, other: "LinearMap") -> "LinearMap":
        return LinearMap(
            self.direct + other.direct,
            _joined([[self.read, other.read]]),
            _joined([[self.recurrence, None], [None, other.recurrence]]),
            _joined([[self.terms], [other.terms]]),
            np.hstack([self.spread, other.spread]),
            np.vstack([self.take, other.take]),
        )

    def after(self, matrix: Any) -> "LinearMap":
        """With the cells made from others by a sparse matrix."""
        step = csr_array(matrix)
        return replace(
            self, direct=self.direct @ step, terms=self.terms @ step, take=self.take @ step
        )

    def in_units_of(self, sigma: Floats) -> "LinearMap":
        """For cells of unit variance. A σ that is not known counts as zero."""
        return self.after(sparse.diags_array(np.where(np.isfinite(sigma), sigma, 0.0)))

    @property
    def cell_count(self) -> int:
        return int(self.take.shape[1])

    @property
    def is_independent(self) -> bool:
        """Whether no cell has a part in two rows."""
        cells = self.direct.indices[self.direct.data != 0]
        is_local = not (self.read.nnz or len(self.take))
        return is_local and int(np.bincount(cells).max(initial=0)) <= 1

    def rests_on(self, cells: Mask) -> Mask:
        """The rows that move with any of these cells."""
        if not cells.any():
            return np.zeros(len(self), bool)
        return np.asarray(self.apply(np.where(cells, 2 + np.sin(np.arange(len(cells))), 0.0)) != 0)

    @property
    def local(self) -> "LinearMap":
        """Without what the rows have in common."""
        return replace(self, spread=self.spread[:, :0], take=self.take[:0])

    def apply(self, cells: Floats) -> Floats:
        """To a value for each cell, or to several columns of those."""
        sums = _solved(self.recurrence, self.terms @ cells)
        return np.asarray(
            self.direct @ cells + self.read @ sums + self.spread @ (self.take @ cells)
        )

    def variances(self, sigma: Floats) -> Floats:
        """Of the rows, where the cells are independent. NaN in a row that rests on such a σ."""
        known = np.isfinite(sigma)
        unit = float(np.abs(sigma[known]).max(initial=0)) or 1.0
        whole = self.in_units_of(sigma / unit)
        own = _local_variances(whole)
        shared = np.sum(whole.spread @ (whole.take @ whole.take.T) * whole.spread, axis=1)
        total = own + shared + 2 * np.sum(whole.local.apply(whole.take.T) * whole.spread, axis=1)
        # The row that a column is normalised to has no error at all.
        total[total < 1e-13 * (own + shared)] = 0
        total[self.rests_on(~known)] = np.nan
        return np.asarray(total * unit**2)


def from_several(maps: Sequence[LinearMap], *, end_to_end: bool = False) -> LinearMap:
    """The sum of maps that each have cells of their own, or else their rows end to end."""
    cells, rows = (np.cumsum([0, *it]) for it in ([m.cell_count for m in maps], map(len, maps)))
    parts = []
    for at, each in enumerate(maps):
        part = each.after(sparse.eye_array(each.cell_count, cells[-1], k=cells[at]))
        placed = sparse.eye_array(rows[-1], len(each), k=-rows[at])
        parts.append(part.then(placed) if end_to_end else part)
    return sum(parts[1:], parts[0])


def _local_variances(errors: LinearMap) -> Floats:
    if not errors.read.nnz:
        return np.asarray(errors.direct.power(2).sum(axis=1))
    is_one_sum = not errors.direct.nnz and np.diff(errors.read.indptr).max() == 1
    links = errors.recurrence.diagonal(-1)
    if not (is_one_sum and (links == -1).all() and errors.recurrence.nnz == 2 * len(links) + 1):
        return factored(errors, np.full(len(errors), np.inf)).variances
    # A plain integral, in a tenth of the time.
    products = sparse.tril(errors.terms @ errors.terms.T)
    gains = 2 * products.sum(axis=1) - products.diagonal()
    return np.asarray(errors.read.power(2) @ np.cumsum(gains))


class Factor(NamedTuple):
    lower: Any
    """Sparse and triangular, over the rows and the sums together."""
    places: Indices
    """Of the rows in that."""
    variances: Floats
    """Of each row, given those before it."""


def factored(errors: LinearMap, extra: Floats) -> Factor:
    """The covariance of the local part, for cells of unit variance, plus ``extra`` on its diagonal.

    This is a Kalman filter, done as one sparse elimination. Each sum has an equation and a Lagrange
    multiplier, which are eliminated just before the first row that reads it. With an infinite
    ``extra`` no row tells of another, and the variances are those of the rows by themselves.
    """
    count, sums = errors.read.shape
    _check_size(errors.direct.nnz + 8 * errors.terms.nnz)
    _check_size(np.sum(np.bincount(errors.direct.indices) ** 2) / 10)
    noise = _joined([[errors.direct], [errors.terms]])
    links = _joined([[errors.read], [-errors.recurrence]])
    covariance = noise @ noise.T
    is_alone = bool(np.isinf(extra).all())
    diagonal = np.concatenate([np.full(count, _UNSEEN) if is_alone else extra, np.zeros(sums)])
    system = _joined([[covariance + sparse.diags_array(diagonal), links], [links.T, None]])
    order = _elimination_order(errors, covariance)
    # A sum's two equations change places, so that both pivots are ones.
    swapped = np.concatenate([np.arange(count), count + np.roll(np.arange(2 * sums), sums)])
    system = system[swapped[order]][:, order]
    reach = np.arange(len(order)) - np.minimum.reduceat(system.indices, system.indptr[:-1])
    _check_size(reach.sum())
    found = _in_given_order(system)
    places = np.argsort(order)[:count]
    lower, upper = found.L, found.U
    if not is_alone:
        return Factor(lower, places, upper.diagonal()[places])
    taken = sparse.tril(lower, -1).multiply(upper.T).sum(axis=1)
    return Factor(lower, places, (covariance.diagonal()[:count] - taken[places]).clip(0))


class SparseRoot:
    """Takes the correlations out of rows whose errors are a local map of unit errors."""

    def __init__(self, errors: LinearMap) -> None:
        self.variances = own = errors.variances(np.ones(errors.cell_count))
        self._unit = float(np.sqrt(np.median(own[own > 0]))) if own.any() else 1.0
        own = np.where(own > 0, own / self._unit**2, 1.0)
        lower, self._places, left = factored(errors.scaled(1 / np.array(self._unit)), _NUGGET * own)
        self._lower, self._sigma = lower, self._unit * np.sqrt(np.maximum(left, _NUGGET * own))
        shares = left / own
        self.is_redundant: Mask = shares < max(100 * _NUGGET, 1e-5 * np.quantile(shares, 0.9))
        """The rows that others foretell exactly, as n points have only n − 1 slopes to give."""

    def __getstate__(self) -> dict[str, object]:
        return {name: part for name, part in vars(self).items() if name != "_solver"}

    @cached_property
    def _solver(self) -> Any:
        return _in_given_order(self._lower)

    def whitened(self, rows: Floats) -> Floats:
        right = np.zeros((self._lower.shape[0], *rows.shape[:-1]), order="F")
        right[self._places] = rows.T
        return np.asarray(self._solver.solve(right)[self._places].T / self._sigma)


def _check_size(entries: float) -> None:
    if entries > _MOST_ENTRIES:
        raise InputError(
            "The errors of this column tie too many rows together to be worked out. "
            "Bin the data first."
        )


def _in_given_order(matrix: Any) -> Any:
    """SuperLU's factors, with no exchange of rows or columns."""
    options = {"SymmetricMode": True, "Equil": False}
    return splu(matrix.tocsc(), "NATURAL", 0.0, relax=1, panel_size=1, options=options)


def _elimination_order(errors: LinearMap, covariance: csr_array) -> Indices:
    """Of the rows, the sums' multipliers and the sums. Neighbours stay close, whatever the table's
    order, which keeps the factor sparse."""
    count, sums = errors.read.shape
    if not sums:
        ranks = np.argsort(reverse_cuthill_mckee(covariance, symmetric_mode=True))
        # From the top down, as people read a table.
        return np.argsort(ranks if ranks[0] <= ranks[-1] else -ranks)
    read, steps = errors.read.tocoo(), sparse.tril(errors.recurrence, -1).tocoo()
    last = np.full(count, -1)
    np.maximum.at(last, read.row, read.col)
    ranks = np.argsort(np.argsort(last, kind="stable"))
    due = np.full(sums, count)
    np.minimum.at(due, read.col, ranks[read.row])
    # A sum is due no later than those that build on it: the next one, and any sum of sums.
    is_next = steps.row == steps.col + 1
    runs = np.cumsum(~np.isin(np.arange(sums), steps.row[is_next])) * (count + 1)
    while True:
        due = np.minimum.accumulate((due + runs)[::-1])[::-1] - runs
        if not (due[steps.row] < due[steps.col]).any():
            break
        np.minimum.at(due, steps.col, due[steps.row])
    within = np.concatenate([np.full(count, sums), np.arange(sums), np.arange(sums)])
    return np.lexsort((within, np.concatenate([ranks, due, due])))


def _joined(blocks: Sequence[Sequence[Any]]) -> csr_array:
    return csr_array(sparse.block_array(blocks))


def _solved(matrix: Any, right: Floats, *, is_lower: bool = True) -> Floats:
    if not right.size:
        return right
    return np.asarray(spsolve_triangular(matrix, right, is_lower, unit_diagonal=True))
