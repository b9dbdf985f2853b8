"""A biochemist's own tables, from the file to the answer."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

import curvewright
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
    assert titles == ["Data set", "Verdict", "I (µM)", "Ki (µM)", "95% interval", "Vmax", "Km (µM)"]
    assert [row[:3] for row in rows] == [
        ["I = 0 uM", "Converged", "0"],
        ["I = 5 uM", "Converged", "5"],
    ]
    low, high = map(float, rows[0][4].split(" to "))
    assert low < 8 < high


@pytest.mark.parametrize("written", [["1:2", "1:10", "1:100"], ["1/2", "1/10", "100x"]])
def test_dilutions_written_as_ratios(user, tmp_path, written):
    user.drop(saved(tmp_path, with_unknowns(written)))
    user.pick("line")
    slope, offset = np.polyfit(*STANDARDS.values(), 1)
    undiluted = (np.array([0.3, 0.4, 0.5]) - offset) / slope
    assert read_off(user) == pytest.approx(undiluted * [2, 10, 100])


def test_a_label_on_the_first_row_of_each_curve_alone(user, tmp_path):
    y = {"WT": responses(30, 1), "KO": responses(200, 2)}
    labels = [cell for name in y for cell in (name, *[""] * 7)]
    columns = {"Line": labels, "Conc": np.tile(DOSES, 2), "Signal": np.concatenate([*y.values()])}
    user.drop(saved(tmp_path, columns))
    user.pick("IC50")
    assert ic50s(user) == pytest.approx({name: ic50_of(it) for name, it in y.items()}, rel=1e-3)


def test_events_in_a_log_stay_on_their_own_rows(tmp_path):
    events = ["start", *[""] * 7, "heater on", *[""] * 7]
    path = saved(tmp_path, {"t": range(16), "T": np.tile(responses(30, 1), 2), "Event": events})
    assert curvewright.read_tables(path)[0].columns[2].values.tolist() == events


@pytest.mark.parametrize(("name", "unit"), [("Inhibitor", 1e-9), ("log[I]", 1)])
def test_ic50_of_a_log_dose(user, tmp_path, name, unit):
    y = responses(30, 1)
    user.drop(saved(tmp_path, {name: np.log10(DOSES * unit), "Signal": y}))
    user.pick("IC50")
    assert 10 ** user.result.values["logIC50"] == pytest.approx(ic50_of(y) * unit, rel=1e-3)


def test_a_program_is_told_of_the_model_for_a_log_dose():
    with pytest.raises(curvewright.InputError, match="log-ic50"):
        curvewright.fit("ic50", np.log10(DOSES * 1e-9), responses(30, 1))


def test_rows_that_only_make_room_for_unknowns_are_not_skipped(user, shared):
    user.drop(shared / "lab" / "elisa.xlsx")
    user.pick("4pl")
    assert (user.result.points, user.result.skipped) == (18, 0)
    assert "40 unknowns" in user.verdict


def test_one_inhibition_curve_asks_for_another(user, tmp_path):
    user.drop(saved(tmp_path, {"S (uM)": S, "I = 5 uM": rates(5)}))
    user.pick("competitive")
    assert "Add a curve at another I" in user.verdict


def test_a_control_has_no_inhibitor(user, tmp_path):
    columns = {"No inhibitor": rates(0), "5 µM": rates(5), "15 µM": rates(15)}
    user.drop(saved(tmp_path, {"S (µM)": S, **columns}))
    user.pick("competitive")
    assert user.result.values["Ki"] == pytest.approx(8, abs=3 * user.result.errors["Ki"])
    assert user.result.points == 3 * len(S)


def test_an_unknown_with_no_dilution_is_named(user, tmp_path):
    user.drop(saved(tmp_path, with_unknowns([10, "", 10])))
    user.pick("line")
    assert np.isnan(read_off(user)).tolist() == [False, True, False]
    view = user.window.analyses.tabs[Analysis.CALIBRATION].view
    assert "Give the dilution of row 7," in view.note.text()


def test_a_column_with_doses_of_its_own_is_not_offered(user, tmp_path):
    columns = {"Conc": DOSES, "WT": responses(30, 1), "Conc KO": 2 * DOSES, "KO": responses(90, 2)}
    user.drop(saved(tmp_path, columns))
    user.pick("IC50")
    assert user.verdict.startswith("Converged")
    assert "Fit it too" not in user.offers()


def test_a_log_dose_gives_the_hill_slope_no_unit(user, tmp_path):
    user.drop(saved(tmp_path, {"log[I] (M)": np.log10(DOSES * 1e-9), "Signal": responses(30, 1)}))
    user.pick("IC50")
    assert user.rows["n"].outcome.text()[-1].isdigit()
