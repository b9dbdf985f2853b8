"""What a report covers: its current fits, and the tests between them, each worked out once."""

from collections.abc import Iterable
from functools import cached_property

from curvewright.analysis.comparison.differences import Difference
from curvewright.analysis.comparison.standings import Standing
from curvewright.analysis.settings import Analysis
from curvewright.errors import InputError
from curvewright.fitting.monitor import CancelFlag
from curvewright.fitting.verdict.wording import listed
from curvewright.models.language.rewriting import in_x
from curvewright.project import fingerprints
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import asked_of
from curvewright.project.report_setup import Section
from curvewright.reports.analysis_reports import IN_REPORT
from curvewright.reports.comparison_reports import Rivals, rivals_among, standings_of
from curvewright.reports.difference_reports import chosen_difference
from curvewright.reports.document.topics import MOST_IN_DETAIL, fit_topics
from curvewright.reports.readings import reads_unknowns
from curvewright.wording.finished import Finished, finished_fits, titled_members


class Coverage:
    def __init__(self, dataset: Dataset, cancelled: CancelFlag | None = None) -> None:
        self.dataset, self._cancelled = dataset, cancelled
        ticked = {topic.title: it for topic, it in fit_topics(dataset).items() if topic.is_ticked}
        self.fits = {
            n: finished_fits(it) for n, it in ticked.items() if fingerprints.is_current(it)
        }
        self.left_out = [name for name in ticked if name not in self.fits]

    @property
    def caveat(self) -> str:
        return f"Left out, as not up to date: {listed(self.left_out)}." if self.left_out else ""

    def has(self, section: Section) -> bool:
        return section not in self.dataset.project.report.omitted

    @cached_property
    def members(self) -> list[Finished]:
        """Under names that tell them apart."""
        return titled_members(self.fits) if len(self.fits) != 1 else next(iter(self.fits.values()))

    @property
    def is_tabled(self) -> bool:
        """Whether there are too many fits for a section each."""
        return len(self.fits) > MOST_IN_DETAIL

    @cached_property
    def detailed(self) -> list[Finished]:
        """The members with a section of their own: all of a few, and any with an analysis open."""
        return [
            each
            for members in self.fits.values()
            for each in members
            if (len(members) <= MOST_IN_DETAIL and not self.is_tabled and _has_own_results(each))
            or (self.has(Section.ANALYSES) and IN_REPORT.keys() & asked_of(each.dataset))
        ]

    @cached_property
    def differences(self) -> list[tuple[Finished, Difference | str]]:
        """With the member that it was asked of. A refusal stands in for an answer."""
        found: list[tuple[Finished, Difference | str]] = []
        for members in self.fits.values() if self.has(Section.COMPARISONS) else ():
            asking = (it for it in members if Analysis.DIFFERS in asked_of(it.dataset))
            if members[1:] and (fit := next(asking, None)):
                try:
                    answer = chosen_difference(fit.dataset, fit.result, cancelled=self._cancelled)
                    found.append((fit, answer))
                except InputError as error:
                    found.append((fit, str(error)))
        return found

    @cached_property
    def comparisons(self) -> list[tuple[Rivals, list[Standing] | str]]:
        found: list[tuple[Rivals, list[Standing] | str]] = []
        for rivals in rivals_among(self.fits.values()) if self.has(Section.COMPARISONS) else ():
            try:
                found.append((rivals, standings_of(rivals, self._cancelled)))
            except InputError as error:
                found.append((rivals, str(error)))
        return found


def _has_own_results(fit: Finished) -> bool:
    """A member of a global fit may have nothing but what it shares."""
    result, setup = fit.result, fit.dataset.analyses
    if result.joint is None or setup.value is not None or reads_unknowns(fit.dataset):
        return True
    return not {*result.joint.shared, *result.fixed}.issuperset(result.values)


def alike(members: Iterable[Finished], *, is_global_whole: bool = True) -> list[list[Finished]]:
    """Those of one model, but each global fit by itself."""
    groups: dict[object, list[Finished]] = {}
    for each in members:
        is_global = is_global_whole and each.result.joint
        key = each.dataset.place if is_global else in_x(each.result.model)
        groups.setdefault(key, []).append(each)
    return [*groups.values()]
