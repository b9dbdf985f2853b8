"""Draws the application's SVG icon in the format that each platform needs."""

import shutil
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from curvewright.resources import resource

SOURCE = resource("icons", "curvewright.svg")
SIZES = (16, 24, 32, 48, 64, 128, 256)
_MACOS_SIZES = (32, 64, 128, 256, 512, 1024)
_MACOS_MARGIN = 0.07
"""Icons there fill about four fifths of their square, and would look too large otherwise."""


def drawn(size: int, margin: float = 0.0) -> Image.Image:
    """Each size is drawn from the vectors, which is sharper than shrinking the largest."""
    image = QImage(size, size, QImage.Format.Format_RGBA8888)
    image.fill(Qt.GlobalColor.transparent)
    inset, side = margin * size, (1 - 2 * margin) * size
    with QPainter(image) as painter:
        QSvgRenderer(str(SOURCE)).render(painter, QRectF(inset, inset, side, side))
    return Image.frombytes("RGBA", (size, size), bytes(image.constBits()))


def write_ico(path: Path) -> None:
    *smaller, largest = images = [drawn(size) for size in SIZES]
    largest.save(path, sizes=[image.size for image in images], append_images=smaller)


def write_icns(path: Path) -> None:
    *smaller, largest = (drawn(size, _MACOS_MARGIN) for size in _MACOS_SIZES)
    largest.save(path, append_images=smaller)


def write_theme(folder: Path) -> None:
    """``folder`` gets the layout of a Linux icon theme."""
    for name in ("scalable", *(f"{size}x{size}" for size in SIZES)):
        (folder / name / "apps").mkdir(parents=True, exist_ok=True)
    shutil.copy(SOURCE, folder / "scalable" / "apps")
    for size in SIZES:
        drawn(size).save(folder / f"{size}x{size}" / "apps" / "curvewright.png")
