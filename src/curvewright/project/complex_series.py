"""A table's imaginary part or phase is fitted whenever the model is complex, and only then."""

from dataclasses import replace
from functools import lru_cache

from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.models import catalogue
from curvewright.models.measured import COMPLEX
from curvewright.project.state import FitSetup, Member, Series

SECOND_PARTS = (Role.IMAGINARY, Role.PHASE)


def second_part(series: Series) -> dict[str, Role]:
    return {name: role for name, role in series.roles.items() if role in SECOND_PARTS}


def as_modelled(setup: FitSetup) -> FitSetup:
    """With ``Series.is_complex`` as each member's formula has it."""

    def followed(member: Member) -> Member:
        series, formula = member.series, member.formula
        if is_complex := bool(second_part(series)):
            formula = setup.model.formula if formula is None else formula
            found = _is_complex(formula, tuple(series.named(Role.X)))
            is_complex = series.is_complex if found is None else found
        if is_complex == series.is_complex:
            return member
        return replace(member, series=replace(series, is_complex=is_complex))

    members = tuple(map(followed, setup.members))
    return setup if members == setup.members else replace(setup, members=members)


@lru_cache(maxsize=64)
def _is_complex(formula: str, variables: tuple[str, ...]) -> bool | None:
    """None for a formula with a mistake, which leaves things as they are."""
    if not formula.strip():
        return False
    for measured in (replace(COMPLEX, names=COMPLEX.names[:1]), COMPLEX):
        try:
            catalogue.resolve(formula, variables or ["x"], measured=measured)
        except InputError:
            continue
        return measured.is_complex
    return None
