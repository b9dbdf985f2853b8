"""What ``curvewright.fit`` returns: a result that can also be asked for every analysis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from curvewright.analysis import derived, explained, needs
from curvewright.analysis.accepted import Agreement, agreement
from curvewright.analysis.comparison.fits import Fits
from curvewright.analysis.derived import Quantity
from curvewright.analysis.measurements import Measurement
from curvewright.analysis.settings import DEFAULT_REPEATS, Resampling
from curvewright.analysis.uncertainty import (
    bootstrap,
    calibration,
    contours,
    landscape,
    profiles,
    standard_curve,
)
from curvewright.analysis.uncertainty import pulls as residuals
from curvewright.analysis.uncertainty.bands import Bands, NoiseLevel
from curvewright.analysis.uncertainty.bootstrap import Bootstrap
from curvewright.analysis.uncertainty.intervals import Profiler
from curvewright.analysis.uncertainty.landscape import Landscape, Range
from curvewright.analysis.uncertainty.levels import USUAL_LEVEL
from curvewright.analysis.uncertainty.study import Fitted, Study
from curvewright.errors import InputError
from curvewright.fitting.member_results import FitResults
from curvewright.fitting.numerics import fitting_numerics
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import FitResult, Prediction, by_output

if TYPE_CHECKING:
    from curvewright.analysis.discovery.missing_term import MissingTerm


@dataclass(frozen=True, eq=False)
class Fit(FitResult):
    """Each analysis raises ``InputError`` with the reason if this fit does not allow it."""

    request: FitRequest = field(kw_only=True, repr=False)
    _members: Sequence[Fitted] = field(default=(), kw_only=True, repr=False)
    """All those of a global fit, this one among them."""
    _together: Profiler | None = field(default=None, kw_only=True, repr=False)
    """Of those. They have one between them, since most of its work serves them all."""

    @staticmethod
    def of(
        request: FitRequest,
        result: FitResult,
        members: Sequence[Fitted] = (),
        together: Profiler | None = None,
    ) -> "Fit":
        fit = object.__new__(Fit)  # A frozen class sets its many fields slowly, one by one.
        vars(fit).update(vars(result), request=request, _members=members, _together=together)
        return fit

    def __getstate__(self) -> dict[str, object]:
        return {name: part for name, part in vars(self).items() if name != "_profiler"}

    def interval(self, name: str, level: float = USUAL_LEVEL) -> tuple[float, float]:
        """The values of a parameter, a derived quantity or a formula that the data allow.

        The ends are where the cost has risen by χ² at that level, or by F = t² where the scatter
        is estimated, with everything else refitted. An end that the data leave open is infinite.
        """
        quantity = self._quantity(name)
        needs.require("minos", self)
        profiler, member = self._profiler
        found = profiler.interval(quantity, level, member)
        if not found.exists:
            raise InputError(f"{name} has no error, so it has no interval.")
        return found.low, found.high

    def compare_to(self, name: str, accepted: float, error: float = 0.0) -> Agreement:
        """How many ``sigmas`` a parameter, a derived quantity or a formula is from an accepted
        value, which may have an ``error`` of its own, and the ``p_value`` of that."""
        if not (math.isfinite(accepted) and 0 <= error < math.inf):
            raise InputError("An accepted value must be finite, and its error zero or above.")
        quantity = self._quantity(name)
        needs.require("minos", self)
        profiler, member = self._profiler
        if (found := agreement(profiler, quantity, Measurement(accepted, error), member)) is None:
            raise InputError(f"{name} has no error, so it cannot be compared.")
        return found

    @cached_property
    def r_squared(self) -> float:
        """The share of the variation in y that the curve accounts for, with the fit's weights."""
        self._study()
        return explained.r_squared(self.request.data, self)

    def missing_term(self) -> "MissingTerm | None":
        """Where the residuals show a pattern: a ``label`` such as “Add a second decay”, with the
        longer ``formula`` and its ``result``. None if no one term explains clearly more."""
        from curvewright.analysis.discovery.missing_term import missing_term

        return missing_term(self.request, self)

    def _quantity(self, name: str) -> Quantity:
        is_usual = name not in self.values and name in derived.usual_formulas(self.model)
        return self.derived[name] if is_usual else self.derive(name)

    @cached_property
    def _profiler(self) -> tuple[Profiler, int]:
        if self._together is None:
            return Profiler(self._study().fitted), 0
        return self._together, [each is self.request for each, _ in self._members].index(True)

    def minos(self, *names: str) -> dict[str, profiles.Profile]:
        """Asymmetric 68.3% intervals, each with ``minus``, ``plus``, a ``hint`` and its curve."""
        return profiles.profiles(self._study(), names or None)

    def contour(
        self, first: str, second: str, levels: Sequence[float] = contours.LEVELS
    ) -> contours.Contours:
        """Regions that hold both true values at once, by default with 68.3% and 95.4% chance."""
        return contours.contours(self._study(), (first, second), levels)

    def landscape(
        self, first: str, second: str, ranges: Sequence[Range] | None = None
    ) -> Landscape:
        """The cost on a grid of two parameters, with the others held, and the solver's path."""
        return landscape.landscape(self._study(), (first, second), ranges)

    def bootstrap(
        self, repeats: int = DEFAULT_REPEATS, seed: int = 0, resample: str = "noise"
    ) -> Bootstrap:
        """Refits repeats with new ``"noise"``, or with the ``"points"`` drawn with replacement."""
        if resample not in tuple(Resampling):
            raise InputError(f"resample must be {' or '.join(Resampling)}, not “{resample}”.")
        return bootstrap.bootstrap(self._study(), repeats, seed, Resampling(resample))

    def pulls(self) -> residuals.Pulls:
        """The residuals in standard deviations, with their histogram and Q–Q plot."""
        return residuals.pulls(self._study())

    def bands(self, x: ArrayLike | Mapping[str, ArrayLike]) -> Bands:
        """The curve, its 1σ ``confidence``, and the 1σ ``prediction`` for a new measurement."""

        def of_one(output: int) -> Bands:
            return NoiseLevel.of(self, self.request.data, output).bands(x)

        return Bands(*by_output(self.model, of_one)) if self.model.outputs else of_one(0)

    def convert(self, x: ArrayLike, sigma: ArrayLike = 0.0, output: int | str = 0) -> Prediction:
        """Like ``predict``, for values of x that have an error ``sigma`` of their own."""
        return calibration.convert(self._study().of_output(output), x, sigma)

    def invert(
        self,
        y: ArrayLike,
        sigma: ArrayLike | None = None,
        within: Range | None = None,
        output: int | str = 0,
    ) -> calibration.Roots:
        """Every ``x``, with its ``error``, at which the curve meets each reading.

        ``sigma`` is the readings' own error. By default they are as noisy as the fitted points.
        ``output`` names what was read, where the model has several. By default it is the first.
        """
        return calibration.invert(self._study().of_output(output), y, sigma, within)

    def unknowns(
        self,
        y: ArrayLike,
        sigma: ArrayLike | None = None,
        dilution: ArrayLike = 1.0,
        output: int | str = 0,
    ) -> standard_curve.Unknowns:
        """One ``x`` for each reading, with its ``error``, and ``marks`` such as ``"above"``."""
        return standard_curve.unknowns(self._study().of_output(output), y, sigma, dilution)

    def detection_limits(self) -> standard_curve.Limits:
        """The limits of ``detection`` and ``quantification``: 3.3σ and 10σ from the blank."""
        return standard_curve.detection_limits(self._study())

    def recovery(self) -> standard_curve.Recovery:
        """Each standard's ``nominal`` x, the x ``found`` from its reading, and the ``percent``."""
        return standard_curve.recovery(self._study())

    def derive(self, formula: str) -> Quantity:
        """The ``value`` and ``error`` of a formula of the parameters, such as ``tau*ln(2)``."""
        formulas = derived.usual_formulas(self.model) | {"": formula}
        if (found := derived.derive(self, formulas, x=self.request.data.x)[""]).mistake:
            raise InputError(found.mistake)
        return found

    @property
    def derived(self) -> dict[str, Quantity]:
        """The usual quantities of a catalogue model, such as a peak's FWHM and area."""
        return derived.derive(self, derived.usual_formulas(self.model), x=self.request.data.x)

    def _study(self) -> Study:
        partners = [each for each in self._members if each[0] is not self.request]
        study = Study(self.request, self, partners=partners)
        if self.failed or self.joint or not self.has_errors:
            return study
        # The request shares the caller's arrays, since copying them would slow every fit.
        with fitting_numerics():
            now = study.problem.value(study.best)
            slack = 1e-5 * abs(self.chi2) + 1e3 * study.problem.cost.rounding(self.chi2)
        if abs(now - self.chi2) > slack:
            raise InputError("The arrays have changed since the fit. Fit them again.")
        return study


def analysable(requests: Mapping[str, FitRequest], results: FitResults) -> Fits:
    """With a ``Fit`` for each member."""
    members = [(requests[name], results[name]) for name in results] if results.is_global else []
    together = Profiler(members) if members else None
    return Fits.of(
        results.finished_by(lambda name, it: Fit.of(requests[name], it, members, together))
    )
