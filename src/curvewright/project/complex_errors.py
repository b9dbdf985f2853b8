"""The errors of the two parts of complex data, where the user has described those of Y alone."""

from dataclasses import replace

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.table import Column, Role, Table, first_free
from curvewright.data.uncertainties import scale_of
from curvewright.fitting.complex_points import sigma_for
from curvewright.models.measured import complex_from
from curvewright.project.dataset import Dataset
from curvewright.project.error_inputs import error_kind
from curvewright.project.state import WITH_PERCENT, ErrorKind

_CONSTANT = (ErrorKind.CONSTANT, ErrorKind.CONSTANT_PLUS_PERCENT)
_IN_A_COLUMN = (ErrorKind.COLUMN, ErrorKind.TOLERANCES, ErrorKind.OF_CURVE)


def with_errors_of_parts(dataset: Dataset, columns: dict[str, Dataset]) -> dict[str, Dataset]:
    """``columns`` has a data set for each of its measured ones.

    The noise is taken to be alike in every direction of the complex plane. So a percentage is one
    of the modulus, and 1% of the magnitude goes with 0.01 rad of the phase.
    """
    kind, errors, parts = error_kind(dataset), dataset.errors, dataset.measured.parts
    if not (
        dataset.series.is_complex and parts and kind in (*_CONSTANT, *WITH_PERCENT, *_IN_A_COLUMN)
    ):
        return columns
    first, second = (columns[name].columns(Role.Y)[0] for name in dataset.series.outputs)
    if not (first.is_numeric and second.is_numeric):
        return columns
    modulus = np.abs(complex_from(parts, first.values, second.values))
    sizes = {name: sigma_for(parts[name == second.name], modulus, 1.0) for name in columns}
    own = {name: _given(each) if kind in _IN_A_COLUMN else None for name, each in columns.items()}
    if (of_y := own[first.name]) is None:
        if kind in _IN_A_COLUMN:
            return columns  # Its unit does not suit Y's, which the fit will say.
        share = errors.percent / 100 * (kind in WITH_PERCENT)
        of_y = errors.constant * (kind in _CONSTANT) + share * sizes[first.name]
    kind = ErrorKind.TOLERANCES if kind == ErrorKind.TOLERANCES else ErrorKind.COLUMN
    with np.errstate(all="ignore"):
        implied = of_y * (sizes[second.name] / sizes[first.name] if parts[1].turn else 1)
    for name, sigma in own.items():
        own[name] = (implied if name == second.name else of_y) if sigma is None else sigma
    return {
        name: _with_sigma(each, sigma, kind)
        for (name, each), sigma in zip(columns.items(), own.values(), strict=True)
        if sigma is not None
    }


def _given(dataset: Dataset) -> Floats | None:
    sigma, y = dataset.column(Role.SIGMA_Y), dataset.columns(Role.Y)[0]
    scale = sigma and sigma.is_numeric and scale_of(sigma, y)
    return scale.applied(sigma.values, y.values) if sigma and scale else None


def _with_sigma(dataset: Dataset, values: Floats, kind: ErrorKind) -> Dataset:
    dataset = dataset.with_series(errors=replace(dataset.errors, kind=kind))
    if (old := dataset.column(Role.SIGMA_Y)) and old.values is values:
        return dataset
    table, roles = dataset.table, dataset.series.roles.items()
    name = first_free("σ", table.places.__contains__)
    columns = (*table.columns, Column(name, values, dataset.columns(Role.Y)[0].unit))
    others = {each: role for each, role in roles if role != Role.SIGMA_Y}
    dataset = dataset.with_sheet(table=Table(columns, table.name))
    return dataset.with_series(roles=others | {name: Role.SIGMA_Y})
