"""The options for the level of confidence, and for accepted values."""

import argparse

from curvewright.errors import InputError
from curvewright.fitting.request import check_among
from curvewright.fitting.result import FitResult
from curvewright.models.language.tokens import parameter_name
from curvewright.project.by_name import number
from curvewright.project.dataset import Dataset
from curvewright.project.edits.analysis_edits import derived_of
from curvewright.project.edits.confidence_edits import with_accepted, with_level
from curvewright.project.inputs import parameters_of

_LEAST_PERCENT = 50


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("confidence").add_argument
    add("--level", metavar="PERCENT", help="of intervals, bands and contours (default: 95)")
    add(
        "--accepted",
        action="append",
        default=[],
        metavar="NAME=VALUE[+-SIGMA]",
        help="compare a parameter or a derived quantity with this",
    )


def with_settings(dataset: Dataset, options: argparse.Namespace) -> Dataset:
    if options.level is not None:
        dataset = with_level(dataset, _level(options.level))
    for text in options.accepted:
        name, equals, value = (part.strip() for part in text.rpartition("="))
        if not (name and equals and value):
            raise InputError(f"--accepted needs NAME=VALUE, not “{text}”.")
        if parameter_name(name) in parameters_of(dataset):
            name = parameter_name(name)
        try:
            dataset = with_accepted(dataset, name, value)
        except InputError as error:
            raise InputError(f"--accepted {name}: {error}") from error
    return dataset


def check_names(dataset: Dataset, result: FitResult) -> None:
    """Those of the derived quantities are known only once there is a result."""
    for each in dataset.fit.analyses.accepted:
        try:
            check_among([*result.values, *derived_of(dataset, result)], each.name)
        except InputError as error:
            raise InputError(f"--accepted: {error}") from error


def _level(text: str) -> float:
    """``95``, ``95%`` or ``0.95``. A ``5`` is more likely a chance of error, and a ``2`` a σ."""
    given = number(text.removesuffix("%"), "--level")
    percent = 100 * given if given < 1 and not text.endswith("%") else given
    if not _LEAST_PERCENT <= percent < 100:
        raise InputError(
            f"--level needs a percentage from 50 to below 100, such as 95, not “{text}”."
        )
    return round(percent / 100, 14)
