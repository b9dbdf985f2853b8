"""Works out computed columns, and how far each moves with every error behind it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple

import numpy as np

from curvewright.arrays import Floats
from curvewright.data.uncertainties import both_sides, checked_scale
from curvewright.errors import InputError
from curvewright.models.language.names import row_of
from curvewright.models.model import Model, blocks
from curvewright.project.dataset import Dataset
from curvewright.project.table.fit_terms import Term, Worked, worked_out

ROUNDING = 1e-12
"""What is left of two shifts that cancel, as a share of either."""
SHARED = -1
_FEWEST_STEPS = 16

_Source = tuple[str, int | None]
"""A measured column, and the row of one cell in it. None stands for each value's own row. An
error of a fit has ``SHARED`` for its row."""
Shifts = dict[_Source, Floats]


class Formula(NamedTuple):
    model: Model
    """Its variables are the columns and the terms that it uses."""
    terms: Mapping[str, Term]
    arguments: Mapping[str, tuple[tuple["Formula", float], ...]]
    """Of each term, with the factor that takes each into the fit's unit."""


def rows_of(model: Model) -> list[int | None]:
    """For each variable, the row of its cell, or None for the whole column."""
    rows = {place: row_of(name) for name, place in model.spellings.items()}
    return [rows.get(place) for place in range(len(model.variables))]


class Evaluation:
    """Works each column out once, after those that it needs."""

    def __init__(
        self, dataset: Dataset, given: Mapping[str, str], formula_for: Callable[[str], Formula]
    ) -> None:
        """``given`` names the column with each column's errors, unless those are propagated."""
        self._dataset, self._given, self._formula_for = dataset, given, formula_for
        self._columns = {column.name: column for column in dataset.table.columns}
        self._values = {
            column.name: column.values
            for column in dataset.table.columns
            if column.name not in dataset.computed
        }
        self._shifts: dict[str, Shifts] = {}
        self._terms: dict[Term, Worked] = {}
        self._pending: list[str] = []

    def values(self, name: str) -> Floats:
        if name not in self._values:
            how = self._dataset.computed[name]
            with self._working_on(name):
                self._values[name] = (
                    self.sigma(how.sigma_of)
                    if how.sigma_of
                    else self._evaluate(self._formula_for(name))
                )
        return self._values[name]

    @contextmanager
    def _working_on(self, name: str) -> Iterator[None]:
        if name in self._pending:
            raise InputError(f"“{name}” would be computed from itself.")
        self._pending.append(name)
        with np.errstate(all="ignore"):
            yield
        self._pending.pop()

    def _evaluate(self, formula: Formula) -> Floats:
        """Empty where an input is, and where the formula has no value, as ln(0) has none."""
        inputs, program = self._inputs(formula), formula.model.value_program
        values = np.empty(self._dataset.table.row_count)
        # Not ``Model.evaluate``, whose limits at 0/0 would make a row depend on the other rows.
        for block in blocks(len(values)):
            values[block] = program.run(np.empty(0), [x[block] for x in inputs])[0]
        values[reduce(np.logical_or, map(np.isnan, inputs), ~np.isfinite(values))] = np.nan
        return values

    def _inputs(self, formula: Formula) -> list[Floats]:
        count, model, inputs = self._dataset.table.row_count, formula.model, []
        for name, row in zip(model.variables, rows_of(model), strict=True):
            if row is not None and row >= count:
                raise InputError(
                    f"{model.text.strip()} needs row {row + 1:,} of “{name}”, "
                    f"but the table ends at row {count:,}."
                )
            is_term = name in formula.terms
            values = self._worked(formula, name).values if is_term else self.values(name)
            inputs.append(_at_row(values, row))
        return inputs

    def _worked(self, formula: Formula, name: str) -> Worked:
        if (term := formula.terms[name]) not in self._terms:
            arguments = [factor * self._evaluate(it) for it, factor in formula.arguments[name]]
            link, count = self._dataset.sheet.links[term.link], self._dataset.table.row_count
            self._terms[term] = worked_out(term, link, arguments, count)
        return self._terms[term]

    def sigma(self, name: str, *, own: bool = False) -> Floats:
        """With ``own``, it leaves out what the rows have in common through a fit."""
        values, shifts = self.values(name), self.shifts_of(name)
        if listing := self._dataset.sheet.listing:
            shifts = _with_directions(shifts, listing.directions)
        parts = _independent(own_part(shifts) if own else shifts)
        sigma = reduce(np.hypot, parts, np.zeros(len(values)))
        sigma[np.isnan(values)] = np.nan
        return sigma

    def shifts_of(self, name: str) -> Shifts:
        """How far the column moves when each measured column, or each fit, moves by its σ.

        Going back to the measurements counts an error once, however many ways it comes in by.
        """
        how = self._dataset.computed.get(name)
        if name in self._given:
            sigma = self._given[name]
            scale = checked_scale(self._columns[sigma], self._columns[name])
            is_typed = sigma not in self._dataset.computed
            sizes = (
                both_sides(self._dataset.table, self._columns[sigma])
                if is_typed
                else self.values(sigma)
            )
            has_shared = how and how.formula and how.carries_errors and self._dataset.sheet.links
            inherited = self._inherited(name) if has_shared else {}
            shared = {each: it for each, it in inherited.items() if each[1] == SHARED}
            return {(name, None): scale.applied(sizes, self.values(name)), **shared}
        return {} if how is None or how.sigma_of else self._inherited(name)

    def _inherited(self, name: str) -> Shifts:
        if name not in self._shifts:
            self._shifts[name] = self._through(self._formula_for(name))
        return self._shifts[name]

    def _through(self, formula: Formula) -> Shifts:
        model, inputs = formula.model, self._inputs(formula)
        total: Shifts = {}
        for index, (each, row) in enumerate(zip(model.variables, rows_of(model), strict=True)):
            is_term = each in formula.terms
            if shifts := self._of_term(formula, each) if is_term else self.shifts_of(each):
                slope = model.slope(inputs, (), index)
                for (column, cell), shift in shifts.items():
                    source = (column, row if cell is None else cell)
                    total[source] = slope * _at_row(shift, row) + total.get(source, 0.0)
        return total

    def _of_term(self, formula: Formula, name: str) -> Shifts:
        worked = self._worked(formula, name)
        total: Shifts = {(source, SHARED): shift for source, shift in worked.shifts.items()}
        for (argument, factor), slope in zip(formula.arguments[name], worked.slopes, strict=True):
            shifts = {source: factor * shift for source, shift in self._through(argument).items()}
            if worked.scatter is not None and self._has_readings(argument):
                shifts = _with_scatter(shifts, f"reading {argument.model.text}", worked.scatter)
            for source, shift in shifts.items():
                total[source] = slope * shift + total.get(source, 0.0)
        return total

    def _has_readings(self, formula: Formula) -> bool:
        """Whether it rests on a measured column, as ``0.5`` and a channel's number do not."""
        inner = (argument for each in formula.arguments.values() for argument, _ in each)
        columns = (name for name in formula.model.variables if name not in formula.terms)
        return any(map(self._is_read, columns)) or any(map(self._has_readings, inner))

    def _is_read(self, name: str) -> bool:
        if (how := self._dataset.computed.get(name)) and how.formula:
            return self._has_readings(self._formula_for(name))
        return not is_exact(self._columns[name].values)


def is_exact(values: Floats) -> bool:
    """Whether they go in perfectly even steps, as channels do, and no measurements."""
    if len(values) < _FEWEST_STEPS:
        return False
    with np.errstate(all="ignore"):
        steps = np.diff(values)
        return bool(np.ptp(steps) < 1e-6 * abs(steps[0]))


def own_part(shifts: Shifts) -> Shifts:
    return {source: shift for source, shift in shifts.items() if source[1] != SHARED}


def _with_directions(shifts: Shifts, directions: Mapping[str, Floats]) -> Shifts:
    """Results in one row of a table come from one fit, and so have errors in common."""
    own = {name: it for (name, row), it in shifts.items() if row is None and name in directions}
    if len(own) < 2 or any(len(directions[name]) != len(it) for name, it in own.items()):
        return shifts
    common = np.sum([it[:, None] * directions[name] for name, it in own.items()], axis=0)
    left: Shifts = {
        (name, None): it * np.sqrt((1 - np.sum(directions[name] ** 2, axis=1)).clip(0))
        for name, it in own.items()
    }
    return {**shifts, **left, ("#results", None): np.linalg.norm(common, axis=1)}


def _with_scatter(shifts: Shifts, name: str, scatter: Floats) -> Shifts:
    """A reading with no error of its own is as noisy as the fitted points near it."""
    own = {source: shift for source, shift in shifts.items() if source[1] is None}
    lacks = np.isnan(sum(own.values())) if own else np.ones(len(scatter), bool)
    known = {source: np.where(lacks, 0.0, shift) for source, shift in own.items()}
    return shifts | known | {(name, None): np.where(lacks, scatter, 0.0)}


def _at_row(values: Floats, row: int | None) -> Floats:
    return values if row is None else np.broadcast_to(values[row], values.shape)


def _independent(shifts: Shifts) -> list[Floats]:
    """In row 1, ``I`` and ``I[1]`` are one measurement, so their shifts add before squaring."""
    merged = dict(shifts)
    for column, row in shifts:
        if row is not None and (column, None) in shifts:
            own, cell = merged[column, None].copy(), shifts[column, row].copy()
            both = own[row] + cell[row]
            own[row], cell[row] = 0 if abs(both) < ROUNDING * abs(cell[row]) else both, 0
            merged[column, None], merged[column, row] = own, cell
    return list(merged.values())
