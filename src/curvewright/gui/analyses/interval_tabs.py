"""The tabs about the parameters: intervals, contours, the landscape, the bootstrap and pulls."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QPushButton

from curvewright.analysis.settings import Resampling
from curvewright.analysis.uncertainty.bootstrap import FEWEST_REPEATS, MOST_REPEATS
from curvewright.analysis.uncertainty.landscape import Range
from curvewright.fitting.result import FitResult
from curvewright.gui.analyses.analysis_tab import Analyser, AnalysisTab
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.number_field import NumberField, whole
from curvewright.plotting.chart import markers
from curvewright.plotting.layout.scales import Frame
from curvewright.plotting.style import Ink, Shape, marker
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits
from curvewright.reports import analysis_reports as reports
from curvewright.reports.analysis_reports import Report, free_names, pair_of

_NEAR = 5.0
"""In standard deviations."""
_GESTURES = "Click to set the guess. Scroll to zoom."
_RESAMPLINGS = {
    Resampling.NOISE: "new noise, as the fit assumes it",
    Resampling.POINTS: "the points, drawn again",
}


class MinosTab(AnalysisTab):
    def analysis(self) -> Analyser:
        return reports.minos_report


class PullsTab(AnalysisTab):
    def analysis(self) -> Analyser:
        return reports.pulls_report


class _PairTab(AnalysisTab):
    controls_aside = True

    def make_controls(self) -> None:
        self.across = Chooser(self.view, "Parameter across", narrow=True)
        self.up = Chooser(self.view, "Parameter up", narrow=True)
        for index, box in enumerate((self.across, self.up)):
            box.chosen.connect(partial(self._choose, index))
        self._pair: tuple[str, ...] = ()
        self.view.add_controls(self.up, "against", self.across, grow=(0, 2))

    def show_settings(self, dataset: Dataset, result: FitResult) -> None:
        self._pair, names = pair_of(dataset, result), free_names(result)
        for index, box in enumerate((self.across, self.up)):
            box.offer({name: name for name in names})
            box.setEnabled(len(names) > 1)
            box.show_choice(self._pair[index] if len(names) > 1 else "")

    def settings(self, dataset: Dataset, result: FitResult) -> object:
        return self._pair

    def _choose(self, side: int, _name: str) -> None:
        """Taking the other axis's parameter swaps the two."""
        pair = [self.across.currentText(), self.up.currentText()]
        if pair[0] == pair[1]:
            pair[1 - side] = self._pair[side]
        self.set("Choose the parameters to plot", pair=tuple(pair))


class ContourTab(_PairTab):
    def analysis(self) -> Analyser:
        return reports.contour_report


class LandscapeTab(_PairTab):
    def make_controls(self) -> None:
        super().make_controls()
        self._ranges: list[Range] | None = None
        self._ranges_of: object = None
        self._plain: Report | None = None
        self._guess: tuple[float | None, ...] = ()
        self.near_button = QPushButton("Near the Fit", self.view)
        self.near_button.setToolTip(f"Show {_NEAR:g} standard deviations each way")
        self.near_button.clicked.connect(self._go_near)
        self.wide_button = QPushButton("Wide", self.view)
        self.wide_button.setToolTip("Show a wide range, with all of the solver's path")
        self.wide_button.clicked.connect(lambda: self._go_to(None))
        self.view.add_controls(self.near_button, self.wide_button, grow=(0, 1))
        self.view.chart.clicked.connect(self._set_guess)
        self.view.chart.zoomed.connect(self._follow_zoom)

    def show_settings(self, dataset: Dataset, result: FitResult) -> None:
        super().show_settings(dataset, result)
        # A zoom outlasts a new start, so that the paths from several can be compared.
        if (
            subject := (self._pair, dataset.record and dataset.record.fingerprint)
        ) != self._ranges_of:
            self._ranges, self._ranges_of = None, subject
        self.near_button.setEnabled(all(result.errors[name] > 0 for name in self._pair))
        if (guess := tuple(dataset.model.parameter(n).value for n in self._pair)) != self._guess:
            self._guess = guess
            if self._plain and self.view.report and self.view.export_button.isEnabled():
                self.show_report(self._plain)

    def settings(self, dataset: Dataset, result: FitResult) -> object:
        return self._pair, self._ranges

    def analysis(self) -> Analyser:
        return partial(reports.landscape_report, ranges=self._ranges)

    def show_report(self, report: Report) -> None:
        self._plain, place = report, [each for each in self._guess if each is not None]
        if report.chart and len(place) == 2 and tuple(place) != report.data["end"]:
            panel = report.chart.panels[0]
            x, y = place
            guess = markers(x, y, marker(Ink.GUESS, Shape.DIAMOND, 11), "Guess")
            panels = [replace(panel, layers=[*panel.layers, guess])]
            report = replace(report, chart=replace(report.chart, panels=panels))
        super().show_report(replace(report, note=f"{report.note} {_GESTURES}"))

    def _go_to(self, ranges: list[Range] | None) -> None:
        self._ranges = ranges
        self.refresh()

    def _go_near(self) -> None:
        if (result := self._fit.result) is not None:
            around = [(result.values[name], _NEAR * result.errors[name]) for name in self._pair]
            self._go_to([(value - reach, value + reach) for value, reach in around])

    def _follow_zoom(self, frame: Frame) -> None:
        self._go_to([frame.x.range, frame.y.range])

    def _set_guess(self, _panel: int, x: float, y: float) -> None:
        """The others go to where the landscape holds them, so the guess has the cost on show."""
        if (result := self._fit.result) is not None:
            values = {name: result.values[name] for name in free_names(result)}
            values |= dict(zip(self._pair, (x, y), strict=True))
            self._store.edit("Set the guess", partial(fit_edits.with_values, values=values))


class BootstrapTab(AnalysisTab):
    def make_controls(self) -> None:
        check = partial(whole, FEWEST_REPEATS, MOST_REPEATS)
        self.repeats = NumberField(self.view, "Repeats", check=check)
        self.seed = NumberField(self.view, "Seed", check=partial(whole, 0, 999_999))
        for field, name in ((self.repeats, "repeats"), (self.seed, "seed")):
            field.setMaximumWidth(field.sizeHint().width() * 2 // 3)
            field.committed.connect(partial(self._set_number, name))
        self.seed.setToolTip("The same seed gives the same intervals")
        kinds = {kind.value: title for kind, title in _RESAMPLINGS.items()}
        self.resampling = Chooser(self.view, "What is drawn again", kinds)
        self.resampling.chosen.connect(self._set_resampling)
        self.view.add_controls(self.repeats, "repeats, with", self.resampling, "  Seed", self.seed)

    def show_settings(self, dataset: Dataset, result: FitResult) -> None:
        setup = dataset.analyses
        self.repeats.set_value(setup.repeats)
        self.seed.set_value(setup.seed)
        self.resampling.show_choice(setup.resampling.value)

    def settings(self, dataset: Dataset, result: FitResult) -> object:
        setup = dataset.analyses
        return setup.repeats, setup.seed, setup.resampling, setup.derived

    def analysis(self) -> Analyser:
        return reports.bootstrap_report

    def _set_number(self, name: str, value: float) -> None:
        self.set(f"Set the bootstrap's {name}", **{name: int(value)})

    def _set_resampling(self, kind: str) -> None:
        self.set("Set the bootstrap's method", resampling=Resampling(kind))
