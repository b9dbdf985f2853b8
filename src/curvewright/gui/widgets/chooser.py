"""A drop-down list whose choices are known by keys."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget


class Chooser(QComboBox):
    """``name`` is for a screen reader. A ``narrow`` one does not widen to its longest title."""

    chosen = Signal(object)
    """Carries the key that the user has chosen."""

    def __init__(
        self,
        parent: QWidget,
        name: str,
        titles: Mapping[Any, str] | None = None,
        *,
        narrow: bool = False,
    ) -> None:
        super().__init__(parent, maxVisibleItems=16)
        self._titles: list[tuple[Any, str]] = []
        self.setAccessibleName(name)
        policy = QComboBox.SizeAdjustPolicy
        self.setSizeAdjustPolicy(
            policy.AdjustToMinimumContentsLengthWithIcon if narrow else policy.AdjustToContents
        )
        self.offer(titles or {})
        self.activated.connect(self._report)

    def offer(self, titles: Mapping[Any, str]) -> None:
        """The choice stays, if it is still among them."""
        if list(titles.items()) != self._titles:
            self._titles, key = list(titles.items()), self.currentData()
            self.clear()
            for each, title in titles.items():
                self.addItem(title, each)
            self.setCurrentIndex(max(self.findData(key), 0))

    def show_choice(self, key: Any) -> None:
        """A key that is not on offer leaves it blank."""
        self.setCurrentIndex(self.findData(key))

    def _report(self) -> None:
        self.chosen.emit(self.currentData())
