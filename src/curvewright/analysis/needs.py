"""What each analysis needs of a fit. Python, the command line and the window all ask here."""

from collections.abc import Callable
from typing import NamedTuple

from curvewright.fitting.request import REMOVE_PENALTY, FitRequest
from curvewright.fitting.result import FitError, FitResult, Remedy, Status


class Need(NamedTuple):
    is_met: Callable[[FitResult], bool]
    reason: str
    remedy: Remedy | None = None


_MINIMUM = Need(
    lambda fit: fit.status in (Status.CONVERGED, Status.UNDETERMINED),
    "This needs a fit that has converged.",
)
_DETERMINED = Need(
    lambda fit: not fit.failed, "This needs a fit in which every parameter is determined."
)
_ERRORS = Need(
    lambda fit: fit.has_errors,
    "A penalty biases the coefficients, so they have no ordinary errors.",
    REMOVE_PENALTY,
)
_COUNT = Need(
    lambda fit: fit.has_errors,
    "A penalised fit has no count of parameters. Compare by cross-validation.",
)
_FREEDOM = Need(
    lambda fit: len(fit.values) > len(fit.fixed) + len(fit.ties),
    "Every parameter is locked, so none has an error.",
)
_ONE_VARIABLE = Need(
    lambda fit: len(fit.model.variables) == 1, "A calibration needs a model of one variable."
)
_LIKELIHOOD = Need(
    lambda fit: fit.loss is None, "No test holds for a robust loss. Exclude the outliers instead."
)
_ALONE = (
    "This refits one data set alone, so it would be wrong for a global fit, whose shared "
    "parameters rest on all of them."
)

NEEDS: dict[str, tuple[Need, ...]] = {
    "minos": (_MINIMUM, _ERRORS, _FREEDOM),
    "contour": (_MINIMUM, _ERRORS, _FREEDOM),
    "landscape": (_ERRORS,),
    "bootstrap": (_MINIMUM, _ERRORS, _FREEDOM, _DETERMINED),
    "pulls": (),
    "derive": (),
    "predict": (_MINIMUM,),
    "calibrate": (_MINIMUM, _ONE_VARIABLE),
    "differs": (_MINIMUM, _ERRORS, _LIKELIHOOD),
    "compare": (_COUNT,),
}


def obstacle(analysis: str, result: FitResult) -> FitError | None:
    """The first reason why the fit does not allow one of the ``NEEDS``."""
    unmet = (need for need in NEEDS[analysis] if not need.is_met(result))
    return next((FitError(need.reason, need.remedy) for need in unmet), None)


def require(analysis: str, result: FitResult) -> None:
    if error := obstacle(analysis, result):
        raise error


def require_alone(request: FitRequest) -> None:
    """For what refits one data set by itself, as cross-validation does."""
    if request.shared:
        raise FitError(_ALONE)
