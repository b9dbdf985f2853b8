"""The results as JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from curvewright.analysis.peaks.components import peak_table
from curvewright.data.table import Role
from curvewright.fitting.member_results import FitResults
from curvewright.project.edits.analysis_edits import derived_of
from curvewright.project.error_inputs import errors_in_effect
from curvewright.project.inputs import units_of
from curvewright.wording.finished import Finished, refusals_beside

_OF_ALL_Y = ("terms", "coefficients", "coefficient_errors", "intercepts", "intercept_errors")
_ROLES = (Role.X, Role.Y, Role.SIGMA_Y, Role.SIGMA_X, Role.REPLICATE, Role.GROUP)
_RARER_ROLES = (Role.OUTPUT, Role.IMAGINARY, Role.PHASE, Role.RESPONSE)
_OF_GLOBAL_FIT = ("message", "chi2", "dof", "p_value")


def as_json(
    fits: Sequence[Finished],
    more: Mapping[str, dict[str, Any]] | None = None,
    common: Mapping[str, Any] | None = None,
) -> str:
    """``more`` has further keys for each fit, and ``common`` those for the whole."""
    whole = _of_all(fits, more or {}) | dict(common or {})
    return json.dumps(_plain(whole), indent=1, allow_nan=False)


def fits_as_json(fits: Mapping[str, Sequence[Finished]]) -> str:
    each = {name: _of_all(members, {}) for name, members in fits.items()}
    return json.dumps({"fits": _plain(each)}, indent=1, allow_nan=False)


def _of_all(fits: Sequence[Finished], more: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    each = {fit.name: _of_one(fit) | more.get(fit.name, {}) for fit in fits}
    first, refusals = fits[0].result, refusals_beside(fits)
    if first.joint is not None:
        data = {name: getattr(first, name) for name in ("status", *_OF_GLOBAL_FIT)}
        return data | {"shared": first.joint.shared, "datasets": each, "not_fitted": refusals}
    if len(fits) == 1 and not refusals:
        return each[fits[0].name]
    results = FitResults.of({fit.name: fit.result for fit in fits})
    data = {name: getattr(results, name) for name in ("status", *_OF_ALL_Y)}
    return data | {"outputs": each, "not_fitted": refusals}


def _of_one(fit: Finished) -> dict[str, Any]:
    """The keys are the result's attribute names."""
    dataset, result = fit.dataset, fit.result
    names = (
        *("status", "message", "values", "errors", "chi2", "dof", "p_value", "error_source"),
        *("covariance", "correlation", "fixed", "ties", "points", "skipped", "solver"),
        *("cost_name", "noise", "loss", "discounted", "errors_as_given", "errors_rescaled"),
        "bias",
    )
    return {
        "model": result.model.text,
        **{name: getattr(result, name) for name in names},
        "level": dataset.project.level,
        "intervals": {name: each[:2] for name, each in fit.intervals.items()},
        "r_squared": fit.r_squared,
        "accepted": {name: each._asdict() for name, each in fit.agreements.items()},
        "findings": [{"code": each.code, "message": each.message} for each in result.findings],
        "alternatives": [asdict(each) for each in result.alternatives],
        **{name: getattr(result, name) for name in ("penalty", "alpha", "importance")},
        "noise_law": result.uneven and asdict(result.uneven.absolute),
        "scatter_laws": {name: asdict(law) for name, law in result.scatter_laws.items()},
        "lack_of_fit": result.lack_of_fit and asdict(result.lack_of_fit),
        "held_out": result.held_out and asdict(result.held_out),
        "units": units_of(dataset, result.model),
        "columns": {
            role.value: [column.name for column in dataset.columns(role)]
            for role in (*_ROLES, *filter(dataset.column, _RARER_ROLES))
        },
        "derived": {
            name: {key: getattr(each, key) for key in ("formula", "value", "error", "unit")}
            for name, each in derived_of(dataset, result).items()
        },
        "peaks": [
            {name: estimate._asdict() for name, estimate in asdict(peak).items()}
            for peak in peak_table(result)
        ],
        "x_errors_used": errors_in_effect(dataset).use_x,
    }


def _plain(value: Any) -> Any:
    """What is not a finite number becomes None."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
