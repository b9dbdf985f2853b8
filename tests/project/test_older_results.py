"""Results that an older version saved stay current, unless they would now differ."""

from dataclasses import replace

import pytest

from curvewright.fitting.run import run_fit
from curvewright.project import fingerprints, inputs, runs
from curvewright.project.edits import fit_edits
from curvewright.project.storage.older_verdicts import with_changed_results_outdated
from curvewright.project.storage.project_file import open_project
from tests.lab import opened, triplicates
from tests.project.make_fixtures import FOLDER


def test_a_released_penalised_fit_opens_whole_and_current():
    """Version 0.2.0 saved it, with an α that was cross-validated."""
    dataset = open_project(FOLDER / "lasso.cwproj")
    saved, fresh = fingerprints.current_result(dataset), run_fit(inputs.request_of(dataset))
    assert (saved.penalty, saved.alpha) == ("lasso", pytest.approx(fresh.alpha))
    assert saved.importance == pytest.approx(fresh.importance)
    assert saved.path.errors == pytest.approx(fresh.path.errors)
    assert saved.penalised.alpha_range == pytest.approx(fresh.penalised.alpha_range)


@pytest.mark.parametrize(("shared", "is_current"), [(("Top",), True), (("IC50",), False)])
def test_a_fit_that_was_green_with_wrong_sharing_is_out_of_date(shared, is_current):
    dataset = fit_edits.with_formula(opened(triplicates()), "b + (Top - b)/(1 + x/IC50)")
    run = runs.fitted(dataset := dataset.with_setup(shared=shared))
    green = (replace(it, result=replace(it.result, findings=())) for it in run.outcomes)
    dataset = runs.with_run(dataset, replace(run, outcomes=tuple(green)))
    assert fingerprints.current_result(dataset)
    reopened = with_changed_results_outdated(dataset)
    assert (fingerprints.current_result(reopened) is not None) == is_current


def test_a_released_experiment_of_every_kind_of_model_opens_current():
    project = open_project(FOLDER / "version-3-experiment.cwproj")
    assert len(project.project.fits) == 12
    for place in range(12):
        dataset = project.at(place)
        for member, fresh in zip(dataset.members, runs.fitted(dataset).outcomes, strict=True):
            saved = fingerprints.current_result(member)
            for name, value in fresh.result.values.items():
                assert abs(saved.values[name] - value) <= 0.02 * saved.errors[name], name
