"""How far the cost rises at a level of confidence: by χ² where σ is given, and else by F."""

import math
from functools import lru_cache

from curvewright.errors import InputError

ONE_SIGMA = math.erf(math.sqrt(0.5))
TWO_SIGMA = math.erf(math.sqrt(2))
USUAL_LEVEL = 0.95


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError("A confidence level must be between 0 and 1, such as 0.95.")


@lru_cache(maxsize=64)
def rise_at(level: float, parameters: int, dof: float) -> float:
    """For a region of so many parameters, where 1 marks one standard error.

    ``dof`` are those of the scatter, and are infinite where σ is known.
    """
    from scipy.special import chdtri, fdtri

    if dof == math.inf:
        return float(chdtri(parameters, 1 - level))
    return parameters * float(fdtri(parameters, dof, level))


def coverage_factor(level: float, dof: float) -> float:
    """Student's t: how many standard errors an interval at this level reaches to each side."""
    return math.sqrt(rise_at(level, 1, dof))
