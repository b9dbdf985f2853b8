"""Replicates, families of columns and long tables are recognised, and look-alikes are not."""

import numpy as np
import pytest

from curvewright.data.curves import quantity_in, settings_in
from curvewright.data.reading import read_text
from curvewright.data.table import Role
from curvewright.data.wells import plate_of
from curvewright.project.opening import dataset_from
from curvewright.project.runs import named_members
from tests.lab import DOSES, inhibited, logistic, opened, subjects, triplicates


def curves(dataset):
    return {name: len(each.series.measured) for name, each in named_members(dataset).items()}


@pytest.mark.parametrize(
    "style", ["{}{}", "{} {}", "{}_{}", "{}_rep{}", "{} (Rep {})", "{} #{}", "Rep{1} {0}", "{}-{}"]
)
@pytest.mark.parametrize("names", [("WT",), ("drug a", "drug b", "control")])
def test_replicates_however_they_are_numbered(style, names):
    assert curves(opened(triplicates(1, names, style))) == dict.fromkeys(names, 3)


def test_merged_headers_of_unequal_width():
    rows = np.column_stack([*triplicates().values()])[:, :-1]
    text = "dose\tWT (RFU)\t\t\tmutant (RFU)\t\n" + "\n".join("\t".join(map(str, r)) for r in rows)
    dataset = dataset_from(read_text(text).tables[0], "")
    assert curves(dataset) == {"WT": 3, "mutant": 2}
    assert {each.unit for each in dataset.table.columns[1:]} == {"RFU"}


@pytest.mark.parametrize("seed", range(20))
def test_numbered_columns_that_differ_by_more_than_noise_stay_apart(seed):
    noise, t = np.random.default_rng(seed), np.linspace(0, 5, 40)
    gains = [1, 1 + noise.uniform(0.05, 2)]
    columns = {f"V{n}": g * np.exp(-t) + noise.normal(0, 0.003, 40) for n, g in enumerate(gains, 1)}
    assert curves(opened({"t": t, **columns})) == {"V1": 1}


def test_three_runs_that_differ_by_more_than_noise_are_three_curves():
    columns = triplicates(names="A")
    columns["A2"] = columns["A2"] * 1.2
    assert curves(opened(columns)) == {"A1": 1, "A2": 1, "A3": 1}


def test_channels_and_features_are_no_replicates():
    same = dict(zip(["t", "Ch1", "Ch2", "Ch3"], triplicates(names="A").values(), strict=True))
    assert curves(opened(same)) == {"Ch1": 1}


def test_a_plate_is_wells_and_a_few_triplicates_are_not():
    wells = [f"{row}{column}" for row in "ABCDEFGH" for column in range(1, 13)]
    assert plate_of(wells) == (8, 12)
    assert plate_of(["P24", *wells]) == (16, 24)
    assert plate_of([f"{row}{n}" for row in "ABCDE" for n in (1, 2, 3)]) is None
    plate = {"t": DOSES} | dict.fromkeys(wells, logistic(DOSES, 0, 1, 30, 1))
    assert curves(opened(plate)) == dict.fromkeys(wells, 1)


def test_each_mean_has_its_own_sd():
    y = logistic(DOSES, 5, 100, 30, 1)
    sd = np.linspace(1, 2, 9)
    dataset = opened({"c": DOSES, "Cpd A mean": y, "Cpd B mean": y, "Cpd A SD": sd, "Cpd B SD": sd})
    pairs = {n: it.column(Role.SIGMA_Y).name for n, it in named_members(dataset).items()}
    assert pairs == {"Cpd A mean": "Cpd A SD", "Cpd B mean": "Cpd B SD"}


def test_headers_that_state_a_condition_are_a_family():
    assert len(curves(opened(inhibited()))) == 4
    assert settings_in("run_T=4.2K_[Mg] = 5 mM.csv") == {"T": (4.2, "K"), "Mg": (5, "mM")}


@pytest.mark.parametrize("order", ["by subject", "by time", "shuffled"])
def test_x_and_y_are_chosen_within_a_group(order):
    columns = subjects()
    keys = {"by subject": columns["Subject"], "by time": columns["Time"]}
    rows = np.argsort(keys.get(order, np.random.default_rng(0).random(28)), kind="stable")
    dataset = opened({name: each[rows] for name, each in columns.items()})
    assert dataset.series.roles == {"Subject": Role.GROUP, "Time": Role.X, "conc": Role.Y}
    assert sorted(curves(dataset)) == [f"Subject {number}" for number in (1, 2, 3, 4)]


def test_labels_that_differ_in_capitals_and_spaces_are_one():
    labels = ["Treated", "treated ", "TREATED", "treated"] + ["control"] * 4
    dataset = opened({"x": [1, 2, 3, 4] * 2, "y": np.arange(8.0) ** 2, "state": labels})
    assert list(curves(dataset)) == ["treated", "control"]


@pytest.mark.parametrize("labels", [["AA", "Aa", "aa"], ["AaBb", "aabb", "AABB"], ["R", "r", "WT"]])
def test_genotypes_are_told_apart_by_their_capitals(labels):
    columns = {"x": [1, 2, 3, 4] * 3, "y": np.arange(12.0) ** 2, "type": np.repeat(labels, 4)}
    assert list(curves(opened(columns))) == labels


@pytest.mark.parametrize(
    ("name", "labels", "x"),
    [
        ("phase", ["heating"] * 6 + ["cooling"] * 6, np.arange(12)),
        ("replicate", ["a"] * 6 + ["b"] * 6, np.arange(12) % 6),
        ("flag", ["ok", "ok", "low"] * 4, np.arange(12)),
        ("sample", [*"aabbccddeeff"], np.arange(12) // 2),
    ],
)
def test_labels_of_one_curve_make_no_groups(name, labels, x):
    assert opened({"x": x, "y": np.sqrt(np.arange(12)), name: labels}).groups is None


def test_an_outer_sweep_makes_groups():
    gate, drain = np.repeat([1.5, 2, 2.5], 8), np.tile(np.linspace(0, 3, 8), 3)
    dataset = opened({"Vg (V)": gate, "Vd (V)": drain, "Id (mA)": gate * np.tanh(drain)})
    assert list(curves(dataset)) == ["Vg = 1.5 V", "Vg = 2 V", "Vg = 2.5 V"]


def test_the_title_of_several_curves():
    assert quantity_in(["WT OD600", "mutant OD600"]) == "OD600"
    assert quantity_in(["rate 5 mM", "rate 10 mM"]) == "rate"
    assert (
        quantity_in(["Cpd A mean", "Cpd B mean"]) == quantity_in(["I = 0", "I = 5"]) == "Response"
    )


def responses(curve_count, repeats=1):
    dose = np.tile(np.repeat(DOSES, repeats), curve_count)
    noise = np.random.default_rng(0).normal(0, 2, len(dose))
    return {"Dose": dose, "Response": (logistic(dose, 5, 100, 30, 1) + noise).round(2)}


def test_two_columns_of_labels_make_a_curve_for_each_combination():
    labels = {"Line": np.repeat(["HeLa", "HEK"], 18), "Compound": np.repeat([*"PQPQ"], 9)}
    assert list(curves(opened(labels | responses(4)))) == ["HeLa, P", "HeLa, Q", "HEK, P", "HEK, Q"]


@pytest.mark.parametrize(
    "other",
    [np.repeat(["old", "new"], 18), (["low"] * 4 + ["high"] * 5) * 4, [*"uvw"] * 11 + [""] * 3],
)
def test_labels_that_make_no_further_curves_are_no_group(other):
    dataset = opened({"Compound": np.repeat([*"PQRS"], 9), "kind": other} | responses(4))
    assert list(curves(dataset)) == [*"PQRS"]


@pytest.mark.parametrize(
    "order", ["Compound Rep Dose Response", "Dose Rep Response", "Rep Dose Response"]
)
def test_the_number_of_a_replicate_is_no_axis(order):
    columns = {"Compound": np.repeat([*"PQ"], 27), "Rep": [1, 2, 3] * 18} | responses(2, 3)
    dataset = opened({name: columns[name] for name in order.split()})
    assert (dataset.variables, dataset.series.y_name) == (("Dose",), "Response")
