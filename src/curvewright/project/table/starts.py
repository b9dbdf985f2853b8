"""Says since when a column of dates or clock times counts, in the title of its axis."""

from collections.abc import Iterable

from curvewright.data.table import Column, Elapsed
from curvewright.project.dataset import Dataset


def start_of(dataset: Dataset, column: Column) -> str:
    """Such as ``2026-03-12 23:10:00``. Empty for any other column."""
    return dataset.sheet.starts.get(column.title, "")


def dated_title(dataset: Dataset, column: Column) -> str:
    start = start_of(dataset, column)
    return f"{column.title[:-1]} since {start})" if start else column.title


def with_start(dataset: Dataset, column: Column, start: str) -> Dataset:
    if start == start_of(dataset, column) or not column.unit:
        return dataset
    starts = {**dataset.sheet.starts, column.title: start}
    return dataset.with_sheet(starts={title: each for title, each in starts.items() if each})


def with_starts(dataset: Dataset, read: Iterable[Column]) -> Dataset:
    """For columns that have just been read."""
    for column in read:
        dataset = with_start(dataset, column, column.start if isinstance(column, Elapsed) else "")
    return dataset
