"""Reads each frame of a PNG or TIFF image as a surface."""

import warnings
from typing import IO, Any

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.data import limits
from curvewright.data.options import Reading, ReadOptions, Skipped
from curvewright.data.progress import Tick
from curvewright.data.surfaces import Edge, at_ceiling, check_pixels, surface_of
from curvewright.data.table import Table
from curvewright.errors import InputError

_SIGNATURES = (b"\x89PNG\r\n\x1a\n", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def is_image(start: bytes) -> bool:
    return start.startswith(_SIGNATURES)


def read_image(file: IO[bytes], tick: Tick) -> Reading:
    """The size of every frame is checked before any is decoded."""
    from PIL import Image

    surfaces = []
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(file, formats=("PNG", "TIFF"))
            for frame in range(count := _frames_in(image)):
                tick(frame / count)
                image.seek(frame)
                z, saturated = _brightness(image)
                surfaces.append(surface_of(z, Edge(), Edge(), saturated))
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"It has more pixels than the limit of {limits.PIXELS:,}.") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError) as error:
        raise InputError(
            "The image is cut short or damaged, or its pixels are of a rare kind. "
            "Save it with 8 or 16 bits, or as 32-bit floating point."
        ) from error
    tables = (Table(each.table.columns, f"frame {at}") for at, each in enumerate(surfaces, 1))
    skipped = (Skipped(saturated=each.saturated) for each in surfaces)
    return Reading(tuple(tables), ReadOptions(), (), tuple(skipped))


def _frames_in(image: Any) -> int:
    check_pixels(*image.size)
    # To step through an animated PNG is to decode it, and it is no measurement.
    count, pixels = image.n_frames if image.format == "TIFF" else 1, 0
    if count > limits.TABLES:
        raise InputError(f"It has {count:,} frames, and the limit is {limits.TABLES}.")
    for frame in range(count):
        image.seek(frame)
        pixels += image.width * image.height
    if pixels > limits.PIXELS:
        raise InputError(
            f"Its {count} frames have {pixels:,} pixels, and the limit is {limits.PIXELS:,}."
        )
    return int(count)


def _brightness(image: Any) -> tuple[Floats, Mask]:
    """The mean of the colours, and where any of them is saturated. Clear pixels are empty."""
    is_grey = len(image.getbands()) == 1 and image.mode != "P"
    pixels = np.asarray(image if is_grey else image.convert("RGBA"))
    full_scale = np.iinfo(pixels.dtype).max if pixels.dtype.kind in "iu" else np.inf
    z, saturated = np.zeros(pixels.shape[:2]), np.zeros(pixels.shape[:2], bool)
    channels = [pixels] if is_grey else [pixels[..., at] for at in range(3)]
    for channel in channels:
        values = channel.astype(np.float64)
        values[np.isinf(values) if is_grey else pixels[..., 3] == 0] = np.nan
        saturated |= at_ceiling(values, full_scale)
        z += values
    return z / len(channels), saturated
