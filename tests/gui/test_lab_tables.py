"""A biochemist's own tables, from the file to the answer."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from curvewright.analysis.settings import Analysis
from curvewright.project import runs
from curvewright.reports.results import table_of
from curvewright.wording.finished import finished_fits
from tests.data.test_lab_layouts import DOSES, S, rates, responses, saved

STANDARDS = {"Conc": [0, 2, 4, 6, 8], "OD": [0.004, 0.201, 0.395, 0.607, 0.798]}


def ic50_of(y):
    def curve(x, bottom, top, ic50, n):
        return bottom + (top - bottom) / (1 + (x / ic50) ** n)

    return curve_fit(curve, DOSES, y, [5, 100, 80, 1])[0][2]


def ic50s(user):
    return {name: each.values["IC50"] for name, each in runs.results_of(user.dataset).items()}


def with_unknowns(dilutions):
    return {
        "Conc": [*STANDARDS["Conc"], "", "", ""],
        "OD": [*STANDARDS["OD"], 0.3, 0.4, 0.5],
        "Dilution": [""] * 5 + dilutions,
    }


def read_off(user):
    user.accept("Read them off")
    view = user.window.analyses.tabs[Analysis.CALIBRATION].view
    user.wait_until(lambda: view.report is not None)
    return view.report.data["x"]


def test_unknowns_are_offered_and_are_no_skipped_rows(user, tmp_path):
    user.drop(saved(tmp_path, with_unknowns([1, 10, 10])))
    user.pick("line")
    assert "3 unknowns" in user.verdict
    assert "skipped" not in user.verdict
    slope, offset = np.polyfit(*STANDARDS.values(), 1)
    assert read_off(user) == pytest.approx(
        (np.array([0.3, 0.4, 0.5]) - offset) / slope * [1, 10, 10]
    )


def test_columns_with_plain_names_are_offered_as_curves(user, tmp_path):
    columns = {
        "Control": responses(30, 1),
        "Aspirin": responses(90, 2),
        "Mutant": responses(200, 3),
    }
    user.drop(saved(tmp_path, {"Conc": DOSES, **columns, "Half": columns["Control"] / 2}))
    user.pick("IC50")
    assert "Aspirin and Mutant look like more curves" in user.verdict
    user.accept("Fit them too")
    assert ic50s(user) == pytest.approx({n: ic50_of(y) for n, y in columns.items()}, rel=1e-3)
    assert "more curves" not in user.verdict


def test_printed_results_end_with_the_table_of_results(user, tmp_path):
    user.drop(saved(tmp_path, {"S (uM)": S, "I = 0 uM": rates(0), "I = 5 uM": rates(5)}))
    user.pick("competitive")
    titles, *rows = table_of(finished_fits(user.dataset))
    assert titles == ["Data set", "Verdict", "I (uM)", "Ki (uM)", "95% interval", "Vmax", "Km (uM)"]
    assert [row[:3] for row in rows] == [
        ["I = 0 uM", "Converged", "0"],
        ["I = 5 uM", "Converged", "5"],
    ]
    low, high = map(float, rows[0][4].split(" to "))
    assert low < 8 < high
