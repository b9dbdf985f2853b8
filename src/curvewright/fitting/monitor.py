"""Records a fit's path, streams it, and stops the fit on request."""

import math
import time
from collections.abc import Callable

import numpy as np

from curvewright.arrays import Floats
from curvewright.errors import Cancelled
from curvewright.fitting.result import NO_TRIALS, Progress, Trials
from curvewright.pacing import let_others_run

ProgressCallback = Callable[[Progress], None]
CancelFlag = Callable[[], bool]

_REPORT_INTERVAL = 0.02
_LONGEST_TRACE = 400
_MOST_CANDIDATES = 120


class _EvenSample:
    """Keeps the first and last item, and a bounded number evenly spread between them."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._items: list[tuple[Floats, float]] = []
        self._seen = 0
        self._stride = 1

    def add(self, values: Floats, chi2: float) -> None:
        if self._seen and (self._seen - 1) % self._stride:
            self._items.pop()
        if len(self._items) == self._capacity:
            del self._items[1::2]
            self._stride *= 2
        self._items.append((values, chi2))
        self._seen += 1

    def trials(self) -> Trials:
        if not self._items:
            return NO_TRIALS
        values, chi2 = zip(*self._items, strict=True)
        return Trials(np.array(values), np.array(chi2))


class Monitor:
    def __init__(
        self, progress: ProgressCallback | None = None, cancelled: CancelFlag | None = None
    ) -> None:
        self._progress = progress
        self._cancelled = cancelled
        self._trace = _EvenSample(_LONGEST_TRACE)
        self._candidates = _EvenSample(_MOST_CANDIDATES)
        self._next_report = 0.0
        self.best: Floats | None = None
        self.best_chi2 = math.inf
        self._best_is_estimate = False

    @property
    def is_watched(self) -> bool:
        return self._progress is not None

    def silent(self) -> "Monitor":
        """For side work that can be cancelled with the fit, but is no part of its path."""
        return Monitor(cancelled=self._cancelled)

    def improvements_only(self) -> "Monitor":
        """For one of many descents, whose steps matter only where they beat the best so far."""
        return _Improvements(self)

    def scaled(self, factor: float) -> "Monitor":
        """For a descent on a share of the points, whose χ² times the factor is the whole's."""
        return _Scaled(self, factor)

    def checkpoint(self) -> None:
        if self._cancelled is None:
            return
        if self._cancelled():
            raise Cancelled
        let_others_run()

    def step(self, values: Floats, chi2: float, is_estimate: bool = False) -> None:
        """The solver has moved to these values of all the parameters."""
        self._trace.add(values, chi2)
        if chi2 < self.best_chi2 or is_estimate < self._best_is_estimate:
            self.best, self.best_chi2, self._best_is_estimate = values, chi2, is_estimate
        self._report()

    def candidate(self, values: Floats, chi2: float) -> None:
        if math.isfinite(chi2):
            self._candidates.add(values, chi2)
            self._report()

    def snapshot(self) -> Progress:
        return Progress(self._trace.trials(), self._candidates.trials())

    def _report(self) -> None:
        if self._progress is not None and (now := time.monotonic()) >= self._next_report:
            self._next_report = now + _REPORT_INTERVAL
            self._progress(self.snapshot())


class _Improvements(Monitor):
    def __init__(self, parent: Monitor) -> None:
        super().__init__(cancelled=parent._cancelled)
        self._parent = parent

    def step(self, values: Floats, chi2: float, is_estimate: bool = False) -> None:
        if chi2 < self._parent.best_chi2:
            self._parent.step(values, chi2)


class _Scaled(Monitor):
    def __init__(self, parent: Monitor, factor: float) -> None:
        super().__init__(cancelled=parent._cancelled)
        self._parent = parent
        self._factor = factor

    def step(self, values: Floats, chi2: float, is_estimate: bool = False) -> None:
        self._parent.step(values, chi2 * self._factor, is_estimate=True)
