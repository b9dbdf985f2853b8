"""Runs the export dialog. Its settings are edits of the project, and its preview follows them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from curvewright.errors import InputError
from curvewright.files import check_target, format_of, is_there
from curvewright.gui.engine import Engine
from curvewright.gui.events import delay
from curvewright.gui.figure.export_dialog import ExportDialog
from curvewright.gui.figure.subject import Exporter, Subject
from curvewright.gui.files.file_prompts import ask_where_to_export
from curvewright.gui.store import Store
from curvewright.gui.widgets.notice import Offer, Tone
from curvewright.plotting.figure import Drawing
from curvewright.project.edits import figure_edits, plot_edits
from curvewright.project.figure_parts import OWN, Placement
from curvewright.project.figures import address_of
from curvewright.project.pages import FIGURE_FORMATS, PRESETS, PageSetup, Part, page_for

_PAUSE_MS = 120
_OVERSAMPLING = 1.5
_MM_PER_INCH = 25.4


class FigureExport(QObject):
    def __init__(self, store: Store, export: Exporter, window: QWidget) -> None:
        super().__init__(window)
        self._store, self._export = store, export
        self.dialog = dialog = ExportDialog(window)
        self._subjects: Sequence[Subject] = ()
        self._drawing: Drawing | None = None
        self._describer, self._painter = Engine(self), Engine(self)
        self._pause = delay(self, _PAUSE_MS, self._redraw)
        store.changed.connect(self.refresh)
        dialog.preview.resized.connect(self._pause.start)
        dialog.plots.activated.connect(self._begin)
        dialog.other_axes.activated.connect(self._show_setup)
        dialog.page_edited.connect(lambda name, value: self._edit(name, **{name: value}))
        dialog.title_edited.connect(self._reword)
        dialog.part_switched.connect(self._switch)
        dialog.preset.chosen.connect(self._use_preset)
        dialog.name.textEdited.connect(dialog.notice.clear)
        dialog.format.activated.connect(dialog.notice.clear)
        dialog.save_button.clicked.connect(self._save_unless_taken)
        dialog.browse_button.clicked.connect(self._browse)
        dialog.copy_button.clicked.connect(lambda: export.copy(self._subject, dialog.notice))
        dialog.finished.connect(self._put_away)

    @property
    def busy(self) -> bool:
        return self._pause.isActive() or self._describer.busy or self._painter.busy

    def open(self, subjects: Sequence["Subject"]) -> None:
        """The first subject is on show."""
        self._subjects = subjects
        self.dialog.show_plots([each.title for each in subjects])
        self.dialog.open()
        self.dialog.save_button.setFocus()
        self._begin()

    def refresh(self) -> None:
        if self.dialog.isVisible():
            self._show_setup()
            self._pause.start()

    @property
    def _subject(self) -> "Subject":
        return self._subjects[self.dialog.plots.currentIndex()]

    @property
    def _setup(self) -> PageSetup:
        return page_for(self._store.dataset.pages, self._subject.name)

    def _begin(self) -> None:
        self._drawing = None
        self.dialog.notice.clear()
        self.dialog.measure.clear()
        self.dialog.preview.show_image(QImage(), "Drawing…")
        self.dialog.show_path(self._export.suggestion("figure", self._subject.name, FIGURE_FORMATS))
        self._show_setup()
        self._redraw()

    def _put_away(self) -> None:
        self._pause.stop()
        self._describer.drop()
        self._painter.drop()
        self._drawing = None

    def _show_setup(self) -> None:
        drawing, setup, parts = self._drawing, self._setup, dict[str, bool]()
        if drawing is not None:
            parts |= {
                name: getattr(self._store.dataset.figure, name)
                for name in drawing.compose().cells[0].switches
            }
            parts |= {part: part not in setup.hidden for part in drawing.compose().parts}
        axes = drawing.compose().cells[0].axes if drawing else ()
        self.dialog.show_setup(setup, [each.key for each in axes if each.key], parts)

    def _redraw(self) -> None:
        self._pause.stop()
        if self.dialog.isVisible():
            work = self._subject.work()
            self._describer.submit(lambda _: work(), self._paint, refused=self._refuse)

    def _paint(self, drawing: Drawing) -> None:
        """The controls do not wait for the picture."""
        self._drawing, setup, preview = drawing, self._setup, self.dialog.preview
        self._show_setup()
        pixels = _OVERSAMPLING * preview.width() * preview.devicePixelRatioF()
        dpi = pixels * _MM_PER_INCH / max(setup.width, 0.7 * (setup.height or 0), 1)
        self._painter.submit(
            lambda _: drawing.render("png", setup, dpi),
            partial(self._show, setup, dpi),
            refused=self._refuse,
        )

    def _show(self, setup: PageSetup, dpi: float, png: bytes) -> None:
        image = QImage.fromData(png)
        self.dialog.preview.show_image(image)
        width, height = (side / dpi for side in image.size().toTuple())
        text = f"{width * _MM_PER_INCH:.0f} × {height * _MM_PER_INCH:.0f} mm"
        if setup.height and height * _MM_PER_INCH > setup.height + 1:
            text += ", as its contents need more height"
        pixels = " × ".join(f"{round(side * setup.dpi, -1):.0f}" for side in (width, height))
        text += f". As a PNG, about {pixels} pixels."
        self.dialog.measure.setText(text)
        if caveat := self._subject.caveat():
            self.dialog.notice.show_message(caveat, Tone.WARNING)
        elif not self.dialog.notice.buttons and self.dialog.notice.tone == Tone.WARNING:
            self.dialog.notice.clear()

    def _refuse(self, error: InputError) -> None:
        self._painter.drop()
        self.dialog.measure.clear()
        self.dialog.preview.show_image(QImage(), str(error))

    def _set(self, gesture: object, change: Callable[[PageSetup], PageSetup]) -> None:
        """The keys typed in one field are one undo step."""
        name = self._subject.name
        address = address_of(self._store.dataset, name)
        edit = partial(figure_edits.set_page, address=address, setup=change(self._setup))
        self._store.edit("Set up the export", edit, (self, name, gesture))

    def _edit(self, gesture: object, **changes: object) -> None:
        if place := changes.pop("box", None):
            changes["subplots"] = (replace(self._setup.subplots[0], box=Placement(place)),)  # type: ignore[arg-type]
        self._set(gesture, lambda setup: replace(setup, **changes))  # type: ignore[arg-type]

    def _use_preset(self, key: str) -> None:
        self._set("preset", lambda setup: setup.sized_like(PRESETS[key][1]))

    def _reword(self, usual: str, own: str) -> None:
        title = None if own == usual else own
        self._set(usual, lambda setup: figure_edits.with_axis(setup, OWN, usual, title=title))

    def _switch(self, name: str, is_on: bool) -> None:
        if name in tuple(Part):
            hidden = {*self._setup.hidden, Part(name)} - ({name} if is_on else set())
            self._edit(object(), hidden=tuple(sorted(hidden)))
        else:
            figure = replace(self._store.dataset.figure, **{name: is_on})  # type: ignore[arg-type]
            self._store.edit("Set up the export", partial(plot_edits.set_figure, figure=figure))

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
        self._export.save_figure(self._subject, path, self.dialog.notice, self.dialog.accept)
