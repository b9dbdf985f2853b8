"""Writes the project and the schema that every later version is tested against.

    python -m tests.project.make_fixtures            records the schema
    python -m tests.project.make_fixtures --project  also saves this version's projects

A released version's project is never written again.
"""

import sys
from pathlib import Path

import numpy as np

from curvewright.data.table import Role
from curvewright.project import runs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import column_edits, plot_edits, project_edits
from curvewright.project.examples import SECTIONS
from curvewright.project.state import FigureSetup, ModelSetup, Parameter
from curvewright.project.storage import project_file
from tests.building import changed
from tests.project.schema import schema
from tests.project.tables import arrhenius, fitted

FOLDER = Path(__file__).parent / "fixtures"


def sample_document():
    dataset = fitted(plot_edits.set_excluded(arrhenius(), np.array([2]), True))
    dataset = column_edits.add_computed(dataset, "1/T", unit="1/K", role=Role.X)
    dataset = column_edits.add_computed(dataset, "ln(I)", role=Role.Y)
    model = ModelSetup("lnA - E*x", parameters={"E": Parameter(800.0, low=0.0, unit="K")})
    dataset = changed(dataset, model=model, fit_range=(0.0, 1.0), figure=FigureSetup(log_x=True))
    return fitted(dataset)


def sample_experiment():
    """Replicates, groups, constants, and each kind of model."""
    first, *others = (each.dataset() for section in SECTIONS[1:] for each in section)
    dataset = project_edits.with_added(first, others)
    for place in range(len(dataset.project.fits)):
        dataset = runs.with_run(dataset := dataset.at(place), runs.fitted(dataset))
    return dataset


if __name__ == "__main__":
    (FOLDER / "schema.txt").write_text("\n".join([*schema(Dataset), ""]), encoding="utf-8")
    if "--project" in sys.argv:
        stem = FOLDER / f"version-{project_file.VERSION}"
        project_file.save_project(Path(f"{stem}.cwproj"), sample_document())
        project_file.save_project(Path(f"{stem}-experiment.cwproj"), sample_experiment())
