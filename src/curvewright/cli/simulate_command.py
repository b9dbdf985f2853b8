"""``curvewright simulate``."""

import argparse
import sys
from pathlib import Path
from typing import IO, Any

import numpy as np

from curvewright.analysis.simulation import NoiseSetup, simulated, spaced
from curvewright.cli import values
from curvewright.files import replacing
from curvewright.models import catalogue
from curvewright.project import by_name


def add_to(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", required=True, help="a formula, or a catalogue name")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a true value")
    add("--range", default="0:10", metavar="LOW:HIGH", help="of x")
    add("--points", type=int, default=50, metavar="N")
    add("--log", action="store_true", help="space x logarithmically")
    add("--sigma", required=True, help="the noise: a number, 5%%, 0.1+5%%, or counts")
    add("--seed", type=int, default=0)
    add("--out", type=Path, metavar="FILE", help="a CSV file; by default, standard output")
    parser.set_defaults(run=_run)


def _noise(text: str, seed: int) -> NoiseSetup:
    if text.casefold() in ("counts", "poisson"):
        return NoiseSetup(counts=True, seed=seed)
    constant, percent = by_name.constant_and_percent(text, "--sigma")
    return NoiseSetup(constant or 0.0, percent or 0.0, seed=seed)


def _run(options: argparse.Namespace) -> int:
    x = spaced(*values.interval(options.range, "--range"), options.points, log=options.log)
    given = values.assignments(options.set, "--set")
    truth = {name: by_name.number(text, "--set") for name, text in given.items()}
    model = catalogue.resolve(options.model, ["x"], x)
    drawn = simulated(model, truth, [x], _noise(options.sigma, options.seed))
    columns = {"x": x, "y": drawn.y} | ({} if drawn.sigma is None else {"sigma": drawn.sigma})
    table, header = np.column_stack(list(columns.values())), ",".join(columns)

    def write(file: IO[Any]) -> None:
        np.savetxt(file, table, "%.15g", ",", header=header, comments="")

    if options.out is None:
        write(sys.stdout)
    else:
        with replacing(options.out) as file:
            write(file)
    return 0
