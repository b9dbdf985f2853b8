"""Gives the columns that a model's lines are named after to that model, as its outputs."""

from dataclasses import replace

from curvewright.data.table import Role
from curvewright.models.catalogue import written_out
from curvewright.models.language.outputs import outputs_among
from curvewright.project import inputs
from curvewright.project.complex_series import SECOND_PARTS
from curvewright.project.dataset import Dataset
from curvewright.project.edits import project_edits
from curvewright.project.edits.complex_edits import with_complex_followed
from curvewright.project.edits.response_edits import with_responses_followed
from curvewright.project.state import ModelSetup
from curvewright.project.table.computed import sigma_columns

_OF_Y = (Role.Y, Role.REPLICATE, Role.OUTPUT, Role.SIGMA_Y, *SECOND_PARTS)


def with_model_followed(dataset: Dataset, model: ModelSetup) -> Dataset:
    return with_outputs_followed(dataset, dataset.with_model(model))


def with_outputs_followed(before: Dataset, dataset: Dataset) -> Dataset:
    """After an edit of the formula or the members, on each table of the fit. A column that the
    user has taken out stays out."""
    dataset = with_complex_followed(dataset)
    by_table = {each.series.sheet: each.key for each in (*dataset.members[::-1], dataset)}
    shown = dataset.key
    for key in by_table.values():
        if (each := dataset.find(key)) is not None:
            earlier = before.find(key) or each.with_model(ModelSetup())
            if earlier.model.formula != each.model.formula:
                dataset = _with_named_outputs(earlier, with_responses_followed(earlier, each))
    return with_complex_followed(dataset.find(shown) or dataset)


def _with_named_outputs(before: Dataset, dataset: Dataset) -> Dataset:
    free = (Role.NONE, Role.Y, Role.FURTHER_Y, Role.OUTPUT, *SECOND_PARTS)
    pairs = zip(dataset.table.columns, dataset.roles, strict=True)
    columns = [each.name for each, role in pairs if each.is_numeric and role in free]
    named, known = (
        outputs_among(written_out(it.model.formula), columns) for it in (dataset, before)
    )
    series, had = dataset.series, dataset.series.named(Role.OUTPUT)
    if not named:
        alone = _with_outputs(dataset, series.measured[:1]) if had else dataset
        # A formula that cannot be read may only have a slip of the fingers in it.
        is_meant = had and (not dataset.model.formula.strip() or inputs.parameters_of(alone))
        return alone if is_meant else dataset
    wanted = tuple(name for name in named if name in series.measured or name not in known)
    taken = [each for each in dataset.siblings if each.series.id not in dataset.in_every_group]
    is_as_wanted = set(wanted) == {*series.named(Role.Y), *had}
    if not wanted or (is_as_wanted and (known or not taken)):
        return dataset
    return _with_outputs(
        project_edits.without_members(dataset, taken) if taken else dataset, wanted
    )


def _with_outputs(dataset: Dataset, names: tuple[str, ...]) -> Dataset:
    old, first = dataset.series.roles, names[0]
    sigma = sigma_columns(dataset).get(first)
    roles = {name: role for name, role in old.items() if role not in _OF_Y}
    if old.get(first) == Role.Y:
        sigma = next(iter(dataset.series.named(Role.SIGMA_Y)), None)
        roles |= dict.fromkeys(dataset.series.named(Role.REPLICATE), Role.REPLICATE)
    roles |= {first: Role.Y} | dict.fromkeys(names[1:], Role.OUTPUT)
    roles |= {sigma: Role.SIGMA_Y} if sigma else {}
    # A pinned fit of the same series keeps the outputs of its own model.
    alike = dataset.in_every_group
    members = (
        replace(it, series=replace(it.series, roles=roles)) if it.series.id in alike else it
        for it in dataset.setup.members
    )
    return dataset.with_setup(members=tuple(members))
