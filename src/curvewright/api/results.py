"""``curvewright.results_table``: the results of many fits, in one table."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from curvewright.analysis.analysed import Fit
from curvewright.analysis.uncertainty.levels import USUAL_LEVEL
from curvewright.errors import InputError
from curvewright.models.units.inference import known_units
from curvewright.project.results.rows import ResultRow, row_of
from curvewright.project.state import FitRecord
from curvewright.reports.results_table import ResultsTable


def results_table(
    results: Mapping[str, Fit] | Iterable[ResultRow], level: float = USUAL_LEVEL
) -> ResultsTable:
    """A row for each fit, with its values, derived quantities, intervals, R² and verdict.

    ``results`` is what ``fit`` returns for several Y columns or groups, what ``fit_global`` or
    ``fit_files`` returns, or any mapping of names to results. The intervals of ``fit_files`` are
    at 95%, since it keeps no points to work others out from.
    """
    if isinstance(results, Fit):
        results = {"y": results}
    if not isinstance(results, Mapping):
        return ResultsTable(list(results), "file")
    return ResultsTable([row_of(str(name), "", _record(it, level)) for name, it in results.items()])


def _record(fit: Fit, level: float) -> FitRecord:
    derived = {name: each for name, each in fit.derived.items() if not each.mistake}
    given = fit.model.units
    units = known_units(fit.model, [each or None for each in given.x], given.y or None)
    record = FitRecord(
        fit,
        "",
        units=units | {name: each.unit for name, each in derived.items()},
        derived={name: (each.value, each.error) for name, each in derived.items()},
        level=level,
    )
    intervals = {}
    for name in (*fit.values, *derived):
        with suppress(InputError):  # It is locked, say, or the fit has failed.
            intervals[name] = fit.interval(name, level)
    with suppress(InputError):
        record = replace(record, r_squared=fit.r_squared)
    return replace(record, intervals=intervals)
