"""The menu that applies a style to the figure, and keeps, imports and exports styles."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from curvewright.errors import InputError
from curvewright.gui.figure.editor import Apply
from curvewright.gui.figure.export_dialog import ExportDialog
from curvewright.gui.figure.outline import Outline
from curvewright.gui.files.file_prompts import Wanted, ask_what_to_open, ask_where_to_export
from curvewright.gui.store import Store
from curvewright.gui.widgets.actions import command, menu_of
from curvewright.gui.widgets.dialogs import ask_for_name
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.gui.widgets.plain import plain_caption
from curvewright.project import styles
from curvewright.project.styles import FigureStyle

_FORMATS = {styles.SUFFIX.removeprefix("."): "Curvewright style"}


class StyleMenu(QObject):
    def __init__(
        self, store: Store, dialog: ExportDialog, outline: Callable[[], Outline], apply: Apply
    ) -> None:
        super().__init__(dialog)
        self._store, self._dialog, self._outline, self._apply = store, dialog, outline, apply
        tip = "Keep this figure's look, for other figures and projects"
        self._commands = [
            command(self, "&Save as Style…", self._ask_for_name, tip=tip),
            command(self, "&Import a Style…", self._ask_for_file),
            command(self, "&Export This Look…", self._ask_where, tip="As a file, to pass on"),
        ]
        self._menu, self._deletions = menu_of(dialog), menu_of(dialog, "&Delete a Style")
        self._menu.aboutToShow.connect(self._fill)
        dialog.style_button.setMenu(self._menu)

    def _fill(self) -> None:
        def listed(menu: QMenu, style: FigureStyle, use: Callable[[FigureStyle], None]) -> QAction:
            return command(menu, plain_caption(style.name), partial(use, style))

        menu, deletions, saved = self._menu, self._deletions, styles.saved_styles()
        menu.clear()
        deletions.clear()
        for section in (styles.BUILT_IN, saved):
            menu.addActions([listed(menu, each, self._use) for each in section])
            menu.addSeparator()
        menu.addActions(self._commands)
        deletions.addActions([listed(deletions, each, self._forget) for each in saved])
        menu.addMenu(deletions).setEnabled(bool(saved))

    def _look(self, name: str) -> FigureStyle:
        outline = self._outline()
        keys = outline.composition.keys if outline.composition else []
        return styles.style_of(name, outline.setup, keys)

    def _use(self, style: FigureStyle) -> None:
        self._apply(f"Apply the style {style.name}", lambda it: styles.styled(it, style), None)

    def _ask_for_name(self) -> None:
        ask_for_name(
            self._dialog, "Save as Style", "Save", "", lambda it: self._keep(self._look(it))
        )

    def _keep(self, style: FigureStyle) -> None:
        news = f"“{style.name}” is now in the Style menu, in every project."
        keep = partial(self._attempt, partial(styles.keep_style, style), news)
        if styles.has_style(style.name) and style not in styles.saved_styles():
            question = f"There is already a style called “{style.name}”."
            self._dialog.notice.show_message(question, Tone.WARNING, [Offer("Replace", keep)])
        else:
            keep()

    def _forget(self, style: FigureStyle) -> None:
        back = Offer("Bring It Back", partial(self._keep, style))
        self._attempt(partial(styles.forget_style, style.name), f"Deleted “{style.name}”.", back)

    def _ask_for_file(self) -> None:
        def take(paths: list[str]) -> None:
            try:
                style = styles.read_style(Path(paths[0]))
            except InputError as error:
                self._dialog.notice.show_error(error)
            else:
                self._use(style)
                self._keep(style)

        kinds = f"Curvewright styles (*{styles.SUFFIX});;All files (*)"
        dialog = self._dialog
        ask_what_to_open(dialog, "Import a Style", dialog.folder, take, Wanted.ExistingFile, kinds)

    def _ask_where(self) -> None:
        def write(path: Path) -> None:
            work = partial(styles.write_style, self._look(path.stem), path, self._store.protected)
            self._attempt(work, f"Saved {path}.")

        suggestion = self._dialog.folder / f"style{styles.SUFFIX}"
        ask_where_to_export(self._dialog, "Export the Style", suggestion, _FORMATS, write)

    def _attempt(self, work: Callable[[], None], news: str, *offers: Offer) -> None:
        try:
            work()
        except InputError as error:
            self._dialog.notice.show_error(error)
        else:
            self._dialog.notice.show_message(news, Tone.GOOD, offers)
