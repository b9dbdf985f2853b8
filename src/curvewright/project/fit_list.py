"""The fits of a project, by the names that reports and programs know them by."""

from curvewright.data.table import first_free
from curvewright.errors import InputError
from curvewright.project import fingerprints, following, inputs, runs
from curvewright.project.dataset import Dataset
from curvewright.project.scheduler import with_run_of


def named_fits(dataset: Dataset) -> dict[str, Dataset]:
    """A member of each one that has a model, other than a batch. This one stands for its own."""
    found: dict[str, Dataset] = {}
    for place, fit in enumerate(dataset.project.fits):
        formulas = (fit.setup.model.formula, *(it.formula or "" for it in fit.setup.members))
        if not fit.is_batch and any(map(str.strip, formulas)):
            each = dataset.at(place)
            found[first_free(_name(each), found.__contains__, "{} ({})")] = each
    return found


def _name(dataset: Dataset) -> str:
    if inputs.shared_of(dataset):
        return "Global fit"
    if dataset.name and len(dataset.setup.members) == 1:
        return dataset.title
    return ": ".join(filter(None, [dataset.name or "Untitled", dataset.member.name]))


def members_of_fits(dataset: Dataset) -> list[Dataset]:
    """Every member that has a model, other than those of a batch."""
    return [each for each in dataset.datasets if each.model.formula.strip()]


def fits_of_table(dataset: Dataset) -> dict[str, Dataset]:
    return {
        name: each
        for name, each in named_fits(dataset).items()
        if any(member.series.sheet == dataset.sheet.id for member in each.setup.members)
    }


def up_to_date(dataset: Dataset) -> tuple[Dataset, dict[str, str]]:
    """With every fit run that has no current result, and the reason for each that cannot be."""
    dataset, refusals = following.refreshed(dataset), {}
    named = {each.fit.id: (name, each) for name, each in named_fits(dataset).items()}
    for name, earlier in (named[it] for it in following.in_order(dataset) if it in named):
        each = Dataset(dataset.project, earlier.place, earlier.index)
        try:
            if not fingerprints.is_current(each):
                dataset = following.refreshed(with_run_of(dataset, each, runs.fitted(each)))
        except InputError as error:
            refusals[name] = str(error)
    return dataset, refusals
