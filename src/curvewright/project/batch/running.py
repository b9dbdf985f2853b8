"""Fits each source on its own, on all cores, and keeps none of its points."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from curvewright.errors import Cancelled, InputError
from curvewright.fitting.monitor import CancelFlag
from curvewright.fitting.result import NO_TRIALS, FitResult, Status
from curvewright.fitting.run import run_fit
from curvewright.project import fingerprints, inputs
from curvewright.project.batch import pool
from curvewright.project.batch.sources import BatchItem, Prepared, check_ungrouped
from curvewright.project.results.rows import with_derived, with_intervals
from curvewright.project.state import FitRecord

Prepare = Callable[[BatchItem], Prepared]
"""It goes to other processes, so it must be a module's function, or a partial of one."""

_WORTH_PROCESSES = 4
_DIED = "The process that was fitting it ended unexpectedly, perhaps for lack of memory."


def _record_of(prepared: Prepared, result: FitResult, cancelled: CancelFlag | None) -> FitRecord:
    """With all that needs the points, but not the solver's path, which would be most of a batch."""
    dataset = prepared.dataset
    record = FitRecord(result, fingerprints.fingerprint(dataset), prepared.note)
    record = with_intervals(with_derived(record, dataset), dataset, cancelled)
    return replace(record, result=replace(result, trace=NO_TRIALS, candidates=NO_TRIALS))


def _fitted(
    prepare: Prepare, source: BatchItem, cancelled: CancelFlag | None = None
) -> FitRecord | str | None:
    """None if it was stopped."""
    try:
        prepared = prepare(source)
        check_ungrouped(prepared.dataset)
        result = run_fit(inputs.request_of(prepared.dataset), cancelled=cancelled)
        return _record_of(prepared, result, cancelled)
    except Cancelled:
        return None
    except InputError as error:
        return str(error)
    except Exception as error:  # One file must not cost the user the other thousand.
        return f"Curvewright met a fault of its own: {error!r}"


def fit_each(
    prepare: Prepare,
    sources: Sequence[BatchItem],
    workers: int | None = None,
    cancelled: CancelFlag | None = None,
) -> Generator[tuple[int, FitRecord | str]]:
    """Yields each source's index, with its record or why it has none. Once cancelled, it ends."""
    count, stopped = workers or pool.cores(), cancelled or (lambda: False)
    if count > 1 and len(sources) >= _WORTH_PROCESSES:
        work = partial(_fitted, prepare)
        with closing(pool.in_processes(work, sources, count, stopped)) as outcomes:
            for index, outcome in outcomes:
                yield index, outcome or _DIED
        return
    for index, source in enumerate(sources):
        outcome = None if stopped() else _fitted(prepare, source, cancelled)
        if outcome is None or (
            isinstance(outcome, FitRecord) and outcome.result.status == Status.CANCELLED
        ):
            return
        yield index, outcome
