"""The picture of a figure, in which the pointer picks parts and drags them."""

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
    QTransform,
)
from PySide6.QtWidgets import QApplication, QWidget

from curvewright.gui import theme
from curvewright.gui.figure.geometry import WHOLE, Geometry, Grip, Handle, Move, Point
from curvewright.plotting.regions import Pick, Region

_BORDER = 10
_REACH = 6
"""How near the pointer must come to a line or a marker."""
_HANDLE = 3.5
_MOST_RINGS = 300
_MOST_CORNERS = 1000
_LONG_STEP = 10
_ACCENT = theme.LIGHT.fit
"""The page is white in either theme."""
_Key, _Cursor = Qt.Key, Qt.CursorShape
_STEPS = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Up: (0, -1),
    _Key.Key_Down: (0, 1),
}
_CURSORS = {
    **dict.fromkeys((Handle.UPPER_LEFT, Handle.LOWER_RIGHT), _Cursor.SizeFDiagCursor),
    **dict.fromkeys((Handle.UPPER_RIGHT, Handle.LOWER_LEFT), _Cursor.SizeBDiagCursor),
}


class Preview(QWidget):
    resized = Signal()
    hovered = Signal(object)
    picked = Signal(object)
    text_wanted = Signal()
    removal_wanted = Signal()
    menu_wanted = Signal(object, object)
    """Where on the screen, and where in the image unless the keyboard asked."""
    moved = Signal(object, object, bool)
    """A pick, the change that moves it, and whether a key did it."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, mouseTracking=True, focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(320, 240)
        self.setAccessibleName("Preview of the figure")
        self.image, self._fitted, self._message = QImage(), QPixmap(), ""
        self.parts: Geometry | None = None
        self.selected = self.under_pointer = WHOLE
        self._pressed: QPointF | None = None
        self._grip: Grip | None = None
        self._shift = self._earlier_shift = QPointF()
        """How far the grip has gone since the image was drawn, and had gone before this drag."""
        self.ghost: Move | None = None

    def show_figure(self, image: QImage, parts: Geometry) -> None:
        self.image, self.parts, self._fitted = image, parts, QPixmap()
        self._earlier_shift = QPointF()
        if self._pressed is None:
            self._grip, self._shift = None, QPointF()
        self.ghost = None
        self.update()

    def show_message(self, message: str) -> None:
        """In place of the figure."""
        self.image, self.parts, self._message = QImage(), None, message
        self._pressed = self._grip = self.ghost = None
        self.update()

    def select(self, pick: Pick) -> None:
        self.selected = pick
        self.update()

    @property
    def from_image(self) -> QTransform:
        room = QRectF(self.rect()).adjusted(_BORDER, _BORDER, -_BORDER, -_BORDER)
        size = QSizeF(self.image.size()).scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
        scale = size.width() / max(self.image.width(), 1)
        corner = (room.center() - QPointF(size.width(), size.height()) / 2).toPoint()
        return QTransform(scale, 0, 0, scale, corner.x(), corner.y())

    @property
    def is_blurred(self) -> bool:
        return self.parts is not None and self.from_image.m11() * self.devicePixelRatioF() > 1

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fitted = QPixmap()
        self.resized.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self.parts is None:
            return
        pick, grip = self._at(event.position())
        self._take(grip)
        self._pressed, self._earlier_shift = event.position(), self._shift
        self.picked.emit(grip.pick if grip and grip.handle != Handle.ALL else pick)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            self._hover(*self._at(event.position()))
        elif self._grip is not None:
            travel = event.position() - self._pressed
            has_begun = self._shift != self._earlier_shift
            if has_begun or travel.manhattanLength() >= QApplication.startDragDistance() / 2:
                self._shift_to(self._earlier_shift + travel)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._pressed is not None:
            self._pressed = None
            if self._shift != self._earlier_shift:
                self._hand_in(by_key=False)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(self._at(event.position())[0])
            self.text_wanted.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(WHOLE, None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        point = None
        if event.reason() == QContextMenuEvent.Reason.Mouse and self.parts is not None:
            point = self._in_image(QPointF(event.pos()))
            self.picked.emit(self._at(QPointF(event.pos()))[0])
        self.menu_wanted.emit(event.globalPos(), point)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, is_dragging = _Key(event.key()), self._pressed is not None
        if key == _Key.Key_Escape and is_dragging:
            self._pressed = None
            self._shift_to(self._earlier_shift)
        elif is_dragging:
            return
        elif key in _STEPS and self.parts and (grip := self.parts.grip_of(self.selected)):
            is_long = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._take(grip)
            self._shift_to(self._shift + QPointF(*_STEPS[key]) * (_LONG_STEP if is_long else 1))
            self._hand_in(by_key=True)
        elif key in (_Key.Key_Delete, _Key.Key_Backspace):
            self.removal_wanted.emit()
        elif key in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_F2) and self.selected != WHOLE:
            self.text_wanted.emit()
        elif key == _Key.Key_Escape and self.selected != WHOLE:
            self.picked.emit(WHOLE)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().window().color().darker(115))
            if self.parts is None:
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(30, 0, -30, 0), flags, self._message)
                return
            area = self.from_image.mapRect(QRectF(self.image.rect())).toRect()
            if self._fitted.isNull():
                size, smooth = area.size() * self.devicePixelRatioF(), Qt.TransformationMode(1)
                self._fitted = QPixmap.fromImage(self.image.scaled(size, mode=smooth))
            painter.drawPixmap(area, self._fitted)
            painter.setClipRect(area)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.ghost is not None:
                self._paint_ghost(painter, self.ghost)
                return
            for pick, opacity in {self.under_pointer: 0.4, self.selected: 1.0}.items():
                for region in self.parts.regions(pick):
                    self._paint_region(painter, region, opacity)
            painter.setPen(QColor(_ACCENT))
            painter.setBrush(QColor("white"))
            for place in self.parts.handles(self.selected).values():
                painter.drawEllipse(self.from_image.map(QPointF(*place)), _HANDLE, _HANDLE)

    def _paint_region(self, painter: QPainter, region: Region, opacity: float) -> None:
        to_widget, places = self.from_image, region.places
        painter.setPen(QPen(theme.tinted(_ACCENT, opacity), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if places is None:
            outline = to_widget.mapRect(QRectF(*region.rect)).adjusted(-2, -2, 2, 2)
            painter.drawRoundedRect(outline, 3, 3)
            return
        places = places * to_widget.m11() + (to_widget.dx(), to_widget.dy())
        if region.joined:
            painter.setPen(QPen(theme.tinted(_ACCENT, 0.1 + 0.2 * opacity), _REACH + 1))
            for piece in np.split(places, np.flatnonzero(np.isnan(places).any(axis=1))):
                corners = piece[np.isfinite(piece).all(axis=1)][:: 1 + len(places) // _MOST_CORNERS]
                painter.drawPolyline([QPointF(*each) for each in corners.tolist()])
        else:
            for each in places[:: 1 + len(places) // _MOST_RINGS].tolist():
                painter.drawEllipse(QPointF(*each), _REACH, _REACH)

    def _paint_ghost(self, painter: QPainter, ghost: Move) -> None:
        to_widget = self.from_image
        painter.setPen(QPen(QColor(_ACCENT), 1.5))
        if ghost.source and ghost.target:
            source, target = QRectF(*ghost.source), to_widget.mapRect(QRectF(*ghost.target))
            painter.fillRect(to_widget.mapRect(source), theme.tinted("white", 0.85))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, self.image, source)
            painter.drawRect(target)
        if ghost.line:
            painter.drawLine(to_widget.map(QLineF(*ghost.line[0], *ghost.line[1])))

    def _in_image(self, place: QPointF) -> Point:
        point = self.from_image.inverted()[0].map(place)
        return point.x(), point.y()

    def _at(self, place: QPointF) -> tuple[Pick, Grip | None]:
        if self.parts is None:
            return WHOLE, None
        point, reach = self._in_image(place), _REACH / self.from_image.m11()
        moved = self.ghost and self.ghost.target  # The image does not show it there yet.
        if self._grip and moved and QRectF(*moved).contains(*point):
            return self._grip.pick, Grip(self._grip.pick)
        return self.parts.pick_at(point, reach), self.parts.grip_at(point, reach, self.selected)

    def _hover(self, pick: Pick, grip: Grip | None) -> None:
        plain = _Cursor.ArrowCursor if pick == WHOLE else _Cursor.PointingHandCursor
        self.setCursor(_CURSORS.get(grip.handle, _Cursor.SizeAllCursor) if grip else plain)
        if pick != self.under_pointer:
            self.under_pointer = pick
            self.hovered.emit(pick)
            self.update()

    def _take(self, grip: Grip | None) -> None:
        if grip != self._grip:
            self._grip, self._shift = grip, QPointF()

    def _shift_to(self, shift: QPointF) -> None:
        self._shift, self.ghost = shift, None
        if self.parts and self._grip:
            by = shift / self.from_image.m11()
            self.ghost = self.parts.move(self._grip, (by.x(), by.y()))
        self.update()

    def _hand_in(self, *, by_key: bool) -> None:
        if self._grip and self.ghost:
            self.moved.emit(self._grip.pick, self.ghost.change, by_key)
