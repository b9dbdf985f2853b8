"""Which options of a fit go together. The window and the core read the same table."""

from collections.abc import Collection
from enum import IntEnum, auto


class Option(IntEnum):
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
    PENALTY = auto()
    """Ridge or lasso."""
    NONLINEAR = auto()
    HELD_PARAMETERS = auto()
    """Locked, limited or tied."""
    ITERATIVE_SOLVER = auto()
    KNOWN_SIGMA = auto()
    FITTED_WEIGHTS = auto()


_ALREADY_SCATTER = "The errors already come from the scatter."
_PENALTY_NEEDS_INDEPENDENCE = (
    "Ridge and lasso need independent errors, since cross-validation separates the points."
)

_NEEDS_NO_SIGMA = "Weights are for points that have no errors, since errors weigh them already."

_REASONS = {
    (Option.FITTED_WEIGHTS, Option.KNOWN_SIGMA): _NEEDS_NO_SIGMA,
    (Option.FITTED_WEIGHTS, Option.TOLERANCES): _NEEDS_NO_SIGMA,
    (Option.FITTED_WEIGHTS, Option.COVARIANCE): _NEEDS_NO_SIGMA,
    (Option.FITTED_WEIGHTS, Option.COUNTS): _NEEDS_NO_SIGMA,
    (Option.FITTED_WEIGHTS, Option.PENALTY): "Ridge and lasso take the scatter to be even.",
    (Option.FITTED_WEIGHTS, Option.X_ERRORS): "The errors in x weigh the points already.",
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
    (Option.PENALTY, Option.NONLINEAR): (
        "Ridge and lasso need a model that is linear in its parameters, such as a polynomial."
    ),
    (Option.PENALTY, Option.HELD_PARAMETERS): (
        "Ridge and lasso shrink every coefficient, so none can be locked, limited or tied."
    ),
    (Option.PENALTY, Option.ITERATIVE_SOLVER): (
        "Ridge and lasso are solved exactly, so they need the Automatic solver."
    ),
    (Option.PENALTY, Option.COVARIANCE): _PENALTY_NEEDS_INDEPENDENCE,
    (Option.PENALTY, Option.SHARED_ERRORS): _PENALTY_NEEDS_INDEPENDENCE,
    (Option.PENALTY, Option.COUNTS): "Ridge and lasso are for Gaussian errors, not for counts.",
    (Option.PENALTY, Option.X_ERRORS): "Ridge and lasso take x to be exactly known.",
    (Option.PENALTY, Option.ROBUST): "Ridge and lasso minimise squares, not a robust loss.",
    (Option.PENALTY, Option.CONSTRAINTS): (
        "A penalty pulls every coefficient to zero, against any outside value for it."
    ),
    (Option.PENALTY, Option.RESCALE): "A penalised fit quotes no errors to rescale.",
}


def conflict(option: Option, chosen: Collection[Option]) -> str | None:
    """Why the option cannot be added to those chosen, or None if it can."""
    reasons = (_REASONS.get((option, each)) or _REASONS.get((each, option)) for each in chosen)
    return next(filter(None, reasons), None)
