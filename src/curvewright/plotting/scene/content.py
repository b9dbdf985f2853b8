"""What there is to draw for a data set: its points, its curves, and the words that go with them."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from curvewright.analysis.uncertainty.bands import SAMPLE, NoiseLevel
from curvewright.arrays import Floats
from curvewright.data.table import Role, titled
from curvewright.errors import InputError
from curvewright.fitting.costs.bins import bin_averaged
from curvewright.fitting.observations import Observations
from curvewright.fitting.result import FitResult, Progress, Status, Trials
from curvewright.models.model import Model
from curvewright.plotting import chart
from curvewright.plotting.chart import DASH_DOT, DASHED, DOTTED, SOLID
from curvewright.plotting.layout.scales import Range, Scale
from curvewright.plotting.scene.overlay import Other, Overlay
from curvewright.plotting.scene.points import Kind, Points, points_of
from curvewright.plotting.style import further_fit_style
from curvewright.project import pins
from curvewright.project.error_inputs import NOISES
from curvewright.project.inputs import current_result, model_of
from curvewright.project.state import Dataset, FigureSetup
from curvewright.project.table.starts import dated_title
from curvewright.wording.summary import y_title_of
from curvewright.wording.text import counted

_MOST_STRAYS = 500
FAILURES = {
    Status.UNDETERMINED: "Fit undetermined",
    Status.DIVERGED: "Fit diverged",
    Status.STALLED: "Fit stalled",
    Status.CANCELLED: "Fit stopped early",
}


class Style(Enum):
    FIT = auto()
    FAILED = auto()
    STALE = auto()
    GUESS = auto()
    TRUTH = auto()


DASHES: dict[Style, tuple[float, ...]] = {
    Style.FIT: SOLID,
    Style.FAILED: DASH_DOT,
    Style.STALE: DOTTED,
    Style.GUESS: DASHED,
    Style.TRUTH: (2, 1.5),
}
"""In widths of the line, so that the styles differ in more than colour."""
_NAMES = {
    Style.FIT: "fit",
    Style.FAILED: "failed fit",
    Style.STALE: "out-of-date fit",
    Style.GUESS: "guess",
}


@dataclass(frozen=True, eq=False)
class Curve:
    model: Model
    values: Floats
    style: Style
    label: str = ""
    """Written on the curve."""
    result: FitResult | None = None
    """Where it has a confidence band."""
    noise: NoiseLevel | None = None
    """Where it has a prediction band."""

    def at(self, *variables: Floats) -> Floats:
        return self.model.evaluate(variables, self.values)

    def residuals(self, points: Points) -> Points:
        """Pulls, where the points have a σ."""
        with np.errstate(all="ignore"):
            curve = bin_averaged(self.model, points.bin_width).evaluate(
                points.variables, self.values
            )
            sigma = points.sigma_about(curve)
            if sigma is not None and points.sigma_x is not None and points.weighs_x:
                sideways = np.nan_to_num(
                    points.sigma_x * self.model.slope(points.variables, self.values)
                )
                sigma = np.hypot(sigma, sideways)
            return points.with_heights((points.y - curve) / (1 if sigma is None else sigma))


@dataclass(frozen=True, eq=False)
class Content:
    points: Points
    figure: FigureSetup
    x_title: str
    y_title: str
    y_unit: str
    fit_range: Range | None
    fit: Curve | None = None
    guess: Curve | None = None
    guess_failed: bool = False
    """Whether the guess is still the one that a failed fit started from."""
    truth: Curve | None = None
    """What simulated data were drawn from."""
    candidates: Trials = field(default_factory=Trials)
    """Of the model of ``fit``."""
    further_fits: tuple[chart.Curve, ...] = ()
    editing_peaks: bool = False
    running: bool = False
    extrapolated: bool = True
    """Whether curves go on beyond the first and last point."""
    overlay: Overlay | None = None

    def extent(self, axis: str, log: bool) -> Range | None:
        """Of all that the axis makes room for."""
        own = self._height(log) if axis == "y" else self.points.extent(axis, log).range
        return self.overlay.widened(own, axis, log) if self.overlay else own

    def _height(self, log: bool) -> Range | None:
        """Excluded points far from the rest get room only as far as the curve goes their way."""
        (own, strays), whole = self.points.without_strays(log), self.points.extent("y", log).range
        fit = self.fit
        if not (own and whole and len(strays) and fit) or fit.style == Style.FAILED:
            return own
        few = strays.subset(slice(None, None, 1 + len(strays) // _MOST_STRAYS))
        curve = np.clip(fit.at(*few.variables), *whole)
        return np.fmin.reduce(curve, initial=own[0]), np.fmax.reduce(curve, initial=own[1])

    @property
    def has_strays(self) -> bool:
        """Whether the automatic range may leave excluded points out."""
        strays = self.points.without_strays(self.figure.log_y)[1]
        return self.figure.y_range is None and len(strays) > 0

    def placed(self, points: Points, scale: Scale) -> Points:
        """As the main pane has them, where an excluded point stays within reach."""
        return points.held_within(scale) if self.has_strays else points

    @property
    def curves(self) -> list[Curve]:
        return [curve for curve in (self.fit, self.guess, self.truth) if curve is not None]

    @property
    def latest(self) -> Curve | None:
        """The fit, unless a slider has moved since."""
        return self.fit if self.running or self.guess_failed else self.guess or self.fit

    @property
    def compared(self) -> Curve | None:
        """The curve whose residuals are drawn."""
        return self.latest if self.figure.residuals else None

    @property
    def residual_label(self) -> str:
        """Says whose they are, unless a good fit is the only curve."""
        curve = self.compared
        if curve is None or (
            curve.style == Style.FIT and len(self.curves) + len(self.further_fits) == 1
        ):
            return ""
        return f"Residuals of the {_NAMES[curve.style]}"

    @cached_property
    def partners_residuals(self) -> list[Other]:
        """Those of the rest of a global fit, each within its fit range."""
        found = []
        for each in self.overlay.partners if self.overlay else ():
            assert each.result is not None
            model, (low, high) = each.result.model, each.fit_range or (-np.inf, np.inf)
            points = each.points.subset((each.points.x >= low) & (each.points.x <= high))
            curve = Curve(model, model.vector(each.result.values), Style.FIT)
            found.append(replace(each, points=curve.residuals(points), result=None))
        return found

    @property
    def residual_title(self) -> str:
        if self.points.has_pulls:
            return "Residual / σ"
        return titled("Residual", self.y_unit)

    def kind_names(self) -> dict[Kind, str]:
        """A key to the markers in use, other than the ordinary one."""
        names = {
            Kind.EXCLUDED: "excluded" + " (at the edge if off scale)" * self.has_strays,
            Kind.DISCOUNTED: "discounted",
            Kind.HELD_OUT: "held out",
            Kind.OUTSIDE: "outside the fit range",
            Kind.FAR_LEFT: "at −∞",
            Kind.FAR_RIGHT: "at +∞",
        }
        counts = self.points.counts
        return {kind: f"{counts[kind]:,} {name}" for kind, name in names.items() if counts[kind]}

    def omissions(self) -> list[str]:
        """Says which points a log axis cannot show."""
        logs = {"x": self.figure.log_x, "y": self.figure.log_y}
        counts = {axis: self.points.extent(axis, True).hidden for axis in logs if logs[axis]}
        return [
            f"{counted(count)} with {axis} ≤ 0 cannot be shown on a log axis"
            for axis, count in counts.items()
            if count
        ]


def finished_content(dataset: Dataset, points: Points | None = None) -> Content:
    """The data and the current fit, with no work in progress: what an export shows."""
    x, y = dataset.column(Role.X), dataset.column(Role.Y)
    content = Content(
        points_of(dataset) if points is None else points,
        dataset.figure,
        x.title if x else "",
        y_title_of(dataset),
        y.unit if y else "",
        dataset.fit_range,
        truth=_truth(dataset),
        further_fits=further_fits(dataset),
    )
    result = current_result(dataset)
    if result is None or not len(content.points):
        return content
    style = Style.FAILED if result.failed else Style.FIT
    banded = result if dataset.figure.band and not result.failed else None
    values = result.model.vector(result.values)
    label = FAILURES.get(result.status, "")
    fit = Curve(result.model, values, style, label, banded)
    if dataset.figure.prediction_band and not result.failed:
        fit = replace(fit, noise=_noise_level(result, content.points))
    return replace(content, fit=fit, extrapolated=dataset.figure.x_range is not None)


def further_fits(dataset: Dataset) -> tuple[chart.Curve, ...]:
    """The current fits of the same points, other than the one on show."""
    shown, found = dataset.record.fingerprint if dataset.record else None, []
    for pin in dataset.pins:
        result, model = pin.record.result, pin.record.result.model
        is_other = pin.record.fingerprint != shown and len(model.variables) == 1
        if is_other and pins.is_current(dataset, pin):
            label = f"{pin.title} ({result.status})" if result.failed else pin.title
            values, style = model.vector(result.values), further_fit_style(pin.look)
            found.append(chart.Curve(model, values, style, x_range=None, label=label))
    return tuple(found)


def _noise_level(result: FitResult, points: Points) -> NoiseLevel | None:
    """From a sample of the fitted points, so that no frame waits for all of them."""
    few = points.subset(slice(None, None, len(points) // SAMPLE + 1))
    has_sigma = few.has_pulls and few.errors not in NOISES
    few = few.subset(
        few.used & ~np.isnan(few.sigma if has_sigma and few.sigma is not None else few.y)
    )
    sigma_x = np.nan_to_num(few.sigma_x) if few.weighs_x and few.sigma_x is not None else None
    sigma = (
        few.sigma_about(result.model.evaluate(few.variables, result.values)) if has_sigma else None
    )
    data = Observations(few.variables, few.y, sigma, sigma_x=sigma_x, trials=few.trials)
    return NoiseLevel.of(result, data) if len(data) else None


def live_content(dataset: Dataset, points: Points, progress: Progress | None = None) -> Content:
    """Adds the guess, a fit in flight or out of date, and the candidates of a search."""
    content = finished_content(dataset, points)
    if (x := dataset.column(Role.X)) is not None:
        content = replace(content, x_title=dated_title(dataset, x))
    if not len(points):
        return content
    try:
        model = model_of(dataset)
    except InputError:
        model = None
    fit, candidates = content.fit, Trials()
    running = False
    if progress and model and progress.trace.values[-1:].shape == (1, len(model.parameters)):
        fit = Curve(model, progress.trace.values[-1], Style.FIT, "Fitting…")
        candidates, running = progress.candidates, True
    elif (record := dataset.record) is not None:
        old = record.result
        if fit is not None:
            candidates = old.candidates
        elif len(old.model.variables) == len(points.variables):
            fit = Curve(old.model, old.model.vector(old.values), Style.STALE, "Out of date")
    guess = None if model is None else _guess(dataset, model, None if running else fit)
    if not dataset.figure.candidates:
        candidates = Trials()
    return replace(
        content,
        fit=fit,
        guess=guess,
        guess_failed=fit is not None and fit.style == Style.FAILED and _is_as_fitted(dataset),
        candidates=candidates,
        running=running,
        extrapolated=True,
    )


def _is_as_fitted(dataset: Dataset) -> bool:
    """Whether each slider is where the fit started, or ended if it had no value before."""
    record = dataset.record
    assert record is not None
    started = {name: record.model.parameter(name).value for name in record.result.values}
    return all(
        dataset.model.parameter(name).value in (started[name], end)
        for name, end in record.result.values.items()
    )


def _truth(dataset: Dataset) -> Curve | None:
    """Only while the columns that it speaks of are the ones that are plotted."""
    plotted = tuple(column.name for role in (Role.X, Role.Y) for column in dataset.columns(role))
    if (truth := dataset.truth) is None or truth.columns != plotted or not dataset.table.row_count:
        return None
    return Curve(truth.model, truth.model.vector(truth.values), Style.TRUTH, "True curve")


def _guess(dataset: Dataset, model: Model, fit: Curve | None) -> Curve | None:
    given = [dataset.model.parameter(name).value for name in model.parameters]
    if None in given:
        return None
    values = np.array(given, float)
    same_formula = fit is not None and (fit.style != Style.STALE or fit.model.text == model.text)
    if fit is not None and same_formula and np.array_equal(values, fit.values):
        return None
    return Curve(model, values, Style.GUESS, "Guess")
