"""Which options of a fit go together. The window and the core read the same table."""

from collections.abc import Collection
from enum import Enum, auto


class Option(Enum):
    NO_ERRORS = auto()
    TOLERANCES = auto()
    COVARIANCE = auto()
    COUNTS = auto()
    """Poisson or binomial noise."""
    X_ERRORS = auto()
    SHARED_ERRORS = auto()
    ROBUST = auto()
    RESCALE = auto()
    CONSTRAINTS = auto()


_X_NEEDS_Y = "Errors in x are weighed against errors in y, so y needs standard deviations too."
_ALREADY_SCATTER = "The errors already come from the scatter."

_REASONS = {
    (Option.X_ERRORS, Option.NO_ERRORS): _X_NEEDS_Y,
    (Option.X_ERRORS, Option.TOLERANCES): _X_NEEDS_Y,
    (Option.X_ERRORS, Option.COVARIANCE): (
        "Errors in x need independent errors in y. A shared offset or scale does work with them."
    ),
    (Option.X_ERRORS, Option.COUNTS): "Counts are taken to be made at exactly known x.",
    (Option.ROBUST, Option.COVARIANCE): (
        "A robust loss discounts single points, which a covariance matrix ties together."
    ),
    (Option.ROBUST, Option.COUNTS): "A robust loss is for Gaussian errors, not for counts.",
    (Option.RESCALE, Option.NO_ERRORS): _ALREADY_SCATTER,
    (Option.RESCALE, Option.TOLERANCES): _ALREADY_SCATTER,
    (Option.RESCALE, Option.ROBUST): "With a robust loss, errors always come from the scatter.",
}


def conflict(option: Option, chosen: Collection[Option]) -> str | None:
    """Why the option cannot be added to those chosen, or None if it can."""
    reasons = (_REASONS.get((option, each)) or _REASONS.get((each, option)) for each in chosen)
    return next(filter(None, reasons), None)
