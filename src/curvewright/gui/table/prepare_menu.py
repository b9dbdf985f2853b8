"""The menu Data ▸ Prepare. Its dialog is built when it is first wanted."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from curvewright.gui.store import Store
from curvewright.gui.table.data_panel import DataPanel
from curvewright.gui.table.table_edits import TableEditor
from curvewright.gui.widgets.actions import command
from curvewright.project.edits.cell_edits import CellRange

if TYPE_CHECKING:
    from curvewright.gui.table.preparing import PrepareController

_SECTIONS = (
    {
        "blank": "Subtract a &Blank",
        "control": "&Normalise to a Control",
        "across": "Mean, SD or Sum Across Each &Row",
        "down": "Mean, SD or Sum Down a &Column",
    },
    {
        "baseline": "Subtract a &Fitted Baseline",
        "drawn": "Subtract a Dra&wn Baseline",
        "other": "Subtract Another &Table’s Curve",
    },
    {
        "smooth": "&Smooth",
        "derivative": "&Derivative",
        "integral": "Running &Integral",
        "area": "&Area Under the Curve",
    },
    {"bins": "Bin the &Points", "spectrum": "Spectru&m by FFT"},
)


class PrepareMenu(QMenu):
    def __init__(self, store: Store, panel: DataPanel, editor: TableEditor) -> None:
        super().__init__("Prepare", panel)
        self._store, self._panel, self._editor = store, panel, editor
        for section in _SECTIONS:
            self.addSeparator()
            for kind, text in section.items():
                self.addAction(command(self, f"{text}…", partial(self._open, kind, text)))

    @cached_property
    def controller(self) -> "PrepareController":
        from curvewright.gui.table.preparing import PrepareController

        return PrepareController(self._store, self._editor, self._panel.window())

    def _open(self, kind: str, text: str) -> None:
        from curvewright.project.edits.preparing_edits import Kind

        grid = self._panel.grid
        selected = CellRange(grid.selected_rows(), grid.selected_columns())
        self.controller.open(text.replace("&", ""), Kind(kind), selected)
