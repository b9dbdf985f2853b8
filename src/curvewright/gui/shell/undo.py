"""Undo and Redo, each named after the step that it would take."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from curvewright.gui.store import Store
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.plain import plain_caption, plain_tip


class UndoController(QObject):
    def __init__(self, store: Store, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self.undo_action = QAction(icon("undo"), "", self, iconText="Undo")
        self.undo_action.setShortcuts(QKeySequence.StandardKey.Undo)
        self.redo_action = QAction(icon("redo"), "", self, iconText="Redo")
        self.redo_action.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        self.undo_action.triggered.connect(store.undo)
        self.redo_action.triggered.connect(store.redo)
        store.changed.connect(self._redraw)
        self._redraw()

    def _redraw(self) -> None:
        history = self._store.history
        for action, verb, label in (
            (self.undo_action, "Undo", history.undo_label),
            (self.redo_action, "Redo", history.redo_label),
        ):
            text = f"{verb}: {label}" if label else verb
            action.setEnabled(label is not None)
            action.setText("&" + plain_caption(text))
            action.setToolTip(plain_tip(text))
