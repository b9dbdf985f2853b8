"""Where each of the controllers' actions stands in the menus and on the toolbar."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolBar, QToolButton

from curvewright.document.examples import EXAMPLES
from curvewright.gui.widgets.icons import icon
from curvewright.version import __version__

if TYPE_CHECKING:
    from curvewright.gui.main_window import MainWindow

_ABOUT = f"Curvewright {__version__}: curve fitting with no starting values, and a plain verdict."


def _fill(menu: QMenu, *sections: Sequence[QAction]) -> QMenu:
    menu.setToolTipsVisible(True)
    for section in sections:
        menu.addSeparator()
        menu.addActions(section)
    return menu


def _examples(window: "MainWindow") -> list[QAction]:
    actions = [QAction(each.title, window, toolTip=each.description) for each in EXAMPLES]
    for action, example in zip(actions, EXAMPLES, strict=True):
        action.triggered.connect(lambda _=False, example=example: window.open_example(example))
    return actions


def _tabs(window: "MainWindow") -> list[QAction]:
    tabs, actions = window.workspace.tabs, []
    for index in range(tabs.count()):
        action = QAction(tabs.tabText(index), window, toolTip=tabs.tabToolTip(index))
        action.triggered.connect(lambda _=False, index=index: window.workspace.show_tab(index))
        actions.append(action)
    return actions


def add_menus(window: "MainWindow") -> list[QMenu]:
    """Returns the menus that mean nothing until there is a table."""
    add, fit, workspace = window.menuBar().addMenu, window.fit, window.workspace
    leave = QAction("&Quit", window, shortcut=QKeySequence("Ctrl+Q"))
    leave.triggered.connect(window.close)
    _fill(
        add("&File"),
        window.files.actions,
        [*window.export.actions, window.export.menu.menuAction()],
        [leave],
    )
    _fill(
        add("&Edit"), [window.undo.undo_action, window.undo.redo_action], window.table.edit_actions
    )
    data = _fill(
        add("&Data"),
        [window.datasets.menu.menuAction()],
        window.table.data_actions,
        window.plot.data_actions,
        [window.analyses.histogram_action],
    )
    _fill(data, [window.regression.simulate_action])
    model = _fill(
        add("&Model"),
        [window.catalogue.choose_action, window.formula.edit_action, window.catalogue.save_action],
        window.tools.choosing,
        window.tools.building,
        window.regression.model_actions,
        [fit.fit_action, fit.stop_action],
        [fit.refit_action, window.parameters.estimate_action],
    )
    analysis = _fill(
        add("&Analysis"),
        _tabs(window),
        window.analyses.actions,
        [window.datasets.batch_action],
        [window.results.copy_action],
    )
    reset = QAction("Reset the &Layout", window)
    reset.triggered.connect(workspace.reset_arrangement)
    docks = [dock.toggleViewAction() for dock in workspace.docks]
    view = _fill(add("&View"), window.plot.view_actions, [*docks, reset])
    _fill(view.addMenu("&Appearance"), list(window.appearance.actions.values()))
    _fill(add("E&xamples"), _examples(window))
    help_menu = _fill(add("&Help"), window.help.actions)
    help_menu.addSeparator()
    help_menu.addAction("&About Curvewright", partial(window.notice.show_message, _ABOUT))
    return [data, model, analysis]


def add_toolbar(window: "MainWindow") -> QToolBar:
    toolbar = window.addToolBar("Toolbar")
    toolbar.setObjectName("Toolbar")
    toolbar.setMovable(False)
    toolbar.toggleViewAction().setVisible(False)
    toolbar.setIconSize(QSize(18, 18))
    toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    opening, export = window.files.open_action, window.export.export_action
    for action, name in ((opening, "open"), (export, "export")):
        action.setIcon(icon(name))
        action.setIconText(name.capitalize())
    history = [window.undo.undo_action, window.undo.redo_action]
    toolbar.addAction(opening)
    for section in (history, [window.fit.fit_action, window.fit.stop_action], [export]):
        toolbar.addSeparator()
        toolbar.addActions(section)
    for action in history:
        if isinstance(button := toolbar.widgetForAction(action), QToolButton):
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
    return toolbar
