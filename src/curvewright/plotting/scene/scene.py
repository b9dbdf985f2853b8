"""The chart of any data sets against x: a panel for each quantity, above the residuals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from curvewright.data.table import titled
from curvewright.plotting.chart import Axis, Chart, Layer, Panel, Rule, Shift
from curvewright.plotting.layout.scales import Range
from curvewright.plotting.points import Kind, Points
from curvewright.plotting.scene.content import AS_MEANS, Content, kind_names
from curvewright.plotting.scene.outputs import Output, shared_factor, title_of
from curvewright.plotting.scene.overlay import Overlay, PointSet, points_key, x_factor
from curvewright.plotting.scene.series import Series, are_apart, is_spectrum, within
from curvewright.plotting.style import (
    DATA,
    FAILED_FIT,
    FIT,
    GUESS,
    STALE_FIT,
    Face,
    Ink,
    Style,
    further_fit_style,
    series_style,
)

_SMALLEST_PULL_RANGE = 2.5
_RESIDUAL_HEIGHT = 0.27
_STATES = {FIT: "fit", FAILED_FIT: "failed fit", STALE_FIT: "out-of-date fit", GUESS: "guess"}
_known_series: WeakKeyDictionary[Overlay, dict[object, list[Series]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Scene:
    """In a file, the data sets are equals. On the screen, the others stand behind ``own``."""

    own: Content
    """Its settings hold for the whole plot, and its units for the axes."""
    overlay: Overlay = field(default_factory=Overlay)
    live: bool = False

    @cached_property
    def chart(self) -> Chart:
        figure, places = self.own.figure, self._places
        x = Axis(self.own.x_title, figure.log_x, figure.x_range)
        numbers = (panel for content in self.contents for panel, _ in places[content].values())
        order = sorted(set(numbers)) if self.live else dict.fromkeys(numbers)
        panels = [self._panel(x, number) for number in order]
        if figure.residuals and self._compared:
            panels.append(self._residual_panel(x, len(panels)))
        return Chart(panels, stacked=True, notices=self.overlay.omissions)

    @cached_property
    def contents(self) -> list[Content]:
        """In the order of the legend."""
        return self.overlay.around(self.own)

    @cached_property
    def series(self) -> list[Series]:
        return [each for content in self.contents for each in self._series_of(content)]

    def _series_of(self, content: Content) -> list[Series]:
        """Those of other points stay the same through the many frames of a slider's drag."""
        made = content, *self._places[content].values(), self.own.x_title, self.colours_tell_outputs
        is_kept = self.live and content is not self.own and content not in self.further_fits
        known = _known_series.setdefault(self.overlay, {}) if is_kept else {}
        if made not in known:
            known[made] = [self._series(content, number) for number in range(len(content.parts))]
        return known[made]

    @cached_property
    def own_series(self) -> list[Series]:
        return [each for each in self.series if each.part.key == self.own.key]

    @cached_property
    def further_fits(self) -> list[Content]:
        """The other fits of the points on show."""
        return [
            each for each in self._fits_of[points_key(self.own.dataset)] if each is not self.own
        ]

    @cached_property
    def colours_tell_outputs(self) -> bool:
        """Where a data set has several in one panel, only the marker is left to tell it by."""
        return not self.overlay.styles or any(each.has_shared_panel for each in self.contents)

    def name_of(self, content: Content) -> str:
        """Tells its fit from the others that are drawn. Empty if there are none."""
        key = points_key(content.dataset)
        own = content.fit_name if self._fits_of[key][1:] else ""
        return ": ".join(filter(None, [self.overlay.names.get(key), own]))

    @cached_property
    def _fits_of(self) -> dict[PointSet, list[Content]]:
        found: dict[PointSet, list[Content]] = {}
        for each in self.contents:
            found.setdefault(points_key(each.dataset), []).append(each)
        return found

    @cached_property
    def _pieces(self) -> dict[PointSet, list[Content]]:
        """Of each set of points: the fit that draws them, and then those of other stretches."""
        found = {}
        for key, fits in self._fits_of.items():
            pieces = found[key] = [self.own if self.own in fits else fits[0]]
            for each in fits:
                if all(are_apart(each.fit_range, it.fit_range) for it in pieces):
                    pieces.append(each)
        return found

    @cached_property
    def _places(self) -> dict[Content, dict[int, tuple[int, float]]]:
        """For each of a data set's own panels: the plot's panel, and the factor to its unit."""
        firsts: list[tuple[Content, Output]] = []
        found: dict[Content, dict[int, tuple[int, float]]] = {}
        for content in (self.own, *self.overlay.others):
            places = found[content] = {}
            drawn = content.outputs if self.live and content is not self.own else content.drawn
            for output in (it for it in drawn if it.panel not in places):
                taken = {panel for panel, _ in places.values()}
                alike = (
                    (panel, factor)
                    for panel, (other, first) in enumerate(firsts)
                    if panel not in taken
                    if (factor := shared_factor(output, first, content.dataset, other.dataset))
                )
                places[output.panel] = next(alike, (len(firsts), 1.0))
                if places[output.panel][0] == len(firsts):
                    firsts.append((content, output))
        return found

    def _placed(self, content: Content, part: Content, output: Output) -> Series:
        panel, factor = self._places[content][output.panel]
        shift = Shift(x_factor(content.dataset, self.own.dataset) or 1.0, factor)
        is_named = content.outputs[1:] or output in content.unobserved
        key = f"{content.key}/{output.name}" if is_named else content.key
        return Series(part, output, key, panel, shift, None)

    def _series(self, content: Content, number: int) -> Series:
        part, output = content.parts[number], content.drawn[number]
        key = points_key(content.dataset)
        fits, pieces = self._fits_of[key], self._pieces[key]
        look = content.dataset.member.look if any(content.dataset.on_table) else 0
        style, name = self.overlay.styles.get(key), self.overlay.names.get(key, "")
        if content.has_key:
            name = f"{name}: {output.name}" if name and self.colours_tell_outputs else name
            name = name or output.name
            if self.colours_tell_outputs:
                style = replace(style or output.style, colour=output.style.colour)
        style = style or (series_style(look) if pieces[1:] else None)
        line = replace(FIT, colour=(style or series_style(look)).colour)
        if content in self.further_fits if self.live else content not in pieces:
            line = replace(further_fit_style(look), colour=line.colour)
        points = self._points(part, number, pieces) if content in pieces else None
        style = style or DATA
        if not self.live and is_spectrum(part.points):
            style = replace(style, joined=True, marked=False)
        fit_name = ": ".join(filter(None, [name, content.fit_name if fits[1:] else ""]))
        return replace(
            self._placed(content, part, output),
            points=points,
            label=fit_name if pieces[1:] else name or "Data",
            style=style,
            curve_label=fit_name or content.name or "Fit",
            curve_style=line,
        )

    def _points(self, part: Content, number: int, pieces: Sequence[Content]) -> Points | None:
        """In a file, no point should look left out that the fit of another stretch has taken."""
        points, is_first = part.points, part.key == pieces[0].key
        if self.live or not pieces[1:]:
            return points if is_first else None
        if not is_first:
            return within(points, part.fit_range)
        parts = (it for each in pieces[1:] for it in each.parts[number : number + 1])
        taken = np.concatenate(
            [points.rows[:0], *(within(it.points, it.fit_range).rows for it in parts)]
        )
        return points.subset((points.kinds != Kind.OUTSIDE.value) | ~np.isin(points.rows, taken))

    @cached_property
    def _kind_names(self) -> dict[Kind, str]:
        drawn = self.own_series if self.live else self.series
        return kind_names(sum((Counter(it.points.counts) for it in drawn if it.points), Counter()))

    @cached_property
    def _shaded(self) -> Range | None:
        """In a file, only a fit range that holds for all."""
        ranges = {(each.part.fit_range, each.shift.x) for each in self.series}
        return self.own.fit_range if self.live or len(ranges) == 1 else None

    def _panel(self, x: Axis, number: int) -> Panel:
        figure, series = self.own.figure, [each for each in self.series if each.panel == number]
        layers = [layer for each in series for layer in self._layers(each)]
        outputs = [each.output for each in sorted(series, key=lambda it: it.shift.y != 1)]
        titles = {each.part.y_title for each in series}
        for content in [self.own] if self.live else self.contents:
            for output in content.unobserved:
                if (own := self._placed(content, content, output)).panel == number:
                    layers += own.unobserved(content, live=self.live)
                    outputs.append(output)
                    titles.add(output.name)
        title = titles.pop() if len(titles) == 1 and series else title_of(outputs)
        ends = next(iter((figure.y_range, *figure.further_y_ranges)[number:]), None)
        lead = next((it.part for it in series if it.part.key == self.own.key), None)
        lead = lead or (series[0].part if series else self.own)
        is_log = lead.figure.log_y and all(each.can_be_log for each in outputs)
        y = Axis(title, is_log, ends, key=title.partition(AS_MEANS)[0])
        return Panel(x, y, layers, fit_range=self._shaded)

    def _layers(self, series: Series) -> Iterator[Layer]:
        live, part, is_alone = self.live, series.part, len(self._fits_of) == 1
        if live and part.key != self.own.key:
            made = series.key, series.shift, series.style, series.curve_style, series.curve_label
            if made not in self.overlay.layers:
                self.overlay.layers[made] = list(series.behind())
            yield from self.overlay.layers[made]
            return
        whole = next(each for each in self.contents if each.key == part.key)
        # What holds for all the outputs, such as that a curve is a guess, is said once a panel.
        is_first = series.output is next(
            it for it in whole.drawn if it.panel == series.output.panel
        )
        yield from series.scatter(
            self._kind_names, bool(self._pieces[points_key(part.dataset)][1:])
        )
        for curve in series.curves(live=live, extends=is_alone):
            own = curve if is_first else replace(curve, flag=None)
            yield own if series.points is not None else replace(own, result=None, noise=None)
        yield from series.candidates()
        if series.points is not None and not whole.has_key:
            yield from series.components(live=live, only_peaks=not (live or is_alone))
        if series.points is not None and part is whole.parts[0]:
            yield from series.responses()

    @cached_property
    def _compared(self) -> list[Series]:
        """Those whose residuals are drawn."""
        return [it for it in (self.own_series if self.live else self.series) if it.part.latest]

    def _residual_panel(self, x: Axis, above: int) -> Panel:
        compared = self._compared
        has_pulls = [each.part.points.has_pulls for each in compared]
        is_scaled = any(has_pulls) or len({each.panel for each in compared}) > 1
        has_rivals = any(each.points is None for each in compared)
        is_whole = self.live or len({each.part.key for each in compared}) == 1
        layers = [
            layer
            for each in compared
            for layer in each.residuals(
                _residual_style(each, has_rivals), scaled=is_scaled, whole=is_whole
            )
        ]
        layers.append(self._zero_line(compared))
        unit = min(compared, key=lambda it: it.shift.y != 1).part.y_unit
        title = "Residual / scatter" if is_scaled else titled("Residual", unit)
        title = "Residual / σ" if all(has_pulls) else title
        y = Axis(title, about_zero=_SMALLEST_PULL_RANGE if is_scaled else 0)
        return Panel(
            x, y, layers, fit_range=self._shaded, height=_RESIDUAL_HEIGHT * (above + 1) / 2
        )

    def _zero_line(self, compared: Sequence[Series]) -> Rule:
        """It says whose residuals they are, unless that is plain."""
        first, own = compared[0], self.own
        curve = first.part.latest
        if curve is None or not all(each.part.key == own.key for each in compared):
            return Rule(Style(Ink.MUTED, width=1.2), y=0)
        rivals = [it for it in self.further_fits if not are_apart(it.fit_range, own.fit_range)]
        is_plain = curve.style == FIT and (len(own.curves) + len(rivals) == 1 or not self.live)
        flag = None if is_plain else f"Residuals of the {_STATES[curve.style]}"
        if curve.style != FIT:
            return Rule(replace(curve.style, width=1.2), y=0, flag=flag)
        colour = Ink.MUTED if compared[1:] else first.curve_style.colour
        return Rule(replace(FIT, colour=colour, width=1.2), y=0, flag=flag)


def _residual_style(series: Series, has_rivals: bool) -> Style:
    """Those of several fits of the same points go by the colours of the curves."""
    if series.points is None:
        return replace(series.style, colour=series.curve_style.colour, face=Face.OPEN)
    return replace(series.style, colour=series.curve_style.colour) if has_rivals else series.style
