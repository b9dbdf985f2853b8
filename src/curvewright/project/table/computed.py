"""Columns that follow from others by a formula, and the errors that they inherit."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from graphlib import CycleError, TopologicalSorter

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.roles import guess_sigmas
from curvewright.data.scales import DEGREES, STEPS, standard_spelling, unit_meant
from curvewright.data.table import Column, Role
from curvewright.data.units import difference_conversion
from curvewright.errors import InputError
from curvewright.models.expression import Node, call, parameter, transformed, variable
from curvewright.models.language.parser import parsed
from curvewright.models.language.rewriting import with_names
from curvewright.models.language.tokens import FormulaError, identifier
from curvewright.models.model import Model, parse_model
from curvewright.models.units.conversions import Units, titled
from curvewright.models.units.inference import parameter_units
from curvewright.project.dataset import Dataset
from curvewright.project.state import Computed, Series
from curvewright.project.table import fit_terms, layout
from curvewright.project.table.evaluation import (
    ROUNDING,
    SHARED,
    Evaluation,
    Formula,
    Shifts,
    is_exact,
    own_part,
    rows_of,
)
from curvewright.project.table.fit_terms import Split, Term
from curvewright.project.table.layout import SIGMA_ROLES

MAX_FORMULAS = 200
MAX_CHAIN = 50
"""Computed columns in a row, each using the one before."""


def _split(dataset: Dataset, text: str) -> tuple[Split, tuple[Column, ...]]:
    """With the columns that it is read with: the table's, and an empty one for each term."""
    columns, links = dataset.table.columns, dataset.sheet.links
    if not links:
        return Split(text, {}), columns
    found = fit_terms.split(text, tuple(links), tuple(column.name for column in columns))
    units = {name: fit_terms.unit_of(it, links[it.link]) for name, it in found.terms.items()}
    return found, (*columns, *(Column(name, np.empty(0), unit) for name, unit in units.items()))


def formula_of(dataset: Dataset, text: str) -> Model:
    """A model whose variables are the columns that the text uses. Raises ``FormulaError``.

    A cell such as ``I[1]`` is a variable of its own, so a column may be listed more than once.
    So is each term that uses a fit.
    """
    if not text.strip():
        raise FormulaError("Type a formula, such as 1/T or ln(I).", 0, len(text))
    (text, terms), columns = _split(dataset, text)
    for argument in (each for term in terms.values() for each in term.arguments):
        formula_of(dataset, argument)
    names = tuple(column.name for column in columns)
    spellings = [identifier(name) for name in names]
    model = parse_model(text, names, aliases=False)
    used = {spellings[index]: index for index in model.spellings.values()}
    for token in parsed(text, names, False).names:
        if token.text in model.parameters:
            alike = next((s for s in spellings if s.casefold() == token.text.casefold()), None)
            some = ", ".join(spellings[: min(12, len(dataset.table.columns))])
            hint = f"Did you mean {alike}?" if alike else f"There are {some}."
            raise token.error(f"There is no column “{token.text}”. {hint}", alike)
        if token.text in used and not columns[used[token.text]].is_numeric:
            raise token.error(f"“{token.text}” holds text, so a formula cannot use it.")
        if token.text in used and spellings.count(token.text) > 1:
            raise token.error(f"Two columns answer to “{token.text}”. Rename one of them.")
    return _with_used_variables(model)


def _in_units(dataset: Dataset, text: str, result: tuple[str, str]) -> Model:
    """With any conversion that its columns call for. ``result`` is a name and a unit."""
    used, ((text, _), columns) = formula_of(dataset, text).variables, _split(dataset, text)
    units = Units.of([titled(c) if c.name in used else ("", "") for c in columns], result)
    return parse_model(text, tuple(column.name for column in columns), False, units)


def _result_of(dataset: Dataset, name: str) -> tuple[str, str]:
    return name, dataset.table.columns[layout.names_of(dataset).index(name)].unit


def _formula(dataset: Dataset, text: str, result: tuple[str, str]) -> Formula:
    model = _with_used_variables(_in_units(dataset, text, result))
    terms = {n: it for n, it in _split(dataset, text)[0].terms.items() if n in model.variables}
    arguments = {name: tuple(_arguments(dataset, term)) for name, term in terms.items()}
    return Formula(model, terms, arguments)


def _arguments(dataset: Dataset, term: Term) -> Iterator[tuple[Formula, float]]:
    """A column in mV goes through a curve that was fitted in V."""
    units = fit_terms.argument_units(term, dataset.sheet.links[term.link])
    for text, wanted in zip(term.arguments, (*units, *[""] * len(term.arguments)), strict=False):
        own = implied_unit(dataset, text)
        factor = difference_conversion(own, wanted) if own and wanted else None
        yield _formula(dataset, text, ("", wanted)), factor or 1.0


def _evaluation(dataset: Dataset) -> Evaluation:
    @cache
    def formula_for(name: str) -> Formula:
        return _formula(dataset, dataset.computed[name].formula, _result_of(dataset, name))

    return Evaluation(dataset, given_sigmas(dataset), formula_for)


def conversion_note(dataset: Dataset, name: str) -> str:
    """What a column's formula converts, such as degrees or °C. Empty if nothing."""
    if not (how := dataset.computed.get(name)) or not how.formula:
        return ""
    return _in_units(dataset, how.formula, _result_of(dataset, name)).conversion.note


def terms_in(dataset: Dataset, text: str) -> list[Term]:
    """The parts of a formula that use a fit, with those within them."""
    outer = _split(dataset, text)[0].terms.values()
    inner = (each for term in outer for it in term.arguments for each in terms_in(dataset, it))
    return [*outer, *inner]


def terms_behind(dataset: Dataset, name: str) -> list[Term]:
    """Those of a column's formula, and of all that it is computed from."""
    if not dataset.sheet.links:
        return []
    recipes = map(dataset.computed.get, (name, *sorted(ancestors_of(dataset, name))))
    return [term for how in recipes if how for term in terms_in(dataset, how.formula)]


def _cells_in(dataset: Dataset, text: str) -> Iterator[tuple[str, int | None]]:
    """Each column that a formula reads, with the row if it names one."""
    model, terms = formula_of(dataset, text), _split(dataset, text)[0].terms
    for name, row in zip(model.variables, rows_of(model), strict=True):
        if name not in terms:
            yield name, row
    for argument in (each for term in terms.values() for each in term.arguments):
        yield from _cells_in(dataset, argument)


def with_name_changed(dataset: Dataset, text: str, old: str, new: str) -> str:
    """The formula, for a table in which one column has another name."""
    old, new = identifier(old), identifier(new)
    if terms_in(dataset, text):
        return fit_terms.with_column_renamed(text, tuple(dataset.sheet.links), old, new)
    return with_names(text, {old: new}, [*formula_of(dataset, text).spellings])


@lru_cache(maxsize=256)
def _with_used_variables(model: Model) -> Model:
    places = {name: variable(name, place) for place, name in enumerate(model.spellings)}
    tree = transformed(
        model.tree, lambda node: places[node.name] if node.op == "variable" else node
    )
    columns = tuple(model.variables[index] for index in model.spellings.values())
    return Model(model.text, columns, tree, model.subject)


def rows_needed(dataset: Dataset, formulas: Iterable[str] = ()) -> int:
    """The last row that the table's formulas, or these, name a cell of. 0 if they name none."""
    texts = [*formulas, *(how.formula for how in dataset.computed.values() if how.formula)]
    rows = (row for text in texts for _, row in _cells_in(dataset, text))
    return max((row + 1 for row in rows if row is not None), default=0)


def inputs_of(dataset: Dataset, name: str) -> tuple[str, ...]:
    """The columns that a column is computed from directly."""
    how = dataset.computed.get(name)
    if how is None:
        return ()
    if how.sigma_of:
        return (how.sigma_of,)
    return tuple(each for each, _ in _cells_in(dataset, how.formula))


def ancestors_of(dataset: Dataset, name: str) -> set[str]:
    found: set[str] = set()
    waiting = [name]
    while waiting:
        new = set(inputs_of(dataset, waiting.pop())) - found
        found |= new
        waiting += new
    return found


def given_sigmas(dataset: Dataset) -> dict[str, str]:
    """The column with each column's errors, where these are not propagated from others."""
    links = dict(dataset.sigmas)
    for role, sigma_role in SIGMA_ROLES.items():
        if (column := dataset.column(role)) and (sigma := dataset.column(sigma_role)):
            links[column.name] = sigma.name
    numeric = {column.name for column in dataset.table.columns if column.is_numeric}
    propagated = propagated_sigmas(dataset)
    return {
        name: sigma
        for name, sigma in links.items()
        if {name, sigma} <= numeric and propagated.get(name) != sigma
    }


def propagated_sigmas(dataset: Dataset) -> dict[str, str]:
    return {how.sigma_of: name for name, how in dataset.computed.items() if how.sigma_of}


def sigma_columns(dataset: Dataset) -> dict[str, str]:
    """The column that holds each column's errors, whether or not the two have a role.

    Errors that all the rows share weigh no point against another, and so take no role.
    """
    own = {n: it for n, it in propagated_sigmas(dataset).items() if not is_all_shared(dataset, n)}
    return sigmas_by_header(dataset) | own | dict(dataset.sigmas)


def sigmas_by_header(dataset: Dataset) -> dict[str, str]:
    names, taken = layout.names_of(dataset), {*dataset.computed, *dataset.sigmas.values()}
    pairs = ((names[own], names[sigma]) for own, sigma in guess_sigmas(dataset.table).items())
    return {
        own: sigma for own, sigma in pairs if own not in dataset.computed and sigma not in taken
    }


def implied_unit(dataset: Dataset, text: str, name: str = "") -> str:
    """Such as 1/K for ``1/T``. None is implied by ``T + 273.15``, which may be a conversion.

    Angles and temperatures keep theirs where they can, since later formulas depend on it.
    """
    written = formula_of(dataset, text)
    if not written.variables or unit_meant(name or written.subject):
        return ""
    model = _with_used_variables(_in_units(dataset, text, ("", "")))
    units = {each.name: each.unit or unit_meant(each.name) for each in _split(dataset, text)[1]}
    probe = Model(text, model.variables, call("div", model.tree, parameter("unit_")), "")
    found = parameter_units(probe, [units[each] or None for each in model.variables], "")["unit_"]
    scale = standard_spelling(found)
    if scale in STEPS and len(model.variables) > 1:
        # A mean of temperatures moves with them, and a difference does not.
        at = [np.zeros(1)] * len(model.variables)
        gain = sum(model.slope(at, (), index)[0] for index in range(len(at)))
        return STEPS[scale] if abs(gain) < ROUNDING else found if np.isclose(gain, 1) else ""
    return found if scale == DEGREES or not _has_constant(written.tree) else ""


def _has_constant(node: Node) -> bool:
    if node.op == "number":
        return node.value != 1
    return any(map(_has_constant, node.args[:1] if node.op == "pow" else node.args))


def frozen(dataset: Dataset, names: Collection[str]) -> Dataset:
    """These columns, and their errors, keep their values as if they had been typed."""
    errors = {name: sigma for name, sigma in propagated_sigmas(dataset).items() if name in names}
    gone = {*names, *errors.values()}
    return dataset.with_sheet(
        computed={name: how for name, how in dataset.computed.items() if name not in gone},
        sigmas={**errors, **dataset.sigmas},
    )


def without_columns(dataset: Dataset, names: Collection[str]) -> Dataset:
    """A column that was computed from one of these keeps its values."""
    gone = {*names, *(s for name, s in propagated_sigmas(dataset).items() if name in names)}
    orphans = [name for name in dataset.computed if gone.intersection(inputs_of(dataset, name))]
    dataset = frozen(dataset, orphans)
    return layout.with_columns(dataset, [c for c in dataset.table.columns if c.name not in gone])


def refreshed(dataset: Dataset, changed: Collection[str] | None = None) -> Dataset:
    """With every computed column up to date. ``changed`` names the only columns edited."""
    if not dataset.computed:
        return dataset
    if changed is not None:
        used = {each for name in dataset.computed for each in inputs_of(dataset, name)}
        if used.union(given_sigmas(dataset).values()).isdisjoint(changed):
            return dataset
    _check_chains(dataset)
    dataset = _with_sigma_columns(dataset)
    evaluation = _evaluation(dataset)
    units = {column.name: column.unit for column in dataset.table.columns}
    for index, column in enumerate(dataset.table.columns):
        if how := dataset.computed.get(column.name):
            values, unit = evaluation.values(column.name), units[how.sigma_of or column.name]
            same = np.array_equal(values.view(np.int64), column.values.view(np.int64))
            if not same or unit != column.unit:
                dataset = layout.with_column(dataset, index, Column(column.name, values, unit))
    return dataset


def with_rows_moved(dataset: Dataset) -> Dataset:
    """After a sort or a deletion, which only a formula that names a cell can notice."""
    return refreshed(dataset) if rows_needed(dataset) else dataset


def shared_sources(dataset: Dataset) -> set[str]:
    """The measured columns whose errors are in both X and Y, as those of I are in U/I against I."""
    x, y = dataset.column(Role.X), dataset.column(Role.Y)
    if not (dataset.computed and x and y):
        return set()
    across, up = ({each.name, *ancestors_of(dataset, each.name)} for each in (x, y))
    return across & up & set(given_sigmas(dataset))


def xy_correlation(dataset: Dataset) -> Floats:
    """Between the errors of X and of Y, in each row. Raises ``InputError``."""
    evaluation = _evaluation(dataset)
    x, y = (dataset.columns(role)[0].name for role in (Role.X, Role.Y))
    with np.errstate(all="ignore"):
        across, up = own_part(evaluation.shifts_of(x)), own_part(evaluation.shifts_of(y))
        sigma_x, sigma_y = evaluation.sigma(x, own=True), evaluation.sigma(y, own=True)
        shares = (across[each] / sigma_x * (up[each] / sigma_y) for each in across if each in up)
        return np.nan_to_num(sum(shares, np.zeros(len(sigma_x)))).clip(-1, 1)


def is_all_shared(dataset: Dataset, name: str) -> bool:
    """Whether a column's only errors are those of fits, which its rows have in common."""
    terms = terms_behind(dataset, name)
    ancestors = ancestors_of(dataset, name) if terms else set()
    if not terms or not ancestors.isdisjoint(given_sigmas(dataset)):
        return False
    if not any(it.is_inverse and dataset.sheet.links[it.link].sources for it in terms):
        return True
    # A reading that the inverse converts has the scatter of the fitted points.
    typed = ancestors.difference(dataset.computed)
    return all(is_exact(it.values) for it in dataset.table.columns if it.name in typed)


def own_sigma(dataset: Dataset, name: str) -> Floats:
    """The errors of a computed column, without what its rows have in common through a fit."""
    with np.errstate(all="ignore"):
        return _evaluation(dataset).sigma(name, own=True)


def shifts_of(dataset: Dataset, name: str) -> Shifts:
    """How far the column moves with each error behind it."""
    with np.errstate(all="ignore"):
        return _evaluation(dataset).shifts_of(name)


def shared_shifts(dataset: Dataset, name: str) -> dict[str, Floats]:
    """How far the column moves with each independent error of the fits behind it."""
    if not (terms_behind(dataset, name) and dataset.computed[name].carries_errors):
        return {}
    shifts = shifts_of(dataset, name).items()
    return {source: shift for (source, row), shift in shifts if row == SHARED}


def _check_chains(dataset: Dataset) -> None:
    inputs = {name: inputs_of(dataset, name) for name in dataset.computed}
    try:
        order = [name for name in TopologicalSorter(inputs).static_order() if name in inputs]
    except CycleError as error:
        raise InputError(f"“{error.args[1][0]}” would be computed from itself.") from error
    lengths: dict[str, int] = {}
    for name in order:
        before = max((lengths.get(each, 0) for each in inputs[name]), default=0)
        lengths[name] = before + 1 if dataset.computed[name].formula else before
        if lengths[name] > MAX_CHAIN:
            raise InputError(
                f"At most {MAX_CHAIN} computed columns can build on one another, "
                f"and “{name}” would be one more."
            )


def with_conversions(dataset: Dataset) -> Dataset:
    """A project of version 0.2.0 holds columns that were computed with no regard to units."""
    if not any(conversion_note(dataset, name) for name in dataset.computed):
        return dataset
    return refreshed(dataset)


def _with_sigma_columns(dataset: Dataset) -> Dataset:
    """Adds a column of errors to each computed column that inherits some, and drops the others."""
    given, present = given_sigmas(dataset), propagated_sigmas(dataset)

    def inherits(name: str) -> bool:
        links = (dataset.sheet.links[term.link] for term in terms_behind(dataset, name))
        return not ancestors_of(dataset, name).isdisjoint(given) or any(it.sources for it in links)

    recipes = dataset.computed.items()
    heirs = [name for name, how in recipes if how.formula and how.carries_errors and inherits(name)]
    if needless := [sigma for name, sigma in present.items() if name not in heirs]:
        return _with_sigma_columns(without_columns(dataset, needless))
    for name in heirs:
        if name in (*present, *given, *given.values()):
            continue
        names = layout.names_of(dataset)
        index, sigma = names.index(name), layout.free_name(f"σ({name})", names)
        dataset = layout.with_empty_columns(dataset, index + 1, [(sigma, "")])
        dataset = dataset.with_sheet(computed={**dataset.computed, sigma: Computed(sigma_of=name)})
        if not is_all_shared(dataset, name):
            dataset = dataset.with_each_series(partial(_with_sigma_role, name, sigma))
    return dataset


def _with_sigma_role(name: str, sigma: str, series: Series) -> Series:
    """Where the column is its Y or its only X, and has no errors yet."""
    for axis, role in SIGMA_ROLES.items():
        if series.named(axis) == [name] and not series.named(role):
            return replace(series, roles={**series.roles, sigma: role})
    return series
