"""Tables as they are saved in a laboratory, each of which holds known curves."""

import numpy as np
import pytest

import curvewright
from curvewright.data.curves import with_control_as_zero
from curvewright.data.dilutions import factors_in
from curvewright.project.opening import dataset_from

DOSES = np.array([1, 3, 10, 30, 100, 300, 1000, 3000.0])
S = np.array([2, 5, 10, 20, 50, 100, 200.0])


def responses(ic50, seed):
    return (5 + 95 / (1 + DOSES / ic50) + np.random.default_rng(seed).normal(0, 3, 8)).round(2)


def rates(inhibitor):
    noise = np.random.default_rng(inhibitor).normal(0, 1, len(S))
    return (100 * S / (20 * (1 + inhibitor / 8) + S) + noise).round(2)


def saved(folder, columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    (path := folder / "table.csv").write_text(
        "\n".join(",".join(map(str, line)) for line in lines), encoding="utf-8"
    )
    return path


def opened(folder, columns):
    return dataset_from(curvewright.read_tables(saved(folder, columns))[0], "table")


def curves(dataset):
    return {it.series.group or it.series.y_name: len(it.series.measured) for it in dataset.members}


@pytest.mark.parametrize(
    "endings",
    [
        ("", ".1", ".2"),
        (":Y1", ":Y2", ":Y3"),
        (" a", " b", " c"),
        (" I", " II", " III"),
        (" n=1", " n=2", " n=3"),
        (" Exp1", " Exp2", " Exp3"),
    ],
)
def test_replicates_as_other_programs_and_people_name_them(tmp_path, endings):
    columns = {
        f"{name}{ending}": responses(ic50, ic50 + at)
        for name, ic50 in (("WT", 30), ("KO", 200))
        for at, ending in enumerate(endings)
    }
    assert curves(opened(tmp_path, {"Conc": DOSES, **columns})) == {"WT": 3, "KO": 3}


def test_marked_replicates_need_not_be_neighbours(tmp_path):
    columns = {
        f"{name} rep{at}": responses(ic50, ic50 + at)
        for at in (1, 2, 3)
        for name, ic50 in (("WT", 30), ("KO", 200))
    }
    dataset = opened(tmp_path, {"Conc": DOSES, **columns})
    assert curves(dataset) == {"WT": 3, "KO": 3}
    assert dataset.series.measured == ("WT rep1", "WT rep2", "WT rep3")


def test_lettered_compounds_are_never_pooled(tmp_path):
    columns = {f"Drug {name}": responses(30, at) for at, name in enumerate("ABC")}
    assert curves(opened(tmp_path, {"Conc": DOSES, **columns})) == {"Drug A": 1}


@pytest.mark.parametrize("place", [0, 1, 2])
def test_the_number_of_a_replicate_is_neither_x_nor_y(tmp_path, place):
    y = np.concatenate([responses(ic50, at) for at, ic50 in enumerate([30] * 3 + [200] * 3)])
    columns = [("Drug", np.repeat(["WT", "KO"], 24)), ("Conc", np.tile(DOSES, 6)), ("Signal", y)]
    columns.insert(place, ("Replicate", np.tile(np.repeat([1, 2, 3], 8), 2)))
    dataset = opened(tmp_path, dict(columns))
    assert (dataset.variables, dataset.series.y_name) == (("Conc",), "Signal")
    assert list(curves(dataset)) == ["WT", "KO"]


@pytest.mark.parametrize("order", ["SIv", "SvI", "ISv"])
@pytest.mark.parametrize("by_substrate", [False, True])
def test_the_inhibitor_is_the_group_wherever_it_stands(tmp_path, order, by_substrate):
    columns = {
        "S": ("[S] (mM)", np.tile(S, 3)),
        "I": ("[I] (uM)", np.repeat([0, 5, 15], len(S))),
        "v": ("v", np.concatenate([rates(0), rates(5), rates(15)])),
    }
    rows = np.argsort(columns["S"][1], stable=True) if by_substrate else slice(None)
    dataset = opened(tmp_path, {columns[it][0]: columns[it][1][rows] for it in order})
    assert (dataset.variables, dataset.series.y_name) == (("[S]",), "v")
    assert list(curves(dataset)) == ["0", "5", "15"]


@pytest.mark.parametrize(
    "names",
    [
        ("No inhibitor", "5 µM", "15 µM"),
        ("Control", "+ 5 uM inhibitor", "+ 15 uM inhibitor"),
        ("v (0 uM I)", "v (5 uM I)", "v (15 uM I)"),
    ],
)
def test_a_control_belongs_to_its_concentrations(tmp_path, names):
    columns = dict(zip(names, map(rates, (0, 5, 15)), strict=True))
    assert tuple(curves(opened(tmp_path, {"S": S, **columns}))) == names


def test_a_control_is_zero_only_among_concentrations():
    assert with_control_as_zero(["DMSO", "5 nM", "2 uM"]) == ["0 nM", "5 nM", "2 uM"]
    assert with_control_as_zero(["Control", "300 K", "310 K"])[0] == "Control"


def test_dilutions_however_they_are_written():
    written = ["1:10", "1/10", "1 in 10", "10x", "×10", "10-fold", "01:10:00", "10"]
    assert factors_in(np.array(written)).tolist() == [10] * len(written)
    found = factors_in(np.array(["1:1,000", "1:2.5", "neat", "", "see note"]))
    assert found == pytest.approx([1000, 2.5, 1, np.nan, np.nan], nan_ok=True)
    assert factors_in(np.array(["low", "high", "1:10"])) is None


@pytest.mark.parametrize(("factor", "found"), [(1, {"WT": 3, "KO": 3}), (2, {"WT": 3})])
def test_no_curve_is_fitted_against_the_doses_of_another(tmp_path, factor, found):
    columns = {}
    for name, doses in (("WT", DOSES), ("KO", factor * DOSES)):
        columns |= {f"Conc {name} (nM)": doses}
        columns |= {f"{name} rep{at}": responses(30, at) for at in (1, 2, 3)}
    assert curves(opened(tmp_path, columns)) == found


def test_the_temperature_of_a_plate_reader_is_no_curve(tmp_path):
    wells = {f"{row}{at:02}": responses(30, at) for row in "BCD" for at in range(2, 8)}
    columns = {"Time": DOSES, "T° 600": [37, 37.1] * 4, **wells}
    assert list(curves(opened(tmp_path, columns))) == list(wells)
