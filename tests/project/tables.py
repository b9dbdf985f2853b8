"""Small data sets, random edits of them, and an exact comparison of documents."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from hypothesis import strategies as st

from curvewright.data.table import Column, Role, Table
from curvewright.fitting.run import run_fit
from curvewright.models.model import Model
from curvewright.project import runs
from curvewright.project.edits import cell_edits, column_edits, plot_edits, role_edits
from curvewright.project.edits.cell_edits import CellRange
from curvewright.project.inputs import request_of
from curvewright.project.state import ModelSetup
from tests.building import table_of, with_result


def arrhenius(rows=8):
    """I = 50·exp(−900/T), with errors of 2% and a label for each row."""
    rng = np.random.default_rng(3)
    temperature = np.linspace(250, 400, rows)
    current = 50 * np.exp(-900 / temperature)
    columns = (
        Column("T", temperature, "K"),
        Column("I", current * (1 + 0.02 * rng.standard_normal(rows)), "mA"),
        Column("dI", 0.02 * current, "mA"),
        Column("run", np.array([f"run {rows - n}" for n in range(rows)])),
    )
    roles = (Role.X, Role.Y, Role.SIGMA_Y, Role.LABEL)
    return table_of("oven", Table(columns), roles, model=ModelSetup("A*exp(-E/T)"))


def fitted(dataset):
    return with_result(dataset, run_fit(request_of(dataset)))


def values(dataset, name):
    return next(column.values for column in dataset.table.columns if column.name == name)


def roles(dataset):
    pairs = zip(dataset.table.columns, dataset.roles, strict=True)
    return {column.name: role for column, role in pairs if role != Role.NONE}


def plain(value):
    """Nested built-ins that are equal only if the values are, bit for bit."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tolist() if value.dtype.kind == "T" else value.tobytes()
    if isinstance(value, Model):
        return value.text, value.variables, value.parameters
    if dataclasses.is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return [(key, plain(each)) for key, each in value.items()]
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    if isinstance(value, float | int) and not isinstance(value, bool):
        return repr(float(value))
    return value


_CELLS = ["1.5", "-0", "", "1e300", "inf", "2,5", "word", "=1+1", "7"]
_NAMES = ["T", "I", "A", "x", "new name", "Re(Z)", "σ", "1/T", "?", "dI", "exp"]
_FORMULAS = ["1/T", "ln(I)", "I*T", "2", "ln_I+I", "dI/I", "sqrt(x)", "σ_ln_I^2", "nonsense("]
_FORMULAS += ["I/I[2]"]
_BLOCKS = ["1\t2\n3\t4\n", "a\tb (s)\n1\t2\n", "5\n6\nx\n", "p\nq\n", "1\t2\t3\t4\t5\t6\t7\n", "8"]
_KINDS = "type paste clear insert delete sort exclude role rename add drop compute formula kind"


def random_edit(kind, seed, dataset):
    """May raise ``InputError``, as the user's own attempt might."""
    rng = np.random.default_rng(seed)
    count, width = dataset.table.row_count, len(dataset.table.columns)
    if not width:
        return arrhenius()
    row, index = int(rng.integers(count + 1)), int(rng.integers(width))
    rows = np.unique(rng.integers(count, size=3)) if count else np.empty(0, np.intp)

    def pick(choices):
        return choices[rng.integers(len(choices))]

    return {
        "type": lambda: cell_edits.type_cell(dataset, row, index, pick(_CELLS)),
        "paste": lambda: cell_edits.paste(
            dataset, pick(_BLOCKS), CellRange(np.array([row]), [index])
        )[0],
        "clear": lambda: cell_edits.clear_cells(dataset, [CellRange(rows, [index])]),
        "insert": lambda: cell_edits.insert_rows(dataset, row, 2),
        "delete": lambda: cell_edits.delete_rows(dataset, rows),
        "sort": lambda: cell_edits.sort_rows(dataset, index, pick([False, True])),
        "exclude": lambda: plot_edits.set_excluded(dataset, rows, pick([True, True, False])),
        "role": lambda: role_edits.set_role(dataset, index, pick(list(Role))),
        "rename": lambda: column_edits.rename_column(dataset, index, pick(_NAMES), pick(["", "s"])),
        "add": lambda: column_edits.insert_column(dataset, index),
        "drop": lambda: column_edits.delete_columns(dataset, [index]),
        "compute": lambda: column_edits.add_computed(
            dataset, pick(_FORMULAS), role=pick(list(Role))
        ),
        "formula": lambda: column_edits.set_formula(dataset, index, pick(["", *_FORMULAS])),
        "kind": lambda: pick([column_edits.as_text, column_edits.as_numbers])(dataset, index),
    }[kind]()


edit_sequences = st.lists(
    st.tuples(st.sampled_from([*_KINDS.split(), "compute"]), st.integers(0, 10**6)),
    min_size=4,
    max_size=25,
)


def two_outputs():
    """Fitted. The errors of the further Y are its own by their header alone."""
    x = np.arange(1.0, 9)
    given = {"x": x, "u": 2 * x + np.sin(x), "du": 0.5 + 0 * x, "v": x + np.cos(x), "dv": x / 4}
    table = Table(tuple(Column(name, each, "V" * (name != "x")) for name, each in given.items()))
    roles = (Role.X, Role.Y, Role.SIGMA_Y, Role.FURTHER_Y, Role.NONE)
    dataset = table_of("pair", table, roles, model=ModelSetup("a*x"))
    return runs.with_run(dataset, runs.fitted(dataset))
