"""Makes tables that list the results of fits, to be plotted and fitted in turn."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.models.language.tokens import identifier
from curvewright.project import fingerprints
from curvewright.project.batch.numbers import named_by_files
from curvewright.project.dataset import Dataset
from curvewright.project.edits import column_edits, fit_edits, project_edits
from curvewright.project.log_axes import with_suited_axes
from curvewright.project.results import copies, listings
from curvewright.project.results import rows as result_rows
from curvewright.project.results.headings import Heading
from curvewright.project.results.peaks import CENTRE, FWHM
from curvewright.project.state import ErrorSetup, Listing
from curvewright.project.table import computed, fit_columns, layout

_KNOWN = "Known"
_CALIBRATED = "Calibrated centre", "Calibrated FWHM"
_LINE = "a + b*x"


def comparable_with(dataset: Dataset) -> list[Dataset]:
    """The members of its fit, and of the fits of other series that have its model and units."""

    def kind(each: Dataset) -> object:
        row = result_rows.member_row(each, "")
        return row.values and (list(row.values), row.units, row.formula)

    own, found = kind(dataset), {each.series.id: each for each in dataset.members}
    for place, fit in enumerate(dataset.project.fits if own else ()):
        other = dataset.at(place)
        is_apart = not fit.is_batch and not any(it.series.id in found for it in fit.setup.members)
        if is_apart and other.sheet.listing is dataset.sheet.listing and kind(other) == own:
            found |= {each.series.id: each for each in other.members}
    return sorted(found.values(), key=lambda each: (each.place, each.index))


def with_values_plotted(dataset: Dataset, members: Sequence[Dataset], y: Heading | None) -> Dataset:
    """Shows a table of these members' results, against the first thing that tells them apart.

    Raises ``InputError``.
    """
    copy = copies.copy_of(members)
    y_name = next((name for name, it in copy.results.items() if y and it[:2] == y[:2]), None)
    if y_name is None:
        raise InputError("Choose a result that the data set on show has, beside the button.")
    fits = tuple(dict.fromkeys(each.fit.id for each in members))
    sheets = {each.sheet.name for each in members if not each.fit.is_batch}
    title = f"Results of {sheets.pop()}" if len(sheets) == 1 else "Results"
    listed, is_new = _with_listing(dataset, Listing(fits), title)
    x = copy.columns[1]
    if is_new:
        paths = [each.member.file or each.source.path for each in members][: len(copy.keys)]
        name = named_by_files(x, paths).name if len(set(paths)) > 1 else x.name
        if layout.free_name(name, layout.names_of(listed)) == name:
            listed = column_edits.rename_column(listed, 1, name, x.unit)
    names = listings.copied_names(listed.sheet)
    own_x = next(iter(listed.variables), names[x.name])
    return _with_plot(listed, own_x, names[y_name], lambda own: own == names[y_name])


def with_peaks_plotted(dataset: Dataset) -> Dataset:
    """Shows a table of its peaks, with their widths against their centres.

    If they have been calibrated, both are in the calibration's unit.
    """
    listed = _with_peaks_listed(dataset)
    names = listings.copied_names(listed.sheet)
    x, y = names[CENTRE], names[FWHM]
    calibration = _calibration_in(listed)
    result = calibration and fingerprints.current_result(calibration)
    if calibration and result and not result.failed:
        if _CALIBRATED[1] not in listed.table.places:
            listed = _with_calibrated(listed, calibration, identifier(x), identifier(y))
        if listed.table.places.keys() >= {*_CALIBRATED}:
            return _with_plot(listed, *_CALIBRATED, lambda own: own == _CALIBRATED[1])
    return _with_plot(listed, x, y, lambda own: own != x)


def _calibration_in(listed: Dataset) -> Dataset | None:
    centre = listings.copied_names(listed.sheet)[CENTRE]
    fits = (it for it in listed.of_table if it.series.named(Role.Y) == [centre])
    return next((each for each in fits if len(each.variables) == 1), None)


def _with_calibrated(listed: Dataset, calibration: Dataset, centre: str, width: str) -> Dataset:
    offered = fit_columns.offered(listed).items()
    fit = next(name for name, each in offered if each.key == calibration.key)
    place, unit = f"{fit}.inverse({centre})", calibration.columns(Role.X)[0].unit
    for name, formula in zip(
        _CALIBRATED, (place, f"{width}/abs({fit}.slope({place}))"), strict=True
    ):
        if name not in listed.table.places:
            listed = column_edits.add_computed(listed, formula, name, unit)
    return listed


def with_peaks_to_calibrate(dataset: Dataset) -> Dataset:
    """Shows that table with a column for where the peaks are known to be, and a line to fit.

    The centres are Y, since they have the errors.
    """
    listed = _with_peaks_listed(dataset)
    if found := _calibration_in(listed):
        return found
    centre = listings.copied_names(listed.sheet)[CENTRE]
    listed = column_edits.insert_column(listed, 1, _KNOWN)
    listed = _with_plot(listed, listed.table.columns[1].name, centre, lambda _: False)
    named = listed.with_member(name=project_edits.free_name(listed, "Calibration"))
    return fit_edits.with_formula(named, _LINE)


def _with_peaks_listed(dataset: Dataset) -> Dataset:
    if reason := copies.copy_of([dataset], dataset.series.id).waiting:
        raise InputError(reason)
    listing = Listing((dataset.fit.id,), dataset.series.id)
    return _with_listing(dataset, listing, f"Peaks of {dataset.title}")[0]


def _with_listing(dataset: Dataset, listing: Listing, name: str) -> tuple[Dataset, bool]:
    """Shows the table that lists any of these fits, now with them all, or else a new one."""
    for each in dataset.datasets:
        own = each.sheet.listing
        if own and own.peaks_of == listing.peaks_of and set(own.fits) & set(listing.fits):
            wider = replace(own, fits=tuple(dict.fromkeys((*own.fits, *listing.fits))))
            return listings.renewed(each if wider == own else each.with_sheet(listing=wider))[
                0
            ], False
    added = project_edits.with_added(dataset, [Dataset.of(name)])
    return listings.renewed(added.with_sheet(listing=listing))[0], True


def _with_plot(dataset: Dataset, x: str, y: str, suits: Callable[[str], bool]) -> Dataset:
    """Shows a fit of the table whose Y suits, or else a new one with these axes."""
    for each in dataset.of_table:
        if any(map(suits, each.series.named(Role.Y))):
            return each
    if dataset.column(Role.Y):
        dataset = project_edits.with_another_fit(dataset)
    label = next(iter(listings.copied_names(dataset.sheet).values()))
    roles = {label: Role.LABEL, x: Role.X, y: Role.Y}
    roles |= {sigma: Role.SIGMA_Y} if (sigma := computed.sigma_columns(dataset).get(y)) else {}
    plotted = dataset.with_series(roles=roles, errors=ErrorSetup(), covariance=None)
    return with_suited_axes(plotted, dataset)
