import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvewright.data.table import Column, Table
from curvewright.errors import InputError
from curvewright.fitting.result import Action, Remedy, Status
from curvewright.fitting.run import run_fit
from curvewright.models import catalogue
from curvewright.project import fingerprints, inputs, runs
from curvewright.project.edits import fit_edits
from curvewright.project.edits.remedies import with_remedy
from curvewright.project.opening import dataset_from
from tests.building import changed, refitted

X = np.arange(8.0)
Y = 2 * X + np.array([0.1, -0.2, 0.1, 0.0, 0.3, -0.1, 0.2, -0.3])


def line(x=X, y=Y, name="x"):
    table = Table((Column(name, x), Column("y", y)))
    return fit_edits.with_formula(dataset_from(table, "line"), "a*x + b")


def without_row(dataset, row):
    return with_remedy(dataset, Remedy(Action.EXCLUDE_ROWS, "", rows=(row,)))


def test_an_edit_that_changes_nothing_returns_its_argument():
    dataset = fit_edits.with_values(line(), {"a": 1.0})
    for same in (
        fit_edits.with_formula(dataset, "a*x + b"),
        fit_edits.with_values(dataset, {"a": 1.0, "b": math.nan}),
        fit_edits.with_missing_values(dataset, {"a": 5.0}),
        fit_edits.with_lock(dataset, "b", False),
        fit_edits.with_limits(dataset, "b", -math.inf, math.inf),
        fit_edits.with_unit(dataset, "a", None),
        fit_edits.with_solver(dataset, "auto"),
        fit_edits.with_errors(dataset, rescale=False),
    ):
        assert same is dataset


_NUMBERS = st.floats(-1e15, 1e15)


@given(st.lists(st.one_of(_NUMBERS, st.booleans(), st.tuples(_NUMBERS, _NUMBERS)), max_size=8))
def test_no_order_of_values_locks_and_limits_makes_an_impossible_request(steps):
    dataset = line()
    for step in steps:
        if isinstance(step, bool):
            dataset = fit_edits.with_lock(dataset, "a", step)
        elif isinstance(step, float):
            dataset = fit_edits.with_values(dataset, {"a": step})
        elif step[0] < step[1]:
            dataset = fit_edits.with_limits(dataset, "a", *step)
        else:
            with pytest.raises(InputError, match="lower limit"):
                fit_edits.with_limits(dataset, "a", *step)
        each = dataset.model.parameter("a")
        assert each.value is None or each.low <= each.value <= each.high
        assert ("a" in inputs.request_of(dataset).fixed) == each.fixed


def test_a_catalogue_model_drops_old_locks_and_avoids_the_column_name():
    dataset = fit_edits.with_lock(line(name="a"), "b", True)
    dataset = fit_edits.with_entry(dataset, catalogue.find("line"))
    assert inputs.request_of(dataset).free == ("a_1", "b")


@pytest.mark.parametrize("status", list(Status))
def test_only_a_converged_fit_moves_the_guess(status):
    dataset = fit_edits.with_values(line(), {"a": 7.0})
    result = replace(run_fit(inputs.request_of(dataset)), status=status)
    after = runs.with_run(dataset, runs.run_of(dataset, result))
    slope = np.polyfit(X, Y, 1)[0] if status == Status.CONVERGED else 7
    assert after.model.parameter("a").value == pytest.approx(slope)


def test_restoring_brings_back_exclusions():
    dataset = refitted(without_row(refitted(without_row(line(), 1)), 5))
    restored = runs.with_run_restored(dataset, 0)
    assert np.flatnonzero(restored.excluded).tolist() == [1]
    assert fingerprints.current_result(restored) is runs.past_results(dataset)[0]


@pytest.mark.parametrize("rows", [slice(None, None, -1), slice(1, None)])
def test_restoring_after_the_rows_have_moved_excludes_no_other_row(rows):
    dataset = refitted(without_row(line(), 1))
    dataset = changed(dataset, table=line(X[rows], Y[rows]).table, excluded=None)
    restored = runs.with_run_restored(dataset, 0)
    assert restored.excluded is None
    assert fingerprints.current_result(restored) is None
