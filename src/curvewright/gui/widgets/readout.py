"""The look that the read-only tables under the plot share."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QLabel,
    QStyleOptionViewItem,
    QTreeWidget,
    QWidget,
)

from curvewright.gui.widgets.cells import Cells, Index
from curvewright.gui.widgets.plain import mute, plain_label

MUTED = Qt.ItemDataRole.UserRole + 1
"""Marks a cell as a note. A colour of its own would outlast a switch between light and dark."""


class _Cells(Cells):
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if index.data(MUTED):
            option.palette.setBrush(QPalette.ColorRole.Text, option.palette.placeholderText())


def readout_list(
    name: str, headings: Sequence[str], stretched: int, parent: QWidget
) -> QTreeWidget:
    """The column at ``stretched`` takes the room that the others leave."""
    tree = QTreeWidget(parent)
    tree.setAccessibleName(name)
    tree.setItemDelegate(_Cells(tree))
    tree.setHeaderLabels(headings)
    tree.setRootIsDecorated(False)
    tree.setUniformRowHeights(True)
    tree.setAlternatingRowColors(True)
    tree.setFrameShape(QFrame.Shape.NoFrame)
    header = tree.header()
    header.setStretchLastSection(False)
    header.setSectionsMovable(False)
    header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    header.setSectionResizeMode(stretched, QHeaderView.ResizeMode.Stretch)
    return tree


def placeholder(parent: QWidget) -> QLabel:
    """Says why a tab is empty."""
    label = mute(plain_label("", parent, wrap=True))
    label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return label


def selected_row(tree: QTreeWidget) -> int | None:
    return next(map(tree.indexOfTopLevelItem, tree.selectedItems()), None)
