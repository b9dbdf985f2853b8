"""Edits that come of the analyses: their settings, derived quantities, and histograms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from curvewright.analysis import derived
from curvewright.analysis.histogram import Histogram
from curvewright.analysis.settings import Analysis
from curvewright.arrays import Floats
from curvewright.data.table import Column, Role, Table
from curvewright.errors import InputError
from curvewright.fitting.result import FitResult, Status
from curvewright.project.dataset import Dataset
from curvewright.project.fingerprints import current_result
from curvewright.project.inputs import known_units_of, observations_of
from curvewright.project.state import ErrorKind, ErrorSetup
from curvewright.project.table import layout

MOST_DERIVED = 100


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
    stated = {each.name: each.unit for each in own if each.unit}
    return derived.derive(result, formulas, known_units_of(dataset, result.model), x, stated)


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


def histogram_dataset(source: Column, bins: Histogram) -> Dataset:
    counts = Column(layout.free_name("counts", [source.name]), bins.counts)
    per_bin = f"{bins.width:g} {source.unit}".strip()
    return Dataset.of(
        f"Histogram of {source.name}, bins of {per_bin}",
        Table((replace(source, values=bins.centres), counts)),
        (Role.X, Role.Y),
        errors=ErrorSetup(ErrorKind.POISSON, bin_width=bins.width),
    )
