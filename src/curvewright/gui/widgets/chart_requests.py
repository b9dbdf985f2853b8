"""How a chart anywhere in the window reaches the one controller that exports."""

from PySide6.QtCore import QObject, Qt, Signal


class ChartRequests(QObject):
    """A child of the window. The first two signals carry the ``ChartView``."""

    export_wanted = Signal(object)
    copy_wanted = Signal(object)
    chart_changed = Signal()


def requests_for(part: QObject) -> ChartRequests | None:
    while (parent := part.parent()) is not None:
        part = parent
    return part.findChild(ChartRequests, options=Qt.FindChildOption.FindDirectChildrenOnly)
