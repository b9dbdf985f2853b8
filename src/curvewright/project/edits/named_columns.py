"""Keeps a model's lines with the Y and Response columns that they are named after."""

from dataclasses import replace

from curvewright.project.constants import parsed_model
from curvewright.project.dataset import Dataset
from curvewright.project.table.renaming import formula_for_name


def with_lines_followed(before: Dataset, after: Dataset, old: str, new: str) -> Dataset:
    """Once a column has another name. Raises ``InputError`` if a model cannot use that."""
    by_formula = {(each.place, each.member.formula): each for each in before.of_table}
    for each in by_formula.values():
        if (model := parsed_model(each.model, each)) is None or not model.operators:
            continue
        # Other tables of a global fit still have the old name.
        is_shared = each.member.formula is None and len(each.setup.by_sheet) > 1
        text = formula_for_name(model, old, new, keeps_old=is_shared)
        if text != model.text:
            own = after.at(each.place, each.index)
            after = own.with_model(replace(own.model, formula=text, entry=""))
    return after.at(before.place, before.index)
