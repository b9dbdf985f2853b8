"""Makes a data set of a table, in the same way for the window and the command line."""

from dataclasses import replace
from pathlib import Path

from curvewright.data.options import Reading, ReadOptions
from curvewright.data.roles import guess_roles
from curvewright.data.table import Table
from curvewright.project.state import Dataset, Document
from curvewright.project.table.starts import with_starts


def dataset_from(table: Table, name: str, source: str = "") -> Dataset:
    return with_starts(Dataset(name, table, guess_roles(table), source), table.columns)


def dataset_in(path: Path, reading: Reading, index: int, options: ReadOptions) -> Dataset:
    """One of a file's tables, with what is needed to read it again."""
    table = reading.tables[index]
    dataset = dataset_from(table, table.name, str(path))
    return replace(dataset, read_options=options, source_table=index)


def sources_of(document: Document) -> set[str]:
    """The files that it was read from, which no output may replace."""
    batch = document.batch
    datasets = [*document.datasets, batch.setup] if batch else document.datasets
    found = {each.source for each in datasets}
    found.update(each.covariance.source for each in datasets if each.covariance)
    found.update(row.path for row in (batch.rows if batch else ()))
    return found - {""}
