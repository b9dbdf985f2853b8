"""Which parts of a data set's error set-up are in effect, and why the others are not."""

import re
from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.data.table import Role
from curvewright.document.state import FROM_COLUMN, Covariance, Dataset, ErrorKind, ErrorSetup
from curvewright.fitting.combinations import Option, conflict
from curvewright.fitting.covariance import MAX_POINTS
from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.result import FitError, cost_name

NOISES = {ErrorKind.POISSON: Noise.POISSON, ErrorKind.BINOMIAL: Noise.BINOMIAL}
_OPTIONS = {
    ErrorKind.NONE: Option.NO_ERRORS,
    ErrorKind.TOLERANCES: Option.TOLERANCES,
    ErrorKind.COVARIANCE: Option.COVARIANCE,
    ErrorKind.POISSON: Option.COUNTS,
    ErrorKind.BINOMIAL: Option.COUNTS,
}
_COUNTED = re.compile(r"(?i)(?<![a-z])(counts?|cts|events|decays|hits|clicks)(?![a-z])")
_NOT_RAW = re.compile(r"(?i)/|rate|\bper\b|adc|norm")


def error_kind(dataset: Dataset) -> ErrorKind:
    """The kind in effect: a kind that needs a ±Y column is ``NONE`` while there is none.

    So is a σ that was only suggested: taken from the scatter, it would pass any test against it.
    """
    if dataset.errors.awaits_constant:
        return ErrorKind.NONE
    kind = dataset.errors.kind
    needs_column = kind in FROM_COLUMN
    return ErrorKind.NONE if needs_column and Role.SIGMA_Y not in dataset.roles else kind


def looks_counted(dataset: Dataset) -> bool:
    """Whether Y is titled as raw counts and could hold them, while no errors have been chosen."""
    y, errors = dataset.column(Role.Y), dataset.errors
    if y is None or errors.kind != ErrorKind.COLUMN or Role.SIGMA_Y in dataset.roles:
        return False
    if not (y.is_numeric and _COUNTED.search(y.title)) or _NOT_RAW.search(y.title):
        return False
    return not ((y.values < 0) | (y.values > np.floor(y.values))).any()


def obstacle(dataset: Dataset, option: Option) -> str:
    """Why the option cannot be had with this kind of errors. Empty if it can."""
    kind = error_kind(dataset)
    chosen = [_OPTIONS[kind]] if kind in _OPTIONS else []
    if option == Option.X_ERRORS and Role.SIGMA_X not in dataset.roles:
        return "First give a column the role ±X, above the table."
    if option != Option.ROBUST and dataset.errors.loss and not obstacle(dataset, Option.ROBUST):
        chosen.append(Option.ROBUST)
    return conflict(option, chosen) or ""


def errors_in_effect(dataset: Dataset) -> ErrorSetup:
    """Without the options that do not go with the kind. They are back when it changes again."""
    errors = dataset.errors
    return replace(
        errors,
        kind=error_kind(dataset),
        use_x=errors.use_x and not obstacle(dataset, Option.X_ERRORS),
        loss=None if obstacle(dataset, Option.ROBUST) else errors.loss,
        rescale=errors.rescale and not obstacle(dataset, Option.RESCALE),
    )


def cost_name_of(dataset: Dataset) -> str:
    """As the fit's goodness names it: without σ, the sum of squares is no χ²."""
    errors = errors_in_effect(dataset)
    if errors.kind in (ErrorKind.NONE, ErrorKind.TOLERANCES) and not errors.loss:
        return "Σ residuals²"
    return cost_name(NOISES.get(errors.kind, Noise.GAUSSIAN), errors.loss)


def unused_x_errors(dataset: Dataset) -> str:
    """Says so if there is a ±X column that the fit cannot use."""
    column = dataset.column(Role.SIGMA_X)
    reason = column and dataset.errors.use_x and obstacle(dataset, Option.X_ERRORS)
    return f"The ±X column “{column.name}” is not used. {reason}" if column and reason else ""


def trials_of(dataset: Dataset) -> Floats | None:
    """For every row of the table, if the noise is binomial."""
    if dataset.errors.kind != ErrorKind.BINOMIAL:
        return None
    if (column := dataset.column(Role.TRIALS)) is not None and column.is_numeric:
        return column.values
    return np.broadcast_to(np.float64(dataset.errors.trials), dataset.table.row_count)


def _covariance(dataset: Dataset) -> Covariance:
    if dataset.covariance is None:
        raise FitError("There is no covariance matrix yet. Load or paste one, under Errors.")
    return dataset.covariance


def variances_of(dataset: Dataset) -> Floats:
    """The matrix's diagonal in the order of the table, with NaN for a row that it lacks."""
    covariance = _covariance(dataset)
    found: Floats = covariance.matrix.diagonal()[np.nan_to_num(covariance.places).astype(np.intp)]
    return found + 0 * covariance.places


def matrix_of(dataset: Dataset, fitted: Mask) -> Floats:
    """In the order of the table. Raises ``FitError`` if it lacks one of the ``fitted`` rows."""
    covariance = _covariance(dataset)
    if (added := fitted & np.isnan(covariance.places)).any():
        every_row = Observations((), covariance.places)
        advice = "Load a matrix for the table as it is now."
        raise every_row.refusal(added, "The covariance matrix has nothing for the point", advice)
    if len(covariance.places) > MAX_POINTS:
        raise FitError(f"With a covariance matrix, the table may have {MAX_POINTS:,} rows at most.")
    places = np.nan_to_num(covariance.places).astype(np.intp)
    if np.array_equal(places, np.arange(len(covariance.matrix))):
        return covariance.matrix
    return covariance.matrix[np.ix_(places, places)]


def describing_parts(dataset: Dataset) -> list[str]:
    """For the fingerprint: nothing for an option that is not in effect."""
    errors, parts = errors_in_effect(dataset), []
    for role, used in (
        (Role.SIGMA_X, errors.use_x),
        (Role.TRIALS, errors.kind == ErrorKind.BINOMIAL),
    ):
        if used and (column := dataset.column(role)) is not None and column.is_numeric:
            parts.append(f"{role.value} {column.digest}")
    if errors.kind == ErrorKind.BINOMIAL and Role.TRIALS not in dataset.roles:
        parts.append(f"trials {float(errors.trials)}")
    if errors.kind == ErrorKind.COVARIANCE and dataset.covariance is not None:
        parts.append(dataset.covariance.digest)
    if errors.shared_offset or errors.shared_percent:
        parts.append(f"shared {float(errors.shared_offset)} {float(errors.shared_percent)}")
    return parts + ([errors.loss] if errors.loss else [])
