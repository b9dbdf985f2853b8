"""Lets a window's thread have its turn while another thread computes."""

import threading
import time

_SECONDS_BETWEEN_PAUSES = 0.004


class _Pace(threading.local):
    next_pause = 0.0


_pace = _Pace()


def let_others_run() -> None:
    """Cheap enough for any loop.

    Short NumPy calls release the interpreter and take it back before a waiting thread has woken,
    so without a real pause a window can go unserved for a quarter of a second.
    """
    if (now := time.monotonic()) > _pace.next_pause:
        _pace.next_pause = now + _SECONDS_BETWEEN_PAUSES
        time.sleep(1e-5)
