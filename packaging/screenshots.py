"""Makes the pictures in docs/images from the real window.

Run ``python packaging/screenshots.py``, under ``xvfb-run`` where there is no display.
"""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from curvewright.document.examples import EXAMPLES
from curvewright.gui.engine import Engine
from curvewright.gui.main_window import MainWindow

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
PICTURES = {"window.png": "Toss with drag", "failed-fit.png": "A fit gone astray"}


def settle(window: MainWindow) -> None:
    """Waits until the window has been idle for two pauses in a row."""
    idle = 0
    while idle < 2:
        loop = QEventLoop()
        QTimer.singleShot(200, loop.quit)
        loop.exec()
        idle = 0 if any(engine.busy for engine in window.findChildren(Engine)) else idle + 1


def main(folder: Path = IMAGES) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["CURVEWRIGHT_HOME"] = home
        application = QApplication([])
        window = MainWindow()
        window.appearance.actions["light"].trigger()
        window.showNormal()
        window.resize(1280, 800)
        for name, title in PICTURES.items():
            window.open_example(next(each for each in EXAMPLES if each.title == title))
            settle(window)
            if not window.grab().save(str(folder / name)):
                raise SystemExit(f"{folder / name} could not be written.")
        window.close()
        application.shutdown()


if __name__ == "__main__":
    main()
