"""Tables of results follow their fits, and keep what the user has added to them."""

import random
from functools import partial

import numpy as np
import pytest
from scipy.optimize import least_squares

import curvewright
from curvewright.__main__ import main
from curvewright.data.table import Column, Role, Table
from curvewright.errors import InputError
from curvewright.project import fingerprints, following, inputs, runs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import (
    analysis_edits,
    cell_edits,
    column_edits,
    fit_edits,
    listing_edits,
    project_edits,
    role_edits,
    sharing_edits,
)
from curvewright.project.fit_list import up_to_date
from curvewright.project.results.headings import Heading
from curvewright.project.results.peaks import peak_columns
from curvewright.project.state import ErrorKind
from curvewright.project.storage.project_file import open_project, save_project
from curvewright.project.table import layout

DECAY = "A*exp(-t/tau) + c"
T = np.linspace(0, 6, 25)
KELVINS = (10, 20, 40, 80, 160)


def column(dataset, name):
    return dataset.table.columns[dataset.table.places[name]].values


def typed(dataset, name, values):
    dataset = (
        dataset if name in dataset.table.places else column_edits.insert_column(dataset, 1, name)
    )
    return layout.with_column(dataset, dataset.table.places[name], Column(name, np.array(values)))


def with_role(dataset, name, role):
    return role_edits.set_role(dataset, dataset.table.places[name], role)


def settled(dataset):
    dataset, refusals = up_to_date(dataset)
    assert not refusals
    return dataset


def decays():
    rng = np.random.default_rng(1)
    curves = [3 * np.exp(-T / (2 + k / 50)) + 0.5 + rng.normal(0, 0.03, len(T)) for k in KELVINS]
    columns = (Column(f"{k} K", y, "V") for k, y in zip(KELVINS, curves, strict=True))
    table = Table((Column("t", T, "ms"), *columns))
    dataset = Dataset.of("decays", table, [Role.X, Role.Y, *[Role.NONE] * 4])
    dataset = role_edits.with_further_y(dataset, [f"{k} K" for k in KELVINS[1:]])
    return settled(fit_edits.with_formula(dataset, DECAY))


def plotted(dataset, name="tau", unit="ms"):
    members = listing_edits.comparable_with(dataset)
    listed = listing_edits.with_values_plotted(dataset, members, Heading(name, unit))
    return settled(fit_edits.with_formula(listed, "a + b*x"))


def upstream(dataset, edit):
    """Edits the first fit, and comes back."""
    return following.refreshed(edit(dataset.at(0))).find(dataset.key)


def taus(dataset):
    return [each.values["tau"] for each in runs.results_of(dataset.at(0)).values()]


def test_a_change_empties_the_table_until_it_has_reached_the_last_fit():
    listed = plotted(decays())
    assert listed.column(Role.X).values.tolist() == list(KELVINS)
    assert listed.record.result.values["b"] == pytest.approx(1 / 50, rel=0.2)
    late = upstream(listed, lambda it: it.with_points(fit_range=(0, 5)))
    assert np.isnan(column(late, "tau")).all()
    assert fingerprints.current_result(late) is None
    with pytest.raises(InputError, match="follows the fit of 10 K, which is out of date"):
        runs.fitted(late)
    now = settled(late)
    assert column(now, "tau").tolist() == taus(now) != taus(listed)
    line = np.polyfit(KELVINS, taus(now), 1, w=1 / column(now, "σ(tau)"))
    assert fingerprints.current_result(now).values["b"] == pytest.approx(line[0])
    assert following.refreshed(now) is now


def test_a_project_that_was_saved_out_of_date_is_exported_in_order(tmp_path, capsys):
    late = upstream(plotted(decays()), lambda it: it.with_points(fit_range=(0, 5)))
    expected = fingerprints.current_result(settled(late)).values
    backwards = Dataset(late.with_project(fits=late.project.fits[::-1]).project)
    save_project(tmp_path / "late.cwproj", backwards)
    opened = curvewright.open_project(tmp_path / "late.cwproj")
    assert opened.fits["Results of decays"].values == pytest.approx(expected)
    assert len(opened.results.rows) == 6
    out = tmp_path / "all.csv"
    assert main(["export", str(tmp_path / "late.cwproj"), f"--results-table={out}"]) == 0
    assert repr(opened.fits["Results of decays"].values["b"]) in out.read_text(encoding="utf-8")


def test_the_users_work_stays_with_its_row():
    listed = typed(plotted(decays()), "mass", [1.0, 2, 3, 4, 5])
    listed = column_edits.add_computed(listed, "1/tau", "rate")
    listed = listed.with_series(excluded=np.array([1]))
    listed = column_edits.rename_column(listed, listed.table.places["tau"], "lifetime", "ms")
    listed = cell_edits.sort_rows(listed, listed.table.places["mass"], descending=True)
    now = upstream(listed, lambda it: column_edits.rename_column(it, 2, "25 K", "V"))
    now = settled(upstream(now, lambda it: with_role(it, "40 K", Role.NONE)))
    assert column(now, "Name").tolist() == ["160 K", "80 K", "25 K", "10 K", "40 K (gone)"]
    assert column(now, "mass").tolist() == [5, 4, 2, 1, 3]
    assert now.series.excluded.tolist() == [2]
    assert column(now, "rate")[:4] == pytest.approx(1 / np.array(taus(now)[::-1]))
    assert fingerprints.current_result(now).points == 3
    back = settled(upstream(now, lambda it: with_role(it, "40 K", Role.FURTHER_Y)))
    assert dict(zip(column(back, "Name"), column(back, "mass"), strict=True))["40 K"] == 3
    assert back.table.row_count == 5


def test_a_result_that_has_gone_is_named_and_can_come_back():
    listed = plotted(decays())
    other = upstream(listed, partial(fit_edits.with_formula, formula="A*exp(-k*t) + c"))
    other, refusals = up_to_date(other)
    assert "no longer have “tau”" in refusals["Results of decays"]
    assert "k" in other.table.places
    back = settled(upstream(other, partial(fit_edits.with_formula, formula=DECAY)))
    assert "k" not in back.table.places
    assert fingerprints.current_result(back).values == pytest.approx(listed.record.result.values)


def test_once_its_fit_has_gone_it_is_a_plain_table():
    listed = plotted(decays())
    alone = following.refreshed(project_edits.without_members(listed, listed.at(0).members))
    assert (alone.sheet.listing, column(alone, "tau").tolist()) == (None, taus(listed))
    assert fingerprints.is_current(alone)


@pytest.mark.parametrize(
    "edit",
    [
        lambda it: typed(it, "tau", [1.0] * 5),
        lambda it: cell_edits.delete_rows(it, np.array([0])),
        lambda it: cell_edits.insert_rows(it, 0, 1),
        lambda it: column_edits.delete_columns(it, [it.table.places["A"]]),
        lambda it: column_edits.rename_column(it, it.table.places["tau"], "tau", "s"),
    ],
)
def test_what_is_copied_cannot_be_changed(edit):
    listed = plotted(decays())
    with pytest.raises(InputError, match="follows"):
        following.check_edit(listed, edit(listed))


def test_a_fit_cannot_rest_on_its_own_results():
    listed = settled(fit_edits.with_formula(plotted(decays()), "c + b*x"))
    source = sharing_edits.with_shared(listed.at(0), "c", True)
    following.check_edit(listed, source)
    joined = sharing_edits.with_membership(source, source.find(listed.key), True)
    with pytest.raises(InputError, match="rest on its own results"):
        following.check_edit(source, joined)


def stacked_covariance(dataset):
    """Of the five lifetimes, from one fit by SciPy with a shared offset."""
    ys = np.array([column(dataset, f"{k} K") for k in KELVINS])

    def residuals(p):
        return (p[:5, None] * np.exp(-T / p[5:10, None]) + p[10] - ys).ravel()

    found = least_squares(residuals, [3] * 5 + [3] * 5 + [0.5], jac="3-point")
    whole = np.linalg.inv(found.jac.T @ found.jac) * 2 * found.cost / (ys.size - 11)
    return found.x[5:10], whole[5:10, 5:10]


@pytest.mark.parametrize("way", ["parameter", "derived", "column"])
def test_values_that_share_a_parameter_are_fitted_with_their_covariance(way):
    source = settled(sharing_edits.with_shared(decays(), "c", True))
    values, covariance = stacked_covariance(source)
    if way == "derived":
        source = analysis_edits.with_derived(source, source.record.result, "rate = 1/tau")
        listed = plotted(source, "rate", "1/ms")
    elif way == "column":
        listed = column_edits.add_computed(plotted(source), "1/tau", "rate")
        listed = settled(with_role(listed, "rate", Role.Y))
    else:
        listed = plotted(source)
    if way != "parameter":
        values, covariance = 1 / values, covariance / np.outer(values**2, values**2)
    design = np.column_stack([np.ones(5), KELVINS])
    expected = np.linalg.inv(design.T @ np.linalg.solve(covariance, design))
    result = fingerprints.current_result(listed)
    assert result.covariance == pytest.approx(expected, rel=2e-3)
    best = expected @ design.T @ np.linalg.solve(covariance, values)
    assert list(result.values.values()) == pytest.approx(best, rel=1e-4)
    apart = settled(upstream(listed, lambda it: sharing_edits.with_shared(it, "c", False)))
    assert apart.covariance is None


def test_a_formula_of_two_results_has_the_error_of_a_derived_quantity(tmp_path):
    source = decays()
    source = analysis_edits.with_derived(source, source.record.result, "slope = A/tau")
    listed = following.refreshed(column_edits.add_computed(plotted(source), "A/tau", "own"))
    assert column(listed, "σ(own)") == pytest.approx(column(listed, "σ(slope)"))
    save_project(tmp_path / "both.cwproj", settled(listed))
    reopened = open_project(tmp_path / "both.cwproj")
    assert following.refreshed(reopened) is reopened
    ordered = following.refreshed(cell_edits.sort_rows(listed, listed.table.places["own"]))
    assert column(ordered, "σ(own)") == pytest.approx(column(ordered, "σ(slope)"))


def spectrum(centres=(200, 450, 800)):
    channel = np.arange(1024.0)
    peaks = sum(5000 * np.exp(-(((channel - at) / 6) ** 2) / 2) for at in centres) / 6
    counts = np.random.default_rng(0).poisson(20 + peaks / np.sqrt(2 * np.pi))
    table = Table((Column("channel", channel), Column("counts", counts)))
    return fit_edits.with_errors(Dataset.of("MCA", table, [Role.X, Role.Y]), kind=ErrorKind.POISSON)


def with_peaks(dataset, centres, width=6):
    terms = [f"A{n}*exp(-((x - m{n})/s{n})^2/2)" for n in range(len(centres))]
    dataset = fit_edits.with_formula(dataset, " + ".join([*terms, "c"]))
    start = {"c": 20.0}
    for n, centre in enumerate(centres):
        start |= {f"A{n}": 300, f"m{n}": centre, f"s{n}": width}
    dataset = fit_edits.with_values(dataset, start)
    return runs.with_run(dataset, runs.fitted(dataset, "lm"))


def test_a_peak_keeps_its_row_through_other_names_and_a_calibration():
    listed = listing_edits.with_peaks_plotted(with_peaks(spectrum(), (200, 450, 800)))
    listed = typed(listed, "E", [122.0, 356, 662])
    fewer = upstream(listed, partial(with_peaks, centres=(800, 450)))
    assert column(fewer, "Peak").tolist() == ["1", "2", "1 (gone)"]
    assert column(fewer, "E").tolist() == [356, 662, 122]

    def calibrated(dataset):
        dataset = with_role(
            column_edits.add_computed(dataset, "0.5*channel + 100", "E"), "E", Role.X
        )
        return with_peaks(dataset, (325, 500, 200), 3)

    again = upstream(fewer, calibrated)
    assert column(again, "E").tolist() == [122, 356, 662]
    assert column(again, "Centre") == pytest.approx([200, 325, 500], abs=0.3)
    assert column(again, "Counts") == pytest.approx(column(listed, "Area"), rel=1e-4)
    assert column(again, "σ(Counts)") == pytest.approx(column(listed, "σ(Area)"), rel=1e-3)
    assert "Counts" not in listed.table.places


def test_counts_under_a_curved_calibration():
    dataset = column_edits.add_computed(spectrum(), "channel + channel^2/2000", "E")
    fitted = with_peaks(with_role(dataset, "E", Role.X), (220, 551, 1120), 8)
    counts = peak_columns(fitted, fitted.record.result)[-1]
    assert (np.abs(counts.values - 5000) < 3 * counts.errors).all()


@pytest.mark.parametrize("seed", range(3))
def test_under_random_edits_a_cell_is_current_or_empty(seed):
    chance, listed = random.Random(seed), typed(plotted(decays()), "own", list(map(float, KELVINS)))

    def flip_column(it):
        name = f"{chance.choice(KELVINS[1:])} K"
        if found := [each for each in it.of_table if each.series.y_name == name]:
            return project_edits.without_members(it, found) if len(it.of_table) > 2 else it
        return it if it.setup.shared else with_role(it, name, Role.FURTHER_Y)

    steps = [
        lambda it: upstream(it, lambda up: up.with_points(fit_range=(0, chance.uniform(4, 6)))),
        lambda it: upstream(it, flip_column),
        lambda it: upstream(
            it, lambda up: sharing_edits.with_shared(up, "c", not inputs.ticked(up))
        ),
        lambda it: cell_edits.sort_rows(it, it.table.places["own"], chance.random() < 0.5),
        lambda it: up_to_date(it)[0],
    ]
    for _ in range(25):
        listed = following.refreshed(chance.choice(steps)(listed))
        current = {it.series.y_name: fingerprints.current_result(it) for it in listed.datasets}
        for name, own, tau in zip(
            *(column(listed, it) for it in ("Name", "own", "tau")), strict=True
        ):
            assert float(name.split()[0]) == own
            assert tau == current[name].values["tau"] if current.get(name) else np.isnan(tau)


@pytest.mark.parametrize("is_global", [False, True])
def test_results_that_rest_on_one_calibration_are_correlated_by_it(is_global):
    def fitted(dataset):
        return settled(sharing_edits.with_shared(dataset, "c", True) if is_global else dataset)

    ticks = np.arange(1.0, 7)
    timed = ticks + np.random.default_rng(2).normal(0, 0.2, 6)
    clock = Dataset.of("clock", Table((Column("u", ticks), Column("v", timed))), [Role.X, Role.Y])
    both = settled(project_edits.with_added(decays(), [fit_edits.with_formula(clock, "m*u")]))
    rate = both.record.result
    listed = plotted(fitted(column_edits.add_computed(both.at(0), "clock.m*t", "T", "ms", Role.X)))
    # A clock that runs 1% fast lengthens every time constant by 1%, to first order.
    common = column(listed, "tau") * rate.errors["m"] / rate.values["m"]
    expected = np.outer(common, common)
    if is_global:
        expected += plotted(fitted(decays())).covariance.matrix * rate.values["m"] ** 2
    apart = ~np.eye(len(common), dtype=bool)
    assert listed.covariance.matrix[apart] == pytest.approx(expected[apart], rel=0.06)
