"""Shows any list of settings, each with a button that gives it back to the program."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QToolButton, QWidget

from curvewright.gui.figure.controls import CONTROLS, Control, Text
from curvewright.gui.figure.setting import Kind, Setting
from curvewright.gui.widgets.actions import icon_button
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.plain import plain_label

_TOP = Qt.AlignmentFlag.AlignTop


class Form(QScrollArea):
    edited = Signal(object, object, bool)
    """A setting, its new value, and whether a key that was typed gave it."""
    rebuilt = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.controls: dict[str, Control] = {}
        self.resets: dict[str, QToolButton] = {}
        """Both are by label."""
        self._shape: object = None

    @property
    def texts(self) -> list[Text]:
        return [each for each in self.controls.values() if isinstance(each, Text)]

    def show_settings(self, owner: object, settings: Sequence[Setting]) -> None:
        """The widgets, and so the focus, stay for as long as the owner has the same rows."""
        shape = owner, [(each.kind, each.label) for each in settings]
        if shape != self._shape:
            self._shape = shape
            self._rebuild(settings)
        for each in settings:
            self.controls[each.label].show_setting(each)
            self.resets[each.label].setVisible(each.can_reset)

    def show_complaints(self, complaints: Mapping[str, str]) -> None:
        """By the text that each is about."""
        for each in self.texts:
            each.complain(complaints.get(each.setting.value, ""))

    def _rebuild(self, settings: Sequence[Setting]) -> None:
        focus = self.window().focusWidget()
        had_focus = focus is not None and self.isAncestorOf(focus)
        focused = next((key for key, it in self.controls.items() if it.field is focus), "")
        for each in self.controls.values():
            each.blockSignals(True)
        if old := self.takeWidget():
            # A control may be in the middle of the click that led here.
            old.setParent(self)
            old.deleteLater()
        body, self.controls, self.resets = QWidget(self), {}, {}
        grid = QGridLayout(body)
        grid.setContentsMargins(0, 2, 0, 0)
        grid.setSpacing(5)
        grid.setColumnStretch(1, 1)
        for row, setting in enumerate(settings):
            self._add_row(body, grid, row, setting)
        grid.setRowStretch(len(settings), 1)
        self.setWidget(body)
        self.rebuilt.emit()
        if had_focus:
            self.controls.get(focused, self).setFocus()

    def _add_row(self, body: QWidget, grid: QGridLayout, row: int, setting: Setting) -> None:
        control = self.controls[setting.label] = CONTROLS[setting.kind](body, setting)
        control.edited.connect(partial(self._report, control))
        if control.is_labelled:
            label = plain_label(setting.label, body)
            label.setBuddy(control.field)
            label.setContentsMargins(0, 3, 4, 0)
            grid.addWidget(label, row, 0, _TOP)
            grid.addWidget(control, row, 1)
        else:
            grid.addWidget(control, row, 0, 1, 2)
        name = f"Make “{setting.label}” automatic"
        reset = icon_button(body, icon("undo", "muted"), name, "Back to automatic")
        reset.clicked.connect(partial(self._reset, control))
        if setting.kind == Kind.TICK:
            reset.setMaximumHeight(control.sizeHint().height())
        grid.addWidget(reset, row, 2, _TOP)
        grid.setColumnMinimumWidth(2, reset.sizeHint().width())
        self.resets[setting.label] = reset

    def _report(self, control: Control, value: object) -> None:
        self.edited.emit(control.setting, value, isinstance(control, Text))

    def _reset(self, control: Control, _checked: bool = False) -> None:
        control.setFocus()
        self.edited.emit(control.setting, control.setting.default, False)
