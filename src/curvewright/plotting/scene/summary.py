"""What the box of results in an exported figure says."""

from collections.abc import Sequence

from curvewright.fitting.result import ErrorSource, FitResult
from curvewright.plotting.chart import Summary
from curvewright.plotting.scene.overlay import Overlay
from curvewright.project.dataset import Dataset
from curvewright.project.inputs import current_result
from curvewright.wording import summary
from curvewright.wording.finished import Finished, parameters_of
from curvewright.wording.peak_text import peak_rows, tabled_parameters

_ERROR_NOTES = {
    ErrorSource.RESCALED: "Errors rescaled to the scatter",
    ErrorSource.SCATTER: "Errors from the scatter",
}


def summary_of(
    dataset: Dataset, result: FitResult, overlay: Overlay | None, pieces: Sequence[Dataset]
) -> Summary:
    """``pieces`` are the fits of other stretches of its points, whose values it lists too."""
    name = overlay.name if overlay else dataset.member.name if pieces else ""
    fit = Finished(name, dataset, result)
    own = {each.name for each in dataset.analyses.derived}
    peaks = peak_rows(dataset, result) if dataset.figure.components else []
    # An overlay has only data sets in the same units.
    units, partners = {each.name: each.unit for each in fit.parameters}, []
    for other in overlay.partners if overlay else ():
        if other.result and (joint := other.result.joint):
            entries = parameters_of(other.result, units)
            partners.append((other.name, [e for e in entries if e.name not in joint.shared]))
    quality, others = _quality(result), []
    for each in pieces:
        if (found := current_result(each)) and not found.failed:
            shared = found.joint.shared if found.joint and each.place == dataset.place else ()
            entries = Finished("", each, found).parameters
            partners.append((each.member.name, [e for e in entries if e.name not in shared]))
            if not shared:
                others.append(f"{each.member.name}: {summary.goodness_with_p(found)}")
    if others:
        quality[:1] = f"{name}: {quality[0]}", *others
    return Summary(
        name=fit.name,
        alarm=result.message if result.failed else "",
        model=summary.model_shown(dataset, result),
        subject=summary.subject_of(dataset),
        parameters=fit.parameters,
        # The user's own come first, since a long list is cut short.
        derived=sorted(fit.derived, key=lambda each: each.name not in own),
        peaks=peaks,
        peak_parameters=tabled_parameters(result) if peaks else (),
        partners=partners,
        quality=quality,
    )


def _quality(result: FitResult) -> list[str]:
    quality = [summary.goodness_with_p(result)]
    if result.joint is not None:
        quality.append(summary.sharing_text(result.joint))
    if not result.failed and result.error_source in _ERROR_NOTES:
        quality.append(_ERROR_NOTES[result.error_source])
    return [*quality, *filter(None, [summary.held_out_text(result)])]
