"""The options that set a fit up, and the data set that they describe."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from curvewright.cli import regression, uncertainties, values
from curvewright.data.cells import parse_number
from curvewright.data.reading import ReadOptions, read_file
from curvewright.data.table import Role
from curvewright.errors import InputError
from curvewright.files import readable
from curvewright.fitting.request import DEFAULT_LEARNING_RATE, FITTED, check_parameter_name
from curvewright.fitting.solvers import SOLVERS
from curvewright.models.language.typeset import model_to_text
from curvewright.project.edits.column_edits import with_sigmas_followed
from curvewright.project.edits.fit_edits import with_tie
from curvewright.project.edits.regression_edits import with_spare_as_x
from curvewright.project.error_inputs import error_kind
from curvewright.project.inputs import model_of
from curvewright.project.opening import dataset_in
from curvewright.project.state import FROM_COLUMN, Dataset, ErrorKind, ErrorSetup, Parameter

_FITTED = (Role.X, Role.Y, Role.FURTHER_Y)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the model").add_argument
    add("--model", required=True, help="a formula, or a catalogue name such as gaussian or poly3")
    add("--start", action="append", default=[], metavar="NAME=VALUE", help="a starting value")
    add("--fix", action="append", default=[], metavar="NAME=VALUE", help="hold a parameter")
    add("--limit", action="append", default=[], metavar="NAME=LOW:HIGH", help="either may be empty")
    add("--tie", action="append", default=[], metavar="NAME=FORMULA", help="such as w2=w1")
    add("--solver", choices=SOLVERS, default="auto", metavar="S", help=", ".join(SOLVERS))
    add("--learning-rate", type=float, default=DEFAULT_LEARNING_RATE, metavar="RATE")

    add = parser.add_argument_group("the data (a column by name or number)").add_argument
    add("--x", action="append", default=[], metavar="COL", help="repeat it for several variables")
    add("--y", action="append", default=[], metavar="COL", help="repeat it to fit several")
    add("--range", metavar="LOW:HIGH", help="fit only this range of x")

    add = parser.add_argument_group("the uncertainties").add_argument
    add("--sigma", help="of y: a column's name, col:3, a number, 5%%, 0.1+5%%, or none")
    add("--tolerances", action="store_true", help="the σ column weighs, but claims no p-value")
    add("--replicates", nargs="?", const="", metavar="N", help="the σ column is their SD or SEM")
    add("--sigma-of-curve", action="store_true", help="the σ column is a function of y, as √y is")
    add("--weights", choices=[FITTED], help="with no σ: by the law that the scatter follows")
    add("--rescale-errors", action="store_true", help="multiply the errors by √(χ²/dof)")

    uncertainties.add_options(parser)
    regression.add_setup_options(parser)

    add = parser.add_argument_group("the file (found out by default)").add_argument
    add("--table", type=int, default=1, metavar="N", help="which of the file's tables")
    add("--separator", type=lambda text: {"tab": "\t", "space": " "}.get(text, text))
    add("--decimal", choices=[".", ","], metavar="MARK")
    add("--encoding")
    add("--date-order", metavar="dmy|mdy")


def dataset_for(
    path: Path,
    options: argparse.Namespace,
    tell: Callable[[str], None],
    remark: Callable[[str], None] = lambda _: None,
) -> Dataset:
    """``tell`` gets what may be wrong with this file, and ``remark`` what is usual in any."""
    wishes = ReadOptions(options.separator, options.decimal, options.encoding, options.date_order)
    reading = read_file(path, wishes)
    if reading.doubt:
        raise InputError(f"{path.name} is ambiguous. {reading.doubt} See --help for the options.")
    tables, index = reading.tables, options.table - 1
    if not 0 <= index < len(tables):
        raise InputError(f"--table must be from 1 to {len(tables)} for {path.name}.")
    if len(tables) > 1:
        tell(f"This is table {options.table} of {len(tables)}. Choose another with --table.")
    skipped = reading.skipped[index]
    for warning in skipped.warnings():
        tell(warning)
    if others := skipped.count - len(skipped.near_misses):
        number, text = next(
            (each for each in skipped.lines if each not in skipped.near_misses), skipped.lines[0]
        )
        more = f" and {others - 1:,} more" * (others > 1)
        remark(f"Left out, as not part of the table: line {number} {text[:60]!r}{more}.")
    dataset = uncertainties.binned(
        replace(dataset_in(path, reading, index, wishes), name=readable(path.name)), options, tell
    )
    dataset = _with_roles(dataset, options)
    for note in _constants_that_could_be_columns(dataset, options):
        remark(note)
    if options.range:
        dataset = replace(dataset, fit_range=values.interval(options.range, "--range"))
    dataset = uncertainties.with_error_model(_with_errors(dataset, options), options)
    dataset = with_spare_as_x(dataset) if options.all_x else dataset
    dataset = _with_model(regression.with_regression(dataset, options), options)
    model = model_of(dataset)
    typed, read = ("".join(text.split()) for text in (options.model, model_to_text(model)))
    # A catalogue name has no other reading, and its formula is printed with the result.
    if typed == "".join(model.text.split()) and read not in (typed, typed.partition("=")[2]):
        remark(f"The formula was read as {model_to_text(model)}")
    if model.conversion.note:
        remark(model.conversion.note)
    return dataset


def _constants_that_could_be_columns(
    dataset: Dataset, options: argparse.Namespace
) -> Iterator[str]:
    given = {"--sigma": options.sigma, "--sigma-x": options.sigma_x, "--trials": options.trials}
    for option, text in given.items():
        index = values.column_passed_over(dataset.table, text or "")
        if index is not None and dataset.roles[index] not in _FITTED:
            yield (
                f"{option} {text} is the number {text} for every point. For column {text}, "
                f"“{dataset.table.columns[index].name}”, write {option} col:{text}."
            )


def _given(dataset: Dataset, role: Role, indices: list[int]) -> Dataset:
    """The role belongs to these columns alone."""
    roles = [Role.NONE if each == role else each for each in dataset.roles]
    for index in indices:
        roles[index] = role
    return replace(dataset, roles=tuple(roles))


def _with_roles(dataset: Dataset, options: argparse.Namespace) -> Dataset:
    guessed = dataset
    x = [values.column(dataset.table, text, "--x") for text in options.x]
    y = list(dict.fromkeys(values.column(dataset.table, text, "--y") for text in options.y))
    if set(x) & set(y):
        raise InputError("--x and --y name the same column.")
    for role, chosen, other in ((Role.X, x, Role.Y), (Role.Y, y, Role.X)):
        if chosen:
            freed = [i for i, each in enumerate(guessed.roles) if each == role and i not in x + y]
            dataset = _given(dataset, role, chosen)
            if other not in dataset.roles and freed:
                dataset = _given(dataset, other, freed[:1])
    return with_sigmas_followed(guessed, _given(dataset, Role.FURTHER_Y, y[1:]))


def _with_errors(dataset: Dataset, options: argparse.Namespace) -> Dataset:
    errors = replace(dataset.errors, rescale=options.rescale_errors)
    text = options.sigma
    if text is None:
        pass
    elif (index := values.find_column(dataset.table, text)) is not None:
        if dataset.roles[index] in _FITTED:
            axis = "X" if dataset.roles[index] == Role.X else "Y"
            raise InputError(
                f"--sigma: “{dataset.table.columns[index].name}” is the {axis} column. Name "
                f"another column, or choose another {axis} with --{axis.lower()}."
            )
        is_limit = (
            dataset.roles[index] == Role.SIGMA_Y and error_kind(dataset) == ErrorKind.TOLERANCES
        )
        errors = replace(errors, kind=ErrorKind.TOLERANCES if is_limit else ErrorKind.COLUMN)
        dataset = _given(dataset, Role.SIGMA_Y, [index])
    elif text.casefold() == "none":
        errors = replace(errors, kind=ErrorKind.NONE)
    elif text.endswith("%") or parse_number(text) is not None:
        errors = _typed_in(errors, *values.constant_and_percent(text, "--sigma"))
    else:
        values.column(dataset.table, text, "--sigma")
    readings = {
        "--tolerances": (options.tolerances, ErrorKind.TOLERANCES),
        "--replicates": (options.replicates is not None, ErrorKind.REPLICATES),
        "--sigma-of-curve": (options.sigma_of_curve, ErrorKind.OF_CURVE),
    }
    asked = {option: kind for option, (is_asked, kind) in readings.items() if is_asked}
    if len(asked) > 1:
        raise InputError(f"{' and '.join(asked)} each say what the σ column holds. Give one.")
    for option, kind in asked.items():
        if (
            errors.kind not in (ErrorKind.AUTOMATIC, *FROM_COLUMN)
            or Role.SIGMA_Y not in dataset.roles
        ):
            raise InputError(f"{option} needs a column of them: name it with --sigma.")
        errors = replace(errors, kind=kind)
    if options.replicates:
        errors = replace(errors, replicates=values.number(options.replicates, "--replicates"))
    return replace(dataset, errors=replace(errors, weights=options.weights))


def _typed_in(errors: ErrorSetup, constant: float | None, percent: float | None) -> ErrorSetup:
    if percent is not None:
        kind = ErrorKind.PERCENT if constant is None else ErrorKind.CONSTANT_PLUS_PERCENT
        errors = replace(errors, kind=kind, percent=percent)
    else:
        errors = replace(errors, kind=ErrorKind.CONSTANT)
    return errors if constant is None else replace(errors, constant=constant)


def _with_model(dataset: Dataset, options: argparse.Namespace) -> Dataset:
    setup = replace(
        dataset.model,
        formula=options.model,
        solver=options.solver,
        learning_rate=options.learning_rate,
    )
    model = model_of(replace(dataset, model=setup))
    parameters: dict[str, Parameter] = {}
    for option in ("start", "fix", "limit"):
        for name, text in values.assignments(getattr(options, option), f"--{option}").items():
            check_parameter_name(model, name)
            old = parameters.get(name, Parameter())
            if option == "limit":
                low, high = values.interval(text, "--limit")
                parameters[name] = replace(old, low=low, high=high)
            else:
                value = values.number(text, f"--{option}")
                parameters[name] = replace(old, value=value, fixed=option == "fix")
    dataset = replace(dataset, model=replace(setup, parameters=parameters))
    for name, formula in values.assignments(options.tie, "--tie").items():
        check_parameter_name(model, name)
        if name in parameters:
            raise InputError(f"{name} is tied, so it takes no --start, --fix or --limit.")
        dataset = with_tie(dataset, name, formula)
    return uncertainties.with_constraints(dataset, options)
