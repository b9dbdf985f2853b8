"""A first value for a constant σ, which stays out of the fit until the user types their own."""

from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.project import fingerprints, inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits
from curvewright.project.state import ErrorKind, ErrorSetup

_MOST_POINTS = 5000


def with_kind(dataset: Dataset, kind: ErrorKind) -> Dataset:
    """A σ that the user has given is kept."""
    errors = dataset.errors
    suggested = replace(errors, kind=kind, constant_typed=False)
    is_untouched = errors.constant_typed is None and errors.constant == ErrorSetup().constant
    is_open = errors.constant_typed is False or is_untouched
    if kind == errors.kind or not (is_open and suggested.awaits_constant):
        return fit_edits.with_errors(dataset, kind=kind)
    return fit_edits.with_errors(
        dataset, kind=kind, constant_typed=False, constant=_round_scatter(dataset)
    )


def with_constant(dataset: Dataset, constant: float) -> Dataset:
    return fit_edits.with_errors(dataset, constant=constant, constant_typed=True)


def _round_scatter(dataset: Dataset) -> float:
    """To one digit."""
    try:
        with np.errstate(all="ignore"):
            scatter = _scatter(dataset)
    except InputError:
        scatter = 0.0
    return float(f"{scatter:.0e}") if 0 < scatter < np.inf else dataset.errors.constant


def _scatter(dataset: Dataset) -> float:
    data = inputs.observations_of(fit_edits.with_errors(dataset, kind=ErrorKind.NONE))
    some = slice(None, None, len(data.y) // _MOST_POINTS + 1)
    x, y = [each[some] for each in data.x], data.y[some]
    result = fingerprints.current_result(dataset)
    if result is None or result.failed or dataset.errors.kind == ErrorKind.BINOMIAL:
        return _roughness(x[0], y)
    residuals = y - result.model.evaluate(x, result.values)
    return float(np.sqrt(np.mean(residuals**2) * result.points / max(result.dof, 1)))


def _roughness(x: Floats, y: Floats) -> float:
    """From how far each point lies off the line through its two neighbours."""
    if len(y) < 3:
        return 0.0
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    share = np.nan_to_num((x[1:-1] - x[:-2]) / (x[2:] - x[:-2]), nan=0.5)
    off = y[1:-1] - (1 - share) * y[:-2] - share * y[2:]
    return float(np.sqrt(np.mean(off**2 / (1 + share**2 + (1 - share) ** 2))))
