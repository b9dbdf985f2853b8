"""Regression in the window: the degree, the penalty, and the commands that lead further."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QActionGroup

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.gui.model.fit import FitController
from curvewright.gui.model.regression_controls import PENALTIES
from curvewright.gui.shell.workspace import Workspace
from curvewright.gui.store import Edit, Store
from curvewright.gui.widgets.actions import command, menu_of
from curvewright.gui.widgets.dialogs import open_once
from curvewright.gui.widgets.notice import Notice
from curvewright.models.catalogue import families
from curvewright.project.edits import fit_edits, regression_edits
from curvewright.project.surfaces import lattice_of

if TYPE_CHECKING:
    from curvewright.gui.plot.overview import OverviewController

_MANY_TERMS = 5
"""From here on, a linear model shows its penalty. With fewer, that is in the Model menu."""


class RegressionController(QObject):
    def __init__(
        self, store: Store, fit: FitController, workspace: Workspace, notice: Notice
    ) -> None:
        super().__init__(workspace)
        self._store, self._fit, self._workspace, self._notice = store, fit, workspace, notice
        self._panel = panel = workspace.model_panel
        self.overview: OverviewController | None = None
        self.linear_action = command(
            self,
            "&Linear in All Other Columns",
            partial(self._make_linear, spare=True),
            tip="Make every unused column of numbers an X, and fit a slope for each",
        )
        self.basis_action = command(
            self,
            "Your Own &Basis…",
            self._ask_for_basis,
            tip="Fit a sum of functions that you list, such as 1, x and sin(x)",
        )
        self.penalty_menu = menu_of(workspace, "&Penalty")
        self._penalty_group = QActionGroup(self)
        self.penalty_menu.aboutToShow.connect(self._fill_penalties)
        self.model_actions = [self.linear_action, self.basis_action, self.penalty_menu.menuAction()]
        panel.degree.valueChanged.connect(self._set_degree)
        panel.linear_button.clicked.connect(lambda: self._make_linear(spare=False))
        panel.penalty.kind.chosen.connect(self._set_penalty)
        panel.penalty.automatic.clicked.connect(self._set_automatic)
        panel.alpha.moved.connect(self.set_alpha)
        fit.changed.connect(self._redraw)
        self._redraw()

    def set_alpha(self, alpha: float | None, drag: object = None) -> None:
        penalty = self._store.dataset.model.penalty
        self._store.edit(
            "Set α", partial(fit_edits.with_penalty, penalty=penalty, alpha=alpha), drag
        )

    def _set_automatic(self, automatic: bool) -> None:
        self.set_alpha(None if automatic else self._panel.alpha.field.value or 1.0)

    def _set_penalty(self, name: str) -> None:
        if (penalty := name or None) != self._store.dataset.model.penalty:
            label = f"Use {penalty}" if penalty else "Remove the penalty"
            self._store.edit(label, partial(fit_edits.with_penalty, penalty=penalty))

    def _set_degree(self, number: int) -> None:
        if member := families.member(self._store.dataset.model.entry):
            edit = partial(regression_edits.with_member, family=member[0], number=number)
            self._store.edit(f"Set the {self._panel.degree.accessibleName().lower()}", edit)

    def _make_linear(self, *, spare: bool) -> None:
        self._try("Linear in all X columns", partial(regression_edits.linear_in_all, spare=spare))

    def _try(self, label: str, edit: Edit) -> None:
        try:
            self._store.edit(label, edit)
        except InputError as error:
            self._notice.show_error(error)

    def _ask_for_basis(self) -> None:
        from curvewright.gui.model.basis_dialog import BasisDialog

        names = [column.name for column in self._store.dataset.columns(Role.X)] or ["x"]
        dialog = BasisDialog(self._workspace, names)
        dialog.accepted.connect(
            lambda: self._try(
                "Use a basis", partial(regression_edits.with_basis, text=dialog.formula)
            )
        )
        open_once(dialog)

    def _fill_penalties(self) -> None:
        dataset, menu = self._store.dataset, self.penalty_menu
        obstacle = regression_edits.penalty_obstacle(dataset)
        menu.clear()
        for name, (title, tip) in PENALTIES.items():
            blocked = obstacle if name else None
            choose, is_set = partial(self._set_penalty, name), name == (dataset.model.penalty or "")
            action = command(menu, title, choose, tip=blocked or tip, checked=is_set)
            action.setEnabled(blocked is None)
            menu.addAction(self._penalty_group.addAction(action))

    def _redraw(self) -> None:
        dataset, panel = self._store.dataset, self._panel
        setup, variables = dataset.model, dataset.roles.count(Role.X)
        family, number = families.member(setup.entry) or ("", 0)
        has_spinner = bool(family) and setup.entry not in ("constant", "line")
        panel.degree.setVisible(has_spinner)
        if has_spinner:
            noun = "Degree" if family == "poly" else "Number of harmonics"
            panel.degree.show_number(noun, number, family != "poly", families.MOST_OF[family])
        is_tabular = variables > 1 and lattice_of(dataset) is None
        panel.linear_button.setVisible(is_tabular and setup.entry != families.LINEAR)
        self._show_penalty()
        has_views = variables > 1 or Role.FURTHER_Y in dataset.roles or dataset.measured.parts
        if self.overview is None and has_views:
            from curvewright.gui.plot.overview import OverviewController

            self.overview = OverviewController(
                self._store, self._fit, self._workspace.plot_panel, self
            )

    def _show_penalty(self) -> None:
        dataset, panel = self._store.dataset, self._panel
        setup, terms = dataset.model, regression_edits.linear_term_count(dataset)
        is_family = setup.entry.startswith(("poly", "fourier")) or (
            setup.entry == families.LINEAR and terms > 2
        )
        is_offered = setup.penalty is not None or is_family or terms >= _MANY_TERMS
        panel.show_penalty_rows(is_offered, setup.penalty is not None)
        if is_offered:
            obstacle = regression_edits.penalty_obstacle(dataset)
            panel.penalty.show_penalty(setup.penalty, setup.alpha is None, obstacle)
        last = dataset.record.result if dataset.record else None
        if last and (used := last.penalised) and used.kind == setup.penalty:
            panel.alpha.show_alpha(
                used.alpha if setup.alpha is None else setup.alpha, used.alpha_range
            )
        else:
            panel.alpha.show_alpha(setup.alpha, None)
