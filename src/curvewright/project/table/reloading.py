"""What carries over when a table is read again, or another takes its place."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from curvewright.data.table import Column, Role, Table
from curvewright.project.dataset import Dataset
from curvewright.project.edits import project_edits
from curvewright.project.edits.group_edits import with_labels_followed
from curvewright.project.edits.output_edits import with_model_followed
from curvewright.project.state import Series
from curvewright.project.table import computed, layout
from curvewright.project.table.renaming import model_for_columns
from curvewright.project.table.starts import with_starts

_NEEDED = (Role.X, Role.Y, Role.REPLICATE, Role.GROUP, Role.RESPONSE)


def with_model_of(dataset: Dataset, earlier: Dataset) -> Dataset:
    """Another run of the same measurement gets the formula, without guesses, locks and limits."""
    both_filled = dataset.table.row_count and earlier.table.row_count
    if dataset.model.formula or (both_filled and not _is_another_run(dataset, earlier)):
        return dataset
    model = replace(earlier.model, parameters={})
    return with_model_followed(
        dataset, model_for_columns(model, earlier.variables, dataset.variables)
    )


def _is_another_run(dataset: Dataset, earlier: Dataset) -> bool:
    """Whether its X and its Y each have the earlier one's name or unit."""

    def is_alike(new: Column | None, old: Column | None) -> bool:
        if new is None or old is None:
            return False
        names = old.name.casefold(), earlier.source.names.get(old.name, "").casefold()
        return new.name.casefold() in names or new.unit == old.unit != ""

    return all(is_alike(dataset.column(role), earlier.column(role)) for role in (Role.X, Role.Y))


def same_table(old: Dataset, tables: Sequence[Table]) -> int | None:
    """Which of a file's tables the data set came from, since their numbers may have changed.

    None where that is in doubt.
    """
    named = {old.source.names.get(c.name, c.name): c for c in old.table.columns}
    read = {name: c for name, c in named.items() if name and c.name not in old.computed}
    has_title = bool(re.search(r": (?!(table|Run) \d+$)", old.table.name))

    def likeness(index: int) -> tuple[bool, int, bool, bool, bool]:
        table = tables[index]
        pairs = [(c, read[c.name]) for c in table.columns if c.name in read]
        starts = [(str(new.values[:3]), str(was.values[:3])) for new, was in pairs]
        return (
            has_title and table.name == old.table.name,
            len(pairs),
            all(new == was for new, was in starts),
            table.name == old.table.name,
            index == old.source.index,
        )

    best = max(range(len(tables)), key=likeness)
    same_title, shared, same_start, *same_place = likeness(best)
    if same_title or (len(tables) == 1 and ": " not in old.table.name):
        return best
    if shared == len(read) and same_start:
        return best
    rivals = sum(likeness(index)[1] == shared for index in range(len(tables))) - 1
    is_likely = not has_title and 2 * shared > len(read) and (any(same_place) or not rivals)
    return best if is_likely else None


def reloaded(old: Dataset, fresh: Dataset) -> tuple[Dataset, str]:
    """The old set-up on the fresh table, and a note on whatever could not be kept."""
    own = {*old.computed, *(name for name, was in old.source.names.items() if not was)}
    by_source_name = {
        old.source.names.get(column.name, column.name): column
        for column in old.table.columns
        if column.name not in own
    }
    taken = layout.names_of(old)
    read, matched = [], {}
    for column in fresh.table.columns:
        was = by_source_name.get(column.name)
        if was and was.is_numeric == column.is_numeric:
            column = matched[was.name] = replace(
                column, name=was.name, unit=column.unit or was.unit
            )
        elif not was:
            column = replace(column, name=layout.free_name(column.name, taken))
            taken.append(column.name)
        else:
            column = replace(column, name=was.name)
        read.append(column)
    fitted = (each.series for each in old.of_table)
    needed = {name for each in fitted for role in _NEEDED for name in each.named(role)}
    needed.update(name for each in fitted for name in each.outputs)
    needed.update(each for name in old.computed for each in computed.inputs_of(old, name))
    if not matched or needed - own - set(matched):
        note = "The columns have changed, so their roles were chosen afresh."
        return with_table_of(old, fresh), note
    dataset, note = _on_columns(old, read, matched, own)
    dataset = with_starts(dataset, read)
    source = fresh.source
    return dataset.with_source(path=source.path, options=source.options, taken=source.taken), note


def with_table_of(old: Dataset, fresh: Dataset) -> Dataset:
    """Another table takes the place of this one. Each of its fits keeps only its model."""
    roles, table = fresh.series.roles, fresh.sheet
    leads = {each.place: each for each in (*old.of_table, old)}.values()
    others = [it for each in leads for it in each.siblings if it.key != each.key]
    dataset = project_edits.without_members(old, others)
    first = fresh.series
    dataset = (
        dataset.with_sheet(
            table=table.table, source=table.source, computed={}, sigmas={}, truth=None
        )
        .with_sheet(listing=None, waiting={}, starts=table.starts)
        .with_each_series(
            lambda it: Series(it.sheet, roles, id=it.id, group=first.group), past=True
        )
        .with_figure(setup=fresh.figure)
    )
    series = (replace(it.series, sheet=dataset.sheet.id) for it in fresh.setup.members[1:])
    further = (replace(dataset.member, series=each) for each in series)
    return dataset.with_setup(members=(*dataset.setup.members, *further))


def _on_columns(
    old: Dataset, read: list[Column], matched: dict[str, Column], own: set[str]
) -> tuple[Dataset, str]:
    before = [column for column in old.table.columns if column.name in matched]
    sources = _earlier_rows(before, [matched[column.name] for column in before])
    found, moved = sources >= 0, partial(layout.taken, earlier=sources)
    old = layout.with_choices_moved(old, moved, or_kept=True)
    kept = [replace(c, values=moved(c.values)) for c in old.table.columns if c.name in own]
    dataset = layout.with_columns(layout.with_exclusions(old, moved), [*read, *kept])
    notes = []
    members = zip(old.of_table, dataset.of_table, strict=True)
    if lost := max(_count(before) - _count(after) for before, after in members):
        notes.append(f"Of the excluded rows, {lost:,} changed or went, and are no longer excluded.")
    if (typed := sorted(own - set(old.computed))) and not found.all():
        notes.append(f"“{typed[0]}” is not in the file, so it is empty in new and changed rows.")
    if gone := [c.name for c in old.columns(Role.SIGMA_Y) if c.name not in {*own, *matched}]:
        notes.append(f"The errors in “{gone[0]}” are no longer in the file.")
    pairs = zip(dataset.table.columns, dataset.roles, strict=True)
    roles = tuple(
        r if c.is_numeric or r in (Role.LABEL, Role.GROUP) else Role.NONE for c, r in pairs
    )
    after = computed.refreshed(dataset.with_roles(roles))
    return with_labels_followed(old, after), " ".join(notes)


def _count(dataset: Dataset) -> int:
    lists = (dataset.series.excluded, *dataset.series.excluded_cells.values())
    return sum(len(rows) for rows in lists if rows is not None)


def _earlier_rows(before: list[Column], after: list[Column]) -> NDArray[np.intp]:
    """For each row, the earlier row with the same numbers, or -1. Equal rows pair up in order."""
    old, new = _row_keys(before), _row_keys(after)
    sources = np.full(len(new), -1)
    if np.array_equal(old, new[: len(old)]):
        sources[: len(old)] = np.arange(len(old))
        return sources
    old_order, new_order = np.argsort(old, kind="stable"), np.argsort(new, kind="stable")
    old, new = old[old_order], new[new_order]
    repeat = np.arange(len(new)) - np.searchsorted(new, new)
    place = np.searchsorted(old, new) + repeat
    found = place < np.searchsorted(old, new, side="right")
    sources[new_order[found]] = old_order[place[found]]
    return sources


def _row_keys(columns: list[Column]) -> NDArray[np.uint64]:
    keys = np.zeros(len(columns[0].values), np.uint64)
    for column in columns:
        if column.is_numeric:
            keys ^= np.where(np.isnan(column.values), np.nan, column.values).view(np.uint64)
            for _ in range(2):
                keys = (keys ^ (keys >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return keys
