"""What is known about the errors of y."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from curvewright.document.state import ErrorKind, ErrorSetup
from curvewright.gui.widgets.number_field import NumberField, positive
from curvewright.gui.widgets.plain import ElidedLabel, plain_label

_KINDS = {
    ErrorKind.NONE: ("Unknown", "All points weigh the same, and errors come from their scatter."),
    ErrorKind.COLUMN: ("From the ±Y column", "The column holds standard deviations."),
    ErrorKind.TOLERANCES: (
        "±Y column as tolerances",
        "The column only weighs the points. Errors come from the scatter, with no p-value.",
    ),
    ErrorKind.CONSTANT: ("Constant", "The same standard deviation for every point."),
    ErrorKind.PERCENT: ("Percentage of y", "A standard deviation in proportion to each value."),
    ErrorKind.CONSTANT_PLUS_PERCENT: (
        "Constant + percentage",
        "The two are added, as in a meter's data sheet.",
    ),
}
_NEED_COLUMN = (ErrorKind.COLUMN, ErrorKind.TOLERANCES)
_NO_COLUMN = "First give a column the role ±Y, above the table."


class ErrorChooser(QWidget):
    chosen = Signal(str, object)
    """A field of ``ErrorSetup``, and its new value."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.kind = QComboBox(self)
        self.kind.setAccessibleName("Errors of y")
        self.kind.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        for kind, (title, _) in _KINDS.items():
            self.kind.addItem(title, kind.value)
        self.constant = NumberField(self, check=positive)
        self.constant.setAccessibleName("Constant error")
        self.percent = NumberField(self, check=positive)
        self.percent.setAccessibleName("Percentage error")
        self._unit = ElidedLabel(self)
        self._plus, self._sign = plain_label("+", self), plain_label("%", self)
        self.rescale = QCheckBox("Scale to the scatter", self)
        self.rescale.setToolTip(
            "Multiply the parameters' errors by √(χ²/dof), if you trust the model more than your σ"
        )
        self._sizes = QWidget(self)
        sizes = QHBoxLayout(self._sizes)
        sizes.setContentsMargins(0, 0, 0, 0)
        sizes.addWidget(plain_label("σ =", self))
        for widget in (self.constant, self._unit, self._plus, self.percent, self._sign):
            sizes.addWidget(widget)
        sizes.addStretch()
        for field in (self.constant, self.percent):
            field.setMaximumWidth(field.sizeHint().width())
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        for part in (self.kind, self._sizes, self.rescale):
            column.addWidget(part)
        self.setFocusProxy(self.kind)
        self.controls = [self.kind, self.constant, self.percent, self.rescale]

        self.kind.activated.connect(self._on_kind)
        self.constant.committed.connect(lambda value: self.chosen.emit("constant", value))
        self.percent.committed.connect(lambda value: self.chosen.emit("percent", value))
        self.rescale.clicked.connect(lambda checked: self.chosen.emit("rescale", checked))

    def show_errors(self, setup: ErrorSetup, kind: ErrorKind, has_column: bool, unit: str) -> None:
        """``kind`` is the one in effect."""
        items = self.kind.model()
        assert isinstance(items, QStandardItemModel)
        for index, (each, (_, tip)) in enumerate(_KINDS.items()):
            possible = has_column or each not in _NEED_COLUMN
            items.item(index).setEnabled(possible)
            self.kind.setItemData(
                index, tip if possible else _NO_COLUMN, Qt.ItemDataRole.ToolTipRole
            )
        self.kind.setCurrentIndex(self.kind.findData(kind.value))
        self.kind.setToolTip(_KINDS[kind][1])
        both = kind == ErrorKind.CONSTANT_PLUS_PERCENT
        constant, percent = both or kind == ErrorKind.CONSTANT, both or kind == ErrorKind.PERCENT
        self.constant.set_value(setup.constant)
        self.percent.set_value(setup.percent)
        self._unit.setText(unit)
        self.rescale.setChecked(setup.rescale)
        for widget, shown in (
            (self._sizes, constant or percent),
            (self.constant, constant),
            (self._unit, constant and bool(unit)),
            (self._plus, both),
            (self.percent, percent),
            (self._sign, percent),
            (self.rescale, kind not in (ErrorKind.NONE, ErrorKind.TOLERANCES)),
        ):
            widget.setVisible(shown)

    def _on_kind(self, index: int) -> None:
        self.chosen.emit("kind", ErrorKind(self.kind.itemData(index)))
        if field := next(
            (each for each in (self.constant, self.percent) if each.isVisible()), None
        ):
            field.setFocus()
            field.selectAll()
