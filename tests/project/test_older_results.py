"""The fixture was saved by version 0.2.0, with a lasso whose α was cross-validated."""

import pytest

from curvewright.fitting.run import run_fit
from curvewright.project import fingerprints, inputs
from curvewright.project.storage.project_file import open_project
from tests.project.make_fixtures import FOLDER


def test_a_released_penalised_fit_opens_whole_and_current():
    dataset = open_project(FOLDER / "lasso.cwproj")
    saved, fresh = fingerprints.current_result(dataset), run_fit(inputs.request_of(dataset))
    assert (saved.penalty, saved.alpha) == ("lasso", pytest.approx(fresh.alpha))
    assert saved.importance == pytest.approx(fresh.importance)
    assert saved.path.errors == pytest.approx(fresh.path.errors)
    assert saved.penalised.alpha_range == pytest.approx(fresh.penalised.alpha_range)
