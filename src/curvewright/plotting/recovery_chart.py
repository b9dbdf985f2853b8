"""How far each standard comes back from its nominal value."""

import numpy as np

from curvewright.arrays import Floats
from curvewright.plotting.chart import Axis, Panel, Rule, markers
from curvewright.plotting.style import DASHED, Ink, Style

_WIDE_RANGE = 30.0


def recovery_panel(title: str, nominal: Floats, percent: Floats, allowed: float) -> Panel:
    """``allowed`` is in per cent, to either side."""
    limits = (Rule(Style(Ink.GUESS, DASHED, 1), y=100 + side * allowed) for side in (-1, 1))
    is_log = len(nominal) > 0 and 0 < _WIDE_RANGE * nominal.min() < nominal.max()
    is_known = np.isfinite(percent)
    points = markers(nominal[is_known], percent[is_known], Style())
    reach = 1.2 * np.abs(percent[is_known] - 100).max(initial=allowed)
    y = Axis("Recovery (%)", range=(100 - reach, 100 + reach))
    return Panel(Axis(title, log=bool(is_log)), y, [Rule(Style(Ink.FIT), y=100), *limits, points])
