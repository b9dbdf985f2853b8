"""``curvewright.suggest``, ``compare`` and ``find_peaks``: which model, and how many peaks."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curvewright.analysis.comparison import standings
from curvewright.analysis.discovery import suggestions
from curvewright.analysis.histogram import bin_width_of
from curvewright.analysis.peaks import peak_finding
from curvewright.analysis.peaks.components import Peak, peak_table
from curvewright.api import arguments
from curvewright.fitting.request import FITTED, FitRequest
from curvewright.fitting.result import FitError, FitResult
from curvewright.fitting.run import run_fit
from curvewright.models import catalogue
from curvewright.models.model import parse_model

_X = ArrayLike | Mapping[str, ArrayLike]
_SETTINGS = {"model", "start", "fixed", "limits", "ties", "constraints"}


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


def suggest(
    x: _X, y: ArrayLike, sigma: ArrayLike | None = None, **errors: Any
) -> list[suggestions.Suggestion]:
    """Fits the catalogue, and ranks its models by AICc, with a lead for simple, common laws.

    Each has a ``name``, a ``result``, its ``delta`` above the lowest, and the ``equivalents`` that
    give the same curve. ``errors`` are those options of ``fit`` that describe the errors, such as
    ``noise``, ``sigma_x`` and ``loss``, and the units.
    """
    (last,) = deque(suggestions.suggest(_basis(x, y, sigma, **errors)), maxlen=1)
    return list(last.suggestions)


def compare(
    models: Iterable[str | Mapping[str, Any]],
    x: _X,
    y: ArrayLike,
    sigma: ArrayLike | None = None,
    **errors: Any,
) -> list[standings.Standing]:
    """Fits each model to the same points, and returns its criteria and its ``test``, in order.

    A model is a formula, a catalogue name, or a mapping with the key ``model`` and any of
    ``start``, ``fixed``, ``limits``, ``ties`` and ``constraints``. See ``suggest`` for ``errors``.
    """
    basis, fits = _basis(x, y, sigma, **errors), []
    for given in [models] if isinstance(models, str) else models:
        settings = dict(given) if isinstance(given, Mapping) else {"model": given}
        if "model" not in settings:
            raise FitError("Each mapping needs the key “model”.")
        if unknown := set(settings) - _SETTINGS:
            raise FitError(f"A model to compare has no setting “{unknown.pop()}”.")
        formula = arguments.formula_from(settings.pop("model"))
        variables, units = basis.model.variables, basis.model.units
        model = catalogue.resolve(formula, variables, basis.data.x[0], units=units)
        request = replace(basis, model=model, **arguments.settings_from(**settings))
        fits.append((request, run_fit(request)))
    return standings.compare(fits)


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
    basis = _basis(x, y, sigma, **errors)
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


def _basis(
    x: _X,
    y: ArrayLike,
    sigma: ArrayLike | None,
    *,
    x_unit: str | Mapping[str, str] = "",
    y_unit: str = "",
    loss: str | None = None,
    rescale_errors: bool = False,
    weights: str | None = None,
    **errors: Any,
) -> FitRequest:
    measured = arguments.column_from("y", y)
    if not (variables := arguments.columns_from("x", x, len(measured))):
        raise FitError("x has no columns.")
    errors.setdefault("bin_width", bin_width_of(x))
    data = arguments.points_from(variables, measured, sigma, **errors)
    flat = parse_model("0", tuple(variables), units=arguments.units_from(variables, x_unit, y_unit))
    return FitRequest(flat, data, loss=loss, rescale_errors=rescale_errors, weights=weights)
