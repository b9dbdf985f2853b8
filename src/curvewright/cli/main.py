"""Parses the command, runs it, and turns bad input into a message and exit status 2."""

import argparse
import sys
from importlib import import_module

from curvewright.cli import COMMANDS
from curvewright.cli.streams import standard_streams
from curvewright.errors import InputError
from curvewright.models.language.tokens import FormulaError
from curvewright.version import __version__

BAD_INPUT = 2
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def _parser(command: str) -> argparse.ArgumentParser:
    """Only the command that is wanted is loaded."""
    parser = argparse.ArgumentParser(
        prog="curvewright",
        usage="curvewright [FILE...]\n       curvewright COMMAND ...",
        description="Fits a model to measurements. With no command, opens the window.",
        epilog="Exit status: 0 if the fit converged, 1 if it did not, 2 for bad input or output.",
    )
    parser.add_argument("--version", action="version", version=f"Curvewright {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", prog="curvewright")
    for name, purpose in COMMANDS.items():
        own = commands.add_parser(name, help=purpose, allow_abbrev=False)
        if name == command:
            import_module(f"curvewright.cli.{name}_command").add_to(own)
    return parser


def main(arguments: list[str]) -> int:
    with standard_streams() as output:
        try:
            status = _run(arguments)
        except SystemExit:  # After --help, say.
            output.flush()
            if output.failure is None:
                raise
        output.flush()
        if output.failure is None:
            return status
        if isinstance(output.failure, BrokenPipeError):
            return _BROKEN_PIPE  # Whoever reads the output has seen enough.
        reason = output.failure.strerror
        print(f"curvewright: standard output could not be written: {reason}.", file=sys.stderr)
        return BAD_INPUT


def _run(arguments: list[str]) -> int:
    options = _parser("".join(arguments[:1])).parse_args(_with_values_attached(arguments))
    try:
        return int(options.run(options))
    except InputError as error:
        print(f"curvewright: {error}", file=sys.stderr)
        if isinstance(error, FormulaError) and 0 < len((marked := error.marked_lines())[0]) < 200:
            print(*(f"    {line}" for line in marked), sep="\n", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED


def _with_values_attached(arguments: list[str]) -> list[str]:
    """Lets a value start with a minus, as in ``--model -a*x`` and ``--range -5:5``."""
    joined: list[str] = []
    for argument in arguments:
        is_value = argument.startswith("-") and not argument.startswith("--") and argument != "-h"
        if is_value and joined and joined[-1].startswith("--") and "=" not in joined[-1]:
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined
