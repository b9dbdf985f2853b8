"""Decides among the statuses by examining the cost itself. No solver's flag is consulted."""

import math
from dataclasses import dataclass

import numpy as np

from curvewright.arrays import Floats
from curvewright.fitting.linearisation import Linearisation, Spectrum
from curvewright.fitting.problem import Problem
from curvewright.fitting.result import Action, Remedy, Status
from curvewright.fitting.solvers import AUTOMATIC, linear
from curvewright.fitting.solvers.levenberg_marquardt import descend
from curvewright.fitting.verdict import valleys
from curvewright.fitting.verdict.wording import figure, listed

_CLOSE_ENOUGH = 2e-3
"""Of a unit of cost: the minimum is then less than a twentieth of a standard deviation away."""
_USE_AUTOMATIC = Remedy(Action.USE_AUTOMATIC, "Search with the Automatic solver")


@dataclass(frozen=True, eq=False)
class Verdict:
    status: Status
    message: str
    """Empty for a fit that converged, whose sentence depends on the findings."""
    local: Linearisation
    spectrum: Spectrum
    remedy: Remedy | None = None
    undetermined: tuple[str, ...] = ()
    loose: tuple[str, ...] = ()
    """Parameters that are determined, but so weakly that a symmetric error misleads."""


def judge(problem: Problem, point: Floats, start_value: float = math.inf) -> Verdict:
    problem = problem.silent()
    local = problem.linearise(point)
    spectrum = local.spectrum()
    if len(spectrum.singular) and spectrum.singular[-1] < 1e-4:
        local = problem.linearise(point, exact=True)
        spectrum = local.spectrum()
    failure = _not_a_minimum(problem, point, local, spectrum, start_value)
    if failure is not None:
        return Verdict(failure[0], failure[1], local, spectrum, _remedy_for(problem, failure[0]))

    names = problem.names
    in_null_space = np.linalg.norm(spectrum.null_directions, axis=0) > 1e-5
    is_linear = linear.applies(problem)
    loose = [] if is_linear else valleys.loose_parameters(problem, point, local, spectrum)
    flat = [i for i in loose if not in_null_space[i] and valleys.is_flat(problem, point, local, i)]
    unfixed = sorted({*np.flatnonzero(in_null_space).tolist(), *flat})
    if not unfixed:
        return Verdict(Status.CONVERGED, "", local, spectrum, loose=tuple(names[i] for i in loose))

    unfixed_names = tuple(names[index] for index in unfixed)
    runaway = None if is_linear else valleys.runaway_parameter(problem, point, local, unfixed)
    if runaway is not None:
        name = names[runaway]
        message = (
            f"Diverged: {name} ran away to {figure(point[runaway], 2)}, "
            "and the fit only improves as it grows."
        )
        if problem.request.solver == AUTOMATIC:
            message += " A simpler model would describe these data as well."
        remedy = _remedy_for(problem, Status.DIVERGED)
        return Verdict(Status.DIVERGED, message, local, spectrum, remedy, unfixed_names)

    combination = valleys.determined_combination(problem, point, local, spectrum, unfixed)
    if combination:
        message = f"Undetermined: only {combination} is determined, not {listed(unfixed_names)}."
    else:
        message = f"Undetermined: the data cannot fix {listed(unfixed_names)}."
    if combination or is_linear or problem.request.solver == AUTOMATIC:
        remedy = _lock_remedy(problem, point, spectrum, flat)
    else:
        remedy = _USE_AUTOMATIC
    return Verdict(Status.UNDETERMINED, message, local, spectrum, remedy, unfixed_names)


def _not_a_minimum(
    problem: Problem, point: Floats, local: Linearisation, spectrum: Spectrum, start_value: float
) -> tuple[Status, str] | None:
    if local.value == math.inf:
        return Status.DIVERGED, "Diverged: the model stopped being finite."
    if local.value > start_value + problem.unit(start_value):
        rise = f"from {figure(start_value)} to {figure(local.value)}"
        return Status.DIVERGED, f"Diverged: χ² ran away, {rise}."
    movable = problem.movable(point, local)
    reachable = spectrum if movable.all() else local.spectrum(movable)
    if reachable.expected_gain <= _CLOSE_ENOUGH * problem.unit(local.value):
        return None
    # A slope alone proves nothing at a kink, so see whether going on really gains anything.
    further = descend(problem, point, tolerance=1e-2, max_steps=60)[1].value
    if local.value - further > 5 * _CLOSE_ENOUGH * problem.unit(local.value):
        digits = next((n for n in range(3, 9) if figure(further, n) != figure(local.value, n)), 9)
        return Status.STALLED, (
            f"Stalled short of a minimum: χ² is {figure(local.value, digits)}, "
            f"and can still fall to {figure(further, digits)} or less."
        )
    nudged = problem.clipped(point + 1e-6 * reachable.newton_step)
    if problem.value(nudged) == math.inf:
        return Status.DIVERGED, "Diverged: the fit ran into values where the model is not finite."
    return None


def _remedy_for(problem: Problem, status: Status) -> Remedy | None:
    if problem.request.solver == "gradient-descent" and status == Status.DIVERGED:
        return Remedy(Action.LOWER_LEARNING_RATE, "Lower the learning rate")
    return None if problem.request.solver == AUTOMATIC else _USE_AUTOMATIC


def _lock_remedy(problem: Problem, point: Floats, spectrum: Spectrum, flat: list[int]) -> Remedy:
    """Locks one parameter for each open direction, and prefers those late in the formula."""
    null = spectrum.null_directions.copy()
    chosen = []
    for _ in range(len(null)):
        shares = np.linalg.norm(null, axis=0)
        chosen.append(int(np.flatnonzero(shares > 0.5 * shares.max())[-1]))
        pivot = null[:, chosen[-1]] / shares[chosen[-1]]
        null -= np.outer(pivot, pivot @ null)
    values = {problem.names[index]: float(point[index]) for index in chosen or flat[-1:]}
    where = listed([f"{name} at {figure(value)}" for name, value in values.items()])
    label = f"Lock {where}" if len(values) < 3 else f"Lock {len(values)} of them"
    return Remedy(Action.FIX_PARAMETERS, label, values)
