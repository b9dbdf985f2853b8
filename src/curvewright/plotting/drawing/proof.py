"""The preview of a page, with its regions in the image's pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from io import BytesIO

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from curvewright.plotting.drawing.axis_drawing import FramedPane
from curvewright.plotting.drawing.canvas import Canvas
from curvewright.plotting.regions import PaneArea, Proof, Rect


def proof_of(
    canvas: Canvas, panes: Mapping[str, Sequence[FramedPane]], notices: Sequence[str], dpi: float
) -> Proof:
    figure, file, usual = canvas.figure, BytesIO(), canvas.figure.dpi
    painter = FigureCanvasAgg(figure)
    figure.dpi = dpi
    for hint in canvas.hints:
        hint.set_visible(True)
    # It is never stored, so speed counts for more than size.
    painter.print_png(file, pil_kwargs={"compress_level": 1})  # type: ignore[no-untyped-call]
    for hint in canvas.hints:
        hint.set_visible(False)
    # The image has a whole number of rows, and the page stands on the lowest.
    scale, shift = dpi / 72, painter.get_width_height()[1] - figure.bbox.height
    figure.dpi = usual

    def in_pixels(rect: Rect) -> Rect:
        left, top, width, height = (float(scale * each) for each in rect)
        return Rect(left, top + float(shift), width, height)

    regions = [
        replace(
            each,
            rect=in_pixels(each.rect),
            places=None if each.places is None else each.places * scale + np.array([0, shift]),
        )
        for each in canvas.regions
    ]
    areas = [
        PaneArea(subplot, at, in_pixels(each.rect), each.frame_in(scale))
        for subplot, framed in panes.items()
        for at, each in enumerate(framed)
    ]
    return Proof(file.getvalue(), regions, areas, notices)
