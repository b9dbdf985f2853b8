"""The conditions under which all fitting arithmetic runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _SingleThreadedBlas:
    """The setting belongs to the process, so the last of several fits puts it back."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _blas().limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


_single_threaded_blas = _SingleThreadedBlas()


@contextmanager
def fitting_numerics() -> Iterator[None]:
    """Silences overflow, which trial values cause all the time, and keeps BLAS on one thread.

    Our matrices are too small to gain from its threads, and on a busy machine waiting for them
    makes a search several times slower.
    """
    with np.errstate(all="ignore"), _single_threaded_blas:
        yield
