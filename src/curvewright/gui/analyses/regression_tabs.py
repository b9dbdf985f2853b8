"""The tabs about a linear model's coefficients: their ranking, and their matrix for several Y."""

from collections.abc import Callable
from functools import partial

from curvewright.data.table import Role
from curvewright.fitting.penalised.fit import importance_of, penalty_path
from curvewright.fitting.result import FitResult, PenaltyPath
from curvewright.gui.analyses.analysis_tab import AnalysisTab
from curvewright.gui.engine import Channel
from curvewright.plotting.regression_charts import coefficient_chart
from curvewright.project import fingerprints, inputs
from curvewright.project.dataset import Dataset
from curvewright.project.edits import fit_edits
from curvewright.reports.analysis_reports import Report

_AROUND_THE_BARS = 6
"""Lines of text: the key, the titles, the axis and the note."""


class CoefficientsTab(AnalysisTab):
    _known_path: tuple[str, PenaltyPath] | None = None

    def make_controls(self) -> None:
        self.view.chart.clicked.connect(self._choose_alpha)

    def settings(self, dataset: Dataset, result: FitResult) -> object:
        return self._most_bars

    def work(self, dataset: Dataset, result: FitResult) -> Callable[[Channel], Report]:
        return partial(self._report, dataset, result, self._most_bars)

    @property
    def _most_bars(self) -> int:
        return max(self.view.height() // self.view.fontMetrics().height() - _AROUND_THE_BARS, 5)

    def _report(self, dataset: Dataset, result: FitResult, bars: int, channel: Channel) -> Report:
        request, path = inputs.request_of(dataset), result.path
        note = "The change in y for one standard deviation of each term."
        if result.penalty is not None:
            # The path is the same at every α, so a drag of the slider does not repeat it.
            key = fingerprints.fingerprint(fit_edits.with_penalty(dataset, result.penalty))
            known = self._known_path
            if path is None:
                is_known = known is not None and known[0] == key
                path = known[1] if known and is_known else penalty_path(request, channel.cancelled)
            self._known_path = key, path
            note += " Click to set α."
        importance, unit = importance_of(request, result), dataset.columns(Role.Y)[0].unit
        chart = coefficient_chart(result, importance, path, unit, bars)
        return Report(note, chart, {})

    def _choose_alpha(self, panel: int, alpha: float, _: float) -> None:
        if panel and (penalty := self._store.dataset.model.penalty):
            edit = partial(fit_edits.with_penalty, penalty=penalty, alpha=float(f"{alpha:.3g}"))
            self._store.edit("Set α", edit)
