"""Fits a data set, whether it has one Y column or several.

One column has the role Y, and everything that shows a single fit shows that one. Each further Y
is fitted exactly as if it had that role, and its result is kept in the same record.
"""

import math
from dataclasses import replace

from curvewright.data.table import Role
from curvewright.fitting.combinations import Option, conflict
from curvewright.fitting.monitor import CancelFlag, ProgressCallback
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import FitError, FitResult, Status
from curvewright.fitting.run import run, run_fit
from curvewright.project import inputs
from curvewright.project.edits import column_edits
from curvewright.project.state import Dataset, FitRecord
from curvewright.project.table import layout


def is_quotable(status: str, error: float) -> bool:
    """Where a failed fit ended is no measurement, but what an undetermined one did fix is."""
    return status == Status.CONVERGED or (status == Status.UNDETERMINED and not math.isnan(error))


def with_output(dataset: Dataset, name: str) -> Dataset:
    """That further Y takes the role Y, with its own errors if the table has them."""
    return column_edits.set_role(dataset, layout.names_of(dataset).index(name), Role.Y)


def _further(dataset: Dataset) -> list[str]:
    return [column.name for column in dataset.columns(Role.FURTHER_Y)]


def fitted(
    dataset: Dataset,
    solver: str | None = None,
    progress: ProgressCallback | None = None,
    cancelled: CancelFlag | None = None,
) -> FitRecord:
    """Raises ``InputError``."""

    def request_for(each: Dataset) -> FitRequest:
        request = inputs.request_of(each)
        return replace(request, solver=solver) if solver else request

    first = request_for(dataset)
    if not _further(dataset):
        return inputs.record_of(dataset, run_fit(first, progress, cancelled))
    if first.data.covariance is not None:
        raise FitError(
            "A covariance matrix belongs to one Y column. Fit one at a time, or change the errors."
        )
    requests = {dataset.columns(Role.Y)[0].name: first}
    for name in _further(dataset):
        try:
            requests[name] = request_for(with_output(dataset, name))
            if first.data.sigma_x is not None and requests[name].data.sigma is None:
                raise FitError(conflict(Option.X_ERRORS, [Option.NO_ERRORS]) or "")
        except FitError as error:
            raise error.about(name) from error
    result, *further = run(requests, progress, cancelled).values()
    return replace(inputs.record_of(dataset, result), further=tuple(further))


def results_of(dataset: Dataset) -> dict[str, FitResult]:
    """The current fit of every Y column, in the table's order. Empty if it is out of date."""
    record, y = dataset.record, dataset.column(Role.Y)
    if record is None or y is None or inputs.current_result(dataset) is None:
        return {}
    found = {y.name: record.result, **dict(zip(_further(dataset), record.further, strict=False))}
    return {name: found[name] for name in layout.names_of(dataset) if name in found}


def each_output(dataset: Dataset) -> dict[str, Dataset]:
    """For every Y column, the data set in which it is the only one, with its own fit on show."""
    results, found = results_of(dataset), {}
    for column, role in zip(dataset.table.columns, dataset.roles, strict=True):
        if role in (Role.Y, Role.FURTHER_Y):
            alone = dataset if role == Role.Y else with_output(dataset, column.name)
            roles = tuple(Role.NONE if each == Role.FURTHER_Y else each for each in alone.roles)
            alone = replace(alone, roles=roles, fits=(), shown_fit=None)
            if result := results.get(column.name):
                alone = replace(alone, fits=(inputs.record_of(alone, result),), shown_fit=0)
            found[column.name] = alone
    return found
