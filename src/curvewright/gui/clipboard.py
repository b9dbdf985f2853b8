"""Text on its way to and from a spreadsheet, and figures on their way to a document.

A large block is handed over as UTF-8, which a thread can make or read. Qt's own conversion of it
would hold the window up for a fifth of a second.
"""

import sys

from PySide6.QtCore import (
    QByteArray,
    QLocale,
    QMimeData,
    QProcess,
    QStringListModel,
    QTemporaryFile,
)
from PySide6.QtGui import QGuiApplication, QImage

from curvewright.data.progress import Tick
from curvewright.models.model import blocks

_PLAIN = "text/plain"
_PNG = 'application/x-qt-windows-mime;value="PNG"' if sys.platform == "win32" else "image/png"
_TO_PASTEBOARD = (
    "on run {place}",
    "set the clipboard to (read (POSIX file place) as «class PNGf»)",
    "end run",
)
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
        QGuiApplication.clipboard().setMimeData(_holding(_PLAIN, text))


def copy_figure(png: bytes) -> None:
    """Office takes the size from a PNG's resolution, and from the screen's if it gets a bitmap."""
    data = _holding(_PNG, QByteArray(png))
    data.setImageData(QImage.fromData(png))
    QGuiApplication.clipboard().setMimeData(data)
    if sys.platform == "darwin":
        _put_on_pasteboard(png)


def _put_on_pasteboard(png: bytes) -> None:
    """On macOS, Qt offers only a TIFF with no resolution, and PySide cannot add a format."""
    process = QProcess(QGuiApplication.instance())
    process.finished.connect(process.deleteLater)
    file = QTemporaryFile(process)
    file.open()
    file.write(png)
    file.close()
    lines = [word for line in _TO_PASTEBOARD for word in ("-e", line)]
    process.start("osascript", [*lines, file.fileName()])


def _holding(kind: str, content: QByteArray) -> QMimeData:
    # A QMimeData that Python has made crashes the program if it is still there at the exit.
    maker = QStringListModel([""])
    data = maker.mimeData([maker.index(0)])
    data.clear()
    data.setData(kind, content)
    return data


def pasted() -> QByteArray:
    """For ``decoded``."""
    if (data := QGuiApplication.clipboard().mimeData()) is None:
        return QByteArray()
    labelled = f"{_PLAIN};charset=utf-8"
    return data.data(labelled if data.hasFormat(labelled) else _PLAIN)
