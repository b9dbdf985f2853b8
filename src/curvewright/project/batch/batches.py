"""A batch in a project: a fit whose members are files or columns, on a table of its own.

That table is the set-up as it was when the batch ran. For files it has no rows.
"""

from collections.abc import Sequence
from dataclasses import replace

from curvewright.project.batch import sources
from curvewright.project.batch.sources import BatchItem
from curvewright.project.dataset import Dataset
from curvewright.project.edits import project_edits, role_edits
from curvewright.project.results import rows
from curvewright.project.state import FitRecord, Run


def with_batch(
    dataset: Dataset,
    setup: Dataset,
    fitted: Sequence[BatchItem],
    outcomes: Sequence[FitRecord | str | None],
    *,
    is_same: bool = False,
) -> Dataset:
    """It takes the place of the last one, also in a table of its results if it has any of the
    same files or columns, or ``is_same``."""
    setup = project_edits.with_new_ids(sources.on_its_own(setup))
    members = [setup.member] * len(fitted)
    if not fitted[0].path:
        members = list(
            role_edits.with_further_y(setup, (it.name for it in fitted)).setup.members[1:]
        )
    named = (replace(m, name=it.name, file=it.path) for m, it in zip(members, fitted, strict=True))
    whole = replace(setup.setup, members=tuple(named))
    fit = replace(
        setup.fit, setup=whole, runs=(Run(whole, tuple(outcomes)),), shown=0, is_batch=True
    )
    project, last = dataset.project, batch_in(dataset)
    if last and (is_same or set(fitted) & {(it.name, it.file) for it in last.setup.members}):
        fit = replace(fit, id=last.fit.id)
    dataset = dataset.with_project(
        sheets=(*project.sheets, setup.sheet), figures=(*project.figures, *setup.project.figures)
    )
    return project_edits.with_fits(dataset, (*(it for it in project.fits if not it.is_batch), fit))


def batch_in(dataset: Dataset) -> Dataset | None:
    """Its first member."""
    fits = enumerate(dataset.project.fits)
    return next((dataset.at(place) for place, fit in fits if fit.is_batch), None)


def batch_rows(dataset: Dataset) -> list[rows.ResultRow]:
    """Of the project's batch, if it has one."""
    return rows.batch_rows(batch) if (batch := batch_in(dataset)) else []
