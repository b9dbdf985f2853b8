"""The tab that asks whether a parameter, or the whole curve, differs between a fit's members."""

from collections.abc import Callable

from curvewright.analysis.comparison.differences import MOST_FOR_ALL_PAIRS
from curvewright.fitting.result import FitResult
from curvewright.gui.analyses.analysis_tab import AnalysisTab
from curvewright.gui.engine import Channel
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.plain import plain_label
from curvewright.project import runs
from curvewright.project.dataset import Dataset
from curvewright.reports.analysis_reports import Report, free_names
from curvewright.reports.difference_reports import (
    WHOLE_CURVE,
    chosen_control,
    chosen_parameter,
    chosen_report,
)
from curvewright.wording.text import shortened

_LONGEST_NAME = 24


class DifferenceTab(AnalysisTab):
    def make_controls(self) -> None:
        view = self.view
        self.first_field = self.parameter = Chooser(view, "What to compare")
        self.parameter.setToolTip(
            "One value for all the data sets is tested against a value for each"
        )
        self.parameter.chosen.connect(lambda it: self.set("Choose what to compare", differs=it))
        self.control = Chooser(view, "Which pairs to compare")
        self.control.setToolTip("Fewer pairs need less correction, so a difference shows sooner")
        self.control.chosen.connect(lambda it: self.set("Choose the pairs", control=it))
        before, after = plain_label("Does", view), plain_label("differ?", view)
        after.setContentsMargins(0, 0, 18, 0)
        view.add_controls(before, self.parameter, after, self.control)

    def show_settings(self, dataset: Dataset, result: FitResult) -> None:
        results = runs.results_of(dataset)
        self.parameter.offer({n: n for n in free_names(result)} | {WHOLE_CURVE: "the whole curve"})
        self.parameter.show_choice(chosen_parameter(dataset, result))
        usable = [name for name, each in results.items() if each.joint or not each.failed]
        choices = {"": "Every pair"} if len(usable) <= MOST_FOR_ALL_PAIRS else {}
        choices |= {name: f"Each against {shortened(name, _LONGEST_NAME)}" for name in usable}
        self.control.offer(choices)
        self.control.show_choice(chosen_control(dataset) or next(iter(choices)))
        self.control.setVisible(len(usable) > 2)

    def settings(self, dataset: Dataset, result: FitResult) -> object:
        return chosen_parameter(dataset, result), chosen_control(dataset), runs.results_of(dataset)

    def work(self, dataset: Dataset, result: FitResult) -> Callable[[Channel], Report]:
        return lambda channel: chosen_report(dataset, result, channel.report, channel.cancelled)

    def show_report(self, report: Report) -> None:
        super().show_report(report)
        self.view.show_headline(report.data["message"])
