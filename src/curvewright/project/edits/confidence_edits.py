"""Edits of the level of confidence, and of the accepted values that results are compared with."""

from dataclasses import replace

from curvewright.analysis.measurements import read_measured
from curvewright.analysis.settings import Accepted
from curvewright.analysis.uncertainty.levels import check_level
from curvewright.project.dataset import Dataset


def with_level(dataset: Dataset, level: float) -> Dataset:
    check_level(level)
    return dataset if level == dataset.project.level else dataset.with_project(level=level)


def with_accepted(dataset: Dataset, name: str, text: str) -> Dataset:
    """From ``9.81`` or ``9.81 ± 0.02``, for every member of the fit. No text takes it away."""
    setup = dataset.fit.analyses
    kept = [each for each in setup.accepted if each.name != name]
    kept += [Accepted(name, *read_measured(text))] if text.strip() else []
    if set(kept) == set(setup.accepted):
        return dataset
    return dataset.with_fit(analyses=replace(setup, accepted=tuple(kept)))
