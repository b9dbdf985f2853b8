"""What else can be drawn of a model: the states and helpers that no column holds, and its start."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from curvewright.models.expression import Node, variable
from curvewright.models.language.dynamics import System
from curvewright.models.language.parser import Parsed
from curvewright.models.language.rewriting import reading_of
from curvewright.models.language.tokens import FormulaError, identifier
from curvewright.models.model import Model
from curvewright.models.units.conversions import Units


class Unobserved(NamedTuple):
    model: Model
    """With the parameters of the whole."""
    alike: frozenset[str]
    """The names that must have its unit, its own among them."""


@lru_cache(maxsize=64)
def unobserved_in(model: Model) -> Mapping[str, Unobserved]:
    """Those that the fitted parameters fix. A plain formula has none."""
    if model.measured.is_complex or (reading := _reading(model)) is None:
        return {}
    system, found = reading.system, {}
    fitted = {model.subject, *map(identifier, model.outputs)}
    families = _families(system) if system else {}
    for name, tree in reading.named.items() if system or model.outputs else ():
        alike = families.get(tree.name if tree.op == "variable" else name, frozenset()) | {name}
        tree = system.solved([tree], variable(model.variables[0], 0))[0] if system else tree
        is_known = {*tree.parameters} <= {*model.parameters}
        if name not in fitted and tree.varies and is_known and not tree.is_complex:
            own = Model(
                model.text, model.variables, tree, name, model.parameters, Units(model.units.x)
            )
            found[name] = Unobserved(own, alike)
    return found


@lru_cache(maxsize=64)
def start_of(model: Model) -> Model | None:
    """The x of the initial values of its rate equations, which may depend on the parameters."""
    if (reading := _reading(model)) is None or reading.system is None:
        return None
    return Model(model.text, model.variables, reading.system.start, "", model.parameters)


def _reading(model: Model) -> Parsed | None:
    if not model.operators or len(model.variables) != 1:
        return None
    try:
        return reading_of(model)
    except FormulaError:
        return None


def _families(system: System) -> dict[str, frozenset[str]]:
    """What flows out of one state and into another shows that the two have one unit."""
    holders: dict[frozenset[Node], set[str]] = {}
    for state, rate in system.rates.items():
        for flow in _flows(rate):
            holders.setdefault(flow, set()).add(state.name)
    families: dict[str, frozenset[str]] = {}
    for names in holders.values():
        family = frozenset(names).union(*(families.get(name, ()) for name in names))
        families |= dict.fromkeys(family, family)
    return families


def _flows(rate: Node) -> Iterator[frozenset[Node]]:
    """The factors of each of its terms, without signs and numbers."""
    factors = [*_factors(rate)]
    if len(factors) == 1 and factors[0].op == "add":
        for term in factors[0].args:
            yield from _flows(term)
    elif any(each.varies for each in factors):
        yield frozenset(factors)


def _factors(term: Node) -> Iterator[Node]:
    if term.op in ("mul", "neg"):
        for each in term.args:
            yield from _factors(each)
    elif term.op != "number":
        yield term
