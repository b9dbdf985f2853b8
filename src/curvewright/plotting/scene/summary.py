"""What the box of results in an exported figure says."""

from collections.abc import Sequence
from dataclasses import replace

from curvewright.fitting.result import ErrorSource, FitResult
from curvewright.models.language.rewriting import in_x
from curvewright.plotting.chart import Partner, Summary
from curvewright.plotting.scene.overlay import Overlay, are_drawn_together
from curvewright.project.dataset import Dataset
from curvewright.project.fingerprints import current_result
from curvewright.wording import summary
from curvewright.wording.finished import Finished
from curvewright.wording.peak_text import peak_rows, tabled_parameters

_MOST_QUALITIES = 4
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
    quality, others, partners = _quality(result), [], []
    members = [(each.name, each.dataset) for each in overlay.partners] if overlay else []
    for title, each in (*members, *((each.member.name, each) for each in pieces)):
        if (found := current_result(each)) and not found.failed:
            shared = found.joint.shared if found.joint and each.place == dataset.place else ()
            entries = [it for it in Finished("", each, found).parameters if it.name not in shared]
            is_alike = in_x(found.model) == in_x(result.model)
            model = None if is_alike else summary.model_shown(each, found)
            partners.append(Partner(title, model, entries))
            if not shared:
                others.append(f"{title}: {summary.goodness_with_p(found)}")
    if others:
        quality[:1] = f"{name}: {quality[0]}", *others
    whole = Summary(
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
    is_table = not pieces and not result.failed and are_drawn_together(dataset)
    return _with_a_row_for_each(whole, fit, overlay) if overlay and is_table else whole


def _with_a_row_for_each(whole: Summary, fit: Finished, overlay: Overlay) -> Summary:
    """Curves of one model are equals. What they all have in common is said once, above them."""
    fits = {
        it.index: Finished(it.name, it.dataset, it.result) for it in overlay.partners if it.result
    }
    fits = dict(sorted({**fits, overlay.active: fit}.items()))
    found = [{it.name: it for it in (*each.parameters, *each.derived)} for each in fits.values()]
    if len(fits) < 2 or any(
        each.model or it.keys() != found[0].keys() for each in whole.partners for it in found
    ):
        return whole
    own = [
        name
        for name in found[0]
        if len({each[name].value for each in found}) > 1
        if not fit.dataset.model.parameter(name).constant
    ]
    is_common = {name for name in found[0] if len({each[name].value for each in found}) == 1}
    rows = [
        Partner(it.name, None, [each[n] for n in own])
        for it, each in zip(fits.values(), found, strict=True)
    ]
    is_short = fit.result.joint or len(fits) <= _MOST_QUALITIES
    return replace(
        whole,
        name="",
        parameters=[each for each in whole.parameters if each.name in is_common],
        derived=[each for each in whole.derived if each.name in is_common],
        peaks=[],
        partners=rows if own else [],
        quality=whole.quality if is_short else whole.quality[len(fits) :],
    )


def _quality(result: FitResult) -> list[str]:
    quality = [summary.goodness_with_p(result)]
    if result.joint is not None:
        quality.append(summary.sharing_text(result.joint))
    if not result.failed and result.error_source in _ERROR_NOTES:
        quality.append(_ERROR_NOTES[result.error_source])
    return [*quality, *filter(None, [summary.held_out_text(result)])]
