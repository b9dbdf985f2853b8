"""The points that a fit uses, checked once so that nothing later has to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvewright.arrays import Floats, Indices, Mask
from curvewright.fitting.result import Action, FitError, Remedy


@dataclass(frozen=True, eq=False)
class Observations:
    """Build these with ``observe``."""

    x: tuple[Floats, ...]
    y: Floats
    sigma: Floats | None = None
    relative: bool = False
    """Whether ``sigma`` only weighs the points against each other, as tolerances do."""
    sigma_x: Floats | None = None
    rows: Indices | None = None
    """The table row of each point, where that is not simply its position."""
    skipped: int = 0

    def __len__(self) -> int:
        return len(self.y)

    @property
    def has_uncertainties(self) -> bool:
        return self.sigma is not None and not self.relative

    def table_rows(self, positions: Indices) -> tuple[int, ...]:
        return tuple((positions if self.rows is None else self.rows[positions]).tolist())

    def subset(self, positions: Indices) -> "Observations":
        return replace(
            self,
            x=tuple(each[positions] for each in self.x),
            y=self.y[positions],
            sigma=None if self.sigma is None else self.sigma[positions],
            sigma_x=None if self.sigma_x is None else self.sigma_x[positions],
            rows=positions if self.rows is None else self.rows[positions],
        )

    def refusal(self, at_fault: Mask, problem: str, advice: str = "") -> FitError:
        """An error that names the rows, counted from 1 as the table shows them."""
        rows = self.table_rows(np.flatnonzero(at_fault))
        label = "Exclude that row" if len(rows) == 1 else f"Exclude those {len(rows):,} rows"
        remedy = Remedy(Action.EXCLUDE_ROWS, label, rows=rows) if len(rows) < len(self) else None
        place = name_rows(rows) if remedy else "every row"
        return FitError(f"{problem} in {place}. {advice}".strip(), remedy, rows)


def name_rows(rows: Sequence[int]) -> str:
    shown = [f"{row + 1}" for row in rows[:4]]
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
    keep: Mask | None = None,
) -> Observations:
    """Takes the rows in ``keep``, skips those with an empty cell, and refuses impossible values.

    An infinite x is allowed, since a model may be finite there: 2^m at m = −∞.
    """
    data = Observations(tuple(x), y, sigma, relative, sigma_x)
    if keep is not None and not keep.all():
        data = data.subset(np.flatnonzero(keep))
    empty = np.zeros(len(data), dtype=bool)
    for column in (*data.x, data.y, data.sigma, data.sigma_x):
        if column is not None:
            empty |= np.isnan(column)
    if empty.any():
        data = replace(data.subset(np.flatnonzero(~empty)), skipped=int(empty.sum()))
    if not len(data):
        reason = "every row has an empty cell" if data.skipped else "all of them are left out"
        raise FitError(f"There are no points to fit: {reason}." if len(y) else "There is no data.")
    if (infinite := np.isinf(data.y)).any():
        raise data.refusal(infinite, "y is infinite")
    if data.sigma is not None:
        if (impossible := data.sigma <= 0).any():
            advice = "An uncertainty must be above zero."
            raise data.refusal(impossible, "The uncertainty of y is zero or negative", advice)
        if (infinite := np.isinf(data.sigma)).any():
            raise data.refusal(infinite, "The uncertainty of y is infinite")
    if data.sigma_x is not None and (bad := (data.sigma_x < 0) | np.isinf(data.sigma_x)).any():
        raise data.refusal(bad, "The uncertainty of x is negative or infinite")
    return data
