"""The questions that opening, saving and closing have to ask."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QToolButton, QWidget

from curvewright.files import is_there, readable
from curvewright.gui.widgets.dialogs import open_once, remove_stock_icons
from curvewright.gui.widgets.icons import icon
from curvewright.project.storage.project_file import SUFFIX
from curvewright.wording.text import counted

_PROJECTS = f"Curvewright projects (*{SUFFIX})"
_DATA = "Data (*.csv *.tsv *.txt *.dat *.asc *.xy *.xye *.xlsx *.xls *.ods)"
_PRISM = "GraphPad Prism (*.pzfx *.prism)"
_INSTRUMENTS = "Instruments (*.jdx *.dx *.cif *.lvm *.s?p *.ts *.msa *.emsa *.vms *.xdi *.xrdml)"
_IMAGES = "Images (*.png *.tif *.tiff)"
# Instruments give their files any suffix, so none is hidden at first.
_ANY_KIND = f"All files (*);;{_DATA};;{_PRISM};;{_INSTRUMENTS};;{_IMAGES};;{_PROJECTS}"
_ARROWS = {
    "backButton": Qt.ArrowType.LeftArrow,
    "forwardButton": Qt.ArrowType.RightArrow,
    "toParentButton": Qt.ArrowType.UpArrow,
}

Answer = QMessageBox.StandardButton
Wanted = QFileDialog.FileMode


def ask_to_save(parent: QWidget, name: str, is_earlier: bool, others: int) -> Answer:
    """Save, Discard or Cancel. With ``others`` to be asked about, NoToAll discards them too."""
    box = QMessageBox(parent, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle("Unsaved Work")
    box.setIconPixmap(icon("help", "fit").pixmap(QSize(40, 40), parent.devicePixelRatioF()))
    which = ", which you had open earlier" if is_earlier else ""
    text = f"Save your work on {name or 'the table'}{which}?\n\n"
    text += "A project keeps the data, the model and the results."
    captions = {Answer.Save: "&Save", Answer.Discard: "&Discard", Answer.Cancel: "&Cancel"}
    if others:
        text += f"\n\nThere is unsaved work on {counted(others, 'other table')} too."
        captions[Answer.NoToAll] = "Discard &All"
    box.setText(text)
    for answer, caption in captions.items():
        box.addButton(answer).setText(caption)  # Not every system gives them a key.
    box.setEscapeButton(Answer.Cancel)
    box.setDefaultButton(Answer.Save)
    remove_stock_icons(box)
    box.exec()
    box.deleteLater()
    return box.standardButton(box.clickedButton())


def _file_dialog(parent: QWidget, title: str, folder: Path, kinds: str) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(folder), kinds)
    # Where the system has no such dialog, Qt's own has arrows that are black on dark.
    for button in dialog.findChildren(QToolButton):
        button.setArrowType(_ARROWS.get(button.objectName(), Qt.ArrowType.NoArrow))
    return dialog


def ask_what_to_open(
    parent: QWidget,
    title: str,
    folder: Path,
    take: Callable[[list[str]], object],
    wanted: Wanted = Wanted.ExistingFiles,
    kinds: str = _ANY_KIND,
) -> None:
    dialog = _file_dialog(parent, title, folder, kinds)
    dialog.setFileMode(wanted)
    dialog.filesSelected.connect(take)
    open_once(dialog)


def ask_where_to_save(parent: QWidget, suggestion: Path) -> Path | None:
    """The name always ends in the project's suffix, so that no data file is ever overwritten."""
    dialog = _file_dialog(parent, "Save Project", suggestion.parent, _PROJECTS)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(readable(suggestion.name))
    remove_stock_icons(dialog)
    chosen = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    if not chosen or chosen.lower().endswith(SUFFIX):
        return Path(chosen) if chosen else None
    path = Path(chosen + SUFFIX)
    # The dialog has only asked about replacing the name as it was typed.
    return ask_where_to_save(parent, path) if path.exists() else path


def completed(path: Path, suffix: str) -> Path:
    """With this suffix, unless it names a format. The ``5V`` of ``run 2.5V`` names none."""
    names_a_format = re.fullmatch(rf"\.([A-Za-z]{{3,4}}|py|{suffix})", path.suffix)
    return path if names_a_format or not path.name else path.with_name(f"{path.name}.{suffix}")


def ask_where_to_export(
    parent: QWidget,
    title: str,
    suggestion: Path,
    formats: Mapping[str, str],
    save: Callable[[Path], None],
) -> None:
    """``formats`` has the title of each suffix."""
    filters = {f"{name} (*.{suffix})": suffix for suffix, name in formats.items()}
    own = suggestion.suffix.lower().removeprefix(".")
    chosen = next((text for text in filters if filters[text] == own), next(iter(filters)))
    dialog = _file_dialog(parent, title, suggestion.parent, ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectNameFilter(chosen)
    dialog.setDefaultSuffix(filters[chosen])
    dialog.selectFile(readable(suggestion.name))
    dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(filters[text]))

    def accept(name: str) -> None:
        path = completed(Path(name), dialog.defaultSuffix())
        # The dialog has only asked about replacing the name as it was typed.
        if path != Path(name) and is_there(path):
            ask_where_to_export(parent, title, path, formats, save)
        else:
            save(path)

    dialog.fileSelected.connect(accept)
    open_once(dialog)
