"""Chooses the figure in the dialog, makes and names others, and undoes what was done to them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction

from curvewright.errors import InputError
from curvewright.gui.engine import Engine
from curvewright.gui.figure.export_dialog import ExportDialog
from curvewright.gui.figure.outline import Outline
from curvewright.gui.figure.paths import Change
from curvewright.gui.figure.subject import Subject
from curvewright.gui.shell.undo import UndoController
from curvewright.gui.store import Cause, Edit, Store
from curvewright.gui.store import Change as StoreChange
from curvewright.gui.widgets.actions import command, menu_of
from curvewright.gui.widgets.dialogs import ask_for_name
from curvewright.plotting.figure import subplot_like
from curvewright.project.edits import figure_edits
from curvewright.project.figures import Address, dataset_at, named_figures, page_of
from curvewright.project.history import Revision
from curvewright.project.pages import PageSetup


class FigureList(QObject):
    changed = Signal()
    """The figure on show is another, or may look different."""

    def __init__(self, store: Store, dialog: ExportDialog, outline: Callable[[], Outline]) -> None:
        super().__init__(dialog)
        self._store, self._dialog, self._outline = store, dialog, outline
        self._plots: Sequence[Subject] = ()
        self._wanted = Address()
        self._steps = WeakKeyDictionary[Revision, Address]()
        """The undo steps that were made here, oldest first, each with its figure."""
        self._last = store.history.revision
        self._maker = Engine(self)
        dialog.finished.connect(self._maker.drop)
        tip = "Another figure, which is kept in the project under a name"
        self.new_action = command(self, "&New Figure", self._new, tip=tip)
        self.duplicate_action = command(self, "D&uplicate", self._duplicate)
        self.rename_action = command(self, "&Rename…", self._rename)
        self.delete_action = command(self, "&Delete", self._delete)
        tip = "A program that repeats the fits, and draws this figure in matplotlib"
        self.script_action = QAction("Save as a &Python Script…", self, toolTip=tip)
        named = [self.rename_action, self.delete_action]
        menu = menu_of(
            dialog, "", [self.new_action, self.duplicate_action], named, [self.script_action]
        )
        menu.aboutToShow.connect(self._enable_commands)
        dialog.figures_button.setMenu(menu)
        dialog.plots.chosen.connect(lambda place: self._choose(self._subjects[place].address))
        self.undo = UndoController(store, self)
        dialog.offer_history(self.undo.undo_action, self.undo.redo_action)
        store.changed.connect(self._follow)

    @property
    def _subjects(self) -> list[Subject]:
        named = named_figures(self._store.dataset.project)
        return [*self._plots, *(Subject(*each) for each in named.items())]

    @property
    def subject(self) -> Subject:
        """Raises ``IndexError`` if there is none."""
        subjects = self._subjects
        return next((each for each in subjects if each.address == self._wanted), subjects[0])

    @property
    def setup(self) -> PageSetup:
        return page_of(self._store.dataset.project, self.subject.address)

    def offer(self, plots: Sequence[Subject], first: Address) -> None:
        """The named figures follow these."""
        self._plots = plots
        self._choose(first)

    def apply(self, label: str, change: Change, gesture: object = None) -> bool:
        """To the figure on show. Says whether it could be done."""
        address = self.subject.address
        edit = partial(figure_edits.set_page, address=address)
        return self._edit(
            label, lambda it: edit(it, setup=change(self.setup)), gesture and (address, gesture)
        )

    def _edit(self, label: str, edit: Edit, gesture: object = None) -> bool:
        self._dialog.clear_refusal()
        try:
            self._store.edit(label, edit, gesture)
        except InputError as error:
            self._dialog.notice.show_error(error)
            self.changed.emit()  # A control may show what was refused.
            return False
        return True

    def _follow(self, change: StoreChange) -> None:
        revision, last = self._store.history.revision, self._last
        self._last = revision
        if not self._dialog.isVisible():
            return
        if change.cause == Cause.EDIT:
            self._steps[revision] = self._outline().address
        elif change.cause == Cause.HISTORY:
            # Of the two states, the later one is the step that was undone or redone.
            step = [each for each in self._steps if each in (last, revision)][-1:]
            self._wanted = self._steps[step[0]] if step else self._wanted
        self._choose(self._wanted)

    def _choose(self, address: Address) -> None:
        self._wanted, subjects, project = address, self._subjects, self._store.dataset.project
        members = (each.address.member for each in self._plots)
        if not subjects or not all(each and dataset_at(project, each) for each in members):
            self._dialog.reject()
            return
        self._dialog.plots.offer({place: each.title for place, each in enumerate(subjects)})
        self._dialog.plots.show_choice(subjects.index(self.subject))
        # The rest of the project is hidden behind the dialog, and is not to change unseen.
        self.undo.undo_action.setEnabled(self._store.history.revision in self._steps)
        self._enable_commands()
        self.changed.emit()

    def _enable_commands(self) -> None:
        address = self.subject.address
        self.duplicate_action.setEnabled(not address.plot and bool(self._outline().composition))
        self.script_action.setEnabled(not address.plot)
        self.rename_action.setEnabled(bool(address.named))
        self.delete_action.setEnabled(bool(address.named))

    def _add(self, label: str, edit: Edit) -> None:
        if self._edit(label, edit):
            address = Address(named=self._store.dataset.project.named_figures[-1].id)
            self._steps[self._store.history.revision] = address
            self._choose(address)

    def _new(self) -> None:
        dataset, page = self._store.dataset, PageSetup(dpi=self.setup.dpi).sized_like(self.setup)
        self._maker.submit(
            lambda _: replace(page, subplots=(subplot_like(dataset),)),
            lambda setup: self._add("Add a figure", partial(figure_edits.add_figure, setup=setup)),
            refused=self._dialog.notice.show_error,
        )

    def _duplicate(self) -> None:
        address, label = self.subject.address, "Duplicate the figure"
        if address.named:
            self._add(label, partial(figure_edits.duplicate_figure, address=address))
        elif composition := self._outline().composition:
            self._add(label, partial(figure_edits.add_figure, setup=composition.detached))

    def _rename(self) -> None:
        title, address, *_ = self.subject

        def rename(name: str) -> None:
            self._edit(
                "Rename the figure", lambda it: figure_edits.rename_figure(it, address, name)
            )

        ask_for_name(self._dialog, "Rename the Figure", "Rename", title, rename)

    def _delete(self) -> None:
        title, address, *_ = self.subject
        self._edit(f"Delete {title}", partial(figure_edits.remove_figure, address=address))
