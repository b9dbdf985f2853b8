"""The export dialog: a preview, beside the settings and the name of the file."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from curvewright.gui.files.file_prompts import completed
from curvewright.gui.widgets.chooser import Chooser
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.layouts import hbox, vbox
from curvewright.gui.widgets.notice import Notice
from curvewright.gui.widgets.number_field import NumberField
from curvewright.gui.widgets.plain import ElidedLabel, mute, plain_label, plain_tip
from curvewright.project.figure_parts import AxisLook, Place
from curvewright.project.pages import FIGURE_FORMATS, PRESETS, PageSetup, Part, complaint

_PARTS = {
    "residuals": ("Residuals", "The pane under the plot"),
    "band": ("Band", "The confidence band of the curve"),
    "prediction_band": ("Prediction band", "Where a new measurement may fall"),
    "components": ("Components", "Each peak or other term of a sum"),
    Part.KEY: ("Key", "What the marks and lines mean"),
    Part.FORMULA: ("Formula", "The typeset model"),
    Part.VALUES: ("Values", "The parameters, with their errors"),
    Part.DERIVED: ("Derived quantities", "What follows from the parameters, such as a half-life"),
    Part.QUALITY: ("Quality of fit", "χ²/dof and the p-value"),
    Part.PEAKS: ("Table of peaks", "The centre, height, width and area of each"),
    Part.CAPTION: ("Caption", "The text under the plot"),
}
_PLACES = {
    Place.AUTOMATIC: "Where it hides nothing",
    Place.BENEATH: "Beneath the plot",
    Place.BESIDE: "Beside the plot",
}
_BORDER = 10


class Preview(QWidget):
    resized = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.image, self._message = QImage(), ""
        self.setMinimumSize(320, 240)
        self.setAccessibleName("Preview of the figure")

    def show_image(self, image: QImage, message: str = "") -> None:
        """The message stands in for a null image."""
        self.image, self._message = image, message
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        room = QRectF(self.rect()).adjusted(_BORDER, _BORDER, -_BORDER, -_BORDER)
        with QPainter(self) as painter:
            ground = self.palette().window().color()
            painter.fillRect(self.rect(), ground.darker(115))
            if self.image.isNull():
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(room, flags, self._message)
                return
            keep, ratio = Qt.AspectRatioMode.KeepAspectRatio, self.devicePixelRatioF()
            smooth = Qt.TransformationMode.SmoothTransformation
            fitted = self.image.scaled((room.size() * ratio).toSize(), keep, smooth)
            area = QRectF(room.topLeft(), QSizeF(fitted.size()) / ratio)
            area.moveCenter(room.center())
            painter.drawImage(area.toRect(), fitted)


class ExportDialog(QDialog):
    page_edited = Signal(str, object)
    """A field of ``PageSetup``, and its new value."""
    title_edited = Signal(str, str)
    """An axis's usual title, and the user's own."""
    part_switched = Signal(str, bool)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export Figure")
        self.folder = Path()
        self._titles: list[str] = []
        self.preview, self.measure = Preview(self), mute(ElidedLabel(self))
        self.notice = Notice(self)
        settings = QWidget(self)
        settings.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 42)
        self._form = QFormLayout(settings)
        self._form.setContentsMargins(6, 0, 0, 0)
        self._add_sizes()
        self._add_words()
        self._add_parts()
        top = hbox(vbox(self.preview, self.measure, grow=[0]), settings, grow=[0])
        self.setLayout(vbox(top, self.notice, self._file_row(), grow=[0]))
        self.resize(parent.screen().availableSize().boundedTo(parent.window().size()) * 0.85)

    def _add_sizes(self) -> None:
        self.plots = Chooser(self, "Plot", narrow=True)
        presets = {key: title for key, (title, _) in PRESETS.items()}
        self.preset = Chooser(self, "Preset", presets, narrow=True)
        self.preset.setPlaceholderText("Your own size")
        self._form.addRow("P&lot", self.plots)
        self._form.addRow("&Preset", self.preset)
        self.numbers: dict[str, NumberField] = {}
        for name, label, unit, tip in (
            ("width", "Width", "mm", "Of the whole figure, with its titles"),
            ("height", "Height", "mm", "Leave it empty to suit it to the contents"),
            ("font_size", "Lettering", "pt", "Lines and markers keep their proportion to it"),
            ("dpi", "Resolution", "dpi", "Of a PNG or a copy. PDF and SVG are sharp at any size"),
        ):
            check = partial(complaint, name)
            field = NumberField(self, f"{label} in {unit}", optional=name == "height", check=check)
            field.setToolTip(tip)
            field.committed.connect(partial(self.page_edited.emit, name))
            self.numbers[name] = field
            after = plain_label(unit, self)
            after.setMinimumWidth(self.fontMetrics().horizontalAdvance("mm "))
            self._form.addRow(label, hbox(field, after, grow=[0]))
        self.numbers["height"].setPlaceholderText("automatic")

    def _add_words(self) -> None:
        self.title = QLineEdit(self, placeholderText="none", maxLength=300)
        self.title.textEdited.connect(partial(self.page_edited.emit, "title"))
        self._form.addRow("&Title", self.title)
        self.axis_titles = [QLineEdit(self, maxLength=300) for _ in range(3)]
        for index, field in enumerate(self.axis_titles):
            field.textEdited.connect(
                lambda text, at=index: self.title_edited.emit(self._usual(at), text)
            )
            self._form.addRow("" if index else "Axes", field)
        # A plot of many panels has more titles than there is room for.
        self.other_axes = Chooser(self, "Axis to give a title", narrow=True)
        self.other_axes.setToolTip("Which title the field under this one replaces")
        self._form.insertRow(self._form.rowCount() - 1, "", self.other_axes)

    def _add_parts(self) -> None:
        self._grid = QGridLayout()
        self.parts: dict[str, QCheckBox] = {}
        for name, (label, tip) in _PARTS.items():
            box = self.parts[name] = QCheckBox(label, self)
            box.setToolTip(tip if isinstance(name, Part) else f"{tip}. The screen follows this too")
            box.clicked.connect(partial(self._switch, name))
        self._form.addRow(self._grid)
        places = {place.value: title for place, title in _PLACES.items()}
        self.place = Chooser(self, "Box", places, narrow=True)
        self.place.setToolTip("Where the box with the formula and the values goes")
        self.place.chosen.connect(lambda place: self.page_edited.emit("box", Place(place)))
        self._form.addRow("&Box", self.place)

    def _file_row(self) -> QHBoxLayout:
        self.name = QLineEdit(self)
        self.name.setAccessibleName("Name of the file")
        self.name.textEdited.connect(self._follow_name)
        self.format = Chooser(self, "Format", {suffix: suffix.upper() for suffix in FIGURE_FORMATS})
        self.format.activated.connect(lambda: self.name.setText(self._renamed()))
        self._where = mute(ElidedLabel(self))
        self.browse_button = QPushButton("Elsewhere…", self, autoDefault=False)
        self.browse_button.setToolTip("Choose the folder and the name, and save")
        self.copy_button = QPushButton(icon("copy"), "Copy", self, autoDefault=False)
        self.copy_button.setToolTip("Copy the figure, to paste into a document")
        self.close_button = QPushButton("Close", self, autoDefault=False)
        self.close_button.setToolTip("The settings stay with the project")
        self.close_button.clicked.connect(self.reject)
        self.save_button = QPushButton("Save", self, default=True)
        buttons = self.browse_button, self.copy_button, self.close_button, self.save_button
        return hbox("Save as", self.name, self.format, self._where, *buttons, grow=(1, 3))

    @property
    def path(self) -> Path:
        return completed(
            self.folder / Path(self.name.text().strip()).expanduser(), self.format.currentData()
        )

    def show_path(self, path: Path) -> None:
        self.folder = path.parent
        self.name.setText(path.name)
        self._where.setText(f"in {path.parent}")
        self._where.setToolTip(plain_tip(str(path.parent)))
        self._follow_name()

    def show_plots(self, titles: Sequence[str]) -> None:
        self.plots.offer(dict(enumerate(titles)))
        self.plots.show_choice(0)

    def show_setup(
        self, setup: PageSetup, titles: Sequence[str], parts: Mapping[str, bool]
    ) -> None:
        """``parts`` says of each one that the plot has whether it is on."""
        alike = [key for key, (_, each) in PRESETS.items() if setup.sized_like(each) == setup]
        self.preset.show_choice(alike[0] if alike else "")
        for name, number in self.numbers.items():
            number.set_value(getattr(setup, name))
        _show_text(self.title, setup.title)
        self._titles = list(titles)
        self.other_axes.offer(dict(enumerate(titles[len(self.axis_titles) - 1 :])))
        self._form.setRowVisible(self.other_axes, len(titles) > len(self.axis_titles))
        for index, field in enumerate(self.axis_titles):
            self._form.setRowVisible(field, index < len(titles))
            if index < len(titles):
                field.setAccessibleName(f"Title of the axis {self._usual(index)}")
                field.setToolTip(plain_tip(f"In place of “{self._usual(index)}”"))
                own = setup.subplots[0].axes.get(self._usual(index), AxisLook()).title
                _show_text(field, self._usual(index) if own is None else own)
        for box in self.parts.values():
            self._grid.removeWidget(box)
        for index, (name, is_on) in enumerate(parts.items()):
            self._grid.addWidget(self.parts[name], *divmod(index, 2))
            self.parts[name].setChecked(is_on)
        for name, box in self.parts.items():
            box.setVisible(name in parts)
        self._form.setRowVisible(self.place, Part.VALUES in parts)
        self.place.show_choice(setup.subplots[0].box.place.value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a setting only hands it in."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (
            is_enter
            and self.focusWidget() in (*self.numbers.values(), self.title, *self.axis_titles)
        ):
            super().keyPressEvent(event)

    def _switch(self, name: str, _checked: bool = False) -> None:
        self.part_switched.emit(name, self.parts[name].isChecked())

    def _usual(self, index: int) -> str:
        is_last = index == len(self.axis_titles) - 1
        return self._titles[index + is_last * self.other_axes.currentIndex()]

    def _follow_name(self) -> None:
        suffix = Path(self.name.text().strip()).suffix.lower().removeprefix(".")
        if suffix in FIGURE_FORMATS:
            self.format.show_choice(suffix)

    def _renamed(self) -> str:
        name = self.name.text().strip()
        stem, _, suffix = name.rpartition(".")
        return f"{stem if suffix.lower() in FIGURE_FORMATS else name}.{self.format.currentData()}"


def _show_text(field: QLineEdit, text: str) -> None:
    if field.text() != text:
        field.setText(text)
        field.setCursorPosition(0)
