"""How far a result is from an accepted value."""

import math
from typing import NamedTuple

from curvewright.analysis.derived import Quantity
from curvewright.analysis.measurements import Measurement
from curvewright.analysis.uncertainty.intervals import Profiler
from curvewright.fitting.numerics import special


class Agreement(NamedTuple):
    accepted: Measurement
    sigmas: float
    """The distance at which a normal deviate has the same ``p_value``. Where the scatter comes
    from few points, it is well below ``statistic``."""
    p_value: float
    """The chance of a result as far off, to either side, if the accepted value is the true one."""
    statistic: float
    """Student's t, from the profile. It is positive if the result is the higher."""
    dof: float


def agreement(
    profiler: Profiler, quantity: str | Quantity, accepted: Measurement, member: int = 0
) -> Agreement | None:
    """p is below 0.05 just where the 95% interval leaves an exact value out. None with no error."""
    if (found := profiler.distance(quantity, accepted, member)) is None:
        return None
    t, dof = found
    if dof == math.inf:
        return Agreement(accepted, abs(t), math.erfc(abs(t) / math.sqrt(2)), t, dof)
    tail = float(special().stdtr(dof, -abs(t)))
    # A tail too thin for a float has this leading term.
    sigmas = (
        -special().ndtri(tail)
        if tail
        else math.sqrt(2 * dof * math.log(math.hypot(1, t / math.sqrt(dof))))
    )
    return Agreement(accepted, abs(float(sigmas)), 2 * tail, t, dof)
