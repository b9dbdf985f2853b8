"""Keeps every fit up with the edits that it depends on, whichever of them is on show."""

from collections.abc import Iterable

from curvewright.fitting.result import Status
from curvewright.project import fingerprints, following, runs
from curvewright.project.dataset import Dataset
from curvewright.project.state import Fit, FitRecord, Project, Run


class Scheduler:
    """Says what is to be fitted next. Whoever asks does the fitting, on any thread."""

    def __init__(self) -> None:
        self._waiting: dict[str, None] = {}
        """The ids of fits, in order."""
        self._refusals: dict[str, tuple[str, str]] = {}
        """By a fit's id: the fingerprint that could not be fitted, and why."""

    def follow(self, before: Project, after: Project) -> None:
        """Notes each fit that is new, or whose set-up or tables an edit has replaced."""
        setups = {fit.id: fit.setup for fit in before.fits}
        edited = {each.id for each in set(after.sheets) - set(before.sheets)}
        for fit in after.fits:
            is_touched = edited and any(each.series.sheet in edited for each in fit.setup.members)
            if is_touched or fit.setup is not setups.get(fit.id):
                self._waiting[fit.id] = None

    def want(self, fits: Iterable[Fit]) -> None:
        self._waiting.update(dict.fromkeys(fit.id for fit in fits))

    def want_sources(self, dataset: Dataset) -> None:
        """The fits that its table waits for."""
        awaited = following.awaited(dataset)
        self.want(fit for fit in dataset.project.fits if fit.id in awaited)

    def clear(self) -> None:
        self._waiting.clear()

    def next(self, dataset: Dataset) -> Dataset | None:
        """A fit that is out of date, other than the one that this is a member of."""
        places = {fit.id: place for place, fit in enumerate(dataset.project.fits)}
        while self._waiting:
            del self._waiting[fit_id := next(iter(self._waiting))]
            if places.get(fit_id, dataset.place) == dataset.place:
                continue
            other = dataset.at(places[fit_id])
            # One that waits for another is noted again when its table is filled.
            is_wanted = other.model.formula.strip() and not other.fit.is_batch
            is_wanted = is_wanted and not following.is_waiting(other)
            if is_wanted and not fingerprints.is_current(other) and not self.refusal(other):
                return other
        return None

    def refuse(self, dataset: Dataset, reason: str) -> None:
        self._refusals[dataset.fit.id] = fingerprints.fingerprint_of_all(dataset), reason

    def refusal(self, dataset: Dataset) -> str:
        """Why its fit could not be run as it is now. Empty if it has not been tried."""
        state, reason = self._refusals.get(dataset.fit.id, (None, ""))
        return reason if reason and state == fingerprints.fingerprint_of_all(dataset) else ""


def with_run_of(dataset: Dataset, fitted: Dataset, run: Run) -> Dataset:
    """Takes the run of another fit, unless that has gone, changed or been fitted meanwhile."""
    now, records = (
        dataset.find(fitted.key),
        (it for it in run.outcomes if isinstance(it, FitRecord)),
    )
    if any(each.result.status == Status.CANCELLED for each in records):
        return dataset
    if (
        now is None
        or fingerprints.fingerprint_of_all(now) != fingerprints.fingerprint_of_all(fitted)
        or fingerprints.is_current(now)
    ):
        return dataset
    return Dataset(runs.with_run(now, run).project, dataset.place, dataset.index)
