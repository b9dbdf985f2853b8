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

from curvewright.data.scales import SPELLINGS, unit_meant
from curvewright.data.table import Column, Role
from curvewright.data.uncertainties import sides_of
from curvewright.errors import InputError
from curvewright.fitting.result import Status
from curvewright.fitting.solvers import AUTOMATIC
from curvewright.models.model import Model
from curvewright.models.structure import is_linear
from curvewright.project import error_inputs, inputs
from curvewright.project.state import FROM_COLUMN, Dataset, ErrorKind, FitRecord
from curvewright.project.table.computed import (
    SIGMA_ROLES,
    rows_needed,
    shared_sources,
    xy_correlation,
)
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
            for each in inputs.fitted_columns(fit.dataset)
            if each.is_numeric
        }
        in_file = names_in_file(dataset, list(used.values()))
        self._names = in_file or {name: name for name in used}
        self.lines = self._reading(folder) if in_file else self._listing(list(used.values()))
        self._selection = list(self._selecting())
        self.lines += self._selection

    def column(self, column: Column) -> Code:
        return Code(f"{self._data}[{literal(self._names[column.name])}]")

    def measured(self, column: Column) -> Code:
        """The fit skips an empty cell, and every row then keeps its number."""
        blanked = Code(f"np.where({self._left_out}, np.nan, {self.column(column)})")
        return blanked if self._selection else self.column(column)

    def _reading(self, folder: Path) -> list[str]:
        dataset = self._dataset
        source, folder = Path(dataset.source).resolve(), folder.resolve()
        path: str = source.as_posix()
        if source.is_relative_to(folder):
            path = Code(f"HERE / {literal(source.relative_to(folder).as_posix())}")
        options = {key: each for key, each in asdict(dataset.read_options).items() if each}
        return [
            f"table = {call('curvewright.read_tables', [path], options)}[{dataset.source_table}]",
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
        dataset, name = self._dataset, self._left_out
        x, sign = self.column(dataset.columns(Role.X)[0]), "="
        if dataset.excluded is not None:
            rows = np.flatnonzero(dataset.excluded)
            listed = self._stock.listed("rows", rows)
            yield "# The excluded rows, counted from 0."
            yield f"{name} = np.isin(np.arange(len({x})), {literal(listed)})"
            sign = "|="
        ends = zip("<>", dataset.fit_range or (), strict=False)
        if tests := [
            f"({x} {side} {literal(float(end))})" for side, end in ends if math.isfinite(end)
        ]:
            yield "# The rows outside the fit range."
            yield f"{name} {sign} {' | '.join(tests)}"


def _sigma(dataset: Dataset, table: _Table, axis: Role, column: Column | None = None) -> Code:
    """The column of errors, or this side of them, in the unit of its axis."""
    scale, own = inputs.sigma_scale(dataset, axis), dataset.columns(SIGMA_ROLES[axis])[0]
    sides = [table.column(each) for each in sides_of(dataset.table, own) or ()]
    if column is not None:
        sizes = f"np.abs({table.column(column)})"
    else:
        sizes = f"(np.abs({sides[0]}) + np.abs({sides[1]})) / 2" if sides else table.column(own)
        sizes = f"np.abs({sizes})" if (own.values < 0).any() else sizes
    factors = [literal(scale.factor)] if scale.factor != 1 else []
    measured = [f"np.abs({table.column(dataset.columns(axis)[0])})"] if scale.is_relative else []
    return Code(" * ".join([*factors, sizes, *measured]))


def _from_column(dataset: Dataset, table: _Table) -> dict[str, Any]:
    """As ``inputs.y_errors_of`` has them."""
    given, sigma = inputs.y_errors_of(dataset), _sigma(dataset, table, Role.Y)
    if sides := error_inputs.error_sides(dataset):
        minus, plus = (_sigma(dataset, table, Role.Y, each) for each in sides)
        return {"sigma": plus, "sigma_minus": minus}
    if "percent" in given:
        factor, column = (
            100 * inputs.sigma_scale(dataset, Role.Y).factor,
            dataset.columns(Role.SIGMA_Y)[0],
        )
        return {"percent": Code(f"{literal(factor)} * {table.column(column)}")}
    if "replicates" in given:
        counts = error_inputs.replicates_column(dataset)
        count = (
            table.column(counts) if counts else error_inputs.errors_in_effect(dataset).replicates
        )
        is_of_mean = error_inputs.holds_standard_errors(dataset)
        sd = Code(f"{sigma} * np.sqrt({literal(count)})") if is_of_mean else sigma
        return {"sd": sd, "replicates": count}
    if "sigma" in given and rows_needed(dataset):
        sigma = Code(f"np.where({sigma} == 0, np.nan, {sigma})")
    return given | {"sd" if "sd" in given else "sigma": sigma}


def _error_options(dataset: Dataset, table: _Table, stock: _Stock) -> dict[str, Any]:
    errors, options = error_inputs.errors_in_effect(dataset), dict[str, Any]()
    match errors.kind:
        case kind if kind in FROM_COLUMN:
            options = _from_column(dataset, table) | {"tolerances": kind == ErrorKind.TOLERANCES}
        case ErrorKind.CONSTANT | ErrorKind.PERCENT | ErrorKind.CONSTANT_PLUS_PERCENT:
            options = {name: float(each[0]) for name, each in inputs.y_errors_of(dataset).items()}
        case ErrorKind.COVARIANCE:
            matrix = error_inputs.matrix_of(dataset, np.zeros(dataset.table.row_count, bool))
            options["covariance"] = stock.listed("covariance", matrix)
        case ErrorKind.POISSON:
            options["noise"] = "poisson"
        case ErrorKind.BINOMIAL:
            trials = dataset.column(Role.TRIALS)
            options["noise"] = "binomial"
            options["trials"] = (
                table.column(trials) if trials and trials.is_numeric else errors.trials
            )
    if errors.use_x and shared_sources(dataset):
        options["xy_correlation"] = stock.listed("correlation", xy_correlation(dataset))
    return options | {
        "sigma_x": errors.use_x and _sigma(dataset, table, Role.X),
        "bin_width": float(errors.averaged_width),
        "weights": errors.weights,
        "shared_offset": float(errors.shared_offset),
        "shared_scale": errors.shared_percent / 100,
        "loss": errors.loss,
        "rescale_errors": errors.rescale,
    }


def _unit_options(model: Model, variables: Sequence[str]) -> dict[str, Any]:
    """The units, if an angle or a temperature is among them, or a name would pass for one."""
    units = model.units
    if SPELLINGS.keys().isdisjoint((*units.x, units.y, *map(unit_meant, variables))):
        return {}
    x = {name: unit for name, unit in zip(variables, units.x, strict=False) if unit}
    return {"x_unit": x, "y_unit": units.y}


def _options(
    fit: Finished, record: FitRecord, variables: Sequence[str], table: _Table, stock: _Stock
) -> dict[str, Any]:
    """Those of ``curvewright.fit``, without the ones that have their default."""
    dataset, solver = fit.dataset, fit.result.solver
    request = inputs.request_of(dataset)
    guess = {name: record.model.parameter(name).value for name in request.free}
    is_direct = (
        solver in (AUTOMATIC, "linear")
        and is_linear(request.model.expression, request.model.parameters)
        and not (request.limits or request.ties or request.loss or fit.result.noise != "gaussian")
    )
    x = map(table.column, dataset.columns(Role.X))
    options = {
        "x": dict(zip(variables, x, strict=True)),
        "y": table.measured(dataset.columns(Role.Y)[0]),
        **_unit_options(request.model, variables),
        **_error_options(dataset, table, stock),
        "fixed": request.fixed,
        "limits": {
            name: tuple(float(end) if math.isfinite(end) else None for end in ends)
            for name, ends in request.limits.items()
        },
        "ties": request.ties,
        "constraints": request.constraints,
        "start": {name: at for name, at in guess.items() if at is not None and not is_direct},
        "solver": solver != AUTOMATIC and solver,
        "learning_rate": solver == "gradient-descent" and record.model.learning_rate,
        "penalty": request.penalty,
        "hold_out": dataset.hold_out.share,
        "seed": dataset.hold_out.share and dataset.hold_out.seed,
    }
    alpha = {} if request.alpha is None else {"alpha": float(request.alpha)}
    return {name: value for name, value in options.items() if value} | alpha


def _printing(fits: Sequence[Finished], record: FitRecord) -> list[str]:
    """What to say of ``result``."""
    fit = next(each for each in fits if each.result is record.result)
    result = fit.result
    is_quoted = result.penalty is None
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
    joint, model = fits[0].result.joint, inputs.model_of(fits[0].dataset)
    stock = _Stock(len(fits) if joint else 1)
    if joint and any(fit.dataset.hold_out.share for fit in fits):
        raise InputError("A script cannot hold points out of a global fit. Hold none out first.")
    if joint:
        tables = [_Table([fit], str(n), path.parent, stock) for n, fit in enumerate(fits, 1)]
    else:
        tables = [_Table(fits, "", path.parent, stock)] * len(fits)
    cases = {
        fit.name: _options(
            fit, (joint and fit.dataset.record) or record, model.variables, table, stock
        )
        for fit, table in zip(fits, tables, strict=True)
    }
    if not joint and len({fit.result.model.text for fit in fits}) > 1:
        # A catalogue model has a form of its own for a Y column in decibels.
        cases = {fit.name: {"model": fit.result.model.text, **cases[fit.name]} for fit in fits}
    body = [line for table in dict.fromkeys(tables) for line in (*table.lines, "")]
    body.append(f"model = {literal(model.text)}")
    if len(fits) == 1:
        body.append(f"result = {call('curvewright.fit', [Code('model')], cases[fits[0].name])}")
        body += ["", *_printing(fits, record)]
    else:
        body += _several(cases, joint.shared if joint else None)
        body += ["", "for title, result in results.items():", '    show(f"\\n[{title}]")']
        body += textwrap.indent("\n".join(_printing(fits, record)), "    ").split("\n")
    companions = stock.file(path.stem)
    return Script("\n".join([*_opening(fits, body, companions), *body, ""]), companions)


def _several(cases: dict[str, dict[str, Any]], shared: Sequence[str] | None) -> list[str]:
    first, *others = cases.values()
    common = {
        key: value
        for key, value in first.items()
        if key != "y" and all(key in each and each[key] == value for each in others)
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
