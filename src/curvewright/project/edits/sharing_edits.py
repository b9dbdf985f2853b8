"""Brings fits together into a global one, and parts them again. Each keeps its own formula."""

from collections.abc import Sequence
from dataclasses import replace

from curvewright.analysis.settings import AnalysisSetup, Definition
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.models.language.rewriting import on_one_line
from curvewright.project import fingerprints, inputs, runs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits, project_edits
from curvewright.project.edits.output_edits import with_model_followed, with_outputs_followed
from curvewright.project.state import Fit, Member, ModelSetup
from curvewright.project.table.renaming import model_for_columns


def with_shared(dataset: Dataset, name: str, is_shared: bool) -> Dataset:
    """The first tick in a fit of one member brings in the others that have the parameter."""
    before, model = inputs.ticked(dataset), dataset.model
    names = (
        *(each for each in dataset.setup.shared if each != name),
        *([name] if is_shared else []),
    )
    if not before and len(dataset.setup.members) > 1:
        dataset = _with_own_values(dataset)
    if not set(names).intersection([*before, name] if is_shared else before):
        return _parted(dataset)
    # A parameter that is shared no more starts from the value that it had.
    members = tuple(
        replace(each, parameters={n: it for n, it in each.parameters.items() if n != name})
        for each in dataset.setup.members
    )
    common = {**dataset.setup.model.parameters, name: model.parameter(name)}
    dataset = dataset.with_setup(
        shared=names, members=members, model=replace(dataset.setup.model, parameters=common)
    )
    return joined(dataset, _likely_partners(dataset, name)) if len(members) == 1 else dataset


def _with_own_values(dataset: Dataset) -> Dataset:
    """Members that were fitted apart start from their own results."""

    def with_values(each: Dataset) -> Member:
        result = fingerprints.current_result(each)
        values = {} if result is None or result.failed else result.values
        own = {n: replace(each.model.parameter(n), value=value) for n, value in values.items()}
        return replace(each.member, parameters=own)

    return dataset.with_setup(members=tuple(map(with_values, dataset.members)))


def _likely_partners(dataset: Dataset, name: str) -> list[Dataset]:
    """Single fits with this parameter free or with no model yet, in the same units if any are."""

    def could_share(other: Dataset) -> bool:
        if not other.model.formula.strip():
            return len(other.variables) == len(dataset.variables)
        own, theirs = dataset.model.parameter(name), other.model.parameter(name)
        is_held = theirs.tie or (theirs.fixed and theirs != own)
        return name in inputs.parameters_of(other) and not is_held

    seen, able = {dataset.series.id}, []
    for other in dataset.datasets:
        # A later fit of the same series is there to be compared, and its points would count twice.
        is_first = other.series.id not in seen
        seen.add(other.series.id)
        is_free = is_first and not other.setup.shared and _is_peer(other, dataset)
        if is_free and other.column(Role.Y) and could_share(other):
            able.append(other)
    return [each for each in able if not each.unlike(dataset)] or able


def _is_peer(other: Dataset, dataset: Dataset) -> bool:
    """A table of results is not to be swept into the fit that it follows."""
    return (other.sheet.listing is None) == (dataset.sheet.listing is None)


def with_membership(dataset: Dataset, other: Dataset, is_member: bool) -> Dataset:
    """Of the fit on show. Raises ``InputError``."""
    if not (shared := inputs.ticked(dataset)):
        raise InputError("First tick Shared beside a parameter, in the Model panel.")
    if is_member == (other.place == dataset.place):
        return dataset
    if not is_member:
        if len(dataset.setup.members) == 1:
            return _parted(dataset)
        left = project_edits.without_members(dataset, [other])
        fits = (
            *left.project.fits[: other.place + 1],
            _own_fit(other),
            *left.project.fits[other.place + 1 :],
        )
        return project_edits.with_fits(dataset, fits)
    if (other.series.id, "") in dataset.setup.places:
        raise InputError(f"The points of {other.title} are in this fit already.")
    if other.model.formula.strip() and set(shared).isdisjoint(inputs.parameters_of(other)):
        raise InputError(
            f"The formula of {other.title} has no {' or '.join(shared)} to share. "
            "Use that name in it."
        )
    return joined(dataset, [other])


def joined(dataset: Dataset, others: Sequence[Dataset]) -> Dataset:
    if not others:
        return dataset
    order = {each.series.id: place for place, each in reversed(list(enumerate(dataset.datasets)))}
    members = [*dataset.setup.members, *(_with_settings(each, dataset) for each in others)]
    members.sort(key=lambda each: order[each.series.id])
    past = dict.fromkeys(run for each in (*others, dataset) for run in each.fit.runs)
    kept = tuple(past) if len(past) <= runs.MOST_RUNS * len(members) else runs.latest([*past])
    shown = kept.index(dataset.fit.run) if dataset.fit.run in kept else None
    setup, analyses = replace(dataset.setup, members=tuple(members)), _analyses_of(dataset, others)
    whole = replace(dataset.fit, setup=setup, runs=kept, shown=shown, analyses=analyses)
    left = project_edits.without_members(dataset, others).project.fits
    before, dataset = (
        dataset,
        project_edits.with_fits(dataset, (whole if it.id == whole.id else it for it in left)),
    )
    dataset, errors = with_outputs_followed(before, dataset), dataset.errors
    return fit_edits.with_errors(
        dataset, rescale=errors.rescale, loss=errors.loss, weights=errors.weights
    )


def _with_settings(other: Dataset, leader: Dataset) -> Member:
    """A reading that was typed for its calibration, say, stays its own."""
    own, common = (
        replace(each.analyses, derived=(), asked=(), accepted=()) for each in (other, leader)
    )
    is_special = own not in (AnalysisSetup(), common)
    return replace(as_member(other, leader), analyses=own if is_special else None)


def _analyses_of(dataset: Dataset, others: Sequence[Dataset]) -> AnalysisSetup:
    """Its settings, with the quantities and the analyses that the others bring."""
    setups = dict.fromkeys(each.analyses for each in (dataset, *others))
    derived: dict[str, Definition] = {}
    for definition in (each for setup in setups for each in setup.derived):
        derived.setdefault(definition.name, definition)
    asked = dict.fromkeys(each for setup in setups for each in setup.asked)
    accepted = {each.name: each for setup in reversed(setups) for each in setup.accepted}
    return replace(
        dataset.fit.analyses,
        derived=tuple(derived.values()),
        asked=tuple(asked),
        accepted=tuple(accepted.values()),
    )


def as_member(other: Dataset, leader: Dataset) -> Member:
    """With no formula it takes the leader's. Its own settings stay, but for those now shared."""
    common = leader.with_member(formula=None, parameters={}).model
    own = other.model if other.model.formula.strip() else _unguessed(leader.model)
    parameters = {n: it for n, it in own.parameters.items() if n not in leader.setup.shared}
    # What it has not set is not to be filled in from the leader.
    blank = {
        n: ModelSetup().parameter(n) for n in common.parameters if n not in leader.setup.shared
    }
    member = replace(other.member, parameters=blank | parameters, formula=None)
    if not other.model.formula.strip() or _is_same_formula(other, common, leader.variables):
        return member
    return replace(member, formula=own.formula, entry=own.entry, variables=other.variables)


def _unguessed(model: ModelSetup) -> ModelSetup:
    own = model.parameters.items()
    free = {n: replace(it, value=None, measured=None) for n, it in own if not it.fixed}
    return replace(model, parameters={**model.parameters, **free})


def _is_same_formula(dataset: Dataset, model: ModelSetup, variables: Sequence[str]) -> bool:
    theirs = model_for_columns(model, variables, dataset.variables)
    ties = (
        {n: it.tie for n, it in each.parameters.items() if it.tie}
        for each in (dataset.model, theirs)
    )
    texts = {"".join(on_one_line(each.formula).split()) for each in (dataset.model, theirs)}
    return len(texts) == 1 and next(ties) == next(ties)


def with_own_formula(dataset: Dataset, is_own: bool) -> Dataset:
    """Whether an edit of this member's formula is for it alone. If not, it takes the others'."""
    if is_own == has_own_formula(dataset):
        return dataset
    if is_own:
        return dataset.with_own_formula()
    others = [each for each in dataset.members if each is not dataset]
    if others and all(each.member.formula is not None for each in others):
        common = others[0].with_member(formula=None).with_model(others[0].model)
        dataset = common.at(dataset.place, dataset.index)
    return dataset.with_member(formula=None)


def has_own_formula(dataset: Dataset) -> bool:
    """The fit's formula is a member's own too, if no other has it."""
    following = sum(each.formula is None for each in dataset.setup.members)
    return dataset.member.formula is not None or following == 1


def _parted(dataset: Dataset) -> Dataset:
    """Each member gets a fit of its own, but Y columns of one table that are set up alike."""
    groups: dict[object, list[Dataset]] = {}
    for each in dataset.members:
        series, model = each.series, each.model
        held = [(name, it.without_guess) for name, it in sorted(model.parameters.items())]
        excluded = None if series.excluded is None else series.excluded.tobytes()
        key = (
            series.sheet,
            each.variables,
            bool(series.named(Role.Y)),
            each.member.name,
            model.formula,
            *held,
            series.ranges,
            series.errors,
            excluded,
            tuple(series.named(Role.GROUP)),
        )
        groups.setdefault(key, []).append(each)
    parts = []
    for group in groups.values():
        is_shown = dataset in group
        fit = _own_fit(dataset if is_shown else group[0], [each.member for each in group])
        parts.append(replace(fit, id=dataset.fit.id) if is_shown else fit)
    fits = dataset.project.fits
    return project_edits.with_fits(
        dataset, (*fits[: dataset.place], *parts, *fits[dataset.place + 1 :])
    )


def _own_fit(dataset: Dataset, members: Sequence[Member] = ()) -> Fit:
    """With its own part of the past runs."""
    fit = project_edits.own_fit(dataset, members)
    own = (run for run in dataset.fit.runs if run.record_of(dataset.member))
    parts = (run.only(lambda it: it.key in fit.setup.places) for run in own)
    past = runs.latest([*filter(None, parts)])
    return replace(fit, runs=past, shown=len(past) - 1 if past else None)


def with_model_for_blanks(dataset: Dataset) -> Dataset:
    """Its model, locks and limits go to every fit that is like it and has no model yet."""
    whole = dataset
    for key in [each.key for each in without_model(dataset)]:
        # A further Y may have become an output of the member before it.
        if (other := whole.find(key)) is not None:
            own = model_for_columns(dataset.model, dataset.variables, other.variables)
            whole = with_model_followed(other, own)
    return whole.at(dataset.place, dataset.index)


def without_model(dataset: Dataset) -> list[Dataset]:
    """The others that could take its model, and have none."""
    return [
        each
        for each in dataset.datasets
        if not each.model.formula.strip() and each.column(Role.Y) and _is_peer(each, dataset)
        if len(each.variables) == len(dataset.variables) and not each.unlike(dataset)
    ]
