"""Parts the errors of a column that uses a fit into each row's own, and those that all share.

Taken as independent, the error of a calibration would seem to average away over the rows.
"""

from typing import Any

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.table import Column, Role
from curvewright.data.uncertainties import both_sides
from curvewright.fitting.result import FitError
from curvewright.project.dataset import Dataset
from curvewright.project.links import Link
from curvewright.project.table import computed


def own_sigma(dataset: Dataset, sigma: Column) -> Floats:
    """A column of errors, without what its rows have in common. Raises ``FitError``."""
    how = dataset.computed.get(sigma.name)
    if not (how and computed.terms_behind(dataset, how.sigma_of)):
        return both_sides(dataset.table, sigma)
    if sigma is dataset.column(Role.SIGMA_Y) and computed.is_all_shared(dataset, how.sigma_of):
        raise FitError(
            f"“{sigma.name}” is the error of a calibration, which all the rows share. The fit "
            "allows for it in any case, so take the role ±Y from that column."
        )
    return computed.own_sigma(dataset, how.sigma_of)


def _shifts(dataset: Dataset) -> list[dict[str, Floats]]:
    """Of each X, and then of Y."""
    columns = (*dataset.columns(Role.X), *dataset.columns(Role.Y))
    return [computed.shared_shifts(dataset, column.name) for column in columns]


def sources_of(dataset: Dataset) -> tuple[str, ...]:
    """The shared errors of its fit. The members of a global fit list the same ones."""
    members = dataset.members if dataset.setup.shared else [dataset]
    linked = (each for each in members if each.sheet.links)
    return tuple(sorted({name for each in linked for shifts in _shifts(each) for name in shifts}))


def arguments_of(dataset: Dataset) -> dict[str, Any]:
    """``shared_x`` and ``shared_y`` for its fit, where there are any."""
    if not (dataset.sheet.links and any(shifts := _shifts(dataset))):
        return {}
    sources, nothing = sources_of(dataset), np.zeros(dataset.table.row_count)
    *x, y = (np.nan_to_num([each.get(name, nothing) for name in sources]).T for each in shifts)
    found = {"shared_x": x[0] if len(x) == 1 else np.stack(x, axis=1)} if any(shifts[:-1]) else {}
    found |= {"shared_y": y} if shifts[-1] else {}
    results = (link.noise.result for link in _links_behind(dataset) if link.noise)
    return found | {"shared_dof": min(min(it.scatter_dof, it.shared_dof) for it in results)}


def _links_behind(dataset: Dataset) -> list[Link]:
    columns = (*dataset.columns(Role.X), *dataset.columns(Role.Y)) if dataset.sheet.links else ()
    recipes = ((each.name, dataset.computed.get(each.name)) for each in columns)
    carrying = (name for name, how in recipes if how and how.carries_errors)
    terms = (term for name in carrying for term in computed.terms_behind(dataset, name))
    return [dataset.sheet.links[term.link] for term in terms]


def describing_parts(dataset: Dataset) -> list[str]:
    """For the fingerprint."""
    return sorted({f"shares {link.stamp}" for link in _links_behind(dataset)})
