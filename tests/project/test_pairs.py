"""Every pair of features gives the fit that is written out by hand, or is declined with a reason.

``FEATURES`` change what is fitted, and ``USES`` are what is then done with the fit.
"""

import json
import runpy
from dataclasses import replace
from functools import partial
from itertools import combinations, islice

import numpy as np
import pytest
from scipy import stats

from curvewright.analysis.comparison.standings import compare
from curvewright.analysis.discovery.suggestions import suggest
from curvewright.analysis.peaks.peak_finding import find_peaks
from curvewright.analysis.uncertainty import bootstrap, calibration, contours, landscape, profiles
from curvewright.analysis.uncertainty.bands import NoiseLevel
from curvewright.analysis.uncertainty.study import Study
from curvewright.errors import InputError
from curvewright.fitting.combinations import Option
from curvewright.fitting.observations import observe
from curvewright.fitting.request import FitRequest
from curvewright.fitting.run import run_fit
from curvewright.models.model import parse_model
from curvewright.project import error_inputs, fingerprints, inputs, runs
from curvewright.project.batch import sources
from curvewright.project.batch.running import fit_each
from curvewright.project.edits import (
    analysis_edits,
    column_edits,
    fit_edits,
    peak_edits,
    pin_edits,
    regression_edits,
)
from curvewright.project.storage.project_file import open_project, save_project
from curvewright.project.table import layout
from curvewright.reports.saving import OUTPUTS
from curvewright.wording.finished import finished_fits
from tests.building import changed, refitted
from tests.project.by_hand import FEATURES, KINDS, SIGMA_X, Case, T, slopes

approx = pytest.approx
DECLINED = {
    "several y": {"batch": "one Y column of each file"},
    "penalty": {
        **dict.fromkeys(("covariance", "shared errors"), "independent errors"),
        **dict.fromkeys(("poisson", "binomial"), "not for counts"),
        **dict.fromkeys(("tie", "lock", "limit"), "shrink every coefficient"),
        **dict.fromkeys(("minos", "contours", "landscape", "bootstrap"), "no ordinary errors"),
        "x errors": "exactly known",
        "robust": "robust loss",
        "rescale": "no errors to rescale",
        "outside value": "outside value",
        "peak": "linear in its parameters",
        "pin": "no count of parameters",
    },
    "global": {
        **dict.fromkeys(("penalty", "hold-out"), "no penalty and no held-out"),
    },
    "covariance": dict.fromkeys(("batch", "several y", "computed"), "covariance matrix"),
    "computed": {"shared errors": "shared"},
    "several x": {"calibrate": "one variable", "peak_search": "one"},
}
SET_ASIDE = {
    "x errors": (Option.X_ERRORS, {"covariance", "poisson", "binomial"}),
    "robust": (Option.ROBUST, {"covariance", "poisson", "binomial"}),
    "rescale": (Option.RESCALE, {"no errors", "tolerances", "robust"}),
}
"""Options that the window greys out, with the reason, until the errors allow them again."""


def reasons_against(*names):
    return [DECLINED[a][b] for a in names for b in names if b in DECLINED.get(a, ())]


class Trial:
    def __init__(self, features, folder):
        self.folder, self.asked, self.case = folder, features, Case(*features)
        self.project = self.case.fitted(folder)
        self.dataset = self.project
        self.result = fingerprints.current_result(self.dataset)
        for name, (option, rivals) in SET_ASIDE.items():
            if name in self.case and rivals & self.case.features:
                assert error_inputs.obstacle(self.dataset, option)
                self.set_aside(name)
        self.keep = self.case.seen(self.dataset)
        self.runs = [0, 1] if "global" in self.case else [0]
        if self.case.finds_y_scatter:
            self.solved()

    def set_aside(self, name):
        """The points stay as they were made."""
        self.case.measured = Case(*self.case.features).measured
        self.case.features.remove(name)

    @property
    def study(self):
        others = [(inputs.request_of(d), d.record.result) for d in self.project.datasets[1:]]
        others = others if self.dataset.setup.shared else []
        return Study(inputs.request_of(self.dataset), self.result, partners=others)

    @property
    def is_scaled(self):
        return bool(self.case.features & {"no errors", "tolerances", "robust", "rescale"})

    def solved(self, result=None, runs=None, held=None):
        result = result or self.result
        scatter = result.scatter if self.is_scaled else 1.0
        start = {name: 1.01 * value for name, value in result.values.items()}
        if held and "percent" in self.case and not self.case.curves:
            self.solved()
        return self.case.solved(runs or self.runs, self.keep, scatter, held, start)

    def rise_at(self, **held):
        return (self.solved(held=held).cost - self.result.chi2) / self.result.rise

    def check(self, results, runs):
        case, found = self.case, self.solved(results[0], runs)
        for result, values, matrix in zip(results, found.values, found.covariance, strict=True):
            assert result.status == "converged", result.message
            assert result.values == approx(values, rel=2e-4)
            assert result.chi2 == approx(found.cost, rel=1e-5)
            assert result.points == len(runs) * self.keep.sum()
            if "penalty" in case:
                assert np.isnan(list(result.errors.values())).all()
                continue
            assert result.dof == found.dof
            # A robust fit's errors are asymptotic, and a deviance's mean is not quite its dof.
            slack = 0.35 if "robust" in case else 0.03 if self.is_scaled else 1e-3
            factor = found.cost / found.dof if self.is_scaled else 1.0
            errors = np.sqrt(factor * matrix.diagonal())
            quoted = result.errors_rescaled if "no errors" in case else result.errors
            assert [quoted[name] for name in case.names] == approx(errors, rel=slack)

    def propagated(self, function):
        """The value and error of a function of the parameters."""
        names, point = self.result.model.parameters, np.array([*self.result.values.values()])
        gradient = slopes(lambda v: np.array([function(dict(zip(names, v, strict=True)))]), point)
        return function(self.result.values), np.sqrt(
            gradient @ self.result.covariance @ gradient.T
        ).item()

    def curve_at(self, t):
        return self.propagated(lambda p: self.case.per_count * self.case.curve(p, t, 0.5))


def fit(trial):
    results = [each.result for each in finished_fits(trial.project)]
    if "several y" in trial.case:
        assert len(results) == 2
        for result, name in zip(results, runs.results_of(trial.dataset), strict=True):
            trial.check([result], [int(name == "v")])
    else:
        trial.check(results, trial.runs)


def minos(trial):
    profile = profiles.profiles(trial.study, ["k"])["k"]
    t = stats.t.ppf(stats.norm.cdf(1), trial.result.dof) if trial.is_scaled else 1
    for end in profile.interval:
        is_at_limit = "limit" in trial.case and end == approx(0.66)
        assert is_at_limit or trial.rise_at(k=end) == approx(t**2, abs=0.02)


def contour(trial):
    other = next(name for name in trial.case.free if name != "k")
    (region,) = contours.contours(trial.study, (other, "k"), [0.683]).regions
    value, k = region.points[region.points[:, 1].argmin()]
    assert trial.rise_at(**{other: value, "k": k}) == approx(region.rise, abs=0.05)


def landscape_of(trial):
    other, values = next(name for name in trial.case.free if name != "k"), trial.result.values
    ranges = [(0.9 * values[name], values[name]) for name in (other, "k")]
    found = landscape.landscape(trial.study, (other, "k"), ranges, size=5)
    held = {name: values[name] for name in trial.case.free} | {other: found.x[0], "k": found.y[0]}
    least = trial.solved(held=held).cost
    if "global" in trial.case:  # By hand, the other data set's own parameters are refitted.
        assert found.cost[0, 0] >= least
        assert found.cost[-1, -1] == approx(trial.result.chi2, rel=1e-6)
    else:
        assert found.cost[0, 0] == approx(least, rel=1e-4)


def resample(trial):
    spreads = bootstrap.bootstrap(trial.study, 60).spreads
    for name, error in trial.result.errors.items():
        samples = spreads[name].samples
        if "limit" in trial.case:
            assert name != "k" or samples.max() <= 0.66
        else:
            assert samples.std() == approx(error, rel=0.4, abs=1e-9)


def bands(trial):
    case, t = trial.case, T[5]
    noise = NoiseLevel.of(trial.result, inputs.observations_of(trial.dataset))
    found, (value, error) = noise.bands({"t": t, "u": 0.5}), trial.curve_at(t)
    assert (found.value, found.confidence) == approx((value, error), rel=1e-5, nan_ok=True)
    own = np.interp(t, T[trial.keep], case.sigma(0)[trial.keep])
    if "several x" in case:
        own = np.sqrt(np.mean(case.sigma(0)[trial.keep] ** 2))
    if "percent" in case:
        own = 0.12 * value
    if case.features & {"poisson", "binomial"}:
        own = case.per_count * np.sqrt(case.variance(value / case.per_count))
    slope = (trial.curve_at(t + 1e-6)[0] - value) / 1e-6
    own = np.hypot(own, SIGMA_X * slope * ("x errors" in case))
    own *= trial.result.scatter if trial.is_scaled else 1
    assert found.prediction == approx(np.hypot(error, own), rel=1e-3, nan_ok=True)


def calibrate(trial):
    value, error = trial.curve_at(3.0)
    slope = (trial.curve_at(3.0 + 1e-6)[0] - value) / 1e-6
    roots = calibration.invert(trial.study, [value], 0.1 * value)
    wanted = (3.0, np.hypot(error, 0.1 * value) / abs(slope))
    assert (roots.x[0], roots.error[0]) == approx(wanted, rel=1e-4, nan_ok=True)


def derive(trial):
    dataset = analysis_edits.with_derived(trial.dataset, trial.result, "q = A*c/k")
    found = analysis_edits.derived_of(dataset, trial.result)["q"]
    wanted = trial.propagated(lambda p: p["A"] * p["c"] / p["k"])
    assert (found.value, found.error) == approx(wanted, rel=1e-5, nan_ok=True)


def result_of(dataset, solver=None):
    return runs.fitted(dataset, solver).outcomes[dataset.index].result


def refitted_like(dataset, result):
    again = result_of(dataset, "lm")
    assert (again.points, again.error_source) == (result.points, result.error_source)
    assert again.chi2 == approx(result.chi2, rel=1e-4)


def suggestion(trial):
    """Taking one gives the fit that was on offer. The first few models stand for all."""
    *_, ranking = islice(suggest(pin_edits.basis_of(trial.dataset)), 3)
    best, alone = ranking.suggestions[0], sources.on_its_own(trial.dataset)
    alone = changed(alone, covariance=trial.dataset.covariance)
    refitted_like(pin_edits.with_suggestion(alone, best.entry, best.result.values), best.result)


def peak_search(trial):
    trial = Trial(trial.case.features - {"penalty"} | {"peak"}, trial.folder)
    found = find_peaks(pin_edits.basis_of(trial.dataset), "gaussian", "constant")
    dataset = peak_edits.with_found(trial.dataset, found)
    (peak,) = peak_edits.guessed_parts(dataset).peaks.values()
    assert peak.outline[0] == approx(4, abs=0.15)


def pin(trial):
    """Going back to a pinned fit, after another model, brings back all of it."""
    dataset = pin_edits.with_shown_pinned(trial.dataset)
    dataset = pin_edits.with_pin_in_use(
        fit_edits.with_formula(dataset, "m*t"), pin_edits.rivals_of(dataset)[0]
    )
    if fingerprints.current_result(dataset) is None:
        dataset = runs.with_run(dataset, runs.fitted(dataset))
    trial.project = dataset
    fit(trial)


def batch(trial):
    """Each file is fitted alone, also from a global fit, and with all of its own rows."""
    paths = [trial.case.write(trial.folder, run) for run in (0, 4)]
    prepare = partial(sources.prepared, sources.setup_of(trial.dataset, for_files=True))
    rows = {i: it.result for i, it in fit_each(prepare, sources.file_sources(paths), workers=1)}
    for index, run in enumerate((0, 4)):
        case = Case(*set(trial.asked) - {"exclusion"})
        alone = result_of(case.dataset(trial.folder, run))
        assert (rows[index].status, rows[index].dof) == (alone.status, alone.dof), rows[index]
        assert rows[index].values == approx(alone.values, rel=1e-4)
        assert rows[index].errors == approx(alone.errors, rel=1e-3, nan_ok=True)


def reopen(trial):
    save_project(path := trial.folder / "pair.cwproj", trial.project)
    trial.project = open_project(path)
    trial.dataset = trial.project
    assert fingerprints.current_result(trial.dataset).values == trial.result.values
    fit(trial)


def export(trial):
    fits = finished_fits(trial.project)
    for kind, suffix in (("script", "py"), ("results", "json"), ("data", "csv")):
        OUTPUTS[kind].save(trial.project, trial.folder / f"out-{kind}.{suffix}")
    names = runpy.run_path(str(trial.folder / "out-script.py"))
    results = names["results"] if len(fits) > 1 else {fits[0].name: names["result"]}
    told = json.dumps(json.loads((trial.folder / "out-results.json").read_text("utf-8")))
    for each in fits:
        assert results[each.name].values == approx(each.result.values, rel=1e-4)
        assert results[each.name].errors == approx(each.result.errors, rel=1e-3, nan_ok=True)
        assert all(repr(value) in told for value in each.result.values.values())
    lines = (trial.folder / "out-data.csv").read_text("utf-8").splitlines()[1:]
    assert [line.endswith(("fitted", "discounted")) for line in lines] == list(trial.keep)


USES = {
    "minos": minos,
    "contours": contour,
    "landscape": landscape_of,
    "bootstrap": resample,
    **{each.__name__: each for each in (bands, calibrate, derive, suggestion, peak_search)},
    **{each.__name__: each for each in (pin, batch, reopen, export)},
}
PAIRS = [pair for pair in combinations(FEATURES, 2) if not set(pair) <= set(KINDS)]
PAIRS.remove(("several y", "global"))  # It has four members: see test_several_fits.


def attempt(features, use, folder):
    def run():
        trial = Trial(features, folder)
        USES.get(use, fit)(trial)

    if reasons := reasons_against(*features, use):
        with pytest.raises(InputError, match="|".join(reasons)):
            run()
    else:
        run()


@pytest.mark.parametrize("pair", PAIRS, ids=" with ".join)
def test_two_features(pair, tmp_path):
    attempt(pair, "fit", tmp_path)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_and_a_use(feature, use, tmp_path):
    attempt([feature], use, tmp_path)


@pytest.mark.parametrize(
    ("features", "use"),
    [
        (("poisson", "peak"), "batch"),
        (("tie", "global"), "minos"),
        *((("no errors", "x errors"), use) for use in USES),
        (("outside value", "global"), "minos"),
    ],
    ids=str,
)
def test_two_features_and_a_use(features, use, tmp_path):
    attempt(features, use, tmp_path)


def test_errors_in_x_are_not_dropped_for_a_further_y_that_has_none(tmp_path):
    dataset = Case("several y", "x errors").dataset(tmp_path, 0)
    dataset = column_edits.delete_columns(dataset, [layout.names_of(dataset).index("v_err")])
    result = runs.fitted(dataset).outcomes[1].result
    assert result.uneven is not None
    assert result.chi2 == approx(result.dof, rel=0.01)


def test_a_penalty_is_greyed_out_beside_a_tie(tmp_path):
    dataset = fit_edits.with_penalty(Case("penalty", "tie").dataset(tmp_path, 0), None)
    assert "tied" in regression_edits.penalty_obstacle(dataset)


def test_a_past_global_fit_comes_back_in_every_member(tmp_path):
    first = Case("global").fitted(tmp_path)
    project = runs.with_run_restored(refitted(fit_edits.with_formula(first, "B*exp(-k*t)")), 0)
    wanted = [each.result for each in finished_fits(first)]
    assert [each.result for each in finished_fits(project)] == wanted


@pytest.mark.parametrize("loss", [None, "huber"])
def test_an_outside_value_ranks_alike_in_any_units(loss):
    y = Case().measured(0)[0]

    def gap(unit):
        request = FitRequest(parse_model("A*exp(-k*x) + c"), observe([T], unit * y), loss=loss)
        requests = [request, replace(request, constraints={"k": (0.8, 0.05)})]
        plain, measured = compare([(each, run_fit(each)) for each in requests])
        return measured.aicc - plain.aicc, measured.bic - plain.bic

    assert gap(1e-6) == approx(gap(1e6), abs=1e-3)
