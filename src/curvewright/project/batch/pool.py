"""Runs one function over many items in other processes.

The standard pools lose every waiting item when one process dies, and cannot stop one that is busy.
"""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any, TypeVar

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
    # NumPy arrives with the work. Its threads would only slow the start, and crowd the others.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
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
        self.held: deque[int] = deque()
        """The indices of its items. It is working on the first."""
        self._is_new = True

    def give(self, work: object, index: int, item: object) -> None:
        # If it has died, the next reading says so.
        with suppress(OSError):
            if self._is_new:
                self.pipe.send(work)
            self.pipe.send(item)
        self._is_new = False
        self.held.append(index)

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self._process.close()
        self.pipe.close()


def in_processes(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    count: int,
    cancelled: Callable[[], bool],
) -> Generator[tuple[int, Outcome | None]]:
    """Yields each item's index and outcome as it arrives, with None if its process died of it.

    Items must be small. Closing the generator ends the processes.
    """
    waiting = deque(range(len(items)))
    count = min(count, len(items), _MOST_PROCESSES)
    workers: list[_Worker] = []
    try:
        while (waiting or any(each.held for each in workers)) and not cancelled():
            while waiting and len(workers) < count:
                workers.append(_Worker())
            # A second item spares the wait for us, but at the end would leave others idle.
            for depth in (1, 2):
                for worker in workers:
                    if len(worker.held) < depth and len(waiting) > (depth - 1) * count:
                        worker.give(work, waiting[0], items[waiting.popleft()])
            ready = wait([each.pipe for each in workers if each.held], _POLL_SECONDS)
            for worker in [each for each in workers if each.pipe in ready]:
                index = worker.held.popleft()
                try:
                    outcome = worker.pipe.recv()
                except (EOFError, OSError):
                    outcome = None
                    waiting.extendleft(worker.held)
                    workers.remove(worker)
                    worker.end()
                yield index, outcome
    finally:
        for worker in workers:
            worker.end()
