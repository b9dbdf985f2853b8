"""What the user has asked of the analyses. Their results follow from this and the fit."""

from dataclasses import dataclass
from enum import StrEnum

DEFAULT_REPEATS = 1000


class Analysis(StrEnum):
    """Each value is the title of its tab."""

    INTERVALS = "Intervals"
    CONTOURS = "Contours"
    LANDSCAPE = "Landscape"
    BOOTSTRAP = "Bootstrap"
    PULLS = "Pulls"
    CALIBRATION = "Calibration"
    DERIVED = "Derived"
    OVERFITTING = "Overfitting"
    COEFFICIENTS = "Coefficients"
    OUTPUTS = "Outputs"
    DIFFERS = "Does this differ?"


class Resampling(StrEnum):
    NOISE = "noise"
    """New noise about the fitted curve, of the kind that the fit assumes."""
    POINTS = "points"
    """The points themselves, drawn with replacement. It assumes nothing about their noise."""


@dataclass(frozen=True)
class Definition:
    """Of a derived quantity."""

    name: str
    formula: str
    unit: str = ""
    """In place of the one that the formula implies."""


@dataclass(frozen=True)
class Accepted:
    """A value to compare a parameter or a derived quantity with."""

    name: str
    value: float
    error: float = 0.0


@dataclass(frozen=True)
class AnalysisSetup:
    derived: tuple[Definition, ...] = ()
    """The user's own. A catalogue model adds its usual ones."""
    pair: tuple[str, ...] = ()
    """The parameters of the contours and the landscape."""
    repeats: int = DEFAULT_REPEATS
    seed: int = 0
    resampling: Resampling = Resampling.NOISE
    inverse: bool = False
    """Whether the calibration goes from a reading to x."""
    value: float | None = None
    other_values: tuple[float | None, ...] = ()
    """Of the variables after the first."""
    value_error: float | None = None
    """None takes x as exact, and a reading to be as noisy as the points near it."""
    root_range: tuple[float, float] | None = None
    asked: tuple[tuple[str, Analysis], ...] = ()
    """Those that the user has opened, each with the id of the series that it was opened for."""
    differs: str | None = None
    """The parameter that is compared between the members, or "" for the whole curve. None leaves
    the choice to the program."""
    control: str = ""
    """The member that each of the others is compared with. By default, every pair is compared."""
    accepted: tuple[Accepted, ...] = ()
    """Only the fit's own are read, since they hold for all its members."""
