import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvewright.errors import InputError
from curvewright.project import history
from curvewright.project.dataset import Dataset
from curvewright.project.edits import cell_edits, column_edits, plot_edits
from curvewright.project.history import History
from curvewright.project.table import computed
from tests.building import changed
from tests.project.tables import arrhenius, edit_sequences, fitted, plain, random_edit

FITTED = {rows: fitted(arrhenius(rows)) for rows in (8, 1200)}


@given(edit_sequences, st.sampled_from(list(FITTED)))
def test_any_edits_undo_and_redo_exactly(edits, rows):
    steps = History(FITTED[rows])
    seen = [plain(steps.dataset)]
    for kind, seed in edits:
        with suppress(InputError):
            project = random_edit(kind, seed, steps.dataset)
            if seed % 5:
                steps.record(project, kind)
            else:
                steps.amend(project)
                seen.pop()
            seen.append(plain(project))
    for expected in reversed(seen[:-1]):
        steps.undo()
        assert plain(steps.dataset) == expected
    assert steps.undo_label is None
    for expected in seen[1:]:
        steps.redo()
        assert plain(steps.dataset) == expected


@given(edit_sequences)
def test_any_edits_leave_computed_columns_up_to_date(edits):
    dataset = FITTED[8]
    for kind, seed in edits:
        with suppress(InputError):
            dataset = random_edit(kind, seed, dataset)
        assert plain(computed.refreshed(dataset)) == plain(dataset)
        members = (each.series for each in dataset.setup.members)
        assert all(series.roles.keys() <= dataset.table.places.keys() for series in members)


def test_undo_memory_follows_the_edit_and_not_the_table():
    dataset = column_edits.add_computed(arrhenius(50_000), "ln(I)")
    edits = [
        lambda it, n: cell_edits.type_cell(it, 100 * n, 1, "3"),
        lambda it, n: cell_edits.delete_rows(it, np.array([n, 20_000, 40_000 + n])),
        lambda it, n: cell_edits.insert_rows(it, 1000 * n, 3),
        lambda it, n: plot_edits.set_excluded(it, np.array([7 * n]), True),
        lambda it, n: changed(it, name=str(n)),
    ]
    steps = History(dataset)
    tracemalloc.start()
    held = []
    for n in range(6):
        for edit in edits:
            steps.record(edit(steps.dataset, n), "Edit")
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[0] < dataset.table.columns[0].values.nbytes / 2


@pytest.mark.parametrize("rows", [8, 1200])
def test_what_an_undone_edit_left_alone_is_the_same_object(rows):
    steps = History(FITTED[rows])
    steps.record(cell_edits.type_cell(FITTED[rows], 0, 1, "1"), "Type")
    table = steps.dataset.table
    steps.record(changed(steps.dataset, name="other"), "Rename")
    steps.undo()
    assert steps.dataset.table is table
    steps.undo()
    assert steps.dataset.table.columns[0] is table.columns[0]


def test_only_edits_count_as_modified_and_undo_takes_them_back():
    start = FITTED[8]
    steps = History(start)
    steps.amend(changed(start, name="zoomed"))
    assert not steps.work.is_unsaved
    steps.record(changed(start, name="dragged"), "Drag", gesture=1)
    steps.origin.saved = steps.revision
    steps.record(changed(start, name="further"), "Drag", gesture=1)
    assert (steps.work.is_unsaved, steps.tables_modified) == (True, False)
    steps.origin.saved = steps.revision
    steps.record(cell_edits.insert_rows(start, 0, 1), "Insert")
    assert steps.tables_modified
    steps.undo()
    assert not steps.work.is_unsaved
    steps.undo()
    assert (steps.dataset.name, steps.undo_label) == ("zoomed", None)


def test_only_so_many_steps_are_kept(monkeypatch):
    monkeypatch.setattr(history, "MOST_STEPS", 3)
    steps = History(Dataset.of())
    for name in "abcdef":
        steps.record(changed(steps.dataset, name=name), "Rename")
    while steps.undo_label:
        steps.undo()
    assert steps.dataset.name == "c"


def test_past_the_memory_limit_the_oldest_steps_go(monkeypatch):
    monkeypatch.setattr(history, "MEMORY_LIMIT", 100_000)
    steps = History(FITTED[1200])
    for n in range(6):
        steps.record(cell_edits.sort_rows(steps.dataset, 0, n % 2 == 0), "Sort")
    undone = 0
    while steps.undo_label:
        steps.undo()
        undone += 1
    assert undone == 2
