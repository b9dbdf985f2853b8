"""What a user sees of the widgets: the text that is painted, and how well it stands out."""

import numpy as np
from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QLabel, QStyleOptionViewItem

_ZOOM = 3
"""At this size the stem of a letter covers whole pixels, and so has the text's own colour."""


def painted(view, row, column):
    return as_shown(view, row, column).text


def is_struck(view, row, column):
    shown = as_shown(view, row, column)  # It owns the font.
    return shown.font.strikeOut()


def as_shown(view, row, column):
    index, option = view.model().index(row, column), QStyleOptionViewItem()
    option.initFrom(view)
    option.font, option.rect, option.widget = view.font(), view.visualRect(index), view
    return view.itemDelegate().as_shown(option, index)


def pixels_of(widget, zoom=1):
    image = QImage(widget.size() * zoom, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(zoom)
    widget.render(image)
    return np.frombuffer(image.bits(), np.uint32).reshape(image.height(), image.width()).copy()


def _luminance(colours):
    """As WCAG 2 defines it."""
    parts = (colours[:, None] >> np.array([16, 8, 0]) & 255) / 255
    linear = np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def contrast(*colours):
    low, high = np.sort(_luminance(np.array([QColor(each).rgb() for each in colours]))) + 0.05
    return high / low


def _texts(top):
    """Each with the widget that paints it, and where."""
    for each in top.findChildren(QLabel):
        if each.isVisible() and each.isEnabled():
            yield each.text(), each, each.rect()
    for view in top.findChildren(QAbstractItemView):
        if view.isVisible() and view.isEnabled() and not isinstance(view, QHeaderView):
            model = view.model()
            for row in range(min(model.rowCount(view.rootIndex()), 8)):
                for column in range(12):
                    if (index := model.index(row, column)).isValid():
                        area = view.visualRect(index).adjusted(1, 1, -1, -1)
                        yield str(index.data() or ""), view.viewport(), area


def contrasts(top):
    """Of each label and cell that is wholly in sight: its ratio, and its text."""
    pixels, found = pixels_of(top, _ZOOM), []
    for text, widget, area in _texts(top):
        if (
            text.strip()
            and area.width() > 12
            and widget.visibleRegion().boundingRect().contains(area)
        ):
            corner = widget.mapTo(top, QPoint()) + area.topLeft()
            left, high, width, height = QRect(corner * _ZOOM, area.size() * _ZOOM).getRect()
            colours, counts = np.unique(
                pixels[high : high + height, left : left + width], return_counts=True
            )
            light = _luminance(colours) + 0.05
            ground = light[counts.argmax()]
            found.append((max(light.max() / ground, ground / light.min()), text))
    return found
