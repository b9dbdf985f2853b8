"""The project's tables and named figures, and the fits of the table on show. Click to go there."""

from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from curvewright.gui.events import delay
from curvewright.gui.store import Store
from curvewright.gui.widgets.icons import icon
from curvewright.gui.widgets.plain import plain_tip
from curvewright.project.dataset import Dataset
from curvewright.project.figures import Address, named_figures

_MOST_ROWS_IN_VIEW = 6
_ROWS_OF_ONE_FIT = 3
_INDENT = 12


class _Row(NamedTuple):
    icon: str
    text: str
    key: tuple[str, str] | None
    """Of the member that it shows. None for a figure."""
    figure: Address | None = None
    """A named one, which belongs to no table."""


def _fit_text(dataset: Dataset) -> str:
    setup, name = dataset.setup, dataset.member.name or "Fit"
    if setup.is_global:
        return f"{name}, sharing {', '.join(setup.shared)}"
    return f"{name} of {len(setup.members):,} curves" if len(setup.members) > 1 else name


def _rows_of(dataset: Dataset) -> list[_Row]:
    """The curves of one fit are a single row, since the plot has its own way among them."""
    tables: dict[str, Dataset] = {}
    fits: dict[tuple[int, str], Dataset] = {}
    for each in dataset.datasets:
        tables.setdefault(each.series.sheet, each)
        if each.series.sheet == dataset.series.sheet:
            fits.setdefault((each.place, each.member.name), each)
    fits[dataset.place, dataset.member.name] = tables[dataset.series.sheet] = dataset
    rows = []
    for each in tables.values():
        rows.append(_Row("table", each.name, each.key))
        if each is dataset:
            rows += [_Row("fit", _fit_text(fit), fit.key) for fit in fits.values()]
            rows.append(_Row("export", "Figure…", None))
    named = named_figures(dataset.project).items()
    return rows + [_Row("export", name, None, address) for name, address in named]


class ProjectList(QTreeWidget):
    figure_wanted = Signal(object)
    """Carries the address of a named one, or None for that of the table on show."""

    def __init__(self, store: Store, parent: QWidget) -> None:
        super().__init__(parent)
        self._store, self._rows = store, dict[QTreeWidgetItem, _Row]()
        self.setAccessibleName("Tables, fits and figures")
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setUniformRowHeights(True)
        self.setIndentation(_INDENT)
        self.itemClicked.connect(self._go_to)
        self.itemActivated.connect(self._go_to)
        # Deferred, since a row must outlive the click on it.
        self._later = delay(self, 0, self._follow)
        store.changed.connect(lambda: self._later.start())
        self._follow()

    def _go_to(self, item: QTreeWidgetItem) -> None:
        if (key := self._rows[item].key) is None:
            self.figure_wanted.emit(self._rows[item].figure)
        elif found := self._store.dataset.find(key):
            self._store.show(found)
        self._later.start()

    def _follow(self) -> None:
        dataset = self._store.dataset
        rows = _rows_of(dataset)
        self.setVisible(len(rows) > _ROWS_OF_ONE_FIT)
        if rows != list(self._rows.values()):
            self._fill(rows)
        own = next(
            it for it, row in self._rows.items() if (row.icon, row.key) == ("fit", dataset.key)
        )
        self.setCurrentItem(own)

    def _fill(self, rows: list[_Row]) -> None:
        scrolled = self.verticalScrollBar().value()
        self.clear()
        self._rows, tables = {}, list[QTreeWidgetItem]()
        for row in rows:
            item = QTreeWidgetItem([row.text])
            item.setIcon(0, icon(row.icon))
            item.setToolTip(0, plain_tip(row.text))
            (tables.append if row.icon == "table" or row.figure else tables[-1].addChild)(item)
            self._rows[item] = row
        self.addTopLevelItems(tables)
        self.expandAll()
        height = self.sizeHintForRow(0) * min(len(rows), _MOST_ROWS_IN_VIEW)
        self.setFixedHeight(height + 2 * self.frameWidth())
        self.verticalScrollBar().setValue(scrolled)
