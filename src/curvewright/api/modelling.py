"""``curvewright.suggest``, ``compare`` and ``find_peaks``: which model, and how many peaks."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curvewright.analysis.analysed import Fit
from curvewright.analysis.comparison import standings
from curvewright.analysis.comparison.fits import Fits
from curvewright.analysis.comparison.refits import WholeFit
from curvewright.analysis.discovery import suggestions
from curvewright.analysis.discovery.ranking import Suggestion
from curvewright.analysis.peaks import peak_finding
from curvewright.analysis.peaks.components import Peak, peak_table
from curvewright.api import arguments
from curvewright.fitting.request import FITTED
from curvewright.fitting.result import FitError, FitResult
from curvewright.fitting.run import run_fit
from curvewright.fitting.spec import MemberSpec, Method, ParameterSpec, points_of, request_of
from curvewright.models.model import parse_model

_X = ArrayLike | Mapping[str, ArrayLike]


@dataclass(frozen=True, eq=False)
class FoundPeaks:
    peaks: list[Peak]
    """From left to right. Empty if none stands clear of the noise."""
    result: FitResult
    """The ordinary fit of the formula that was built. Check its ``status`` and ``findings``."""
    shape: str
    baseline: str
    """These two are the plainest that the data allow. Unless they were given, ``result`` leaves
    more open, so that its errors include the doubt about them.
    """
    spikes: tuple[int, ...] = ()
    """The indices of the points that were left out as spikes, far narrower than the peaks."""


def suggest(x: _X, y: ArrayLike, sigma: ArrayLike | None = None, **errors: Any) -> list[Suggestion]:
    """Fits the catalogue, builds further models from parts, and ranks them all by AICc.

    Simple, common laws get a lead. Each has a ``name``, a ``title``, a ``result``, its ``delta``
    above the lowest, and the ``equivalents`` that give the same curve.
    ``errors`` are those options of ``fit`` that describe the errors, such as
    ``noise``, ``sigma_x`` and ``loss``, and the units.
    """
    basis = request_of(_member(x, y, sigma, errors), (), Method())
    (last,) = deque(suggestions.suggest(basis), maxlen=1)
    return list(last.suggestions)


def compare(
    models: Iterable[str | Mapping[str, Any] | Fit | Fits],
    x: _X | None = None,
    y: ArrayLike | None = None,
    sigma: ArrayLike | None = None,
    **errors: Any,
) -> list[standings.Standing]:
    """Fits each model to the same points, and returns its criteria and its ``test``, in order.

    A model is a formula, a catalogue name, or a mapping with the key ``model`` and any of
    ``start``, ``fixed``, ``limits``, ``ties`` and ``constraints``. See ``suggest`` for ``errors``.

    With no x and y, it compares finished fits of the same points instead, global ones too.
    """
    listed = [models] if isinstance(models, str | Fits) else list(models)
    if x is None or y is None or any(isinstance(each, Fit | Fits) for each in listed):
        if x is not None or y is not None or sigma is not None or errors:
            raise FitError("Give either models with x and y, or finished fits and nothing else.")
        return standings.compare([_whole(each) for each in listed])
    basis, fits = _member(x, y, sigma, errors), []
    points = points_of(basis)
    for given in listed:
        settings = dict(given) if isinstance(given, Mapping) else {"model": given}
        if "model" not in settings:
            raise FitError("Each mapping needs the key “model”.")
        formula = arguments.formula_from(settings.pop("model"))
        arguments.check_options(
            settings, arguments.OF_PARAMETERS, "A model to compare has no setting"
        )
        own = basis._replace(
            formula=formula, parameters=ParameterSpec(**arguments.settings_from(**settings))
        )
        request = request_of(own._replace(points=points), (), Method())
        fits.append((request, run_fit(request)))
    return standings.compare(fits)


def _whole(fit: object) -> WholeFit:
    if not isinstance(fit, Fit | Fits):
        raise FitError("A model needs x and y to be fitted to.")
    return WholeFit([(fit.request, fit)] if isinstance(fit, Fit) else [*fit.fitted.values()])


def find_peaks(
    x: _X,
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    *,
    shape: str | None = None,
    baseline: str | None = None,
    **errors: Any,
) -> FoundPeaks:
    """Finds the peaks or the dips, and their number, and fits them.

    ``shape`` is one of the catalogue's peaks, such as ``"voigt"``. ``baseline`` is ``"none"``,
    ``"constant"``, ``"line"``, ``"quadratic"``, ``"cubic"``, ``"poly4"`` to ``"poly8"``,
    ``"exponential"`` or ``"exponential-offset"``. Either is chosen from the data if left out, and
    the peaks' errors then include the doubt about it. See ``suggest`` for ``errors``.
    """
    basis = request_of(_member(x, y, sigma, errors), (), Method())
    found = peak_finding.find_peaks(basis, shape, baseline)
    if found.spikes:
        rows = basis.data.table_rows(np.arange(len(basis.data)))
        basis = replace(basis, data=basis.data.subset(np.flatnonzero(~np.isin(rows, found.spikes))))
    if found.is_weighted:
        basis = replace(basis, weights=FITTED)
    model = parse_model(found.formula, basis.model.variables)
    request = replace(basis, model=model, start=found.values, ties=found.ties, solver="lm")
    result = run_fit(request)
    return FoundPeaks(peak_table(result), result, found.shape, found.baseline, found.spikes)


def _member(x: _X, y: ArrayLike, sigma: ArrayLike | None, errors: Mapping[str, Any]) -> MemberSpec:
    """The points, with no model yet."""
    arguments.check_options(errors, arguments.OF_ERRORS, "The errors have no option")
    if not arguments.columns_from("x", x, len(arguments.column_from("y", y))):
        raise FitError("x has no columns.")
    return arguments.member_from({"model": "0", "x": x, "y": y, "sigma": sigma, **errors})
