"""Works the figure editor as a person would."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QLineEdit

from curvewright.plotting.regions import Pick
from tests.gui.user import LEFT


class Editing:
    def __init__(self, user):
        self.user, self.export = user, user.window.export

    @property
    def dialog(self):
        return self.export.figures.dialog

    @property
    def preview(self):
        return self.dialog.preview

    @property
    def setup(self):
        return self.export.figures.list.setup

    @property
    def part(self):
        return self.dialog.parts.currentText().strip()

    def open(self):
        self.user.click(self.user.window.toolbar.widgetForAction(self.export.export_action))
        return self.settle()

    def settle(self):
        self.user.wait()
        self.user.wait_until(lambda: not self.export.figures.busy)
        QApplication.processEvents()
        return self

    def regions(self, target, subplot="own", key=None):
        regions = self.preview.parts.proof.regions
        return [
            it for it in regions if it.pick[:2] == (target, subplot) and key in (None, it.pick.key)
        ]

    def rect(self, *part):
        """In the preview's own pixels."""
        return self.preview.from_image.mapRect(QRectF(*self.regions(*part)[0].rect))

    def on_screen(self, point):
        return self.preview.from_image.map(QPointF(*point)).toPoint()

    def place_of(self, *part):
        """Somewhere that the part is seen."""
        regions = self.regions(*part)
        pick, shares = Pick(*regions[0].pick), (0.5, 0.7, 0.3, 0.85, 0.15)
        for region in regions:
            left, top, width, height = region.rect
            grid = [(left + x * width, top + y * height) for x in shares for y in shares]
            for point in grid if region.places is None else region.places:
                if (
                    np.isfinite(point).all()
                    and self.preview.parts.pick_at(tuple(point), 12) == pick
                ):
                    return self.on_screen(point)
        raise AssertionError(f"{pick} is nowhere to be seen")

    def point_at(self, widget, place):
        """With no button down, QTest moves the screen's pointer, and there may be none."""
        how = Qt.MouseButton.NoButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        places = QPointF(place), QPointF(widget.mapToGlobal(place))
        QApplication.sendEvent(widget, QMouseEvent(QEvent.Type.MouseMove, *places, *how))

    def click(self, *part):
        QTest.mouseClick(self.preview, LEFT, pos=self.place_of(*part))

    def drag(self, start, by):
        QTest.mousePress(self.preview, LEFT, pos=start)
        for share in (0.3, 0.6, 1):
            QTest.mouseMove(self.preview, start + QPoint(*by) * share)
        QTest.mouseRelease(self.preview, LEFT, pos=start + QPoint(*by))
        self.settle()

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.dialog.activateWindow()
        self.user.wait_until(self.dialog.isActiveWindow)
        QTest.keyClick(self.dialog.focusWidget(), key, modifier)
        self.settle()

    def field(self, label):
        return self.dialog.form.controls[label].field

    def type(self, label, text):
        self.user.type(self.field(label), text)
        self.settle()

    def tick(self, label):
        box = self.field(label)
        QTest.mouseClick(box, LEFT, pos=QPoint(8, box.height() // 2))
        self.settle()

    def tick_in(self, label, text):
        rows = self.field(label)
        (item,) = rows.findItems(text, Qt.MatchFlag.MatchStartsWith)
        area = rows.visualItemRect(item)
        QTest.mouseClick(rows.viewport(), LEFT, pos=QPoint(10, area.center().y()))
        self.settle()

    def colour(self, colour):
        self.user.click(self.dialog.form.controls["Colour"].swatches[colour])
        self.settle()

    def choose(self, label, text):
        self.choose_in(self.field(label), text)

    def select(self, text):
        self.choose_in(self.dialog.parts, text)

    def choose_in(self, box, text):
        row = next(it for it in range(box.count()) if box.itemText(it).strip().startswith(text))
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(row, 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.settle()

    def command(self, button, *texts):
        button.menu().popup(button.mapToGlobal(QPoint()))
        self.follow(button.menu(), *texts)

    def add(self, text):
        self.command(self.dialog.add_button, text)

    def right_click(self, place, *texts):
        reason = QContextMenuEvent.Reason.Mouse
        event = QContextMenuEvent(reason, place, self.preview.mapToGlobal(place))
        QApplication.sendEvent(self.preview, event)
        self.follow(QApplication.activePopupWidget(), *texts)

    def follow(self, menu, *texts):
        for text in texts:
            action = next(
                it for it in menu.actions() if it.text().replace("&", "").startswith(text)
            )
            assert action.isEnabled()
            place = menu.actionGeometry(action).center()
            self.point_at(menu, place)
            QTest.mouseClick(menu, LEFT, pos=place)
            if menu := action.menu():
                self.user.wait_until(menu.isVisible)
                menu.setActiveAction(menu.actions()[0])
        self.settle()

    def give_name(self, name):
        prompt = next(it for it in self.dialog.findChildren(QInputDialog) if it.isVisible())
        self.user.type(prompt.findChild(QLineEdit), name)
        self.settle()
