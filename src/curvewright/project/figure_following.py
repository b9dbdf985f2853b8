"""Keeps figures right through edits that join, part, regroup, rename or remove what they show."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from curvewright.data.table import Column, Role
from curvewright.project.dataset import Dataset
from curvewright.project.figure_parts import OWN, Reference, Subplot
from curvewright.project.figure_references import Succession, references_in, with_axes_renamed
from curvewright.project.figures import reference_to
from curvewright.project.pages import PageSetup
from curvewright.project.state import Project, Sheet

_MOST_NAMED = 3


def followed(before: Project, after: Dataset) -> tuple[Dataset, str]:
    """With what the user should know of it. The same object if no figure had to change."""
    project = after.project
    pages = [page for each in project.figures for page in each.pages.values()]
    pages += [each.page for each in project.named_figures]
    if not pages or (before.fits is project.fits and before.sheets is project.sheets):
        return after, ""
    change = _Change(before, project, {each for page in pages for each in references_in(page)})
    if not (change.renamed or change.succession != Succession() or change.remarks):
        return after, ""
    told: dict[str, list[str]] = {}

    def moved(page: PageSetup, name: str, sheet: str = "") -> PageSetup:
        for member in (it for each in page.subplots for it in each.shown or ()):
            if remark := change.remarks.get(member):
                told.setdefault(remark, []).append(name)
        subplots = tuple(change.retitled(each, sheet) for each in page.subplots)
        page = change.succession.page(replace(page, subplots=subplots))
        # A table's own panel goes back to following the window, rather than stay empty.
        is_bare = (bool(sheet) and it.id == OWN and it.shown == () for it in page.subplots)
        own = zip(page.subplots, is_bare, strict=True)
        return replace(
            page, subplots=tuple(replace(it, shown=None) if bare else it for it, bare in own)
        )

    figures = []
    for figure in project.figures:
        name = f"the figure of {project.sheet(figure.sheet).name or 'a table'}"
        own = {plot: moved(page, name, figure.sheet) for plot, page in figure.pages.items()}
        figures.append(figure if own == figure.pages else replace(figure, pages=own))
    named = tuple(replace(it, page=moved(it.page, f"“{it.name}”")) for it in project.named_figures)
    if tuple(figures) != project.figures or named != project.named_figures:
        after = after.with_project(figures=tuple(figures), named_figures=named)
    said = [f"In {', '.join(dict.fromkeys(names))}, {remark}." for remark, names in told.items()]
    more = [f"So it is with {len(said) - _MOST_NAMED:,} more."] if said[_MOST_NAMED:] else []
    return after, " ".join([*said[:_MOST_NAMED], *more])


class _Change:
    def __init__(self, before: Project, after: Project, used: set[Reference]) -> None:
        self._before, self._after = before, after
        earlier = {each.id: each for each in before.sheets}
        found = ((it.id, dict(_renamed(earlier.get(it.id, it), it))) for it in after.sheets)
        self.renamed = {sheet: columns for sheet, columns in found if columns}
        self.remarks: dict[Reference, str] = {}
        self._same: dict[Reference, Reference] = {}
        self._shown: dict[Reference, tuple[Reference, ...]] = {}
        outputs = {}
        for member in (each for each in used if each in self._old):
            self._follow(member, old := self._old[member])
            if names := self._names(old):
                outputs[member] = names
        known = (each for each in used if self._shown and each in self._old)
        unmodelled = tuple(each for each in known if not self._old[each].model.formula.strip())
        self.succession = Succession(self._same, self._shown, outputs, unmodelled)

    @cached_property
    def _old(self) -> Mapping[Reference, Dataset]:
        return {reference_to(each): each for each in Dataset(self._before).datasets}

    @cached_property
    def _new(self) -> Mapping[Reference, Dataset]:
        return {reference_to(each): each for each in Dataset(self._after).datasets}

    @cached_property
    def _arrivals(self) -> Mapping[Reference, Dataset]:
        """The members that are new, or have other points than before."""
        return {
            at: it for at, it in self._new.items() if at not in self._old or not self._stays(at)
        }

    def _names(self, old: Dataset) -> dict[str, str]:
        return {was.name: now.name for was, now in self.renamed.get(old.sheet.id, {}).items()}

    def _columns(self, old: Dataset) -> tuple[object, ...]:
        """As ``_columns_of`` gives them, under their new names."""
        return _columns_of(old, self._names(old))

    def _stays(self, member: Reference) -> bool:
        old, new = self._old[member], self._new.get(member)
        return new is not None and (
            new.series is old.series or self._columns(old) == _columns_of(new, {})
        )

    def _follow(self, member: Reference, old: Dataset) -> None:
        if self._stays(member):
            return
        near = {at: it for at, it in self._arrivals.items() if it.sheet.id == old.sheet.id}
        columns = self._columns(old)
        alike = [
            at
            for at, it in near.items()
            if _columns_of(it, {}) == columns and _has_rows_of(it, old)
        ]
        moved = [at for at in near if at.series == member.series]
        if alike:
            self._same[member] = min(
                alike, key=lambda at: (at.series != member.series, at.fit != member.fit)
            )
            return
        measured = {self._names(old).get(name, name) for name in old.series.measured}
        parts = tuple(
            at
            for at, it in near.items()
            if at.fit == member.fit and measured & {*it.series.measured} and _overlaps(it, old)
        )
        title = old.title or "a series"
        if moved:
            self._same[member] = heir = member if member in moved else moved[0]
            self._shown[member] = tuple(dict.fromkeys([heir, *parts]))
            now = f"{_plotted(near[heir])} in place of {_plotted(old)}"
            if not parts and near[heir].column(Role.Y):
                self.remarks[member] = f"{old.name or 'a table'} now has {now}, as its fit has"
        else:
            self._shown[member] = parts
            fate = "has given way to the new groups of its rows" if parts else "is no longer shown"
            self.remarks[member] = f"{title} {fate}"

    def retitled(self, subplot: Subplot, sheet: str) -> Subplot:
        """``sheet`` is that of its figure, if that has one."""
        shown = (self._old[each].sheet.id for each in subplot.shown or () if each in self._old)
        first = sheet if subplot.shown is None else next(shown, "")
        others = {first, *shown}
        titles = {
            old.title: new.title for own in others for old, new in self.renamed.get(own, {}).items()
        }
        if not titles:
            return subplot
        # Another table's column of the old title may still be the one that names the axis.
        renamed = with_axes_renamed(subplot, titles)
        return (
            replace(renamed, axes={**subplot.axes, **renamed.axes}) if len(others) > 1 else renamed
        )


def _renamed(old: Sheet, new: Sheet) -> Iterator[tuple[Column, Column]]:
    """The columns that have another name or unit, and the same numbers."""
    if old.table is not new.table and len(old.table.columns) == len(new.table.columns):
        for was, now in zip(old.table.columns, new.table.columns, strict=True):
            is_moved = was.name != now.name and was.name in new.table.places
            if was.title != now.title and not is_moved and was.digest == now.digest:
                yield was, now


def _columns_of(dataset: Dataset, names: Mapping[str, str]) -> tuple[object, ...]:
    own = dataset.series.measured, dataset.series.named(Role.X), dataset.series.named(Role.GROUP)
    return tuple(frozenset(names.get(name, name) for name in each) for each in own)


def _has_rows_of(new: Dataset, old: Dataset) -> bool:
    """A group whose label has been retyped is the same group."""
    if new.series.group == old.series.group or new.in_group is None or old.in_group is None:
        return new.series.group == old.series.group
    return new.in_group.shape == old.in_group.shape and bool((new.in_group == old.in_group).all())


def _overlaps(new: Dataset, old: Dataset) -> bool:
    if new.in_group is None or old.in_group is None:
        return True
    return new.in_group.shape == old.in_group.shape and bool((new.in_group & old.in_group).any())


def _plotted(dataset: Dataset) -> str:
    return (
        f"{dataset.series.y_name or 'nothing'} against {', '.join(dataset.variables) or 'nothing'}"
    )
