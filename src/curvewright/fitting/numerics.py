"""The conditions under which all fitting arithmetic runs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from threading import Lock
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import OpenBLASController, ThreadpoolController

from curvewright.arrays import Floats
from curvewright.errors import Cancelled
from curvewright.pacing import started

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_RUNS = 2
"""Threads take turns at the GIL between NumPy's calls, which leaves no gain for a third."""
_PATIENCE = 0.015
"""Seconds."""


@cache
def lapack() -> ModuleType:
    """On a small matrix, NumPy's wrappers take ten times as long as LAPACK itself."""
    import scipy.linalg.lapack  # The window shows sooner without it.

    return scipy.linalg.lapack


@cache
def special() -> ModuleType:
    import scipy.special

    return scipy.special


@cache
def _blas_libraries() -> list[Any]:
    lapack()  # SciPy brings a BLAS of its own, which can be found only once it is loaded.
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


class _SingleThreadedBlas:
    """The setting belongs to the process, so the last of several fits puts it back."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0
        self._usual: list[int] = []

    def __enter__(self) -> None:
        libraries = _blas_libraries()
        with self._lock:
            if not self._users:
                self._usual = [each.num_threads for each in libraries]
                self._set([1] * len(libraries))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._set(self._usual)

    def _set(self, counts: list[int]) -> None:
        for library, count in zip(_blas_libraries(), counts, strict=True):
            library.set_num_threads(count)
        # Otherwise threadpoolctl silently ignores every other thread from now on.
        OpenBLASController.clear_controlling_thread()


_single_threaded_blas = _SingleThreadedBlas()


@contextmanager
def fitting_numerics() -> Iterator[None]:
    """Silences overflow, which trial values cause all the time, and keeps BLAS on one thread.

    Our matrices are too small to gain from its threads, and on a busy machine waiting for them
    makes a search several times slower.
    """
    with np.errstate(all="ignore"), _single_threaded_blas:
        yield


def on_all_cores(work: Callable[[Sequence[Item]], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """Splits the items into a fixed number of runs, so that no sum depends on the machine."""
    size = -(-len(items) // _RUNS)
    first, *rest = (items[start : start + size] for start in range(0, len(items), size))
    with ThreadPoolExecutor(_RUNS - 1) as pool:
        others = [pool.submit(copy_context().run, work, run) for run in rest]
        return [work(first), *(other.result() for other in others)]


def promptly_stoppable(work: Callable[[], Outcome], cancelled: Callable[[], bool]) -> Outcome:
    """Raises ``Cancelled`` without waiting for a long sort, transform or import to end.

    The work runs on a thread of its own, and must itself stop when it next looks at the flag.
    """
    future = started(fitting_numerics()(work))
    while not wait([future], _PATIENCE).done:
        if cancelled() and not wait([future], _PATIENCE).done:
            raise Cancelled
    return future.result()


MANY_ROWS = 80
_STRETCH = 256
_VANISHING = 1e-17


def sparse_products(rows: Floats) -> Floats:
    """rows·rowsᵀ. In each stretch of points it passes over the rows that vanish there."""
    starts = np.arange(0, rows.shape[1], _STRETCH)
    sizes = np.maximum.reduceat(np.abs(rows), starts, axis=1)
    counts = ~(sizes <= _VANISHING * sizes.max(axis=1, keepdims=True)) | ~np.isfinite(sizes)
    if counts.mean() > 0.5:
        return rows @ rows.T
    gram = np.zeros((len(rows), len(rows)))
    for start, own in zip(starts.tolist(), counts.T, strict=True):
        some = rows[own, start : start + _STRETCH]
        gram[np.ix_(own, own)] += some @ some.T
    return gram
