"""Brings whatever follows a fit up to date: tables of results, and columns that use a fit.

While a fit is out of date, the cells that follow it are empty. So nothing can show or export them
as current, and the fits that rest on them are out of date by their own fingerprints.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from curvewright.errors import InputError
from curvewright.pacing import let_others_run
from curvewright.project import error_inputs, runs
from curvewright.project.dataset import Dataset
from curvewright.project.edits.group_edits import with_labels_followed
from curvewright.project.results import copies, listings
from curvewright.project.results.rows import member_row
from curvewright.project.state import Run, Sheet
from curvewright.project.table import computed, fit_columns


def _follows(sheet: Sheet) -> bool:
    return bool(sheet.listing or sheet.links or sheet.waiting or sheet.contexts)


def _followers(dataset: Dataset) -> Iterator[tuple[int, int]]:
    """The place of one member on each table that follows a fit."""
    left = {sheet.id for sheet in dataset.project.sheets if _follows(sheet)}
    for place, fit in enumerate(dataset.project.fits if left else ()):
        for index, member in enumerate(() if fit.is_batch else fit.setup.members):
            if member.series.sheet in left:
                left.remove(member.series.sheet)
                yield place, index


def refreshed(dataset: Dataset) -> Dataset:
    """The same object if nothing had to change. It fits nothing: see ``in_order`` for that."""
    followers, now = list(_followers(dataset)), dataset
    # Emptied cells put further fits out of date, and no chain is longer than there are fits.
    for _ in range(len(dataset.project.fits) + 1 if followers else 0):
        project = now.project
        for places in followers:
            now = _renewed(now.at(*places))
        if now.project is project:
            break
    return dataset if now.project is dataset.project else now.at(dataset.place, dataset.index)


def _renewed(dataset: Dataset) -> Dataset:
    dataset, waiting = listings.renewed(dataset) if dataset.sheet.listing else (dataset, {})
    dataset = fit_columns.recomputed(dataset)
    if dataset.sheet.contexts and (now := computed.with_contexts(dataset)) is not dataset:
        try:
            dataset = with_labels_followed(dataset, computed.refreshed(now))
        except InputError as error:  # The edit was of another table, and must not be refused.
            dataset, waiting = (
                computed.emptied(dataset),
                dict.fromkeys(dataset.computed, str(error)),
            )
    for name in dataset.computed if dataset.sheet.links or dataset.sheet.tables else ():
        if reason := fit_columns.absence_of(dataset, name):
            waiting[name] = reason
    for name in dataset.computed if waiting else ():
        if causes := sorted(computed.ancestors_of(dataset, name) & waiting.keys()):
            waiting.setdefault(name, waiting[causes[0]])
    return dataset if waiting == dataset.sheet.waiting else dataset.with_sheet(waiting=waiting)


def prepared(dataset: Dataset, run: Run) -> Run:
    """Does the slow part of listing its results ahead, on the thread that has made the run."""
    if any(it.listing and dataset.fit.id in it.listing.fits for it in dataset.project.sheets):
        for member in runs.with_run(dataset, run).members:
            let_others_run()
            member_row(member, "")
    return run


def sources_of(dataset: Dataset) -> set[str]:
    """The ids of the fits that the columns of its own fit follow directly."""
    found: set[str] = set()
    used: dict[Sheet, tuple[Dataset, set[str]]] = {}
    for each in dataset.members if any(map(_follows, dataset.project.sheets)) else ():
        if _follows(each.sheet) and not each.fit.is_batch:
            names = used.setdefault(each.sheet, (each, set()))[1]
            names.update(each.series.roles, (it.name for it in error_inputs.companions(each)))
    for sheet, (each, names) in used.items():
        names.update(*(computed.ancestors_of(each, name) for name in names))
        found.update(*(fit_columns.fits_of(each, name) for name in names))
        if sheet.listing and names & sheet.copied:
            found.update(it.fit.id for it in copies.members_listed(each, sheet.listing))
    return found


def _sources(dataset: Dataset) -> dict[str, set[str]]:
    return {fit.id: sources_of(dataset.at(at)) for at, fit in enumerate(dataset.project.fits)}


def in_order(dataset: Dataset) -> list[str]:
    """The ids of all the fits, each after those that it follows. Raises ``InputError``."""
    places = {fit.id: place for place, fit in enumerate(dataset.project.fits)}
    try:
        order = TopologicalSorter(_sources(dataset)).static_order()
        return [each for each in order if each in places]
    except CycleError as error:
        title = dataset.at(places[error.args[1][0]]).title
        raise InputError(
            f"The fit of {title} would then rest on its own results. "
            "A column that follows from it needs another fit."
        ) from error


def check_circles(dataset: Dataset) -> None:
    """Raises ``InputError`` if a fit uses a column that follows from that same fit."""
    if any(map(_follows, dataset.project.sheets)):
        in_order(dataset)


def check_edit(before: Dataset, after: Dataset) -> None:
    """Raises ``InputError`` if it closes a circle, or changes cells that follow a fit."""
    earlier = {sheet.id: sheet for sheet in before.project.sheets if sheet.listing}
    for sheet in after.project.sheets if earlier else ():
        old = earlier.get(sheet.id)
        if old and old.listing is sheet.listing and old is not sheet:
            listings.check_untouched(old, sheet)
    check_circles(after)


def awaited(dataset: Dataset) -> set[str]:
    """The ids of the fits that any empty cells of its table wait for, however far back."""
    sheet, sources = dataset.sheet, _sources(dataset) if dataset.sheet.waiting else {}
    found = {
        *(sheet.listing.fits if sheet.listing else ()),
        *(it.fit for it in sheet.links.values()),
    }
    found &= sources.keys()
    while more := {each for fit in found for each in sources.get(fit, ())} - found:
        found |= more
    return found


def is_waiting(dataset: Dataset) -> bool:
    """Whether its fit lacks points until another has been run."""
    members = dataset.members if any(it.waiting for it in dataset.project.sheets) else ()
    return any(each.sheet.waiting.keys() & each.series.roles.keys() for each in members)
