"""Turns what the user does to the preview and the side panel into changes of the figure."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint

from curvewright.gui.engine import Engine
from curvewright.gui.figure.export_dialog import ExportDialog
from curvewright.gui.figure.geometry import WHOLE, Point
from curvewright.gui.figure.outline import ANNOTATIONS, Outline
from curvewright.gui.figure.paths import Change, subplot_path, updating
from curvewright.gui.figure.setting import Setting
from curvewright.gui.figure.settings import settings_of
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command, menu_of
from curvewright.plotting import mathtext
from curvewright.plotting.figure import subplot_like
from curvewright.plotting.regions import PaneArea, Pick, Target
from curvewright.project.edits import figure_edits
from curvewright.project.figure_parts import AnnotationKind, Subplot
from curvewright.project.figures import dataset_at
from curvewright.project.pages import PageSetup

Apply = Callable[[str, Change, object], bool]
"""Takes an undo step's label, the change and its gesture. Says whether it was made."""


class FigureEditor(QObject):
    def __init__(self, store: Store, dialog: ExportDialog, apply: Apply) -> None:
        super().__init__(dialog)
        self._store, self._dialog, self._apply = store, dialog, apply
        self.outline = Outline()
        self._wanted = WHOLE
        """It outlasts its part, so that Undo and Redo bring the selection back."""
        self._point: Point | None = None
        """Where the menu that is open was asked for."""
        self._checker, self._checked = Engine(self), list[str]()
        self._maker = Engine(self)
        self._make_commands()
        preview = dialog.preview
        preview.picked.connect(self.select)
        preview.hovered.connect(self._hint)
        preview.moved.connect(self._move)
        preview.text_wanted.connect(self._go_to_text)
        preview.removal_wanted.connect(self.remove_action.trigger)
        preview.menu_wanted.connect(self._open_menu)
        dialog.parts.chosen.connect(lambda place: self.select([*self.outline.items][place]))
        dialog.form.edited.connect(self._set)
        dialog.form.rebuilt.connect(lambda: self._checked.clear())

    def _make_commands(self) -> None:
        dialog = self._dialog
        tip = "Another plot, with a fit that the figure does not show yet"
        self.panel_action = command(self, "&Panel", self._add_panel, tip=tip)
        tip = "A small plot within the panel"
        self.inset_action = command(self, "&Inset", self._add_inset, tip=tip)
        self.note_actions = [
            command(self, f"&{noun.title()}", partial(self._add_annotation, kind))
            for kind, noun in ANNOTATIONS.items()
        ]
        additions = [self.panel_action, self.inset_action], self.note_actions
        dialog.add_button.setMenu(add_menu := menu_of(dialog, "", *additions))
        add_menu.aboutToShow.connect(self._aim)
        self.remove_action = command(self, "Remove", self._remove)
        self.reset_action = command(self, "Back to Automatic", self._reset)
        self.move_actions = {
            by: command(
                self,
                text,
                partial(self._reorder, by),
                tip="In the order of the panels, or of the series",
            )
            for by, text in ((-1, "Move Back"), (1, "Move On"))
        }
        own = [*self.move_actions.values(), self.remove_action]
        dialog.offer_for_part(own)
        self.menu = menu_of(dialog, "", [self.reset_action, *own])
        self.menu.addSeparator()
        self.menu.addMenu(menu_of(dialog, "&Add", *additions))

    @property
    def selected(self) -> Pick:
        return self.outline.nearest(self._wanted)

    def show(self, outline: Outline) -> None:
        if outline.address != self.outline.address:
            self._wanted = WHOLE
        self.outline = outline
        self._redraw()

    def select(self, pick: Pick) -> None:
        self._wanted = pick
        self._redraw()

    def _redraw(self) -> None:
        outline, pick, dialog = self.outline, self.selected, self._dialog
        titles = [
            each.title if it.target in (Target.TITLE, Target.SUBPLOT) else f"    {each.title}"
            for it, each in outline.items.items()
        ]
        dialog.parts.offer(dict(enumerate(titles)))
        dialog.parts.setCurrentIndex([*outline.items].index(pick))
        dialog.preview.select(pick)
        dialog.form.show_settings((outline.address, pick), settings := settings_of(outline, pick))
        self.reset_action.setEnabled(any(each.can_reset for each in settings))
        removal = outline.removal(pick)
        self.remove_action.setVisible(removal is not None)
        self.remove_action.setText(removal[0] if removal else "Remove")
        for by, action in self.move_actions.items():
            action.setVisible(outline.reordering(pick, by) is not None)
        self._enable_additions()
        self._hint(dialog.preview.under_pointer)
        self._check_texts()

    def _hint(self, pick: Pick) -> None:
        text, geometry = "Click any part of the figure to change it.", self.outline.geometry
        if pick != WHOLE and geometry and (item := self.outline.items.get(pick)):
            how = (
                "Click to change it, or drag it."
                if geometry.grip_of(pick)
                else "Click to change it."
            )
            text = f"{item.title}. {how}"
        self._dialog.hint.setText(text)

    def _check_texts(self) -> None:
        form = self._dialog.form
        texts = [text for each in form.texts if "$" in (text := each.setting.value or "")]
        if texts != self._checked:
            self._checked = list(texts)
            self._checker.submit(
                lambda _: {each: mathtext.complaint(each) for each in texts}, form.show_complaints
            )

    def _do(self, verb: str, change: Change, gesture: object = None) -> bool:
        return self._apply(f"{verb} {self.outline.items[self.selected].called}", change, gesture)

    def _set(self, setting: Setting, value: object, is_typed: bool) -> None:
        """The keys typed in one field are one undo step."""
        gesture = (self.selected, setting.label) if is_typed else None
        self._do(f"Change “{setting.label}” of", lambda it: setting.put(it, value), gesture)

    def _move(self, pick: Pick, change: Change, by_key: bool) -> None:
        if item := self.outline.items.get(pick):
            self.select(pick)
            self._apply(f"Move {item.called}", change, pick if by_key else None)

    def _reset(self) -> None:
        settings = [each for each in settings_of(self.outline, self.selected) if each.can_reset]

        def change(setup: PageSetup) -> PageSetup:
            for each in settings:
                setup = each.put(setup, each.default)
            return setup

        self._do("Reset", change)

    def _remove(self) -> None:
        pick = self.selected
        is_done = (removal := self.outline.removal(pick)) and self._do(*removal)
        if is_done and pick.target == Target.ANNOTATION and pick in self.outline.items:
            self.select(Pick(Target.SUBPLOT, pick.subplot))  # The next one has taken its key.

    def _reorder(self, by: int) -> None:
        if change := self.outline.reordering(self.selected, by):
            self._do("Move", change)

    def _go_to_text(self) -> None:
        for each in self._dialog.form.texts[:1]:
            each.begin_typing()

    def _open_menu(self, place: QPoint, point: Point | None) -> None:
        self._aim(point)
        self.menu.popup(place)

    def _aim(self, point: Point | None = None) -> None:
        self._point = point
        self._enable_additions()

    def _enable_additions(self) -> None:
        pane = self._target()[0]
        self.panel_action.setEnabled(bool(self.outline.showable))
        self.inset_action.setEnabled(bool(pane and self.outline.cell(pane.subplot)))
        for action in self.note_actions:
            action.setEnabled(pane is not None)

    def _target(self) -> tuple[PaneArea | None, Point | None]:
        """Where something new goes: under the pointer, or else in the selected part's panel."""
        outline, geometry = self.outline, self.outline.geometry
        if geometry is None:
            return None, None
        pointed = self._point and geometry.pane_at(self._point)
        pane = pointed or geometry.pane(self.selected.subplot or outline.panels[0].id)
        is_there = pane and Pick(Target.SUBPLOT, pane.subplot) in outline.items
        return pane if is_there else None, self._point if pointed else None

    def _add_panel(self) -> None:
        outline, project = self.outline, self._store.dataset.project
        shown = {member for cell in outline.cells for member in cell.detached.shown or ()}
        shown |= {member for each in outline.setup.subplots for member in each.shown or ()}
        fitted = {each.id for each in project.fits if each.run}
        member = min(outline.showable, key=lambda each: (each in shown, each.fit not in fitted))
        if dataset := dataset_at(project, member):
            self._add_subplot(
                "Add a panel", partial(subplot_like, dataset), figure_edits.add_subplot
            )

    def _add_inset(self) -> None:
        if (pane := self._target()[0]) and (cell := self.outline.cell(host := pane.subplot)):
            self._add_subplot(
                "Add an inset", cell.inset, lambda it, new: figure_edits.add_inset(it, host, new)
            )

    def _add_subplot(
        self,
        label: str,
        make: Callable[[], Subplot],
        add: Callable[[PageSetup, Subplot], PageSetup],
    ) -> None:
        """Making one looks at all its points."""
        address = self.outline.address

        def done(subplot: Subplot) -> None:
            is_wanted = self.outline.address == address
            if is_wanted and self._apply(label, lambda it: add(it, subplot), None):
                self.select(Pick(Target.SUBPLOT, self.outline.setup.subplots[-1].id))

        self._maker.submit(lambda _: make(), done, refused=self._dialog.notice.show_error)

    def _add_annotation(self, kind: AnnotationKind) -> None:
        (pane, point), geometry = self._target(), self.outline.geometry
        if pane is None or geometry is None:
            return
        others = self.outline.setup.subplot(pane.subplot).annotations
        notes = (*others, geometry.annotation(kind, pane, point))
        change = updating(subplot_path(pane.subplot), annotations=notes)
        if self._apply(f"Add the {ANNOTATIONS[kind]}", change, None):
            self.select(Pick(Target.ANNOTATION, pane.subplot, str(len(others))))
            self._go_to_text()
