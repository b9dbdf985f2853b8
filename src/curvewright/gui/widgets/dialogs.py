"""What the dialogs share."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QInputDialog, QWidget


class DialogButtons(QDialogButtonBox):
    """Cancel, and one that accepts the dialog, or does ``instead``."""

    def __init__(
        self, dialog: QDialog, text: str = "OK", instead: Callable[[], object] | None = None
    ) -> None:
        super().__init__(dialog)
        self.ok_button = self.addButton(text, QDialogButtonBox.ButtonRole.AcceptRole)
        self.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.accepted.connect(instead or dialog.accept)
        self.rejected.connect(dialog.reject)


def remove_stock_icons(dialog: QDialog) -> None:
    """Qt gives its own dialogs' buttons pictures that suit nothing else in the window."""
    for box in dialog.findChildren(QDialogButtonBox):
        for button in box.buttons():
            button.setIcon(QIcon())


def open_once(dialog: QDialog) -> None:
    """It is deleted when it closes."""
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    remove_stock_icons(dialog)
    dialog.open()


def ask_for_name(
    parent: QWidget, title: str, verb: str, name: str, take: Callable[[str], object]
) -> None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText("Name:")
    dialog.setTextValue(name)
    dialog.textValueSelected.connect(take)
    dialog.setOkButtonText(verb)
    open_once(dialog)
