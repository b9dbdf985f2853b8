"""The parts that models are built from, and the values that their parameters can take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.models.derivatives import derivative
from curvewright.models.model import parse_model
from curvewright.models.program import Program


class Domain(Enum):
    """The x that a part makes sense for."""

    ANY = auto()
    FROM_ZERO = auto()
    POSITIVE = auto()


@dataclass(frozen=True, eq=False)
class Part:
    """A function of x. Its parameters' names say what kind each is: see ``MEANINGS``."""

    formula: str
    noun: str
    price: float
    """−2 ln of the odds against it, before any data. Rare parts must explain more."""
    kin: str = ""
    """Parts of one kin can take each other's place, with the values that they have in common."""
    domain: Domain = Domain.ANY
    is_variant: bool = False
    """Whether it is only ever tried in the place of its kin."""
    exponent: float | None = None
    """Of a fixed power of x."""

    @cached_property
    def is_named(self) -> bool:
        return (
            self in NAMED
            or self.exponent == -1
            or (self.kin in (PEAK, STEP, WAVE) and self.price < 6)
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        return parse_model(self.formula).parameters

    @cached_property
    def program(self) -> Program:
        """Its value, and then its slope by each parameter."""
        tree = parse_model(self.formula).tree
        return Program([tree, *(derivative(tree, name) for name in self.names)], self.names)

    @cached_property
    def values(self) -> Program:
        return Program([parse_model(self.formula).tree], self.names)


PEAK, STEP, WAVE, DECAY, POWER = "peak", "step", "wave", "decay", "power"
_FROM_ZERO, _POSITIVE = Domain.FROM_ZERO, Domain.POSITIVE
_GAUSSIAN, _LORENTZIAN = "exp(-ln(2)*((x - x0)/w)^2)", "(1 + ((x - x0)/w)^2)"
POWERS = tuple(
    Part(f"x^{degree}".removesuffix("^1"), noun, degree, POWER, exponent=degree)
    for degree, noun in enumerate(("slope", "square", "cube", "fourth power"), 1)
)
NAMED = (
    *POWERS,
    Part("exp(-x/tau)", "decay", 2, DECAY),
    Part("exp(x/tau)", "exponential growth", 3),
    Part(_GAUSSIAN, "Gaussian peak", 3, PEAK),
    Part(f"1/{_LORENTZIAN}", "Lorentzian peak", 3, PEAK),
    Part("1/(1 + exp(-(x - x0)/w))", "step", 4, STEP),
    Part("cos(2*pi*f*x + phi)", "wave", 3, WAVE),
    Part("max(x - x0, 0)", "change of slope", 5),
    Part("x/(K + x)", "saturation curve", 3, "binding", _FROM_ZERO),
)
"""Those that a scientist would add to a model by name."""
PARTS = (
    *NAMED,
    Part(
        f"((1 - eta)*{_GAUSSIAN} + eta/{_LORENTZIAN})",
        "pseudo-Voigt peak",
        4,
        PEAK,
        is_variant=True,
    ),
    Part("sech((x - x0)/w)^2", "sech² peak", 6, PEAK, is_variant=True),
    Part("exp(-abs(x - x0)/w)", "cusp", 7, PEAK, is_variant=True),
    Part("exp(-(x - x0)/w - exp(-(x - x0)/w))", "skewed peak", 7, PEAK, is_variant=True),
    Part("sinc((x - x0)/w)^2", "diffraction peak", 7, PEAK, is_variant=True),
    Part(f"(x - x0)/{_LORENTZIAN}", "dispersion curve", 6, PEAK),
    Part("exp(-ln(x/xc)^2/(2*s^2))", "log-normal peak", 5, domain=_POSITIVE),
    Part("1/(1 + exp((x - x0)/w))", "falling step", 4, STEP),
    Part("erfc((x0 - x)/w)", "error-function step", 5, STEP, is_variant=True),
    Part("erfc((x - x0)/w)", "falling error-function step", 5, STEP, is_variant=True),
    Part("exp(-exp(-(x - x0)/w))", "Gompertz step", 6, STEP, is_variant=True),
    Part("arctan((x - x0)/w)", "arctangent step", 6, STEP, is_variant=True),
    Part("ln(1 + exp((x - x0)/w))", "rounded bend", 6, STEP, is_variant=True),
    Part("max(x0 - x, 0)", "change of slope", 5),
    Part("abs(x - x0)", "V shape", 7),
    Part("cos(2*pi*(f*x + k*x^2/2) + phi)", "chirp", 6, WAVE, is_variant=True),
    Part("abs(cos(pi*f*x + phi/2))", "rectified wave", 7, WAVE, is_variant=True),
    Part("cos(pi*f*x + phi/2)^2", "set of fringes", 6, WAVE, is_variant=True),
    Part("sinc(2*pi*f*x)", "sinc function", 6),
    Part("j0(2*pi*f*x)", "Bessel function", 8),
    Part("exp(-(x/tau)^p)", "stretched decay", 4, DECAY, _FROM_ZERO),
    Part("exp(-(x/tau)^2)", "Gaussian decay", 4, DECAY),
    Part("(1 - exp(-x/tau))", "exponential rise", 3, "rise"),
    Part("(1 - exp(-x/tau))^p", "delayed rise", 6, "rise", _FROM_ZERO),
    Part("(1 - exp(-(x/tau)^p))", "Weibull rise", 6, "rise", _FROM_ZERO, is_variant=True),
    Part("(exp(x/tau) - 1)", "growth from zero", 5),
    Part("x^p/(K^p + x^p)", "Hill curve", 4, "binding", _FROM_ZERO),
    Part("1/(1 + (x/K)^p)", "falling Hill curve", 4, "binding", _FROM_ZERO),
    Part("x^n", "power", 3, POWER, _FROM_ZERO),
    Part("sqrt(x)", "square root", 3, POWER, _FROM_ZERO, exponent=0.5),
    Part("1/x", "reciprocal", 3, POWER, _POSITIVE, exponent=-1),
    Part("1/x^2", "inverse square", 4, POWER, _POSITIVE, exponent=-2),
    Part("1/sqrt(x)", "inverse root", 5, POWER, _POSITIVE, exponent=-0.5),
    Part("ln(x)", "logarithm", 3, domain=_POSITIVE),
    Part("ln(x)^2", "squared logarithm", 5, domain=_POSITIVE),
    Part("ln(x)^3", "cubed logarithm", 6, domain=_POSITIVE),
    Part("ln(x/K)", "logarithm", 6, domain=_POSITIVE),
    Part("ln(1 + x/K)", "logarithmic rise", 5, domain=_FROM_ZERO),
    Part("exp(-K/x)", "Arrhenius factor", 4, domain=_POSITIVE),
    Part("exp(K/x)", "inverse Arrhenius factor", 5, domain=_POSITIVE),
    Part("1/(x + b)", "hyperbola", 4, "before"),
    Part("(x + b)^n", "shifted power", 6, "before"),
    Part("1/(xe - x)", "hyperbola", 5, "beyond"),
    Part("(xe - x)^n", "critical power", 6, "beyond"),
    Part("(1 - (x/xm)^2)^n", "elliptic factor", 7),
    Part("1/(1 + (x/K)^2)", "roll-off", 4, "roll-off"),
    Part("(1 + (x/K)^2)^n", "broken power", 6, "roll-off"),
    Part("tanh(x/K)", "hyperbolic tangent", 5),
    Part("arctan(x/K)", "arctangent", 6),
    Part("erf(x/K)", "error function", 7),
    Part("arsinh(x/K)", "inverse sinh", 7),
    Part("sinh(x/tau)", "hyperbolic sine", 6),
    Part("cosh((x - x0)/w)", "catenary", 6),
    Part("(coth(x/K) - K/x)", "Langevin function", 7),
    Part("1/(exp(x/tau) - 1)", "Bose factor", 6, domain=_POSITIVE),
    Part("1/(exp(K/x) - 1)", "Bose factor", 6, domain=_POSITIVE),
    Part("1/(x*sinh(K/x))^2", "Einstein function", 8, domain=_POSITIVE),
    Part("1/(x*cosh(K/x))^2", "Schottky peak", 8, domain=_POSITIVE),
)
MEANINGS = {
    "x0": "position",
    "xc": "position",
    "w": "width",
    "s": "width in ln x",
    "eta": "Lorentzian share",
    "tau": "time constant",
    "K": "scale of x",
    "b": "offset of x",
    "xe": "x at which it ends",
    "xm": "x at which it ends",
    "n": "exponent",
    "p": "exponent",
    "f": "frequency",
    "phi": "phase",
    "k": "rise of the frequency",
}
_PLACES = 32
_MOST_CYCLES = 12
"""Of a wave that starts from a grid, and not from a periodogram."""


class Range(NamedTuple):
    """A parameter is offset + scale·u, or offset + scale·eᵘ. A step of 1 in u is a long one."""

    grid: Floats
    """Values of u to start from. The first is used where it has to be just one."""
    low: float
    high: float
    is_log: bool = False
    offset: float = 0.0
    scale: float = 1.0

    def value(self, u: Any) -> Any:
        return self.offset + self.scale * (np.exp(u) if self.is_log else u)


def _logged(low: float, high: float, count: int, slack: float, offset: float = 0.0) -> Range:
    ends = math.log(low), math.log(high)
    grid = np.roll(np.linspace(*ends, count), -(count // 2))
    return Range(grid, ends[0] - math.log(slack), ends[1] + math.log(slack), True, offset)


def ranges_for(x: Floats) -> dict[str, Range]:
    """From the scales of an x that has at least two values. Beyond them a part loses its shape."""
    x = np.unique(x)
    low, high, span, gap = x[0], x[-1], np.ptp(x), float(np.quantile(np.diff(x), 0.25))
    sizes = np.sort(np.abs(x))
    # A sample has a hair's breadth in the place of 0.
    near, far = sizes[int(sizes[0] < 2e-6 * sizes[1])], sizes[-1]
    near, reach = max(near, far * 1e-12), max(min(x[1] - x[0], gap), span * 1e-12)
    decades = int(np.clip(5 * math.log10(far / near) + 8, 12, 24))
    places = (np.quantile(x, np.linspace(0.02, 0.98, min(_PLACES, len(x)))) - low) / span * 5
    narrowest = max(gap, span / 70)
    widths = _logged(narrowest, max(span / 3, narrowest), 5, 6)
    cycles = np.arange(4, 6 * min(_MOST_CYCLES, len(x) // 3 + 1)) * math.pi / 3
    return {
        "x0": Range(places, -2.5, 7.5, False, low, span / 5),
        "w": widths._replace(low=math.log(0.6 * gap)),
        "xc": _logged(near, far, 12, 10),
        "s": _logged(0.15, 1.5, 3, 8),
        "eta": Range(np.array([0.5]), -0.3, 1.3),
        "tau": _logged(max(1.5 * reach, abs(low) / 100), 3 * max(span, far / 3), decades, 4),
        "K": _logged(near / 2, 10 * far, decades, 10),
        "b": _logged(reach, 3 * span, 8, 8, -low),
        "xe": _logged(span / 200, 3 * span, 8, 8, high),
        "xm": _logged(far / 200, 2 * far, 6, 8, far),
        "n": Range(np.array([-0.5, -6, -4, -2.5, -1.5, 0.3, 0.7, 1.5, 2.5, 4, 6]), -15, 15),
        "p": Range(np.log([1.3, 0.4, 0.7, 2.2, 4]), math.log(0.1), math.log(15), True),
        "f": Range(cycles, 4, 4 * math.pi * span / gap, False, 0, 1 / (2 * math.pi * span)),
        "phi": Range(np.arange(6) * math.pi / 6, -math.inf, math.inf),
        "k": Range(np.zeros(1), -math.inf, math.inf, False, 0, 1 / span**2),
    }


@dataclass(frozen=True, eq=False)
class Shape:
    """A part, as a function of one of the variables of some points."""

    part: Part
    variable: str
    """What is written for its x, such as ``(x - 1958)`` or ``(p*V)``."""
    x: Floats
    ranges: Sequence[Range]

    def values(self, u: Floats) -> Floats:
        """A row for each row of u."""
        found = self.part.values.run(self._parameters(u), [self.x])[0]
        return np.broadcast_to(found, (len(u), len(self.x)))

    def with_slopes(self, u: Floats) -> tuple[Floats, list[Floats]]:
        """The slopes are those of its logarithm, by each u."""
        given = self._parameters(u)
        value, *slopes = self.part.program.run(given, [self.x])
        by_u = (
            it - own.offset if own.is_log else own.scale
            for it, own in zip(given, self.ranges, strict=True)
        )
        return value, [slope * by / value for slope, by in zip(slopes, by_u, strict=True)]

    def _parameters(self, u: Floats) -> list[Floats]:
        return [each.value(u[:, at, None]) for at, each in enumerate(self.ranges)]

    @cached_property
    def grid(self) -> Floats:
        rows = [*product(*(each.grid for each in self.ranges))]
        return np.reshape(rows, (len(rows), len(self.ranges)))

    def is_within(self, u: Sequence[float]) -> bool:
        return all(each.low < it < each.high for it, each in zip(u, self.ranges, strict=True))


def shapes_along(variable: str, x: Floats, lowest: float, parts: Sequence[Part]) -> list[Shape]:
    """``x`` may be a sample, and ``lowest`` is that of all the points."""
    if not 0 < np.ptp(x) < math.inf:
        return []
    ranges, distinct = ranges_for(x), len(np.unique(x))
    allowed = {Domain.ANY: True, _FROM_ZERO: lowest >= 0, _POSITIVE: lowest > 0}
    return [
        Shape(part, variable, x, [ranges[name] for name in part.names])
        for part in parts
        if allowed[part.domain] and len(part.names) + 1 < distinct
    ]
