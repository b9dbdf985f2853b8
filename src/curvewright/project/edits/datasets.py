"""Edits of the list of data sets. Each keeps a name of its own."""

from collections.abc import Sequence
from dataclasses import replace

from curvewright.data.table import first_free
from curvewright.errors import InputError
from curvewright.project.sharing import restamped
from curvewright.project.state import Dataset, Document


def with_added(document: Document, added: Sequence[Dataset]) -> Document:
    """Shows the first of them. None joins a global fit, since that would change the others."""
    datasets = [each for each in document.datasets if each.table.columns]
    first, taken = len(datasets), {each.name for each in datasets}
    for dataset in added:
        name = first_free(dataset.name or "Untitled", taken.__contains__, "{} ({})")
        taken.add(name)
        datasets.append(replace(dataset, name=name, sharing=None))
    return replace(document, datasets=tuple(datasets), active=first) if added else document


def without_active(document: Document) -> Document:
    index = document.active
    left = document.datasets[:index] + document.datasets[index + 1 :] or (Dataset(),)
    return restamped(replace(document, datasets=left, active=min(index, len(left) - 1)))


def with_name(document: Document, name: str) -> Document:
    """Of the active data set. Raises ``InputError``."""
    name = " ".join(name.split())
    if not name or name == document.dataset.name:
        return document
    if any(each.name == name for each in document.datasets):
        raise InputError(f"Another data set is already called “{name}”.")
    return document.with_dataset(replace(document.dataset, name=name))


def with_overlay(document: Document, overlay: bool) -> Document:
    return document if overlay == document.overlay else replace(document, overlay=overlay)
