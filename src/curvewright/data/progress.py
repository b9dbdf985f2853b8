"""Progress through a job that is made of parts."""

from collections.abc import Callable

from curvewright.pacing import let_others_run

Tick = Callable[[float], None]
"""Told the fraction that is done. It raises ``Cancelled`` to stop the job."""


_SMALLEST_STEP = 0.005


def ticker(progress: Callable[[float], None] | None) -> Tick:
    """The tick of a whole job. What it reports never goes backwards."""
    reported = 0.0

    def tick(fraction: float) -> None:
        nonlocal reported
        if progress is not None and reported < min(reported + _SMALLEST_STEP, 1) <= fraction:
            reported = fraction
            progress(fraction)
        let_others_run()

    return tick


def part(tick: Tick, start: float, stop: float) -> Tick:
    """The tick of the part of a job that runs from ``start`` to ``stop``."""
    return lambda fraction: tick(start + fraction * (stop - start))
