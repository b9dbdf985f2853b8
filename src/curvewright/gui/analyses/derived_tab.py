"""The tab of derived quantities."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QPushButton

from curvewright.errors import InputError
from curvewright.fitting.result import FitResult
from curvewright.gui.analyses.analysis_tab import Analyser, AnalysisTab
from curvewright.project.dataset import Dataset
from curvewright.project.edits import analysis_edits
from curvewright.reports import analysis_reports as reports
from curvewright.reports.analysis_reports import Report


class DerivedTab(AnalysisTab):
    def make_controls(self) -> None:
        view = self.view
        self.formula, self.unit = QLineEdit(view), QLineEdit(view, maxLength=40)
        self.formula.setAccessibleName("Formula of a derived quantity")
        self.formula.setPlaceholderText("A formula of the parameters: half-life = tau*ln(2)")
        self.unit.setAccessibleName("Unit of the quantity")
        self.unit.setPlaceholderText("unit")
        self.unit.setToolTip("Only a label. Leave it empty for the inferred unit")
        self.unit.setMaximumWidth(10 * view.fontMetrics().averageCharWidth())
        self.add_button, self.remove_button = QPushButton("Add", view), QPushButton("Remove", view)
        self.remove_button.setEnabled(False)
        for signal in (
            self.formula.returnPressed,
            self.unit.returnPressed,
            self.add_button.clicked,
        ):
            signal.connect(self._add)
        self.remove_button.clicked.connect(self._remove)
        view.table.currentItemChanged.connect(self._select)
        view.add_controls(self.formula, self.unit, self.add_button, self.remove_button, grow=[0])
        self.first_field = self.formula

    def settings(self, dataset: Dataset, result: FitResult) -> object:
        return dataset.analyses.derived

    def analysis(self) -> Analyser:
        return reports.derived_report

    def show_report(self, report: Report) -> None:
        super().show_report(report)
        self.remove_button.setEnabled(False)

    def _select(self) -> None:
        own = {each.name: each for each in self._store.dataset.analyses.derived}
        self.remove_button.setEnabled(self.view.selected_name in own)
        if each := own.get(self.view.selected_name):
            self.formula.setText(f"{each.name} = " * (each.name != each.formula) + each.formula)
            self.unit.setText(each.unit)

    def _add(self) -> None:
        record, notice = self._store.dataset.record, self.view.task_bar.notice
        if record is None or not self.formula.text().strip():
            return
        texts = self.formula.text(), self.unit.text()
        try:
            self._store.edit(
                "Add a derived quantity",
                lambda dataset: analysis_edits.with_derived(dataset, record.result, *texts),
            )
        except InputError as error:
            notice.show_error(error)
            return
        self._clear()

    def _remove(self) -> None:
        edit = partial(analysis_edits.without_derived, name=self.view.selected_name)
        self._store.edit("Remove a derived quantity", edit)
        self._clear()

    def _clear(self) -> None:
        for part in (self.view.task_bar.notice, self.formula, self.unit):
            part.clear()
