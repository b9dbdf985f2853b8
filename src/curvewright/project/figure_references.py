"""The members and columns that a page refers to, and the same page with others in their place."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from curvewright.project.figure_checks import MOST_SERIES
from curvewright.project.figure_parts import RIGHT, Reference, Subplot
from curvewright.project.pages import PageSetup


def references_in(page: PageSetup) -> set[Reference]:
    keys, found = set(page.series), set[Reference]()
    for each in page.subplots:
        keys.update(each.hidden, each.right, each.legend.omitted)
        found.update(each.shown or (), (note.fit for note in each.annotations if note.fit))
    return found | set(filter(None, map(Reference.in_key, keys)))


@dataclass(frozen=True)
class Succession:
    """What has become of members and columns. Whatever it does not name stays as it is."""

    same: Mapping[Reference, Reference] = field(default_factory=dict)
    """The member that each one is now, which takes over its looks and its notes."""
    shown: Mapping[Reference, tuple[Reference, ...]] = field(default_factory=dict)
    """The members that have its points now, where those are not just the one in ``same``."""
    outputs: Mapping[Reference, Mapping[str, str]] = field(default_factory=dict)
    """The new names of its outputs."""
    unmodelled: Collection[Reference] = ()
    """Those that a note passes over, when it takes its panel's first fit."""

    def page(self, page: PageSetup) -> PageSetup:
        series = {new: look for key, look in page.series.items() if (new := self._key(key))}
        return replace(page, subplots=tuple(map(self._subplot, page.subplots)), series=series)

    def _is_gone(self, member: Reference) -> bool:
        return member in self.shown and member not in self.same

    def _key(self, key: str) -> str:
        """Empty if its series has gone."""
        if (old := Reference.in_key(key)) is None:
            return key
        _, slash, name = key.partition("/")
        own = self.same.get(old, old).key + slash + self.outputs.get(old, {}).get(name, name)
        return "" if self._is_gone(old) else own

    def _keys(self, keys: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, map(self._key, keys)))

    def _subplot(self, old: Subplot) -> Subplot:
        members = (self.shown.get(it, (self.same.get(it, it),)) for it in old.shown or ())
        shown = tuple(dict.fromkeys(each for own in members for each in own))[:MOST_SERIES]
        # A note on a fit that has gone must not pass to the next one.
        first = next((it for it in old.shown or () if it not in self.unmodelled), None)
        lost = first if first and self._is_gone(first) else None
        notes = tuple(
            replace(
                it, fit=self.same.get(it.fit, it.fit) if it.fit else lost if it.quotes else None
            )
            for it in old.annotations
        )
        return replace(
            old,
            shown=None if old.shown is None else shown,
            hidden=self._keys(old.hidden),
            right=self._keys(old.right),
            legend=replace(old.legend, omitted=self._keys(old.legend.omitted)),
            annotations=notes,
        )


def with_axes_renamed(subplot: Subplot, titles: Mapping[str, str]) -> Subplot:
    """``titles`` has the new title of each column, by its old one."""
    both = {**titles, **{old + RIGHT: new + RIGHT for old, new in titles.items()}}
    kept = {key: look for key, look in subplot.axes.items() if key not in both}
    moved = {both[key]: look for key, look in subplot.axes.items() if key in both}
    return replace(subplot, axes=kept | moved)
