"""A fit as plain data. Each member becomes a request here, whoever has described it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from curvewright.arrays import Floats, Mask
from curvewright.fitting import holdout
from curvewright.fitting.complex_points import COMPLEX_WEIGHTS, check_sign, check_units, prepared
from curvewright.fitting.observations import Noise, Observations, observe
from curvewright.fitting.request import DEFAULT_LEARNING_RATE, FitRequest, Penalty
from curvewright.fitting.result import FitError, about_member
from curvewright.models import catalogue, log_doses
from curvewright.models.measured import NOTHING_MEASURED, Measured, Part
from curvewright.models.model import Model
from curvewright.models.operators.outputs import OUTPUT
from curvewright.models.units.conversions import NO_UNITS, Units

if TYPE_CHECKING:
    from curvewright.fitting.linear_map import LinearMap

Points = tuple[Observations, Observations | None]
"""Those that the fit sees, and those that are held out."""


class ErrorSpec(NamedTuple):
    """The arguments of ``curvewright.fit`` with these names. An array has a value for each row."""

    sigma: Floats | None = None
    percent: Floats | None = None
    sigma_of_curve: bool = False
    sigma_minus: Floats | None = None
    sd: Floats | None = None
    replicates: Floats | None = None
    tolerances: bool = False
    covariance: "Floats | LinearMap | None" = None
    noise: Noise = Noise.GAUSSIAN
    trials: Floats | None = None
    sigma_x: Floats | None = None
    xy_correlation: Floats | None = None
    bin_width: float = 0.0
    shared_offset: float = 0.0
    shared_scale: float = 0.0
    shared_x: Floats | None = None
    shared_y: Floats | None = None
    shared_dof: float = math.inf
    shared_like: Floats | None = None
    weights: str | None = None
    """This one and the rest describe the cost, and not the points."""
    loss: str | None = None
    rescale_errors: bool = False


_NO_ERRORS = ErrorSpec()
_OF_OBSERVE = tuple(
    "relative" if name == "tolerances" else name
    for name in ErrorSpec._fields[: ErrorSpec._fields.index("weights")]
)


class ParameterSpec(NamedTuple):
    """Each by parameter, as in ``FitRequest``."""

    start: Mapping[str, float] = {}
    fixed: Mapping[str, float] = {}
    limits: Mapping[str, tuple[float, float]] = {}
    ties: Mapping[str, str] = {}
    constraints: Mapping[str, tuple[float, float]] = {}


class MemberSpec(NamedTuple):
    """One series of data, and what describes it."""

    name: str
    formula: str
    """Or a name from the catalogue."""
    variables: Mapping[str, Floats]
    y: Floats
    units: Units = NO_UNITS
    errors: ErrorSpec = _NO_ERRORS
    parameters: ParameterSpec = ParameterSpec()
    keep: Mask | None = None
    """The rows to fit, or None for all."""
    hold_out: float = 0.0
    """The share of those to test the fit on, which ``seed`` draws."""
    seed: int = 0
    points: Points | None = None
    """Those of ``points_of``, where they are known already."""
    y_names: tuple[str, ...] = ()
    """Of the replicates or outputs that stand end to end in ``y``, if it is made of such."""
    measured: Measured = NOTHING_MEASURED


class Method(NamedTuple):
    solver: str = "auto"
    learning_rate: float = DEFAULT_LEARNING_RATE
    penalty: Penalty | None = None


class FitSpec(NamedTuple):
    members: tuple[MemberSpec, ...]
    """Each with a name of its own."""
    shared: tuple[str, ...] = ()
    """Parameters with one value in all the members that have them. With none, they are apart."""
    method: Method = Method()


def end_to_end(columns: Mapping[str, MemberSpec], outputs: Sequence[str] = ()) -> MemberSpec:
    """One member for several columns of y at the same x, which have the same kind of errors.

    With several ``outputs``, a last variable has each point's. Other columns are of the first.
    """
    first, *others = parts = list(columns.values())
    if not others:
        return first
    if isinstance(first.errors.covariance, np.ndarray):
        raise FitError("A covariance matrix belongs to one column, and this fit has several.")

    def joined(values: Sequence[Any]) -> Any:
        if not any(hasattr(each, "__len__") and not isinstance(each, str) for each in values):
            return values[0]
        if lacking := [name for name, each in zip(columns, values, strict=True) if each is None]:
            having = next(name for name in columns if name not in lacking)
            raise FitError(
                f"{having} has errors and {lacking[0]} has none of that kind, so they cannot be "
                "weighed against each other. Give errors to all of them, or fit without any."
            )
        if not isinstance(values[0], np.ndarray):
            from curvewright.fitting.linear_map import from_several

            return from_several(values, end_to_end=True)
        if all(each.strides == (0,) and each.size and each[0] == values[0][0] for each in values):
            return np.broadcast_to(values[0][0], sum(map(len, values)))
        return np.concatenate(values)

    variables = {name: joined([it.variables[name] for it in parts]) for name in first.variables}
    if outputs[1:]:
        numbers = [outputs.index(name) if name in outputs else 0 for name in columns]
        variables[OUTPUT] = np.repeat(np.array(numbers, float), len(first.y))
    further = tuple(it.units.y for name, it in columns.items() if name in outputs[1:])
    return first._replace(
        variables=variables,
        units=replace(first.units, further=further) if any(further) else first.units,
        y=np.concatenate([each.y for each in parts]),
        errors=ErrorSpec(*map(joined, zip(*(each.errors for each in parts), strict=True))),
        keep=joined([each.keep for each in parts]),
        y_names=tuple(columns),
    )


@contextmanager
def noting(refusals: dict[str, str] | None, name: str, **about: bool) -> Iterator[None]:
    """Notes why a member cannot be fitted, so that the others can. Without ``refusals``, raises."""
    with about_member(name, **about):
        try:
            yield
        except FitError as error:
            if refusals is None:
                raise
            refusals[name] = str(error)


def resolve(
    spec: FitSpec, watched: str | None = None, refusals: dict[str, str] | None = None
) -> dict[str, FitRequest]:
    """What ``run`` takes. Raises ``InputError``, which names the member if there are several.

    ``watched`` names the one on show, if any is. See ``noting`` for ``refusals``.
    """
    requests: dict[str, FitRequest] = {}
    for member in spec.members:
        if member.name in requests:
            raise FitError(f"Two data sets are called “{member.name}”. Rename one of them.")
        is_watched = watched in (None, member.name)
        with noting(refusals, member.name, is_only=len(spec.members) == 1, is_watched=is_watched):
            requests[member.name] = request_of(member, spec.shared, spec.method)
    models: dict[str, Model] = {}
    # A named polynomial suits itself to each x, but shared coefficients need the same terms.
    for member in spec.members if spec.shared else ():
        if member.name in requests and catalogue.depends_on_data(member.formula):
            model = models.setdefault(member.formula, requests[member.name].model)
            requests[member.name] = replace(requests[member.name], model=model)
    return requests


def request_of(member: MemberSpec, shared: tuple[str, ...], method: Method) -> FitRequest:
    data, held_out = member.points or points_of(member)
    x, errors, settings = next(iter(member.variables.values())), member.errors, member.parameters
    if member.keep is not None and catalogue.depends_on_data(member.formula):
        x = x[member.keep]
    is_penalised = method.penalty is not None
    model = catalogue.resolve(
        member.formula,
        [name for name in member.variables if name != OUTPUT],
        x,
        penalised=is_penalised,
        units=member.units,
        measured=member.measured,
    )
    check_sign(model, data)
    log_doses.require_doses(model, data.x[0])
    catalogue.require_constants(model, {*settings.fixed, *settings.ties, *settings.constraints})
    return FitRequest(
        model,
        data,
        start=settings.start,
        fixed=settings.fixed,
        limits=settings.limits,
        ties=settings.ties,
        constraints=settings.constraints,
        solver=method.solver,
        learning_rate=method.learning_rate,
        penalty=method.penalty,
        rescale_errors=errors.rescale_errors,
        loss=errors.loss,
        weights=None if errors.weights in COMPLEX_WEIGHTS else errors.weights,
        held_out=held_out,
        shared=shared,
    )


def points_of(member: MemberSpec) -> Points:
    given = zip(_OF_OBSERVE, member.errors, _NO_ERRORS, strict=False)
    errors: dict[str, Any] = {name: it for name, it, default in given if it is not default}
    x = tuple(member.variables.values())
    check_units(member.measured, member.units)
    y, errors = prepared(
        member.measured, member.formula, x, member.y, errors, member.errors.weights
    )
    data = observe(x, y, keep=member.keep, y_names=member.y_names, **errors)
    if OUTPUT in member.variables:
        data = replace(data, has_outputs=True)
        # The real and the imaginary part of one quantity are alike in their noise.
        if data.has_no_errors and not (
            member.measured.is_complex and Part.REAL in member.measured.parts
        ):
            if data.sigma_x is not None:
                raise FitError(
                    "With several outputs, errors in x need errors in y to be weighed against. "
                    "Give each output its errors, or fit without those of x."
                )
            data = data.with_own_scatters(int(member.variables[OUTPUT].max()) + 1)
    if not member.hold_out:
        return data, None
    usable = np.zeros(len(member.y), bool)
    usable[slice(None) if data.rows is None else data.rows] = True
    # The outputs of one row are held out together.
    count = len(member.y_names) if data.has_outputs else 1
    held = holdout.drawn_from(usable[: len(usable) // count], member.hold_out, member.seed)
    return holdout.split(data, np.tile(held, count))
