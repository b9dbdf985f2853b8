"""Runs one function over many items in other processes.

The standard pools lose every waiting item when one process dies, and cannot stop one that is busy.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any, TypeVar

from curvewright.fitting.monitor import CancelFlag

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.05
_MOST_PROCESSES = 60
"""Windows can wait for no more at once."""


def cores() -> int:
    """Those that this process may use."""
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def _serve(pipe: Any) -> None:
    """Ends when the parent's end of the pipe closes, so that it never outlives the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        work = pipe.recv()
        while True:
            pipe.send(work(pipe.recv()))


class _Worker:
    def __init__(self) -> None:
        # A fork would copy the window's threads and locks in whatever state they are.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self.index: int | None = None

    def give(self, work: object, index: int, item: object) -> None:
        # If it has died, the next reading says so.
        with suppress(OSError):
            if self.index is None:
                self.pipe.send(work)
            self.pipe.send(item)
        self.index = index

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self._process.close()
        self.pipe.close()


def in_processes(
    work: Callable[[Item], Outcome], items: Sequence[Item], count: int, cancelled: CancelFlag
) -> Generator[tuple[int, Outcome | None]]:
    """Yields each item's index and outcome as it arrives, with None if its process died of it.

    Each process holds one item at a time. Closing the generator ends them all.
    """
    waiting = iter(enumerate(items))
    workers: list[_Worker] = []
    try:
        workers.extend(_Worker() for _ in range(min(count, len(items), _MOST_PROCESSES)))
        for worker in workers:
            worker.give(work, *next(waiting))
        while workers and not cancelled():
            ready = wait([each.pipe for each in workers], _POLL_SECONDS)
            for worker in [each for each in workers if each.pipe in ready]:
                index, following = worker.index, next(waiting, None)
                assert index is not None
                try:
                    outcome = worker.pipe.recv()
                except (EOFError, OSError):
                    outcome = None
                if outcome is None or following is None:
                    workers.remove(worker)
                    worker.end()
                if following is not None:
                    if outcome is None:
                        workers.append(worker := _Worker())
                    worker.give(work, *following)
                yield index, outcome
    finally:
        for worker in workers:
            worker.end()
