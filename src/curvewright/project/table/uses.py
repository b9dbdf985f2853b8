"""What a column is for, where it has no role in the fit on show."""

from collections.abc import Iterator
from typing import NamedTuple

from curvewright.project.dataset import Dataset
from curvewright.project.edits.calibration_edits import usual_conversion
from curvewright.project.table import computed


class Use(NamedTuple):
    word: str
    """Short enough to stand under the column's name."""
    reason: str


def constant_columns(dataset: Dataset) -> dict[str, str]:
    """Each column that sets a parameter for each group, with that parameter."""
    parameters = dataset.model.parameters.items() if dataset.series.group is not None else ()
    return {it.constant: name for name, it in parameters if it.constant}


def uses_of(dataset: Dataset) -> dict[str, Use]:
    """By the column's name. Of several uses, the one that says most."""
    return dict(reversed([*_uses(dataset)]))


def _uses(dataset: Dataset) -> Iterator[tuple[str, Use]]:
    sheet = dataset.sheet
    readers: dict[str, list[str]] = {}
    for name, how in sheet.computed.items():
        for each in dict.fromkeys(computed.inputs_of(dataset, name) if how.formula else ()):
            readers.setdefault(each, []).append(name)
    for name, sigma in (
        computed.given_sigmas(dataset) | computed.propagated_sigmas(dataset)
    ).items():
        if name in readers or name in sheet.computed or name in sheet.copied:
            yield sigma, Use("error", f"The errors of {name}")
    for name, parameter in constant_columns(dataset).items():
        yield name, Use("constant", f"It sets {parameter} for each group")
    for name, results in readers.items():
        yield name, Use("input", f"Used to compute {', '.join(results)}")
    for name in (*sheet.computed, *sheet.copied):
        yield name, Use("result", "It follows a formula or a fit")
    if (unknowns := usual_conversion(dataset)).source:
        yield unknowns.source, Use("unknowns", "Predict and Calibrate converts these readings")
        yield unknowns.dilution, Use("dilution", "Predict and Calibrate corrects for it")
    for fit in dataset.project.fits:
        if fit is not dataset.fit:
            for place in fit.setup.by_sheet.get(sheet.id, ()):
                for name in fit.setup.members[place].series.roles:
                    yield name, Use("other fit", "Another fit of this table uses it")
