"""Whether the file that a table came from still holds the numbers that were fitted."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from curvewright.data.reading import read_file
from curvewright.data.table import Column
from curvewright.errors import InputError
from curvewright.project.dataset import Dataset


def names_in_file(dataset: Dataset, columns: Sequence[Column]) -> dict[str, str] | None:
    """What the source calls each of the columns. None unless it has them all, cell for cell."""
    if not dataset.source.path:
        return None
    try:
        reading = read_file(Path(dataset.source.path), dataset.source.options)
    except InputError:
        return None
    if reading.doubt or dataset.source.index >= len(reading.tables):
        return None
    found = {each.name: each for each in reading.tables[dataset.source.index].columns}
    names = {each.name: dataset.source.names.get(each.name, each.name) for each in columns}
    for column in columns:
        twin = found.get(names[column.name])
        if not (twin and twin.is_numeric and np.array_equal(twin.values, column.values, True)):
            return None
    return names
