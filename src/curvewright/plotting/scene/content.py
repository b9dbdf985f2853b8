"""What there is to draw for a data set: its points, its curves, and the words that go with them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from curvewright.analysis.peaks.components import Parts, parts_of
from curvewright.analysis.uncertainty.bands import SAMPLE, NoiseLevel
from curvewright.data.curves import quantity_in
from curvewright.data.table import Role, titled
from curvewright.errors import InputError
from curvewright.fitting.noise.law import NoiseLaw, even_law
from curvewright.fitting.observations import Observations
from curvewright.fitting.result import FitResult, Progress, Status, Trials
from curvewright.models.model import Model
from curvewright.models.unobserved import start_of, unobserved_in
from curvewright.plotting.chart import (
    BACKGROUND,
    Axis,
    Candidates,
    Chart,
    Components,
    Curve,
    Layer,
    Line,
    Panel,
    PeakGrips,
    Rule,
    Scatter,
    markers,
)
from curvewright.plotting.layout.scales import LARGEST, Range, is_drawable
from curvewright.plotting.points import ErrorBars, Kind, Points
from curvewright.plotting.scene.outputs import (
    Output,
    ScaledCurve,
    curve_of,
    outputs_of,
    title_of,
    unobserved_of,
)
from curvewright.plotting.scene.overlay import Overlay, are_drawn_together
from curvewright.plotting.scene.points import drawn_points, points_of
from curvewright.plotting.style import (
    DATA,
    FAILED_FIT,
    FIT,
    GUESS,
    STALE_FIT,
    TRUTH,
    Ink,
    Shape,
    Style,
    further_fit_style,
)
from curvewright.project.dataset import Dataset
from curvewright.project.fingerprints import current_result
from curvewright.project.inputs import model_of
from curvewright.project.runs import as_run
from curvewright.project.state import FigureSetup
from curvewright.project.table.starts import dated_title
from curvewright.wording.summary import y_title_of
from curvewright.wording.text import counted

_SMALLEST_PULL_RANGE = 2.5
_RESIDUAL_HEIGHT = 0.27
_FRAMING_POINTS = 100
_USUAL_SCATTER = 0.02
FAILURES = {
    Status.UNDETERMINED: "Fit undetermined",
    Status.DIVERGED: "Fit diverged",
    Status.STALLED: "Fit stalled",
    Status.CANCELLED: "Fit stopped early",
}
_NAMES = {FIT: "fit", FAILED_FIT: "failed fit", STALE_FIT: "out-of-date fit", GUESS: "guess"}
KIND_NAMES = {
    Kind.EXCLUDED: "excluded",
    Kind.DISCOUNTED: "discounted",
    Kind.HELD_OUT: "held out",
    Kind.OUTSIDE: "outside the fit range",
    Kind.FAR_LEFT: "at −∞",
    Kind.FAR_RIGHT: "at +∞",
}
AT_THE_EDGE = " (at the edge if off scale)"


class Piece(NamedTuple):
    """A fit of another stretch of the same columns."""

    dataset: Dataset
    curve: Curve
    points: Points
    """Those in its range."""


@dataclass(frozen=True, eq=False)
class Content:
    """What the main plot has been read from. ``chart`` describes it."""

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
    further_fits: tuple[Curve, ...] = ()
    pieces: tuple[Piece, ...] = ()
    """Those of the further fits that stand as equals of this one, with their own residuals."""
    name: str = ""
    """Of the fit, where its table has several."""
    editing_peaks: bool = False
    running: bool = False
    extrapolated: bool = True
    """Whether curves go on beyond the first and last point."""
    overlay: Overlay | None = None
    outputs: tuple[Output, ...] = ()
    """The measured columns."""
    unobserved: tuple[Output, ...] = ()
    """The states and helpers that are drawn beside them."""

    @property
    def has_key(self) -> bool:
        """Whether its curves are told apart by their colours."""
        return len(self.outputs) + len(self.unobserved) > 1

    @cached_property
    def parts(self) -> list["Content"]:
        """Each output, as if it were the only one."""
        if not self.outputs:
            return [self]
        pairs = zip(self.outputs, self.points.parts or [self.points], strict=True)
        return [self._part(number, *each) for number, each in enumerate(pairs)]

    def _part(self, number: int, output: Output, points: Points) -> "Content":
        def own(curve: Curve | None) -> Curve | None:
            return curve_of(curve, output.name, not number)

        fit, is_alone = own(self.fit), len(self.outputs) == 1
        colour = output.style.colour if self.has_shared_panel else None
        return replace(
            self,
            points=points,
            y_title=self.y_title if is_alone else title_of([output]),
            y_unit=self.y_unit if is_alone else output.unit,
            fit=replace(fit, noise=output.noise) if fit and fit.result and output.noise else fit,
            guess=own(self.guess),
            truth=own(self.truth),
            further_fits=tuple(filter(None, map(own, self.further_fits))),
            overlay=self.overlay and self.overlay.of_output(number, output.name, colour),
            outputs=(),
            unobserved=(),
        )

    @property
    def has_shared_panel(self) -> bool:
        panels = [each.panel for each in (*self.outputs, *self.unobserved)]
        return len(set(panels)) < len(panels)

    def style_of(self, output: Output) -> Style:
        """Beside other data sets, the marker tells the data set."""
        if not self.has_key or (self.overlay and not self.has_shared_panel):
            return DATA
        return replace(output.style, shape=Shape.CIRCLE) if self.overlay else output.style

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
    def residual_title(self) -> str:
        if self.points.has_pulls:
            return "Residual / σ"
        if any(each.scatter for each in self.outputs):
            return "Residual / scatter"
        return titled("Residual", self.y_unit)

    def kind_names(self) -> dict[Kind, str]:
        """A key to the markers in use, other than the ordinary one."""
        counts = self.points.counts
        return {kind: f"{counts[kind]:,} {n}" for kind, n in KIND_NAMES.items() if counts[kind]}

    def omissions(self) -> list[str]:
        """Says which points a log axis cannot show."""
        counts = {"x": self.figure.log_x and self.points.extent("x", True).hidden, "y": 0}
        for output, points in zip(self.outputs, self.points.parts or [self.points], strict=False):
            counts["y"] += (
                self.figure.log_y and output.can_be_log and points.extent("y", True).hidden
            )
        return [
            f"{counted(count)} with {axis} ≤ 0 cannot be shown on a log axis"
            for axis, count in counts.items()
            if count
        ]

    @cached_property
    def chart(self) -> Chart:
        """The points and curves, above the residuals."""
        figure, overlay = self.figure, self.overlay
        x = Axis(self.x_title, figure.log_x, figure.x_range)
        if self.has_key:
            count = 1 + max(each.panel for each in (*self.outputs, *self.unobserved))
            panels = [self._panel_of_outputs(x, place) for place in range(count)]
        else:
            y, (own,) = Axis(self.y_title, figure.log_y, figure.y_range), self.parts
            panels = [Panel(x, y, [*own._series(), *own._models()], fit_range=self._shaded)]
        if self.compared is not None:
            panels.append(self._residual_panel(x, self.compared, len(panels)))
        notices = [*self.omissions(), *(overlay.omissions if overlay else ())]
        return Chart(panels, stacked=True, notices=notices)

    @property
    def _shaded(self) -> Range | None:
        return None if self.pieces else self.fit_range

    def _panel_of_outputs(self, x: Axis, place: int) -> Panel:
        layers = [] if place else [*self._key()]
        pairs = zip(self.outputs, self.parts, strict=True)
        for number, each in enumerate(it for it in pairs if it[0].panel == place):
            layers += self._layers_of(*each, is_first=not number)
        for output in (each for each in self.unobserved if each.panel == place):
            layers += self._unobserved_curves(output)
        drawn = [each for each in (*self.outputs, *self.unobserved) if each.panel == place]
        ranges = (self.figure.y_range, *self.figure.further_y_ranges)
        is_log = self.figure.log_y and drawn[0].can_be_log
        y = Axis(title_of(drawn), is_log, ranges[place] if place < len(ranges) else None)
        return Panel(x, y, layers, fit_range=self._shaded)

    def _key(self) -> Iterator[Layer]:
        """With no points. They put the data sets and the outputs first in a legend."""
        if self.overlay is not None:
            styles = self.overlay.key_styles(self.has_shared_panel)
            yield from (markers([], [], style, name) for name, style in styles.items())
        yield from (markers([], [], self.key_style(each), each.name) for each in self.outputs)

    def _layers_of(self, output: Output, part: "Content", *, is_first: bool) -> Iterator[Layer]:
        """What holds for all the outputs, such as that a curve is a guess, is said once."""
        style, is_named = self.style_of(output), bool(self.overlay and self.has_shared_panel)
        yield from part._series(style, output.name, self.kind_names())
        own = {each.style for each in part.curves}
        for layer in part._models():
            if isinstance(layer, Curve) and layer.style in own and style is not DATA:
                is_fit = layer.style == FIT and not layer.flag
                yield replace(
                    layer,
                    style=replace(layer.style, colour=style.colour),
                    label=output.name if is_fit else layer.label,
                    flag=output.name if is_fit and is_named else layer.flag if is_first else None,
                )
            elif isinstance(layer, Curve | Candidates):
                yield layer

    def _unobserved_curves(self, output: Output) -> Iterator[Layer]:
        """Nothing else says how high it goes, so it is framed by its heights among the points."""
        curve, ends = self.latest, self.points.extent("x", self.figure.log_x).range
        found = curve and unobserved_in(curve.model).get(output.name)
        if curve is None or found is None or ends is None:
            return
        style = replace(curve.style, colour=output.style.colour, width=1.4)
        own = Curve(
            found.model,
            curve.values,
            style,
            self._after_start(curve) if self.extrapolated else ends,
        )
        result = curve.result and replace(curve.result, model=found.model)
        x = (np.geomspace if self.figure.log_x else np.linspace)(*ends, _FRAMING_POINTS)
        yield replace(own, result=result, level=curve.level, label=output.name, flag=output.name)
        yield Line(np.full(len(x), np.nan), own.at(x))

    def _series(
        self, style: Style = DATA, name: str = "Data", kinds: dict[Kind, str] | None = None
    ) -> list[Layer]:
        """In the project's order."""
        fit = self.fit if self.fit and self.fit.style != FAILED_FIT else None
        label = self.overlay.labels[self.overlay.active] if self.overlay else name
        own = Scatter(
            self.points, style, label=label, kind_labels=kinds or self.kind_names(), fit=fit
        )
        pieces = [Scatter(each.points) for each in self.pieces]
        return [*(self.overlay.around(own) if self.overlay else [own]), *pieces]

    def _models(self) -> Iterator[Layer]:
        # A polynomial goes wild just past the last point, which spoils a figure.
        drawn = [] if self.extrapolated else [self.points, *(each.points for each in self.pieces)]
        both = [end for each in drawn for end in each.extent("x", self.figure.log_x).range or ()]
        ends = (min(both), max(both)) if both else None
        ends = ends if ends and is_drawable(ends, self.figure.log_x) else None
        for curve in self.curves:
            is_good = curve.style == FIT and not self.running
            label = curve.flag or self.name or "Fit"
            own = _overlap(self.fit_range, ends) if self.pieces else ends
            own = _overlap(own, self._after_start(curve))
            yield replace(
                curve, x_range=own, points=self.points, label=label, framed=is_good, depth=1
            )
        for curve in self.further_fits:
            raised = replace(curve, depth=1) if self.pieces else curve
            yield replace(raised, x_range=_overlap(curve.x_range, ends)) if ends else raised
        if self.fit and self.fit.is_line and len(self.candidates.chi2):
            style = Style(Ink.CANDIDATE, width=1)
            yield Candidates(self.fit.model, self.candidates, style, depth=2 * BACKGROUND)
        # The components go with the residuals, or with the sliders while peaks are being dragged.
        is_editing = self.editing_peaks and not self.running
        split = self.guess or self.fit if is_editing else self.latest
        if split is not None and split.style != STALE_FIT:
            parts = parts_under(split)
            if self.figure.components:
                yield Components(parts, ends)
            if is_editing:
                yield PeakGrips(parts)

    def _after_start(self, curve: Curve) -> Range | None:
        """Rate equations are run backwards only to reach a point: no reaction had begun yet."""
        start, ends = start_of(curve.model), self.points.extent("x", False).range
        if start is None or ends is None:
            return None
        first = min(ends[0], float(start.evaluate([np.zeros(1)], curve.values)[0]))
        return None if self.figure.log_x and first <= 0 else (first, LARGEST)

    def _residual_panel(self, x: Axis, curve: Curve, above: int) -> Panel:
        """It says whose they are, unless a good fit is the only curve."""
        rivals = [each for each in self.further_fits if not _is_apart(each.x_range, self.fit_range)]
        is_plain = curve.style == FIT and len(self.curves) + len(rivals) == 1
        flag = None if is_plain else f"Residuals of the {_NAMES[curve.style]}"
        outputs = self.outputs or [Output("", "", 0, DATA)]
        layers: list[Layer] = [
            layer
            for output, part in zip(outputs, self.parts, strict=True)
            for layer in part._residuals(self.key_style(output), output.scatter)
        ]
        colour = Ink.MUTED if self.outputs[1:] and curve.style == FIT else curve.style.colour
        layers.append(Rule(replace(curve.style, colour=colour, width=1.2), y=0, flag=flag))
        is_scaled = self.points.has_pulls or any(each.scatter for each in outputs)
        y = Axis(self.residual_title, about_zero=_SMALLEST_PULL_RANGE if is_scaled else 0)
        height = _RESIDUAL_HEIGHT * (above + 1) / 2
        return Panel(x, y, layers, fit_range=self._shaded, height=height)

    def key_style(self, output: Output) -> Style:
        style = self.style_of(output)
        return replace(style, shape=output.style.shape) if style is DATA else style

    def _residuals(self, style: Style, scatter: NoiseLaw | None) -> Iterator[Layer]:
        """Of one output."""

        def scaled(curve: Curve | None) -> Curve | None:
            if curve is None or scatter is None:
                return curve
            return ScaledCurve(curve.model, curve.values, scatter=scatter)

        for other in self.overlay.partners if self.overlay else ():
            yield other.residuals(scaled(other.curve))
        yield from (Scatter(each.points, residuals_of=each.curve) for each in self.pieces)
        if self.latest is not None:
            points = _within(self.points, self.fit_range) if self.pieces else self.points
            yield Scatter(points, style, residuals_of=scaled(self.latest))


def _overlap(one: Range | None, other: Range | None) -> Range | None:
    return (max(one[0], other[0]), min(one[1], other[1])) if one and other else one or other


def _is_apart(one: Range | None, other: Range | None) -> bool:
    return bool(one and other and (one[1] <= other[0] or other[1] <= one[0]))


def _within(points: Points, ends: Range | None) -> Points:
    return points.subset((points.x >= ends[0]) & (points.x <= ends[1])) if ends else points


def with_pieces(content: Content, dataset: Dataset) -> Content:
    """For a file, where no point should look left out that another fit has taken."""
    pieces, own = list[Piece](), content.points
    for other, curve in _further(dataset) if content.fit and not content.has_key else ():
        taken = [content.fit_range, *(each.curve.x_range for each in pieces)]
        if all(_is_apart(curve.x_range, ends) for ends in taken):
            points = _within(drawn_points(other), curve.x_range)
            if points.has_pulls == own.has_pulls and not points.parts:
                pieces.append(Piece(other, curve, points))
                own = own.subset(
                    (own.kinds != Kind.OUTSIDE.value) | ~np.isin(own.rows, points.rows)
                )
    return replace(content, points=own, pieces=tuple(pieces))


def parts_under(curve: Curve) -> Parts:
    values = dict(zip(curve.model.parameters, curve.values.tolist(), strict=True))
    return parts_of(curve.model, values)


def finished_content(dataset: Dataset, points: Points | None = None) -> Content:
    """The data and the current fit, with no work in progress: what an export shows."""
    x, y = dataset.column(Role.X), dataset.column(Role.Y)
    points = drawn_points(dataset) if points is None else points
    are_means = points.errors == ErrorBars.MEANS
    title = _common_title(dataset) or y_title_of(dataset)
    content = Content(
        points,
        dataset.figure,
        x.title if x else "",
        f"{title}, mean ± {dataset.figure.replicates}" if are_means else title,
        y.unit if y else "",
        dataset.fit_range,
        truth=_truth(dataset),
        further_fits=tuple(curve for _, curve in _further(dataset)),
        name=dataset.member.name,
        outputs=_with_scatter(outputs_of(dataset, points), points, dataset),
    )
    result = current_result(dataset)
    if result is None or not len(content.points):
        return content
    style = FAILED_FIT if result.failed else FIT
    banded = result if dataset.figure.band and not result.failed else None
    values = result.model.vector(result.values)
    label = FAILURES.get(result.status, "")
    fit = Curve(result.model, values, style, flag=label, result=banded, level=dataset.project.level)
    if dataset.figure.prediction_band and not result.failed:
        plain = points_of(dataset) if are_means else points
        if plain.parts:
            noises = (_noise_level(result.output(n), it) for n, it in enumerate(plain.parts))
            pairs = zip(content.outputs, noises, strict=True)
            content = replace(content, outputs=tuple(replace(it, noise=own) for it, own in pairs))
        else:
            fit = replace(fit, noise=_noise_level(result, plain))
    unobserved = unobserved_of(dataset, result.model, content.outputs)
    is_zoomed = dataset.figure.x_range is not None
    return replace(content, fit=fit, extrapolated=is_zoomed, unobserved=unobserved)


def _with_scatter(
    outputs: tuple[Output, ...], points: Points, dataset: Dataset
) -> tuple[Output, ...]:
    """Residuals in different units have one panel, so each is measured by its output's scatter:
    that of the last fit, or before any fit a share of its range."""
    if points.has_pulls or not any(each.panel for each in outputs):
        return outputs
    known = dataset.record.result.scatter_laws if dataset.record else {}

    def scatter(name: str, part: Points) -> NoiseLaw:
        low, high = part.extent("y", False).range or (0.0, 0.0)
        return known.get(name) or even_law(_USUAL_SCATTER * (high - low) or 1.0)

    pairs = zip(outputs, points.parts, strict=True)
    return tuple(replace(each, scatter=scatter(each.name, part)) for each, part in pairs)


def _common_title(dataset: Dataset) -> str:
    """For the y axis of several columns, where no one column's name is true of them all."""
    y, is_together = dataset.column(Role.Y), dataset.has_further_y and are_drawn_together(dataset)
    if y is None or dataset.series.outputs[1:] or not (is_together or dataset.series.measured[1:]):
        return ""
    names = [each.series.y_name for each in (dataset, *(dataset.further if is_together else ()))]
    return titled(quantity_in(names), y.unit)


def _further(dataset: Dataset) -> Iterator[tuple[Dataset, Curve]]:
    """The current fits of the same columns, other than the one on show, each over its own range."""
    shown = dataset.record.fingerprint if dataset.record else None
    for other in dataset.on_table if len(dataset.variables) == 1 else ():
        record, result = other.record, current_result(other)
        if record and result and record.fingerprint != shown:
            name = other.member.name or other.title
            label = f"{name} ({result.status})" if result.failed else name
            values, style = result.model.vector(result.values), further_fit_style(other.member.look)
            yield other, Curve(result.model, values, style, other.fit_range, label=label)


def _noise_level(result: FitResult, points: Points) -> NoiseLevel | None:
    """From a sample of the fitted points, so that no frame waits for all of them."""
    few = points.subset(slice(None, None, len(points) // SAMPLE + 1))
    has_sigma = few.has_pulls and few.errors != ErrorBars.COUNTS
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
        fit = Curve(model, progress.trace.values[-1], FIT, flag="Fitting…")
        candidates, running = progress.candidates, True
    elif (record := dataset.record) is not None:
        old = record.result
        if fit is not None:
            candidates = old.candidates
        elif len(old.model.variables) == len(points.variables):
            fit = Curve(old.model, old.model.vector(old.values), STALE_FIT, flag="Out of date")
            fit = fit if points.parts else curve_of(fit, content.outputs[0].name)
    guess = None if model is None else _guess(dataset, model, None if running else fit)
    if not dataset.figure.candidates:
        candidates = Trials()
    return replace(
        content,
        fit=fit,
        guess=guess,
        unobserved=unobserved_of(dataset, model, content.outputs) if model else (),
        guess_failed=fit is not None and fit.style == FAILED_FIT and _is_as_fitted(dataset),
        candidates=candidates,
        running=running,
        extrapolated=True,
    )


def _is_as_fitted(dataset: Dataset) -> bool:
    """Whether each slider is where the fit started, or ended if it had no value before."""
    record, before = dataset.record, as_run(dataset)
    if record is None or before is None:
        return False
    started = {name: before.model.parameter(name).value for name in record.result.values}
    return all(
        dataset.model.parameter(name).value in (started[name], end)
        for name, end in record.result.values.items()
    )


def _truth(dataset: Dataset) -> Curve | None:
    """Only while the columns that it speaks of are the ones that are plotted."""
    plotted = tuple(column.name for role in (Role.X, Role.Y) for column in dataset.columns(role))
    if (truth := dataset.truth) is None or truth.columns != plotted or not dataset.table.row_count:
        return None
    return Curve(truth.model, truth.model.vector(truth.values), TRUTH, flag="True curve")


def _guess(dataset: Dataset, model: Model, fit: Curve | None) -> Curve | None:
    given = [dataset.model.parameter(name).value for name in model.parameters]
    if None in given:
        return None
    values = np.array(given, float)
    same_formula = fit is not None and (fit.style != STALE_FIT or fit.model.text == model.text)
    if fit is not None and same_formula and np.array_equal(values, fit.values):
        return None
    return Curve(model, values, GUESS, flag="Guess")
