"""Runs the export dialog. Its settings are edits of the project, and its preview follows them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from curvewright.errors import InputError
from curvewright.files import check_target, format_of, is_there
from curvewright.gui.engine import Engine
from curvewright.gui.events import delay
from curvewright.gui.figure.editor import FigureEditor
from curvewright.gui.figure.export_dialog import ExportDialog
from curvewright.gui.figure.figure_list import FigureList
from curvewright.gui.figure.geometry import Geometry
from curvewright.gui.figure.outline import Outline
from curvewright.gui.figure.style_menu import StyleMenu
from curvewright.gui.figure.subject import Exporter, Subject
from curvewright.gui.files.file_prompts import ask_where_to_export
from curvewright.gui.store import Store
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.plotting.composition import Composition
from curvewright.plotting.figure import Drawing
from curvewright.plotting.regions import Proof
from curvewright.project.figure_parts import Reference
from curvewright.project.figures import Address, showable
from curvewright.project.pages import FIGURE_FORMATS, PageSetup

_PAUSE_MS = 60
_OVERSAMPLING = 1.5
_MM_PER_INCH = 25.4

_Described = tuple[Drawing | InputError, Composition | None, Mapping[Reference, str]]


class FigureExport(QObject):
    def __init__(self, store: Store, export: Exporter, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._export = store, export
        self.dialog = dialog = ExportDialog(window)
        self.list = FigureList(store, dialog, self._outline)
        self.editor = FigureEditor(store, dialog, self.list.apply)
        self._styles = StyleMenu(store, dialog, self._outline, self.list.apply)
        self._describer, self._painter = Engine(self), Engine(self)
        self._pause = delay(self, _PAUSE_MS, self._redraw)
        self._suggested = Path()
        self.list.changed.connect(self.refresh)
        dialog.preview.resized.connect(self._sharpen)
        dialog.name.textEdited.connect(dialog.clear_refusal)
        dialog.format.activated.connect(dialog.clear_refusal)
        dialog.save_button.clicked.connect(self._save_unless_taken)
        dialog.browse_button.clicked.connect(self._browse)
        dialog.copy_button.clicked.connect(lambda: export.copy(self.list.subject, dialog.notice))
        self.list.script_action.triggered.connect(
            lambda: export.save_script(self.list.subject, dialog.notice)
        )
        dialog.finished.connect(self._put_away)

    @property
    def busy(self) -> bool:
        return self._pause.isActive() or self._describer.busy or self._painter.busy

    def open(self, plots: Sequence[Subject], first: Address) -> None:
        self.dialog.open()
        self.dialog.save_button.setFocus()
        self.list.offer(plots, first)

    def refresh(self) -> None:
        if not self.dialog.isVisible():
            return
        subject = self.list.subject
        is_other = subject.address != self._outline().address
        if (path := self._export.suggestion(subject)) != self._suggested or is_other:
            self.dialog.show_path(path)
            self._suggested = path
        self._describer.drop()
        self._painter.drop()
        if is_other:
            self.dialog.clear_notice()
            self._show_message("Drawing…")
            self.editor.show(Outline(subject.address, self.list.setup))
            self._redraw()
        else:
            self._update(setup=self.list.setup)
            self._pause.start()

    def _outline(self) -> Outline:
        return self.editor.outline

    def _update(self, **changes: Any) -> None:
        self.editor.show(replace(self._outline(), **changes))

    def _put_away(self) -> None:
        self._pause.stop()
        self._describer.drop()
        self._painter.drop()
        self._show_message("")
        self.editor.show(Outline())

    def _sharpen(self) -> None:
        preview = self.dialog.preview
        if self.dialog.isVisible() and preview.is_blurred:
            self._pause.start()

    def _redraw(self) -> None:
        self._pause.stop()
        project = self._store.dataset.project
        work = self.list.subject.work(project)

        def describe(_: object) -> _Described:
            """A figure that cannot be drawn still offers the tables and fits that would mend it."""
            try:
                return (drawing := work()), drawing.compose(), showable(project)
            except InputError as error:
                return InputError(str(error)), None, showable(project)

        self._describer.submit(describe, self._paint)

    def _paint(self, described: _Described) -> None:
        """The controls do not wait for the picture."""
        (drawing, composition, members), preview = described, self.dialog.preview
        self._update(composition=composition, showable=members, project=self._store.dataset.project)
        if isinstance(drawing, InputError):
            self._refuse(drawing)
            return
        setup = self._outline().setup
        pixels = _OVERSAMPLING * preview.width() * preview.devicePixelRatioF()
        dpi = pixels * _MM_PER_INCH / max(setup.width, 0.7 * (setup.height or 0), 1)
        self._painter.submit(
            lambda _: drawing.proof(dpi), partial(self._show, setup, dpi), refused=self._refuse
        )

    def _show(self, setup: PageSetup, dpi: float, proof: Proof) -> None:
        image = QImage.fromData(proof.png)
        geometry = Geometry(proof, setup, (image.width(), image.height()))
        self.dialog.preview.show_figure(image, geometry)
        self._update(geometry=geometry)
        width, height = (side / dpi * _MM_PER_INCH for side in geometry.size)
        text = f"{width:.0f} × {height:.0f} mm"
        if setup.height and height > setup.height + 1:
            text += ", as its contents need more height"
        pixels = (round(side / dpi * setup.dpi, -1) for side in geometry.size)
        self.dialog.measure.setText(f"{text}, or about {{:.0f}} × {{:.0f}} pixels".format(*pixels))
        self.dialog.show_caveats([it for it in (self.list.subject.caveat(), *proof.notices) if it])

    def _refuse(self, error: InputError) -> None:
        self._show_message(str(error))
        self._update(geometry=None)
        self.dialog.show_caveats([])

    def _show_message(self, message: str) -> None:
        self.dialog.measure.clear()
        self.dialog.preview.show_message(message)

    def _browse(self) -> None:
        ask_where_to_export(
            self.dialog, "Save the Figure", self.dialog.path, FIGURE_FORMATS, self._save
        )

    def _save_unless_taken(self) -> None:
        path, notice = self.dialog.path, self.dialog.notice
        try:
            if not self.dialog.name.text().strip():
                raise InputError("Give the file a name.")
            check_target(path, self._store.protected)
            format_of(path, FIGURE_FORMATS)
        except InputError as error:
            notice.show_error(error)
            return
        if is_there(path):
            replacing = Offer("Replace", partial(self._save, path))
            notice.show_message(f"{path.name} is already there.", Tone.WARNING, [replacing])
        else:
            self._save(path)

    def _save(self, path: Path) -> None:
        """The dialog stays until the file is whole, so that a refusal can be put right."""
        self.dialog.show_path(path)
        self._export.save_figure(self.list.subject, path, self.dialog.notice, self.dialog.accept)
