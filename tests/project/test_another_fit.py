"""Another fit of the same columns starts with all their points."""

import numpy as np

from curvewright.project import inputs, surfaces
from curvewright.project.edits import project_edits
from tests.lab import opened


def test_another_fit_of_a_cropped_surface_has_the_whole_of_it():
    y, x = np.mgrid[:10, :12].reshape(2, -1)
    cropped = surfaces.set_crop(opened({"x": x, "y": y, "z": x * y}), ((2, 5), (3, 6)))
    assert inputs.included_rows(cropped).sum() == 16
    assert inputs.included_rows(project_edits.with_another_fit(cropped)).all()
