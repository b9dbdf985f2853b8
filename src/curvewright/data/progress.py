"""Progress through a job that is made of parts."""

from collections.abc import Callable

Tick = Callable[[float], None]
"""Told the fraction that is done. It raises ``Cancelled`` to stop the job."""


def part(tick: Tick, start: float, stop: float) -> Tick:
    """The tick of the part of a job that runs from ``start`` to ``stop``."""
    return lambda fraction: tick(start + fraction * (stop - start))
