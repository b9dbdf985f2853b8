"""``curvewright.open_project``: the results, tables and figures of a saved project."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

from curvewright.analysis.analysed import analysable
from curvewright.data.table import Table
from curvewright.fitting.member_results import FitResults
from curvewright.fitting.result import FitResult
from curvewright.project import inputs, runs
from curvewright.project.batch.batches import batch_rows
from curvewright.project.dataset import Dataset
from curvewright.project.figures import Address, figures_of
from curvewright.project.fit_list import members_of_fits, named_fits, up_to_date
from curvewright.project.opening import sources_of
from curvewright.project.results.rows import ResultRow
from curvewright.project.state import Project
from curvewright.project.storage import project_file
from curvewright.reports.results_table import ResultsTable


@dataclass(frozen=True)
class ProjectFigure:
    _project: Project = field(repr=False)
    _address: Address = field(repr=False)

    def save(self, path: str | PathLike[str]) -> list[str]:
        """In the format of the suffix, as the window would. Gives what it could not show.

        Raises ``InputError``.
        """
        from curvewright.plotting.figure import figure_drawing

        drawing = figure_drawing(self._project, self._address, whole_fit=True)
        return list(drawing.save(Path(path), sources=sources_of(self._project)))


@dataclass(frozen=True)
class OpenedProject:
    fits: dict[str, FitResult | FitResults]
    """Each result, by the fit's name: what ``fit`` or ``fit_global`` would return for it."""
    unfitted: dict[str, str]
    """The reason for each fit that cannot be run as it was saved, such as a mistyped formula."""
    tables: dict[str, Table]
    batch: list[ResultRow]
    """The rows of its batch, as ``fit_files`` returns them."""
    _dataset: Dataset = field(repr=False, compare=False)

    @cached_property
    def results(self) -> ResultsTable:
        """A row for each member of every fit, as the Data sets tab has them."""
        return ResultsTable.of(members_of_fits(self._dataset))

    @cached_property
    def figures(self) -> dict[str, ProjectFigure]:
        """By name: those that were made in the window, and then each fit's own."""
        project = self._dataset.project
        return {name: ProjectFigure(project, it) for name, it in figures_of(project).items()}


def open_project(path: str | PathLike[str]) -> OpenedProject:
    """A fit that was saved out of date is run again. The file is not changed.

    Raises ``InputError`` if it cannot be opened.
    """
    dataset, refusals = up_to_date(project_file.open_project(Path(path)))
    return OpenedProject(
        {name: _result(it) for name, it in named_fits(dataset).items() if name not in refusals},
        refusals,
        {each.name: each.table for each in dataset.datasets if each.table.columns},
        batch_rows(dataset),
        dataset,
    )


def _result(dataset: Dataset) -> FitResult | FitResults:
    requests = {name: inputs.request_of(it) for name, it in runs.named_members(dataset).items()}
    results = analysable(requests, FitResults.of(runs.results_of(dataset)))
    return results if len(results) > 1 else results.first
