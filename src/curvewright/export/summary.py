"""A result as plain text, and as data that JSON can hold."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from curvewright.data.table import Role
from curvewright.document.analysis_edits import derived_of
from curvewright.document.error_inputs import errors_in_effect, unused_x_errors
from curvewright.document.inputs import error_kind, model_of, units_of
from curvewright.document.state import Dataset, ErrorKind
from curvewright.export.peak_text import peaks_as_data
from curvewright.export.rounding import (
    chi2_text,
    error_source_text,
    goodness_text,
    held_out_text,
    quantity,
    sharing_text,
)
from curvewright.fitting.observations import name_rows
from curvewright.fitting.result import FitResult, Status
from curvewright.fitting.verdict.wording import p_text
from curvewright.models.model import Model

_MOST_IN_A_CAPTION = 24
_LONGEST_SUBJECT = 8


def errors_as_text(dataset: Dataset) -> str:
    """What is known about the errors of y, in a few words."""
    errors, column = dataset.errors, dataset.column(Role.SIGMA_Y)
    name, trials = column.title if column else "", dataset.column(Role.TRIALS)
    return {
        ErrorKind.NONE: "none",
        ErrorKind.COLUMN: name,
        ErrorKind.TOLERANCES: f"{name} (tolerances, as weights)",
        ErrorKind.CONSTANT: f"{errors.constant:g}",
        ErrorKind.PERCENT: f"{errors.percent:g}%",
        ErrorKind.CONSTANT_PLUS_PERCENT: f"{errors.constant:g} + {errors.percent:g}%",
        ErrorKind.COVARIANCE: "covariance matrix",
        ErrorKind.POISSON: "Poisson counts",
        ErrorKind.BINOMIAL: f"binomial, out of {trials.title if trials else f'{errors.trials:g}'}",
    }[error_kind(dataset)]


def error_options_as_text(dataset: Dataset) -> list[str]:
    """Whatever else the fit knows about the errors."""
    errors, sigma_x = errors_in_effect(dataset), dataset.column(Role.SIGMA_X)
    options = {
        f"±X = {sigma_x.title if sigma_x else ''}": errors.use_x,
        f"shared offset ±{errors.shared_offset:g}": errors.shared_offset,
        f"shared scale ±{errors.shared_percent:g}%": errors.shared_percent,
        f"{(errors.loss or '').capitalize()} loss": errors.loss,
    }
    return [text for text, is_used in options.items() if is_used]


def roles_as_text(dataset: Dataset) -> str:
    axes = dataset.columns(Role.X), (*dataset.columns(Role.Y), *dataset.columns(Role.FURTHER_Y))
    x, y = (", ".join(each.title for each in columns) for columns in axes)
    errors = "; ".join([errors_as_text(dataset), *error_options_as_text(dataset)])
    roles = f"{dataset.name}: X = {x or 'none'}; Y = {y or 'none'}; ±Y = {errors}"
    return f"{roles}\n{unused_x_errors(dataset)}".strip()


def error_model_text(dataset: Dataset) -> str:
    """As a sentence can have it."""
    kind, text = error_kind(dataset), errors_as_text(dataset)
    return {
        ErrorKind.NONE: "No uncertainties were given",
        ErrorKind.COLUMN: f"Gaussian, with σ from the column {text}",
        ErrorKind.TOLERANCES: f"From the column {text}",
        ErrorKind.COVARIANCE: "Gaussian, with a covariance matrix",
        ErrorKind.POISSON: text,
        ErrorKind.BINOMIAL: f"Successes, {text}",
    }.get(kind, f"Gaussian, with σ = {text}")


def model_shown(dataset: Dataset, result: FitResult) -> Model:
    """With the columns' present names. A global fit has one polynomial for all its members."""
    return result.model if result.joint else model_of(dataset)


def subject_of(dataset: Dataset) -> str:
    """What stands left of the formula: Y's own name, if that is short."""
    y = dataset.column(Role.Y)
    name = y.name if y else ""
    is_word = name.isalnum() or name.isidentifier()
    return name if is_word and len(name) <= _LONGEST_SUBJECT else "y"


def source_text(result: FitResult) -> str:
    """Where the errors come from, or why there are none."""
    if result.status in (Status.CONVERGED, Status.UNDETERMINED):
        return error_source_text(result)
    return f"Not a result ({result.status}): these values are only where the solver ended."


def quality_lines(result: FitResult) -> list[str]:
    p_value = "" if result.p_value is None else f", {p_text(result.p_value)}"
    points = f"{result.points:,} point{'s' * (result.points != 1)}"
    points += f", {result.skipped:,} skipped for an empty cell" * bool(result.skipped)
    lines = [f"{goodness_text(result)}{p_value}", f"{points}. {source_text(result)}"]
    if result.joint is not None:
        lines.append(f"{sharing_text(result.joint).removesuffix('.')}.")
    if result.held_out is not None:
        lines.append(f"{held_out_text(result)}, with {result.held_out.points:,} points held out.")
    if result.discounted:
        lines.append(f"The robust loss all but ignores {name_rows(result.discounted)}.")
    for other in result.alternatives:
        origin = "Your starting values lead to" if other.from_guess else "There is"
        where = ", ".join(f"{name} = {quantity(value)}" for name, value in other.values.items())
        cost = f"{result.cost_name} = {chi2_text(other.chi2)}"
        lines.append(f"{origin} another minimum, with {cost}: {where}")
    return lines


def matrix_of(results: Mapping[str, FitResult]) -> list[list[str]]:
    """Headings, and then the values of each Y column in a row."""
    rows = [["Y", *next(iter(results.values())).values]]
    for output, result in results.items():
        rows.append([output, *(quantity(v, result.errors[n]) for n, v in result.values.items())])
    return rows


def caption_of(dataset: Dataset, result: FitResult) -> str:
    """The values and the quality of the fit, as one paragraph."""
    units = units_of(dataset, result.model)
    values = [
        f"{name} = {quantity(value, result.errors[name], units[name])}"
        for name, value in result.values.items()
    ]
    shown = values[:_MOST_IN_A_CAPTION]
    shown += [f"and {len(values) - len(shown)} more"] * (len(values) > len(shown))
    p_value = "" if result.p_value is None else f", {p_text(result.p_value)}"
    parts = [", ".join(shown), goodness_text(result) + p_value, held_out_text(result)]
    return " ".join(f"{part}." for part in parts if part)


def result_as_data(dataset: Dataset, result: FitResult) -> dict[str, Any]:
    """The keys are the result's attribute names. What is not a finite number becomes None."""
    names = (
        *("status", "message", "values", "errors", "chi2", "dof", "p_value", "error_source"),
        *("covariance", "correlation", "fixed", "ties", "points", "skipped", "solver"),
        *("cost_name", "noise", "loss", "discounted", "errors_as_given", "errors_rescaled"),
    )
    data = {
        "model": result.model.text,
        **{name: getattr(result, name) for name in names},
        "findings": [{"code": each.code, "message": each.message} for each in result.findings],
        "alternatives": [asdict(each) for each in result.alternatives],
        **{name: getattr(result, name) for name in ("penalty", "alpha", "importance")},
        "held_out": result.held_out and asdict(result.held_out),
        "units": units_of(dataset, result.model),
        "columns": {
            role.value: [column.name for column in dataset.columns(role)]
            for role in (Role.X, Role.Y, Role.SIGMA_Y, Role.SIGMA_X)
        },
        "derived": {
            name: {key: getattr(each, key) for key in ("formula", "value", "error", "unit")}
            for name, each in derived_of(dataset, result).items()
        },
        "peaks": peaks_as_data(result),
        "x_errors_used": errors_in_effect(dataset).use_x,
    }
    return {name: plain(value) for name, value in data.items()}


def plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(each) for each in value]
    if isinstance(value, np.integer | np.bool_):
        return value.item()
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
