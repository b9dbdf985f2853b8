"""Adds, removes and names the tables and the fits of a project."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import count

from curvewright.data.table import first_free
from curvewright.errors import InputError
from curvewright.project.dataset import Dataset
from curvewright.project.figure_parts import Reference
from curvewright.project.figure_references import Succession, references_in
from curvewright.project.state import (
    Figure,
    Fit,
    FitSetup,
    Member,
    ModelSetup,
    Project,
    Series,
    new_id,
)
from curvewright.project.table.contexts import with_those_used


def alone(dataset: Dataset) -> Dataset:
    """A project of this member only, with no results, and with the tables that its formulas use."""
    figure = dataset.project.figure_of(dataset.sheet.id)
    sheet = replace(dataset.sheet, listing=None) if dataset.sheet.listing else dataset.sheet
    sheets = tuple(with_those_used(dataset.project, sheet))
    project = Project(sheets, (own_fit(dataset),), (figure,), level=dataset.project.level)
    return Dataset(project)


def own_fit(dataset: Dataset, others: Sequence[Member] = ()) -> Fit:
    """A new fit of this member, and of any others that are to be fitted apart in the same way."""
    members = tuple(
        replace(each, parameters={}, formula=None, analyses=None)
        for each in others or [dataset.member]
    )
    setup = FitSetup(members, dataset.model, dataset.variables, hold_out=dataset.hold_out)
    return Fit(setup, analyses=dataset.analyses)


def with_fits(dataset: Dataset, fits: Iterable[Fit], shown: str = "") -> Dataset:
    """Tables that no fit has any more go too. It shows the series with that id, or stays."""
    project, fits = dataset.project, tuple(fits)
    used = {member.series.sheet for fit in fits for member in fit.setup.members}
    places = [place for place, fit in enumerate(fits) if not fit.is_batch]
    if not places:
        empty = Dataset.of()
        sheets, figures = empty.project.sheets, empty.project.figures
        widened = empty.with_project(
            sheets=project.sheets + sheets, figures=project.figures + figures
        )
        return with_fits(widened, (empty.fit, *fits))
    if not used.issuperset(each.id for each in project.sheets):
        fits = tuple(_with_runs_on(fit, used) for fit in fits)
    project = replace(
        project,
        sheets=tuple(each for each in project.sheets if each.id in used),
        fits=fits,
        figures=tuple(each for each in project.figures if each.sheet in used),
    )
    key = shown or dataset.series.id, ""
    for place in sorted(places, key=lambda place: fits[place].id != dataset.fit.id):
        if key in fits[place].setup.places:
            return Dataset(project, place, fits[place].setup.places[key])
    return Dataset(project, min(places, key=lambda place: abs(place - dataset.place)))


def _with_runs_on(fit: Fit, sheets: set[str]) -> Fit:
    """Its past runs forget the members whose tables have gone."""
    parts = [run.only(lambda it: it.series.sheet in sheets) for run in fit.runs]
    kept, shown = tuple(filter(None, parts)), None if fit.shown is None else parts[fit.shown]
    if kept == fit.runs:
        return fit
    return replace(fit, runs=kept, shown=kept.index(shown) if shown else None)


def with_added(dataset: Dataset, added: Sequence[Dataset]) -> Dataset:
    """Each is a project of its own. Shows the first of them."""
    if not added:
        return dataset
    project = dataset.project
    fits = [
        fit
        for fit in project.fits
        if project.sheet(fit.setup.members[0].series.sheet).table.columns
    ]
    sheets, figures, first = list(project.sheets), list(project.figures), ""
    taken = {
        project.sheet(m.series.sheet).name for f in fits if not f.is_batch for m in f.setup.members
    }
    for each in map(with_new_ids, added):
        name = first_free(each.name or "Untitled", taken.__contains__, "{} ({})")
        taken.add(name)
        sheets.append(replace(each.sheet, name=name))
        figures += each.project.figures
        fits += each.project.fits
        first = first or each.series.id
    return with_fits(
        dataset.with_project(sheets=tuple(sheets), figures=tuple(figures)), fits, first
    )


def with_new_ids(dataset: Dataset) -> Dataset:
    """It may be a copy of something that the project has already."""
    fresh, sheet = cache(lambda _: new_id()), new_id()

    def moved(series: Series) -> Series:
        return replace(series, sheet=sheet, id=fresh(series.id))

    fits = dataset.with_each_series(moved, past=True).project.fits
    fits = tuple(replace(fit, id=fresh(fit.id)) for fit in fits)
    used = (it for page in dataset.pages.values() for it in references_in(page))
    own = {
        it: Reference(fresh(it.fit), fresh(it.series))
        for it in used
        if dataset.find((it.fit, it.series))
    }
    pages = {name: Succession(own).page(page) for name, page in dataset.pages.items()}
    figure = Figure(sheet, dataset.figure, pages)
    project = Project((replace(dataset.sheet, id=sheet),), fits, (figure,))
    return Dataset(project, dataset.place, dataset.index)


def without_members(dataset: Dataset, gone: Iterable[Dataset]) -> Dataset:
    """A fit that is left with one member shares nothing any more."""
    keys, fits = {each.key for each in gone}, []
    for place, fit in enumerate(dataset.project.fits):
        kept = [i for i, it in enumerate(fit.setup.members) if (fit.id, it.series.id) not in keys]
        setup = replace(fit.setup, members=tuple(fit.setup.members[index] for index in kept))
        if len(kept) == len(fit.setup.members):
            fits.append(fit)
        elif kept:
            last = own_fit(dataset.at(place, kept[0])).setup
            fits.append(replace(fit, setup=setup if len(kept) > 1 else last))
    own = [each for fit in fits if fit.id == dataset.fit.id for each in fit.setup.members]
    others = (each for fit in fits for each in fit.setup.members if not fit.is_batch)
    near = (each.series.id for each in (*own, *others) if each.series.sheet == dataset.sheet.id)
    return with_fits(dataset, fits, next(near, "") if dataset.key in keys else "")


def with_another_fit(dataset: Dataset) -> Dataset:
    """Of the same columns, with a range and a model of its own to come. It is on show."""
    series = replace(dataset.series, fit_range=None, second_range=None, id=new_id())
    dataset = dataset if dataset.member.name else _named(dataset, numbered_name(dataset))
    name = numbered_name(dataset)
    method = replace(ModelSetup(), solver=dataset.model.solver)
    fit = Fit(FitSetup((Member(series, name, free_look(dataset)),), method))
    return with_fits(dataset, beside(dataset, fit), series.id)


def _named(dataset: Dataset, name: str) -> Dataset:
    """With the further Y columns that go by the same name."""
    old = dataset.member.name
    alike = {each.member for each in (dataset, *dataset.further) if each.member.name == old}
    members = (replace(it, name=name) if it in alike else it for it in dataset.setup.members)
    return dataset.with_setup(members=tuple(members))


def numbered_name(dataset: Dataset) -> str:
    taken = _names(dataset)
    return next(name for number in count(1) if (name := f"Fit {number}") not in taken)


def beside(dataset: Dataset, fit: Fit) -> tuple[Fit, ...]:
    """The project's fits, with this one after the last of the table's."""
    last = max(each.place for each in dataset.of_table)
    return (*dataset.project.fits[: last + 1], fit, *dataset.project.fits[last + 1 :])


def free_look(dataset: Dataset) -> int:
    taken = {each.member.look for each in (dataset, *dataset.on_table)}
    return next(look for look in count() if look not in taken)


def free_name(dataset: Dataset, wanted: str) -> str:
    """For another fit of this table."""
    return first_free(wanted, _names(dataset).__contains__, "{} ({})")


def _names(dataset: Dataset) -> set[str]:
    return {each.member.name for each in dataset.of_table}


def with_table_name(dataset: Dataset, name: str) -> Dataset:
    """Raises ``InputError``."""
    name = " ".join(name.split())
    if not name or name == dataset.name:
        return dataset
    if any(each.name == name for each in dataset.datasets):
        raise InputError(f"Another table is already called “{name}”.")
    return dataset.with_sheet(name=name)


def with_fit_name(dataset: Dataset, name: str) -> Dataset:
    """Raises ``InputError``."""
    name = " ".join(name.split())
    if not name or name == dataset.member.name:
        return dataset
    if name in _names(dataset):
        raise InputError(f"Another fit of this table is already called “{name}”.")
    return _named(dataset, name)


def with_overlay(dataset: Dataset, overlay: bool) -> Dataset:
    return dataset if overlay == dataset.project.overlay else dataset.with_project(overlay=overlay)
