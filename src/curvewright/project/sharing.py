"""Keeps the data sets of a global fit in step, and fits them.

They have one formula, solver and set of ties, and one setting for each shared parameter. Each
carries a stamp of them all, so that a change to any one puts every share out of date.
"""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.fitting.monitor import CancelFlag, ProgressCallback
from curvewright.fitting.result import FitError
from curvewright.models import catalogue
from curvewright.models.language.rewriting import on_one_line
from curvewright.project import inputs
from curvewright.project.edits import fit_edits
from curvewright.project.edits.column_edits import x_names
from curvewright.project.state import Dataset, Document, FitRecord, Sharing
from curvewright.project.table.renaming import model_for_columns


def members_of(document: Document) -> list[int]:
    """The data sets that are fitted together. Empty if there is no global fit."""
    return [index for index, each in enumerate(document.datasets) if each.shared]


def ticked(dataset: Dataset) -> tuple[str, ...]:
    """The parameters that it offers to share. With none of them in its formula, it sits out."""
    try:
        names = inputs.model_of(dataset).parameters if dataset.sharing else ()
    except InputError:
        return ()
    return tuple(name for name in names if dataset.sharing and name in dataset.sharing.names)


def restamped(document: Document) -> Document:
    taking_part = {i: names for i, each in enumerate(document.datasets) if (names := ticked(each))}
    alone = (replace(document.datasets[index], sharing=None) for index in taking_part)
    parts = [*map(inputs.fingerprint, alone), *map(" ".join, taking_part.values())]
    stamp = hashlib.sha1("\n".join(parts).encode(), usedforsecurity=False).hexdigest()
    datasets = list(document.datasets)
    for index, each in enumerate(datasets):
        if each.sharing is not None:
            names = taking_part.get(index, ()) if len(taking_part) > 1 else ()
            sharing = Sharing(each.sharing.names, names, stamp if names else "")
            datasets[index] = each if sharing == each.sharing else replace(each, sharing=sharing)
    return replace(document, datasets=tuple(datasets))


def with_edited(document: Document, edited: Dataset) -> Document:
    """The active data set has changed. What it has in common with others changes in them too."""
    before, document = document.dataset, document.with_dataset(edited)
    if edited.sharing is None and before.sharing is None:
        return document
    if ticked(edited) and (edited.model, edited.errors) != (before.model, before.errors):
        datasets = tuple(
            _following(each, edited) if each is not edited and ticked(each) else each
            for each in document.datasets
        )
        document = replace(document, datasets=datasets)
    is_same = inputs.fingerprint(edited) == inputs.fingerprint(before)
    document = document if is_same else restamped(document)
    return document if edited.record is before.record else _showing_one_fit(document)


def _showing_one_fit(document: Document) -> Document:
    """Going back to a past global fit in one member goes back to it in them all."""
    whole = inputs.current_result(document.dataset)
    if whole is None or whole.joint is None:
        return document
    datasets = list(document.datasets)
    for index in set(members_of(document)) - {document.active}:
        member = datasets[index]
        wanted = (inputs.fingerprint(member), repr(whole.chi2))
        for place, each in enumerate(member.fits):
            if (each.fingerprint, repr(each.result.chi2)) == wanted:
                move = fit_edits.with_missing_values if whole.failed else fit_edits.with_values
                datasets[index] = move(replace(member, shown_fit=place), each.result.values)
    return replace(document, datasets=tuple(datasets))


def _following(member: Dataset, leader: Dataset) -> Dataset:
    """Its own parameters keep their settings, so that each can be locked at a value of its own."""
    model = model_for_columns(leader.model, x_names(leader), x_names(member))
    shared = ticked(leader)
    is_new = bool(model.entry) and model.entry != member.model.entry
    parameters = {} if is_new else dict(member.model.parameters)
    for name, setting in model.parameters.items():
        is_tied = setting.tie or member.model.parameter(name).tie
        if name in shared or is_tied or (name not in parameters and setting.fixed):
            parameters[name] = setting
        elif name not in parameters:
            parameters[name] = replace(setting, value=None, measured=None)
    model = replace(model, parameters=parameters)
    errors = replace(member.errors, rescale=leader.errors.rescale, loss=leader.errors.loss)
    if (model, errors) == (member.model, member.errors):
        return member
    return replace(member, model=model, errors=errors)


def with_shared(document: Document, name: str, is_shared: bool) -> Document:
    """The first tick brings in those that are like the active one. Raises ``InputError``."""
    leader = document.dataset
    if leader.sharing is None and (others := members_of(document)):
        first = document.datasets[others[0]]
        if not _has_model_of(leader, first):
            raise InputError(
                f"A project has one global fit, and {first.name} is in one with another model. "
                "Untick Shared there, or tick this data set in the Data sets tab to join it."
            )
        document = with_member(document, document.active, True)
        leader = document.dataset
    names = [each for each in ticked(leader) if each != name] + [name] * is_shared
    members = {index for index, each in enumerate(document.datasets) if each.sharing}
    if not members - {document.active}:
        members = _like_active(document)
    return _regrouped(document, leader, {*members, document.active}, names)


def with_member(document: Document, index: int, is_member: bool) -> Document:
    sharers = [each for each in (document.dataset, *document.datasets) if ticked(each)]
    if not sharers:
        raise InputError("First tick Shared beside a parameter, in the Model panel.")
    members = {place for place, each in enumerate(document.datasets) if ticked(each)}
    members = members | {index} if is_member else members - {index}
    return _regrouped(document, sharers[0], members, ticked(sharers[0]))


def with_model_for_all(document: Document) -> Document:
    """The active data set's model, locks and limits go to all that are like it and fitted alone."""
    leader, datasets = document.dataset, list(document.datasets)
    for index, each in open_to_model(document).items():
        model = model_for_columns(leader.model, x_names(leader), x_names(each))
        if inputs.fingerprint(moved := replace(each, model=model)) != inputs.fingerprint(each):
            datasets[index] = replace(moved, sharing=None)
    is_same = all(a is b for a, b in zip(datasets, document.datasets, strict=True))
    return document if is_same else replace(document, datasets=tuple(datasets))


def open_to_model(document: Document) -> dict[int, Dataset]:
    """The others that are like the active one, and fitted alone."""
    able = _able(document).items()
    return {i: each for i, each in able if not each.unlike(document.dataset) and not each.shared}


def _able(document: Document) -> dict[int, Dataset]:
    """The others that the active one's model could be fitted to."""
    variables = len(x_names(document.dataset))
    return {
        index: each
        for index, each in enumerate(document.datasets)
        if index != document.active and len(x_names(each)) == variables and Role.Y in each.roles
    }


def _like_active(document: Document) -> set[int]:
    """Those that have its model or have not been fitted, or else all that could be."""
    leader, able = document.dataset, _able(document)
    in_kind = {index for index, each in able.items() if not each.unlike(leader)} or set(able)
    same = {i for i in in_kind if not able[i].fits or _has_model_of(able[i], leader)}
    return same or in_kind


def _has_model_of(dataset: Dataset, other: Dataset) -> bool:
    theirs = model_for_columns(other.model, x_names(other), x_names(dataset))
    return (
        len({"".join(on_one_line(each.formula).split()) for each in (dataset.model, theirs)}) == 1
    )


def _check_units(members: Sequence[Dataset]) -> None:
    """One number cannot be a time in seconds here and in milliseconds there."""
    seen: dict[str, tuple[str, str]] = {}
    for member in members:
        # Per second and per millisecond differ, even if Y has no unit.
        units = inputs.known_units_of(member, inputs.model_of(member), missing="")
        for name in filter(units.get, member.shared):
            unit, where = seen.setdefault(name, (units[name], member.name))
            if unit != units[name]:
                raise FitError(
                    f"{name} cannot be shared: it is in {unit} in {where}, and in {units[name]} "
                    f"in {member.name}. Convert a column with a formula, so that the units agree."
                )


def _regrouped(
    document: Document, leader: Dataset, members: Collection[int], names: Sequence[str]
) -> Document:
    sharing = Sharing(tuple(names)) if names else None
    leader = replace(leader, sharing=sharing)
    datasets = []
    for index, each in enumerate(document.datasets):
        if sharing and index in members:
            datasets.append(replace(_following(each, leader), sharing=sharing))
        else:
            datasets.append(replace(each, sharing=None) if each.sharing else each)
    return restamped(replace(document, datasets=tuple(datasets)))


def fitted(
    document: Document,
    solver: str | None = None,
    progress: ProgressCallback | None = None,
    cancelled: CancelFlag | None = None,
) -> list[FitRecord]:
    """One record for each member. The active data set must be one. Raises ``InputError``."""
    from curvewright.fitting.run import run

    places = members_of(document)
    members, requests = [document.datasets[index] for index in places], {}
    for member in members:
        if Role.FURTHER_Y in member.roles:
            raise FitError(
                f"{member.name} has several Y columns, and a global fit takes one from each data "
                "set. Use Data ▸ Data Sets ▸ Split the Y Columns into Data Sets."
            )
        try:
            request = inputs.request_of(member)
        except FitError as error:
            raise error.about(member.name, member is document.dataset) from error
        if catalogue.depends_on_data(member.model.formula):
            request = replace(request, model=inputs.model_of(members[0]))
        requests[member.name] = replace(request, solver=solver or document.dataset.model.solver)
    _check_units(members)
    whole = run(requests, progress, cancelled, places.index(document.active))
    return [inputs.record_of(member, whole.results[member.name]) for member in members]


def with_fits(document: Document, records: Sequence[FitRecord]) -> Document:
    """Records that no longer match the members are dropped."""
    places, datasets = members_of(document), list(document.datasets)
    if [inputs.fingerprint(datasets[i]) for i in places] != [e.fingerprint for e in records]:
        return document
    for index, record in zip(places, records, strict=True):
        datasets[index] = fit_edits.with_fit(datasets[index], record)
    return replace(document, datasets=tuple(datasets))
