"""Recognises a long table, in which one column says which curve each row belongs to."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curvewright.arrays import Floats, Indices, Mask
from curvewright.data.groups import Groups, groups_in, rows_by_group
from curvewright.data.table import Column, Table, looks_monotonic
from curvewright.data.uncertainties import SAMPLE_SIZE

_MOST_GUESSED = 400
_FEWEST_ROWS = 3
_SUBJECT = re.compile(
    r"(?i)(?:(?:subj(?:ect)?|patient|participant|volunteer|animal|mouse|rat|individual|plant|tree"
    r"|group|cohort|treatment|condition|sample|specimen|compound|strain|batch|well|curve|series)"
    r"(?:[ ._-]*(?:id|n[or]\.?|number|#))?|id)"
)
_INHIBITOR = re.compile(r"(?i)\[I\]|\[?inhibitor\]?(?:[ _]conc\w*\.?)?")
"""Its concentration is a condition wherever something else was varied too."""
_CONDITION = re.compile(r"(?i)\[.+\]|dose|ph|temp(?:erature)?")
_POOLED = re.compile(
    r"(?i)(?:.*[ _])?(?:rep(?:l(?:icate)?)?|repeat|trial|flags?|status|quality|qc|notes?|comments?"
    r"|remarks?|units?|valid|ok|operator|range|mode|use[d]?|include[d]?|exclude[d]?)(?:[ _].*)?"
)
"""Such a column tells rows apart that belong on one curve all the same."""


def further_factors(table: Table, first: int, x: Floats) -> list[int]:
    """The columns of labels that split the groups again, as a cell line does those of a drug."""
    found, groups = [first], groups_in([table.columns[first]])
    for index, _ in likely_groups(table):
        if table.columns[index].is_numeric:
            continue
        finer = groups_in([table.columns[each] for each in (*found, index)])
        keeps_rows = np.array_equal(finer.of_row >= 0, groups.of_row >= 0)
        is_finer = len(groups.codes) < len(finer.codes) <= _MOST_GUESSED
        if keeps_rows and is_finer and are_curves(finer, x):
            found, groups = [*found, index], finer
    return found[1:]


def likely_groups(table: Table) -> Iterator[tuple[int, Groups]]:
    """Each column that holds repeating labels, subject numbers, or the steps of an outer sweep."""
    columns = table.columns
    if len(columns) < 3 or table.row_count < 2 * _FEWEST_ROWS:
        return
    order = sorted(range(len(columns)), key=lambda i: _rank(columns[i]))
    for index in order:
        column = columns[index]
        is_named = _SUBJECT.fullmatch(column.name) or _INHIBITOR.fullmatch(column.name)
        is_label = not column.is_numeric or is_named
        if _POOLED.fullmatch(column.name) or not (is_label or _is_stepped(table, index)):
            continue
        sample = column.values[:: 1 + table.row_count // SAMPLE_SIZE]
        labels = groups_in([Column("", sample)]).codes
        if 1 < len(labels) <= min(_MOST_GUESSED, len(sample) / _FEWEST_ROWS):
            groups = groups_in([column])
            if 1 < len(groups.codes) <= _MOST_GUESSED and np.mean(groups.of_row >= 0) > 0.9:
                yield index, groups


def _rank(column: Column) -> int:
    return 0 if _SUBJECT.fullmatch(column.name) else 1 if _INHIBITOR.fullmatch(column.name) else 2


def _is_stepped(table: Table, index: int) -> bool:
    """Whether a column holds still while the first of the others is swept, again and again."""
    column, swept = table.columns[index], table.columns[index == 0]
    is_surface = re.fullmatch(r"(?i)x_?\d?|y", column.name)
    if is_surface or not swept.is_numeric or (index > 1 and not _CONDITION.fullmatch(column.name)):
        return False
    outer, inner = column.values[:SAMPLE_SIZE], swept.values[:SAMPLE_SIZE]
    sweeps = np.split(inner, np.flatnonzero(outer[1:] != outer[:-1]) + 1)
    is_long = len(sweeps) > 1 and np.median([*map(len, sweeps)]) > _FEWEST_ROWS + 1
    is_count = np.array_equal(sweeps[0], np.arange(len(sweeps[0])) + 1)
    return bool(is_long and not is_count and all(map(looks_monotonic, sweeps[:-1])))


def within_group(
    table: Table, index: int, groups: Groups, sigmas: Collection[int]
) -> tuple[list[int], Table]:
    """The errors and the columns that vary within a group, by place and in the largest group."""
    rows = max(rows_by_group(groups), key=len)
    places = [
        place
        for place, column in enumerate(table.columns)
        if place != index and column.is_numeric
        if place in sigmas or groups.constant_values(column) is None
    ]
    columns = (table.columns[place] for place in places)
    return places, Table(tuple(Column(it.name, it.values[rows], it.unit) for it in columns))


def are_curves(groups: Groups, x: Floats) -> bool:
    """Whether a typical group goes over the same x as the others. Phases of one run do not."""

    def shape(rows: Indices) -> tuple[int, float]:
        values = np.unique(ranks[rows][np.isfinite(x[rows])])
        return len(values), float(np.ptp(values)) if len(values) else 0.0

    ranks = np.searchsorted(np.sort(x), x) / max(int(np.isfinite(x).sum()), 1)
    counts, spans = np.array([shape(rows) for rows in rows_by_group(groups)]).T
    return bool(np.median(counts) >= _FEWEST_ROWS and np.median(spans) > 0.6)


def with_labels_filled(columns: Sequence[Column]) -> list[Column]:
    """A label on the first row of its curve alone, as merged cells leave it, goes on every row."""
    numbers = (it.values for it in columns if it.is_numeric and not _SUBJECT.fullmatch(it.name))
    x = next((each for each in numbers if np.isfinite(each[:2]).all()), None)

    def filled(column: Column) -> Column:
        is_label = not column.is_numeric or _SUBJECT.fullmatch(column.name)
        if x is None or len(x) < 2 * _FEWEST_ROWS or not is_label or _POOLED.fullmatch(column.name):
            return column
        if _is_written(column.values[:2]).tolist() != [True, False]:
            return column
        starts = np.flatnonzero(_is_written(column.values))
        lengths = np.diff([*starts, len(x)])
        if not 1 < len(starts) <= _MOST_GUESSED or lengths.min() < 2:
            return column
        whole = replace(column, values=np.repeat(column.values[starts], lengths))
        groups = groups_in([whole])
        return whole if len(groups.codes) > 1 and are_curves(groups, x) else column

    return list(map(filled, columns))


def _is_written(cells: NDArray[Any]) -> Mask:
    return np.asarray(np.isfinite(cells) if cells.dtype == float else cells != "")
