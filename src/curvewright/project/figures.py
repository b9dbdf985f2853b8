"""The figures of a project, and what they can show."""

from dataclasses import dataclass

from curvewright.data.table import Role, first_free
from curvewright.errors import InputError
from curvewright.project.dataset import Dataset
from curvewright.project.figure_parts import Reference
from curvewright.project.fit_list import named_fits
from curvewright.project.pages import MAIN, PageSetup, page_for
from curvewright.project.state import NamedFigure, Project

GONE = "That figure is no longer in the project."


@dataclass(frozen=True)
class Address:
    """Which figure: a plot of a member's table, or else a named one."""

    member: Reference | None = None
    plot: str = MAIN
    """Any other is the name of an analysis's plot."""
    named: str = ""
    """The id of a ``NamedFigure``."""


def reference_to(dataset: Dataset) -> Reference:
    return Reference(*dataset.key)


def address_of(dataset: Dataset, plot: str = MAIN) -> Address:
    return Address(reference_to(dataset), plot)


def dataset_at(project: Project, member: Reference) -> Dataset | None:
    return Dataset(project).find((member.fit, member.series))


def owner_of(project: Project, address: Address) -> Dataset | NamedFigure:
    """Raises ``InputError``."""
    named = (each for each in project.named_figures if each.id == address.named)
    if found := dataset_at(project, address.member) if address.member else next(named, None):
        return found
    raise InputError(GONE)


def page_of(project: Project, address: Address) -> PageSetup:
    """Raises ``InputError``."""
    owner = owner_of(project, address)
    return page_for(owner.pages, address.plot) if isinstance(owner, Dataset) else owner.page


def named_figures(project: Project) -> dict[str, Address]:
    return {each.name: Address(named=each.id) for each in project.named_figures}


def figures_of(project: Project) -> dict[str, Address]:
    """By their titles: the named ones, then that of each fit, and of each table that has none."""
    found, fits = named_figures(project), named_fits(Dataset(project))
    fitted = {member.series.sheet for each in fits.values() for member in each.setup.members}
    tables = {each.sheet.id: each for each in reversed(_drawable(project))}
    bare = [(it.name, it) for sheet, it in reversed(tables.items()) if sheet not in fitted]
    for name, each in (*fits.items(), *bare):
        found[_free(name, found)] = address_of(each)
    return found


def showable(project: Project) -> dict[Reference, str]:
    """Every member of every fit that has an X and a Y, with a title of its own."""
    found: dict[str, Reference] = {}
    for each in _drawable(project):
        found[_free(each.title, found)] = reference_to(each)
    return {member: title for title, member in found.items()}


def _drawable(project: Project) -> list[Dataset]:
    return [it for it in Dataset(project).datasets if it.column(Role.X) and it.column(Role.Y)]


def _free(name: str, taken: dict[str, Address] | dict[str, Reference]) -> str:
    return first_free(name or "Untitled", taken.__contains__, "{} ({})")
