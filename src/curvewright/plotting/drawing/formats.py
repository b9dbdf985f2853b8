"""Turns a drawn page into a file."""

from io import BytesIO
from typing import Any

from curvewright.errors import InputError
from curvewright.plotting.drawing.paper import Paper
from curvewright.plotting.drawing.portable_svg import portable
from curvewright.version import __version__

_MOST_PIXELS = 100e6
CREATOR = f"Curvewright {__version__}"
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": CREATOR},
    "svg": {"Creator": CREATOR, "Date": None},
    "pdf": {"Creator": CREATOR, "CreationDate": None},
}


def written(sheet: Paper, file_format: str, dpi: float) -> bytes:
    """Raises ``InputError``."""
    if file_format == "png" and sheet.inches.width * sheet.inches.height * dpi**2 > _MOST_PIXELS:
        raise InputError(
            f"An image may have {_MOST_PIXELS / 1e6:.0f} million pixels at most. "
            "Lower the resolution, or save it as PDF."
        )
    file = BytesIO()
    how = {"dpi": dpi, "bbox_inches": sheet.inches, "metadata": _METADATA[file_format]}
    sheet.figure.savefig(file, format=file_format, **how)  # type: ignore[arg-type]
    return portable(file.getvalue().decode()).encode() if file_format == "svg" else file.getvalue()
