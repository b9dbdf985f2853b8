"""Rows and columns of widgets, each in one call."""

from collections.abc import Collection
from typing import TypeVar

from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QVBoxLayout, QWidget

from curvewright.gui.widgets.plain import plain_label

Part = QWidget | QLayout | str | None
"""A string stands for a caption, and None for a gap that takes the room left over."""
Margins = tuple[int, int, int, int] | int | None
Box = TypeVar("Box", bound=QBoxLayout)


def hbox(
    *parts: Part, grow: Collection[int] = (), margins: Margins = None, spacing: int = -1
) -> QHBoxLayout:
    """``grow`` has the places of the parts that share the spare room."""
    return _filled(QHBoxLayout(), parts, grow, margins, spacing)


def vbox(
    *parts: Part, grow: Collection[int] = (), margins: Margins = None, spacing: int = -1
) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, grow, margins, spacing)


def holding(parent: QWidget, layout: QLayout) -> QWidget:
    """So that all of its parts can be hidden together."""
    holder = QWidget(parent)
    holder.setLayout(layout)
    return holder


def as_a_panel(holder: QWidget) -> QWidget:
    """For controls in a tab, on whose own colour an empty field cannot be seen in the dark."""
    holder.setBackgroundRole(QPalette.ColorRole.Window)
    holder.setAutoFillBackground(True)
    return holder


def over_footer(body: QWidget, note: Part, *buttons: QWidget) -> QVBoxLayout:
    """How a tab under the plot is laid out."""
    footer = hbox(note, *buttons, grow=[0], margins=(6, 1, 6, 4), spacing=6)
    return vbox(body, footer, grow=[0], margins=0, spacing=2)


def _filled(
    box: Box, parts: tuple[Part, ...], grow: Collection[int], margins: Margins, spacing: int
) -> Box:
    box.setSpacing(spacing)
    if margins is not None:
        box.setContentsMargins(*(margins,) * 4 if isinstance(margins, int) else margins)
    for place, part in enumerate(parts):
        if part is None:
            box.addStretch(0 if grow else 1)
        elif isinstance(part, QLayout):
            box.addLayout(part, place in grow)
        else:
            box.addWidget(plain_label(part) if isinstance(part, str) else part, place in grow)
    return box
