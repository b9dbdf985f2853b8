"""The questions that opening, saving and closing have to ask."""

import re
from collections.abc import Callable, Mapping
from enum import Enum, auto
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from curvewright.document.project import SUFFIX
from curvewright.files import is_there

_PROJECTS = f"Curvewright projects (*{SUFFIX})"
_DATA = "Data (*.csv *.tsv *.txt *.dat *.asc *.xy *.xye *.xlsx *.xls *.ods)"
_BUTTON = QMessageBox.StandardButton


class Answer(Enum):
    SAVE = auto()
    DISCARD = auto()
    CANCEL = auto()


def ask_to_save(parent: QWidget, name: str) -> Answer:
    box = QMessageBox(QMessageBox.Icon.Question, "Unsaved Work", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(
        f"Save your work on {name}?\n\nA project keeps the data, the model and the results."
    )
    box.setStandardButtons(_BUTTON.Save | _BUTTON.Discard | _BUTTON.Cancel)
    box.setDefaultButton(_BUTTON.Save)
    pressed = _BUTTON(box.exec())
    box.deleteLater()
    return {_BUTTON.Save: Answer.SAVE, _BUTTON.Discard: Answer.DISCARD}.get(pressed, Answer.CANCEL)


def ask_what_to_open(parent: QWidget, folder: Path) -> list[str]:
    # Instruments give their files any suffix, so none is hidden at first.
    kinds = f"All files (*);;{_DATA};;{_PROJECTS}"
    chosen, _ = QFileDialog.getOpenFileNames(parent, "Open Data or a Project", str(folder), kinds)
    return chosen


def ask_where_to_save(parent: QWidget, suggestion: Path) -> Path | None:
    """The name always ends in the project's suffix, so that no data file is ever overwritten."""
    chosen, _ = QFileDialog.getSaveFileName(parent, "Save Project", str(suggestion), _PROJECTS)
    if not chosen or chosen.lower().endswith(SUFFIX):
        return Path(chosen) if chosen else None
    path = Path(chosen + SUFFIX)
    # The dialog has only asked about replacing the name as it was typed.
    return ask_where_to_save(parent, path) if path.exists() else path


def completed(path: Path, suffix: str) -> Path:
    """With this suffix, unless it names a format. The ``5V`` of ``run 2.5V`` names none."""
    names_a_format = re.fullmatch(r"\.([A-Za-z]{3,4}|py)", path.suffix)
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
    dialog = QFileDialog(parent, title, str(suggestion.parent), ";;".join(filters))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectNameFilter(chosen)
    dialog.setDefaultSuffix(filters[chosen])
    dialog.selectFile(suggestion.name)
    dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(filters[text]))

    def accept(name: str) -> None:
        path = completed(Path(name), dialog.defaultSuffix())
        # The dialog has only asked about replacing the name as it was typed.
        if path != Path(name) and is_there(path):
            ask_where_to_export(parent, title, path, formats, save)
        else:
            save(path)

    dialog.fileSelected.connect(accept)
    dialog.open()
