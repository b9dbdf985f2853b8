"""Formats 1 and 2 may hold fits of few points or of replicates whose uneven noise went unseen."""

from dataclasses import replace

import numpy as np

from curvewright.errors import InputError
from curvewright.fitting.joint.cost import FINE, JointProblem
from curvewright.fitting.joint.members import members_of
from curvewright.fitting.noise.uneven import uneven_noise
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import ErrorSource
from curvewright.project import fingerprints, inputs
from curvewright.project.dataset import Dataset
from curvewright.project.state import FitRecord

_MOST_POINTS = 1000


def with_unseen_noise_outdated(dataset: Dataset) -> Dataset:
    """Their errors would come out otherwise today, so they open as out of date."""
    now = dataset
    for place, fit in enumerate(dataset.project.fits):
        members = dataset.at(place).members
        together = [members] if inputs.shared_of(members[0]) else [[each] for each in members]
        stale = [each.record for some in together if _is_uneven(some) for each in some]
        if stale and (run := fit.run):
            outcomes = tuple(
                replace(it, fingerprint="uneven")
                if isinstance(it, FitRecord) and it in stale
                else it
                for it in run.outcomes
            )
            runs = tuple(replace(it, outcomes=outcomes) if it is run else it for it in fit.runs)
            now = now.at(place).with_fit(runs=runs)
    return Dataset(now.project, dataset.place, dataset.index)


def _is_uneven(members: list[Dataset]) -> bool:
    saved = members[0].record and members[0].record.result
    if not saved or saved.failed or saved.uneven or saved.error_source != ErrorSource.SCATTER:
        return False
    results = [it for each in members if (it := fingerprints.current_result(each))]
    if saved.points > _MOST_POINTS or len(results) < len(members):
        return False
    with np.errstate(all="ignore"):
        try:
            problems = [Problem.of(inputs.request_of(each)) for each in members]
        except InputError:
            return False
        points = [each.point(it.values) for each, it in zip(problems, results, strict=True)]
        if saved.joint is None:
            return uneven_noise(problems[0], points[0]) is not None
        joint = JointProblem.starting_at(members_of(problems, saved.joint.shared), points, FINE)
        return uneven_noise(joint, joint.start) is not None
