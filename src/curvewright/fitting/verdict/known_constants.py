"""The remedy for a fit that is undetermined because a physical constant was left free."""

from collections.abc import Collection

from curvewright.fitting.result import Action, Remedy
from curvewright.models.model import Model
from curvewright.models.units.likely_constants import likely_constants, usual_unit
from curvewright.models.units.physical_constants import BY_NAME, values_of


def constants_remedy(model: Model, undetermined: Collection[str]) -> Remedy | None:
    units = {it: usual_unit(model, it) for it in likely_constants(model) if it in undetermined}
    if not units:
        return None
    values = {name: values_of(BY_NAME[name])[unit] for name, unit in units.items()}
    *others, last = units
    label = f"Set {last} to {values[last]:.4g} {units[last]}"
    if others:
        label = f"Set {', '.join(others)} and {last} to their known values"
    return Remedy(Action.FIX_PARAMETERS, label, values)
