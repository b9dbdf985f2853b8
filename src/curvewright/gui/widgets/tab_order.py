"""Makes Tab follow what the eye sees, whatever order the controls were made in."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget


def _controls(layout: QLayout | None) -> Iterator[QWidget]:
    for item in map(layout.itemAt, range(layout.count())) if layout is not None else ():
        if item is None:
            continue
        if (widget := item.widget()) is None:
            yield from _controls(item.layout())
        elif widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield widget
        else:
            yield from _controls(widget.layout())


def set_tab_order(controls: Iterable[QWidget]) -> None:
    for first, second in pairwise(controls):
        QWidget.setTabOrder(first, second)


def order_as_laid_out(view: QWidget, after: QWidget) -> None:
    set_tab_order([after, *_controls(view.layout())])
