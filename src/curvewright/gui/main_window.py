"""The window: it lays its parts out, and connects them to each other."""

from functools import partial
from urllib.parse import unquote

from PySide6.QtCore import QByteArray, QEvent, QMimeData, QSize, Qt, QTimer, QUrl
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import (
    QStackedWidget,
)

from curvewright.analysis.settings import Analysis
from curvewright.gui.engine import Engine
from curvewright.gui.events import on_event
from curvewright.gui.shell import menus
from curvewright.gui.shell.keys_before_fields import KeysBeforeFields
from curvewright.gui.widgets.actions import menu_of
from curvewright.gui.widgets.layouts import holding, vbox
from curvewright.gui.window_parts import WindowParts
from curvewright.resources import resource

_PREFERRED_SIZE = QSize(1440, 880)


def _local_files(data: QMimeData) -> list[str]:
    return [_path_of(url) for url in data.urls() if url.isLocalFile()]


def _path_of(url: QUrl) -> str:
    """Qt's own path loses the bytes of a name that is not UTF-8."""
    path = url.toLocalFile()
    if "\ufffd" in path:
        path = unquote(
            url.path(QUrl.ComponentFormattingOption.FullyEncoded), errors="surrogateescape"
        )
    return path


class MainWindow(WindowParts):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowIcon(QIcon(str(resource("icons", "curvewright.svg"))))
        self.setAcceptDrops(True)
        self._lay_out()
        self._connect()
        self._recall()
        self._show_page()

    def _lay_out(self) -> None:
        self._pages = QStackedWidget(self)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workspace)
        parts = self.notice, self.files.notice_bar, self.live.notice, self._pages
        self.setCentralWidget(
            holding(self, vbox(*parts, grow=[3], margins=(4, 2, 4, 4), spacing=4))
        )
        self._table_menus = menus.add_menus(self)
        self.toolbar = menus.add_toolbar(self)

    def _connect(self) -> None:
        self.store.changed.connect(self._show_page)
        self.store.leaving.connect(self.workspace.close_tabs)
        self.fit.progressed.connect(self.plot.show_progress)
        fit, undo = self.fit.fit_action, self.undo
        commands = [*self.files.actions, *self.export.actions, undo.undo_action, undo.redo_action]
        commands += self.export.outputs.actions.values()
        more = menu_of(
            self,
            "",
            self.results.copy_actions,
            self.export.outputs.actions.values(),
            [self.results.accepted_action],
        )
        self.results_view.more_button.setMenu(more)
        self._typing.finish_before([fit, *commands, self.datasets.batch_action])
        KeysBeforeFields(self, [self.export.export_action, self.plot.pointer.exclude_action])
        self.store.typing_wanted.connect(self._typing.finish)
        on_event(self.data_panel.task_bar.notice, self._pass_on_notice, QEvent.Type.ShowToParent)
        self.verdict.model_wanted.connect(self.catalogue.choose_action.trigger)
        self.verdict.suggestions_wanted.connect(self.tools.suggest_action.trigger)
        self.verdict.unknowns_wanted.connect(partial(self.analyses.open_tab, Analysis.CALIBRATION))
        self.verdict.formula_wanted.connect(self.formula.edit_action.trigger)
        self.banner.help_button.clicked.connect(self.help.verdicts_action.trigger)
        self.formula.reveal_wanted.connect(self._reveal_model)
        self.catalogue.reveal_wanted.connect(self._reveal_model)
        self.welcome.open_button.clicked.connect(self.files.open_action.trigger)
        self.welcome.type_button.clicked.connect(self._start_typing)
        self.welcome.paste_button.clicked.connect(self.table.paste_action.trigger)
        self.datasets.figure_wanted.connect(self.export.open_figure)
        self.making.counted.connect(self.datasets.add_made)
        self.welcome.example_chosen.connect(self.open_example)

    def shut_down(self) -> None:
        """Ends every thread. All are told first, so that they wind down together."""
        self.files.shut_down()
        engines = self.findChildren(Engine)
        for engine in engines:
            engine.close()
        for engine in engines:
            engine.shut_down()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.saving.may_discard():
            event.ignore()
            return
        self._remember()
        self.help.close()
        self.hide()
        self.shut_down()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _local_files(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _local_files(event.mimeData()):
            event.acceptProposedAction()
            self.datasets.drop(paths)

    def _pass_on_notice(self) -> None:
        """What the table has to say about a paste would be hidden behind the welcome page."""
        if self.welcome.isVisible():
            hidden = self.data_panel.task_bar.notice
            self.notice.show_message(hidden.text, hidden.tone)
            QTimer.singleShot(0, hidden, hidden.clear)

    def _reveal_model(self) -> None:
        self.workspace.reveal(self.workspace.model_dock)

    def _start_typing(self) -> None:
        self.table.start_empty_table()
        self.workspace.reveal(self.workspace.data_dock)

    def _show_page(self) -> None:
        has_table = bool(self.store.dataset.table.columns)
        page = self.workspace if has_table else self.welcome
        if page is not self._pages.currentWidget():
            self._pages.setCurrentWidget(page)
            self.notice.clear()
        for menu in self._table_menus:
            menu.setEnabled(has_table)
        for dock in self.workspace.docks:
            dock.toggleViewAction().setEnabled(has_table)

    def _recall(self) -> None:
        geometry, docks = self._settings.value("geometry"), self._settings.value("docks")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            # The frame's size is not known before the window shows, so a margin stands for it.
            self.resize(_PREFERRED_SIZE.boundedTo(self.screen().availableSize() * 0.92))
            if self.size() != _PREFERRED_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)
        if isinstance(docks, QByteArray):
            self.workspace.arrange(docks)
        self.fit.refit_action.setChecked(bool(self._settings.value("refit", True, bool)))

    def _remember(self) -> None:
        self._settings.setValue("geometry", self.saveGeometry())
        self._settings.setValue("docks", self.workspace.arrangement())
        self._settings.setValue("refit", self.fit.refit_action.isChecked())
        self._settings.sync()
