"""The choice of which states and helpers are drawn, though no column holds them."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from curvewright.errors import InputError
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command
from curvewright.models.unobserved import unobserved_in
from curvewright.project.edits import plot_edits
from curvewright.project.inputs import model_of


class UnobservedMenu(QMenu):
    def __init__(self, store: Store, parent: QWidget) -> None:
        super().__init__("Al&so Draw", parent)
        self._store = store
        self.menuAction().setIconText("Also draw")
        self.menuAction().setToolTip("Draw parts of the model that were not measured")

    def follow(self) -> None:
        dataset = self._store.dataset
        try:
            names = [*unobserved_in(model_of(dataset))]
        except InputError:
            names = []
        if names != [each.text() for each in self.actions()]:
            self.clear()
            self.addActions(
                [command(self, it, partial(self._flip, it), checked=False) for it in names]
            )
        for action in self.actions():
            action.setChecked(action.text() in dataset.figure.unobserved)
        self.menuAction().setVisible(bool(names))

    def _flip(self, name: str) -> None:
        figure = self._store.dataset.figure
        drawn = tuple(sorted({*figure.unobserved} ^ {name}))
        figure = replace(figure, unobserved=drawn, further_y_ranges=())
        label = f"{'Draw' if name in drawn else 'Hide'} {name}"
        self._store.edit(label, partial(plot_edits.set_figure, figure=figure))
