"""Turns a drawn page into a file."""

import re
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from PIL.PngImagePlugin import PngImageFile

from curvewright.arrays import Floats
from curvewright.errors import InputError
from curvewright.plotting.drawing.portable_svg import portable
from curvewright.version import __version__

_MOST_PIXELS = 100e6
CREATOR = f"Curvewright {__version__}"
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": CREATOR},
    "svg": {"Creator": CREATOR, "Date": None},
    "pdf": {"Creator": CREATOR, "CreationDate": None},
    "eps": {"Creator": CREATOR},
}
_DATE = re.compile(rb"%%CreationDate: .*\n")


def written(figure: Figure, file_format: str, dpi: float) -> bytes:
    """EPS changes the page, which is then good for nothing else. Raises ``InputError``."""

    def saved(kind: str, **options: Any) -> bytes:
        options |= {"dpi": dpi, "metadata": _METADATA[kind]}
        figure.savefig(file := BytesIO(), format=kind, **options)
        return file.getvalue()

    if file_format == "pdf":
        return saved("pdf")
    if file_format == "svg":
        return portable(saved("svg").decode()).encode()
    if file_format == "eps":
        dpi = min(dpi, 100)  # It holds only for smooth shading, which EPS stores uncompressed.
        _make_opaque(figure)
        with rc_context({"ps.fonttype": 42}):
            return _DATE.sub(b"", saved("eps"), 1)
    if figure.get_size_inches().prod() * dpi**2 > _MOST_PIXELS:
        raise InputError(
            f"An image may have {_MOST_PIXELS / 1e6:.0f} million pixels at most. "
            "Lower the resolution, or save it as PDF."
        )
    if file_format == "png":
        return saved("png")
    # matplotlib's own TIFF has an alpha channel, which journals refuse.
    image = PngImageFile(BytesIO(saved("png", pil_kwargs={"compress_level": 0}))).convert("RGB")
    image.save(file := BytesIO(), "TIFF", compression="tiff_lzw", dpi=(dpi, dpi), software=CREATOR)
    return file.getvalue()


def _make_opaque(figure: Figure) -> None:
    """PostScript has no transparency. A tint gets the colour that it has on white, and goes behind
    the data, and behind any stronger tint."""
    panes: dict[object, list[Artist]] = {}
    for artist in figure.artists:
        if (clip := artist.get_clip_box()) is not None:
            panes.setdefault(clip.bounds, []).append(artist)
    for marks in panes.values():
        depths = sorted(each.zorder for each in marks)
        for mark, depth in zip(sorted(marks, key=_opacity), depths, strict=True):
            mark.set_zorder(depth)
    for image in figure.findobj(AxesImage):
        if (pixels := np.asarray(image.get_array())).dtype.kind == "f" and pixels.ndim == 3:
            image.set_data(_on_white(pixels))
    # The backing of a text is not among its children.
    backings = [each.get_bbox_patch() for each in figure.findobj(Text)]
    for patch in {*figure.findobj(Patch), *filter(None, backings)}:
        face, edge = _solid(patch.get_facecolor()), _solid(patch.get_edgecolor())
        patch.set(alpha=None, facecolor=face, edgecolor=edge)
    for line in figure.findobj(Line2D):
        line.set(color=_solid(to_rgba(line.get_color(), line.get_alpha())), alpha=None)


def _opacity(mark: Artist) -> float:
    return to_rgba(mark.get_facecolor())[3] or 1.0 if isinstance(mark, Patch) else 1.0


def _solid(colour: Any) -> Any:
    return tuple(_on_white(np.array(colour))) if colour[3] else "none"


def _on_white(colours: Floats) -> Floats:
    """Red, green, blue and any opacity lie along the last axis."""
    return np.asarray(1 - (1 - colours[..., :3]) * colours[..., 3:].prod(-1, keepdims=True))
