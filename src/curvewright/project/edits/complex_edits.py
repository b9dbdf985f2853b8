"""Keeps the two parts of a complex quantity together."""

from curvewright.data.roles import guess_pair
from curvewright.data.table import Role
from curvewright.project.complex_series import SECOND_PARTS as SECOND_PARTS
from curvewright.project.complex_series import as_modelled, second_part
from curvewright.project.dataset import Dataset


def second_part_of(dataset: Dataset, name: str) -> dict[str, Role]:
    """The role of the column that the titles make this one's imaginary part or phase, if any."""
    pair = guess_pair(dataset.table, name)
    return {pair.second.name: pair.role} if pair else {}


def with_second_part_followed(before: Dataset, dataset: Dataset) -> Dataset:
    """Another Y has its own imaginary part or phase. Failing that, the user's choice stays."""
    old, new = (each.series.named(Role.Y) for each in (before, dataset))
    if old == new or not new:
        return dataset
    had, wanted = second_part(dataset.series), second_part_of(dataset, new[0])
    is_taken = any(name in dataset.series.roles and name not in had for name in wanted)
    wanted = {} if is_taken or dataset.series.named(Role.OUTPUT) else wanted
    if wanted or (old and had == second_part_of(dataset, old[0])):
        others = {name: role for name, role in dataset.series.roles.items() if name not in had}
        dataset = dataset.with_y_series(roles=others | wanted)
    return with_complex_followed(dataset)


def with_complex_followed(dataset: Dataset) -> Dataset:
    """After an edit of the roles."""
    setup = as_modelled(dataset.setup)
    return dataset if setup is dataset.setup else dataset.with_fit(setup=setup)
