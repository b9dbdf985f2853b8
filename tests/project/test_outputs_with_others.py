"""Models that name their columns, together with replicates and pins."""

import runpy

import numpy as np
import pytest

from curvewright.data.table import Role
from curvewright.project import fingerprints
from curvewright.project.edits import column_edits, pin_edits, role_edits
from curvewright.reports.script import script_of
from curvewright.wording.finished import finished_fits
from tests.lab import opened
from tests.project.test_groups import fitted, values

T = np.linspace(0, 10, 15)
STATES = {"A": np.exp(-T / 2), "B": 1 - np.exp(-T / 2)}


def measured(*names):
    noise = np.random.default_rng(0)
    columns = {name: STATES[name[0]] + noise.normal(0, 0.01, len(T)) for name in names}
    return opened({"t": T} | columns)


@pytest.mark.parametrize("model", ["A -> B, k", "A' = -k*A; B' = k*A; B(0) = 0"])
@pytest.mark.parametrize("states", ["A", "AB"])
def test_replicates_are_of_the_state_that_they_are_named_after(model, states, tmp_path):
    dataset = fitted(measured(*(f"{it}{number}" for it in states for number in "123")), model)
    assert values(dataset, "A0") == pytest.approx(dict.fromkeys(states, 1), abs=0.02)
    script = script_of(finished_fits(dataset), dataset.record, tmp_path / "again.py")
    for file, content in {"again.py": script.text.encode(), **script.companions}.items():
        (tmp_path / file).write_bytes(content)
    found = runpy.run_path(str(tmp_path / "again.py"))
    again = found["results"] if states[1:] else {"A": found["result"]}
    assert {n: it.values["k"] for n, it in again.items()} == pytest.approx(values(dataset, "k"))


def test_a_pin_keeps_its_outputs_when_another_column_gets_a_role():
    pinned = pin_edits.with_shown_pinned(fitted(measured("A", "B"), "A -> B, k"))
    dataset = column_edits.insert_column(fitted(pinned, "H*exp(-k*t)"), 3, "note")
    pin = role_edits.set_role(dataset, 3, Role.LABEL).at(1)
    assert pin.series.outputs == ("A", "B")
    assert fingerprints.is_current(pin)
