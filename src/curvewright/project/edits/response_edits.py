"""Gives the role Response to the columns that a formula convolves with."""

from curvewright.data.table import Role
from curvewright.models.language.outputs import responses_among
from curvewright.project.dataset import Dataset


def with_responses_followed(before: Dataset, dataset: Dataset) -> Dataset:
    """After an edit of the formula. A column that the user has taken out stays out."""
    pairs = zip(dataset.table.columns, dataset.roles, strict=True)
    free = {it.name: role for it, role in pairs if it.is_numeric and role in (Role.NONE, Role.Y)}
    named, known = (responses_among(it.model.formula, ["", *free]) for it in (dataset, before))
    roles = {name: Role.RESPONSE for name in named if name not in known and len(free) > 1}
    if any(free[name] == Role.Y for name in roles):
        # A table of t, lamp and counts opens with the lamp as Y.
        if not (others := [name for name in free if name not in named]):
            return dataset
        roles[others[0]] = Role.Y
    return dataset.with_y_series(roles={**dataset.series.roles, **roles}) if roles else dataset
