"""Switches the baseline of a catalogue model off and on."""

from dataclasses import replace

from curvewright.models import catalogue
from curvewright.models.catalogue import Entry
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits


def switched_entry(dataset: Dataset) -> Entry | None:
    """The model with its baseline the other way. None if it has none, or is not the catalogue's."""
    entry = catalogue.find(dataset.model.entry) if dataset.model.entry else None
    other = entry and catalogue.with_baseline_switched(entry)
    # A suggestion may count x from its start, which writing it anew would undo.
    return other if entry and other and _formula(dataset, entry) == dataset.model.formula else None


def with_baseline_switched(dataset: Dataset) -> Dataset:
    """The other parameters mean what they did, so they keep their locks, limits and sharing."""
    if (entry := switched_entry(dataset)) is None:
        return dataset
    dataset = fit_edits.with_formula(dataset, _formula(dataset, entry))
    if dataset.member.formula is not None:
        return dataset.with_member(entry=entry.name)
    return dataset.with_setup(model=replace(dataset.setup.model, entry=entry.name))


def _formula(dataset: Dataset, entry: Entry) -> str:
    return entry.for_units(dataset.units).for_columns(dataset.variables).formula
