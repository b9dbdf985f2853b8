"""The methods say what was done, and nothing that was not."""

import re

import numpy as np
import pytest

import curvewright
from curvewright.analysis.settings import Accepted, Analysis
from curvewright.data.table import Column, Role, Table
from curvewright.project.edits import fit_edits, pin_edits, plot_edits, sharing_edits
from curvewright.project.edits.analysis_edits import with_analyses, with_asked
from curvewright.project.examples import EXAMPLES
from curvewright.project.report_setup import Section
from curvewright.project.state import (
    Computed,
    ErrorKind,
    ErrorSetup,
    HoldOut,
    ModelSetup,
    Parameter,
)
from curvewright.reports.document.coverage import Coverage
from curvewright.reports.document.methods import methods_text
from curvewright.reports.document.topics import with_report
from tests.building import changed, refitted, table_of, together
from tests.export.test_script import correlated, decay, errors, features, parameters, successes
from tests.plot_cases import diverged, measured

CLAIMS = {
    "equal": "weighted equally",
    "sigma": "weighted by 1/σ²",
    "known": "not rescaled",
    "scatter": "scaled by the residual variance",
    "t": "Student’s t",
    "χ²": "a χ² test",
    "search": "multistart",
    "profile": "profiling",
    "likelihood": "by maximum likelihood",
    "sandwich": "sandwich",
    "reweighted": "iteratively reweighted",
    "robust": "robust",
}
GIVEN, BARE = "sigma known χ² search profile", "equal scatter t search profile"


def methods(dataset):
    text = methods_text(Coverage(dataset))
    assert not re.search(r"\bnan\b|None|  |\.\.|[a-z)]\. [a-z]", text), text
    assert text.endswith(f"Curvewright {curvewright.__version__}.")
    return text


def example(title):
    return next(each for each in EXAMPLES if each.title.startswith(title)).dataset()


def noisy(share=0.0, formula="A exp(-t/tau)", **setup):
    t, random = np.linspace(0, 9, 120), np.random.default_rng(1)
    y = 100 * np.exp(-t / 2)
    dataset = measured(t, y + random.normal(0, share * y if share else 1, 120))
    dataset = dataset.with_points(errors=ErrorSetup(**setup))
    return changed(dataset, model=ModelSetup(formula))


def means(counts):
    x, random = np.arange(1.0, 13), np.random.default_rng(2)
    samples = [2 * it + random.normal(size=n) for it, n in zip(x, counts, strict=True)]
    columns = x, [it.mean() for it in samples], [it.std(ddof=1) for it in samples], counts
    table = Table(tuple(map(Column, ("x", "y", "SD", "n"), columns)))
    return table_of("m", table, (Role.X, Role.Y, Role.SIGMA_Y, Role.NONE), model=ModelSetup("a*x"))


CASES = {
    "bare": (noisy, BARE, "n = 120 points, were fitted by nonlinear least squares"),
    "linear": (lambda: example("Straight"), "equal scatter t profile", "by linear least squares"),
    "column": (decay, GIVEN, "its standard uncertainty in"),
    "rescaled": (lambda: errors(rescale=True), "sigma t χ² search profile", "by √(χ²/dof)"),
    "constant": (lambda: errors(ErrorKind.CONSTANT, constant=4), GIVEN, "with σ = 4 mV."),
    "percent": (lambda: errors(ErrorKind.PERCENT, percent=9), GIVEN, "9% of the fitted value"),
    "meter": (lambda: errors(ErrorKind.CONSTANT_PLUS_PERCENT), GIVEN, "1 mV plus 1% of the fitted"),
    "of curve": (lambda: errors(ErrorKind.OF_CURVE), GIVEN, "from the measured to the fitted"),
    "tolerances": (lambda: errors(ErrorKind.TOLERANCES), "scatter t search profile", "tolerance"),
    "poisson": (lambda: errors(ErrorKind.AUTOMATIC), "likelihood search profile", "Poisson"),
    "binomial": (lambda: successes(False), "likelihood search profile", "with 20 trials"),
    "matrix": (lambda: correlated(30), "known χ² search profile", "generalised nonlinear"),
    "x errors": (lambda: errors(use_x=True), GIVEN, "by orthogonal distance regression"),
    "x alone": (
        lambda: noisy(sigma_x=0.01),
        "scatter t search profile",
        "uncertainty of t (0.01 s)",
    ),
    "shared": (lambda: errors(shared_percent=2), GIVEN, "scale error of ±2% was common"),
    "huber": (lambda: errors(loss="huber"), "sigma robust t search profile", "constant 1.345"),
    "uneven": (lambda: noisy(0.05), "equal sandwich t search profile", "% of the signal"),
    "found": (lambda: noisy(0.05, weights="fitted"), "reweighted scatter t search profile", "% of"),
    "none found": (lambda: noisy(weights="fitted"), BARE, ""),
    "named": (lambda: noisy(0.05, weights="1/y²"), "scatter t search profile", "by 1/y², with y"),
    "means": (lambda: means([3] * 12), "t profile", "means of 3 replicates, and were not weighted"),
    "unequal": (lambda: means([3, 5] * 6), "t profile", "weighted by their number of replicates"),
    "lasso": (lambda: features(penalty="lasso"), "equal", "by 10-fold cross-validation"),
    "ridge": (lambda: features(penalty="ridge", alpha=0.5), "equal", "(α = 0.5) was set by hand"),
    "fixed": (lambda: parameters(c=Parameter(8, True)), GIVEN, "c was fixed at 8 mV."),
    "made linear": (
        lambda: parameters(tau=Parameter(2.5, True)),
        "sigma known χ² profile",
        "by linear l",
    ),
    "limits": (lambda: parameters(c=Parameter(low=0)), GIVEN, "bounded by c ≥ 0 mV"),
    "tie": (lambda: parameters(c=Parameter(tie="A/8")), GIVEN, "tie c = A/8 was imposed"),
    "outside": (lambda: parameters(c=Parameter(measured=(8, 0.5))), GIVEN, "c (8 ± 0.5 mV)"),
    "solver": (lambda: parameters(solver="migrad"), "sigma known χ² profile", "Migrad"),
    "held out": (lambda: decay(hold_out=HoldOut(0.2)), GIVEN, "Six further points were drawn"),
    "impedance": (
        lambda: example("Impedance"),
        "scatter t search profile",
        "51 points, were fitted by complex",
    ),
    "reactions": (lambda: example("Reaction"), "t search profile", "solved exactly"),
    "motion": (lambda: example("Equation of motion"), GIVEN, "integrated numerically with LSODA"),
    "global": (lambda: example("Enzyme"), BARE, "Vmax, Km and Ki were shared by all"),
}


@pytest.mark.parametrize("case", CASES)
def test_each_kind_of_fit_makes_its_own_claims_and_no_others(case):
    make, claims, wording = CASES[case]
    text = methods(refitted(make()))
    assert wording in text
    assert {name for name, words in CLAIMS.items() if words in text} == set(claims.split())


def test_points_are_counted_once():
    dataset = plot_edits.set_excluded(decay(fit_range=(1, 9)), np.array([0, 10, 11]), True)
    text = methods(refitted(dataset))
    assert "with n = 24 points" in text
    assert "restricted to 1 ≤ t ≤ 9 s. Two points were excluded by hand." in text


def test_a_column_that_was_computed_says_how():
    dataset = noisy(0.01, "a + b t")
    dataset = dataset.with_sheet(computed={"U": Computed("ln(t + 1)")})
    assert "Before the fit, U = ln(t + 1) was computed." in methods(refitted(dataset))


def test_a_failure_claims_no_errors():
    text = methods(diverged())
    assert "The fit diverged" in text
    assert not re.search("intervals|Standard errors|was found", text)
    assert "did not determine a and b" in methods(refitted(noisy(formula="a b exp(-t/tau)")))


def test_like_fits_share_a_paragraph_that_names_the_exceptions():
    runs = [changed(decay(seed=seed), name=f"run{seed}") for seed in range(3)]
    runs[1] = plot_edits.set_excluded(runs[1], np.array([4]), True)
    text = methods(together(*map(refitted, runs)))
    assert "\n" not in text
    assert "n = 29 to 30 points each" in text
    assert "For run1, one point was excluded" in text
    joint = refitted(sharing_edits.with_shared(together(*runs), "tau", True))
    assert "tau was shared by all the data sets, and each data set had its own A and c" in methods(
        joint
    )


def test_tests_are_named_only_where_the_report_has_them():
    runs = [changed(decay(seed=seed), name=f"run{seed}") for seed in range(3)]
    joint = refitted(sharing_edits.with_shared(together(*runs), "c", True))
    joint = with_asked(with_analyses(joint, differs="tau"), [Analysis.DIFFERS])
    text = methods(joint)
    assert (
        "a likelihood-ratio test of a common value against separate values, with c shared" in text
    )
    assert "Šidák’s correction for 3 comparisons" in text
    assert "Šidák" not in methods(with_report(joint, omitted=(Section.COMPARISONS,)))

    pinned = pin_edits.with_shown_pinned(refitted(noisy()))
    assert "AICc" not in methods(pinned)
    larger = refitted(fit_edits.with_formula(pinned, "A exp(-t/tau) + c"))
    text = methods(with_analyses(larger, accepted=(Accepted("tau", 2.0),)))
    assert "nested ones by extra-sum-of-squares F tests" in text
    assert "accepted values" in text
    assert text.count("multistart") == 1
