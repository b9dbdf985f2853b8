"""Columns that follow from others by a formula, and the errors that they inherit."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial, reduce
from graphlib import CycleError, TopologicalSorter

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.roles import guess_sigmas
from curvewright.data.scales import DEGREES, STEPS, standard_spelling, unit_meant
from curvewright.data.table import Column, Role
from curvewright.data.uncertainties import both_sides, checked_scale
from curvewright.errors import InputError
from curvewright.models.expression import Node, call, parameter, transformed, variable
from curvewright.models.language.names import row_of
from curvewright.models.language.parser import parsed
from curvewright.models.language.tokens import FormulaError, identifier
from curvewright.models.model import Model, blocks, parse_model
from curvewright.models.units.conversions import Units, titled
from curvewright.models.units.inference import parameter_units
from curvewright.project.dataset import Dataset
from curvewright.project.state import Computed, Series
from curvewright.project.table import layout
from curvewright.project.table.layout import SIGMA_ROLES

MAX_FORMULAS = 200
MAX_CHAIN = 50
"""Computed columns in a row, each using the one before."""
_ROUNDING = 1e-12
"""What is left of two shifts that cancel, as a share of either."""

_Source = tuple[str, int | None]
"""A measured column, and the row of one cell in it. None stands for each value's own row."""


def formula_of(dataset: Dataset, text: str) -> Model:
    """A model whose variables are the columns that the text uses. Raises ``FormulaError``.

    A cell such as ``I[1]`` is a variable of its own, so a column may be listed more than once.
    """
    if not text.strip():
        raise FormulaError("Type a formula, such as 1/T or ln(I).", 0, len(text))
    columns = dataset.table.columns
    names = tuple(column.name for column in columns)
    spellings = [identifier(name) for name in names]
    model = parse_model(text, names, aliases=False)
    used = {spellings[index]: index for index in model.spellings.values()}
    for token in parsed(text, names, False).names:
        if token.text in model.parameters:
            alike = next((s for s in spellings if s.casefold() == token.text.casefold()), None)
            hint = f"Did you mean {alike}?" if alike else f"There are {', '.join(spellings[:12])}."
            raise token.error(f"There is no column “{token.text}”. {hint}", alike)
        if token.text in used and not columns[used[token.text]].is_numeric:
            raise token.error(f"“{token.text}” holds text, so a formula cannot use it.")
        if token.text in used and spellings.count(token.text) > 1:
            raise token.error(f"Two columns answer to “{token.text}”. Rename one of them.")
    return _with_used_variables(model)


def _in_units(dataset: Dataset, text: str, result: tuple[str, str]) -> Model:
    """With any conversion that its columns call for. ``result`` is a name and a unit."""
    used, columns = formula_of(dataset, text).variables, dataset.table.columns
    units = Units.of([titled(c) if c.name in used else ("", "") for c in columns], result)
    return parse_model(text, tuple(column.name for column in columns), False, units)


def _formula_for(dataset: Dataset, name: str) -> Model:
    column = dataset.table.columns[layout.names_of(dataset).index(name)]
    return _in_units(dataset, dataset.computed[name].formula, (name, column.unit))


def conversion_note(dataset: Dataset, name: str) -> str:
    """What a column's formula converts, such as degrees or °C. Empty if nothing."""
    how = dataset.computed.get(name)
    return _formula_for(dataset, name).conversion.note if how and how.formula else ""


@lru_cache(maxsize=256)
def _with_used_variables(model: Model) -> Model:
    places = {name: variable(name, place) for place, name in enumerate(model.spellings)}
    tree = transformed(
        model.tree, lambda node: places[node.name] if node.op == "variable" else node
    )
    columns = tuple(model.variables[index] for index in model.spellings.values())
    return Model(model.text, columns, tree, model.subject)


def _rows_of(model: Model) -> list[int | None]:
    """For each variable, the row of its cell, or None for the whole column."""
    rows = {place: row_of(name) for name, place in model.spellings.items()}
    return [rows.get(place) for place in range(len(model.variables))]


def rows_needed(dataset: Dataset, formulas: Iterable[str] = ()) -> int:
    """The last row that the table's formulas, or these, name a cell of. 0 if they name none."""
    texts = [*formulas, *(how.formula for how in dataset.computed.values() if how.formula)]
    rows = (row for text in texts for row in _rows_of(formula_of(dataset, text)))
    return max((row + 1 for row in rows if row is not None), default=0)


def inputs_of(dataset: Dataset, name: str) -> tuple[str, ...]:
    """The columns that a column is computed from directly."""
    how = dataset.computed.get(name)
    if how is None:
        return ()
    return (how.sigma_of,) if how.sigma_of else formula_of(dataset, how.formula).variables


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
    """The column that holds each column's errors, whether or not the two have a role."""
    return sigmas_by_header(dataset) | propagated_sigmas(dataset) | dict(dataset.sigmas)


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
    units = {each.name: each.unit or unit_meant(each.name) for each in dataset.table.columns}
    probe = Model(text, model.variables, call("div", model.tree, parameter("unit_")), "")
    found = parameter_units(probe, [units[each] or None for each in model.variables], "")["unit_"]
    scale = standard_spelling(found)
    if scale in STEPS and len(model.variables) > 1:
        # A mean of temperatures moves with them, and a difference does not.
        at = [np.zeros(1)] * len(model.variables)
        gain = sum(model.slope(at, (), index)[0] for index in range(len(at)))
        return STEPS[scale] if abs(gain) < _ROUNDING else found if np.isclose(gain, 1) else ""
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
    evaluation = _Evaluation(dataset)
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
    evaluation = _Evaluation(dataset)
    x, y = (dataset.columns(role)[0].name for role in (Role.X, Role.Y))
    with np.errstate(all="ignore"):
        across, up = evaluation.shifts_of(x), evaluation.shifts_of(y)
        sigma_x, sigma_y = evaluation.sigma(x), evaluation.sigma(y)
        shares = (across[each] / sigma_x * (up[each] / sigma_y) for each in across if each in up)
        return np.nan_to_num(sum(shares, np.zeros(len(sigma_x)))).clip(-1, 1)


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
    heirs = [
        name
        for name, how in dataset.computed.items()
        if how.formula and how.carries_errors and not ancestors_of(dataset, name).isdisjoint(given)
    ]
    if needless := [sigma for name, sigma in present.items() if name not in heirs]:
        return _with_sigma_columns(without_columns(dataset, needless))
    for name in heirs:
        if name in (*present, *given, *given.values()):
            continue
        names = layout.names_of(dataset)
        index, sigma = names.index(name), layout.free_name(f"σ({name})", names)
        dataset = layout.with_empty_columns(dataset, index + 1, [(sigma, "")])
        dataset = dataset.with_sheet(computed={**dataset.computed, sigma: Computed(sigma_of=name)})
        dataset = dataset.with_each_series(partial(_with_sigma_role, name, sigma))
    return dataset


def _with_sigma_role(name: str, sigma: str, series: Series) -> Series:
    """Where the column is its Y or its only X, and has no errors yet."""
    for axis, role in SIGMA_ROLES.items():
        if series.named(axis) == [name] and not series.named(role):
            return replace(series, roles={**series.roles, sigma: role})
    return series


class _Evaluation:
    """Works each column out once, after those that it needs."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._given = given_sigmas(dataset)
        self._columns = {column.name: column for column in dataset.table.columns}
        self._values = {
            column.name: column.values
            for column in dataset.table.columns
            if column.name not in dataset.computed
        }
        self._shifts: dict[str, dict[_Source, Floats]] = {}
        self._pending: list[str] = []

    def values(self, name: str) -> Floats:
        if name not in self._values:
            how = self._dataset.computed[name]
            with self._working_on(name):
                found = self.sigma(how.sigma_of) if how.sigma_of else self._evaluate(name)
            self._values[name] = found
        return self._values[name]

    @contextmanager
    def _working_on(self, name: str) -> Iterator[None]:
        if name in self._pending:
            raise InputError(f"“{name}” would be computed from itself.")
        self._pending.append(name)
        with np.errstate(all="ignore"):
            yield
        self._pending.pop()

    def _evaluate(self, name: str) -> Floats:
        """Empty where an input is, and where the formula has no value, as ln(0) has none."""
        model = _with_used_variables(_formula_for(self._dataset, name))
        inputs = self._inputs(model)
        values = np.empty(self._dataset.table.row_count)
        # Not ``Model.evaluate``, whose limits at 0/0 would make a row depend on the other rows.
        for block in blocks(len(values)):
            values[block] = model.value_program.run(np.empty(0), [x[block] for x in inputs])[0]
        values[reduce(np.logical_or, map(np.isnan, inputs), ~np.isfinite(values))] = np.nan
        return values

    def _inputs(self, model: Model) -> list[Floats]:
        count, inputs = self._dataset.table.row_count, []
        for name, row in zip(model.variables, _rows_of(model), strict=True):
            if row is not None and row >= count:
                raise InputError(
                    f"{model.text.strip()} needs row {row + 1:,} of “{name}”, "
                    f"but the table ends at row {count:,}."
                )
            inputs.append(_at_row(self.values(name), row))
        return inputs

    def sigma(self, name: str) -> Floats:
        values = self.values(name)
        shifts = _independent(self.shifts_of(name))
        sigma = reduce(np.hypot, shifts, np.zeros(len(values)))
        sigma[np.isnan(values)] = np.nan
        return sigma

    def shifts_of(self, name: str) -> dict[_Source, Floats]:
        """How far the column moves when each measured column moves by its σ.

        Going back to the measurements counts an error once, however many ways it comes in by.
        """
        if name in self._given:
            sigma = self._given[name]
            scale = checked_scale(self._columns[sigma], self._columns[name])
            is_typed = sigma not in self._dataset.computed
            sizes = (
                both_sides(self._dataset.table, self._columns[sigma])
                if is_typed
                else self.values(sigma)
            )
            return {(name, None): scale.applied(sizes, self.values(name))}
        how = self._dataset.computed.get(name)
        if how is None or how.sigma_of:
            return {}
        if name not in self._shifts:
            model = _with_used_variables(_formula_for(self._dataset, name))
            inputs = self._inputs(model)
            total: dict[_Source, Floats] = {}
            for index, (each, row) in enumerate(zip(model.variables, _rows_of(model), strict=True)):
                if shifts := self.shifts_of(each):
                    slope = model.slope(inputs, (), index)
                    for (column, cell), shift in shifts.items():
                        source = (column, row if cell is None else cell)
                        total[source] = slope * _at_row(shift, row) + total.get(source, 0.0)
            self._shifts[name] = total
        return self._shifts[name]


def _at_row(values: Floats, row: int | None) -> Floats:
    return values if row is None else np.broadcast_to(values[row], values.shape)


def _independent(shifts: dict[_Source, Floats]) -> list[Floats]:
    """In row 1, ``I`` and ``I[1]`` are one measurement, so their shifts add before squaring."""
    merged = dict(shifts)
    for column, row in shifts:
        if row is not None and (column, None) in shifts:
            own, cell = merged[column, None].copy(), shifts[column, row].copy()
            both = own[row] + cell[row]
            own[row], cell[row] = 0 if abs(both) < _ROUNDING * abs(cell[row]) else both, 0
            merged[column, None], merged[column, row] = own, cell
    return list(merged.values())
