"""What a table keeps of a fit that its column formulas use."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from curvewright.analysis.uncertainty.bands import NoiseLevel
from curvewright.arrays import Floats


@dataclass(frozen=True, eq=False)
class LinkedValue:
    """A parameter or a derived quantity."""

    value: float
    unit: str
    shifts: Floats
    """How far it moves with each of the link's ``sources``."""
    outside: float = 0.0
    """The part of its error that comes from measurements outside the fit."""


@dataclass(frozen=True, eq=False)
class Link:
    """Formulas know it by a name of its own, so that the fit and its table can be renamed."""

    fit: str
    series: str
    """These two are the member's ``Dataset.key``."""
    absence: str = ""
    """Why the fit cannot be used now. The rest is then as it last was, and gives no values."""
    stamp: str = ""
    """Changes when any of the rest does."""
    noise: NoiseLevel | None = None
    """It holds the result."""
    fitted_range: tuple[float, float] = (0.0, 0.0)
    x_units: tuple[str, ...] = ()
    y_unit: str = ""
    values: Mapping[str, LinkedValue] = field(default_factory=dict)
    sources: tuple[str, ...] = ()
    """A name for each column of the covariance's root, which is an independent error. It is the
    same in every fit that this error reaches. There are none if the fit has no errors."""
