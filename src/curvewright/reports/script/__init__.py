"""A short Python script that repeats a fit and prints its results."""

import hashlib
import io
import math
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from curvewright.arrays import Floats, Indices
from curvewright.data.scales import SPELLINGS, unit_meant
from curvewright.data.table import Column, Role
from curvewright.errors import InputError
from curvewright.fitting.request import FitRequest
from curvewright.fitting.result import Status
from curvewright.fitting.solvers import AUTOMATIC
from curvewright.fitting.spec import ErrorSpec, FitSpec, MemberSpec, Method, resolve
from curvewright.models.language.outputs import outputs_among, responses_among
from curvewright.models.model import Model
from curvewright.models.structure import is_linear
from curvewright.project import inputs, runs
from curvewright.project.dataset import Dataset
from curvewright.project.replicates import each_replicate
from curvewright.project.state import FitRecord
from curvewright.reports.provenance import names_in_file
from curvewright.reports.python_text import Code, call, literal
from curvewright.version import __version__
from curvewright.wording.finished import Finished

_MOST_INLINE = 400
"""Numbers. Beyond that they go into a file beside the script."""
_MOST_LISTED_ROWS = 60
_IMPORTED = {"curvewright", "numpy", "scipy", "iminuit", "chardet", "platformdirs"}


class Script(NamedTuple):
    text: str
    companions: dict[str, bytes]
    """Files that must lie beside it, by name."""


class _Stock:
    """The arrays that are too long to be written out."""

    def __init__(self, tables: int) -> None:
        self.arrays: dict[str, Any] = {}
        self.inline = _MOST_INLINE // tables
        """How many numbers each table may write out."""

    def keep(self, kind: str, array: np.ndarray) -> Code:
        name = f"{kind}{sum(each.startswith(kind) for each in self.arrays) + 1}"
        self.arrays[name] = array
        return Code(f'saved["{name}"]')

    def listed(self, kind: str, array: np.ndarray) -> Any:
        """Written out if it is short."""
        return array.tolist() if array.size <= _MOST_LISTED_ROWS else self.keep(kind, array)

    def file(self, stem: str) -> dict[str, bytes]:
        """Named after its content, so that it never replaces another script's numbers."""
        if not self.arrays:
            return {}
        digest, file = hashlib.sha1(usedforsecurity=False), io.BytesIO()
        for name, array in self.arrays.items():
            digest.update(name.encode() + np.ascontiguousarray(array).tobytes())
        np.savez(file, **self.arrays)
        return {f"{stem}-data-{digest.hexdigest()[:8]}.npz": file.getvalue()}


class _Table:
    """The lines that set up one table, and the names by which the script knows its parts."""

    def __init__(self, fits: Sequence[Finished], number: str, folder: Path, stock: _Stock) -> None:
        self._dataset = dataset = fits[0].dataset
        self._data, self._left_out, self._stock = f"data{number}", f"left_out{number}", stock
        used = {
            each.name: each
            for fit in fits
            for one in (fit.dataset, *each_replicate(fit.dataset).values())
            for each in inputs.fitted_columns(one)
            if each.is_numeric
        }
        self._columns = list(used.values())
        in_file = names_in_file(dataset, self._columns)
        self._names = in_file or {name: name for name in used}
        self.lines = self._reading(folder) if in_file else self._listing(self._columns)
        self._selection = list(self._selecting())
        self.lines += self._selection

    def column(self, column: Column) -> Code:
        return Code(f"{self._data}[{literal(self._names[column.name])}]")

    def array(self, kind: str, array: Floats) -> Any:
        """A column by its name, also in another unit. What else was worked out is written out."""
        for column in self._columns:
            if array is column.values:
                return self.column(column)
        if array.strides != (0,) and len(parts := self._parts(array)) > 1:
            each = [self.array(kind, part) for part in parts]
            if each.count(each[0]) == len(each):
                return Code(f"np.tile({literal(each[0])}, {len(each)})")
            return Code(f"np.concatenate({literal(each, 4)})")
        if array.ndim == 1 and array.strides == (0,):
            return float(array[0])
        for column in self._columns:
            if (factor := _factor(array, column.values)) is not None:
                own = self.column(column)
                return own if factor == 1 else Code(f"{literal(factor)} * {own}")
        return self._stock.listed(kind, array)

    def _parts(self, array: Floats) -> list[Floats]:
        """Replicates stand end to end."""
        return np.split(array, max(len(array) // self._dataset.table.row_count, 1))

    def measured(self, y: Floats, dataset: Dataset) -> Any:
        """The fit skips an empty cell, and every row then keeps its number."""
        parts = []
        for name, values in zip(dataset.series.measured, self._parts(y), strict=True):
            tests = [self._left_out] if self._selection else []
            if dataset.in_group is not None:
                tests.append(f"~{self._rows(np.flatnonzero(dataset.in_group))}")
            if name in dataset.series.excluded_cells:
                tests.append(self._rows(dataset.series.excluded_cells[name]))
            column = self.array("y", values)
            parts.append(
                Code(f"np.where({' | '.join(tests)}, np.nan, {column})") if tests else column
            )
        if dataset.series.outputs[1:]:
            return _by_output(parts, dataset)
        return Code(f"np.concatenate({literal(parts, 4)})" if len(parts) > 1 else parts[0])

    def of_member(self, kind: str, array: Floats, dataset: Dataset) -> Any:
        """The outputs of a model each have their own part of it, unless those are all the same."""
        if not dataset.series.outputs[1:]:
            return self.array(kind, array)
        parts = self._parts(array)
        if all(np.array_equal(each, parts[0], equal_nan=True) for each in parts):
            return self.array(kind, self._original(parts[0]))
        if len(parts) > len(dataset.series.outputs):
            raise InputError("A script cannot give each replicate of an output errors of its own.")
        return _by_output([self.array(kind, each) for each in parts], dataset)

    def _original(self, part: Floats) -> Floats:
        same = (it.values for it in self._columns if np.array_equal(it.values, part, True))
        return next(same, part)

    def with_responses(self, x: dict[str, Any], model: Model, dataset: Dataset) -> dict[str, Any]:
        """A response is read in every row that has an x, and so the other groups get none."""
        columns = {each.name: each for each in dataset.columns(Role.RESPONSE)}
        names = responses_among(model.text, ["", *columns])
        if names and dataset.in_group is not None:
            rows = self._rows(np.flatnonzero(dataset.in_group))
            x = {name: Code(f"np.where({rows}, {each}, np.nan)") for name, each in x.items()}
        return x | {name: self.column(columns[name]) for name in names}

    def _rows(self, rows: Indices) -> str:
        """True in these rows, which are counted from 0."""
        x, is_run = self.column(self._dataset.columns(Role.X)[0]), np.ptp(rows) == len(rows) - 1 > 2
        listed = (
            f"range({rows[0]}, {rows[-1] + 1})"
            if is_run
            else literal(self._stock.listed("rows", rows))
        )
        return f"np.isin(np.arange(len({x})), {listed})"

    def _reading(self, folder: Path) -> list[str]:
        dataset = self._dataset
        source, folder = Path(dataset.source.path).resolve(), folder.resolve()
        path: str = source.as_posix()
        if source.is_relative_to(folder):
            path = Code(f"HERE / {literal(source.relative_to(folder).as_posix())}")
        options = {key: each for key, each in asdict(dataset.source.options).items() if each}
        return [
            f"table = {call('curvewright.read_tables', [path], options)}[{dataset.source.index}]",
            f"{self._data} = {{column.name: column.values for column in table.columns}}",
        ]

    def _listing(self, columns: list[Column]) -> list[str]:
        is_short = len(columns) * self._dataset.table.row_count <= self._stock.inline
        lines = ["# The table as it was fitted, with any edits.", f"{self._data} = {{"]
        for column in columns:
            if (computed := self._dataset.computed.get(column.name)) and computed.formula:
                lines.append(f"    # Computed as {literal(computed.formula)}")
            if is_short:
                values = f"np.array({literal(column.values.tolist(), 4)})"
            else:
                values = self._stock.keep("column", column.values)
            lines.append(f"    {literal(column.name)}: {values},")
        return [*lines, "}"]

    def _selecting(self) -> Iterator[str]:
        dataset, name, sign = self._dataset, self._left_out, "="
        if dataset.series.excluded is not None:
            yield "# The excluded rows, counted from 0."
            yield f"{name} = {self._rows(dataset.series.excluded)}"
            sign = "|="
        if tests := [
            f"({self.column(column)} {side} {literal(float(end))})"
            for column, ends in zip(dataset.columns(Role.X), dataset.series.ranges, strict=False)
            for side, end in zip("<>", ends or (), strict=False)
            if math.isfinite(end)
        ]:
            yield "# The rows outside the fit range."
            yield f"{name} {sign} {' | '.join(tests)}"


def _by_output(columns: Sequence[Any], dataset: Dataset) -> dict[str, Any]:
    """The replicates are those of the first."""
    names = dataset.series.outputs
    *first, _ = columns[: len(columns) - len(names) + 2]
    own = Code(f"np.column_stack({literal(first, 4)})") if first[1:] else first[0]
    return dict(zip(names, [own, *columns[len(first) :]], strict=True))


def _factor(array: Floats, column: Floats) -> float | None:
    """The short number that turns the column into the array, if there is one."""
    rows = np.flatnonzero(np.isfinite(column) & (column != 0))
    if array.shape != column.shape or not len(rows):
        return None
    factor = float(f"{array[rows[0]] / column[rows[0]]:.12g}")
    return factor if np.allclose(factor * column, array, 1e-15, 0, equal_nan=True) else None


def _unit_options(model: Model, variables: Sequence[str]) -> dict[str, Any]:
    """The units, if an angle or a temperature is among them, or a name would pass for one."""
    units = model.units
    y = {name: units.of_output(number) for number, name in enumerate(model.outputs)}
    if SPELLINGS.keys().isdisjoint((*units.x, units.y, *y.values(), *map(unit_meant, variables))):
        return {}
    x = {name: unit for name, unit in zip(variables, units.x, strict=False) if unit}
    return {"x_unit": x, "y_unit": y or units.y}


def _options(
    member: MemberSpec, method: Method, request: FitRequest, table: _Table, dataset: Dataset
) -> dict[str, Any]:
    """Those of ``curvewright.fit``, without the ones that have their default."""
    model, settings, penalty = request.model, member.parameters, method.penalty
    is_direct = (
        method.solver in (AUTOMATIC, "linear")
        and is_linear(model.expression, model.parameters)
        and not (request.limits or request.ties or request.loss or request.data.noise != "gaussian")
    )
    errors = {
        name: table.of_member(name, it, dataset) if isinstance(it, np.ndarray) else it
        for name, it in member.errors._asdict().items()
        if it is not None and (isinstance(it, np.ndarray) or it != ErrorSpec._field_defaults[name])
    }
    x = {
        name: table.of_member("x", member.variables[own], dataset)
        for name, own in zip(model.variables, dataset.variables, strict=True)
    }
    y, y_name = table.measured(member.y, dataset), dataset.series.y_name
    # The name of Y tells which state of a scheme was measured.
    is_named = not model.outputs and bool(outputs_among(model.text, [y_name]))
    options = {
        "model": model.text,
        "x": table.with_responses(x, model, dataset),
        "y": {y_name: y} if is_named else y,
        "parts": tuple(map(str, model.measured.parts)),
        **_unit_options(model, model.variables),
        **errors,
        **settings._asdict(),
        "start": not is_direct and settings.start,
        "limits": {
            name: tuple(float(end) if math.isfinite(end) else None for end in ends)
            for name, ends in settings.limits.items()
        },
        "solver": method.solver != AUTOMATIC and method.solver,
        "learning_rate": method.solver == "gradient-descent" and method.learning_rate,
        "penalty": penalty and penalty.kind,
        "hold_out": member.hold_out,
        "seed": member.hold_out and member.seed,
    }
    alpha = {} if penalty is None or penalty.alpha is None else {"alpha": float(penalty.alpha)}
    return {name: value for name, value in options.items() if value} | alpha


def _spec_of(fits: Sequence[Finished]) -> FitSpec:
    """With the starting values and the solver that the fit had, wherever they are now."""
    joint, members = fits[0].result.joint, []
    for fit in fits:
        member, then = inputs.member_of(fit.dataset), runs.as_run(fit.dataset) or fit.dataset
        settings, names = member.parameters, inputs.model_of(fit.dataset).parameters
        held = {*settings.fixed, *settings.ties}
        guess = {name: then.model.parameter(name).value for name in names if name not in held}
        start = {name: value for name, value in guess.items() if value is not None}
        members.append(member._replace(name=fit.name, parameters=settings._replace(start=start)))
    method = inputs.method_of(fits[0].dataset)._replace(
        solver=fits[0].result.solver, learning_rate=then.model.learning_rate
    )
    return FitSpec(tuple(members), joint.shared if joint else (), method)


def _printing(fits: Sequence[Finished], record: FitRecord) -> list[str]:
    """What to say of ``result``."""
    fit = next(each for each in fits if each.result is record.result)
    result = fit.result
    is_quoted = result.has_errors
    lines = [
        'show(f"{result.status}: {result.message}")',
        "for finding in result.findings:",
        "    if finding.message.casefold() not in result.message.casefold():",
        "        show(finding.message)",
        "for name, value in result.values.items():",
        '    show(f"{name} = {value:.10g}' + " ± {result.errors[name]:.4g}" * is_quoted + '")',
    ]
    formulas = {name: each.formula for name, each in fit.quantities.items()}
    if formulas and not result.failed:
        lines += [
            f"derived = {literal(formulas)}",
            "for name, quantity in derive(result, derived).items():",
            '    show(f"{name} = {quantity.value:.10g}'
            + " ± {quantity.error:.4g}" * is_quoted
            + '")',
        ]
    cost = result.cost_name.replace("χ²", "chi2")
    chance = ", p = {result.p_value:.4g}" * all(each.result.p_value is not None for each in fits)
    lines.append(f'show(f"{cost} = {{result.chi2:.10g}}, dof = {{result.dof:g}}{chance}")')
    if result.alpha is not None:
        lines.append('show(f"alpha = {result.alpha:.10g}")')
    if all(each.result.held_out for each in fits):
        lines.append('show(f"mean squared error, held out = {result.held_out.test:.10g}")')
    return lines


def _check_name(path: Path) -> None:
    """Raises ``InputError`` if Python would take the script for a module that it needs."""
    if path.stem in sys.stdlib_module_names | _IMPORTED:
        advice = f"Call it {path.stem}-fit.py, say."
        raise InputError(f"A script called {path.name} hides a module, and cannot run. {advice}")


def script_of(fits: Sequence[Finished], record: FitRecord, path: Path) -> Script:
    """``record`` is the active data set's, and ``path`` is where the script will lie.

    Raises ``InputError`` if the fit cannot be repeated.
    """
    _check_name(path)
    if any(fit.result.status == Status.CANCELLED for fit in fits):
        raise InputError("The fit was stopped, so no script can repeat it. Fit again first.")
    spec = _spec_of(fits)
    if spec.shared and any(member.hold_out for member in spec.members):
        raise InputError("A script cannot hold points out of a global fit. Hold none out first.")
    stock, tables = _tables(fits, path.parent)
    cases = {
        member.name: _options(member, spec.method, request, tables[member.name], fit.dataset)
        for member, request, fit in zip(spec.members, resolve(spec).values(), fits, strict=True)
    }
    body = [line for table in dict.fromkeys(tables.values()) for line in (*table.lines, "")]
    formulas = [case["model"] for case in cases.values()]
    body.append(f"model = {literal(formulas[0])}")
    if len(set(formulas)) == 1:
        for case in cases.values():
            del case["model"]
    if len(fits) == 1:
        body.append(f"result = {call('curvewright.fit', [Code('model')], cases[fits[0].name])}")
        body += ["", *_printing(fits, record)]
    else:
        body += _several(cases, spec.shared or None)
        body += ["", "for title, result in results.items():", '    show(f"\\n[{title}]")']
        body += textwrap.indent("\n".join(_printing(fits, record)), "    ").split("\n")
    companions = stock.file(path.stem)
    return Script("\n".join([*_opening(fits, body, companions), *body, ""]), companions)


def _tables(fits: Sequence[Finished], folder: Path) -> tuple[_Stock, dict[str, _Table]]:
    """By the name of each fit. Those that have the same rows of one table have it in common."""
    groups: dict[object, list[Finished]] = {}
    for fit in fits:
        dataset = fit.dataset
        left_out = None if dataset.series.excluded is None else dataset.series.excluded.tobytes()
        key = dataset.sheet, dataset.variables[0], left_out, dataset.series.ranges
        groups.setdefault(key, []).append(fit)
    stock, tables = _Stock(len(groups)), dict[str, _Table]()
    for number, group in enumerate(groups.values(), 1):
        table = _Table(group, str(number) if len(groups) > 1 else "", folder, stock)
        tables |= dict.fromkeys((fit.name for fit in group), table)
    return stock, tables


def _several(cases: dict[str, dict[str, Any]], shared: Sequence[str] | None) -> list[str]:
    first, *others = cases.values()
    never = ("x", "y") if shared else ("y",)
    common = {
        key: value
        for key, value in first.items()
        if key not in never and all(key in each and each[key] == value for each in others)
    }
    own = {
        name: call("dict", [], {key: it for key, it in each.items() if key not in common}, 4)
        for name, each in cases.items()
    }
    lines = [f"cases = {literal(own)}"]
    if shared is not None:
        fitting = call(
            "curvewright.fit_global", [Code("model, cases")], {"shared": list(shared), **common}
        )
        return [*lines, f"results = {fitting}.results"]
    fitting = call(
        "curvewright.fit", [Code("**case" if "model" in first else "model, **case")], common, 4
    )
    return [
        *lines,
        "results = {}",
        "for title, case in cases.items():",
        f"    results[title] = {fitting}",
    ]


def _opening(
    fits: Sequence[Finished], body: list[str], companions: Mapping[str, bytes]
) -> list[str]:
    code = "\n".join(body)
    is_placed = bool(companions) or "HERE /" in code
    statuses = ", ".join(sorted({fit.result.status for fit in fits if fit.result.failed}))
    lines = [
        f'"""Repeats a fit by Curvewright {__version__}. It needs the curvewright package."""',
        "",
    ]
    lines += [f"# That fit FAILED ({statuses}), so its values are not to be quoted.", ""] * bool(
        statuses
    )
    lines += ["from pathlib import Path", ""] * is_placed
    lines += ["import numpy as np", ""] * (bool(companions) or "np." in code)
    lines += ["import curvewright"]
    lines += ["from curvewright.analysis.derived import derive"] * ("derive(result" in code)
    lines += ["from curvewright import show"]
    lines += ["", *["HERE = Path(__file__).parent"] * is_placed]
    return [*lines, *(f"saved = np.load(HERE / {literal(name)})\n" for name in companions)]
