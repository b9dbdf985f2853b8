"""Text on its way to and from a spreadsheet.

A large block is handed over as UTF-8, which a thread can make or read. Qt's own conversion of it
would hold the window up for a fifth of a second.
"""

from PySide6.QtCore import QByteArray, QLocale, QStringListModel
from PySide6.QtGui import QGuiApplication

from curvewright.data.progress import Tick
from curvewright.models.model import blocks

_PLAIN = "text/plain"
_CHARACTERS_AT_A_TIME = 1_000_000


def local_decimal() -> str:
    """What the user's spreadsheet writes and expects."""
    return "," if QLocale().decimalPoint() == "," else "."


def encoded(text: str, tick: Tick) -> QByteArray:
    data = QByteArray()
    data.reserve(len(text))
    for block in blocks(len(text), _CHARACTERS_AT_A_TIME):
        tick(1)
        data.append(text[block].encode(errors="replace"))
    return data


def decoded(data: QByteArray) -> str:
    return str(memoryview(data), "utf-8", "replace") if data.size() else ""  # type: ignore[arg-type]


def copy_text(text: str | QByteArray) -> None:
    if isinstance(text, str):
        QGuiApplication.clipboard().setText(text)
    else:
        # A QMimeData that Python has made crashes the program if it is still there at the exit.
        maker = QStringListModel([""])
        data = maker.mimeData([maker.index(0)])
        data.clear()
        data.setData(_PLAIN, text)
        QGuiApplication.clipboard().setMimeData(data)


def pasted() -> QByteArray:
    """For ``decoded``."""
    if (data := QGuiApplication.clipboard().mimeData()) is None:
        return QByteArray()
    labelled = f"{_PLAIN};charset=utf-8"
    return data.data(labelled if data.hasFormat(labelled) else _PLAIN)
