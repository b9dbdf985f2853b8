"""Reading the tables in a file or on the clipboard. docs/files.md gives the rules."""

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from curvewright.data.options import DATE_ORDERS, DECIMALS, LAYOUTS, Reading, ReadOptions
from curvewright.data.progress import ticker
from curvewright.data.table import Column, Table, first_free
from curvewright.errors import InputError
from curvewright.files import explaining_failure, readable

_FIND_ALL = ReadOptions()


def read_tables(
    path: str | PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    layout: str | None = None,
) -> list[Table]:
    """Every table in a file, the likeliest first.

    An image or a matrix of numbers has the columns x, y and z. ``layout`` is "matrix" or "columns".
    Raises ``InputError`` if the file cannot be read, or can be read in two ways and the options do
    not say which.
    """
    reading = read_file(path, ReadOptions(separator, decimal, encoding, date_order, layout))
    if reading.doubt:
        raise InputError(f"{Path(path).name} is ambiguous. {reading.doubt}")
    return list(reading.tables)


def read_file(
    path: str | PathLike[str],
    options: ReadOptions = _FIND_ALL,
    progress: Callable[[float], None] | None = None,
) -> Reading:
    """Read a text file, a spreadsheet or an image. ``progress`` may raise ``Cancelled``."""
    from curvewright.data.finding.sources import read_path  # The window shows sooner without.

    _check(options)
    path = Path(path)
    tick = ticker(progress)
    with explaining_failure("read", path):
        try:
            reading = read_path(path, options, tick)
        except InputError as error:
            raise InputError(f"Cannot read {path.name or path}. {error}") from error
    tick(1)
    return replace(
        reading, tables=_named(list(map(_with_an_axis, reading.tables)), readable(path.name))
    )


def read_text(
    text: str, options: ReadOptions = _FIND_ALL, progress: Callable[[float], None] | None = None
) -> Reading:
    """Read pasted text."""
    from curvewright.data.finding.sources import read_pasted

    _check(options)
    reading = read_pasted(text, options, ticker(progress))
    return replace(reading, tables=_named(list(reading.tables), "Pasted data"))


def _check(options: ReadOptions) -> None:
    if options.separator is not None and (
        len(options.separator) != 1 or options.separator in '"\r\n'
    ):
        raise InputError(f"The separator must be one character, not {options.separator!r}.")
    if options.decimal not in (None, *DECIMALS):
        raise InputError(f"The decimal mark must be “.” or “,”, not {options.decimal!r}.")
    if options.date_order not in (None, *DATE_ORDERS):
        raise InputError(f"The order of dates must be “dmy” or “mdy”, not {options.date_order!r}.")
    if options.layout not in (None, *LAYOUTS):
        raise InputError(f"The layout must be “columns” or “matrix”, not {options.layout!r}.")


def _with_an_axis(table: Table) -> Table:
    """A lone column of readings, such as a spectrum's counts, is plotted against its position."""
    if sum(column.is_numeric for column in table.columns) != 1:
        return table
    name = first_free("Index", {column.name for column in table.columns}.__contains__)
    return replace(table, columns=(Column(name, np.arange(table.row_count)), *table.columns))


def _named(tables: list[Table], source: str) -> tuple[Table, ...]:
    """An only table is named after its source, and each of several after its title as well."""
    if len(tables) == 1:
        return (replace(tables[0], name=source),)
    named: dict[str, Table] = {}
    for number, table in enumerate(tables, 1):
        name = f"{source}: {table.name or f'table {number}'}"
        name = f"{name} ({number})" if name in named else name
        named[name] = replace(table, name=name)
    return tuple(named.values())
