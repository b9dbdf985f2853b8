"""The list of past fits, newest first."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QTreeWidgetItem, QWidget

from curvewright.fitting.result import FitResult, Status
from curvewright.fitting.solvers import SOLVERS
from curvewright.gui.results.verdict_banner import tone_of
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.layouts import over_footer
from curvewright.gui.widgets.plain import ElidedLabel, bold, mute, plain_tip
from curvewright.gui.widgets.readout import readout_list
from curvewright.models.language.rewriting import on_one_line
from curvewright.wording.rounding import chi2_text, quantity

_HEADINGS = ("Verdict", "Model", "Solver", "χ²", "dof")
_VALUES_IN_TIP = 12


def _verdict(result: FitResult) -> str:
    if result.status == Status.CANCELLED:
        return "Stopped"
    if result.failed:
        return f"Failed: {result.status}"
    return "Doubtful" if result.findings else "Converged"


def _item(result: FitResult) -> QTreeWidgetItem:
    solver = SOLVERS[result.solver].title if result.solver in SOLVERS else result.solver
    cells = [_verdict(result), on_one_line(result.model.text)[:200], solver, chi2_text(result.chi2)]
    if result.cost_name != _HEADINGS[3]:
        cells[3] = f"{result.cost_name} {cells[3]}"
    item, tone = QTreeWidgetItem([*cells, str(result.dof)]), tone_of(result)
    item.setIcon(0, icon(tone.icon_name, tone.colour_name))
    values = [
        f"{name} = {quantity(result.values[name], result.errors[name])}"
        for name in result.model.parameters[:_VALUES_IN_TIP]
    ]
    for column in range(len(_HEADINGS)):
        item.setToolTip(column, plain_tip("\n".join([result.message, *values])))
    for column in (3, 4):
        item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    return item


class PastFitsView(QWidget):
    restore_wanted = Signal(int)
    """An index into the fits, oldest first."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._items: dict[FitResult, QTreeWidgetItem] = {}
        self.list = readout_list("Past fits", _HEADINGS, 1, self)
        self.restore_button = QPushButton(icon("undo"), "Restore", self)
        self.restore_button.setToolTip("Go back to this fit, with its model, errors and exclusions")
        self.restore_button.setEnabled(False)
        hint = mute(ElidedLabel(self, "Newest first. The fit on show is in bold."))
        self.setLayout(over_footer(self.list, hint, self.restore_button))
        self.list.itemSelectionChanged.connect(self._on_selection)
        self.list.itemActivated.connect(self._restore)
        self.restore_button.clicked.connect(self._restore)

    def show_fits(self, results: Sequence[FitResult], shown: int | None) -> None:
        if list(results) != list(self._items):
            earlier = self._items
            self.list.invisibleRootItem().takeChildren()
            self._items = {each: earlier.get(each) or _item(each) for each in results}
            self.list.addTopLevelItems(list(reversed(self._items.values())))
        for index, item in enumerate(self._items.values()):
            font = bold(self.font(), index == shown)
            for column in range(len(_HEADINGS)):
                item.setFont(column, font)
        self._on_selection()

    def _on_selection(self) -> None:
        self.restore_button.setEnabled(bool(self.list.selectedItems()))

    def _restore(self) -> None:
        for item in self.list.selectedItems():
            self.restore_wanted.emit(len(self._items) - 1 - self.list.indexOfTopLevelItem(item))
