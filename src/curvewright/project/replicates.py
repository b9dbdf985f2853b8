"""A series with replicates or several outputs, as one data set for each of its columns.

Its points are those of the columns end to end, and are numbered on from one column into the next.
"""

from dataclasses import replace

from curvewright.data.table import Role
from curvewright.project.complex_errors import with_errors_of_parts
from curvewright.project.dataset import Dataset
from curvewright.project.error_inputs import error_kind
from curvewright.project.state import ErrorKind, Fit
from curvewright.project.table.computed import sigma_columns


def each_replicate(dataset: Dataset) -> dict[str, Dataset]:
    """By column. A replicate has its own errors if all of them have, and else Y's."""
    series = dataset.series
    if len(series.measured) < 2:
        return {series.y_name: dataset}
    common = {name: role for name, role in series.roles.items() if name not in series.measured}
    sigmas = sigma_columns(dataset) if dataset.column(Role.SIGMA_Y) else {}
    has_own = all(name in sigmas for name in series.measured)
    kind = error_kind(dataset)
    errors = replace(series.errors, kind=kind if kind != ErrorKind.NONE else series.errors.kind)
    found = {}
    for name in series.measured:
        roles = {**common, name: Role.Y}
        if (has_own or name in series.outputs) and name != series.measured[0]:
            roles = {n: it for n, it in roles.items() if it != Role.SIGMA_Y}
            roles |= {sigmas[name]: Role.SIGMA_Y} if name in sigmas else {}
        member = replace(dataset.member, series=replace(series, roles=roles, errors=errors))
        fit = Fit(replace(dataset.setup, members=(member,)))
        found[name] = Dataset(replace(dataset.project, fits=(fit,)))
    return with_errors_of_parts(dataset, found)
