"""Edits that come of the analyses: their settings, calibrated columns, and histograms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curvewright.analysis import derived
from curvewright.analysis.histogram import Histogram
from curvewright.analysis.settings import Analysis
from curvewright.analysis.uncertainty import calibration
from curvewright.analysis.uncertainty.study import Study
from curvewright.arrays import Floats, Indices
from curvewright.data.table import Column, Role, Table
from curvewright.data.uncertainties import sigma_in_unit
from curvewright.errors import InputError
from curvewright.fitting.result import FitResult, Status
from curvewright.project.dataset import Dataset
from curvewright.project.fingerprints import current_result
from curvewright.project.inputs import known_units_of, observations_of
from curvewright.project.state import ErrorKind, ErrorSetup
from curvewright.project.table import computed, layout

MOST_DERIVED = 100
_MOST_ROOT_COLUMNS = 4
_OUTSIDE = "a value outside the calibrated range"


def with_analyses(dataset: Dataset, **changes: Any) -> Dataset:
    """``changes`` are fields of ``AnalysisSetup``."""
    setup = replace(dataset.analyses, **changes)
    if setup == dataset.analyses:
        return dataset
    if dataset.member.analyses is None:
        return dataset.with_fit(analyses=setup)
    common = replace(dataset.fit.analyses, derived=setup.derived, asked=setup.asked)
    dataset = dataset.with_fit(analyses=common)
    return dataset if dataset.analyses == setup else dataset.with_member(analyses=setup)


def asked_of(dataset: Dataset) -> list[Analysis]:
    return [kind for series, kind in dataset.analyses.asked if series == dataset.series.id]


def with_asked(dataset: Dataset, kinds: Sequence[Analysis]) -> Dataset:
    """The analyses of this member that are saved with its fit, and go into its report."""
    if list(kinds) == asked_of(dataset):
        return dataset
    own = dataset.series.id
    others = [each for each in dataset.analyses.asked if each[0] != own]
    return with_analyses(dataset, asked=(*others, *((own, kind) for kind in kinds)))


def derived_of(dataset: Dataset, result: FitResult) -> dict[str, derived.Quantity]:
    """The model's usual quantities, then the user's own."""
    own = dataset.analyses.derived[:MOST_DERIVED]
    formulas = derived.usual_formulas(result.model, dataset.column(Role.X))
    formulas |= {each.name: each.formula for each in own}
    if not formulas:
        return {}
    x: Sequence[Floats] = ()
    if result.status == Status.UNDETERMINED and current_result(dataset) is result:
        x = observations_of(dataset).x
    found = derived.derive(result, formulas, known_units_of(dataset, result.model), x)
    return found | {
        each.name: replace(found[each.name], unit=each.unit) for each in own if each.unit
    }


def with_derived(dataset: Dataset, result: FitResult, text: str, unit: str = "") -> Dataset:
    """Adds or replaces ``name = formula``. Raises ``InputError`` if it cannot be worked out."""
    typed = derived.split_definition(" ".join(text.split()))
    name = typed.name
    if name != typed.formula and name in result.model.parameters:
        raise InputError(f"{name} is a parameter. Give the quantity another name.")
    own = {each.name: each for each in dataset.analyses.derived}
    own[name] = replace(typed, unit=typed.unit or " ".join(unit.split()))
    if len(own) > MOST_DERIVED:
        raise InputError(f"There may be {MOST_DERIVED} derived quantities at most.")
    dataset = with_analyses(dataset, derived=tuple(own.values()))
    if mistake := derived_of(dataset, result)[name].mistake:
        raise InputError(mistake)
    return dataset


def without_derived(dataset: Dataset, name: str) -> Dataset:
    kept = tuple(each for each in dataset.analyses.derived if each.name != name)
    return with_analyses(dataset, derived=kept)


def unknown_rows(dataset: Dataset) -> Indices:
    """Those with a reading but no x, which is how a calibration's samples are listed."""
    xs, y = dataset.columns(Role.X), dataset.column(Role.Y)
    if len(xs) != 1 or y is None:
        return np.empty(0, np.intp)
    unknown = np.isnan(xs[0].values) & np.isfinite(y.values)
    return np.flatnonzero(unknown if dataset.excluded is None else unknown & ~dataset.excluded)


def calibrated_columns(
    dataset: Dataset, study: Study, source: Column, errors: Column | None
) -> tuple[list[Column], str]:
    """Pairs of values and errors, and what the user should know about them."""
    setup = dataset.analyses
    sigma = setup.value_error if errors is None else sigma_in_unit(errors, source)
    target = dataset.columns(Role.X if setup.inverse else Role.Y)[0]
    if setup.inverse:
        roots = calibration.invert(study, source.values, sigma, setup.root_range)
        most = int(roots.counts.max(initial=0))
        found = [roots.nth(index) for index in range(min(max(most, 1), _MOST_ROOT_COLUMNS))]
        outside = np.unique(roots.reading[roots.extrapolated])
        if source is dataset.column(Role.Y):  # Scatter alone takes the end standards outside.
            outside = outside[np.isnan(target.values[outside])]
        missed = (roots.counts == 0) & ~np.isnan(source.values)
        counts = {
            "a reading that the curve never reaches": np.count_nonzero(missed),
            "several answers": np.count_nonzero(roots.counts > 1),
            f"more than the {len(found)} shown": np.count_nonzero(roots.counts > len(found)),
            _OUTSIDE: len(outside),
        }
    else:
        found = [calibration.convert(study, source.values, 0.0 if sigma is None else sigma)]
        low, high = calibration.fitted_range(study)
        beyond = np.count_nonzero((source.values < low) | (source.values > high))
        counts = {_OUTSIDE: beyond}
    columns = []
    for number, (values, spread) in enumerate(found, 1):
        name = f"{target.name}{f' {number}' * (len(found) > 1)} from {source.name}"
        columns += [Column(name, values, target.unit), Column(f"σ({name})", spread, target.unit)]
    notes = [
        f"{n:,} {'row has' if n == 1 else 'rows have'} {what}." for what, n in counts.items() if n
    ]
    return columns, " ".join(notes)


def with_calibrated(dataset: Dataset, columns: list[Column]) -> Dataset:
    """They hold plain numbers, which a later fit leaves as they are. Earlier ones give way."""
    names = []
    for column in columns:
        if (index := added_column(dataset, column.name)) is None:
            index = len(dataset.table.columns)
            dataset = layout.with_empty_columns(dataset, index, [(column.name, column.unit)])
        names.append(dataset.table.columns[index].name)
        dataset = layout.with_column(dataset, index, replace(column, name=names[-1]))
    pairs = dict(zip(names[::2], names[1::2], strict=True))
    return computed.refreshed(dataset.with_sheet(sigmas={**dataset.sigmas, **pairs}))


def added_column(dataset: Dataset, name: str) -> int | None:
    """The place of the column of this name, unless it is the file's own or has a formula."""
    is_added = dataset.source.names.get(name) == "" and name not in dataset.computed
    return layout.names_of(dataset).index(name) if is_added else None


def histogram_dataset(source: Column, bins: Histogram) -> Dataset:
    counts = Column(layout.free_name("counts", [source.name]), bins.counts)
    per_bin = f"{bins.width:g} {source.unit}".strip()
    return Dataset.of(
        f"Histogram of {source.name}, bins of {per_bin}",
        Table((replace(source, values=bins.centres), counts)),
        (Role.X, Role.Y),
        errors=ErrorSetup(ErrorKind.POISSON, bin_width=bins.width),
    )
