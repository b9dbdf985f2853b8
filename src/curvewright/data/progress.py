"""Progress through a job that is made of parts."""

import time
from collections.abc import Callable

from curvewright.errors import Cancelled

Tick = Callable[[float], None]
"""Told the fraction that is done. It raises ``Cancelled`` to stop the job."""


_SMALLEST_STEP = 0.005
_SECONDS_BETWEEN_PAUSES = 0.005


def ticker(progress: Callable[[float], None] | None, cancelled: Callable[[], bool] | None) -> Tick:
    """The tick of a whole job. What it reports never goes backwards."""
    reported = 0.0
    paused = time.monotonic()

    def tick(fraction: float) -> None:
        nonlocal reported, paused
        if cancelled is not None and cancelled():
            raise Cancelled
        if progress is not None and reported < min(reported + _SMALLEST_STEP, 1) <= fraction:
            reported = fraction
            progress(fraction)
        # Short NumPy calls release the interpreter and take it back before a waiting thread has
        # woken, so without a real pause a window can go unserved for a quarter of a second.
        if time.monotonic() - paused > _SECONDS_BETWEEN_PAUSES:
            time.sleep(1e-5)
            paused = time.monotonic()

    return tick


def part(tick: Tick, start: float, stop: float) -> Tick:
    """The tick of the part of a job that runs from ``start`` to ``stop``."""
    return lambda fraction: tick(start + fraction * (stop - start))
