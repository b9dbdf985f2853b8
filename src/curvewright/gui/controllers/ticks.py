"""Joins a job's progress and cancelling to the engine's."""

from curvewright.data.progress import Tick
from curvewright.gui.engine import Channel


def tick_of(channel: Channel) -> Tick:
    def tick(fraction: float) -> None:
        channel.checkpoint()
        channel.report(fraction)

    return tick
