"""Keeps a window and its Stop button answering while another thread computes."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from curvewright.errors import Cancelled

_Outcome = TypeVar("_Outcome")

_SECONDS_BETWEEN_PAUSES = 0.004


class _Pace(threading.local):
    next_pause = 0.0
    work = 0


_pace = _Pace()
_cancelled: ContextVar[Callable[[], bool] | None] = ContextVar("cancelled", default=None)


def let_others_run() -> None:
    """Cheap enough for any loop.

    Short NumPy calls release the interpreter and take it back before a waiting thread has woken,
    so without a real pause a window can go unserved for a quarter of a second.
    """
    if (now := time.monotonic()) > _pace.next_pause:
        _pace.next_pause = now + _SECONDS_BETWEEN_PAUSES
        time.sleep(1e-5)


@contextmanager
def stoppable(cancelled: Callable[[], bool] | None) -> Iterator[None]:
    """Gives ``checkpoint`` its flag, on this thread."""
    token = _cancelled.set(cancelled)
    try:
        yield
    finally:
        _cancelled.reset(token)


def checkpoint() -> None:
    """For a long solve inside a formula, to which no flag can be passed. Raises ``Cancelled``."""
    if (cancelled := _cancelled.get()) is not None:
        if cancelled():
            raise Cancelled
        let_others_run()


def add_work(calls: int) -> None:
    _pace.work += calls


def products_work(points: int, rows: int) -> int:
    """Of working out so many rows of slopes, and multiplying each by every other."""
    return points * rows * (80 + rows) // 20_000


def work_done() -> int:
    """By this thread, in calls of a system's rates. Unlike time, it is the same on any machine."""
    return _pace.work


def started(work: Callable[[], _Outcome]) -> Future[_Outcome]:
    """Runs the work on a thread of its own, which whoever waits for it can leave behind."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future
