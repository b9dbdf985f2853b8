"""Everything that a fit depends on, as one frozen value."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from curvewright.fitting.observations import Observations
from curvewright.fitting.result import FitError
from curvewright.models.model import Model

DEFAULT_LEARNING_RATE = 0.2
UNLIMITED = (-math.inf, math.inf)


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

    def __post_init__(self) -> None:
        for name in (*self.start, *self.fixed, *self.limits):
            check_parameter_name(self.model, name)
        for name, value in (*self.start.items(), *self.fixed.items()):
            if not math.isfinite(value):
                raise FitError(f"The value of {name} must be a finite number, not {value}.")
        for name, (low, high) in self.limits.items():
            if not low < high:
                raise FitError(f"The lower limit of {name} must be below its upper limit.")
            if name in self.fixed and not low <= self.fixed[name] <= high:
                raise FitError(f"{name} is fixed at {self.fixed[name]:g}, outside its limits.")
        if not 0 < self.learning_rate < math.inf:
            raise FitError("The learning rate must be above zero.")
        if len(self.data) < len(self.free):
            points = "1 point" if len(self.data) == 1 else f"{len(self.data)} points"
            raise FitError(
                f"{points} cannot fix {len(self.free)} parameters. "
                "Add points, lock a parameter, or choose a simpler model."
            )

    @property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name in self.model.parameters if name not in self.fixed)


def check_parameter_name(model: Model, name: str) -> None:
    known = model.parameters
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f"Did you mean {close[0]}?" if close else f"It has {', '.join(known) or 'none'}."
        raise FitError(f"The model has no parameter “{name}”. {hint}")
