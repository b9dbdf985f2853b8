"""What came of each member of a fit, as a row of a table of results."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary, ref

from curvewright.analysis.derived import Quantity
from curvewright.data.table import first_free
from curvewright.files import readable
from curvewright.fitting.monitor import CancelFlag
from curvewright.fitting.result import FitResult, Status
from curvewright.models import catalogue
from curvewright.models.language.rewriting import in_x, on_one_line
from curvewright.project import fingerprints, inputs, runs
from curvewright.project.constants import constants_of
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import derived_of
from curvewright.project.intervals import intervals_of, r_squared_of
from curvewright.project.state import FitRecord

DOUBTFUL, NOT_FITTED, WAITING = "doubtful", "error", "waiting"
"""The verdicts that are no ``Status``. The last is of a fit that is out of date or yet to run."""


@dataclass(frozen=True)
class ResultRow:
    name: str
    path: str
    """Of the file that it was read from, if any."""
    message: str
    status: str = ""
    """Empty if it could not be fitted at all."""
    doubtful: bool = False
    values: Mapping[str, float] = field(default_factory=dict)
    """Of the parameters."""
    errors: Mapping[str, float] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    """Of the parameters and the derived quantities."""
    chi2: float = math.nan
    dof: float = 0
    p_value: float | None = None
    formula: str = ""
    fingerprint: str = ""
    derived: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Each value and its error."""
    constants: Mapping[str, tuple[float, str]] = field(default_factory=dict)
    """Each value and its unit."""
    headline: str = ""
    """The quantity that its user is most likely after."""
    shared: tuple[str, ...] = ()
    own_chi2: float = math.nan
    """Its share of a global fit's."""
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """From the profile, with an open end as infinite."""
    level: float = math.nan
    """Of the intervals. NaN until they and ``r_squared`` have been worked out."""
    r_squared: float = math.nan

    @property
    def verdict(self) -> str:
        """The status, but never plain ``converged`` where there is a doubt."""
        is_doubtful = self.status == Status.CONVERGED and self.doubtful
        return DOUBTFUL if is_doubtful else str(self.status) or NOT_FITTED

    @property
    def is_complete(self) -> bool:
        return not (self.values and math.isnan(self.level))

    def estimate(self, name: str) -> tuple[float, float]:
        """A value that can be quoted, and its error. NaN for both if there is none."""
        value, error = self.derived.get(name, (math.nan, math.nan))
        if name in self.values:
            value, error = self.values[name], self.errors[name]
        return (value, error) if runs.is_quotable(self.status, error) else (math.nan, math.nan)


def row_of(name: str, path: str, outcome: FitRecord | str) -> ResultRow:
    """From all that a batch keeps."""
    if isinstance(outcome, str):
        return ResultRow(name, path, readable(outcome))
    result, note = outcome.result, outcome.note
    further = [each.message for each in result.further_findings]
    entry = catalogue.entry_of(result.model)
    row = ResultRow(
        name,
        path,
        readable(" ".join(filter(None, [result.message, *further, note]))),
        result.status,
        bool(result.findings or note),
        result.values,
        result.errors,
        outcome.units,
        result.chi2,
        result.dof,
        result.p_value,
        on_one_line(result.model.text),
        outcome.fingerprint,
        outcome.derived,
        headline=entry.headline if entry else "",
        intervals=outcome.intervals,
        level=outcome.level,
        r_squared=outcome.r_squared,
    )
    if (joint := result.joint) is None:
        return row
    message = joint.doubt or row.message
    return replace(row, message=message, shared=joint.shared, own_chi2=joint.chi2)


def quantities_of(dataset: Dataset, result: FitResult) -> dict[str, Quantity]:
    """The derived quantities that can be quoted."""
    return {
        name: each
        for name, each in derived_of(dataset, result).items()
        if not each.mistake and runs.is_quotable(result.status, each.error)
        if name not in result.values
    }


def with_derived(record: FitRecord, dataset: Dataset) -> FitRecord:
    """And with the units of those and of the parameters."""
    found = quantities_of(dataset, record.result)
    units = inputs.units_of(dataset, record.result.model)
    return replace(
        record,
        derived={name: (each.value, each.error) for name, each in found.items()},
        units=units | {name: each.unit for name, each in found.items()},
        level=math.nan,
    )


def with_intervals(
    record: FitRecord, dataset: Dataset, cancelled: CancelFlag | None = None
) -> FitRecord:
    """And with R². They take refits, so this is not for the window's thread."""
    result = record.result
    found = intervals_of(dataset, result, cancelled, quantities_of(dataset, result))
    return replace(
        record,
        intervals={name: (each.low, each.high) for name, each in found.items()},
        level=dataset.project.level,
        r_squared=r_squared_of(dataset, result),
    )


_known: WeakKeyDictionary[FitRecord, tuple[object, ResultRow]] = WeakKeyDictionary()
"""By a current record: what else its row depends on, and the row."""


def _basis(dataset: Dataset) -> object:
    settings = dataset.model.parameters.items()
    units = [(name, it.unit) for name, it in settings if it.unit is not None]
    return dataset.units, dataset.analyses.derived, units


def _remember(dataset: Dataset, record: FitRecord, more: FitRecord) -> None:
    row = replace(row_of("", "", more), formula=in_x(record.result.model))
    if own := [each.name for each in dataset.analyses.derived if each.name in row.derived]:
        row = replace(row, headline=own[-1])
    _known[record] = _basis(dataset), row


def is_known(dataset: Dataset) -> bool:
    """Whether ``member_row`` has no derived quantities left to work out."""
    if (record := dataset.record) is None or fingerprints.current_result(dataset) is None:
        return True
    return record in _known and _known[record][0] == _basis(dataset)


def waiting_row(dataset: Dataset, name: str, why: str) -> ResultRow:
    # A number with no name depends on the other names, and is left to ``conditions_in``.
    named = (it for it in constants_of(dataset).items() if it[0] != f"the number in {it[1].unit}")
    constants = {key: (it.value, it.unit) for key, it in named}
    return ResultRow(name, dataset.source.path, why, WAITING, constants=constants)


def member_row(dataset: Dataset, name: str, refusal: str = "") -> ResultRow:
    """With no values while it is out of date. It has intervals only after ``complete_row``."""
    record = dataset.record
    bare = waiting_row(dataset, name, "Out of date" if record else "Not fitted")
    if record is None or fingerprints.current_result(dataset) is None:
        reason = refusal or fingerprints.refusal(dataset)
        return replace(bare, message=reason, status="") if reason else bare
    if not is_known(dataset):
        _remember(dataset, record, with_derived(record, dataset))
    row = replace(_known[record][1], name=name, path=bare.path, constants=bare.constants)
    is_at_level = row.level == dataset.project.level
    return row if is_at_level else replace(row, intervals={}, level=math.nan)


def complete_row(dataset: Dataset, name: str, cancelled: CancelFlag | None = None) -> ResultRow:
    """Not for the window's thread."""
    if (row := member_row(dataset, name)).is_complete or (record := dataset.record) is None:
        return row
    _remember(dataset, record, with_intervals(with_derived(record, dataset), dataset, cancelled))
    return member_row(dataset, name)


def basis_of_rows(members: Sequence[Dataset]) -> object:
    """Equal for as long as their rows are, so that a slider need not have hundreds made again."""

    def of_fit(each: Dataset) -> object:
        run = each.fit.run
        state = fingerprints.fingerprint_of_all(each), _basis(each)
        return run and ref(run), [*map(ref, each.setup.members)], state

    fits = {each.place: each for each in members}
    return [*map(of_fit, fits.values())], [(ref(each.sheet), each.key) for each in members]


def batch_rows(batch: Dataset) -> list[ResultRow]:
    """Of the members that were tried before any stop."""
    run = batch.fit.runs[-1]
    pairs = zip(run.setup.members, run.outcomes, strict=True)
    return [row_of(it.name, it.file, found) for it, found in pairs if found is not None]


def names_of(members: Sequence[Dataset]) -> list[str]:
    """Their titles. If only one table has several of them, those need not repeat its name."""
    several = [sheet for sheet, n in Counter(each.sheet for each in members).items() if n > 1]
    names: dict[str, None] = {}
    for each in members:
        title = each.title.removeprefix(f"{each.name}: " if several == [each.sheet] else "")
        names[first_free(title or "Untitled", names.__contains__, "{} ({})")] = None
    return list(names)
