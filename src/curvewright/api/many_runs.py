"""``curvewright.fit_global`` and ``curvewright.fit_files``: many data sets, together or apart."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from curvewright.analysis.histogram import bin_width_of
from curvewright.api import arguments
from curvewright.cli import batch_command
from curvewright.errors import InputError
from curvewright.fitting.member_results import GlobalResult
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import FitError
from curvewright.fitting.run import run
from curvewright.models import catalogue
from curvewright.project.batch import sources
from curvewright.project.batch.running import fit_each
from curvewright.project.state import BatchRow

_OF_POINTS = (
    *("sigma_x", "covariance", "noise", "trials", "tolerances"),
    *("shared_offset", "shared_scale", "percent", "sigma_of_curve", "sigma_minus"),
    *("sd", "replicates", "xy_correlation", "bin_width"),
)
_OF_PARAMETERS = ("start", "fixed", "limits", "ties", "constraints")
_OF_METHOD = ("solver", "learning_rate", "rescale_errors", "loss", "weights")


def fit_global(
    model: str,
    datasets: Iterable[Any] | Mapping[str, Any],
    shared: str | Sequence[str],
    **options: Any,
) -> GlobalResult:
    """Fits one model to several data sets at once, with no starting values.

    Parameters
    ----------
    datasets
        A list, or a mapping by name. Each is ``(x, y)``, ``(x, y, sigma)``, or a mapping with the
        keys ``x`` and ``y`` and any option that is its own, such as ``sigma`` or ``fixed``.
    shared
        The parameters that have one value for all. Every other has one for each data set.
    options
        Those of ``fit``, for every data set, other than penalties, held-out points and folds.
    """
    model = arguments.formula_from(model)
    numbered = ((f"data set {number}", each) for number, each in enumerate(datasets, 1))
    names = (shared,) if isinstance(shared, str) else tuple(shared)
    requests: dict[str, FitRequest] = {}
    for name, given in datasets.items() if isinstance(datasets, Mapping) else numbered:
        try:
            merged = _merged(options, given)
            own = arguments.formula_from(merged.get("model", model))
            requests[str(name)] = request = _request(own, names, merged)
        except FitError as error:
            raise error.about(str(name)) from error
        if own == model and catalogue.depends_on_data(model):
            model = request.model.text  # Shared coefficients need one polynomial basis.
    return run(requests, together=True)


def _merged(options: Mapping[str, Any], given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        given = dict(zip(("x", "y", "sigma", "more"), given, strict=False))
    if "more" in given or not {"x", "y"} <= set(given):
        raise FitError("Give it as (x, y), as (x, y, sigma), or as a mapping with x and y.")
    merged = {**options, **given}
    known = {
        "model",
        "x",
        "y",
        "sigma",
        "x_unit",
        "y_unit",
        *_OF_POINTS,
        *_OF_PARAMETERS,
        *_OF_METHOD,
    }
    if unknown := sorted(set(merged) - known):
        raise FitError(f"A global fit has no option “{unknown[0]}”.")
    common, own = (
        arguments.settings_from(*map(each.get, _OF_PARAMETERS)) for each in (options, given)
    )
    return merged | {key: common[key] | own[key] for key in _OF_PARAMETERS}


def _request(model: str, shared: tuple[str, ...], given: Mapping[str, Any]) -> FitRequest:
    def chosen(*keys: str) -> dict[str, Any]:
        return {key: given[key] for key in keys if key in given}

    y = arguments.column_from("y", given["y"])
    variables = arguments.columns_from("x", given["x"], len(y))
    errors = chosen(*_OF_POINTS)
    errors.setdefault("bin_width", bin_width_of(given["x"]))
    data = arguments.points_from(variables, y, given.get("sigma"), **errors)
    units = arguments.units_from(variables, given.get("x_unit", ""), given.get("y_unit", ""))
    resolved = catalogue.resolve(model, list(variables), data.x[0], units=units)
    return FitRequest(resolved, data, shared=shared, **chosen(*_OF_PARAMETERS, *_OF_METHOD))


def fit_files(
    model: str,
    paths: Iterable[str | PathLike[str]] | str | PathLike[str],
    *,
    x: str | Sequence[str] = (),
    y: str | None = None,
    sigma: str | float | None = None,
    fit_range: tuple[float | None, float | None] | None = None,
    start: Mapping[str, float] | None = None,
    fixed: Mapping[str, float] | None = None,
    limits: Mapping[str, tuple[float | None, float | None]] | None = None,
    solver: str = "auto",
    workers: int | None = 1,
) -> list[BatchRow]:
    """Fits each file, or each file of a folder, on its own, as ``curvewright batch`` does.

    ``x``, ``y`` and ``sigma`` name columns, and ``sigma`` may also be a number or ``"5%"``. A file
    that cannot be fitted gets a row with an empty ``status``, and its reason as the ``message``.

    ``workers=None`` uses all cores. Each worker imports the calling script, which must therefore
    keep its work under ``if __name__ == "__main__":``.
    """
    if workers is not None and workers < 1:
        raise InputError("workers must be 1 or more, or None for all cores.")

    def interval(ends: tuple[float | None, float | None]) -> str:
        return ":".join("" if end is None else repr(float(end)) for end in ends)

    settings = arguments.settings_from(start, fixed, limits)
    words = [f"--model={arguments.formula_from(model)}", f"--solver={solver}"]
    words += [f"--x={name}" for name in ([x] if isinstance(x, str) else x)]
    words += [f"--{key}={it}" for key, it in (("y", y), ("sigma", sigma)) if it is not None]
    words += [f"--range={interval(fit_range)}"] if fit_range else []
    for key, values in (("start", settings["start"]), ("fix", settings["fixed"])):
        words += [f"--{key}={name}={value!r}" for name, value in values.items()]
    words += [f"--limit={name}={interval(ends)}" for name, ends in settings["limits"].items()]
    found = sources.file_sources(map(Path, [paths] if isinstance(paths, str | PathLike) else paths))
    rows = dict(fit_each(batch_command.preparer(words), found, workers))
    return [rows[index] for index in sorted(rows)]
