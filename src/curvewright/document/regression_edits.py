"""Edits for regression: a family's degree, the penalty, and the points that are held out."""

from dataclasses import replace

from curvewright.data.table import Role
from curvewright.document import column_edits, edits
from curvewright.document.state import Dataset, HoldOut
from curvewright.models import catalogue, families


def with_member(dataset: Dataset, family: str, number: int) -> Dataset:
    """The polynomial of this degree, say. Locks and limits stay where a name keeps its meaning."""
    entry = catalogue.find(f"{family}{number}")
    assert entry is not None
    changed = edits.with_entry(dataset, entry)
    if not dataset.model.entry.startswith((family, "cubic")):
        return changed
    kept = {
        name: each if each.fixed else replace(each, value=None)
        for name, each in dataset.model.parameters.items()
    }
    return replace(changed, model=replace(changed.model, parameters=kept))


def spare_columns(dataset: Dataset) -> list[int]:
    """Those that hold numbers and have no use yet, not even as another column's errors."""
    errors = {column_edits.sigma_column(dataset, each.name) for each in dataset.table.columns}
    return [
        index
        for index, column in enumerate(dataset.table.columns)
        if dataset.roles[index] == Role.NONE and column.is_numeric and column.name not in errors
    ]


def linear_in_all(dataset: Dataset, *, spare: bool = False) -> Dataset:
    """With ``spare``, every spare column first becomes an X too."""
    entry = catalogue.find(families.LINEAR)
    assert entry is not None
    return edits.with_entry(with_spare_as_x(dataset) if spare else dataset, entry)


def with_spare_as_x(dataset: Dataset) -> Dataset:
    names = [dataset.table.columns[index].name for index in spare_columns(dataset)]
    for name in names:
        index = [column.name for column in dataset.table.columns].index(name)
        dataset = column_edits.set_role(dataset, index, Role.X, another=True)
    return dataset


def with_hold_out(dataset: Dataset, hold_out: HoldOut) -> Dataset:
    return dataset if hold_out == dataset.hold_out else replace(dataset, hold_out=hold_out)
