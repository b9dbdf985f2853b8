"""Everything that a fit depends on, as one frozen value."""

import difflib
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from curvewright.fitting.caching import cached_property
from curvewright.fitting.combinations import Option, conflict
from curvewright.fitting.noise.law import Form, NoiseLaw
from curvewright.fitting.noise.weights import FITTED as FITTED
from curvewright.fitting.noise.weights import first_weighted, weights_named
from curvewright.fitting.observations import Noise, Observations
from curvewright.fitting.result import Action, ErrorSource, FitError, FitResult, Remedy, cost_name
from curvewright.models.expression import number
from curvewright.models.model import Model
from curvewright.models.program import constant_value
from curvewright.models.structure import is_linear
from curvewright.models.ties import Ties, tied
from curvewright.models.units.kelvin import COLDEST_REFERENCE, in_kelvin

DEFAULT_LEARNING_RATE = 0.2
ROBUST_LOSSES = ("cauchy", "huber")
PENALTIES = ("ridge", "lasso")
UNLIMITED = (-math.inf, math.inf)
REMOVE_PENALTY = Remedy(Action.REMOVE_PENALTY, "Remove the penalty")


@dataclass(frozen=True)
class Penalty:
    kind: str
    """One of ``PENALTIES``."""
    alpha: float | None = None
    """Its strength. None leaves that to cross-validation."""

    def __post_init__(self) -> None:
        if self.kind not in PENALTIES:
            raise FitError(f"There is no penalty “{self.kind}”. Use {' or '.join(PENALTIES)}.")
        if self.alpha is not None and not 0 <= self.alpha < math.inf:
            raise FitError(f"α must be a finite number of zero or more, not {self.alpha}.")

    @staticmethod
    def of(kind: str | None, alpha: float | None) -> "Penalty | None":
        if kind is None and alpha is not None:
            raise FitError(f"α needs a penalty to go with it: {' or '.join(PENALTIES)}.")
        return None if kind is None else Penalty(kind, alpha)


@dataclass(frozen=True, eq=False)
class FitRequest:
    """Raises ``FitError`` if its parts do not go together."""

    model: Model
    data: Observations
    start: Mapping[str, float] = field(default_factory=dict)
    """The user's guess. Parameters that it leaves out are estimated from the data."""
    fixed: Mapping[str, float] = field(default_factory=dict)
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    solver: str = "auto"
    learning_rate: float = DEFAULT_LEARNING_RATE
    """For gradient descent: the share of each parameter's own best step that it takes."""
    rescale_errors: bool = False
    loss: str | None = None
    """One of ``ROBUST_LOSSES``, or None for the plain likelihood."""
    constraints: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Outside measurements of parameters: a value and its standard deviation."""
    ties: Mapping[str, str] = field(default_factory=dict)
    """Parameters that follow others, each by a formula."""
    search_rounds: int | None = None
    """Cuts the Automatic search short, where many models are tried and most will be wrong."""
    penalty: Penalty | None = None
    held_out: Observations | None = None
    """Points that the fit does not see, and is then tested on."""
    shared: tuple[str, ...] = ()
    """For a global fit: the parameters that other data sets help to fix."""
    weights: str | None = None
    """``"fitted"`` weighs points that have no σ by the noise law that their scatter follows. A
    name such as ``"1/y²"`` states the law."""

    def __post_init__(self) -> None:
        for name in (*self.start, *self.fixed, *self.limits, *self.constraints, *self.ties):
            check_parameter_name(self.model, name)
        for name, value in (*self.start.items(), *self.fixed.items()):
            if not math.isfinite(value):
                raise FitError(f"The value of {name} must be a finite number, not {value}.")
        self._check_temperatures()
        for name, (low, high) in self.limits.items():
            if not low < high:
                raise FitError(f"The lower limit of {name} must be below its upper limit.")
            if name in self.fixed and not low <= self.fixed[name] <= high:
                raise FitError(f"{name} is fixed at {self.fixed[name]:g}, outside its limits.")
        if not 0 < self.learning_rate < math.inf:
            raise FitError("The learning rate must be above zero.")
        if self.penalty and (reason := self.penalty_conflict):
            raise FitError(reason, REMOVE_PENALTY)
        self._check_error_model()
        if self.ties:
            self._check_ties()
        own = set(self.free).difference(self.shared)
        if len(self.data) + len(self.constraints) < len(own) and self.penalty is None:
            points = "1 point" if len(self.data) == 1 else f"{len(self.data)} points"
            if skipped := self.data.skipped:
                rows = "1 more row has" if skipped == 1 else f"{skipped:,} more rows have"
                raise FitError(
                    f"{points} cannot fix {len(own)} parameters: {rows} an empty cell in X, Y or "
                    "the errors. Fill those in, or give one constant σ for all the points."
                )
            raise FitError(
                f"{points} cannot fix {len(own)} parameters. "
                "Add points, lock a parameter, or choose a simpler model."
            )

    def __getstate__(self) -> dict[str, object]:
        """Compiled ties cannot be pickled, and are made again when they are needed."""
        return {name: part for name, part in vars(self).items() if name != "tied"}

    @property
    def free(self) -> tuple[str, ...]:
        if not (held := {*self.fixed, *self.ties}):
            return self.model.parameters
        return tuple(name for name in self.model.parameters if name not in held)

    @cached_property
    def tied(self) -> Ties | None:
        return tied(self.model, self.ties) if self.ties else None

    @property
    def options(self) -> set[Option]:
        data = self.data
        present = {
            Option.NO_ERRORS: data.has_no_errors,
            Option.TOLERANCES: data.sigma is not None and data.relative and not data.has_no_errors,
            Option.KNOWN_SIGMA: data.sigma is not None and not data.relative,
            Option.FITTED_WEIGHTS: self.weights is not None,
            Option.COVARIANCE: data.covariance is not None,
            Option.COUNTS: data.noise != Noise.GAUSSIAN,
            Option.X_ERRORS: data.sigma_x is not None,
            Option.SHARED_ERRORS: bool(data.shared_offset or data.shared_scale),
            Option.ROBUST: self.loss is not None,
            Option.CONSTRAINTS: bool(self.constraints),
            Option.PENALTY: self.penalty is not None,
        }
        return {option for option, is_present in present.items() if is_present}

    @property
    def cost_name(self) -> str:
        return cost_name(self.data.noise, self.loss)

    @property
    def error_source(self) -> ErrorSource:
        if self.penalty is not None:
            return ErrorSource.NONE
        if self.loss is not None or not self.data.has_uncertainties:
            return ErrorSource.SCATTER
        return ErrorSource.RESCALED if self.rescale_errors else ErrorSource.GIVEN

    @property
    def needs_scatter(self) -> bool:
        """Whether the cost depends on the scatter of the points, which the fit must then find.

        A robust loss needs it to tell a stray point. Outside knowledge needs it to be weighed
        against points whose σ is not taken as true.
        """
        data = self.data
        is_weighed = bool(self.constraints or data.shared_offset or data.shared_scale)
        return self.loss is not None or (is_weighed and self.error_source != ErrorSource.GIVEN)

    @property
    def named_weights(self) -> str:
        """As ``weights.NAMED`` spells them. Empty unless the user has stated the law."""
        name = FITTED if self.weights is None else weights_named(self.weights)
        return "" if name == FITTED else name

    @property
    def first_data(self) -> Observations:
        """With any weights that the fit finds, as far as they are known without a curve."""
        if self.finds_y_scatter:
            data = self.data
            assert data.sigma_x is not None
            with np.errstate(all="ignore"):
                size = float(np.ptp(data.y) / np.ptp(data.x[0]) * data.sigma_x.mean())
            size = size if 0 < size < math.inf else 1.0
            own = np.ones(len(data)) if data.sigma is None else data.sigma
            return replace(data.under(NoiseLaw(Form.ADDED, size, 0.0)), sigma=size * own)
        return first_weighted(self.data, name) if (name := self.named_weights) else self.data

    @property
    def finds_y_scatter(self) -> bool:
        """Whether x has errors, and the size of those of y is not known."""
        data = self.data
        return data.sigma_x is not None and not data.has_uncertainties and data.law is None

    @property
    def finds_noise_law(self) -> bool:
        """Tolerances, like σ, are the user's own word on how the noise varies."""
        is_stated = self.named_weights or self.data.sigma_x is not None
        return self.data.has_no_errors and self.penalty is None and not is_stated

    @property
    def is_weighted_by_law(self) -> bool:
        """Whether a noise law that is found moves the values too, and not just their errors.

        A cost that rests on the scatter needs each point's own.
        """
        return self.weights is not None or self.needs_scatter or self.finds_y_scatter

    def as_fitted(self, result: FitResult) -> "FitRequest":
        """With the weights that the fit ended with, so that its cost has the result's minimum."""
        if result.weighted_at is None or result.has_sandwich:
            return self
        return replace(self, data=self.data.as_weighted_in(result), weights=None)

    @property
    def penalty_conflict(self) -> str | None:
        """Why the rest of the request could not go with a penalty."""
        present = {
            Option.NONLINEAR: not is_linear(self.model.expression, self.model.parameters),
            Option.HELD_PARAMETERS: bool(self.fixed or self.limits or self.ties),
            Option.ITERATIVE_SOLVER: self.solver not in ("auto", "linear"),
            Option.RESCALE: self.rescale_errors,
        }
        chosen = [option for option, is_present in present.items() if is_present]
        return conflict(Option.PENALTY, [*chosen, *sorted(self.options)])

    def _check_temperatures(self) -> None:
        """The T0 of 1/T - 1/T0 is in kelvin once T is, and a lock at 25 was not meant so."""
        for name, scale in self.model.conversion.references.items():
            if (value := self.fixed.get(name, math.inf)) < COLDEST_REFERENCE:
                meant = constant_value(in_kelvin(number(value), scale))
                raise FitError(
                    f"The formula needs kelvin, and {name} is fixed at {value:g}. "
                    f"If that is {value:g} {scale}, fix it at {meant:g} K.",
                    Remedy(Action.FIX_PARAMETERS, f"Fix {name} at {meant:g} K", {name: meant}),
                )

    def _check_ties(self) -> None:
        others = {"fixed": self.fixed, "limited": self.limits, "measured outside": self.constraints}
        for what, names in others.items():
            if name := next((name for name in self.ties if name in names), None):
                raise FitError(f"{name} is tied to other parameters, so it cannot be {what} too.")
        _ = self.tied

    def _check_error_model(self) -> None:
        if self.loss is not None and self.loss not in ROBUST_LOSSES:
            raise FitError(f"There is no loss “{self.loss}”. Use {' or '.join(ROBUST_LOSSES)}.")
        for name, (value, sigma) in self.constraints.items():
            if not (math.isfinite(value) and 0 < sigma < math.inf):
                raise FitError(f"The outside value of {name} needs an uncertainty above zero.")
            if name in self.fixed:
                raise FitError(f"{name} is fixed, so an outside measurement of it can do nothing.")
        if (
            not (self.weights or self.loss or self.constraints or self.penalty)
            and self.data.is_plain
        ):
            return
        options = self.options
        for option in sorted(options)[:-1]:
            if reason := conflict(option, options):
                raise FitError(reason)
        _ = self.first_data


def check_parameter_name(model: Model, name: str) -> None:
    check_among(model.parameters, name)


def check_among(known: Collection[str], name: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(known) or 'none'}."
        raise FitError(f"The model has no parameter “{name}”. {hint}")
