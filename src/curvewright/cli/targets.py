"""Keeps a command's outputs off its inputs, and off each other."""

from collections.abc import Iterable
from pathlib import Path

from curvewright.errors import InputError
from curvewright.files import check_target, is_same_file


class Targets:
    def __init__(self, inputs: Iterable[str | Path | None]) -> None:
        self.inputs = [each for each in inputs if each]
        self._claimed = {"standard output": Path("/dev/stdout")}

    def claim(self, path: Path, option: str) -> Path:
        """Returns the path, or raises ``InputError``.

        Claim it again just before writing: a disk that ignores case shows that two names are one
        only once the file exists.
        """
        check_target(path, self.inputs)
        for other, taken in self._claimed.items():
            if other != option and is_same_file(path, taken):
                raise InputError(f"{other} and {option} name the same file, {path}.")
        self._claimed[option] = path
        return path
