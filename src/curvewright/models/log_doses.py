"""A model of the dose, on data whose x is the dose's logarithm.

``(x/IC50)^n`` fits such data well enough, with a negative IC50 and a Hill slope of 18.
"""

import re

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.curves import CONCENTRATION
from curvewright.errors import InputError
from curvewright.models import catalogue
from curvewright.models.catalogue import Entry, baselines
from curvewright.models.model import Model

_LOGARITHM = re.compile(r"(?i)(?:log(?:10|₁₀)?|lg)(?:[ _(\[]|dose|conc|(?-i:[A-Z])).*")


def _twin(entry: Entry) -> Entry | None:
    name = f"log-{entry.name.removesuffix(baselines.SUFFIX)}"
    twins = (each for each in catalogue.built_in() if each.name == name)
    return next((each for each in twins if "log dose" in each.title), None)


def _is_negative(x: Floats) -> bool:
    """One such value may be a mistake, or stand for the control."""
    return len(np.unique(x[x < 0])) > 1


def is_log_dose(name: str, unit: str) -> bool:
    """The M of ``log[Drug] (M)`` is the unit of the dose, and not of its logarithm."""
    return bool(_LOGARITHM.fullmatch(name) and CONCENTRATION.fullmatch(unit))


def suited_to(entry: Entry, x: Floats, name: str) -> Entry:
    """The form for a log dose, if the values or the name of x show it to be one."""
    twin = _twin(entry)
    return twin if twin and (_is_negative(x) or _LOGARITHM.fullmatch(name)) else entry


def require_doses(model: Model, x: Floats) -> None:
    if model.tree is not model.written:  # A temperature below 0 °C is positive in kelvin.
        return
    if (entry := catalogue.entry_of(model)) and (twin := _twin(entry)) and _is_negative(x):
        raise InputError(
            "A dose cannot be negative. If x is its logarithm, choose the model "
            f"“{twin.title}”, which is {twin.name} for short."
        )
