"""The points that a fit uses, checked once so that nothing later has to."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from curvewright.arrays import Floats, Indices, Mask, is_unread
from curvewright.fitting.covariance import check_shape, part_of, root_of
from curvewright.fitting.noise.law import (
    Form,
    NoiseLaw,
    counting_law,
    even_law,
    gains_behind,
    law_behind,
)
from curvewright.fitting.result import Action, FitError, FitResult, Remedy
from curvewright.models.model import Model
from curvewright.pacing import let_others_run

if TYPE_CHECKING:
    from curvewright.fitting.linear_map import LinearMap, SparseRoot

_FOR_EACH_POINT = (
    *("sigma", "sigma_x", "trials", "law_factor", "sigma_minus", "sigma_plus"),
    *("spread", "replicates", "xy_correlation", "shared_x", "shared_y", "shared_like"),
)
_LEAST_OF_MEASURED = 1 / 30
"""Of the σ that a law gives at the measured y. Else a curve through zero gets infinite weight."""


class Noise(StrEnum):
    GAUSSIAN = "gaussian"
    POISSON = "poisson"
    """y holds counts, and the model is their mean."""
    BINOMIAL = "binomial"
    """y is the share of the trials that succeeded, and the model is the chance of success."""


@dataclass(frozen=True, eq=False)
class Observations:
    """Build these with ``observe``."""

    x: tuple[Floats, ...]
    y: Floats
    sigma: Floats | None = None
    """With a covariance matrix, the root of its diagonal."""
    relative: bool = False
    """Whether ``sigma`` only weighs the points against each other, as tolerances do."""
    sigma_x: Floats | None = None
    """Of the first variable."""
    covariance: "Floats | LinearMap | None" = None
    """A matrix, or the map that makes the errors from independent ones of unit size."""
    noise: Noise = Noise.GAUSSIAN
    trials: Floats | None = None
    shared_offset: float = 0.0
    """The standard deviation of a shift that all the points have in common."""
    shared_scale: float = 0.0
    """The same for a common factor, as a fraction."""
    rows: Indices | None = None
    """The table row of each point, where that is not simply its position."""
    skipped: int = 0
    law: NoiseLaw | None = None
    """With it, σ depends on the curve. ``sigma`` is that of the measured y, until ``about``."""
    law_factor: Floats | None = None
    """Each point's own multiple of the law."""
    sigma_minus: Floats | None = None
    sigma_plus: Floats | None = None
    """The two sides of an error bar. The one that points to the curve is the point's σ."""
    weighted_at: Mapping[str, float] | None = None
    """The parameters of the curve that ``sigma`` was taken from, if it was."""
    spread: Floats | None = None
    """The standard deviation of the replicates, where y is their mean. NaN if unknown."""
    replicates: Floats | None = None
    """Their number. ``sigma`` is then the relative 1/√n."""
    xy_correlation: Floats | None = None
    """Between the errors of x and y, where both come from the same readings."""
    bin_width: float = 0.0
    """Of a histogram. The model is averaged over this much of x."""
    shared_x: Floats | None = None
    shared_y: Floats | None = None
    """Errors that move all the points at once, as a calibration's do. Each is a column, of how
    far every point moves. With several X, ``shared_x`` has such a row for each variable."""
    shared_dof: float = math.inf
    """How well the size of those is known: the degrees of freedom of the calibration."""
    shared_like: Floats | None = None
    """Where a column of ``shared_y`` is in multiples of the scatter: a weight for each point that
    tells that scatter. Otherwise the column is zero."""
    unread: tuple[int, ...] = ()
    """The skipped rows whose x or y held something other than a number."""
    y_names: tuple[str, ...] = ()
    """Of replicate columns, which stand end to end: ``rows`` count on from one into the next."""
    row_count: int = 0
    """Of each of those."""
    has_outputs: bool = False
    """Whether the last of ``x`` is the number of each point's output: see ``Model.outputs``."""
    laws: tuple[NoiseLaw, ...] = ()
    """Where the outputs have no σ and a scatter each: their relative ones, in place of ``law``."""
    _factored: list[Any] = field(default_factory=list, repr=False)
    """A matrix and its root. Copies with other y, such as a bootstrap's, share the list."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def has_uncertainties(self) -> bool:
        return self.noise != Noise.GAUSSIAN or (self.sigma is not None and not self.relative)

    @property
    def has_no_errors(self) -> bool:
        """Means may still be weighted by their number of replicates, and outputs by their sizes."""
        is_bare = self.sigma is None or self.replicates is not None or bool(self.laws)
        return self.noise == Noise.GAUSSIAN and is_bare

    @property
    def is_plain(self) -> bool:
        """Whether any errors are independent, and in y alone."""
        is_shared = self.shared_offset or self.shared_scale
        return self.sigma_x is None and self.covariance is None and not is_shared

    @property
    def follows_curve(self) -> bool:
        is_uneven = any(each.slope for each in self.laws)
        return self.law is not None or self.sigma_minus is not None or is_uneven

    @property
    def outputs(self) -> dict[int, Indices]:
        """The positions of each output's points, by its number. One with none is left out."""
        if not self.has_outputs:
            return {0: np.arange(len(self))}
        return {int(each): np.flatnonzero(self.x[-1] == each) for each in np.unique(self.x[-1])}

    def of_output(self, number: int) -> "Observations":
        """The points of ``Model.output``."""
        own = self.subset(np.flatnonzero(self.x[-1] == number))
        return replace(own, x=own.x[:-1], has_outputs=False, laws=self.laws[number : number + 1])

    def with_own_scatters(self, count: int) -> "Observations":
        """For so many outputs with no σ. Until there is a curve, each weighs by its own spread, so
        that nothing depends on their units."""
        sizes = np.ones(count)
        for number, own in self.outputs.items():
            sizes[number] = spread_of_y(self.y[own])
        sizes /= np.exp(np.log(sizes)[self.x[-1].astype(np.intp)].mean())
        return self.under_laws(tuple(map(even_law, sizes.tolist())))

    def under_laws(self, laws: tuple[NoiseLaw, ...]) -> "Observations":
        """With the σ of the measured y, until ``about``."""
        data = replace(self, laws=laws, law_factor=self.without_laws().sigma, relative=True)
        return replace(data, sigma=data._sigma_at(self.y), weighted_at=None)

    def without_laws(self) -> "Observations":
        return replace(self, sigma=self.law_factor, law_factor=None, laws=()) if self.laws else self

    def about(self, model: Model, values: Mapping[str, float]) -> "Observations":
        """With the σ that this curve implies."""
        if not self.follows_curve:
            return self
        curve = model.evaluate(self.x, values)
        return replace(self, sigma=self._sigma_at(curve), weighted_at=values)

    def under(self, law: NoiseLaw) -> "Observations":
        """With relative weights by a law that was found from the scatter. ``about`` sets them."""
        return replace(self, law=law, law_factor=self.sigma, relative=True)

    def as_weighted_in(self, result: FitResult) -> "Observations":
        """With the weights that the fit of these points ended with."""
        if result.weighted_at is None:
            return self
        if result.output_scatter is not None:
            data = self.under_laws(tuple(each.law for each in result.output_scatter.noise))
            return replace(data.about(result.model, result.weighted_at), laws=())
        data = self if result.uneven is None else self.under(result.uneven.law)
        return data.about(result.model, result.weighted_at)

    def _sigma_at(self, curve: Floats) -> Floats:
        if self.law is None and not self.laws:
            assert self.sigma_plus is not None
            assert self.sigma_minus is not None
            return np.where(curve > self.y, self.sigma_plus, self.sigma_minus)

        def by(law: NoiseLaw, own: Indices | slice) -> Floats:
            x, y = self.x[0][own], self.y[own]
            return np.fmax(law.sigma(x, curve[own]), _LEAST_OF_MEASURED * law.sigma(x, y))

        sigma = by(self.law, slice(None)) if self.law else np.empty(len(self))
        for number, own in self.outputs.items() if self.laws else ():
            sigma[own] = by(self.laws[number], own)
        return sigma if self.law_factor is None else sigma * self.law_factor

    def pure_error(self) -> tuple[float, float]:
        """The χ² of the replicates about their own means, and its degrees of freedom."""
        if self.spread is None or self.replicates is None or self.sigma is None:
            return 0.0, 0.0
        known = self.spread > 0
        dof, spread = self.replicates[known] - 1, self.spread[known] / self.sigma[known]
        return float(dof / (dof + 1) @ spread**2), float(dof.sum())

    def covariance_root(
        self, checkpoint: Callable[[], None] = let_others_run
    ) -> "Floats | SparseRoot":
        """The lower Cholesky factor. Raises ``FitError`` with the reason if there is none."""
        assert self.covariance is not None
        known = self._factored[:]
        if not known or known[0] is not self.covariance:
            rows = self.table_rows(np.arange(len(self)))
            known = [self.covariance, root_of(self.covariance, rows, checkpoint)]
            self._factored[:] = known
        root: Floats | SparseRoot = known[1]
        return root

    @cached_property
    def is_ordered(self) -> bool:
        """Whether the first variable only rises, or only falls."""
        return is_monotonic(self.x[0])

    def table_rows(self, positions: Indices) -> tuple[int, ...]:
        return tuple((positions if self.rows is None else self.rows[positions]).tolist())

    @property
    def replicate(self) -> Indices | None:
        """Each point's column among the replicates, counted from 0. None if y is one column."""
        if not self.y_names or self.has_outputs:
            return None
        return (np.arange(len(self)) if self.rows is None else self.rows) // self.row_count

    def name_rows(self, rows: Sequence[int]) -> str:
        return name_rows(rows, self.y_names, self.row_count)

    def subset(self, positions: Indices) -> "Observations":
        matrix, columns = self.covariance, ((n, getattr(self, n)) for n in _FOR_EACH_POINT)
        return replace(
            self,
            x=tuple(each[positions] for each in self.x),
            y=self.y[positions],
            **{name: column[positions] for name, column in columns if column is not None},
            covariance=None if matrix is None else part_of(matrix, positions),
            rows=positions if self.rows is None else self.rows[positions],
            _factored=[],
        )

    def refusal(self, at_fault: Mask, problem: str, advice: str = "") -> FitError:
        """An error that names the rows, counted from 1 as the table shows them."""
        rows = self.table_rows(np.flatnonzero(at_fault))
        noun = "point" if self.y_names else "row"
        label = f"Exclude that {noun}" if len(rows) == 1 else f"Exclude those {len(rows):,} {noun}s"
        remedy = Remedy(Action.EXCLUDE_ROWS, label, rows=rows) if len(rows) < len(self) else None
        place = self.name_rows(rows) if remedy else "every row"
        return FitError(f"{problem} in {place}. {advice}".strip(), remedy, rows)


def spread_of_y(y: Floats) -> float:
    """A size that follows y's unit, and is never zero."""
    if not (largest := float(np.abs(y).max())):
        return 1.0
    return largest * (float(np.std(y / largest)) or 1.0)


def is_monotonic(x: Floats) -> bool:
    early, late = (x[:-1], x[1:]) if x[-1] >= x[0] else (x[1:], x[:-1])
    # Points in random order show it at once, which spares a pass over the rest.
    if len(x) > 10_000 and np.count_nonzero(late[:100] < early[:100]):
        return False
    return not np.count_nonzero(late < early)


def name_rows(rows: Sequence[int], y_names: Sequence[str] = (), row_count: int = 0) -> str:
    """Counted from 1. The other two are as in ``Observations``."""
    shown = [f"{row + 1}" for row in rows[:4]]
    if len(y_names) > 1:
        shown = [f"{row % row_count + 1} of {y_names[row // row_count]}" for row in rows[:4]]
    if len(rows) == 1:
        return f"row {shown[0]}"
    last = f"{len(rows) - 4:,} more" if len(rows) > 4 else shown.pop()
    return f"rows {', '.join(shown)} and {last}"


def observe(
    x: Sequence[Floats],
    y: Floats,
    sigma: Floats | None = None,
    *,
    relative: bool = False,
    sigma_x: Floats | None = None,
    covariance: "Floats | LinearMap | None" = None,
    noise: Noise = Noise.GAUSSIAN,
    trials: Floats | None = None,
    shared_offset: float = 0.0,
    shared_scale: float = 0.0,
    percent: Floats | None = None,
    sigma_of_curve: bool = False,
    sigma_minus: Floats | None = None,
    sd: Floats | None = None,
    replicates: Floats | None = None,
    xy_correlation: Floats | None = None,
    bin_width: float = 0.0,
    shared_x: Floats | None = None,
    shared_y: Floats | None = None,
    shared_dof: float = math.inf,
    shared_like: Floats | None = None,
    keep: Mask | None = None,
    y_names: tuple[str, ...] = (),
) -> Observations:
    """Takes the rows in ``keep``, skips those with an empty cell, and refuses impossible values.

    ``curvewright.fit`` describes the arguments.

    For binomial noise, y is the number of successes among the ``trials`` (1 by default). A σ that
    comes with a covariance matrix is added to it. An infinite x is allowed, since a model may be
    finite there: 2^m at m = −∞.
    """
    kinds = [each is not None for each in (percent, sigma_minus, covariance)]
    kinds += [sigma_of_curve, sd is not None or replicates is not None]
    if sum(kinds) > 1 or (kinds[-1] and sigma is not None):
        raise FitError("The errors of y are described in two ways that do not go together.")
    if sigma is None and (sigma_minus is not None or sigma_of_curve):
        raise FitError("sigma_minus and sigma_of_curve go with a sigma.")
    if not 0 <= bin_width < math.inf:
        raise FitError("The width of a bin must be zero or more.")
    if noise != Noise.GAUSSIAN and (sigma is not None or any(kinds)):
        raise FitError("Counts bring their own uncertainty, so they take no σ or covariance.")
    if trials is not None and noise != Noise.BINOMIAL:
        raise FitError("A number of trials goes with binomial noise only.")
    if not (0 <= shared_offset < np.inf and 0 <= shared_scale < 1):
        raise FitError("A shared uncertainty must be zero or more, and a shared scale below 100%.")
    if isinstance(covariance, np.ndarray):
        check_shape(covariance, len(y))
    data = Observations(
        tuple(x),
        y,
        sigma,
        relative,
        sigma_x,
        covariance,
        noise,
        trials,
        shared_offset,
        shared_scale,
        xy_correlation=None if sigma_x is None else xy_correlation,
        bin_width=bin_width,
        shared_x=shared_x,
        shared_y=shared_y,
        shared_dof=shared_dof,
        shared_like=shared_like,
        y_names=y_names,
        row_count=len(y) // len(y_names) if y_names else 0,
    )
    if percent is not None:
        data = _with_percent(data, percent)
    elif sigma is not None and sigma_of_curve and (gains := gains_behind(sigma, y)) is not None:
        counting, factor = counting_law(gains)
        sigma = np.where(sigma == 0, gains, sigma)
        data = replace(data, law=counting, law_factor=factor, sigma=sigma)
    elif sigma is not None and sigma_of_curve and (law := law_behind(sigma, y)):
        # To begin with, an empty bin has the σ of one count.
        least = law.slope if law.form == Form.COUNTING else 0.0
        data = replace(data, law=law, sigma=np.where(sigma < 0, sigma, np.maximum(sigma, least)))
    elif sigma is not None and sigma_minus is not None:
        middle = (sigma + np.abs(sigma_minus)) / 2
        # A side of zero, as at a physical bound, would forbid the curve that side altogether.
        minus, plus = (np.where(side == 0, middle, side) for side in (np.abs(sigma_minus), sigma))
        data = replace(data, sigma=(minus + plus) / 2, sigma_minus=minus, sigma_plus=plus)
    elif kinds[-1]:
        data = _as_means(data, sd, replicates)
    if keep is not None and not keep.all():
        data = data.subset(np.flatnonzero(keep))
    if not _is_clean(data):
        data = _without_empty_cells(data)
        if not len(data):
            reason = "every row has an empty cell" if data.skipped else "all of them are left out"
            message = f"There are no points to fit: {reason}." if len(y) else "There is no data."
            raise FitError(message)
        _refuse_impossible_values(data)
    if data.sigma_x is not None and not data.sigma_x.any():
        data = replace(data, sigma_x=None, xy_correlation=None)
    if data.xy_correlation is not None and (bad := ~(np.abs(data.xy_correlation) <= 1)).any():
        raise data.refusal(bad, "The correlation of x and y is not between −1 and 1")
    if data.covariance is not None and not isinstance(data.covariance, np.ndarray):
        return _without_redundant_rows(data)
    if data.covariance is not None:
        matrix = data.covariance if data.sigma is None else data.covariance + np.diag(data.sigma**2)
        data = replace(data, covariance=matrix, sigma=np.sqrt(np.abs(matrix.diagonal())))
    return _as_counts(data) if noise != Noise.GAUSSIAN else data


def _without_redundant_rows(data: Observations) -> Observations:
    """Those that others foretell exactly are no measurements, as an integral's first is none."""
    root = data.covariance_root()
    assert not isinstance(root, np.ndarray)
    if root.is_redundant.all():
        raise FitError("No row of y has an error of its own, so there is nothing to fit.")
    data = replace(data, sigma=np.sqrt(root.variances))
    return data.subset(np.flatnonzero(~root.is_redundant)) if root.is_redundant.any() else data


def _with_percent(data: Observations, percent: Floats) -> Observations:
    """A σ that comes with a percentage is added to it, and must then be one number."""
    if data.sigma is None:
        law, factor = NoiseLaw(Form.ADDED, 0.0, 0.01), percent
    elif len(percent) and not (np.ptp(data.sigma) or np.ptp(percent)):
        law, factor = NoiseLaw(Form.ADDED, float(data.sigma[0]), float(percent[0]) / 100), None
    else:
        raise FitError("A σ and a percentage that are added must each be one number.")
    if law.floor < 0 or law.slope < 0:
        raise FitError("An uncertainty cannot be negative.")
    sigma = law.sigma(data.x[0], data.y) * (1.0 if factor is None else factor)
    return replace(data, sigma=sigma, law=law, law_factor=factor)


def _as_means(data: Observations, sd: Floats | None, replicates: Floats | None) -> Observations:
    """A few replicates give too rough a σ to weigh their mean by, so only their number does."""
    data = replace(data, spread=None if sd is None else np.where(np.isfinite(sd), sd, np.nan))
    if replicates is None or (unknown := np.isnan(replicates)).all():
        return data
    if (bad := np.isfinite(data.y) & ((replicates < 1) | np.isinf(replicates))).any():
        raise data.refusal(bad, "The number of replicates is below 1")
    # A mean whose n is missing weighs as most do, and stays out of the pool.
    replicates = np.where(unknown, np.median(replicates[~unknown]), replicates)
    if data.spread is not None:
        data = replace(data, spread=np.where(unknown, np.nan, data.spread))
    with np.errstate(all="ignore"):
        return replace(data, sigma=replicates**-0.5, relative=True, replicates=replicates)


def _is_clean(data: Observations) -> bool:
    """Clears most data with no mask: the least value is NaN if any value is."""
    if not len(data) or data.sigma_x is not None or data.trials is not None:
        return False
    least, most = np.minimum.reduce, np.maximum.reduce
    if data.sigma is not None and not 0 < least(data.sigma) <= most(data.sigma) < math.inf:
        return False
    is_finite = -math.inf < least(data.y) <= most(data.y) < math.inf
    return is_finite and not any(math.isnan(least(each)) for each in data.x)


def _without_empty_cells(data: Observations) -> Observations:
    empty = np.zeros(len(data), bool)
    for column in (*data.x, data.y, data.sigma, data.sigma_x, data.trials):
        if column is not None:
            empty |= np.isnan(column)
    if not empty.any():
        return data
    unread = data.table_rows(np.flatnonzero(np.any([*map(is_unread, (*data.x, data.y))], axis=0)))
    # A row with neither x nor y only makes room for longer columns, such as one of unknowns.
    is_blank = np.all([np.isnan(each) & ~is_unread(each) for each in (*data.x, data.y)], axis=0)
    skipped = int(np.count_nonzero(empty if empty.all() else empty & ~is_blank))
    return replace(data.subset(np.flatnonzero(~empty)), skipped=skipped, unread=unread)


def _refuse_impossible_values(data: Observations) -> None:
    if (bad := np.isinf(data.y)).any():
        raise data.refusal(bad, "y is infinite")
    if data.sigma is not None:
        if (bad := data.sigma <= 0).any():
            advice = "An uncertainty must be above zero."
            raise data.refusal(bad, "The uncertainty of y is zero or negative", advice)
        if (bad := np.isinf(data.sigma)).any():
            raise data.refusal(bad, "The uncertainty of y is infinite")
    if data.sigma_x is not None and (bad := (data.sigma_x < 0) | np.isinf(data.sigma_x)).any():
        raise data.refusal(bad, "The uncertainty of x is negative or infinite")


def _not_a_count(values: Floats) -> Mask:
    return ~((values >= 0) & (np.abs(values - np.rint(values)) <= 1e-6))


def _as_counts(data: Observations) -> Observations:
    if (bad := _not_a_count(data.y)).any():
        advice = (
            "Poisson noise needs the raw counts, not rates or counts less a background."
            if data.noise == Noise.POISSON
            else "Binomial noise needs the number of successes, or 0 and 1."
        )
        raise data.refusal(bad, "y is not a whole number of zero or more", advice)
    if data.noise == Noise.POISSON:
        return data
    trials = np.ones(len(data)) if data.trials is None else data.trials
    if (bad := _not_a_count(trials) | (trials < 1)).any():
        raise data.refusal(bad, "The number of trials is not a whole number above zero")
    if (bad := data.y > trials).any():
        advice = "Give the number of trials." if data.trials is None else ""
        raise data.refusal(bad, "There are more successes than trials", advice)
    return replace(data, y=data.y / trials, trials=trials)
