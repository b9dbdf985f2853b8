"""Short ways to put a project into the state that a test starts from."""

import numpy as np

from curvewright.data.table import Role
from curvewright.project import runs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import project_edits, role_edits


def changed(dataset, **parts):
    """With these parts set as they are, with none of the consequences that an edit has."""
    roles = parts.pop("roles", dataset.roles if "table" in parts else None)
    if sheet := {name: parts.pop(name) for name in ("name", "table") if name in parts}:
        dataset = dataset.with_sheet(**sheet)
    if roles is not None:
        pairs = zip(dataset.table.columns, roles, strict=True)
        further = [column.name for column, role in pairs if role == Role.FURTHER_Y]
        alone = dataset.with_setup(members=(dataset.member,)).at(dataset.place, 0)
        dataset = role_edits.with_further_y(alone.with_roles(roles), further)
    for name, value in parts.items():
        dataset = _SETTERS[name](dataset, value)
    return dataset


_SETTERS = {
    "model": Dataset.with_model,
    "source": lambda it, path: it.with_source(path=path),
    "errors": lambda it, errors: it.with_points(errors=errors),
    "covariance": lambda it, matrix: it.with_points(covariance=matrix),
    "fit_range": lambda it, ends: it.with_points(fit_range=ends),
    "excluded": lambda it, mask: it.with_points(
        excluded=None if mask is None else np.flatnonzero(mask)
    ),
    "hold_out": lambda it, hold_out: it.with_setup(hold_out=hold_out),
    "analyses": lambda it, analyses: it.with_fit(analyses=analyses),
    "shown": lambda it, shown: it.with_fit(shown=shown),
    "figure": lambda it, figure: it.with_figure(setup=figure),
    "pages": lambda it, pages: it.with_figure(pages=pages),
}


def table_of(name="", table=None, roles=(), **parts):
    return changed(Dataset.of(name, table, [Role.NONE] * len(roles)), roles=roles, **parts)


def together(*datasets, shown=0, overlay=False):
    """One project with the tables and the fits of them all."""
    whole = project_edits.with_added(Dataset.of(), datasets)
    return project_edits.with_overlay(whole, overlay).datasets[shown]


def with_result(dataset, result):
    """On show, with the sliders left where they are."""
    past = (*dataset.fit.runs, runs.run_of(dataset, result))
    return dataset.with_fit(runs=past, shown=len(past) - 1)


def refitted(dataset):
    """With every member, as the window fits it."""
    return runs.with_run(dataset, runs.fitted(dataset))
