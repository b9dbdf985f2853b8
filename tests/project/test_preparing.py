"""Functions of whole columns, against SciPy and against errors that are worked out by hand."""

import runpy
from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, signal, stats

from curvewright.data.table import Column, Role, Table
from curvewright.errors import InputError
from curvewright.fitting.run import run_fit
from curvewright.project import fingerprints, following, inputs
from curvewright.project.batch import sources
from curvewright.project.edits import (
    cell_edits,
    column_edits,
    fit_edits,
    plot_edits,
    project_edits,
    role_edits,
)
from curvewright.project.edits.cell_edits import CellRange
from curvewright.project.edits.preparing_edits import Kind, Step, with_step, y_columns
from curvewright.project.opening import dataset_from
from curvewright.project.storage.project_file import open_project, save_project
from curvewright.reports.saving import OUTPUTS
from tests.benchmarks import prepared_coverage
from tests.building import refitted, together

RANDOM = np.random.default_rng(3)
T = np.arange(40) * 0.25
Y = 5 * np.exp(-T / 3) + RANDOM.normal(0, 0.05, 40)
SIGMA = RANDOM.uniform(0.04, 0.06, 40)


def table(name="run", **columns):
    made = (
        Column(title.split("__")[0], it, "".join(title.split("__")[1:]))
        for title, it in columns.items()
    )
    return dataset_from(Table(tuple(made)), name)


def decay(y=Y):
    return table(t__s=T, y__V=y, y_err__V=SIGMA)


def cells(dataset, name="z"):
    return dataset.table.columns[dataset.table.places[name]].values


def with_z(dataset, formula, role=Role.NONE):
    return following.refreshed(column_edits.add_computed(dataset, formula, "z", role=role))


def stepped(dataset, kind, **more):
    return following.refreshed(with_step(dataset, Step(kind, y_columns(dataset), **more))[0])


def line_through(y, rows):
    return np.polyval(np.polyfit(T[rows], y[rows], 1), T)


REFERENCES = {
    "smooth(y, t, 7)": lambda y: signal.savgol_filter(y, 7, 2),
    "derivative(y, t)": lambda y: np.gradient(y, T, edge_order=2),
    "derivative(y, t, 9)": lambda y: signal.savgol_filter(y, 9, 2, 1, 0.25),
    "integral(y, t)": lambda y: integrate.cumulative_trapezoid(y, T, initial=0),
    "area(y, t, 1, 4)": lambda y: np.full(40, np.trapezoid(y[4:17], T[4:17])),
    "y - mean(y, rows 38:40)": lambda y: y - y[-3:].mean(),
    "y/mean(y, where t < 1)": lambda y: y / y[:4].mean(),
    "(y - min(y))/(max(y) - min(y))": lambda y: (y - y.min()) / np.ptp(y),
    "y/sum(y) + sd(y) + sem(y)": lambda y: y / y.sum() + y.std(ddof=1) + stats.sem(y),
    "y - y[3]": lambda y: y - y[2],
    "y - baseline(y, t, 1, 0, 1, 8, 10)": lambda y: y - line_through(y, (T <= 1) | (T >= 8)),
    "y - lines(t, 0, 1, 10, 3)": lambda y: y - 1 - T / 5,
    "integral(smooth(y, t, 5)^2, t) - y": lambda y: (
        integrate.cumulative_trapezoid(signal.savgol_filter(y, 5, 2) ** 2, T, initial=0) - y
    ),
}


@pytest.mark.parametrize("formula", REFERENCES)
def test_values_and_errors_are_those_of_the_reference(formula):
    reference, dataset = REFERENCES[formula], with_z(decay(), formula)
    slopes = np.array([reference(Y + it) - reference(Y - it) for it in 1e-6 * np.eye(40)]) / 2e-6
    assert cells(dataset) == pytest.approx(reference(Y), abs=1e-12)
    assert cells(dataset, "σ(z)") == pytest.approx(np.sqrt(SIGMA**2 @ slopes**2), abs=1e-8)


@pytest.mark.parametrize("formula", [it for it in REFERENCES if "[" not in it])
def test_the_order_of_the_rows_does_not_matter(formula):
    dataset = with_z(decay(), formula)
    shuffled = cell_edits.sort_rows(dataset, dataset.table.places["y_err"])
    for name in ("z", "σ(z)"):
        assert cells(shuffled, name) == pytest.approx(cells(dataset, name)[np.argsort(SIGMA)])


def test_a_mean_across_a_row_skips_empty_and_excluded_cells():
    dataset = table(dose=[1, 2, 4], A1=[1, 2, 3], A2=[3, np.nan, 5], A3=[8, 6, 70])
    dataset = with_z(role_edits.with_measured(dataset, ["A1", "A2", "A3"]), "mean(A1, A2, A3)")
    dataset = plot_edits.set_excluded(dataset, np.array([8]), True)
    assert cells(following.refreshed(dataset)).tolist() == [4, 4, 4]


def test_an_excluded_spike_is_not_smeared_over_its_neighbours():
    dataset = with_z(decay(np.where(T == 5, 99, Y)), "smooth(y, t, 7)", Role.Y)
    dataset = following.refreshed(plot_edits.set_excluded(dataset, np.array([20]), True))
    assert abs(cells(dataset) - 5 * np.exp(-T / 3)).max() < 0.15


def test_each_group_and_each_sweep_is_a_curve_of_its_own():
    long = table(sample=["a"] * 40 + ["b"] * 40, t=np.r_[T, T], y=np.r_[2 * T, 5 * T])
    assert cells(with_z(long, "derivative(y, t)")) == pytest.approx([2] * 40 + [5] * 40)
    assert cells(with_z(long, "y/max(y)")) == pytest.approx(np.r_[T, T] / T[-1])
    loop = table(H=np.r_[T, T[-2::-1]], M=np.r_[2 * T, 5 * T[-2::-1]])
    assert cells(with_z(loop, "derivative(M, H)")) == pytest.approx([2] * 40 + [5] * 39)


def test_chosen_rows_follow_their_cells_and_count_though_they_are_excluded():
    dataset = with_z(decay(), "y - mean(y, rows 1:2)")
    dataset = plot_edits.set_excluded(dataset, np.arange(2), True)
    dataset = following.refreshed(cell_edits.insert_rows(dataset, 0, 3))
    assert dataset.computed["z"].formula == "y - mean(y, rows 4:5)"
    assert cells(dataset)[3:] == pytest.approx(Y - Y[:2].mean())
    assert np.isnan(cells(cell_edits.delete_rows(dataset, np.array([3, 4])))).all()


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("smooth(y, t, 4)", "odd number"),
        ("area(y, t, 5, 2)", "from 2 to 5"),
        ("mean(y, where dose = 0)", "no column “dose”"),
        ("mean(y, rows 0)", "Choose rows as in"),
        ("interpolate(blank.y, blank.t, t)", "no other table “blank”"),
        ("smooth(z, t, 5)", "no column “z”"),
    ],
)
def test_mistakes_are_named(formula, words):
    with pytest.raises(InputError, match=words):
        with_z(decay(), formula)


class TestAnotherTable:
    COARSE = np.arange(0, 10001, 500.0)

    @pytest.fixture
    def both(self):
        blank = table("blank.csv", t__ms=self.COARSE, b__mV=self.COARSE / 10 + 3)
        return stepped(together(decay(), blank), Kind.OTHER, other=("blank", "b", "t"))

    def test_it_is_read_at_this_x_in_these_units(self, both):
        assert cells(both, "net y") == pytest.approx(Y - T / 10 - 0.003)

    def test_it_is_followed_renamed_and_missed(self, both, tmp_path):
        blank = cell_edits.type_cell(both.datasets[1], 0, 1, "1003")
        blank = following.refreshed(column_edits.rename_column(blank, 1, "dark", "mV"))
        save_project(tmp_path / "a.cwproj", blank)
        own = open_project(tmp_path / "a.cwproj").datasets[0]
        assert following.refreshed(own) is own
        assert cells(own, "net y")[0] == pytest.approx(Y[0] - 1.003)
        alone = following.refreshed(project_edits.without_members(own, [own.datasets[1]]))
        assert np.isnan(cells(alone, "net y")).all()
        with pytest.raises(InputError, match="has been removed"):
            inputs.request_of(fit_edits.with_formula(alone, "a*t"))

    def test_two_tables_cannot_rest_on_each_other(self, both):
        with pytest.raises(InputError, match="no other table"):
            with_z(both.datasets[1], "interpolate(run.y, run.t, t)")

    def test_a_batch_subtracts_it_from_each_file(self, both, tmp_path):
        rows = np.column_stack([T, 2 * Y, SIGMA])
        np.savetxt(tmp_path / "a.csv", rows, delimiter=",", header="t (s),y (V),y_err (V)")
        setup = sources.setup_of(fit_edits.with_formula(both, "a*t"), for_files=True)
        other = sources.prepared(setup, sources.BatchItem("a", str(tmp_path / "a.csv"))).dataset
        assert cells(other, "net y") == pytest.approx(2 * Y - T / 10 - 0.003)


def test_bins_follow_their_table_and_are_fitted_without_bias():
    binned = stepped(decay(5 * np.exp(-T / 3)), Kind.BINS, number=2)
    assert cells(binned, "t") == pytest.approx(T.reshape(5, 8).mean(axis=1))
    assert cells(binned, "σ(y)") == pytest.approx(np.linalg.norm(SIGMA.reshape(5, 8), axis=1) / 8)
    result = run_fit(inputs.request_of(fit_edits.with_formula(binned, "A*exp(-t/tau)")))
    assert result.values == pytest.approx({"A": 5, "tau": 3}, rel=1e-4)
    shorter = following.refreshed(cell_edits.delete_rows(binned.datasets[0], np.arange(8)))
    assert cells(shorter.datasets[1], "y") == pytest.approx(cells(binned, "y")[1:])


def test_bins_keep_groups_apart_and_do_not_replace_measured_rows():
    long = table(sample=["a"] * 40 + ["b"] * 40, t=np.r_[T, T], y=np.r_[2 * T, 5 * T])
    binned = stepped(long, Kind.BINS, number=5)
    assert [each.series.group for each in binned.members] == ["a", "b"]
    assert cells(binned, "y") / cells(binned, "t") == pytest.approx([2, 2, 5, 5])
    with pytest.raises(InputError, match="needs a table whose rows"):
        with_z(together(decay(), table("other", t=T, y=Y)), "bins(other.t, 1)")


def test_a_spectrum_gives_each_sine_its_amplitude():
    wave = 3 + 2 * np.sin(2 * np.pi * 0.5 * T) + 0.7 * np.cos(2 * np.pi * 1.2 * T)
    spectrum = stepped(table(t__s=T, U__V=wave, U_err__V=np.full(40, 0.1)), Kind.SPECTRUM)
    frequency, amplitude, sigma = spectrum.table.columns
    assert (frequency.title, amplitude.title) == ("frequency (Hz)", "amplitude of U (V)")
    assert frequency.values == pytest.approx(np.fft.rfftfreq(40, 0.25)[1:])
    assert amplitude.values == pytest.approx(2 * np.eye(20)[4] + 0.7 * np.eye(20)[11], abs=1e-12)
    assert sigma.values[4] == pytest.approx(0.1 * np.sqrt(2 / 40))


def test_a_baseline_finds_its_own_way_under_the_peaks():
    x = np.linspace(0, 100, 800)
    peaks = 9 * np.exp(-((x - 30) ** 2) / 8) + 4 * np.exp(-((x - 70) ** 2) / 20)
    y = peaks + 3 + (x - 40) ** 2 / 900 + np.random.default_rng(1).normal(0, 0.05, 800)
    assert np.std(cells(stepped(table(x=x, y=y), Kind.BASELINE), "net y") - peaks) < 0.055


def test_blank_wells_are_taken_from_every_other_and_are_fitted_no_more():
    wells = {f"{row}{n}": Y * n + RANDOM.normal(0, 0.01, 40) for row in "ABC" for n in range(1, 13)}
    plate = table(t=T, **wells)
    blanks = [plate.table.places[f"{row}12"] for row in "ABC"]
    net = stepped(plate, Kind.BLANK, cells=CellRange(np.arange(40), blanks))
    assert set(y_columns(net)) == {f"net {well}" for well in wells if well[1:] != "12"}
    blank = np.mean([wells[f"{row}12"] for row in "ABC"], axis=0)
    assert cells(net, "net B3") == pytest.approx(wells["B3"] - blank)


def test_each_set_of_replicates_has_its_own_control():
    columns = {
        f"{drug}{n}": RANDOM.normal(size, 0.1, 6)
        for drug, size in (("A", 2), ("B", 7))
        for n in (1, 2, 3)
    }
    dataset = table(dose=[0, 1, 3, 10, 30, 100], **columns)
    after = stepped(dataset, Kind.CONTROL, cells=CellRange(np.array([0]), range(7)))
    assert after.computed["relative B2"].formula == "100*B2/mean(B1, B2, B3, where dose = 0)"
    assert [len(each.series.measured) for each in after.members] == [3, 3]
    flat = refitted(fit_edits.with_formula(after, "a")).record.result
    spread = np.std([cells(after, f"relative A{n}") for n in (1, 2, 3)], ddof=1)
    assert flat.errors["a"] == pytest.approx(spread * np.sqrt(1 / 18 + 1 / 3), rel=0.06)


class TestFits:
    def fitted(self, formula, model, dataset=None):
        dataset = with_z(dataset or decay(), formula, Role.Y)
        return refitted(fit_edits.with_formula(dataset, model))

    def test_smoothing_changes_no_result(self):
        plain = run_fit(inputs.request_of(fit_edits.with_formula(decay(), "A*exp(-t/tau)")))
        result = self.fitted("smooth(y, t, 15)", "A*exp(-t/tau)").record.result
        assert result.values == pytest.approx(plain.values)
        assert result.errors == pytest.approx(plain.errors)

    @pytest.mark.parametrize(
        ("formula", "model", "same"),
        [
            ("derivative(y, t, 9)", "-A/tau*exp(-t/tau)", "A*exp(-t/tau) + c"),
            ("integral(y, t)", "A*tau*(1 - exp(-t/tau))", "A*exp(-t/tau)"),
        ],
    )
    def test_calculus_tells_no_more_than_the_readings(self, formula, model, same):
        plain = run_fit(inputs.request_of(fit_edits.with_formula(decay(), same)))
        result = self.fitted(formula, model).record.result
        for name in ("A", "tau"):
            assert result.errors[name] == pytest.approx(plain.errors[name], rel=0.03)
            assert abs(result.values[name] - plain.values[name]) < 0.2 * plain.errors[name]
        assert not result.findings

    def test_a_derivative_that_looks_like_noise_is_not_called_noise(self):
        t = np.linspace(0, 10, 20_000)
        dense = table(t=t, y=np.random.default_rng(1).normal(5 * np.exp(-t / 3), 0.05))
        assert not self.fitted("derivative(y, t)", "A*exp(-t/tau)", dense).record.result.findings

    def test_a_wrong_model_is_still_doubted(self):
        assert self.fitted("integral(y, t)", "a*t + b*t^2").record.result.findings

    def test_a_reading_that_smoothing_hides_puts_the_fit_out_of_date(self):
        dataset = self.fitted("smooth(y, t, 5)", "A*exp(-t/tau)")
        assert not fingerprints.is_current(cell_edits.type_cell(dataset, 3, 2, "0.5"))

    @pytest.mark.parametrize("case", prepared_coverage.CASES)
    @pytest.mark.parametrize("noise", ["given", "3%, unknown"])
    def test_the_errors_are_as_large_as_the_scatter_of_the_results(self, case, noise):
        results = [prepared_coverage.fitted(case, noise, seed) for seed in range(30)]
        assert np.std(prepared_coverage.pulls(case, results)) == pytest.approx(1, abs=0.3)

    @pytest.mark.filterwarnings("ignore:invalid value")  # An integral starts at 0 ± 0.
    @pytest.mark.parametrize("has_errors", [True, False])
    @pytest.mark.parametrize(
        ("formula", "model"),
        [
            ("smooth(y, t, 9)/y[1]", "A*exp(-t/tau)"),
            ("derivative(y, t)", "A*exp(-t/tau)"),
            ("integral(y, t)", "A*(1 - exp(-t/tau))"),
        ],
    )
    def test_the_script_repeats_it(self, formula, model, has_errors, tmp_path, monkeypatch):
        dataset = self.fitted(formula, model, None if has_errors else table(t=T, y=Y))
        OUTPUTS["script"].save(dataset, tmp_path / "fit.py")
        monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)
        again = runpy.run_path(str(tmp_path / "fit.py"))["result"]
        assert again.values == pytest.approx(dataset.record.result.values, rel=1e-5)
        assert again.errors == pytest.approx(dataset.record.result.errors, rel=1e-4)

    def test_replicates_are_correlated_each_within_itself(self):
        runs = {f"A{n}": 5 * np.exp(-T / 3) + RANDOM.normal(0, 0.05, 40) for n in (1, 2, 3)}
        slopes = stepped(table(t=T, **runs), Kind.DERIVATIVE, number=3)
        result = refitted(fit_edits.with_formula(slopes, "A*exp(-t/tau)")).record.result
        alone = self.fitted("derivative(y, t)", "A*exp(-t/tau)").record.result
        assert result.errors["tau"] == pytest.approx(alone.errors["tau"] / np.sqrt(3), rel=0.25)

    def test_a_robust_loss_waits_while_the_rows_are_correlated(self):
        dataset = self.fitted("integral(y, t)", "A*(1 - exp(-t/tau))")
        robust = dataset.with_series(errors=replace(dataset.errors, loss="huber"))
        assert inputs.request_of(robust).loss is None
