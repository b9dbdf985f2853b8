"""Keeps the two parts of a complex quantity together, and fits both if the model is complex."""

from dataclasses import replace

from curvewright.data.roles import guess_pair
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.models import catalogue
from curvewright.models.measured import COMPLEX
from curvewright.project.dataset import Dataset
from curvewright.project.state import Series

SECOND_PARTS = (Role.IMAGINARY, Role.PHASE)


def second_part_of(dataset: Dataset, name: str) -> dict[str, Role]:
    """The role of the column that the titles make this one's imaginary part or phase, if any."""
    pair = guess_pair(dataset.table, name)
    return {pair.second.name: pair.role} if pair else {}


def _second_part(series: Series) -> dict[str, Role]:
    return {name: role for name, role in series.roles.items() if role in SECOND_PARTS}


def with_second_part_followed(before: Dataset, dataset: Dataset) -> Dataset:
    """Another Y has its own imaginary part or phase. Failing that, the user's choice stays."""
    old, new = (each.series.named(Role.Y) for each in (before, dataset))
    if old == new or not new:
        return dataset
    had, wanted = _second_part(dataset.series), second_part_of(dataset, new[0])
    is_taken = any(name in dataset.series.roles and name not in had for name in wanted)
    wanted = {} if is_taken or dataset.series.named(Role.OUTPUT) else wanted
    if wanted or (old and had == second_part_of(dataset, old[0])):
        others = {name: role for name, role in dataset.series.roles.items() if name not in had}
        dataset = dataset.with_y_series(roles=others | wanted)
    return with_complex_followed(dataset)


def with_complex_followed(dataset: Dataset) -> Dataset:
    """After an edit of the formula or the roles. The other fits of the same points are left."""
    members = dataset.setup.members
    if not any(each.series.is_complex or _second_part(each.series) for each in members):
        return dataset
    edited = list(members)
    for index, each in enumerate(dataset.members):
        is_complex = bool(_second_part(each.series)) and _has_complex_model(each)
        if is_complex != each.series.is_complex:
            edited[index] = replace(each.member, series=replace(each.series, is_complex=is_complex))
    return dataset if tuple(edited) == members else dataset.with_setup(members=tuple(edited))


def _has_complex_model(dataset: Dataset) -> bool:
    """A formula with a mistake leaves things as they are."""
    for measured in (replace(COMPLEX, names=COMPLEX.names[:1]), COMPLEX):
        try:
            catalogue.resolve(dataset.model.formula, dataset.variables or ["x"], measured=measured)
        except InputError:
            continue
        return measured is COMPLEX
    return dataset.series.is_complex
