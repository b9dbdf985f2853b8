"""What a table that lists results should hold now, before the user's own work is added."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.data.table import Column, Role
from curvewright.project import fingerprints
from curvewright.project.dataset import Dataset
from curvewright.project.results import rows as result_rows
from curvewright.project.results.correlations import Shifts, shifts_of
from curvewright.project.results.headings import Heading, conditions_in, headings_in
from curvewright.project.results.peaks import PeakColumn, peak_columns
from curvewright.project.state import Listing, Series
from curvewright.project.table import layout

NAME, PEAK, VERDICT, POSITION = "Name", "Peak", "Verdict", "position"


@dataclass(frozen=True, eq=False)
class Copy:
    columns: Sequence[Column] = ()
    """The first names the rows. There are none while even the rows are unknown."""
    keys: Sequence[str] = ()
    """What each row stands for."""
    sigmas: Mapping[str, str] = field(default_factory=dict)
    results: Mapping[str, Heading] = field(default_factory=dict)
    """Of the columns with fitted values."""
    waiting: str = ""
    """Why some values are missing for now."""
    shifts: dict[str, Shifts] = field(default_factory=dict)
    """Of those columns. The members' are added when they are first needed."""


def members_listed(dataset: Dataset, listing: Listing) -> list[Dataset]:
    """Fits join and part, so a series that has left the listed ones is looked for in the others."""
    fits = dataset.project.fits
    listed = [dataset.at(place) for place, fit in enumerate(fits) if fit.id in listing.fits]
    found = {(it.series.id, it.member.file): it for each in listed for it in each.members}
    wanted = {(key, "") for key in ([listing.peaks_of] if listing.peaks_of else ())}
    wanted = wanted or {(key, "") for key in listing.keys.values()}
    for place, fit in enumerate(fits):
        for key in () if fit.is_batch else (wanted & fit.setup.places.keys()) - found.keys():
            found[key] = dataset.at(place, fit.setup.places[key])
    kept = (it for key, it in found.items() if key in wanted or not listing.peaks_of)
    return sorted(kept, key=lambda each: (each.place, each.index))


_copies: WeakKeyDictionary[Series, dict[str, tuple[object, Copy]]] = WeakKeyDictionary()
"""By the first series that is listed, and then by ``Listing.peaks_of``."""


def copy_of(members: Sequence[Dataset], peaks_of: str = "") -> Copy:
    basis = result_rows.basis_of_rows(members)
    known = _copies.setdefault(members[0].series, {})
    if peaks_of not in known or known[peaks_of][0] != basis:
        known[peaks_of] = basis, _of_peaks(members[0]) if peaks_of else _of_members(members)
    return known[peaks_of][1]


def shifts_in(copy: Copy, members: Sequence[Dataset], name: str) -> Shifts:
    """Of a column of results."""
    if name not in copy.shifts:
        listed = [it for it in members if not it.fit.is_batch or _was_tried(it)]
        copy.shifts[name] = shifts_of(listed, copy.results[name].name)
    return copy.shifts[name]


def _was_tried(member: Dataset) -> bool:
    return member.fit.runs[-1].outcome_of(member.member) is not None


class _Result(NamedTuple):
    wanted_name: str
    heading: Heading
    values: Floats
    errors: Floats


def _with_results(first: Sequence[Column], results: Sequence[_Result], *last: Column) -> Copy:
    """The columns in order, with a column of errors after each result that has any."""
    label, *conditions = first
    wanted = [label.name, *(it.wanted_name for it in results), *(c.name for c in conditions)]
    taken = layout.free_names([*wanted, *(each.name for each in last)], ())
    names = iter(taken[1:])
    own = [next(names) for _ in results]
    columns = [label, *(replace(each, name=next(names)) for each in conditions)]
    sigmas = {}
    sigma_names = layout.free_names((f"σ({name})" for name in own), taken)
    for name, sigma, (_, heading, values, errors) in zip(own, sigma_names, results, strict=True):
        columns.append(Column(name, values, heading.unit))
        if (errors > 0).any():
            sigmas[name] = sigma
            columns.append(Column(sigma, errors, heading.unit))
    columns += [replace(each, name=next(names)) for each in last]
    headings = {name: each.heading for name, each in zip(own, results, strict=True)}
    return Copy(columns, sigmas=sigmas, results=headings)


def _awaited(dataset: Dataset, name: str) -> str:
    state = "is out of date" if dataset.record else "has not been run"
    return f"This table follows the fit of {name}, which {state}."


def _of_members(members: Sequence[Dataset]) -> Copy:
    if members[0].fit.is_batch:
        rows, waiting = result_rows.batch_rows(members[0]), ""
        keys = [row.path or row.name for row in rows]
    else:
        names = result_rows.names_of(members)
        rows = list(map(result_rows.member_row, members, names))
        keys = [each.series.id for each in members]
        late = (at for at, row in enumerate(rows) if row.status == result_rows.WAITING)
        waiting = next((_awaited(members[at], names[at]) for at in late), "")
    headings = headings_in(rows)
    uses = Counter(each.name for each in headings)
    results = [
        _Result(
            f"{it.name} in {it.unit}" if uses[it.name] > 1 else it.name, it, *it.estimates(rows)
        )
        for it in headings
    ]
    conditions = conditions_in(rows) or [Column(POSITION, np.arange(1, len(rows) + 1))]
    label = Column(NAME, np.array([row.name for row in rows]))
    verdicts = Column(VERDICT, np.array([row.verdict for row in rows]))
    copy = _with_results([label, *conditions], results, verdicts)
    return replace(copy, keys=keys, waiting=waiting)


def _of_peaks(dataset: Dataset) -> Copy:
    if (result := fingerprints.current_result(dataset)) is None:
        return Copy(waiting=_awaited(dataset, dataset.title))
    if result.failed:
        return Copy(waiting=f"This table follows the fit of {dataset.title}, which has failed.")
    found = peak_columns(dataset, result)
    if not len(found[0].values):
        return Copy(waiting=f"This table follows the fit of {dataset.title}, which has no peaks.")
    label = Column(PEAK, np.arange(1, len(found[0].values) + 1).astype(str))
    results = [_Result(it.name, Heading(it.name, it.unit), it.values, it.errors) for it in found]
    return replace(
        _with_results([label], results),
        keys=_extents(dataset, found),
        shifts={each.name: Shifts(each.roots, dict(enumerate(each.roots.T))) for each in found},
    )


def _extents(dataset: Dataset, columns: Sequence[PeakColumn]) -> list[str]:
    """A peak is known by where it stands: in X, and among the rows, which a calibration leaves."""
    x = dataset.columns(Role.X)[0].values
    x, centre, fwhm = np.sort(x[np.isfinite(x)]), columns[0].values, columns[2].values
    ends = np.array([centre - fwhm / 2, centre + fwhm / 2])
    extents = np.vstack([ends, np.interp(ends, x, np.arange(len(x)))]).T
    return [" ".join(map(repr, each)) for each in extents.tolist()]


def earlier_members(keys: Sequence[str], labels: Sequence[str], copy: Copy) -> Indices:
    """For each row of the copy, its place among these earlier ones, or -1.

    A member that was made anew, as by another choice of groups, is known by its name.
    """
    by_key = {key: place for place, key in enumerate(keys)}
    left = {labels[by_key[key]]: by_key[key] for key in by_key.keys() - set(copy.keys)}
    pairs = zip(copy.keys, copy.columns[0].values.tolist(), strict=True)
    return np.array([by_key.get(key, left.get(label, -1)) for key, label in pairs], np.intp)


def earlier_peaks(keys: Sequence[str], copy: Copy) -> Indices:
    """The same for peaks. Their parameters' names will not do, as each search deals them anew."""
    old, new = (np.reshape([*map(_extent, each)], (-1, 4)) for each in (keys, copy.keys))
    found = (_overlapping(old[:, part], new[:, part]) for part in (slice(2), slice(2, 4)))
    return max(found, key=lambda places: int((places >= 0).sum()))


def _extent(key: str) -> list[float]:
    """NaN for one from a damaged file."""
    try:
        left, right, first, last = map(float, key.split())
    except ValueError:
        return [math.nan] * 4
    return [left, right, first, last]


def _overlapping(old: Floats, new: Floats) -> Indices:
    """Pairs the nearest first, while their half-widths overlap."""
    places = np.full(len(new), -1, np.intp)
    apart = np.abs(new[:, None] - old).sum(axis=2)
    apart[~((new[:, :1] <= old[:, 1]) & (new[:, 1:] >= old[:, 0]))] = np.inf
    while np.isfinite(apart).any():
        row, earlier = np.unravel_index(apart.argmin(), apart.shape)
        places[row], apart[row], apart[:, earlier] = earlier, np.inf, np.inf
    return places
