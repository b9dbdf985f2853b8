"""How far the cost rises at a level of confidence: by χ² where σ is given, and else by F."""

import math

ONE_SIGMA = math.erf(math.sqrt(0.5))
TWO_SIGMA = math.erf(math.sqrt(2))


def rise_at(level: float, parameters: int, dof: float) -> float:
    """For a region of so many parameters, where 1 marks one standard error.

    ``dof`` are those of the scatter, and are infinite where σ is known.
    """
    from scipy.special import chdtri, fdtri

    if dof == math.inf:
        return float(chdtri(parameters, 1 - level))
    return parameters * float(fdtri(parameters, dof, level))
