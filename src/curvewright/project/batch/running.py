"""Fits each source on its own, and keeps only a row of the result."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial

from curvewright.errors import InputError
from curvewright.files import readable
from curvewright.fitting.monitor import CancelFlag
from curvewright.fitting.result import FitResult, Status
from curvewright.fitting.run import run_fit
from curvewright.models.language.rewriting import on_one_line
from curvewright.project import inputs
from curvewright.project.batch import pool
from curvewright.project.batch.sources import Prepared, Source
from curvewright.project.state import BatchRow, Dataset

Prepare = Callable[[Source], Prepared]
"""It goes to other processes, so it must be a module's function, or a partial of one."""

_WORTH_PROCESSES = 4
_DIED = "The process that was fitting it ended unexpectedly, perhaps for lack of memory."


def row_of(source: Source, dataset: Dataset, result: FitResult, note: str = "") -> BatchRow:
    further = [each.message for each in result.further_findings]
    return BatchRow(
        source.name,
        source.path,
        readable(" ".join(filter(None, [result.message, *further, note]))),
        result.status,
        bool(result.findings or note),
        result.values,
        result.errors,
        inputs.units_of(dataset, result.model),
        result.chi2,
        result.dof,
        result.p_value,
        on_one_line(result.model.text),
        inputs.fingerprint(dataset),
    )


def _fitted(prepare: Prepare, source: Source, cancelled: CancelFlag | None = None) -> BatchRow:
    try:
        dataset, note = prepare(source)
        result = run_fit(inputs.request_of(dataset), cancelled=cancelled)
        return row_of(source, dataset, result, note)
    except InputError as error:
        return BatchRow(*source, readable(str(error)))
    except Exception as error:  # One file must not cost the user the other thousand.
        return BatchRow(*source, readable(f"Curvewright met a fault of its own: {error!r}"))


def fit_each(
    prepare: Prepare,
    sources: Sequence[Source],
    workers: int | None = None,
    cancelled: CancelFlag | None = None,
) -> Generator[tuple[int, BatchRow]]:
    """Yields each source's index and row as it arrives. Once cancelled, it simply ends."""
    count, stopped = workers or pool.cores(), cancelled or (lambda: False)
    if count > 1 and len(sources) >= _WORTH_PROCESSES:
        work = partial(_fitted, prepare)
        with closing(pool.in_processes(work, sources, count, stopped)) as outcomes:
            for index, outcome in outcomes:
                yield index, outcome or BatchRow(*sources[index], _DIED)
        return
    for index, source in enumerate(sources):
        if stopped() or (row := _fitted(prepare, source, cancelled)).status == Status.CANCELLED:
            return
        yield index, row
