"""Says since when a column of dates or clock times counts, in the title of its axis.

The title is kept as that column's wording in the main figure, which a project saves.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from curvewright.data.table import Column, Elapsed
from curvewright.project.dataset import Dataset
from curvewright.project.pages import MAIN, page_for


def start_of(dataset: Dataset, column: Column) -> str:
    """Such as ``2026-03-12 23:10:00``. Empty for any other column."""
    worded = page_for(dataset.pages).worded(column.title)
    found = re.fullmatch(rf"{re.escape(column.title[:-1])} since ([-\d:. ]+(?:UTC)?)\)", worded)
    return found[1] if found else ""


def dated_title(dataset: Dataset, column: Column) -> str:
    return _title(column, start_of(dataset, column))


def _title(column: Column, start: str) -> str:
    return f"{column.title[:-1]} since {start})" if start else column.title


def with_start(dataset: Dataset, column: Column, start: str) -> Dataset:
    """A title that the user has worded stays."""
    page, known = page_for(dataset.pages), start_of(dataset, column)
    if start == known or not column.unit or (column.title in page.wording and not known):
        return dataset
    wording = {usual: own for usual, own in page.wording.items() if usual != column.title}
    wording |= {column.title: _title(column, start)} if start else {}
    return dataset.with_figure(pages={**dataset.pages, MAIN: replace(page, wording=wording)})


def with_starts(dataset: Dataset, read: Iterable[Column]) -> Dataset:
    """For columns that have just been read."""
    for column in read:
        dataset = with_start(dataset, column, column.start if isinstance(column, Elapsed) else "")
    return dataset
