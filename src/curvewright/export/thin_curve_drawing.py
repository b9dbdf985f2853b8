"""Draws components and pinned fits on matplotlib axes whose data coordinates are pixels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from curvewright.export.pane_drawing import COLOURS
from curvewright.export.scene.thin_curves import ThinCurve


def thin_style(thin: ThinCurve) -> dict[str, Any]:
    return {
        "color": COLOURS[thin.ink],
        "linewidth": 1.1 if thin.is_pinned else 0.7,
        "linestyle": (0, thin.dashes) if thin.dashes else "-",
    }


def draw_thin_curves(axes: Axes, thin_curves: Sequence[ThinCurve]) -> None:
    for thin in thin_curves:
        style = thin_style(thin)
        if thin.area is not None:
            tint = {"facecolor": style["color"], "alpha": 0.16, "linewidth": 0}
            axes.fill(*np.round(thin.area, 1).T, zorder=0.8, **tint)
        gid = "pinned" if thin.is_pinned else "component"
        axes.plot(*np.round(thin.path, 1).T, zorder=2.15, gid=gid, **style)
        if thin.tag:
            text, x, y = thin.tag
            axes.text(x, y, text, size="small", ha="center", va="center", zorder=2.5)
